"""The least distance between two geographies, and whether one lies within the other, by trying every pair of edges.

The distance is an angle. It is 0 if edges cross, if they come within TOUCHING, or if a path starts inside a polygon of
the other geography. The arithmetic is floating point, so containment is UNDECIDED wherever paths meet. An empty
geography has a distance of NaN, and neither contains nor is contained.
"""

import math

from coconino.geometry.sphere.arcs import TOUCHING, SphereVertex, angle, at, load, pole_of
from coconino.geometry.vectors import Vector, cross, dot, minus, norm
from coconino.geometry.wkb import COLLECTION, HOLE, POINT, POLYGON, TYPE_MASK, type_word
from coconino.native.call import Call, Span
from coconino.native.linking import kernel
from coconino.native.memory import Pointer

NO, YES, UNDECIDED = range(3)


@kernel
def _in_ring(vertices: Pointer[SphereVertex], start: int, point: Vector) -> bool:
    """Whether a point is in the smaller region that a ring bounds.

    Triangles from the point's antipode add up to the region without the point, so this tests if that is the larger.
    """
    half_area = 0.0
    for i in range(start, start + vertices[start].edges_left):
        a = minus(at(vertices, i), point)
        b = minus(at(vertices, i + 1), point)
        half_area += math.atan2(dot(point, cross(a, b)), dot(a, b))
    return abs(half_area) > math.pi


@kernel
def _in_polygons(vertices: Pointer[SphereVertex], start: int, stop: int, point: Vector) -> bool:
    inside = False
    while start < stop:
        if vertices[start].role == POLYGON and inside:
            break
        if vertices[start].role == POLYGON:
            inside = _in_ring(vertices, start, point)
        elif vertices[start].role == HOLE and inside:
            inside = not _in_ring(vertices, start, point)
        start += vertices[start].edges_left + 1
    return inside


@kernel
def _paths_inside(
    vertices: Pointer[SphereVertex], inner: tuple[int, int], outer: tuple[int, int], role: int
) -> tuple[int, int]:
    """How many paths of at least this role start inside the outer value's polygons, and how many outside."""
    start, inside, outside = inner[0], 0, 0
    while start < inner[1]:
        if vertices[start].role >= role:
            held = _in_polygons(vertices, outer[0], outer[1], at(vertices, start))
            inside, outside = inside + held, outside + (not held)
        start += vertices[start].edges_left + 1
    return inside, outside


@kernel
def _to_edge(point: Vector, vertices: Pointer[SphereVertex], i: int) -> float:
    """The angle from a point to edge i if that is nearest between its ends, and otherwise to vertex i."""
    a = at(vertices, i)
    if vertices[i].chord > 0:
        b = at(vertices, i + 1)
        pole = pole_of(a, b)
        if dot(cross(pole, a), minus(point, a)) > 0 and dot(cross(b, pole), minus(point, b)) > 0:
            return math.atan2(abs(dot(pole, minus(point, a))), norm(cross(pole, point)))
    return angle(point, a)


@kernel
def _passage(a: Vector, b: Vector, c: Vector, d: Vector) -> int:
    """1 if the arc from `c` to `d` passes clearly from the right of `a` to `b` to its left, -1 if back, and else 0."""
    pole = pole_of(a, b)
    before, after = dot(pole, minus(c, a)), dot(pole, minus(d, a))
    if min(before, after) > -TOUCHING / 2 or max(before, after) < TOUCHING / 2:
        return 0
    return 1 if after > 0 else -1


@kernel
def _between_paths(vertices: Pointer[SphereVertex], middle: int, stop: int) -> float:
    """The least angle between the points and edges before `middle`, and those from there on."""
    least, chord = math.pi, 2.1
    for i in range(middle):
        for j in range(middle, stop):
            a, c = at(vertices, i), at(vertices, j)
            if norm(minus(a, c)) - vertices[i].chord - vertices[j].chord > chord:
                continue
            if vertices[i].chord > 0 and vertices[j].chord > 0:
                b, d = at(vertices, i + 1), at(vertices, j + 1)
                if _passage(a, b, c, d) * _passage(c, d, a, b) < 0:  # equal signs mean that they pass at antipodes
                    return 0.0
            least = min(least, _to_edge(a, vertices, j), _to_edge(c, vertices, i))
            if least <= TOUCHING:
                return 0.0
            chord = 2 * math.sin(least / 2) + TOUCHING
    return least


@kernel
def least_angle(call: Call, a: Span, b: Span) -> float:
    """The distance in radians, or NaN if either is empty."""
    middle = load(call, a, 0)[1]
    vertices, stop = load(call, b, middle)
    if middle == 0 or stop == middle:
        return math.nan
    first, second = (0, middle), (middle, stop)
    if _paths_inside(vertices, first, second, POINT)[0] or _paths_inside(vertices, second, first, POINT)[0]:
        return 0.0
    return _between_paths(vertices, middle, stop)


@kernel
def containment(call: Call, a: Span, b: Span) -> int:
    """Whether `a` contains `b`: NO, YES, or UNDECIDED if their paths meet or the polygons of `a` may overlap."""
    middle = load(call, a, 0)[1]
    vertices, stop = load(call, b, middle)
    if middle == 0 or stop == middle:
        return NO
    if _between_paths(vertices, middle, stop) == 0:
        return UNDECIDED
    first, second = (0, middle), (middle, stop)
    if _paths_inside(vertices, second, first, POINT)[1]:
        return NO
    if _paths_inside(vertices, first, second, POLYGON)[0] == 0:
        return YES
    return UNDECIDED if type_word(call, a) & TYPE_MASK == COLLECTION else NO
