"""Instants as local times in a zone, and back.

A conversion in a zone whose clocks change costs about 100 ns a row. With a fixed offset it is a sum.
"""

import datetime
import re
from collections.abc import Sequence

from coconino.errors import ConfigurationError, ExecutionError
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import (
    BOOLEAN,
    DATE,
    LOCAL,
    MODE,
    NULL,
    STRING,
    TIMESTAMP,
    Value,
    fill,
    text,
    type_sql,
    whole,
)
from coconino.temporal.calendar import DAY, HOUR
from coconino.temporal.zones import changing_hours, fixed_offset, time_zone
from coconino.types import DataType

_WITH_OFFSET_AT = "make_timestamptz(epoch_us($0) - (epoch_us(timezone($1, {0})) - epoch_us({0})))"
# Apart from text, and from the names that `fill` binds, a quote in SQL belongs to a column.
_BOUND_OR_TEXT, _VARYING = re.compile(r"""'[^']*'|"v\d" :="""), re.compile(r'"|rand|SELECT ')


def from_micros(micros: Value, data_type: DataType) -> Value:
    return fill("make_timestamptz($0)" if data_type == TIMESTAMP else "make_timestamp($0)", data_type, micros)


def known_moment(micros: int, data_type: DataType) -> Value:
    """A constant date or timestamp, from its microseconds since 1970."""
    if data_type == DATE:
        return Value(f"(DATE '1970-01-01' + {micros // DAY})", DATE)
    return from_micros(whole(micros), data_type)


def not_a_zone(name: str) -> str:
    return f"'{name:.80}' is not a time zone. Use a name such as UTC or Europe/Paris, or an offset such as +05:30."


def session_zone() -> datetime.tzinfo:
    if (zone := time_zone(MODE.get().zone)) is None:
        raise ConfigurationError(not_a_zone(MODE.get().zone))
    return zone


def duckdb_name(zone: datetime.tzinfo) -> str:
    """A zone's name for DuckDB, which takes no bare offset, and drops the minutes of UTC+05:30."""
    if (ahead := fixed_offset(zone)) is None:
        return str(zone)
    clock = datetime.datetime.min + datetime.timedelta(microseconds=abs(ahead))
    hours, rest = divmod(ahead, HOUR)
    if not rest and -12 <= hours <= 14:  # Arrow knows these names too. Their signs are reversed
        return f"Etc/GMT{-hours:+}" if hours else "UTC"
    return f"GMT{'-' if ahead < 0 else '+'}{clock:%H:%M:%S}".removesuffix(":00")


@in_python(STRING)
def _zone_name(name: str) -> str:
    if (zone := time_zone(name)) is None:
        raise ExecutionError(not_a_zone(name))
    return duckdb_name(zone)


def _resolved(name: Value | None, moment: Value) -> tuple[Value, datetime.tzinfo | None]:
    """DuckDB's name for a zone, which by default is the session's, and the zone itself unless it may vary by row.

    A bad name raises only in a row that has a moment to convert.
    """
    if name is None:
        zone = session_zone()
    elif isinstance(name.literal, str) and (named := time_zone(name.literal)):
        zone = named
    else:
        return _zone_name(fill("CASE WHEN $0 IS NOT NULL THEN $1 END", STRING, moment, name)), None
    return text(duckdb_name(zone)), zone


def checked_zone(name: Value) -> Value:
    """A zone's name that raises wherever it is bad, even in a row with no moment to convert."""
    if isinstance(name.literal, str) and time_zone(name.literal):
        return name
    return fill(f"CASE WHEN {_zone_name.sql}($0) IS NOT NULL THEN $0 END", STRING, name)


def clocks_change() -> bool:
    return fixed_offset(session_zone()) is None


def _occurs_once(zone: datetime.tzinfo | None) -> str:
    """A cheap test that the local time `$0` is neither skipped nor repeated. It holds for most such times."""
    hours = sum(1 << hour for hour in changing_hours(zone)) if zone else -1
    return f"epoch_us($0) >= {DAY} AND ({hours} >> (epoch_us($0) // {HOUR} % 24)) & 1 = 0"


