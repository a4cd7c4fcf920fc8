"""Numbers and dates as people and spreadsheets spell them in CSV: what each value shows, and what a column then is."""

import enum
import re
from typing import NamedTuple

from coconino import types
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_text


class Seen(enum.IntFlag):
    """The kinds of value in a column."""

    INT = enum.auto()
    LONG = enum.auto()
    HUGE = enum.auto()
    DOUBLE = enum.auto()
    BOOLEAN = enum.auto()
    DATE = enum.auto()
    TIMESTAMP = enum.auto()
    TEXT = enum.auto()
    UNEXPECTED = enum.auto()  # unlike the first values, so the column needs a closer look
    POINT = enum.auto()  # a number that shows the decimal mark to be a point
    COMMA = enum.auto()
    ONE_POINT = enum.auto()  # one such as 1.234, whose mark may also group digits
    ONE_COMMA = enum.auto()
    DRESSED = enum.auto()  # one with grouped digits or a typographic minus
    ODD = enum.auto()  # (12), 12- or full-width digits, which may be numbers or labels
    MISSING = enum.auto()  # a mark such as NA, which among numbers or dates can only mean that there is no value
    PLACEHOLDER = enum.auto()  # one such as a dash, which may also mean zero
    NOT_DAY_FIRST = enum.auto()  # no date in the first of its spelling's two orders, or in the only one
    NOT_MONTH_FIRST = enum.auto()


class Inferred(NamedTuple):
    """The type that a column's values suggest, and how to convert them."""

    data_type: types.DataType = types.StringType()
    sql: str | None = None  # for a conversion other than the type's usual one
    doubt: str | None = None  # a warning if the column stays text, which loses nothing, and else an error
    has_marks: bool = False  # whether those for missing values are to be NULL


NUMBER = re.compile(r"\s*[-+\u2212]?[.,]*\d[\d.,'\xa0\u202f]*([eE][-+]?\d+)?\s*")
WHOLE = r"[-+]?(0|[1-9]\d*)"  # a leading zero, as in a postcode, makes text
MISSING = r"(?i:n\.?/?a\.?|null|#n/a|#[a-z/0]+[!?]|\\n)"
PLACEHOLDER = "(?i:[-\u2013\u2014.?*]+|n\\.?d\\.?|none|nil|missing|unknown)"
MARKS = {MISSING: Seen.MISSING, PLACEHOLDER: Seen.PLACEHOLDER}
_MINUS, _GAPS = "\u2212", "\u00a0\u202f'\u2019"  # plain spaces also group the digits of telephone numbers
_SIGN, _LEAD = f"[-+{_MINUS}]?", r"[1-9]\d?\d?"
_DECIMAL_MARKS = {".": Seen.POINT, ",": Seen.COMMA}
_NUMBERS = Seen.INT | Seen.LONG | Seen.HUGE | Seen.DOUBLE
_SPELLINGS = Seen.POINT | Seen.COMMA | Seen.ONE_POINT | Seen.ONE_COMMA | Seen.DRESSED | Seen.ODD


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {quote_text(f' *(?:{pattern}) *')})"


