"""What the first lines of a CSV file tell: its separator, its quoting, and where its header and rows start."""

import collections
import io
import itertools
import re
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from coconino.config.options import Options
from coconino.formats import text
from coconino.formats.base import Request
from coconino.formats.csv import formulas
from coconino.formats.csv.dialect import Dialect, ParseError
from coconino.formats.csv.header import is_data, title_rows
from coconino.formats.file_scan import BadFile, unique_names
from coconino.storage.files import File

_HEAD = 1 << 17
ROWS_COMPARED = 200
_WIDE = 2000
_SEPARATORS = ",\t;|"


class Layout(NamedTuple):
    """What the first lines of one CSV file have shown."""

    dialect: Dialect
    skipped: int  # rows, blank ones too, before the first that holds data
    names: tuple[str, ...]
    is_ragged: bool  # some rows are short
    is_wide: bool  # its lines are long, so some may be very long
    needs_copy: bool  # DuckDB cannot read the file as it is
    is_spaced: bool  # a space follows each separator
    has_preamble: bool  # lines with text, other than comments, come before the header
    has_returns: bool  # some values have a carriage return, which a copy must keep
    dropped: frozenset[int]  # the numbers of lines that are not data


def _character(options: Options, name: str, default: str) -> str:
    if len((value := options.get(name, default).replace("\0", "")).encode()) > 1 or value in ("\r", "\n"):
        raise options.wrong(name, "one character")
    return value


def _given_separator(request: Request) -> str | None:
    options = request.options
    if (name := next((each for each in ("sep", "delimiter") if each in options), None)) is None:
        return None
    if not 0 < len((value := options[name].replace("\\t", "\t")).encode()) <= 4 or re.search('["\r\n\0]', value):
        raise options.wrong(name, "one to four characters, other than a quote or a line break")
    return value


def _separator(lines: list[str], dialect: Dialect, has_header: bool) -> str:
    """The usual one, unless another splits the lines more evenly. Commas between digits may be decimal marks."""

    def evenness(separator: str) -> tuple[float, bool]:
        rows = list(itertools.islice(filter(None, dialect._replace(separator=separator).rows(lines)), ROWS_COMPARED))
        width, count = collections.Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        is_usual = separator == dialect.separator
        if width < 2 or (not is_usual and 2 * count <= len(rows)):
            return 0, is_usual
        is_marks = separator == "," and not re.search(r",(?:\D|(?<=\D,))", head)
        return count / len(rows) - is_marks / 1000, is_usual

    if has_header and len(next(filter(None, dialect.rows(lines)), ())) > 1:
        return dialect.separator
    head = "".join(lines[: 4 * ROWS_COMPARED])[: 1 << 16]
    lines = io.StringIO(re.sub(r"(?i)SRID=\d+;", "", head), newline="").readlines()
    lines = lines[:-1] if len(head) == 1 << 16 and len(lines) > 1 else lines
    return max(_SEPARATORS, key=evenness)


