"""Time zones, by the names that Spark takes."""

import bisect
import datetime
import functools
import itertools
import re
import zoneinfo

from coconino.temporal.calendar import split

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)
_UTC_NAMES = ("Z", "UT", "UTC", "GMT", "Etc/UTC", "Etc/GMT")
_OFFSET = re.compile(r"(?:UTC|GMT|UT)?([+-])(\d\d?(?::\d\d?)?|\d\d?:\d\d:\d\d|\d{4}|\d{6})", re.ASCII)
_REGION = re.compile(r"[A-Z][\w/+-]+", re.ASCII)
# The abbreviations in Java's ZoneId.SHORT_IDS.
_SHORT_NAMES = dict(
    pair.split("=")
    for pair in """
    ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo AST=America/Anchorage
    BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai
    EAT=Africa/Addis_Ababa ECT=Europe/Paris IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo
    MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico
    PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00
    """.split()  # noqa: SIM905
)


@functools.lru_cache(maxsize=1024)
def time_zone(name: str) -> datetime.tzinfo | None:
    """A region such as `Asia/Tokyo` or `JST`, or an offset such as `+09:00` or `GMT+9`. None for any other name."""
    name = _SHORT_NAMES.get(name, name)
    if name in _UTC_NAMES:
        return datetime.UTC
    if found := _OFFSET.fullmatch(name):
        hours, minutes, seconds, *_ = *map(int, re.findall(r"\d\d?", found[2])), 0, 0
        ahead = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
        if max(minutes, seconds) > 59 or ahead > datetime.timedelta(hours=18):
            return None
        return datetime.timezone(ahead if found[1] == "+" else -ahead)
    try:
        return zoneinfo.ZoneInfo(name) if _REGION.fullmatch(name) else None
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def in_utc(moment: datetime.datetime) -> datetime.datetime:
    """A moment in UTC. As in PySpark, a naive one is in this computer's zone."""
    if moment.tzinfo is not None:
        return datetime.datetime.astimezone(moment, datetime.UTC)
    # Before Python 3.12, `astimezone` moves a time that the clocks skip back instead of forward.
    seconds = datetime.datetime.timestamp(moment.replace(microsecond=0))
    return EPOCH + datetime.timedelta(seconds=seconds, microseconds=moment.microsecond)


def fixed_offset(zone: datetime.tzinfo) -> int | None:
    """Microseconds ahead of UTC, if the zone's clocks never change."""
    ahead = zone.utcoffset(None)
    return None if ahead is None else ahead // _MICROSECOND


def offset_at(instant: int, zone: datetime.tzinfo) -> int:
    """Microseconds by which the zone's clocks are ahead of UTC at an instant."""
    moment = split(instant)[1]
    return (zone.fromutc(moment.replace(tzinfo=zone)).replace(tzinfo=None) - moment) // _MICROSECOND


def instant_of(local: int, zone: datetime.tzinfo) -> int:
    """The instant of a local time. As in Java, a skipped or repeated one has the offset from before the change."""
    return local - (zone.utcoffset(split(local)[1]) or datetime.timedelta()) // _MICROSECOND


@functools.lru_cache(maxsize=64)
def changing_hours(zone: datetime.tzinfo) -> frozenset[int]:
    """The hours of the day in which the zone's clocks have skipped or repeated a time, from 1970 on.

    `zoneinfo` lists no changes, so they are found by bisection. None has been undone within five days, and after 2040
    the rules only repeat.
    """

    def offset(second: int) -> int:
        return int((datetime.datetime.fromtimestamp(second, zone).utcoffset() or datetime.timedelta()).total_seconds())

    hours, step = set(), 5 * 86_400
    samples = [(second, offset(second)) for second in range(0, 70 * 365 * 86_400, step)]
    for (start, before), (_, after) in itertools.pairwise(samples):
        if before != after:
            change = start + bisect.bisect(range(start, start + step), False, key=lambda at: offset(at) != before)
            first = change + min(before, after)
            last = change + max(before, after) - 1
            hours |= {hour % 24 for hour in range(first // 3600, last // 3600 + 1)}
    return frozenset(hours)
