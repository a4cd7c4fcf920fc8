"""Validate WKB from outside, and bring it into the canonical form that kernels read.

OGC, ISO and extended WKB are accepted in either byte order. The canonical form is little-endian EWKB without empty
rings. Most values are in that form already, and are not copied.

Errors: bytes that are missing or left over, curves, a member of the wrong type, a line of one point, a ring that is
open or has under 3 points, a hole without a shell, and collections nested over 100 deep. Topology is not checked.
"""

from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    HAS_M,
    HAS_SRID,
    HAS_Z,
    LINE,
    MULTIPOINT,
    POINT,
    POLYGON,
    PREFIX_BYTES,
    TRUNCATED,
    TYPE_MASK,
    XY_BYTES,
    is_plain_point,
    up_to,
    vertex_size,
    write_count,
    write_header,
)
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, doubles, integers, local, octets, stack_words, uint32s
from coconino.types import BinaryType, GeometryType

MAX_NESTING = 100  # GEOS recurses into collections, on the engine's stack

_LEVELS = MAX_NESTING + 1
_BEFORE_SHELL = PREFIX_BYTES + COUNT_BYTES  # the bytes before a polygon's first vertex

BAD_BYTE_ORDER = error_code("the bytes are not WKB: a geometry starts with byte 0 or 1, not {x}.")
BAD_TYPE = error_code("WKB type {x} is not a point, line, polygon or collection of them. Curves are not supported.")
BAD_MEMBER = error_code("a MULTI geometry of WKB type {x} holds a member of type {y}.")
TOO_DEEP = error_code(f"collections are nested more than {MAX_NESTING} deep.")
LEFT_OVER = error_code("the WKB is damaged: {x} bytes are left over after the geometry.")
ONE_POINT_LINE = error_code("a line has only one point. It needs two, or none.")
SHORT_RING = error_code("a ring has only {x} points. It needs at least 3, the last repeating the first.")
OPEN_RING = error_code("the ring that starts at ({x} {y}) is not closed. Repeat its first point as its last.")
HOLE_WITHOUT_SHELL = error_code("a polygon has a hole but an empty shell.")


class _Reader(Record):
    position: int
    end: int
    swap: int  # 0 for little-endian, and all ones for big-endian: `i ^ swap` then reverses a number's bytes
    output: int  # where the rewritten value continues, or 0 while only checking


@kernel
def _refuse(call: Call, code: int, x: float, y: float) -> None:
    call.x, call.y = x, y
    fail(call, code)


@kernel
def _number(call: Call, reader: _Reader) -> int:
    if reader.end - reader.position < COUNT_BYTES:
        fail(call, TRUNCATED)
    value = uint32s(reader.position)[0] + 0
    if reader.swap:
        value = (value >> 24) | (value >> 8 & 0xFF00) | (value << 8 & 0xFF0000) | (value << 24 & 0xFF000000)
    reader.position += COUNT_BYTES
    return value


@kernel
def _count(call: Call, reader: _Reader) -> int:
    count = _number(call, reader)
    if reader.output:
        reader.output = write_count(reader.output, count)
    return count


@kernel
def _path(call: Call, reader: _Reader, geometry_type: int, stride: int) -> int:
    count = 1 if geometry_type == POINT else _count(call, reader)
    start, size = reader.position, count * stride
    if size > reader.end - start:
        fail(call, TRUNCATED)
    reader.position += size
    if reader.output:
        for i in range(size):
            octets(reader.output)[i] = octets(start)[i ^ (reader.swap & 7)]
        start = reader.output
        reader.output += size
    elif reader.swap:
        return count  # the coordinates are checked once they have been turned round
    check_path(call, geometry_type, start, count, stride)
    return count


@inlined_kernel
def check_path(call: Call, geometry_type: int, start: int, count: int, stride: int) -> None:
    """Refuse vertices that make no line or, if `geometry_type` is POLYGON, no ring."""
    if geometry_type == LINE and count == 1:
        fail(call, ONE_POINT_LINE)
    if geometry_type == POLYGON and count:
        first = doubles(start)
        last = doubles(start + (count - 1) * stride)
        if first[0] != last[0] or first[1] != last[1]:
            _refuse(call, OPEN_RING, first[0], first[1])
        if count < 3:
            _refuse(call, SHORT_RING, float(count), 0.0)