def layout_of(file: File, request: Request, usual_separator: str) -> tuple[Layout, list[list[str]]]:
    """The layout, and the first rows of data."""
    options = request.options
    encoding = text.encoding_of(request.options)
    has_header = options.flag("header", options.flag("flatten"))
    skipped = options.integer("skipRows", 0, 0)
    with text.open_utf8(file, encoding) as stream:
        start = b"".join(itertools.islice(stream, skipped)) + stream.read(_HEAD) + stream.readline(512 * _HEAD)
        is_whole = not stream.read(1)
    head = text.decoded_start(start)
    lines = io.StringIO(head, newline="").readlines()
    # DuckDB would take a lone quote in a line that it skips to open a value, so such lines are made blank.
    dropped = frozenset(n for n, line in enumerate(lines[:skipped], 1) if options.get("quote", '"') in line)
    lines = lines[skipped:]
    separator = _given_separator(request)
    quote = _character(options, "quote", '"')
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's way to say so
        separator = separator or stated[1]
        skipped += 1
        lines = lines[1:]
    # Spreadsheets double a quote, and Spark puts a backslash before it. Before a separator, that may end a path.
    is_escaped = bool(quote) and re.search(rf"\\{re.escape(quote)}[^{_SEPARATORS}\r\n]", head) is not None
    dialect = Dialect(
        separator or usual_separator, quote, _character(options, "escape", quote), _character(options, "comment", "")
    )
    if separator is None:
        dialect = dialect._replace(separator=_separator(lines, dialect, has_header))
    if is_escaped and "escape" not in options and not _is_well_quoted(lines, dialect):
        dialect = dialect._replace(escape="\\")
    rows = list(dialect.rows(lines))
    rows = rows if is_whole else rows[:-1] or rows  # the last may be cut inside its quotes
    first = title_rows(rows, dialect.separator, skipped) if has_header and "skipRows" not in options else 0
    first = next((position for position in range(first, len(rows)) if rows[position]), len(rows))
    if has_header and "header" not in options and first < len(rows):
        has_header = not is_data(rows[first], rows[first + 1 :], dialect.separator)
    has_returns = "\r" in head and any("\r" in cell for row in rows for cell in row)
    has_preamble = bool(skipped) or any(rows[:first])
    top = rows[first] if first < len(rows) else []
    rows = list(filter(None, rows[first + has_header :]))
    widest = max(map(len, [top, *rows]))
    if widest > options.integer("maxColumns", widest, 1):
        raise BadFile(f"it has {widest} columns, which is more than the option maxColumns allows")
    names = [(cell.strip() if has_header else "") or f"_c{position}" for position, cell in enumerate(top)]
    names = list(map(formulas.unescaped, names)) if options.flag(formulas.OPTION, True) else names
    counts = collections.Counter(map(str.lower, names))  # Spark numbers a repeated name by its place
    names = unique_names(
        f"{name}{position}" if counts[name.lower()] > 1 else name for position, name in enumerate(names)
    )
    width = len(top) if request.schema is None else len(request.schema)
    short = [position for position, row in enumerate(rows) if len(row) < width]
    is_cut = is_whole and len(rows) > 1 and short == [len(rows) - 1] and not head.endswith(("\n", "\r"))
    has_mixed_ends = "\r" in head and len(set(re.findall(r"\r\n?|\n", head))) > 1
    needs_copy = has_mixed_ends or bool(dialect.comment) or not text.is_plain(file.path.removesuffix(".gz"), encoding)
    is_spaced = has_header and len(top) > 1 and all(cell.startswith(" ") for cell in top[1:])
    return Layout(
        dialect,
        skipped + first + has_header,
        tuple(names),
        bool(short) and not is_cut,
        max(map(len, lines), default=0) > _WIDE,
        needs_copy,
        is_spaced,
        has_preamble,
        has_returns,
        dropped,
    ), rows


def _is_well_quoted(lines: list[str], dialect: Dialect) -> bool:
    try:
        collections.deque(dialect.rows(lines, strict=True), maxlen=0)
    except ParseError as error:
        return "end of data" in str(error)
    return True


def plain_lines(file: File, encoding: str, layout: Layout) -> Generator[str, None, None]:
    """The file's text with one kind of line ending. Comments, which DuckDB would also see mid-line, become blank."""
    comment = layout.dialect.comment
    with io.TextIOWrapper(
        text.open_utf8(file, encoding), "utf-8-sig", newline="" if layout.has_returns else None
    ) as stream:
        lines = (
            "\n" if number in layout.dropped or (comment and line.startswith(comment)) else line
            for number, line in enumerate(stream, 1)
        )
        if not layout.has_returns:
            yield from lines
            return
        parsed, kept = itertools.tee(lines)
        reader, end = layout.dialect.rows(parsed), 0
        for _ in reader:  # only the last line break of a row is not part of a value
            yield "".join(itertools.islice(kept, reader.line_num - end)).removesuffix("\n").removesuffix("\r") + "\n"
            end = reader.line_num


def check_quotes(file: File, encoding: str, layout: Layout) -> None:
    """When DuckDB pads short rows, it takes all that follows an unclosed quote for one NULL."""
    with closing(plain_lines(file, encoding, layout._replace(has_returns=False))) as lines:
        # A blank line is added, which is a row of its own unless a quote is still open.
        reader = layout.dialect.rows(itertools.chain(lines, ["\n"]))
        start = 0
        end = 0
        for _ in reader:
            start, end = end + 1, reader.line_num
    if start < end:
        raise BadFile(f"line {start} has a quote that is not closed")
