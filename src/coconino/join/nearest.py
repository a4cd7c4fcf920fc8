"""The k nearest indexed rows, by true distance: a depth-first search that opens the nearest box first.

Of rows at the same distance the earlier wins, so the answer does not depend on the tree.
"""

import math
from collections.abc import Callable

from coconino.geometry.boxes import STACK_DEPTH, Node, gap
from coconino.geometry.measures.distance import distance_up_to
from coconino.geometry.shape import Shape, bounds, is_point, prepare_pair, run_vertex, workspace
from coconino.geometry.sphere.great_circle import EARTH_RADIUS, X_STRETCH, central_angle
from coconino.join.indexed import Indexed, given_shape, search_box, shape_of, value_of
from coconino.join.probe import Found, add_match, probe_kernel
from coconino.native.call import Call, Span, compare_bytes, reserve
from coconino.native.compiler import EntryPoint
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, greatest, least, local, records, size_of, stack_words
from coconino.types import BooleanType, DoubleType, GeometryType

Metric = Callable[[Shape, Shape, bool, float], float]
_STACK_WORDS = 2 * STACK_DEPTH


class _Ranked(Record):
    distance: float
    number: int  # of a row, or of a node


@inlined_kernel
def _separation(a: Shape, b: Shape, on_sphere: bool, limit: float) -> float:
    if on_sphere:  # in metres, so that rows tie just where ST_DistanceSphere says that they do
        return EARTH_RADIUS * central_angle(bounds(a).xmin, bounds(a).ymin, bounds(b).xmin, bounds(b).ymin)
    return distance_up_to(a, b, limit, 0.0)


@inlined_kernel
def _least_possible(node: Node, box: Node, on_sphere: bool) -> float:
    if on_sphere:
        across = greatest(node.xmin - box.xmax, box.xmin - node.xmax) / X_STRETCH
        return EARTH_RADIUS * greatest(across, greatest(node.ymin - box.ymax, box.ymin - node.ymax))
    return gap(node, box)


@inlined_kernel
def _outranks(distance: float, row: int, other: _Ranked) -> bool:
    return distance < other.distance or (distance == other.distance and row < other.number)


@inlined_kernel
def _replace_worst(heap: Pointer[_Ranked], size: int, distance: float, row: int) -> None:
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and _outranks(heap[child].distance, heap[child].number, heap[child + 1])
        if not _outranks(distance, row, heap[child]):
            break
        heap[place] = heap[child]
        place = child
    heap[place].distance, heap[place].number = distance, row


@kernel
def _visit(
    separation: Metric,
    call: Call,
    index: Indexed,
    shape: Shape,
    box: Node,
    best: Pointer[_Ranked],
    found: Found,
    tied: bool,
) -> None:
    """Improve `best`, a heap with the worst row on top. With `tied`, add the rows that only just missed it instead."""
    nodes, stack, top = index.nodes, records(_Ranked, stack_words(_STACK_WORDS)), 1
    stack[0].distance, stack[0].number = 0.0, index.root
    worst, on_sphere = best[0], index.on_sphere
    while top:
        top -= 1
        if stack[top].distance > worst.distance:
            continue
        node = nodes[stack[top].number]
        if stack[top].number != index.root and node.count == 0:
            found.candidates += 1
            distance = separation(shape, shape_of(call, index, node), on_sphere, worst.distance)
            if tied:
                if distance == worst.distance and node.first > worst.number:
                    add_match(call, found, node.first)
            elif _outranks(distance, node.first, worst):
                _replace_worst(best, index.k, distance, node.first)
            continue
        floor = top
        for child in range(node.first, node.first + node.count):
            bound = _least_possible(nodes[child], box, on_sphere)
            if bound <= worst.distance:
                place = top
                while place > floor and stack[place - 1].distance < bound:
                    stack[place] = stack[place - 1]
                    place -= 1
                stack[place].distance, stack[place].number = bound, child
                top += 1


_NOBODY = 1 << 62


@inlined_kernel
def _search(separation: Metric, call: Call, index: Indexed, value: Span, radius: float, found: Found) -> None:
    box = local(Node)
    if index.k == 0 or not search_box(call, value, 0.0, index.on_sphere, box):
        return
    best = records(_Ranked, reserve(call, workspace(call).ranking, index.k * size_of(_Ranked)))
    shape = given_shape(call, value)
    x, y = run_vertex(shape.runs[0], 0)
    step = abs(x - found.x) + abs(y - found.y)
    if index.on_sphere:
        step = EARTH_RADIUS * central_angle(x, y, found.x, found.y)
    # The last point's neighbours are no further than this. It is only a guess: if it yields too few, it is dropped.
    guess = least((found.reach + step) * (1 + 1e-9), math.inf)
    while True:
        for i in range(index.k):
            best[i].distance, best[i].number = guess, _NOBODY
        _visit(separation, call, index, shape, box, best, found, False)
        if best[0].number != _NOBODY or guess == math.inf:
            break
        guess = math.inf
    if is_point(shape):
        found.x, found.y, found.reach = x, y, best[0].distance
    if index.ties:
        _visit(separation, call, index, shape, box, best, found, True)
    for i in range(index.k):  # the farthest comes first, which `CellJoin` relies on
        if best[i].number != _NOBODY:
            add_match(call, found, best[i].number)


def rank_distance(call: Call, a: Span, b: Span, on_sphere: bool) -> float:
    """The distance by which a match was ranked."""
    first, second = prepare_pair(call, a, b)
    return _separation(first, second, on_sphere, math.inf) if first.run_count and second.run_count else math.nan


PROBE_NEAREST = probe_kernel(_search, _separation)
RANK_DISTANCE = row_kernel(rank_distance, (GeometryType(), GeometryType(), BooleanType()), DoubleType())


@EntryPoint
def drop_surplus_twins(index_address: int, count: int) -> int:
    """Of identical neighbours in the node array keep the first k, since a search would have to rank them all."""
    index, kept, twins = records(Indexed, index_address)[0], 0, 0
    for i in range(count):
        item, same = index.nodes[i], False
        if kept and item.xmin == index.nodes[kept - 1].xmin and item.ymin == index.nodes[kept - 1].ymin:
            a, b = value_of(index, item.first), value_of(index, index.nodes[kept - 1].first)
            same = a.length == b.length and compare_bytes(a.address, b.address, a.length) == 0
        twins = twins + 1 if same else 0
        if twins < index.k:
            if kept != i:
                index.nodes[kept] = item
            kept += 1
    return kept
