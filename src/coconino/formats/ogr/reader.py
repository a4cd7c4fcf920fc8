"""The reader for any `GdalFormat`: a layer's geometry and then its attributes, from GDAL's Arrow stream."""

import re
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio

from coconino import types
from coconino.formats import bad_records
from coconino.formats.bad_records import BadRecords
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, Columns
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.ogr.iso_times import SAMPLED, TIME_TYPES, times, timestamp_type
from coconino.formats.ogr.layer_geometry import checked_geometries
from coconino.formats.ogr.layers import LayerReader, check_start, chosen_layer, quietly, stated_srid
from coconino.formats.scan import with_srid
from coconino.storage.files import File

_ARROW_TYPES: dict[pa.DataType, types.DataType] = {
    pa.bool_(): types.BooleanType(),
    pa.int16(): types.ShortType(),
    pa.int32(): types.IntegerType(),
    pa.int64(): types.LongType(),
    pa.float32(): types.FloatType(),
    pa.float64(): types.DoubleType(),
    pa.binary(): types.BinaryType(),
    pa.date32(): types.DateType(),
}
_GEOMETRY = -1  # stands for the geometry, where any other column is known by its position among the attributes
_DATE_LENGTH = len("2000-01-31")


def _column_type(arrow_type: pa.DataType) -> types.DataType:
    if pa.types.is_list(arrow_type):
        return types.ArrayType(_column_type(arrow_type.value_type))
    return _ARROW_TYPES.get(arrow_type, types.StringType())


class GdalLayer(LayerReader):
    def __init__(self, format: GdalFormat, file: File, request: Request, companions: Iterable[File]) -> None:
        super().__init__(format, file, request, companions)
        if format.magic:
            check_start(file.read(0, len(format.magic)), format.magic, format.title)
        with self.located() as source:
            info = self._choose_layer(source, request.options.get("tableName"))
            self._stated_name, self.rows = info["layer_name"], info["features"]
            with self.stream(source) as (details, reader):
                attributes = list(reader.schema)[: len(details["fields"])]
            self._names = [each.name for each in attributes]
            fields: list[tuple[str, int, types.DataType]] = []
            if details["geometry_type"]:
                fields.append((request.options.get("geometry.name", "geometry"), _GEOMETRY, types.GeometryType()))
            for position, (attribute, gdal_type) in enumerate(zip(attributes, details["ogr_types"])):
                is_time = gdal_type == "OFTDateTime"
                data_type = self._time_type(source, position) if is_time else _column_type(attribute.type)
                fields.append((attribute.name, position, data_type))
        self.srid = stated_srid(details["crs"], format.stored_wkt(file))
        self.set_fields(fields)

    def _choose_layer(self, source: str, wanted: str | None) -> dict[str, Any]:
        """Set `name` if the file has several layers, and give pyogrio's description of the one to read.

        The layers are listed only if need be: that takes no open options, without which GDAL may write beside the file.
        """
        with quietly():
            warnings.filterwarnings("error", "More than one layer")
            try:
                info = pyogrio.read_info(source, **self.format.open_options)
            except IndexError:  # how pyogrio meets a file with no layer
                raise BadFile("it is truncated or damaged") from None
            except UserWarning:
                layers = {name: "features" if shape else "attributes" for name, shape in pyogrio.list_layers(source)}
                self.name = chosen_layer(layers, wanted)
                info = pyogrio.read_info(source, self.name, **self.format.open_options)
        if info["driver"] != self.format.driver:
            raise BadFile(f"it is not {self.format.title}")
        chosen_layer({info["layer_name"]: "features"}, wanted)  # which refuses any other name
        return info

    def _columns(
        self, source: str, positions: Sequence[int], batch_rows: int
    ) -> Generator[tuple[np.ndarray, dict[int, pa.Array]], None, None]:
        """For each batch, the ids of its features and their columns by position."""
        chosen = sorted(set(positions) - {_GEOMETRY})
        if len({name.lower() for name in self._names}) < len(self._names):  # GDAL chooses by name
            chosen = list(range(len(self._names)))
        names = [self._names[position] for position in chosen]
        with closing(self.features(source, names, _GEOMETRY in positions, batch_rows)) as batches:
            for ids, batch in batches:
                columns = [getattr(each, "storage", each) for each in batch.columns[1:]]
                yield ids, dict(zip([*chosen, _GEOMETRY], columns))

    def _time_type(self, source: str, position: int) -> types.DataType:
        """The type of a field of times.

        GDAL may have one type for dates, clock times and instants, so the first values tell which it is.
        """
        declared = self.declared.get(self._names[position].lower())
        if declared in (types.StringType(), types.TimestampType(), types.TimestampNTZType()):
            return declared
        for _, columns in self._columns(source, [position], SAMPLED):
            stored = columns[position].view(pa.binary()).to_pylist()
            if texts := [each.decode(errors="replace") for each in stored if each]:
                if (data_type := timestamp_type(texts)) is None:
                    return types.StringType()
                return types.DateType() if max(map(len, texts)) <= _DATE_LENGTH else data_type
        self.undecided.add(position)
        return types.TimestampNTZType()

    def read(self, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        positions = [self.stored[name][0] for name in columns]
        count = 0
        with self.located() as source, closing(self._columns(source, positions, batch_rows)) as batches:
            for ids, stored in batches:
                bad, found = self.bad_records(ids), {}
                for name in columns:
                    position, data_type = self.stored[name]
                    if position == _GEOMETRY:
                        wkb = self._sound_wkb(source, stored[position], count)
                        found[name] = with_srid(checked_geometries(wkb, bad), self.srid)
                    else:
                        found[name] = _attribute(stored[position], data_type, self._names[position], bad)
                count += len(ids)
                yield bad.kept_columns(found)
        self.check_count(count)

    def _sound_wkb(self, source: str, values: pa.Array, first_row: int) -> pa.Array:
        """A batch's geometries, read again if need be.

        At a NULL geometry, GDAL's stream for FlatGeobuf goes back to offset 0 and writes over the earlier ones.
        """
        lengths = np.diff(np.frombuffer(values.buffers()[1], np.int32, len(values) + 1))
        if (lengths > 0).all():
            return values
        name = re.sub(r'["\\]', r"\\\g<0>", self._stated_name)
        # A computed column makes GDAL use its general stream, which is sound. pyogrio's plain reader would drop M.
        sql = f'SELECT 1 AS one FROM "{name}" LIMIT {len(values)} OFFSET {first_row}'
        with self.stream(source, layer=None, sql=sql, sql_dialect="OGRSQL", batch_size=len(values)) as (_, reader):
            again = reader.read_next_batch()
            again.validate(full=True)
        return again.columns[-1]


def _attribute(values: pa.Array, data_type: types.DataType, name: str, bad: BadRecords) -> pa.Array:
    if pa.types.is_string(values.type) and not bad_records.is_utf8(values):
        values = pa.array(bad.each(values.view(pa.binary()).to_pylist(), bad_records.as_text, name), pa.string())
    return times(values, data_type, name, bad) if data_type in TIME_TYPES else values
