"""All use of PySpark's private API."""

import functools
import importlib
import logging
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa
import pyspark
import pyspark.errors
from pyspark.logger import PySparkLogger
from pyspark.sql.interchange import _get_arrow_array_partition_stream
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema

from coconino.errors import ConfigurationError

KNOWN_VERSIONS = ("4.3",)


def check_version() -> None:
    if ".".join(pyspark.__version__.split(".")[:2]) not in KNOWN_VERSIONS:
        raise ConfigurationError(
            f"Coconino relies on details of PySpark {' or '.join(KNOWN_VERSIONS)}, and this is {pyspark.__version__}."
        )


def allow_udt_results(spark: Any) -> None:
    """Over a columnar scan, Spark turns a UDF's results back into columns, which fails on any UDT."""
    spark.conf.set("spark.sql.execution.arrow.pythonUDF.columnarInput.enabled", "false")


def silence_logs(spark: Any) -> None:
    """Turn off Spark's logs.

    Spark logs each error that it also raises: with a stack in Java, and as JSON in Python.
    """
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(name).disabled = True
    logging.getLogger().addHandler(logging.NullHandler())  # Py4J logs a Ctrl-C there, with two tracebacks
    if not is_connect(spark):
        spark.sparkContext.setLogLevel("OFF")


@contextmanager
def without_error_log() -> Iterator[None]:
    """Keep PySpark from logging errors of analysis, which it does also for one that is expected."""
    logger = PySparkLogger.getLogger("SQLQueryContextLogger")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


def type_from_arrow(arrow_type: pa.DataType) -> Any:
    """Spark's type for one of Arrow's."""
    return from_arrow_type(arrow_type)


def is_connect(value: Any) -> bool:
    return type(value).__module__.startswith("pyspark.sql.connect")


def shares_files(frame: Any) -> bool:
    """Whether a `file:` path means the same here as on the driver."""
    return not is_connect(frame)


def exists(spark: Any, folder: str) -> bool:
    """Whether the driver finds a folder under that name."""
    try:
        spark.read.format("binaryFile").load(folder).inputFiles()
    except pyspark.errors.AnalysisException:
        return False
    return True


def standing_for(frame: Any, rows: Any) -> Any:
    """`rows`, which has the same columns as `frame`, in a form on which `frame.id` still works."""
    if not is_connect(frame):
        return frame.limit(0).union(rows)  # a union has its first input's columns
    rows = rows.select("*")
    rows._plan._root_plan_id = frame._plan._plan_id
    return rows


def explanation(frame: Any, mode: str) -> str:
    if is_connect(frame):
        return frame._explain_string(mode=mode)
    return frame._sc._jvm.PythonSQLUtils.explainString(frame._jdf.queryExecution(), mode)


def is_deterministic(frame: Any) -> bool:
    """Whether Spark finds no random call or nondeterministic UDF in the plan. Connect does not tell."""
    return is_connect(frame) or frame._jdf.queryExecution().analyzed().deterministic()


def session_of(owner: Any) -> Any:
    """The SparkSession of a Catalog or a DataFrameReader."""
    return next(vars(owner)[name] for name in ("_sparkSession", "_spark", "_client") if name in vars(owner))


def arrow_tables(frame: Any) -> Iterator[pa.Table]:
    """The rows, fetched a partition at a time. The first table has none."""
    yield to_arrow_schema(frame.schema, timezone="UTC").empty_table()
    yield from (pa.Table.from_batches([batch]) for batch in _get_arrow_array_partition_stream(frame))


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Send calls of `owner.name` to `wrapper(original, ...)`. Doing so again changes nothing."""
    original = getattr(owner, name)
    if not hasattr(original, "coconino_wraps"):
        wrapped: Any = functools.wraps(original)(lambda *args, **kwargs: wrapper(original, *args, **kwargs))
        wrapped.coconino_wraps = True
        setattr(owner, name, wrapped)


def wrap_property(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Like `wrap`, for a property."""
    getter = types.SimpleNamespace(get=getattr(owner, name).fget)
    wrap(getter, "get", wrapper)
    setattr(owner, name, property(getter.get))


