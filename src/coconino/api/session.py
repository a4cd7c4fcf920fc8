"""The embedded session."""

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar, cast

import pyarrow as pa
from sqlglot import exp

from coconino.api.frames.column import MissingAttribute
from coconino.api.frames.creation import local_relation
from coconino.api.frames.dataframe import DataFrame
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.reader import Reader
from coconino.api.schemas import as_type
from coconino.api.statements import commands
from coconino.api.statements.listing import SessionCatalog
from coconino.api.statements.queries import Fields, SessionResolver
from coconino.api.statements.tables import Statements
from coconino.api.statements.views import Views
from coconino.api.udfs import UDFRegistration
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
from coconino.engines.duckdb.scans import read
from coconino.engines.duckdb.sources import arrow_source
from coconino.engines.duckdb.tables import Tables
from coconino.errors import CoconinoError, TooManyMatches
from coconino.execution.executor import Grid
from coconino.execution.explain import explain, explain_analyze, warn_of_slow_joins
from coconino.execution.run import Run
from coconino.planner.plan import Plan
from coconino.planner.planning import make_plan
from coconino.planner.statistics import for_types
from coconino.spatial.values import to_arrow
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.names import name_parts
from coconino.sql.dialect.parsing import Arguments
from coconino.sql.dialect.text_settings import with_default_quoting, with_variables
from coconino.sql.relations import Relation, sources_of
from coconino.storage import versions
from coconino.storage.settings import S3_PREFIX
from coconino.types import DataType, StringType, StructField, StructType

T = TypeVar("T")
_ANSI = "spark.sql.ansi.enabled"
_TIME_ZONE = "spark.sql.session.timeZone"
_BROADCAST_SHARE = 8


class Session:
    """It stands where a Sedona script has its SparkSession. Threads may share one."""

    def __init__(self, threads: int | None) -> None:
        self.engine = engine = DuckDBEngine(threads)
        self.udf, self.tables = UDFRegistration(engine), Tables(engine, self._write, self._result_types)
        self.views = Views(
            partial(read, engine), self.udf.caller, lambda: SedonaConf(self.conf)[PARSER_EXTENSION], self.schema_of
        )
        self.catalog = SessionCatalog(self)
        defaults: dict[str, str] = {}

        def apply(key: str, value: str | None) -> None:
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

        apply(DRIVER_MEMORY, None)
        self.conf = RuntimeConfig(defaults, apply)

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("The session", name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def read(self) -> Reader:
        return Reader(self)

    def sql(self, sqlQuery: str, args: Arguments = None, **kwargs: Any) -> DataFrame:
        """Check a query and return it as a lazy DataFrame, or run a statement. `args` fills `:name` or `?` markers."""
        fields = Fields()
        if kwargs:  # their values are written with the default quoting
            sqlQuery = fields.format(with_default_quoting(sqlQuery, self.conf), **kwargs)
        sqlQuery = with_variables(sqlQuery, self.conf)
        if (settings := commands.run_setting(sqlQuery, self.conf)) is not None:
            return self._texts({"key": list(settings), "value": list(settings.values())})
        sqlQuery = sqlQuery if kwargs else with_default_quoting(sqlQuery, self.conf)
        resolver = SessionResolver(sqlQuery, self.views.within_query(), fields.tables)
        if explained := commands.split_explain(sqlQuery):
            with within_depth():
                query = replace(resolver, sql=explained[0]).relation(args).query
            return self._texts({"plan": [self.explain(query, analyze=explained[1])]})
        with within_depth():
            if (answer := Statements(self, resolver, args).run()) is not None:
                rows, schema = answer[0], cast(StructType, as_type(answer[1]))
                columns = [to_arrow([row[place] for row in rows], each.dataType) for place, each in enumerate(schema)]
                return DataFrame(self, arrow_source(pa.table(columns, schema.names)).relation())
            return DataFrame(self, resolver.relation(args))

    def table(self, tableName: str) -> DataFrame:
        name = [tableName] if tableName.lower() in self.views.temporary else name_parts(tableName)
        return DataFrame(self, ResolvedFrame.of(self.views, self.views.table(name), name[-1]))

    def createDataFrame(
        self, data: Any, schema: Any = None, samplingRatio: float | None = None, verifySchema: bool = True
    ) -> DataFrame:
        """From rows, pandas, GeoPandas or Arrow. `schema` is a list of names, DDL text or a type."""
        return DataFrame(self, local_relation(data, schema))

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        bounds = [0, start, step] if end is None else [start, end, step]
        return self.sql("SELECT id FROM range(?, ?, ?)", list(map(operator.index, bounds)))

    def stop(self) -> None:
        """Free the engine's memory, threads and temporary files."""
        self.engine.close()

    def _texts(self, columns: Mapping[str, list[str]]) -> DataFrame:
        table = pa.table({name: to_arrow(values, StringType()) for name, values in columns.items()})
        return DataFrame(self, arrow_source(table).relation())

    def _plan(self, query: exp.Select) -> Plan:
        conf = SedonaConf(self.conf.snapshot())  # another thread's change must not reach a running action
        with within_depth():
            return make_plan(query, conf, self._result_types, is_embedded=True)

    def _result_types(self, query: exp.Select) -> list[DataType]:
        return self.engine.result_types(for_types(query, SedonaConf(self.conf), self.tables.empty_like))

    def schema_of(self, relation: Relation) -> StructType:
        try:
            with within_depth():
                query = for_types(relation.query, SedonaConf(self.conf), self.tables.empty_like)
                kinds, nullable = self.engine.result_columns(query)
                fields = list(map(StructField, relation.names, kinds, nullable()))
        except CoconinoError:
            versions.check(source.stamps for source in sources_of(relation.query))  # which would be the cause
            raise
        return StructType(fields)

    def _run_within_memory(self, query: exp.Select, finish: Callable[[DuckDBExecution, exp.Select], T]) -> T:
        """`finish` must leave nothing behind if it fails, since the plan may be run again."""
        plan = self._plan(query)
        warn_of_slow_joins(plan)

        def attempt(may_broadcast: bool) -> T:
            def action(execution: DuckDBExecution) -> T:
                return finish(execution, Run(plan, execution).run_steps(may_broadcast))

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
            rows = execution.run(execution.same_files()(lambda: Run(plan, execution).run_steps()))
            tables = execution.streams.enter_context(closing(execution.tables(rows)))
            while (table := execution.run(lambda: next(tables, None))) is not None:
                yield table

    def grids(self, query: exp.Select) -> list[Grid]:
        """Run the query's joins, to learn how they were partitioned."""
        plan = self._plan(query)

        def action(execution: DuckDBExecution) -> list[Grid]:
            run = Run(plan, execution)
            run.run_steps()
            return run.grids

        return run_action(self.engine, query, action)

    @within_depth()
    def explain(self, query: exp.Select, analyze: bool) -> str:
        plan = self._plan(query)

        def action(execution: DuckDBExecution) -> str:
            return explain_analyze(plan, execution, execution.count) if analyze else explain(plan, execution)

        return run_action(self.engine, query, action)
