"""Read a collected column by row number. It replaces a hash join, which first has to copy and hash every row."""

import ctypes
import functools
import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.native.arrow import pointer_to
from coconino.native.call import Call, Column, is_present, point_at, set_null, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, run_pinned
from coconino.native.kernel import Kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Pointer, Record, copy_bytes, integers, records
from coconino.spatial.spatial_types import SPATIAL_TYPES

_BLOCK_BITS = 10
_TEXT = 0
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


def width_of(kind: types.DataType) -> int | None:
    """None if a column of this type cannot be held."""
    if isinstance(kind, types.DecimalType):
        return 2 << sum(kind.precision > most for most in (4, 9, 18))
    return _WIDTHS.get(kind)


class HeldColumn:
    """Text is not copied, so this must outlive the queries that read it."""

    def __init__(self, column: pa.ChunkedArray, kind: types.DataType) -> None:
        column = column.cast(pa.uint8()) if isinstance(kind, types.BooleanType) else column
        chunks, width = (Column * column.num_chunks)(), width_of(kind)
        for chunk, array in zip(chunks, column.chunks):
            assert not array.offset
            validity, *values = (buffer.address if buffer is not None else 0 for buffer in array.buffers())
            chunk.validity, chunk.data = validity if array.null_count else 0, values[-1]
            chunk.offsets = values[0] if width == _TEXT else 0
        starts = np.array([0, *itertools.accumulate(map(len, column.chunks))], np.int64)
        blocks = np.searchsorted(starts, np.arange(0, len(column), 1 << _BLOCK_BITS), "right").astype(np.int64) - 1
        places = pointer_to(np.frombuffer(chunks, np.uint8)), pointer_to(starts), pointer_to(blocks)
        self._native = _Held(*places, len(column), width, column.type.byte_width if width else 0)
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
    held, wanted = records(_Held, handle.address)[0], call.columns[1]
    numbers, width, stride, rows = integers(wanted.data), held.width, held.stride, held.rows
    for row in range(call.rows):
        if not (is_present(wanted, row) and 0 <= numbers[row] < rows):
            set_null(call, row)
            continue
        column, place = _locate(held, numbers[row])
        if not is_present(column, place):
            set_null(call, row)
        elif width == 8:
            integers(call.results)[row] = integers(column.data + place * stride)[0]
        elif width == _TEXT:
            text = span_at(column, place)
            point_at(call.results + 16 * row, text.address, text.length)
        else:
            copy_bytes(call.results + row * width, column.data + place * stride, width)


@EntryPoint
def _take(address: int) -> int:
    return run_pinned(_take_rows, address, ())


@functools.cache
def take_kernel(kind: types.DataType) -> Kernel:
    """`take(id of a HeldColumn, row)` writes straight into DuckDB's vector. A negative row gives NULL."""
    return Kernel(_take, (types.LongType(), types.LongType()), kind)