@kernel
def _read(call: Call, reader: _Reader) -> bool:
    """Check one whole value, copying it if the reader has an output. Returns whether it is canonical already."""
    members_left, parents = integers(stack_words(_LEVELS)), integers(stack_words(_LEVELS))
    depth, canonical = 0, True
    members_left[0], parents[0] = 1, COLLECTION
    while depth >= 0:
        if members_left[depth] == 0:
            depth -= 1
            continue
        members_left[depth] -= 1
        if reader.position == reader.end:
            fail(call, TRUNCATED)
        order = octets(reader.position)[0] + 0
        if order > 1:
            _refuse(call, BAD_BYTE_ORDER, float(order), 0.0)
        reader.position, reader.swap = reader.position + 1, order - 1
        word = _number(call, reader)
        iso = (word & TYPE_MASK) // 1000
        geometry_type = (word & TYPE_MASK) % 1000
        if iso > 3 or geometry_type < POINT or geometry_type > COLLECTION:
            _refuse(call, BAD_TYPE, float(word & TYPE_MASK), 0.0)
        if parents[depth] != COLLECTION and geometry_type != parents[depth] - MULTIPOINT + POINT:
            _refuse(call, BAD_MEMBER, float(parents[depth]), float(geometry_type))
        srid = _number(call, reader) if word & HAS_SRID else 0
        if depth:
            srid = 0
        canonical &= order == 1 and iso == 0 and (srid != 0) == (word & HAS_SRID != 0)
        # ISO adds 1000 to the type for Z and 2000 for M, so the two bits of `iso` are the two flags.
        word = (word & ~TYPE_MASK) | geometry_type | (HAS_Z * (iso & 1)) | (HAS_M * (iso >> 1))
        if reader.output:
            reader.output = write_header(reader.output, word, srid)
        if geometry_type > POLYGON:
            if depth == MAX_NESTING:
                fail(call, TOO_DEEP)
            depth += 1
            members_left[depth], parents[depth] = _count(call, reader), geometry_type
            continue
        start = reader.output
        kept = 0
        paths = _count(call, reader) if geometry_type == POLYGON else 1
        for ring in range(paths):
            if _path(call, reader, geometry_type, vertex_size(word)) or geometry_type != POLYGON:
                if ring and not kept:
                    fail(call, HOLE_WITHOUT_SHELL)
                kept += 1
            elif start:
                reader.output -= COUNT_BYTES
        if kept < paths:  # an empty ring is dropped, because GEOS can crash on one
            canonical = False
            if start:
                write_count(start, kept)
    if reader.position != reader.end:
        _refuse(call, LEFT_OVER, float(reader.end - reader.position), 0.0)
    return canonical


@kernel
def _validate_any(call: Call, wkb: Span) -> Span:
    """The geometry value for some WKB: the same bytes where possible."""
    reader, room = local(_Reader), wkb
    reader.output = 0
    while True:
        reader.position, reader.end = wkb.address, wkb.address + wkb.length
        if _read(call, reader) or reader.output:
            return up_to(room, reader.output) if reader.output else wkb
        room = emit(call, wkb.length)  # our form is never longer
        reader.output = room.address


@inlined_kernel
def _is_plain_path(wkb: Span) -> bool:
    """Whether some WKB is a canonical XY line, or polygon without holes, with no SRID."""
    if wkb.length < PREFIX_BYTES + 2 * XY_BYTES or octets(wkb.address)[0] != 1:
        return False
    words = uint32s(wkb.address + 1)
    if words[0] == LINE:
        return wkb.length == PREFIX_BYTES + XY_BYTES * words[1]
    first = doubles(wkb.address + _BEFORE_SHELL)
    last = doubles(wkb.address + wkb.length - XY_BYTES)
    is_one_ring = (
        words[0] == POLYGON and words[1] == 1 and words[2] > 2 and wkb.length == _BEFORE_SHELL + XY_BYTES * words[2]
    )
    return is_one_ring and first[0] == last[0] and first[1] == last[1]


@inlined_kernel
def validated(call: Call, wkb: Span) -> Span:
    return wkb if is_plain_point(wkb) or _is_plain_path(wkb) else _validate_any(call, wkb)


VALIDATE = row_kernel(validated, (BinaryType(),), GeometryType())
