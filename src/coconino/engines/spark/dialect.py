"""The rewrites that a resolved tree needs before Spark can run it, other than fusing its spatial calls."""

from sqlglot import exp

from coconino.engines.spark.fusion import is_fusable
from coconino.planner.joins.join_sql import join_of_candidates, with_padding
from coconino.planner.plan import preserves
from coconino.sql import facts
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.trees import (
    BARRIER,
    ROW_ID,
    aggregates,
    aliased,
    call,
    call_name,
    cast,
    column,
    filler,
    fresh,
    grouped,
    identifier,
    integer,
    is_null,
    is_reference,
    is_row_by_row,
    join,
    join_type_of,
    outputs,
    references,
    select,
    sources,
)


def content_hashes(row: list[exp.Expr]) -> list[exp.Expr]:
    """128 bits that depend on a row's values alone, and so are the same when a task runs again."""
    # Any type can be cast to a string, though not hashed. The hash skips NULLs, hence the flags.
    values = [each for value in row for each in (cast(value.copy(), exp.DType.TEXT), is_null(grouped(value.copy())))]
    return [call("xxhash64", integer(seed), *(each.copy() for each in values)) for seed in (1, 2)]


def spark_text(tree: exp.Expr) -> str:
    """A setting decides how Spark reads escapes. So a string of ours that would need one goes as bytes."""
    holder = exp.Paren(this=tree)
    for node in list(holder.find_all(exp.Literal)):
        if ("\\" in node.name or "'" in node.name) and not facts.WRITTEN.get(node):
            node.replace(cast(exp.HexString(this=node.name.encode(errors="replace").hex()), exp.DType.TEXT))
    return holder.this.sql(SPARK, copy=False)


def shuffled_before_sorting(query: exp.Select) -> exp.Select:
    """To sort, Spark first samples the rows, and so computes them twice unless a shuffle has stored them."""
    keys = [each.this for each in query.args["order"].expressions] if query.args.get("order") else []
    names = outputs(query)
    if not keys or not is_row_by_row(query) or not all(is_reference(each) and each.name in names for each in keys):
        return query
    rows = query.copy()
    order = rows.args.pop("order")
    shuffled = select(names, rows)
    shuffled.set("distribute", exp.Distribute(expressions=[each.copy() for each in keys]))
    ordered = select(names, shuffled)
    ordered.set("order", order)
    return ordered


def adapt(query: exp.Select) -> exp.Select:
    holder = exp.Paren(this=query)
    for each in list(holder.find_all(exp.Select))[::-1]:
        _lift_calls_from_outer_joins(each)
        _select_sort_keys(each)
        _pull_up_arguments(each)
    for node in list(holder.walk())[::-1]:
        if call_name(node) == BARRIER:
            node.replace(exp.Paren(this=node.expressions[0]))
        elif call_name(node) == ROW_ID and (owner := node.parent_select):
            node.replace(_row_id([name for source in sources(owner) for name in outputs(source)]))
        elif isinstance(node, exp.Lateral) and node.args.get("view"):  # sqlglot does not quote this name
            node.args["alias"].set("this", exp.to_identifier(node.alias.replace("#", "_")))
        elif isinstance(node, exp.Select) and facts.BROADCAST.get(node):
            _hint(node)
    return holder.this.pop()


def _row_id(names: list[str]) -> exp.Expr:
    """Spark's own ids change when a stage is recomputed. Rows that share both hashes are interchangeable."""
    hashes = content_hashes(list(map(column, names)))
    order = exp.Order(expressions=[exp.Ordered(this=hashes[0].copy(), nulls_first=True)])
    twin = exp.Window(this=exp.RowNumber(), partition_by=[each.copy() for each in hashes], order=order, over="OVER")
    return exp.Array(expressions=[*hashes, twin])


