"""Find where the vertices of stored geometries lie, so that NumPy can read and write them all at once."""

import numpy as np
import pyarrow as pa

from coconino.geometry.wkb import HAS_Z, Walk, count_vertices, next_path, start_walk
from coconino.native.arrow import run, to_numpy
from coconino.native.call import Call, Span, emit
from coconino.native.kernel import no_finish, row_kernel
from coconino.native.memory import integers, local
from coconino.types import ArrayType, GeometryType, LongType


def _vertex_addresses(call: Call, value: Span) -> Span:
    """For each vertex, twice its address, plus 1 if it has a Z."""
    room, walk, count = emit(call, 8 * count_vertices(call, value)), start_walk(local(Walk), value), 0
    while next_path(call, walk):
        for i in range(walk.count):
            integers(room.address)[count + i] = 2 * (walk.vertices + i * walk.stride) + (1 if walk.word & HAS_Z else 0)
        count += walk.count
    return room


_ADDRESSES = row_kernel(_vertex_addresses, [GeometryType()], ArrayType(LongType()), no_finish)


class Vertices:
    """A copy of some geometries. `ordinates[places]` is every X; Y is 8 places on, and Z, if any, 16."""

    def __init__(self, geometries: pa.LargeBinaryArray) -> None:
        validity, offsets, data = geometries.buffers()
        copy = np.frombuffer(data, np.uint8).copy()
        self.geometries = pa.Array.from_buffers(
            geometries.type, len(geometries), [validity, offsets, pa.py_buffer(copy)], offset=geometries.offset
        )
        found = to_numpy(run(_ADDRESSES, self.geometries).values, np.int64)
        self.places, self.has_z = (found >> 1) - copy.ctypes.data, (found & 1).astype(bool)
        # WKB aligns nothing, so this view has a double at every byte.
        self.ordinates: np.ndarray = np.ndarray(max(len(copy) - 7, 0), np.float64, copy, strides=(1,))
