"""DuckDB's types as Spark's."""

from typing import Any

from coconino import types
from coconino.errors import AnalysisException
from coconino.sql.duckdb_text import ALIASES
from coconino.sql.relations import Source

_SPATIAL = {alias: data_type for data_type, alias in ALIASES.items()}
_SIMPLE: dict[str, types.DataType] = {
    "null": types.NullType(),
    "boolean": types.BooleanType(),
    "tinyint": types.ByteType(),
    "smallint": types.ShortType(),
    "integer": types.IntegerType(),
    "bigint": types.LongType(),
    "float": types.FloatType(),
    "double": types.DoubleType(),
    "varchar": types.StringType(),
    "blob": types.BinaryType(),
    "date": types.DateType(),
    "time": types.TimeType(),
    "timestamp": types.TimestampNTZType(),
    "timestamp with time zone": types.TimestampType(),
    "interval": types.DayTimeIntervalType(),
}
# Types that Spark lacks: what it would have in their place, in its terms and in DuckDB's.
_STAND_INS: dict[str, tuple[types.DataType, str]] = {
    "utinyint": (types.ShortType(), "SMALLINT"),
    "usmallint": (types.IntegerType(), "INTEGER"),
    "uinteger": (types.LongType(), "BIGINT"),
    "ubigint": (types.DecimalType(20, 0), "DECIMAL(20, 0)"),
    "hugeint": (types.LongType(), "BIGINT"),
    "uuid": (types.StringType(), "VARCHAR"),
    "enum": (types.StringType(), "VARCHAR"),
    "timestamp_s": (types.TimestampNTZType(), "TIMESTAMP"),
    "timestamp_ms": (types.TimestampNTZType(), "TIMESTAMP"),
    "timestamp_ns": (types.TimestampNTZType(), "TIMESTAMP"),
    "timestamptz_ns": (types.TimestampType(), "TIMESTAMPTZ"),
    "time_ns": (types.TimeType(), "TIME"),
    "time with time zone": (types.TimeType(), "TIME"),
}


def spark_type(duckdb_type: Any, expected: types.DataType | None = None) -> types.DataType:
    """The Spark type for one of DuckDB's.

    DuckDB has one type for all intervals. Their fields come from `expected`, the type that we worked out.
    """
    if duckdb_type.id == "interval" and isinstance(expected, types.AnsiIntervalType):
        return expected
    if duckdb_type.id in _SIMPLE:
        return _SPATIAL.get(str(duckdb_type), _SIMPLE[duckdb_type.id])
    if duckdb_type.id in _STAND_INS:
        return _STAND_INS[duckdb_type.id][0]
    if duckdb_type.id == "decimal":
        return types.DecimalType(*(value for _, value in duckdb_type.children))
    if duckdb_type.id in ("list", "array"):
        return types.ArrayType(spark_type(duckdb_type.children[0][1], getattr(expected, "elementType", None)))
    if duckdb_type.id == "map":
        key = spark_type(duckdb_type.children[0][1], getattr(expected, "keyType", None))
        return types.MapType(key, spark_type(duckdb_type.children[1][1], getattr(expected, "valueType", None)))
    if duckdb_type.id in ("struct", "tuple"):
        known = {field.name: field.dataType for field in getattr(expected, "fields", ())}
        fields = [types.StructField(name, spark_type(member, known.get(name))) for name, member in duckdb_type.children]
        return types.StructType(fields)
    raise AnalysisException(f"A result column has the type {duckdb_type}, which is not supported.")


def stored_type(source: Source, name: str, duckdb_type: Any) -> types.DataType:
    """The type of a source's column, which DuckDB calls `duckdb_type`."""
    has_interval = "INTERVAL" in str(duckdb_type)
    return spark_type(duckdb_type, dict(zip(source.columns, source.data_types)).get(name) if has_interval else None)


def stand_in(duckdb_type: Any) -> str | None:
    """The type to which a result column must be cast to be what `spark_type` calls it, if it is not already."""
    return _STAND_INS[duckdb_type.id][1] if duckdb_type.id in _STAND_INS else None