def local_time(instant: Value, zone: Value | None = None) -> Value:
    """What the clocks show at an instant, in a zone or else in the session's."""
    name, rules = _resolved(zone, instant)
    if rules is None or (ahead := fixed_offset(rules)) is None:
        return fill("timezone($1, $0)", LOCAL, instant, name)
    return fill(f"make_timestamp(epoch_us($0){f' + {ahead}' if ahead else ''})", LOCAL, instant)


def instant(local: Value, zone: Value | None = None, near: Value | None = None) -> Value:
    """The instant of a date's midnight or of a local time.

    A time that occurs twice gets the offset of the instant `near`, or else the earlier one, as in Java.
    """
    name, rules = _resolved(zone, local)
    if rules is not None and (ahead := fixed_offset(rules)) is not None:
        return fill(f"make_timestamptz(epoch_us($0){f' - {ahead}' if ahead else ''})", TIMESTAMP, local)
    # DuckDB's own conversion takes the later of two instants. So the offset of the day before is tried first.
    moments = ["$2"] if near else []
    moments.append(f"make_timestamptz(epoch_us($0) - {DAY})")
    guesses = [_WITH_OFFSET_AT.format(moment) for moment in moments]
    branches = " ".join(f"WHEN timezone($1, {guess}) = $0 THEN {guess}" for guess in guesses)
    template = f"CASE WHEN {_occurs_once(rules)} THEN timezone($1, $0) {branches} ELSE timezone($1, $0) END"
    local = converted(local, LOCAL)
    return fill(template, TIMESTAMP, local, name, near or NULL, isolate=True)


def converted(value: Value, target: DataType) -> Value:
    """A date, local time or instant as another of those, in the session's zone."""
    if value.type == target:
        return value
    if target == TIMESTAMP:
        return instant(value)
    value = local_time(value) if value.type == TIMESTAMP else value
    return value if value.type == target else fill(f"CAST($0 AS {type_sql(target)})", target, value)


def wall_clock(moment: Value) -> Value:
    """What the session's clocks show at a moment. A local time that they skip moves forward."""
    local = converted(moment, LOCAL)
    if moment.type == TIMESTAMP or not clocks_change():
        return local
    template = f"CASE WHEN {_occurs_once(session_zone())} THEN $0 ELSE timezone($1, timezone($1, $0)) END"
    return fill(template, LOCAL, local, text(duckdb_name(session_zone())))


def _is_constant(value: Value) -> bool:
    return not _VARYING.search(_BOUND_OR_TEXT.sub("", value.sql))


def with_local_literals(values: Sequence[Value]) -> list[Value]:
    """Two sides to compare. Beside dates or local times, a constant timestamp becomes a local time.

    So a column stays bare, and DuckDB can skip row groups by it. Near a change of the clocks the order could differ,
    and there both sides are in UTC instead. DuckDB makes that choice while it plans.
    """
    if len(values) != 2 or {value.type for value in values} not in ({TIMESTAMP, LOCAL}, {TIMESTAMP, DATE}):
        return list(values)
    constant = next(value for value in values if value.type == TIMESTAMP)
    if not _is_constant(constant):
        return list(values)
    if not clocks_change():
        return [converted(value, LOCAL) for value in values]
    name = text(duckdb_name(session_zone()))
    before, after = (f"epoch_us(timezone($1, make_timestamptz(epoch_us($0) + {days * DAY})))" for days in (-2, 2))
    is_steady = f"{after} - {before} = {4 * DAY}"
    choice = "CASE WHEN {} THEN {} ELSE make_timestamp(epoch_us({})) END"

    def side(value: Value) -> Value:
        if value is constant:
            return fill(choice.format(is_steady, "timezone($1, $0)", "$0"), LOCAL, constant, name)
        test = fill(is_steady, BOOLEAN, constant, name)
        return fill(choice.format("$0", "$1", "$2"), LOCAL, test, converted(value, LOCAL), instant(value))

    return list(map(side, values))
