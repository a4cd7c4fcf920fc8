"""Dates and timestamps to and from text, as in a cast. Text that is not one gives None."""

import datetime
import re

from coconino.temporal.calendar import DAY, days_of, micros_of, split
from coconino.temporal.zones import instant_of, time_zone

BLANKS = "".join(map(chr, range(33))) + "\x7f"  # what Spark trims before it reads a value
_DATE = re.compile(r"([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.ASCII | re.DOTALL)
# A zone can only follow the seconds.
_CLOCK = r"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?+)(?:\.(?P<fraction>\d*+))?+(?P<zone>\D.*)?)?)?"
_TIMESTAMP = re.compile(
    rf"(?P<year>[+-]?\d{{4,6}})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?)(?:[ T]{_CLOCK})?)?)?", re.ASCII | re.DOTALL
)
_TIME = re.compile(rf"(?:T|(?=\d+:)){_CLOCK}", re.ASCII | re.DOTALL)


def read_date(text: str) -> int | None:
    """Days since 1970."""
    found = _DATE.fullmatch(text.strip(BLANKS))
    days = days_of(*(int(each or 1) for each in found.groups())) if found else None
    return days if days is not None and abs(days) < 2**31 - 1 else None


def read_timestamp(text: str, zone: datetime.tzinfo | None) -> int | None:
    """Microseconds since 1970. `zone` is for text that names none.

    Without `zone` the result is a local time, and the text's own zone is dropped.
    """
    text = text.strip(BLANKS)
    if not (found := _TIMESTAMP.fullmatch(text) or (zone and _TIME.fullmatch(text))):
        return None
    parts = found.groupdict()
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    clock = micros_of(hour, minute, second, parts["fraction"] or "")
    own_zone = time_zone(parts["zone"].strip(BLANKS)) if parts["zone"] else zone or datetime.UTC
    if clock is None or own_zone is None:
        return None
    if "year" in parts:
        days = days_of(*(int(parts[name] or 1) for name in ("year", "month", "day")))
    else:
        days = days_of(*datetime.datetime.now(own_zone).timetuple()[:3])
    if days is None:
        return None
    micros = instant_of(days * DAY + clock, own_zone if zone else datetime.UTC)
    return micros if abs(micros) < 2**63 - 1 else None


def year_text(year: int, width: int = 4) -> str:
    """A year, padded to `width`. From a width of four on, Java marks a longer year with a plus."""
    if year < 0:
        return f"-{-year:0{width}}"
    return f"+{year}" if width >= 4 and year >= 10**width else f"{year:0{width}}"


def date_text(days: int) -> str:
    year, fields = split(days * DAY)
    return f"{year_text(year)}-{fields:%m-%d}"


def timestamp_text(local: int) -> str:
    clock = split(local)[1].time().isoformat("microseconds")
    return f"{date_text(local // DAY)} {clock.rstrip('0').rstrip('.')}"
