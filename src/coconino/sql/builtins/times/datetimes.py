"""Functions that build dates and timestamps, take their fields, and truncate them."""

import functools
import re

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced, templates
from coconino.sql.builtins.casts.times import micros_in, whole_units
from coconino.sql.builtins.composition import composed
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
    RULES,
    SHORT,
    STRING,
    TIMESTAMP,
    VOID,
    Rule,
    Value,
    fill,
    is_number,
    on_failure,
    rule,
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
    """From rows of words, of which the first is what they all mean."""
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

templates(
    {
        **{f"{name}(date) -> int": _OF_A_DATE[name] for name in ("year", "quarter", "month", "dayofweek")},
        "day dayofmonth(date) -> int": "day($0)",
        "dayofyear(date) -> int": "dayofyear($0)",
        "weekofyear(date) -> int": "week($0)",
        "weekday(date) -> int": "isodow($0) - 1",
        "dayname(date) -> string": "strftime($0, '%a')",
        "monthname(date) -> string": "strftime($0, '%b')",
        "datediff date_diff(date, date) -> int": "$0 - $1",
        "add_months(date, int) -> date": "$0 + to_months($1)",
        "last_day(date) -> date": "last_day($0)",
        "next_day(date, string) -> date": f"""CASE WHEN $0 IS NOT NULL THEN $0 + CAST(coalesce(
            (list_position({_WEEKDAY_NAMES}, upper($1)) - isodow($0) + 6) % 7 + 1,
            ansi_error('next_day takes the name of a weekday, not ' || $1 || '.')) AS INTEGER) END""",
        "date_from_unix_date(int) -> date": "DATE '1970-01-01' + $0",
    }
)


def _exactly(value: Value, *kinds: DataType) -> Value:
    """An argument for which Spark makes no implicit cast. It gets the last of the types."""
    if value.type not in (*kinds, VOID):
        raise AnalysisException(f"{kinds[-1].simpleString()} is needed, not {value.type.simpleString()}.")
    return cast(value, kinds[-1])


def _add_days(operator: str, day: Value, count: Value) -> Value:
    count = _text_as_days(count) if count.type == STRING else count
    return strictly(f"$0 {operator} $1", DATE, coerced(day, DATE), _exactly(count, BYTE, SHORT, INT))


def _text_as_days(count: Value) -> Value:
    """With ANSI mode off, Spark takes only constant text, and reads it strictly."""
    if not MODE.get().ansi and not re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", count.literal or ""):
        raise AnalysisException("The number of days must be a whole number. Cast it to INT.")
    return cast(count, INT)


def _clock_time(value: Value) -> Value:
    return value if value.type == LOCAL else wall_clock(as_moment(value))


def _of_the_clock(field: str, value: Value) -> Value:
    return fill(f"CAST({field}($0) AS INTEGER)", INT, _clock_time(value))


@rule("date_part datepart extract")
def part(field: Value, value: Value) -> Value:
    if field.type == VOID:
        return cast(field, DOUBLE)
    name = _FIELDS.get(written_out(field, "the field", str).lower(), "")
    if isinstance(value.type, AnsiIntervalType):
        if name in value.type.field_names:
            template, kind = _OF_AN_INTERVAL[name]
            return fill(f"CAST({template} AS {type_sql(kind)})", kind, units(value))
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


@rule("trunc")
def truncate_date(value: Value, level: Value) -> Value:
    def truncated(name: str, day: Value) -> Value:
        return fill(f"CAST(date_trunc('{name}', $0) AS DATE)", DATE, day)

    return _at_level(_DATE_LEVELS, level, coerced(value, DATE), truncated)


@rule("date_trunc")
def truncate(level: Value, value: Value) -> Value:
    return _at_level(_LEVELS, level, as_moment(value), _truncated)


def _truncated(level: str, value: Value) -> Value:
    def start(moment: Value) -> Value:
        local = fill(f"date_trunc('{level}', $0)", LOCAL, wall_clock(moment))
        return instant(local, near=moment if moment.type == TIMESTAMP and level not in _DATE_LEVELS else None)

    return composed(start, value)


@rule("make_date")
def make_date(year: Value, month: Value, day: Value) -> Value:
    template = """coalesce(TRY(make_date($0, $1, $2)), CASE WHEN abs(CAST($0 AS BIGINT)) BETWEEN 5877000 AND 999999999
        AND $1 + $2 IS NOT NULL THEN error('The year ' || $0 || ' is out of range.')
        ELSE ansi_error('There is no date with year ' || $0 || ', month ' || $1 || ' and day ' || $2 || '.') END)"""
    return fill(template, DATE, *(coerced(each, INT) for each in (year, month, day)), isolate=True)


