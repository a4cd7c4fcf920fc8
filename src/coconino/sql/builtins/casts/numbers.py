"""Casts among numbers and booleans, and between those and text.

Each follows one of Spark's three modes. ANSI mode raises for a value that does not fit, and try_cast (`attempt`)
gives NULL for just those values. Without either, whole numbers wrap around and text may have a fraction.
"""

import decimal
import math
import re

from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import (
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
    Value,
    fill,
    on_failure,
    type_sql,
)
from coconino.types import DataType, DecimalType

EXACT = decimal.Context(prec=400, rounding=decimal.ROUND_HALF_UP, traps=[])  # it holds any double's whole digits
_DOUBLE_DIGITS = 15  # DuckDB turns a decimal of so many digits into the nearest double
_BLANK = r"[\x00-\x20]*"
_BLANK_OR_DELETE = r"[\x00-\x20\x7f]*"
_FRACTION = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_HEXADECIMAL = r"[+-]?0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+"
_PLAIN_NUMBER = re.compile(rf"{_FRACTION}|-?Infinity|NaN", re.ASCII)
# Java writes a number under 0.001, or from 10 million, as 1.5E7. DuckDB finds the same shortest digits.
_FLOAT_TEXT = """CASE WHEN isnan($0) THEN 'NaN' WHEN isinf($0) THEN if($0 > 0, 'Infinity', '-Infinity')
    WHEN $0 = 0 OR (abs($0) >= 0.001 AND abs($0) < 1e7) THEN CAST($0 AS VARCHAR)
    WHEN abs($0) = '{least}' THEN if($0 < 0, '-{least}', '{least}')
    ELSE if($0 < 0, '-', '') || list_transform([string_split(CAST(abs($0) AS VARCHAR), 'e')], lambda p:
        regexp_replace(regexp_replace(trim(replace(p[1], '.', ''), '0'), '^.', '\\0.'), '\\.$', '.0') || 'E' || (
        coalesce(CAST(p[2] AS INTEGER), 0) + length(split_part(p[1], '.', 1)) - 1
        - length(regexp_extract(replace(p[1], '.', ''), '^0*'))))[1] END"""


def wrapped(sql: str, data_type: DataType) -> str:
    """The low bits of a whole number, as a signed one."""
    name, half = type_sql(data_type), 2 ** (BITS[data_type] - 1)
    return f"CAST((((CAST({sql} AS HUGEINT) & {2 * half - 1}) + {half}) & {2 * half - 1}) - {half} AS {name})"


def fitted(number: decimal.Decimal, precision: int, scale: int) -> str | None:
    """A number's text, rounded to a decimal type. None if it does not fit."""
    if not number.is_finite() or (number and number.adjusted() >= precision - scale):
        return None
    rounded = EXACT.quantize(number, decimal.Decimal(1).scaleb(-scale))
    return f"{rounded:f}" if rounded.copy_abs() < 10 ** (precision - scale) else None


@in_python(STRING)
def _decimal_digits(text: str, precision: int, scale: int) -> str | None:
    return fitted(EXACT.create_decimal(text), precision, scale)


@in_python(DOUBLE)
def _hexadecimal_double(text: str) -> float:
    try:
        return float.fromhex(text)
    except OverflowError:
        return -math.inf if text.startswith("-") else math.inf


@in_python(STRING)
def _scientific_decimal(text: str) -> str:
    return str(decimal.Decimal(text))


def _or_failure(template: str, target: DataType, attempt: bool, shown: str = "CAST($0 AS VARCHAR)") -> str:
    """A template that is NULL for a value that cannot be cast, made to raise there in ANSI mode."""
    if attempt or not MODE.get().ansi:
        return template
    message = f"'The value ' || {shown} || ' cannot be cast to {target.simpleString()}. Use try_cast to get NULL.'"
    return f"coalesce({template}, {on_failure(attempt)}({message}))"


