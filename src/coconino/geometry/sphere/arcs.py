"""Geography as unit vectors joined by great-circle arcs, and its length, area and centroid on the unit sphere.

A ring encloses the smaller of the two regions that it bounds, whatever its winding. Its area is the sum of the signed
spherical excesses of a fan of triangles. A latitude beyond 90 degrees is an error, and so is an edge between antipodes.

Products are taken of differences between vectors, which keeps a shape of a few metres as accurate as a continent.
"""

import math

from coconino.geometry.prepared import workspace
from coconino.geometry.vectors import Vector, cross, dot, minus, norm, plus, unit
from coconino.geometry.wkb import HOLE, LINE, POINT, POLYGON, Walk, count_vertices, next_path, start_walk, vertex
from coconino.native.call import Call, Span, error_code, fail, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, local, records, size_of

TOUCHING = 1e-14  # radians, or 64 nm: degrees cannot be turned into vectors exactly

OFF_THE_GLOBE = error_code("({x} {y}) is not on the globe. X must be the longitude and Y the latitude, in degrees.")
ANTIPODAL = error_code("the edge to ({x} {y}) joins opposite points of the globe, so has no one course. Add a vertex.")


class SphereVertex(Record):
    """A vertex, and the edge that starts at it."""

    x: float
    y: float
    z: float
    chord: float  # of the edge, or 0 if there is none
    edges_left: int  # in its path
    role: int


@inlined_kernel
def at(vertices: Pointer[SphereVertex], i: int) -> Vector:
    return vertices[i].x, vertices[i].y, vertices[i].z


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
def load(call: Call, value: Span, start: int) -> tuple[Pointer[SphereVertex], int]:
    """Put a value's vertices in scratch memory, from index `start`.

    Returns the whole array, and the index after them.
    """
    size = (start + count_vertices(call, value)) * size_of(SphereVertex)
    vertices = records(SphereVertex, reserve(call, workspace(call).scratch, size))
    walk, stop = start_walk(local(Walk), value), start
    while next_path(call, walk):
        for i in range(walk.count):
            call.x, call.y = vertex(walk, i)
            if not (abs(call.y) <= 90 and abs(call.x) < math.inf):
                fail(call, OFF_THE_GLOBE)
            current = vertices[stop]
            lon = math.radians(call.x)
            lat = math.radians(call.y)
            current.x, current.y = math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon)
            current.z = math.sin(lat)
            current.chord, current.edges_left, current.role = 0.0, walk.count - 1 - i, walk.role
            if i:
                vertices[stop - 1].chord = norm(minus(at(vertices, stop), at(vertices, stop - 1)))
                if norm(plus(at(vertices, stop), at(vertices, stop - 1), 1.0)) < TOUCHING:
                    fail(call, ANTIPODAL)
            stop += 1
    return vertices, stop


@kernel
def _ring_area(vertices: Pointer[SphereVertex], start: int) -> float:
    """The area of the smaller region, which is negative if that lies to the right of the ring."""
    # Triangles fan out from an apex. One at a vertex would often be exactly opposite another, as at the poles.
    apex = unit(plus(at(vertices, start), at(vertices, start + 1), 0.618))
    total = 0.0
    for i in range(start, start + vertices[start].edges_left):
        a, b = at(vertices, i), at(vertices, i + 1)
        volume = dot(apex, cross(minus(a, apex), minus(b, apex)))
        total += 2 * math.atan2(volume, dot(plus(a, apex, 1.0), plus(b, apex, 1.0)))
    return total if abs(total) <= 2 * math.pi else total - math.copysign(4 * math.pi, total)


@kernel
def area(call: Call, value: Span) -> float:
    vertices, stop = load(call, value, 0)
    start, total = 0, 0.0
    while start < stop:
        if vertices[start].role >= POLYGON and vertices[start].edges_left:
            total += abs(_ring_area(vertices, start)) * (-1.0 if vertices[start].role == HOLE else 1.0)
        start += vertices[start].edges_left + 1
    return total


@kernel
def length(call: Call, value: Span) -> float:
    vertices, stop = load(call, value, 0)
    total = 0.0
    for i in range(stop):
        if vertices[i].role == LINE and vertices[i].edges_left:
            total += angle(at(vertices, i), at(vertices, i + 1))
    return total


@kernel
def _moment(vertices: Pointer[SphereVertex], stop: int, dimension: int) -> tuple[Vector, float]:
    """The integral of position over the parts of a dimension, and their size."""
    moment, size, start = (0.0, 0.0, 0.0), 0.0, 0
    while start < stop:
        role, edges = vertices[start].role, vertices[start].edges_left
        if dimension == 0:
            moment = plus(moment, at(vertices, start), 1.0)
            size += 1
        elif role >= POINT + dimension and edges:
            enclosed = _ring_area(vertices, start) if dimension == 2 else 0.0
            sign = -0.5 if (enclosed < 0) != (role == HOLE) else 0.5
            size += abs(enclosed)
            for i in range(start, start + edges):
                a, b = at(vertices, i), at(vertices, i + 1)
                if dimension == 2:
                    moment = plus(moment, pole_of(a, b), sign * angle(a, b))
                else:
                    moment = plus(moment, unit(plus(a, b, 1.0)), vertices[i].chord)
                    size += vertices[i].chord
        start += edges + 1
    return moment, size


@kernel
def centroid(call: Call, value: Span) -> tuple[float, float]:
    """The centre of the parts of highest dimension, in degrees. Two NaNs if there are none, or they balance out."""
    vertices, stop = load(call, value, 0)
    if stop == 1:
        walk = start_walk(local(Walk), value)
        next_path(call, walk)
        return vertex(walk, 0)
    for dimension in (2, 1, 0):
        moment, size = _moment(vertices, stop, dimension)
        if size > 0:
            return in_degrees(moment) if norm(moment) > TOUCHING * size else (math.nan, math.nan)
    return math.nan, math.nan


@kernel
def bounding_cap(call: Call, value: Span) -> tuple[float, float, float]:
    """A spherical cap around the value: its centre's longitude and latitude (NaN if it is empty), and its angle."""
    vertices, stop = load(call, value, 0)
    if stop == 0:
        return math.nan, math.nan, 0.0
    total, reach = (0.0, 0.0, 0.0), 0.0
    for i in range(stop):
        total = plus(total, at(vertices, i), 1.0)
    centre = unit(total) if norm(total) > 0 else at(vertices, 0)
    for i in range(stop):
        reach = max(reach, angle(centre, at(vertices, i)))
    lon, lat = in_degrees(centre)
    return lon, lat, reach if reach < 1.5 else math.pi  # only a cap within a hemisphere holds its vertices' edges
