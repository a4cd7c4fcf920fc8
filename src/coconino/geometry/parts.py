"""Copy the pieces of a geometry value out as values of their own: vertices, rings and members.

A piece keeps the value's SRID, Z and M. The `nth_` functions count from 0, and the caller checks `n` against
`part_count`.
"""

from coconino.geometry.codecs.wkb_reader import MAX_NESTING
from coconino.geometry.editing.assembly import copy_with_srid, write_vertex
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    DIMENSIONS,
    HEADER_BYTES,
    LINE,
    MULTILINE,
    MULTIPOINT,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    PREFIX_BYTES,
    SRID_BYTES,
    SRID_HEADER_BYTES,
    SRID_PREFIX_BYTES,
    TRUNCATED,
    TYPE_MASK,
    Walk,
    checked_srid,
    count_vertices,
    dimensions_within,
    header_size,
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
from coconino.native.memory import Record, copy_bytes, local, records, stack_words, uint32s, words_for

_NO_SEGMENTS = error_code("the geometry is not a LineString. With lenient = true, other types give an empty array.")


class _Level(Record):
    """A collection that is being copied."""

    count: int  # the address of the copy's count of members
    members_left: int


_LEVEL_WORDS = words_for(_Level, MAX_NESTING + 1)


@inlined_kernel
def geometry_type_of(call: Call, value: Span) -> int:
    geometry_type = type_word(call, value) & TYPE_MASK
    if not POINT <= geometry_type <= COLLECTION:
        fail(call, NOT_GEOMETRY)
    return geometry_type


@inlined_kernel
def _count_at(call: Call, value: Span, offset: int) -> int:
    if offset + COUNT_BYTES > value.length:
        fail(call, TRUNCATED)
    return uint32s(value.address + offset)[0] + 0


@inlined_kernel
def part_count(call: Call, value: Span) -> int:
    """How many vertices a line has, rings a polygon, or members a collection."""
    return _count_at(call, value, header_size(type_word(call, value)))


@inlined_kernel
def _after_path(call: Call, value: Span, offset: int, word: int) -> int:
    end = offset + COUNT_BYTES + _count_at(call, value, offset) * vertex_size(word)
    if end > value.length:
        fail(call, TRUNCATED)
    return end


@kernel
def scan_geometries(call: Call, value: Span, offset: int, count: int) -> tuple[int, int]:
    """Skip `count` whole geometries from `offset`. Returns the offset after them, and their highest dimension.

    Unlike a `Walk`, this counts empty geometries.
    """
    dimension = 0
    while count:
        word = type_word(call, Span(value.address + offset, value.length - offset))
        offset, count = offset + header_size(word), count - 1
        dimension = max(dimension, ((word & TYPE_MASK) - POINT) % 3)
        if word & TYPE_MASK == POINT:
            offset += vertex_size(word)
        elif word & TYPE_MASK == LINE:
            offset = _after_path(call, value, offset, word)
        else:
            parts = _count_at(call, value, offset)
            offset += COUNT_BYTES
            if word & TYPE_MASK == POLYGON:
                for _ in range(parts):
                    offset = _after_path(call, value, offset, word)
            else:
                count += parts
    if offset > value.length:
        fail(call, TRUNCATED)
    return offset, dimension


@kernel
def _has_empty_member(call: Call, collection: Span) -> bool:
    offset = header_size(type_word(call, collection)) + COUNT_BYTES
    while offset < collection.length:
        rest = Span(collection.address + offset, collection.length - offset)
        is_single = geometry_type_of(call, rest) <= POLYGON
        size = scan_geometries(call, rest, 0, 1)[0] if is_single else header_size(type_word(call, rest)) + COUNT_BYTES
        if (count_vertices(call, Span(rest.address, size)) if is_single else part_count(call, rest)) == 0:
            return True
        offset += size
    return False


