"""Copy between DuckDB's flat vectors and Arrow arrays, for library functions.

DuckDB's own conversion would repeat a constant geometry for each row.
"""

import ctypes

import numpy as np
import pyarrow as pa

from coconino.engines.duckdb.bridge.capi import api, checked
from coconino.engines.duckdb.bridge.native import write_strings
from coconino.native.arrow import NUMBERS, from_numpy, from_spans, layout, pointer_to, storage_type, to_numpy
from coconino.native.call import INLINE_BYTES
from coconino.spatial.values import present
from coconino.types import ArrayType, BooleanType, DataType, StructType


def _view(address: int, dtype: type, count: int) -> np.ndarray:
    return np.frombuffer(memoryview((ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address)), dtype)


def read_vector(vector: int, kind: DataType, rows: int, fold_constant: bool = False) -> pa.Array:
    """With `fold_constant`, a vector that plainly repeats one value gives an array of one row."""
    data, bitmap = api("vector_get_data", vector), api("vector_get_validity", vector)
    validity = pa.py_buffer(ctypes.string_at(bitmap, (rows + 7) // 8)) if bitmap else None
    valid = np.unpackbits(_view(bitmap, np.uint8, (rows + 7) // 8), bitorder="little")[:rows] if bitmap else 1
    letter = layout(kind)
    stored = _view(data, NUMBERS[letter], rows) if letter in NUMBERS else _view(data, np.int64, 2 * rows).reshape(-1, 2)
    if fold_constant and np.all(valid) and stored[:1].tobytes() * rows == stored.tobytes():
        stored, rows, validity, valid = stored[:1], 1, None, 1
    if letter in NUMBERS:
        numbers = from_numpy(stored.copy(), validity)
        return numbers.cast(pa.bool_()) if isinstance(kind, BooleanType) else numbers
    if isinstance(kind, ArrayType):
        members = read_vector(
            api("list_vector_get_child", vector), kind.elementType, api("list_vector_get_size", vector)
        )
        starts, lengths = stored[:, 0] * valid, stored[:, 1] * valid  # a NULL row holds garbage
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        members = members.take(from_numpy(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])))
        return pa.Array.from_buffers(storage_type(kind), rows, [validity, pa.py_buffer(offsets)], children=[members])
    lengths = (stored[:, 0] & 0xFFFFFFFF) * valid
    addresses = np.where(lengths <= INLINE_BYTES, data + 16 * np.arange(rows) + 4, stored[:, 1])
    return from_spans(np.column_stack([addresses, lengths]), validity, kind)


def write_vector(vector: int, kind: DataType, array: pa.Array) -> None:
    rows, letter = len(array), layout(kind)
    if rows == 0:
        return
    bitmap = np.packbits(present(array), bitorder="little")
    if array.null_count:
        api("vector_ensure_validity_writable", vector)
        ctypes.memmove(api("vector_get_validity", vector), pointer_to(bitmap), len(bitmap))
    if isinstance(kind, StructType):
        for place, (field, member) in enumerate(zip(kind, array.flatten())):  # which nulls the fields of a NULL row
            write_vector(api("struct_vector_get_child", vector, place), field.dataType, member)
        return
    data = api("vector_get_data", vector)
    if array.type != storage_type(kind):
        array = array.cast(storage_type(kind))
    if letter in NUMBERS:
        _view(data, NUMBERS[letter], rows)[:] = to_numpy(array, NUMBERS[letter])
        return
    offsets = np.frombuffer(array.buffers()[1], np.int64)[array.offset : array.offset + rows + 1]
    spans = np.column_stack([offsets[:-1], np.diff(offsets)])
    if isinstance(kind, ArrayType):
        _view(data, np.int64, 2 * rows)[:] = spans.ravel()
        checked("list_vector_reserve", vector, len(array.values))
        checked("list_vector_set_size", vector, len(array.values))
        write_vector(api("list_vector_get_child", vector), kind.elementType, array.values)
    else:
        spans[:, 0] += array.buffers()[2].address
        write_strings(vector, pointer_to(spans), rows, pointer_to(bitmap))