def _read_decimal(text: str, data_type: DecimalType) -> str:
    """SQL that reads a decimal. Exponents, long fractions and other scripts go to Python."""
    found = rf"regexp_extract({text}, '^{_BLANK}({_FRACTION}){_BLANK}$', 1)".replace(r"\d", r"\p{Nd}")
    slowly = f"{_decimal_digits.sql}(nullif({found}, ''), {data_type.precision}, {data_type.scale})"
    is_plain = rf"regexp_full_match({text}, '-?\d{{1,17}}(\.\d{{1,21}})?')"
    quickly = f"TRY_CAST(CAST({text} AS DECIMAL(38, 21)) AS {type_sql(data_type)})"
    return f"CASE WHEN {is_plain} THEN {quickly} ELSE CAST({slowly} AS {type_sql(data_type)}) END"


def from_text(value: Value, target: DataType, attempt: bool) -> Value:
    name = type_sql(target)
    if target in FLOATS and isinstance(value.literal, str) and _PLAIN_NUMBER.fullmatch(value.literal):
        return Value(f"CAST({value.sql} AS {name})", target)
    if isinstance(target, DecimalType):
        template = _read_decimal("$0", target)
    elif target == BOOLEAN:
        word = f"regexp_extract($0, '^{_BLANK_OR_DELETE}([[:alnum:]]+){_BLANK_OR_DELETE}$', 1)"
        template = f"""CASE WHEN lower({word}) IN ('t', 'true', 'y', 'yes', '1') THEN true
            WHEN lower({word}) IN ('f', 'false', 'n', 'no', '0') THEN false END"""
    elif target in FLOATS:
        forms = (rf"({_FRACTION})[dDfF]?", "((?i:nan|[+-]?inf(?:inity)?)|[+-]NaN)", rf"({_HEXADECIMAL})[dDfF]?")
        digits, word, hexadecimal = (f"regexp_extract($0, '^{_BLANK}{form}{_BLANK}$', 1)" for form in forms)
        rare = _to_float(f"{_hexadecimal_double.sql}(nullif({hexadecimal}, ''))", target)
        template = f"""coalesce(TRY_CAST({digits} AS {name}), TRY_CAST({word} AS {name}),
            CASE WHEN contains(lower($0), 'x') THEN {rare} END)"""
    elif attempt or MODE.get().ansi:
        template = rf"TRY_CAST(regexp_extract($0, '^{_BLANK_OR_DELETE}([+-]?\d+){_BLANK_OR_DELETE}$', 1) AS {name})"
    else:
        form = rf"^{_BLANK_OR_DELETE}([+-]?)(?:(\d+)(?:\.\d*)?|\.\d*){_BLANK_OR_DELETE}$"
        template = rf"""CASE WHEN regexp_matches($0, '{form}')
            THEN TRY_CAST(regexp_replace($0, '{form}', '\10\2') AS {name}) END"""
    return fill(_or_failure(template, target, attempt, "'''' || $0 || ''''"), target, value)


def to_text(value: Value, attempt: bool) -> Value:
    source = value.type
    if source in FLOATS:  # Java gives the least number two digits
        return fill(_FLOAT_TEXT.format(least="1.4E-45" if source == FLOAT else "4.9E-324"), STRING, value)
    template = "CAST($0 AS VARCHAR)"
    if isinstance(source, DecimalType) and source.precision == source.scale:  # DuckDB writes .5
        template = rf"regexp_replace({template}, '^(-?)\.', '\10.')"
    if isinstance(source, DecimalType) and source.scale > 6 and not (attempt or MODE.get().ansi):
        template = f"CASE WHEN abs($0) < 0.000001 THEN {_scientific_decimal.sql}({template}) ELSE {template} END"
    return fill(template, STRING, value)


def to_bytes(value: Value) -> Value:
    """A whole number's bytes, the highest first."""
    return fill(f"unhex(right(lpad(hex(CAST($0 AS BIGINT)), 16, '0'), {BITS[value.type] // 4}))", BINARY, value)