def frame_class(spark: Any) -> Any:
    return importlib.import_module(f"pyspark.sql.{'connect' if is_connect(spark) else 'classic'}.dataframe").DataFrame


def group_class(spark: Any) -> Any:
    module = "pyspark.sql.connect.group" if is_connect(spark) else "pyspark.sql.group"
    return importlib.import_module(module).GroupedData


def wrap_show(spark: Any, wrapper: Callable[..., str]) -> None:
    wrap(frame_class(spark), "_show_string", wrapper)


def note_html_support(frame: Any) -> None:
    """Mark a DataFrame as shown in HTML, so that its `__repr__` does not run the query as well."""
    frame._support_repr_html = True


def wrap_expr(spark: Any, rewrite: Callable[[str], str]) -> None:
    """Reach `functions.expr` even where the script has imported it by name already."""
    if is_connect(spark):
        for module in ("pyspark.sql.connect.functions", "pyspark.sql.connect.functions.builtin"):
            wrap(importlib.import_module(module), "expr", lambda original, str: original(rewrite(str)))
        return

    def invoke(original: Any, name: str, *arguments: Any) -> Any:
        return original(name, rewrite(arguments[0])) if name == "expr" else original(name, *arguments)

    wrap(importlib.import_module("pyspark.sql.functions.builtin"), "_invoke_function", invoke)


class Parts(NamedTuple):
    """What a Column is at its top: a call of a function or operator, SQL text, a literal, or else opaque."""

    form: str  # "call", "sql", "literal" or "opaque"
    value: Any = None
    arguments: tuple[Any, ...] = ()


def take_apart(column: Any) -> Parts:
    return _connect_parts(column._expr, type(column)) if is_connect(column) else _classic_parts(column)


def _connect_parts(node: Any, wrap_node: Any) -> Parts:
    node_class = type(node).__name__
    if node_class == "ColumnAlias":
        return _connect_parts(node._child, wrap_node)
    if node_class in ("UnresolvedFunction", "CallFunction") and not getattr(node, "_is_distinct", False):
        return Parts("call", node._name, tuple(map(wrap_node, node._args)))
    if node_class == "SQLExpression":
        return Parts("sql", node._expr)
    is_plain = node_class == "LiteralExpression" and type(node._dataType).__name__ in _PLAIN_LITERALS
    return Parts("literal", node._value) if is_plain else Parts("opaque")


_PLAIN_LITERALS = ("BooleanType", "IntegerType", "LongType", "DoubleType", "StringType")


def _classic_parts(column: Any) -> Parts:
    jvm, node = pyspark.SparkContext._jvm, column._jc.node()

    def as_column(child: Any) -> Any:
        return type(column)(jvm.org.apache.spark.sql.Column(child))

    node_class = node.getClass().getSimpleName()
    if node_class == "Alias":
        return _classic_parts(as_column(node.child()))
    if node_class == "UnresolvedFunction" and not node.isDistinct():
        arguments = node.arguments()
        return Parts("call", node.functionName(), tuple(as_column(arguments.apply(i)) for i in range(arguments.size())))
    if node_class == "SqlExpression":
        return Parts("sql", node.expression())
    is_plain = node_class == "Literal" and type(node.value()) in (bool, int, float, str)
    return Parts("literal", node.value()) if is_plain else Parts("opaque")


def with_hidden_columns(frame: Any, names: list[str]) -> Any:
    """The DataFrame without some columns, which expressions can still name, as they can name `_metadata`.

    On Spark Connect, whose plans are out of reach, only filters and sorts can name them.
    """
    if is_connect(frame):
        return frame.drop(*names)
    marked = frame
    for name in names:
        marked = marked.withMetadata(name, {"__metadata_col": name})
    visible, jvm = marked.drop(*names), frame._sc._jvm
    attributes = jvm.scala.jdk.javaapi.CollectionConverters.asJava(marked._jdf.queryExecution().analyzed().output())
    hidden = jvm.PythonUtils.toSeq([each for each in attributes if each.name() in names])
    tag = jvm.org.apache.spark.sql.catalyst.plans.logical.Project.hiddenOutputTag()
    visible._jdf.queryExecution().analyzed().setTagValue(tag, hidden)
    return visible
