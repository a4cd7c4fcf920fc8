"""Write a geometry value as WKT or GeoJSON, the way Sedona does."""

import math

from coconino.geometry.codecs.decimals import LONGEST_NUMBER, write_as_java, write_decimal, write_exact, write_plain
from coconino.geometry.codecs.wkb_reader import MAX_NESTING, TOO_DEEP
from coconino.geometry.rewriting import xyzm_at
from coconino.geometry.shape import workspace
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    HAS_M,
    HAS_Z,
    KIND,
    LINE,
    MULTIPOINT,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    TYPE_NAMES,
    Walk,
    dimensions_within,
    emit_copy,
    header_size,
    start_walk,
    take_bytes,
    type_word,
    vertex_size,
)
from coconino.native.bits import c_string, table
from coconino.native.call import Buffer, Call, Span, fail, problem, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, doubles, local, octets, records, stack_words, uint32s

NAME_SIZE = 20
_NAMES = b"".join(name.encode().ljust(NAME_SIZE, b"\0") for name in ("", *TYPE_NAMES))
JSON_NAMES, WKT_NAMES = table(lambda: _NAMES), table(_NAMES.upper)  # C strings, by kind
_ROOM = 4 * LONGEST_NUMBER + 128  # for one position, or for all else that one step writes
_COMMA, _SPACE, _OPEN, _CLOSE, _OPEN_ARRAY, _CLOSE_ARRAY, _CLOSE_OBJECT = b", ()[]}"
_NOT_FOR_JSON = problem("GeoJSON cannot hold an empty point, NaN or infinity. Filter out such rows first.")
_M_WITHOUT_Z = problem("GeoJSON cannot hold M without Z. Use ST_Force4D or ST_Force2D first.")


class _Part(Record):
    """A geometry, or a ring, which passes for a line."""

    word: int
    count: int  # of its vertices, rings or members
    left: int  # rings or members


class _Tour(Record):
    """A pass that enters and leaves every part of a value, empty or not, and the text that it has led to."""

    walk: Walk
    parts: Pointer[_Part]  # from the outermost in; the first is a collection that holds the value
    depth: int
    start: int  # of the part last entered
    text: Pointer[Buffer]
    end: int


_PART_WORDS = 3 * (MAX_NESTING + 3)


@inlined_kernel
def _start_tour(call: Call, tour: _Tour, parts: int, value: Span) -> _Tour:
    start_walk(tour.walk, value)
    tour.parts, tour.depth, tour.text = records(_Part, parts), 0, records(Buffer, address_of(workspace(call).scratch))
    tour.parts[0].word, tour.parts[0].left = COLLECTION, 1
    tour.end = reserve(call, tour.text[0], _ROOM)
    return tour


@inlined_kernel
def _room(call: Call, tour: _Tour) -> int:
    """The end of the text, once there is room after it."""
    used = tour.end - tour.text[0].address
    return reserve(call, tour.text[0], used + _ROOM) + used


@kernel
def _enter(call: Call, tour: _Tour) -> _Part:
    """Go into the next ring or member. A point's or line's vertices are then in the walk."""
    if tour.depth > MAX_NESTING + 1:
        fail(call, TOO_DEEP)
    walk, outer, part = tour.walk, tour.parts[tour.depth], tour.parts[tour.depth + 1]
    outer.left, tour.depth, tour.start = outer.left - 1, tour.depth + 1, walk.position
    word = (outer.word & DIMENSIONS) | LINE
    if outer.word & KIND != POLYGON:
        word = type_word(call, Span(walk.position, walk.end - walk.position))
        walk.position += header_size(word)
    kind = word & KIND
    if not POINT <= kind <= COLLECTION:
        fail(call, NOT_GEOMETRY)
    count = 1 if kind == POINT else uint32s(take_bytes(call, walk, 4))[0] + 0
    if kind <= LINE:
        walk.stride, walk.vertices = vertex_size(word), take_bytes(call, walk, count * vertex_size(word))
        if kind == POINT and math.isnan(doubles(walk.vertices)[0]) and math.isnan(doubles(walk.vertices)[1]):
            count = 0
    elif kind == POLYGON and count and walk.end - walk.position >= 4 and uint32s(walk.position)[0] == 0:
        take_bytes(call, walk, 4 * count)  # under an empty shell, every ring is empty
        count = 0
    part.word, part.count, part.left = word, count, count if kind > LINE else 0
    return part


@inlined_kernel
def _put(end: int, character: int) -> int:
    octets(end)[0] = character
    return end + 1


@kernel
def _put_text(end: int, text: int) -> int:
    while octets(text)[0]:
        end, text = _put(end, octets(text)[0] + 0), text + 1
    return end


@inlined_kernel
def _put_wkt_type(end: int, kind: int, dimensions: int, is_spaced: bool) -> int:
    end = _put(_put_text(end, WKT_NAMES() + NAME_SIZE * kind), _SPACE)
    if dimensions & HAS_Z:
        end = _put(end, ord("Z"))
    if dimensions & HAS_M:
        end = _put(end, ord("M"))
    return _put(end, _SPACE) if dimensions and is_spaced else end


