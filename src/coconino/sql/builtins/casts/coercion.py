"""The casts that Spark adds by itself."""

import enum
import functools
from collections.abc import Iterable, Sequence

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.ordering import is_nested, require_order
from coconino.sql.builtins.times.zones import with_local_literals
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    BYTE,
    DOUBLE,
    DURATIONS,
    FLOAT,
    FLOATS,
    INT,
    INTEGERS,
    INTERVALS,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    is_number,
)
from coconino.types import (
    AnsiIntervalType,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    SpatialType,
    StructField,
    StructType,
)

_DIGITS = dict(zip(INTEGERS, (3, 5, 10, 20)))


def as_decimal(data_type: DataType) -> DecimalType:
    return data_type if isinstance(data_type, DecimalType) else DecimalType(_DIGITS[data_type], 0)


def beside_decimal(value: Value) -> Value:
    """A whole number as the decimal that Spark makes of it."""
    if value.is_bare and value.type != BYTE:
        return cast(value, DecimalType(len(str(abs(value.literal))), 0))
    return cast(value, as_decimal(value.type))


class Widening(enum.IntEnum):
    """How far Spark goes to find a type for two. Each step includes those before it."""

    TIGHTEST = enum.auto()  # within a family: numbers, moments or intervals, or into a decimal that has the room
    DECIMALS = enum.auto()  # any two numbers
    STRINGS = enum.auto()  # text with another type


def _wider_number(a: DataType, b: DataType, reach: Widening) -> DataType | None:
    data_types = {a, b}
    if not any(isinstance(data_type, DecimalType) for data_type in data_types):
        widest = max(data_types, key=(INTEGERS + FLOATS).index)
        return DOUBLE if widest == FLOAT and MODE.get().ansi else widest
    if data_types & {*FLOATS}:
        return DOUBLE if reach >= Widening.DECIMALS else None
    x, y = as_decimal(a), as_decimal(b)
    digits = max(x.precision - x.scale, y.precision - y.scale)
    scale = min(max(x.scale, y.scale), 38 - digits)
    both = DecimalType(digits + scale, scale)
    return both if reach >= Widening.DECIMALS or (both in data_types and data_types & {*INTEGERS}) else None


def _beside_text(other: DataType) -> DataType | None:
    """The type in which text meets a value of another type, if there is one."""
    if isinstance(other, (ArrayType, MapType, StructType)):
        return None
    if isinstance(other, SpatialType):
        return other  # the cast says how to read a geometry
    if not MODE.get().ansi:
        return None if other in (BOOLEAN, BINARY) else STRING
    if is_number(other):
        return LONG if other in INTEGERS else DOUBLE
    return None if other in INTERVALS else other


def wider(a: DataType, b: DataType, reach: Widening = Widening.STRINGS) -> DataType:
    """The type in which values of both can meet."""
    found: DataType | None = None
    if a == b or VOID in (a, b):
        found = b if a == VOID else a
    elif isinstance(a, AnsiIntervalType) and isinstance(b, type(a)):
        found = type(a)(min(a.startField, b.startField), max(a.endField, b.endField))
    elif a in MOMENTS and b in MOMENTS:
        found = max(a, b, key=MOMENTS.index)
    elif is_number(a) and is_number(b):
        found = _wider_number(a, b, reach)
    elif isinstance(a, ArrayType) and isinstance(b, ArrayType):
        found = ArrayType(wider(a.elementType, b.elementType, reach))
    elif isinstance(a, MapType) and isinstance(b, MapType):
        key = wider(a.keyType, b.keyType, reach)
        if key == STRING or STRING not in (a.keyType, b.keyType):  # or else a key could become NULL
            found = MapType(key, wider(a.valueType, b.valueType, reach))
    elif isinstance(a, StructType) and isinstance(b, StructType) and len(a) == len(b):
        found = StructType([StructField(x.name, wider(x.dataType, y.dataType, reach)) for x, y in zip(a, b)])
    elif STRING in (a, b) and reach == Widening.STRINGS:
        found = _beside_text(b if a == STRING else a)
    if found is None:
        raise AnalysisException(f"The types {a.simpleString()} and {b.simpleString()} do not go together.")
    return found