def spelt_number_sql(value: str) -> str:
    """SQL for the `Seen` flags of a value that is not a plain number, boolean or date."""

    def grouped(marks: str) -> str:
        return rf"{_SIGN}{_LEAD}([{marks}]\d{{3}}){{1,5}}"

    digits = rf"{_SIGN}(0|[1-9]\d{{0,17}})"
    size = f"CASE WHEN length(regexp_replace({value}, '\\D', '', 'g')) > 9 THEN {Seen.LONG:d} ELSE {Seen.INT:d} END"
    cases = {
        r"\d{1,3}(\.(1\d\d|2[0-5]\d)){3}": f"{Seen.TEXT:d}",  # an IP address
        rf"{_SIGN}{_LEAD},\d{{3}}": f"{Seen.ONE_COMMA:d} | {Seen.DRESSED:d} * contains({value}, '{_MINUS}')::INT",
        rf"{_MINUS}{_LEAD}\.\d{{3}}": f"{Seen.ONE_POINT | Seen.DRESSED:d}",
        rf"{WHOLE},\d+": f"{Seen.DOUBLE | Seen.COMMA:d}",
        rf"({digits}|{grouped(',' + _GAPS)})\.\d+": f"{Seen.DOUBLE | Seen.POINT | Seen.DRESSED:d}",
        rf"({digits}|{grouped('.' + _GAPS)}),\d+": f"{Seen.DOUBLE | Seen.COMMA | Seen.DRESSED:d}",
        rf"{digits}|{grouped(_GAPS)}": f"{size} | {Seen.DRESSED:d}",
        grouped(","): f"{size} | {Seen.POINT | Seen.DRESSED:d}",
        grouped("."): f"{size} | {Seen.COMMA | Seen.DRESSED:d}",
        "\\(\\d[\\d.,]*\\)|\\d[\\d.,]*-|\uff0d?[\uff10-\uff19][\uff10-\uff19\uff0c\uff0e]*": f"{Seen.ODD:d}",
        **{pattern: f"{seen:d}" for pattern, seen in MARKS.items()},
    }
    listed = " ".join(f"WHEN {matches(value, pattern)} THEN {seen}" for pattern, seen in cases.items())
    is_other = f"NOT {matches(value, '|'.join(cases))}"  # just one test for ordinary text
    return f"CASE WHEN {is_other} THEN {Seen.TEXT:d} {listed} END"


def is_numeric(seen: Seen) -> bool:
    return bool(seen) and seen in _NUMBERS | _SPELLINGS


class Numbers(NamedTuple):
    """How a table's numbers are read."""

    separator: str
    stated: str  # the decimal mark, if an option gives it
    ungroups: bool  # whether 1,234.5 becomes a number, which it does not in Spark
    shown: Seen  # by all the columns of numbers

    def _mark(self, seen: Seen) -> str | None:
        """The decimal mark of a column, unless that is in doubt. Between commas, "1,2" may be a list."""
        own = [mark for mark, proof in _DECIMAL_MARKS.items() if proof in seen]
        if self.stated or own:
            mark = self.stated or own[0]
            return mark if own in ([], [mark]) and (self.stated or mark != self.separator) else None
        others = self.shown & (Seen.POINT | Seen.COMMA)
        if Seen.ONE_COMMA not in seen:
            return None if Seen.ONE_POINT in seen and Seen.COMMA in others and self.separator != "," else "."
        if self.separator == ",":
            return "." if others == Seen.POINT else None
        return "," if others == Seen.COMMA and Seen.ONE_POINT not in seen else None

    def inferred(self, value: str, seen: Seen) -> Inferred:
        if Seen.ODD in seen:
            return Inferred(doubt="stays text, because it has numbers such as (12) or 12-, or in full-width digits")
        advice = "Set the option decimalMark to '.' or ',' to read it as numbers"
        if (mark := self._mark(seen)) is None:
            return Inferred(
                doubt=f"stays text, because its points or commas may mark fractions or group digits. {advice}"
            )
        fraction, group = (Seen.ONE_POINT, Seen.ONE_COMMA) if mark == "." else (Seen.ONE_COMMA, Seen.ONE_POINT)
        is_dressed = bool(seen & (Seen.DRESSED | group))
        if is_dressed and not (self.ungroups or self.stated):
            return Inferred(doubt=f"stays text, because its numbers have grouped digits or a {_MINUS} sign. {advice}")
        data_type: types.DataType = types.IntegerType()
        if seen & (Seen.DOUBLE | fraction):
            data_type = types.DoubleType()
        elif seen & (Seen.HUGE | Seen.LONG):
            data_type = types.DecimalType(38, 0) if Seen.HUGE in seen else types.LongType()
        if is_dressed:
            value = f"""translate({value}, {quote_text(_MINUS + mark + ".,".replace(mark, "") + _GAPS)}, '-.')"""
        elif mark == ",":
            value = f"replace({value}, ',', '.')"
        elif self.separator == ";" and Seen.ONE_POINT in seen and not (self.stated or Seen.POINT in self.shown):
            cause = "may hold fractions, or numbers over a thousand. Set the option decimalMark to '.' or ','"
            return Inferred(data_type, doubt=cause)
        else:
            return Inferred(data_type)
        return Inferred(data_type, f"TRY_CAST({value} AS {type_sql(data_type)})")


