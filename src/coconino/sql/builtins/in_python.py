"""Rules written in Python, for the rare values on which DuckDB's own functions differ from Spark's.

A row costs about a microsecond and holds the GIL. So a template keeps the common values in SQL, and calls Python in
the last branch of a CASE, which DuckDB runs only for the rows that reach it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from coconino import errors
from coconino.native.stopping import Pace, run_aside
from coconino.sql.builtins.values import BINARY, BOOLEAN, DOUBLE, INT, LONG, MODE, STRING, Value, strictly
from coconino.types import ArrayType, DataType

_ARROW_TYPES = {STRING: pa.string(), BINARY: pa.binary(), BOOLEAN: pa.bool_(), DOUBLE: pa.float64()}
_ARROW_TYPES |= {INT: pa.int32(), LONG: pa.int64()}

# DuckDB does not count a batch's strings against its memory limit. So a function that can make a long value from
# short ones makes it in Python, where the whole batch is measured.
LONGEST_IN_SQL = 2**18
SHORT_REPLACEMENT = 64  # characters, which make a text at most so many times longer
_LARGEST_RESULT = 2**29


def check_size(length: int, allowance: int = 0) -> None:
    if length > _LARGEST_RESULT + allowance:
        raise errors.ExecutionError(
            f"The result is too large: the embedded engine makes at most {_LARGEST_RESULT >> 20} MiB of new text or "
            "bytes for a batch of rows."
        )


def _arrow_type(data_type: DataType) -> pa.DataType:
    return pa.list_(_arrow_type(data_type.elementType)) if isinstance(data_type, ArrayType) else _ARROW_TYPES[data_type]


@dataclass(frozen=True)
class PythonFunction:
    """A Python function that DuckDB calls for each row.

    `body` takes one row's values, none of them NULL. It raises ExecutionError for a bad one.
    """

    body: Callable[..., Any]
    result: DataType

    @property
    def name(self) -> str:
        return f"coconino_rule_{self.body.__name__.strip('_')}"

    @property
    def sql(self) -> str:
        """The function's name, for use in a template. Reading it makes the function known to DuckDB."""
        MODE.get().define(self)
        return self.name

    def __call__(self, *values: Value) -> Value:
        slots = ", ".join(f"${slot}" for slot in range(len(values)))
        return strictly(f"{self.sql}({slots})", self.result, *values)

    def over_batches(self) -> Callable[..., pa.Array]:
        """The function as DuckDB registers it: from Arrow columns to an Arrow array."""

        def results(columns: tuple[pa.ChunkedArray, ...]) -> list[Any]:
            rows = list(zip(*(column.to_pylist() for column in columns)))
            found = []
            size, given = 0, sum(column.nbytes for column in columns)
            for start, stop in Pace().slices(len(rows)):
                for row in rows[start:stop]:
                    result = None if None in row else self.body(*row)
                    found.append(result)
                    if isinstance(result, (str, bytes)) and len(result) > LONGEST_IN_SQL:
                        size += len(result)
                        check_size(size, allowance=given)
            return found

        def run(*columns):  # type: ignore[no-untyped-def]  # DuckDB would read annotations as SQL types
            try:
                return pa.array(run_aside(lambda: results(columns)), _arrow_type(self.result))
            except Exception as error:
                raise RuntimeError(errors.encode(error)) from None

        return run


def in_python(result: DataType) -> Callable[[Callable[..., Any]], PythonFunction]:
    """Declare a rule over text, bytes, booleans, INT, BIGINT, DOUBLE and arrays of those. Its name must be unique."""
    return lambda body: PythonFunction(body, result)
