"""The part of an embedded session that DataFrames use: its engine, settings and names, and the running of queries."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import TypeVar

import pyarrow as pa
from sqlglot import exp

from coconino.api.catalog.views import Caller, Views
from coconino.config.parameters import (
    BOOLEAN,
    DRIVER_MEMORY,
    MEMORY,
    PARSER_EXTENSION,
    SHOW_PROGRESS,
    SPARK_BROADCAST_THRESHOLD,
)
from coconino.config.settings import RuntimeConfig, SedonaConf
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.execution import DuckDBExecution, run_action
from coconino.engines.duckdb.reading import read
from coconino.engines.duckdb.tables import Tables
from coconino.errors import CoconinoError, TooManyMatches
from coconino.execution.executor import Grid
from coconino.execution.explain import explain, explain_analyze, warn_of_slow_joins
from coconino.execution.run import PlanRun
from coconino.planner.plan import Plan
from coconino.planner.planning import make_plan
from coconino.planner.statistics import for_types
from coconino.sql.dialect.limits import within_depth
from coconino.sql.relations import Relation, sources_of
from coconino.storage import versions
from coconino.storage.settings import S3_PREFIX
from coconino.types import DataType, StructField, StructType

T = TypeVar("T")
_ANSI = "spark.sql.ansi.enabled"
_TIME_ZONE = "spark.sql.session.timeZone"
_BROADCAST_SHARE = 8  # by default, a join may collect an input that takes this part of the memory limit


class QueryRunner:
    """Plans and runs resolved queries. `Session` adds the ways to make a DataFrame."""

    def __init__(self, engine: DuckDBEngine, find_udf: Callable[[str], Caller | None]) -> None:
        self.engine = engine
        self.tables = Tables(engine, self._write, self._result_types)
        self.views = Views(
            read=partial(read, engine),
            function=find_udf,
            has_spatial_types=lambda: SedonaConf(self.conf)[PARSER_EXTENSION],
            schema_of=self.schema_of,
        )
        defaults: dict[str, str] = {}
        _apply_setting(engine, defaults, DRIVER_MEMORY, None)
        self.conf = RuntimeConfig(defaults, partial(_apply_setting, engine, defaults))

    def _plan(self, query: exp.Select) -> Plan:
        conf = SedonaConf(self.conf.snapshot())  # another thread's change must not reach a running action
        with within_depth():
            return make_plan(query, conf, self.engine.type_inference(), is_embedded=True)

    def _result_types(self, query: exp.Select) -> list[DataType]:
        return self.engine.result_types(for_types(query, SedonaConf(self.conf), self.tables.empty_like))

    def schema_of(self, relation: Relation) -> StructType:
        try:
            with within_depth():
                query = for_types(relation.query, SedonaConf(self.conf), self.tables.empty_like)
                data_types, nullable = self.engine.result_columns(query)
                fields = list(map(StructField, relation.names, data_types, nullable()))
        except CoconinoError:
            versions.check(source.file_versions for source in sources_of(relation.query))  # which would be the cause
            raise
        return StructType(fields)

    def _run_within_memory(self, query: exp.Select, finish: Callable[[DuckDBExecution, exp.Select], T]) -> T:
        """Plan and run a query, and again with partitioned joins if a broadcast finds too many matches.

        `finish` must leave nothing behind if it fails, since the plan may be run again.
        """
        plan = self._plan(query)
        warn_of_slow_joins(plan)

        def attempt(may_broadcast: bool) -> T:
            def action(execution: DuckDBExecution) -> T:
                return finish(execution, PlanRun(plan, execution).run_steps(may_broadcast))

            with within_depth():
                return run_action(self.engine, query, action)

        try:
            return attempt(may_broadcast=True)
        except TooManyMatches:
            return attempt(may_broadcast=False)

    def run(self, query: exp.Select) -> pa.Table:
        return self._run_within_memory(query, DuckDBExecution.to_arrow)

    def _write(self, statement: str, query: exp.Select) -> int:
        return self._run_within_memory(
            query, lambda execution, planned: execution.write(statement, planned, is_last=True)
        )

    def stream(self, query: exp.Select) -> Iterator[pa.Table]:
        """The result in pieces, of which the first has no rows. What the joins made lasts until the last is read."""
        plan = self._plan(query)
        warn_of_slow_joins(plan)
        with DuckDBExecution(self.engine, query) as execution, within_depth():
            rows = execution.run(execution.same_files()(lambda: PlanRun(plan, execution).run_steps()))
            tables = execution.streams.enter_context(closing(execution.tables(rows)))
            while (table := execution.run(lambda: next(tables, None))) is not None:
                yield table

    def grids(self, query: exp.Select) -> list[Grid]:
        """Run the query's joins, to learn how they were partitioned."""
        plan = self._plan(query)

        def action(execution: DuckDBExecution) -> list[Grid]:
            run = PlanRun(plan, execution)
            run.run_steps()
            return run.grids

        return run_action(self.engine, query, action)

    @within_depth()
    def explain(self, query: exp.Select, analyze: bool) -> str:
        plan = self._plan(query)

        def action(execution: DuckDBExecution) -> str:
            return explain_analyze(plan, execution, execution.count) if analyze else explain(plan, execution)

        return run_action(self.engine, query, action)


def _apply_setting(engine: DuckDBEngine, defaults: dict[str, str], key: str, value: str | None) -> None:
    """Tell the engine of a changed setting, or with None of a reset one. Some `defaults` follow the memory limit."""
    if key == _TIME_ZONE:
        engine.set_time_zone(value)
    elif key == _ANSI:
        engine.ansi = value is None or BOOLEAN.parse(key, value)
    elif key == SHOW_PROGRESS:
        engine.shows_progress = value is None or BOOLEAN.parse(key, value)
    elif S3_PREFIX in key:
        engine.settings[key] = value or ""
    elif key == DRIVER_MEMORY:
        engine.set_memory_limit(None if value is None else MEMORY.parse(key, value))
        defaults[DRIVER_MEMORY] = f"{engine.memory_limit >> 20}m"
        defaults[SPARK_BROADCAST_THRESHOLD] = f"{engine.memory_limit // _BROADCAST_SHARE >> 20}MB"
