"""Turn subqueries that are correlated by a spatial condition into joins, which can then be indexed."""

from typing import NamedTuple

from sqlglot import exp

from coconino.planner.joins.predicates import mentions_spatial
from coconino.sql.trees import (
    ROW_ID,
    aggregates,
    aliased,
    call,
    column,
    fresh,
    integer,
    is_aggregate,
    is_row_by_row,
    is_volatile,
    join,
    join_type_of,
    operands,
    outputs,
    own_nodes,
    references,
    rename,
    select,
    set_where,
    sources,
    unwrapped,
)

_FROM_CLAUSES = ("from_", "joins", "laterals")


class _Correlated(NamedTuple):
    """A subquery whose only uses of the outer query are in some terms of its WHERE."""

    query: exp.Select
    terms: list[exp.Expr]

    def detach(self, *extra: exp.Expr) -> exp.Select:
        """The subquery's rows before its correlated terms and its select list are applied, with `extra` columns."""
        own = [term for term in operands(self.query.args.get("where")) if not any(term is each for each in self.terms)]
        return rows_of(self.query, own, *extra)


def subqueries_to_joins(query: exp.Select) -> exp.Select:
    for node in query.bfs():
        if isinstance(node, exp.Select) and sources(node):
            _filters_to_joins(node)
            _values_to_joins(node)
    return query


def visible(query: exp.Select) -> list[str]:
    """The columns that a SELECT's FROM gives it."""
    joins = [each.this for each in query.args.get("joins") or () if join_type_of(each) not in ("semi", "anti")]
    return [
        name
        for source in (*sources(query)[:1], *joins, *(query.args.get("laterals") or ()))
        for name in outputs(source)
    ]


def rows_of(query: exp.Select, where: list[exp.Expr], *extra: exp.Expr) -> exp.Select:
    """A SELECT of the visible columns and the `extra` ones, which adopts the query's FROM."""
    rows = exp.Select(
        expressions=[*map(column, visible(query)), *extra], **{key: query.args.get(key) for key in _FROM_CLAUSES}
    )
    set_where(rows, where)
    return rows


def read_from(query: exp.Select, rows: exp.Select, where: list[exp.Expr]) -> None:
    """Replace the query's FROM and WHERE."""
    for key in _FROM_CLAUSES:
        query.set(key, None)
    query.set("from_", exp.From(this=exp.Subquery(this=rows)))
    set_where(query, where)


def _correlated(inner: exp.Expr, outer: exp.Select) -> _Correlated | None:
    while isinstance(inner, exp.Subquery):
        inner = inner.this
    if not isinstance(inner, exp.Select) or not sources(inner) or is_volatile(inner):
        return None
    if any(inner.args.get(key) for key in ("group", "having", "qualify", "limit", "offset", "order")):
        return None
    free = references(inner)
    terms = [term for term in operands(inner.args.get("where")) if references(term) & free]
    in_from = references(*(each for each in inner.iter_expressions() if each.arg_key in _FROM_CLAUSES))
    if not free <= set(visible(outer)) or in_from or any(term.find(exp.Select) for term in terms):
        return None
    return _Correlated(inner, terms) if any(map(mentions_spatial, terms)) else None


def _filters_to_joins(query: exp.Select) -> None:
    """`WHERE [NOT] EXISTS (...)` is a semi or anti join."""
    found, others = [], []
    for term in operands(query.args.get("where")):
        test = unwrapped(term.this) if isinstance(term, exp.Not) else term
        inner = _correlated(test.this, query) if isinstance(test, exp.Exists) else None
        if inner and is_row_by_row(inner.query):
            found.append(("semi" if test is term else "anti", inner))
        else:
            others.append(term)
    if found:
        names, rows = visible(query), rows_of(query, others)
        for join_type, inner in found:
            rows = select(names, rows, join(join_type, inner.detach(), inner.terms))
        read_from(query, rows, [])


def _values_to_joins(query: exp.Select) -> None:
    """An aggregate subquery, or EXISTS within a larger expression, is a left join grouped by the outer row."""
    is_grouped = bool(query.args.get("group")) or any(map(aggregates, query.expressions))
    clauses = [each for each in query.iter_expressions() if each.arg_key in ("expressions", "where", "order")]
    for node in [node for clause in clauses for node in own_nodes(clause) if _is_value_subquery(node)]:
        if is_grouped and not _is_evaluated_for_each_row(node, query):
            continue
        if (inner := _correlated(node.this, query)) is None:
            continue
        if isinstance(node, exp.Exists) and is_row_by_row(inner.query):
            _attach_value(query, node, inner, exp.GT(this=exp.Count(this=exp.Star()), expression=integer(0)))
        elif isinstance(node, exp.Subquery) and _is_plain_aggregate(inner.query):
            _attach_value(query, node, inner, inner.query.expressions[0].unalias())


def _is_value_subquery(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return not (node.arg_key == "query" or isinstance(node.parent, (exp.Any, exp.All, exp.Exists, exp.Subquery)))
    return isinstance(node, exp.Exists)


def _is_evaluated_for_each_row(node: exp.Expr, query: exp.Select) -> bool:
    while node.parent is not None and node is not query:
        if is_aggregate(node) or isinstance(node, exp.Where):
            return True
        node = node.parent
    return False


def _is_plain_aggregate(query: exp.Select) -> bool:
    """Whether the query has one value, which reads only its own rows, and those through ordinary aggregates."""
    value = query.expressions[0]
    if len(query.expressions) != 1 or not aggregates(value) or references(value) - set(visible(query)):
        return False
    return not value.find(exp.Select, exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)


def _attach_value(query: exp.Select, node: exp.Expr, inner: _Correlated, value: exp.Expr) -> None:
    """Replace the subquery `node` by a column: `value`, aggregated over the inner rows that match each outer row."""
    names = visible(query)
    row = fresh("row")
    matched = fresh("matched")
    result = fresh("subquery")
    holder = exp.Paren(this=value)
    for aggregate in [each for each in holder.walk() if is_aggregate(each)]:
        # The row that pads an unmatched outer row must not count.
        only_matches = aggregate.replace(exp.Filter(expression=exp.Where(this=column(matched))))
        only_matches.set("this", aggregate)
    node.replace(column(result))
    terms = operands(query.args.get("where"))
    early = [result not in references(term) and not term.find(exp.Select) for term in terms]
    outer_rows = rows_of(query, [term for term, now in zip(terms, early) if now])
    inner_rows = inner.detach(aliased(exp.true(), matched))
    # The query above keeps using the outer columns' names, so beneath the grouping they get new ones.
    renamed = rename([outer_rows, *inner.terms], {name: fresh(name) for name in names})
    groups = select(
        [*(aliased(exp.First(this=column(renamed[name])), name) for name in names), aliased(holder, result)],
        select([*renamed.values(), aliased(call(ROW_ID), row)], outer_rows),
        join("left", inner_rows, inner.terms),
    )
    groups.set("group", exp.Group(expressions=[column(row)]))
    read_from(query, groups, [term for term, now in zip(terms, early) if not now])
