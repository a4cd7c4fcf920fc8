"""Read and write the pieces of a geometry value in place.

Every count is checked against the value's length before it is used: a type cannot prove where bytes came from.
"""

import math

from coconino.native.call import Call, Span, emit, fail, problem
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, copy_bytes, doubles, int32s, local, octets, uint32s

POINT, LINE, POLYGON, MULTIPOINT, MULTILINE, MULTIPOLYGON, COLLECTION = range(1, 8)
TYPE_NAMES = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection")
HAS_Z, HAS_M, HAS_SRID = 0x80000000, 0x40000000, 0x20000000
DIMENSIONS = HAS_Z | HAS_M
KIND = 0x1FFFFFFF
HOLE = 4  # a path's role is POINT, LINE, POLYGON (for a shell) or HOLE

TRUNCATED = problem("the WKB is cut short: it declares more than its bytes hold.")
BAD_SRID = problem("an SRID must be between 0 and 2147483647.")
NOT_GEOMETRY = problem("the bytes are not a geometry value. Read WKB with ST_GeomFromWKB.")


@inlined_kernel
def is_plain_point(value: Span) -> bool:
    """Whether the value is an XY point, the case that is worth a shortcut everywhere."""
    if value.length == 21:
        return uint32s(value.address)[0] == 0x101 and octets(value.address)[4] == 0
    has_srid = value.length == 25 and uint32s(value.address)[0] == 0x101 and octets(value.address)[4] == HAS_SRID >> 24
    return has_srid and int32s(value.address + 5)[0] > 0


@inlined_kernel
def plain_xy(point: Span) -> int:
    """The address of a plain point's ordinates."""
    return point.address + point.length - 16


@inlined_kernel
def type_word(call: Call, value: Span) -> int:
    """The kind and flags of a value, once its header is known to be whole."""
    if value.length < 9 or octets(value.address)[0] != 1:
        fail(call, NOT_GEOMETRY)
    return uint32s(value.address + 1)[0] + 0


@inlined_kernel
def header_size(word: int) -> int:
    return 9 if word & HAS_SRID else 5


@inlined_kernel
def vertex_size(word: int) -> int:
    return 16 + ((word >> 28) & 8) + ((word >> 27) & 8)


@inlined_kernel
def srid_of(call: Call, value: Span) -> int:
    return int32s(value.address + 5)[0] + 0 if type_word(call, value) & HAS_SRID else 0


@inlined_kernel
def write_header(address: int, word: int, srid: int) -> int:
    """Write a header and return the address after it."""
    octets(address)[0] = 1
    uint32s(address + 1)[0] = word | HAS_SRID if srid else word & ~HAS_SRID
    if srid:
        int32s(address + 5)[0] = srid
    return address + (9 if srid else 5)


@inlined_kernel
def write_count(address: int, count: int) -> int:
    uint32s(address)[0] = count
    return address + 4


@inlined_kernel
def write_xy(address: int, x: float, y: float) -> int:
    doubles(address)[0], doubles(address)[1] = x, y
    return address + 16


@inlined_kernel
def up_to(room: Span, end: int) -> Span:
    return Span(room.address, end - room.address)


@inlined_kernel
def emit_copy(call: Call, start: int, end: int) -> Span:
    room = emit(call, end - start)
    copy_bytes(room.address, start, end - start)
    return room


@inlined_kernel
def make_point(call: Call, x: float, y: float, srid: int) -> Span:
    room = emit(call, 25)
    return up_to(room, write_xy(write_header(room.address, POINT, srid), x, y))


class Walk(Record):
    """A pass over the non-empty paths of a value: its points, lines and rings. It loops, so nesting costs no stack."""

    position: int
    end: int
    geometries_left: int
    rings_left: int
    word: int  # of the point, line or polygon being read
    role: int
    vertices: int  # the address of the current path's coordinates
    count: int
    stride: int


@inlined_kernel
def start_walk(walk: Walk, value: Span) -> Walk:
    walk.position, walk.end = value.address, value.address + value.length
    walk.geometries_left, walk.rings_left = 1, 0
    return walk


@inlined_kernel
def take_bytes(call: Call, walk: Walk, size: int) -> int:
    address = walk.position
    if size > walk.end - address:
        fail(call, TRUNCATED)
    walk.position = address + size
    return address


@kernel
def next_path(call: Call, walk: Walk) -> bool:
    while walk.rings_left or walk.geometries_left:
        if walk.rings_left:
            walk.rings_left -= 1
            walk.role = HOLE
        else:
            word = type_word(call, Span(walk.position, walk.end - walk.position))
            kind = word & KIND
            if kind < POINT or kind > COLLECTION:
                fail(call, NOT_GEOMETRY)
            walk.position += header_size(word)
            walk.geometries_left -= 1
            walk.word, walk.role, walk.stride = word, kind, vertex_size(word)
            if kind >= POLYGON:
                members = uint32s(take_bytes(call, walk, 4))[0] + 0
                if kind > POLYGON or members == 0:
                    walk.geometries_left += members
                    continue
                walk.rings_left = members - 1
        count = 1 if walk.role == POINT else uint32s(take_bytes(call, walk, 4))[0] + 0
        walk.vertices, walk.count = take_bytes(call, walk, count * walk.stride), count
        first = doubles(walk.vertices)
        if count and not (walk.role == POINT and math.isnan(first[0]) and math.isnan(first[1])):
            return True
    return False


@inlined_kernel
def vertex(walk: Walk, i: int) -> tuple[float, float]:
    xy = doubles(walk.vertices + i * walk.stride)
    return xy[0], xy[1]


@inlined_kernel
def count_vertices(call: Call, value: Span) -> int:
    if is_plain_point(value) and not math.isnan(doubles(plain_xy(value))[0]):
        return 1
    walk, total = start_walk(local(Walk), value), 0
    while next_path(call, walk):
        total += walk.count
    return total


@kernel
def dimensions_within(call: Call, value: Span) -> int:
    """The Z and M flags that any of a value's vertices have."""
    walk, dimensions = start_walk(local(Walk), value), 0
    while next_path(call, walk):
        dimensions |= walk.word & DIMENSIONS
    return dimensions


@kernel
def point_ordinates(call: Call, value: Span) -> int:
    """The address of a point's ordinates, or 0 for an empty point or any other type."""
    walk = start_walk(local(Walk), value)
    return walk.vertices if type_word(call, value) & KIND == POINT and next_path(call, walk) else 0


@inlined_kernel
def checked_srid(call: Call, srid: int) -> int:
    if not 0 <= srid < 1 << 31:
        fail(call, BAD_SRID)
    return srid
