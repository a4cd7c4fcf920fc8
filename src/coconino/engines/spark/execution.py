"""Planning one query on Spark. Joins are sampled and indexed now; the rest runs when the user acts on the DataFrame."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import functions
from pyspark.sql import types as spark_types
from sqlglot import exp

from coconino.engines.spark import cogroup
from coconino.engines.spark.crs_columns import learn_from_query
from coconino.engines.spark.dialect import content_hashes, shuffled_before_sorting
from coconino.engines.spark.engine import SparkEngine, arrow_function
from coconino.engines.spark.fusion import Fuser, is_fusable
from coconino.engines.spark.shipping import OnExecutor, Parcel
from coconino.execution.protocol import Collected
from coconino.join.cells import CellJoin
from coconino.join.index import Index
from coconino.native.arrow import from_numpy
from coconino.planner.joins.join_sql import Numbered, carried_join
from coconino.planner.plan import JoinInput, SpatialJoin, preserves
from coconino.sql import facts
from coconino.sql.dialect.text_settings import is_on
from coconino.sql.repeatable import may_vary_anywhere
from coconino.sql.trees import aliased, column, every, fresh, join_type_of, outputs, references, select, sources

_LEAST_ROW_BYTES = 21  # a point
_FIXED_WIDTH = (
    spark_types.NumericType,
    spark_types.BooleanType,
    spark_types.DatetimeType,
    spark_types.AnsiIntervalType,
)
_MOST_PARTITIONS = 1 << 16
_PARTITION_BYTES = 128 << 20


class _KeyInputs(NamedTuple):
    """A join's input before its keys are computed, which the executors do from these values."""

    source: exp.Select
    inputs: list[exp.Expr]  # the payload, and then what the keys are made from
    programs: list[Any]  # for each column of the keys


def _read_twice(query: exp.Select) -> list[exp.Expr]:
    """The inputs of outer joins that call our functions without an index: their unmatched rows take a second read."""
    found: list[exp.Expr] = []
    for node in every(query, exp.Select):
        conditions = [each.args["on"] for each in node.args.get("joins") or () if join_type_of(each) != "inner"]
        if any(is_fusable(each) for condition in conditions for each in condition.walk()):
            found += [item for item in sources(node) if isinstance(item, exp.Subquery)]
    return found