_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_TIME = r"( \d\d?:\d\d(:\d\d(\.\d+)?)?( [AaPp][Mm])?)?"
_TIMES = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")


class DateSpelling(NamedTuple):
    """A way to write dates other than ISO 8601: a pattern that finds it, and the formats that parse it."""

    pattern: str
    formats: tuple[str, ...]  # none if the century is missing
    swapped: tuple[str, ...] = ()  # with the month first, where digits alone do not tell

    def _parsed(self, value: str, formats: tuple[str, ...]) -> str:
        return f"try_strptime(trim({value}), {[day + time for time in _TIMES for day in formats]})"

    def seen_sql(self, value: str) -> str:
        flags = f"CASE WHEN contains({value}, ':') THEN {Seen.TIMESTAMP:d} ELSE {Seen.DATE:d} END"
        for formats, unfit in ((self.formats, Seen.NOT_DAY_FIRST), (self.swapped, Seen.NOT_MONTH_FIRST)):
            flags += f" | {unfit:d}" + (f" * ({self._parsed(value, formats)} IS NULL)::INT" if formats else "")
        is_alike = matches(value, self.pattern + _TIME)
        marks = " ".join(f"WHEN {matches(value, pattern)} THEN {seen:d}" for pattern, seen in MARKS.items())
        return f"CASE WHEN {value} IS NULL THEN 0 WHEN {is_alike} THEN {flags} {marks} ELSE {Seen.TEXT:d} END"

    def inferred(self, value: str, seen: Seen, prefers_date: bool) -> Inferred:
        option = "timestampFormat" if Seen.TIMESTAMP in seen else "dateFormat"
        orders = ((self.formats, Seen.NOT_DAY_FIRST), (self.swapped, Seen.NOT_MONTH_FIRST))
        fitting = [formats for formats, unfit in orders if unfit not in seen]
        if len(fitting) == 1 and Seen.TEXT not in seen:
            data_type = types.DateType() if prefers_date and Seen.TIMESTAMP not in seen else types.TimestampType()
            return Inferred(data_type, f"CAST({self._parsed(value, fitting[0])} AS {type_sql(data_type)})")
        if not self.formats:
            cause = "its years have no century"
        elif Seen.TEXT in seen or not fitting:
            return Inferred(doubt="stays text, because its values are not all dates in one spelling")
        else:
            cause = "either the day or the month may come first"
        return Inferred(doubt=f"stays text, because {cause}. To read dates, give their pattern in the option {option}")


_DATES = [
    *(DateSpelling(rf"\d\d?[{c}]\d\d?[{c}][12]\d{{3}}", (f"%d{c}%m{c}%Y",), (f"%m{c}%d{c}%Y",)) for c in "/.-"),
    DateSpelling(r"(19|20)\d\d/\d\d?/\d\d?", ("%Y/%m/%d",)),
    DateSpelling(r"(19|20)\d\d\.\d\d\.\d\d", ("%Y.%m.%d",)),  # 2024.1.2 is more often a version
    *(DateSpelling(rf"\d\d?{c}{_MONTH}{c}\d{{4}}", (f"%d{c}%b{c}%Y", f"%d{c}%B{c}%Y")) for c in " -"),
    DateSpelling(rf"{_MONTH} \d\d?, \d{{4}}", ("%b %d, %Y", "%B %d, %Y")),
    DateSpelling(rf"(\d\d?/\d\d?/|\d\d?-{_MONTH}-)\d\d", ()),
]


def date_spelling(first: str) -> DateSpelling | None:
    """The spelling, other than ISO 8601, of a column with this first value."""
    if not re.match(r"\w+[-/. ]\w+,?[-/. ]\d", first := first.strip()):
        return None  # before any pattern is compiled
    return next((each for each in _DATES if re.fullmatch(each.pattern + _TIME, first)), None)
