"""A Plan as text, under Sedona's operator names."""

import time
from collections.abc import Callable

from sqlglot import exp

from coconino.config.parameters import GRID_TYPE
from coconino.config.settings import SedonaConf
from coconino.errors import shorten, warn
from coconino.execution.executor import Outcome, index_type, partition_roles, run_steps, skip_row_groups
from coconino.execution.protocol import Execution
from coconino.join.condition import Test
from coconino.planner.joins.strategy import cell_target, choose, expected, format_bytes
from coconino.planner.plan import SIDES, Plan, SpatialJoin, Store
from coconino.sql import facts
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.trees import without_numbers

_MANY_PAIRS = 1e8


def sql_of(node: exp.Expr) -> str:
    return without_numbers(node.sql(SPARK, normalize_functions=False)).replace("`", "")


def _reads(query: exp.Expr) -> str:
    labels = [source.label for table in query.find_all(exp.Table) if (source := facts.SOURCE.get(table))]
    filters = [sql_of(clause.this) for clause in query.find_all(exp.Where)]
    return ", ".join(dict.fromkeys(labels) or ["local rows"]) + shorten("".join(f" where {each}" for each in filters))


class Explanation:
    """Made before the plan runs, because running it rewrites its queries."""

    def __init__(self, plan: Plan, execution: Execution, conf: SedonaConf) -> None:
        self._plan, self._execution, self._conf = plan, execution, conf
        self._query = sql_of(plan.query)
        self._inputs = {
            step.name: [_reads(step.query)] if isinstance(step, Store) else [_reads(each.query) for each in step.inputs]
            for step in plan.steps
        }
        skip_row_groups(plan, execution, conf)

    def text(self, outcomes: dict[str, Outcome]) -> str:
        lines = ["== Physical Plan ==", *map(str, self._plan.readings)]
        for step in self._plan.steps:
            if isinstance(step, Store):
                lines.append(f"{without_numbers(step.name)}: computed once, from {self._inputs[step.name][0]}")
            else:
                head, *details = self._join(step, outcomes.get(step.name))
                lines += [head, *(f"  {line}" for line in details)]
        for each in self._plan.unindexed:
            lines += [f"{each.operator}, {shorten(sql_of(each.condition))}", f"  not indexed: {each.reason}"]
        return "\n".join([*lines, f"Query: {self._query}"])

    def analysed(self, count: Callable[[exp.Select], int]) -> str:
        """Run the plan. `count` computes a query's rows, and gives their number."""
        start = time.perf_counter()
        outcomes = run_steps(self._plan, self._execution, self._conf)
        rows, seconds = count(self._plan.query), time.perf_counter() - start
        return f"{self.text(outcomes)}\nResult: {rows:,} rows in {seconds:.3f} s"

    def _join(self, step: SpatialJoin, outcome: Outcome | None) -> list[str]:
        strategy = choose(step, self._conf)
        broadcast = outcome.broadcast if outcome else expected(step, strategy)
        index = {"none": "none (nested loop)"}.get(kind := index_type(step, self._conf), kind.upper())
        if broadcast:
            operator = "BroadcastIndexJoin" if step.objects is None else "BroadcastObjectSideKNNJoin"
            how = [f"SpatialIndex: {index} on the {SIDES[broadcast.side]} input", f"why: {broadcast.reason}"]
        else:
            is_range = all(lookup.condition.test == Test.RELATED for lookup in step.lookups)
            operator = "KNNJoin" if step.objects is not None else "RangeJoin" if is_range else "DistanceJoin"
            dominant, built = partition_roles(step, self._conf)
            cells = len(outcome.tally.loads) if outcome and outcome.tally else f"about {self._cells(step)}"
            how = [
                f"grid: {self._conf[GRID_TYPE].upper()}, {cells} cells, from a sample of the {SIDES[dominant]} input",
                f"index in each cell: {index} on the {SIDES[built]} input",
                f"why: {strategy.reason_to_partition}",
            ]
        if not outcome and strategy.attempts and not all(each.size.measured for each in step.inputs):
            how.append("sizes are guesses: the choice is made again as the inputs are read")
        inputs = [
            f"{name}: about {each.size.rows:,.0f} rows, {format_bytes(each.size.bytes)}, from {reads}"
            for name, each, reads in zip(SIDES, step.inputs, self._inputs[step.name])
        ]
        residual = [f"then: {shorten(sql_of(term.unnest()))}" for term in step.residual]
        head = f"{step.name}: {operator} {step.join_type}, {shorten(sql_of(step.term))}"
        return [head, *inputs, *how, *residual, *(_measured(outcome) if outcome else ())]

    def _cells(self, step: SpatialJoin) -> int:
        rows, size = sum(each.size.rows for each in step.inputs), sum(each.size.bytes for each in step.inputs)
        return cell_target(rows, size, self._conf, self._execution.parallelism, self._execution.cell_bytes)


def _measured(outcome: Outcome) -> list[str]:
    counts = [outcome.tally] if outcome.tally else [index.native for index in outcome.indexes]
    candidates, matches = sum(each.candidates for each in counts), sum(each.matches for each in counts)
    lines = [f"candidates: {candidates:,}, matches: {matches:,}"] if candidates or outcome.tally else []
    if outcome.broadcast:
        rows, size = outcome.collected
        lines.append(f"collected and indexed {rows:,} rows, {format_bytes(size)}, in {outcome.seconds:.3f} s")
    elif outcome.tally:
        fullest, mean = max(outcome.tally.loads), sum(outcome.tally.loads) / len(outcome.tally.loads)
        skew = (
            f"skew: {fullest / mean if mean else 1:.1f} (the fullest cell has {fullest:,} rows, the mean {mean:,.0f})"
        )
        lines += [skew, f"partitioned and joined in {outcome.seconds:.3f} s"]
    return lines


def warn_of_slow_joins(plan: Plan) -> None:
    for join in plan.unindexed:
        if join.pairs > _MANY_PAIRS:
            warn(
                f"The join on {shorten(sql_of(join.condition))} cannot use an index, and may compare some "
                f"{join.pairs:.0e} pairs: {join.reason}."
            )
