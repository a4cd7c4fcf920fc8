"""`DataFrame.join` on a spatial condition.

The spatial join runs on just the values that the condition reads, and gives pairs of their digests. Spark's own joins
then attach both DataFrames to those pairs, so that `left.id` and `col("a.id")` still work on the result.
"""

import functools
import operator
from typing import Any

from pyspark.errors import AnalysisException as SparkAnalysisException
from pyspark.sql import Window, functions
from sqlglot import exp

from coconino.api.spark.recipes import with_recipe
from coconino.api.spark.session import SpatialSession
from coconino.engines.spark import internals
from coconino.engines.spark.engine import SparkCatalog
from coconino.engines.spark.sources import may_vary
from coconino.engines.spark.types import has_spatial
from coconino.errors import warn
from coconino.planner.joins.predicates import best_match
from coconino.sql import facts
from coconino.sql.trees import call_name, column, fresh, is_volatile, join, operands, select

_JOIN_TYPES = {  # by PySpark's `how`, in lower case and without underscores
    **{name: name for name in ("inner", "left", "right", "full", "semi", "anti")},
    "cross": "inner",
    "outer": "full",
    "fullouter": "full",
    "leftouter": "left",
    "rightouter": "right",
    "leftsemi": "semi",
    "leftanti": "anti",
}


class _Inseparable(Exception):
    """A part of the condition belongs to both DataFrames or to neither, and cannot be taken apart."""


def _resolves(value: Any, frame: Any) -> bool:
    """Whether Spark can compute a Column from that DataFrame alone."""
    try:
        return frame.select(value).schema is not None
    except SparkAnalysisException:
        return False


def _separate(node: exp.Expr, session: SpatialSession, frames: tuple[Any, Any], values: tuple[dict, dict]) -> None:
    """Replace each largest ordinary expression that reads one input by a column, and note it in `values`."""
    if node.find(exp.Column, exp.Placeholder) is None:
        return
    if not any(map(call_name, node.walk())):
        value = session.columns.lower(node)
        sides = [side for side in (0, 1) if _resolves(value, frames[side])]
        if len(sides) == 1 or (sides and _resolves(value, frames[0].select())):
            values[sides[0]][name := fresh("value")] = value
            node.replace(column(name))
            return
        if isinstance(node, (exp.Column, exp.Placeholder)):
            raise _Inseparable
    facts.HELD_COLUMN.clear(node)
    for child in list(node.iter_expressions()):
        _separate(child, session, frames, values)


def _digests(frame: Any, values: list[Any]) -> list[Any]:
    """Keys for an equi-join on the values: a hash of each geometry or binary value, and others as they are."""
    return [
        functions.unhex(functions.sha2(value.cast("string"), 256))
        if has_spatial(field.dataType) or field.dataType.typeName() == "binary"
        else value
        for value, field in zip(values, frame.select(*values).schema)
    ]


def spatial_join(session: SpatialSession, left: Any, right: Any, on: Any, how: str | None, plain_join: Any) -> Any:
    """The indexed join of two DataFrames, or None if Spark should run it. `plain_join` is PySpark's own method."""
    condition = exp.Paren(this=session.columns.lift(on))
    join_type = _JOIN_TYPES.get((how or "inner").lower().replace("_", ""))
    if join_type is None or not any(map(call_name, condition.walk())):
        return None
    if is_volatile(condition):  # rows with equal values would share one draw
        warn("This spatial join cannot use an index: its condition is random. Draw in a filter of its own.")
        return None
    values: tuple[dict, dict] = ({}, {})
    try:
        _separate(condition, session, (left, right), values)
    except _Inseparable:
        warn("This spatial join cannot use an index: a part of its condition does not belong to just one DataFrame.")
        return None
    if not all(values):
        return None
    found = best_match(operands(condition), (set(values[0]), set(values[1])))
    objects = 1 - found[1].searches[0].first if found and found[1].searches[0].condition.k else None
    frames = [_repeatable(left), _repeatable(right)]
    keys = []
    inputs = []
    for side in (0, 1):
        digests = _digests(frames[side], list(values[side].values()))
        if side == objects:  # equal objects count separately
            twin = functions.row_number().over(Window.partitionBy(*digests).orderBy(functions.lit(0)))
            frames[side] = frames[side].withColumn(name := fresh("twin"), twin)
            digests.append(functions.col(name))
        keys.append({fresh("key"): digest for digest in digests})
        rows = frames[side].select(*(value.alias(name) for name, value in (values[side] | keys[side]).items()))
        source = session.engine.view(rows, f"the {('left', 'right')[side]} DataFrame")
        relation = SparkCatalog(session.engine, with_sizes=True).relation(source, rows)
        inputs.append(source.scan(source.columns))
        facts.copy_all(relation.query, inputs[-1])
    names = [*keys[0], *keys[1]]
    pairs = session.frame(select(names, inputs[0], join("inner", inputs[1], [condition]))).distinct()
    matches = [
        functools.reduce(operator.and_, (digest.eqNullSafe(functions.col(name)) for name, digest in own.items()))
        for own in keys
    ]
    if join_type in ("semi", "anti"):
        result = plain_join(frames[0], pairs, matches[0], join_type)
    else:
        found_row = fresh("paired")
        pairs = pairs.withColumn(found_row, functions.lit(True))
        half = plain_join(frames[0], pairs, matches[0], "left" if join_type in ("left", "full") else "inner")
        result = plain_join(half, frames[1], matches[1] & functions.col(found_row), join_type).drop(found_row, *names)
    result = result if objects is None else result.drop(frames[objects].columns[-1])

    def again(current: list[Any]) -> Any:
        sides = [old if new is old else internals.standing_for(old, new) for old, new in zip((left, right), current)]
        return with_recipe(spatial_join(session, sides[0], sides[1], on, how, plain_join), current, again)

    return with_recipe(result, [left, right], again)


def _repeatable(frame: Any) -> Any:
    """The DataFrame, stored if its rows may vary: it is read twice, for the pairs and for its columns."""
    return internals.standing_for(frame, frame.localCheckpoint()) if may_vary(frame) else frame
