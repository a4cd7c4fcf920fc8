"""What files need of a geometry: ISO WKB, its bounds, and its place in a spatial sort."""

import math

from coconino.geometry.bounds import make_box, planar_bounds
from coconino.geometry.wkb import (
    COLLECTION,
    HAS_M,
    HAS_Z,
    KIND,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    Walk,
    header_size,
    start_walk,
    take_bytes,
    type_word,
    up_to,
    vertex_size,
    write_header,
)
from coconino.native.call import Call, Span, emit, fail
from coconino.native.kernel import no_finish, row_kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import copy_bytes, greatest, least, local, uint32s
from coconino.types import BinaryType, GeometryType

_BITS = 31  # for each axis
_DEGREES, _METRES = 2.0**9, 2.0**27  # half the side of the two squares that a curve fills


def iso_wkb(call: Call, value: Span) -> Span:
    """No SRID, and Z and M as thousands in the type codes."""
    if type_word(call, value) < COLLECTION:
        return value
    room = emit(call, value.length)
    walk, end = start_walk(local(Walk), value), room.address
    while walk.geometries_left:
        word = type_word(call, Span(walk.position, walk.end - walk.position))
        kind = word & KIND
        if kind < POINT or kind > COLLECTION:
            fail(call, NOT_GEOMETRY)
        end = write_header(end, kind + (1000 if word & HAS_Z else 0) + (2000 if word & HAS_M else 0), 0)
        walk.position += header_size(word)
        walk.geometries_left -= 1
        body = walk.position
        parts = uint32s(take_bytes(call, walk, 4))[0] + 0 if kind >= POLYGON else 1
        if kind > POLYGON:
            walk.geometries_left += parts
        else:
            for _ in range(parts):
                count = 1 if kind == POINT else uint32s(take_bytes(call, walk, 4))[0] + 0
                take_bytes(call, walk, count * vertex_size(word))
        copy_bytes(end, body, walk.position - body)
        end += walk.position - body
    return up_to(room, end)


def bounds_or_nan(call: Call, value: Span) -> Span:
    return make_box(call, planar_bounds(call, value))


@inlined_kernel
def _cell(ordinate: float, half: float) -> int:
    return int(least(greatest((ordinate + half) * ((1 << _BITS) / (2 * half)), 0.0), (1 << _BITS) - 1.0))


@inlined_kernel
def hilbert_place(call: Call, value: Span) -> int:
    """How far along a Hilbert curve the middle of the bounds lies, or -1 for an empty geometry.

    The data's extent would take a second pass, so there are two fixed curves: one with steps of 5e-7 for numbers the
    size of degrees, and after it one with steps of 0.125 for those the size of metres or feet.
    """
    xmin, ymin, xmax, ymax = planar_bounds(call, value)
    middle_x, middle_y = (xmin + xmax) / 2, (ymin + ymax) / 2
    if math.isnan(middle_x) or math.isnan(middle_y):
        return -1
    place = 0 if abs(middle_x) < _DEGREES and abs(middle_y) < _DEGREES else 1
    half = _METRES if place else _DEGREES
    x, y = _cell(middle_x, half), _cell(middle_y, half)
    for level in range(_BITS - 1, -1, -1):
        right, upper = (x >> level) & 1, (y >> level) & 1
        place = place << 2 | (3 * right) ^ upper
        # The lower quarters are transposed, and the lower right one is also turned round. Masks spare the branches.
        swap, turn = (x ^ y) & (upper - 1), -right & (upper - 1)
        x, y = x ^ swap ^ turn, y ^ swap ^ turn
    return place


ISO_WKB = row_kernel(iso_wkb, (GeometryType(),), BinaryType(), no_finish)
BOUNDS = row_kernel(bounds_or_nan, (GeometryType(),), BinaryType(), no_finish)
