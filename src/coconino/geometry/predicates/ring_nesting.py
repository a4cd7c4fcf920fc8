"""Check that a polygon's rings have the roles that their nesting gives them, by the even-odd rule.

A shell lies inside an even number of other rings, and a hole inside an odd number. One probe stands for each ring, and
casts a ray to its right. The probes are sorted by y, so one pass over the edges finds all the crossings. A probe that
lies on another ring may count either way, so a doubt found here has to be settled by an exact test.
"""

from coconino.geometry.wkb import HOLE, POLYGON, Walk, next_path, start_walk, vertex
from coconino.native.call import Call, Span, allocate
from coconino.native.kernel import row_kernel
from coconino.native.linking import kernel
from coconino.native.memory import Pointer, Record, local, records, size_of
from coconino.types import BooleanType, GeometryType


class _Probe(Record):
    x: float
    y: float
    ring: int  # the address of its ring's vertices
    is_wrong: bool


@kernel
def _sort_by_y(probes: Pointer[_Probe], count: int) -> None:
    """Shellsort. The array must have room for one more record."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1
        for start in range(gap, count):
            probes[count] = probes[start]
            index = start
            while index >= gap and probes[index - gap].y > probes[count].y:
                probes[index] = probes[index - gap]
                index -= gap
            probes[index] = probes[count]


@kernel
def _count_below(probes: Pointer[_Probe], count: int, y: float) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if probes[middle].y < y:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _cross(probes: Pointer[_Probe], count: int, ring: Walk) -> None:
    """Flip a probe of another ring for each edge that its ray crosses."""
    below = _count_below(probes, count, vertex(ring, 0)[1])
    for i in range(1, ring.count):
        (ax, ay), (bx, by) = vertex(ring, i - 1), vertex(ring, i)
        before = below
        while below < count and probes[below].y < by:
            below += 1
        while below > 0 and probes[below - 1].y >= by:
            below -= 1
        for index in range(min(before, below), max(before, below)):
            probe = probes[index]
            is_left = (bx - ax) * (probe.y - ay) > (probe.x - ax) * (by - ay)
            if probe.ring != ring.vertices and is_left == (by > ay):
                probe.is_wrong = not probe.is_wrong


def may_be_misnested(call: Call, value: Span) -> bool:
    """Whether some ring seems to be a shell where it should be a hole, or the reverse.

    False unless all paths are rings.
    """
    walk, count = start_walk(local(Walk), value), 0
    while next_path(call, walk):
        if walk.role < POLYGON:
            return False
        count += 1
    if count < 2:
        return False
    probes = records(_Probe, allocate(call, call.output, (count + 1) * size_of(_Probe)))
    start_walk(walk, value)
    for index in range(count):
        next_path(call, walk)
        # Rings often touch at a vertex, but seldom along an edge.
        ax, ay = vertex(walk, 0)
        bx, by = vertex(walk, min(1, walk.count - 1))
        probe = probes[index]
        probe.x, probe.y = ax + 0.618 * (bx - ax), ay + 0.618 * (by - ay)
        probe.ring, probe.is_wrong = walk.vertices, walk.role == HOLE
    _sort_by_y(probes, count)
    start_walk(walk, value)
    while next_path(call, walk):
        _cross(probes, count, walk)
    is_wrong = False
    for index in range(count):
        is_wrong |= probes[index].is_wrong
    return is_wrong


MAY_BE_MISNESTED = row_kernel(may_be_misnested, (GeometryType(),), BooleanType())
