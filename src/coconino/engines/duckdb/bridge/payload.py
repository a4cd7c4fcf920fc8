"""Read a column of a broadcast input by row number. This replaces a hash join, which would copy and hash every row."""

import ctypes
import functools
import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.native.arrow import pointer_to
from coconino.native.call import STRING_BYTES, Call, Column, is_present, point_at, set_null, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, run_pinned
from coconino.native.kernel import Kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Pointer, Record, copy_bytes, integers, records
from coconino.spatial.spatial_types import SPATIAL_TYPES

_BLOCK_BITS = 10
_TEXT = 0  # in place of a width
_DECIMAL_WIDTHS = ((4, 2), (9, 4), (18, 8))  # the most digits, and the bytes that DuckDB keeps them in
# The bytes of a value in DuckDB's vectors, for the types that Arrow stores alike.
_WIDTHS: dict[types.DataType, int] = {
    **dict.fromkeys((types.BooleanType(), types.ByteType()), 1),
    types.ShortType(): 2,
    **dict.fromkeys((types.IntegerType(), types.FloatType(), types.DateType()), 4),
    **dict.fromkeys((types.LongType(), types.DoubleType(), types.TimestampType(), types.TimestampNTZType()), 8),
    **dict.fromkeys((types.StringType(), types.BinaryType(), *SPATIAL_TYPES), _TEXT),
}


class _Held(Record):
    chunks: Pointer[Column]
    starts: Pointer[int]  # the first row of each chunk, and then the number of rows
    blocks: Pointer[int]  # the chunk in which each block of rows starts
    rows: int
    width: int
    stride: int  # Arrow's decimals are wider than DuckDB's, which are their low bytes


def width_of(data_type: types.DataType) -> int | None:
    """The bytes of a value in a DuckDB vector: 0 for text, and None if a column of this type cannot be held."""
    if isinstance(data_type, types.DecimalType):
        return next((width for digits, width in _DECIMAL_WIDTHS if data_type.precision <= digits), 16)
    return _WIDTHS.get(data_type)


class HeldColumn:
    """An Arrow column that `take_kernel` can read.

    Text is not copied, so this must outlive the queries that read it.
    """

    def __init__(self, column: pa.ChunkedArray, data_type: types.DataType) -> None:
        column = column.cast(pa.uint8()) if isinstance(data_type, types.BooleanType) else column
        chunks = (Column * column.num_chunks)()
        width = width_of(data_type)
        for chunk, array in zip(chunks, column.chunks):
            assert not array.offset
            validity, *values = (buffer.address if buffer is not None else 0 for buffer in array.buffers())
            chunk.validity = validity if array.null_count else 0
            chunk.data = values[-1]
            chunk.offsets = values[0] if width == _TEXT else 0
        starts = np.array([0, *itertools.accumulate(map(len, column.chunks))], np.int64)
        blocks = np.searchsorted(starts, np.arange(0, len(column), 1 << _BLOCK_BITS), "right").astype(np.int64) - 1
        addresses = pointer_to(np.frombuffer(chunks, np.uint8)), pointer_to(starts), pointer_to(blocks)
        self._native = _Held(*addresses, len(column), width, column.type.byte_width if width else 0)
        self._owned: Any = column, chunks, starts, blocks
        self.address = ctypes.addressof(self._native)


@inlined_kernel
def _locate(held: _Held, number: int) -> tuple[Column, int]:
    chunk = held.blocks[number >> _BLOCK_BITS]
    while number >= held.starts[chunk + 1]:
        chunk += 1
    return held.chunks[chunk], number - held.starts[chunk]


@inlined_kernel
def _take_rows(call: Call, handle: Handle) -> None:
    held = records(_Held, handle.address)[0]
    wanted = call.columns[1]
    numbers = integers(wanted.data)
    width = held.width
    stride = held.stride
    rows = held.rows
    for row in range(call.rows):
        if not (is_present(wanted, row) and 0 <= numbers[row] < rows):
            set_null(call, row)
            continue
        column, chunk_row = _locate(held, numbers[row])
        if not is_present(column, chunk_row):
            set_null(call, row)
        elif width == 8:
            integers(call.results)[row] = integers(column.data + chunk_row * stride)[0]
        elif width == _TEXT:
            text = span_at(column, chunk_row)
            point_at(call.results + STRING_BYTES * row, text.address, text.length)
        else:
            copy_bytes(call.results + row * width, column.data + chunk_row * stride, width)


@EntryPoint
def _take(address: int) -> int:
    return run_pinned(_take_rows, address, ())


@functools.cache
def take_kernel(data_type: types.DataType) -> Kernel:
    """`take(id of a HeldColumn, row)` writes straight into DuckDB's vector. A negative row gives NULL."""
    return Kernel(_take, (types.LongType(), types.LongType()), data_type)
