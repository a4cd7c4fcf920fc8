"""Sums, differences and sequences of dates, timestamps and intervals.

In a zone whose clocks change, months and whole days go by the calendar, and the rest is time that passes.
"""

import functools

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced, unified, wider
from coconino.sql.builtins.composition import composed
from coconino.sql.builtins.declaration import Nulls, builtin
from coconino.sql.builtins.times.intervals import from_units, known_interval, negated, scaled, units, with_all_fields
from coconino.sql.builtins.times.zones import clocks_change, converted, instant, local_time, wall_clock
from coconino.sql.builtins.values import (
    BOOLEAN,
    BYTE,
    DATE,
    DAYS,
    DOUBLE,
    DURATION,
    DURATIONS,
    INT,
    INTERVALS,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    MONTHS,
    PERIODS,
    SHORT,
    STRING,
    TEMPORAL,
    TIMESTAMP,
    VOID,
    Value,
    each_of,
    fill,
    is_number,
    written_out,
)
from coconino.temporal.calendar import DAY
from coconino.temporal.intervals import UNITS
from coconino.types import ArrayType, DataType

_UNITS = UNITS | {"quarter": ("month", 3)}
BY_ZERO = "'Division by zero. Use try_divide or nullif to get NULL.'"
_MONTHS_APART = "((year($0) - year($1)) * 12 + month($0) - month($1))"


def temporal_arithmetic(operator: str, a: Value, b: Value, attempt: bool = False) -> Value | None:
    """`+`, `-`, `*`, `/` or `div`. None if neither operand is temporal. With `attempt`, an error gives NULL."""
    if a.type not in TEMPORAL and b.type not in TEMPORAL:
        return None
    return composed(functools.partial(_operation, operator.lower()), a, b, attempt=attempt)


def _operation(operator: str, a: Value, b: Value) -> Value:
    if operator == "+":
        result = _sum(operator, a, b) or _sum(operator, b, a)
    elif operator == "-":
        result = _sum(operator, a, b) or _difference(a, b)
    elif operator == "*":
        result = _multiple(operator, a, b) or _multiple(operator, b, a)
    else:
        result = _multiple(operator, a, b) if operator == "/" else _count_within(a, b)
    if result is None:
        raise AnalysisException(f"There is no operator {a.type.simpleString()} {operator} {b.type.simpleString()}.")
    return result


def _of_one_family(a: Value, b: Value) -> bool:
    return any({a.type, b.type} <= {*family, VOID} for family in (DURATIONS, PERIODS))


def _sum(operator: str, a: Value, b: Value) -> Value | None:
    """`a` moved forward or back by an interval, or by a number of days."""
    if _of_one_family(a, b):
        data_type = wider(a.type, b.type)
        return from_units(
            fill(f"$0 {operator} $1", LONG, *(units(cast(each, data_type)) for each in (a, b))), data_type
        )
    if a.type == DATE and b.type in (BYTE, SHORT, INT):
        return fill(f"$0 {operator} $1", DATE, a, cast(b, INT))
    if a.type in MOMENTS and b.type == VOID and operator == "+":
        b = cast(b, DURATION)
    if b.type in INTERVALS and operator == "-":
        b = negated(b)
    if a.type == STRING and b.type in DURATIONS:
        return cast(moved(cast(a, TIMESTAMP), b), STRING)
    if a.type == DATE and b.type == DAYS:
        return fill(f"$0 + CAST($1 // {DAY} AS INTEGER)", DATE, a, units(b))
    if a.type == DATE and b.type in PERIODS:
        return fill("CAST($0 + $1 AS DATE)", DATE, a, b)
    if a.type in MOMENTS and b.type in INTERVALS:
        return moved(converted(a, TIMESTAMP) if a.type == DATE else a, b)
    return None


def moved(moment: Value, interval: Value) -> Value:
    """A timestamp, with or without a zone, plus an interval."""
    if moment.type == LOCAL or not clocks_change():
        return converted(fill("$0 + $1", LOCAL, converted(moment, LOCAL), interval), moment.type)
    if interval.type in PERIODS:
        return composed(_by_calendar, moment, interval)

    def by_days_and_rest(start: Value, micros: Value) -> Value:
        return _by_days(start, fill(f"$0 // {DAY}", LONG, micros), fill(f"$0 % {DAY}", LONG, micros))

    return composed(by_days_and_rest, moment, units(interval))


def _by_calendar(start: Value, step: Value) -> Value:
    return instant(fill("$0 + $1", LOCAL, local_time(start), step), near=start)


