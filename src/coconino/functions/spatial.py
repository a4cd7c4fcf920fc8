"""A column function for each function of the catalog, by the rules of Sedona's wrappers."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from coconino import types
from coconino.api.active import spark_columns
from coconino.api.columns.column import Column, called
from coconino.functions.standard import STANDARD
from coconino.spatial import FUNCTIONS, Function
from coconino.spatial.declaration import REQUIRED, Parameter

# Where Sedona's Python parameters are not those of SQL, in name or in order.
_KEYWORDS = {
    "ST_Affine": "geometry a b d e xOff yOff c f g h i zOff",
    "ST_Buffer": "geometry buffer useSpheroid parameters",
    "ST_DWithin": "a b distance use_sphere",
    "ST_Expand": "geometry deltaX_uniformDelta deltaY deltaZ",
    "ST_Rotate": "geometry angle originX originY pointOrigin",
    "ST_Transform": "geometry source_crs target_crs disable_error",
}
_AFFINE_3D = ["geometry", "a", "b", "c", "d", "e", "f", "g", "h", "i", "xOff", "yOff", "zOff"]
_NUMBERS = (types.DoubleType, types.LongType, types.IntegerType)


def _by_keywords(function: Function, positional: Sequence[Any], named: dict[str, Any]) -> list[Any] | None:
    keywords = _KEYWORDS.get(function.name, "").split()
    if not keywords or len(positional) > len(keywords) or not named.keys() <= set(keywords[len(positional) :]):
        return None
    given = {key: value for key, value in (dict(zip(keywords, positional)) | named).items() if value is not None}
    if function.name == "ST_Affine":
        keywords = _AFFINE_3D if len(given) == len(keywords) else keywords[:7]
    elif function.name == "ST_Buffer" and "parameters" in given:
        given.setdefault("useSpheroid", False)
    elif function.name == "ST_Transform" and "target_crs" in given:
        given.setdefault("disable_error", False)  # as in Sedona, where only SQL is lenient by default
    if function.name != "ST_Rotate":  # its origin is given in one of two ways
        while keywords and keywords[-1] not in given:
            keywords = keywords[:-1]
        if missing := [key for key in keywords if key not in given]:
            raise ValueError(f"{function.name} needs its argument {missing[0]}.")
    return [given[key] for key in keywords if key in given]


def _by_declaration(function: Function, positional: Sequence[Any], named: dict[str, Any]) -> list[Any]:
    """The arguments in the order of the function's declaration, with None for one that is left out."""
    named = {key: value for key, value in named.items() if value is not None}
    if function.variadic and not named:
        return list(positional)
    for overload in function.overloads:
        names = [parameter.name for parameter in overload.parameters]
        given = {position: value for position, value in enumerate(positional) if value is not None}
        if named.keys() <= set(names[len(positional) :]):
            given |= {names.index(key): value for key, value in named.items()}
            count = max(given, default=-1) + 1
            values = [given.get(position, each.default) for position, each in enumerate(overload.parameters[:count])]
            if overload.takes(count) and not any(value is REQUIRED for value in values):
                return [
                    value if position in given else STANDARD["lit"](value)  # a default that is text is no column
                    for position, value in enumerate(values)
                ]
    raise ValueError(f"{function.name} cannot take these arguments. Use {function.usage}, with no None among them.")


def _is_column(value: Any) -> bool:
    return isinstance(value, Column) or (type(value).__name__ == "Column" and spark_columns() is not None)


def _argument(name: str, value: Any, parameters: Sequence[Parameter]) -> Any:
    if _is_column(value):
        return value
    if isinstance(value, str):
        return STANDARD["col"](value)
    data_types = [each.type for each in parameters]
    wanted = (types.BooleanType,) if isinstance(value, (bool, np.bool_)) else _NUMBERS
    if isinstance(value, (numbers.Real, np.bool_)) and (
        not data_types or any(isinstance(data_type, wanted) for data_type in data_types)
    ):
        return STANDARD["lit"](value.item() if isinstance(value, np.generic) else value)
    is_list = isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray))
    if is_list and (not data_types or any(isinstance(data_type, types.ArrayType) for data_type in data_types)):
        return STANDARD["array"](*(_argument(name, member, ()) for member in value))
    expected = " or ".join(dict.fromkeys(data_type.simpleString() for data_type in data_types)) or "members"
    raise ValueError(
        f"Incorrect argument type: {parameters[0].name if parameters else 'an array'} for {name} should be a Column "
        f"of {expected}, or a column's name, but is {type(value).__name__}. Wrap a value in lit()."
    )


def _column_function(name: str, function: Function) -> Callable[..., Any]:
    def apply(*positional: Any, **named: Any) -> Any:
        values = _by_keywords(function, positional, named) or _by_declaration(function, positional, named)
        fitting = [each.parameters for each in function.overloads if each.takes(len(values))]
        if function.variadic:
            fitting = []
        arguments = [
            _argument(name, value, [each[position] for each in fitting]) for position, value in enumerate(values)
        ]
        spark = spark_columns()
        return called(name, arguments) if spark is None else spark.call(name, arguments)

    apply.__name__ = apply.__qualname__ = name
    apply.__doc__ = function.overloads[0].body.__doc__
    return apply


SPATIAL = {
    name: _column_function(name, function)
    for key, function in FUNCTIONS.items()
    if key == function.name.lower() and not key.startswith("coconino_")
    for name in (function.name, *function.aliases)
}
