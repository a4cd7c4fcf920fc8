"""Add vertices to long edges (`densified`), and remove those that repeat (`without_repeats`).

An edge longer than the limit is cut into the fewest equal pieces that are no longer than it, with Z and M interpolated.
The limit must be above 0. Adding too many vertices, to one row or to one batch, is an error.

A vertex repeats if it is within the tolerance, inclusive and in XY, of the last one kept. The ends of a path stay, and
so do two vertices of a line and four of a ring. A MultiPoint loses repeats wherever they are.
"""

import math

import numpy as np

from coconino.geometry.editing.assembly import Vertex, sort_vertices, write_vertex
from coconino.geometry.measures.planar import edge_length
from coconino.geometry.prepared import workspace
from coconino.geometry.rewriting import between, rewrite_next, rewritten, unread, write_xyzm, xyzm
from coconino.geometry.wkb import (
    LINE,
    MULTIPOINT,
    POINT,
    TYPE_MASK,
    Walk,
    count_vertices,
    next_path,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, emit, error_code, fail, is_present, reserve, span_at
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, doubles, greatest, local, records, size_of

MOST_NEW_VERTICES = 20_000_000
MOST_BATCH_GROWTH = 4 << 30  # bytes; each row may keep to its limit, and thousands of them still fill any memory
BATCH_TOO_LARGE = f"one batch of rows would grow by more than {MOST_BATCH_GROWTH >> 30} GB. Ask for less from each row."
_BATCH_TOO_LARGE = error_code(BATCH_TOO_LARGE)

BAD_LENGTH = error_code("the greatest length of a segment must be above 0.")
TOO_MANY_PIECES = error_code(f"it would add more than {MOST_NEW_VERTICES:,} vertices. Use a greater length.")


@inlined_kernel
def _pieces(walk: Walk, i: int, longest: float) -> float:
    return greatest(np.ceil(edge_length(walk, i) / longest), 1.0)


@kernel
def _write_cut(walk: Walk, end: int, word: int, longest: float) -> int:
    end = write_xyzm(end, word, xyzm(walk, 0))
    for i in range(1, walk.count):
        pieces = _pieces(walk, i, longest)
        for piece in range(1, int(pieces) + 1):
            end = write_xyzm(end, word, between(xyzm(walk, i - 1), xyzm(walk, i), piece / pieces))
    return end


@kernel
def _growth(call: Call, value: Span, longest: float) -> int:
    """How many bytes the new vertices take."""
    if not longest > 0:
        fail(call, BAD_LENGTH)
    walk = start_walk(local(Walk), value)
    added = 0.0
    growth = 0.0
    while next_path(call, walk):
        for i in range(1, walk.count):
            extra = _pieces(walk, i, longest) - 1
            added, growth = added + extra, growth + extra * walk.stride
    if added > MOST_NEW_VERTICES:
        fail(call, TOO_MANY_PIECES)
    return int(growth)


@kernel
def _check_batch(call: Call) -> None:
    """Fail if the whole batch would grow too much, before any memory is taken for it."""
    values = call.columns[0]
    lengths = call.columns[1]
    current = call.row
    total = 0
    for row in range(call.rows):
        if is_present(values, row) and is_present(lengths, row):
            call.row = row
            total += _growth(call, span_at(values, row), doubles(lengths.data)[row])
    call.row, workspace(call).sized_batch = current, call.batch
    if total > MOST_BATCH_GROWTH:
        fail(call, _BATCH_TOO_LARGE)


@kernel
def densified(call: Call, value: Span, longest: float) -> Span:
    """The value with no edge over `longest`. Those two must be the call's arguments, which `_check_batch` reads."""
    growth = _growth(call, value, longest)
    if growth * call.rows > MOST_BATCH_GROWTH and workspace(call).sized_batch != call.batch:
        _check_batch(call)
    return rewritten(call, value, growth, 0, 0, _write_cut, longest)


@inlined_kernel
def _is_near(walk: Walk, i: int, j: int, tolerance: float) -> bool:
    (ax, ay), (bx, by) = vertex(walk, i), vertex(walk, j)
    return math.hypot(bx - ax, by - ay) <= tolerance


@kernel
def _write_without_repeats(walk: Walk, end: int, word: int, tolerance: float) -> int:
    spare = walk.count - (2 if walk.role == LINE else 4)
    kept = 0
    last = walk.count - 1
    end = write_xyzm(end, word, xyzm(walk, 0))
    for i in range(1, walk.count):
        if spare > 0 and (i < last or kept > 0) and _is_near(walk, kept, i, tolerance):
            spare -= 1
            if i < last:
                continue
            end -= walk.stride  # the end point must stay, so its neighbour goes
        end, kept = write_xyzm(end, word, xyzm(walk, i)), i
    return end


@kernel
def _drop_repeats(points: Pointer[Vertex], count: int, tolerance: float) -> int:
    """Keep those of the sorted points that are not near one that was kept before, and return how many they are."""
    kept = 0
    for i in range(count):
        point, other, is_new = points[i], kept - 1, True
        while is_new and other >= 0 and point.y - points[other].y <= tolerance:
            is_new = not math.hypot(point.x - points[other].x, point.y - points[other].y) <= tolerance
            other = other - 1 if tolerance else -1  # equal points are neighbours
        if is_new:
            if kept < i:
                points[kept] = point
            kept += 1
    return kept


@kernel
def _write_distinct_points(call: Call, outer: Walk, end: int, tolerance: float) -> int:
    """Copy the MultiPoint that `outer` has reached, and step over it."""
    value = unread(outer)
    half = (count_vertices(call, value) + 1) * size_of(Vertex)
    scratch = reserve(call, workspace(call).scratch, 2 * half)
    points = records(Vertex, scratch)
    walk = start_walk(local(Walk), value)
    count = 0
    while next_path(call, walk):
        point = points[count]
        point.y, point.x = vertex(walk, 0)  # swapped, to sort by X first
        point.address, point.word = walk.vertices, walk.word
        count += 1
    outer.position, outer.geometries_left = walk.position, outer.geometries_left - 1
    points, spare = sort_vertices(points, records(Vertex, scratch + half), count)
    count = _drop_repeats(points, count, tolerance)
    if tolerance == 0:  # back into their first order
        for i in range(count):
            points[i].y = float(points[i].address - value.address)
        points, spare = sort_vertices(points, spare, count)
    end = write_count(write_header(end, type_word(call, value), srid_of(call, value)), count)
    for i in range(count):
        word = points[i].word & ~TYPE_MASK | POINT
        end = write_vertex(write_header(end, word, 0), word, points[i].address, word)
    return end


@kernel
def without_repeats(call: Call, value: Span, tolerance: float) -> Span:
    room = emit(call, value.length)
    walk = start_walk(local(Walk), value)
    end, tolerance = room.address, greatest(tolerance, 0.0)
    while walk.geometries_left:
        if type_word(call, unread(walk)) & TYPE_MASK == MULTIPOINT:
            end = _write_distinct_points(call, walk, end, tolerance)
        else:
            end = rewrite_next(call, walk, end, 0, 0, _write_without_repeats, tolerance)
    return up_to(room, end)
