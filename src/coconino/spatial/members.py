"""Turn a batch of collections into arrays of their members, with no Python object for each."""

import numpy as np
import pyarrow as pa

from coconino.geometry.editing.assembly import copy_with_srid
from coconino.geometry.parts import geometry_type_of, part_count, scan_geometries
from coconino.geometry.wkb import (
    COUNT_BYTES,
    POLYGON,
    PREFIX_BYTES,
    SRID_BYTES,
    TRUNCATED,
    header_size,
    srid_of,
    type_word,
    up_to,
)
from coconino.native.arrow import storage_type, to_numpy
from coconino.native.call import Call, Span, emit, fail
from coconino.native.kernel import row_kernel
from coconino.native.memory import integers
from coconino.types import ArrayType, BinaryType, GeometryType, LongType

_SMALLEST_MEMBER = PREFIX_BYTES  # an empty line


def _back_to_back(call: Call, value: Span) -> Span:
    """A collection's members, one after another, each with its SRID."""
    if geometry_type_of(call, value) <= POLYGON:
        return value
    count = part_count(call, value)
    srid = srid_of(call, value)
    offset = header_size(type_word(call, value)) + COUNT_BYTES
    if count * _SMALLEST_MEMBER > value.length:
        fail(call, TRUNCATED)
    room = emit(call, value.length + SRID_BYTES * count)
    end = room.address
    for _ in range(count):
        start = offset
        offset = scan_geometries(call, value, offset, 1)[0]
        end = copy_with_srid(call, Span(value.address + start, offset - start), srid, end)
    return up_to(room, end)


def _lengths(call: Call, values: Span) -> Span:
    """The length in bytes of each of some geometries that lie one after another."""
    room = emit(call, 8 * (values.length // _SMALLEST_MEMBER))
    offset = 0
    count = 0
    while offset < values.length:
        start = offset
        offset = scan_geometries(call, values, offset, 1)[0]
        integers(room.address)[count], count = offset - start, count + 1
    return Span(room.address, 8 * count)


_BACK_TO_BACK = row_kernel(_back_to_back, (GeometryType(),), BinaryType())
_LENGTHS = row_kernel(_lengths, (BinaryType(),), ArrayType(LongType()))


def members_of(geometries: pa.Array) -> pa.Array:
    """Each row's members at the top level, with its SRID. A single geometry is its own member. No row may be NULL."""
    joined = _BACK_TO_BACK(geometries)
    lengths = _LENGTHS(joined)
    _, starts, data = joined.buffers()
    offsets = np.cumsum(np.r_[np.frombuffer(starts, np.int64)[joined.offset], to_numpy(lengths.values, np.int64)])
    members = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), data])
    return pa.Array.from_buffers(
        storage_type(ArrayType(GeometryType())), len(lengths), lengths.buffers()[:2], children=[members]
    )