@kernel
def _put_ordinate(end: int, value: float, is_exact: int) -> int:
    if abs(value) < math.inf:
        return write_exact(end, value) if is_exact else write_plain(end, value)
    return _put_text(end, c_string("NaN") if value != value else c_string("-Inf") + (value > 0))


@inlined_kernel
def _put_wkt_vertices(call: Call, tour: _Tour, part: _Part, dimensions: int, is_exact: int) -> None:
    for i in range(part.count):
        end = _room(call, tour)
        if i:
            end = _put(_put(end, _COMMA), _SPACE)
        x, y, z, m = xyzm_at(tour.walk.vertices + i * tour.walk.stride, part.word)
        end = _put_ordinate(_put(_put_ordinate(end, x, is_exact), _SPACE), y, is_exact)
        if dimensions & HAS_Z:
            end = _put_ordinate(_put(end, _SPACE), z, is_exact)
        tour.end = _put_ordinate(_put(end, _SPACE), m, is_exact) if dimensions & HAS_M else end


@kernel
def write_wkt(call: Call, value: Span, srid: int, is_exact: int) -> Span:
    """Unless `srid` is 0, `SRID=n;` comes first. Exact text has every digit, and ISO's space after a dimension tag."""
    tour, dimensions = _start_tour(call, local(_Tour), stack_words(_PART_WORDS), value), 0
    if srid:
        tour.end = _put(write_decimal(_put_text(tour.end, c_string("SRID=")), srid, 0), ord(";"))
    while tour.depth or tour.parts[0].left:
        outer, end = tour.parts[tour.depth], _room(call, tour)
        if outer.left == 0:
            tour.end, tour.depth = _put(end, _CLOSE) if outer.count else end, tour.depth - 1
            continue
        if tour.depth and outer.left < outer.count:
            end = _put(_put(end, _COMMA), _SPACE)
        part = _enter(call, tour)
        kind = part.word & KIND
        if outer.word & KIND == COLLECTION:
            dimensions = part.word & DIMENSIONS if part.count or kind <= POLYGON else 0
            if kind > POLYGON:
                dimensions |= dimensions_within(call, Span(tour.start, tour.walk.end - tour.start))
            end = _put_wkt_type(end, kind, dimensions, part.count == 0 or is_exact != 0)
        tour.end = _put(end, _OPEN) if part.count else _put_text(end, c_string("EMPTY"))
        if kind <= LINE:
            _put_wkt_vertices(call, tour, part, dimensions, is_exact)
    return emit_copy(call, tour.text[0].address, tour.end)


@inlined_kernel
def _put_json_vertices(call: Call, tour: _Tour, part: _Part) -> None:
    is_path = part.word & KIND == LINE
    for i in range(part.count):
        end = _room(call, tour)
        if is_path:
            end = _put(_put(end, _COMMA) if i else end, _OPEN_ARRAY)
        x, y, z, m = xyzm_at(tour.walk.vertices + i * tour.walk.stride, part.word)
        if not (abs(x) < math.inf and abs(y) < math.inf) or abs(z) == math.inf or abs(m) == math.inf:
            fail(call, _NOT_FOR_JSON)
        end = write_as_java(_put(write_as_java(end, x), _COMMA), y)
        if z == z:
            end = write_as_java(_put(end, _COMMA), z)
        if m == m:
            if z != z:
                fail(call, _M_WITHOUT_Z)
            end = write_as_java(_put(end, _COMMA), m)
        tour.end = _put(end, _CLOSE_ARRAY) if is_path else end


@kernel
def write_geojson(call: Call, value: Span, before: int, after: int) -> Span:
    """Compact GeoJSON between two short C strings, with M as a fourth number."""
    tour = _start_tour(call, local(_Tour), stack_words(_PART_WORDS), value)
    tour.end = _put_text(tour.end, before)
    while tour.depth or tour.parts[0].left:
        outer, end = tour.parts[tour.depth], _room(call, tour)
        if outer.left == 0:
            tour.depth, end = tour.depth - 1, _put(end, _CLOSE_ARRAY)
            tour.end = _put(end, _CLOSE_OBJECT) if tour.parts[tour.depth].word & KIND == COLLECTION else end
            continue
        part = _enter(call, tour)
        kind = part.word & KIND
        if kind == POINT and part.count == 0:
            if outer.word & KIND != MULTIPOINT:
                fail(call, _NOT_FOR_JSON)
            tour.depth, tour.end = tour.depth - 1, end
            continue
        if tour.depth > 1 and octets(end)[-1] != _OPEN_ARRAY:
            end = _put(end, _COMMA)
        if outer.word & KIND == COLLECTION:
            end = _put_text(_put_text(end, c_string('{"type":"')), JSON_NAMES() + NAME_SIZE * kind)
            end = _put_text(end, c_string('","geometries":') if kind == COLLECTION else c_string('","coordinates":'))
        tour.end = _put_text(end, c_string("[[]")) if kind == POLYGON and part.count == 0 else _put(end, _OPEN_ARRAY)
        if kind <= LINE:
            _put_json_vertices(call, tour, part)
    end = _put_text(_room(call, tour), after)
    return emit_copy(call, tour.text[0].address, end)
