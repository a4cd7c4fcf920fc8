"""Check each call of a catalog function, and bring it into one form: canonical name, no argument left out."""

import difflib

from sqlglot import exp

from coconino.catalog import FUNCTIONS, Function
from coconino.errors import AnalysisException
from coconino.planner.barrier import barrier_condition
from coconino.planner.parsing import literal
from coconino.planner.trees import call, identifier, unwrapped
from coconino.types import SpatialType


def is_spatial_name(name: str) -> bool:
    """Whether SQL can call a function of ours by this name."""
    return name.lower() == "barrier" or (name.lower() in FUNCTIONS and not name.lower().startswith("coconino_"))


def bind_call(node: exp.Anonymous, where: str) -> exp.Expr:
    """`where` is the call's position in the SQL, for errors."""
    name, arguments = node.name.lower(), node.expressions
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
    for place, argument in enumerate(arguments):
        if argument.is_string and all(isinstance(overload.types[place], SpatialType) for overload in fitting):
            raise AnalysisException(
                f"Argument {place + 1} of {function.name} is a string, not a geometry{where}. "
                "Read it with ST_GeomFromWKT."
            )
    omitted = fitting[0].parameters[len(arguments) :] if fitting[0].is_native else ()
    return [*arguments, *(literal(parameter.default) for parameter in omitted)]
