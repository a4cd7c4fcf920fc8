"""CAST, as Spark does it."""

from collections.abc import Callable

from coconino.engines.duckdb.semantics.temporal_casts import temporal_cast
from coconino.engines.duckdb.semantics.values import (
    BINARY,
    BITS,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    FLOATS,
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
    variable,
)
from coconino.errors import AnalysisException
from coconino.types import (
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    SpatialType,
    StructField,
    StructType,
)

_BLANK = r"[\x00-\x20]*"
_FRACTION = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
# Java writes a number under 0.001, or from 10 million, as 1.5E7. DuckDB finds the same shortest digits.
_FLOAT_TEXT = """CASE WHEN isnan($0) THEN 'NaN' WHEN isinf($0) THEN if($0 > 0, 'Infinity', '-Infinity')
    WHEN $0 = 0 OR (abs($0) >= 0.001 AND abs($0) < 1e7) THEN CAST($0 AS VARCHAR)
    ELSE if($0 < 0, '-', '') || list_transform([string_split(CAST(abs($0) AS VARCHAR), 'e')], lambda p:
        regexp_replace(regexp_replace(trim(replace(p[1], '.', ''), '0'), '^.', '\\0.'), '\\.$', '.0') || 'E' || (
        coalesce(CAST(p[2] AS INTEGER), 0) + length(split_part(p[1], '.', 1)) - 1
        - length(regexp_extract(replace(p[1], '.', ''), '^0*'))))[1] END"""


def cast(value: Value, target: DataType, attempt: bool = False) -> Value:
    """With `attempt` it is try_cast, which gives NULL for what does not fit."""
    source, name = value.type, type_sql(target)
    if source == target:
        return value
    keyword = "TRY_CAST" if attempt or not MODE.get().ansi else "CAST"
    plain = f"{keyword}($0 AS {name})"
    if source == VOID:
        return fill(plain, target, value)
    if (source in TEMPORAL or target in TEMPORAL) and (converted := temporal_cast(value, target, attempt)):
        return converted
    if target == STRING:
        return _to_text(value)
    if isinstance(target, (ArrayType, MapType, StructType)) and type(source) is type(target):
        return _nested(value, target, attempt)
    if source == STRING and (accepted := _accepted_text(value, target)):
        return fill(plain, target, accepted)
    if source == STRING and target == BINARY:
        return fill("encode($0)", target, value)
    if (is_number(source) or source == BOOLEAN) and (is_number(target) or target == BOOLEAN):
        return _number(value, target, plain, wraps=keyword != "CAST" and not attempt)
    if source == STRING and isinstance(target, SpatialType):
        raise AnalysisException("A string is not a geometry. Read it with ST_GeomFromWKT.")
    raise AnalysisException(f"There is no cast from {source.simpleString()} to {target.simpleString()}.")


def _number(value: Value, target: DataType, plain: str, wraps: bool) -> Value:
    source = value.type
    if target in FLOATS and value.literal is not None and source not in (FLOAT, BOOLEAN):
        return Value(
            f"CAST('{value.literal}' AS {type_sql(target)})", target, float(value.literal)
        )  # rounded only once
    if isinstance(target, DecimalType) and source in FLOATS:  # Spark rounds the digits that it would print
        return fill(
            plain.replace("$0", "CAST(nullif(CAST($0 AS DOUBLE), CAST('NaN' AS DOUBLE)) AS VARCHAR)"), target, value
        )
    if target not in INTEGERS or source == BOOLEAN or (source in INTEGERS and BITS[source] < BITS[target]):
        return fill(plain, target, value)._replace(
            literal=value.literal if source in INTEGERS and target in INTEGERS else None
        )
    whole = "$0" if source in INTEGERS else "trunc($0)"
    if not wraps:
        return fill(plain.replace("$0", whole), target, value)
    if source in FLOATS:  # as in Java, it stops at the ends of int or long
        most = 2 ** (max(BITS[target], 32) - 1)
        whole = f"if(isnan($0), 0, coalesce(TRY_CAST({whole} AS {'BIGINT' if target == LONG else 'INTEGER'}), "
        whole += f"CASE WHEN $0 > 0 THEN {most - 1} WHEN $0 < 0 THEN {-most} END))"
    return fill(wrapped(whole, target), target, value)


