"""A query's Arrow result as users get it: GeoArrow, Rows, or a table of text."""

import datetime
import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.crs.srids import crs_text
from coconino.errors import ExecutionError
from coconino.native.arrow import from_numpy
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.spatial.values import from_arrow, present
from coconino.temporal.calendar import DAY, SECOND
from coconino.temporal.intervals import interval_text
from coconino.temporal.moments import date_text, timestamp_text
from coconino.temporal.zones import EPOCH, offset_at, time_zone
from coconino.types import (
    AnsiIntervalType,
    ArrayType,
    DataType,
    DateType,
    DayTimeIntervalType,
    FloatType,
    GeometryType,
    MapType,
    Row,
    SpatialType,
    StructType,
    TimestampNTZType,
    TimestampType,
    make_row,
)

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def _with_leaves(arrow_type: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """An Arrow type with a change made to each type in it that has no members."""
    fields = [arrow_type.field(position) for position in range(arrow_type.num_fields)]
    fields = [field.with_type(_with_leaves(field.type, change)) for field in fields]
    if pa.types.is_map(arrow_type):
        return pa.map_(*fields[0].type)
    if pa.types.is_struct(arrow_type):
        return pa.struct(fields)
    if pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type):
        return (pa.list_ if pa.types.is_list(arrow_type) else pa.large_list)(fields[0])
    return change(arrow_type)


