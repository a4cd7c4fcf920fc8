"""Read WKT and EWKT, in any letter case, in one pass and without recursion.

Without a Z or M tag, a geometry's first position says how many ordinates it has. LINEARRING gives a LineString, and the
members of a MULTIPOINT need no parentheses. NaN and Inf are numbers. An empty ring is dropped. An unclosed ring, a line
of one point, curves and surfaces are errors.
"""

from coconino.geometry.codecs.decimals import PLUS, read_whole
from coconino.geometry.codecs.lexer import (
    COMMA,
    LOWER_CASE,
    SPARE_BYTES,
    Cursor,
    accept,
    accept_letters,
    continues,
    is_blank,
    is_exhausted,
    peek,
    read_ordinate,
    read_path,
    read_rings,
    refuse,
    start_cursor,
    write_empty_point,
)
from coconino.geometry.codecs.text_writer import NAME_SIZE, WKT_NAMES
from coconino.geometry.codecs.wkb_reader import MAX_NESTING, TOO_DEEP
from coconino.geometry.prepared import workspace
from coconino.geometry.wkb import (
    COLLECTION,
    DIMENSIONS,
    HAS_M,
    HAS_Z,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    TYPE_MASK,
    checked_srid,
    emit_copy,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.bits import c_string
from coconino.native.call import Call, Span, compare_bytes, error_code, fail, reserve
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, doubles, local, octets, records, stack_words, uint32s, words_for

_OPEN, _CLOSE, _SEMICOLON = b"();"
_SRID_TAG = len("SRID=")
_BYTES_PER_CHARACTER = 7  # at most: "EMPTY," in a MULTIPOINT ZM takes 37 bytes
_NO_TYPE = error_code(
    "the text is not valid WKT: a type such as POINT is expected at character {x}. "
    "Curves and surfaces are not supported."
)
_HAS_PREFIX = error_code("the text is not valid WKT. For text that starts with SRID=n; use ST_GeomFromEWKT.")
_NO_OPENING = error_code("the text is not valid WKT: '(' or EMPTY is expected at character {x}.")
_NO_NUMBER = error_code("the text is not valid WKT: a number is expected at character {x}.")
_NO_COMMA = error_code("the text is not valid WKT: ',' or ')' is expected at character {x}.")
_NO_CLOSING = error_code("the text is not valid WKT: a point has one position, so ')' is expected at character {x}.")
_LEFT_OVER = error_code("the text is not valid WKT: it goes on after the geometry, at character {x}.")


class _Level(Record):
    """A collection that is still open."""

    word: int
    header: int
    count: int  # the address of its count


_LEVEL_WORDS = words_for(_Level, MAX_NESTING + 1)


@kernel
def _implied_dimensions(cursor: Cursor, outer: int) -> int:
    """The Z and M flags that the number of ordinates in the next position implies. The cursor stays where it is."""
    depth, fields, in_field = 0, 0, False
    for position in range(cursor.position, cursor.end):
        character = octets(position)[0] + 0
        if character > COMMA or character == PLUS:
            fields, in_field = fields + (not in_field), True
            continue
        in_field = False
        depth = depth + (character == _OPEN) - (character == _CLOSE)
        if (character == COMMA) | (character == _CLOSE):
            if fields > 1 or depth <= 0:
                break
            fields = 0
    if fields == 3:
        return HAS_M if outer & DIMENSIONS == HAS_M else HAS_Z
    return DIMENSIONS if fields > 3 else 0


@kernel
def _read_type(call: Call, cursor: Cursor, outer: int) -> tuple[int, bool]:
    """The type word, and whether the type is LINEARRING."""
    peek(cursor)
    geometry_type = POINT
    while geometry_type <= COLLECTION and not accept_letters(cursor, WKT_NAMES() + NAME_SIZE * geometry_type):
        geometry_type += 1
    is_ring = geometry_type > COLLECTION
    if is_ring and not accept_letters(cursor, c_string("LINEARRING")):
        refuse(call, cursor, _HAS_PREFIX if accept_letters(cursor, c_string("SRID")) else _NO_TYPE)
    tag = 0
    if peek(cursor) != _OPEN:
        if accept_letters(cursor, c_string("Z")):
            tag = HAS_Z
        if accept_letters(cursor, c_string("M")):
            tag |= HAS_M
    if tag == 0:
        tag = outer & DIMENSIONS if geometry_type == COLLECTION else _implied_dimensions(cursor, outer)
    return (LINE if is_ring else geometry_type) | tag, is_ring


@kernel
def _opens(call: Call, cursor: Cursor) -> bool:
    """Move past '(' and return true, or past EMPTY and return false."""
    if accept(cursor, _OPEN):
        return True
    if octets(cursor.position)[-1] > COMMA or not accept_letters(cursor, c_string("EMPTY")):
        refuse(call, cursor, _NO_OPENING)
    return False


@kernel
def _read_position(call: Call, cursor: Cursor, size: int) -> None:
    for i in range(size >> 3):
        peek(cursor)
        if i and not is_blank(octets(cursor.position)[-1] + 0):
            refuse(call, cursor, _NO_NUMBER)
        doubles(cursor.output)[i] = read_ordinate(call, cursor, _NO_NUMBER)
    cursor.output += size


@inlined_kernel
def _read_point(call: Call, cursor: Cursor, size: int, may_be_bare: bool) -> None:
    if may_be_bare and peek(cursor) != _OPEN and peek(cursor) | LOWER_CASE != ord("e"):
        _read_position(call, cursor, size)
    elif _opens(call, cursor):
        _read_position(call, cursor, size)
        if not accept(cursor, _CLOSE):
            refuse(call, cursor, _NO_CLOSING)
    else:
        write_empty_point(cursor, size)


@kernel
def read_wkt(call: Call, cursor: Cursor, srid: int) -> Span:
    """The geometry that the rest of the text holds."""
    start = cursor.output = reserve(
        call, workspace(call).scratch, _BYTES_PER_CHARACTER * (cursor.end - cursor.position) + SPARE_BYTES
    )
    levels = records(_Level, stack_words(_LEVEL_WORDS))
    depth = 0
    levels[0].word, cursor.closer, cursor.no_closer = COLLECTION, _CLOSE, _NO_COMMA
    while True:
        outer = levels[depth].word
        word, is_ring = outer - MULTIPOINT + POINT, False
        if outer & TYPE_MASK == COLLECTION:
            word, is_ring = _read_type(call, cursor, outer)
        geometry_type, header = word & TYPE_MASK, cursor.output
        # A collection gets its dimensions from its members.
        cursor.output = write_header(header, word if geometry_type <= POLYGON else geometry_type, 0 if depth else srid)
        if geometry_type == POINT:
            _read_point(call, cursor, vertex_size(word), outer & TYPE_MASK == MULTIPOINT)
        elif geometry_type == LINE:
            read_path(call, cursor, POLYGON if is_ring else LINE, vertex_size(word), _opens, _read_position)
        elif geometry_type == POLYGON:
            read_rings(call, cursor, vertex_size(word), _opens, _read_position)
        else:
            if depth == MAX_NESTING:
                fail(call, TOO_DEEP)
            level = levels[depth + 1]
            level.word, level.header, level.count = word, header, cursor.output
            cursor.output = write_count(cursor.output, 0)
            if _opens(call, cursor):
                depth += 1
                continue
        while depth:
            level = levels[depth]
            uint32s(level.count)[0] += 1
            uint32s(level.header + 1)[0] |= uint32s(header + 1)[0] & DIMENSIONS
            if continues(call, cursor):
                break
            header, depth = level.header, depth - 1
        if depth == 0:
            if not is_exhausted(cursor):
                refuse(call, cursor, _LEFT_OVER)
            return emit_copy(call, start, cursor.output)


@inlined_kernel
def read_ewkt(call: Call, text: Span) -> Span:
    cursor, srid = start_cursor(local(Cursor), text), 0
    peek(cursor)
    if cursor.end - cursor.position > _SRID_TAG and compare_bytes(cursor.position, c_string("SRID="), _SRID_TAG) == 0:
        srid, after = read_whole(cursor.position + _SRID_TAG, cursor.end)
        if cursor.position + _SRID_TAG < after < cursor.end and octets(after)[0] == _SEMICOLON:
            cursor.position = after + 1
    return read_wkt(call, cursor, checked_srid(call, srid))
