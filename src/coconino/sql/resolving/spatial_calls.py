"""Check each call of a catalog function, and bring it into one form: canonical name, no argument left out.

Aggregates and generators are expanded here, so no later stage meets them. Statistics wait for `planner/statistics.py`.
"""

import difflib

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.spatial import FUNCTIONS, Function
from coconino.spatial.declaration import Role
from coconino.spatial.expansions import sql_of
from coconino.sql import facts
from coconino.sql.dialect.parsing import literal, parse
from coconino.sql.resolving.barrier import barrier_condition
from coconino.sql.resolving.scope import Scope
from coconino.sql.trees import call, cast, identifier, renamed_copy, role_of, unwrapped, when
from coconino.types import GeometryType, SpatialType, StructType

BINDABLE = (exp.Anonymous, exp.Filter, exp.Window)


def is_spatial_name(name: str) -> bool:
    """Whether SQL can call a function of ours by this name."""
    return name.lower() == "barrier" or (name.lower() in FUNCTIONS and not name.lower().startswith("coconino_"))


def parse_expansion(sql: str) -> exp.Expr:
    """SQL from the catalog, which may call internal functions."""
    tree = parse(sql)
    for node in tree.find_all(exp.Anonymous):
        facts.INTERNAL.set(node, node.name.startswith("coconino_"))
    return tree


def bind_call(node: exp.Expr, where: str, scope: Scope | None = None) -> exp.Expr:
    """Bind a node of a `BINDABLE` type, after its children. `where` is its position in the SQL, for errors."""
    bound = _checked(node, where) if isinstance(node, exp.Anonymous) else node
    inner = bound
    while isinstance(inner, (exp.Filter, exp.Window)):
        inner = inner.this
    role = role_of(inner)
    has_distinct = any(isinstance(each, exp.Distinct) for each in inner.expressions)
    if role is None or (role is Role.SCALAR and not has_distinct):
        return bound
    is_modified = isinstance(node.parent, (exp.Filter, exp.Window)) and node.arg_key == "this"
    if role is not Role.AGGREGATE and (is_modified or has_distinct):
        raise AnalysisException(f"{inner.name} is not an aggregate, and takes no DISTINCT, FILTER or OVER{where}.")
    if role is Role.AGGREGATE:
        return bound if is_modified else _aggregate(inner, bound)  # the outermost modifier will be bound too
    return _expansion(inner, inner.expressions) if role is Role.GENERATOR else _statistic(inner, scope)


def _expansion(node: exp.Expr, arguments: list[exp.Expr]) -> exp.Expr:
    overload = FUNCTIONS[node.name.lower()].overloads[0]
    values = {parameter.name: argument for parameter, argument in zip(overload.parameters, arguments)}
    query = parse_expansion(f"SELECT {sql_of(overload, list(values))}")
    for each in list(query.walk())[::-1]:
        if isinstance(each, exp.Column):
            facts.ARGUMENT.set(each.replace(renamed_copy(values[each.name])), True)  # type: ignore[arg-type]
        elif isinstance(each, exp.Anonymous):
            each.replace(_checked(each, ""))
    return query.expressions[0].pop()


def _aggregate(node: exp.Expr, outermost: exp.Expr) -> exp.Expr:
    """Hand the call's modifiers to each built-in aggregate of its expansion."""
    value = node.expressions[0]
    window = outermost if isinstance(outermost, exp.Window) else None
    if is_distinct := isinstance(value, exp.Distinct):
        if len(value.expressions) != 1:
            raise AnalysisException(f"{node.name} cannot take {len(value.expressions)} arguments.")
        value = value.expressions[0]
    if isinstance(node.parent, exp.Filter):  # NULL rows are skipped anyway, and Spark has no FILTER in a window
        value = when(node.parent.expression.this, value)
    holder = exp.Paren(this=_expansion(node, [value]))
    own = holder.walk(prune=lambda each: bool(facts.ARGUMENT.get(each)))  # sqlglot[c] insists on a bool
    for part in [each for each in own if isinstance(each, exp.AggFunc) and not facts.ARGUMENT.get(each)]:
        dedupes = is_distinct and isinstance(part, exp.ArrayAgg) and not FUNCTIONS[node.name.lower()].overloads[0].fold
        if window:
            over = part.replace(window.copy())
            over.set("this", part)
            if dedupes:  # nor has it DISTINCT there
                over.replace(exp.ArrayDistinct()).set("this", over)
        elif dedupes:
            part.set("this", exp.Distinct(expressions=[part.this]))
    return holder.this.pop()


