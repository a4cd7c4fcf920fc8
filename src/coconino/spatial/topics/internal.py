"""Functions that only the planner and the writers call. SQL cannot name them."""

import math

from coconino.geometry.codecs.export import hilbert_index
from coconino.geometry.codecs.text_writer import write_wkt
from coconino.geometry.wkb import Walk, make_point, next_path, srid_of, start_walk, vertex
from coconino.native.call import Call
from coconino.native.linking import inlined_kernel
from coconino.native.memory import integers, local
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry, Long, Text

FIRST_VERTEX, BYTE_SIZE, Z_ORDER = "coconino_first_vertex", "coconino_byte_size", "coconino_z_order"
ANCHOR, HILBERT, EXACT_TEXT = "coconino_anchor", "coconino_hilbert", "coconino_exact_text"


@st_function(FIRST_VERTEX)
def first_vertex(call: Call, geometry: Geometry) -> Geometry:
    walk = start_walk(local(Walk), geometry)
    x, y = vertex(walk, 0) if next_path(call, walk) else (math.nan, math.nan)
    return make_point(call, x, y, srid_of(call, geometry))


@st_function(ANCHOR)
def anchor(call: Call, geometry: Geometry) -> Geometry:
    """The first vertex, as a point that an index can hold: (0 0) if there is none, or if it is not finite."""
    walk = start_walk(local(Walk), geometry)
    x, y = vertex(walk, 0) if next_path(call, walk) else (0.0, 0.0)
    if not (math.isfinite(x) and math.isfinite(y)):
        x = y = 0.0
    return make_point(call, x, y, srid_of(call, geometry))


@st_function(BYTE_SIZE)
def byte_size(call: Call, geometry: Geometry) -> float:
    return float(geometry.length)


@inlined_kernel
def _spread(bits: int) -> int:
    """The top 31 bits of a double, with a zero between each two."""
    bits = (bits >> 33) & 0x7FFFFFFF
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@st_function(Z_ORDER)
def z_order(call: Call, geometry: Geometry) -> Long:
    """A sort key under which neighbours mostly stay together. It interleaves raw doubles, so it needs no extent."""
    walk = start_walk(local(Walk), geometry)
    if not next_path(call, walk):
        return 0
    return _spread(integers(walk.vertices)[0]) << 1 | _spread(integers(walk.vertices)[1])


@st_function(HILBERT)
def hilbert(call: Call, geometry: Geometry) -> Long:
    """The key of a file's spatial sort. It is slower than the Z-order, but any run of rows has tight bounds."""
    return hilbert_index(call, geometry)


@st_function(EXACT_TEXT)
def exact_text(call: Call, geometry: Geometry) -> Text:
    """WKT for a file. Unlike ST_AsText, it keeps every digit."""
    return write_wkt(call, geometry, 0, 1)
