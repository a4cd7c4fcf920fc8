"""round, bround, floor and ceil. The modes are those of Python's `decimal`."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import partial

from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import as_decimal, coerced, number
from coconino.sql.builtins.casts.numbers import EXACT, saturated
from coconino.sql.builtins.decimals import MOST_DIGITS
from coconino.sql.builtins.declaration import declare
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import (
    DOUBLE,
    FLOAT,
    FLOATS,
    INTEGERS,
    LONG,
    MODE,
    STRING,
    VOID,
    Value,
    fill,
    type_sql,
    whole,
    written_out,
)
from coconino.types import DataType, DecimalType

_MOST_PLACES = 18  # for which doubles are rounded in SQL
# The decimals that Spark reads other types as, where a function takes only decimals.
_AS_DECIMAL: dict[DataType, DecimalType] = {FLOAT: DecimalType(14, 7), DOUBLE: DecimalType(30, 15)}
_AS_DECIMAL |= dict.fromkeys((STRING, VOID), DecimalType(38, 18))


@in_python(STRING)
def _rounded_digits(digits: str, places: int, mode: str) -> str:
    number = Decimal(digits)
    if not number.is_finite() or -int(number.as_tuple().exponent) <= places:
        return digits
    return f"{number.quantize(Decimal(1).scaleb(-max(places, -350)), mode, EXACT):f}"


def _exactly(sql: str, places: int, mode: str) -> str:
    """SQL that rounds a decimal. It must have over `places` digits in its fraction, and room for one more whole one."""
    step = f"{Decimal(1).scaleb(-places):f}"
    cut = f"trunc({sql}, {places})"
    return {
        ROUND_HALF_UP: f"round({sql}, {places})",
        ROUND_HALF_EVEN: f"if(abs({sql}) % (2 * {step}) = {step} * 0.5, {cut}, round({sql}, {places}))",
        ROUND_FLOOR: f"if({sql} < {cut}, {cut} - {step}, {cut})",
        ROUND_CEILING: f"if({sql} > {cut}, {cut} + {step}, {cut})",
    }[mode]


def _round_decimal(value: Value, source: DecimalType, places: int, mode: str) -> Value:
    digits = source.precision - source.scale + 1
    scale = max(min(source.scale, places), 0)
    data_type = DecimalType(min(max(digits, 1 - places) + scale, MOST_DIGITS), scale)
    if places >= source.scale:
        return cast(value, data_type)
    if data_type.precision + source.scale - scale < MOST_DIGITS:
        wide = DecimalType(data_type.precision + source.scale - scale, source.scale)
        rounded = _exactly(f"CAST($0 AS {type_sql(wide)})", places, mode)
        return fill(f"CAST({rounded} AS {type_sql(data_type)})", data_type, value)
    template = f"{_rounded_digits.sql}(CAST($0 AS VARCHAR), {places}, '{mode}')"
    template = f"CAST({template} AS {type_sql(data_type)})"
    if (room := MOST_DIGITS - source.scale - 1) > max(-places, 0):
        quickly = f"CAST({_exactly(f'CAST($0 AS DECIMAL(38, {source.scale}))', places, mode)} AS {type_sql(data_type)})"
        template = f"CASE WHEN abs(CAST($0 AS DOUBLE)) < 1e{room} THEN {quickly} ELSE {template} END"
    return fill(template, data_type, value)


def _round_double(value: Value, places: int, mode: str) -> Value:
    """A rounded double. Spark rounds the digits that it would print, which matters only beside a half."""
    template = f"CAST({_rounded_digits.sql}(CAST($0 AS VARCHAR), {places}, '{mode}') AS DOUBLE)"
    if abs(places) <= _MOST_PLACES:
        moved = f"abs($0 * 1e{places})"
        printed = _exactly("CAST(CAST($0 AS VARCHAR) AS DECIMAL(38, 21))", places, mode)
        is_printed_plainly = "abs($0) BETWEEN 1e-4 AND 1e15" if places > -15 else "false"
        template = f"""CASE WHEN {moved} < 1e9 AND abs({moved} % 1 - 0.5) > 1e-5 THEN round($0, {places})
            WHEN {is_printed_plainly} THEN CAST(CAST({printed} AS VARCHAR) AS DOUBLE)
            WHEN $0 IS NOT NULL THEN {template} END"""
    return fill(f"{template} + CAST(0 AS DOUBLE)", DOUBLE, value)  # a decimal has no negative zero


def _round(mode: str, value: Value, places: Value | None = None) -> Value:
    value = number(value)
    digits = written_out(places or whole(0), "the number of places", int)
    data_type = value.type
    if data_type in FLOATS:
        return cast(_round_double(cast(value, DOUBLE), digits, mode), data_type)
    if data_type in INTEGERS and digits >= 0:
        return value._replace(is_bare=False)
    exact = _round_decimal(cast(value, as_decimal(data_type)), as_decimal(data_type), digits, mode)
    return cast(exact, data_type) if data_type in INTEGERS else exact


def _to_whole(mode: str, value: Value, places: Value | None = None) -> Value:
    data_type = value.type
    function = "floor" if mode == ROUND_FLOOR else "ceil"
    if places is not None:
        exact = _AS_DECIMAL.get(data_type) or as_decimal(number(value).type)
        return _round_decimal(cast(value, exact), exact, written_out(places, "the number of places", int), mode)
    if isinstance(data_type, DecimalType):
        result = DecimalType(data_type.precision - data_type.scale + 1, 0) if data_type.scale else data_type
        return fill(f"CAST({function}($0) AS {type_sql(result)})", result, value)
    if data_type in INTEGERS:
        return cast(value, LONG)._replace(is_bare=False)
    template = saturated(f"{function}($0)", LONG)
    if MODE.get().ansi:
        overflow = f"error('Arithmetic overflow in {function}(' || CAST($0 AS VARCHAR) || '), which gives a bigint.')"
        template = f"coalesce(TRY_CAST({function}($0) AS BIGINT), CASE WHEN isnan($0) THEN 0 ELSE {overflow} END)"
    return fill(template, LONG, coerced(value, DOUBLE))


declare("FLOOR(col, scale=None)", partial(_to_whole, ROUND_FLOOR), shown={2: "floor({0}, {1})"})
declare("CEIL(col, scale=None)", partial(_to_whole, ROUND_CEILING), shown={2: "ceil({0}, {1})"})
declare("ceiling(col, scale=None)", partial(_to_whole, ROUND_CEILING))
declare("round(col, scale=None)", partial(_round, ROUND_HALF_UP), defaults={1: "0"})
declare("bround(col, scale=None)", partial(_round, ROUND_HALF_EVEN), defaults={1: "0"})
