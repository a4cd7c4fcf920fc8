"""Lengths and parts of text and bytes. DuckDB has few functions of bytes, so those are cut in Python."""

from typing import Any

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.templates import Template, by_argument_count
from coconino.sql.builtins.values import BINARY, INT, STRING, Rule, Value, fill, strictly, whole
from coconino.types import ArrayType

_ALL = 2**31 - 1
_START = "CASE WHEN $1 > 0 THEN CAST($1 AS BIGINT) - 1 WHEN $1 < 0 THEN length($0) + $1 ELSE 0 END"  # may be negative

declare("right(str, len)", Template("string, int -> string", "right($0, if($1 < 0, 0, $1))"))
declare("ascii(col)", Template("string -> int", "ascii($0)"), nulls=Nulls.OF_TEXT)


def _trimming(with_characters: str, of_spaces: str) -> Rule:
    return by_argument_count(
        Template("string, string -> string", with_characters), Template("string -> string", of_spaces)
    )


def _characters_first(value: Any, characters: Any) -> list[Any]:
    return [value] if characters is None else [characters, value]


declare("btrim(str, trim=None)", _trimming("trim($0, $1)", "trim($0, ' ')"), nulls=Nulls.OF_TEXT)
declare(
    "trim(col, trim=None)",
    _trimming("trim($1, $0)", "trim($0, ' ')"),
    nulls=Nulls.OF_TEXT,
    shown={2: "TRIM(BOTH {0} FROM {1})"},
    to_sql=_characters_first,
)
declare(
    "ltrim(col, trim=None)",
    _trimming("ltrim($1, $0)", "ltrim($0, ' ')"),
    nulls=Nulls.OF_TEXT,
    shown={2: "TRIM(LEADING {0} FROM {1})"},
    to_sql=_characters_first,
)
declare(
    "rtrim(col, trim=None)",
    _trimming("rtrim($1, $0)", "rtrim($0, ' ')"),
    nulls=Nulls.OF_TEXT,
    shown={2: "TRIM(TRAILING {0} FROM {1})"},
    to_sql=_characters_first,
)


def text_or_bytes(value: Value) -> Value:
    return value if value.type == BINARY else coerced(value, STRING)


@builtin("octet_length(col)", nulls=Nulls.OF_TEXT)
def octet_length(value: Value) -> Value:
    return fill(
        f"CAST({'octet_length' if value.type == BINARY else 'strlen'}($0) AS INTEGER)", INT, text_or_bytes(value)
    )


@builtin("bit_length(col)", nulls=Nulls.OF_TEXT)
def bit_length(value: Value) -> Value:
    return fill("8 * $0", INT, octet_length(value))


@builtin("length(col) len char_length|character_length(str)", nulls=Nulls.OF_TEXT)
def length(value: Value) -> Value:
    if value.type == BINARY:
        return octet_length(value)
    return fill("CAST(length($0) AS INTEGER)", INT, coerced(value, STRING))


@in_python(BINARY)
def _part_of_bytes(value: bytes, position: int, count: int) -> bytes:
    start = len(value) + position if position < 0 else max(position - 1, 0)
    return value[max(start, 0) : max(start + count, 0)]


@builtin(
    "substring(str, pos, len) substr(str, pos, len=None)",
    nulls=Nulls.OF_TEXT,
    not_text=(1, 2),
    defaults={2: "2147483647"},
)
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


@builtin("left(str, len)", nulls=Nulls.OF_TEXT, not_text=(1,))
def left(value: Value, count: Value) -> Value:
    return substring(value, whole(1), count)


@in_python(BINARY)
def _overlaid_bytes(value: bytes, new: bytes, position: int, count: int) -> bytes:
    resumed = position + (len(new) if count < 0 else count)
    return value[: max(position - 1, 0)] + new + value[resumed - 1 if resumed > 0 else resumed :]


@builtin("overlay(src, replace, pos, len=-1)", nulls=Nulls.OF_TEXT, not_text=(2, 3), defaults={3: "-1"})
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


@builtin("reverse(col)", nulls=Nulls.OF_TEXT)
def reverse(value: Value) -> Value:
    if isinstance(value.type, ArrayType):
        return fill("list_reverse($0)", value.type, value)
    if value.type == BINARY:
        return _reversed_bytes(value)
    # DuckDB's own keeps an accent, and CR LF, together with its neighbour.
    template = """CASE WHEN strlen($0) = length($0) AND NOT contains($0, chr(13)) THEN reverse($0)
        ELSE array_to_string(list_reverse(string_split($0, '')), '') END"""
    return fill(template, STRING, coerced(value, STRING))
