"""Write a resolved tree as DuckDB's SQL."""

from typing import NamedTuple

from sqlglot import exp
from sqlglot.dialects import DuckDB
from sqlglot.errors import ErrorLevel, UnsupportedError

from coconino.catalog import FUNCTIONS, Function
from coconino.engines.duckdb.bridge.registry import ALIASES, Implementation, Probe
from coconino.engines.duckdb.folds import stage_folds
from coconino.engines.duckdb.sources import DuckSource
from coconino.errors import AnalysisException
from coconino.join.index import PROBES
from coconino.planner.radius import constant
from coconino.planner.shapes import probe_name
from coconino.planner.trees import BARRIER, PYTHON_CALL, ROW_ID, call, call_name, double, unwrapped
from coconino.types import DoubleType, LongType

_DUCKDB = DuckDB()
_PROBES = {probe_name(test): [Probe(kernel)] for test, kernel in PROBES.items()}
FUNCTION_PREFIX = "coconino__"  # DuckDB has built-ins under some of our names

# Spark casts a numeric string where a number is wanted. Any other type passes through, for the binder to judge.
MACROS = """
CREATE MACRO coconino_double(x VARCHAR) AS CAST(x AS DOUBLE), (x) AS x;
CREATE MACRO coconino_long(x VARCHAR) AS CAST(x AS BIGINT), (x) AS x;
"""
_COERCIONS = {DoubleType(): "coconino_double", LongType(): "coconino_long"}


class Translation(NamedTuple):
    sql: str
    functions: dict[str, list[Implementation]]  # to register before it can run
    sources: list[DuckSource]


def translate(query: exp.Select) -> Translation:
    root = exp.Paren(this=query.copy())
    stage_folds(root)
    translation = Translation("", {}, [])
    for node in reversed(list(root.walk())):  # children first
        replacement = _rewrite(node, translation)
        if replacement is not node:
            node.replace(replacement)
    try:
        return translation._replace(sql=_DUCKDB.generate(root.this, copy=False, unsupported_level=ErrorLevel.RAISE))
    except UnsupportedError as error:
        raise AnalysisException(f"The embedded engine cannot run this: {error}") from None


def _rewrite(node: exp.Expr, translation: Translation) -> exp.Expr:
    if isinstance(node, exp.Table) and (source := node.meta_get("source")):
        translation.sources.append(source)
        node.set("this", exp.Var(this=source.sql))
    elif isinstance(node, exp.TryCast) and not node.args.get("safe"):  # sqlglot reads Spark's CAST as TRY_CAST
        return exp.Cast(this=node.this, to=node.to)
    elif isinstance(node, exp.Literal) and "\0" in node.name:  # DuckDB's parser would stop there
        pieces = exp.Array(expressions=[exp.Literal.string(piece) for piece in node.name.split("\0")])
        return call("array_to_string", pieces, call("chr", exp.Literal.number(0)))
    elif name := call_name(node):
        return _rewrite_call(node, name, translation)
    return node


def _rewrite_call(node: exp.Expr, name: str, translation: Translation) -> exp.Expr:
    if name == BARRIER:
        return exp.Paren(this=node.expressions[0])
    if name.startswith(PYTHON_CALL):
        return node
    if name == ROW_ID:
        return exp.Window(this=exp.RowNumber(), over="OVER")
    if name in _PROBES:
        translation.functions[name] = list(_PROBES[name])
        return node
    function = FUNCTIONS[name.lower()]
    translation.functions[FUNCTION_PREFIX + name.lower()] = list(function.forms)
    return call(FUNCTION_PREFIX + name.lower(), *_coerced(function, node.expressions))


def _coerced(function: Function, arguments: list[exp.Expr]) -> list[exp.Expr]:
    fitting = [overload for overload in function.forms if len(overload.parameters) == len(arguments)]
    places, result = list(zip(arguments, zip(*(overload.types for overload in fitting)))), []
    # DuckDB will not choose between geometry and box forms if only NULLs tell them apart.
    is_ambiguous = all(isinstance(unwrapped(each), exp.Null) for each, kinds in places if len(set(kinds)) > 1)
    for argument, kinds in places:
        macro, value = _COERCIONS.get(kinds[0]) if len(set(kinds)) == 1 else None, constant(argument)
        if value is not None and kinds[0] == DoubleType():
            argument = double(value)  # through DECIMAL, a long literal would be rounded twice
        elif macro and value is None:
            argument = call(macro, argument)
        elif is_ambiguous and len(set(kinds)) > 1 and kinds[0] in ALIASES:
            argument = exp.Cast(this=argument, to=exp.Var(this=ALIASES[kinds[0]]))
        result.append(argument)
    return result
