"""Copy a geometry while changing its paths. Its structure, empty members and SRID stay as they are.

A path writer is a kernel `(walk, address, word, options)`. It writes the vertices that replace the walk's current path,
with the dimensions of `word`, and returns the address after them.
"""

import math
from collections.abc import Callable
from typing import Any

from coconino.geometry.measures.planar import clockwise_area
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    HAS_M,
    HAS_SRID,
    HAS_Z,
    HOLE,
    KIND,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    Walk,
    header_size,
    is_plain_point,
    make_point,
    plain_xy,
    srid_of,
    start_walk,
    take_bytes,
    type_word,
    up_to,
    vertex_size,
    write_count,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, emit, fail, problem
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import copy_bytes, doubles, local, uint32s

Xyzm = tuple[float, float, float, float]  # an ordinate that a vertex lacks is NaN
PathWriter = Callable[[Walk, int, int, Any], int]
NOWHERE = (math.nan, math.nan, math.nan, math.nan)

RING_OPENED = problem(
    "a ring would no longer be closed. Use finite numbers, and rings that end at the Z they start at."
)


@inlined_kernel
def xyzm_at(address: int, word: int) -> Xyzm:
    ordinates = doubles(address)
    z = ordinates[2] if word & HAS_Z else math.nan
    return ordinates[0], ordinates[1], z, ordinates[vertex_size(word) // 8 - 1] if word & HAS_M else math.nan


@inlined_kernel
def xyzm(walk: Walk, i: int) -> Xyzm:
    return xyzm_at(walk.vertices + i * walk.stride, walk.word)


@inlined_kernel
def write_xyzm(address: int, word: int, place: Xyzm) -> int:
    address = write_xy(address, place[0], place[1])
    if word & HAS_Z:
        doubles(address)[0] = place[2]
        address += 8
    if word & HAS_M:
        doubles(address)[0] = place[3]
        address += 8
    return address


@inlined_kernel
def between(a: Xyzm, b: Xyzm, share: float) -> Xyzm:
    """The place that far from `a` to `b`. The ends are exact, and a NaN share, as of an edge of no length, is 0."""
    if not 0 < share < 1:
        return b if share >= 1 else a
    (ax, ay, az, am), (bx, by, bz, bm) = a, b
    return ax + share * (bx - ax), ay + share * (by - ay), az + share * (bz - az), am + share * (bm - am)


@inlined_kernel
def unread(walk: Walk) -> Span:
    return Span(walk.position, walk.end - walk.position)


@inlined_kernel
def rewrite_next(call: Call, walk: Walk, end: int, dropped: int, added: int, write: PathWriter, options: Any) -> int:
    """Copy the walk's next header to `end`, and its paths unless it is a collection's. Returns the new end."""
    walk.word = type_word(call, unread(walk))
    kind, word = walk.word & KIND, (walk.word & ~dropped) | added
    if kind < POINT or kind > COLLECTION:
        fail(call, NOT_GEOMETRY)
    end = write_header(end, word, srid_of(call, unread(walk)))
    walk.position += header_size(walk.word)
    walk.stride, paths = vertex_size(walk.word), 1
    walk.geometries_left -= 1
    if kind >= POLYGON:
        paths = uint32s(take_bytes(call, walk, 4))[0] + 0
        end = write_count(end, paths)
    if kind > POLYGON:
        walk.geometries_left += paths
        return end
    for path in range(paths):
        walk.role = HOLE if path else kind
        walk.count = 1 if kind == POINT else uint32s(take_bytes(call, walk, 4))[0] + 0
        walk.vertices = take_bytes(call, walk, walk.count * walk.stride)
        if kind == POINT and math.isnan(doubles(walk.vertices)[0]) and math.isnan(doubles(walk.vertices)[1]):
            return write_xyzm(end, word, NOWHERE)
        start = end if kind == POINT else end + 4
        stop = write(walk, start, word, options) if walk.count else start
        if kind != POINT:
            write_count(end, (stop - start) // vertex_size(word))
        if kind == POLYGON and walk.count:
            first, last = doubles(start), doubles(stop - vertex_size(word))
            if first[0] != last[0] or first[1] != last[1]:
                fail(call, RING_OPENED)
        end = stop
    return end


@kernel
def rewritten(call: Call, value: Span, growth: int, dropped: int, added: int, write: PathWriter, options: Any) -> Span:
    """`dropped` and `added` are dimension flags. `growth` is the most bytes that `write` adds by new vertices."""
    room = emit(call, (2 * value.length if added else value.length) + growth)
    walk, end = start_walk(local(Walk), value), room.address
    while walk.geometries_left:
        end = rewrite_next(call, walk, end, dropped, added, write, options)
    return up_to(room, end)


@inlined_kernel
def _write_mapped(walk: Walk, end: int, word: int, mapping: tuple[Callable[[Xyzm, Any], Xyzm], Any]) -> int:
    vertices, count = walk.vertices, walk.count
    if (walk.word | word) & DIMENSIONS == 0:  # this loop is compiled without the work for Z and M
        for i in range(count):
            end = write_xyzm(end, 0, mapping[0](xyzm_at(vertices + 16 * i, 0), mapping[1]))
        return end
    for i in range(count):
        end = write_xyzm(end, word, mapping[0](xyzm(walk, i), mapping[1]))
    return end


@inlined_kernel
def _mapped(call: Call, value: Span, mapping: Callable[[Xyzm, Any], Xyzm], options: Any) -> Span:
    if is_plain_point(value) and not math.isnan(doubles(plain_xy(value))[0]):
        place = mapping(xyzm_at(plain_xy(value), POINT), options)
        return make_point(call, place[0], place[1], srid_of(call, value))
    return rewritten(call, value, 0, 0, 0, _write_mapped, (mapping, options))


@inlined_kernel
def _multiplied(place: Xyzm, rows: tuple[Xyzm, Xyzm, Xyzm]) -> Xyzm:
    x, y, z, m = place
    (a, b, c, x_offset), (d, e, f, y_offset), (g, h, i, z_offset) = rows
    height = 0.0 if math.isnan(z) else z
    return (
        a * x + b * y + c * height + x_offset,
        d * x + e * y + f * height + y_offset,
        g * x + h * y + i * z + z_offset,
        m,
    )


@inlined_kernel
def transformed(call: Call, value: Span, x_row: Xyzm, y_row: Xyzm, z_row: Xyzm) -> Span:
    """An affine map. Each row holds the factors of X, Y and Z, then an offset. A missing Z counts as 0."""
    return _mapped(call, value, _multiplied, (x_row, y_row, z_row))


@inlined_kernel
def translated(call: Call, value: Span, dx: float, dy: float, dz: float) -> Span:
    return transformed(call, value, (1.0, 0.0, 0.0, dx), (0.0, 1.0, 0.0, dy), (0.0, 0.0, 1.0, dz))


@inlined_kernel
def _swapped(place: Xyzm, _: int) -> Xyzm:
    return place[1], place[0], place[2], place[3]


@inlined_kernel
def flipped(call: Call, value: Span) -> Span:
    return _mapped(call, value, _swapped, 0)


@inlined_kernel
def _shifted(place: Xyzm, _: int) -> Xyzm:
    x, y, z, m = place
    return x + 360 if x < 0 else x - 360 if x > 180 else x, y, z, m


@inlined_kernel
def with_shifted_longitudes(call: Call, value: Span) -> Span:
    return _mapped(call, value, _shifted, 0)


@inlined_kernel
def _filled(place: Xyzm, fill: tuple[float, float]) -> Xyzm:
    x, y, z, m = place
    return x, y, fill[0] if math.isnan(z) else z, fill[1] if math.isnan(m) else m


@inlined_kernel
def with_dimensions(call: Call, value: Span, dimensions: int, z: float, m: float) -> Span:
    """The value with just these dimensions. `z` and `m` stand in for missing ordinates."""
    if dimensions == 0 and POINT <= type_word(call, value) & ~HAS_SRID <= POLYGON:
        return value
    return rewritten(call, value, 0, HAS_Z | HAS_M, dimensions, _write_mapped, (_filled, (z, m)))


@inlined_kernel
def _write_turned(walk: Walk, end: int, word: int, winding: int) -> int:
    backwards = winding == 0
    if winding and walk.role >= POLYGON:
        backwards = clockwise_area(walk) * (-winding if walk.role == HOLE else winding) < 0
    stride, step = walk.stride, -walk.stride if backwards else walk.stride
    address = walk.vertices + (walk.count - 1) * stride * backwards
    for _ in range(walk.count):
        copy_bytes(end, address, 16)  # of a constant size, each is one move. They overlap for three ordinates
        copy_bytes(end + stride - 16, address + stride - 16, 16)
        end, address = end + stride, address + step
    return end


@inlined_kernel
def turned(call: Call, value: Span, winding: int) -> Span:
    """With a winding of 1 shells run clockwise and holes against them, with -1 the opposite. 0 reverses all paths."""
    return rewritten(call, value, 0, 0, 0, _write_turned, winding)
