"""Write a resolved tree as DuckDB's SQL: spatial calls and sources here, and the rest in `sql/translation`."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlglot import exp

from coconino.engines.duckdb.bridge.payload import take_kernel
from coconino.engines.duckdb.bridge.registry import Implementation, Probe
from coconino.engines.duckdb.folds import with_staged_folds
from coconino.engines.duckdb.sources import DuckSource
from coconino.engines.duckdb.types import stand_in, stored_type
from coconino.join.index import PROBES
from coconino.join.prefilter import PREFILTER
from coconino.planner.joins.join_sql import PREFILTER_NAME, probe_name
from coconino.planner.rules.prune import prune_columns
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Role
from coconino.spatial.overloads import choose
from coconino.sql import facts
from coconino.sql.builtins.aggregates import Use
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.values import (
    INTEGERS,
    LONG,
    MODE,
    Mode,
    Value,
    listed,
)
from coconino.sql.duckdb_text import quote_name
from coconino.sql.relations import sources_of
from coconino.sql.translation.expressions import distinct
from coconino.sql.translation.nullability import Nullability
from coconino.sql.translation.queries import Queries
from coconino.sql.trees import every
from coconino.types import ArrayType, DataType

_PROBES = {probe_name(test): Probe(kernel) for test, kernel in PROBES.items()} | {PREFILTER_NAME: Probe(PREFILTER)}
TAKE = "coconino_take"
FUNCTION_PREFIX = "coconino__"  # DuckDB has built-ins under some of our names
Describe = Callable[[DuckSource], Mapping[str, Any]]  # DuckDB's type for each column, by its name in lower case


class Translation(NamedTuple):
    """A query's SQL for DuckDB, what must be registered before it runs, and the Spark types of its columns."""

    sql: str
    functions: dict[str, Implementation]  # to register before it can run
    sources: list[DuckSource]
    types: list[DataType]  # of its columns
    nullable: Callable[[], list[bool]]  # whether each can hold NULL, which only a schema needs


def translate(query: exp.Select, describe: Describe, mode: Mode) -> Translation:
    if any(getattr(source, "needs_pruning", False) for source in sources_of(query)):
        query = prune_columns(query.copy())
    writer, token = _Writer(describe), MODE.set(mode)
    try:
        sql, columns = writer.query(staged := with_staged_folds(query))
        nullable = functools.partial(Nullability(writer.types, mode.ansi).of_query, staged)
        return Translation(sql, writer.functions, writer.sources, [each.type for each in columns], nullable)
    finally:
        MODE.reset(token)


class _Writer(Queries):
    def __init__(self, describe: Describe) -> None:
        super().__init__()
        self.functions: dict[str, Implementation] = {}
        self.sources: list[DuckSource] = []
        self._describe = describe

    def stored_table(self, node: exp.Expr) -> str:
        read = {each.name for each in every(node.parent_select or node, exp.Column)}
        source = facts.SOURCE.of(node)
        assert isinstance(source, DuckSource)
        self.sources.append(source.narrowed(read))
        return f"{self.sources[-1].sql} AS t{len(self.sources)}"

    def stored_column(self, node: exp.Expr) -> Value:
        source = self.sources[-1]
        duckdb_type = self._describe(source)[node.name.lower()]
        sql = f"t{len(self.sources)}.{quote_name(node.name)}"
        if replacement := stand_in(duckdb_type):
            sql = f"CAST({sql} AS {replacement})"
        return Value(sql, stored_type(source, node.name, duckdb_type))

    def spatial_call(self, node: exp.Expr, use: Use) -> Value:
        use, arguments = distinct(use, node.expressions)
        name, values = node.name.lower(), self.values(arguments)
        if name in _PROBES:
            return self._probe(name, _PROBES[name], values)
        if name == TAKE:
            result = facts.RESULT_TYPE.of(node)
            name += "_" + re.sub(r"\W", "_", result.simpleString())
            return self._probe(name, Probe(take_kernel(result), fills_vector=True), values)
        function = FUNCTIONS[name]
        overload = choose(function, [value.type for value in values])
        # Each overload has its own name, so DuckDB's binder has no choice to make, and no other is compiled.
        name = f"{FUNCTION_PREFIX}{name}_{function.forms.index(overload)}"
        self.functions[name] = overload
        given = listed(map(_argument, values, overload.types))
        return Value(use.call(name, given) if function.role is Role.AGGREGATE else f"{name}({given})", overload.result)

    def _probe(self, name: str, probe: Probe, values: list[Value]) -> Value:
        self.functions[name] = probe
        return Value(f"{name}({listed(values)})", probe.result)


def _argument(value: Value, wanted: DataType) -> Value:
    """A value in its parameter's type, with Spark's meaning of the cast."""
    return value if _fits_as_it_is(value.type, wanted) else cast(value, wanted)


def _fits_as_it_is(given: DataType, wanted: DataType) -> bool:
    if isinstance(given, ArrayType) and isinstance(wanted, ArrayType):
        return _fits_as_it_is(given.elementType, wanted.elementType)
    return given == wanted or (given in INTEGERS and wanted == LONG)  # DuckDB widens whole numbers itself
