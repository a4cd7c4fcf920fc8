"""Java's patterns for dates, such as `yyyy-MM-dd`, as Spark writes and reads them: in English, and strictly."""

import datetime
import functools
import itertools
import re
from typing import NamedTuple

from coconino.errors import AnalysisException
from coconino.temporal.calendar import DAY, SECOND, days_of, micros_of, split
from coconino.temporal.moments import year_text
from coconino.temporal.zones import instant_of, offset_at, time_zone

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ORDINALS = ("1st", "2nd", "3rd", "4th")
_TOKEN = re.compile(r"'((?:[^']|'')*+)'|([A-Za-z])\2*|.", re.DOTALL)
# The numbers of times that each letter may stand.
_COUNTS = {
    **dict.fromkeys("dHhKkms", (1, 2)),
    **dict.fromkeys("MLEQq", (1, 2, 3, 4)),
    **dict.fromkeys("XxZ", (1, 2, 3, 4, 5)),
    **{"y": range(1, 7), "S": range(1, 10), "D": (1, 2, 3), "a": (1,), "F": (1,), "O": (1, 4), "V": (2,)},
}
_ONLY_WRITTEN = "EFQqV"
_OFFSETS = {1: r"\d\d(?:\d\d)?+", 2: r"\d{4}", 3: r"\d\d:\d\d", 4: r"\d{4}(?:\d\d)?+", 5: r"\d\d:\d\d(?::\d\d)?+"}


class Piece(NamedTuple):
    """A run of one letter, a bracket around an optional part, or else plain text."""

    letter: str
    text: str

    @property
    def is_number(self) -> bool:
        return self.letter in tuple("ydDHhKkmsS") or (self.letter == "M" and len(self.text) < 3)


@functools.lru_cache(maxsize=256)
def pieces_of(pattern: str, to_read: bool) -> tuple[Piece, ...]:
    pieces, depth = [], 0
    for found in _TOKEN.finditer(pattern):
        token, letter = found[0], found[2]
        depth += {"[": 1, "]": -1}.get(token, 0)
        if letter and len(token) in _COUNTS.get(letter, ()) and not (to_read and letter in _ONLY_WRITTEN):
            pieces.append(Piece("M" if letter == "L" else letter, token))
        elif letter or token in "{}#'" or depth < 0:
            raise AnalysisException(
                f"The embedded engine cannot {'read' if to_read else 'write'} '{token}' in the date format "
                f"{pattern:.80}. Put plain text in single quotes, and use XXX for a zone."
            )
        elif token in "[]":
            pieces.append(Piece(token, ""))
        else:
            pieces.append(Piece("", token if found[1] is None else found[1].replace("''", "'") or "'"))
    return (*pieces, *[Piece("]", "")] * depth)


