"""Geography as unit vectors joined by great-circle arcs, and its length, area and centroid on the unit sphere.

A ring encloses the smaller of the two regions that it bounds, whatever its winding. Products are taken of differences
between vectors, which keeps a shape of a few metres as accurate as a continent.
"""

import math

from coconino.geometry.shape import workspace
from coconino.geometry.vectors import Vector, cross, dot, minus, norm, plus, unit
from coconino.geometry.wkb import HOLE, LINE, POINT, POLYGON, Walk, count_vertices, next_path, start_walk, vertex
from coconino.native.call import Call, Span, fail, problem, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, local, records, size_of

TOUCHING = 1e-14  # radians, or 64 nm: degrees cannot be turned into vectors exactly

OFF_THE_GLOBE = problem("({x} {y}) is not on the globe. X must be the longitude and Y the latitude, in degrees.")
ANTIPODAL = problem("the edge to ({x} {y}) joins opposite points of the globe, so has no one course. Add a vertex.")


class Knot(Record):
    """A vertex, and the edge that starts at it."""

    x: float
    y: float
    z: float
    chord: float  # of the edge, or 0 if there is none
    edges_left: int  # in its path
    role: int


@inlined_kernel
def at(knots: Pointer[Knot], i: int) -> Vector:
    return knots[i].x, knots[i].y, knots[i].z


@kernel
def angle(a: Vector, b: Vector) -> float:
    return 2 * math.atan2(norm(minus(a, b)), norm(plus(a, b, 1.0)))


@kernel
def pole_of(a: Vector, b: Vector) -> Vector:
    """The unit normal to the left of the arc from `a` to `b`, or zero if they are equal."""
    return unit(cross(a, minus(b, a)))


@kernel
def in_degrees(a: Vector) -> tuple[float, float]:
    return math.degrees(math.atan2(a[1], a[0])), math.degrees(math.atan2(a[2], math.hypot(a[0], a[1])))


@kernel
def load(call: Call, value: Span, start: int) -> tuple[Pointer[Knot], int]:
    """Put a value's knots in scratch memory, after the first `start`. Returns all knots, and where the value's stop."""
    size = (start + count_vertices(call, value)) * size_of(Knot)
    knots = records(Knot, reserve(call, workspace(call).scratch, size))
    walk, stop = start_walk(local(Walk), value), start
    while next_path(call, walk):
        for i in range(walk.count):
            call.x, call.y = vertex(walk, i)
            if not (abs(call.y) <= 90 and abs(call.x) < math.inf):
                fail(call, OFF_THE_GLOBE)
            knot, lon, lat = knots[stop], math.radians(call.x), math.radians(call.y)
            knot.x, knot.y, knot.z = math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)
            knot.chord, knot.edges_left, knot.role = 0.0, walk.count - 1 - i, walk.role
            if i:
                knots[stop - 1].chord = norm(minus(at(knots, stop), at(knots, stop - 1)))
                if norm(plus(at(knots, stop), at(knots, stop - 1), 1.0)) < TOUCHING:
                    fail(call, ANTIPODAL)
            stop += 1
    return knots, stop


@kernel
def _ring_area(knots: Pointer[Knot], start: int) -> float:
    """The area of the smaller region, which is negative if that lies to the right of the ring."""
    # Triangles fan out from an apex. One at a vertex would often be exactly opposite another, as at the poles.
    apex, total = unit(plus(at(knots, start), at(knots, start + 1), 0.618)), 0.0
    for i in range(start, start + knots[start].edges_left):
        a, b = at(knots, i), at(knots, i + 1)
        volume = dot(apex, cross(minus(a, apex), minus(b, apex)))
        total += 2 * math.atan2(volume, dot(plus(a, apex, 1.0), plus(b, apex, 1.0)))
    return total if abs(total) <= 2 * math.pi else total - math.copysign(4 * math.pi, total)


@kernel
def area(call: Call, value: Span) -> float:
    knots, stop = load(call, value, 0)
    start, total = 0, 0.0
    while start < stop:
        if knots[start].role >= POLYGON and knots[start].edges_left:
            total += abs(_ring_area(knots, start)) * (-1.0 if knots[start].role == HOLE else 1.0)
        start += knots[start].edges_left + 1
    return total


@kernel
def length(call: Call, value: Span) -> float:
    knots, stop = load(call, value, 0)
    total = 0.0
    for i in range(stop):
        if knots[i].role == LINE and knots[i].edges_left:
            total += angle(at(knots, i), at(knots, i + 1))
    return total


@kernel
def _moment(knots: Pointer[Knot], stop: int, dimension: int) -> tuple[Vector, float]:
    """The integral of position over the parts of a dimension, and their size."""
    moment, size, start = (0.0, 0.0, 0.0), 0.0, 0
    while start < stop:
        role, edges = knots[start].role, knots[start].edges_left
        if dimension == 0:
            moment, size = plus(moment, at(knots, start), 1.0), size + 1
        elif role >= POINT + dimension and edges:
            enclosed = _ring_area(knots, start) if dimension == 2 else 0.0
            sign = -0.5 if (enclosed < 0) != (role == HOLE) else 0.5
            size += abs(enclosed)
            for i in range(start, start + edges):
                a, b = at(knots, i), at(knots, i + 1)
                if dimension == 2:
                    moment = plus(moment, pole_of(a, b), sign * angle(a, b))
                else:
                    moment, size = plus(moment, unit(plus(a, b, 1.0)), knots[i].chord), size + knots[i].chord
        start += edges + 1
    return moment, size


@kernel
def centroid(call: Call, value: Span) -> tuple[float, float]:
    """The centre of the parts of highest dimension, in degrees. Two NaNs if there are none, or they balance out."""
    knots, stop = load(call, value, 0)
    if stop == 1:
        walk = start_walk(local(Walk), value)
        next_path(call, walk)
        return vertex(walk, 0)
    for dimension in (2, 1, 0):
        moment, size = _moment(knots, stop, dimension)
        if size > 0:
            return in_degrees(moment) if norm(moment) > TOUCHING * size else (math.nan, math.nan)
    return math.nan, math.nan


@kernel
def bounding_cap(call: Call, value: Span) -> tuple[float, float, float]:
    """The longitude and latitude of a centre, which are NaN for an empty value, and an angle that reaches all of it."""
    knots, stop = load(call, value, 0)
    if stop == 0:
        return math.nan, math.nan, 0.0
    total, reach = (0.0, 0.0, 0.0), 0.0
    for i in range(stop):
        total = plus(total, at(knots, i), 1.0)
    centre = unit(total) if norm(total) > 0 else at(knots, 0)
    for i in range(stop):
        reach = max(reach, angle(centre, at(knots, i)))
    lon, lat = in_degrees(centre)
    return lon, lat, reach if reach < 1.5 else math.pi  # only a cap within a hemisphere holds its vertices' edges
