"""DuckDB's errors about CSV, in terms of the reader's own options."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from coconino.errors import OUT_OF_MEMORY, ExecutionError, shorten
from coconino.sql.builtins.values import marked_failure

NOT_UTF8 = "is not UTF-8 text. If it is text, name its encoding with the option encoding, such as CP1252 or UTF-16"
_MODES = "set the option mode to PERMISSIVE or DROPMALFORMED"


class ShortRow(ExecutionError):
    """A row of a CSV file has fewer fields than the header."""

    path: str


def csv_error(text: str) -> ExecutionError | None:
    if "CSV" not in text or (file := re.search(r"\n  file = (.*)\n  delimiter = ", text)) is None:
        return None
    found = re.search(r"CSV Error on Line: (\d+)(?:\nOriginal Line: ?\s*(.*))?", text)
    line = f"line {found[1]}" if found else "a line"
    shown = f": {shorten(found[2].strip(), 80)}" if found and found[2] else ""
    path = file[1].removesuffix(".utf8")
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        if int(counts[2]) > int(counts[1]):
            cause = f"{line} has more than {counts[1]} fields{shown}. Quote any value that holds the separator, "
            cause += f"pass over a title with the option skipRows, or {_MODES}"
        else:
            cause = f"{line} has only {counts[2]} of {counts[1]} fields{shown}. If the file is not truncated, {_MODES}"
            (error := ShortRow(f"Cannot read {path}: {cause}.")).path = path
            return error
    elif "unterminated quote" in text:
        cause = f"{line} has a quote that is not closed{shown}. Check the options quote and escape, or {_MODES}"
    elif "Invalid unicode" in text:
        cause = f"{line} {NOT_UTF8}"
    elif "aximum line size" in text:
        cause = f"{line} is too long, or has a quote that is not closed. Raise the option maxCharsPerColumn"
    else:
        cause = "it is not CSV, or its lines do not all end alike. Try the option mode = PERMISSIVE"
    return ExecutionError(f"Cannot read {path}: {cause}.")


@contextmanager
def csv_errors() -> Iterator[None]:
    """Reword what DuckDB raises in a query that does nothing but read CSV."""
    try:
        yield
    except (duckdb.OutOfMemoryException, MemoryError):
        raise ExecutionError(OUT_OF_MEMORY) from None
    except (duckdb.Error, OSError, pa.ArrowException) as error:  # an Arrow reader raises OSError
        text = str(error)
        cause = re.sub(r"^[\w ]+ Error: ", "", text).partition("\n")[0]
        raise csv_error(text) or ExecutionError(marked_failure(text) or f"Cannot read CSV: {cause}") from None
