"""Build geometries out of others: lines, collections and convex hulls.

A result has the SRID of its first input, and each of Z and M that any input has. The convex hull is by Andrew's
monotone chain with exact orientations. It leaves out collinear vertices, and those with a NaN.
"""

from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.predicates.orientation import orientation
from coconino.geometry.prepared import workspace
from coconino.geometry.rewriting import write_xyzm, xyzm_at
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    DIMENSIONS,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    SRID_PREFIX_BYTES,
    TYPE_MASK,
    Walk,
    count_vertices,
    header_size,
    next_path,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, Spans, emit, error_code, fail, is_present, reserve, span_at
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, copy_bytes, local, records, size_of

NOT_A_LINE_PART = error_code("only points, multipoints and lines can be joined into a line.")
LONE_VERTEX = error_code("a line needs at least two points, and there is only one.")


@kernel
def write_vertex(address: int, word: int, source: int, source_word: int) -> int:
    """Write a vertex with the dimensions of `word`. An ordinate that the source lacks is NaN."""
    return write_xyzm(address, word, xyzm_at(source, source_word))


@kernel
def line_through(call: Call, parts: Spans) -> Span:
    """The line through the vertices of the parts that are not NULL."""
    word, count, srid, seen = LINE, 0, 0, False
    for i in range(parts.start, parts.stop):
        if is_present(parts.column, i):
            part = span_at(parts.column, i)
            if type_word(call, part) & TYPE_MASK not in (POINT, LINE, MULTIPOINT):
                fail(call, NOT_A_LINE_PART)
            word |= type_word(call, part) & DIMENSIONS
            count += count_vertices(call, part)
            srid, seen = srid if seen else srid_of(call, part), True
    if count == 1:
        fail(call, LONE_VERTEX)
    room = emit(call, SRID_PREFIX_BYTES + count * vertex_size(word))
    walk = local(Walk)
    end = write_count(write_header(room.address, word, srid), count)
    for i in range(parts.start, parts.stop):
        if is_present(parts.column, i):
            start_walk(walk, span_at(parts.column, i))
            while next_path(call, walk):
                for j in range(walk.count):
                    end = write_vertex(end, word, walk.vertices + j * walk.stride, walk.word)
    return up_to(room, end)


@kernel
def copy_with_srid(call: Call, value: Span, srid: int, address: int) -> int:
    """Write the value at `address` under another SRID, and return the address after it."""
    word = type_word(call, value)
    body = write_header(address, word, srid)
    size = value.length - header_size(word)
    copy_bytes(body, value.address + header_size(word), size)
    return body + size


@kernel
def collection_of(call: Call, members: Spans) -> Span:
    """The members that are not NULL, as a MULTI geometry if they are singles of one type."""
    count = 0
    size = SRID_PREFIX_BYTES
    geometry_type = COLLECTION
    dimensions = 0
    srid = 0
    nests = False
    for i in range(members.start, members.stop):
        if is_present(members.column, i):
            member = span_at(members.column, i)
            word = type_word(call, member)
            multi = (word & TYPE_MASK) - POINT + MULTIPOINT if word & TYPE_MASK <= POLYGON else COLLECTION
            nests |= word & TYPE_MASK == COLLECTION  # which could go on until GEOS overflowed its stack
            if count == 0:
                geometry_type, srid = multi, srid_of(call, member)
            elif geometry_type != multi:
                geometry_type = COLLECTION
            count += 1
            size += member.length
            dimensions |= word & DIMENSIONS
    room = emit(call, size)
    end = room.address
    if count > 1 or geometry_type != COLLECTION or count == 0:  # a lone collection stays as it is
        end = write_count(write_header(end, geometry_type | dimensions, srid), count)
        srid = 0
    for i in range(members.start, members.stop):
        if is_present(members.column, i):
            end = copy_with_srid(call, span_at(members.column, i), srid, end)
    return validated(call, up_to(room, end)) if nests else up_to(room, end)


class Vertex(Record):
    """A sort key, and the address and type word by which the whole vertex can be copied."""

    x: float
    y: float
    address: int
    word: int


@inlined_kernel
def _precedes(a: Vertex, b: Vertex) -> bool:
    return a.y < b.y or (a.y == b.y and a.x <= b.x)


@kernel
def sort_vertices(
    source: Pointer[Vertex], spare: Pointer[Vertex], count: int
) -> tuple[Pointer[Vertex], Pointer[Vertex]]:
    """A stable merge sort by Y and then X. Returns the one of the two arrays that is sorted, and then the other."""
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle = min(start + width, count)
            stop = min(start + 2 * width, count)
            left, right = start, middle
            for i in range(start, stop):
                from_left = right == stop or (left < middle and _precedes(source[left], source[right]))
                spare[i] = source[left if from_left else right]
                left, right = left + from_left, right + (not from_left)
        source, spare, width = spare, source, 2 * width
    return source, spare


@kernel
def _chain(vertices: Pointer[Vertex], count: int, hull: Pointer[Vertex]) -> int:
    """Andrew's monotone chain: up the left side and down the right. Returns the length of the closed ring."""
    size, floor = 0, 1
    for step in range(2 * count - 1):
        if step == count:
            floor = size
        point = vertices[step if step < count else 2 * count - 2 - step]
        while size > floor:
            a, b = hull[size - 2], hull[size - 1]
            if orientation(a.x, a.y, b.x, b.y, point.x, point.y) < 0:
                break
            size -= 1
        hull[size] = point
        size += 1
    return size


@kernel
def convex_hull(call: Call, value: Span) -> Span:
    """A clockwise polygon from its lowest vertex; a line or point if it has no area; else an empty collection."""
    total, srid = count_vertices(call, value), srid_of(call, value)
    half = (2 * total + 1) * size_of(Vertex)
    scratch = reserve(call, workspace(call).scratch, 2 * half)
    vertices = records(Vertex, scratch)
    walk = start_walk(local(Walk), value)
    count, dimensions = 0, 0
    while next_path(call, walk):
        dimensions |= walk.word & DIMENSIONS
        for i in range(walk.count):
            entry = vertices[count]
            entry.x, entry.y = vertex(walk, i)
            entry.address, entry.word = walk.vertices + i * walk.stride, walk.word
            count += entry.x == entry.x and entry.y == entry.y  # a vertex with a NaN cannot be sorted
    vertices, hull = sort_vertices(vertices, records(Vertex, scratch + half), count)
    size = _chain(vertices, count, hull)
    geometry_type = POLYGON
    if count == 0:
        geometry_type = COLLECTION
    elif _precedes(vertices[count - 1], vertices[0]):
        geometry_type, size = POINT, 1
    elif size < 4:
        geometry_type, size = LINE, 2
    room = emit(call, SRID_PREFIX_BYTES + COUNT_BYTES + size * vertex_size(dimensions))
    end = write_header(room.address, geometry_type | dimensions, srid)
    if geometry_type == POLYGON:
        end = write_count(end, 1)
    if geometry_type != POINT:
        end = write_count(end, size)
    for i in range(size):
        end = write_vertex(end, dimensions, hull[i].address, hull[i].word)
    return up_to(room, end)
