"""Python UDFs, which take and return Shapely objects on either engine."""

import enum
import functools
import importlib
import inspect
import itertools
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from sqlglot import exp

from coconino.api.active import spark_columns
from coconino.api.catalog.views import Caller
from coconino.api.columns.column import as_column, called
from coconino.api.frames.resolved import UDF_LABELS
from coconino.api.results import python_values
from coconino.api.schemas import as_type
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.python import define_function
from coconino.errors import AnalysisException, ExecutionError
from coconino.formats.python_rows import to_column
from coconino.native.stopping import Pace, run_aside
from coconino.sql import facts
from coconino.sql.builtins.declaration import BUILTINS, PLANNER_CALLS
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.parsing import parse
from coconino.sql.resolving.spatial_calls import is_spatial_name
from coconino.sql.trees import PYTHON_CALL, VOLATILE_PYTHON_CALL, call
from coconino.types import DataType, StringType

_numbers = itertools.count(1)
_SECRET = secrets.token_hex(8)  # so that SQL cannot call a UDF that was not registered for it
_CALLED: dict[str, "UserDefinedFunction"] = {}  # by the name in a Column's text, which belongs to no session


class UserDefinedFunction:
    """A Python function that SQL and Columns can call, with the type of its result."""

    def __init__(self, func: Callable[..., Any], returnType: Any, takes_batches: bool = False) -> None:
        functools.update_wrapper(self, func, updated=())
        self.func = func
        self.returnType = as_type(returnType)
        self.deterministic = True
        self._label = getattr(func, "__name__", type(func).__name__)
        self._number = next(_numbers)
        self._takes_batches = takes_batches  # of pandas Series

    def asNondeterministic(self) -> "UserDefinedFunction":
        self.deterministic = False
        return self

    def __call__(self, *cols: Any) -> Any:
        if spark_columns() is not None:
            return self.for_spark()(*cols)
        name = f"python_udf_{self._number}_{_SECRET}"
        _CALLED[name], UDF_LABELS[name] = self, self._label
        return called(name, map(as_column, cols))

    def for_spark(self) -> Any:
        func = self.func
        data_type = importlib.import_module("coconino.engines.spark.types").to_spark(self.returnType)
        if self._takes_batches:  # a pandas UDF cannot take a user-defined type

            def func(*values: Any, whole: Callable[..., Any] = func) -> Any:
                return _through_pandas(whole, [[value] for value in values])[0]

        made = importlib.import_module("pyspark.sql.functions").udf(func, data_type, useArrow=False)
        return made if self.deterministic else made.asNondeterministic()

    def _results(self, values: Sequence[list[Any]], rows: int) -> list[Any]:
        if self._takes_batches:
            return _through_pandas(self.func, values)
        results: list[Any] = []
        for start, stop in Pace(first=1).slices(rows):
            some = [each[start:stop] for each in values]
            results += map(self.func, *some) if some else (self.func() for _ in range(start, stop))
        return results

    def _evaluate(self, columns: Sequence[pa.ChunkedArray], data_types: Sequence[DataType], rows: int) -> pa.Array:
        values = list(map(python_values, columns, data_types))
        try:
            results = run_aside(lambda: self._results(values, rows))
            if len(results) != rows:
                raise ValueError(f"it returned {len(results)} values for {rows} rows.")
            return to_column(results, self.returnType)
        except Exception as error:
            raise ExecutionError(f"The UDF {self._label} failed. {type(error).__name__}: {error}") from error


def _through_pandas(func: Callable[..., Any], columns: Sequence[list[Any]]) -> list[Any]:
    pandas = importlib.import_module("pandas")
    results = pandas.Series(func(*map(pandas.Series, columns)))
    return [None if missing else value for value, missing in zip(results.tolist(), results.isna())]


def udf(f: Any = None, returnType: Any = StringType(), *, useArrow: bool | None = None) -> Any:  # noqa: B008
    """Call it on a function, or use it as a decorator, with or without a type."""
    if callable(f) and not hasattr(f, "simpleString"):
        return UserDefinedFunction(f, returnType)
    return lambda func: UserDefinedFunction(func, returnType if f is None else f)


class SedonaUDFType(enum.Enum):
    SHAPELY_SCALAR = "ShapelyScalar"
    GEO_SERIES = "GeoSeries"


def sedona_vectorized_udf(
    return_type: Any, udf_type: SedonaUDFType = SedonaUDFType.SHAPELY_SCALAR
) -> Callable[[Callable[..., Any]], UserDefinedFunction]:
    """Decorates a function of one column, which takes a Shapely object or, under GEO_SERIES, a GeoSeries."""

    def decorate(func: Callable[..., Any]) -> UserDefinedFunction:
        if len(inspect.signature(func).parameters) != 1:
            raise ValueError("sedona_vectorized_udf takes a function of one column.")

        @functools.wraps(func)
        def apply(given: Any) -> Any:
            if udf_type == SedonaUDFType.GEO_SERIES:
                return func(importlib.import_module("geopandas").GeoSeries(given))
            return None if given is None else func(given)

        return UserDefinedFunction(apply, return_type, udf_type == SedonaUDFType.GEO_SERIES)

    return decorate


class UDFRegistration:
    """`session.udf`."""

    def __init__(self, engine: DuckDBEngine) -> None:
        self._engine = engine
        self.registered: dict[str, UserDefinedFunction] = {}

    def register(self, name: str, f: Any, returnType: Any = None) -> UserDefinedFunction:
        """Name a function for SQL."""
        if is_spatial_name(name) or not _is_free(name):
            raise AnalysisException(f"{name} is a built-in function. Give the UDF another name.")
        made = f if isinstance(f, UserDefinedFunction) else udf(f, StringType() if returnType is None else returnType)
        self.registered[name.lower()] = made
        return made

    def caller(self, name: str) -> Caller | None:
        if (found := self.registered.get(name) or _CALLED.get(name)) is None:
            return None

        def make_call(arguments: list[exp.Expr]) -> exp.Expr:
            own = f"{PYTHON_CALL if found.deterministic else VOLATILE_PYTHON_CALL}{found._number}_{len(arguments)}"
            define_function(self._engine, own, found._evaluate, len(arguments), found.returnType, found.deterministic)
            node = call(own, *arguments)
            facts.RESULT_TYPE.set(node, found.returnType)
            return node

        return make_call


def _is_free(name: str) -> bool:
    if name.lower() in BUILTINS or name.lower() in PLANNER_CALLS:
        return False
    try:
        return isinstance(
            parse(f"SELECT {name if name.isidentifier() else quoted(name)}(a)").expressions[0], exp.Anonymous
        )
    except AnalysisException:
        return False
