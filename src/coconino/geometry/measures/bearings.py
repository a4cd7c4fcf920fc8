"""Directions between vertices, and the two vertices that are farthest apart."""

import math

from coconino.geometry.prepared import bounds, prepare_pair
from coconino.geometry.rewriting import EMPTY_XYZM, Xyzm, xyzm
from coconino.geometry.vectors import hypotenuse
from coconino.geometry.wkb import (
    LINE,
    TYPE_MASK,
    Walk,
    is_plain_point,
    next_path,
    plain_xy,
    point_ordinates,
    start_walk,
    type_word,
    vertex,
)
from coconino.native.call import Call, Span, error_code, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, greatest, local

Xy = tuple[float, float]

NO_VERTEX = error_code("a geometry is empty. Leave such rows out with NOT ST_IsEmpty.")
NOT_A_POINT = error_code("an argument that must be a point is empty or of another type. ST_Centroid gives a point.")
NOT_A_LINE = error_code("with two arguments, both must be LineStrings that are not empty.")


@inlined_kernel
def first_xy(call: Call, value: Span) -> Xy:
    if is_plain_point(value) and not math.isnan(doubles(plain_xy(value))[0]):
        return doubles(plain_xy(value))[0], doubles(plain_xy(value))[1]
    walk = start_walk(local(Walk), value)
    if not next_path(call, walk):
        fail(call, NO_VERTEX)
    return vertex(walk, 0)


@kernel
def point_xy(call: Call, value: Span) -> Xy:
    ordinates = point_ordinates(call, value)
    if ordinates == 0:
        fail(call, NOT_A_POINT)
    return doubles(ordinates)[0], doubles(ordinates)[1]


@inlined_kernel
def bearing(start: Xy, end: Xy) -> float:
    """Radians clockwise from north, from -pi to pi. NaN if the two points are the same."""
    return math.nan if start == end else math.atan2(end[0] - start[0], end[1] - start[1])


@kernel
def line_bearing(call: Call, line: Span) -> float:
    walk = start_walk(local(Walk), line)
    if type_word(call, line) & TYPE_MASK != LINE or not next_path(call, walk):
        fail(call, NOT_A_LINE)
    return bearing(vertex(walk, 0), vertex(walk, walk.count - 1))


@inlined_kernel
def within_a_turn(angle: float) -> float | None:
    """Bring an angle between -2 pi and 2 pi into [0, 2 pi). None for NaN."""
    if math.isnan(angle):
        return None
    angle += 2 * math.pi if angle < 0 else 0.0
    return angle if angle < 2 * math.pi else 0.0


@kernel
def farthest_pair(call: Call, a: Span, b: Span) -> tuple[float, Xyzm, Xyzm]:
    """The greatest distance from a vertex of `a` to one of `b`, and the first such pair.

    It is -1 if either is empty.
    """
    first, second = prepare_pair(call, a, b)
    best, start, end = -1.0, EMPTY_XYZM, EMPTY_XYZM
    if first.run_count == 0 or second.run_count == 0:
        return best, start, end
    box = bounds(second)
    in_a = start_walk(local(Walk), a)
    in_b = local(Walk)
    while next_path(call, in_a):
        for i in range(in_a.count):
            x, y = vertex(in_a, i)
            if hypotenuse(greatest(x - box.xmin, box.xmax - x), greatest(y - box.ymin, box.ymax - y)) <= best:
                continue
            start_walk(in_b, b)
            while next_path(call, in_b):
                for j in range(in_b.count):
                    apart = hypotenuse(x - vertex(in_b, j)[0], y - vertex(in_b, j)[1])
                    if apart > best:
                        best = apart
                        start = xyzm(in_a, i)
                        end = xyzm(in_b, j)
    return best, start, end
