"""Random values and row ids on the embedded engine.

A random call gets a seed when it is resolved, and its row's key when the query is planned. Its value is a hash of the
two. So every run and every use of a DataFrame draws the same values, and no optimiser can change them by moving a call.
"""

import random

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.planner.row_keys import group_keys, hashed, input_keys, make_order_repeat, number_rows
from coconino.planner.rules.decorrelate import read_from, rows_of
from coconino.spatial.declaration import Role
from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins.declaration import SEEDED_CALLS
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.repeatable import is_grouped, is_row_id, is_volatile_call
from coconino.sql.trees import (
    call,
    call_name,
    cast,
    column,
    double,
    every,
    generates,
    grouped,
    integer,
    is_aggregate,
    names_of,
    nodes,
    operands,
    own_nodes,
    references,
    role_of,
    set_where,
    sources,
    when,
)


def seeded(node: exp.Expr, seeds: random.Random) -> exp.Expr:
    """A resolved node, with a seed if it is a random call that has none."""
    if not is_volatile_call(node) and not (isinstance(node, exp.Anonymous) and node.name.lower() in SEEDED_CALLS):
        return node
    name, arguments = spelled(node)
    if name == "monotonically_increasing_id" and not arguments:
        number = cast(exp.Window(this=exp.RowNumber(), over="OVER"), exp.DType.BIGINT)
        return grouped(exp.Sub(this=number, expression=integer(1)))
    if name not in SEEDED_CALLS:  # such as a UDF, which cannot be seeded
        facts.CALL_ID.set(node, seeds.getrandbits(63))
        return node
    if len(arguments) > 1 or references(*arguments) or any(each.find(exp.Select) for each in arguments):
        raise AnalysisException(f"{name} takes at most a seed, which must be a constant.")
    return call(SEEDED_CALLS[name], arguments[0] if arguments else integer(seeds.getrandbits(63)))


def spell_out_sample(sample: exp.Expr, seeds: random.Random) -> None:
    """Turn a TABLESAMPLE into a clause of the SELECT that reads it. As on Spark, a number of rows is a LIMIT."""
    query, args = sample.parent_select, sample.args
    amounts = [args[key] for key in ("size", "percent", "bucket_numerator", "bucket_denominator") if args.get(key)]
    if query is None or args.get("bucket_field") or not amounts or not all(each.is_number for each in amounts):
        raise unsupported(sample)
    sample.pop()
    if args.get("size"):
        query.set("limit", exp.Limit(expression=amounts[0]))
        return
    part = float(amounts[0].to_py())
    whole = float(amounts[1].to_py()) if amounts[1:] else 100.0
    if not 0 <= part <= whole or whole == 0:
        raise AnalysisException("TABLESAMPLE must take from 0 to 100 percent of the rows.")
    draw = call(SEEDED_CALLS["rand"], args.get("seed") or integer(seeds.getrandbits(63)))
    set_where(query, [exp.LT(this=draw, expression=double(part / whole))])


def bind_to_rows(root: exp.Expr) -> None:
    """Give each random call its row's key, and make row ids follow an order that repeats."""
    found = [node for node in nodes(root) if depends_on_row(node)]
    holders = [node.parent_select for node in reversed(found)]  # the innermost first
    for query in {id(each): each for each in holders if each is not None}.values():
        _bind(query)


def depends_on_row(node: exp.Expr) -> bool:
    """Whether the node is a random call, a row id, or another call whose result may differ for equal rows."""
    return _is_unbound(node) or is_row_id(node) or _is_unseeded(node)


def _is_unbound(node: exp.Expr) -> bool:
    """Whether the node is a random call that has its seed, but not yet its row's key."""
    return call_name(node) in SEEDED_CALLS.values() and len(node.expressions) == 1


