"""Write a geometry value as WKT or GeoJSON, the way Sedona does, in one pass and without recursion.

WKT holds any value. For GeoJSON, a NaN or infinite X or Y, M without Z, and an empty point are errors, except that an
empty member of a MultiPoint is left out. Rings keep their direction.
"""

import math

from coconino.geometry.codecs.decimals import LONGEST_NUMBER, write_as_java, write_decimal, write_exact, write_plain
from coconino.geometry.codecs.wkb_reader import MAX_NESTING, TOO_DEEP
from coconino.geometry.prepared import workspace
from coconino.geometry.rewriting import xyzm_at
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    DIMENSIONS,
    HAS_M,
    HAS_Z,
    LINE,
    MULTIPOINT,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    TYPE_MASK,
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
from coconino.native.call import Buffer, Call, Span, error_code, fail, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import (
    Pointer,
    Record,
    address_of,
    doubles,
    local,
    octets,
    records,
    stack_words,
    uint32s,
    words_for,
)

NAME_SIZE = 20
_NAMES = b"".join(name.encode().ljust(NAME_SIZE, b"\0") for name in ("", *TYPE_NAMES))
JSON_NAMES, WKT_NAMES = table(lambda: _NAMES), table(_NAMES.upper)  # C strings, by geometry type
_ROOM = 4 * LONGEST_NUMBER + 128  # for one position, or for all else that one step writes
_COMMA, _SPACE, _OPEN, _CLOSE, _OPEN_ARRAY, _CLOSE_ARRAY, _CLOSE_OBJECT = b", ()[]}"
_NOT_FOR_JSON = error_code("GeoJSON cannot hold an empty point, NaN or infinity. Filter out such rows first.")
_M_WITHOUT_Z = error_code("GeoJSON cannot hold M without Z. Use ST_Force4D or ST_Force2D first.")


class _Part(Record):
    """A geometry that is being written, or a ring, which counts as a line."""

    word: int
    count: int  # of its vertices, rings or members
    left: int  # rings or members


class _Traversal(Record):
    """A depth-first pass over every part of a value, empty or not, and the text written so far."""

    walk: Walk
    parts: Pointer[_Part]  # from the outermost in; the first is a collection that holds the value
    depth: int
    start: int  # of the part last entered
    text: Pointer[Buffer]
    end: int


_PART_WORDS = words_for(_Part, MAX_NESTING + 3)


@inlined_kernel
def _start_traversal(call: Call, traversal: _Traversal, parts: int, value: Span) -> _Traversal:
    start_walk(traversal.walk, value)
    traversal.parts, traversal.depth = records(_Part, parts), 0
    traversal.text = records(Buffer, address_of(workspace(call).scratch))
    traversal.parts[0].word, traversal.parts[0].left = COLLECTION, 1
    traversal.end = reserve(call, traversal.text[0], _ROOM)
    return traversal


@inlined_kernel
def _room(call: Call, traversal: _Traversal) -> int:
    """Make room for one more step's text, and return the address at which it goes."""
    used = traversal.end - traversal.text[0].address
    return reserve(call, traversal.text[0], used + _ROOM) + used


@kernel
def _enter(call: Call, traversal: _Traversal) -> _Part:
    """Go into the next ring or member. A point's or line's vertices are then in the walk."""
    if traversal.depth > MAX_NESTING + 1:
        fail(call, TOO_DEEP)
    walk = traversal.walk
    outer = traversal.parts[traversal.depth]
    part = traversal.parts[traversal.depth + 1]
    outer.left, traversal.depth, traversal.start = outer.left - 1, traversal.depth + 1, walk.position
    word = (outer.word & DIMENSIONS) | LINE
    if outer.word & TYPE_MASK != POLYGON:
        word = type_word(call, Span(walk.position, walk.end - walk.position))
        walk.position += header_size(word)
    geometry_type = word & TYPE_MASK
    if not POINT <= geometry_type <= COLLECTION:
        fail(call, NOT_GEOMETRY)
    count = 1 if geometry_type == POINT else uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
    if geometry_type <= LINE:
        walk.stride, walk.vertices = vertex_size(word), take_bytes(call, walk, count * vertex_size(word))
        if geometry_type == POINT and math.isnan(doubles(walk.vertices)[0]) and math.isnan(doubles(walk.vertices)[1]):
            count = 0
    elif (
        geometry_type == POLYGON
        and count
        and walk.end - walk.position >= COUNT_BYTES
        and uint32s(walk.position)[0] == 0
    ):
        take_bytes(call, walk, COUNT_BYTES * count)  # under an empty shell, every ring is empty
        count = 0
    part.word, part.count, part.left = word, count, count if geometry_type > LINE else 0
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
def _put_wkt_type(end: int, geometry_type: int, dimensions: int, is_spaced: bool) -> int:
    end = _put(_put_text(end, WKT_NAMES() + NAME_SIZE * geometry_type), _SPACE)
    if dimensions & HAS_Z:
        end = _put(end, ord("Z"))
    if dimensions & HAS_M:
        end = _put(end, ord("M"))
    return _put(end, _SPACE) if dimensions and is_spaced else end


@kernel
def _put_ordinate(end: int, value: float, is_exact: int) -> int:
    if abs(value) < math.inf:
        return write_exact(end, value) if is_exact else write_plain(end, value)
    # For positive infinity, the text starts after the minus sign.
    return _put_text(end, c_string("NaN") if value != value else c_string("-Inf") + (value > 0))


