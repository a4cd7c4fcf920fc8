"""The least planar distance between two shapes."""

import math

from coconino.geometry.boxes import STACK_DEPTH, gap, overlaps
from coconino.geometry.contact import opens_first
from coconino.geometry.relations import intersects
from coconino.geometry.shape import Run, Shape, bounds, is_point, run_vertex
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import greatest, integers, least, stack_words


@kernel
def _vertices_to_edges(points: Run, edges: Run, best: float) -> float:
    for i in range(points.count):
        x, y = run_vertex(points, i)
        bx, by = run_vertex(edges, 0)
        nearest_vertex = (x - bx) * (x - bx) + (y - by) * (y - by)
        for j in range(1, edges.count):
            ax, ay = bx, by
            bx, by = run_vertex(edges, j)
            nearest_vertex = least(nearest_vertex, (x - bx) * (x - bx) + (y - by) * (y - by))
            dx, dy = bx - ax, by - ay
            along, squared = (x - ax) * dx + (y - ay) * dy, dx * dx + dy * dy
            if 0 < along < squared:
                across = abs(((ay - y) * dx - (ax - x) * dy) / squared) * math.sqrt(squared)  # GEOS's formula
                # Rounding must not put an edge nearer than its box, or pruning by boxes would change answers.
                gap_x = greatest(greatest(least(ax, bx) - x, x - greatest(ax, bx)), 0.0)
                gap_y = greatest(greatest(least(ay, by) - y, y - greatest(ay, by)), 0.0)
                best = least(best, greatest(across, math.sqrt(gap_x * gap_x + gap_y * gap_y)))
        best = least(best, math.sqrt(nearest_vertex))
    return best


@inlined_kernel
def _between_runs(a: Run, b: Run, best: float) -> float:
    if a.count == 1:
        return _vertices_to_edges(a, b, best)
    best = _vertices_to_edges(b, a, best)
    return _vertices_to_edges(a, b, best) if b.count > 1 else best


@kernel
def _between_edges(a: Shape, b: Shape, limit: float, enough: float) -> float:
    stack, top, best = integers(stack_words(STACK_DEPTH)), 2, math.inf
    stack[0], stack[1] = a.root, b.root
    while top and best > enough:
        top -= 2
        i, j = stack[top], stack[top + 1]
        in_a, in_b = a.nodes[i], b.nodes[j]
        if gap(in_a, in_b) > least(best, limit):
            continue
        if in_a.count == 0 and in_b.count == 0:
            best = _between_runs(a.runs[i], b.runs[j], best)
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
def distance_up_to(a: Shape, b: Shape, limit: float, enough: float) -> float:
    """The distance between shapes that are not empty. Beyond `limit` or within `enough`, only that much is exact."""
    if is_point(a) and is_point(b):
        dx, dy = bounds(a).xmin - bounds(b).xmin, bounds(a).ymin - bounds(b).ymin
        return math.sqrt(dx * dx + dy * dy)
    if overlaps(bounds(a), bounds(b)) and intersects(a, b):
        return 0.0
    if a.run_count == 1 and b.run_count == 1:
        return _between_runs(a.runs[0], b.runs[0], math.inf)
    return _between_edges(a, b, limit, enough)


@inlined_kernel
def distance(a: Shape, b: Shape) -> float:
    return distance_up_to(a, b, math.inf, 0.0)


@inlined_kernel
def is_within_distance(a: Shape, b: Shape, limit: float) -> bool:
    if a.run_count == 0 or b.run_count == 0 or not gap(bounds(a), bounds(b)) <= limit:
        return False
    return limit == math.inf or distance_up_to(a, b, limit, limit) <= limit