def _make_local(attempt: bool, *parts: Value) -> Value:
    """From the year, month, day, hour, minute and second. As in Spark, the second may be exactly 60."""
    template = f"""coalesce(
        CASE WHEN $3 BETWEEN 0 AND 23 AND $4 BETWEEN 0 AND 59 AND $5 BETWEEN 0 AND 60
            THEN TRY(make_date($0, $1, $2)) + to_microseconds($3 * {HOUR} + CAST($4 AS BIGINT) * {MINUTE}
                + CAST($5 * CAST({SECOND} AS DECIMAL(19, 0)) AS BIGINT)) END,
        {on_failure(attempt)}('There is no timestamp ' || $0 || '-' || $1 || '-' || $2 || ' ' || $3 || ':' || $4 || ':'
            || $5 || '.'))"""
    whole_parts = [coerced(each, INT) for each in parts[:5]]
    return fill(template, LOCAL, *whole_parts, coerced(parts[5], DecimalType(16, 6)), isolate=True)


def _make_timestamp(attempt: bool, kind: DataType, *parts: Value) -> Value:
    if len(parts) not in (6, 7 if kind == TIMESTAMP else 6):
        raise AnalysisException("On the embedded engine, it takes numbers from the year to the second.")
    local = _make_local(attempt, *parts[:6])
    if len(parts) == 6:
        return converted(local, kind)
    return composed(instant, local, checked_zone(coerced(parts[6], STRING)), isolate=True)


@rule("make_dt_interval")
def make_duration(days: Value = _ZERO, hours: Value = _ZERO, minutes: Value = _ZERO, seconds: Value = _ZERO) -> Value:
    counts = [fill("CAST($0 AS HUGEINT)", LONG, coerced(each, INT)) for each in (days, hours, minutes)]
    micros = micros_in(coerced(seconds, DecimalType(18, 6)))
    return from_units(strictly(f"$0 * {DAY} + $1 * {HOUR} + $2 * {MINUTE} + $3", LONG, *counts, micros), DURATION)


@rule("make_ym_interval")
def make_period(years: Value = _ZERO, months: Value = _ZERO) -> Value:
    return from_units(strictly("$0 * 12 + $1", LONG, coerced(years, INT), coerced(months, INT)), MONTHS)


@rule("timestamp_seconds")
def timestamp_seconds(seconds: Value) -> Value:
    seconds = seconds if is_number(seconds.type) else _exactly(seconds, DOUBLE)
    if seconds.type in FLOATS:
        return cast(fill("CASE WHEN isfinite($0) THEN $0 END", seconds.type, seconds), TIMESTAMP)
    if isinstance(seconds.type, DecimalType) and seconds.type.scale > 6:
        template = "CASE WHEN trunc($0, 6) = $0 THEN $0 ELSE error($0 || ' seconds has parts of a microsecond.') END"
        seconds = fill(template, seconds.type, seconds)
    return cast(seconds, TIMESTAMP)


def _from_count(size: int, count: Value) -> Value:
    return fill(f"make_timestamptz($0 * {size})", TIMESTAMP, _exactly(count, *INTEGERS))


def _count_of(size: int, value: Value) -> Value:
    return whole_units(value if value.type == LOCAL else _exactly(value, TIMESTAMP), size)


@rule("from_utc_timestamp")
def from_utc(value: Value, zone: Value) -> Value:
    local = composed(local_time, coerced(value, TIMESTAMP), coerced(zone, STRING))
    return fill("make_timestamptz(epoch_us($0))", TIMESTAMP, local)


@rule("to_utc_timestamp")
def to_utc(value: Value, zone: Value) -> Value:
    local = fill("make_timestamp(epoch_us($0))", LOCAL, coerced(value, TIMESTAMP))
    return composed(instant, local, coerced(zone, STRING))


@rule("convert_timezone")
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


RULES.update(
    {name: functools.partial(_of_the_clock, name) for name in ("hour", "minute", "second")},
    date_add=functools.partial(_add_days, "+"),
    dateadd=functools.partial(_add_days, "+"),
    date_sub=functools.partial(_add_days, "-"),
    make_timestamp=functools.partial(_make_timestamp, False, TIMESTAMP),
    make_timestamp_ltz=functools.partial(_make_timestamp, False, TIMESTAMP),
    make_timestamp_ntz=functools.partial(_make_timestamp, False, LOCAL),
    try_make_timestamp=functools.partial(_make_timestamp, True, TIMESTAMP),
    timestamp_millis=functools.partial(_from_count, 1000),
    timestamp_micros=functools.partial(_from_count, 1),
    unix_seconds=functools.partial(_count_of, SECOND),
    unix_millis=functools.partial(_count_of, 1000),
    unix_micros=functools.partial(_count_of, 1),
    unix_date=lambda day: fill("CAST($0 - DATE '1970-01-01' AS INTEGER)", INT, _exactly(day, DATE)),
    now=lambda: _NOW,
    current_timestamp=lambda: _NOW,
    localtimestamp=lambda: converted(_NOW, LOCAL),
    current_date=lambda: converted(_NOW, DATE),
    curdate=lambda: converted(_NOW, DATE),
    current_timezone=lambda: Value(text(MODE.get().zone).sql, STRING),
)
