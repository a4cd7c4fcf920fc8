"""Directions between vertices, and the two vertices that are farthest apart."""

import math

from coconino.geometry.rewriting import NOWHERE, Xyzm, xyzm
from coconino.geometry.shape import bounds, prepare_pair
from coconino.geometry.vectors import hypotenuse
from coconino.geometry.wkb import (
    KIND,
    LINE,
    Walk,
    is_plain_point,
    next_path,
    plain_xy,
    point_ordinates,
    start_walk,
    type_word,
    vertex,
)
from coconino.native.call import Call, Span, fail, problem
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, greatest, local

Xy = tuple[float, float]

NO_VERTEX = problem("a geometry is empty. Leave such rows out with NOT ST_IsEmpty.")
NOT_A_POINT = problem("an argument that must be a point is empty or of another type. ST_Centroid gives a point.")
NOT_A_LINE = problem("with two arguments, both must be LineStrings that are not empty.")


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
    """Radians clockwise from north, from -pi to pi. NaN if the places are the same."""
    return math.nan if start == end else math.atan2(end[0] - start[0], end[1] - start[1])


@kernel
def line_bearing(call: Call, line: Span) -> float:
    walk = start_walk(local(Walk), line)
    if type_word(call, line) & KIND != LINE or not next_path(call, walk):
        fail(call, NOT_A_LINE)
    return bearing(vertex(walk, 0), vertex(walk, walk.count - 1))


@inlined_kernel
def within_a_turn(angle: float) -> float | None:
    """An angle of less than a turn either way, in [0, 2 pi). None for NaN."""
    if math.isnan(angle):
        return None
    angle += 2 * math.pi if angle < 0 else 0.0
    return angle if angle < 2 * math.pi else 0.0


@kernel
def farthest_pair(call: Call, a: Span, b: Span) -> tuple[float, Xyzm, Xyzm]:
    """The greatest distance from a vertex of `a` to one of `b`, or -1, and the first such pair."""
    first, second = prepare_pair(call, a, b)
    best, start, end = -1.0, NOWHERE, NOWHERE
    if first.run_count == 0 or second.run_count == 0:
        return best, start, end
    box, in_a, in_b = bounds(second), start_walk(local(Walk), a), local(Walk)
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
                        best, start, end = apart, xyzm(in_a, i), xyzm(in_b, j)
    return best, start, end