class SparkExecution:
    """The Execution protocol on Spark, for one query."""

    cell_bytes = 64 << 20
    sort_bytes = 0  # a sort is a shuffle
    has_native_calls = False

    def __init__(self, engine: SparkEngine) -> None:
        self._engine = engine
        self._indexes: dict[int, Parcel] = {}
        self._learned_crs: set[exp.Expr] = set()

    @functools.cached_property
    def parallelism(self) -> int:
        return max(2, int(self._engine.spark.conf.get("spark.default.parallelism", None) or 2))

    def frame(self, query: exp.Select) -> Any:
        """The DataFrame for a query, which may probe this execution's indexes."""
        if any(map(may_vary_anywhere, _read_twice(query))):
            for item in _read_twice(query := query.copy())[::-1]:
                if may_vary_anywhere(item) and not references(item):
                    item.set("this", self.store(item.this))
        learn_from_query(query, self.frame, self._learned_crs)
        return self._engine.frame(shuffled_before_sorting(query) if self._indexes else query, self._indexes)

    def to_arrow(self, query: exp.Select) -> pa.Table:
        return self.frame(query).toArrow()

    def _scan(self, frame: Any) -> exp.Select:
        return self._engine.view(frame).scan(frame.columns)

    def store(self, query: exp.Select) -> exp.Select:
        """Store by a checkpoint, which cuts Spark's plan: it would double with each stored step that is read twice."""
        return self._scan(self.frame(query).localCheckpoint())

    def hold(self, query: exp.Select) -> exp.Select:
        return self._scan(self._engine.cached(self.frame(query)))

    def sample(self, query: exp.Select, wanted: int) -> tuple[pa.Table, float]:
        frame = self.frame(query)
        share = min(1.0, wanted / max(1, frame.count()))
        # Unlike `sample`, a filter moves beneath the UDFs, so that only the chosen rows cross into Python.
        return (frame.filter(functions.rand(0) < share) if share < 1 else frame).toArrow(), 1 / share

    def _key_inputs(self, side: JoinInput) -> _KeyInputs:
        query = side.query.copy()
        inputs = list[exp.Expr](map(column, side.payload))
        values = {each.alias_or_name: each.unalias() for each in query.expressions}
        fuser = Fuser(self._indexes)
        is_stored = isinstance(sources(query)[0], exp.Table)
        names = [name for key in side.keys for name in key]
        programs = [name and fuser.fuse(column(name) if is_stored else values[name], inputs) for name in names]
        return _KeyInputs(query if is_stored else sources(query)[0].this, inputs, programs)

    def _frame_of(self, values: Sequence[exp.Expr], source: exp.Select) -> Any:
        return self.frame(select([aliased(each, fresh("value")) for each in values], source))

    def _fits(self, side: JoinInput, limit: float) -> bool:
        """Whether an input has at most `limit` bytes. No more rows are read than could fit."""
        source, inputs, _ = self._key_inputs(side)
        frame = self._frame_of(inputs, source)
        sizes = [
            functions.lit(8)
            if isinstance(field.dataType, _FIXED_WIDTH)
            else functions.coalesce(functions.octet_length(frame[field.name].cast("string")), functions.lit(0)) + 4
            for field in frame.schema
        ]
        size = functions.greatest(sum(sizes), functions.lit(_LEAST_ROW_BYTES)).alias("size")
        enough = min(int(limit // _LEAST_ROW_BYTES) + 1, 2**31 - 1)
        return (frame.select(size).limit(enough).agg(functions.sum("size")).collect()[0][0] or 0) <= limit

    def before_collecting(self, query: exp.Select) -> exp.Select:
        """The rows of an earlier join are cached, since the input is about to be read up to three times."""
        return self.hold(query) if any(map(facts.JOINED.get, every(query, exp.Select))) else query

    def collect(self, step: SpatialJoin, built: int, limit: float) -> Collected | None:
        side = step.inputs[built]
        surely_fits = limit == math.inf or (side.size.measured and 2 * side.size.bytes <= limit)
        if not surely_fits and not self._fits(side, limit):
            return None
        query = side.query
        if step.objects is not None:  # in the order in which a partitioned join would break ties
            inputs, query = self._key_inputs(side).inputs, query.copy()
            query = select(outputs(query), query) if isinstance(sources(query)[0], exp.Table) else query
            query.set("order", exp.Order(expressions=[exp.Ordered(this=each) for each in content_hashes(inputs)]))
        frame, row = self.frame(query), fresh("id")
        table = frame.toArrow()
        # The rows go back from the driver: ids given out by Spark could change if it had to compute them again.
        schema = spark_types.StructType([frame.schema[name] for name in side.payload]).add(row, "long")
        numbered = table.select(list(side.payload)).append_column(row, from_numpy(np.arange(len(table))))
        payload = self._scan(self._engine.spark.createDataFrame(numbered, schema))
        facts.BROADCAST.set(payload, True)
        facts.JOINED.set(payload, True)
        return Collected(table, Numbered(payload, row))

    def split_scan(self, query: exp.Select) -> None:
        """Never: Spark splits files itself, and anything more would take a shuffle."""

    def publish(self, index: Index) -> int:
        self._indexes[len(self._indexes) + 1] = Parcel.of(index, self._engine.spark)
        return len(self._indexes)

    def join_by_cells(self, step: SpatialJoin, joins: Sequence[CellJoin]) -> tuple[exp.Select, None]:
        """One `cogroup` for each lookup, whose rows carry their payload."""
        for side in (0, 1):
            if step.inputs[side].may_vary and len(joins) > 1:  # each lookup reads it
                step = step.with_input(side, self.store(step.inputs[side].query))
        ids = [fresh("left"), fresh("right")]
        distance = fresh("distance")
        slices = [np.ceil(join.sizes / self.cell_bytes).clip(1).astype(np.int64) for join in joins]
        needs_ids = len(joins) > 1 or step.objects is not None
        has_ids = [needs_ids or preserves(step.join_type, side) or slices[0][:, side].max() > 1 for side in (0, 1)]
        frames, layouts = zip(*(self._side(step, side, has_ids[side]) for side in (0, 1)))
        fields = [
            frame.schema[position] for frame, side in zip(frames, step.inputs) for position in range(len(side.payload))
        ]
        names = [*step.inputs[0].payload, *step.inputs[1].payload, *ids, distance]
        spark_column_types = [
            *(field.dataType for field in fields),
            *[spark_types.BinaryType()] * 2,
            spark_types.DoubleType(),
        ]
        schema = spark_types.StructType(list(map(spark_types.StructField, names, spark_column_types)))
        parts = [self._cogroup(frames, cogroup.Groups(*each), schema) for each in zip(joins, zip(*layouts), slices)]
        rows = self._scan(functools.reduce(lambda a, b: a.union(b), parts))
        facts.JOINED.set(rows, True)
        return carried_join(step, rows, ids, distance), None

    def _side(self, step: SpatialJoin, number: int, has_ids: bool) -> tuple[Any, list[cogroup.Side]]:
        side = step.inputs[number]
        source, inputs, programs = self._key_inputs(side)
        frame = self._frame_of([*inputs, *(content_hashes(inputs) if has_ids else ())], source)
        padded = [preserves(step.join_type, number) and lookup == 0 for lookup in range(len(side.keys))]
        parts = zip(programs[::2], programs[1::2], padded)
        return frame, [cogroup.Side(len(side.payload), key, radius, has_ids, pad) for key, radius, pad in parts]

    def _cogroup(self, frames: Sequence[Any], groups: cogroup.Groups, schema: Any) -> Any:
        parcel, grouped = Parcel.of(groups, self._engine.spark), []
        partitions = min(math.ceil(groups.join.sizes.sum() / _PARTITION_BYTES), _MOST_PARTITIONS)
        for side, frame in enumerate(frames):
            route = arrow_function(OnExecutor(cogroup.route, parcel, side), "array<bigint>")
            unused = groups.sides[side].unused_in_routing()
            arguments = [
                functions.lit(False) if position in unused else frame[position]
                for position in range(len(frame.columns))
            ]
            group = fresh("group")
            routed = frame.select("*", functions.posexplode(route(*arguments)).alias(fresh("copy"), group))
            if partitions > int(self._engine.spark.conf.get("spark.sql.shuffle.partitions")):
                routed = routed.repartition(partitions, group)
            grouped.append(routed.groupBy(group))
        # Spark refuses a result whose Arrow types are not exactly those that it would choose.
        is_large = is_on(self._engine.spark.conf, "spark.sql.execution.arrow.useLargeVarTypes")
        work = OnExecutor(cogroup.join_group, parcel, schema.names, pa.large_binary() if is_large else pa.binary())
        return grouped[0].cogroup(grouped[1]).applyInArrow(lambda key, left, right: work(key, left, right), schema)  # type: ignore[operator]