def member_type(a: DataType, b: DataType, reach: Widening = Widening.TIGHTEST) -> DataType:
    """The type in which functions of arrays and maps compare members. Even in ANSI mode, int and float give float."""
    token = MODE.set(MODE.get()._replace(ansi=False))
    try:
        return wider(a, b, reach)
    finally:
        MODE.reset(token)


def common_type(data_types: Iterable[DataType], reach: Widening = Widening.STRINGS) -> DataType:
    if not MODE.get().ansi:  # text comes first, so that a date and a number can both become text
        data_types = sorted(data_types, key=lambda data_type: data_type not in (STRING, ArrayType(STRING)))
    return functools.reduce(lambda a, b: wider(a, b, reach), [VOID, *data_types])


def unified(values: Sequence[Value], reach: Widening = Widening.STRINGS) -> list[Value]:
    """The values, cast to their common type."""
    data_type = common_type([value.type for value in values], reach)
    return [cast(value, data_type) for value in values]


def comparable(values: Sequence[Value], reach: Widening = Widening.STRINGS) -> list[Value]:
    """The values of an IN, in one type."""
    if all(value.type in INTEGERS for value in values):  # DuckDB agrees, and can skip row groups by a bare column
        return list(values)
    values = unified(with_local_literals(values), reach)
    require_order(values[0].type)
    return list(values)


def compared(a: Value, b: Value, is_equality: bool = True) -> list[Value]:
    """The two sides of a comparison, in one type."""
    data_types = {a.type, b.type}
    if any(map(is_nested, data_types)):
        return comparable([a, b], Widening.TIGHTEST)
    if any(isinstance(data_type, DecimalType) for data_type in data_types) and data_types & {*INTEGERS}:
        return unified([beside_decimal(a), beside_decimal(b)])
    if not MODE.get().ansi and len(data_types) == 2:
        if STRING in data_types and (other := b.type if a.type == STRING else a.type) != VOID:
            if other in INTERVALS:
                raise AnalysisException("An interval cannot be compared with text. Cast the text.")
            has_fraction = isinstance(other, DecimalType) and other.scale > 0
            return [cast(each, DOUBLE if has_fraction else other) for each in (a, b)]
        if is_equality and BOOLEAN in data_types and any(map(is_number, data_types)):
            return [cast(each, b.type if a.type == BOOLEAN else a.type) for each in (a, b)]
    return comparable([a, b])


def number(value: Value) -> Value:
    """An argument of a function that takes any type of number."""
    return value if is_number(value.type) else coerced(value, DOUBLE)


def integer(value: Value) -> Value:
    """An argument of a function that takes only whole numbers, and casts nothing."""
    if value.type not in (*INTEGERS, VOID):
        raise AnalysisException(f"A whole number is needed, not {value.type.simpleString()}.")
    return cast(value, INT) if value.type == VOID else value


def uncast(value: Value, data_type: DataType) -> Value:
    """An argument that must have this type already, unless it is a bare NULL."""
    if value.type not in (data_type, VOID):
        raise AnalysisException(f"{data_type.simpleString()} is needed, not {value.type.simpleString()}.")
    return cast(value, data_type)


def truth(value: Value) -> Value:
    """A condition, where Spark casts nothing."""
    if value.type not in (BOOLEAN, VOID):
        raise AnalysisException(f"A condition must be boolean, not {value.type.simpleString()}.")
    return cast(value, BOOLEAN)


def coerced(value: Value, data_type: DataType) -> Value:
    """An argument as the type that a function takes."""
    source = value.type
    if data_type == LOCAL and source == STRING:  # a zone in the text counts
        return cast(cast(value, TIMESTAMP), LOCAL)
    if (
        source in (data_type, VOID)
        or (source == STRING and (data_type != BOOLEAN or MODE.get().ansi))
        or (is_number(source) and is_number(data_type))
        or any(source in family and data_type in family for family in (MOMENTS, DURATIONS))
        or (data_type == STRING and not isinstance(source, (ArrayType, MapType, StructType)))
    ):
        return cast(value, data_type)
    raise AnalysisException(f"{data_type.simpleString()} is needed, not {source.simpleString()}.")
