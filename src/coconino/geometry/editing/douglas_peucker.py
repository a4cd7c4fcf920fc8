"""Topology-preserving Douglas-Peucker simplification of one short open line.

A shortcut replaces the vertices between its ends if none of them is further from it than the tolerance, and if it meets
the rest of the line only at shared ends. Otherwise it is split at the first of the farthest vertices. The line's ends
stay.

Only XY lines of up to 256 vertices and of ordinary magnitude are handled; the caller gives all else to GEOS. The same
vertices are kept as by GEOS, but on so few edges, trying each is many times quicker than building GEOS's indexes.
"""

import math

from coconino.geometry.predicates.contact import edges_meet_inside
from coconino.geometry.wkb import (
    COUNT_BYTES,
    HAS_SRID,
    LINE,
    XY_BYTES,
    Walk,
    next_path,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex,
    write_count,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, emit
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, integers, stack_words

_MOST_VERTICES = 256


@kernel
def enters_short_line(call: Call, walk: Walk, value: Span) -> bool:
    """Whether `simplified_line` can take this value. If so, the walk is left on its line."""
    if type_word(call, value) & ~HAS_SRID != LINE or not next_path(call, start_walk(walk, value)):
        return False
    is_fit = walk.count <= _MOST_VERTICES and vertex(walk, 0) != vertex(walk, walk.count - 1)
    for i in range(2 * walk.count if is_fit else 0):
        size = abs(doubles(walk.vertices)[i])
        is_fit &= (size < 1e100) & ((size > 1e-100) | (size == 0))
    return is_fit


@inlined_kernel
def _farthest(walk: Walk, start: int, stop: int) -> tuple[int, float]:
    """The first of the vertices that are farthest from a shortcut, and its distance by GEOS's formula."""
    (ax, ay) = vertex(walk, start)
    (bx, by) = vertex(walk, stop)
    farthest = start
    most = -1.0
    dx, dy = bx - ax, by - ay
    squared = dx * dx + dy * dy
    for i in range(start + 1, stop):
        x, y = vertex(walk, i)
        share = ((x - ax) * dx + (y - ay) * dy) / squared
        if 0 < share < 1:
            distance = abs(((ay - y) * dx - (ax - x) * dy) / squared) * math.sqrt(squared)
        else:
            x, y = (x - bx, y - by) if share >= 1 else (x - ax, y - ay)
            distance = math.sqrt(x * x + y * y)
        if distance > most:
            farthest, most = i, distance
    return farthest, most


@inlined_kernel
def _is_blocked(walk: Walk, after: int, start: int, stop: int) -> bool:
    """Whether a shortcut meets the rest of the line as it now is, in which `after` gives each vertex's next."""
    (ax, ay) = vertex(walk, start)
    (bx, by) = vertex(walk, stop)
    i = stop if start == 0 else 0
    while i < walk.count - 1:
        following = integers(after)[i]
        (cx, cy), (dx, dy) = vertex(walk, i), vertex(walk, following)
        if edges_meet_inside(ax, ay, bx, by, cx, cy, dx, dy) or (ax == bx == cx == dx and ay == by == cy == dy):
            return True
        i = stop if following == start else following
    return False


@kernel
def simplified_line(call: Call, walk: Walk, value: Span, tolerance: float) -> Span:
    """Simplify the line that `enters_short_line` left the walk on."""
    after = stack_words(_MOST_VERTICES)
    stops = integers(stack_words(_MOST_VERTICES))
    room = emit(call, value.length)
    for i in range(walk.count):
        integers(after)[i] = i + 1
    count = write_header(room.address, LINE, srid_of(call, value))
    end = write_xy(count + COUNT_BYTES, vertex(walk, 0)[0], vertex(walk, 0)[1])
    start, top = 0, 1
    stops[0] = walk.count - 1
    while top:
        stop = stops[top - 1]
        farthest, distance = _farthest(walk, start, stop)
        if stop > start + 1 and (distance > tolerance or _is_blocked(walk, after, start, stop)):
            stops[top], top = farthest, top + 1
        else:
            integers(after)[start] = stop
            end = write_xy(end, vertex(walk, stop)[0], vertex(walk, stop)[1])
            start = stop
            top -= 1
    write_count(count, (end - count - COUNT_BYTES) // XY_BYTES)
    return up_to(room, end)
