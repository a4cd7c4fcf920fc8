"""The embedded session."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import pyarrow as pa
from sqlglot import exp

from coconino.api import commands
from coconino.api.dataframe import DataFrame
from coconino.api.executor import run_steps
from coconino.api.explain import Explanation, warn_of_slow_joins
from coconino.api.views import Views, unquoted
from coconino.catalog.values import to_arrow
from coconino.config.parameters import DRIVER_MEMORY, MEMORY, SPARK_BROADCAST_THRESHOLD
from coconino.config.settings import RuntimeConfig, SedonaConf
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.execution import DuckDBExecution, run_action
from coconino.engines.duckdb.sources import arrow_source
from coconino.errors import AnalysisException
from coconino.planner.parsing import Arguments, parse
from coconino.planner.plan import Plan
from coconino.planner.planning import make_plan
from coconino.planner.resolve import Resolver
from coconino.types import StringType

_TIME_ZONE = "spark.sql.session.timeZone"
_BROADCAST_SHARE = 16  # an index of points takes several times their own bytes while it is built


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise AnalysisException("The query is nested too deeply.") from None


class Reader:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def parquet(self, *paths: str | os.PathLike[str]) -> DataFrame:
        """Read files, folders or globs. WKB columns stay binary: read them with ST_GeomFromWKB."""
        return DataFrame(
            self._session, self._session.engine.read_parquet([os.fspath(path) for path in paths]).relation()
        )


class Session:
    """It stands where a Sedona script has its SparkSession. Threads may share one."""

    def __init__(self, threads: int | None) -> None:
        self.engine = engine = DuckDBEngine(threads)
        self.views = Views(engine.read_parquet)
        defaults: dict[str, str] = {}

        def apply(key: str, value: str | None) -> None:
            if key == _TIME_ZONE:
                engine.set_time_zone(value)
            elif key == DRIVER_MEMORY:
                engine.set_memory_limit(None if value is None else MEMORY.parse(key, value))
                defaults[DRIVER_MEMORY] = f"{engine.memory_limit >> 20}m"
                defaults[SPARK_BROADCAST_THRESHOLD] = f"{engine.memory_limit // _BROADCAST_SHARE >> 20}MB"

        apply(DRIVER_MEMORY, None)
        self.conf = RuntimeConfig(defaults, apply)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def read(self) -> Reader:
        return Reader(self)

    def sql(self, sqlQuery: str, args: Arguments = None) -> DataFrame:
        """Check a query and return it as a lazy DataFrame. `args` fills `:name` or `?` markers with literals."""
        if (settings := commands.run_setting(sqlQuery, self.conf)) is not None:
            return self._texts({"key": list(settings), "value": list(settings.values())})
        if explained := commands.split_explain(sqlQuery):
            query = self.sql(explained[0], args)._relation.query
            return self._texts({"plan": [self.explain(query, analyze=explained[1])]})
        with _within_depth():
            return DataFrame(self, Resolver(sqlQuery, self.views).query(parse(sqlQuery, args)))

    def table(self, tableName: str) -> DataFrame:
        return DataFrame(self, self.views.table([unquoted(tableName)]))

    def stop(self) -> None:
        """Free the engine's memory, threads and temporary files."""
        self.engine.close()

    def _texts(self, columns: Mapping[str, list[str]]) -> DataFrame:
        table = pa.table({name: to_arrow(values, StringType()) for name, values in columns.items()})
        return DataFrame(self, arrow_source(table).relation())

    def _plan(self, query: exp.Select) -> tuple[Plan, SedonaConf]:
        conf = SedonaConf(self.conf.snapshot())  # another thread's change must not reach a running action
        with _within_depth():
            return make_plan(query, conf), conf

    def run(self, query: exp.Select) -> pa.Table:
        plan, conf = self._plan(query)
        warn_of_slow_joins(plan)

        def action(execution: DuckDBExecution) -> pa.Table:
            run_steps(plan, execution, conf)
            return execution.to_arrow(plan.query)

        with _within_depth():
            return run_action(self.engine, action)

    def explain(self, query: exp.Select, analyze: bool) -> str:
        plan, conf = self._plan(query)

        def action(execution: DuckDBExecution) -> str:
            explanation, start = Explanation(plan, execution, conf), time.perf_counter()
            if not analyze:
                return explanation.text({})
            outcomes = run_steps(plan, execution, conf)
            return explanation.analysed(outcomes, execution.count(plan.query), time.perf_counter() - start)

        return run_action(self.engine, action)
