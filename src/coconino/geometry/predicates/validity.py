"""Whether a geometry is simple, and whether it is valid, by the OGC rules.

The geometry's tree of edges is searched against itself, with exact orientations. If edges meet only at the ends of
neighbours, the geometry is simple, and it is valid if ray crossings show that its rings nest properly. A proper
crossing makes a line not simple and a polygon invalid.

GEOS decides the rest: geometries that touch themselves, repeat a vertex or are not finite, the validity of a
GeometryCollection, the simplicity of a MultiPoint, and searches that would take too long here.
"""

from coconino.geometry.boxes import STACK_DEPTH, Node, overlaps
from coconino.geometry.geos import capi
from coconino.geometry.parts import geometry_type_of, scan_geometries
from coconino.geometry.predicates.contact import CROSSING, TOUCHING, edge_contact, opens_first
from coconino.geometry.predicates.location import ray_crossings
from coconino.geometry.predicates.orientation import orientation
from coconino.geometry.prepared import RUN_EDGES, PreparedGeometry, Run, prepare, run_vertex, workspace
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    HOLE,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    Walk,
    header_size,
    next_path,
    start_walk,
    type_word,
    vertex,
)
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, greatest, integers, least, local, stack_words

_LARGEST = 1e150  # beyond it, products overflow
_STEPS_PER_RUN = 64  # parts whose boxes all overlap would take quadratic time
_MOST_PUSHED = 80  # words that one step may put on the stack: each pair of a node's children, and some spare
_IRREGULAR = -1
_BOX_WORDS = 4 * RUN_EDGES


@kernel
def _count_closed(call: Call, value: Span) -> int:
    """How many paths end where they start.

    _IRREGULAR if one repeats a vertex, turns straight back, or is not finite.
    """
    walk, closed = start_walk(local(Walk), value), 0
    while next_path(call, walk):
        ax, ay = bx, by = x, y = vertex(walk, 0)
        if not abs(x) + abs(y) < _LARGEST or (walk.role != POINT and walk.count < 2):
            return _IRREGULAR
        for i in range(1, walk.count):
            cx, cy = vertex(walk, i)
            if not abs(cx) + abs(cy) < _LARGEST or (cx == bx) & (cy == by):
                return _IRREGULAR
            is_sharp = (ax - bx) * (cx - bx) + (ay - by) * (cy - by) >= 0
            if i > 1 and is_sharp and orientation(ax, ay, bx, by, cx, cy) == 0:
                return _IRREGULAR
            ax, ay, bx, by = bx, by, cx, cy
        closed += walk.count > 1 and bx == x and by == y
    return closed


@inlined_kernel
def _is_monotone(run: Run) -> bool:
    """Whether X or Y only rises or only falls, so that the run cannot meet itself."""
    east = west = north = south = True
    for i in range(1, run.count):
        ax, ay = run_vertex(run, i - 1)
        bx, by = run_vertex(run, i)
        east = east & (ax < bx)
        west = west & (ax > bx)
        north = north & (ay < by)
        south = south & (ay > by)
    return east | west | north | south


@kernel
def _count_touches(first: Run, second: Run, box: Node) -> int:
    """How many pairs of edges touch, leaving out neighbours, or -1 at a crossing.

    `second`, whose box is given, is no earlier run than `first`.
    """
    if first.vertices == second.vertices and _is_monotone(first):
        return 0
    boxes, touches = doubles(stack_words(_BOX_WORDS)), 0
    for j in range(second.count - 1):
        cx, cy = run_vertex(second, j)
        dx, dy = run_vertex(second, j + 1)
        boxes[j], boxes[RUN_EDGES + j] = least(cx, dx), greatest(cx, dx)
        boxes[2 * RUN_EDGES + j], boxes[3 * RUN_EDGES + j] = least(cy, dy), greatest(cy, dy)
    for i in range(first.count - 1):
        ax, ay = run_vertex(first, i)
        bx, by = run_vertex(first, i + 1)
        west = least(ax, bx)
        east = greatest(ax, bx)
        south = least(ay, by)
        north = greatest(ay, by)
        if (east < box.xmin) | (box.xmax < west) | (north < box.ymin) | (box.ymax < south):
            continue
        start = i + 2 if first.vertices == second.vertices else 0
        start += first.vertices + (i + 1) * first.stride == second.vertices
        for j in range(start, second.count - 1):
            meets_in_x = (boxes[j] <= east) & (west <= boxes[RUN_EDGES + j])
            if meets_in_x & (boxes[2 * RUN_EDGES + j] <= north) & (south <= boxes[3 * RUN_EDGES + j]):
                cx, cy = run_vertex(second, j)
                dx, dy = run_vertex(second, j + 1)
                contact = edge_contact(ax, ay, bx, by, cx, cy, dx, dy)
                if contact == CROSSING:
                    return -1
                touches += contact == TOUCHING
    return touches


