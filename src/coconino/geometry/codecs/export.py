"""What file writers need of geometries: ISO WKB, bounds, the types and SRIDs found, and a spatial sort key."""

import math

from coconino.geometry.bounds import planar_bounds
from coconino.geometry.wkb import (
    COLLECTION,
    COUNT_BYTES,
    HAS_M,
    HAS_SRID,
    HAS_Z,
    NOT_GEOMETRY,
    POINT,
    POLYGON,
    TYPE_MASK,
    XY_BYTES,
    Walk,
    header_size,
    srid_of,
    start_walk,
    take_bytes,
    type_word,
    vertex_size,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, fail, is_present, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, copy_bytes, doubles, greatest, least, local, records, uint32s

_BITS = 31  # for each axis
_DEGREES, _METRES = 2.0**9, 2.0**27  # half the side of the two squares that a curve fills


class Export(Record):
    """The outputs of one pass over a batch. One whose address is 0 is not wanted."""

    wkb: int  # room for as many bytes as the values have
    offsets: Pointer[int]
    bounds: int  # of four arrays in a row: xmin, ymin, xmax and ymax
    types: int  # the bit `geometry_type + 8 * flags` for each that is found, where M is 1 and Z is 2
    least_srid: int
    greatest_srid: int


@kernel
def _write_iso(call: Call, value: Span, end: int) -> int:
    """Write a value at `end` as ISO WKB, which has no SRID, and marks Z and M by thousands in the type codes."""
    walk = start_walk(local(Walk), value)
    while walk.geometries_left:
        word = type_word(call, Span(walk.position, walk.end - walk.position))
        geometry_type = word & TYPE_MASK
        if geometry_type < POINT or geometry_type > COLLECTION:
            fail(call, NOT_GEOMETRY)
        end = write_header(end, geometry_type + (1000 if word & HAS_Z else 0) + (2000 if word & HAS_M else 0), 0)
        walk.position += header_size(word)
        walk.geometries_left -= 1
        body = walk.position
        parts = uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0 if geometry_type >= POLYGON else 1
        if geometry_type > POLYGON:
            walk.geometries_left += parts
        else:
            for _ in range(parts):
                count = 1 if geometry_type == POINT else uint32s(take_bytes(call, walk, COUNT_BYTES))[0] + 0
                take_bytes(call, walk, count * vertex_size(word))
        copy_bytes(end, body, walk.position - body)
        end += walk.position - body
    return end


@inlined_kernel
def _export_rows(call: Call, export: Export) -> None:
    column = call.columns[0]
    rows = call.rows
    end = export.wkb
    bounds = doubles(export.bounds)
    for row in range(rows):
        box = math.nan, math.nan, math.nan, math.nan
        if is_present(column, row):
            value = span_at(column, row)
            word, srid = type_word(call, value), srid_of(call, value)
            export.types |= 1 << ((word & 7) + 8 * (word >> 30))
            export.least_srid = srid if srid < export.least_srid else export.least_srid
            export.greatest_srid = srid if srid > export.greatest_srid else export.greatest_srid
            if word & ~HAS_SRID == POINT and value.length == header_size(word) + XY_BYTES:
                xy = doubles(value.address + header_size(word))
                box = xy[0], xy[1], xy[0], xy[1]
                end = write_xy(write_header(end, POINT, 0), xy[0], xy[1]) if end else 0
            else:
                box = planar_bounds(call, value) if export.bounds else box
                end = _write_iso(call, value, end) if end else 0
        if end:
            export.offsets[row + 1] = end - export.wkb
        if export.bounds:
            bounds[row], bounds[rows + row], bounds[2 * rows + row], bounds[3 * rows + row] = box


@EntryPoint
def export_rows(call: int, export: int) -> int:
    return fails(_export_rows, (records(Call, call)[0], records(Export, export)[0]))


@inlined_kernel
def _grid_ordinate(ordinate: float, half: float) -> int:
    return int(least(greatest((ordinate + half) * ((1 << _BITS) / (2 * half)), 0.0), (1 << _BITS) - 1.0))


@inlined_kernel
def hilbert_index(call: Call, value: Span) -> int:
    """How far along a Hilbert curve the middle of the bounds lies, or -1 for an empty geometry.

    The data's extent would take a second pass, so there are two fixed curves: one with steps of 5e-7 for numbers the
    size of degrees, and after it one with steps of 0.125 for those the size of metres or feet.
    """
    xmin, ymin, xmax, ymax = planar_bounds(call, value)
    middle_x, middle_y = (xmin + xmax) / 2, (ymin + ymax) / 2
    if math.isnan(middle_x) or math.isnan(middle_y):
        return -1
    index = 0 if abs(middle_x) < _DEGREES and abs(middle_y) < _DEGREES else 1
    half = _METRES if index else _DEGREES
    x, y = _grid_ordinate(middle_x, half), _grid_ordinate(middle_y, half)
    for level in range(_BITS - 1, -1, -1):
        right, upper = (x >> level) & 1, (y >> level) & 1
        index = index << 2 | (3 * right) ^ upper
        # The lower quarters are transposed, and the lower right one is also turned round. Masks spare the branches.
        swap, turn = (x ^ y) & (upper - 1), -right & (upper - 1)
        x, y = x ^ swap ^ turn, y ^ swap ^ turn
    return index
