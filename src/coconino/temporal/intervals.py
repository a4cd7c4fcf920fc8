"""Intervals to and from text: literals, and casts."""

import re
from fractions import Fraction

from coconino.errors import ParseException
from coconino.temporal.calendar import DAY, HOUR, MINUTE, SECOND
from coconino.temporal.moments import BLANKS
from coconino.types import AnsiIntervalType, YearMonthIntervalType, interval_type

# The months or microseconds in one of each field, and the mark before it in text.
_SIZES = {"year": 12, "month": 1, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_MARKS = {"month": "-", "hour": " ", "minute": ":", "second": ":"}
# A literal's units: the field that each counts as, and its size.
UNITS = {name: (name, size) for name, size in _SIZES.items()}
UNITS |= {"week": ("day", 7 * DAY), "millisecond": ("second", 1000), "microsecond": ("second", 1)}
_AMOUNT_AND_UNIT = re.compile(r"\s*+([+-]?)\s*+(\d{1,19}(?:\.\d{0,9})?|\.\d{1,9})\s+([a-z]+?)s?(?:\s+|$)", re.ASCII)


def smallest_field(data_type: AnsiIntervalType) -> int:
    """The months or microseconds in one of the type's last field."""
    return _SIZES[data_type.field_names[-1]]


def _fits(amount: int, data_type: AnsiIntervalType) -> bool:
    bound = 2**31 if isinstance(data_type, YearMonthIntervalType) else 2**63
    return -bound <= amount < bound


def interval_text(amount: int, data_type: AnsiIntervalType) -> str:
    rest, written = abs(amount), ""
    for name in data_type.field_names:
        count, rest = divmod(rest, _SIZES[name])
        written += _MARKS[name] if written else ""
        written += f"{count:02}" if _SIZES[name] in (HOUR, MINUTE, SECOND) else str(count)
        if name == "second" and rest:
            written += f".{rest:06}".rstrip("0")
    return f"INTERVAL '{'-' if amount < 0 else ''}{written}' {_span(data_type).upper()}"


def _span(data_type: AnsiIntervalType) -> str:
    return data_type.simpleString().removeprefix("interval ")


def read_interval(text: str, data_type: AnsiIntervalType) -> int | None:
    """The amount in `1 12` or `INTERVAL '1 12' DAY TO HOUR`. None unless the text has just the type's fields."""
    names = data_type.field_names
    text = text.strip(BLANKS)
    is_negative = False
    span = _span(data_type).replace(" ", r"\s+")
    if whole := re.fullmatch(rf"interval\s+([+-]?)'([^']*)'\s+{span}", text, re.ASCII | re.IGNORECASE):
        text, is_negative = whole[2], whole[1] == "-"
    later = "".join(rf"{_MARKS[name]}(\d{{1,2}})" for name in names[1:])
    fraction = r"(?:\.(\d{1,9}))?" if names[-1] == "second" else "()"
    if not (found := re.fullmatch(rf"([+-]?)(\d{{1,19}}){later}{fraction}", text, re.ASCII)):
        return None
    sign, *counts, digits = found.groups()
    parts = [int(count) * _SIZES[name] for count, name in zip(counts, names)]
    if any(part >= _SIZES[larger] for part, larger in zip(parts[1:], names)):
        return None
    amount = sum(parts) + int((digits or "")[:6].ljust(6, "0"))
    amount = -amount if is_negative != (sign == "-") else amount
    return amount if _fits(amount, data_type) else None


def read_literal(value: str, unit: str) -> tuple[int, AnsiIntervalType]:
    """A literal's amount and type. `unit` is one unit, a range of fields, or empty if the value names its units."""
    text = f"{value} {unit}".strip()
    first, _, last = unit.lower().partition(" to ")
    if last:
        data_type = interval_type(first, last) if first != last else None
        amount = read_interval(value, data_type) if data_type else None
    else:
        amount, data_type = _sum_of_units(text.lower().removeprefix("interval "))
    if data_type is None or amount is None or not _fits(amount, data_type):
        raise ParseException(
            f"INTERVAL {text:.80} is not valid. Write years and months, or else weeks to microseconds, "
            "as in INTERVAL 1 DAY 2.5 SECONDS or INTERVAL '1 12:30' DAY TO MINUTE."
        )
    return amount, data_type


def _sum_of_units(text: str) -> tuple[int | None, AnsiIntervalType | None]:
    amount, fields, position = 0, [], 0
    while found := _AMOUNT_AND_UNIT.match(text, position):
        sign, number, unit = found.groups()
        if unit not in UNITS or ("." in number and unit != "second"):
            break
        amount += int(Fraction(sign + number) * UNITS[unit][1])
        fields.append(UNITS[unit][0])
        position = found.end()
    if not fields or position < len(text):
        return None, None
    fields.sort(key=list(_SIZES).index)
    return amount, interval_type(fields[0], fields[-1])
