"""`@st_function`, and the table of functions that it fills."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

from coconino.geometry.predicates.fallback import resolve_deferred_rows
from coconino.native.call import Call
from coconino.native.kernel import Finish, Kernel, no_finish, row_kernel
from coconino.spatial.join_roles import JoinRole, Related
from coconino.spatial.signatures import PLAIN, STORED, accepted_type, sql_type, without_none
from coconino.spatial.systems import same_crs_arguments
from coconino.types import BooleanType, DataType, GeometryType, LongType, SpatialType

F = TypeVar("F", bound=Callable[..., Any])
REQUIRED = inspect.Parameter.empty


class Role(Enum):
    """How a function's results relate to its input's rows. `expansions` declares all but the first."""

    SCALAR = auto()
    AGGREGATE = auto()
    GENERATOR = auto()
    STATISTIC = auto()  # one value for each row, which depends on all of them


def type_name(data_type: DataType) -> str:
    """A type as signatures show it. Every whole number is taken as a bigint, and shown as `int`."""
    return "int" if isinstance(data_type, LongType) else data_type.simpleString()


@dataclass(frozen=True)
class Parameter:
    """One parameter of an overload, read from its annotation and default."""

    name: str
    type: DataType
    default: Any
    is_option: bool  # a library function gets one value of it, not a batch
    takes_null: bool
    is_stored: bool = False  # a library function gets the Arrow array itself

    def __str__(self) -> str:
        default = {"None": "NULL", "True": "true", "False": "false"}.get(repr(self.default), repr(self.default))
        return f"{self.name} {type_name(self.type)}" + ("" if self.default is REQUIRED else f" = {default}")


@dataclass(frozen=True, eq=False)
class Overload:
    """One signature of a function, with the Python body that computes it."""

    name: str
    body: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    result: DataType
    is_native: bool
    volatile: bool = False  # its result may differ from call to call
    sets_srid: bool = False  # even an SRID of 0 in its result is meant, and is not replaced by the argument's
    null_on_error: bool = False
    is_costly: bool = False  # a row takes far longer than reading it does
    on_globe: bool = False  # a library function's geometries and geographies must be longitudes and latitudes
    finish: Finish | None = None  # a kernel that completes a batch's results
    omitted: tuple[Parameter, ...] = ()  # the parameters after `parameters`, which take their defaults
    fold: "Overload | None" = None  # for an aggregate, the function of a list that computes it

    @cached_property
    def types(self) -> tuple[DataType, ...]:
        return tuple(parameter.type for parameter in self.parameters)

    def takes(self, count: int) -> bool:
        return sum(parameter.default is REQUIRED for parameter in self.parameters) <= count <= len(self.parameters)

    @cached_property
    def same_crs_masks(self) -> tuple[int, int]:
        """The arguments that must share a coordinate system. See `same_crs_arguments`."""
        return same_crs_arguments(self.types)

    @cached_property
    def kernel(self) -> Kernel:
        finish = self.finish or (resolve_deferred_rows if isinstance(self.result, BooleanType) else no_finish)
        return row_kernel(self.body, self.types, self.result, finish)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"


@dataclass
class Function:
    """All that is declared under one SQL name."""

    name: str
    overloads: list[Overload] = field(default_factory=list)
    aliases: tuple[str, ...] = ()
    variadic: bool = False  # several arguments stand for an array of them
    role: Role = Role.SCALAR
    column: str | None = None  # the name of a generator's result
    join: JoinRole | Related | None = None  # how it can drive an indexed join

    @cached_property
    def forms(self) -> list[Overload]:
        """An overload for each number of arguments. A native one has only its full form, which the planner fills."""
        forms = []
        for each in self.overloads:
            for count in range(0 if each.is_native else len(each.parameters)):
                if each.takes(count):
                    forms.append(replace(each, parameters=each.parameters[:count], omitted=each.parameters[count:]))
            forms.append(each)
        return forms

    @property
    def usage(self) -> str:
        return " or ".join(map(str, self.overloads))


FUNCTIONS: dict[str, Function] = {}  # by lower-case name or alias


def _parameter(declared: inspect.Parameter) -> Parameter:
    plain = without_none(declared.annotation)
    return Parameter(
        declared.name,
        accepted_type(plain),
        declared.default,
        is_option=plain in PLAIN,
        takes_null=plain != declared.annotation,
        is_stored=plain in STORED,
    )


def overload_of(name: str, body: Callable[..., Any]) -> Overload:
    """The overload that a body's annotations describe. It is native if its first parameter is a `Call`."""
    signature = inspect.signature(body)
    declared = [each for each in signature.parameters.values() if each.kind is not each.KEYWORD_ONLY]
    is_native = declared[0].annotation is Call
    parameters = tuple(map(_parameter, declared[1:] if is_native else declared))
    return Overload(name, body, parameters, sql_type(signature.return_annotation), is_native)


def _takes_another_spatial_type(overload: Overload) -> bool:
    return any(isinstance(each, SpatialType) and each != GeometryType() for each in overload.types)


def add_overload(overload: Overload, aliases: tuple[str, ...], variadic: bool = False) -> Function:
    """Register an overload under its name and aliases, and return the function that it joins."""
    function = FUNCTIONS.setdefault(overload.name.lower(), Function(overload.name))
    function.overloads.append(overload)
    # Geometry first, whichever module was loaded first: it is what an argument of unknown type is taken for.
    function.overloads.sort(key=_takes_another_spatial_type)
    function.aliases += aliases
    function.variadic |= variadic
    FUNCTIONS.update({alias.lower(): function for alias in aliases})
    return function


def st_function(
    name: str,
    *aliases: str,
    variadic: bool = False,
    volatile: bool = False,
    sets_srid: bool = False,
    try_form: bool = False,
    costly: bool = False,
    on_globe: bool = False,
    finish: Finish | None = None,
    join: JoinRole | Related | None = None,
) -> Callable[[F], F]:
    """Declare a SQL function, or one more overload of it. With `try_form`, `try_<name>` gives NULL on bad input.

    The annotations are its signature (see `signatures`). The docstring is its reference entry, and each `sql>` line
    in it runs as a test, with the lines after it as the expected rows.
    """

    def declare(body: F) -> F:
        overload = replace(
            overload_of(name, body),
            volatile=volatile,
            sets_srid=sets_srid,
            is_costly=costly,
            on_globe=on_globe,
            finish=finish,
        )
        function = add_overload(overload, aliases, variadic)
        function.join = join or function.join
        if try_form:
            lenient = replace(overload, name=f"try_{name}", null_on_error=True)
            add_overload(lenient, tuple(f"try_{alias}" for alias in aliases), variadic)
        return body

    return declare
