"""A Plan as text, under Sedona's operator names."""

import time
from collections.abc import Callable

from sqlglot import exp

from coconino.config.parameters import GRID_TYPE
from coconino.errors import shorten, warn
from coconino.execution.executor import Outcome, index_type, partition_roles
from coconino.execution.protocol import Execution
from coconino.execution.run import PlanRun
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


def explain(plan: Plan, execution: Execution) -> str:
    """Describe a plan without running its steps."""
    run = PlanRun(plan, execution)
    run.skip_row_groups()
    return _describe(run)


def explain_analyze(plan: Plan, execution: Execution, count: Callable[[exp.Select], int]) -> str:
    """Run a plan, and describe it with what was measured. `count` computes a query's rows, and gives their number."""
    start, run = time.perf_counter(), PlanRun(plan, execution)
    rows = count(run.run_steps())
    seconds = time.perf_counter() - start
    return f"{_describe(run)}\nResult: {rows:,} rows in {seconds:.3f} s"


def _describe(run: PlanRun) -> str:
    lines = ["== Physical Plan ==", *map(str, run.readings)]
    for step in run.plan.steps:
        if isinstance(step, Store):
            lines.append(f"{without_numbers(step.name)}: computed once, from {_reads(step.query)}")
        else:
            head, *details = _describe_join(step, run)
            lines += [head, *(f"  {line}" for line in details)]
    for each in run.plan.unindexed:
        lines += [f"{each.operator}, {shorten(sql_of(each.condition))}", f"  not indexed: {each.reason}"]
    return "\n".join([*lines, f"Query: {sql_of(run.plan.query)}"])


def _describe_join(step: SpatialJoin, run: PlanRun) -> list[str]:
    conf, outcome = run.plan.conf, run.outcomes.get(step.name)
    strategy = choose(step, conf)
    broadcast = outcome.broadcast if outcome else expected(step, strategy)
    index = "none (nested loop)" if index_type(step, conf) == "none" else index_type(step, conf).upper()
    if broadcast:
        operator = "BroadcastIndexJoin" if step.objects is None else "BroadcastObjectSideKNNJoin"
        how = [f"SpatialIndex: {index} on the {SIDES[broadcast.side]} input", f"why: {broadcast.reason}"]
    else:
        operator = _partitioned_operator(step)
        dominant, built = partition_roles(step, conf)
        cells = len(outcome.tally.loads) if outcome and outcome.tally else f"about {_expected_cells(step, run)}"
        how = [
            f"grid: {conf[GRID_TYPE].upper()}, {cells} cells, from a sample of the {SIDES[dominant]} input",
            f"index in each cell: {index} on the {SIDES[built]} input",
            f"why: {strategy.reason_to_partition}",
        ]
    if not outcome and strategy.attempts and not all(each.size.measured for each in step.inputs):
        how.append("sizes are guesses: the choice is made again as the inputs are read")
    inputs = [
        f"{name}: about {each.size.rows:,.0f} rows, {format_bytes(each.size.bytes)}, from {_reads(each.query)}"
        for name, each in zip(SIDES, step.inputs)
    ]
    residual = [f"then: {shorten(sql_of(term.unnest()))}" for term in step.residual]
    head = f"{step.name}: {operator} {step.join_type}, {shorten(sql_of(step.predicate))}"
    return [head, *inputs, *how, *residual, *(_measured(outcome) if outcome else ())]


def _partitioned_operator(step: SpatialJoin) -> str:
    if step.objects is not None:
        return "KNNJoin"
    return "RangeJoin" if all(lookup.condition.test == Test.RELATED for lookup in step.lookups) else "DistanceJoin"


def _expected_cells(step: SpatialJoin, run: PlanRun) -> int:
    rows, size = sum(each.size.rows for each in step.inputs), sum(each.size.bytes for each in step.inputs)
    return cell_target(rows, size, run.plan.conf, run.execution.parallelism, run.execution.cell_bytes)


def _measured(outcome: Outcome) -> list[str]:
    counts = [outcome.tally] if outcome.tally else [index.native for index in outcome.indexes]
    candidates, matches = sum(each.candidates for each in counts), sum(each.matches for each in counts)
    lines = [f"candidates: {candidates:,}, matches: {matches:,}"] if candidates or outcome.tally else []
    if outcome.broadcast:
        rows, size = outcome.collected
        lines.append(f"collected and indexed {rows:,} rows, {format_bytes(size)}, in {outcome.seconds:.3f} s")
    elif outcome.tally:
        fullest = max(outcome.tally.loads)
        mean = sum(outcome.tally.loads) / len(outcome.tally.loads)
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
