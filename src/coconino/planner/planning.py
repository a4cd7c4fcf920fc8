"""Make a Plan from a resolved query: apply the rules, then cut each indexable join out as a step."""

from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.errors import AnalysisException
from coconino.planner.clock import clock_name
from coconino.planner.draws import bind_to_rows, depends_on_row
from coconino.planner.joins.extraction import plan_last_join
from coconino.planner.joins.predicates import mentions_spatial
from coconino.planner.plan import Plan, PlanStep, SpatialJoin, Store, UnindexedJoin
from coconino.planner.rules import RULES
from coconino.planner.rules.prune import prune_columns
from coconino.planner.rules.unread_srids import drop_unread_srids
from coconino.planner.settings import bind_settings, takes_settings
from coconino.planner.sharing import drop_unread_columns, share_repeated
from coconino.planner.sizes import estimate
from coconino.planner.statistics import expand_statistics
from coconino.spatial.declaration import Role
from coconino.spatial.join_roles import JoinRole
from coconino.sql import facts
from coconino.sql.inference import TypeInference
from coconino.sql.relations import Source
from coconino.sql.trees import (
    every,
    fresh,
    join_role,
    nodes,
    operands,
    outputs,
    references,
    role_of,
    sources,
)


def make_plan(resolved: exp.Select, conf: SedonaConf, types: TypeInference, *, is_embedded: bool = False) -> Plan:
    """Plan a query. Its tree is not changed, and must not be changed later, since the plan may share it."""
    found = nodes(resolved)
    if _needs_rewriting(resolved, found):
        planner = _Planner(conf)
        query = planner.plan_root(resolved.copy(), types, is_embedded)
        steps, unindexed = tuple(planner.steps), tuple(planner.unindexed)
        found = [node for tree in (query, *(tree for step in steps for tree in step.trees)) for node in nodes(tree)]
    else:
        query, steps, unindexed = resolved, (), ()
    if any(join_role(node) is JoinRole.NEAREST for node in found if isinstance(node, exp.Anonymous)):
        raise AnalysisException(
            "ST_KNN can only be a join condition: once in a join, alone or under AND, "
            "with one geometry from each of the join's inputs."
        )
    # A query that Spark runs in one piece reads Spark's own clock, anew at each action.
    reads_clock = (is_embedded or bool(steps)) and any(map(clock_name, found))
    return Plan(query, conf, steps, unindexed, reads_clock)


def _needs_rewriting(query: exp.Select, found: list[exp.Expr]) -> bool:
    """False for most queries over one input, which then need not be copied. `found` are the query's nodes."""
    if query.parent is not None:
        return True
    for node in found:
        if isinstance(node, (exp.Join, exp.SetOperation)) or (isinstance(node, exp.Select) and _is_nested(node)):
            return True
        if isinstance(node, exp.Table) and _is_skippable(node):
            return True
        if isinstance(node, (exp.Anonymous, exp.Window)) and (
            takes_settings(node) or depends_on_row(node) or role_of(node) is Role.STATISTIC
        ):
            return True
    return False


class _Planner:
    """Rewrites a query in place, and gathers the steps that are cut out of it, each after those that it reads."""

    def __init__(self, conf: SedonaConf) -> None:
        self._conf = conf
        self.steps: list[PlanStep] = []
        self.unindexed: list[UnindexedJoin] = []

    def plan_root(self, query: exp.Select, types: TypeInference, is_embedded: bool) -> exp.Select:
        bind_settings(query, self._conf)
        types.note_key_types(query)
        shared = share_repeated(query, types, keeps_order=is_embedded)
        if is_embedded:  # Spark seeds random calls itself
            for tree in (*(relation.definition for relation in reversed(shared)), query):
                bind_to_rows(tree)
        if shared:
            drop_unread_columns(query, shared)
        for relation in reversed(shared):
            self._store(relation, relation.definition.this.pop())
        self._plan_query(query)
        return query

    def _plan_query(self, query: exp.Select) -> None:
        expand_statistics(query, self._conf, self._stored)
        selects = every(query, exp.Select)
        if any(_is_skippable(source) for each in selects for source in sources(each)):
            drop_unread_srids(prune_columns(query))
        if not mentions_spatial(query) or not any(each.args.get("joins") or _is_nested(each) for each in selects):
            return
        for rule in RULES:
            rule(query)
        for node in reversed(every(query, exp.Select)):  # inner joins first
            if node.args.get("joins"):
                planned = plan_last_join(node, self._conf, f"join {len(self.steps) + 1}")
                if isinstance(planned, SpatialJoin):
                    self.steps.append(planned)
                elif planned:
                    self.unindexed.append(planned)
            if _is_nested(node) and references(node):
                self._note_correlated(node)

    def _stored(self, query: exp.Select) -> exp.Select:
        """Make the query a step, and return a placeholder for its rows."""
        size, names = estimate(query), outputs(query)
        rows = Source(fresh("rows"), names, size.rows, size.widths, size.measured)
        self._store(rows, query)
        return rows.scan(names)

    def _store(self, rows: Source, query: exp.Select) -> None:
        self._plan_query(query)
        self.steps.append(Store(rows, query))

    def _note_correlated(self, query: exp.Select) -> None:
        """Report the spatial conditions by which a subquery that no rule could turn into a join is correlated."""
        free = references(query)
        outer = query.find_ancestor(exp.Select)
        if outer is None or not sources(outer) or not sources(query):
            return
        reason = "only EXISTS and aggregate subqueries, correlated in their WHERE, become joins"
        for clause in every(query, exp.Where):
            for term in operands(clause):
                if mentions_spatial(term) and references(term) & free:
                    pairs = estimate(sources(outer)[0]).rows * estimate(sources(query)[0]).rows
                    self.unindexed.append(UnindexedJoin("BroadcastNestedLoopJoin", term.copy(), reason, pairs))


def _is_skippable(node: exp.Expr) -> bool:
    source = facts.SOURCE.get(node)
    return source is not None and source.skippable is not None


def _is_nested(query: exp.Select) -> bool:
    """Whether it is a subquery within an expression, or a lateral one."""
    holder = query.parent.parent if isinstance(query.parent, exp.Subquery) else query.parent
    is_input = isinstance(holder, (exp.From, exp.SetOperation)) or (
        isinstance(holder, exp.Join) and query.parent is holder.this
    )
    return holder is not None and not is_input
