"""A query's Arrow result as users get it: GeoArrow, Rows, or a table of text."""

import datetime
import decimal
import functools
import json
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino.catalog.values import from_arrow, present, spatial_text, to_python
from coconino.geometry.text import double_text
from coconino.native.arrow import from_numpy
from coconino.types import (
    AnsiIntervalType,
    ArrayType,
    Box2D,
    Box3D,
    DataType,
    Geography,
    GeometryType,
    MapType,
    Row,
    SpatialType,
    StructType,
    TimestampType,
    make_row,
)

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def _durations(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Spark's day-time intervals are durations. An interval with months in it has no such form."""
    array = column.combine_chunks()
    if not len(array):
        return pa.nulls(0, pa.duration("us"))
    parts, valid = np.frombuffer(array.buffers()[1], _INTERVAL, len(array), 16 * array.offset), present(array)
    if parts["months"][valid].any():
        return column
    micros = parts["days"].astype(np.int64) * 86_400_000_000 + parts["nanoseconds"] // 1000
    return from_numpy(micros, pa.py_buffer(np.packbits(valid, bitorder="little"))).view(pa.duration("us"))


def geoarrow_metadata(crs: Any) -> dict[str, str]:
    """`crs` is an SRID, a `pyproj.CRS`, PROJJSON or text."""
    details = {"crs": crs.to_json_dict() if hasattr(crs, "to_json_dict") else crs} if crs else {}
    if crs and isinstance(crs, int):
        details = {"crs": f"EPSG:{crs}", "crs_type": "authority_code"}
    return {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": json.dumps(details)}


def as_geoarrow(table: pa.Table, schema: StructType, srids: dict[int, int]) -> pa.Table:
    """`srids` gives, by position, the one SRID that all of a geometry column's values have."""
    fields, columns = [], []
    for place, (field, column) in enumerate(zip(schema, table.columns)):
        metadata = None
        if isinstance(field.dataType, AnsiIntervalType):
            column = _durations(column)
        elif isinstance(field.dataType, GeometryType):
            metadata = geoarrow_metadata(srids.get(place, 0))
        fields.append(pa.field(field.name, column.type, metadata=metadata))
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _converter(kind: DataType, local_times: bool) -> Callable[[Any], Any] | None:
    """What turns Arrow's Python value into PySpark's, if they differ."""

    def of(member: DataType) -> Callable[[Any], Any]:
        convert = _converter(member, local_times)
        return lambda value: value if value is None or convert is None else convert(value)

    if isinstance(kind, SpatialType):
        return functools.partial(to_python, kind)
    if isinstance(kind, TimestampType) and local_times:
        return lambda value: value.astimezone().replace(tzinfo=None)
    if isinstance(kind, AnsiIntervalType):
        return lambda value: value if value.months else datetime.timedelta(value.days, 0, value.nanoseconds // 1000)
    if isinstance(kind, ArrayType):
        element = of(kind.elementType)
        return lambda values: [element(value) for value in values]
    if isinstance(kind, MapType):
        key, item = of(kind.keyType), of(kind.valueType)
        return lambda entries: {key(entry[0]): item(entry[1]) for entry in entries}
    if isinstance(kind, StructType):
        members, names = [of(field.dataType) for field in kind], kind.names
        return lambda struct: make_row(names, [member(value) for member, value in zip(members, struct.values())])
    return None


def python_values(column: pa.ChunkedArray, kind: DataType, local_times: bool = True) -> list[Any]:
    if isinstance(kind, GeometryType):
        return from_arrow(column, kind).tolist()
    convert, values = _converter(kind, local_times), column.to_pylist()
    return values if convert is None else [None if value is None else convert(value) for value in values]


def as_rows(table: pa.Table, schema: StructType, local_times: bool = True) -> list[Row]:
    """As in PySpark, timestamps are naive and in this computer's time zone. Otherwise they are in the session's."""
    names = schema.names
    columns = [python_values(column, field.dataType, local_times) for column, field in zip(table.columns, schema)]
    return [make_row(names, values) for values in zip(*columns)]


def cell_text(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return double_text(value)
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        return f"[{value.hex(' ').upper()}]"
    if isinstance(value, (shapely.Geometry, Geography, Box2D, Box3D)):
        return spatial_text(value)
    if isinstance(value, datetime.datetime):
        return f"{value.replace(tzinfo=None).isoformat(' ', 'microseconds').rstrip('0').rstrip('.')}"
    if isinstance(value, (tuple, list)):
        return ("{%s}" if isinstance(value, tuple) else "[%s]") % ", ".join(map(cell_text, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{cell_text(key)} -> {cell_text(item)}" for key, item in value.items()) + "}"
    return str(value)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def printable(text: str) -> str:
    """The text with line breaks, and whatever else a terminal would obey, written as escapes."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shown(value: Any, limit: int) -> str:
    """A value as in a table, cut to `limit` characters unless that is 0."""
    text = printable(cell_text(value))
    return text if not 0 < limit < len(text) else text[:limit] if limit < 4 else f"{text[: limit - 3]}..."


def as_text(names: list[str], rows: list[Row], limit: int, vertical: bool) -> str:
    """The table that `show` prints. Values are cut to `limit` characters, unless that is 0."""

    def padded(text: str, width: int, right: bool = False) -> str:
        return " " * (width - _width(text)) + text if right else text + " " * (width - _width(text))

    header, cells = [shown(name, limit) for name in names], [[shown(value, limit) for value in row] for row in rows]
    if vertical:
        left, right = max(3, *map(_width, header)), max([3, *(_width(text) for row in cells for text in row)])
        lines = []
        for number, row in enumerate(cells):
            lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
            lines += [f" {padded(name, left)} | {padded(text, right)} " for name, text in zip(header, row)]
        return "\n".join(lines or ["(0 rows)"])
    widths = [max(3, *map(_width, texts)) for texts in zip(header, *cells)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    body = [
        "|" + "|".join(padded(text, width, limit > 0) for text, width in zip(row, widths)) + "|"
        for row in (header, *cells)
    ]
    return "\n".join([rule, body[0], rule, *body[1:], rule])
