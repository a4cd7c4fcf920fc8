"""Casts to and from dates, timestamps and intervals."""

from coconino.engines.duckdb.semantics.values import (
    DATE,
    DAYS,
    DURATIONS,
    INTEGERS,
    INTERVALS,
    LOCAL,
    MODE,
    MOMENTS,
    STRING,
    TIMESTAMP,
    Value,
    fill,
    is_number,
    type_sql,
)
from coconino.types import DataType, TimeType

_BLANK = r"[\x00-\x20]*"
_DAY = r"\d{4}-\d\d?-\d\d?"
_CLOCK = r"(?:[ T]\d\d?(?::\d\d?(?::\d\d?(?:\.\d*)?)?)?)?"
_ZONE = r"(?:Z| ?[+-]\d\d(?::?\d\d)?| [A-Z][\w/]+)?"


def temporal_cast(value: Value, target: DataType, attempt: bool) -> Value | None:
    """None if there is no such cast. With `attempt` it is try_cast."""
    source, keyword = value.type, "TRY_CAST" if attempt or not MODE.get().ansi else "CAST"
    plain = f"{keyword}($0 AS {type_sql(target)})"
    if (source in INTERVALS and type(source) is type(target)) or (source == STRING and target == TimeType()):
        return fill(plain, target, value)
    if target == STRING and source not in INTERVALS:
        return fill("CAST($0 AS VARCHAR)", STRING, _moment(value, LOCAL) if source == TIMESTAMP else value)
    if source == STRING and target in MOMENTS:
        return fill(plain, target, _accepted_text(value, target))
    if source in MOMENTS and target in MOMENTS:
        return _moment(value, target)
    if is_number(source) and target == TIMESTAMP:
        micros = "trunc($0 * 1000000)" if source not in INTEGERS else "CAST($0 AS BIGINT) * 1000000"
        return fill(f"make_timestamptz({keyword}({micros} AS BIGINT))", target, value)
    if source == TIMESTAMP and is_number(target):
        seconds = "(epoch_us($0) - (epoch_us($0) % 1000000 + 1000000) % 1000000) // 1000000"
        return fill(plain.replace("$0", seconds if target in INTEGERS else "epoch_us($0) / 1e6"), target, value)
    if source in DURATIONS and target in INTEGERS:
        return fill(
            plain.replace("$0", f"epoch_us($0) // {86_400_000_000 if source == DAYS else 1_000_000}"), target, value
        )
    return None


def _moment(value: Value, target: DataType) -> Value:
    if MODE.get().utc and TIMESTAMP in (value.type, target):  # this spares a calendar lookup for each row
        value = fill(
            "make_timestamptz(epoch_us($0))" if target == TIMESTAMP else "make_timestamp(epoch_us($0))", LOCAL, value
        )
    return fill(f"CAST($0 AS {type_sql(target)})", target, value)


def _accepted_text(value: Value, target: DataType) -> Value:
    """The text in a form that DuckDB reads as Spark does. What Spark rejects is put in quotes, so that it fails."""
    # The longer form comes first, or the day of 2024-03-10 would be dropped as the zone -10.
    kept = rf"{_DAY}{'' if target == DATE else _CLOCK}{_ZONE * (target == TIMESTAMP)}|\d{{4}}(?:-\d\d?)?"
    dropped = {DATE: "(?:[ T].*)?", LOCAL: _ZONE}.get(target, "")
    found = f"nullif(regexp_extract($0, '^{_BLANK}({kept}){dropped}{_BLANK}$', 1), '')"
    for short, rest in ((r"^\d{4}$", "-1"), (r"^\d{4}-\d+$", "-1"), (r"[ T]\d+$", ":00")):
        found = f"regexp_replace({found}, '{short}', '\\0{rest}')"
    return fill(f"""coalesce({found}, '"' || $0 || '"')""", STRING, value)
