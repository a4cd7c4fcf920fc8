"""Estimate how large a relation is, without running anything.

Sources tell their rows and widths. A condition keeps a fixed share of the rows, and a join gives as many as its larger
input. The estimates only order the attempts to broadcast and choose shortcuts, so a bad one costs time, never rows.
"""

import math
from typing import NamedTuple

from sqlglot import exp

from coconino.planner.joins.predicates import mentions_spatial
from coconino.planner.joins.radius import constant
from coconino.spatial import FUNCTIONS
from coconino.sql import facts
from coconino.sql.trees import aggregates, call_name, join_type_of, names_of, operands, outputs, own_nodes, sources
from coconino.types import BooleanType, DoubleType, IntegerType

_UNKNOWN_ROWS = 1e6
_NUMBER = 8.0  # bytes
_BUFFER_ARCS = 512  # bytes: 32 vertices
_BLOCKING = ("group", "having", "qualify", "distinct", "order", "sort", "cluster")
_TYPICAL_WIDTHS = {"ST_Point": 29.0, "ST_Centroid": 29.0, "ST_MakeEnvelope": 101.0}


class Size(NamedTuple):
    """A relation's rows, and the mean bytes in a value of each column."""

    rows: float
    widths: dict[str, float]  # mean bytes in a value, by column
    measured: bool  # false once a filter, join or grouping has made `rows` a guess

    @property
    def bytes(self) -> float:
        return self.rows * sum(self.widths.values())


def estimate(node: exp.Expr) -> Size:
    if isinstance(node, (exp.Subquery, exp.Lateral)):
        size = estimate(node.this)
        return size._replace(measured=False) if node.args.get("sample") else size
    if isinstance(node, exp.SetOperation):
        left, right = estimate(node.this), estimate(node.expression)
        is_concatenation = isinstance(node, exp.Union) and not node.args.get("distinct")
        return Size(left.rows + right.rows, left.widths, is_concatenation and left.measured and right.measured)
    if isinstance(node, exp.Select):
        return _select(node)
    if isinstance(node, exp.Values):
        widths = [_width(value, {}) for value in node.expressions[0].expressions]
        return Size(len(node.expressions), dict(zip(outputs(node), widths)), True)
    if source := facts.SOURCE.get(node):
        return Size(
            _UNKNOWN_ROWS if source.rows is None else source.rows, dict(source.widths or {}), source.is_measured
        )
    return _range(node.this) if isinstance(node.this, exp.Anonymous) else Size(_UNKNOWN_ROWS, {}, False)


def _range(call: exp.Expr) -> Size:
    """The size of `range(stop)` or `range(start, stop[, step])`."""
    bounds = [bound for bound in map(constant, call.expressions) if bound is not None]
    if not bounds or len(bounds) < len(call.expressions):
        return Size(_UNKNOWN_ROWS, {}, False)
    start, stop = (0.0, bounds[0]) if len(bounds) == 1 else bounds[:2]
    step = bounds[2] if len(bounds) > 2 else 1.0
    return Size(max(0.0, (stop - start) / (step or 1)), {}, True)


def joined_rows(join_type: str, left: float, right: float) -> float:
    return left if join_type in ("semi", "anti") else max(left, right)


def rows_wanted(query: exp.Expr) -> float:
    """The LIMIT at which the engine will stop reading a query. Infinite unless only filters and values lie between."""
    while (reader := query.parent_select) and len(inputs := sources(reader)) == 1 and inputs[0].this is query:
        windows = (node for value in reader.expressions for node in own_nodes(value) if isinstance(node, exp.Window))
        if any(map(reader.args.get, _BLOCKING)) or any(map(aggregates, reader.expressions)) or any(windows):
            break
        if (limit := reader.args.get("limit")) and not reader.args.get("offset"):
            return constant(limit.expression) or math.inf
        query = reader
    return math.inf


def is_hinted(query: exp.Expr) -> bool:
    """Whether the query has a broadcast hint. A hint holds through whatever reads that one relation."""
    while isinstance(query, exp.Select):
        if facts.BROADCAST.get(query):
            return True
        if len(inputs := sources(query)) != 1:
            break
        query = inputs[0].this
    return False


def _select(query: exp.Select) -> Size:
    inputs = [estimate(source) for source in sources(query)] or [Size(1, {}, True)]
    rows = inputs[0].rows
    widths = {name: width for size in inputs for name, width in size.widths.items()}
    for node, size in zip(query.args.get("joins") or (), inputs[1:]):
        is_product = node.args.get("on") in (None, exp.true()) and not query.args.get("where")
        rows = rows * size.rows if is_product else joined_rows(join_type_of(node), rows, size.rows)
    for term in operands(query.args.get("where")):
        rows *= 0.05 if isinstance(term, (exp.EQ, exp.In)) or mentions_spatial(term) else 0.3
    if query.args.get("group") or query.args.get("distinct"):
        rows *= 0.3
    elif any(map(aggregates, query.expressions)):
        rows = 1
    if (limit := query.args.get("limit")) and (count := constant(limit.expression)) is not None:
        rows = min(rows, count)
    changing = ("joins", "where", "group", "distinct", "having", "qualify", "laterals")
    measured = inputs[0].measured and not any(query.args.get(key) for key in changing)
    # The width of a computed value is a guess too, but one that is rarely far too large.
    own = {name: _width(value.unalias(), widths) for value in query.expressions for name in names_of(value)}
    return Size(rows, own, measured)


def _width(value: exp.Expr, widths: dict[str, float]) -> float:
    if isinstance(value, exp.Column):
        return widths.get(value.name, _NUMBER)
    if isinstance(value, exp.Literal):
        return _NUMBER + len(value.name) if value.is_string else _NUMBER
    name = call_name(value)
    function = FUNCTIONS.get(name.lower())
    if function and function.overloads[0].result in (BooleanType(), DoubleType(), IntegerType()):
        return _NUMBER
    if name in _TYPICAL_WIDTHS:
        return _TYPICAL_WIDTHS[name]
    widest = max((_width(each, widths) for each in value.iter_expressions()), default=_NUMBER)
    return widest + _BUFFER_ARCS if name == "ST_Buffer" else widest
