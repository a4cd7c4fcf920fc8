"""Choose a function's overload by the Spark types of a call's arguments, for the planner and for both engines.

An overload fits if each argument converts implicitly to its parameter, and the one with the cheapest conversions wins.

| Argument | Parameter | Cost |
| the same type, NULL, or a type that is not known | any | 0 |
| a whole number | int | 1 |
| a fraction | double | 1 |
| a whole number | double | 2 |
| a string | int, double or boolean | 3 |
| an array | an array | that of the members |

A tie goes to the overload that comes first in `Function.forms`, where those on geometries lead.
"""

from collections.abc import Sequence

from coconino import types
from coconino.errors import AnalysisException
from coconino.spatial.declaration import FUNCTIONS, Function, Overload, type_name
from coconino.types import DataType

ArgumentTypes = Sequence[DataType | None]  # None stands for a type that is not known
_WHOLE = (types.ByteType, types.ShortType, types.IntegerType, types.LongType)
_READ_FROM_TEXT = (types.LongType, types.DoubleType, types.BooleanType)
_ADVICE = {"binary": " Read WKB with ST_GeomFromWKB.", "string": " Read WKT with ST_GeomFromWKT."}


class UntypedBytes(DataType):
    """A geometry or plain bytes. In the Arrow batches that Spark hands to Python, the two look alike."""

    _sql_name = "binary"


def _conversion_cost(given: DataType | None, wanted: DataType) -> int | None:
    """The cost in the table above, or None if there is no implicit conversion."""
    if given is None or isinstance(given, types.NullType):
        return 0
    if isinstance(given, types.ArrayType) and isinstance(wanted, types.ArrayType):
        return _conversion_cost(given.elementType, wanted.elementType)
    if given == wanted:
        return 0
    if isinstance(given, UntypedBytes):
        return 0 if isinstance(wanted, (types.GeometryType, types.BinaryType)) else None
    if isinstance(given, types.StringType):
        return 3 if isinstance(wanted, _READ_FROM_TEXT) else None
    if isinstance(given, _WHOLE) and isinstance(wanted, _WHOLE):
        return 1
    if isinstance(given, types.NumericType) and isinstance(wanted, types.DoubleType):
        return 2 if isinstance(given, _WHOLE) else 1
    return None


def widest(data_type: DataType) -> DataType:
    """The type in which functions take a value: bigint for any whole number, and double for any other number."""
    if isinstance(data_type, _WHOLE):
        return types.LongType()
    return types.DoubleType() if isinstance(data_type, types.NumericType) else data_type


def accepts(wanted: DataType, given: DataType | None) -> bool:
    return _conversion_cost(given, wanted) is not None


def fitting_overloads(function: Function, given: ArgumentTypes) -> list[Overload]:
    """The overloads that a call may mean, the best first."""
    fitting = []
    for form in function.forms:
        if len(form.parameters) == len(given):
            costs = [cost for cost in map(_conversion_cost, given, form.types) if cost is not None]
            if len(costs) == len(given):
                fitting.append((sum(costs), form))
    return [form for _, form in sorted(fitting, key=lambda entry: entry[0])]


def choose(function: Function, given: ArgumentTypes) -> Overload:
    """The best overload for a call. If none fits, it raises the error that users see for wrong argument types."""
    if fitting := fitting_overloads(function, given):
        return fitting[0]
    raise _wrong_types(function, given)


def _wrong_types(function: Function, given: ArgumentTypes) -> AnalysisException:
    """Arguments that the nearest overload would take are shown as its parameters, so that only wrong ones stand out."""
    forms = [form for form in function.forms if len(form.parameters) == len(given)]
    nearest = max(forms, key=lambda form: sum(map(accepts, form.types, given)), default=None)
    names = []
    for position, argument in enumerate(given):
        if nearest and accepts(nearest.types[position], argument):
            names.append(type_name(nearest.types[position]))
        else:
            names.append(argument.simpleString() if argument is not None else "?")
    # The planner's own variant of a function has the same name after a prefix, and settings as its last argument.
    if public := FUNCTIONS.get(function.name.lower().partition("coconino_")[2]):
        function, names = public, names[:-1]
    listed = ", ".join(names)
    advice = [text for name, text in _ADVICE.items() if name in listed and name not in function.usage]
    return AnalysisException(f"{function.name} cannot take ({listed}). Use {function.usage}.{''.join(advice)}")
