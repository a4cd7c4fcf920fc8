"""Intervals. Each is worked on as its amount: a whole number of months, or of microseconds."""

import math
from collections.abc import Callable
from fractions import Fraction

from sqlglot import exp

from coconino.errors import ExecutionError, ParseException
from coconino.sql.builtins.decimals import rounded_quotient, unscaled
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import DURATION, FLOATS, INTEGERS, LONG, MONTHS, PERIODS, Value, fill
from coconino.temporal.calendar import DAY
from coconino.temporal.intervals import read_literal
from coconino.types import DataType, DecimalType

Call = Callable[[str, str], str]  # writes a call of one of DuckDB's aggregates, from its name and arguments


def units(interval: Value) -> Value:
    """An interval's amount, in months or microseconds."""
    return fill("year($0) * 12 + month($0)" if interval.type in PERIODS else "epoch_us($0)", LONG, interval)


def from_units(amount: Value, data_type: DataType) -> Value:
    if data_type in PERIODS:
        return fill("to_months(CAST($0 AS INTEGER))", data_type, amount)
    whole_amount = fill("CAST($0 AS BIGINT)", LONG, amount)
    # This sets the days apart. Arrow counts the rest in nanoseconds, which overflow after 292 years.
    return fill(f"(to_days(CAST($0 // {DAY} AS INTEGER)) + to_microseconds($0 % {DAY}))", data_type, whole_amount)


def with_all_fields(data_type: DataType) -> DataType:
    return MONTHS if data_type in PERIODS else DURATION


def known_interval(amount: int, data_type: DataType) -> Value:
    """An interval whose amount is a constant."""
    if data_type in PERIODS:
        return Value(f"to_months({amount})", data_type)
    days = math.trunc(Fraction(amount, DAY))
    return Value(f"(to_days({days}) + to_microseconds({amount - days * DAY}))", data_type)


def interval_literal(node: exp.Interval) -> Value:
    if not isinstance(node.this, exp.Literal):
        raise ParseException("An interval is written with literals. Multiply one instead, as in n * INTERVAL 1 DAY.")
    unit = " TO ".join(word.name for word in node.find_all(exp.Var, bfs=False))
    return known_interval(*read_literal(node.this.name, unit))


def negated(interval: Value) -> Value:
    return from_units(fill("- $0", LONG, units(interval)), interval.type)


def absolute(interval: Value) -> Value:
    return from_units(fill("abs($0)", LONG, units(interval)), interval.type)


def _quotient(dividend: Value, divisor: Value) -> Value:
    """The quotient of two whole numbers. Halves go away from zero."""
    return fill(rounded_quotient("CAST($0 AS HUGEINT)", "CAST($1 AS HUGEINT)"), LONG, dividend, divisor)


@in_python(LONG)
def _scaled_by_decimal(amount: int, number: str, divides: bool) -> int:
    exact = amount / Fraction(number) if divides else amount * Fraction(number)
    if (size := math.floor(abs(exact) + Fraction(1, 2))) >= 2**63:
        raise ExecutionError("The interval overflows.")
    return size if exact > 0 else -size


def scaled(amount: Value, operator: str, number: Value) -> Value:
    """An amount times, or divided by, a number that is then not zero. Halves go away from zero."""
    if number.type in FLOATS:
        return fill(f"round($0 {operator} CAST($1 AS DOUBLE))", LONG, amount, number)
    if number.type in INTEGERS:
        return fill("CAST($0 AS BIGINT) * $1", LONG, amount, number) if operator == "*" else _quotient(amount, number)
    assert isinstance(number.type, DecimalType)
    if number.type.precision > 18:  # the product may not fit in a HUGEINT
        return fill(f"{_scaled_by_decimal.sql}($0, CAST($1 AS VARCHAR), {operator == '/'})", LONG, amount, number)
    digits = fill(unscaled("$0"), LONG, number)
    power = Value(f"CAST({10**number.type.scale} AS HUGEINT)", LONG)
    factor, divisor = (digits, power) if operator == "*" else (power, digits)
    return _quotient(fill("$0 * $1", LONG, amount, factor), divisor)


def total(call: Call, interval: Value) -> Value:
    return from_units(Value(call("sum", units(interval).sql), LONG), interval.type)


def mean(call: Call, interval: Value) -> Value:
    amounts = [Value(call(function, units(interval).sql), LONG) for function in ("sum", "count")]
    return from_units(_quotient(*amounts), with_all_fields(interval.type))
