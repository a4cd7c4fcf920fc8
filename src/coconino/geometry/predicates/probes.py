"""Locate, exactly, points that doubles cannot hold: where two edges cross, and what lies just beside such a node.

A probe starts at a node, which is a vertex or a crossing. It may move an infinitely small step along an edge through
that node, and then a still smaller step to one side. This is simulation of simplicity (Edelsbrunner and Mücke, 1990):
each step only breaks the ties that those before it leave. No coordinate is ever computed, so nothing is rounded. An
edge with a NaN is skipped.
"""

import math

from coconino.geometry.boxes import STACK_DEPTH, Node, overlaps, set_box
from coconino.geometry.predicates.orientation import determinant_terms, orientation
from coconino.geometry.predicates.wide_integers import (
    DIGITS,
    PRODUCT_DIGITS,
    add_product,
    carry_digits,
    set_to_products,
)
from coconino.geometry.prepared import PreparedGeometry, Run, run_vertex
from coconino.geometry.wkb import LINE, POINT
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import (
    Pointer,
    Record,
    Reference,
    address_of,
    fill_bytes,
    greatest,
    integers,
    least,
    local,
    stack_words,
)

LEFT, RIGHT = 1, -1
IN_AREA, ON_RING, ON_LINE, AT_LINE_END, AT_POINT = 1, 2, 4, 8, 16  # what `find` gives
_RELATIVE_ERROR, _UNDERFLOW = 2.0**-48, 1e-290


class Edge(Record):
    """From (ax, ay) to (bx, by)."""

    ax: float
    ay: float
    bx: float
    by: float


class Probe(Record):
    """A symbolic point: a node, and up to two infinitely small steps from it."""

    box: Node  # around the node. For a vertex it is that point
    is_crossing: bool
    first: Edge  # of the two that cross there, in both their interiors
    second: Edge
    is_moved: bool
    heading: Edge  # the node is on it, and the first step goes its way
    side: int  # of the second step: LEFT, RIGHT, or 0 for none


class Search(Record):
    """A pass over the runs of a shape whose boxes meet a box. The runs of one polygon come together."""

    box: Node
    stack: Pointer[int]  # room for STACK_DEPTH nodes
    top: int
    run: Reference[Run]


@inlined_kernel
def start_search(search: Search, shape: PreparedGeometry, stack: int, box: Node) -> Search:
    set_box(search.box, box.xmin, box.ymin, box.xmax, box.ymax)
    search.stack, search.top = integers(stack), 1 if shape.run_count else 0
    search.stack[0] = shape.root
    return search


@kernel
def next_run(search: Search, shape: PreparedGeometry) -> bool:
    while search.top:
        search.top -= 1
        node = shape.nodes[search.stack[search.top]]
        if not overlaps(node, search.box):
            continue
        if node.count == 0:
            search.run = shape.runs[node.first]
            return True
        for child in range(node.first, node.first + node.count):
            search.stack[search.top] = child
            search.top += 1
    return False


@inlined_kernel
def set_edge(edge: Edge, ax: float, ay: float, bx: float, by: float) -> None:
    edge.ax, edge.ay, edge.bx, edge.by = ax, ay, bx, by


@inlined_kernel
def edge_count(run: Run) -> int:
    """A point counts as one edge of no length."""
    return max(run.count - 1, 1)


@kernel
def read_edge(edge: Edge, run: Run, i: int) -> bool:
    """Read a run's i-th edge. False if it has a NaN, and so must be skipped."""
    ax, ay = run_vertex(run, i)
    bx, by = run_vertex(run, min(i + 1, run.count - 1))
    set_edge(edge, ax, ay, bx, by)
    return not (math.isnan(ax) | math.isnan(ay) | math.isnan(bx) | math.isnan(by))


@inlined_kernel
def has_length(edge: Edge) -> bool:
    return (edge.ax != edge.bx) | (edge.ay != edge.by)


@inlined_kernel
def set_box_around(box: Node, edge: Edge) -> None:
    set_box(
        box, least(edge.ax, edge.bx), least(edge.ay, edge.by), greatest(edge.ax, edge.bx), greatest(edge.ay, edge.by)
    )


