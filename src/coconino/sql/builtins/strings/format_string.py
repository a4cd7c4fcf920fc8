"""format_string and printf. The everyday fields of a literal format are written in SQL, and the rest in Python."""

from collections.abc import Callable

from coconino.errors import AnalysisException, ExecutionError
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin
from coconino.sql.builtins.strings.digits import grouped_sql, plain_sql, scientific_sql
from coconino.sql.builtins.strings.java_formatter import Field, java_formatted, parts_of
from coconino.sql.builtins.strings.utf16 import RE2_ASTRAL
from coconino.sql.builtins.values import (
    BOOLEAN,
    DATE,
    DOUBLE,
    DURATIONS,
    FLOATS,
    INT,
    INTEGERS,
    LOCAL,
    LONG,
    PERIODS,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    is_costly,
    listed,
    members,
    struct,
    text,
    using,
)
from coconino.types import ArrayType, DecimalType

_WIDEST_IN_SQL = 1000
_MOST_PLACES_IN_SQL = 15


def internal(value: Value) -> Value:
    """A value as Spark hands it to Java: a date, timestamp or interval is its count of days, microseconds or months."""
    if value.type == DATE:
        return fill("CAST($0 - DATE '1970-01-01' AS INTEGER)", INT, value)
    if value.type in (TIMESTAMP, LOCAL, *DURATIONS):
        return fill("epoch_us($0)", LONG, value)
    if value.type in PERIODS:
        return fill("CAST(year($0) * 12 + month($0) AS INTEGER)", INT, value)
    return value


def java_text(value: Value) -> Value | None:
    """Java's `toString` of an internal value. For bytes and collections that may be an address, so there is none."""
    if isinstance(value.type, DecimalType):
        return scientific_sql(value)
    return cast(value, STRING) if value.type in (STRING, BOOLEAN, VOID, *INTEGERS, *FLOATS) else None


def _in_python(pattern: Value, values: list[Value]) -> Value:
    type_names, texts = [], []
    for value in values:
        written = java_text(value)
        type_names.append(text(value.type.simpleString() if written else "other"))
        texts.append(written or fill("CASE WHEN $0 IS NOT NULL THEN '' END", STRING, value))
    lists = (Value(f"CAST([{listed(each)}] AS VARCHAR[])", ArrayType(STRING)) for each in (type_names, texts))
    return java_formatted(pattern, *lists)


def _unpadded(field: Field, value: Value) -> Value | None:
    """A field's text before padding. None if SQL cannot write it, and NULL for a value that is left to Python."""
    if field.letter == "s" and field.precision is None and (written := java_text(value)):
        if field.width and value.type == STRING:
            return fill(f"CASE WHEN NOT regexp_matches($0, '{RE2_ASTRAL}') THEN $0 END", STRING, value)
        return written
    places = 6 if field.precision is None else field.precision
    if field.letter == "d" and value.type in INTEGERS:
        written = cast(value, STRING)
    elif field.letter == "f" and value.type in FLOATS and places <= _MOST_PLACES_IN_SQL:
        value = cast(value, DOUBLE)
        magnitude = fill("CASE WHEN abs($0) < 1e15 THEN abs($0) END", DOUBLE, value)
        rounded = plain_sql(cast(magnitude, DecimalType(16 + places, places)))
        written = fill("if(signbit($0), '-', '') || $1", STRING, value, rounded)
    else:
        return None
    return grouped_sql(written) if "," in field.flags else written


def _in_sql(field: Field, values: list[Value]) -> Value | None:
    if field.argument >= len(values) or field.width > _WIDEST_IN_SQL or not set(field.flags) <= set("-0,"):
        return None
    value = values[field.argument]
    if not (written := _unpadded(field, value)):
        return None
    if field.width:
        template = f"repeat(' ', {field.width} - length($0)) || $0"
        if "-" in field.flags:
            template = f"$0 || repeat(' ', {field.width} - length($0))"
        elif "0" in field.flags:
            template = f"if($0[1] = '-', '-', '') || repeat('0', {field.width} - length($0)) || ltrim($0, '-')"
        written = fill(template, STRING, written)
    precision = "" if field.precision is None else f".{field.precision}"
    alone = text(f"%{field.flags}{field.width or ''}{precision}{field.letter}")
    for_null = text(java_formatted.body(alone.literal, [""], [None]))
    if field.letter == "f" or (field.width and value.type == STRING):
        return fill("coalesce($0, $1)", STRING, written, _in_python(alone, [value]))
    return fill("coalesce($0, $1)", STRING, written, for_null)


def _formatted(pattern: Value, parts: tuple[str | Field, ...], values: list[Value]) -> Value:
    pieces = [text(each) if isinstance(each, str) else _in_sql(each, values) for each in parts]
    return Value(f"concat({listed(pieces or [text('')])})", STRING) if all(pieces) else _in_python(pattern, values)


def _once_each(values: list[Value], change: Callable[[list[Value]], Value]) -> Value:
    """What `change` makes of the values. A field reads its value several times, so a costly one is computed first."""
    if not any(map(is_costly, values)):
        return change(values)
    row = struct({f"v{index}": each for index, each in enumerate(values)})
    return using(row, lambda given: change(list(members(given).values())))


@builtin("format_string(format: lit, *cols) printf(format, *cols)", nulls=Nulls.IF_FIRST)
def format_string(pattern: Value, *arguments: Value) -> Value:
    pattern = coerced(pattern, STRING)
    values = [internal(each) for each in arguments]
    if isinstance(pattern.literal, str):
        if "%0$" in pattern.literal:
            raise AnalysisException("The values of a format count from %1$.")
        try:
            parts = parts_of(pattern.literal)
        except ExecutionError:  # it is raised for the first row
            return _in_python(pattern, values)
        return _once_each(values, lambda given: _formatted(pattern, parts, given))
    return _in_python(pattern, values)
