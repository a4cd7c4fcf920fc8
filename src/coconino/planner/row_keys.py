"""Give rows keys that are the same in every run of a query on the embedded engine, whatever its threads do.

Stored rows are numbered in their order. A pair has the keys of its two rows, and a group those of its GROUP BY.
"""

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.builtins.randomness import HASH
from coconino.sql.repeatable import Shared, is_grouped, is_in_stored_order, order_origin, scanned
from coconino.sql.trees import (
    ROW_ID,
    aliased,
    call,
    column,
    fresh,
    generates,
    integer,
    is_reference,
    join_type_of,
    outputs,
    references,
    renamed_copy,
    select,
    sources,
)


def input_keys(query: exp.Select, until: exp.Expr | None = None) -> list[exp.Expr]:
    """What tells the rows of FROM apart, or the pairs that the join `until` tests. There must be no LATERAL VIEW."""
    items = sources(query)[:1]
    for join in query.args.get("joins") or ():
        if join is until or join_type_of(join) not in ("semi", "anti"):
            items.append(join.this)
        if join is until:
            break
    return [column(_key_of(item.this if isinstance(item, exp.Lateral) else item)) for item in items]


def group_keys(query: exp.Select) -> list[exp.Expr]:
    """What tells the groups apart. The count separates a ROLLUP's totals from groups whose key is NULL."""
    named = {each.alias: each.this for each in query.expressions if isinstance(each, exp.Alias)}
    pending = list(filter(None, [query.args.get("group")]))
    keys = list[exp.Expr]()
    for node in pending:
        if isinstance(node, (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)):
            pending += node.iter_expressions()
        else:
            keys.append(renamed_copy(named.get(node.name, node) if is_reference(node) else node))
    has_totals = any(isinstance(node, (exp.Rollup, exp.Cube, exp.GroupingSets)) for node in pending)
    return [*keys, exp.Count(this=exp.Star())] if has_totals else keys


def result_keys(query: exp.Select) -> list[exp.Expr]:
    """What tells apart the rows that the ORDER BY of a SELECT sorts."""
    if query.args.get("distinct") or _multiplies_rows(query):
        return list(map(column, outputs(query)))
    return group_keys(query) if is_grouped(query) else input_keys(query)


def make_order_repeat(item: exp.Expr) -> bool:
    """Break any ties in a FROM item's ORDER BY, and return whether its rows now come in one order in every run."""
    origin = order_origin(item)
    if isinstance(origin, exp.Select) and not facts.HAS_TOTAL_ORDER.get(origin):
        facts.HAS_TOTAL_ORDER.set(origin, True)
        origin.args["order"].append("expressions", exp.Ordered(this=hashed(result_keys(origin))))
    return origin is not None


def hashed(keys: list[exp.Expr]) -> exp.Expr:
    return call(HASH, *keys)


def _multiplies_rows(query: exp.Select) -> bool:
    return bool(query.args.get("laterals")) or any(map(generates, query.expressions))


def _key_of(item: exp.Expr) -> str:
    """The column that tells a subquery's rows apart. It is added if there is none yet."""
    if facts.ROW_KEY.get(item) is None:
        facts.ROW_KEY.set(item, len(outputs(item)))
        _add_key(item, fresh("key"))
    return outputs(item)[facts.ROW_KEY.of(item)]


def _add_key(item: exp.Expr, name: str) -> None:
    """Give a subquery a last column of that name, which differs for each row and is the same in every run."""
    query, names = item.this, outputs(item)

    def add_above(value: exp.Expr) -> None:
        item.set("this", select([*names, aliased(value, name)], query))

    if isinstance(source := scanned(query), Shared):
        stored = exp.Column(
            this=column(_key_of(source.definition)).this, table=sources(query)[0].args["alias"].this.copy()
        )
        query.append("expressions", aliased(stored, name))
    elif is_in_stored_order(query) and not references(query):
        add_above(call(ROW_ID))
    elif isinstance(query, exp.Union) and not query.args.get("distinct"):
        for number, branch in enumerate((query.this, query.expression)):
            rows, own = exp.Subquery(this=branch.this), outputs(branch)
            key = hashed([integer(number), column(_key_of(rows))])
            branch.set("this", select([*own, aliased(key, fresh(name))], rows))
    elif query.args.get("distinct"):
        add_above(hashed(list(map(column, names))))
    elif isinstance(query, exp.Select) and not _multiplies_rows(query):
        keys = result_keys(query)
        query.append("expressions", aliased(keys[0] if _is_one_key(query, keys) else hashed(keys), name))
    elif make_order_repeat(item):
        add_above(call(ROW_ID))
    else:  # equal rows are interchangeable, so it does not matter which of them gets which number
        content = hashed(list(map(column, names)))
        order = exp.Order(expressions=[exp.Ordered(this=content.copy())])
        add_above(
            hashed([content, exp.Window(this=exp.RowNumber(), partition_by=[content.copy()], order=order, over="OVER")])
        )


def _is_one_key(query: exp.Select, keys: list[exp.Expr]) -> bool:
    """Whether a key can be passed on unhashed, so that it stays the same however many projections lie above it."""
    return len(keys) == 1 and not is_grouped(query)


def number_rows(item: exp.Expr) -> str:
    """Add a column that numbers a subquery's rows in the order in which they come, and return its name."""
    name = fresh("row")
    item.set("this", select([*outputs(item), aliased(call(ROW_ID), name)], item.this))
    return name
