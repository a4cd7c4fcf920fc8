"""Rules written in Python, for the rare values on which DuckDB's own functions differ from Spark's.

A row costs about a microsecond and holds the GIL. So a template keeps the common values in SQL, and calls Python in
the last branch of a CASE, which DuckDB runs only for the rows that reach it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from coconino import errors
from coconino.engines.duckdb.semantics.values import BINARY, BOOLEAN, DOUBLE, INT, LONG, MODE, STRING, Value, listed
from coconino.native.stopping import Pace, run_aside
from coconino.types import ArrayType, DataType

_ARROW_TYPES = {STRING: pa.string(), BINARY: pa.binary(), BOOLEAN: pa.bool_(), DOUBLE: pa.float64()}
_ARROW_TYPES |= {INT: pa.int32(), LONG: pa.int64()}


def _arrow_type(kind: DataType) -> pa.DataType:
    return pa.list_(_arrow_type(kind.elementType)) if isinstance(kind, ArrayType) else _ARROW_TYPES[kind]


@dataclass(frozen=True)
class PythonFunction:
    """`body` takes one row's values, none of them NULL. It raises ExecutionError for a bad one."""

    body: Callable[..., Any]
    result: DataType

    @property
    def name(self) -> str:
        return f"coconino_rule_{self.body.__name__.strip('_')}"

    @property
    def sql(self) -> str:
        """Its name, for use in a template."""
        MODE.get().define(self)
        return self.name

    def __call__(self, *values: Value) -> Value:
        return Value(f"{self.sql}({listed(values)})", self.result)

    def over_batches(self) -> Callable[..., pa.Array]:
        def results(columns: tuple[pa.ChunkedArray, ...]) -> list[Any]:
            rows, found = list(zip(*(column.to_pylist() for column in columns))), []
            for start, stop in Pace().slices(len(rows)):
                found += [None if None in row else self.body(*row) for row in rows[start:stop]]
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
