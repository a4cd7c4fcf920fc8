"""Convert between Arrow arrays and the batches that library functions work on.

| Type | A batch of it | NULL |
| number, boolean | a NumPy array | masked |
| string, binary | an object array | None |
| a spatial type | what its declaration says: for geometry and geography, an object array of Shapely objects | None |
| array | an object array (as a result, any sequence) with a batch of members for each row | None |
| struct, as a result only | a sequence with a batch for each field | never |
"""

from typing import Any

import numpy as np
import pyarrow as pa

from coconino.native.arrow import NUMBERS, from_numpy, layout, storage_type, to_numpy
from coconino.native.kernel import Kernel
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.types import (
    ArrayType,
    BooleanType,
    DataType,
    GeographyType,
    GeometryType,
    StringType,
    StructType,
)

SHAPES = (GeometryType(), GeographyType())


def present(array: pa.Array) -> np.ndarray:
    """Which rows are not NULL."""
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def bitmap(flags: Any) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.asarray(flags, bool), bitorder="little"))


def objects(values: Any) -> np.ndarray:
    return (
        values
        if isinstance(values, np.ndarray) and values.dtype == object
        else np.fromiter(values, object, len(values))
    )


def arrow_type(data_type: DataType) -> pa.DataType:
    if isinstance(data_type, StructType):
        return pa.struct([(field.name, arrow_type(field.dataType)) for field in data_type])
    return pa.bool_() if isinstance(data_type, BooleanType) else storage_type(data_type)


def from_arrow(array: pa.Array, data_type: DataType) -> np.ndarray:
    """The NULL rows of numbers hold anything, except among an array's members, where they are masked."""
    if layout(data_type) in NUMBERS:
        stored = array if array.type == storage_type(data_type) else array.cast(storage_type(data_type))
        numbers = to_numpy(stored, NUMBERS[layout(data_type)])
        return numbers != 0 if isinstance(data_type, BooleanType) else numbers
    if isinstance(data_type, ArrayType):
        array = array if array.type == storage_type(data_type) else array.cast(storage_type(data_type))
        bounds = to_numpy(array.offsets, np.int64)
        own = array.values[bounds[0] : bounds[-1]] if len(array) else array.values[:0]  # a slice keeps all members
        members = from_arrow(own, data_type.elementType)
        offsets = (bounds - bounds[:1]).tolist()
        if members.dtype != object and own.null_count:
            members = np.ma.array(members, mask=~present(own))
        return objects([members[a:b] if there else None for a, b, there in zip(offsets, offsets[1:], present(array))])
    values = objects(array.to_pylist())
    return SPATIAL_TYPES[data_type].batch_from_bytes(values) if data_type in SPATIAL_TYPES else values


def _offsets(sized: list[Any]) -> pa.Buffer:
    offsets = np.zeros(len(sized) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, sized), np.int64, len(sized)), out=offsets[1:])
    return pa.py_buffer(offsets)


def to_arrow(values: Any, data_type: DataType) -> pa.Array:
    """An Arrow array of a function's results.

    It is built from buffers, because `pa.array` imports pandas, which takes 0.3 s.
    """
    if isinstance(values, pa.Array):
        return values
    if layout(data_type) in NUMBERS:
        mask = getattr(values, "mask", np.False_)
        numbers = from_numpy(np.asarray(values, NUMBERS[layout(data_type)]), bitmap(~mask) if mask.any() else None)
        return numbers.cast(pa.bool_()) if isinstance(data_type, BooleanType) else numbers
    if isinstance(data_type, StructType):
        return pa.StructArray.from_arrays(
            [to_arrow(*each) for each in zip(values, (f.dataType for f in data_type))], data_type.names
        )
    if data_type in SPATIAL_TYPES:
        values = SPATIAL_TYPES[data_type].batch_to_bytes(values)
    validity = bitmap([value is not None for value in values])
    if isinstance(data_type, ArrayType):
        lists = [() if value is None else value for value in values]
        members = to_arrow([member for each in lists for member in each], data_type.elementType)
        return pa.Array.from_buffers(
            storage_type(data_type), len(lists), [validity, _offsets(lists)], children=[members]
        )
    if isinstance(data_type, StringType):
        pieces = [b"" if value is None else value.encode() for value in values]
    else:
        pieces = [b"" if value is None else value for value in values]
    return pa.Array.from_buffers(
        storage_type(data_type), len(pieces), [validity, _offsets(pieces), pa.py_buffer(b"".join(pieces))]
    )


def via_arrow(kernel: Kernel, *batches: Any) -> np.ndarray:
    """Convert batches to Arrow, call a kernel on them, and convert its result to a batch."""
    if not len(batches[0]):
        return from_arrow(to_arrow([], kernel.result), kernel.result)
    return from_arrow(kernel(*map(to_arrow, batches, kernel.parameters)), kernel.result)
