"""Visvalingam-Whyatt simplification: drop the vertex whose triangle with its neighbours is smallest, and repeat.

A vertex goes only while that area is strictly less than the tolerance. Of equal areas the first goes, as found by a
tournament tree. The ends of each path stay. Topology is not preserved, and a ring that collapses becomes four copies of
its first vertex, for the caller to repair.
"""

import math

from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import (
    COUNT_BYTES,
    POLYGON,
    Walk,
    next_path,
    start_walk,
    up_to,
    vertex,
    write_count,
)
from coconino.native.call import Call, Span, emit, reserve
from coconino.native.linking import kernel
from coconino.native.memory import Pointer, Record, copy_bytes, local, records, size_of


class _Corner(Record):
    """Vertex i's neighbours and area.

    Entry i also holds node i of the tournament tree, whose leaves start at `count`.
    """

    before: int
    after: int
    area: float
    winner: int


@kernel
def _update_winner(corners: Pointer[_Corner], node: int, count: int) -> None:
    """Set a node of the tournament tree to the vertex with the smaller area among its two children."""
    left, right = 2 * node, 2 * node + 1
    a = left - count if left >= count else corners[left].winner
    b = right - count if right >= count else corners[right].winner
    corners[node].winner = (
        a if corners[a].area < corners[b].area or (corners[a].area == corners[b].area and a < b) else b
    )


@kernel
def _area(walk: Walk, corner: _Corner, i: int) -> float:
    if i == 0 or i == walk.count - 1:
        return math.inf
    ax, ay = vertex(walk, corner.before)
    bx, by = vertex(walk, i)
    cx, cy = vertex(walk, corner.after)
    area = abs((cx - ax) * (by - ay) - (bx - ax) * (cy - ay)) / 2
    return math.inf if math.isnan(area) else area


@kernel
def _set_area(corners: Pointer[_Corner], i: int, area: float, count: int) -> None:
    corners[i].area, node = area, (i + count) // 2
    while node:
        _update_winner(corners, node, count)
        node //= 2


@kernel
def _drop_vertices(walk: Walk, corners: Pointer[_Corner], tolerance: float) -> int:
    """Unlink the vertices to drop, and return how many are left."""
    count = left = walk.count
    for i in range(count):
        corners[i].before, corners[i].after = i - 1, i + 1
        corners[i].area = _area(walk, corners[i], i)
    for node in range(count - 1, 0, -1):
        _update_winner(corners, node, count)
    while corners[corners[1].winner].area < tolerance:
        i = corners[1].winner
        before, after = corners[i].before, corners[i].after
        corners[before].after, corners[after].before, left = after, before, left - 1
        _set_area(corners, i, math.inf, count)
        _set_area(corners, before, _area(walk, corners[before], before), count)
        _set_area(corners, after, _area(walk, corners[after], after), count)
    return left


@kernel
def simplify_visvalingam(call: Call, value: Span, tolerance: float) -> Span:
    room = emit(call, value.length)
    walk = start_walk(local(Walk), value)
    copied, end = value.address, room.address
    while next_path(call, walk):
        if walk.count > (3 if walk.role >= POLYGON else 2):
            corners = records(_Corner, reserve(call, workspace(call).scratch, walk.count * size_of(_Corner)))
            left, i = _drop_vertices(walk, corners, tolerance), 0
            collapsed = walk.role >= POLYGON and left < 4
            left = 4 if collapsed else left
            copy_bytes(end, copied, walk.vertices - COUNT_BYTES - copied)
            end = write_count(end + walk.vertices - COUNT_BYTES - copied, left)
            for _ in range(left):
                copy_bytes(end, walk.vertices + i * walk.stride, walk.stride)
                end += walk.stride
                i = 0 if collapsed else corners[i].after
            copied = walk.position
    copy_bytes(end, copied, walk.end - copied)
    return up_to(room, end + walk.end - copied)
