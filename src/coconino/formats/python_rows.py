"""Rows held in Python, as Arrow that DuckDB can scan."""

import datetime
import decimal
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.temporal.zones import in_utc

# For each type: its Arrow type, and the Python values that it takes. The first match is inferred.
_SIMPLE: dict[types.DataType, tuple[pa.DataType, tuple[type, ...]]] = {
    types.BooleanType(): (pa.bool_(), (bool, np.bool_)),
    types.LongType(): (pa.int64(), (numbers.Integral,)),
    types.IntegerType(): (pa.int32(), (numbers.Integral,)),
    types.ShortType(): (pa.int16(), (numbers.Integral,)),
    types.ByteType(): (pa.int8(), (numbers.Integral,)),
    types.DoubleType(): (pa.float64(), (numbers.Real,)),
    types.FloatType(): (pa.float32(), (numbers.Real,)),
    types.StringType(): (pa.large_string(), (str,)),
    types.BinaryType(): (pa.large_binary(), (bytes, bytearray)),
    types.TimestampType(): (pa.timestamp("us", "UTC"), (datetime.datetime,)),
    types.TimestampNTZType(): (pa.timestamp("us"), (datetime.datetime,)),
    types.DateType(): (pa.date32(), (datetime.date,)),
    types.TimeType(): (pa.time64("us"), (datetime.time,)),
    types.DayTimeIntervalType(): (pa.duration("us"), (datetime.timedelta,)),
    types.NullType(): (pa.null(), ()),
    **{data_type: (pa.large_binary(), (each.python_class,)) for data_type, each in SPATIAL_TYPES.items()},
}


def stored_type(data_type: types.DataType) -> pa.DataType:
    if isinstance(data_type, types.DecimalType):
        return pa.decimal128(data_type.precision, data_type.scale)
    if isinstance(data_type, types.ArrayType):
        return pa.large_list(stored_type(data_type.elementType))
    if isinstance(data_type, types.MapType):
        return pa.map_(stored_type(data_type.keyType), stored_type(data_type.valueType))
    if isinstance(data_type, types.StructType):
        return pa.struct([(each.name, stored_type(each.dataType)) for each in data_type])
    return _simple(data_type)[0]


def _simple(data_type: types.DataType) -> tuple[pa.DataType, tuple[type, ...]]:
    if isinstance(data_type, types.YearMonthIntervalType):  # as in PySpark, no Python value stands for one
        return pa.month_day_nano_interval(), ()
    return _SIMPLE[types.DayTimeIntervalType() if isinstance(data_type, types.DayTimeIntervalType) else data_type]


