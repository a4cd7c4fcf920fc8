"""Resolve a query on Spark, which knows functions and syntax that the planner does not.

`SparkResolver` asks Spark about functions. `_Delegating` takes over if that fails: it has Spark resolve the smallest
query that the planner cannot, with its spatial calls as UDFs, and reads the result as a table.
"""

import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException as SparkAnalysisException
from sqlglot import exp

from coconino.api.schemas import as_type
from coconino.engines.spark.columns import Columns, bound
from coconino.engines.spark.dialect import spark_text
from coconino.engines.spark.engine import SparkCatalog, SparkEngine
from coconino.engines.spark.internals import without_error_log
from coconino.errors import AnalysisException, ConfigurationError, warn
from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins.declaration import BUILTINS, GENERATOR
from coconino.sql.dialect.refusals import Unsupported
from coconino.sql.dialect.text_settings import is_on
from coconino.sql.function_names import BUILT_IN
from coconino.sql.naming.expressions import default_name
from coconino.sql.relations import Relation
from coconino.sql.repeatable import is_volatile_call
from coconino.sql.resolving.from_items import Item
from coconino.sql.resolving.resolver import Resolver, ordinal, over_inputs, stands_alone
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.resolving.spatial_calls import is_spatial_name
from coconino.sql.trees import (
    aliased,
    as_source,
    every,
    fresh,
    identifier,
    nodes,
    own_nodes,
    references,
    select,
)
from coconino.types import DataType

_PARTITION_HINTS = ("COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE", "REPARTITION_BY_ID")
_TIME_WINDOWS = ("window", "session_window")


class Services(NamedTuple):
    """What a resolver needs of its session."""

    engine: SparkEngine
    columns: Columns
    planned: Callable[[exp.Select], Any]  # the DataFrame for a resolved query


class _RejectedError(Exception):
    """Neither the planner nor Spark can resolve a query. Its argument is the error to show."""


def resolve(
    sql: str, parsed: Callable[[], exp.Expr], services: Services, frames: dict[str, Any] | None, may_delegate: bool
) -> Relation:
    """Resolve a query. `parsed` makes a new tree each time, as resolving uses one up. `frames` is for the catalog."""
    _require_off(services.engine.spark.conf, "spark.sql.parser.quotedRegexColumnNames")  # we quote every name
    tree = parsed()
    may_join = tree.find(exp.Join) is not None or len(every(tree, exp.Select)) > 1
    catalog = SparkCatalog(services.engine, with_sizes=may_join, frames=frames)
    try:
        return SparkResolver(sql, catalog, services=services).query(tree)
    except AnalysisException:
        if not may_delegate:
            raise
    try:
        return _Delegating(sql, catalog, services=services).query(parsed())
    except _RejectedError as rejection:
        raise rejection.args[0] from None


def _require_off(conf: Any, setting: str) -> None:
    if is_on(conf, setting):
        raise ConfigurationError(f"This query has a spatial call, and so needs {setting} to be false.")


def _has_spatial_call(node: exp.Expr) -> bool:
    return any(is_spatial_name(each.name) for each in node.find_all(exp.Anonymous))


def _is_named_by_spark(node: exp.Expr) -> bool:
    """Whether only Spark can tell how the node shows in a column's name. `arrays_zip` does not reach it as written."""
    if not isinstance(node, (exp.Anonymous, exp.AnonymousAggFunc)):
        return isinstance(node, exp.Collate)
    name = node.name.lower()
    is_known = name in BUILTINS and BUILTINS[name].role is not GENERATOR
    return not (is_known or name == "arrays_zip" or facts.WRITTEN.get(node))


def _table(name: str) -> exp.Select:
    return select([exp.Star()], exp.Table(this=exp.Var(this=name)))


