"""Read and write the pieces of a geometry value in place.

| Term | Meaning |
| type word, or `word` | the 32 bits after the byte order: the geometry type, HAS_Z, HAS_M and HAS_SRID |
| path | one point, line or ring |
| plain point | a Point with only X and Y, for which most kernels have a shortcut |
| empty point | a Point whose X and Y are both NaN |

Each `write_` function takes an address, and returns the address after what it wrote. To build a value, `emit` room for
the most that it can take, write into that, and return `up_to(room, end)`.

Every count is checked against the value's length before it is used: a SQL type cannot prove where bytes came from.
"""

import math

from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Record, copy_bytes, doubles, int32s, local, octets, uint32s

POINT, LINE, POLYGON, MULTIPOINT, MULTILINE, MULTIPOLYGON, COLLECTION = range(1, 8)
TYPE_NAMES = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection")
HAS_Z, HAS_M, HAS_SRID = 0x80000000, 0x40000000, 0x20000000
DIMENSIONS = HAS_Z | HAS_M
TYPE_MASK = 0x1FFFFFFF  # the bits of a type word that hold the geometry type
HOLE = 4  # a path's role is POINT, LINE, POLYGON (for a shell) or HOLE

# The sizes of a value's pieces. A header is the byte order and the type word.
HEADER_BYTES, SRID_BYTES, COUNT_BYTES = 5, 4, 4
XY_BYTES, XYZ_BYTES, XYZM_BYTES = 16, 24, 32
SRID_HEADER_BYTES = HEADER_BYTES + SRID_BYTES
PREFIX_BYTES = HEADER_BYTES + COUNT_BYTES  # all that precedes a member's vertices, rings or members
SRID_PREFIX_BYTES = PREFIX_BYTES + SRID_BYTES  # the same for a whole value, which may have an SRID
PLAIN_POINT_BYTES = HEADER_BYTES + XY_BYTES
_POINT_START = POINT << 8 | 1  # the first four bytes of a little-endian point

TRUNCATED = error_code("the WKB is cut short: it declares more than its bytes hold.")
BAD_SRID = error_code("an SRID must be between 0 and 2147483647.")
NOT_GEOMETRY = error_code("the bytes are not a geometry value. Read WKB with ST_GeomFromWKB.")


@inlined_kernel
def is_plain_point(value: Span) -> bool:
    """Whether the value is an XY point, which may be empty."""
    if value.length == PLAIN_POINT_BYTES:
        return uint32s(value.address)[0] == _POINT_START and octets(value.address)[4] == 0
    has_srid = (
        value.length == PLAIN_POINT_BYTES + SRID_BYTES
        and uint32s(value.address)[0] == _POINT_START
        and octets(value.address)[4] == HAS_SRID >> 24
    )
    return has_srid and int32s(value.address + HEADER_BYTES)[0] > 0


@inlined_kernel
def plain_xy(point: Span) -> int:
    """The address of a plain point's ordinates."""
    return point.address + point.length - XY_BYTES


@inlined_kernel
def type_word(call: Call, value: Span) -> int:
    """The geometry type and flags of a value. Fails unless the value is little-endian and long enough for a header."""
    if value.length < PREFIX_BYTES or octets(value.address)[0] != 1:
        fail(call, NOT_GEOMETRY)
    return uint32s(value.address + 1)[0] + 0


@inlined_kernel
def header_size(word: int) -> int:
    return SRID_HEADER_BYTES if word & HAS_SRID else HEADER_BYTES


@inlined_kernel
def vertex_size(word: int) -> int:
    return XY_BYTES + ((word >> 28) & 8) + ((word >> 27) & 8)  # the shifts turn HAS_Z and HAS_M into 8 bytes each


@inlined_kernel
def srid_of(call: Call, value: Span) -> int:
    return int32s(value.address + HEADER_BYTES)[0] + 0 if type_word(call, value) & HAS_SRID else 0


@inlined_kernel
def write_header(address: int, word: int, srid: int) -> int:
    """Write a header and return the address after it."""
    octets(address)[0] = 1
    uint32s(address + 1)[0] = word | HAS_SRID if srid else word & ~HAS_SRID
    if srid:
        int32s(address + HEADER_BYTES)[0] = srid
    return address + (SRID_HEADER_BYTES if srid else HEADER_BYTES)


@inlined_kernel
def write_count(address: int, count: int) -> int:
    uint32s(address)[0] = count
    return address + COUNT_BYTES


@inlined_kernel
def write_xy(address: int, x: float, y: float) -> int:
    doubles(address)[0], doubles(address)[1] = x, y
    return address + XY_BYTES


@inlined_kernel
def up_to(room: Span, end: int) -> Span:
    """The part of `room` before the address `end`."""
    return Span(room.address, end - room.address)


@inlined_kernel
def emit_copy(call: Call, start: int, end: int) -> Span:
    """A result that holds a copy of the bytes between two addresses."""
    room = emit(call, end - start)
    copy_bytes(room.address, start, end - start)
    return room


@inlined_kernel
def make_point(call: Call, x: float, y: float, srid: int) -> Span:
    room = emit(call, SRID_HEADER_BYTES + XY_BYTES)
    return up_to(room, write_xy(write_header(room.address, POINT, srid), x, y))


class Walk(Record):
    """A cursor over the non-empty paths of a value, which `next_path` advances. It loops, so nesting costs no stack."""

    position: int
    end: int
    geometries_left: int
    rings_left: int
    word: int  # of the point, line or polygon being read
    role: int
    vertices: int  # the address of the current path's coordinates
    count: int  # of its vertices
    stride: int  # the bytes of one vertex


@inlined_kernel
def start_walk(walk: Walk, value: Span) -> Walk:
    walk.position, walk.end = value.address, value.address + value.length
    walk.geometries_left, walk.rings_left = 1, 0
    return walk


@inlined_kernel
def take_bytes(call: Call, walk: Walk, size: int) -> int:
    """Advance the walk by `size` bytes, and return their address. Fails if the value ends first."""
    address = walk.position
    if size > walk.end - address:
        fail(call, TRUNCATED)
    walk.position = address + size
    return address


@kernel
def next_path(call: Call, walk: Walk) -> bool:
    """Move to the next point, line or ring that is not empty. False if there is none."""
    while walk.rings_left or walk.geometries_left:
        if walk.rings_left:
            walk.rings_left -= 1
            walk.role = HOLE
        else:
            word = type_word(call, Span(walk.position, walk.end - walk.position))
            geometry_type = word & TYPE_MASK
            if geometry_type < POINT or geometry_type > COLLECTION:
                fail(call, NOT_GEOMETRY)
            walk.position += header_size(word)
            walk.geometries_left -= 1
            walk.word, walk.role, walk.stride = word, geometry_type, vertex_size(word)
            if geometry_type >= POLYGON:
                members = uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
                if geometry_type > POLYGON or members == 0:
                    walk.geometries_left += members
                    continue
                walk.rings_left = members - 1
        count = 1 if walk.role == POINT else uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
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
    return walk.vertices if type_word(call, value) & TYPE_MASK == POINT and next_path(call, walk) else 0


@inlined_kernel
def checked_srid(call: Call, srid: int) -> int:
    if not 0 <= srid < 1 << 31:
        fail(call, BAD_SRID)
    return srid
