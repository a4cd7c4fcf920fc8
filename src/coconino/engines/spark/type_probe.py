"""Ask Spark for the type of an expression that the planner cannot type, because it uses what only Spark has.

Spark analyses a query that selects just that expression, over the FROM items that it reads. Nothing is run.
"""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from coconino.engines.spark.types import from_spark
from coconino.sql.trees import (
    aggregates,
    aliased,
    filler,
    fresh,
    is_aggregate,
    is_reference,
    join,
    nodes,
    outputs,
    references,
    select,
    sources,
)
from coconino.types import DataType


def probed_type(value: exp.Expr, schema_of: Callable[[exp.Select], Any]) -> DataType | None:
    """The type of a node of a resolved query. None if Spark cannot be asked, or if only Spark has that type."""
    if (rows := _with_inputs_of(value, exp.Select(expressions=[filler()]))) is None:
        return None
    try:
        schema = schema_of(select([aliased(_without_group_keys(value.copy()), fresh("value"))], rows))
    except Exception:  # Java's errors have no common class here. A query that is at fault fails again in its own words
        return None
    return from_spark(schema[0].dataType)


def _item_giving(name: str, user: exp.Expr) -> exp.Expr | None:
    """The FROM item or lateral view from which a node reads a column."""
    query = user.parent_select
    while query is not None:
        for item in (*sources(query), *(query.args.get("laterals") or ())):
            if name in outputs(item):
                return item
        query = query.parent_select
    return None


def _with_inputs_of(user: exp.Expr, rows: exp.Select) -> exp.Select | None:
    """`rows`, crossed with the FROM items whose columns a node reads. None if one of its columns comes from none.

    Names are unique in a query, so items of different SELECTs can stand side by side. A correlated item follows those
    that it reads, as a lateral one.
    """
    for name in sorted(references(user)):
        if name in outputs(rows):
            continue
        if (item := _item_giving(name, user)) is None or (before := _with_inputs_of(item, rows)) is None:
            return None
        rows = before
        columns = [*outputs(rows), *outputs(item)]
        item = item.copy()
        if item.args.get("view"):
            rows = select(columns, rows)
            rows.set("laterals", [item])
        else:
            is_correlated = isinstance(item, exp.Subquery) and references(item)
            rows = select(columns, rows, join("inner", exp.Lateral(this=item) if is_correlated else item, []))
    return rows


def _without_group_keys(value: exp.Expr) -> exp.Expr:
    """A value that mixes aggregates and group keys binds without its GROUP BY once each key is aggregated too."""
    if aggregates(value):
        free = references(value)
        aggregated = {id(each) for node in nodes(value) if is_aggregate(node) for each in nodes(node)}
        for key in [node for node in nodes(value) if is_reference(node) and id(node) not in aggregated]:
            if key.name in free:
                key.replace(exp.First(this=key.copy()))
    return value