@dataclass(frozen=True)
class SparkResolver(Resolver):
    """The resolver for a SparkSession. Spark supplies its tables, and the types of what only Spark has."""

    catalog: SparkCatalog
    services: Services = field(kw_only=True)
    roles: dict[tuple[str, int], str] = field(default_factory=dict, kw_only=True)  # of functions, by name and arity

    def query(self, node: exp.Expr, outer: Scope | None = None) -> Relation:
        listed = node.args["hint"].expressions if node.args.get("hint") else []
        hints = [each for each in listed if isinstance(each, exp.Expr) and spelled(each)[0].upper() in _PARTITION_HINTS]
        self._refuse_other_grammars(node)
        is_cte = isinstance(node.parent, exp.CTE)
        relation = super().query(node, outer)
        for call in filter(is_volatile_call, nodes(relation.query) if is_cte else ()):
            if facts.CALL_ID.get(call) is None:  # so that its copies can be told from other calls
                facts.CALL_ID.set(call, secrets.randbits(63))
        if not hints or references(relation.query):
            return relation
        repartitioned = self._view(relation)
        repartitioned.set("hint", exp.Hint(expressions=hints))
        return self._from_spark(repartitioned)

    def _refuse_other_grammars(self, node: exp.Expr) -> None:
        """Refuse a query to whose ordinals or chains of set operations a setting gives another meaning."""
        conf = self.services.engine.spark.conf
        for clause, setting in (("order", "orderByOrdinal"), ("sort", "orderByOrdinal"), ("group", "groupByOrdinal")):
            keys = node.args[clause].find_all(exp.Literal) if node.args.get(clause) else ()
            if any(ordinal(key) is not None for key in keys) and not is_on(conf, f"spark.sql.{setting}", True):
                raise Unsupported(f"Positions need spark.sql.{setting}.")
        is_mixed = isinstance(node, (exp.Union, exp.Except)) and isinstance(node.expression.unnest(), exp.Intersect)
        if is_mixed:  # the parser has already given INTERSECT its usual precedence
            _require_off(conf, "spark.sql.legacy.setopsPrecedence.enabled")

    def _view(self, relation: Relation) -> exp.Select:
        """A query of the relation that Spark can resolve."""
        return _table(self.services.engine.view(self.services.planned(relation.query).toDF(*relation.names)).sql)

    def _from_spark(self, query: exp.Expr) -> Relation:
        """Have Spark resolve a query, and read its result as a table."""
        frame = self.services.engine.plain_sql(spark_text(query))
        names = frame.columns
        renamed = frame.toDF(*map(fresh, names))
        return self.catalog.relation(self.services.engine.view(renamed), renamed)._replace(names=names)

    def _schema(self, query: exp.Select) -> Any:
        return self.services.engine.schema(query)

    def _result_types(self, query: exp.Select) -> Sequence[DataType | None]:
        found: list[DataType | None] = []
        for each in self._schema(query):
            try:
                found.append(as_type(each.dataType))
            except AnalysisException:  # a type that only Spark has
                found.append(None)
        return found

    def _project(self, node: exp.Select, first: Item | None, outer: Scope | None) -> Relation:
        """Grouping by `window(...)` makes a column of that name, which is left for Spark to find."""
        keys = own_nodes(node.args["group"]) if node.args.get("group") else []
        names = {each.name.lower() for each in keys if isinstance(each, exp.Anonymous)}.intersection(_TIME_WINDOWS)
        made = [Attribute(name, name, merged=exp.Var(this=name)) for name in names]
        return super()._project(node, first, Scope(made, outer) if made else outer)

    def _check(self, node: exp.Select, attributes: list[Attribute]) -> None:
        """Check a SELECT's grouping. Spark knows more ways to write one value, so it has the last word."""
        try:
            super()._check(node, attributes)
        except AnalysisException as error:
            if references(node):
                return
            try:
                with without_error_log():
                    self._schema(node)
            except SparkAnalysisException:
                raise error from None

    def _named(self, item: exp.Expr, query: exp.Select, scope: Scope) -> tuple[list[str], exp.Expr]:
        """The column names of an item in a select list. Spark is asked for those of functions that only it has."""
        calls = [] if isinstance(item, (exp.Alias, exp.Aliases)) else own_nodes(item)
        asks = any(map(_is_named_by_spark, calls)) and not _has_spatial_call(item) and not item.find(exp.Select)
        names, value = super()._named(item, query, scope)
        if asks and stands_alone(value) and (probe := over_inputs([value.copy()], query)):
            own = {each.unique: each.name for each in scope.attributes}
            with without_error_log(), suppress(SparkAnalysisException):  # it may need its GROUP BY
                shown = self._schema(probe).names
                names = [re.sub(r"\w{0,40}#\d+", lambda name: own.get(name[0], name[0]), each) for each in shown]
        return names, value

    def expression(self, node: exp.Expr, scope: Scope, in_aggregates: Scope | None = None) -> exp.Expr:
        if isinstance(node, exp.Anonymous) and node.name.lower() == "arrays_zip":
            for each in [each for each in node.expressions if isinstance(each, exp.Column) and not each.is_star]:
                # Its fields are named after its arguments, so a column must keep the user's name.
                named = exp.Struct(expressions=[exp.PropertyEQ(this=identifier(each.name), expression=each.copy())])
                each.replace(exp.Dot(this=named, expression=identifier(each.name)))
        elif isinstance(node, exp.Anonymous) and (role := self._role(node)):
            if role == "aggregate":
                node = node.replace(exp.AnonymousAggFunc(this=node.this, expressions=node.expressions))
            else:
                facts.MAY_VARY.set(node, True)
        return super().expression(node, scope, in_aggregates)

    def _role(self, call: exp.Anonymous) -> str:
        """What a user's function is: "aggregate", "volatile", or "" if it gives one value that its arguments decide.

        Only such a function may be the argument of an aggregate, so Spark's answer to that tells.
        """
        is_qualified = isinstance(call.parent, exp.Dot) and call.arg_key == "expression"
        name = call.name.lower()
        if not is_qualified and (name in BUILT_IN or is_spatial_name(name) or name.startswith(("coconino_", "st_"))):
            return ""
        probe = (call.parent if is_qualified else call).copy()  # type: ignore[union-attr]
        arguments = [
            each
            for value in call.expressions
            for each in (value.expressions if isinstance(value, exp.Distinct) else [value])
        ]
        (probe.expression if is_qualified else probe).set("expressions", [exp.Null() for _ in arguments])
        probe_text = spark_text(probe)
        key = probe_text, len(arguments)
        if key not in self.roles:
            try:
                with without_error_log():
                    self.services.engine.plain_sql(f"SELECT count({probe_text})").schema  # noqa: B018
                self.roles[key] = ""
            except SparkAnalysisException as error:
                is_aggregate = error.getCondition() == "NESTED_AGGREGATE_FUNCTION"
                self.roles[key] = "aggregate" if is_aggregate and not is_qualified else "volatile"
        return self.roles[key]


