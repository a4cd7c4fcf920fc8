"""Build geometries out of others: lines, collections and convex hulls."""

from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.predicates.orientation import orientation
from coconino.geometry.rewriting import write_xyzm, xyzm_at
from coconino.geometry.shape import workspace
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    KIND,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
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
from coconino.native.call import Call, Span, Spans, emit, fail, is_present, problem, reserve, span_at
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, copy_bytes, local, records, size_of

NOT_A_LINE_PART = problem("only points, multipoints and lines can be joined into a line.")
LONE_VERTEX = problem("a line needs at least two points, and there is only one.")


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
            if type_word(call, part) & KIND not in (POINT, LINE, MULTIPOINT):
                fail(call, NOT_A_LINE_PART)
            word |= type_word(call, part) & DIMENSIONS
            count += count_vertices(call, part)
            srid, seen = srid if seen else srid_of(call, part), True
    if count == 1:
        fail(call, LONE_VERTEX)
    room, walk = emit(call, 13 + count * vertex_size(word)), local(Walk)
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
    body, size = write_header(address, word, srid), value.length - header_size(word)
    copy_bytes(body, value.address + header_size(word), size)
    return body + size


@kernel
def collection_of(call: Call, members: Spans) -> Span:
    """The members that are not NULL, as a MULTI geometry if they are singles of one type."""
    count, size, kind, dimensions, srid, nests = 0, 13, COLLECTION, 0, 0, False
    for i in range(members.start, members.stop):
        if is_present(members.column, i):
            member = span_at(members.column, i)
            word = type_word(call, member)
            multi = (word & KIND) - POINT + MULTIPOINT if word & KIND <= POLYGON else COLLECTION
            nests |= word & KIND == COLLECTION  # which could go on until GEOS overflowed its stack
            if count == 0:
                kind, srid = multi, srid_of(call, member)
            elif kind != multi:
                kind = COLLECTION
            count, size, dimensions = count + 1, size + member.length, dimensions | (word & DIMENSIONS)
    room = emit(call, size)
    end = room.address
    if count > 1 or kind != COLLECTION or count == 0:  # a lone collection stays as it is
        end, srid = write_count(write_header(end, kind | dimensions, srid), count), 0
    for i in range(members.start, members.stop):
        if is_present(members.column, i):
            end = copy_with_srid(call, span_at(members.column, i), srid, end)
    return validated(call, up_to(room, end)) if nests else up_to(room, end)


class Vertex(Record):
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
    """Merge sort from the lowest vertex up. Returns the sorted array and the other one."""
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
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
    vertices, walk, count, dimensions = records(Vertex, scratch), start_walk(local(Walk), value), 0, 0
    while next_path(call, walk):
        dimensions |= walk.word & DIMENSIONS
        for i in range(walk.count):
            entry = vertices[count]
            entry.x, entry.y = vertex(walk, i)
            entry.address, entry.word = walk.vertices + i * walk.stride, walk.word
            count += entry.x == entry.x and entry.y == entry.y  # a NaN has no place in any order
    vertices, hull = sort_vertices(vertices, records(Vertex, scratch + half), count)
    size = _chain(vertices, count, hull)
    kind = POLYGON
    if count == 0:
        kind = COLLECTION
    elif _precedes(vertices[count - 1], vertices[0]):
        kind, size = POINT, 1
    elif size < 4:
        kind, size = LINE, 2
    room = emit(call, 17 + size * vertex_size(dimensions))
    end = write_header(room.address, kind | dimensions, srid)
    if kind == POLYGON:
        end = write_count(end, 1)
    if kind != POINT:
        end = write_count(end, size)
    for i in range(size):
        end = write_vertex(end, dimensions, hull[i].address, hull[i].word)
    return up_to(room, end)
