"""`GdalFormat`, the base of the formats that GDAL reads and writes. A plain one only states its facts."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.base import Request, WritableFormat
from coconino.storage.files import File, find_companions
from coconino.storage.listing import list_files

if TYPE_CHECKING:
    from coconino.formats.ogr.writer import LayerWriter
    from coconino.formats.scan import Scan
    from coconino.formats.writing.contents import Contents
    from coconino.formats.writing.job import WriteJob
    from coconino.formats.writing.parts import Rows
    from coconino.formats.writing.statistics import Findings

# Readers of layers take these for one type. A time's type shows only in its values, which may all be NULL.
_ALIKE = {"smallint": "bigint", "int": "bigint", "float": "double", "timestamp_ntz": "timestamp", "date": "timestamp"}


class GdalFormat(WritableFormat):
    """One layer of features in each file, read and written through pyogrio.

    A subclass needs `name`, `extensions`, `driver` and `title`. Reading gives the geometry with the SRID of the layer's
    CRS, then the attributes, and honours the option `mode`. Writing reads the file back, and refuses it if features or
    the CRS were lost.
    """

    driver: ClassVar[str]  # GDAL's short name
    title: ClassVar[str]  # as in "it is not FlatGeobuf" or "it is not a shapefile"
    magic: ClassVar[bytes] = b""  # the first bytes of every file
    companion_extensions: ClassVar[tuple[str, ...]] = ()  # of files with the same stem that belong to it
    open_options: ClassVar[Mapping[str, str]] = {}  # GDAL's, for reading
    layer_options: ClassVar[Mapping[str, str]] = {}  # GDAL's, for creating a layer
    holds_timestamps: ClassVar[bool] = True  # if not, they are written as text
    holds_empty_geometries: ClassVar[bool] = True  # if not, they are refused

    needs_geometry = True
    read_options: ClassVar[tuple[str, ...]] = ("geometry.name", "tableName", "mode")

    def companions(self, name: str) -> list[str]:
        stem, extension = os.path.splitext(name)
        if extension.lower() != self.part_extension:
            return []
        return [stem + spelling for each in self.companion_extensions for spelling in (each, each.upper())]

    def files(self, request: Request) -> list[File]:
        return list_files(request.paths, request.options, self.extensions)

    def scan(self, request: Request) -> Scan:
        from coconino.formats.ogr.layers import LayerScan
        from coconino.formats.ogr.reader import GdalLayer

        files = self.files(request)
        companions: dict[File, Iterable[File]] = dict.fromkeys(files, ())
        if self.companion_extensions:
            companions |= zip(files, map(dict.values, find_companions(files, self.companion_extensions)))
        return LayerScan(request, files, lambda file: [GdalLayer(self, file, request, companions[file])])

    def stored_wkt(self, file: File) -> str | None:
        """The CRS as the file states it, where that says more than pyogrio's WKT 1 can."""
        return None

    def check(self, job: WriteJob) -> None:
        if job.file_name and not job.file_name.lower().endswith(self.extensions):  # GDAL may make a folder instead
            what = self.title if self.title.startswith(("a ", "an ")) else f"a {self.title} file"
            endings = " or ".join(self.extensions)
            raise AnalysisException(f"The name of {what} must end in {endings}, unlike {job.file_name}.")

    def layer_writer(self, job: WriteJob) -> LayerWriter:
        """A format with limits of its own gives a subclass that checks them."""
        from coconino.formats.ogr.writer import LayerWriter

        return LayerWriter(self, job)

    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        return self.layer_writer(job).write(path, rows)

    def read_back(self, path: str, layer: str | None = None) -> tuple[Scan, int]:
        """The scan of a file that was written in this format, and its SRID."""
        scan = self.scan(Request(self, [path], Options({"flatten": True, "tableName": layer})))
        return scan, next((reader.srid for _, reader in scan.splits), 0)

    def contents(self, file: File, options: Options, names: Collection[str]) -> Contents:
        from coconino.formats.writing.contents import Contents

        scan, srid = self.read_back(file.path)
        type_names = {each.name.lower(): each.dataType.simpleString() for each in scan.schema}
        alike = {name: _ALIKE.get(type_name, type_name) for name, type_name in type_names.items()}
        return Contents(alike, {("geometry",): srid if srid or scan.rows else None})