@kernel
def drop_empty_members(call: Call, value: Span) -> Span:
    """A validated value without the members, at any depth, that have no vertices."""
    if geometry_type_of(call, value) <= POLYGON or not _has_empty_member(call, value):
        return value
    room = emit(call, value.length)
    levels = records(_Level, stack_words(_LEVEL_WORDS))
    offset, end, depth = 0, room.address, -1
    while offset < value.length:
        member = Span(value.address + offset, scan_geometries(call, value, offset, 1)[0] - offset)
        size = member.length
        is_single = geometry_type_of(call, member) <= POLYGON
        if depth >= 0:
            levels[depth].members_left -= 1
        if depth >= 0 and count_vertices(call, member) == 0:
            uint32s(levels[depth].count)[0] -= 1
        else:
            size = size if is_single else header_size(type_word(call, member)) + COUNT_BYTES
            copy_bytes(end, member.address, size)
            end += size
            if not is_single:
                depth += 1
                levels[depth].count, levels[depth].members_left = end - COUNT_BYTES, part_count(call, member)
        offset += size
        while depth >= 0 and levels[depth].members_left == 0:
            depth -= 1
    return up_to(room, end)


@kernel
def make_empty(call: Call, word: int, srid: int) -> Span:
    """An empty geometry of any type but a point."""
    room = emit(call, SRID_PREFIX_BYTES)
    return up_to(room, write_count(write_header(room.address, word, srid), 0))


@inlined_kernel
def with_srid(call: Call, value: Span, srid: int) -> Span:
    room = emit(call, value.length + SRID_BYTES)
    return up_to(room, copy_with_srid(call, value, checked_srid(call, srid), room.address))


@inlined_kernel
def _part(call: Call, value: Span, geometry_type: int, offset: int, size: int) -> Span:
    room = emit(call, SRID_HEADER_BYTES + size)
    body = write_header(room.address, geometry_type | (type_word(call, value) & DIMENSIONS), srid_of(call, value))
    copy_bytes(body, value.address + offset, size)
    return up_to(room, body + size)


@kernel
def nth_vertex(call: Call, line: Span, n: int) -> Span:
    """A line's vertex, as a point."""
    word = type_word(call, line)
    _after_path(call, line, header_size(word), word)
    return _part(call, line, POINT, header_size(word) + COUNT_BYTES + n * vertex_size(word), vertex_size(word))


@kernel
def nth_ring(call: Call, polygon: Span, n: int) -> Span:
    """A polygon's ring, as a line. Ring 0 is the shell."""
    word = type_word(call, polygon)
    offset = header_size(word) + COUNT_BYTES
    for _ in range(n):
        offset = _after_path(call, polygon, offset, word)
    return _part(call, polygon, LINE, offset, _after_path(call, polygon, offset, word) - offset)


@kernel
def nth_member(call: Call, collection: Span, n: int) -> Span:
    start = scan_geometries(call, collection, header_size(type_word(call, collection)) + COUNT_BYTES, n)[0]
    member = Span(collection.address + start, scan_geometries(call, collection, start, 1)[0] - start)
    return with_srid(call, member, srid_of(call, collection))


@kernel
def all_vertices(call: Call, value: Span) -> Span:
    """A multipoint of every vertex, in order."""
    walk = local(Walk)
    dimensions = dimensions_within(call, value)
    count = count_vertices(call, value)
    room = emit(call, SRID_PREFIX_BYTES + count * (HEADER_BYTES + vertex_size(dimensions)))
    end = write_count(write_header(room.address, MULTIPOINT | dimensions, srid_of(call, value)), count)
    start_walk(walk, value)
    while next_path(call, walk):
        for i in range(walk.count):
            end = write_header(end, POINT | dimensions, 0)
            end = write_vertex(end, dimensions, walk.vertices + i * walk.stride, walk.word)
    return up_to(room, end)


@kernel
def segments_of(call: Call, line: Span, lenient: bool) -> Span:
    """A multiline of a line's edges. An empty line stays as it is, and any other type has no edges if `lenient`."""
    walk = start_walk(local(Walk), line)
    if geometry_type_of(call, line) != LINE:
        if not lenient:
            fail(call, _NO_SEGMENTS)
        return make_empty(call, MULTILINE, 0)
    if not next_path(call, walk):
        return line
    dimensions, size = walk.word & DIMENSIONS, 2 * walk.stride
    room = emit(call, SRID_PREFIX_BYTES + walk.count * (PREFIX_BYTES + size))
    end = write_count(write_header(room.address, MULTILINE | dimensions, srid_of(call, line)), walk.count - 1)
    for i in range(walk.count - 1):
        end = write_count(write_header(end, LINE | dimensions, 0), 2) + size
        copy_bytes(end - size, walk.vertices + i * walk.stride, size)
    return up_to(room, end)