@inlined_kernel
def _put_wkt_vertices(call: Call, traversal: _Traversal, part: _Part, dimensions: int, is_exact: int) -> None:
    for i in range(part.count):
        end = _room(call, traversal)
        if i:
            end = _put(_put(end, _COMMA), _SPACE)
        x, y, z, m = xyzm_at(traversal.walk.vertices + i * traversal.walk.stride, part.word)
        end = _put_ordinate(_put(_put_ordinate(end, x, is_exact), _SPACE), y, is_exact)
        if dimensions & HAS_Z:
            end = _put_ordinate(_put(end, _SPACE), z, is_exact)
        traversal.end = _put_ordinate(_put(end, _SPACE), m, is_exact) if dimensions & HAS_M else end


@kernel
def write_wkt(call: Call, value: Span, srid: int, is_exact: int) -> Span:
    """WKT, after `SRID=n;` unless `srid` is 0. With `is_exact` it has every digit, and ISO's space after Z or M."""
    traversal = _start_traversal(call, local(_Traversal), stack_words(_PART_WORDS), value)
    dimensions = 0
    if srid:
        traversal.end = _put(write_decimal(_put_text(traversal.end, c_string("SRID=")), srid, 0), ord(";"))
    while traversal.depth or traversal.parts[0].left:
        outer = traversal.parts[traversal.depth]
        end = _room(call, traversal)
        if outer.left == 0:
            traversal.end, traversal.depth = _put(end, _CLOSE) if outer.count else end, traversal.depth - 1
            continue
        if traversal.depth and outer.left < outer.count:
            end = _put(_put(end, _COMMA), _SPACE)
        part = _enter(call, traversal)
        geometry_type = part.word & TYPE_MASK
        if outer.word & TYPE_MASK == COLLECTION:
            dimensions = part.word & DIMENSIONS if part.count or geometry_type <= POLYGON else 0
            if geometry_type > POLYGON:
                dimensions |= dimensions_within(call, Span(traversal.start, traversal.walk.end - traversal.start))
            end = _put_wkt_type(end, geometry_type, dimensions, part.count == 0 or is_exact != 0)
        traversal.end = _put(end, _OPEN) if part.count else _put_text(end, c_string("EMPTY"))
        if geometry_type <= LINE:
            _put_wkt_vertices(call, traversal, part, dimensions, is_exact)
    return emit_copy(call, traversal.text[0].address, traversal.end)


@inlined_kernel
def _put_json_vertices(call: Call, traversal: _Traversal, part: _Part) -> None:
    is_path = part.word & TYPE_MASK == LINE
    for i in range(part.count):
        end = _room(call, traversal)
        if is_path:
            end = _put(_put(end, _COMMA) if i else end, _OPEN_ARRAY)
        x, y, z, m = xyzm_at(traversal.walk.vertices + i * traversal.walk.stride, part.word)
        if not (abs(x) < math.inf and abs(y) < math.inf) or abs(z) == math.inf or abs(m) == math.inf:
            fail(call, _NOT_FOR_JSON)
        end = write_as_java(_put(write_as_java(end, x), _COMMA), y)
        if z == z:
            end = write_as_java(_put(end, _COMMA), z)
        if m == m:
            if z != z:
                fail(call, _M_WITHOUT_Z)
            end = write_as_java(_put(end, _COMMA), m)
        traversal.end = _put(end, _CLOSE_ARRAY) if is_path else end


@kernel
def write_geojson(call: Call, value: Span, before: int, after: int) -> Span:
    """Compact GeoJSON between two short C strings, with M as a fourth number."""
    traversal = _start_traversal(call, local(_Traversal), stack_words(_PART_WORDS), value)
    traversal.end = _put_text(traversal.end, before)
    while traversal.depth or traversal.parts[0].left:
        outer = traversal.parts[traversal.depth]
        end = _room(call, traversal)
        if outer.left == 0:
            traversal.depth, end = traversal.depth - 1, _put(end, _CLOSE_ARRAY)
            traversal.end = (
                _put(end, _CLOSE_OBJECT) if traversal.parts[traversal.depth].word & TYPE_MASK == COLLECTION else end
            )
            continue
        part = _enter(call, traversal)
        geometry_type = part.word & TYPE_MASK
        if geometry_type == POINT and part.count == 0:
            if outer.word & TYPE_MASK != MULTIPOINT:
                fail(call, _NOT_FOR_JSON)
            traversal.depth, traversal.end = traversal.depth - 1, end
            continue
        if traversal.depth > 1 and octets(end)[-1] != _OPEN_ARRAY:
            end = _put(end, _COMMA)
        if outer.word & TYPE_MASK == COLLECTION:
            end = _put_text(_put_text(end, c_string('{"type":"')), JSON_NAMES() + NAME_SIZE * geometry_type)
            end = _put_text(
                end, c_string('","geometries":') if geometry_type == COLLECTION else c_string('","coordinates":')
            )
        traversal.end = (
            _put_text(end, c_string("[[]")) if geometry_type == POLYGON and part.count == 0 else _put(end, _OPEN_ARRAY)
        )
        if geometry_type <= LINE:
            _put_json_vertices(call, traversal, part)
    end = _put_text(_room(call, traversal), after)
    return emit_copy(call, traversal.text[0].address, end)
