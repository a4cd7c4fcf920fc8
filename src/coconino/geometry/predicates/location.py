"""Where a point lies in a prepared geometry, exactly: by counting the edges that cross a ray from it towards +X.

This is the ray-crossing (even-odd) rule, as in JTS's RayCrossingCounter. An edge counts if exactly one of its ends is
above the ray. A point on a ring is on the BOUNDARY. Each polygon keeps its own count, so the parts of a collection may
overlap. The boundary of lines is the ends that occur an odd number of times, and a point has no boundary.

The geometry must not be empty.
"""

from coconino.geometry.boxes import STACK_DEPTH, overlaps
from coconino.geometry.predicates.orientation import orientation
from coconino.geometry.prepared import PreparedGeometry, Run, bounds, run_vertex
from coconino.geometry.wkb import LINE, POINT
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import integers, stack_words

EXTERIOR, BOUNDARY, INTERIOR = range(3)
_ON_EDGE = -1


@inlined_kernel
def ray_crossings(run: Run, x: float, y: float) -> int:
    """How many of a run's edges cross the ray from (x, y), or -1 if the point is on one of them."""
    crossings = 0
    bx, by = run_vertex(run, 0)
    for i in range(1, run.count):
        ax, ay = bx, by
        bx, by = run_vertex(run, i)
        if (ay < y and by < y) or (ay > y and by > y) or (ax < x and bx < x):
            continue
        side = 1 if by > ay else -1
        if ax <= x or bx <= x:
            side = orientation(ax, ay, bx, by, x, y)
            if side == 0:
                return _ON_EDGE
        crossings += (ay > y) != (by > y) and (side > 0) == (by > ay)
    return crossings


@kernel
def locate(shape: PreparedGeometry, x: float, y: float) -> int:
    """EXTERIOR, BOUNDARY or INTERIOR. For a GeometryCollection, only whether it is EXTERIOR can be relied on."""
    nodes = shape.nodes
    stack = integers(stack_words(STACK_DEPTH))
    top = 1
    stack[0] = shape.root
    polygon, crossings, line_ends, on_line = 0, 0, 0, False
    while top:
        top -= 1
        node = nodes[stack[top]]
        for child in range(node.first, node.first + node.count):
            box = nodes[child]
            stack[top] = child
            top += (box.ymin <= y) & (y <= box.ymax) & (x <= box.xmax) & ((shape.dimension == 2) | (box.xmin <= x))
        if node.count:
            continue
        run = shape.runs[node.first]
        if run.role == POINT:
            if node.xmin == x and node.ymin == y:
                return INTERIOR
            continue
        first = run_vertex(run, 0)
        last = run_vertex(run, run.count - 1)
        # Wholly to the right, a run crosses the ray an odd number of times just if its ends straddle it.
        found = int((first[1] > y) != (last[1] > y)) if x < node.xmin else ray_crossings(run, x, y)
        if run.role == LINE:
            on_line |= found == _ON_EDGE
            line_ends += run.starts_path and first[0] == x and first[1] == y
            line_ends += run.ends_path and last[0] == x and last[1] == y
        elif found == _ON_EDGE:
            return BOUNDARY
        elif run.polygon == polygon:
            crossings += found
        elif crossings & 1:
            return INTERIOR
        else:
            polygon, crossings = run.polygon, found
    if line_ends & 1:
        return BOUNDARY
    return INTERIOR if on_line or crossings & 1 else EXTERIOR


SOME_INSIDE, SOME_OUTSIDE = 1, 2


@kernel
def locate_paths(shape: PreparedGeometry, other: PreparedGeometry) -> int:
    """Where the paths of `shape` start, relative to the areas of `other`, as SOME_INSIDE and SOME_OUTSIDE flags.

    A path with edges beyond the other's box also counts as outside, which saves a walk over all of a large shape.
    """
    if other.dimension < 2:
        return SOME_OUTSIDE
    stack, top, found = integers(stack_words(STACK_DEPTH)), 1, 0
    stack[0] = shape.root
    while top and found != SOME_INSIDE | SOME_OUTSIDE:
        top -= 1
        node = shape.nodes[stack[top]]
        for child in range(node.first, node.first + node.count):
            is_near = overlaps(shape.nodes[child], bounds(other))
            stack[top], found = child, found | (0 if is_near else SOME_OUTSIDE)
            top += is_near
        if node.count == 0 and shape.runs[node.first].starts_path:
            x, y = run_vertex(shape.runs[node.first], 0)
            found |= SOME_OUTSIDE if locate(other, x, y) == EXTERIOR else SOME_INSIDE
    return found


@kernel
def locate_rings(shape: PreparedGeometry, other: PreparedGeometry, shared_edges: int) -> int:
    """Like `locate_paths`, for areas whose rings meet only in common vertices and in `shared_edges` common edges.

    The result is 0 if the vertices cannot tell: some other edge has both ends on the boundary of `other`, or a ring has
    no vertex off it.
    """
    found, ring, before = 0, 0, EXTERIOR
    for i in range(shape.run_count):
        run = shape.runs[i]
        is_near = overlaps(shape.nodes[i], bounds(other))
        for j in range(0 if run.starts_path else 1, run.count if is_near else min(run.count, 2)):
            x, y = run_vertex(run, j)
            location = locate(other, x, y) if is_near else EXTERIOR
            if location != BOUNDARY:
                ring |= SOME_OUTSIDE if location == EXTERIOR else SOME_INSIDE
            elif j and before == BOUNDARY:
                last_x, last_y = run_vertex(run, j - 1)
                shared_edges -= last_x != x or last_y != y
            before = location
        if run.ends_path:
            if ring == 0:
                return 0
            found, ring = found | ring, 0
    return found if shared_edges == 0 else 0
