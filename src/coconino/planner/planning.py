"""Make a Plan from a resolved query: apply the rules, then cut each indexable join out as a step."""

from dataclasses import replace

from sqlglot import exp

from coconino.config.parameters import INCLUDE_TIES, OPTIMIZATION_MODE
from coconino.config.settings import SedonaConf
from coconino.errors import AnalysisException
from coconino.join.condition import Test
from coconino.planner.clock import stop_clock
from coconino.planner.draws import bind_to_rows
from coconino.planner.joins.predicates import Match, Owned, best_match, is_equality, mentions_spatial, side_of
from coconino.planner.joins.stand_ins import with_stand_ins
from coconino.planner.plan import Input, Key, Lookup, Plan, SpatialJoin, Store, UnindexedJoin, preserves
from coconino.planner.rules import RULES
from coconino.planner.rules.prune import columns_used, prune_columns
from coconino.planner.rules.unread_srids import drop_unread_srids
from coconino.planner.settings import bind_settings
from coconino.planner.sharing import drop_unread_columns, share_repeated
from coconino.planner.sizes import estimate, is_hinted, joined_rows
from coconino.planner.statistics import expand_statistics
from coconino.sql import facts
from coconino.sql.engine_types import TypesOf, learn_join_types
from coconino.sql.inference import Kinds, output_kinds
from coconino.sql.relations import Source
from coconino.sql.repeatable import may_vary_anywhere
from coconino.sql.trees import (
    BARRIER,
    aliased,
    all_of,
    call,
    call_name,
    every,
    fresh,
    join_type_of,
    nodes,
    operands,
    outputs,
    references,
    select,
    sources,
    when,
)


def make_plan(resolved: exp.Select, conf: SedonaConf, types_of: TypesOf, *, is_embedded: bool = False) -> Plan:
    plan = Plan(resolved.copy())
    bind_settings(plan.query, conf)
    learn_join_types(plan.query, types_of)
    shared = share_repeated(plan.query, types_of, keeps_order=is_embedded)
    if is_embedded:  # Spark seeds random calls itself
        for query in (*(each.definition for each in shared[::-1]), plan.query):
            bind_to_rows(query)
    if shared:
        drop_unread_columns(plan.query, shared)
    for relation in shared[::-1]:
        _store(relation.label, relation.definition.this.pop(), plan, conf)
    _plan_query(plan.query, plan, conf)
    trees = [plan.query, *(tree for step in plan.steps for tree in _trees_of(step))]
    if is_embedded or plan.steps:  # or else Spark reads its own clock at each action
        stop_clock(trees)
    stores = {step.name: step for step in plan.steps if isinstance(step, Store)}
    for table in (table for tree in trees for table in every(tree, exp.Table)):
        if table.name in stores:
            stores[table.name].places.append(table.parent_select)  # type: ignore[arg-type]
        elif _is_skippable(table):
            plan.skippable.append(table)
    if any(call_name(node) == "ST_KNN" for tree in trees for node in every(tree, exp.Anonymous)):
        raise AnalysisException(
            "ST_KNN can only be a join condition: once in a join, alone or under AND, "
            "with one geometry from each of the join's inputs."
        )
    return plan


def _is_skippable(node: exp.Expr) -> bool:
    return (source := facts.SOURCE.get(node)) is not None and source.skippable is not None


def _trees_of(step: SpatialJoin | Store) -> list[exp.Expr]:
    return [step.query] if isinstance(step, Store) else [*(each.query for each in step.inputs), *step.residual]


def _plan_query(query: exp.Select, plan: Plan, conf: SedonaConf) -> None:
    expand_statistics(query, conf, lambda rows: _store(fresh("rows"), rows, plan, conf).scan(outputs(rows)))
    selects = every(query, exp.Select)
    if any(_is_skippable(source) for each in selects for source in sources(each)):
        drop_unread_srids(prune_columns(query))
    if not mentions_spatial(query) or not any(each.args.get("joins") or _is_nested(each) for each in selects):
        return
    for rule in RULES:
        rule(query)
    kinds = Kinds(query)
    for node in reversed(every(query, exp.Select)):  # inner joins first
        if node.args.get("joins"):
            _plan_joins(node, plan, conf, kinds)
        if _is_nested(node) and references(node):
            _note_correlated(node, plan)


def _is_nested(query: exp.Select) -> bool:
    """Whether it is a subquery within an expression, or a lateral one."""
    holder = query.parent.parent if isinstance(query.parent, exp.Subquery) else query.parent
    is_input = isinstance(holder, (exp.From, exp.SetOperation)) or (
        isinstance(holder, exp.Join) and query.parent is holder.this
    )
    return holder is not None and not is_input


def _store(name: str, query: exp.Select, plan: Plan, conf: SedonaConf) -> Source:
    """The step's places are found at the end, when no rule will copy or drop a scan any more."""
    size, kinds = estimate(query), output_kinds(query)
    _plan_query(query, plan, conf)
    plan.steps.append(Store(name, query, []))
    return Source(name, outputs(query), size.rows, size.widths, size.measured, data_types=kinds)