@dataclass(frozen=True)
class _Delegating(SparkResolver):
    """A resolver that leaves to Spark each query that it cannot resolve itself."""

    def query(self, node: exp.Expr, outer: Scope | None = None) -> Relation:
        if outer is not None and outer.everything():  # it may be correlated, so only the query around it can be left
            return super().query(node, outer)
        if (clause := node.args.get("with_")) and clause.recursive and not facts.OWN_STEP.get(clause):
            _set_recursion_apart(clause)
        written = node.copy()
        try:
            return super().query(node, outer)
        except AnalysisException as error:
            return self._left_to_spark(written, error)

    def _item(self, node: exp.Expr, outer: Scope | None) -> Item:
        """A PIVOT or a table function becomes a subquery, so that the joins beside it are still planned."""
        is_function = (
            isinstance(node, exp.Table) and isinstance(node.this, exp.Anonymous) and node.this.name.lower() != "range"
        )
        if (node.args.get("pivots") or is_function) and not node.args.get("joins") and not facts.OWN_STEP.get(node):
            alias = (node.args["pivots"][-1] if node.args.get("pivots") else node).args.pop("alias", None)
            facts.OWN_STEP.set(node, True)
            node = exp.Subquery(this=select([exp.Star()], node), alias=alias)
        return super()._item(node, outer)

    def _left_to_spark(self, query: exp.Expr, cause: AnalysisException) -> Relation:
        try:
            with without_error_log():
                return self._from_spark(self._as_spark_reads_it(query))
        except (AnalysisException, SparkAnalysisException) as error:
            raise _RejectedError(error if isinstance(cause, Unsupported) else cause) from None

    def _as_spark_reads_it(self, query: exp.Expr) -> exp.Expr:
        """The query with its spatial subqueries and CTEs as views, and its other spatial calls as UDFs."""
        is_recursive = bool(query.args.get("with_") and query.args["with_"].recursive)
        resolver = self if is_recursive else self._within_ctes(query)
        for inner in [] if is_recursive else _spatial_inputs(query):
            inner.set("this", self._view(resolver.query(inner.this)))
        for value in (each for node in every(query, exp.Select) for each in list(node.expressions)):
            if not isinstance(value, (exp.Alias, exp.Aliases)) and _has_spatial_call(value):
                value.replace(aliased(value.copy(), default_name(value)))
        if any(_has_spatial_call(each.args["on"]) for each in every(query, exp.Join) if each.args.get("on")):
            warn(
                "A spatial join compares every pair of rows, because its SELECT has syntax that only Spark can "
                "resolve. To have it indexed, put the join in a subquery or a view of its own."
            )
        used = {table.name.lower() for table in every(query, exp.Table)}
        ctes = [
            exp.CTE(this=self._view(relation.instance()), alias=exp.TableAlias(this=identifier(name)))
            for name, relation in resolver.ctes.items()
            if name in used
        ]
        query = self.services.columns.fused(bound(query))
        if ctes:
            query = select([exp.Star()], as_source(query))
            query.set("with_", exp.With(expressions=ctes))
        return query

    def _within_ctes(self, query: exp.Expr) -> Resolver:
        """The resolver that sees the query's CTEs, which are taken out of it. Its hints stay."""
        return self._within(exp.Select(with_=query.args.pop("with_", None)), None)


def _spatial_inputs(query: exp.Expr) -> list[exp.Subquery]:
    """The subqueries in the query's own FROM that have a spatial call."""
    found = [
        node
        for node in own_nodes(query)
        if isinstance(node, exp.Subquery) and isinstance(node.parent, (exp.From, exp.Join))
    ]
    return [each for each in found if isinstance(each.this, exp.Query) and _has_spatial_call(each.this)]


def _set_recursion_apart(clause: exp.With) -> None:
    """Give each query that refers to itself a WITH RECURSIVE of its own, so that the others can be planned."""
    for cte in clause.expressions:
        if any(table.name.lower() == cte.alias.lower() for table in every(cte.this, exp.Table)):
            step = select([exp.Star()], exp.Table(this=identifier(cte.alias)))
            step.set("with_", exp.With(expressions=[cte.copy()], recursive=True))
            facts.OWN_STEP.set(step.args["with_"], True)
            cte.set("this", step)
    clause.set("recursive", None)