@kernel
def end_sides(line: Edge, edge: Edge) -> tuple[int, int]:
    """The sides of a line on which the two ends of an edge lie."""
    start = orientation(line.ax, line.ay, line.bx, line.by, edge.ax, edge.ay)
    return start, orientation(line.ax, line.ay, line.bx, line.by, edge.bx, edge.by)


@inlined_kernel
def put_at_vertex(probe: Probe, x: float, y: float) -> None:
    set_box(probe.box, x, y, x, y)
    probe.is_crossing, probe.is_moved, probe.side = False, False, 0


@kernel
def put_at_crossing(probe: Probe, first: Edge, second: Edge) -> None:
    a, b = local(Node), local(Node)
    set_box_around(a, first)
    set_box_around(b, second)
    set_box(probe.box, greatest(a.xmin, b.xmin), greatest(a.ymin, b.ymin), least(a.xmax, b.xmax), least(a.ymax, b.ymax))
    set_edge(probe.first, first.ax, first.ay, first.bx, first.by)
    set_edge(probe.second, second.ax, second.ay, second.bx, second.by)
    probe.is_crossing, probe.is_moved, probe.side = True, False, 0


@inlined_kernel
def move_along(probe: Probe, ax: float, ay: float, bx: float, by: float, side: int) -> None:
    """Step from the node towards b, which must not be the node itself."""
    set_edge(probe.heading, ax, ay, bx, by)
    probe.is_moved, probe.side = True, side


@kernel
def _exact_offset(number: Pointer[int], line: Edge, x: float, y: float) -> Pointer[int]:
    xs, ys = determinant_terms(line.ax, line.ay, line.bx, line.by, x, y)
    set_to_products(number, xs, ys)
    return number


@kernel
def _exact_offset_sign(first: Edge, second: Edge, line: Edge) -> int:
    """The sign of `offset` in `_crossing_side`, without rounding."""
    a, b = integers(stack_words(DIGITS)), integers(stack_words(DIGITS))
    total = integers(stack_words(PRODUCT_DIGITS))
    fill_bytes(address_of(total), 0, 8 * PRODUCT_DIGITS)
    add_product(total, _exact_offset(a, second, first.ax, first.ay), _exact_offset(b, line, first.bx, first.by), 1)
    add_product(total, _exact_offset(a, second, first.bx, first.by), _exact_offset(b, line, first.ax, first.ay), -1)
    return carry_digits(total, PRODUCT_DIGITS)


@kernel
def _offset(line: Edge, x: float, y: float) -> tuple[float, float]:
    """How far to the left of a line a point is, times the line's length; and the size of the terms in that."""
    left, right = (line.bx - line.ax) * (y - line.ay), (line.by - line.ay) * (x - line.ax)
    return left - right, abs(left) + abs(right) + _UNDERFLOW


@kernel
def _crossing_side(first: Edge, second: Edge, line: Edge) -> int:
    """The side of a line on which the crossing of two edges lies."""
    for edge in (first, second):
        start, end = end_sides(line, edge)
        if start * end >= 0:  # the crossing is strictly between these ends
            return start if start else end
    # The crossing divides the first edge in the ratio of its ends' offsets from the second.
    (second_a, size_1), (second_b, size_2) = _offset(second, first.ax, first.ay), _offset(second, first.bx, first.by)
    (line_a, size_3), (line_b, size_4) = _offset(line, first.ax, first.ay), _offset(line, first.bx, first.by)
    offset = second_a * line_b - second_b * line_a
    is_clear = abs(offset) > _RELATIVE_ERROR * (size_1 * size_4 + size_2 * size_3) + _UNDERFLOW
    return (_sign(offset, 0.0) if is_clear else _exact_offset_sign(first, second, line)) * end_sides(second, first)[0]


@inlined_kernel
def _sign(a: float, b: float) -> int:
    """The sign of `a - b`."""
    return int(a > b) - int(a < b)


