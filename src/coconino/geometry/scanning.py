"""A cursor over text, for the readers of WKT and GeoJSON. It never reads past the text's end."""

from coconino.native.call import Call, Span, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, octets

END = -1
SPACE, COMMA = b" ,"
_BLANKS = sum(1 << blank for blank in b" \t\n\r")


class Cursor(Record):
    start: int
    position: int
    end: int
    output: int  # where the geometry being read continues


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
    found = peek(cursor) == character
    cursor.position += found
    return found


@kernel
def accept_letters(cursor: Cursor, letters: int) -> bool:
    """Move past a C string of capitals, if it is right here in either case."""
    position = cursor.position
    while octets(letters)[0]:
        if position == cursor.end or octets(position)[0] & 0xDF != octets(letters)[0]:
            return False
        position, letters = position + 1, letters + 1
    cursor.position = position
    return True


@kernel
def refuse(call: Call, cursor: Cursor, code: int) -> None:
    """Fail with a problem whose {x} is the cursor's place, counted from 1."""
    call.x = cursor.position - cursor.start + 1.0
    fail(call, code)
