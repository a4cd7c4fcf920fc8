"""Dates, timestamps and intervals."""

import re
from decimal import Decimal

from coconino.engines.duckdb.semantics.casts import cast
from coconino.engines.duckdb.semantics.coercion import coerced, templates, unified
from coconino.engines.duckdb.semantics.values import (
    BYTE,
    DATE,
    DAYS,
    DOUBLE,
    DURATION,
    DURATIONS,
    INT,
    INTEGERS,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    MONTHS,
    RULES,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    is_number,
    rule,
    text,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import DataType, DecimalType

_DAY = 86_400_000_000
_MICROS = {
    "week": 7 * _DAY,
    "day": _DAY,
    "hour": 3_600_000_000,
    "minute": 60_000_000,
    "second": 10**6,
    "millisecond": 1000,
    "microsecond": 1,
}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SPELLINGS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
_FIELDS = {
    **{name: name for name in ("year", "quarter", "month", "day", "hour", "minute", "dayofweek")},
    **{"week": "weekofyear", "dow": "dayofweek", "doy": "dayofyear"},
}
# Java's pattern letters: what writes each, and the text that it reads.
_LETTERS = {
    "yyyy": ("%Y", r"\d{4}"),
    "yy": ("%y", None),
    "MM": ("%m", r"\d\d"),
    "M": ("%-m", r"\d\d?"),
    "MMM": ("%b", "[A-Za-z]{3}"),
    "MMMM": ("%B", "[A-Za-z]+"),
    "dd": ("%d", r"\d\d"),
    "d": ("%-d", r"\d\d?"),
    "HH": ("%H", r"\d\d"),
    "H": ("%-H", r"\d\d?"),
    "hh": ("%I", r"\d\d"),
    "h": ("%-I", r"\d\d?"),
    "mm": ("%M", r"\d\d"),
    "m": ("%-M", r"\d\d?"),
    "ss": ("%S", r"\d\d"),
    "s": ("%-S", r"\d\d?"),
    "SSS": ("%g", r"\d{1,3}"),
    "SSSSSS": ("%f", r"\d{1,6}"),
    "a": ("%p", "[AaPp][Mm]"),
    "D": ("%-j", None),
    "DDD": ("%j", None),
    "E": ("%a", None),
    "EE": ("%a", None),
    "EEE": ("%a", None),
    "EEEE": ("%A", None),
}
_DEFAULT_FORMAT = text("yyyy-MM-dd HH:mm:ss")
_SECOND_OF_MONTH = "(day({0}) * 86400 + hour({0}) * 3600 + minute({0}) * 60 + second({0}))"
_MONTHS_APART = "((year($0) - year($1)) * 12 + month($0) - month($1))"


def _floored(unit: int) -> str:
    return f"(epoch_us($0) - (epoch_us($0) % {unit} + {unit}) % {unit}) // {unit}"


templates(
    {
        **{
            f"{name}(date) -> int": f"{name}($0)"
            for name in ("year", "quarter", "month", "day", "dayofmonth", "dayofyear", "weekofyear")
        },
        **{f"{name}(timestamp_ntz) -> int": f"{name}($0)" for name in ("hour", "minute", "second")},
        "dayofweek(date) -> int": "dayofweek($0) + 1",
        "weekday(date) -> int": "isodow($0) - 1",
        "dayname(date) -> string": "strftime($0, '%a')",
        "monthname(date) -> string": "strftime($0, '%b')",
        "date_add dateadd(date, int) -> date": "$0 + $1",
        "date_sub(date, int) -> date": "$0 - $1",
        "datediff date_diff(date, date) -> int": "$0 - $1",
        "add_months(date, int) -> date": "$0 + to_months($1)",
        "last_day(date) -> date": "last_day($0)",
        "months_between(timestamp_ntz, timestamp_ntz) -> double": "CASE WHEN day($0) = day($1) OR (day($0) = "
        f"day(last_day($0)) AND day($1) = day(last_day($1))) THEN {_MONTHS_APART} ELSE round({_MONTHS_APART} + "
        f"({_SECOND_OF_MONTH.format('$0')} - {_SECOND_OF_MONTH.format('$1')}) / 2678400, 8) END",
        "next_day(date, string) -> date": "CASE WHEN regexp_full_match(upper($1), "
        "'MO(N|NDAY)?|TU(E|ESDAY)?|WE(D|DNESDAY)?|"
        "TH(U|URSDAY)?|FR(I|IDAY)?|SA(T|TURDAY)?|SU(N|NDAY)?') THEN $0 + CAST((list_position(['MO', 'TU', 'WE', 'TH', "
        "'FR', 'SA', 'SU'], upper($1[:2])) - isodow($0) + 6) % 7 + 1 AS INTEGER) "
        "WHEN $1 IS NOT NULL THEN ansi_error('next_day takes the name of a weekday.') END",
        "make_dt_interval(int, int, int, double) -> interval": f"to_microseconds($0 * {_DAY} + $1 * 3600000000 + "
        "$2 * CAST(60000000 AS BIGINT) + CAST($3 * 1e6 AS BIGINT))",
        "unix_seconds(timestamp) -> bigint": _floored(10**6),
        "unix_millis(timestamp) -> bigint": _floored(1000),
        "unix_micros(timestamp) -> bigint": "epoch_us($0)",
        "unix_date(date) -> int": "$0 - DATE '1970-01-01'",
        "date_from_unix_date(int) -> date": "DATE '1970-01-01' + $0",
        "timestamp_millis(bigint) -> timestamp": "make_timestamptz($0 * 1000)",
        "timestamp_micros(bigint) -> timestamp": "make_timestamptz($0)",
        "from_utc_timestamp(timestamp, string) -> timestamp": "make_timestamptz(epoch_us(timezone($1, $0)))",
        "to_utc_timestamp(timestamp, string) -> timestamp": "timezone($1, make_timestamp(epoch_us($0)))",
        "current_date curdate() -> date": "current_date",
        "current_timestamp now() -> timestamp": "now()",
        "current_timezone() -> string": "current_setting('TimeZone')",
    }
)


def _unit(name: str) -> str:
    return _SPELLINGS.get(name.lower(), name.lower().removesuffix("s"))


def interval(amount: str, unit: str) -> Value:
    """A literal, such as INTERVAL '2' HOURS."""
    if not re.fullmatch(r"[+-]?\d+(\.\d+)?", amount) or (unit := _unit(unit)) not in {*_MONTHS, *_MICROS}:
        raise AnalysisException(
            "On the embedded engine, write an interval as numbers and units: INTERVAL 1 DAY 2 HOURS."
        )
    if unit in _MONTHS:
        return Value(f"to_months({int(Decimal(amount) * _MONTHS[unit])})", MONTHS)
    return Value(
        f"to_microseconds({int(Decimal(amount) * _MICROS[unit])})", DAYS if _MICROS[unit] >= _DAY else DURATION
    )


def shifted(operator: str, a: Value, b: Value) -> Value:
    """A sum or difference in which a date, a timestamp or an interval takes part."""
    if operator == "+" and b.type in MOMENTS:
        a, b = b, a
    if a.type == DATE and (b.type in INTEGERS or (b.type == VOID and operator == "+")):
        return fill(f"$0 {operator} $1", DATE, a, cast(b, INT))
    if a.type in MOMENTS and b.type in (*DURATIONS, MONTHS):
        if a.type == DATE and b.type != DURATION:
            return fill(f"CAST($0 {operator} $1 AS DATE)", DATE, a, b)
        if a.type == LOCAL or b.type == MONTHS:
            return fill(f"$0 {operator} $1", a.type, a, b)
        # Whole days go by the calendar, across a change of the clocks.
        days, rest = f"to_days(CAST(epoch_us($1) // {_DAY} AS INTEGER))", f"to_microseconds(epoch_us($1) % {_DAY})"
        return fill(f"$0 {operator} {days} {operator} {rest}", TIMESTAMP, cast(a, TIMESTAMP), b)
    a, b = unified([a, b])
    if a.type not in MOMENTS:
        return fill(f"$0 {operator} $1", a.type, a, b)
    if operator == "+":
        raise AnalysisException("Two dates or timestamps cannot be added.")
    if a.type == DATE:
        return fill("to_days(CAST($0 - $1 AS INTEGER))", DAYS, a, b)
    return fill("to_microseconds(epoch_us($0) - epoch_us($1))", DURATION, cast(a, LOCAL), cast(b, LOCAL))


def _attempted(template: str, kind: DataType, *values: Value) -> Value:
    lenient = not MODE.get().ansi
    return fill(f"TRY({template})" if lenient else template, kind, *values, isolate=lenient)


@rule("make_date")
def make_date(year: Value, month: Value, day: Value) -> Value:
    return _attempted("make_date($0, $1, $2)", DATE, *(coerced(each, INT) for each in (year, month, day)))


@rule("make_timestamp")
def make_timestamp(year: Value, month: Value, day: Value, hour: Value, minute: Value, second: Value) -> Value:
    parts = [coerced(each, LONG) for each in (year, month, day, hour, minute)]
    return cast(_attempted("make_timestamp($0, $1, $2, $3, $4, $5)", LOCAL, *parts, coerced(second, DOUBLE)), TIMESTAMP)


@rule("timestamp_seconds")
def timestamp_seconds(seconds: Value) -> Value:
    return cast(seconds if is_number(seconds.type) else coerced(seconds, DOUBLE), TIMESTAMP)


@rule("trunc")
def truncate_date(value: Value, unit: Value) -> Value:
    name = _unit(written_out(unit, "the unit", str))
    template = f"date_trunc('{name}', $0)" if name in (*_MONTHS, "week") else "NULL"
    return fill(f"CAST({template} AS DATE)", DATE, coerced(value, DATE))


@rule("date_trunc")
def truncate(unit: Value, value: Value) -> Value:
    if (name := _unit(written_out(unit, "the unit", str))) not in {*_MONTHS, *_MICROS}:
        return Value("CAST(NULL AS TIMESTAMPTZ)", TIMESTAMP)
    kind = LOCAL if MODE.get().utc or value.type == LOCAL else TIMESTAMP
    return cast(fill(f"date_trunc('{name}', $0)", kind, coerced(value, kind)), TIMESTAMP)


@rule("date_part datepart extract")
def part(field: Value, value: Value) -> Value:
    name = _unit(written_out(field, "the field", str))
    if name == "second" and value.type not in DURATIONS:
        value = fill("to_microseconds(microsecond($0))", DURATION, coerced(value, LOCAL))
    if value.type in DURATIONS and name == "second":
        return fill("CAST(epoch_us($0) % 60000000 * 0.000001 AS DECIMAL(8, 6))", DecimalType(8, 6), value)
    if value.type in DURATIONS and name == "day":
        return fill(f"CAST(epoch_us($0) // {_DAY} AS INTEGER)", INT, value)
    if value.type in DURATIONS and name in ("hour", "minute"):
        return fill(f"CAST(epoch_us($0) // {_MICROS[name]} % {24 if name == 'hour' else 60} AS TINYINT)", BYTE, value)
    if name not in _FIELDS:
        raise AnalysisException(f"The embedded engine does not know the field {field.literal}.")
    return RULES[_FIELDS[name]](value)


@rule("timestampadd")
def add_units(unit: Value, count: Value, value: Value) -> Value:
    step, kind = interval("1", written_out(unit, "the unit", str)), LOCAL if value.type == LOCAL else TIMESTAMP
    if step.type == DAYS:  # by the calendar
        step = Value(f"to_days({_MICROS[_unit(unit.literal)] // _DAY})", DAYS)
    return fill("$0 + $1 * $2", kind, coerced(value, kind), step, coerced(count, LONG))


@rule("timestampdiff")
def count_units(unit: Value, start: Value, end: Value) -> Value:
    kind, name = interval("1", written_out(unit, "the unit", str)).type, _unit(unit.literal)
    if kind == MONTHS:
        late = "(epoch_us($0) - epoch_us(date_trunc('month', $0)) - epoch_us($1) + epoch_us(date_trunc('month', $1)))"
        template = (
            f"({_MONTHS_APART} - if({_MONTHS_APART} * sign({late}) < 0, sign({_MONTHS_APART}), 0)) // {_MONTHS[name]}"
        )
    else:
        template = f"(epoch_us($0) - epoch_us($1)) // {_MICROS[name]}"
    return fill(template, LONG, coerced(end, LOCAL), coerced(start, LOCAL))


def strftime_format(pattern: Value) -> tuple[str, str | None]:
    """A Java pattern as strftime's, and a regular expression for the text that it reads, if it can read."""
    writes, reads = "", []
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", written_out(pattern, "the format", str), re.DOTALL):
        if found[0] in _LETTERS:
            writes += _LETTERS[found[0]][0]
            reads.append(_LETTERS[found[0]][1])
        elif found[2] or found[0] in "[]{}#'":
            raise AnalysisException(f"The embedded engine does not know '{found[0]}' in a format for dates.")
        else:
            plain = found[0] if found[1] is None else found[1] or "'"
            writes += plain.replace("%", "%%")
            reads.append(re.escape(plain))
    return writes, None if None in reads else "".join(map(str, reads))


@rule("date_format")
def formatted(value: Value, pattern: Value) -> Value:
    return fill("strftime($0, $1)", STRING, coerced(value, LOCAL), text(strftime_format(pattern)[0]))


@rule("from_unixtime")
def from_unix_time(seconds: Value, pattern: Value = _DEFAULT_FORMAT) -> Value:
    return formatted(cast(coerced(seconds, LONG), TIMESTAMP), pattern)


def _read(kind: DataType, value: Value, pattern: Value | None, attempt: bool = False) -> Value:
    if pattern is None or value.type in MOMENTS:
        return cast(value, kind, attempt)
    writes, reads = strftime_format(pattern)
    if reads is None:
        raise AnalysisException(f"The embedded engine cannot read dates in the format {pattern.literal}.")
    if "%Y" not in writes:  # Java starts from 1970, and DuckDB from 1900
        value, writes, reads = fill("'1970 ' || $0", STRING, coerced(value, STRING)), f"%Y {writes}", f"1970 {reads}"
    function = "try_strptime" if attempt or not MODE.get().ansi else "strptime"
    template = f"""{function}(CASE WHEN regexp_full_match($0, $2) THEN $0 ELSE '"' || $0 || '"' END, $1)"""
    return cast(fill(template, LOCAL, coerced(value, STRING), text(writes), text(reads)), kind)


@rule("unix_timestamp to_unix_timestamp")
def unix_timestamp(value: Value = Value("now()", TIMESTAMP), pattern: Value = _DEFAULT_FORMAT) -> Value:  # noqa: B008
    return fill("epoch_us($0) // 1000000", LONG, _read(TIMESTAMP, value, pattern))


RULES.update(
    to_date=lambda value, pattern=None: _read(DATE, value, pattern),
    to_timestamp=lambda value, pattern=None: _read(TIMESTAMP, value, pattern),
    to_timestamp_ntz=lambda value, pattern=None: _read(LOCAL, value, pattern),
    try_to_timestamp=lambda value, pattern=None: _read(TIMESTAMP, value, pattern, True),
)
