"""Change a line's vertices, close lines into a polygon, and regroup a geometry's members."""

from coconino.geometry.editing.assembly import LONE_VERTEX, copy_with_srid
from coconino.geometry.rewriting import write_xyzm, xyzm, xyzm_at
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    DIMENSIONS,
    HOLE,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    PREFIX_BYTES,
    SRID_PREFIX_BYTES,
    TYPE_MASK,
    Walk,
    count_vertices,
    next_path,
    point_ordinates,
    srid_of,
    start_walk,
    type_word,
    up_to,
    vertex,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, Spans, emit, error_code, fail, is_present, span_at
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import local, octets, uint32s

BAD_MEMBER_TYPE = error_code("the type must be 1 for points, 2 for lines or 3 for polygons.")


@kernel
def line_size(call: Call, value: Span) -> int:
    """How many vertices a LineString has, or -1 for another type."""
    return count_vertices(call, value) if type_word(call, value) & TYPE_MASK == LINE else -1


@kernel
def _write_vertices(walk: Walk, start: int, stop: int, end: int, word: int) -> int:
    for i in range(start, stop):
        end = write_xyzm(end, word, xyzm(walk, i))
    return end


@kernel
def spliced(call: Call, line: Span, position: int, removed: int, point: Span) -> Span:
    """The line with `removed` vertices from `position` on replaced by `point`, or by nothing if that is no point.

    The caller has checked that those vertices exist.
    """
    walk = start_walk(local(Walk), line)
    ordinates = point_ordinates(call, point)
    size = walk.count if next_path(call, walk) else 0
    count = size - removed + (ordinates != 0)
    word = type_word(call, line) | (type_word(call, point) & DIMENSIONS)
    if count == 1:
        fail(call, LONE_VERTEX)
    room = emit(call, SRID_PREFIX_BYTES + count * vertex_size(word))
    end = write_count(write_header(room.address, word, srid_of(call, line)), count)
    end = _write_vertices(walk, 0, position, end, word)
    if ordinates:
        end = write_xyzm(end, word, xyzm_at(ordinates, type_word(call, point)))
    return up_to(room, _write_vertices(walk, position + removed, size, end, word))


@kernel
def _enters_ring(call: Call, walk: Walk, value: Span) -> bool:
    """Whether the value is a closed line. The walk is then on it."""
    if type_word(call, value) & TYPE_MASK != LINE or not next_path(call, start_walk(walk, value)):
        return False
    return walk.count >= 3 and vertex(walk, 0) == vertex(walk, walk.count - 1)


@kernel
def polygon_of(call: Call, shell: Span, holes: Spans, srid: int) -> Span | None:
    """None unless the shell is a closed line. Holes that are not are left out."""
    outer, inner = local(Walk), local(Walk)
    if not _enters_ring(call, outer, shell):
        return None
    word = POLYGON | (outer.word & DIMENSIONS)
    rings = 1
    count = outer.count
    for i in range(holes.start, holes.stop):
        if is_present(holes.column, i) and _enters_ring(call, inner, span_at(holes.column, i)):
            word |= inner.word & DIMENSIONS
            rings += 1
            count += inner.count
    room = emit(call, SRID_PREFIX_BYTES + COUNT_BYTES * rings + count * vertex_size(word))
    end = write_count(write_header(room.address, word, srid), rings)
    end = _write_vertices(outer, 0, outer.count, write_count(end, outer.count), word)
    for i in range(holes.start, holes.stop):
        if is_present(holes.column, i) and _enters_ring(call, inner, span_at(holes.column, i)):
            end = _write_vertices(inner, 0, inner.count, write_count(end, inner.count), word)
    return up_to(room, end)


@kernel
def as_collection(call: Call, value: Span) -> Span:
    word = type_word(call, value)
    srid = srid_of(call, value)
    room = emit(call, value.length + PREFIX_BYTES)
    if word & TYPE_MASK <= POLYGON:
        members = write_count(write_header(room.address, COLLECTION | (word & DIMENSIONS), srid), 1)
        return up_to(room, copy_with_srid(call, value, 0, members))
    end = copy_with_srid(call, value, srid, room.address)
    octets(room.address)[1] = COLLECTION
    return up_to(room, end)


@inlined_kernel
def _count_one_more(address: int) -> None:
    uint32s(address)[0] += 1


@kernel
def highest_type(call: Call, value: Span) -> int:
    """POINT, LINE or POLYGON: the highest among the parts that are not empty, or else what the type says."""
    walk, geometry_type = start_walk(local(Walk), value), 0
    while next_path(call, walk):
        geometry_type = max(geometry_type, walk.word & TYPE_MASK)
    return geometry_type if geometry_type else ((type_word(call, value) & TYPE_MASK) - POINT) % 3 + POINT


@kernel
def members_of_type(call: Call, value: Span, geometry_type: int) -> Span:
    """The points, lines or polygons that are not empty, from any depth, as a MULTI geometry."""
    if geometry_type < POINT or geometry_type > POLYGON:
        fail(call, BAD_MEMBER_TYPE)
    room = emit(call, value.length + PREFIX_BYTES)
    walk = start_walk(local(Walk), value)
    srid = srid_of(call, value)
    multi, rings = geometry_type - POINT + MULTIPOINT, 0
    members = write_header(room.address, multi, srid)
    end = write_count(members, 0)
    while next_path(call, walk):
        if walk.word & TYPE_MASK != geometry_type:
            continue
        if walk.role != HOLE:
            _count_one_more(members)
            end = write_header(end, walk.word, 0)
            multi |= walk.word & DIMENSIONS
            if geometry_type == POLYGON:
                rings, end = end, write_count(end, 0)
        if rings:
            _count_one_more(rings)
        end = _write_vertices(
            walk, 0, walk.count, end if geometry_type == POINT else write_count(end, walk.count), walk.word
        )
    write_header(room.address, multi, srid)
    return up_to(room, end)
