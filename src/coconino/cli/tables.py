"""Rows as a table for people to read. Whatever is left out is said under it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from wcwidth import wcswidth

from coconino.display.tables import printable, shown

_GAP, _CUT = " | ", "..."
_NARROWEST = 12  # a column of text that would be narrower is left out instead
_MEASURED_ROWS, _MOST_PADDING = 1000, 80  # later rows are printed as they come, and longer values stick out
_NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
Columns = Sequence[tuple[str, str]]  # names and types


class Room(NamedTuple):
    """The most rows and characters that a table may take. None is no limit."""

    rows: int | None
    width: int | None


class Hints(NamedTuple):
    """How the user asks for all rows, and for another format."""

    rows: str
    format: str


def _width(text: str) -> int:
    return len(text) if text.isascii() else wcswidth(text)


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    text = text[:width]
    while text and _width(text) > width - len(_CUT):
        text = text[:-1]
    return text + _CUT


def _padded(text: str, width: int, is_number: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if is_number else text + padding


def _fitted(wanted: Sequence[int], least: Sequence[int], width: int) -> list[int]:
    """The widths of the first columns, as many as fit. The widest give way first."""

    def total(widths: Sequence[int]) -> int:
        return sum(widths) + len(_GAP) * (len(widths) - 1)

    count = next((count for count in range(len(wanted), 1, -1) if total(least[:count]) <= width), 1)
    for cap in range(width, 0, -1):
        if total(widths := [max(low, min(high, cap)) for low, high in zip(least[:count], wanted)]) <= width:
            return widths
    return [width]


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


class _Table:
    def __init__(self, columns: Columns, rows: Iterable[Sequence[Any]], room: Room) -> None:
        self._names, self._types = ([printable(each) for each in part] for part in zip(*columns))
        self._rows, self._room = iter(rows), room
        self._count, self._is_cut, self._hidden = 0, False, 0

    def _cells(self) -> Iterator[list[str]]:
        for row in itertools.islice(self._rows, self._room.rows):
            self._count += 1
            yield [shown(value, 0) for value in row]

    def _within(self, text: str, width: int) -> str:
        short = text if self._room.width is None else _cut(text, width)
        self._is_cut |= short != text
        return short

    def across(self) -> Iterator[str]:
        cells = self._cells()
        numbers = [type_name.partition("(")[0] in _NUMBERS for type_name in self._types]
        first = list(itertools.islice(cells, _MEASURED_ROWS))
        values = [max(map(_width, texts)) for texts in zip(self._names, *first)]
        wanted = [max(width, min(_width(type_name), 2 * _NARROWEST)) for width, type_name in zip(values, self._types)]
        if self._room.width is None:
            widths = [min(width, _MOST_PADDING) for width in wanted]
        else:  # a number is never cut for the sake of another column
            least = [width if number else min(width, _NARROWEST) for width, number in zip(wanted, numbers)]
            widths = _fitted(wanted, least, self._room.width)
        self._hidden = len(wanted) - len(widths)

        def line(texts: Iterable[str]) -> str:
            return _GAP.join(map(_padded, map(self._within, texts, widths), widths, numbers)).rstrip()

        yield line(self._names)
        yield line(map(_cut, self._types, widths))
        yield "-+-".join("-" * width for width in widths)
        yield from map(line, itertools.chain(first, cells))

    def down(self) -> Iterator[str]:
        left = max(map(_width, self._names))
        right = max(_NARROWEST, (self._room.width or 0) - left - len(_GAP))
        for row in self._cells():
            yield f"-- row {self._count} ".ljust(left + len(_GAP) + _NARROWEST, "-")
            yield from (_padded(name, left) + _GAP + self._within(text, right) for name, text in zip(self._names, row))

    def summary(self, hints: Hints) -> Iterator[str]:
        rows = _counted(self._count, "row")
        yield f"({rows})" if next(self._rows, None) is None else f"(the first {rows}; {hints.rows} shows all)"
        if self._hidden:
            yield f"({_counted(self._hidden, 'more column')}; {hints.format} vertical shows all)"
        if self._is_cut:
            yield f"(text ending in {_CUT} was cut; {hints.format} csv prints it whole)"


def table_lines(
    columns: Columns, rows: Iterable[Sequence[Any]], room: Room, hints: Hints, vertical: bool = False
) -> Iterator[str]:
    """The lines of a printed result. One more row is read than there is room for, to learn whether there are more."""
    table = _Table(columns, rows, room)
    yield from table.down() if vertical else table.across()
    yield from table.summary(hints)
