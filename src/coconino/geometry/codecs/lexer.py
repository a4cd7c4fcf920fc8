"""What the readers of WKT and GeoJSON share: a cursor that never passes the text's end, and lists of positions."""

import math
from collections.abc import Callable

from coconino.geometry.codecs.decimals import MINUS, PLUS, read_number
from coconino.geometry.codecs.wkb_reader import HOLE_WITHOUT_SHELL, check_path
from coconino.geometry.wkb import (
    COUNT_BYTES,
    POLYGON,
    write_count,
)
from coconino.native.bits import c_string
from coconino.native.call import Call, Span, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, doubles, octets

END = -1
_UPPER_CASE = 0xDF  # the mask that makes an ASCII letter a capital
LOWER_CASE = 0x20  # the bit that makes it a small one
SPARE_BYTES = 64  # of room for a result, beyond what the text's length calls for
SPACE, COMMA = b" ,"
_LEFT_OVERS = tuple(b",)]}")
_BLANKS = sum(1 << blank for blank in b" \t\n\r")


class Cursor(Record):
    start: int
    position: int
    end: int
    output: int  # where the geometry being read continues
    closer: int  # the character that ends a list
    no_closer: int  # the error code if a list neither ends nor goes on
    widest: int  # the most ordinates in a position so far


Opens = Callable[[Call, Cursor], bool]  # moves into a list and gives true, or past an empty one
ReadPosition = Callable[[Call, Cursor, int], None]  # writes a vertex of so many bytes


@inlined_kernel
def start_cursor(cursor: Cursor, text: Span) -> Cursor:
    cursor.start, cursor.position, cursor.end = text.address, text.address, text.address + text.length
    return cursor


@inlined_kernel
def is_blank(character: int) -> bool:
    return character <= SPACE and (_BLANKS >> character) & 1 != 0


@inlined_kernel
def peek(cursor: Cursor) -> int:
    """Move past blanks, and give the character there, or END."""
    while cursor.position < cursor.end:
        character = octets(cursor.position)[0] + 0
        if not is_blank(character):
            return character
        cursor.position += 1
    return END


@inlined_kernel
def accept(cursor: Cursor, character: int) -> bool:
    """Move past blanks and then `character`, if that comes next, and return whether it did."""
    found = peek(cursor) == character
    cursor.position += found
    return found


@inlined_kernel
def is_exhausted(cursor: Cursor) -> bool:
    """Whether the text ends here, but for the commas and closing brackets of a list that the value was cut from."""
    while peek(cursor) in _LEFT_OVERS:
        cursor.position += 1
    return cursor.position == cursor.end


@kernel
def accept_letters(cursor: Cursor, letters: int) -> bool:
    """Move past the C string `letters`, which is in capitals, if it is at the cursor in either case."""
    position = cursor.position
    while octets(letters)[0]:
        if position == cursor.end or octets(position)[0] & _UPPER_CASE != octets(letters)[0]:
            return False
        position, letters = position + 1, letters + 1
    cursor.position = position
    return True


@kernel
def refuse(call: Call, cursor: Cursor, code: int) -> None:
    """Fail with an error whose {x} is the cursor's position, counted from 1."""
    call.x = cursor.position - cursor.start + 1.0
    fail(call, code)


@inlined_kernel
def continues(call: Call, cursor: Cursor) -> bool:
    """Move past a comma and return true, or past the end of a list and return false."""
    character = peek(cursor)
    if character != COMMA and character != cursor.closer:
        refuse(call, cursor, cursor.no_closer)
    cursor.position += 1
    return character == COMMA


@kernel
def _read_special(call: Call, cursor: Cursor, code: int) -> float:
    sign = peek(cursor)
    cursor.position += (sign == MINUS) | (sign == PLUS)
    if accept_letters(cursor, c_string("NAN")):
        return math.nan
    if not accept_letters(cursor, c_string("INF")):
        refuse(call, cursor, code)
    accept_letters(cursor, c_string("INITY"))
    return -math.inf if sign == MINUS else math.inf


@inlined_kernel
def read_ordinate(call: Call, cursor: Cursor, code: int) -> float:
    """Read a number, NaN or infinity. Anything else is the error `code`."""
    peek(cursor)
    value, after = read_number(cursor.position, cursor.end)
    if after == 0:
        return _read_special(call, cursor, code)
    cursor.position = after
    return value


@inlined_kernel
def write_empty_point(cursor: Cursor, size: int) -> None:
    for i in range(size >> 3):
        doubles(cursor.output)[i] = math.nan
    cursor.output += size


@kernel
def read_path(
    call: Call, cursor: Cursor, geometry_type: int, size: int, opens: Opens, read_position: ReadPosition
) -> int:
    """A line or, if `geometry_type` is POLYGON, a ring. Returns how many vertices it has."""
    start, count, more = cursor.output, 0, opens(call, cursor)
    cursor.output += COUNT_BYTES
    while more:
        read_position(call, cursor, size)
        count, more = count + 1, continues(call, cursor)
    check_path(call, geometry_type, write_count(start, count), count, size)
    return count


@inlined_kernel
def read_rings(call: Call, cursor: Cursor, size: int, opens: Opens, read_position: ReadPosition) -> None:
    start = cursor.output
    seen = 0
    kept = 0
    more = opens(call, cursor)
    cursor.output += COUNT_BYTES
    while more:
        if read_path(call, cursor, POLYGON, size, opens, read_position):
            if seen and not kept:
                fail(call, HOLE_WITHOUT_SHELL)
            kept += 1
        else:
            cursor.output -= COUNT_BYTES  # as in WKB, an empty ring is dropped
        seen, more = seen + 1, continues(call, cursor)
    write_count(start, kept)
