"""`sql()` on a SparkSession: spatial queries are planned by us, and everything else passes through untouched."""

import re
import string
from contextlib import suppress
from typing import Any

from pyspark.errors import AnalysisException as SparkAnalysisException
from sqlglot import exp
from sqlglot.errors import TokenError
from sqlglot.tokens import TokenType

from coconino.api.catalog.type_names import with_spatial_casts
from coconino.api.spark import reading
from coconino.api.spark.recipes import with_recipe
from coconino.api.spark.replanning import LiveViews, Planned
from coconino.api.spark.resolving import Services, resolve
from coconino.api.spark.tables import create_table, naming_spatial_types
from coconino.api.statements import commands
from coconino.config.parameters import PARSER_EXTENSION
from coconino.config.settings import SedonaConf
from coconino.engines.spark.columns import Columns
from coconino.engines.spark.dialect import spark_text
from coconino.engines.spark.engine import SparkEngine
from coconino.engines.spark.execution import SparkExecution
from coconino.engines.spark.sources import SparkSource
from coconino.errors import AnalysisException
from coconino.execution.explain import explain, explain_analyze, warn_of_slow_joins
from coconino.execution.run import PlanRun
from coconino.planner.clock import clock_name
from coconino.planner.plan import Plan
from coconino.planner.planning import make_plan
from coconino.sql.dialect.limits import within_depth
from coconino.sql.dialect.parsing import SPARK, Arguments, literal, parse
from coconino.sql.dialect.text_settings import quoting_of
from coconino.sql.relations import Relation, Source, sources_of
from coconino.sql.resolving.spatial_calls import is_spatial_name
from coconino.sql.trees import nodes

GRIDS = "_coconino_grids"
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.VALUES, TokenType.FROM)


def is_spatial(sql: str) -> bool:
    """Whether the text calls one of our functions, outside strings and comments."""
    if not any(map(is_spatial_name, set(re.findall(r"\w+", sql)))):
        return False
    try:
        tokens = SPARK.tokenize(sql)
    except TokenError:
        return False  # Spark will say what is wrong
    return any(
        is_spatial_name(name.text) and before.token_type != TokenType.DOT and after.token_type == TokenType.L_PAREN
        for before, name, after in zip([tokens[0], *tokens], tokens, tokens[1:])
        if name.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
    )


def _query_start(sql: str) -> int:
    """Where the query begins in a statement such as CREATE VIEW or INSERT."""
    tokens, depth = SPARK.tokenize(sql), 0
    first = None  # the position of this token, or of the outermost brackets that open just before it
    for position, token in enumerate(tokens):
        if depth == 0:
            first = position
        if token.token_type == TokenType.L_PAREN:
            depth += 1
            continue
        if first is not None and token.token_type in _QUERY_STARTS:
            return tokens[first].start if first else 0
        first = None
        if token.token_type == TokenType.R_PAREN:
            depth -= 1
    return 0


class _Formatter(string.Formatter):
    """PySpark's `sql("... {name}", name=value)`."""

    def __init__(self, engine: SparkEngine) -> None:
        self._engine = engine

    def format_field(self, value: Any, format_spec: str) -> str:
        if hasattr(value, "sparkSession"):
            return self._engine.view(value).sql
        text = literal(value).sql(SPARK)
        return text if quoting_of(text, self._engine.spark.conf).escapes_strings else spark_text(literal(value))


