"""Filter and refine: test every indexed row whose search box overlaps the probe's.

Boxes that only touch overlap, and distances are inclusive. An empty geometry matches nothing. In a partitioned join,
duplicates are avoided by the reference point method (Dittrich and Seeger, 2000): a pair is reported only by the cell
that holds the lower left corner of its boxes' overlap.
"""

from collections.abc import Callable

from coconino.geometry.boxes import STACK_DEPTH, Node, overlaps
from coconino.geometry.measures.distance import is_within_distance
from coconino.geometry.predicates.fallback import defer
from coconino.geometry.predicates.relations import NO, UNDECIDED, relate
from coconino.geometry.prepared import PreparedGeometry, bounds
from coconino.geometry.sphere.great_circle import central_angle
from coconino.index.uniform_grid import USE_TREE, items_near
from coconino.join.indexed import Indexed, given_shape, search_box, shape_of, value_of
from coconino.join.probe import Matches, add_match, probe_kernel
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles, greatest, integers, local, stack_words


@inlined_kernel
def _related(call: Call, index: Indexed, item: Node, shape: PreparedGeometry, radius: float, match: int) -> bool:
    """Whether the relation may hold. An undecided pair counts as match number `match` until the fallback decides it."""
    other = shape_of(call, index, item)
    verdict = relate(index.relation, other if index.is_first else shape, shape if index.is_first else other)
    if verdict == UNDECIDED:
        indexed = value_of(index, item.first)
        given = Span(shape.address, shape.length)
        defer(call, index.relation, indexed if index.is_first else given, given if index.is_first else indexed, match)
    return verdict != NO


@inlined_kernel
def _near(call: Call, index: Indexed, item: Node, shape: PreparedGeometry, radius: float, match: int) -> bool:
    other = shape_of(call, index, item)
    if index.radii:
        radius += doubles(index.radii)[item.first]
    if index.on_sphere:
        a, b = bounds(shape), bounds(other)
        return central_angle(a.xmin, a.ymin, b.xmin, b.ymin) <= radius + 1e-7
    return is_within_distance(shape, other, radius)


@inlined_kernel
def _boxes(call: Call, index: Indexed, item: Node, shape: PreparedGeometry, radius: float, match: int) -> bool:
    return True


@inlined_kernel
def _belongs_to(cell: Node, a: Node, b: Node) -> bool:
    """Whether a cell holds the reference point of two boxes, and so is the one to report their pair."""
    x, y = greatest(a.xmin, b.xmin), greatest(a.ymin, b.ymin)
    return (cell.xmin <= x) & (x <= cell.xmax) & (cell.ymin <= y) & (y <= cell.ymax)


@inlined_kernel
def _search(
    accepts: Callable[..., bool], call: Call, index: Indexed, value: Span, radius: float, found: Matches
) -> None:
    box = local(Node)
    nodes = index.nodes
    stack = integers(stack_words(STACK_DEPTH))
    is_near = search_box(call, value, radius, index.on_sphere, box) and overlaps(nodes[index.root], box)
    top = items_near(index.grid, nodes, box, stack) if is_near else 0
    if top == 0:
        return
    shape = given_shape(call, value)
    if top == USE_TREE:
        stack[0], top = index.root, 1
    while top:
        top -= 1
        first, stop = stack[top], stack[top] + 1
        if first >= index.size:
            first, stop = nodes[first].first, nodes[first].first + nodes[first].count
        if first < stop and nodes[first].count:
            for child in range(first, stop):
                stack[top] = child
                top += overlaps(nodes[child], box)  # a push without a branch: see `geometry.boxes`
            continue
        for child in range(first, stop):
            item = nodes[child]
            if overlaps(item, box) and _belongs_to(index.cell, item, box):
                found.candidates += 1
                deferred = call.deferred
                if accepts(call, index, item, shape, radius, found.count):
                    add_match(call, found, item.first)
                    if index.one_is_enough and call.deferred == deferred:
                        return


PROBE_RELATED = probe_kernel(_search, _related)
PROBE_NEAR = probe_kernel(_search, _near)
PROBE_BOXES = probe_kernel(_search, _boxes)