def _by_days(start: Value, days: Value, micros: Value) -> Value:
    """An instant plus days of the calendar, and then microseconds. The instant and the days must be cheap."""
    day = _by_calendar(start, fill("to_days(CAST($0 AS INTEGER))", DAYS, days))
    template = (
        f"make_timestamptz(epoch_us(CASE WHEN {days.sql} = 0 THEN {start.sql} ELSE {day.sql} END) + {micros.sql})"
    )
    return Value(template, TIMESTAMP)


def _difference(end: Value, start: Value) -> Value | None:
    """The interval between two moments, by local time: a day across a change of the clocks is still one day."""
    data_types = {end.type, start.type}
    if not data_types <= {*MOMENTS, VOID, STRING}:
        return None
    if STRING in data_types and not MODE.get().ansi and start.type != DATE:
        return None
    data_type = next(each for each in (LOCAL, TIMESTAMP, DATE) if each in data_types)
    end, start = cast(end, data_type), cast(start, data_type)
    if data_type == DATE:
        return from_units(fill(f"($0 - $1) * {DAY}", LONG, end, start), DAYS)
    return fill("$0 - $1", DURATION, converted(end, LOCAL), converted(start, LOCAL))


def _multiple(operator: str, interval: Value, number: Value) -> Value | None:
    """An interval times, or divided by, a number. None for other types."""
    if interval.type not in INTERVALS or not (is_number(number.type) or number.type in (STRING, VOID)):
        return None
    number = number if is_number(number.type) else cast(number, DOUBLE)
    result = from_units(scaled(units(interval), operator, number), with_all_fields(interval.type))
    return result if operator == "*" else _unless_by_zero(result, interval, number, "error")


def _count_within(a: Value, b: Value) -> Value | None:
    """`a div b`, of two intervals."""
    if not _of_one_family(a, b):
        return None
    a, b = map(units, unified([a, b]))
    return _unless_by_zero(fill("$0 // $1", LONG, a, b), a, b, "ansi_error")


def _unless_by_zero(result: Value, dividend: Value, divisor: Value, function: str) -> Value:
    failure = fill(f"CASE WHEN $0 IS NOT NULL THEN {function}({BY_ZERO}) END", result.type, dividend)
    return fill("CASE WHEN $0 = 0 THEN $1 ELSE $2 END", result.type, divisor, failure, result)


def _unit(word: Value) -> tuple[DataType, int]:
    """The family of intervals that a unit belongs to, and its months or microseconds."""
    name = written_out(word, "the unit", str).lower()
    if name not in _UNITS:
        raise AnalysisException(f"{name.upper()} is not a unit. Use one of {', '.join(_UNITS).upper()}.")
    field, size = _UNITS[name]
    return MONTHS if field in ("year", "month") else DURATION, size


@builtin("timestampadd")
def add_units(unit: Value, count: Value, value: Value) -> Value:
    family, size = (DURATION, DAY) if str(unit.literal).lower() == "dayofyear" else _unit(unit)
    amount = fill(f"$0 * {size}", LONG, coerced(count, LONG))
    value = value if value.type == LOCAL else coerced(value, TIMESTAMP)
    if value.type == TIMESTAMP and family == DURATION and size < DAY:  # even 24 hours are not a day of the calendar
        return fill("make_timestamptz(epoch_us($0) + $1)", TIMESTAMP, value, amount)
    return moved(value, from_units(amount, family))


def as_moment(value: Value) -> Value:
    """An argument that Spark casts to a timestamp. A date or local time is kept, which may spare the conversion."""
    return value if value.type in MOMENTS else coerced(value, TIMESTAMP)


@builtin("timestampdiff")
def count_units(unit: Value, start: Value, end: Value) -> Value:
    family, size = _unit(unit)
    start, end = wall_clock(as_moment(start)), wall_clock(as_moment(end))
    if family == DURATION:
        return fill(f"(epoch_us($0) - epoch_us($1)) // {size}", LONG, end, start)
    # As in Java, a last day that is not complete is left out. Then months count as 32 days, and the rest is dropped.
    is_short = "CASE WHEN $0 > $1 THEN -CAST(CAST($0 AS TIME) < CAST($1 AS TIME) AS INTEGER) "
    is_short += "ELSE CAST(CAST($0 AS TIME) > CAST($1 AS TIME) AS INTEGER) END"

    def months(end: Value, start: Value) -> Value:
        last_day = fill(f"CAST($0 AS DATE) + {is_short}", DATE, end, start)
        return fill(f"({_MONTHS_APART} * 32 + day($0) - day($1)) // {32 * size}", LONG, last_day, start)

    return composed(months, end, start)


