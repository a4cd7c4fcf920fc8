"""Declare the functions that are not scalar. The planner expands each into SQL that any engine can run.

The body of such a function returns that SQL. It is given a name for each argument that varies by row, and the value of
each one that is annotated `float`, `int` or `bool`, which must be a literal.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, NamedTuple

from coconino.config.settings import SedonaConf
from coconino.spatial.declaration import FUNCTIONS, F, Function, Overload, Role, add_overload, overload_of
from coconino.types import GeometryType

GeometrySql = Annotated[str, GeometryType()]
FOLD_PREFIX = "coconino_fold_"


class Context(NamedTuple):
    """The keyword argument `context` of a statistic."""

    conf: SedonaConf
    names: Mapping[str, str]  # by parameter, the user's name for each argument that is a column


def st_expansion(role: Role, name: str, *aliases: str, column: str | None = None) -> Callable[[F], F]:
    """`column` names the result, where it has no alias.

    An aggregate or a generator returns an expression, and an aggregate must skip NULL rows. A statistic returns a query
    of `id` and `value` over the table `input`, which has `id` and the arguments. A row that it leaves out is dropped.
    """

    def declare(body: F) -> F:
        # A statistic counts as volatile, since a row's value depends on which other rows there are.
        function = add_overload(replace(overload_of(name, body), volatile=role is Role.STATISTIC), aliases)
        function.role, function.column = role, column
        return body

    return declare


def st_fold(name: str, *aliases: str) -> Callable[[F], F]:
    """Declare an aggregate by a library function of each group's geometries, as a list that is never empty.

    Its result must not change if some members are repeated, or replaced by their own result: an engine may fold a
    group by stages.
    """

    def declare(body: F) -> F:
        def of_lists(groups: list) -> list:
            results = iter(body([group for group in groups if len(group)]))
            return [next(results) if len(group) else None for group in groups]

        declared = overload_of(name, body)
        whole = replace(declared, body=of_lists)
        hidden = FOLD_PREFIX + name.lower()
        FUNCTIONS[hidden] = Function(hidden, [whole])
        member = replace(declared.parameters[0], type=GeometryType())
        add_overload(replace(declared, parameters=(member,), fold=whole), aliases).role = Role.AGGREGATE
        return body

    return declare


def sql_of(overload: Overload, arguments: list[object], context: Context | None = None) -> str:
    if overload.fold:
        return f"{FOLD_PREFIX}{overload.name.lower()}(collect_list({arguments[0]}))"
    wants_context = "context" in inspect.signature(overload.body).parameters
    return overload.body(*arguments, **({"context": context} if wants_context else {}))
