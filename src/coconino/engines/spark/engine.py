"""A SparkSession as an engine: it turns resolved trees into DataFrames."""

import collections
import inspect
import itertools
import re
import secrets
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.functions import arrow_udf, lit
from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.engines.spark import program
from coconino.engines.spark.dialect import adapt, spark_text
from coconino.engines.spark.fusion import Fused, Fuser, is_fusable, known_value
from coconino.engines.spark.shipping import OnExecutor, Parcel
from coconino.engines.spark.sources import SparkSource, measure, source_of
from coconino.engines.spark.type_probe import probed_type
from coconino.engines.spark.types import as_stored, from_spark, to_spark
from coconino.planner.statistics import for_types
from coconino.sql import facts
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.dialect.text_settings import is_on
from coconino.sql.inference import TypeInference
from coconino.sql.relations import Relation
from coconino.sql.trees import aliased, call, fresh, identifier, is_volatile, references, unwrapped
from coconino.types import DataType

_CACHED_FRAMES = 8
_COALESCE_CACHED = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"
_KNOWN_FILES = 256


def run_program(body: program.Node, result: DataType, *batch: pa.Array) -> pa.Array:
    return as_stored(program.result_of(body, result, batch, len(batch[0])), result)


def arrow_function(work: OnExecutor, result: Any) -> Any:
    def coconino(*batch: pa.Array) -> pa.Array:
        return work(*batch)  # type: ignore[operator]

    return arrow_udf(coconino, result)


class SparkEngine:
    """A SparkSession, with the views and UDFs that have been registered in it for our queries."""

    def __init__(self, spark: Any) -> None:
        self.spark, self.plain_sql = spark, spark.sql
        self._prefix = f"coconino_{secrets.token_hex(4)}"
        self._numbers = itertools.count(1)
        self._udfs: dict[bytes, str] = {}
        self._cached: collections.deque[Any] = collections.deque()
        self._lock = threading.Lock()
        self._connectors: dict[str, bool] = {}
        self.files: collections.deque[tuple[Any, SparkSource]] = collections.deque(maxlen=_KNOWN_FILES)

    def new_name(self) -> str:
        return f"{self._prefix}_{next(self._numbers)}"

    def view(self, frame: Any, label: str = "rows") -> SparkSource:
        """A source for a DataFrame. Its view stays: Spark Connect looks names up again at each action."""
        frame.createOrReplaceTempView(name := self.new_name())
        return source_of(frame, label, name)

    def has_connector(self, scheme: str) -> bool:
        """Whether Hadoop has a file system for the scheme. A path with no host fails without a request."""
        if scheme not in self._connectors:
            try:
                load = inspect.unwrap(type(self.spark.read).load)
                self._connectors[scheme] = load(self.spark.read, [f"{scheme}:///"] * 2, "parquet").schema is not None
            except Exception as error:  # Java's exceptions have no common class here
                self._connectors[scheme] = not re.search(
                    "No FileSystem for scheme|ClassNotFound|NoClassDef", str(error)
                )
        return self._connectors[scheme]

    def files_behind(self, name: str, schema: Any) -> SparkSource | None:
        """The source of the files that we read for a view, if it is just those and the user has not cached it."""
        alike = [(frame, source) for frame, source in self.files if frame.schema == schema]
        if not alike or "`.`" in name:  # a name of several parts is a table's
            return None
        view = self.spark.table(name)
        source = next((source for frame, source in reversed(alike) if frame.sameSemantics(view)), None)
        return source if source and not (view.storageLevel.useMemory or view.storageLevel.useDisk) else None

    def cached(self, frame: Any) -> Any:
        """Cache a DataFrame. Unlike a local checkpoint, a cache survives a lost executor. The latest few are kept.

        Spark answers any equal plan from a cache, even after its files have changed. A constant makes this one unique.
        """
        marked = frame.withColumn(mark := self.new_name(), lit(mark))
        with self._lock:
            # Or it would keep all 200 shuffle partitions, each of which costs a Python task in every later stage.
            before = self.spark.conf.get(_COALESCE_CACHED, None)
            self.spark.conf.set(_COALESCE_CACHED, "true")
            try:
                self._cached.append(marked.persist())
            finally:
                if before:
                    self.spark.conf.set(_COALESCE_CACHED, before)
                else:
                    self.spark.conf.unset(_COALESCE_CACHED)
            if len(self._cached) > _CACHED_FRAMES:
                self._cached.popleft().unpersist()
        return marked.drop(mark)

    def udf_name(self, fused: Fused, volatile: bool) -> str:
        with self._lock:
            work = OnExecutor(run_program, fused.program, fused.result)
            if (key := work.digest) not in self._udfs:
                udf = arrow_function(work, to_spark(fused.result))
                self.spark.udf.register(name := self.new_name(), udf.asNondeterministic() if volatile else udf)
                self._udfs[key] = name
            return self._udfs[key]

    def _run_scalar_subqueries(self, query: exp.Select, indexes: Mapping[int, Parcel]) -> None:
        """A scalar subquery that is a spatial argument is run now, or Spark would send it to Python for each row."""
        for node in list(query.find_all(exp.Subquery))[::-1]:
            holder = node.find_ancestor(exp.Anonymous, exp.Select)
            is_argument = (
                holder is not None
                and is_fusable(holder)
                and any(unwrapped(each) is node for each in holder.expressions)
            )
            if is_argument and isinstance(node.this, exp.Select) and not references(node):
                frame = self.frame(exp.Select(expressions=[aliased(node.copy(), fresh("value"))]), indexes)
                node.replace(known_value(frame.collect()[0][0], from_spark(frame.schema[0].dataType)) or node)

    def frame(self, query: exp.Select, indexes: Mapping[int, Parcel]) -> Any:
        query = query.copy()
        self._run_scalar_subqueries(query, indexes)
        return self._analysed(query, indexes)

    def type_inference(self, indexes: Mapping[int, Parcel] | None = None) -> TypeInference:
        """A new one, for one query."""
        ansi = is_on(self.spark.conf, "spark.sql.ansi.enabled", True)
        return TypeInference(ansi, ask=lambda node: probed_type(node, lambda probe: self.schema(probe, indexes)))

    def schema(self, query: exp.Select, indexes: Mapping[int, Parcel] | None = None) -> Any:
        """The names and types of a query's columns. It runs nothing."""
        query = for_types(query, SedonaConf(self.spark.conf), lambda rows: rows).copy()
        return self._analysed(query, indexes or {}).schema

    def _analysed(self, query: exp.Select, indexes: Mapping[int, Parcel]) -> Any:
        """The DataFrame for a query, whose tree is used up."""
        self.type_inference(indexes).note_result_types(query)
        query = adapt(query)
        fuser = Fuser(indexes)
        tree = fuser.replace_calls(
            query, lambda fused, node: call(self.udf_name(fused, is_volatile_call(node)), *fused.inputs)
        )
        for table in tree.find_all(exp.Table):
            if isinstance(source := facts.SOURCE.get(table), SparkSource):
                table.set("this", exp.Var(this=source.sql))
        return self.plain_sql(spark_text(tree))


