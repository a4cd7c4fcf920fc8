"""DuckDB's types as Spark's."""

from typing import Any

from coconino import types
from coconino.errors import AnalysisException
from coconino.sql.duckdb_text import ALIASES
from coconino.sql.relations import Source

_SPATIAL = {alias: kind for kind, alias in ALIASES.items()}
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


def spark_type(kind: Any, expected: types.DataType | None = None) -> types.DataType:
    """DuckDB has one type for all intervals. Their fields come from `expected`, the type that we worked out."""
    if kind.id == "interval" and isinstance(expected, types.AnsiIntervalType):
        return expected
    if kind.id in _SIMPLE:
        return _SPATIAL.get(str(kind), _SIMPLE[kind.id])
    if kind.id in _STAND_INS:
        return _STAND_INS[kind.id][0]
    if kind.id == "decimal":
        return types.DecimalType(*(value for _, value in kind.children))
    if kind.id in ("list", "array"):
        return types.ArrayType(spark_type(kind.children[0][1], getattr(expected, "elementType", None)))
    if kind.id == "map":
        key = spark_type(kind.children[0][1], getattr(expected, "keyType", None))
        return types.MapType(key, spark_type(kind.children[1][1], getattr(expected, "valueType", None)))
    if kind.id in ("struct", "tuple"):
        known = {field.name: field.dataType for field in getattr(expected, "fields", ())}
        fields = [types.StructField(name, spark_type(member, known.get(name))) for name, member in kind.children]
        return types.StructType(fields)
    raise AnalysisException(f"A result column has the type {kind}, which is not supported.")


def stored_type(source: Source, name: str, kind: Any) -> types.DataType:
    """The type of a source's column, which DuckDB calls `kind`."""
    has_interval = "INTERVAL" in str(kind)
    return spark_type(kind, dict(zip(source.columns, source.data_types)).get(name) if has_interval else None)


def stand_in(kind: Any) -> str | None:
    """The type to which a result column must be cast to be what `spark_type` calls it, if it is not already."""
    return _STAND_INS[kind.id][1] if kind.id in _STAND_INS else None