@builtin("months_between(date1, date2, roundOff: lit = True)", nulls=Nulls.IF_ANY, defaults={2: "true"})
def months_between(end: Value, start: Value, rounds: Value | None = None) -> Value:
    exact = f"{_MONTHS_APART} + ((day($0) - day($1)) * 86400 + $2 - $3) / 2678400"
    template = f"""CASE WHEN $4 IS NULL THEN NULL
        WHEN day($0) = day($1) OR (day($0 + 1) = 1 AND day($1 + 1) = 1) THEN {_MONTHS_APART}
        WHEN $4 THEN floor(({exact}) * 1e8 + 0.5) / 1e8 ELSE {exact} END"""

    def months(end: Value, start: Value, rounds: Value) -> Value:
        days = [converted(wall_clock(each), DATE) for each in (end, start)]
        seconds = map(_seconds_since, days, (end, start))
        return fill(template, DOUBLE, *days, *seconds, rounds, isolate=True)

    rounds = Value("true", BOOLEAN, True) if rounds is None else coerced(rounds, BOOLEAN)
    return composed(months, as_moment(end), as_moment(start), rounds)


def _seconds_since(midnight: Value, moment: Value) -> Value:
    instants = [converted(each, TIMESTAMP) for each in (moment, midnight)]
    return fill("(epoch_us($0) - epoch_us($1)) // 1000000", LONG, *instants)


def temporal_sequence(start: Value, stop: Value, step: Value | None) -> Value | None:
    """`sequence` over dates or timestamps. None if no argument is temporal."""
    if not {start.type, stop.type, step.type if step else VOID} & {*TEMPORAL}:
        return None
    start, stop = unified([start, stop])
    if start.type not in MOMENTS or (step is not None and step.type not in INTERVALS):
        raise AnalysisException("It takes two dates or timestamps and an interval, or else whole numbers.")
    return composed(_sequence, start, stop, *([step] if step else []), isolate=True)


def _sequence(start: Value, stop: Value, step: Value | None = None) -> Value:
    forward = known_interval(DAY, DAYS)
    back = known_interval(-DAY, DAYS)
    step = step or fill("CASE WHEN $0 <= $1 THEN $2 ELSE $3 END", DAYS, start, stop, forward, back)
    # So that there are enough members, a month counts as its shortest. Those past the end are dropped.
    micros = fill(f"$0 * {28 * DAY if step.type in PERIODS else 1}", LONG, units(step)).sql
    span = fill("epoch_us($1) - epoch_us($0)", LONG, start, stop).sql
    indexes = Value(f"generate_series(0, {span} // {micros} + 1)", ArrayType(LONG))

    def members(data_type: DataType) -> str:
        first, last = converted(start, data_type), converted(stop, data_type)
        moments = each_of(indexes, lambda index: _member(first, step, index))
        is_within = f"CASE WHEN {micros} > 0 THEN moment <= {last.sql} ELSE moment >= {last.sql} END"
        kept = Value(f"list_filter({moments.sql}, lambda moment: {is_within})", moments.type)
        return each_of(kept, lambda moment: converted(moment, start.type)).sql

    if start.type != DATE:
        result = members(start.type)
    elif step.type == DAYS or not clocks_change():
        result = members(LOCAL)
    else:  # Spark steps through instants, unless the step is whole days
        is_days = "false" if step.type in PERIODS else f"{micros} % {DAY} = 0"
        result = f"CASE WHEN {is_days} THEN {members(LOCAL)} ELSE {members(TIMESTAMP)} END"
    is_too_short = f"abs({micros}) < {DAY}" if start.type == DATE else "false"
    return Value(
        f"""(CASE WHEN {span} IS NULL OR {micros} IS NULL THEN NULL
        WHEN {is_too_short} THEN error('The step of a sequence of dates must be at least a day.')
        WHEN {span} = 0 THEN [{start.sql}]
        WHEN sign({span}) <> sign({micros}) THEN error('The step of a sequence must lead to its end.')
        WHEN {span} // {micros} >= {2**31 - 16} THEN error('The sequence is too long for an array.')
        ELSE {result} END)""",
        ArrayType(start.type),
    )


def _member(first: Value, step: Value, index: Value) -> Value:
    """The member of a sequence at an index.

    The step's days and the rest of it are multiplied apart, so hours never add up to a day of the calendar.
    """
    amount = units(step)
    if step.type in PERIODS or first.type == LOCAL or not clocks_change():
        return moved(first, from_units(fill("$0 * $1", LONG, amount, index), step.type))
    days, rest = (fill(f"$0 {operator} {DAY} * $1", LONG, amount, index) for operator in ("//", "%"))
    return _by_days(first, days, rest)