def _to_float(double: str, target: DataType) -> str:
    if target == DOUBLE:
        return double
    return f"coalesce(TRY_CAST({double} AS FLOAT), CAST({double} * CAST('inf' AS DOUBLE) AS FLOAT))"


def _to_floating(value: Value, target: DataType) -> Value:
    source, name = value.type, type_sql(target)
    if value.literal is not None and source not in (*FLOATS, BOOLEAN):  # rounded only once
        return Value(f"CAST('{value.literal}' AS {name})", target, float(value.literal))
    if isinstance(source, DecimalType) and (source.precision > _DOUBLE_DIGITS or target == FLOAT):
        return fill(f"CAST(CAST($0 AS VARCHAR) AS {name})", target, value)
    return fill(_to_float("$0", target) if source == DOUBLE else f"CAST($0 AS {name})", target, value)


def _to_decimal(value: Value, target: DecimalType, attempt: bool) -> Value:
    source, name = value.type, type_sql(target)
    if source in FLOATS:  # Spark rounds the digits that it would print, and has NULL for NaN and infinity
        digits = fill("CASE WHEN isfinite($0) THEN CAST(CAST($0 AS DOUBLE) AS VARCHAR) END", STRING, value)
        return fill(_or_failure(_read_decimal("$0", target), target, attempt, "$0"), target, digits)
    if isinstance(source, DecimalType):
        needed = source.precision - source.scale + (source.scale > target.scale)  # rounding may carry
    else:
        largest = value.literal if isinstance(value.literal, int) else 2 ** (BITS.get(source, 1) - 1)
        needed = len(str(largest).lstrip("-"))
    if needed <= target.precision - target.scale:
        return fill(f"CAST($0 AS {name})", target, value)
    number = "CAST($0 AS INTEGER)" if source == BOOLEAN else "$0"
    return fill(_or_failure(f"TRY_CAST({number} AS {name})", target, attempt), target, value)


def saturated(whole: str, data_type: DataType) -> str:
    """A whole double as Java's int or long: it stops at their ends, and NaN is 0."""
    most = 2 ** (BITS[data_type] - 1)
    ends = f"CASE WHEN isnan($0) THEN 0 WHEN $0 > 0 THEN {most - 1} WHEN $0 < 0 THEN {-most + 1} - 1 END"
    return f"coalesce(TRY_CAST({whole} AS {type_sql(data_type)}), CAST({ends} AS {type_sql(data_type)}))"


def _to_integer(value: Value, target: DataType, attempt: bool) -> Value:
    source, name = value.type, type_sql(target)
    is_known = source in INTEGERS and value.literal is not None
    if is_known and -(2 ** (BITS[target] - 1)) <= value.literal < 2 ** (BITS[target] - 1):
        return Value(f"CAST({value.literal} AS {name})", target, value.literal)
    if source == BOOLEAN or (source in INTEGERS and BITS[source] < BITS[target]):
        return fill(f"CAST($0 AS {name})", target, value)
    whole = "$0" if source in INTEGERS else "trunc($0)"
    if not attempt and not MODE.get().ansi:
        if source in FLOATS:
            whole = saturated(whole, LONG if target == LONG else INT)
        return fill(wrapped(whole, target), target, value)
    template = f"TRY_CAST({whole} AS {name})"
    if source in FLOATS and target == LONG:  # Spark compares with the largest long as a double, which is one more
        template = f"coalesce({template}, CASE WHEN $0 = {2.0**63} THEN {2**63 - 1} END)"
    return fill(_or_failure(template, target, attempt), target, value)


def converted(value: Value, target: DataType, attempt: bool) -> Value:
    """A number or a boolean as another."""
    if target == BOOLEAN:
        return fill("$0 <> 0", BOOLEAN, value)
    if isinstance(target, DecimalType):
        return _to_decimal(value, target, attempt)
    return _to_floating(value, target) if target in FLOATS else _to_integer(value, target, attempt)
