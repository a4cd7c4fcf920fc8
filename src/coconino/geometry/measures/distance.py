"""The least planar distance between two prepared geometries, by branch and bound on their two trees.

The distance is 0 if they intersect, as when one lies inside a polygon of the other. Otherwise it is the least from a
vertex of either to an edge of the other, by GEOS's formula, or by a slower one where squares would overflow or vanish.
It is never less than the distance between their boxes, so an index that prunes by boxes changes no answer.

Only `is_within_distance` takes an empty geometry, and gives false.
"""

import math

from coconino.geometry.boxes import STACK_DEPTH, Node, gap, overlaps
from coconino.geometry.predicates.contact import opens_first
from coconino.geometry.predicates.relations import intersects
from coconino.geometry.prepared import PreparedGeometry, Run, bounds, is_point, run_vertex
from coconino.geometry.vectors import hypotenuse
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import greatest, integers, least, stack_words

_SLACK = 1 + 1e-9  # far more than rounding, so that comparing squares rules out no nearer edge


@kernel
def _quarter(ordinate: float) -> float:
    """A quarter of an ordinate, with infinity made finite, so that the difference of two never overflows."""
    return math.copysign(2.0**1022, ordinate) if math.isinf(ordinate) else ordinate / 4


@inlined_kernel
def _outside(ordinate: float, start: float, end: float) -> float:
    """How far an ordinate lies outside the range between two others."""
    return greatest(greatest(least(start, end) - ordinate, ordinate - greatest(start, end)), 0.0)


@kernel
def _without_squares(points: Run, edges: Run) -> float:
    """As `_vertices_to_edges`, for ordinates whose products would overflow or vanish."""
    best = math.inf
    for i in range(points.count):
        x, y = run_vertex(points, i)
        bx, by = run_vertex(edges, 0)
        for j in range(edges.count):
            ax, ay = bx, by
            bx, by = run_vertex(edges, j)
            best = least(best, hypotenuse(x - bx if x != bx else 0.0, y - by if y != by else 0.0))
            dx, dy = _quarter(bx) - _quarter(ax), _quarter(by) - _quarter(ay)
            px = _quarter(x) - _quarter(ax)
            py = _quarter(y) - _quarter(ay)
            length = hypotenuse(dx, dy)
            if 0 < px * (dx / length) + py * (dy / length) < length:
                across = 4 * abs(px * (dy / length) - py * (dx / length))
                best = least(best, greatest(across, hypotenuse(_outside(x, ax, bx), _outside(y, ay, by))))
    return best


@kernel
def _vertices_to_edges(points: Run, edges: Run, box: Node, best: float, enough: float) -> float:
    """The least of `best` and the distances to some edges in a box. It stops at one that is within `enough`."""
    longest = 0.0
    for i in range(points.count):
        x, y = run_vertex(points, i)
        gap_x = _outside(x, box.xmin, box.xmax)
        gap_y = _outside(y, box.ymin, box.ymax)
        to_beat = best * best * _SLACK
        if gap_x * gap_x + gap_y * gap_y > to_beat:
            continue
        bx, by = run_vertex(edges, 0)
        nearest_vertex = (x - bx) * (x - bx) + (y - by) * (y - by)
        for j in range(1, edges.count):
            ax, ay = bx, by
            bx, by = run_vertex(edges, j)
            nearest_vertex = least(nearest_vertex, (x - bx) * (x - bx) + (y - by) * (y - by))
            dx, dy = bx - ax, by - ay
            along = (x - ax) * dx + (y - ay) * dy
            squared = dx * dx + dy * dy
            longest = greatest(longest, squared)
            side = (ay - y) * dx - (ax - x) * dy
            if (least(along, squared - along) > 0) & (side * side <= to_beat * squared):
                across = abs(side / squared) * math.sqrt(squared)  # GEOS's formula
                # Rounding must not put an edge nearer than its box, or pruning by boxes would change answers.
                gap_x, gap_y = _outside(x, ax, bx), _outside(y, ay, by)
                best = least(best, greatest(across, math.sqrt(gap_x * gap_x + gap_y * gap_y)))
        best = least(best, math.sqrt(nearest_vertex))
        if best <= enough:
            break
    return best if 1e-120 < best < 1e120 and longest < 1e240 else _without_squares(points, edges)


@inlined_kernel
def _between_runs(a: PreparedGeometry, i: int, b: PreparedGeometry, j: int, best: float, enough: float) -> float:
    first, second = a.runs[i], b.runs[j]
    if first.count > 1:
        best = least(best, _vertices_to_edges(second, first, a.nodes[i], best, enough))
        if second.count == 1 or best <= enough:
            return best
    return least(best, _vertices_to_edges(first, second, b.nodes[j], best, enough))


@kernel
def _between_edges(a: PreparedGeometry, b: PreparedGeometry, limit: float, enough: float) -> float:
    stack = integers(stack_words(STACK_DEPTH))
    top = 2
    best = math.inf
    stack[0], stack[1] = a.root, b.root
    while top and best > enough:
        top -= 2
        i, j = stack[top], stack[top + 1]
        in_a, in_b = a.nodes[i], b.nodes[j]
        if gap(in_a, in_b) > least(best, limit):
            continue
        if in_a.count == 0 and in_b.count == 0:
            best = _between_runs(a, i, b, j, best, enough)
            continue
        into_a = opens_first(in_a, in_b)
        opened = in_a if into_a else in_b
        nearest, nearest_gap = top, math.inf
        for child in range(opened.first, opened.first + opened.count):
            stack[top], stack[top + 1] = child if into_a else i, j if into_a else child
            child_gap = gap(a.nodes[stack[top]], b.nodes[stack[top + 1]])
            if child_gap < nearest_gap:
                nearest, nearest_gap = top, child_gap
            top += 2
        moved = 0 if into_a else 1  # the nearest child goes on top, to be searched first
        stack[nearest + moved], stack[top - 2 + moved] = stack[top - 2 + moved], stack[nearest + moved]
    return best


@inlined_kernel
def distance_up_to(a: PreparedGeometry, b: PreparedGeometry, limit: float, enough: float) -> float:
    """The distance between geometries that are not empty, with two ways to stop early.

    If the distance is above `limit`, the result is only some number above `limit`. If it is at most `enough`, the
    result is only some number that is at most `enough`.
    """
    if is_point(a) and is_point(b):
        return gap(bounds(a), bounds(b))
    are_short = a.run_count == 1 and b.run_count == 1
    # Between short lines, a vertex that is near enough is found sooner than a crossing.
    edges_first = are_short and enough > 0 and a.dimension == 1 and b.dimension == 1
    if not edges_first and overlaps(bounds(a), bounds(b)) and intersects(a, b):
        return 0.0
    found = _between_runs(a, 0, b, 0, math.inf, enough) if are_short else _between_edges(a, b, limit, enough)
    return 0.0 if edges_first and found > enough and intersects(a, b) else found


@inlined_kernel
def distance(a: PreparedGeometry, b: PreparedGeometry) -> float:
    return distance_up_to(a, b, math.inf, 0.0)


@inlined_kernel
def is_within_distance(a: PreparedGeometry, b: PreparedGeometry, limit: float) -> bool:
    if a.run_count == 0 or b.run_count == 0 or not gap(bounds(a), bounds(b)) <= limit:
        return False
    return limit == math.inf or distance_up_to(a, b, limit, limit) <= limit