class SpatialSession:
    """What Coconino keeps for one SparkSession: its engine, and the planning of its spatial queries."""

    def __init__(self, spark: Any) -> None:
        self.engine = SparkEngine(spark)
        self.columns, self.views = Columns(self.engine), LiveViews(self.engine)
        self._plain_table = spark.table

    @within_depth()
    def table(self, tableName: str) -> Any:
        self.views.refresh(f"SELECT * FROM {tableName}")
        return self.views.following(tableName, self._plain_table(tableName))

    @within_depth()
    def sql(self, sqlQuery: str, args: Arguments = None, **kwargs: Any) -> Any:
        sqlQuery = sqlQuery if kwargs else self.columns.with_variables(sqlQuery)
        self.views.refresh(sqlQuery)
        if reading.create_from_files(self, sqlQuery, args):
            self.views.note_statement(sqlQuery)
            return self.engine.spark.range(0).drop("id")
        sqlQuery = reading.with_views_for_files(self, sqlQuery)
        typed = naming_spatial_types(sqlQuery, args)
        if isinstance(typed, exp.Create) and not typed.expression:
            create_table(self.engine.spark, typed, self._has_spatial_types)
            return self.engine.spark.range(0).drop("id")
        if typed is None and not is_spatial((commands.split_explain(sqlQuery) or [sqlQuery])[0]):
            commands.check_setting(sqlQuery)
            narrowed = None if kwargs else self._narrowed(sqlQuery, args)
            result = self.engine.plain_sql(sqlQuery, args, **kwargs) if narrowed is None else narrowed
            self.views.note_statement(sqlQuery)
            return result
        sql = self.columns.with_variables(_Formatter(self.engine).format(sqlQuery, **kwargs)) if kwargs else sqlQuery
        if explained := commands.split_explain(sql):
            text = self.explain(self._resolve(explained[0], args).query, analyze=explained[1])
            return self.engine.plain_sql("SELECT ? AS plan", [text])
        start = _query_start(sql)
        query = re.sub(r"[^\n]", " ", sql[:start]) + sql[start:]
        frame, read = self._planned(query, args, {})
        if not start:
            return frame
        hidden = self.engine.view(frame).sql
        result = self.engine.plain_sql(f"{sql[:start]} SELECT * FROM {hidden}")
        self.views.note_statement(sql, Planned(hidden, lambda: self._planned(query, args, {}), frame, read))
        return result

    def _planned(self, sql: str, args: Arguments, read: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """A query's DataFrame, and those of the names that it joins. `read` may give some of those beforehand."""
        relation = self._resolve(sql, args, read)
        planned = self.frame(relation.query)
        frame = planned.toDF(*relation.names)
        vars(frame)[GRIDS] = vars(planned)[GRIDS]
        reads_clock = any(map(clock_name, nodes(relation.query)))
        if read or reads_clock:
            inputs = [self.views.following(name, each) for name, each in read.items()]
            with_recipe(
                frame, inputs, lambda current: self._planned(sql, args, dict(zip(read, current)))[0], reads_clock
            )
        return frame, read

    def _narrowed(self, sql: str, args: Arguments) -> Any:
        """Our own DataFrame for a query with nothing spatial, if it reads files that Spark serves badly. Else None.

        Spark cannot keep columns or partitions out of a scan by PyArrow, and a view has no hidden columns.
        """

        def is_ours(source: Source) -> bool:
            return isinstance(source, SparkSource) and (
                source.is_opaque or any(name.lower() in sql.lower() for name in source.hidden)
            )

        if not any(is_ours(source) for _, source in list(self.engine.files)):
            return None
        with suppress(AnalysisException, SparkAnalysisException):  # Spark knows more, and says best what is wrong
            if isinstance(parse(sql, args), exp.Query):
                relation = self._resolve(sql, args, may_delegate=False)
                if any(map(is_ours, sources_of(relation.query))):
                    return self.frame(relation.query).toDF(*relation.names)
        return None

    def _has_spatial_types(self) -> bool:
        return SedonaConf(self.engine.spark.conf)[PARSER_EXTENSION]

    def _resolve(
        self, sql: str, args: Arguments, read: dict[str, Any] | None = None, may_delegate: bool = True
    ) -> Relation:
        def parsed() -> exp.Expr:
            return with_spatial_casts(parse(sql, args, quoting), self._has_spatial_types)

        quoting = quoting_of(sql, self.engine.spark.conf)
        return resolve(sql, parsed, Services(self.engine, self.columns, self.frame), read, may_delegate)

    @within_depth()
    def frame(self, query: exp.Select) -> Any:
        plan = self._plan(query)
        execution = SparkExecution(self.engine)
        warn_of_slow_joins(plan)
        run = PlanRun(plan, execution)
        frame = execution.frame(run.run_steps())
        vars(frame)[GRIDS] = run.grids
        return frame

    def explain(self, query: exp.Select, analyze: bool) -> str:
        plan = self._plan(query)
        execution = SparkExecution(self.engine)
        if analyze:
            return explain_analyze(plan, execution, lambda rows: execution.frame(rows).count())
        return explain(plan, execution)

    def _plan(self, query: exp.Select) -> Plan:
        return make_plan(query, SedonaConf(self.engine.spark.conf), self.engine.type_inference())
