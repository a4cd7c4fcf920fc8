"""Choose among a function's overloads, where no engine's binder does."""

from collections.abc import Sequence

from coconino import types
from coconino.spatial.declaration import Function, Overload, wrong_types
from coconino.types import DataType

NUMBER_TYPES = (types.DoubleType(), types.LongType(), types.IntegerType())


class UntypedBytes(DataType):
    """Arrow does not tell a geometry from other bytes, and the planner cannot always."""


def accepts(wanted: DataType, given: DataType | None) -> bool:
    if given is None or given in (wanted, types.NullType()):
        return True
    if isinstance(wanted, types.ArrayType):
        return isinstance(given, types.ArrayType) and accepts(wanted.elementType, given.elementType)
    if isinstance(given, UntypedBytes):
        return wanted in (types.GeometryType(), types.BinaryType())
    return wanted in NUMBER_TYPES and given in (*NUMBER_TYPES[wanted != types.DoubleType() :], types.StringType())


def choose(function: Function, given: Sequence[DataType | None]) -> Overload:
    """The overload for some argument types, of which None is unknown. Exact matches win over conversions."""
    fitting = [
        each for each in function.forms if len(each.types) == len(given) and all(map(accepts, each.types, given))
    ]
    if not fitting:
        names = ("binary" if isinstance(kind, UntypedBytes) else kind.simpleString() if kind else "?" for kind in given)
        raise wrong_types(function, ", ".join(names))
    return max(fitting, key=lambda each: sum(wanted == kind for wanted, kind in zip(each.types, given)))
