"""The types of a GeoPackage's columns, and their values as SQLite stores them.

SQLite lets a column have any declared type, or none, and hold any value. GDAL leaves out a column of a type that the
standard lacks, and forces each value into its column's type: 1.5 becomes 1, and 'n/a' becomes 0.
"""

import functools
import re
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.formats.bad_records import BadRecords, as_text
from coconino.formats.ogr.iso_times import SAMPLED, TIME_TYPES, timestamp_type
from coconino.formats.python_rows import stored_type
from coconino.native.arrow import to_numpy
from coconino.spatial.values import present, to_arrow
from coconino.sql.duckdb_text import quote_name

_STANDARD: dict[str, types.DataType] = {
    "BOOLEAN": types.BooleanType(),
    "TINYINT|MEDIUMINT": types.IntegerType(),
    "SMALLINT": types.ShortType(),
    "INT|INTEGER": types.LongType(),
    "FLOAT": types.FloatType(),
    "DOUBLE|REAL": types.DoubleType(),
    r"TEXT(\(\d+\))?": types.StringType(),
    r"BLOB(\(\d+\))?": types.BinaryType(),
    "DATE": types.DateType(),
    "DATETIME": types.TimestampType(),
}
# As databases declare them in their exports. Whole numbers are found from the values.
_OTHER: dict[str, types.DataType] = {
    "BOOL": types.BooleanType(),
    "(TIMESTAMP|DATETIME).*": types.TimestampType(),
    ".*(CHAR|CLOB|TEXT).*": types.StringType(),
    "(REAL|FLOAT|DOUBLE|NUMERIC|DECIMAL).*": types.DoubleType(),
}
_BITS: dict[types.DataType, int] = {types.ShortType(): 16, types.IntegerType(): 32, types.LongType(): 64}
_FRACTIONS = (types.FloatType(), types.DoubleType())
_BOOLEANS = {0: False, 1: True, b"false": False, b"true": True, b"f": False, b"t": True}
_ENVELOPE_BYTES = {0: 0, 1: 32, 2: 48, 3: 48, 4: 64}  # by three bits of a geometry's flags
_VELTKAMP = (1 << 29) + 1  # splits a double into the 24 bits that a float has, and the rest


class Column(NamedTuple):
    """A column of a GeoPackage's table, with the type in which it is read."""

    name: str
    data_type: types.DataType
    is_standard: bool = False  # whether GDAL reads it, and as that type
    is_undecided: bool = False  # whether it has no value to tell its type


def _matching(data_types: dict[str, types.DataType], declared: str) -> types.DataType | None:
    return next(
        (data_type for pattern, data_type in data_types.items() if re.fullmatch(pattern, declared, re.IGNORECASE)), None
    )


def column_of(
    database: sqlite3.Connection, table: str, name: str, declared: str, asked: types.DataType | None
) -> Column:
    """Choose a column's type. `table` is quoted, and `asked` is the type that the user's schema gives the column."""
    standard = _matching(_STANDARD, declared)
    value = quote_name(name)
    data_type = standard or _matching(_OTHER, declared)
    if asked != data_type and asked in (types.StringType(), types.DoubleType(), *TIME_TYPES[1:]):
        return Column(name, asked, is_standard=standard == types.TimestampType() and asked in TIME_TYPES)
    if data_type == types.TimestampType() and asked != data_type:
        sql = f"SELECT CAST({value} AS TEXT) FROM {table} WHERE {value} <> '' LIMIT {SAMPLED}"
        texts = [text for (text,) in database.execute(sql)]
        if not texts:
            return Column(name, data_type, standard is not None, is_undecided=True)
        data_type = timestamp_type(texts)
    elif data_type == types.FloatType():  # it should be of 32 bits, but databases mean 64 by the name
        rounded = f"{value} * {_VELTKAMP} - ({value} * {_VELTKAMP} - {value})"
        if database.execute(f"SELECT 1 FROM {table} WHERE {value} < '' AND {rounded} <> {value} LIMIT 1").fetchone():
            return Column(name, types.DoubleType())
    if data_type is not None:
        return Column(name, data_type, standard is not None)
    stored = {each for (each,) in database.execute(f"SELECT DISTINCT typeof({value}) FROM {table} WHERE {value} <> ''")}
    if not stored:
        return Column(name, types.LongType() if "INT" in declared.upper() else types.StringType(), is_undecided=True)
    if stored <= {"integer", "real"}:
        return Column(name, types.DoubleType() if "real" in stored else types.LongType())
    return Column(name, types.BinaryType() if "blob" in stored else types.StringType())


