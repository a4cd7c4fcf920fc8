"""Cut a join that an index can answer out of its query, as a step of the Plan.

The rules have left each such join in a SELECT of its own, with two inputs. Each input becomes a query for the columns
that the search reads and those that are needed afterwards, and the SELECT reads a placeholder instead of the join.
"""

from dataclasses import replace

from sqlglot import exp

from coconino.config.parameters import INCLUDE_TIES, OPTIMIZATION_MODE
from coconino.config.settings import SedonaConf
from coconino.join.condition import Test
from coconino.planner.joins.predicates import Match, Owned, best_match, is_equality, mentions_spatial, side_of
from coconino.planner.joins.stand_ins import with_stand_ins
from coconino.planner.plan import JoinInput, Key, Lookup, SpatialJoin, UnindexedJoin, preserves
from coconino.planner.rules.prune import columns_used
from coconino.planner.sizes import estimate, is_hinted, joined_rows
from coconino.sql.relations import Source
from coconino.sql.repeatable import may_vary_anywhere
from coconino.sql.trees import (
    aliased,
    all_of,
    call,
    call_name,
    fresh,
    has_barrier,
    join_type_of,
    nodes,
    operands,
    outputs,
    references,
    select,
    sources,
    when,
)


def plan_last_join(query: exp.Select, conf: SedonaConf, name: str) -> SpatialJoin | UnindexedJoin | None:
    """Cut out the SELECT's last join as a step of that name, or say why not. None if the join is not a spatial one."""
    node, inputs = query.args["joins"][-1], sources(query)
    owned = {column for source in inputs[:-1] for column in outputs(source)}, set(outputs(inputs[-1]))
    terms = operands(node.args.get("on"))
    spatial = [term for term in terms if mentions_spatial(term) and all(references(term) & each for each in owned)]
    if not spatial:
        return None
    found = best_match(spatial, owned)
    mode = conf[OPTIMIZATION_MODE]
    is_knn = found is not None and found[1].searches[0].condition.test == Test.NEAREST
    has_equality = any(is_equality(term, owned) for term in terms)
    is_alone = len(inputs) == 2 and isinstance(inputs[1], exp.Subquery) and not references(*inputs)
    is_wanted = is_knn or mode == "all" or (mode == "nonequi" and not has_equality)
    if found and is_alone and is_wanted and references(*terms) <= owned[0] | owned[1]:
        predicate, match = found
        return _cut_out(query, terms, predicate, with_stand_ins(match), owned, conf, name)
    if not is_wanted:
        reason = f"sedona.join.optimizationmode is {mode}" + (" and there is an equality" if mode == "nonequi" else "")
    elif found:
        reason = "it is correlated with an enclosing query, or lateral"
    else:
        reason = (
            "no term of it, or of each branch of its OR, is a predicate or an upper limit on a distance "
            "between one geometry from each input"
        )
    pairs = estimate(inputs[0]).rows * estimate(inputs[-1]).rows if is_wanted and not has_equality else 0
    operator = "ShuffledHashJoin" if has_equality else "BroadcastNestedLoopJoin"
    unindexed = UnindexedJoin(operator, spatial[0].copy(), reason, pairs)
    _keep_empties_apart(node, owned)
    return unindexed


def _keep_empties_apart(node: exp.Expr, owned: Owned) -> None:
    """Two empty geometries are equal, but in a join they match nothing, whatever its strategy."""
    for equals in [each for each in nodes(node) if call_name(each) == "ST_Equals"]:
        if {side_of(argument, owned) for argument in equals.expressions} == {0, 1}:
            meets = call("ST_Intersects", *(argument.copy() for argument in equals.expressions))
            equals.replace(exp.Paren(this=exp.And(this=meets, expression=equals.copy())))


def _cut_out(
    query: exp.Select,
    terms: list[exp.Expr],
    predicate: exp.Expr,
    match: Match,
    owned: Owned,
    conf: SedonaConf,
    name: str,
) -> SpatialJoin:
    """Make a join a step of the plan, and leave a placeholder.

    `terms` are those of the join's condition, and `match` is how an index answers `predicate`, one of them.
    """
    join_type = join_type_of(query.args["joins"][0])
    written = predicate.copy()
    inputs = sources(query)
    # A term on a preserved input alone cannot drop its rows, so it hides their geometry from the search instead.
    masks: tuple[list[exp.Expr], list[exp.Expr]] = ([], [])
    residual: list[exp.Expr] = []
    for term in terms:
        side = side_of(term, owned)
        if side is not None and preserves(join_type, side) and not has_barrier(term):
            masks[side].append(term)
        elif term is not predicate or not match.exact:
            residual.append(exp.Paren(this=term))
            _keep_empties_apart(residual[-1], owned)
    query.set("joins", None)
    used = columns_used(query)
    results = [column for source in inputs for column in outputs(source) if column in used]
    needed = used | references(*residual)
    left, right = (_input(inputs[side].this, side, match, masks[side], needed) for side in (0, 1))
    lookups = tuple(Lookup(replace(each.condition, ties=conf[INCLUDE_TIES]), each.first) for each in match.searches)
    if k := lookups[0].condition.k:
        count = (left, right)[lookups[0].first].size.rows * k
    else:
        count = joined_rows(join_type, left.size.rows, right.size.rows)
    widths = left.size.widths | right.size.widths
    rows = Source(name, results, count, widths, is_measured=False, may_vary=left.may_vary or right.may_vary)
    placeholder = rows.scan(results)
    query.set("from_", exp.From(this=exp.Subquery(this=placeholder)))
    return SpatialJoin(rows, join_type, (left, right), lookups, tuple(residual), written, placeholder)


def _input(source: exp.Select, side: int, match: Match, mask: list[exp.Expr], needed: set[str]) -> JoinInput:
    """A row that fails the `mask` gets a NULL geometry, which matches nothing."""
    payload = [name for name in outputs(source) if name in needed]
    computed: dict[exp.Expr, str] = {}

    def name_of(value: exp.Expr, role: str) -> str:
        return computed.setdefault(value, value.name if isinstance(value, exp.Column) else fresh(role))

    keys = []
    for search in match.searches:
        geometry, radius = search.geometries[side], search.radii[side]
        if condition := all_of(term.copy() for term in mask):
            geometry = when(condition, geometry)
        keys.append(Key(name_of(geometry, "geometry"), name_of(radius, "radius") if radius else None))
    extra = [
        value if isinstance(value, exp.Column) else aliased(value, name)
        for value, name in computed.items()
        if name not in payload
    ]
    query = select([*payload, *extra], source)
    return JoinInput(query, tuple(payload), tuple(keys), estimate(query), is_hinted(source), may_vary_anywhere(query))
