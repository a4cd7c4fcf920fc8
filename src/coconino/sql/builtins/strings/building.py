"""Text and bytes made by joining, repeating, padding and choosing."""

from functools import partial
from typing import AnyStr

from coconino.errors import AnalysisException
from coconino.sql.builtins.arrays import array_join, flatten
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced, unified
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.in_python import LONGEST_IN_SQL, check_size, in_python
from coconino.sql.builtins.templates import Template
from coconino.sql.builtins.values import BINARY, INT, STRING, Value, fill, listed, strictly, text
from coconino.types import ArrayType, MapType, StructType

declare(
    "chr(n) char(col)",
    Template("bigint -> string", "CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INTEGER)) END"),
    nulls=Nulls.IF_ANY,
)


def _alike(values: tuple[Value, ...]) -> list[Value]:
    """The values as bytes if all of them are bytes, and otherwise as text."""
    data_type = BINARY if all(each.type == BINARY for each in values) else STRING
    return [coerced(each, data_type) for each in values]


@builtin("concat(*cols)", nulls=Nulls.OF_TEXT)
def concat(*values: Value) -> Value:
    if any(isinstance(each.type, ArrayType) for each in values):
        if not all(isinstance(each.type, ArrayType) for each in values):
            raise AnalysisException("An array can be joined only with other arrays.")
        arrays = unified(values)
        return flatten(Value(f"[{listed(arrays)}]", ArrayType(arrays[0].type)))
    parts = _alike(values or (text(""),))
    return Value(f"({' || '.join(each.sql for each in parts)})", parts[0].type)


def _as_texts(value: Value) -> str:
    if not isinstance(value.type, ArrayType):
        return f"[{coerced(value, STRING).sql}]"
    if isinstance(value.type.elementType, (ArrayType, MapType, StructType)):
        raise AnalysisException(f"It joins strings and arrays of strings, not {value.type.simpleString()}.")
    return cast(value, ArrayType(STRING)).sql


@builtin("concat_ws(sep: lit, *cols)", nulls=Nulls.IF_FIRST)
def concat_with(separator: Value, *values: Value) -> Value:
    separator = coerced(separator, STRING)
    if values and not any(isinstance(each.type, ArrayType) for each in values):
        return Value(f"concat_ws({separator.sql}, {listed(coerced(each, STRING) for each in values)})", STRING)
    lists = ", ".join(map(_as_texts, values)) or "CAST([] AS VARCHAR[])"
    return array_join(Value(f"flatten([{lists}])", ArrayType(STRING)), separator)


@builtin("elt(*inputs)")
def nth(index: Value, first: Value, *others: Value) -> Value:
    options = _alike((first, *others))
    data_type = options[0].type
    template = "CASE WHEN $0 < 1 OR $0 > len($1) THEN ansi_error('The index of elt is out of range.') ELSE $1[$0] END"
    return fill(template, data_type, coerced(index, INT), Value(f"[{listed(options)}]", ArrayType(data_type)))


@in_python(STRING)
def _long_repetition(value: str, count: int) -> str:
    check_size(len(value) * count)
    return value * count


@builtin("repeat(col, n)", nulls=Nulls.OF_TEXT, not_text=(1,))
def repeat(value: Value, count: Value) -> Value:
    template = f"""CASE WHEN strlen($0) * $1 > {LONGEST_IN_SQL} THEN {_long_repetition.sql}($0, $1)
        WHEN $0 = '' THEN repeat($0, sign($1)) ELSE repeat($0, $1) END"""
    return strictly(template, STRING, coerced(value, STRING), coerced(count, INT))


@builtin("space", nulls=Nulls.IF_ANY)
def space(count: Value) -> Value:
    return repeat(text(" "), count)


def _padded(side: str, value: AnyStr, length: int, padding: AnyStr) -> AnyStr:
    if length <= len(value) or not padding:
        return value[: max(length, 0)]
    check_size(length)
    added = (padding * (length // len(padding) + 1))[: length - len(value)]
    return added + value if side == "lpad" else value + added


@in_python(STRING)
def _padded_text(side: str, value: str, length: int, padding: str) -> str:
    return _padded(side, value, length, padding)


@in_python(BINARY)
def _padded_bytes(side: str, value: bytes, length: int, padding: bytes) -> bytes:
    return _padded(side, value, length, padding)


def _pad(side: str, value: Value, length: Value, padding: Value | None = None) -> Value:
    default = Value("unhex('00')", BINARY) if value.type == BINARY else text(" ")
    value, padding = _alike((value, padding or default))
    length = coerced(length, INT)
    if value.type == BINARY:
        return _padded_bytes(text(side), value, length, padding)
    template = f"{side}($0, $1, $2)"
    if not (padding.literal and isinstance(length.literal, int) and length.literal <= LONGEST_IN_SQL):
        template = f"""CASE WHEN $2 = '' OR $1 > {LONGEST_IN_SQL} THEN {_padded_text.sql}('{side}', $0, $1, $2)
            ELSE {template} END"""
    return strictly(template, STRING, value, length, padding)


declare("lpad(col, len: lit, pad: lit)", partial(_pad, "lpad"), nulls=Nulls.OF_TEXT, not_text=(1,), defaults={2: " "})
declare("rpad(col, len: lit, pad: lit)", partial(_pad, "rpad"), nulls=Nulls.OF_TEXT, not_text=(1,), defaults={2: " "})