def misfit_sql(column: Column, values: pa.Array) -> str | None:
    """SQLite's test for a value that GDAL has changed in reading `values`. Numbers sort before all text."""
    value, data_type = quote_name(column.name), column.data_type
    if data_type in _BITS:
        limit = 1 << (_BITS[data_type] - 1)
        is_outside = f" OR {value} NOT BETWEEN {-limit} AND {limit - 1}" if _BITS[data_type] < 64 else ""
        return f"{value} <> CAST({value} AS INTEGER){is_outside}"
    if data_type == types.BooleanType():
        return f"{value} NOT IN (0, 1)"
    if data_type == types.DateType():
        test = f"{value} IS NOT date({value}, '+0 days')"
        if (to_numpy(values, np.int32)[present(values)] == 0).any():  # what GDAL makes of text that is no date
            return test
        return f"({value} NOT GLOB '????-??-[0-2][0-8]' AND {test})"  # the pattern spares most values the slow test
    if data_type in _FRACTIONS:
        return f"{value} >= ''"
    if data_type in TIME_TYPES:
        return f"{value} < ''"
    return None


def _wkb(value: Any) -> bytes | None:
    if value == b"":
        return None
    is_whole = isinstance(value, bytes) and value[:2] == b"GP" and len(value) > 8
    if not is_whole or (envelope := _ENVELOPE_BYTES.get(value[3] >> 1 & 7)) is None:
        raise ValueError("is not a GeoPackage geometry")
    return value[8 + envelope :]


def _number(data_type: types.DataType, value: Any) -> Any:
    if isinstance(value, bytes) and not value.strip():
        return None
    if data_type == types.BooleanType():
        if (found := _BOOLEANS.get(value.lower() if isinstance(value, bytes) else value)) is not None:
            return found
    else:
        try:
            if not isinstance(value, bytes):
                number = value
            elif data_type in _FRACTIONS:
                number = float(value)
            else:
                number = int(value)
            if data_type in _FRACTIONS:
                return float(number)
            if number == int(number) and -(limit := 1 << (_BITS[data_type] - 1)) <= number < limit:
                return int(number)
        except (ValueError, OverflowError):
            pass
    raise ValueError(f"is not {data_type.simpleString()}. A schema can read the column as a double or a string")


def converted(values: Sequence[Any], column: Column, bad: BadRecords) -> pa.Array:
    """Stored values, with text as bytes, in the column's type. Geometries are still WKB, and times text."""
    data_type = column.data_type
    if data_type == types.GeometryType():
        return to_arrow(bad.each(values, _wkb, column.name), types.BinaryType())
    if data_type == types.BinaryType():
        blobs = [each if each is None or isinstance(each, bytes) else str(each).encode() for each in values]
        return to_arrow(blobs, data_type)
    if data_type == types.StringType() or data_type in TIME_TYPES:
        return to_arrow(bad.each(values, as_text, column.name), types.StringType())
    as_stored = {"bigint": int, "double": float}.get(data_type.simpleString())
    if not set(map(type, values)) <= {as_stored, type(None)}:
        values = bad.each(values, functools.partial(_number, data_type), column.name)
    return pa.array(values, stored_type(data_type))
