"""Convert between Arrow arrays and the NumPy arrays, often of Shapely objects, that library functions work on."""

from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino.native.arrow import NUMBERS, from_numpy, storage_type, to_numpy
from coconino.native.kernel import layout
from coconino.types import BooleanType, DataType, GeometryType, StringType


def present(array: pa.Array) -> np.ndarray:
    """Which rows are not NULL."""
    if not array.null_count:
        return np.ones(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def objects(values: list[Any]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def from_arrow(array: pa.Array, kind: DataType) -> np.ndarray:
    if layout(kind) in NUMBERS:
        stored = array if array.type == storage_type(kind) else array.cast(storage_type(kind))
        numbers = to_numpy(stored, NUMBERS[layout(kind)])
        return numbers != 0 if isinstance(kind, BooleanType) else numbers
    values = objects(array.to_pylist())
    if isinstance(kind, GeometryType):
        with np.errstate(invalid="ignore"):
            return shapely.from_wkb(values)
    return values


def to_arrow(values: Any, kind: DataType) -> pa.Array:
    """NULL is None, or the mask of a masked array of numbers."""
    if layout(kind) in NUMBERS:
        mask = getattr(values, "mask", np.False_)
        validity = pa.py_buffer(np.packbits(~mask, bitorder="little")) if mask.any() else None
        numbers = from_numpy(np.asarray(values).astype(NUMBERS[layout(kind)], copy=False), validity)
        return numbers.cast(pa.bool_()) if isinstance(kind, BooleanType) else numbers
    if isinstance(kind, GeometryType):
        values = shapely.to_wkb(objects(values), byte_order=1, include_srid=True, flavor="extended")
    # Built by hand because `pa.array` imports pandas, which takes 0.3 s.
    encode = isinstance(kind, StringType)
    pieces = [b"" if value is None else value.encode() if encode else value for value in values]
    offsets = np.zeros(len(pieces) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)), out=offsets[1:])
    validity = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (validity, offsets, b"".join(pieces))]
    return pa.Array.from_buffers(storage_type(kind), len(pieces), buffers)
