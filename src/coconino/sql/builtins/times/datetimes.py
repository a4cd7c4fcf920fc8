"""Functions that build dates and timestamps, take their fields, and truncate them."""

import re
from functools import partial
from typing import Any

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.casts.times import checked_timestamp, micros_in, whole_units
from coconino.sql.builtins.composition import composed
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.templates import Template
from coconino.sql.builtins.times.arithmetic import as_moment
from coconino.sql.builtins.times.intervals import from_units, units
from coconino.sql.builtins.times.zones import checked_zone, converted, instant, local_time, wall_clock
from coconino.sql.builtins.values import (
    BYTE,
    DATE,
    DOUBLE,
    DURATION,
    FLOATS,
    INT,
    INTEGERS,
    LOCAL,
    LONG,
    MODE,
    MONTHS,
    NULL,
    SHORT,
    STRING,
    TIMESTAMP,
    VOID,
    Rule,
    Value,
    fill,
    is_number,
    on_failure,
    strictly,
    text,
    type_sql,
    whole,
    written_out,
)
from coconino.temporal.calendar import DAY, HOUR, MINUTE, SECOND
from coconino.types import AnsiIntervalType, DataType, DecimalType

_ZERO, _NOW = whole(0), Value("now()", TIMESTAMP)
_SECONDS = DecimalType(8, 6)


def _by_spelling(rows: str) -> dict[str, str]:
    """The meaning of each word, from rows of synonyms whose first word is their meaning."""
    return {word: row.split()[0] for row in rows.split(",") for word in row.split()}


_DATE_LEVELS = _by_spelling("year yyyy yy, quarter, month mm mon, week")
_LEVELS = _DATE_LEVELS | _by_spelling("day dd, hour, minute, second, millisecond, microsecond")
_FIELDS = _by_spelling(
    """year y years yr yrs, yearofweek, quarter qtr, month mon mons months, week w weeks, day d days, dayofweek dow,
    dayofweek_iso dow_iso, doy, hour h hours hr hrs, minute m min mins minutes, second s sec seconds secs"""
)
_OF_A_DATE = {
    **{name: f"{name}($0)" for name in ("year", "quarter", "month", "day", "week")},
    **{"yearofweek": "isoyear($0)", "dayofweek": "dayofweek($0) + 1", "dayofweek_iso": "isodow($0)"},
    "doy": "dayofyear($0)",
}
_OF_AN_INTERVAL: dict[str, tuple[str, DataType]] = {
    "year": ("$0 // 12", INT),
    "month": ("$0 % 12", BYTE),
    "day": (f"$0 // {DAY}", INT),
    "hour": (f"$0 // {HOUR} % 24", BYTE),
    "minute": (f"$0 // {MINUTE} % 60", BYTE),
    "second": (f"$0 % {MINUTE} * 0.000001", _SECONDS),
}
_WEEKDAYS = ("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY")
_WEEKDAY_NAMES = [name[:length] for length in (2, 3, None) for name in _WEEKDAYS]

_NEXT_DAY = f"""CASE WHEN $0 IS NOT NULL THEN $0 + CAST(coalesce(
    (list_position({_WEEKDAY_NAMES}, upper($1)) - isodow($0) + 6) % 7 + 1,
    ansi_error('next_day takes the name of a weekday, not ' || $1 || '.')) AS INTEGER) END"""

declare("year(col)", Template("date -> int", "year($0)"), nulls=Nulls.IF_ANY)
declare("quarter(col)", Template("date -> int", "quarter($0)"), nulls=Nulls.IF_ANY)
declare("month(col)", Template("date -> int", "month($0)"), nulls=Nulls.IF_ANY)
declare("day|dayofmonth(col)", Template("date -> int", "day($0)"), nulls=Nulls.IF_ANY)
declare("dayofweek(col)", Template("date -> int", "dayofweek($0) + 1"), nulls=Nulls.IF_ANY)
declare("dayofyear(col)", Template("date -> int", "dayofyear($0)"), nulls=Nulls.IF_ANY)
declare("weekofyear(col)", Template("date -> int", "week($0)"), nulls=Nulls.IF_ANY)
declare("weekday(col)", Template("date -> int", "isodow($0) - 1"), nulls=Nulls.IF_ANY)
declare("dayname(col)", Template("date -> string", "strftime($0, '%a')"), nulls=Nulls.IF_ANY)
declare("monthname(col)", Template("date -> string", "strftime($0, '%b')"), nulls=Nulls.IF_ANY)
declare("datediff|date_diff(end, start)", Template("date, date -> int", "$0 - $1"), nulls=Nulls.IF_ANY)
declare("add_months(start, months)", Template("date, int -> date", "$0 + to_months($1)"), nulls=Nulls.IF_ANY)
declare("last_day(date)", Template("date -> date", "last_day($0)"), nulls=Nulls.IF_ANY)
declare("next_day(date, dayOfWeek: lit)", Template("date, string -> date", _NEXT_DAY))
declare("date_from_unix_date(days)", Template("int -> date", "DATE '1970-01-01' + $0"), nulls=Nulls.IF_ANY)


