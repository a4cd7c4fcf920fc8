"""format_number, which is Java's DecimalFormat in the locale of the United States."""

import decimal
import math
import re
from decimal import Decimal
from typing import NamedTuple

from coconino.errors import AnalysisException, ExecutionError, shorten
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import BUILTINS, builtin
from coconino.sql.builtins.in_python import check_size, in_python
from coconino.sql.builtins.strings.digits import grouped, grouped_sql, plain_sql
from coconino.sql.builtins.values import (
    DOUBLE,
    FLOATS,
    INT,
    INTEGERS,
    STRING,
    VOID,
    Value,
    fill,
    is_number,
    text,
)
from coconino.types import DataType, DecimalType

_EXACT = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_EVEN)
_MOST_PLACES = 340  # that Java writes for anything but a decimal
_DOUBLE_DIGITS = 15  # so many significant digits of a double are never in doubt
_LITERAL = r"[^#0,.;'E\u2030\xa4-]*+"
_PATTERN = re.compile(rf"({_LITERAL})([#,]*+[0,]*+)(?<!,)(\.(0*+)(#*+))?({_LITERAL})")


class _NumberFormat(NamedTuple):
    least_places: int
    most_places: int
    least_digits: int = 1  # before the point
    group: int = 3
    prefix: str = ""
    suffix: str = ""
    always_has_point: bool = False


def _number_format(pattern: str) -> _NumberFormat:
    found = _PATTERN.fullmatch(pattern or "#,##0")
    if not found or not (found[2] or found[4] or found[5]) or pattern.count("%") > 1:
        raise ExecutionError(
            f"The embedded engine cannot use the number format '{shorten(pattern)}'. It knows # 0 , . and % with plain "
            "text around them, as in $#,##0.00."
        )
    prefix, whole, point, zeros, optional, suffix = found.groups("")
    least_digits = whole.count("0")
    least_places = len(zeros)
    most_places = len(zeros + optional)
    if point and not least_digits and not zeros:  # Java reads #.## as 0.##, and .## as .0#
        least_digits, least_places = (1, 0) if whole else (0, 1)
    group = len(whole.rpartition(",")[2]) if "," in whole else 0
    return _NumberFormat(least_places, most_places, least_digits, group, prefix, suffix, point == ".")


def _misjudged_tie(places: int) -> float:
    """Half of the last place. Where Java writes it with an exponent, as 5.0E-4, it takes it for an exact tie."""
    return float(f"5e-{places + 1}")


def _rounded(number: float | Decimal, places: int) -> str:
    """A number's digits. Java starts from a double's shortest digits, and uses its exact value only to break a tie."""
    shortest = Decimal(repr(number)) if isinstance(number, float) else number
    if isinstance(number, float) and places >= 3 and number == _misjudged_tie(places):
        return "0"
    is_rounded = -int(shortest.as_tuple().exponent) > places
    return f"{_EXACT.quantize(Decimal(number) if is_rounded else shortest, Decimal(1).scaleb(-places, _EXACT)):f}"


def _written(digits: str, family: str, style: _NumberFormat) -> str:
    """A number in a format, from its plain digits. `family` is double, integer or decimal."""
    number: float | Decimal = float(digits) if family == "double" else Decimal(digits)
    if math.isnan(number):
        return "NaN"
    sign = "-" if digits.startswith("-") else ""
    number = number.copy_abs() if isinstance(number, Decimal) else abs(number)
    if "%" in style.prefix + style.suffix:
        number = _EXACT.multiply(number, 100) if isinstance(number, Decimal) else number * 100
    if math.isinf(number):
        return f"{sign}{style.prefix}\u221e{style.suffix}"
    least_places = style.least_places if family == "decimal" else min(style.least_places, _MOST_PLACES)
    check_size(least_places)
    whole, _, fraction = _rounded(number, min(style.most_places, _MOST_PLACES)).partition(".")
    whole = whole.lstrip("0").zfill(style.least_digits)
    fraction = fraction.rstrip("0").ljust(least_places, "0")
    whole = grouped(whole, style.group) if style.group else whole
    point = "." if fraction or style.always_has_point else ""
    return f"{sign}{style.prefix}{whole if whole or fraction else '0'}{point}{fraction}{style.suffix}"


@in_python(STRING)
def _number_with_places(digits: str, family: str, places: int) -> str | None:
    return None if places < 0 else _written(digits, family, _NumberFormat(places, places))


@in_python(STRING)
def _number_in_pattern(digits: str, family: str, pattern: str) -> str:
    return _written(digits, family, _number_format(pattern))


def _family(data_type: DataType) -> str:
    if data_type in INTEGERS:
        return "integer"
    return "double" if data_type == DOUBLE else "decimal"


def _exact_with_places(value: Value, places: Value) -> Value:
    scale = value.type.scale if isinstance(value.type, DecimalType) else 0
    if places.literal >= scale:
        point = "." if places.literal and not scale else ""
        return fill("$0 || $1", STRING, grouped_sql(plain_sql(value)), text(point + "0" * (places.literal - scale)))
    rounded = grouped_sql(plain_sql(BUILTINS["bround"].rule(fill("abs($0)", value.type, value), places)))
    return fill("if($0 < 0, '-', '') || $1", STRING, value, rounded)  # what rounds to zero keeps its sign


@builtin("format_number(col, d: lit)")
def format_number(value: Value, places: Value) -> Value:
    if not (is_number(value.type) or value.type == VOID) or places.type not in (INT, STRING, VOID):
        raise AnalysisException("It takes a number, and an int or a string.")
    if value.type in (*FLOATS, VOID):
        value = coerced(value, DOUBLE)
    family = text(_family(value.type))
    digits = fill("CAST($0 AS VARCHAR)", STRING, value)
    if places.type == STRING:
        return _number_in_pattern(digits, family, places)
    if not isinstance(places.literal, int) or not 0 <= places.literal < _DOUBLE_DIGITS:
        return _number_with_places(digits, family, coerced(places, INT))
    if value.type != DOUBLE:
        return _exact_with_places(value, places)
    template = f"""CASE WHEN abs($0) < 1e{_DOUBLE_DIGITS - places.literal}
        AND abs($0) <> {_misjudged_tie(places.literal):e}
        THEN format('{{:,.{places.literal}f}}', $0)
        ELSE {_number_with_places.sql}(CAST($0 AS VARCHAR), $1, $2) END"""
    return fill(template, STRING, value, family, places)