@inlined_kernel
def _direction(edge: Edge) -> int:
    """1 or -1, such that two edges on one line have the same direction just if they run the same way."""
    return _sign(edge.bx, edge.ax) if edge.ax != edge.bx else _sign(edge.by, edge.ay)


@kernel
def _side_of(probe: Probe, line: Edge) -> int:
    """1 if the probe is left of a line that has some length, -1 if it is right, and 0 if it is on it."""
    if probe.is_crossing:
        side = _crossing_side(probe.first, probe.second, line)
    else:
        side = orientation(line.ax, line.ay, line.bx, line.by, probe.box.xmin, probe.box.ymin)
    if side or not probe.is_moved:
        return side
    start, end = end_sides(line, probe.heading)
    if start != end:
        return _sign(end, start)
    return probe.side * _direction(line) * _direction(probe.heading)


@kernel
def _compare(probe: Probe, is_y: bool, value: float) -> int:
    """The sign of the probe's X, or with `is_y` its Y, minus `value`."""
    box = probe.box
    if value < (box.ymin if is_y else box.xmin):
        return 1
    if value > (box.ymax if is_y else box.xmax):
        return -1
    if not probe.is_crossing:
        dx, dy = _sign(probe.heading.bx, probe.heading.ax), _sign(probe.heading.by, probe.heading.ay)
        along, aside = (dy, dx) if is_y else (dx, -dy)
        return (along if along else probe.side * aside) if probe.is_moved else 0
    line = local(Edge)  # with the greater values on its left
    if is_y:
        set_edge(line, 0.0, value, 1.0, value)
    else:
        set_edge(line, value, 1.0, value, 0.0)
    return _side_of(probe, line)


@inlined_kernel
def is_at(probe: Probe, x: float, y: float) -> bool:
    return _compare(probe, False, x) == 0 and _compare(probe, True, y) == 0


@kernel
def is_on(probe: Probe, edge: Edge) -> bool:
    return (
        _compare(probe, True, edge.ay) * _compare(probe, True, edge.by) <= 0
        and _compare(probe, False, edge.ax) * _compare(probe, False, edge.bx) <= 0
        and (not has_length(edge) or _side_of(probe, edge) == 0)
    )


@inlined_kernel
def _crosses_ray(probe: Probe, edge: Edge) -> bool:
    """Whether an edge that the probe is not on crosses the ray from the probe towards +X."""
    rises = _compare(probe, True, edge.by) < 0
    return (_compare(probe, True, edge.ay) < 0) != rises and (_side_of(probe, edge) > 0) == rises


@kernel
def find(probe: Probe, shape: PreparedGeometry) -> int:
    """Which parts of a geometry are at the probe, as flags. If ON_RING is set, IN_AREA means nothing.

    AT_LINE_END is set if an odd number of lines end there.
    """
    box, edge = probe.box, local(Edge)
    search = start_search(local(Search), shape, stack_words(STACK_DEPTH), box)
    if shape.dimension == 2:
        search.box.xmax = math.inf
    found, polygon, is_inside = 0, 0, False
    while next_run(search, shape):
        run = search.run
        if run.role > LINE and run.polygon != polygon:
            found |= IN_AREA if is_inside else 0
            polygon = run.polygon
            is_inside = False
        for i in range(edge_count(run)):
            if (
                not read_edge(edge, run, i)
                or greatest(edge.ay, edge.by) < box.ymin
                or least(edge.ay, edge.by) > box.ymax
            ):
                continue
            if not is_on(probe, edge):
                is_inside ^= run.role > LINE and _crosses_ray(probe, edge)
            elif run.role != LINE:
                found |= AT_POINT if run.role == POINT else ON_RING
            else:
                starts = run.starts_path and i == 0 and is_at(probe, edge.ax, edge.ay)
                ends = run.ends_path and i == run.count - 2 and is_at(probe, edge.bx, edge.by)
                found = (found | ON_LINE) ^ (AT_LINE_END if starts != ends else 0)
    return found | (IN_AREA if is_inside else 0)