def _zero_for_none(*arguments: Any) -> list[Any]:
    return [0 if each is None else each for each in arguments]


def _without_none(*arguments: Any) -> list[Any]:
    return [each for each in arguments if each is not None]


def _exactly(value: Value, *accepted: DataType) -> Value:
    """An argument for which Spark makes no implicit cast. It gets the last of the types."""
    if value.type not in (*accepted, VOID):
        raise AnalysisException(f"{accepted[-1].simpleString()} is needed, not {value.type.simpleString()}.")
    return cast(value, accepted[-1])


def _add_days(operator: str, day: Value, count: Value) -> Value:
    count = _text_as_days(count) if count.type == STRING else count
    return strictly(f"$0 {operator} $1", DATE, coerced(day, DATE), _exactly(count, BYTE, SHORT, INT))


def _text_as_days(count: Value) -> Value:
    """A number of days from text. With ANSI mode off, Spark takes only constant text, and reads it strictly."""
    if not MODE.get().ansi and not re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", count.literal or ""):
        raise AnalysisException("The number of days must be a whole number. Cast it to INT.")
    return cast(count, INT)


def _clock_time(value: Value) -> Value:
    return value if value.type == LOCAL else wall_clock(as_moment(value))


def _of_the_clock(field: str, value: Value) -> Value:
    return fill(f"CAST({field}($0) AS INTEGER)", INT, _clock_time(value))


@builtin("date_part(field, source)")
@builtin("datepart|extract(field, source)", shown={2: "{name}({0} FROM {1})"})
def part(field: Value, value: Value) -> Value:
    if field.type == VOID:
        return cast(field, DOUBLE)
    name = _FIELDS.get(written_out(field, "the field", str).lower(), "")
    if isinstance(value.type, AnsiIntervalType):
        if name in value.type.field_names:
            template, data_type = _OF_AN_INTERVAL[name]
            return fill(f"CAST({template} AS {type_sql(data_type)})", data_type, units(value))
    elif name in _OF_A_DATE:
        return fill(f"CAST({_OF_A_DATE[name]} AS INTEGER)", INT, coerced(value, DATE))
    elif name == "second":
        return fill(f"CAST(microsecond($0) * 0.000001 AS {type_sql(_SECONDS)})", _SECONDS, _clock_time(value))
    elif name:
        return _of_the_clock(name, value)
    raise AnalysisException(f"{value.type.simpleString()} has no field {field.literal}.")


def _at_level(levels: dict[str, str], level: Value, value: Value, truncated: Rule) -> Value:
    """What `truncated` makes of the value at a level, such as `month`. It is NULL for a level that is not known."""
    if isinstance(level.literal, str) or level.type == VOID:
        name = levels.get(str(level.literal).lower())
        return truncated(name, value) if name else cast(NULL, truncated("year", value).type)

    def chosen(word: Value, value: Value) -> Value:
        results = {name: truncated(name, value) for name in dict.fromkeys(levels.values())}
        branches = [
            f"WHEN lower({word.sql}) IN {[each for each in levels if levels[each] == name]} THEN {result.sql}"
            for name, result in results.items()
        ]
        return Value(f"(CASE {' '.join(branches)} END)", results["year"].type)

    return composed(chosen, coerced(level, STRING), value)


@builtin("trunc(date, format: lit)")
def truncate_date(value: Value, level: Value) -> Value:
    def truncated(name: str, day: Value) -> Value:
        return fill(f"CAST(date_trunc('{name}', $0) AS DATE)", DATE, day)

    return _at_level(_DATE_LEVELS, level, coerced(value, DATE), truncated)


