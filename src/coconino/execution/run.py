"""One run of a Plan, on any engine.

A Plan never changes, so all that belongs to one run is here: the current time, the row groups that are read, the
outcome of each join, and copies of the plan's trees, in which the rows of each step take the place of its placeholders.
What the engine holds for those trees, such as indexes and temporary tables, belongs to the run's Execution.
"""

from collections import defaultdict
from dataclasses import replace

from sqlglot import exp

from coconino.config.parameters import FILTER_PUSH_DOWN
from coconino.execution.executor import Grid, Outcome, run_join
from coconino.execution.protocol import Execution
from coconino.planner.clock import stop_clock
from coconino.planner.plan import Plan, PlanStep, SpatialJoin, Store
from coconino.planner.scans.skipping import narrowed_source, reading_by_conditions
from coconino.planner.scans.splitting import has_costly_call
from coconino.sql import facts
from coconino.sql.relations import Source
from coconino.sql.row_groups import Reading
from coconino.sql.trees import column, every, outputs


class PlanRun:
    """Call `run_steps` once, or `skip_row_groups` once to learn only which row groups would be read."""

    def __init__(self, plan: Plan, execution: Execution) -> None:
        self.plan, self.execution = plan, execution
        self.readings: list[Reading] = []
        self.outcomes: dict[str, Outcome] = {}  # by the join's name
        # A copy costs 2% of a small query, so a query that has no steps is copied only once it must change.
        self._query = plan.query.copy() if plan.steps or plan.reads_clock else plan.query
        self._steps = [_with_copied_trees(step) for step in plan.steps]
        trees = [self._query, *(tree for step in self._steps for tree in step.trees)]
        if plan.reads_clock:
            stop_clock(trees)
        self._tables: list[exp.Table] = [table for tree in trees for table in every(tree, exp.Table)]

    @property
    def grids(self) -> list[Grid]:
        return [grid for outcome in self.outcomes.values() for grid in outcome.grids]

    def run_steps(self, may_broadcast: bool = True) -> exp.Select:
        """Run the steps, and return the query that gives the plan's rows for as long as the execution lasts.

        The caller must not change that query, which may be the plan's own.
        """
        self.skip_row_groups()
        self._split_costly_scans()
        placeholders: dict[Source | None, list[exp.Select]] = defaultdict(list)
        for table in self._tables:
            if scan := table.parent_select:
                placeholders[facts.SOURCE.get(table)].append(scan)
        for step in self._steps:
            if isinstance(step, Store):
                self._store(step, placeholders[step.rows])
            else:
                rows, self.outcomes[step.name] = run_join(step, self.execution, self.plan.conf, may_broadcast)
                for number, placeholder in enumerate(placeholders[step.rows]):
                    placeholder.replace(rows.copy() if number else rows)
        return self._query

    def skip_row_groups(self) -> None:
        """Narrow each scan of files to the row groups in which the plan's conditions can hold."""
        for position in range(len(self._tables)):
            table = self._tables[position]
            if (source := facts.SOURCE.get(table)) is None or source.skippable is None:
                continue
            reading = reading_by_conditions(table, self.execution.to_arrow, self.plan.conf[FILTER_PUSH_DOWN])
            self.readings.append(reading)
            if self._steps:  # a join may narrow the scan further
                facts.READING.set(table, reading)
            if (narrowed := narrowed_source(table, reading)) is not source:
                self._own_query()
                facts.SOURCE.set(self._tables[position], narrowed)

    def _split_costly_scans(self) -> None:
        inputs = [side.query for step in self._steps if isinstance(step, SpatialJoin) for side in step.inputs]
        for query in inputs:
            if split := self._split_if_costly(query):
                facts.SOURCE.set(every(query, exp.Table)[0], split)
        if not inputs and (split := self._split_if_costly(self._query)):
            self._own_query()
            facts.SOURCE.set(every(self._query, exp.Table)[0], split)

    def _split_if_costly(self, query: exp.Select) -> Source | None:
        return self.execution.split_scan(query) if has_costly_call(query) else None

    def _own_query(self) -> None:
        if self._query is self.plan.query:
            self._query = self.plan.query.copy()
            self._tables = every(self._query, exp.Table)

    def _store(self, step: Store, placeholders: list[exp.Select]) -> None:
        stored = self.execution.store(step.query)
        names = dict(zip(outputs(step.query), outputs(stored)))
        for placeholder in placeholders:  # each reads, by name, the columns that pruning has left it
            for read in every(placeholder, exp.Column):
                read.replace(column(names[read.name]))
            placeholder.set("from_", exp.From(this=exp.Subquery(this=stored.copy())))


def _with_copied_trees(step: PlanStep) -> PlanStep:
    if isinstance(step, Store):
        return replace(step, query=step.query.copy())
    left, right = (side._replace(query=side.query.copy()) for side in step.inputs)
    return replace(step, inputs=(left, right), residual=tuple(term.copy() for term in step.residual))
