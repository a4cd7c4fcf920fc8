"""Copy a geometry while changing its paths, like JTS's GeometryEditor. Its structure, empty members and SRID stay.

A path writer is a kernel `(walk, address, word, options)`. It writes the vertices that replace the walk's current path,
with the dimensions of `word`, and returns the address after them. A ring that is then no longer closed is an error.
"""

import math
from collections.abc import Callable
from typing import Any

from coconino.geometry.measures.planar import clockwise_area
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    DIMENSIONS,
    HAS_M,
    HAS_SRID,
    HAS_Z,
    HOLE,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    TYPE_MASK,
    XY_BYTES,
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
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import copy_bytes, doubles, local, uint32s

Xyzm = tuple[float, float, float, float]  # an ordinate that a vertex lacks is NaN
PathWriter = Callable[[Walk, int, int, Any], int]
EMPTY_XYZM = (math.nan, math.nan, math.nan, math.nan)

RING_OPENED = error_code(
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
def write_xyzm(address: int, word: int, point: Xyzm) -> int:
    address = write_xy(address, point[0], point[1])
    if word & HAS_Z:
        doubles(address)[0] = point[2]
        address += 8
    if word & HAS_M:
        doubles(address)[0] = point[3]
        address += 8
    return address


@inlined_kernel
def between(a: Xyzm, b: Xyzm, share: float) -> Xyzm:
    """The point at a fraction `share` of the way from `a` to `b`, clamped to the ends, which are exact.

    NaN counts as 0.
    """
    if not 0 < share < 1:
        return b if share >= 1 else a
    (ax, ay, az, am), (bx, by, bz, bm) = a, b
    return ax + share * (bx - ax), ay + share * (by - ay), az + share * (bz - az), am + share * (bm - am)


@inlined_kernel
def unread(walk: Walk) -> Span:
    """The rest of the value, from the walk's position on."""
    return Span(walk.position, walk.end - walk.position)


@inlined_kernel
def rewrite_next(call: Call, walk: Walk, end: int, dropped: int, added: int, write: PathWriter, options: Any) -> int:
    """Copy the walk's next header to `end`, and its paths unless it is a collection's. Returns the new end."""
    walk.word = type_word(call, unread(walk))
    geometry_type = walk.word & TYPE_MASK
    word = (walk.word & ~dropped) | added
    if geometry_type < POINT or geometry_type > COLLECTION:
        fail(call, NOT_GEOMETRY)
    end = write_header(end, word, srid_of(call, unread(walk)))
    walk.position += header_size(walk.word)
    walk.stride, paths = vertex_size(walk.word), 1
    walk.geometries_left -= 1
    if geometry_type >= POLYGON:
        paths = uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
        end = write_count(end, paths)
    if geometry_type > POLYGON:
        walk.geometries_left += paths
        return end
    for path in range(paths):
        walk.role = HOLE if path else geometry_type
        walk.count = 1 if geometry_type == POINT else uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
        walk.vertices = take_bytes(call, walk, walk.count * walk.stride)
        if geometry_type == POINT and math.isnan(doubles(walk.vertices)[0]) and math.isnan(doubles(walk.vertices)[1]):
            return write_xyzm(end, word, EMPTY_XYZM)
        start = end if geometry_type == POINT else end + COUNT_BYTES
        stop = write(walk, start, word, options) if walk.count else start
        if geometry_type != POINT:
            write_count(end, (stop - start) // vertex_size(word))
        if geometry_type == POLYGON and walk.count:
            first = doubles(start)
            last = doubles(stop - vertex_size(word))
            if first[0] != last[0] or first[1] != last[1]:
                fail(call, RING_OPENED)
        end = stop
    return end


@kernel
def rewritten(call: Call, value: Span, growth: int, dropped: int, added: int, write: PathWriter, options: Any) -> Span:
    """A copy of the value, with each path written by `write`.

    `dropped` and `added` are dimension flags. `growth` is the most bytes that `write` adds by new vertices.
    """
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
            end = write_xyzm(end, 0, mapping[0](xyzm_at(vertices + XY_BYTES * i, 0), mapping[1]))
        return end
    for i in range(count):
        end = write_xyzm(end, word, mapping[0](xyzm(walk, i), mapping[1]))
    return end


@inlined_kernel
def _mapped(call: Call, value: Span, mapping: Callable[[Xyzm, Any], Xyzm], options: Any) -> Span:
    if is_plain_point(value) and not math.isnan(doubles(plain_xy(value))[0]):
        point = mapping(xyzm_at(plain_xy(value), POINT), options)
        return make_point(call, point[0], point[1], srid_of(call, value))
    return rewritten(call, value, 0, 0, 0, _write_mapped, (mapping, options))


@inlined_kernel
def _multiplied(point: Xyzm, rows: tuple[Xyzm, Xyzm, Xyzm]) -> Xyzm:
    x, y, z, m = point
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
def _swapped(point: Xyzm, _: int) -> Xyzm:
    return point[1], point[0], point[2], point[3]


@inlined_kernel
def flipped(call: Call, value: Span) -> Span:
    return _mapped(call, value, _swapped, 0)


@inlined_kernel
def _shifted(point: Xyzm, _: int) -> Xyzm:
    x, y, z, m = point
    if x < 0:
        x += 360
    elif x > 180:
        x -= 360
    return x, y, z, m


@inlined_kernel
def with_shifted_longitudes(call: Call, value: Span) -> Span:
    return _mapped(call, value, _shifted, 0)


@inlined_kernel
def _filled(point: Xyzm, fill: tuple[float, float]) -> Xyzm:
    x, y, z, m = point
    return x, y, fill[0] if math.isnan(z) else z, fill[1] if math.isnan(m) else m


@inlined_kernel
def with_dimensions(call: Call, value: Span, dimensions: int, z: float, m: float) -> Span:
    """The value with just these dimensions. `z` and `m` stand in for missing ordinates."""
    if dimensions == 0 and POINT <= type_word(call, value) & ~HAS_SRID <= POLYGON:
        return value
    return rewritten(call, value, 0, HAS_Z | HAS_M, dimensions, _write_mapped, (_filled, (z, m)))


@inlined_kernel
def _write_reoriented(walk: Walk, end: int, word: int, winding: int) -> int:
    backwards = winding == 0
    if winding and walk.role >= POLYGON:
        backwards = clockwise_area(walk) * (-winding if walk.role == HOLE else winding) < 0
    stride = walk.stride
    step = -walk.stride if backwards else walk.stride
    address = walk.vertices + (walk.count - 1) * stride * backwards  # the last vertex if backwards, else the first
    for _ in range(walk.count):
        # Two copies of a constant size are two moves. They overlap if the vertex has fewer than four ordinates.
        copy_bytes(end, address, XY_BYTES)
        copy_bytes(end + stride - XY_BYTES, address + stride - XY_BYTES, XY_BYTES)
        end, address = end + stride, address + step
    return end


@inlined_kernel
def reoriented(call: Call, value: Span, winding: int) -> Span:
    """Orient the rings.

    With a `winding` of 1 shells run clockwise and holes counter-clockwise, and with -1 the opposite.

    A `winding` of 0 reverses every line and ring.
    """
    return rewritten(call, value, 0, 0, 0, _write_reoriented, winding)
