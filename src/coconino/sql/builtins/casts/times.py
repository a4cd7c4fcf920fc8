"""Casts to and from dates, timestamps and intervals."""

from coconino.sql.builtins.casts.time_text import from_text, to_text
from coconino.sql.builtins.composition import composed
from coconino.sql.builtins.decimals import unscaled
from coconino.sql.builtins.times.intervals import from_units, scaled, units
from coconino.sql.builtins.times.zones import converted
from coconino.sql.builtins.values import (
    BOOLEAN,
    DATE,
    FLOATS,
    INTEGERS,
    INTERVALS,
    LONG,
    MODE,
    MOMENTS,
    STRING,
    TIMESTAMP,
    Value,
    fill,
    is_number,
    on_failure,
    type_sql,
)
from coconino.temporal.calendar import DAY, SECOND
from coconino.temporal.intervals import smallest_field
from coconino.types import AnsiIntervalType, DataType, DecimalType, TimeType


def temporal_cast(value: Value, target: DataType, attempt: bool) -> Value | None:
    """A cast to or from a temporal type, or None if there is no such cast. With `attempt` it is try_cast."""
    source = value.type
    is_lenient = not attempt and not MODE.get().ansi
    if {source, target} == {STRING, TimeType()}:
        return fill(f"{'TRY_' if attempt or is_lenient else ''}CAST($0 AS {type_sql(target)})", target, value)
    if target == STRING:
        return to_text(value)
    if source == STRING:
        return from_text(value, target, attempt)
    if source in MOMENTS and target in MOMENTS:
        if attempt and source == DATE:  # dates reach further than timestamps
            return composed(lambda day: converted(day, target), value, attempt=True)
        return converted(value, target)
    if is_number(source) and target == TIMESTAMP:
        return _from_seconds(value, attempt)
    if source == TIMESTAMP and is_number(target):
        return _fitted(_seconds(value, target), target, on_failure(attempt))
    if source in INTERVALS or target in INTERVALS:
        return _interval_cast(value, target, attempt)
    return _lenient_cast(value, target) if is_lenient else None


def _lenient_cast(value: Value, target: DataType) -> Value | None:
    """Casts that exist only with ANSI mode off."""
    if (value.type, target) == (BOOLEAN, TIMESTAMP):
        return fill("make_timestamptz(CAST($0 AS BIGINT))", target, value)
    if (value.type, target) == (TIMESTAMP, BOOLEAN):
        return fill("epoch_us($0) <> 0", target, value)
    if value.type == DATE and (is_number(target) or target == BOOLEAN):
        return fill(f"CAST(CASE WHEN $0 IS NULL THEN NULL END AS {type_sql(target)})", target, value)
    return None


def whole_units(moment: Value, size: int) -> Value:
    """The count since 1970 of a unit of so many microseconds, rounded down."""
    return fill(f"$0 // {size} - CAST($0 % {size} < 0 AS BIGINT)", LONG, fill("epoch_us($0)", LONG, moment))


def _seconds(value: Value, target: DataType) -> Value:
    if target in INTEGERS:
        return whole_units(value, SECOND)
    # Spark makes a decimal of the digits that the double would print.
    return fill("epoch_us($0) / 1e6" if target in FLOATS else "CAST(epoch_us($0) / 1e6 AS VARCHAR)", target, value)


def _fitted(number: Value, target: DataType, on_overflow: str) -> Value:
    if target == LONG or target in FLOATS:
        return fill(f"CAST($0 AS {type_sql(target)})", target, number)
    complaint = f"'The value ' || $0 || ' does not fit in {target.simpleString()}. Use try_cast to get NULL.'"
    return fill(f"coalesce(TRY_CAST($0 AS {type_sql(target)}), {on_overflow}({complaint}))", target, number)


def micros_in(seconds: Value) -> Value:
    """The whole microseconds in a number of seconds, as a number that may be too large for a BIGINT."""
    if seconds.type in FLOATS:
        return fill("trunc(CAST($0 AS DOUBLE) * 1e6)", LONG, seconds)
    if seconds.type in INTEGERS:
        return fill("CAST($0 AS BIGINT) * 1000000", LONG, seconds)
    return fill(unscaled("CAST(trunc($0, 6) AS DECIMAL(38, 6))"), LONG, seconds)


def checked_timestamp(micros: Value) -> Value:
    """The timestamp at a user's count of microseconds since 1970, which may be a number of any type."""
    # DuckDB keeps the ends of a BIGINT for its infinities, so arithmetic close to them would give other answers.
    limit = 2**63 - DAY
    template = f"""CASE WHEN $0 NOT BETWEEN -{limit} AND {limit} THEN error('A timestamp is out of range.')
        ELSE make_timestamptz(CAST($0 AS BIGINT)) END"""
    return fill(template, TIMESTAMP, micros)


def _from_seconds(value: Value, attempt: bool) -> Value:
    def timestamp(seconds: Value) -> Value:
        result = checked_timestamp(micros_in(seconds))
        if seconds.type not in FLOATS:
            return result
        failure = f"{on_failure(attempt)}('The value ' || $0 || ' is not a timestamp. Use try_cast to get NULL.')"
        return fill(f"CASE WHEN isfinite($0) THEN $1 ELSE {failure} END", TIMESTAMP, seconds, result)

    return composed(timestamp, value)


def _interval_cast(value: Value, target: DataType, attempt: bool) -> Value | None:
    """A cast to or from an interval, where a number counts its last field. Overflow raises even with ANSI mode off."""
    source = value.type
    if not isinstance(source, AnsiIntervalType):
        if not isinstance(target, AnsiIntervalType) or not _is_exact(source):
            return None
        size = Value(f"CAST({smallest_field(target)} AS BIGINT)", LONG)
        return composed(lambda count: from_units(scaled(size, "*", count), target), value, attempt=attempt)
    if isinstance(target, type(source)):
        if target.field_names[-1] in ("month", "second"):
            return Value(value.sql, target)
        return from_units(fill("$0 // {0} * {0}".format(smallest_field(target)), LONG, units(value)), target)
    if not _is_exact(target):
        return None
    has_fraction = isinstance(target, DecimalType) and smallest_field(source) == SECOND
    count = "CAST($0 AS DECIMAL(19, 0)) * 0.000001" if has_fraction else f"$0 // {smallest_field(source)}"
    return _fitted(fill(count, target, units(value)), target, "null_for" if attempt else "error")


def _is_exact(data_type: DataType) -> bool:
    return is_number(data_type) and data_type not in FLOATS
