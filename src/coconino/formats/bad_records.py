"""The option `mode`: what a reader does with a record that has a value which cannot be read.

By default, or with FAILFAST, the record is an error that names it. PERMISSIVE makes the value NULL, and DROPMALFORMED
leaves the row out. A reader that drops rows must check every column, so that all queries see the same rows.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.config.options import Options
from coconino.errors import GeometryError, shorten
from coconino.formats.file_scan import BadFile, Columns
from coconino.native.arrow import RowFailure
from coconino.spatial import FUNCTIONS
from coconino.spatial.evaluation import evaluate
from coconino.spatial.values import bitmap, present

OPTION = "mode"
PERMISSIVE, DROPMALFORMED, FAILFAST = MODES = ("PERMISSIVE", "DROPMALFORMED", "FAILFAST")
LENIENT = (PERMISSIVE, DROPMALFORMED)
REMEDY = "To read the rest, set the option mode to PERMISSIVE, for NULL, or to DROPMALFORMED"


def mode_of(options: Options) -> str | None:
    return options.choice(OPTION, MODES, "") or None


def filtered(values: pa.Array, is_kept: np.ndarray) -> pa.Array:
    return values.filter(pa.Array.from_buffers(pa.bool_(), len(is_kept), [None, bitmap(is_kept)]))


def as_text(value: Any) -> str:
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeError:
        raise ValueError("is not UTF-8 text") from None


def is_utf8(texts: pa.Array) -> bool:
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


class BadRecords:
    """The bad rows of one batch. `name_of(row)` says which record of the file a row is, such as "feature 12"."""

    def __init__(self, mode: str | None, rows: int, name_of: Callable[[int], str]) -> None:
        self.mode, self.name_of = mode, name_of
        self.is_bad = np.zeros(rows, bool)

    def report(self, rows: np.ndarray | list[int], cause: str) -> None:
        """Note rows whose value the caller makes NULL, or raise. `cause` is about the first of them."""
        if len(rows) and self.mode not in LENIENT:
            raise BadFile(f"in {self.name_of(int(rows[0]))}, {cause.rstrip('.')}. {REMEDY}")
        self.is_bad[rows] = True

    def each(self, values: Iterable[Any], convert: Callable[[Any], Any], column: str) -> list[Any]:
        """Convert Python values one by one. The text of a ValueError says what is wrong, as in "is not a date"."""
        results = []
        for row, value in enumerate(values):
            try:
                results.append(None if value is None else convert(value))
            except ValueError as error:
                shown = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
                self.report([row], f"{shorten(shown, 60)!r} in the column {column} {error}")
                results.append(None)
        return results

    def geometries(self, function: str, values: pa.Array) -> pa.Array:
        """The values as read by a native constructor such as `st_geomfromwkb`, with NULL for the bad ones."""
        overload = FUNCTIONS[function].overloads[0]
        try:
            return overload.kernel(values, blame_row=True)
        except RowFailure as failed:
            if not isinstance(failed.cause, GeometryError):
                raise failed.cause from None
            self.report([failed.row], f"the geometry cannot be read: {failed.cause}")
        result = evaluate(replace(overload, null_on_error=True), [values], len(values))
        self.is_bad |= present(values) & ~present(result)
        return result

    @property
    def rows_kept(self) -> int:
        return len(self.is_bad) - (int(self.is_bad.sum()) if self.mode == DROPMALFORMED else 0)

    def kept(self, values: pa.Array) -> pa.Array:
        """A column without the rows that the mode drops, once all the columns have been read."""
        return filtered(values, ~self.is_bad) if self.mode == DROPMALFORMED and self.is_bad.any() else values

    def kept_columns(self, columns: Mapping[str, pa.Array]) -> Columns:
        return self.rows_kept, {name: self.kept(values) for name, values in columns.items()}
