"""Values inside arrays, maps and structs: where they are, and how to convert them in place."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.native.arrow import from_numpy
from coconino.spatial.spatial_types import SPATIAL_TYPES

FieldPath = tuple[str, ...]  # a column's name, and the steps below it: a field's name, MEMBER or KEY
MEMBER = "[]"  # any member of an array, or any value of a map
KEY = "[key]"  # any key of a map
MEMBER_TYPES = {"elementType": MEMBER, "keyType": KEY, "valueType": MEMBER}  # by Spark's names for them


def path_text(field_path: FieldPath) -> str:
    """A field path as messages spell it, such as `route.stops[]`."""
    return ".".join(field_path).replace(f".{MEMBER}", MEMBER).replace(f".{KEY}", KEY)


def spatial_fields(data_type: Any, field_path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Where an SQL type, ours or PySpark's, has spatial values, and the name of their type."""
    for field in getattr(data_type, "fields", ()):
        yield from spatial_fields(field.dataType, (*field_path, field.name))
    for member, step in MEMBER_TYPES.items():
        if hasattr(data_type, member):
            yield from spatial_fields(getattr(data_type, member), (*field_path, step))
    if any(data_type.typeName() == each.typeName() for each in SPATIAL_TYPES):
        yield field_path, data_type.typeName()


def leaves(arrow_type: pa.DataType, field_path: FieldPath) -> Iterator[tuple[FieldPath, pa.DataType]]:
    """The plain values in a type, in the order in which Parquet stores them."""
    arrow_type = getattr(arrow_type, "storage_type", arrow_type)
    if pa.types.is_struct(arrow_type):
        for each in arrow_type:
            yield from leaves(each.type, (*field_path, each.name))
    elif pa.types.is_map(arrow_type):
        yield from leaves(arrow_type.key_type, (*field_path, KEY))
        yield from leaves(arrow_type.item_type, (*field_path, MEMBER))
    elif pa.types.is_nested(arrow_type):
        yield from leaves(arrow_type.value_type, (*field_path, MEMBER))
    else:
        yield field_path, arrow_type


def converted_at(array: pa.Array, steps: FieldPath, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The array with `convert` applied to the values that the steps lead to, which may change their type."""
    if not steps:
        return convert(array)
    mask = array.is_null() if array.null_count else None
    if pa.types.is_struct(array.type):
        fields = array.flatten()
        position = array.type.names.index(steps[0])
        fields[position] = converted_at(fields[position], steps[1:], convert)
        return pa.StructArray.from_arrays(fields, array.type.names, mask=mask)
    bounds, members = _members(array)
    offsets = from_numpy(bounds)
    if not pa.types.is_map(array.type):
        return type(array).from_arrays(offsets, converted_at(members, steps[1:], convert), mask=mask)
    entries = members.flatten()
    position = 0 if steps[0] == KEY else 1
    entries[position] = converted_at(entries[position], steps[1:], convert)
    return pa.MapArray.from_arrays(offsets, *entries, mask=mask)


def owners(array: pa.Array, steps: FieldPath) -> np.ndarray:
    """For each of the values that `converted_at` hands over, the row of the array that holds it."""
    if not steps:
        return np.arange(len(array))
    if pa.types.is_struct(array.type):
        return owners(array.field(steps[0]), steps[1:])
    bounds, members = _members(array)
    if pa.types.is_map(array.type):
        members = members.field(0 if steps[0] == KEY else 1)
    return np.repeat(np.arange(len(array)), np.diff(bounds))[owners(members, steps[1:])]


def _members(array: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The offsets and members of a list or map. A slice shares those of the whole array, and gives only its own."""
    bounds = np.from_dlpack(array.offsets) if len(array) else np.zeros(1, np.int32)
    return bounds - bounds[0], array.values[bounds[0] : bounds[-1]]
