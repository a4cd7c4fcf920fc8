"""Casts between text and dates, timestamps or intervals. The usual forms stay in SQL, and Python has the rest."""

from typing import Any

from coconino.sql.builtins.composition import composed
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.times.intervals import from_units, units
from coconino.sql.builtins.times.zones import converted, instant, known_moment, session_zone
from coconino.sql.builtins.values import (
    DATE,
    INT,
    INTERVALS,
    LOCAL,
    LONG,
    MODE,
    STRING,
    TIMESTAMP,
    Value,
    fill,
    on_failure,
    text,
)
from coconino.temporal import intervals, moments
from coconino.temporal.calendar import DAY
from coconino.temporal.zones import time_zone
from coconino.types import DataType

_DAY = r"\d{4}-\d\d-\d\d"
_MINUTES = r"[ T](?:[01]\d|2[0-3]):[0-5]\d"
_SECONDS = r":[0-5]\d(?:\.\d{1,9})?"
_PLAIN = rf"{_DAY}(?:{_MINUTES}(?:{_SECONDS})?)?"
_ZONED = rf"{_DAY}{_MINUTES}{_SECONDS}(?:Z|[+-](?:0\d|1[0-5])(?::?[0-5]\d)?)"
_INTERVAL_TYPES: tuple[Any, ...] = INTERVALS  # Python is told a type by its index here
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def in_usual_years(local: str) -> str:
    """Whether DuckDB writes the year of a date or local time as Java does."""
    return f"{local} >= DATE '0001-01-01' AND {local} < DATE '10000-01-01'"


@in_python(INT)
def _read_date(written: str) -> int | None:
    return moments.read_date(written)


@in_python(LONG)
def _read_timestamp(written: str, zone: str) -> int | None:
    return moments.read_timestamp(written, time_zone(zone))


@in_python(LONG)
def _read_interval(written: str, type_index: int) -> int | None:
    return intervals.read_interval(written, _INTERVAL_TYPES[type_index])


@in_python(STRING)
def _date_text(days: int) -> str:
    return moments.date_text(days)


@in_python(STRING)
def _timestamp_text(local: int) -> str:
    return moments.timestamp_text(local)


@in_python(STRING)
def _interval_text(amount: int, type_index: int) -> str:
    return intervals.interval_text(amount, _INTERVAL_TYPES[type_index])


def to_text(value: Value) -> Value:
    if value.type in INTERVALS:
        return fill(f"{_interval_text.sql}($0, {_INTERVAL_TYPES.index(value.type)})", STRING, units(value))
    if value.type == DATE:
        rare = f"{_date_text.sql}($0 - DATE '1970-01-01')"
    else:
        value = converted(value, LOCAL)
        rare = f"{_timestamp_text.sql}(epoch_us($0))"
    template = f"CASE WHEN {in_usual_years('$0')} THEN CAST($0 AS VARCHAR) WHEN $0 IS NOT NULL THEN {rare} END"
    return fill(template, STRING, value)


def or_failure(result: Value, written: Value, what: Value, function: str) -> Value:
    """The result of reading some text. If it is NULL and the text is not, `function` gets the complaint."""
    complaint = """'The text ''' || left($1, 100) || ''' is not ' || $2"""
    return fill(f"coalesce($0, {function}({complaint}))", result.type, result, written, what)


def from_text(value: Value, target: DataType, attempt: bool) -> Value:
    if isinstance(value.literal, str) and (known := moment_literal(value.literal, target)):
        return known
    # Spark raises for a bad interval even with ANSI mode off.
    function = "error" if target in INTERVALS and not attempt else on_failure(attempt)
    what = text(f"a valid {target.simpleString()}. Use try_cast to get NULL.")
    return composed(lambda written: or_failure(_read(written, target), written, what, function), value)


def moment_literal(written: str, data_type: DataType) -> Value | None:
    """The date or timestamp that a literal spells, or None. Words such as `today` stand for one only in a literal."""
    word = written.strip(moments.BLANKS).lower()
    if data_type not in (DATE, LOCAL, TIMESTAMP):
        return None
    if word == "epoch":
        return known_moment(0, data_type)
    if word == "now":
        return converted(Value("now()", TIMESTAMP), data_type)
    if word in _DAYS_FROM_TODAY:
        today = converted(Value("now()", TIMESTAMP), DATE)
        return converted(fill(f"$0 + {_DAYS_FROM_TODAY[word]}", DATE, today), data_type)
    if data_type == DATE:
        days = moments.read_date(written)
        return None if days is None else known_moment(days * DAY, DATE)
    micros = moments.read_timestamp(written, session_zone() if data_type == TIMESTAMP else None)
    return None if micros is None else known_moment(micros, data_type)


def _read(written: Value, data_type: DataType) -> Value:
    if data_type in INTERVALS:
        return from_units(
            fill(f"{_read_interval.sql}($0, {_INTERVAL_TYPES.index(data_type)})", LONG, written), data_type
        )
    if data_type == DATE:
        usual = {f"{_DAY}(?:[ T].*)?": fill("TRY_CAST($0[:10] AS DATE)", DATE, written)}
        rare = fill(f"DATE '1970-01-01' + {_read_date.sql}($0)", DATE, written)
    elif data_type == LOCAL:
        usual = {
            _PLAIN: fill("TRY_CAST($0 AS TIMESTAMP)", LOCAL, written),
            _ZONED: fill("TRY_CAST(regexp_extract($0, '^.{19}[.0-9]*') AS TIMESTAMP)", LOCAL, written),
        }
        rare = fill(f"make_timestamp({_read_timestamp.sql}($0, ''))", LOCAL, written)
    else:
        usual = {
            _PLAIN: instant(fill("TRY_CAST($0 AS TIMESTAMP)", LOCAL, written)),
            _ZONED: fill("TRY_CAST($0 AS TIMESTAMPTZ)", TIMESTAMP, written),
        }
        rare = fill(f"make_timestamptz({_read_timestamp.sql}($0, $1))", TIMESTAMP, written, text(MODE.get().zone))
    return by_form(written, usual, rare)


def by_form(written: Value, usual: dict[str, Value], rare: Value) -> Value:
    """The value for the first regular expression that the text matches, or else `rare`. The text must be cheap."""
    branches = [f"WHEN regexp_full_match({written.sql}, {text(form).sql}) THEN {usual[form].sql}" for form in usual]
    return Value(f"(CASE {' '.join(branches)} WHEN {written.sql} IS NOT NULL THEN {rare.sql} END)", rare.type)
