"""Values and rows as text for people to read, as Spark's `show` prints them."""

import datetime
import decimal
import unicodedata
from typing import Any

from coconino.geometry.codecs.number_text import double_text
from coconino.spatial.spatial_types import declaration_for
from coconino.types import Row


def cell_text(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return double_text(value)
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        return f"[{value.hex(' ').upper()}]"
    if declaration := declaration_for(value):
        return declaration.to_text(value)
    if isinstance(value, datetime.datetime):
        return f"{value.replace(tzinfo=None).isoformat(' ', 'microseconds').rstrip('0').rstrip('.')}"
    if isinstance(value, (tuple, list)):
        return ("{%s}" if isinstance(value, tuple) else "[%s]") % ", ".join(map(cell_text, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{cell_text(key)} -> {cell_text(item)}" for key, item in value.items()) + "}"
    return str(value)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def printable(text: str) -> str:
    """The text with line breaks, and whatever else a terminal would obey, written as escapes."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shown(value: Any, limit: int) -> str:
    """A value as in a table, cut to `limit` characters unless that is 0."""
    text = printable(cell_text(value))
    if not 0 < limit < len(text):
        return text
    return text[:limit] if limit < 4 else f"{text[: limit - 3]}..."


def as_text(names: list[str], rows: list[Row], limit: int, vertical: bool) -> str:
    """The table that `show` prints. Values are cut to `limit` characters, unless that is 0. Names are not."""

    def padded(text: str, width: int, right: bool = False) -> str:
        return " " * (width - _width(text)) + text if right else text + " " * (width - _width(text))

    header = list(map(printable, names))
    cells = [[shown(value, limit) for value in row] for row in rows]
    if vertical:
        left = max(3, *map(_width, header))
        right = max([3, *(_width(text) for row in cells for text in row)])
        lines = []
        for number, row in enumerate(cells):
            lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
            lines += [f" {padded(name, left)} | {padded(text, right)} " for name, text in zip(header, row)]
        return "\n".join(lines or ["(0 rows)"])
    widths = [max(3, *map(_width, texts)) for texts in zip(header, *cells)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    body = [
        "|" + "|".join(padded(text, width, limit > 0) for text, width in zip(row, widths)) + "|"
        for row in (header, *cells)
    ]
    return "\n".join([rule, body[0], rule, *body[1:], rule])
