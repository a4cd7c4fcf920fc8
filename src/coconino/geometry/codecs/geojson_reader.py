"""Read a GeoJSON geometry (RFC 7946), or that of one Feature, without recursion.

An object's members may come in any order, and unknown ones are skipped. A third number is Z and a fourth is M, and
positions shorter than the longest are filled with NaN. Empty coordinates give an empty geometry. The SRID is 0. A
FeatureCollection, an unclosed ring and a line of one point are errors.
"""

import math

from coconino.geometry.codecs.decimals import PLUS
from coconino.geometry.codecs.lexer import (
    COMMA,
    LOWER_CASE,
    SPARE_BYTES,
    Cursor,
    accept,
    continues,
    is_exhausted,
    peek,
    read_ordinate,
    read_path,
    read_rings,
    refuse,
    start_cursor,
    write_empty_point,
)
from coconino.geometry.codecs.text_writer import JSON_NAMES, NAME_SIZE
from coconino.geometry.codecs.wkb_reader import MAX_NESTING, TOO_DEEP
from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    HAS_Z,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    TYPE_MASK,
    TYPE_NAMES,
    emit_copy,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.bits import c_string
from coconino.native.call import Call, Span, error_code, fail, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, doubles, integers, local, octets, stack_words, uint32s

_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT, _QUOTE, _ESCAPE, _COLON = b'[]{}"\\:'
_DIMENSIONS_BY_WIDTH = (0, 0, 0, HAS_Z, DIMENSIONS)
_NINE, _A, _Z = b"9az"
_TO_CLOSER = 2  # in ASCII, from "[" to "]" and from "{" to "}"
_BYTES_PER_CHARACTER = 13  # at most: "[]," in a MultiPoint with Z and M takes 37 bytes
_CLOSER_WORDS, _LEVEL_WORDS = 128, 2 * MAX_NESTING
_NOT_JSON = error_code("the text is not valid JSON: it goes wrong at byte {x}.")
_NO_TYPE = error_code(f'a GeoJSON geometry is an object whose "type" is one of {", ".join(TYPE_NAMES)}.')
_MANY_FEATURES = error_code("a FeatureCollection is not one geometry. Explode its features, and read each.")
_NO_PARTS = error_code(
    'the GeoJSON "coordinates" or "geometries" are missing, or are not the arrays that the type needs.'
)
_MISFIT = error_code(
    "the coordinates do not fit the type at byte {x}: each position must be two, three or four numbers."
)


class _Members(Record):
    """Where the values of an object's members start, or 0 for those that it lacks."""

    type: int
    coordinates: int
    geometries: int
    geometry: int
    end: int  # of the object


@inlined_kernel
def _expect(call: Call, cursor: Cursor, character: int) -> None:
    if not accept(cursor, character):
        refuse(call, cursor, _NOT_JSON)


@kernel
def _skip_string(call: Call, cursor: Cursor) -> None:
    _expect(call, cursor, _QUOTE)
    position = cursor.position
    while position < cursor.end and octets(position)[0] != _QUOTE:
        position += 1 + (octets(position)[0] == _ESCAPE)
    if position >= cursor.end:
        refuse(call, cursor, _NOT_JSON)
    cursor.position = position + 1


@kernel
def _skip_key(call: Call, cursor: Cursor) -> None:
    _skip_string(call, cursor)
    _expect(call, cursor, _COLON)


@inlined_kernel
def _skip_word(call: Call, cursor: Cursor) -> None:
    """A number, true, false or null. Its spelling is checked only if it is read."""
    position = cursor.position
    while position < cursor.end:
        character = octets(position)[0] + 0
        if not (((PLUS <= character <= _NINE) & (character != COMMA)) or _A <= character | LOWER_CASE <= _Z):
            break
        position += 1
    if position == cursor.position:
        refuse(call, cursor, _NOT_JSON)
    cursor.position = position


@kernel
def _skip_value(call: Call, cursor: Cursor) -> None:
    closers, depth = octets(stack_words(_CLOSER_WORDS)), 0
    while True:
        character = peek(cursor)
        if character == _QUOTE:
            _skip_string(call, cursor)
        elif character != _OPEN_ARRAY and character != _OPEN_OBJECT:
            _skip_word(call, cursor)
        else:
            if depth == 8 * _CLOSER_WORDS:
                fail(call, TOO_DEEP)
            cursor.position, closers[depth] = cursor.position + 1, character + _TO_CLOSER
            if not accept(cursor, character + _TO_CLOSER):
                depth += 1
                if character == _OPEN_OBJECT:
                    _skip_key(call, cursor)
                continue
        while depth and not accept(cursor, COMMA):
            depth -= 1
            _expect(call, cursor, closers[depth] + 0)
        if depth == 0:
            return
        if closers[depth - 1] == _CLOSE_OBJECT:
            _skip_key(call, cursor)


@kernel
def _is_string(value: int, text: int) -> bool:
    """Whether a value that has been skipped, and so is known to end, is this C string."""
    if value == 0 or octets(value)[0] != _QUOTE:
        return False
    while octets(text)[0] and octets(text)[0] == octets(value)[1]:
        text, value = text + 1, value + 1
    return octets(text)[0] == 0 and octets(value)[1] == _QUOTE


