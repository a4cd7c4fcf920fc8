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
    """Register a Python function with DuckDB.

    Arrow does not tell a geometry from bytes, so a macro passes the name of each argument's type with it.
    """
    type_named: Callable[[str], DataType] = functools.cache(lambda text: spark_type(engine.parse_type(text)))

    def run(*given):  # type: ignore[no-untyped-def]  # DuckDB would read annotations as SQL types
        try:
            constant, values, type_names = given[0], given[1::2], given[2::2]  # the first tells the number of rows
            return evaluate(values, [type_named(each[0].as_py()) for each in type_names], len(constant))
        except Exception as error:
            raise RuntimeError(errors.encode(error)) from None

    parameters = [f"p{position}" for position in range(arity)]
    duck_type = type_sql(result)
    arguments = ["true", *(f"{each}, typeof({each})" for each in parameters)]
    body = f"{name}_batch({', '.join(arguments)})"
    macro = f"CREATE MACRO {name}({', '.join(parameters)}) AS {restored_value(body, duck_type)}"
    engine.define_once(f"{name}_batch", run, relabelled(duck_type, "BLOB"), not is_deterministic, macro)
