"""The bounds of a geometry, the geometries made from bounds, and box values.

Bounds skip NaN ordinates, and are NaN for an empty geometry. A box value is the doubles of its lower corner, and then
those of its upper corner.
"""

import math

from coconino.geometry.boxes import Node, set_box
from coconino.geometry.wkb import (
    COUNT_BYTES,
    HAS_M,
    HAS_Z,
    LINE,
    POLYGON,
    SRID_PREFIX_BYTES,
    XY_BYTES,
    XYZ_BYTES,
    Walk,
    is_plain_point,
    make_point,
    next_path,
    plain_xy,
    start_walk,
    up_to,
    vertex_size,
    write_count,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, doubles, greatest, least, local, widen_box

Z, M = 2, 3  # axes, after X and Y
_BEFORE_CORNERS = SRID_PREFIX_BYTES + COUNT_BYTES  # the bytes before a rectangle's five vertices

NAN_BOUND = error_code("a bound is NaN, so there is no rectangle. Filter out such rows with isnan.")
NOT_A_BOX = error_code("the bytes are not a box value. Make one with ST_Box2D or ST_Box3D.")


@inlined_kernel
def ordinate(address: int, word: int, axis: int) -> float:
    """One ordinate of the vertex at `address`, or NaN if the dimensions in `word` lack it."""
    if (axis == Z and not word & HAS_Z) or (axis == M and not word & HAS_M):
        return math.nan
    return doubles(address)[vertex_size(word) // 8 - 1 if axis == M else axis]


@kernel
def ordinate_range(call: Call, value: Span, axis: int, missing: float) -> tuple[float, float]:
    """The least and greatest ordinate, with `missing` in place of an absent one. NaN if there are none."""
    walk = start_walk(local(Walk), value)
    low = math.nan
    high = math.nan
    while next_path(call, walk):
        for i in range(walk.count):
            found = ordinate(walk.vertices + i * walk.stride, walk.word, axis)
            found = found if found == found else missing
            low, high = least(low, found), greatest(high, found)
    return low, high


@inlined_kernel
def planar_bounds(call: Call, value: Span) -> tuple[float, float, float, float]:
    """xmin, ymin, xmax and ymax, which are NaN for an empty geometry."""
    if is_plain_point(value):
        xy = doubles(plain_xy(value))
        return xy[0], xy[1], xy[0], xy[1]
    walk, box = start_walk(local(Walk), value), local(Node)
    set_box(box, math.inf, math.inf, -math.inf, -math.inf)
    while next_path(call, walk):
        for i in range(walk.count):
            widen_box(box, walk.vertices + i * walk.stride)
    if box.xmin > box.xmax or box.ymin > box.ymax:
        return math.nan, math.nan, math.nan, math.nan
    return box.xmin, box.ymin, box.xmax, box.ymax


@inlined_kernel
def _write_corner(address: int, x: float, y: float, z: float) -> int:
    end = write_xy(address, x, y)
    if z != z:
        return end
    doubles(end)[0] = z
    return end + 8


@kernel
def outline(
    call: Call, geometry_type: int, low: tuple[float, float, float], high: tuple[float, float, float], srid: int
) -> Span:
    """The diagonal LINE or the clockwise POLYGON between two corners. The result has Z if both corners have one."""
    (xmin, ymin, zmin), (xmax, ymax, zmax) = low, high
    if math.isnan(xmin) or math.isnan(ymin) or math.isnan(xmax) or math.isnan(ymax):
        fail(call, NAN_BOUND)
    has_z = zmin == zmin and zmax == zmax
    if not has_z:
        zmin = zmax = math.nan
    room = emit(call, _BEFORE_CORNERS + 5 * (XYZ_BYTES if has_z else XY_BYTES))
    end = write_header(room.address, geometry_type | HAS_Z if has_z else geometry_type, srid)
    if geometry_type == LINE:
        end = _write_corner(write_count(end, 2), xmin, ymin, zmin)
        return up_to(room, _write_corner(end, xmax, ymax, zmax))
    end = write_count(write_count(end, 1), 5)
    end = _write_corner(_write_corner(end, xmin, ymin, zmin), xmin, ymax, zmin)
    end = _write_corner(_write_corner(end, xmax, ymax, zmax), xmax, ymin, zmax)
    return up_to(room, _write_corner(end, xmin, ymin, zmin))


@inlined_kernel
def rectangle(call: Call, xmin: float, ymin: float, xmax: float, ymax: float, srid: int) -> Span:
    return outline(call, POLYGON, (xmin, ymin, math.nan), (xmax, ymax, math.nan), srid)


@inlined_kernel
def envelope_of(call: Call, xmin: float, ymin: float, xmax: float, ymax: float, srid: int) -> Span:
    """A rectangle, or the point or line that it collapses to."""
    if xmin == xmax and ymin == ymax:
        return make_point(call, xmin, ymin, srid)
    geometry_type = LINE if xmin == xmax or ymin == ymax else POLYGON
    return outline(call, geometry_type, (xmin, ymin, math.nan), (xmax, ymax, math.nan), srid)


@inlined_kernel
def box_ordinates(call: Call, box: Span, axes: int) -> Pointer[float]:
    """A box value's least ordinate on each axis, and then its greatest."""
    if box.length != 16 * axes:
        fail(call, NOT_A_BOX)
    return doubles(box.address)


@inlined_kernel
def make_box(call: Call, ordinates: tuple[float, ...]) -> Span:
    box = emit(call, 8 * len(ordinates))
    for i in range(len(ordinates)):
        doubles(box.address)[i] = ordinates[i]
    return box