@kernel
def _find_members(call: Call, cursor: Cursor, members: _Members) -> None:
    members.type = members.coordinates = members.geometries = members.geometry = 0
    if not accept(cursor, _OPEN_OBJECT):
        _skip_value(call, cursor)
        fail(call, _NO_TYPE)
    more = peek(cursor) != _CLOSE_OBJECT
    while more:
        peek(cursor)
        key = cursor.position
        _skip_key(call, cursor)
        peek(cursor)
        if _is_string(key, c_string("type")):
            members.type = cursor.position
        elif _is_string(key, c_string("coordinates")):
            members.coordinates = cursor.position
        elif _is_string(key, c_string("geometries")):
            members.geometries = cursor.position
        elif _is_string(key, c_string("geometry")):
            members.geometry = cursor.position
        _skip_value(call, cursor)
        more = accept(cursor, COMMA)
    _expect(call, cursor, _CLOSE_OBJECT)
    members.end = cursor.position


@kernel
def _opens(call: Call, cursor: Cursor) -> bool:
    """Move into an array and return true, or past an empty one and return false."""
    if not accept(cursor, _OPEN_ARRAY):
        refuse(call, cursor, _MISFIT)
    return not accept(cursor, _CLOSE_ARRAY)


@kernel
def _read_numbers(call: Call, cursor: Cursor, size: int) -> None:
    count, more = 0, True
    while more:
        value = read_ordinate(call, cursor, _MISFIT)
        if 8 * count < size:
            doubles(cursor.output)[count] = value
        count, more = count + 1, continues(call, cursor)
    if not 2 <= count <= 4:
        refuse(call, cursor, _MISFIT)
    for i in range(count, size >> 3):
        doubles(cursor.output)[i] = math.nan
    cursor.output, cursor.widest = cursor.output + size, count if count > cursor.widest else cursor.widest


@inlined_kernel
def _read_position(call: Call, cursor: Cursor, size: int) -> None:
    if not accept(cursor, _OPEN_ARRAY):
        refuse(call, cursor, _MISFIT)
    _read_numbers(call, cursor, size)


@kernel
def _read_single(call: Call, cursor: Cursor, word: int) -> None:
    cursor.output = write_header(cursor.output, word, 0)
    if word & TYPE_MASK == POLYGON:
        read_rings(call, cursor, vertex_size(word), _opens, _read_position)
    elif word & TYPE_MASK == LINE:
        read_path(call, cursor, LINE, vertex_size(word), _opens, _read_position)
    elif _opens(call, cursor):
        _read_numbers(call, cursor, vertex_size(word))
    else:
        write_empty_point(cursor, vertex_size(word))


@inlined_kernel
def _go_to_parts(call: Call, cursor: Cursor, members: _Members) -> int:
    """Move to the array of a geometry's coordinates or members, and return its geometry type."""
    geometry_type = POINT
    while not _is_string(members.type, JSON_NAMES() + NAME_SIZE * geometry_type):
        if geometry_type == COLLECTION:
            fail(call, _MANY_FEATURES if _is_string(members.type, c_string("FeatureCollection")) else _NO_TYPE)
        geometry_type += 1
    cursor.position = members.geometries if geometry_type == COLLECTION else members.coordinates
    if cursor.position == 0 or peek(cursor) != _OPEN_ARRAY:
        fail(call, _NO_PARTS)
    return geometry_type


@kernel
def _read_geometry(call: Call, cursor: Cursor, outermost: _Members, dimensions: int) -> None:
    # For each open collection, the address of its count and the end of its object.
    levels = integers(stack_words(_LEVEL_WORDS))
    top = 0
    members = outermost
    while True:
        geometry_type = _go_to_parts(call, cursor, members)
        if geometry_type <= POLYGON:
            _read_single(call, cursor, geometry_type | dimensions)
        else:
            if top == _LEVEL_WORDS:
                fail(call, TOO_DEEP)
            more = _opens(call, cursor)
            count = write_header(cursor.output, geometry_type | dimensions if more else geometry_type, 0)
            cursor.output = write_count(count, 0)
            if more and geometry_type == COLLECTION:
                levels[top], levels[top + 1], top, members = count, members.end, top + 2, local(_Members)
                _find_members(call, cursor, members)
                continue
            while more:
                _read_single(call, cursor, (geometry_type - MULTIPOINT + POINT) | dimensions)
                uint32s(count)[0] += 1
                more = continues(call, cursor)
        cursor.position = members.end
        while top:
            uint32s(levels[top - 2])[0] += 1
            if continues(call, cursor):
                break
            cursor.position, top = levels[top - 1], top - 2
        if top == 0:
            return
        _find_members(call, cursor, members)


@inlined_kernel
def read_geojson(call: Call, text: Span) -> Span | None:
    """The geometry, or None for a Feature without one."""
    cursor = start_cursor(local(Cursor), text)
    members = local(_Members)
    cursor.closer, cursor.no_closer = _CLOSE_ARRAY, _MISFIT
    _find_members(call, cursor, members)
    if not is_exhausted(cursor):
        refuse(call, cursor, _NOT_JSON)
    if _is_string(members.type, c_string("Feature")):
        if members.geometry == 0 or octets(members.geometry)[0] == ord("n"):
            return None
        cursor.position = members.geometry
        _find_members(call, cursor, members)
    start = reserve(call, workspace(call).scratch, _BYTES_PER_CHARACTER * text.length + SPARE_BYTES)
    width = 0
    cursor.widest = 2
    while width < cursor.widest:  # a second time if there turns out to be a Z
        cursor.output, width = start, cursor.widest
        _read_geometry(call, cursor, members, _DIMENSIONS_BY_WIDTH[width])
    return emit_copy(call, start, cursor.output)
