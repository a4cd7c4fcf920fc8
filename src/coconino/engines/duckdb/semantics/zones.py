"""Instants as local times in a zone, and back.

A conversion in a zone whose clocks change costs about 100 ns a row. With a fixed offset it is a sum.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from coconino.engines.duckdb.semantics.composition import composed
from coconino.engines.duckdb.semantics.in_python import in_python
from coconino.engines.duckdb.semantics.values import (
    DATE,
    LOCAL,
    MODE,
    MOMENTS,
    NULL,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    text,
    type_sql,
    whole,
)
from coconino.errors import ConfigurationError, ExecutionError
from coconino.temporal.calendar import DAY, SECOND
from coconino.temporal.zones import fixed_offset, instant_of, offset_at, time_zone
from coconino.types import DataType

_WITH_OFFSET_AT = "make_timestamptz(epoch_us($0) - (epoch_us(timezone($1, {0})) - epoch_us({0})))"
_IF_RIGHT = "CASE WHEN timezone($1, {0}) = $0 THEN {0} ELSE {1} END"


@dataclass(frozen=True)
class Known:
    """The `literal` of a date or timestamp: microseconds since 1970. It is no int, or it would pass for a number."""

    micros: int


def from_micros(micros: Value, kind: DataType) -> Value:
    return fill("make_timestamptz($0)" if kind == TIMESTAMP else "make_timestamp($0)", kind, micros)


def known_moment(micros: int, kind: DataType) -> Value:
    if kind == DATE:
        return Value(f"(DATE '1970-01-01' + {micros // DAY})", DATE, Known(micros))
    return from_micros(whole(micros), kind)._replace(literal=Known(micros))


def not_a_zone(name: str) -> str:
    return f"'{name:.80}' is not a time zone. Use a name such as UTC or Europe/Paris, or an offset such as +05:30."


def session_zone() -> datetime.tzinfo:
    if (zone := time_zone(MODE.get().zone)) is None:
        raise ConfigurationError(not_a_zone(MODE.get().zone))
    return zone


def duckdb_name(zone: datetime.tzinfo) -> str:
    """DuckDB takes no bare offset, and drops the minutes of UTC+05:30."""
    if (ahead := fixed_offset(zone)) is None:
        return str(zone)
    clock = datetime.datetime.min + datetime.timedelta(microseconds=abs(ahead))
    hours, rest = divmod(ahead, 3600 * SECOND)
    if not rest and -12 <= hours <= 14:  # Arrow knows these names too. Their signs are reversed
        return f"Etc/GMT{-hours:+}" if hours else "UTC"
    return f"GMT{'-' if ahead < 0 else '+'}{clock:%H:%M:%S}".removesuffix(":00")


@in_python(STRING)
def _zone_name(name: str) -> str:
    if (zone := time_zone(name)) is None:
        raise ExecutionError(not_a_zone(name))
    return duckdb_name(zone)


def _resolved(name: Value | None, moment: Value) -> tuple[Value, int | None]:
    """DuckDB's name for a zone, which by default is the session's, and its offset if that is known to be fixed.

    A bad name raises only in a row that has a moment to convert.
    """
    if name is None:
        zone = session_zone()
    elif isinstance(name.literal, str) and (named := time_zone(name.literal)):
        zone = named
    else:
        return _zone_name(fill("CASE WHEN $0 IS NOT NULL THEN $1 END", STRING, moment, name)), None
    return text(duckdb_name(zone)), fixed_offset(zone)


def clocks_change() -> bool:
    return fixed_offset(session_zone()) is None


def local_time(instant: Value, zone: Value | None = None) -> Value:
    name, ahead = _resolved(zone, instant)
    if ahead is None:
        return fill("timezone($1, $0)", LOCAL, instant, name)
    return fill(f"make_timestamp(epoch_us($0){f' + {ahead}' if ahead else ''})", LOCAL, instant)


def instant(local: Value, zone: Value | None = None, near: Value | None = None) -> Value:
    """The instant of a date's midnight or of a local time.

    A time that occurs twice gets the offset of the instant `near`, or else the earlier one, as in Java.
    """
    name, ahead = _resolved(zone, local)
    if ahead is not None:
        return fill(f"make_timestamptz(epoch_us($0){f' - {ahead}' if ahead else ''})", TIMESTAMP, local)
    if isinstance(local.literal, Known) and zone is None and near is None:
        return known_moment(instant_of(local.literal.micros, session_zone()), TIMESTAMP)
    local = fill("CAST($0 AS TIMESTAMP)", LOCAL, local) if local.type == DATE else local
    # DuckDB's own conversion takes the later of two instants. So the offset of the day before is tried first.
    guess, otherwise = _WITH_OFFSET_AT.format(f"make_timestamptz(epoch_us($0) - {DAY})"), "timezone($1, $0)"
    if near is not None:
        guess, otherwise = _WITH_OFFSET_AT.format("$2"), _IF_RIGHT.format(guess, otherwise)

    def checked(local: Value, name: Value, near: Value) -> Value:
        first = fill(guess, TIMESTAMP, local, name, near)
        return fill(_IF_RIGHT.format("$2", otherwise), TIMESTAMP, local, name, first, isolate=True)

    return composed(checked, local, name, near or NULL)


def converted(value: Value, target: DataType) -> Value:
    """A date, local time or instant as another of those, in the session's zone."""
    if value.type == target:
        return value
    if target == TIMESTAMP:
        return instant(value)
    value = local_time(value) if value.type == TIMESTAMP else value
    return value if value.type == target else fill(f"CAST($0 AS {type_sql(target)})", target, value)


def with_local_literals(values: Sequence[Value]) -> list[Value]:
    """Operands to compare. Timestamp literals become local times beside those, so that a column can stay bare.

    DuckDB skips row groups only by a bare column. Away from a change of the clocks, the order is the same.
    """
    kinds = {value.type for value in values}
    if TIMESTAMP not in kinds or not kinds & {DATE, LOCAL} or not kinds <= {*MOMENTS, VOID}:
        return list(values)
    result, zone = [], session_zone()
    for value in values:
        if value.type == TIMESTAMP:
            if not isinstance(value.literal, Known):
                return list(values)
            offsets = {offset_at(value.literal.micros + days * DAY, zone) for days in (-2, 0, 2)}
            if len(offsets) > 1:
                return list(values)
            value = known_moment(value.literal.micros + min(offsets), LOCAL)
        result.append(value)
    return result
