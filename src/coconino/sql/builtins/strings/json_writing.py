"""to_json, with Jackson's spelling of numbers and Spark's of timestamps."""

import json

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast, entries, joined
from coconino.sql.builtins.declaration import BUILTINS, builtin
from coconino.sql.builtins.strings.format_string import internal, java_text
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    DATE,
    FLOATS,
    INTERVALS,
    LOCAL,
    LONG,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    each_of,
    fill,
    is_number,
    members,
    text,
    using,
)
from coconino.types import ArrayType, MapType, StructType


def _key(value: Value) -> Value:
    if not (written := java_text(internal(value))):
        raise AnalysisException(f"The embedded engine cannot write {value.type.simpleString()} as a key in JSON.")
    return written


def _offset(moment: Value) -> Value:
    """The session zone's offset from UTC at a moment, as Z, -07:00 or -06:59:56."""
    seconds = fill("(epoch_us($0) - epoch_us($1)) // 1000000", LONG, cast(moment, LOCAL), moment)
    template = """CASE WHEN $0 = 0 THEN 'Z' ELSE if($0 < 0, '-', '+')
        || regexp_replace(CAST(TIME '00:00' + to_seconds(abs($0)) AS VARCHAR), ':00$', '') END"""
    return fill(template, STRING, seconds)


def _json(value: Value) -> Value:
    """A value as JSON text, or NULL if it is NULL."""
    data_type = value.type

    def present(member: Value) -> Value:
        return fill("coalesce($0, 'null')", STRING, _json(member))

    def pair(entry: Value) -> Value:
        key, item = members(entry).values()
        return fill("$0 || ':' || $1", STRING, _json(_key(key)), present(item))

    def record(row: Value) -> Value:
        pairs = [
            f"{text(json.dumps(name, ensure_ascii=False) + ':').sql} || {_json(each).sql}"
            for name, each in members(row).items()
        ]
        return Value(
            f"(CASE WHEN {row.sql} IS NOT NULL THEN '{{' || concat_ws(',', {', '.join(pairs)}) || '}}' END)", STRING
        )

    if isinstance(data_type, ArrayType):
        return joined(each_of(value, present), ",", "[", "]")
    if isinstance(data_type, MapType):
        return joined(each_of(entries(value), pair), ",", "{", "}")
    if isinstance(data_type, StructType):
        return using(value, record)
    if data_type in FLOATS:
        return fill("""regexp_replace($0, '^(NaN|-?Infinity)', '"\\0"')""", STRING, cast(value, STRING))
    if (is_number(data_type) or data_type in (BOOLEAN, VOID)) and (written := java_text(value)):
        return written
    if data_type in (STRING, DATE, *INTERVALS):
        return fill("CAST(to_json($0) AS VARCHAR)", STRING, cast(value, STRING))
    if data_type == BINARY:
        return fill("""'"' || to_base64($0) || '"'""", STRING, value)
    if data_type in (TIMESTAMP, LOCAL):
        written = BUILTINS["date_format"].rule(value, text("yyyy-MM-dd'T'HH:mm:ss.SSS"))
        return fill(
            """'"' || $0 || $1 || '"'""", STRING, written, _offset(value) if data_type == TIMESTAMP else text("")
        )
    raise AnalysisException(
        f"The embedded engine cannot write {data_type.simpleString()} as JSON. Cast it to a string."
    )


@builtin("to_json(col, options=None)")
def to_json(value: Value) -> Value:
    if value.type != VOID and not isinstance(value.type, (ArrayType, MapType, StructType)):
        raise AnalysisException("It takes an array, a map or a struct.")
    return _json(value)
