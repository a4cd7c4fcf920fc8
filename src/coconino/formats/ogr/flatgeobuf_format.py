"""FlatGeobuf. Its index reorders the rows, so it is written only when asked for."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.storage.files import File

if TYPE_CHECKING:
    from coconino.formats.ogr.writer import LayerWriter
    from coconino.formats.writing.job import WriteJob

_HEADER_LENGTH_AT = 8
_CRS_OF_HEADER, _WKT_OF_CRS = 10, 4  # the fields' numbers in the format's schema


class FlatGeobuf(GdalFormat):
    name = "flatgeobuf"
    aliases = ("fgb",)
    extensions = (".fgb",)
    driver = "FlatGeobuf"
    title = "FlatGeobuf"
    magic = b"fgb"
    holds_empty_geometries = False
    read_options = ("geometry.name", "mode")
    write_options = ("spatialIndex",)

    def stored_wkt(self, file: File) -> str | None:
        """The WKT in a header that GDAL has accepted."""
        with file.open() as stream:
            stream.seek(_HEADER_LENGTH_AT)
            header = stream.read(int.from_bytes(stream.read(4), "little"))
        crs = _member(header, struct.unpack_from("<I", header)[0], _CRS_OF_HEADER)
        if crs is None or (start := _member(header, crs, _WKT_OF_CRS)) is None:
            return None
        (length,) = struct.unpack_from("<I", header, start)
        return header[start + 4 : start + 4 + length].decode()

    def check(self, job: WriteJob) -> None:
        job.options.flag("spatialIndex")
        super().check(job)

    def layer_writer(self, job: WriteJob) -> LayerWriter:
        from coconino.formats.ogr.flatgeobuf_writer import FlatGeobufWriter

        return FlatGeobufWriter(self, job)


def _member(header: bytes, table: int, field: int) -> int | None:
    """Where the table or string starts that a field of a FlatBuffers table points to."""
    slots = table - struct.unpack_from("<i", header, table)[0]
    if 4 + 2 * field >= struct.unpack_from("<H", header, slots)[0]:
        return None
    offset = struct.unpack_from("<H", header, slots + 4 + 2 * field)[0]
    return table + offset + struct.unpack_from("<I", header, table + offset)[0] if offset else None