@builtin("date_trunc(format: lit, timestamp)")
def truncate(level: Value, value: Value) -> Value:
    return _at_level(_LEVELS, level, as_moment(value), _truncated)


def _truncated(level: str, value: Value) -> Value:
    def start(moment: Value) -> Value:
        local = fill(f"date_trunc('{level}', $0)", LOCAL, wall_clock(moment))
        return instant(local, near=moment if moment.type == TIMESTAMP and level not in _DATE_LEVELS else None)

    return composed(start, value)


@builtin("make_date(year, month, day)")
def make_date(year: Value, month: Value, day: Value) -> Value:
    template = """coalesce(TRY(make_date($0, $1, $2)), CASE WHEN abs(CAST($0 AS BIGINT)) BETWEEN 5877000 AND 999999999
        AND $1 + $2 IS NOT NULL THEN error('The year ' || $0 || ' is out of range.')
        ELSE ansi_error('There is no date with year ' || $0 || ', month ' || $1 || ' and day ' || $2 || '.') END)"""
    return fill(template, DATE, *(coerced(each, INT) for each in (year, month, day)), isolate=True)


def _make_local(attempt: bool, *parts: Value) -> Value:
    """A local time from the year, month, day, hour, minute and second. As in Spark, the second may be exactly 60."""
    template = f"""coalesce(
        CASE WHEN $3 BETWEEN 0 AND 23 AND $4 BETWEEN 0 AND 59 AND $5 BETWEEN 0 AND 60
            THEN TRY(make_date($0, $1, $2)) + to_microseconds($3 * {HOUR} + CAST($4 AS BIGINT) * {MINUTE}
                + CAST($5 * CAST({SECOND} AS DECIMAL(19, 0)) AS BIGINT)) END,
        {on_failure(attempt)}('There is no timestamp ' || $0 || '-' || $1 || '-' || $2 || ' ' || $3 || ':' || $4 || ':'
            || $5 || '.'))"""
    whole_parts = [coerced(each, INT) for each in parts[:5]]
    return fill(template, LOCAL, *whole_parts, coerced(parts[5], DecimalType(16, 6)), isolate=True)


def _make_timestamp(attempt: bool, data_type: DataType, *parts: Value) -> Value:
    if len(parts) not in (6, 7 if data_type == TIMESTAMP else 6):
        raise AnalysisException("On the embedded engine, it takes numbers from the year to the second.")
    local = _make_local(attempt, *parts[:6])
    if len(parts) == 6:
        return converted(local, data_type)
    return composed(instant, local, checked_zone(coerced(parts[6], STRING)), isolate=True)


@builtin(
    "make_dt_interval(days=None, hours=None, mins=None, secs=None)",
    defaults={0: "0", 1: "0", 2: "0", 3: "0.000000"},
    to_sql=_zero_for_none,
)
def make_duration(days: Value = _ZERO, hours: Value = _ZERO, minutes: Value = _ZERO, seconds: Value = _ZERO) -> Value:
    counts = [fill("CAST($0 AS HUGEINT)", LONG, coerced(each, INT)) for each in (days, hours, minutes)]
    micros = micros_in(coerced(seconds, DecimalType(18, 6)))
    return from_units(strictly(f"$0 * {DAY} + $1 * {HOUR} + $2 * {MINUTE} + $3", LONG, *counts, micros), DURATION)


@builtin("make_ym_interval(years=None, months=None)", to_sql=_zero_for_none)
def make_period(years: Value = _ZERO, months: Value = _ZERO) -> Value:
    return from_units(strictly("$0 * 12 + $1", LONG, coerced(years, INT), coerced(months, INT)), MONTHS)


@builtin("timestamp_seconds(col)", nulls=Nulls.IF_ANY)
def timestamp_seconds(seconds: Value) -> Value:
    seconds = seconds if is_number(seconds.type) else _exactly(seconds, DOUBLE)
    if seconds.type in FLOATS:
        return cast(fill("CASE WHEN isfinite($0) THEN $0 END", seconds.type, seconds), TIMESTAMP)
    if isinstance(seconds.type, DecimalType) and seconds.type.scale > 6:
        template = "CASE WHEN trunc($0, 6) = $0 THEN $0 ELSE error($0 || ' seconds has parts of a microsecond.') END"
        seconds = fill(template, seconds.type, seconds)
    return cast(seconds, TIMESTAMP)


