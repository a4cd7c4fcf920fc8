"""Ask the engine for the types that `Kinds` cannot tell, where a plan depends on them.

Many functions take geometries, geographies and boxes alike. The planner must know which a join has, since each is
indexed in its own way, and Spark must be told the result type of each call. An everyday query needs no question: its
values come straight from stored columns and constructors. For any other value, the engine binds a query that selects
just that value. Nothing is run.
"""

from collections.abc import Callable, Sequence

from sqlglot import exp

from coconino.planner.joins.predicates import is_spatial_test
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Overload
from coconino.sql.inference import Kinds
from coconino.sql.trees import (
    aggregates,
    aliased,
    call_name,
    every,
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

TypesOf = Callable[[exp.Select], Sequence[DataType | None]]  # the types of a query's columns


def learn_join_types(root: exp.Select, types_of: TypesOf) -> None:
    """Settle the argument types of each predicate and distance that may become the condition of a join."""
    tests = [node for node in every(root, exp.Anonymous) if is_spatial_test(node) and _may_join(node)]
    _learn(root, tests, lambda overload: overload.types[0], types_of)


def learn_result_types(root: exp.Select, types_of: TypesOf) -> None:
    """Settle the argument types of each call whose result type depends on them."""
    calls = [node for node in every(root, exp.Anonymous) if len({each.result for each in _overloads(node)}) > 1]
    _learn(root, calls, lambda overload: overload.result, types_of)


def _overloads(node: exp.Expr) -> list[Overload]:
    function = FUNCTIONS.get(call_name(node).lower())
    return function.overloads if function else []


def _may_join(test: exp.Expr) -> bool:
    return len(test.expressions) > 1 and all(references(argument) for argument in test.expressions[:2])


def _learn(
    root: exp.Select, calls: Sequence[exp.Expr], needed: Callable[[Overload], DataType], types_of: TypesOf
) -> None:
    """Ask about each call's arguments, until all the overloads that still fit agree on what is `needed`."""
    if not calls:
        return
    kinds = Kinds(root)
    # Inner calls come first, so that the query for an outer one holds no open question of its own.
    for node in sorted(calls, key=lambda each: -each.depth):
        for argument in node.expressions:
            if len(set(map(needed, kinds.fitting_overloads(node)))) > 1 and kinds.is_open(argument):
                kinds.learn(argument, type_of(argument, types_of))


def type_of(value: exp.Expr, types_of: TypesOf) -> DataType | None:
    """The type that the engine gives a node of a resolved query, or None if it cannot be asked."""
    if (rows := _with_inputs_of(value, exp.Select(expressions=[filler()]))) is None:
        return None
    try:
        return types_of(select([aliased(_without_group_keys(value.copy()), fresh("value"))], rows))[0]
    except Exception:  # engines share no class of error. If the query is at fault, it fails again in its own words
        return None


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
        columns, item = [*outputs(rows), *outputs(item)], item.copy()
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