@kernel
def _self_contact(shape: PreparedGeometry, closed: int) -> int:
    """0 if a geometry does not meet itself, CROSSING if it crosses itself, and TOUCHING if GEOS must decide.

    `closed` is the number of closed paths, each of which rightly touches itself once, where it starts.
    """
    stack = integers(stack_words(STACK_DEPTH))
    top = 2 * (shape.dimension > 0)
    steps = _STEPS_PER_RUN * shape.run_count
    stack[0] = stack[1] = shape.root
    while top:
        top, steps = top - 2, steps - 1
        i, j = stack[top], stack[top + 1]
        a, b = shape.nodes[i], shape.nodes[j]
        if a.count == 0 and b.count == 0:
            touches = _count_touches(shape.runs[i], shape.runs[j], b)
            if touches < 0:
                return CROSSING
            closed -= touches
        into_a = i == j or opens_first(a, b)
        if closed < 0 or steps < 0 or top + _MOST_PUSHED > STACK_DEPTH:
            return TOUCHING
        opened = a if into_a else b
        for child in range(opened.first, opened.first + opened.count):
            # Against itself, a node gives each pair of its children once.
            unopened = j if into_a else i
            start = child if i == j else unopened
            for other in range(start, a.first + a.count if i == j else start + 1):
                stack[top], stack[top + 1] = child if into_a else other, other if into_a else child
                top += 2 * overlaps(shape.nodes[child], shape.nodes[other])
    return 0


@kernel
def _rings_nest(shape: PreparedGeometry) -> bool:
    """For rings that never meet, true only if each hole is in its own polygon, and no ring is in another."""
    stack = integers(stack_words(STACK_DEPTH))
    steps = _STEPS_PER_RUN * shape.run_count
    first = 0
    for last in range(shape.run_count):
        ring = shape.runs[last]
        if not ring.ends_path:
            continue
        x, y = run_vertex(ring, 0)
        stack[0], top, own, others = shape.root, 1, 0, 0
        while top and steps > 0:
            top, steps = top - 1, steps - 1
            node = shape.nodes[stack[top]]
            for child in range(node.first, node.first + node.count):
                box, stack[top] = shape.nodes[child], child
                top += (box.ymin <= y) & (y <= box.ymax) & (x <= box.xmax)
            if node.count == 0 and not first <= node.first <= last:
                run = shape.runs[node.first]
                crossings = ray_crossings(run, x, y)
                own = own + crossings * (run.polygon == ring.polygon)
                others = others + crossings
        if top or own & 1 != (ring.role == HOLE) or (others - own) & 1:
            return False
        first = last + 1
    return True


@inlined_kernel
def is_valid(call: Call, value: Span) -> bool:
    closed = _count_closed(call, value)
    if closed != _IRREGULAR and geometry_type_of(call, value) != COLLECTION:
        shape = prepare(call, workspace(call).first, value)
        if shape.dimension < 2:
            return True
        contact = _self_contact(shape, closed)
        if contact == CROSSING:
            return False
        if contact == 0 and shape.runs[0].role == POLYGON and (closed == 1 or _rings_nest(shape)):
            return True
    return capi.decide(call, capi.IS_VALID, value, Span(0, 0))


@inlined_kernel
def _is_member_simple(call: Call, value: Span) -> bool:
    closed = _count_closed(call, value)
    if closed != _IRREGULAR and geometry_type_of(call, value) != MULTIPOINT:
        shape = prepare(call, workspace(call).first, value)
        contact = _self_contact(shape, closed)
        if contact == 0:
            return True
        if contact == CROSSING and shape.runs[0].role == LINE:  # a polygon is simple if each ring is, on its own
            return False
    return capi.decide(call, capi.IS_SIMPLE, value, Span(0, 0))


@inlined_kernel
def is_simple(call: Call, value: Span) -> bool:
    """A GeometryCollection is simple if each of its members is."""
    offset = 0
    while offset < value.length:
        rest = Span(value.address + offset, value.length - offset)
        if geometry_type_of(call, rest) == COLLECTION:
            offset += header_size(type_word(call, rest)) + COUNT_BYTES
            continue
        length = scan_geometries(call, rest, 0, 1)[0]
        if not _is_member_simple(call, Span(rest.address, length)):
            return False
        offset += length
    return True