def is_volatile_call(node: exp.Expr) -> bool:
    return any(is_fusable(each) and is_volatile(call(each.name)) for each in node.walk())


class SparkCatalog:
    """Spark's tables and views, for one query."""

    def __init__(self, engine: SparkEngine, with_sizes: bool, frames: dict[str, Any] | None = None) -> None:
        """`frames` may give the DataFrames that names stand for. It is told the others, if they are measured."""
        self._frames = {} if frames is None else frames
        self._engine, self._with_sizes = engine, with_sizes
        self._relations: dict[str, Relation] = {}

    def table(self, name: Sequence[str]) -> Relation:
        sql = ".".join(identifier(part).sql(SPARK) for part in name)
        if sql not in self._relations and (given := self._frames.get(sql)) is not None:
            self._relations[sql] = self.relation(self._engine.view(given, ".".join(name)), given)
        if sql not in self._relations:
            frame = self._engine.plain_sql(f"SELECT * FROM {sql}")
            if files := self._engine.files_behind(sql, frame.schema):
                self._relations[sql] = files.relation()
            else:
                self._relations[sql] = self.relation(source_of(frame, ".".join(name), sql), frame)
                if self._with_sizes:
                    self._frames[sql] = frame
        return self._relations[sql]

    def relation(self, source: SparkSource, frame: Any) -> Relation:
        names = list(source.columns)
        if any("${" in name for name in names):  # in SQL, Spark would take it for a variable
            source = self._engine.view(frame := frame.toDF(*map(fresh, names)), source.label)
        if self._with_sizes:
            measure(source, frame)
        relation = source.relation()._replace(names=names)
        facts.BROADCAST.set(relation.query, source.hinted)
        return relation
