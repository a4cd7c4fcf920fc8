"""CAST, as Spark does it."""

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts import numbers
from coconino.sql.builtins.casts.times import temporal_cast
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    DOUBLE,
    INT,
    INTEGERS,
    LONG,
    MODE,
    STRING,
    TEMPORAL,
    VOID,
    Value,
    each_of,
    fill,
    is_number,
    map_type,
    members,
    struct,
    type_sql,
    using,
)
from coconino.types import ArrayType, DataType, MapType, SpatialType, StructField, StructType

# Spark keeps bad bytes inside a string, which DuckDB cannot.
_DECODED = """CASE WHEN encode(decode($0, 'replace')) <> $0
    THEN error('The embedded engine cannot make a string of bytes that are not UTF-8. Use hex, base64 or decode.')
    ELSE decode($0, 'replace') END"""


def cast(value: Value, target: DataType, attempt: bool = False) -> Value:
    """A value as another type. With `attempt` this is try_cast, which gives NULL for what does not fit."""
    source = value.type
    if source == target:
        return value
    if source == VOID:
        return fill(f"CAST($0 AS {type_sql(target)})", target, value)
    if (source in TEMPORAL or target in TEMPORAL) and (converted := temporal_cast(value, target, attempt)):
        return converted
    if target == STRING:
        return _to_text(value, attempt)
    if isinstance(target, (ArrayType, MapType, StructType)) and type(source) is type(target):
        return _nested(value, target, attempt)
    if source == STRING and _is_countable(target):
        return numbers.from_text(value, target, attempt)
    if _is_countable(source) and _is_countable(target):
        return numbers.converted(value, target, attempt)
    if source == STRING and target == BINARY:
        return fill("encode($0)", target, value)
    if source in INTEGERS and target == BINARY and not (attempt or MODE.get().ansi):
        return numbers.to_bytes(value)
    if source == STRING and isinstance(target, SpatialType):
        raise AnalysisException("A string is not a geometry. Read it with ST_GeomFromWKT.")
    raise _no_cast(source, target)


def _is_countable(data_type: DataType) -> bool:
    return is_number(data_type) or data_type == BOOLEAN


def _no_cast(source: DataType, target: DataType) -> AnalysisException:
    return AnalysisException(f"There is no cast from {source.simpleString()} to {target.simpleString()}.")


def _nested(value: Value, target: DataType, attempt: bool) -> Value:
    if isinstance(target, ArrayType):
        if target.elementType in (DOUBLE, LONG) and value.type in (ArrayType(INT), ArrayType(VOID)):
            return fill(f"CAST($0 AS {type_sql(target)})", target, value)
        return each_of(value, lambda member: cast(member, target.elementType, attempt))
    if isinstance(target, MapType):
        if map_type(value).keyType == STRING != target.keyType and (attempt or not MODE.get().ansi):
            raise _no_cast(value.type, target)  # a key could become NULL
        entry = StructType([StructField("key", target.keyType), StructField("value", target.valueType)])
        return fill("map_from_entries($0)", target, cast(entries(value), ArrayType(entry), attempt))
    assert isinstance(target, StructType)
    if len(members(value)) != len(target):
        raise _no_cast(value.type, target)

    def converted(row: Value) -> Value:
        parts = {f.name: cast(part, f.dataType, attempt) for f, part in zip(target, members(row).values())}
        return fill("CASE WHEN $0 IS NOT NULL THEN $1 END", target, row, struct(parts))

    return using(value, converted)


def entries(value: Value) -> Value:
    """A map as an array of structs with the fields `key` and `value`."""
    data_type = map_type(value)
    entry = StructType([StructField("key", data_type.keyType), StructField("value", data_type.valueType)])
    return fill("map_entries($0)", ArrayType(entry), value)


def or_null_text(value: Value) -> Value:
    return fill("coalesce($0, 'null')", STRING, cast(value, STRING))


def joined(texts: Value, separator: str, opening: str = "", closing: str = "") -> Value:
    """An array of strings as one string."""
    inside = f"CASE WHEN len($0) = 0 THEN '' ELSE array_to_string($0, '{separator}') END"
    return fill(f"'{opening}' || {inside} || '{closing}'", STRING, texts)


def _to_text(value: Value, attempt: bool) -> Value:
    source = value.type
    if _is_countable(source):
        return numbers.to_text(value, attempt)
    if source == BINARY:
        return fill(_DECODED, STRING, value)
    if isinstance(source, ArrayType):
        return joined(each_of(value, or_null_text), ", ", "[", "]")
    if isinstance(source, MapType):
        pairs = each_of(
            entries(value), lambda e: fill("$0 || ' -> ' || $1", STRING, *map(or_null_text, members(e).values()))
        )
        return joined(pairs, ", ", "{", "}")
    if isinstance(source, StructType):

        def written(row: Value) -> Value:
            inside = " || ', ' || ".join(or_null_text(each).sql for each in members(row).values())
            return Value(f"(CASE WHEN {row.sql} IS NOT NULL THEN '{{' || {inside} || '}}' END)", STRING)

        return using(value, written)
    remedy = " Use ST_AsText." if isinstance(source, SpatialType) else ""
    raise AnalysisException(f"The embedded engine cannot cast {source.simpleString()} to string.{remedy}")
