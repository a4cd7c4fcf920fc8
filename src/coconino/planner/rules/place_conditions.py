"""Give each spatial join a SELECT of its own with two inputs, and move every condition as far down as it may go."""

from sqlglot import exp

from coconino.planner.joins.predicates import mentions_spatial
from coconino.spatial.join_roles import JoinRole
from coconino.sql.trees import (
    grouped,
    has_barrier,
    is_reference,
    is_row_by_row,
    is_volatile,
    join,
    join_role,
    join_type_of,
    nodes,
    operands,
    outputs,
    own_nodes,
    references,
    select,
    set_where,
    sources,
)

# The joins in which a condition on one input may filter that input first, when written in WHERE and in ON.
_FROM_WHERE = ({"inner", "left", "semi", "anti"}, {"inner", "right"})
_FROM_ON = ({"inner", "right", "semi"}, {"inner", "left", "semi", "anti"})


def place_conditions(query: exp.Select) -> exp.Select:
    searching = {id(node.parent_select) for node in nodes(query) if join_role(node) is JoinRole.NEAREST}
    for node in query.bfs():  # a node's children are read after it is yielded, so new ones are visited too
        if isinstance(node, exp.Select) and _is_worth_rewriting(node):
            if len(sources(node)) > 2:
                _avoid_cross_products(node)
                _nest_all_but_last(node)
            if len(sources(node)) == 2:
                _distribute(node)
            else:
                _sink(node, searching)
    return query


def _is_worth_rewriting(query: exp.Select) -> bool:
    inputs = sources(query)
    if not inputs or not all(_is_plain_input(source) for source in inputs):
        return False
    clauses = [node for node in nodes(query) if isinstance(node, (exp.Join, exp.Where))]
    return any(isinstance(clause, exp.Join) for clause in clauses) and any(
        mentions_spatial(clause.args.get("on") if isinstance(clause, exp.Join) else clause) for clause in clauses
    )


def _is_plain_input(source: exp.Expr) -> bool:
    return isinstance(source, exp.Subquery) and isinstance(source.this, exp.Select) and not source.args.get("sample")


def _is_movable(term: exp.Expr) -> bool:
    return not is_volatile(term) and not has_barrier(term)


def _avoid_cross_products(query: exp.Select) -> None:
    """In `FROM a, b, c`, join next an input that some condition ties to those before it."""
    joins = query.args["joins"]
    leading = next((position for position, each in enumerate(joins) if join_type_of(each) != "inner"), len(joins))
    terms = [term for each in joins[:leading] for term in operands(each.args.get("on")) if term != exp.true()]
    if not all(map(_is_movable, terms)):
        return
    ties = [references(term) for term in (*terms, *operands(query.args.get("where")))]
    waiting = [each.this for each in joins[:leading]]
    placed = []
    known = set(outputs(sources(query)[0]))
    unknown = {name for source in sources(query)[1:] for name in outputs(source)}

    def is_tied(source: exp.Expr) -> bool:
        own = set(outputs(source))
        return any(tie & known and tie & own and not tie & (unknown - own) for tie in ties)

    while waiting:
        source = waiting.pop(next((position for position, each in enumerate(waiting) if is_tied(each)), 0))
        known |= set(outputs(source))
        unknown -= known
        ready = [not references(term) & unknown for term in terms]
        placed.append(join("inner", source, [term for term, now in zip(terms, ready) if now]))
        terms = [term for term, now in zip(terms, ready) if not now]
    query.set("joins", [*placed, *joins[leading:]])


def _nest_all_but_last(query: exp.Select) -> None:
    first = sources(query)[0]
    *earlier, last = query.args["joins"]
    visible = [first, *(each.this for each in earlier if join_type_of(each) not in ("semi", "anti"))]
    nested = select([name for source in visible for name in outputs(source)], first, *earlier)
    query.set("from_", exp.From(this=exp.Subquery(this=nested)))
    query.set("joins", [last])


def _distribute(query: exp.Select) -> None:
    """Put each term of a join of two inputs in a filter on one of them, in ON, or back where it was."""
    node, inputs = query.args["joins"][0], sources(query)
    join_type = join_type_of(node)
    owned = [set(outputs(source)) for source in inputs]
    filters: tuple[list[exp.Expr], list[exp.Expr]] = ([], [])
    on: list[exp.Expr] = []
    where: list[exp.Expr] = []
    for clause, allowed, kept in ((node.args.get("on"), _FROM_ON, on), (query.args.get("where"), _FROM_WHERE, where)):
        for term in operands(clause):
            used = references(term) if _is_movable(term) else set()
            side = next((side for side in (0, 1) if used and used <= owned[side]), None)
            if side is not None and join_type in allowed[side]:
                filters[side].append(term)
            elif join_type == "inner" and used and used <= owned[0] | owned[1] and not term.find(exp.Select):
                on.append(term)
            elif term != exp.true():
                kept.append(term)
    for source, terms in zip(inputs, filters):
        if terms:
            source.set("this", select(outputs(source), source.this, where=terms))
    query.set("joins", [join(join_type, inputs[1], on)])
    set_where(query, where)


def _sink(query: exp.Select, searching: set[int]) -> None:
    """Move conditions into the only input, if that brings them nearer to a join.

    `searching` has the ids of the SELECTs in which the user wrote ST_KNN. A filter on the rows of one must not change
    which objects are the nearest, so it goes in only if it reads nothing but the queries.
    """
    child = sources(query)[0].this
    if not query.args.get("where") or not is_row_by_row(child) or child.find(exp.Join) is None:
        return
    values = {value.alias_or_name: value.unalias() for value in child.expressions}
    aliases = {value.alias for value in child.expressions if isinstance(value, exp.Alias)}
    # A copy of a subquery would define its columns twice, and an alias is not visible in its own WHERE.
    usable = {name for name, value in values.items() if not value.find(exp.Select) and not references(value) & aliases}
    if id(child) in searching:
        queries = _query_columns(child)
        usable = {name for name in usable if references(values[name]) <= queries}
    moved, kept = [], []
    for term in operands(query.args.get("where")):
        if not (_is_movable(term) and references(term) <= usable):
            kept.append(term)
            continue
        holder = exp.Paren(this=term)
        for node in [node for node in nodes(holder) if is_reference(node) and node.name in values]:
            node.replace(grouped(values[node.name].copy()))
        moved.append(holder.this)
    set_where(child, [*operands(child.args.get("where")), *moved])
    set_where(query, kept)


def _query_columns(query: exp.Select) -> set[str]:
    """The columns of the input for whose rows a join of two inputs finds neighbours."""
    searches = [node for node in own_nodes(query) if join_role(node) is JoinRole.NEAREST]
    owned = [set(outputs(source)) for source in sources(query)]
    if len(searches) != 1 or len(owned) != 2:
        return set()
    return next((each for each in owned if references(searches[0].expressions[0]) <= each), set())
