"""A Python function of any argument types, as a DuckDB function."""

import functools
from collections.abc import Callable, Sequence

import pyarrow as pa

from coconino import errors
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import relabelled, restored_value
from coconino.engines.duckdb.types import spark_type
from coconino.sql.builtins.values import type_sql
from coconino.types import DataType

Evaluate = Callable[[Sequence[pa.ChunkedArray], Sequence[DataType], int], pa.Array]


def define_function(
    engine: DuckDBEngine, name: str, evaluate: Evaluate, arity: int, result: DataType, is_deterministic: bool
) -> None:
    """Arrow does not tell a geometry from bytes, so a macro passes the name of each argument's type with it."""
    kind_of: Callable[[str], DataType] = functools.cache(lambda text: spark_type(engine.parse_type(text)))

    def run(*given):  # type: ignore[no-untyped-def]  # DuckDB would read annotations as SQL types
        try:
            return evaluate(given[1::2], [kind_of(each[0].as_py()) for each in given[2::2]], len(given[0]))
        except Exception as error:
            raise RuntimeError(errors.encode(error)) from None

    parameters, kind = [f"p{place}" for place in range(arity)], type_sql(result)
    body = f"{name}_batch({', '.join(['true', *(f'{each}, typeof({each})' for each in parameters)])})"
    macro = f"CREATE MACRO {name}({', '.join(parameters)}) AS {restored_value(body, kind)}"
    engine.define_once(f"{name}_batch", run, relabelled(kind, "BLOB"), not is_deterministic, macro)
