"""Keep text exact, and safe for spreadsheets, where Spark's own CSV writer and reader do the work."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.sql import functions

from coconino.config.options import Options
from coconino.errors import AnalysisException, CoconinoError
from coconino.formats.csv import formulas
from coconino.formats.csv.header import HeaderInDoubt
from coconino.formats.csv.layout import Layout, layout_of
from coconino.formats.file_scan import BadFile
from coconino.formats.registry import request
from coconino.formats.text import encoding_of, open_utf8
from coconino.sql.dialect.names import quoted
from coconino.storage.listing import list_files

# Spark's defaults trim text, and escape a quote with a backslash, at which other programs end the cell.
EXACT_WRITING = {"escape": '"', "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
_LAYOUT_OPTIONS = ("sep", "delimiter", "quote", "escape", "encoding", "charset", "header", "comment")
_MOST_BYTES_SEARCHED = 1 << 30  # the driver reads them, in a second or two
_SPARKS_ID = re.compile(r"(?<=part-\d{5}-)(\w{8})-(\w{4})-(\w{4})-\w{4}-\w{12}")


def _replaced(frame: Any, pattern: str, replacement: str, skipped: Sequence[str], rename: Any) -> Any:
    return frame.select(
        [
            functions.regexp_replace(quoted(each.name), pattern, replacement).alias(rename(each.name))
            if each.dataType.typeName() == "string" and each.name.lower() not in map(str.lower, skipped)
            else functions.col(quoted(each.name)).alias(each.name if each.name in skipped else rename(each.name))
            for each in frame.schema
        ]
    )


def with_formulas_escaped(frame: Any, options: Options, partition_by: Sequence[str]) -> Any:
    is_wanted = options.flag(formulas.OPTION, True)
    return _replaced(frame, formulas.UNESCAPED, "'$1", partition_by, formulas.escaped) if is_wanted else frame


def with_formulas_restored(frame: Any, options: Options) -> Any:
    is_wanted = options.flag(formulas.OPTION, True)
    return _replaced(frame, formulas.ESCAPED, "$1", (), formulas.unescaped) if is_wanted else frame


def rename_parts(folder: Path) -> None:
    """Give the parts names like those of our own writers, since Spark's names stand for Spark's way of quoting."""
    for path in list(folder.rglob("*part-*")):
        if path.is_file():
            path.rename(path.with_name(_SPARKS_ID.sub(r"\1\2\3", path.name)))


def first_layout(paths: Sequence[str], options: Options) -> Layout | None:
    """The layout of the first file, if it is local. For another, Spark may know the path or will say what is wrong."""
    known = {name: options.get(name) for name in _LAYOUT_OPTIONS}
    try:
        first = list_files(paths)[0].path
        if _SPARKS_ID.search(first):  # stock Spark wrote it, and reads it best
            return None
        return layout_of(first, request("csv", paths, known))[0]
    except HeaderInDoubt as error:
        raise AnalysisException(f"Cannot read {first}: {error}.") from None
    except (CoconinoError, BadFile, OSError):
        return None


def _has_open_quote(lines: bytes, quote: bytes) -> bool:
    """Whether one of these whole lines may end inside quotes."""
    if quote not in lines:
        return False
    octets = np.frombuffer(lines, np.uint8)
    quotes_before_ends = np.searchsorted(np.flatnonzero(octets == quote[0]), np.flatnonzero(octets == ord("\n")))
    return b"\\" + quote in lines or bool((quotes_before_ends % 2).any())


def _may_span_lines(paths: Sequence[str], options: Options) -> bool:
    """Whether a value in these files may hold a line break. Only local files are searched."""
    try:
        files, quote = list_files(paths), options.get("quote", '"').encode()
        if len(quote) != 1 or sum(os.path.getsize(file.path) for file in files) > _MOST_BYTES_SEARCHED:
            return bool(quote)
        for file in files:
            with open_utf8(file.path, encoding_of(options)) as text:
                while lines := text.read(1 << 22) + text.readline():
                    if _has_open_quote(lines, quote):
                        return True
    except (CoconinoError, OSError, UnicodeError):
        pass  # Spark may know the path, or will say what is wrong
    return False


def reading_options(paths: Sequence[str], layout: Layout | None, options: Options) -> dict[str, str]:
    """What Spark's reader must be told, or it would misread doubled quotes and split a row at a line break."""
    found = {}
    if layout and "escape" not in options:
        found["escape"] = layout.dialect.escape
    if layout and "sep" not in options and "delimiter" not in options:
        found["sep"] = layout.dialect.separator
    if "multiLine" not in options and _may_span_lines(paths, options):
        found["multiLine"] = "true"
    return found
