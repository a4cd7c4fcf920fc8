"""The k nearest indexed rows, by true distance: depth-first branch and bound (Roussopoulos et al., 1995).

The nearest box is opened first, and the best k so far are kept in a heap. Of rows at the same distance the earlier
wins, so the answer does not depend on the tree. With `ties`, all rows as far as the k-th match. An empty geometry
neither has neighbours nor is one. With fewer than k rows, all match.
"""

import math
from collections.abc import Callable

from coconino.geometry.boxes import STACK_DEPTH, Node, gap
from coconino.geometry.measures.distance import distance_up_to
from coconino.geometry.prepared import PreparedGeometry, bounds, is_point, prepare_pair, run_vertex, workspace
from coconino.geometry.sphere.great_circle import EARTH_RADIUS, X_STRETCH, central_angle
from coconino.join.indexed import Indexed, given_shape, search_box, shape_of, value_of
from coconino.join.probe import Matches, add_match, probe_kernel
from coconino.native.call import Call, Span, compare_bytes, reserve
from coconino.native.compiler import EntryPoint
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, greatest, least, local, records, size_of, stack_words, words_for
from coconino.types import BooleanType, DoubleType, GeometryType

Metric = Callable[[PreparedGeometry, PreparedGeometry, bool, float], float]


class _Ranked(Record):
    distance: float
    number: int  # of a row, or of a node


_STACK_WORDS = words_for(_Ranked, STACK_DEPTH)
_NOBODY = 1 << 62  # in place of a row, in a heap that is not full yet. Any real row outranks it


@inlined_kernel
def _distance(a: PreparedGeometry, b: PreparedGeometry, on_sphere: bool, limit: float) -> float:
    if on_sphere:  # in metres, so that rows tie just where ST_DistanceSphere says that they do
        return EARTH_RADIUS * central_angle(bounds(a).xmin, bounds(a).ymin, bounds(b).xmin, bounds(b).ymin)
    return distance_up_to(a, b, limit, 0.0)


@inlined_kernel
def _lower_bound(node: Node, box: Node, on_sphere: bool) -> float:
    """A distance that nothing in `node` can be nearer than, from anything in `box`."""
    if on_sphere:
        across = greatest(node.xmin - box.xmax, box.xmin - node.xmax) / X_STRETCH
        return EARTH_RADIUS * greatest(across, greatest(node.ymin - box.ymax, box.ymin - node.ymax))
    return gap(node, box)


@inlined_kernel
def _outranks(distance: float, row: int, other: _Ranked) -> bool:
    return distance < other.distance or (distance == other.distance and row < other.number)


@inlined_kernel
def _replace_worst(heap: Pointer[_Ranked], size: int, distance: float, row: int) -> None:
    position = 0
    while 2 * position + 1 < size:
        child = 2 * position + 1
        # Take the worse of the two children, without a branch.
        child += child + 1 < size and _outranks(heap[child].distance, heap[child].number, heap[child + 1])
        if not _outranks(distance, row, heap[child]):
            break
        heap[position] = heap[child]
        position = child
    heap[position].distance, heap[position].number = distance, row


@kernel
def _visit(
    metric: Metric,
    call: Call,
    index: Indexed,
    shape: PreparedGeometry,
    box: Node,
    best: Pointer[_Ranked],
    found: Matches,
    tied: bool,
) -> None:
    """Improve `best`, a heap with the worst row on top. With `tied`, add the rows that only just missed it instead."""
    nodes = index.nodes
    stack = records(_Ranked, stack_words(_STACK_WORDS))
    top = 1
    stack[0].distance, stack[0].number = 0.0, index.root
    worst, on_sphere = best[0], index.on_sphere
    while top:
        top -= 1
        if stack[top].distance > worst.distance:
            continue
        node = nodes[stack[top].number]
        if stack[top].number != index.root and node.count == 0:
            found.candidates += 1
            distance = metric(shape, shape_of(call, index, node), on_sphere, worst.distance)
            if tied:
                if distance == worst.distance and node.first > worst.number:
                    add_match(call, found, node.first)
            elif _outranks(distance, node.first, worst):
                _replace_worst(best, index.k, distance, node.first)
            continue
        first_child = top
        for child in range(node.first, node.first + node.count):
            bound = _lower_bound(nodes[child], box, on_sphere)
            if bound <= worst.distance:
                position = top
                while position > first_child and stack[position - 1].distance < bound:
                    stack[position] = stack[position - 1]
                    position -= 1
                stack[position].distance, stack[position].number = bound, child
                top += 1


@inlined_kernel
def _search(metric: Metric, call: Call, index: Indexed, value: Span, radius: float, found: Matches) -> None:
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
        _visit(metric, call, index, shape, box, best, found, False)
        if best[0].number != _NOBODY or guess == math.inf:
            break
        guess = math.inf
    if is_point(shape):
        found.x, found.y, found.reach = x, y, best[0].distance
    if index.ties:
        _visit(metric, call, index, shape, box, best, found, True)
    for i in range(index.k):  # the farthest comes first, which `CellJoin` relies on
        if best[i].number != _NOBODY:
            add_match(call, found, best[i].number)


def rank_distance(call: Call, a: Span, b: Span, on_sphere: bool) -> float:
    """The distance by which a match was ranked."""
    first, second = prepare_pair(call, a, b)
    return _distance(first, second, on_sphere, math.inf) if first.run_count and second.run_count else math.nan


PROBE_NEAREST = probe_kernel(_search, _distance)
RANK_DISTANCE = row_kernel(rank_distance, (GeometryType(), GeometryType(), BooleanType()), DoubleType())


@EntryPoint
def drop_surplus_duplicates(index_address: int, count: int) -> int:
    """Keep only the first k of consecutive items with identical bytes, and return how many items are left.

    The others can never win, but a search would have to rank them all.
    """
    index = records(Indexed, index_address)[0]
    kept = 0
    duplicates = 0
    for i in range(count):
        item, same = index.nodes[i], False
        if kept and item.xmin == index.nodes[kept - 1].xmin and item.ymin == index.nodes[kept - 1].ymin:
            a = value_of(index, item.first)
            b = value_of(index, index.nodes[kept - 1].first)
            same = a.length == b.length and compare_bytes(a.address, b.address, a.length) == 0
        duplicates = duplicates + 1 if same else 0
        if duplicates < index.k:
            if kept != i:
                index.nodes[kept] = item
            kept += 1
    return kept