def written(instant: int, pattern: str, zone_name: str) -> str:
    """An instant as text, by a pattern and in a zone."""
    zone = time_zone(zone_name)
    assert zone is not None
    ahead = offset_at(instant, zone)
    year, fields = split(instant + ahead)
    result = ""
    for letter, text in pieces_of(pattern, False):
        if letter == "y":
            result += f"{abs(year) % 100:02}" if len(text) == 2 else year_text(year, len(text))
        elif letter == "V":
            result += _zone_id(zone_name, zone, ahead // SECOND)
        elif letter in tuple("XxZO"):
            result += _offset_text(ahead // SECOND, letter, len(text))
        else:
            result += _field_text(fields, letter, len(text)) if letter.isalpha() else text
    return result


def _zone_id(name: str, zone: datetime.tzinfo, ahead: int) -> str:
    """Java's own spelling of a zone's name."""
    if not isinstance(zone, datetime.timezone):
        return str(zone)
    prefix = re.split("[+-]", name)[0]
    if not ahead:
        return prefix or "Z"
    return (prefix if prefix != name else "") + _offset_text(ahead, "X", 5)


def _field_text(fields: datetime.datetime, letter: str, count: int) -> str:
    quarter, hour = (fields.month + 2) // 3, fields.hour
    if letter == "E" or (letter == "M" and count > 2):
        name = MONTHS[fields.month - 1] if letter == "M" else _WEEKDAYS[fields.weekday()]
        return name if count == 4 else name[:3]
    if letter in "Qq" and count > 2:
        return f"Q{quarter}" if count == 3 else f"{_ORDINALS[quarter - 1]} quarter"
    if letter == "a":
        return "AM" if hour < 12 else "PM"
    if letter == "S":
        return f"{fields.microsecond:06}000"[:count]
    numbers = {"Q": quarter, "q": quarter, "M": fields.month, "d": fields.day, "D": fields.timetuple().tm_yday}
    numbers |= {"H": hour, "k": hour or 24, "K": hour % 12, "h": hour % 12 or 12}
    numbers |= {"m": fields.minute, "s": fields.second, "F": (fields.day - 1) % 7 + 1}
    return f"{numbers[letter]:0{count}}"


def _offset_text(ahead: int, letter: str, count: int) -> str:
    """An offset of so many seconds ahead of UTC, for a run of X, x, Z or O."""
    sign = "-" if ahead < 0 else "+"
    hours, rest = divmod(abs(ahead), 3600)
    minutes, seconds = divmod(rest, 60)
    if letter == "O" or (letter, count) == ("Z", 4):
        clock = f"{sign}{hours:0{min(count, 2)}}" + (f":{minutes:02}" if count == 4 or minutes or seconds else "")
        return "GMT" + (clock if ahead else "") + (f":{seconds:02}" if seconds else "")
    letter, count = _as_x(letter, count)
    if letter == "X" and not ahead:
        return "Z"
    parts = [hours]
    if count > 1 or minutes:
        parts.append(minutes)
    if count > 3 and seconds:
        parts.append(seconds)
    return sign + (":" if count in (3, 5) else "").join(f"{part:02}" for part in parts)


def _as_x(letter: str, count: int) -> tuple[str, int]:
    """The form of X or x that a run of Z is another spelling of. Any other run stays."""
    if letter != "Z":
        return letter, count
    return ("X", 5) if count == 5 else ("x", 2)


def _fixed_width(piece: Piece) -> int:
    """The digits of a number that always has that many, or else 0."""
    is_fixed = piece.text in ("S", "DDD") or (len(piece.text) == 2 and piece.letter not in "DS")
    return len(piece.text) if piece.is_number and is_fixed else 0


def _form(piece: Piece, following: tuple[Piece, ...]) -> str:
    """A regular expression for a run of letters. Java never goes back to try another reading."""
    letter, count = piece.letter, len(piece.text)
    if width := _fixed_width(piece):
        return rf"\d{{{width}}}"
    if letter == "S":
        return rf"\d{{1,{count}}}+"
    if piece.is_number:  # it leaves enough digits for the numbers of fixed width right after it
        reserved = sum(itertools.takewhile(bool, map(_fixed_width, following)))
        digits = rf"\d{{{count}}}|\+\d{{{count + 1},19}}" if count > 3 else rf"\d{{{count},19}}"
        negative = rf"|-(?!0+(?!\d))\d{{{count},19}}" if letter == "y" else ""
        return rf"(?:{digits}{negative})(?=\d{{{reserved}}}(?!\d))"
    if letter == "M":
        return "|".join(name[: 3 if count == 3 else None] for name in MONTHS)
    if letter == "a":
        return "AM|PM"
    if (letter, count) == ("O", 1):
        return r"GMT(?:[+-]\d\d?+(?::\d\d){0,2}+)?+"
    if letter in "ZO" and count == 4:
        return rf"GMT(?:[+-]{_OFFSETS[5]})?+"
    letter, count = _as_x(letter, count)
    return f"{'Z|' if letter == 'X' else ''}[+-]{_OFFSETS[count]}"


@functools.lru_cache(maxsize=256)
def _reader(pattern: str) -> tuple[re.Pattern[str], list[Piece]]:
    """A regular expression, and the piece for each of its groups."""
    pieces, forms = pieces_of(pattern, True), []
    for index, piece in enumerate(pieces):
        if piece.letter.isalpha():
            forms.append(f"({_form(piece, pieces[index + 1 :])})")
        else:
            forms.append({"[": "(?>(?:", "]": ")?)"}.get(piece.letter) or re.escape(piece.text))
    return re.compile("".join(forms), re.ASCII | re.IGNORECASE), [each for each in pieces if each.letter.isalpha()]


def read(text: str, pattern: str, zone: datetime.tzinfo | None) -> int | None:
    """Microseconds since 1970, or None. Without `zone` the result is a local time, and the text's zone is dropped."""
    form, pieces = _reader(pattern)
    if not (found := form.fullmatch(text)):
        return None
    fields: dict[str, int] = {}
    for piece, word in zip(pieces, found.groups()):
        if word is None:
            continue
        if piece.letter in "XxZO":
            if (own_zone := time_zone(word.upper())) is None:
                return None
            zone = own_zone if zone else None
            continue
        number = _number(piece, word)
        if fields.setdefault(piece.letter, number) != number:  # a field that stands twice must agree
            return None
    days, hour = _days(fields), _hour(fields)
    if days is None or hour is None:
        return None
    clock = micros_of(hour, fields.get("m", 0), fields.get("s", 0), f"{fields.get('S', 0):09}")
    return None if clock is None else instant_of(days * DAY + clock, zone or datetime.UTC)


def _number(piece: Piece, word: str) -> int:
    if piece.letter == "a":
        return 12 if word.upper() == "PM" else 0
    if not piece.is_number:
        return [name[:3] for name in MONTHS].index(word[:3].title()) + 1
    return int(word.ljust(9, "0")) if piece.letter == "S" else int(word) + (2000 if piece.text == "yy" else 0)


def _days(fields: dict[str, int]) -> int | None:
    year = fields.get("y", 1970)
    if "D" not in fields:
        return days_of(year, fields.get("M", 1), fields.get("d", 1))
    if (first := days_of(year, 1, 1)) is None or fields["D"] > 366:
        return None
    days = first + fields["D"] - 1
    found_year, day = split(days * DAY)
    agrees = (found_year, day.month, day.day) == (year, fields.get("M", day.month), fields.get("d", day.day))
    return days if agrees else None


def _hour(fields: dict[str, int]) -> int | None:
    """The hour of the day from the fields H, k, K, h and a. None if one is out of range, or if two disagree."""
    ranges = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}
    if any(fields[letter] not in ranges[letter] for letter in fields.keys() & ranges):
        return None
    whole = {fields[letter] % 24 for letter in fields.keys() & "Hk"}
    half = {fields[letter] % 12 for letter in fields.keys() & "Kh"} | {hour % 12 for hour in whole}
    start = {fields[letter] for letter in fields.keys() & "a"} | {hour // 12 * 12 for hour in whole}
    return None if len(half) > 1 or len(start) > 1 else sum(half) + sum(start)
