"""The functions of `pyspark.sql.functions`. While a SparkSession is active, each is PySpark's own."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import shapely

from coconino.api.active import spark_columns
from coconino.api.columns.column import Column, as_column, as_columns, as_value, called, case_when, from_sql
from coconino.functions.from_declarations import column_function
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.sql.builtins.declaration import BUILTINS, read_signatures
from coconino.types import GeometryType

STANDARD: dict[str, Callable[..., Any]] = {}

# Functions that the embedded engine refuses. They can be imported, for programs that run on Spark.
_NOT_OFFERED = """
    crc32|kurtosis|skewness|soundex|try_avg|try_sum(col) arrays_zip|hash|xxhash64(*cols) conv(col, fromBase, toBase)
    approx_count_distinct(col, rsd=None) shiftrightunsigned(col, numBits)
"""


def on_either_engine(embedded: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    """Offer a column function that is `embedded`, or on Spark its namesake in PySpark."""
    name = name or embedded.__name__

    @functools.wraps(embedded)
    def apply(*positional: Any, **named: Any) -> Any:
        function = getattr(importlib.import_module("pyspark.sql.functions"), name) if spark_columns() else embedded
        return function(*positional, **named)

    apply.__name__ = apply.__qualname__ = name
    STANDARD[name] = apply
    return apply


# Functions that have no namesake among the declarations of SQL's functions.


@on_either_engine
def col(col: str) -> Column:
    return as_column(col)


@on_either_engine
def expr(str: str) -> Column:
    return from_sql(str)


@on_either_engine
def broadcast(df: Any) -> Any:
    """Hint that a DataFrame is to be broadcast. In a spatial join, it is then the input that is indexed."""
    return df.hint("broadcast")


@on_either_engine
def when(condition: Column, value: Any) -> Column:
    return case_when(condition, value)


@on_either_engine
def struct(*cols: Any) -> Column:
    return called("struct", as_columns(cols))


@on_either_engine
def monotonically_increasing_id() -> Column:
    return called("monotonically_increasing_id", []).alias("monotonically_increasing_id()")


@on_either_engine
def call_function(funcName: str, *cols: Any) -> Column:
    return called(funcName, map(as_column, cols))


@on_either_engine
def count_distinct(col: Any, *cols: Any) -> Column:
    return called("count", map(as_column, (col, *cols)), distinct=True)


@on_either_engine
def sum_distinct(col: Any) -> Column:
    return called("sum", [as_column(col)], distinct=True)


def _ordering(name: str) -> Callable[..., Column]:
    return lambda col: getattr(as_column(col), name)()


def lit(col: Any) -> Any:
    """A literal. It may be a Shapely geometry."""
    if (spark := spark_columns()) is None:
        return as_value(col)
    functions = importlib.import_module("pyspark.sql.functions")
    if isinstance(col, shapely.Geometry):
        return spark.call("ST_GeomFromWKB", [functions.lit(SPATIAL_TYPES[GeometryType()].to_bytes(col))])
    return functions.lit(col)


def _offer_the_rest() -> None:
    STANDARD["lit"] = lit
    for alias, function in {"column": col, "countDistinct": count_distinct, "sumDistinct": sum_distinct}.items():
        on_either_engine(inspect.unwrap(function), alias)
    for name in ("asc", "asc_nulls_first", "asc_nulls_last", "desc", "desc_nulls_first", "desc_nulls_last"):
        on_either_engine(_ordering(name), name)
    on_either_engine(column_function("map", "*cols"), "create_map")
    for name, parameters in read_signatures(_NOT_OFFERED):
        on_either_engine(column_function(name, parameters or ""), name)
    for name, declared in BUILTINS.items():
        if declared.parameters is not None:
            on_either_engine(column_function(declared.python_calls or name, declared.parameters, declared.to_sql), name)


_offer_the_rest()
