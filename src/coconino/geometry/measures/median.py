"""The geometric median of points, by Weiszfeld's iteration with Vardi and Zhang's step for an estimate on a point.

The iteration starts at the mean, and stops at a step no longer than the tolerance. Z counts where a point has one, and
M is dropped. No points give an empty point, and any type but a Point or MultiPoint is an error.
"""

import math

from coconino.geometry.wkb import (
    HAS_Z,
    MULTIPOINT,
    POINT,
    SRID_HEADER_BYTES,
    TYPE_MASK,
    XYZ_BYTES,
    Walk,
    make_point,
    next_path,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import kernel
from coconino.native.memory import doubles, local

_MOST_STEPS = 1_000_000  # rounding can keep the last digit moving for ever
NOT_POINTS = error_code("it takes a point or a multipoint. Get a geometry's vertices with ST_Points.")
NOT_CONVERGED = error_code("the median still moved by {x} in the last step. Raise maxIter or the tolerance.")


@kernel
def _sum_of_pulls(
    call: Call, value: Span, x: float, y: float, z: float, weighted: bool
) -> tuple[float, float, float, float, int]:
    """The weighted sum of the vectors from (x, y, z) to the points, the total weight, and how many points are at it.

    A weight is 1 over the distance if `weighted`, and otherwise 1.
    """
    walk = start_walk(local(Walk), value)
    sum_x, sum_y, sum_z, total, hits = 0.0, 0.0, 0.0, 0.0, 0
    while next_path(call, walk):
        dx, dy = vertex(walk, 0)
        dx -= x
        dy -= y
        dz = doubles(walk.vertices)[2] - z if walk.word & HAS_Z else 0.0
        dz = 0.0 if math.isnan(dz) else dz
        distance = math.sqrt(dx * dx + dy * dy + dz * dz) if weighted else 1.0
        if distance == 0:
            hits += 1
        else:
            sum_x, sum_y, sum_z = sum_x + dx / distance, sum_y + dy / distance, sum_z + dz / distance
            total += 1 / distance
    return sum_x, sum_y, sum_z, total, hits


@kernel
def geometric_median(call: Call, value: Span, tolerance: float, steps: int, must_converge: bool) -> Span:
    word = type_word(call, value)
    srid = srid_of(call, value)
    steps = min(steps, _MOST_STEPS)
    if word & TYPE_MASK not in (POINT, MULTIPOINT):
        fail(call, NOT_POINTS)
    x, y, z, count, _ = _sum_of_pulls(call, value, 0.0, 0.0, 0.0, False)
    if count == 0:
        return make_point(call, math.nan, math.nan, srid)
    x, y, z, moved = x / count, y / count, z / count, math.inf
    while steps > 0 and moved > tolerance and moved > 0:
        dx, dy, dz, total, hits = _sum_of_pulls(call, value, x, y, z, True)
        force = math.sqrt(dx * dx + dy * dy + dz * dz)
        scale = (1 - hits / force) / total if force > hits and total > 0 else 0.0
        x += dx * scale
        y += dy * scale
        z += dz * scale
        moved = force * scale
        steps -= 1
    if must_converge and moved > tolerance:
        call.x = moved
        fail(call, NOT_CONVERGED)
    room = emit(call, SRID_HEADER_BYTES + XYZ_BYTES)
    end = write_xy(write_header(room.address, POINT | (word & HAS_Z), srid), x, y)
    doubles(end)[0] = z
    return up_to(room, end + 8 if word & HAS_Z else end)
