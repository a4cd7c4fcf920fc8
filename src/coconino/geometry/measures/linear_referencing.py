"""Linear referencing: points on lines, by their planar distance from the start or by their M.

The parts of a MultiLineString count as one route with no distance between them. A negative fraction counts back from
the end, one beyond either end is clamped, and NaN is an error. Z and M are interpolated.

Distances are summed as in `planar.path_lengths`, so that the end of the last edge is exactly the total.
"""

import math

from coconino.geometry.measures.planar import edge_length, path_lengths
from coconino.geometry.rewriting import EMPTY_XYZM, Xyzm, between, reoriented, rewritten, write_xyzm, xyzm
from coconino.geometry.wkb import (
    COUNT_BYTES,
    DIMENSIONS,
    HAS_M,
    HEADER_BYTES,
    LINE,
    MULTILINE,
    MULTIPOINT,
    POINT,
    PREFIX_BYTES,
    SRID_HEADER_BYTES,
    SRID_PREFIX_BYTES,
    TYPE_MASK,
    XYZM_BYTES,
    Walk,
    count_vertices,
    next_path,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, greatest, least, local

NOT_LINES = error_code("the geometry must be a LineString or a MultiLineString. ST_CollectionExtract(g, 2) gives one.")
BAD_FRACTION = error_code("a fraction is NaN. Give a number from 0 to 1.")


@kernel
def route_length(call: Call, value: Span) -> float:
    """The length of a geometry that must be lines, unless it is empty."""
    if type_word(call, value) & TYPE_MASK not in (LINE, MULTILINE) and count_vertices(call, value):
        fail(call, NOT_LINES)
    return path_lengths(call, value, False)


@inlined_kernel
def _distance_at(call: Call, fraction: float, length: float) -> float:
    if math.isnan(fraction):
        fail(call, BAD_FRACTION)
    return least(greatest(length * fraction + (length if fraction < 0 else 0.0), 0.0), length)


@kernel
def _interpolate(call: Call, value: Span, distance: float) -> Xyzm:
    """The first point at a distance along the lines, or NaNs if they are empty."""
    walk, before = start_walk(local(Walk), value), 0.0
    while next_path(call, walk):
        along = 0.0
        for i in range(1, walk.count):
            start = before + along
            along += edge_length(walk, i)
            if before + along >= distance:
                return between(xyzm(walk, i - 1), xyzm(walk, i), (distance - start) / (before + along - start))
        before += along
    return EMPTY_XYZM


@kernel
def point_at(call: Call, value: Span, fraction: float) -> Span:
    point = _interpolate(call, value, _distance_at(call, fraction, route_length(call, value)))
    word = POINT | (type_word(call, value) & DIMENSIONS)
    room = emit(call, SRID_HEADER_BYTES + XYZM_BYTES)
    return up_to(room, write_xyzm(write_header(room.address, word, srid_of(call, value)), word, point))


@kernel
def _write_stretch(walk: Walk, end: int, word: int, before: float, low: float, high: float) -> tuple[int, float]:
    """Write the vertices of the current line between two distances. Returns the new end and the line's length."""
    first, along = end, 0.0
    for i in range(1, walk.count):
        start = before + along
        along += edge_length(walk, i)
        stop = before + along
        if start < high and stop > low:
            a, b = xyzm(walk, i - 1), xyzm(walk, i)
            if end == first:
                end = write_xyzm(end, word, between(a, b, (low - start) / (stop - start)))
            end = write_xyzm(end, word, between(a, b, (high - start) / (stop - start)))
    return end, along


@kernel
def substring(call: Call, value: Span, start: float, stop: float) -> Span:
    """The stretch between two fractions, reversed if `start` is beyond `stop`.

    With no length, it is two equal vertices.
    """
    length = route_length(call, value)
    srid = srid_of(call, value)
    count = count_vertices(call, value)
    start, stop = _distance_at(call, start, length), _distance_at(call, stop, length)
    low = least(start, stop)
    high = greatest(start, stop)
    word = LINE | (type_word(call, value) & DIMENSIONS)
    room = emit(call, SRID_PREFIX_BYTES + PREFIX_BYTES + (count + 2) * (vertex_size(word) + PREFIX_BYTES))
    walk = start_walk(local(Walk), value)
    members = write_header(room.address, word - LINE + MULTILINE, srid)
    end, parts, before = members + COUNT_BYTES, 0, 0.0
    while low < high and next_path(call, walk):
        after, along = _write_stretch(walk, end + PREFIX_BYTES, word, before, low, high)
        before += along
        if after > end + PREFIX_BYTES:
            write_count(write_header(end, word, 0), (after - end - PREFIX_BYTES) // vertex_size(word))
            end, parts = after, parts + 1
    write_count(members, parts)
    if parts == 0:
        end = write_count(write_header(room.address, word, srid), 2 if count else 0)
        for _ in range(2 if count else 0):
            end = write_xyzm(end, word, _interpolate(call, value, low))
    elif parts == 1:  # the lone member is the result, and its header has room to grow to the left
        room = Span(room.address + PREFIX_BYTES, 0)
        write_header(room.address, word, srid)
    return reoriented(call, up_to(room, end), 0) if start > stop else up_to(room, end)


@kernel
def locate_nearest(call: Call, value: Span, x: float, y: float) -> tuple[float, float]:
    """The distance along the lines, and the M, of their first point that is nearest to (x, y).

    NaNs if they are empty.
    """
    walk = start_walk(local(Walk), value)
    before = 0.0
    best = math.inf
    found = (math.nan, math.nan)
    while next_path(call, walk):
        along = 0.0
        for i in range(1, walk.count):
            a = xyzm(walk, i - 1)
            b = xyzm(walk, i)
            length = edge_length(walk, i)
            dx, dy = b[0] - a[0], b[1] - a[1]
            share = least(greatest(((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
            near_x, near_y, _, m = between(a, b, share)
            squared = (x - near_x) * (x - near_x) + (y - near_y) * (y - near_y)
            if squared < best:
                best = squared
                found = (before + (along + share * length), m)
            along += length
        before += along
    return found


class _Scale(Record):
    start: float
    stop: float
    length: float
    before: float


@kernel
def _write_measured(walk: Walk, end: int, word: int, scale: _Scale) -> int:
    along = 0.0
    for i in range(walk.count):
        along += edge_length(walk, i) if i else 0.0
        x, y, z, _ = xyzm(walk, i)
        share = (scale.before + along) / scale.length if scale.length else i / (walk.count - 1)
        end = write_xyzm(end, word, (x, y, z, between((x, y, z, scale.start), (x, y, z, scale.stop), share)[3]))
    scale.before += along
    return end


@kernel
def measured(call: Call, value: Span, start: float, stop: float) -> Span:
    """A copy whose M runs from `start` to `stop`, in proportion to the distance along the lines."""
    scale = local(_Scale)
    scale.start, scale.stop, scale.length, scale.before = start, stop, route_length(call, value), 0.0
    return rewritten(call, value, 0, 0, HAS_M, _write_measured, scale)


@kernel
def _point_at_measure(a: Xyzm, b: Xyzm, measure: float, offset: float) -> Xyzm:
    x, y, z, _ = between(a, b, 0.5 if a[3] == b[3] else (measure - a[3]) / (b[3] - a[3]))
    length = math.hypot(b[0] - a[0], b[1] - a[1])
    if offset and length:
        x -= offset * (b[1] - a[1]) / length
        y += offset * (b[0] - a[0]) / length
    return x, y, z, measure


@kernel
def points_at_measure(call: Call, value: Span, measure: float, offset: float) -> Span:
    """A MultiPoint of where points and lines have this M. A line never gives the same point twice in a row."""
    dimensions = type_word(call, value) & DIMENSIONS
    room = emit(call, SRID_PREFIX_BYTES + count_vertices(call, value) * (HEADER_BYTES + vertex_size(dimensions)))
    members = write_header(room.address, MULTIPOINT | dimensions, srid_of(call, value))
    walk = start_walk(local(Walk), value)
    end = members + COUNT_BYTES
    count = 0
    while next_path(call, walk):
        previous = EMPTY_XYZM
        for i in range(min(1, walk.count - 1), walk.count):
            a, b = xyzm(walk, max(i - 1, 0)), xyzm(walk, i)
            if not (a[3] <= measure <= b[3] or b[3] <= measure <= a[3]):
                continue
            point = _point_at_measure(a, b, measure, offset)
            if point[0] != previous[0] or point[1] != previous[1] or abs(point[2] - previous[2]) > 0:
                end = write_xyzm(write_header(end, POINT | dimensions, 0), dimensions, point)
                count += 1
            previous = point
    write_count(members, count)
    return up_to(room, end)
