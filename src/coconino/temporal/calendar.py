"""The proleptic Gregorian calendar, for any year."""

import datetime

SECOND = 1_000_000  # in microseconds, like the next three
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_EPOCH = datetime.datetime(1970, 1, 1)
_CYCLE_DAYS = 146_097  # dates and weekdays repeat after 400 years


def days_of(year: int, month: int, day: int) -> int | None:
    """Days since 1970, or None if there is no such date."""
    cycles, year = divmod(year - 2000, 400)
    try:
        return (datetime.datetime(2000 + year, month, day) - _EPOCH).days + cycles * _CYCLE_DAYS
    except (ValueError, OverflowError):
        return None


def micros_of(hour: int, minute: int, second: int, fraction: str = "") -> int | None:
    """Microseconds since midnight, or None if there is no such time. `fraction` is the digits after the point."""
    if hour > 23 or minute > 59 or second > 59:
        return None
    return hour * HOUR + minute * MINUTE + second * SECOND + int(fraction[:6].ljust(6, "0"))


def split(micros: int) -> tuple[int, datetime.datetime]:
    """The year, and a datetime with all the other fields. Its own year is moved by whole cycles if it would not fit."""
    cycles = micros // (_CYCLE_DAYS * DAY)
    moved = cycles - min(max(cycles, -4), 4)
    fields = _EPOCH + datetime.timedelta(microseconds=micros - moved * _CYCLE_DAYS * DAY)
    return fields.year + 400 * moved, fields
