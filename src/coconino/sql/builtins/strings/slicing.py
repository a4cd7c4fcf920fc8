"""Lengths and parts of text and bytes. DuckDB has few functions of bytes, so those are cut in Python."""

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.coercion import coerced, templates
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import BINARY, INT, STRING, Value, fill, rule, strictly, whole
from coconino.types import ArrayType

_ALL = 2**31 - 1
_START = "CASE WHEN $1 > 0 THEN CAST($1 AS BIGINT) - 1 WHEN $1 < 0 THEN length($0) + $1 ELSE 0 END"  # may be negative

templates(
    {
        "trim btrim(string) -> string": "trim($0, ' ')",
        "ltrim(string) -> string": "ltrim($0, ' ')",
        "rtrim(string) -> string": "rtrim($0, ' ')",
        "btrim(string, string) -> string": "trim($0, $1)",
        **{f"{name}(string, string) -> string": f"{name}($1, $0)" for name in ("trim", "ltrim", "rtrim")},
        "right(string, int) -> string": "right($0, if($1 < 0, 0, $1))",
        "ascii(string) -> int": "ascii($0)",
    }
)


def text_or_bytes(value: Value) -> Value:
    return value if value.type == BINARY else coerced(value, STRING)


@rule("octet_length")
def octet_length(value: Value) -> Value:
    return fill(
        f"CAST({'octet_length' if value.type == BINARY else 'strlen'}($0) AS INTEGER)", INT, text_or_bytes(value)
    )


@rule("bit_length")
def bit_length(value: Value) -> Value:
    return fill("8 * $0", INT, octet_length(value))


@rule("length len char_length character_length")
def length(value: Value) -> Value:
    if value.type == BINARY:
        return octet_length(value)
    return fill("CAST(length($0) AS INTEGER)", INT, coerced(value, STRING))


@in_python(BINARY)
def _part_of_bytes(value: bytes, position: int, count: int) -> bytes:
    start = position - 1 if position > 0 else len(value) + position if position < 0 else 0
    return value[max(start, 0) : max(start + count, 0)]


@rule("substring substr")
def substring(value: Value, position: Value, count: Value | None = None) -> Value:
    values = [text_or_bytes(value), coerced(position, INT), coerced(count or whole(_ALL), INT)]
    if value.type == BINARY:
        return _part_of_bytes(*values)
    first, most = values[1].literal, values[2].literal
    if isinstance(first, int) and isinstance(most, int) and first > 0 and most >= 0:
        return fill("substring($0, $1, $2)", STRING, *values)
    template = f"""CASE WHEN CAST($1 AS BIGINT) + $2 + strlen($0) IS NOT NULL
        THEN $0[greatest({_START}, 0) + 1:greatest({_START} + $2, 0)] END"""
    return strictly(template, STRING, *values)


@rule("left")
def left(value: Value, count: Value) -> Value:
    return substring(value, whole(1), count)


@in_python(BINARY)
def _overlaid_bytes(value: bytes, new: bytes, position: int, count: int) -> bytes:
    resumed = position + (len(new) if count < 0 else count)
    return value[: max(position - 1, 0)] + new + value[resumed - 1 if resumed > 0 else resumed :]


@rule("overlay")
def overlay(value: Value, new: Value, position: Value, count: Value | None = None) -> Value:
    values = [text_or_bytes(value), text_or_bytes(new), coerced(position, INT), coerced(count or whole(-1), INT)]
    if values[0].type != values[1].type:
        raise AnalysisException("It takes two strings or two binary values, not one of each.")
    if value.type == BINARY:
        return _overlaid_bytes(*values)
    resumed = "CAST($2 AS BIGINT) + if($3 < 0, length($1), $3)"  # a negative one counts from the end
    template = f"$0[:greatest($2, 1) - 1] || $1 || $0[{resumed}:]"
    return strictly(template, STRING, *values)


@in_python(BINARY)
def _reversed_bytes(value: bytes) -> bytes:
    return value[::-1]


@rule("reverse")
def reverse(value: Value) -> Value:
    if isinstance(value.type, ArrayType):
        return fill("list_reverse($0)", value.type, value)
    if value.type == BINARY:
        return _reversed_bytes(value)
    # DuckDB's own keeps an accent, and CR LF, together with its neighbour.
    template = """CASE WHEN strlen($0) = length($0) AND NOT contains($0, chr(13)) THEN reverse($0)
        ELSE array_to_string(list_reverse(string_split($0, '')), '') END"""
    return fill(template, STRING, coerced(value, STRING))