def wrapped(sql: str, kind: DataType) -> str:
    """The low bits of a whole number, as a signed one."""
    half = 2 ** (BITS[kind] - 1)
    return f"CAST(((CAST({sql} AS HUGEINT) + {half}) & {2 * half - 1}) - {half} AS {type_sql(kind)})"


def _accepted_text(value: Value, target: DataType) -> Value | None:
    """The text in a form that DuckDB reads as Spark does. What Spark rejects is put in quotes, so that it fails."""
    kept, dropped, finish = "", "", "{}"
    if target in INTEGERS:
        kept, dropped = r"[+-]?\d+", "" if MODE.get().ansi else r"(?:\.\d*)?"
    elif target in FLOATS:
        kept, dropped = rf"{_FRACTION}|(?i:nan|[+-]?inf(?:inity)?)", "[dDfF]?"
    elif isinstance(target, DecimalType):
        kept = _FRACTION
    elif target == BOOLEAN:
        kept = "(?i:t|true|y|yes|1|f|false|n|no|0)"
    else:
        return None
    found = "nullif(regexp_extract($0, '^" + f"{_BLANK}({kept}){dropped}{_BLANK}$', 1), '')"
    return fill(f"""coalesce({finish.replace("{}", found)}, '"' || $0 || '"')""", STRING, value)


def _nested(value: Value, target: DataType, attempt: bool) -> Value:
    if isinstance(target, ArrayType):
        if target.elementType in (DOUBLE, LONG) and value.type in (ArrayType(INT), ArrayType(VOID)):
            return fill(f"CAST($0 AS {type_sql(target)})", target, value)
        return each_of(value, lambda member: cast(member, target.elementType, attempt))
    if isinstance(target, MapType):
        entry = StructType([StructField("key", target.keyType), StructField("value", target.valueType)])
        return fill("map_from_entries($0)", target, cast(entries(value), ArrayType(entry), attempt))
    assert isinstance(target, StructType)
    if len(members(value)) != len(target):
        raise AnalysisException(f"There is no cast from {value.type.simpleString()} to {target.simpleString()}.")

    def converted(row: Value) -> Value:
        parts = {f.name: cast(part, f.dataType, attempt) for f, part in zip(target, members(row).values())}
        return fill("CASE WHEN $0 IS NOT NULL THEN $1 END", target, row, struct(parts))

    return using(value, converted)


def using(value: Value, change: Callable[[Value], Value]) -> Value:
    """What `change` makes of a value that is computed only once."""
    result = change(member := variable(value.type, "member"))
    return Value(f"invoke(lambda {member.sql}: {result.sql}, {value.sql})", result.type)


def entries(value: Value) -> Value:
    kind = map_type(value)
    entry = StructType([StructField("key", kind.keyType), StructField("value", kind.valueType)])
    return fill("map_entries($0)", ArrayType(entry), value)


def or_null_text(value: Value) -> Value:
    return fill("coalesce($0, 'null')", STRING, cast(value, STRING))


def joined(texts: Value, separator: str, opening: str = "", closing: str = "") -> Value:
    inside = f"CASE WHEN len($0) = 0 THEN '' ELSE array_to_string($0, '{separator}') END"
    return fill(f"'{opening}' || {inside} || '{closing}'", STRING, texts)


def _to_text(value: Value) -> Value:
    source = value.type
    if source in FLOATS:
        return fill(_FLOAT_TEXT, STRING, value)
    if source == BINARY:
        return fill("decode($0)", STRING, value)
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
    if isinstance(source, DecimalType) and source.precision == source.scale:  # DuckDB writes .5
        return fill(r"regexp_replace(CAST($0 AS VARCHAR), '^(-?)\.', '\10.')", STRING, value)
    if is_number(source) or source == BOOLEAN:
        return fill("CAST($0 AS VARCHAR)", STRING, value)
    remedy = " Use ST_AsText." if isinstance(source, SpatialType) else ""
    raise AnalysisException(f"The embedded engine cannot cast {source.simpleString()} to string.{remedy}")