def _note_correlated(query: exp.Select, plan: Plan) -> None:
    free, outer = references(query), query.find_ancestor(exp.Select)
    for clause in every(query, exp.Where):
        for term in operands(clause):
            if outer and sources(outer) and sources(query) and mentions_spatial(term) and references(term) & free:
                pairs = estimate(sources(outer)[0]).rows * estimate(sources(query)[0]).rows
                reason = "only EXISTS and aggregate subqueries, correlated in their WHERE, become joins"
                plan.unindexed.append(UnindexedJoin("BroadcastNestedLoopJoin", term.copy(), reason, pairs))


def _plan_joins(query: exp.Select, plan: Plan, conf: SedonaConf, kinds: Kinds) -> None:
    node, inputs = query.args["joins"][-1], sources(query)
    owned = {name for source in inputs[:-1] for name in outputs(source)}, set(outputs(inputs[-1]))
    terms = operands(node.args.get("on"))
    spatial = [term for term in terms if mentions_spatial(term) and all(references(term) & each for each in owned)]
    if not spatial:
        return
    found, mode = best_match(spatial, owned), conf[OPTIMIZATION_MODE]
    is_knn = found is not None and found[1].searches[0].condition.test == Test.NEAREST
    has_key = any(is_equality(term, owned) for term in terms)
    is_alone = len(inputs) == 2 and isinstance(inputs[1], exp.Subquery) and not references(*inputs)
    is_wanted = is_knn or mode == "all" or (mode == "nonequi" and not has_key)
    if found and is_alone and is_wanted and references(*terms) <= owned[0] | owned[1]:
        plan.steps.append(
            _cut_out(query, terms, found[0], with_stand_ins(found[1], kinds), owned, conf, len(plan.steps) + 1)
        )
        return
    if not is_wanted:
        reason = f"sedona.join.optimizationmode is {mode}" + (" and there is an equality" if mode == "nonequi" else "")
    elif found:
        reason = "it is correlated with an enclosing query, or lateral"
    else:
        reason = (
            "no term of it, or of each branch of its OR, is a predicate or an upper limit on a distance "
            "between one geometry from each input"
        )
    pairs = estimate(inputs[0]).rows * estimate(inputs[-1]).rows if is_wanted and not has_key else 0
    operator = "ShuffledHashJoin" if has_key else "BroadcastNestedLoopJoin"
    plan.unindexed.append(UnindexedJoin(operator, spatial[0].copy(), reason, pairs))
    _keep_empties_apart(node, owned)


def _keep_empties_apart(node: exp.Expr, owned: Owned) -> None:
    """Two empty geometries are equal, but in a join they match nothing, whatever its strategy."""
    for equals in [each for each in nodes(node) if call_name(each) == "ST_Equals"]:
        if {side_of(argument, owned) for argument in equals.expressions} == {0, 1}:
            meets = call("ST_Intersects", *(argument.copy() for argument in equals.expressions))
            equals.replace(exp.Paren(this=exp.And(this=meets, expression=equals.copy())))


def _cut_out(
    query: exp.Select, terms: list[exp.Expr], term: exp.Expr, match: Match, owned: Owned, conf: SedonaConf, number: int
) -> SpatialJoin:
    kind, written, inputs = join_type_of(query.args["joins"][0]), term.copy(), sources(query)
    # A term on a preserved input alone cannot drop its rows, so it hides their geometry from the search instead.
    masks: tuple[list[exp.Expr], list[exp.Expr]] = ([], [])
    residual: list[exp.Expr] = []
    for each in terms:
        side = side_of(each, owned)
        if side is not None and preserves(kind, side) and not any(call_name(n) == BARRIER for n in nodes(each)):
            masks[side].append(each)
        elif each is not term or not match.exact:
            residual.append(exp.Paren(this=each))
            _keep_empties_apart(residual[-1], owned)
    query.set("joins", None)
    used = columns_used(query)
    results = [name for source in inputs for name in outputs(source) if name in used]
    needed = used | references(*residual)
    left, right = (_input(inputs[side].this, side, match, masks[side], needed) for side in (0, 1))
    lookups = [Lookup(replace(each.condition, ties=conf[INCLUDE_TIES]), each.first) for each in match.searches]
    rows = joined_rows(kind, left.size.rows, right.size.rows)
    if k := lookups[0].condition.k:
        rows = (left, right)[lookups[0].first].size.rows * k
    widths, varies = left.size.widths | right.size.widths, left.may_vary or right.may_vary
    place = Source(f"join {number}", results, rows, widths, False, may_vary=varies).scan(results)
    query.set("from_", exp.From(this=exp.Subquery(this=place)))
    return SpatialJoin(f"join {number}", kind, (left, right), lookups, residual, results, written, place)


def _input(source: exp.Select, side: int, match: Match, mask: list[exp.Expr], needed: set[str]) -> Input:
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
    return Input(query, payload, keys, estimate(query), is_hinted(source), may_vary_anywhere(query))
