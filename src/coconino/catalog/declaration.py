"""`@st_function`, and the table of functions that it fills."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from coconino.catalog.signatures import PLAIN, accepted_type, sql_type
from coconino.geometry.referee import settle_rows
from coconino.native.call import Call
from coconino.native.kernel import Kernel, no_finish, row_kernel
from coconino.types import BooleanType, DataType, LongType

F = TypeVar("F", bound=Callable[..., Any])
REQUIRED = inspect.Parameter.empty


def type_name(kind: DataType) -> str:
    return "int" if isinstance(kind, LongType) else kind.simpleString()


@dataclass(frozen=True)
class Parameter:
    name: str
    type: DataType
    default: Any
    is_option: bool  # a library function gets one value of it, not a batch

    def __str__(self) -> str:
        default = str(self.default).lower() if isinstance(self.default, bool) else repr(self.default)
        return f"{self.name} {type_name(self.type)}" + ("" if self.default is REQUIRED else f" = {default}")


@dataclass(frozen=True, eq=False)
class Overload:
    name: str
    body: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    result: DataType
    is_native: bool

    @property
    def types(self) -> tuple[DataType, ...]:
        return tuple(parameter.type for parameter in self.parameters)

    def takes(self, count: int) -> bool:
        return sum(parameter.default is REQUIRED for parameter in self.parameters) <= count <= len(self.parameters)

    @cached_property
    def kernel(self) -> Kernel:
        finish = settle_rows if isinstance(self.result, BooleanType) else no_finish
        return row_kernel(self.body, self.types, self.result, finish)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"


@dataclass
class Function:
    name: str
    overloads: list[Overload] = field(default_factory=list)
    aliases: tuple[str, ...] = ()
    variadic: bool = False  # several arguments stand for an array of them

    @property
    def usage(self) -> str:
        return " or ".join(map(str, self.overloads))


FUNCTIONS: dict[str, Function] = {}  # by lower-case name or alias


def st_function(name: str, *aliases: str, variadic: bool = False) -> Callable[[F], F]:
    """Declare a SQL function, or one more overload of it.

    The annotations are its signature (see `signatures`). The docstring is its reference entry, and each `sql>` line
    in it runs as a test, with the next line as the expected row.
    """

    def declare(body: F) -> F:
        signature = inspect.signature(body)
        declared = list(signature.parameters.values())
        is_native = declared[0].annotation is Call
        parameters = tuple(
            Parameter(each.name, accepted_type(each.annotation), each.default, each.annotation in PLAIN)
            for each in declared[is_native:]
        )
        function = FUNCTIONS.setdefault(name.lower(), Function(name))
        function.overloads.append(Overload(name, body, parameters, sql_type(signature.return_annotation), is_native))
        function.aliases += aliases
        function.variadic |= variadic
        FUNCTIONS.update({alias.lower(): function for alias in aliases})
        return body

    return declare
