"""Values inside arrays, maps and structs: where they are, and how to convert them in place."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.native.arrow import from_numpy

Place = tuple[str, ...]  # a column's name, and the steps below it: a field's name, MEMBER or KEY
MEMBER = "[]"  # any member of an array, or any value of a map
KEY = "[key]"  # any key of a map
MEMBER_TYPES = {"elementType": MEMBER, "keyType": KEY, "valueType": MEMBER}  # by Spark's names for them


def place_name(place: Place) -> str:
    """A place as messages spell it, such as `route.stops[]`."""
    return ".".join(place).replace(f".{MEMBER}", MEMBER).replace(f".{KEY}", KEY)


def spatial_places(kind: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Where an SQL type, ours or PySpark's, has spatial values, and the name of their type."""
    for field in getattr(kind, "fields", ()):
        yield from spatial_places(field.dataType, (*place, field.name))
    for member, step in MEMBER_TYPES.items():
        if hasattr(kind, member):
            yield from spatial_places(getattr(kind, member), (*place, step))
    if kind.typeName() in ("geometry", "geography", "box2d", "box3d"):
        yield place, kind.typeName()


def leaves(kind: pa.DataType, place: Place) -> Iterator[tuple[Place, pa.DataType]]:
    """The plain values in a type, in the order in which Parquet stores them."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_struct(kind):
        for each in kind:
            yield from leaves(each.type, (*place, each.name))
    elif pa.types.is_map(kind):
        yield from leaves(kind.key_type, (*place, KEY))
        yield from leaves(kind.item_type, (*place, MEMBER))
    elif pa.types.is_nested(kind):
        yield from leaves(kind.value_type, (*place, MEMBER))
    else:
        yield place, kind


def converted_at(array: pa.Array, steps: Place, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The array with `convert` applied to the values that the steps lead to, which may change their type."""
    if not steps:
        return convert(array)
    mask = array.is_null() if array.null_count else None
    if pa.types.is_struct(array.type):
        fields, position = array.flatten(), array.type.names.index(steps[0])
        fields[position] = converted_at(fields[position], steps[1:], convert)
        return pa.StructArray.from_arrays(fields, array.type.names, mask=mask)
    bounds, members = _members(array)
    offsets = from_numpy(bounds)
    if not pa.types.is_map(array.type):
        return type(array).from_arrays(offsets, converted_at(members, steps[1:], convert), mask=mask)
    entries, position = members.flatten(), 0 if steps[0] == KEY else 1
    entries[position] = converted_at(entries[position], steps[1:], convert)
    return pa.MapArray.from_arrays(offsets, *entries, mask=mask)


def owners(array: pa.Array, steps: Place) -> np.ndarray:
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
