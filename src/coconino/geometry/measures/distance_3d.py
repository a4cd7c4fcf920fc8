"""The least distance in three dimensions, by trying every pair of edges, and every vertex and edge against every face.

A missing Z is 0. A polygon is a flat face in the mean plane of its shell, whose normal is Newell's. A polygon with no
area is only its edges.
"""

import math

from coconino.geometry.measures.distance import distance
from coconino.geometry.prepared import prepare_pair
from coconino.geometry.rewriting import xyzm
from coconino.geometry.scaling import largest_ordinate, safe_scale, scaled_copy
from coconino.geometry.vectors import Vector, cross, dot, minus, plus
from coconino.geometry.wkb import HAS_Z, HOLE, POLYGON, Walk, next_path, start_walk, type_word
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import address_of, greatest, least, local, records


@inlined_kernel
def _xyz(walk: Walk, i: int) -> Vector:
    x, y, z, _ = xyzm(walk, i)
    return x, y, 0.0 if math.isnan(z) else z


@inlined_kernel
def _clamped(share: float) -> float:
    """Into [0, 1]. NaN, which comes of an edge of no length or of parallel edges, gives 0."""
    return least(greatest(share, 0.0), 1.0)


@kernel
def _between_edges(p: Vector, p_end: Vector, q: Vector, q_end: Vector) -> float:
    """The squared distance between two edges: the nearest points of their whole lines, clamped to each edge in turn."""
    u, v, w = minus(p_end, p), minus(q_end, q), minus(q, p)
    normal = cross(u, v)
    s = _clamped(dot(cross(w, v), normal) / dot(normal, normal))
    t = _clamped((s * dot(u, v) - dot(w, v)) / dot(v, v))
    s = _clamped((t * dot(u, v) + dot(w, u)) / dot(u, u))
    gap = plus(plus(w, v, t), u, -s)
    return dot(gap, gap)


@kernel
def _between_paths(a: Walk, b: Walk) -> float:
    best = math.inf
    for i in range(min(1, a.count - 1), a.count):  # a point is an edge from itself to itself
        p, p_end = _xyz(a, max(i - 1, 0)), _xyz(a, i)
        for j in range(min(1, b.count - 1), b.count):
            best = least(best, _between_edges(p, p_end, _xyz(b, max(j - 1, 0)), _xyz(b, j)))
    return math.sqrt(best)


@kernel
def _is_over_face(call: Call, shell: Walk, normal: Vector, point: Vector) -> bool:
    """Whether a point is inside the polygon whose shell the walk is at, seen along the normal, by the even-odd rule."""
    right = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < abs(normal[1]) else (0.0, 1.0, 0.0))
    up, ring, inside = cross(normal, right), local(Walk), False
    records(Walk, address_of(ring))[0] = shell
    while True:
        for i in range(1, ring.count):
            a = minus(_xyz(ring, i - 1), point)
            b = minus(_xyz(ring, i), point)
            ax, ay, bx, by = dot(a, right), dot(a, up), dot(b, right), dot(b, up)
            if (ay > 0) != (by > 0) and ax - ay * (bx - ax) / (by - ay) > 0:
                inside = not inside
        if not next_path(call, ring) or ring.role != HOLE:
            return inside


@kernel
def _to_face(call: Call, shell: Walk, other: Span, best: float) -> float:
    """The least of `best` and the distance to the inside of a polygon, from a vertex above it or an edge through it."""
    first = _xyz(shell, 0)
    normal = (0.0, 0.0, 0.0)
    offsets = (0.0, 0.0, 0.0)
    for i in range(1, shell.count):
        corner = minus(_xyz(shell, i), first)
        normal = plus(normal, cross(minus(_xyz(shell, i - 1), first), corner), 1.0)
        offsets = plus(offsets, corner, 1.0)
    centre = plus(first, offsets, 1 / (shell.count - 1))
    size = math.sqrt(dot(normal, normal))
    walk = start_walk(local(Walk), other)
    while size > 0 and next_path(call, walk):
        previous, previous_height = first, 0.0
        for i in range(walk.count):
            point = _xyz(walk, i)
            height = dot(minus(point, centre), normal) / size
            if abs(height) < best and _is_over_face(call, shell, normal, point):
                best = abs(height)
            if height * previous_height < 0:
                crossing = plus(previous, minus(point, previous), previous_height / (previous_height - height))
                if _is_over_face(call, shell, normal, crossing):
                    return 0.0
            previous, previous_height = point, height
    return best


@kernel
def _to_faces(call: Call, faces: Span, other: Span, best: float) -> float:
    walk = start_walk(local(Walk), faces)
    while best > 0 and next_path(call, walk):
        if walk.role == POLYGON:
            best = _to_face(call, walk, other, best)
    return best


@kernel
def least_distance_3d(call: Call, a: Span, b: Span, limit: float, needs_both: bool) -> float:
    """The distance, or NaN if either geometry is empty. Above `limit`, the result is only some number above `limit`.

    The distance is planar if neither has Z or, with `needs_both`, if either has none. Rounding never makes it less than
    the planar distance, which joins search by.
    """
    first, second = prepare_pair(call, a, b)
    if first.run_count == 0 or second.run_count == 0:
        return math.nan
    planar = distance(first, second)
    a_word = type_word(call, a)
    b_word = type_word(call, b)
    if planar > limit or not (a_word & b_word if needs_both else a_word | b_word) & HAS_Z:
        return planar
    scale = safe_scale(greatest(largest_ordinate(call, a, True), largest_ordinate(call, b, True)))
    if scale != 1:
        a, b = scaled_copy(call, a, scale), scaled_copy(call, b, scale)
    in_a = start_walk(local(Walk), a)
    in_b = local(Walk)
    best = math.inf
    while best > planar * scale and next_path(call, in_a):
        start_walk(in_b, b)
        while next_path(call, in_b):
            best = least(best, _between_paths(in_a, in_b))
    return greatest(planar, _to_faces(call, b, a, _to_faces(call, a, b, best)) / scale)