def _duration(value: datetime.timedelta) -> datetime.timedelta:
    """The duration, unless it is too long. DuckDB would give a longer one back in nanoseconds that have overflowed."""
    if abs(value) > datetime.timedelta(microseconds=2**63 // 1000):
        raise ValueError(f"the timedelta {value} is longer than 292 years.")
    return value


def inferred_type(values: Sequence[Any]) -> types.DataType:
    """The type that PySpark would infer from all the values."""
    if not (values := [value for value in values if value is not None]):
        return types.NullType()
    first = values[0]
    if isinstance(first, decimal.Decimal):
        return types.DecimalType(38, 18)
    if isinstance(first, (Mapping, tuple, list, np.ndarray)):
        values = [value for value in values if isinstance(value, type(first))]  # `to_column` refuses the rest
    if isinstance(first, Mapping):
        keys = [key for each in values for key in each]
        items = [item for each in values for item in each.values()]
        return types.MapType(inferred_type(keys), inferred_type(items))
    if isinstance(first, tuple):
        fields = zip(field_names(first), map(inferred_type, zip(*values)))
        return types.StructType([types.StructField(*each) for each in fields])
    if isinstance(first, (list, np.ndarray)):
        return types.ArrayType(inferred_type([member for each in values for member in each]))
    classes = set(map(type, values))
    for data_type, (_, accepted) in _SIMPLE.items():
        if all(issubclass(each, accepted) for each in classes):
            return data_type
    raise TypeError(f"No column type holds values of {' and '.join(sorted(each.__name__ for each in classes))}.")


def field_names(row: Sequence[Any]) -> list[str]:
    named = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
    return list(named or (f"_{position + 1}" for position in range(len(row))))


def members(row: Any, names: Sequence[str]) -> Any:
    """A struct's values in the order of its fields."""
    if isinstance(row, Mapping):
        return [row.get(name) for name in names]
    if not isinstance(row, (tuple, list, np.ndarray)) or len(row) != len(names):
        raise ValueError(f"{row!r:.80} is not a row of {len(names)} values.")
    return row


def _conversion(data_type: types.DataType) -> tuple[tuple[type, ...], Callable[[Any], Any] | None]:
    """The Python classes that a type accepts, and what turns one of their values into what Arrow takes, if anything."""
    if isinstance(data_type, types.StructType):
        names, storers = data_type.names, [_storer(each.dataType) for each in data_type]
        return (object,), lambda row: tuple(each(value) for each, value in zip(storers, members(row, names)))
    if isinstance(data_type, types.ArrayType):
        element = _storer(data_type.elementType)
        return (list, tuple, np.ndarray), lambda values: list(map(element, values))
    if isinstance(data_type, types.MapType):
        key, item = _storer(data_type.keyType), _storer(data_type.valueType)
        return (Mapping,), lambda entries: [(key(k), item(v)) for k, v in entries.items()]
    if isinstance(data_type, types.DecimalType):
        unit = decimal.Decimal(1).scaleb(-data_type.scale)
        rounding = decimal.Context(99, decimal.ROUND_HALF_UP)
        return (decimal.Decimal,), lambda value: value.quantize(unit, context=rounding)
    if isinstance(data_type, types.StringType):
        return (object,), lambda value: str(value).lower() if isinstance(value, bool) else str(value)
    accepted = _simple(data_type)[1]
    if isinstance(data_type, types.SpatialType):
        return accepted, SPATIAL_TYPES[data_type].to_bytes
    if isinstance(data_type, types.TimestampType):
        return accepted, in_utc
    return accepted, _duration if isinstance(data_type, types.DayTimeIntervalType) else None


def _storer(data_type: types.DataType) -> Callable[[Any], Any]:
    """A function that checks one Python value against a type, and converts it for Arrow."""
    accepted, store = _conversion(data_type)

    def checked(value: Any) -> Any:
        if value is not None and not isinstance(value, accepted):
            raise TypeError(f"{data_type.simpleString()} cannot hold the {type(value).__name__} {value!r:.80}.")
        return value if value is None or store is None else store(value)

    return checked


def to_column(values: Sequence[Any], data_type: types.DataType) -> pa.Array:
    """Python values as an Arrow array of a type. A naive datetime is in this computer's time zone, as in PySpark."""
    return _checked(pa.array(list(map(_storer(data_type), values)), stored_type(data_type)), data_type)


def _checked(array: pa.Array, data_type: types.DataType) -> pa.Array:
    """The array, once each spatial type in it has checked its values."""
    if data_type in SPATIAL_TYPES:
        return SPATIAL_TYPES[data_type].checked(array)
    if not types.has_spatial(data_type):
        return array
    if isinstance(data_type, types.StructType):
        fields = [_checked(array.field(position), each.dataType) for position, each in enumerate(data_type)]
        return pa.StructArray.from_arrays(fields, fields=list(array.type), mask=array.is_null())
    if isinstance(data_type, types.MapType):
        entries = _checked(array.keys, data_type.keyType), _checked(array.items, data_type.valueType)
        return pa.MapArray.from_arrays(array.offsets, *entries, mask=array.is_null())
    if isinstance(data_type, types.ArrayType):
        members = _checked(array.values, data_type.elementType)
        return pa.LargeListArray.from_arrays(array.offsets, members, mask=array.is_null())
    return array