def _statistic(node: exp.Expr, scope: Scope | None) -> exp.Expr:
    if scope is None:
        raise AnalysisException(f"{node.name} needs its whole input, so call it in a query given to sql().")
    columns = [each for each in scope.attributes if not each.qualified_only]
    names = {}
    known = {each.unique: each.name for each in columns}
    for parameter, argument in zip(FUNCTIONS[node.name.lower()].overloads[0].parameters, list(node.expressions)):
        if isinstance(argument, (exp.Column, exp.Dot)):
            names[parameter.name] = known.get(argument.name, argument.name)
        elif isinstance(argument, exp.Null) and parameter.type == StructType():
            fields = [exp.PropertyEQ(this=identifier(each.name), expression=each.value()) for each in columns]
            argument.replace(exp.Struct(expressions=fields))
    facts.COLUMN_NAMES.set(node, names)
    return node


def _checked(node: exp.Anonymous, where: str) -> exp.Expr:
    name, arguments = node.name.lower(), node.expressions
    if facts.INTERNAL.get(node):
        return node
    if isinstance(node.parent, exp.Dot) and node.arg_key == "expression" and not name.startswith("coconino_"):
        return exp.Anonymous(this=identifier(node.name), expressions=arguments)  # such as system.builtin.st_srid
    if name == "barrier":
        return barrier_condition(arguments)
    if name.startswith("coconino_") or (name.startswith(("st_", "try_st_", "rs_")) and name not in FUNCTIONS):
        public = {key: function.name for key, function in FUNCTIONS.items() if not key.startswith("coconino_")}
        nearest = difflib.get_close_matches(name, public, n=1, cutoff=0.75)
        hint = f" Did you mean {public[nearest[0]]}?" if nearest else ""
        raise AnalysisException(f"There is no function {node.name}{where}.{hint}")
    if name not in FUNCTIONS:
        return node
    function = FUNCTIONS[name]
    if function.variadic and len(arguments) > 1:
        return call(function.name, exp.Array(expressions=arguments))
    if function.name == "ST_DWithin" and len(arguments) == 4 and unwrapped(arguments[3]) == exp.false():
        arguments = arguments[:3]
    return call(function.name, *_complete(function, arguments, where))


def _complete(function: Function, arguments: list[exp.Expr], where: str) -> list[exp.Expr]:
    fitting = [overload for overload in function.overloads if overload.takes(len(arguments))]
    if not fitting:
        raise AnalysisException(f"{function.name} cannot take {len(arguments)} arguments{where}. Use {function.usage}.")
    for position, argument in enumerate(arguments):
        if argument.is_string and all(isinstance(overload.types[position], SpatialType) for overload in fitting):
            raise AnalysisException(
                f"Argument {position + 1} of {function.name} is a string, not a geometry{where}. "
                "Read it with ST_GeomFromWKT."
            )
    is_expanded = function.role is not Role.SCALAR
    if is_expanded and isinstance(arguments[0], exp.Null) and fitting[0].types[0] == GeometryType():
        arguments = [_checked(call("ST_GeomFromWKT", cast(exp.Null(), exp.DType.TEXT)), where), *arguments[1:]]  # type: ignore[arg-type]
    omitted = fitting[0].parameters[len(arguments) :] if fitting[0].is_native or is_expanded else ()
    return [*arguments, *(literal(parameter.default) for parameter in omitted)]
