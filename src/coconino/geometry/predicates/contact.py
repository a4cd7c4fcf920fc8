"""How the edges of two prepared geometries meet: segment intersection by exact orientations, over their two trees.

Edges are closed, so sharing only an end counts as touching. A lone point counts as an edge of no length. Only edges are
compared, so a geometry wholly inside a polygon has no contact with it. No intersection point is computed.
"""

from coconino.geometry.boxes import STACK_DEPTH, Node, overlaps, set_box
from coconino.geometry.predicates.orientation import orientation
from coconino.geometry.prepared import RUN_EDGES, PreparedGeometry, Run, run_vertex
from coconino.native.bits import leading_zeros
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, greatest, integers, least, records, stack_words, words_for

CROSSING, TOUCHING = 1, 2  # two edges cross inside both; or they meet in any other way
UNALIGNED = 4  # they touch, but neither only at a vertex of both, nor by being the same edge
SHARED_EDGE = 8  # not a flag: this much is added for each edge that both have
_EDGE_WORDS = words_for(Node, RUN_EDGES)


@inlined_kernel
def edge_contact(ax: float, ay: float, bx: float, by: float, cx: float, cy: float, dx: float, dy: float) -> int:
    """How the edges from a to b and from c to d meet: CROSSING, TOUCHING or 0. Their boxes must overlap."""
    across_first = orientation(ax, ay, bx, by, cx, cy) * orientation(ax, ay, bx, by, dx, dy)
    if across_first > 0:
        return 0
    across_second = orientation(cx, cy, dx, dy, ax, ay) * orientation(cx, cy, dx, dy, bx, by)
    if across_second > 0:
        return 0
    return CROSSING if across_first and across_second else TOUCHING


@inlined_kernel
def _merged(a: int, b: int) -> int:
    """Combine two results: the union of their flags, and the sum of their counts of shared edges."""
    return (a | b % SHARED_EDGE) + b // SHARED_EDGE * SHARED_EDGE


@kernel
def _touch(ax: float, ay: float, bx: float, by: float, cx: float, cy: float, dx: float, dy: float) -> int:
    """Classify two edges that touch.

    They are SHARED_EDGE if they are the same, 0 if they share only an end of both, else UNALIGNED.
    """
    a_is_c, a_is_d = (ax == cx) & (ay == cy), (ax == dx) & (ay == dy)
    b_is_c, b_is_d = (bx == cx) & (by == cy), (bx == dx) & (by == dy)
    if not (a_is_c | a_is_d | b_is_c | b_is_d):
        return UNALIGNED
    at_one_x = least(greatest(ax, bx), greatest(cx, dx)) == greatest(least(ax, bx), least(cx, dx))
    at_one_y = least(greatest(ay, by), greatest(cy, dy)) == greatest(least(ay, by), least(cy, dy))
    if at_one_x and at_one_y:
        return 0
    if (a_is_c & b_is_d) | (a_is_d & b_is_c):
        return SHARED_EDGE
    far_x, far_y = (dx, dy) if a_is_c | b_is_c else (cx, cy)
    return 0 if orientation(ax, ay, bx, by, far_x, far_y) else UNALIGNED


@inlined_kernel
def edges_meet_inside(ax: float, ay: float, bx: float, by: float, cx: float, cy: float, dx: float, dy: float) -> bool:
    """Whether two edges share anything but an end of both."""
    near_in_x = (least(ax, bx) <= greatest(cx, dx)) & (least(cx, dx) <= greatest(ax, bx))
    if not near_in_x & (least(ay, by) <= greatest(cy, dy)) & (least(cy, dy) <= greatest(ay, by)):
        return False
    met = edge_contact(ax, ay, bx, by, cx, cy, dx, dy)
    return met == CROSSING or (met == TOUCHING and _touch(ax, ay, bx, by, cx, cy, dx, dy) != 0)


@inlined_kernel
def _edges_in(run: Run, box: Node, edges: Pointer[Node]) -> int:
    """List the boxes of a run's edges that overlap `box`, and return how many.

    `first` and `count` are an edge's vertices.
    """
    found, step = 0, int(run.count > 1)
    for i in range(step, run.count):
        (ax, ay) = run_vertex(run, i - step)
        (bx, by) = run_vertex(run, i)
        edge = edges[found]
        set_box(edge, least(ax, bx), least(ay, by), greatest(ax, bx), greatest(ay, by))
        edge.first, edge.count = i - step, i
        found += overlaps(edge, box)
    return found


@kernel
def _run_contacts(first: Run, first_box: Node, second: Run, second_box: Node, enough: int) -> int:
    found = 0
    ours = records(Node, stack_words(_EDGE_WORDS))
    theirs = records(Node, stack_words(_EDGE_WORDS))
    our_count = _edges_in(first, second_box, ours)
    their_count = _edges_in(second, first_box, theirs) if our_count else 0
    for i in range(our_count):
        edge, near = ours[i], 0
        for j in range(their_count):  # without a branch, which would often be guessed wrong
            near |= overlaps(edge, theirs[j]) << j
        (ax, ay), (bx, by) = run_vertex(first, edge.first), run_vertex(first, edge.count)
        while near:
            j = 63 - leading_zeros(near)
            near ^= 1 << j
            (cx, cy), (dx, dy) = run_vertex(second, theirs[j].first), run_vertex(second, theirs[j].count)
            met = edge_contact(ax, ay, bx, by, cx, cy, dx, dy)
            found = _merged(found, met | _touch(ax, ay, bx, by, cx, cy, dx, dy) if met == TOUCHING else met)
        if found & enough:
            break
    return found


@inlined_kernel
def opens_first(a: Node, b: Node) -> bool:
    """In a search of two trees at once, whether to descend into `a`: the larger, unless it is a leaf."""
    return b.count == 0 or (a.count != 0 and a.xmax - a.xmin + a.ymax - a.ymin > b.xmax - b.xmin + b.ymax - b.ymin)


@kernel
def contacts(a: PreparedGeometry, b: PreparedGeometry, enough: int) -> int:
    """The ways in which two geometries' edges meet, as flags.

    The search ends once it finds one of the flags in `enough`.
    """
    stack, top, found = integers(stack_words(STACK_DEPTH)), 2, 0
    stack[0], stack[1] = a.root, b.root
    while top and not found & enough:
        top -= 2
        i, j = stack[top], stack[top + 1]
        in_a, in_b = a.nodes[i], b.nodes[j]
        if in_a.count == 0 and in_b.count == 0:
            found = _merged(found, _run_contacts(a.runs[i], in_a, b.runs[j], in_b, enough))
            continue
        into_a = opens_first(in_a, in_b)
        opened = in_a if into_a else in_b
        for child in range(opened.first, opened.first + opened.count):
            stack[top], stack[top + 1] = child if into_a else i, j if into_a else child
            top += 2 * overlaps(a.nodes[stack[top]], b.nodes[stack[top + 1]])
    return found
