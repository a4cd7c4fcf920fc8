"""Turn a correlated subquery with spatial calls into a join whose pairs are ranked for each outer row.

This serves `LATERAL (SELECT ... ORDER BY ST_Distance(a.g, b.g) LIMIT k)`, and the same with LIMIT 1 as a value. The
join can be indexed by the subquery's WHERE, and Spark, which allows no UDF in a correlated condition, can run it.
"""

from typing import NamedTuple

from sqlglot import exp

from coconino.planner.joins.predicates import mentions_spatial
from coconino.planner.rules.decorrelate import read_from, rows_of, visible
from coconino.sql.repeatable import is_grouped
from coconino.sql.trees import (
    ROW_ID,
    aliased,
    call,
    column,
    fresh,
    integer,
    is_row_by_row,
    is_volatile,
    join,
    join_type_of,
    operands,
    outputs,
    own_nodes,
    references,
    select,
    set_where,
    sources,
    when,
)


class _Ranked(NamedTuple):
    """A subquery that keeps, for each outer row, the rows of its FROM from `skipped` to `end` in its order."""

    query: exp.Select
    skipped: int
    end: int | None


def laterals_to_joins(query: exp.Select) -> exp.Select:
    for node in list(query.find_all(exp.Select))[::-1]:
        if sources(node):
            while _replace_a_lateral(node):
                pass
            _replace_values(node)
    return query


def _without_wrappers(query: exp.Expr) -> exp.Expr:
    """The query inside any brackets, and inside any `SELECT *` that the resolver has put around it."""
    while isinstance(query, (exp.Subquery, exp.Lateral)) and not query.args.get("sample"):
        query = query.this
    clauses = {key for key, value in query.args.items() if value}
    if isinstance(query, exp.Select) and clauses == {"expressions", "from_"}:
        (source,) = sources(query)
        if isinstance(source, exp.Subquery) and outputs(source) == outputs(query):
            return _without_wrappers(source)
    return query


def _ranked(inner: exp.Expr, outer_names: list[str]) -> _Ranked | None:
    inner = _without_wrappers(inner)
    if not isinstance(inner, exp.Select) or not sources(inner) or not mentions_spatial(inner) or is_volatile(inner):
        return None
    free = references(inner)
    counts = [inner.args.get(key) for key in ("offset", "limit")]
    if not free or not free <= set(outer_names) or any(each and not each.expression.is_int for each in counts):
        return None
    unlimited = inner.copy()
    unlimited.set("limit", None)
    unlimited.set("offset", None)
    if not is_row_by_row(unlimited) or is_grouped(inner) or references(rows_of(unlimited, [])):
        return None
    if any(isinstance(node, exp.Select) and references(node) & free for node in own_nodes(inner)[1:]):
        return None
    offset, limit = (int(each.expression.to_py()) if each else None for each in counts)
    skipped = offset or 0
    if skipped < 0 or (limit or 0) < 0:
        return None
    return _Ranked(inner, skipped, None if limit is None else skipped + limit)


def _pads_like_a_join(inner: _Ranked) -> bool:
    """Whether an outer row is left without a row just when none meets the subquery's WHERE."""
    return not inner.skipped and inner.end != 0


def _paired(outer: exp.Select, inner: _Ranked, join_type: str) -> exp.Select:
    """The outer rows, each beside the rows that the subquery gives for it."""
    query = inner.query
    names = outputs(outer)
    row = fresh("row")
    matched = fresh("matched")
    free = references(query)
    terms = operands(query.args.get("where"))
    rows = rows_of(query, [each for each in terms if not references(each) & free], aliased(exp.true(), matched))
    numbered = select([*names, aliased(call(ROW_ID), row)], outer)
    pairs = select(
        [*names, row, *outputs(rows)],
        numbered,
        join(join_type, rows, [each for each in terms if references(each) & free]),
    )
    values = [each for each in query.expressions if isinstance(each, exp.Alias)]
    if join_type == "left":  # the row that pads an unmatched outer row has only NULLs
        for value in values:
            value.set("this", when(column(matched), value.this))
    wanted = [*names, *outputs(query)]
    computed = select([*outputs(pairs), *values], pairs)
    if inner.end is None and not inner.skipped:
        return select(wanted, computed)
    order = query.args.get("order") or exp.Order(expressions=[exp.Ordered(this=column(matched), nulls_first=True)])
    keys = [aliased(when(column(matched), key.this), fresh("key")) for key in order.expressions]
    for key, named in zip(order.expressions, keys):
        key.set("this", column(named.alias))
    rank = exp.Window(this=exp.RowNumber(), partition_by=[column(row)], order=order, over="OVER")
    position = fresh("rank")
    ranked = select([*wanted, aliased(rank, position)], select([*wanted, row, *keys], computed))
    bounds: list[exp.Expr] = [exp.GT(this=column(position), expression=integer(inner.skipped))]
    if inner.end is not None:
        bounds.append(exp.LTE(this=column(position), expression=integer(inner.end)))
    return select(wanted, ranked, where=bounds)


def _take_outer_terms(query: exp.Select, names: list[str]) -> list[exp.Expr]:
    """Take from WHERE the terms that the outer rows can meet before they are paired."""
    early: list[exp.Expr] = []
    late: list[exp.Expr] = []
    for term in operands(query.args.get("where")):
        is_early = references(term) <= set(names) and not is_volatile(term) and not term.find(exp.Select)
        (early if is_early else late).append(term)
    set_where(query, late)
    return early


def _replace_a_lateral(query: exp.Select) -> bool:
    """Rewrite the first lateral subquery that can be, and return whether there was one."""
    joins = list(query.args.get("joins") or ())
    for position, node in enumerate(joins):
        if not isinstance(node.this, exp.Lateral):
            continue
        before = exp.Select()  # it only points at the query's clauses
        before.args.update(from_=query.args["from_"], joins=joins[:position])
        join_type, names = join_type_of(node), visible(before)
        conditions = [each for each in operands(node.args.get("on")) if each != exp.true()]
        if (inner := _ranked(node.this, names)) is None:
            continue
        if join_type == "inner" or (join_type == "left" and not conditions and _pads_like_a_join(inner)):
            may_filter = all(join_type_of(each) not in ("right", "full") for each in joins[position:])
            rows = _paired(rows_of(before, _take_outer_terms(query, names) if may_filter else []), inner, join_type)
            query.set("from_", exp.From(this=exp.Subquery(this=select(outputs(rows), rows, where=conditions))))
            query.set("joins", joins[position + 1 :])
            return True
    return False


def _replace_values(query: exp.Select) -> None:
    """Rewrite the subqueries with LIMIT 1 that stand as values."""
    if is_grouped(query):
        return
    clauses = [each for each in query.iter_expressions() if each.arg_key in ("expressions", "where", "order")]
    for node in [node for clause in clauses for node in own_nodes(clause) if isinstance(node, exp.Subquery)]:
        if node.arg_key == "query" or isinstance(node.parent, (exp.Subquery, exp.Exists)):
            continue
        inner = _ranked(node, visible(query))
        if inner and inner.end == 1 and _pads_like_a_join(inner):
            node.replace(column(outputs(inner.query)[0]))
            outer = rows_of(query, _take_outer_terms(query, visible(query)))
            read_from(query, _paired(outer, inner, "left"), operands(query.args.get("where")))
