"""Present Arrow arrays to a kernel, and turn its results into Arrow arrays."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.native.call import INLINE_BYTES, Call, Column, release_call
from coconino.native.compiler import EntryPoint, keep_thread_state
from coconino.native.handles import TABLE_ADDRESS
from coconino.native.memory import copy_bytes, integers
from coconino.native.stopping import CURRENT, STOPS_ADDRESS
from coconino.types import ArrayType, BooleanType, DataType, DoubleType, IntegerType, LongType, StringType

# Types are spelled as letters because a cached closure can hold a string, but not a list of kernels.
_LETTERS = {DoubleType: "d", LongType: "l", IntegerType: "i", BooleanType: "b", ArrayType: "a"}
NUMBERS = {"d": np.float64, "l": np.int64, "i": np.int32, "b": np.uint8}


class RowFailure(Exception):
    """A kernel failed on a row of its batch."""

    def __init__(self, row: int, cause: BaseException) -> None:
        self.row, self.cause = row, cause


def layout(data_type: DataType) -> str:
    """How values of a type are stored: as a number of some width, a span of bytes ("s") or a list ("a")."""
    return _LETTERS.get(type(data_type), "s")


def pointer_to(array: np.ndarray) -> Any:
    """The address of a contiguous array, for a record's field. The caller keeps the array alive."""
    return array.ctypes.data


def from_numpy(values: np.ndarray, validity: pa.Buffer | None = None) -> pa.Array:
    """Numbers as an Arrow array, with no copy. `pa.array` would import pandas, which takes 0.3 s."""
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_numpy(array: pa.Array, dtype: Any) -> np.ndarray:
    """A view of an array of numbers. NULL rows hold anything."""
    if len(array) == 0:
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def storage_type(data_type: DataType) -> pa.DataType:
    if isinstance(data_type, ArrayType):
        return pa.large_list(storage_type(data_type.elementType))
    if layout(data_type) in NUMBERS:
        return pa.from_numpy_dtype(NUMBERS[layout(data_type)])
    return pa.large_string() if isinstance(data_type, StringType) else pa.large_binary()


def describe(column: Column, array: pa.Array, data_type: DataType, owned: list[Any]) -> None:
    """Point `column` at an Arrow array. Whatever must stay alive meanwhile is appended to `owned`."""
    if array.type != storage_type(data_type):
        array = array.cast(storage_type(data_type))
    if array.offset and array.null_count:
        array = pa.concat_arrays([array])  # moves the bitmap to bit 0
    owned.append(array)
    addresses = [buffer.address if buffer is not None else 0 for buffer in array.buffers()]
    column.validity = addresses[0] if array.null_count else 0
    if layout(data_type) in NUMBERS:
        column.data = addresses[1] + array.offset * array.type.byte_width
        return
    column.offsets = addresses[1] + 8 * array.offset
    if isinstance(data_type, ArrayType):
        members = Column()
        owned.append(members)
        describe(members, array.values, data_type.elementType, owned)
        column.members = ctypes.addressof(members)
    else:
        column.data = addresses[2]


def _describe_constant(column: Column, array: pa.Array, data_type: DataType, owned: list[Any], rows: int) -> None:
    value = array[0].as_buffer() if layout(data_type) == "s" and not array.null_count else b""
    if len(value) <= INLINE_BYTES:
        describe(column, array.take(from_numpy(np.zeros(rows, np.int64))), data_type, owned)
    else:  # in DuckDB's layout all rows can share the bytes, which are then prepared once
        strings = np.tile([len(value), pa.py_buffer(value).address], rows)
        owned += [value, strings]
        column.data = pointer_to(strings)


@contextmanager
def arrow_call(data_types: Sequence[DataType], arrays: Sequence[pa.Array], rows: int) -> Iterator[Call]:
    """A Call on Arrow arrays, whose memory is freed after the block. An array of one row is a constant."""
    call, columns = Call(), (Column * len(arrays))()
    owned: list[Any] = []
    for column, array, data_type in zip(columns, arrays, data_types, strict=True):
        if len(array) == rows:
            describe(column, array, data_type, owned)
        else:
            _describe_constant(column, array, data_type, owned, rows)
    call.rows, call.columns = rows, pointer_to(np.frombuffer(memoryview(columns), np.uint8))
    call.handles, call.stops = TABLE_ADDRESS, STOPS_ADDRESS if CURRENT.get() else 0
    try:
        yield call
    finally:
        release_call(ctypes.addressof(call))


def from_spans(spans: np.ndarray, validity: pa.Buffer | None, data_type: DataType) -> pa.Array:
    """Copy strings, or lists of bigint, from a two-column array of addresses and byte lengths."""
    offsets = np.zeros(len(spans) + 1, np.int64)
    np.cumsum(spans[:, 1], out=offsets[1:])
    data = np.empty(offsets[-1], np.uint8)
    _concatenate(pointer_to(spans), len(spans), pointer_to(data))
    if isinstance(data_type, ArrayType):
        buffers = [validity, pa.py_buffer(offsets // 8)]
        members = [from_numpy(data.view(np.int64))]
        return pa.Array.from_buffers(storage_type(data_type), len(spans), buffers, children=members)
    return pa.Array.from_buffers(
        storage_type(data_type), len(spans), [validity, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


@EntryPoint
def _concatenate(spans: int, count: int, target: int) -> int:
    for row in range(count):
        address = integers(spans)[2 * row]
        length = integers(spans)[2 * row + 1]
        copy_bytes(target, address, length)
        target += length
    return 0


def batch_reader(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> pa.RecordBatchReader:
    """A stream of batches that Python makes. DuckDB or GDAL may pull them on a thread that Python did not start."""

    def pulled() -> Iterator[pa.RecordBatch]:
        keep_thread_state()
        for batch in batches:
            yield batch
            keep_thread_state()

    return pa.RecordBatchReader.from_batches(schema, pulled())
