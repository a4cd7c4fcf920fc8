"""Write a resolved tree as DuckDB's SQL: our own functions and sources here, and Spark's in `semantics`."""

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
from coconino.spatial import FUNCTIONS, Function, Overload
from coconino.spatial.declaration import Role
from coconino.sql import facts
from coconino.sql.builtins.aggregates import Use
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.declaration import PLANNER_CALLS
from coconino.sql.builtins.values import (
    BOOLEAN,
    DOUBLE,
    INTEGERS,
    LONG,
    MODE,
    STRING,
    VOID,
    Mode,
    Value,
    is_number,
    listed,
)
from coconino.sql.duckdb_text import quote_name
from coconino.sql.relations import sources_of
from coconino.sql.translation.expressions import distinct
from coconino.sql.translation.nullability import Nullability
from coconino.sql.translation.queries import Queries
from coconino.sql.trees import BARRIER, PYTHON_CALL, ROW_ID, every
from coconino.types import ArrayType, DataType

_PROBES = {probe_name(test): Probe(kernel) for test, kernel in PROBES.items()} | {PREFILTER_NAME: Probe(PREFILTER)}
TAKE = "coconino_take"
FUNCTION_PREFIX = "coconino__"  # DuckDB has built-ins under some of our names
Describe = Callable[[DuckSource], Mapping[str, Any]]  # DuckDB's type for each column, by its name in lower case


class Translation(NamedTuple):
    sql: str
    functions: dict[str, list[Implementation]]  # to register before it can run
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
        self.functions: dict[str, list[Implementation]] = {}
        self.sources: list[DuckSource] = []
        self._describe = describe

    def stored_table(self, node: exp.Expr) -> str:
        read = {each.name for each in every(node.parent_select or node, exp.Column)}
        self.sources.append(facts.SOURCE.of(node).narrowed(read))
        return f"{self.sources[-1].sql} AS t{len(self.sources)}"

    def stored_column(self, node: exp.Expr) -> Value:
        """It stands only in the select list directly above its table."""
        kind = self._describe(self.sources[-1])[node.name.lower()]
        sql = f"t{len(self.sources)}.{quote_name(node.name)}"
        return Value(
            f"CAST({sql} AS {stand_in(kind)})" if stand_in(kind) else sql,
            stored_type(self.sources[-1], node.name, kind),
        )

    def catalog_call(self, node: exp.Expr, use: Use) -> Value:
        name, (use, arguments) = node.name.lower(), distinct(use, node.expressions)
        values = self.values(arguments)
        if name == BARRIER:
            return values[0]
        if name in PLANNER_CALLS:
            return PLANNER_CALLS[name](*values)
        if name.startswith(PYTHON_CALL):
            return Value(f"{name}({listed(values)})", facts.RESULT_TYPE.of(node))
        if name == ROW_ID:
            return Value("(row_number() OVER ())", LONG)
        if name in _PROBES:
            self.functions[name] = [_PROBES[name]]
            return Value(f"{name}({listed(values)})", _PROBES[name].result)
        if name == TAKE:
            name += "_" + re.sub(r"\W", "_", facts.RESULT_TYPE.of(node).simpleString())
            self.functions[name] = [Probe(take_kernel(facts.RESULT_TYPE.of(node)), fills_vector=True)]
            return Value(f"{name}({listed(values)})", facts.RESULT_TYPE.of(node))
        function = FUNCTIONS[name]
        self.functions[FUNCTION_PREFIX + name] = list(function.forms)
        form = _best_form(function, values)
        given = listed(map(_argument, values, form.types))
        sql = (
            use.call(FUNCTION_PREFIX + name, given)
            if function.role is Role.AGGREGATE
            else f"{FUNCTION_PREFIX}{name}({given})"
        )
        return Value(sql, form.result)


def _misfit(given: DataType, wanted: DataType) -> int:
    if isinstance(given, ArrayType) and isinstance(wanted, ArrayType):
        return _misfit(given.elementType, wanted.elementType)
    if given in (wanted, VOID):
        return 0
    if is_number(wanted) and (is_number(given) or given == STRING):
        return 3 if given == STRING else 1 if (given in INTEGERS) == (wanted in INTEGERS) else 2
    return 100


def _best_form(function: Function, values: list[Value]) -> Overload:
    """If none fits, DuckDB's binder says so."""
    fitting = [form for form in function.forms if len(form.parameters) == len(values)]
    return min(fitting, key=lambda form: sum(map(_misfit, (value.type for value in values), form.types)))


def _argument(value: Value, wanted: DataType) -> Value:
    """Spark casts a string to a number or a flag. A NULL gets a type so that DuckDB can choose a form."""
    is_scalar = (wanted in (DOUBLE, LONG, BOOLEAN) and value.type == STRING) or (
        wanted == DOUBLE and is_number(value.type)
    )
    is_untyped = value.type == VOID or (value.type == ArrayType(VOID) and isinstance(wanted, ArrayType))
    return cast(value, wanted) if is_scalar or is_untyped else value
