"""Make the embedded engine's column function for one of Spark's functions, from its PySpark parameters.

`sql.builtins.declaration` describes how parameters are written. An optional argument that is None, or has its default,
is left out of the call unless a later one is given: the SQL function has the same defaults.
"""

import ast
import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from coconino.api.columns.column import Column, as_column, as_lambda, as_value, called, flattened, ignoring_nulls

_LITERAL = "lit"  # the annotation of a parameter whose strings are not names of columns


@functools.cache
def _signature(parameters: str) -> inspect.Signature:
    found = []
    for written in filter(None, parameters.split(",")):
        annotated, _, default = (part.strip() for part in written.partition("="))
        name, _, annotation = (part.strip() for part in annotated.partition(":"))
        found.append(
            Parameter(
                name.removeprefix("*"),
                Parameter.VAR_POSITIONAL if name.startswith("*") else Parameter.POSITIONAL_OR_KEYWORD,
                default=ast.literal_eval(default) if default else Parameter.empty,
                annotation=annotation or Parameter.empty,
            )
        )
    return inspect.Signature(found)


def _bound(
    name: str, signature: inspect.Signature, positional: tuple[Any, ...], named: dict[str, Any]
) -> list[tuple[Parameter, Any]]:
    """Each argument with its parameter, in order, with defaults for those that were not given."""
    pending = list(positional)
    bound = list[tuple[Parameter, Any]]()
    for parameter in signature.parameters.values():
        if parameter.kind is Parameter.VAR_POSITIONAL:
            bound += [(parameter, value) for value in flattened(pending)]
            pending = []
            continue
        value = pending.pop(0) if pending else named.pop(parameter.name, parameter.default)
        if value is Parameter.empty:
            raise TypeError(f"{name} needs its argument {parameter.name}.")
        bound.append((parameter, value))
    if pending or named:
        listed = ", ".join(str(each.replace(annotation=Parameter.empty)) for each in signature.parameters.values())
        raise TypeError(f"{name} takes only ({listed}).")
    return bound


def _is_left_out(parameter: Parameter, value: Any) -> bool:
    default = parameter.default
    return default is not Parameter.empty and (value is None or (type(value) is type(default) and value == default))


def _argument(parameter: Parameter, value: Any) -> Column:
    if inspect.isfunction(value):
        return as_lambda(value)
    return as_column(value) if isinstance(value, str) and parameter.annotation != _LITERAL else as_value(value)


def column_function(
    sql_name: str, parameters: str, to_sql: Callable[..., list[Any]] | None = None
) -> Callable[..., Column]:
    """A function with these parameters that calls `sql_name`. `to_sql` is as in `Builtin`."""
    signature = _signature(parameters)
    # SQL has a clause in place of this last parameter.
    has_nulls_flag = "ignorenulls" in parameters.lower()

    def apply(*positional: Any, **named: Any) -> Column:
        bound = _bound(sql_name, signature, positional, named)
        if to_sql:
            given = [None if value is None else _argument(parameter, value) for parameter, value in bound]
            return called(sql_name, map(as_value, to_sql(*given)))
        ignores_nulls = False
        if has_nulls_flag and not isinstance(bound[-1][1], (Column, str)):
            ignores_nulls = bool(bound.pop()[1])
        while bound and _is_left_out(*bound[-1]):
            bound.pop()
        call = called(sql_name, [_argument(parameter, value) for parameter, value in bound])
        return ignoring_nulls(call) if ignores_nulls else call

    apply.__signature__ = signature  # type: ignore[attr-defined]
    return apply