def _is_unseeded(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and is_volatile_call(node) and role_of(node) is not Role.STATISTIC


def _path(node: exp.Expr) -> list[exp.Expr]:
    """The node and those above it, up to the clause of its SELECT."""
    path = [node]
    while not isinstance(path[-1].parent, exp.Select):
        path.append(path[-1].parent)  # type: ignore[arg-type]
    return path


def _bind(query: exp.Select) -> None:
    """Do what `bind_to_rows` does for one SELECT, without its subqueries."""
    if below := _split(query):
        _bind(below)
    own = own_nodes(query)
    free = references(query)  # a correlated subquery draws again for each row of the enclosing query
    outer = list(dict.fromkeys(node for node in every(query, exp.Column) if node.name in free))
    draws = [node for node in own[::-1] if _is_unbound(node)]
    in_groups = {id(node) for node in draws if _is_for_each_group(node, query)}
    for node in sorted(draws, key=lambda each: id(each) in in_groups):  # a key of a group may hold a draw
        keys = group_keys(query) if id(node) in in_groups else _row_keys(node, query)
        node.append("expressions", hashed([*keys, *_lambda_keys(node), *(each.copy() for each in outer)]))
    for node in filter(is_row_id, own):
        _order_row_id(node, query)
    if query.find(exp.Join):
        _hold_conditions(query)


def _split(query: exp.Select) -> exp.Select | None:
    """Move generators into a SELECT beneath, if something is drawn for each row that they make."""
    found = [node for node in own_nodes(query) if depends_on_row(node)]
    clauses = [_path(node)[-1] for node in found]
    later = [each for each in clauses if each.arg_key not in ("from_", "joins", "laterals", "where")]
    generators = [each for each in query.expressions if generates(each)]
    terms = operands(query.args.get("where"))
    views = query.args.get("laterals") or []
    if generators and not all(any(each is item for item in generators) for each in later):
        if is_grouped(query):
            raise AnalysisException("Compute the aggregates in a subquery, apart from a generator and a random value.")
        values: list[exp.Expr] = []
        for value in query.expressions:
            values += map(column, names_of(value)) if generates(value) else [value]
        query.set("expressions", values)
        rows = rows_of(query, terms, *generators)
        read_from(query, rows, [])
        return rows
    # The views before the last one that draws, or all of them if a later clause does.
    ends = [each.index or 0 for each in clauses if each.arg_key == "laterals"]
    count = len(views) if later or any(each.arg_key == "where" for each in clauses) else max(ends, default=0)
    if not count:
        return None
    query.set("laterals", views[:count])
    rows = rows_of(query, [])
    read_from(query, rows, terms)
    query.set("laterals", views[count:])
    return rows


def _is_for_each_group(node: exp.Expr, query: exp.Select) -> bool:
    path, group = _path(node), query.args.get("group")
    if path[-1].arg_key in ("from_", "joins", "laterals", "where", "group") or any(map(is_aggregate, path)):
        return False
    if query.args.get("distinct") and path[-1].arg_key == "order":
        return False
    is_key = group is not None and (path[-1].alias in references(group) or node in every(group, exp.Anonymous))
    return is_grouped(query) and not is_key


def _row_keys(node: exp.Expr, query: exp.Select) -> list[exp.Expr]:
    clause = _path(node)[-1]
    if clause.arg_key == "from_":  # in VALUES, or in the bounds of a range
        return []
    if query.args.get("distinct") and clause.arg_key == "order":
        return [column(name) for value in query.expressions for name in names_of(value)]
    return input_keys(query, clause)


def _lambda_keys(node: exp.Expr) -> list[exp.Expr]:
    """What tells apart the calls of the lambdas around a node: a position in an array, or a key of a map."""
    keys = []
    for function in (each for each in _path(node) if isinstance(each, exp.Lambda)):
        name = spelled(function.parent)[0]  # type: ignore[arg-type]
        if name in ("transform", "filter"):
            if len(function.expressions) == 1:
                function.append("expressions", exp.to_identifier(f"coconino_position_{function.depth}"))
            keys.append(function.expressions[1].copy())
        elif name in ("map_filter", "transform_keys", "transform_values"):
            keys.append(function.expressions[0].copy())
        else:
            raise AnalysisException(f"The lambda of {name} cannot draw a random value. Draw it first, with transform.")
    return keys


def _order_row_id(node: exp.Expr, query: exp.Select) -> None:
    """Give the window of a row id an ORDER BY, unless the rows already reach it in an order that repeats."""
    inputs, where = sources(query), query.args.get("where")
    has_subquery = any(each.find(exp.Select) for each in (*query.expressions, *filter(None, [where])))
    has_window = any(isinstance(each, exp.Window) and not is_row_id(each) for each in own_nodes(query))
    if is_grouped(query):
        keys = group_keys(query)
    elif len(inputs) == 1 and make_order_repeat(inputs[0]):
        if not has_subquery and not has_window:
            node.set("order", None)
            return
        keys = [column(number_rows(inputs[0]))]
    else:
        keys = input_keys(query)
    node.set("order", exp.Order(expressions=[exp.Ordered(this=key) for key in keys]) if keys else None)


def _hold_conditions(query: exp.Select) -> None:
    """Make each volatile condition name all inputs, or DuckDB would move it to the one input that it names."""
    clauses = [(each, "on") for each in query.args.get("joins") or ()] + [(query.args.get("where"), "this")]
    for clause, key in clauses:
        for term in operands(clause.args.get(key)) if clause else ():
            if any(map(_is_unseeded, own_nodes(term))):
                always = exp.GTE(this=hashed(input_keys(query, clause)), expression=integer(0))
                term.replace(grouped(when(always, term.copy())))