def with_arrow_zones(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column with time zones that Arrow can read.

    DuckDB names an offset `GMT+05:30`, and Arrow knows it only as `+05:30`.
    """

    def renamed(arrow_type: pa.DataType) -> pa.DataType:
        is_offset = pa.types.is_timestamp(arrow_type) and (arrow_type.tz or "").startswith(("GMT+", "GMT-"))
        return pa.timestamp(arrow_type.unit, arrow_type.tz.removeprefix("GMT")) if is_offset else arrow_type

    return column.cast(_with_leaves(column.type, renamed)) if "tz=GMT" in str(column.type) else column


def _durations(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Spark's day-time intervals are durations. A file's interval may have months too, and then has no such form."""
    array = column.combine_chunks()
    if not len(array):
        return pa.nulls(0, pa.duration("us"))
    parts = np.frombuffer(array.buffers()[1], _INTERVAL, len(array), 16 * array.offset)
    valid = present(array)
    if parts["months"][valid].any():
        return column
    micros = parts["days"].astype(np.int64) * DAY + parts["nanoseconds"] // 1000
    return from_numpy(micros, pa.py_buffer(np.packbits(valid, bitorder="little"))).view(pa.duration("us"))


def geoarrow_metadata(crs: Any) -> dict[str, str]:
    """The metadata of a GeoArrow WKB field. `crs` is an SRID, a `pyproj.CRS`, PROJJSON or text."""
    details = {"crs": crs.to_json_dict() if hasattr(crs, "to_json_dict") else crs} if crs else {}
    if crs and isinstance(crs, int):
        text = crs_text(crs)
        is_code = not text.startswith("{")
        details = {
            "crs": text if is_code else json.loads(text),
            "crs_type": "authority_code" if is_code else "projjson",
        }
    return {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": json.dumps(details)}


def as_geoarrow(table: pa.Table, schema: StructType, srids: dict[int, int]) -> pa.Table:
    """A table with its geometry columns as GeoArrow.

    `srids` gives, by position, the one SRID that all of a geometry column's values have.
    """
    fields, columns = [], []
    for position, (field, column) in enumerate(zip(schema, table.columns)):
        column, metadata = with_arrow_zones(column), None
        if isinstance(field.dataType, DayTimeIntervalType):
            column = _durations(column)
        elif isinstance(field.dataType, GeometryType):
            metadata = geoarrow_metadata(srids.get(position, 0))
        fields.append(pa.field(field.name, column.type, metadata=metadata))
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


Converter = Callable[[Any], Any]


def _local_datetime(micros: int) -> datetime.datetime:
    """Naive, in this computer's zone. Its `fold` tells apart the two instants of a repeated time."""
    if micros < 0:  # `fromtimestamp` fails on the first day of year 1
        return (EPOCH + datetime.timedelta(microseconds=micros)).astimezone().replace(tzinfo=None)
    return datetime.datetime.fromtimestamp(micros // SECOND).replace(microsecond=micros % SECOND)


def _to_object(data_type: DataType) -> Converter | None:
    """What makes PySpark's value, if that is not Arrow's."""
    if isinstance(data_type, TimestampType):
        return _local_datetime
    if isinstance(data_type, DayTimeIntervalType):
        return lambda value: value if value.months else datetime.timedelta(value.days, 0, value.nanoseconds // 1000)
    return None


def _to_display(zone: datetime.tzinfo, data_type: DataType) -> Converter | None:
    """What makes the value that `show` prints. Dates come as numbers, since Python has only the years 1 to 9999."""
    if isinstance(data_type, AnsiIntervalType):
        return functools.partial(_interval_text, data_type)
    converters: dict[DataType, Converter] = {
        DateType(): date_text,
        TimestampNTZType(): timestamp_text,
        TimestampType(): lambda micros: timestamp_text(micros + offset_at(micros, zone)),
        FloatType(): lambda value: float(str(np.float32(value))),  # with the digits of a float, not of a double
    }
    return converters.get(data_type)


def _interval_text(data_type: AnsiIntervalType, value: Any) -> str:
    if not isinstance(data_type, DayTimeIntervalType):
        return interval_text(value.months, data_type)
    return str(value) if value.months else interval_text(value.days * DAY + value.nanoseconds // 1000, data_type)


def _converter(data_type: DataType, for_plain_type: Callable[[DataType], Converter | None]) -> Converter | None:
    """What turns Arrow's Python value into ours, if they differ."""

    def of(member: DataType) -> Converter:
        convert = _converter(member, for_plain_type)
        return lambda value: value if value is None or convert is None else convert(value)

    if isinstance(data_type, SpatialType):
        return SPATIAL_TYPES[data_type].from_bytes
    if isinstance(data_type, ArrayType):
        element = of(data_type.elementType)
        return lambda values: [element(value) for value in values]
    if isinstance(data_type, MapType):
        key, item = of(data_type.keyType), of(data_type.valueType)
        return lambda entries: {key(entry[0]): item(entry[1]) for entry in entries}
    if isinstance(data_type, StructType):
        members = [of(field.dataType) for field in data_type]
        names = data_type.names
        return lambda struct: make_row(names, [member(value) for member, value in zip(members, struct.values())])
    return for_plain_type(data_type)


def python_values(column: pa.ChunkedArray, data_type: DataType, to_show: bool = False) -> list[Any]:
    if isinstance(data_type, GeometryType):
        return from_arrow(column, data_type).tolist()
    zones = ["UTC"]

    def as_number(leaf: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(leaf) and leaf.tz:
            zones.append(leaf.tz)
        if pa.types.is_timestamp(leaf) and (leaf.tz or to_show):
            return pa.int64()
        return pa.int32() if to_show and pa.types.is_date32(leaf) else leaf

    if (plain := _with_leaves(column.type, as_number)) != column.type:
        in_micros = _with_leaves(column.type, lambda t: pa.timestamp("us", t.tz) if pa.types.is_timestamp(t) else t)
        column = column.cast(in_micros, safe=False).cast(plain)
    zone = time_zone(zones[-1]) or datetime.UTC
    convert = _converter(data_type, functools.partial(_to_display, zone) if to_show else _to_object)
    try:
        values = column.to_pylist()
        return values if convert is None else [None if value is None else convert(value) for value in values]
    except (OverflowError, ValueError) as error:
        if "out of range" not in str(error):
            raise
        raise ExecutionError("Python has no date before year 1 or after 9999. Cast the column to STRING.") from None


def as_rows(table: pa.Table, schema: StructType, to_show: bool = False) -> list[Row]:
    """As in PySpark, timestamps are naive and in this computer's zone. To show, they are text in the session's."""
    names = schema.names
    columns = [python_values(column, field.dataType, to_show) for column, field in zip(table.columns, schema)]
    return [make_row(names, values) for values in zip(*columns)]
