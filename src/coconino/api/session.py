"""The embedded session."""

import operator
from typing import Any, Self, cast

import pyarrow as pa

from coconino.api.catalog.listing import SessionCatalog
from coconino.api.catalog.resolver import SessionResolver
from coconino.api.frames.creation import local_relation
from coconino.api.frames.dataframe import DataFrame
from coconino.api.missing_attribute import MissingAttribute
from coconino.api.reader import Reader
from coconino.api.runner import QueryRunner
from coconino.api.schemas import as_type
from coconino.api.statements import commands
from coconino.api.statements.formatting import SqlFormatter
from coconino.api.statements.grammar import StatementParser
from coconino.api.statements.running import Answer, StatementRunner
from coconino.api.udfs import UDFRegistration
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import arrow_source
from coconino.spatial.values import to_arrow
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.parsing import Arguments
from coconino.sql.dialect.text_settings import with_default_quoting, with_variables
from coconino.types import StructType


class Session(QueryRunner):
    """What a Sedona script has in place of its SparkSession on the embedded engine. Threads may share one."""

    def __init__(self, threads: int | None) -> None:
        engine = DuckDBEngine(threads)
        self.udf = UDFRegistration(engine)
        super().__init__(engine, self.udf.caller)
        self.catalog = SessionCatalog(self.views, self.tables, self.udf.registered)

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
        formatter = SqlFormatter()
        if kwargs:  # their values are written with the default quoting
            sqlQuery = formatter.format(with_default_quoting(sqlQuery, self.conf), **kwargs)
        sqlQuery = with_variables(sqlQuery, self.conf)
        if (settings := commands.run_setting(sqlQuery, self.conf)) is not None:
            return self._frame_of(Answer(list(settings.items()), "key string, value string"))
        if not kwargs:
            sqlQuery = with_default_quoting(sqlQuery, self.conf)
        explained = commands.split_explain(sqlQuery)
        resolver = SessionResolver(explained[0] if explained else sqlQuery, self.views.within_query(), formatter.tables)
        with within_depth():
            if explained:
                plan = self.explain(resolver.query(resolver.parsed(args)).query, analyze=explained[1])
                return self._frame_of(Answer([(plan,)], "plan string"))
            statement = resolver.parsed(args, StatementParser)
            answer = StatementRunner(self.views, self.tables, self.catalog, resolver).run(statement)
            return DataFrame(self, resolver.query(statement)) if answer is None else self._frame_of(answer)

    def table(self, tableName: str) -> DataFrame:
        return self.read.table(tableName)

    def createDataFrame(
        self, data: Any, schema: Any = None, samplingRatio: float | None = None, verifySchema: bool = True
    ) -> DataFrame:
        """From rows, pandas, GeoPandas or Arrow. `schema` is a list of names, DDL text or a type.

        Every row counts for inference and is checked, whatever `samplingRatio` and `verifySchema` say.
        """
        return DataFrame(self, local_relation(data, schema))

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        bounds = [0, start, step] if end is None else [start, end, step]
        return self.sql("SELECT id FROM range(?, ?, ?)", list(map(operator.index, bounds)))

    def stop(self) -> None:
        """Free the engine's memory, threads and temporary files."""
        self.engine.close()

    def _frame_of(self, answer: Answer) -> DataFrame:
        schema = cast(StructType, as_type(answer.schema))
        columns = [to_arrow([row[index] for row in answer.rows], field.dataType) for index, field in enumerate(schema)]
        return DataFrame(self, arrow_source(pa.table(columns, schema.names)).relation())
