"""Rows that people add to a table and that are not data: units below the header, and totals at the end."""

import collections
import functools
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from coconino.config.options import Options
from coconino.errors import shorten
from coconino.formats import text
from coconino.formats.bad_records import mode_of
from coconino.formats.csv.geometry import reader_of
from coconino.formats.csv.layout import ROWS_COMPARED, Layout, plain_lines
from coconino.formats.csv.spellings import MISSING, NUMBER, PLACEHOLDER
from coconino.formats.file_scan import BadFile
from coconino.storage.files import File

OPTION = "dropUnitsAndTotals"
_TAIL, _SMALL = 1 << 13, 1 << 20
_TOTAL = re.compile(
    r"(?i)\s*((grand )?totals?|totale|totaal|sum|summe|suma|somme|gesamt|insgesamt|итого|合計|合计)[:\s]*"
)
# A dash is not among these, because it also stands for "no unit".
_MISSING = re.compile(rf"(?i){MISSING}|(?![-\u2013\u2014]){PLACEHOLDER}|nan|[-+]?inf(inity)?")
_NO_UNIT = re.compile(r"[-\u2013\u2014]*|\(.*\)|\[.*\]")
_FENCE = "```"  # around a table that was copied from Markdown

Row = list[str]


class Note(NamedTuple):
    """A row that is not data, and the lines that it takes."""

    lines: range  # counted from 1
    row: Row


def _numbered(file: File, encoding: str, layout: Layout) -> Iterator[Note]:
    """The rows below the header that hold something."""
    with closing(plain_lines(file, encoding, layout._replace(has_returns=False))) as lines:
        reader, end = layout.dialect.rows(lines), 0
        for position, row in enumerate(reader):
            start, end = end + 1, reader.line_num
            if position >= layout.skipped and any(map(str.strip, row)):
                yield Note(range(start, end + 1), row)


def _is_units(first: Row, below: list[Row], null: str | None) -> bool:
    """Whether a first row gives units: it has words above nothing but numbers, and no value of its own.

    A record with missing values would have a name.
    """
    if any(re.match(r"\W*\d", cell) or reader_of(cell) for cell in first) or len(first) < 2 or len(below) < 2:
        return False
    units, others = set(), []
    for position, cell in enumerate(map(str.strip, first)):
        values = [row[position] for row in below if position < len(row) and row[position].strip()]
        if not values or not all(map(NUMBER.fullmatch, values)):
            others.append(cell)
        elif cell and cell != null and not _MISSING.fullmatch(cell):
            units.add(cell)
    return bool(units) and (len(units) > 1 or all(map(_NO_UNIT.fullmatch, others)))


def _last_row(file: File, encoding: str, layout: Layout) -> Row:
    """A quick guess. The end of a large compressed file would take a pass to find, and no spreadsheet saves one."""
    if text.is_compressed(file.path):
        with text.open_utf8(file, encoding) as stream:
            whole = stream.read(_SMALL)
        tail = whole[-_TAIL:].decode(errors="ignore") if len(whole) < _SMALL else ""
    else:
        start = max(file.size - _TAIL, 0) // 4 * 4  # at a character's start, also in UTF-16
        tail = file.read(start, file.size - start).decode(encoding, "ignore")
    rows: Iterator[Row] = (next(layout.dialect.rows([line]), []) for line in reversed(tail.splitlines()))
    return next((row for row in rows if any(map(str.strip, row))), [])


def _value(cell: str, mark: str) -> float:
    try:
        return float(re.sub(rf"[^-\deE{mark}]", "", cell.replace("\u2212", "-")).replace(mark, "."))
    except ValueError:
        return 0.0


def _is_totals(last: Row, rows: Iterator[Note]) -> bool:
    """At least half of its numbers are the sums of their columns, give or take rounding, with either decimal mark."""
    positions = [position for position, cell in enumerate(last) if NUMBER.fullmatch(cell)]
    sums = dict.fromkeys(itertools.product(positions, ".,"), 0.0)
    count = 0
    for _, row in rows:
        count += 1
        for position, mark in sums:
            sums[position, mark] += _value(row[position], mark) if position < len(row) else 0
    summed = {
        position
        for (position, mark), both in sums.items()
        if (own := _value(last[position], mark)) and math.isclose(both - own, own, rel_tol=1e-3)
    }
    return count > 2 and bool(summed) and 2 * len(summed) >= len(positions)


def notes_in(file: File, layout: Layout, head: list[Row], options: Options) -> list[Note]:
    """The rows to leave out, given the first rows. Unless an option says what to do, one of them is an error."""
    if not options.flag(OPTION, mode_of(options) is None):
        return []
    encoding, found = text.encoding_of(options), {}
    rows = functools.partial(_numbered, file, encoding, layout)
    if head := list(itertools.islice((row for row in head if any(map(str.strip, row))), ROWS_COMPARED)):
        last = _last_row(file, encoding, layout)
        label = next(filter(str.strip, last), "")
        if _is_units(head[0], head[1:], options.get("nullValue")):
            found["units"] = next(rows())
        is_fence = last == [_FENCE] and len(layout.names) > 1
        if is_fence or (_TOTAL.fullmatch(label) and _is_totals(last, rows())):
            (note,) = collections.deque(rows(), maxlen=1)
            found |= {"fence" if is_fence else "totals": note} if note.row == last else {}
    for what, (lines, row) in found.items():
        if OPTION not in options and what != "fence":
            raise BadFile(
                f"line {lines.start} holds {what}, not data: {shorten(layout.dialect.separator.join(row), 80)}. "
                f"Set the option {OPTION} to true to leave it out, or to false to read it as a row"
            )
    return list(found.values())