def _from_count(size: int, count: Value) -> Value:
    """The timestamp so many units of `size` microseconds after 1970."""
    return checked_timestamp(fill(f"$0 * {size}", LONG, _exactly(count, *INTEGERS)))


def _count_of(size: int, value: Value) -> Value:
    return whole_units(value if value.type == LOCAL else _exactly(value, TIMESTAMP), size)


@builtin("from_utc_timestamp(timestamp, tz: lit)")
def from_utc(value: Value, zone: Value) -> Value:
    local = composed(local_time, coerced(value, TIMESTAMP), coerced(zone, STRING))
    return fill("make_timestamptz(epoch_us($0))", TIMESTAMP, local)


@builtin("to_utc_timestamp(timestamp, tz: lit)")
def to_utc(value: Value, zone: Value) -> Value:
    local = fill("make_timestamp(epoch_us($0))", LOCAL, coerced(value, TIMESTAMP))
    return composed(instant, local, coerced(zone, STRING))


@builtin(
    "convert_timezone(sourceTz, targetTz, sourceTs)",
    shown={2: "convert_timezone(current_timezone(), {0}, {1})"},
    to_sql=_without_none,
)
def convert_zone(first: Value, second: Value, third: Value | None = None) -> Value:
    source, target, value = (first, second, third) if third else (text(MODE.get().zone), first, second)
    return composed(
        lambda local, source, target: local_time(instant(local, source), target),
        _as_local(value),
        coerced(source, STRING),
        coerced(target, STRING),
    )


def _as_local(value: Value) -> Value:
    return cast(value, LOCAL) if value.type == STRING else coerced(value, LOCAL)


declare("hour(col)", partial(_of_the_clock, "hour"), nulls=Nulls.IF_ANY)
declare("minute(col)", partial(_of_the_clock, "minute"), nulls=Nulls.IF_ANY)
declare("second(col)", partial(_of_the_clock, "second"), nulls=Nulls.IF_ANY)
declare("date_add|dateadd(start, days)", partial(_add_days, "+"), nulls=Nulls.IF_ANY, shown={2: "date_add({0}, {1})"})
declare("date_sub(start, days)", partial(_add_days, "-"), nulls=Nulls.IF_ANY)
declare(
    "make_timestamp(years=None, months=None, days=None, hours=None, mins=None, secs=None, timezone=None, "
    "date=None, time=None) make_timestamp_ltz(years, months, days, hours, mins, secs, timezone=None)",
    partial(_make_timestamp, False, TIMESTAMP),
    to_sql=_without_none,
)
declare(
    "make_timestamp_ntz(years=None, months=None, days=None, hours=None, mins=None, secs=None, date=None, time=None)",
    partial(_make_timestamp, False, LOCAL),
    to_sql=_without_none,
)
declare(
    "try_make_timestamp(years=None, months=None, days=None, hours=None, mins=None, secs=None, "
    "timezone=None, date=None, time=None)",
    partial(_make_timestamp, True, TIMESTAMP),
    shown={7: "try_make_timestamp({0}, {1}, {2}, {3}, {4}, {5})"},
    to_sql=_without_none,
)
declare("timestamp_millis(col)", partial(_from_count, 1000), nulls=Nulls.IF_ANY)
declare("timestamp_micros(col)", partial(_from_count, 1), nulls=Nulls.IF_ANY)
declare("unix_seconds(col)", partial(_count_of, SECOND), nulls=Nulls.IF_ANY)
declare("unix_millis(col)", partial(_count_of, 1000), nulls=Nulls.IF_ANY)
declare("unix_micros(col)", partial(_count_of, 1), nulls=Nulls.IF_ANY)
declare(
    "unix_date(col)",
    lambda day: fill("CAST($0 - DATE '1970-01-01' AS INTEGER)", INT, _exactly(day, DATE)),
    nulls=Nulls.IF_ANY,
)
declare("now|current_timestamp()", lambda: _NOW, nulls=Nulls.NEVER)
declare("localtimestamp()", lambda: converted(_NOW, LOCAL), nulls=Nulls.NEVER)
declare("current_date|curdate()", lambda: converted(_NOW, DATE), nulls=Nulls.NEVER, shown={0: "current_date()"})
declare("current_timezone()", lambda: Value(text(MODE.get().zone).sql, STRING), nulls=Nulls.NEVER)
