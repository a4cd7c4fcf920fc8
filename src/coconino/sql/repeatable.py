"""Which queries give the same rows each time that they run, and which give them in the same order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from coconino.spatial.join_roles import JoinRole
from coconino.sql import facts
from coconino.sql.relations import Source
from coconino.sql.trees import aggregates, every, is_unknown_call, join_role, own_nodes, sources, varies

# Aggregates whose result does not depend on the order of their rows, and window functions that treat ties alike.
_ORDERLESS = (exp.Count, exp.CountIf, exp.Min, exp.Max, exp.LogicalAnd, exp.LogicalOr)
_RANKS = (exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist)
_REORDERING = ("joins", "laterals", "group", "having", "distinct", "qualify")


@dataclass(eq=False)
class Shared(Source):
    """The rows of a query that is computed once, and read wherever it was used."""

    definition: exp.Subquery = field(default_factory=exp.Subquery)


def scanned(query: exp.Expr) -> Source | None:
    """The source whose table stands in the FROM of this very SELECT."""
    inputs = sources(query) if isinstance(query, exp.Select) else []
    return facts.SOURCE.get(inputs[0]) if inputs else None


def is_volatile_call(node: exp.Expr) -> bool:
    """Whether the node's own result may vary, whatever its arguments are."""
    if isinstance(node, exp.Anonymous):
        return varies(node)
    return isinstance(node, (exp.Rand, exp.Randn, exp.Uuid, exp.TableSample))


def is_row_id(node: exp.Expr) -> bool:
    """Whether it is `row_number()` with no partitions and no order, or an order by constants."""
    if not isinstance(node, exp.Window) or not isinstance(node.this, exp.RowNumber):
        return False
    keys = node.args["order"].expressions if node.args.get("order") else []
    is_constant = not any(key.find(exp.Column, exp.Func, exp.Select) for key in keys)
    return is_constant and not node.args.get("partition_by")


def is_grouped(query: exp.Select) -> bool:
    clauses = [*query.expressions, *filter(None, map(query.args.get, ("having", "order")))]
    return bool(query.args.get("group")) or any(map(aggregates, clauses))


def may_vary(query: exp.Select, is_exact: Callable[[exp.Expr], bool] = lambda _: False) -> bool:
    """Whether this SELECT can give different rows from the same input rows.

    A sum of doubles can, in its last digits. `is_exact` tells the values that add up alike in any order.
    """
    if query.args.get("limit") or query.args.get("offset") or getattr(scanned(query), "may_vary", False):
        return True
    for node in own_nodes(query):
        if isinstance(node, exp.WindowSpec) and node.text("kind").upper() == "ROWS":
            return True
        if isinstance(node, (exp.Sum, exp.Avg)):
            if not is_exact(node.this):
                return True
        elif isinstance(node, (exp.AggFunc, exp.RowNumber)):
            if not isinstance(node, (*_ORDERLESS, *_RANKS)):
                return True
        elif (
            is_volatile_call(node) or is_unknown_call(node) or join_role(node) is JoinRole.NEAREST
        ):  # KNN cuts ties off
            return True
    return False


def may_vary_anywhere(root: exp.Expr) -> bool:
    """Whether two runs of a query can give different rows, in more than the last digits of sums."""
    return any(may_vary(query, is_exact=lambda _: True) for query in every(root, exp.Select))


def order_origin(query: exp.Expr) -> exp.Expr | None:
    """What decides the order of a query's rows on the embedded engine, or None if its threads do.

    That is the nearest SELECT with an ORDER BY, or else the rows that are read in the order in which they are stored.
    """
    while isinstance(query, (exp.Subquery, exp.Select)):
        if isinstance(query, exp.Subquery):
            query = query.this
        elif query.args.get("order"):
            return query
        elif not _keeps_order(query):
            return None
        elif isinstance(source := scanned(query), Shared):
            query = source.definition
        else:
            query = sources(query)[0] if sources(query) else exp.Values()
    if isinstance(query, exp.Union) and not query.args.get("distinct"):
        return query if is_in_stored_order(query.this) and is_in_stored_order(query.expression) else None
    return query if isinstance(query, (exp.Table, exp.Values)) else None


def is_in_stored_order(query: exp.Expr) -> bool:
    origin = order_origin(query)
    return origin is not None and not isinstance(origin, exp.Select)


def _keeps_order(query: exp.Select) -> bool:
    if any(map(query.args.get, _REORDERING)) or is_grouped(query):
        return False
    clauses = [*query.expressions, *filter(None, [query.args.get("where")])]
    return not any(
        isinstance(node, exp.Select) or (isinstance(node, exp.Window) and not is_row_id(node))
        for clause in clauses
        for node in own_nodes(clause)
    )
