"""Which of a CSV file's first rows is its header.

A wrong choice loses a row or garbles the names. So a row is passed over as a title, or taken for data, only on
evidence. Without enough of it, the error names the doubt and the option that settles it.
"""

import itertools
import re

from coconino.errors import shorten
from coconino.formats.csv.geometry import reader_of
from coconino.formats.csv.spellings import MISSING, NUMBER, PLACEHOLDER, date_spelling
from coconino.formats.file_scan import BadFile

Row = list[str]

_MOST_TITLES, _ROWS_SAMPLED = 10, 50
_NO_VALUE = re.compile(rf"(?i){MISSING}|{PLACEHOLDER}|nan|[-+]?inf(inity)?|")
_YEAR = re.compile(r"(18|19|20|21)\d\d")
_FENCE = re.compile(r"```\w*")  # above a table that was copied from Markdown
_WORD = "word"


class HeaderInDoubt(BadFile):
    """The first rows could be read in two ways. The text names the option that settles it."""


def _content(cell: str) -> str | None:
    """What a cell holds, or None if it has no value."""
    if _NO_VALUE.fullmatch(cell := cell.strip()):
        return None
    if NUMBER.fullmatch(cell) and not date_spelling(cell):
        return "number"
    if re.match(r"\d{4}-\d\d?-\d", cell) or date_spelling(cell):
        return "date"
    if cell.lower() in ("true", "false"):
        return "boolean"
    if reader_of(cell):
        return "geometry"
    return _WORD


def _column(rows: list[Row], position: int) -> list[str]:
    return [row[position].strip() for row in rows[:_ROWS_SAMPLED] if position < len(row) and _content(row[position])]


def _names_above_values(row: Row, below: list[Row]) -> int:
    """How many of the row's cells are words above a column that has values, but no words."""
    columns = (_column(below, position) for position, cell in enumerate(row) if _content(cell) == _WORD)
    return sum(bool(column) and _WORD not in map(_content, column) for column in columns)


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def _may_be_title(row: Row) -> bool:
    filled = [cell for cell in row if cell.strip()]
    return not _is_filled(row[1:]) or (2 * len(filled) <= len(row) > 2 and not any(map(NUMBER.fullmatch, filled)))


def _may_be_header(row: Row, below: list[Row]) -> bool:
    """Whether a row has two names or more, none of which is also a value below it.

    The first and the last may be missing.
    """
    names = [cell.strip() for cell in row]
    named = [name for name in names if name]
    is_repeated = any(name in _column(below, position) for position, name in enumerate(names))
    are_names = all(_content(name) in (_WORD, None) or _YEAR.fullmatch(name) for name in named)
    is_all_years = all(map(_YEAR.fullmatch, named))
    return len(named) > 1 and all(names[1:-1]) and are_names and not is_repeated and not is_all_years


def title_rows(rows: list[Row], separator: str, skipped: int) -> int:
    """How many rows stand above the header. `skipped` lines came before these."""
    count = sum(1 for _ in itertools.takewhile(_may_be_title, rows[:_MOST_TITLES]))
    titles = list(filter(_is_filled, rows[:count]))
    if not titles:
        return count
    first = rows.index(titles[0])
    if count == len(rows) or _may_be_title(header := rows[count]):
        return first  # a table of one column, or a sparse one
    below = list(filter(_is_filled, rows[count + 1 :]))
    is_narrow = len(titles[0]) < len(header)  # as a header, it would leave fields over
    is_phrase = any(len(cell.split()) > 2 or _FENCE.fullmatch(cell) for cell in titles[0])
    is_set_apart = not _is_filled(rows[count - 1]) and all(map(_is_filled, rows[count + 1 : count + 2]))
    may_be_header, names = _may_be_header(header, below), _names_above_values(header, below)
    # A row of data may have a word among numbers, so one sign is not enough. Nor do the titles' looks prove a header
    # where the rows that would be passed over have values.
    signs = is_narrow + is_phrase + is_set_apart + min(names, 2)
    has_values = any(_content(cell) not in (_WORD, None) for row in titles[1:] for cell in row)
    if may_be_header and signs > 1 and (names or not has_values) and (names or is_set_apart or is_phrase):
        return count
    # Years in the next row, as in `alice,1990`, are too common in data to raise a doubt.
    is_all_words = may_be_header and "number" not in map(_content, header)
    if is_narrow or not (is_all_words or is_phrase or is_set_apart or names > 1):
        return first
    raise HeaderInDoubt(
        f"line {skipped + first + 1} may be the header or a title above it: {shorten(separator.join(titles[0]), 80)}. "
        f"Set the option skipRows to {skipped} if it is the header, or to {skipped + count} if that is "
        f"{shorten(separator.join(header), 80)}"
    )


def is_data(row: Row, below: list[Row], separator: str) -> bool:
    """Whether a first row is data, when no option says. A header may have years or dates above numbers."""
    has_value = any(re.fullmatch(r"\s*-?\d+[.,]\d+\s*", cell) or reader_of(cell) for cell in row)
    if has_value or all(map(NUMBER.fullmatch, row)):
        return True
    alike = []
    for position, cell in enumerate(map(str.strip, row)):
        column = _column(below, position)
        is_heading = _YEAR.fullmatch(cell) and column and not any(map(_YEAR.fullmatch, column))
        if (
            _content(cell) not in (_WORD, None)
            and all(_content(each) == _content(cell) for each in column)
            and not is_heading
        ):
            alike.append(cell)
    if not alike:
        return False
    numbers = [int(cell) for cell in alike if cell.isdecimal() and len(cell) < 5]
    is_series = len(numbers) > 2 and all(b == a + 1 for a, b in itertools.pairwise(numbers))  # such as months
    if not (is_series or any(map(_YEAR.fullmatch, alike)) or _names_above_values(row, below)):
        return True
    raise HeaderInDoubt(
        f"its first row may be the header or data: {shorten(separator.join(row), 80)}. "
        "Set the option header to true or false"
    )
