"""Arithmetic on decimals: Spark's result types, and exact results that are rounded half up.

DuckDB works in 38 digits. The rows whose intermediate result would need more go to Python.
"""

from decimal import Decimal

from coconino.sql.builtins.casts.numbers import EXACT, fitted
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import STRING, on_failure, type_sql
from coconino.types import DecimalType

MOST_DIGITS = 38


def _positive_remainder(a: Decimal, b: Decimal) -> Decimal:
    rest = EXACT.remainder(a, b)
    return EXACT.remainder(EXACT.add(rest, b), b) if rest < 0 else rest


_OPERATIONS = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "/": EXACT.divide,
    "%": EXACT.remainder,
    "div": EXACT.divide_int,
    "pmod": _positive_remainder,
}


@in_python(STRING)
def _decimal_result(operator: str, a: str, b: str, precision: int, scale: int) -> str | None:
    return fitted(_OPERATIONS[operator](Decimal(a), Decimal(b)), precision, scale)


def bounded(precision: int, scale: int) -> DecimalType:
    """A decimal type within 38 digits. Spark gives up digits of the fraction first, down to six."""
    return DecimalType(min(precision, MOST_DIGITS), min(scale, max(MOST_DIGITS - precision + scale, min(scale, 6))))


def unscaled(sql: str) -> str:
    """A decimal's digits as a HUGEINT."""
    return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS HUGEINT)"


def rounded_quotient(a: str, b: str) -> str:
    """The quotient of two HUGEINTs. Halves go away from zero."""
    return f"(({a}) + sign({a}) * (abs({b}) // 2)) // ({b})"


def scaled(sql: str, data_type: DecimalType) -> str:
    """The decimal that has these digits: the inverse of `unscaled`."""
    unit = f"CAST('{Decimal(1).scaleb(-data_type.scale):f}' AS DECIMAL(38, {data_type.scale}))"
    return f"CAST(CAST({sql} AS DECIMAL(38, 0)) * {unit} AS {type_sql(data_type)})"


def _whole_digits(data_type: DecimalType) -> int:
    return data_type.precision - data_type.scale


def result_type(operator: str, a: DecimalType, b: DecimalType) -> DecimalType:
    scale = max(a.scale, b.scale)
    if operator in ("+", "-"):
        return bounded(max(_whole_digits(a), _whole_digits(b)) + scale + 1, scale)
    if operator == "*":
        return bounded(a.precision + b.precision + 1, a.scale + b.scale)
    if operator == "/":
        scale = max(6, a.scale + b.precision + 1)
        return bounded(_whole_digits(a) + b.scale + scale, scale)
    if operator == "div":
        return DecimalType(min(max(_whole_digits(a) + b.scale, 1), MOST_DIGITS), 0)
    return bounded(min(_whole_digits(a), _whole_digits(b)) + scale, scale)


def _in_sql(
    operator: str, a: DecimalType, b: DecimalType, data_type: DecimalType
) -> tuple[str, list[tuple[str, int, int]]]:
    """A template for the operation, and the limits within which DuckDB's 38 digits are enough for it.

    A limit is a value's SQL, the whole digits that it may have, and the whole digits that its type allows.
    """
    if operator == "*":
        wide = DecimalType(min(a.precision + b.precision + 1, MOST_DIGITS), a.scale)  # or DuckDB stops at 18 digits
        size = "CAST($0 AS DOUBLE) * CAST($1 AS DOUBLE)"
        limit = size, MOST_DIGITS - a.scale - b.scale, _whole_digits(a) + _whole_digits(b)
        return f"CAST($0 AS {type_sql(wide)}) * $1", [limit]
    if operator in ("/", "div"):
        shift = data_type.scale - a.scale + b.scale
        up, down = max(shift, 0), max(-shift, 0)
        top, bottom = f"{unscaled('$0')} * {10**up}", f"{unscaled('$1')} * {10**down}"
        quotient = rounded_quotient(top, bottom) if operator == "/" else f"({top}) // ({bottom})"
        limits = [("$0", MOST_DIGITS - a.scale - up, _whole_digits(a))]
        return scaled(quotient, data_type), [*limits, ("$1", MOST_DIGITS - b.scale - down, _whole_digits(b))]
    scale = max(a.scale, b.scale)
    wide = DecimalType(min(max(_whole_digits(a), _whole_digits(b)) + scale + 1, MOST_DIGITS), scale)
    left, right = (f"CAST({slot} AS {type_sql(wide)})" for slot in ("$0", "$1"))
    template = f"{left} {operator} {right}"
    if operator == "pmod":
        template = f"if({left} % {right} < 0, ({left} % {right} + {right}) % {right}, {left} % {right})"
    room = MOST_DIGITS - scale - 1
    return template, [("$0", room, _whole_digits(a)), ("$1", room, _whole_digits(b))]


def exact_template(operator: str, a: DecimalType, b: DecimalType, data_type: DecimalType, attempt: bool = False) -> str:
    """`$0 operator $1` as `data_type`, for a divisor that is not zero. Overflow raises in ANSI mode."""
    template, limits = _in_sql(operator, a, b, data_type)
    template = f"CAST({template} AS {type_sql(data_type)})"
    limits = [limit for limit in limits if limit[2] > limit[1]]
    if not limits:
        return template
    operands = "CAST($0 AS VARCHAR), CAST($1 AS VARCHAR)"
    digits = f"{_decimal_result.sql}('{operator}', {operands}, {data_type.precision}, {data_type.scale})"
    slowly = f"CAST({digits} AS {type_sql(data_type)})"
    message = f"'The result of ' || CAST($0 AS VARCHAR) || ' {operator} ' || CAST($1 AS VARCHAR) || "
    message += f"' does not fit in {data_type.simpleString()}.'"
    slowly = f"coalesce({slowly}, {on_failure(attempt)}({message}))"
    if any(room < 0 for _, room, _ in limits):
        return slowly
    is_small = " AND ".join(f"abs(CAST({value} AS DOUBLE)) < 0.9e{room}" for value, room, _ in limits)
    return f"CASE WHEN {is_small} THEN {template} ELSE {slowly} END"