def _hint(node: exp.Select) -> None:
    name = identifier(fresh("hinted"))
    wrapper = node.replace(exp.Select())
    wrapper.set("expressions", [column(each) for each in outputs(node)])
    wrapper.set("from_", exp.From(this=exp.Subquery(this=node, alias=exp.TableAlias(this=name))))
    wrapper.set(
        "hint", exp.Hint(expressions=[exp.JoinHint(this="BROADCAST", expressions=[exp.Table(this=name.copy())])])
    )


def _pull_up_arguments(query: exp.Select) -> None:
    """Move a spatial column that only feeds spatial calls into those calls, which saves a trip into Python."""
    inputs = sources(query)
    child = inputs[0].this if len(inputs) == 1 and isinstance(inputs[0], exp.Subquery) else None
    if not isinstance(child, exp.Select) or not is_row_by_row(child) or child.args.get("order"):
        return
    clauses = [each for each in query.iter_expressions() if each.arg_key != "from_"]
    aliases = {value.alias for value in child.expressions if isinstance(value, exp.Alias)}
    if any(references(value.unalias()) & aliases for value in child.expressions) or query.args.get("group"):
        return
    for value in list(child.expressions):
        body = value.unalias()
        if not is_fusable(body) or body.find(exp.Select):
            continue
        uses = [node for clause in clauses for node in clause.find_all(exp.Column) if node.name == value.alias]
        if uses and all(use.parent is not None and is_fusable(use.parent) for use in uses):
            for use in uses:
                use.replace(body.copy())
            value.pop()
            for name in sorted(references(body) - set(outputs(child))):
                child.append("expressions", column(name))
            if not child.expressions:
                child.append("expressions", filler())


def _select_sort_keys(query: exp.Select) -> None:
    """Move sort keys into the select list.

    Spark cannot resolve an aggregate under a UDF in ORDER BY, so such a query is sorted by a SELECT above it.
    """
    keys = query.args["order"].expressions if query.args.get("order") else []
    if not any(is_fusable(node) and aggregates(node) for key in keys for node in key.walk()):
        return
    names, above = outputs(query), ("order", "limit", "offset")
    inner = exp.Select(**{name: query.args.pop(name) for name in list(query.args) if name not in above})
    for key in keys:
        if not (isinstance(key.this, exp.Column) and key.this.name in names):
            inner.append("expressions", aliased(key.this, name := fresh("key")))
            key.set("this", column(name))
    query.set("expressions", list(map(column, names)))
    query.set("from_", exp.From(this=exp.Subquery(this=inner)))


def _lift_calls_from_outer_joins(query: exp.Select) -> None:
    """Rewrite an outer join on a spatial call as an inner join, plus its unmatched rows.

    Spark allows a UDF over both inputs only in an inner join.
    """
    first = sources(query)[:1]
    done: list[exp.Join] = []
    visible = outputs(first[0]) if first else []
    for node in list(query.args.get("joins") or ()):
        join_type, added = join_type_of(node), outputs(node.this)
        used = [references(each) for each in node.args["on"].walk() if is_fusable(each)] if join_type != "inner" else []
        names = visible if join_type in ("semi", "anti") else [*visible, *added]
        if any(each.intersection(visible) and each.intersection(added) for each in used):
            sides = [select(visible, first[0], *done), select(added, node.this)]
            ids = [fresh("id"), fresh("id")]
            marks = [call(ROW_ID) if preserves(join_type, side) else exp.true() for side in (0, 1)]
            sides = [select([*outputs(each), aliased(mark, name)], each) for each, mark, name in zip(sides, marks, ids)]
            rows = select([*visible, *added, *ids], sides[0], join("inner", sides[1], [node.args["on"]]))
            for side in (side for side in (0, 1) if preserves(join_type, side)):
                rows = with_padding(rows, sides[side].copy())
            first = [exp.Subquery(this=join_of_candidates(join_type, names, rows, ids, []))]
            done = []
            query.set("from_", exp.From(this=first[0]))
        else:
            done.append(node)
        visible = names
    if query.args.get("joins"):
        query.set("joins", done)
