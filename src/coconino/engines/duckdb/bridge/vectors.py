"""Copy between DuckDB's flat vectors and Arrow arrays, for library functions.

DuckDB's own conversion would repeat a constant geometry for each row.
"""

import ctypes

import numpy as np
import pyarrow as pa

from coconino.engines.duckdb.bridge.capi import api, checked
from coconino.engines.duckdb.bridge.native import write_strings
from coconino.native.arrow import NUMBERS, from_numpy, from_spans, layout, pointer_to, storage_type, to_numpy
from coconino.native.call import INLINE_BYTES, LENGTH_BYTES, STRING_BYTES
from coconino.spatial.values import present
from coconino.types import ArrayType, BooleanType, DataType, StructType


def _view(address: int, dtype: type, count: int) -> np.ndarray:
    return np.frombuffer(memoryview((ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address)), dtype)


def read_vector(vector: int, data_type: DataType, rows: int, fold_constant: bool = False) -> pa.Array:
    """Copy a vector into an Arrow array. With `fold_constant`, one that repeats a single value gives one row."""
    data, bitmap = api("vector_get_data", vector), api("vector_get_validity", vector)
    validity = pa.py_buffer(ctypes.string_at(bitmap, (rows + 7) // 8)) if bitmap else None
    valid = np.unpackbits(_view(bitmap, np.uint8, (rows + 7) // 8), bitorder="little")[:rows] if bitmap else 1
    letter = layout(data_type)
    stored = _view(data, NUMBERS[letter], rows) if letter in NUMBERS else _view(data, np.int64, 2 * rows).reshape(-1, 2)
    if fold_constant and np.all(valid) and stored[:1].tobytes() * rows == stored.tobytes():
        stored, rows, validity, valid = stored[:1], 1, None, 1
    if letter in NUMBERS:
        numbers = from_numpy(stored.copy(), validity)
        return numbers.cast(pa.bool_()) if isinstance(data_type, BooleanType) else numbers
    if isinstance(data_type, ArrayType):
        members = read_vector(
            api("list_vector_get_child", vector), data_type.elementType, api("list_vector_get_size", vector)
        )
        starts, lengths = stored[:, 0] * valid, stored[:, 1] * valid  # a NULL row holds garbage
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        members = members.take(from_numpy(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])))
        return pa.Array.from_buffers(
            storage_type(data_type), rows, [validity, pa.py_buffer(offsets)], children=[members]
        )
    lengths = (stored[:, 0] & 0xFFFFFFFF) * valid
    addresses = np.where(lengths <= INLINE_BYTES, data + STRING_BYTES * np.arange(rows) + LENGTH_BYTES, stored[:, 1])
    return from_spans(np.column_stack([addresses, lengths]), validity, data_type)


def write_vector(vector: int, data_type: DataType, array: pa.Array) -> None:
    """Copy an Arrow array into a vector."""
    rows, letter = len(array), layout(data_type)
    if rows == 0:
        return
    bitmap = np.packbits(present(array), bitorder="little")
    if array.null_count:
        api("vector_ensure_validity_writable", vector)
        ctypes.memmove(api("vector_get_validity", vector), pointer_to(bitmap), len(bitmap))
    if isinstance(data_type, StructType):
        for position, (field, member) in enumerate(
            zip(data_type, array.flatten())
        ):  # which nulls the fields of a NULL row
            write_vector(api("struct_vector_get_child", vector, position), field.dataType, member)
        return
    data = api("vector_get_data", vector)
    if array.type != storage_type(data_type):
        array = array.cast(storage_type(data_type))
    if letter in NUMBERS:
        _view(data, NUMBERS[letter], rows)[:] = to_numpy(array, NUMBERS[letter])
        return
    offsets = np.frombuffer(array.buffers()[1], np.int64)[array.offset : array.offset + rows + 1]
    spans = np.column_stack([offsets[:-1], np.diff(offsets)])
    if isinstance(data_type, ArrayType):
        _view(data, np.int64, 2 * rows)[:] = spans.ravel()
        checked("list_vector_reserve", vector, len(array.values))
        checked("list_vector_set_size", vector, len(array.values))
        write_vector(api("list_vector_get_child", vector), data_type.elementType, array.values)
    else:
        spans[:, 0] += array.buffers()[2].address
        write_strings(vector, pointer_to(spans), rows, pointer_to(bitmap))
