"""FlatGeobuf: the geometry, then the attributes."""

import re
import struct
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import IO

import numpy as np
import pyarrow as pa
import pyogrio

from coconino import types
from coconino.formats import bad_records
from coconino.formats.bad_records import BadRecords
from coconino.formats.file_scan import Columns
from coconino.formats.ogr.iso_times import SAMPLED, TIME_TYPES, times, timestamp_type
from coconino.formats.ogr.layer_geometry import checked_geometries
from coconino.formats.ogr.layers import Layer, LayerScan, check_start, quietly, stated_srid
from coconino.formats.registry import Request
from coconino.formats.scan import with_srid
from coconino.storage.listing import list_files

OPTIONS = ("geometry.name", bad_records.OPTION)
_ARROW_TYPES: dict[pa.DataType, types.DataType] = {
    pa.bool_(): types.BooleanType(),
    pa.int16(): types.ShortType(),
    pa.int32(): types.IntegerType(),
    pa.int64(): types.LongType(),
    pa.float32(): types.FloatType(),
    pa.float64(): types.DoubleType(),
    pa.binary(): types.BinaryType(),
}
_GEOMETRY = -1  # a column is known by its place among the attributes
_CRS_OF_HEADER, _WKT_OF_CRS = 10, 4  # the fields' numbers in the format's schema


def _member(header: bytes, table: int, field: int) -> int | None:
    """Where the table or string starts that a field of a FlatBuffers table points to."""
    slots = table - struct.unpack_from("<i", header, table)[0]
    if 4 + 2 * field >= struct.unpack_from("<H", header, slots)[0]:
        return None
    offset = struct.unpack_from("<H", header, slots + 4 + 2 * field)[0]
    return table + offset + struct.unpack_from("<I", header, table + offset)[0] if offset else None


def _stored_wkt(file: IO[bytes]) -> str | None:
    """The CRS in a header that GDAL has accepted. pyogrio would give it as WKT 1, which cannot express every one."""
    file.seek(8)
    header = file.read(int.from_bytes(file.read(4), "little"))
    crs = _member(header, struct.unpack_from("<I", header)[0], _CRS_OF_HEADER)
    if crs is None or (start := _member(header, crs, _WKT_OF_CRS)) is None:
        return None
    return header[start + 4 : start + 4 + struct.unpack_from("<I", header, start)[0]].decode()


class _Layer(Layer):
    extension = ".fgb"

    def __init__(self, path: str, request: Request) -> None:
        super().__init__(request)
        with open(path, "rb") as file:
            check_start(file.read(3), b"fgb", "FlatGeobuf")
            with self.located(path) as source:
                with self.stream(source) as (details, reader), quietly():
                    self.rows = pyogrio.read_info(source)["features"]
                    stored = list(reader.schema)[: len(details["fields"])]
                self._names = [each.name for each in stored]
                fields = [
                    (each.name, place, self._time_type(source, place))
                    if kind == "OFTDateTime"
                    else (each.name, place, _ARROW_TYPES.get(each.type, types.StringType()))
                    for place, (each, kind) in enumerate(zip(stored, details["ogr_types"]))
                ]
            self.srid = stated_srid(details["crs"], _stored_wkt(file))
        geometry = (request.options.get("geometry.name", "geometry"), _GEOMETRY, types.GeometryType())
        self.set_fields([geometry, *fields] if details["geometry_type"] else fields)

    def _attributes(
        self, source: str, places: Sequence[int], batch_rows: int
    ) -> Generator[tuple[np.ndarray, dict[int, pa.Array]], None, None]:
        """The ids of some features, and their columns by place. GDAL chooses by name, so a repeated one needs all."""
        chosen = sorted(set(places) - {_GEOMETRY})
        if len({name.lower() for name in self._names}) < len(self._names):
            chosen = list(range(len(self._names)))
        names = [self._names[place] for place in chosen]
        with closing(self.features(source, names, _GEOMETRY in places, batch_rows)) as batches:
            for ids, batch in batches:
                columns = [getattr(each, "storage", each) for each in batch.columns[1:]]
                yield ids, dict(zip([*chosen, _GEOMETRY], columns))

    def _time_type(self, source: str, place: int) -> types.DataType:
        """The format has one type for dates, clock times and instants, so the first values tell which it is."""
        if (asked := self.declared.get(self._names[place].lower())) in (types.StringType(), *TIME_TYPES[1:]):
            return asked
        for _, columns in self._attributes(source, [place], SAMPLED):
            stored = columns[place].view(pa.binary()).to_pylist()
            if texts := [each.decode(errors="replace") for each in stored if each]:
                kind = timestamp_type(texts) or types.StringType()
                return types.DateType() if kind in TIME_TYPES and max(map(len, texts)) <= 10 else kind
        self.undecided.add(place)
        return types.TimestampNTZType()

    def read(self, path: str, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        count = 0
        with (
            self.located(path) as source,
            closing(self._attributes(source, [self.stored[name][0] for name in columns], batch_rows)) as batches,
        ):
            for ids, stored in batches:
                bad, found = self.bad_records(ids), {}
                for name in columns:
                    place, kind = self.stored[name]
                    if place == _GEOMETRY:
                        wkb = _sound_wkb(source, stored[place], int(ids[0]), self)
                        found[name] = with_srid(checked_geometries(wkb, bad), self.srid)
                    else:
                        found[name] = _attribute(stored[place], kind, self._names[place], bad)
                count += len(ids)
                yield bad.kept_columns(found)
        self.check_count(count)


def _attribute(values: pa.Array, kind: types.DataType, name: str, bad: BadRecords) -> pa.Array:
    if pa.types.is_string(values.type) and not bad_records.is_utf8(values):
        values = pa.array(bad.each(values.view(pa.binary()).to_pylist(), bad_records.as_text, name), pa.string())
    return times(values, kind, name, bad) if kind in TIME_TYPES else values


def _sound_wkb(source: str, values: pa.Array, first: int, layer: Layer) -> pa.Array:
    """At a NULL geometry GDAL's Arrow stream goes back to offset 0, and writes over the batch's earlier ones."""
    if (np.diff(np.frombuffer(values.buffers()[1], np.int32, len(values) + 1)) > 0).all():
        return values
    with quietly():
        name = re.sub(r'["\\]', r"\\\g<0>", pyogrio.list_layers(source)[0][0])
    # A computed column makes GDAL use its general stream, which is sound. pyogrio's plain reader would drop M.
    sql = f'SELECT 1 AS one FROM "{name}" LIMIT {len(values)} OFFSET {first}'
    with layer.stream(source, sql=sql, batch_size=len(values)) as (_, reader):
        (again := reader.read_next_batch()).validate(full=True)
    return again.columns[-1]


def scan(request: Request) -> LayerScan:
    files = list_files(request.paths, request.options, request.format.extensions)
    return LayerScan(request, files, lambda path: [_Layer(path, request)])
