"""Constructors: geometries from numbers, text and bytes."""

import numpy as np
import pyarrow as pa

from coconino.geometry.bounds import rectangle
from coconino.geometry.codecs.lexer import LOWER_CASE, Cursor, start_cursor
from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.codecs.wkt_reader import read_ewkt, read_wkt
from coconino.geometry.parts import geometry_type_of, with_srid
from coconino.geometry.wkb import (
    DIMENSIONS,
    HAS_M,
    HAS_Z,
    LINE,
    POINT,
    SRID_BYTES,
    SRID_HEADER_BYTES,
    TRUNCATED,
    checked_srid,
    make_point,
    up_to,
    write_header,
)
from coconino.native.arrow import from_numpy
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles, local, octets, uint32s
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import Binary, Doubles, Geometry, StoredGeometries, Text

EMBEDDED_SRID = -1
_ZERO, _NINE, _A, _F = b"09af"
NOT_HEX = error_code("the text is not WKB in hexadecimal digits. For WKT, use ST_GeomFromWKT.")


@st_function("ST_Point")
def point(call: Call, x: float, y: float) -> Geometry:
    """The point at `x`, `y`. For longitude and latitude, longitude comes first.

    sql> SELECT ST_Point(3, -4.25)
    POINT (3 -4.25)
    """
    return make_point(call, x, y, 0)


@inlined_kernel
def _point_with(call: Call, dimensions: int, ordinates: tuple[float, ...], srid: int) -> Span:
    room = emit(call, SRID_HEADER_BYTES + 8 * len(ordinates))
    start = write_header(room.address, POINT | dimensions, checked_srid(call, srid))
    for i in range(len(ordinates)):
        doubles(start)[i] = ordinates[i]
    return up_to(room, start + 8 * len(ordinates))


@st_function("ST_PointZ")
def point_z(call: Call, x: float, y: float, z: float, srid: int = 0) -> Geometry:
    """The point with a Z.

    sql> SELECT ST_PointZ(1, 2, 3)
    POINT Z(1 2 3)
    """
    return _point_with(call, HAS_Z, (x, y, z), srid)


@st_function("ST_PointM")
def point_m(call: Call, x: float, y: float, m: float, srid: int = 0) -> Geometry:
    """The point with a measure, and a Z of 0. For one without Z, use ST_MakePointM.

    sql> SELECT ST_PointM(1, 2, 4)
    POINT ZM(1 2 0 4)
    """
    return _point_with(call, DIMENSIONS, (x, y, 0.0, m), srid)


@st_function("ST_PointZM")
def point_zm(call: Call, x: float, y: float, z: float, m: float, srid: int = 0) -> Geometry:
    """The point with a Z and a measure.

    sql> SELECT ST_PointZM(1, 2, 3, 4)
    POINT ZM(1 2 3 4)
    """
    return _point_with(call, DIMENSIONS, (x, y, z, m), srid)


@st_function("ST_MakePointM")
def make_point_m(call: Call, x: float, y: float, m: float) -> Geometry:
    """The point with a measure and no Z.

    sql> SELECT ST_MakePointM(1, 2, 4)
    POINT M(1 2 4)
    """
    return _point_with(call, HAS_M, (x, y, m), 0)


@st_function("ST_MakePoint")
def make_point_xy(call: Call, x: float, y: float) -> Geometry:
    """The point with two, three or four ordinates.

    sql> SELECT ST_MakePoint(1, 2)
    POINT (1 2)
    """
    return make_point(call, x, y, 0)


@st_function("ST_MakePoint")
def make_point_zm(x: Doubles, y: Doubles, z: Doubles | None, m: Doubles | None = None) -> StoredGeometries:
    """A NULL `z` or `m` is left out, except that a point with `m` alone gets a Z of 0.

    sql> SELECT ST_MakePoint(1, 2, 3), ST_MakePoint(1, 2, NULL), ST_MakePoint(1, 2, NULL, 4)
    POINT Z(1 2 3) | POINT (1 2) | POINT ZM(1 2 0 4)
    """
    heights: np.ma.MaskedArray = np.ma.asarray(z)
    measures: np.ma.MaskedArray = np.ma.asarray(m)
    forms = np.where(np.ma.getmaskarray(measures), 1 - np.ma.getmaskarray(heights), 2)
    z = heights.filled(0)
    m = measures.filled(0)
    srids = np.zeros(len(x), np.int64)
    points = [
        kernel_of("ST_Point")(x, y),
        kernel_of("ST_PointZ")(x, y, z, srids),
        kernel_of("ST_PointZM")(x, y, z, m, srids),
    ]
    return pa.concat_arrays(points).take(from_numpy(forms * len(x) + np.arange(len(x))))


@st_function("ST_MakeEnvelope")
def make_envelope(call: Call, xmin: float, ymin: float, xmax: float, ymax: float, srid: int = 0) -> Geometry:
    """The rectangle with these bounds, clockwise from its lower left corner.

    sql> SELECT ST_MakeEnvelope(0, 1, 2, 3)
    POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1))
    """
    return rectangle(call, xmin, ymin, xmax, ymax, checked_srid(call, srid))


@st_function("ST_PolygonFromEnvelope")
def polygon_from_envelope(call: Call, min_x: float, min_y: float, max_x: float, max_y: float) -> Geometry:
    """ST_MakeEnvelope, with SRID 0.

    sql> SELECT ST_PolygonFromEnvelope(0, 1, 2, 3)
    POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1))
    """
    return rectangle(call, min_x, min_y, max_x, max_y, 0)


@st_function("ST_GeomFromWKB", "ST_GeomFromEWKB", try_form=True)
def from_wkb(call: Call, wkb: Binary) -> Geometry:
    """Reads OGC, ISO or extended WKB, in either byte order, and keeps an SRID in it. Damaged bytes are an error.

    sql> SELECT ST_GeomFromWKB(X'0101000000000000000000F03F0000000000000040')
    POINT (1 2)
    """
    return validated(call, wkb)


@st_function("ST_GeomFromWKB", try_form=True)
def from_hex_wkb(call: Call, hex: Text) -> Geometry:
    """A string is read as WKB in hexadecimal digits.

    sql> SELECT ST_GeomFromWKB('0101000000000000000000f03f0000000000000040')
    POINT (1 2)
    """
    return _from_hex(call, hex)


@inlined_kernel
def _from_hex(call: Call, hex: Span) -> Span:
    if hex.length & 1:
        fail(call, NOT_HEX)
    wkb = emit(call, hex.length // 2)
    for i in range(hex.length):
        character = octets(hex.address)[i] + 0
        if not (_ZERO <= character <= _NINE or _A <= character | LOWER_CASE <= _F):
            fail(call, NOT_HEX)
        digit = (character & 15) + 9 * (character >> 6)  # letters have bit 6 set, and A to F end in 1 to 6
        octets(wkb.address)[i >> 1] = octets(wkb.address)[i >> 1] | digit if i & 1 else digit << 4
    return validated(call, wkb)


@inlined_kernel
def _if_of_type(call: Call, geometry: Span, geometry_type: int, srid: int) -> Span | None:
    if geometry_type_of(call, geometry) != geometry_type:
        return None
    return geometry if srid == EMBEDDED_SRID else with_srid(call, geometry, srid)


@st_function("ST_PointFromWKB", try_form=True)
def point_from_wkb(call: Call, wkb: Binary, srid: int = EMBEDDED_SRID) -> Geometry | None:
    """As ST_GeomFromWKB, but NULL unless it is a point. An `srid` other than -1 replaces the one in the bytes.

    sql> SELECT ST_AsEWKT(ST_PointFromWKB(X'0101000000000000000000F03F0000000000000040', 4326))
    SRID=4326;POINT (1 2)
    """
    return _if_of_type(call, validated(call, wkb), POINT, srid)


@st_function("ST_PointFromWKB", try_form=True)
def point_from_hex(call: Call, hex: Text, srid: int = EMBEDDED_SRID) -> Geometry | None:
    """A string is read as hexadecimal digits.

    sql> SELECT ST_PointFromWKB('0101000000000000000000F03F0000000000000040')
    POINT (1 2)
    """
    return _if_of_type(call, _from_hex(call, hex), POINT, srid)


@st_function("ST_LineFromWKB", "ST_LinestringFromWKB", try_form=True)
def line_from_wkb(call: Call, wkb: Binary, srid: int = EMBEDDED_SRID) -> Geometry | None:
    """As ST_GeomFromWKB, but NULL unless it is a line. An `srid` other than -1 replaces the one in the bytes.

    sql> SELECT ST_AsEWKT(ST_LineFromWKB(X'010200000000000000', 4326))
    SRID=4326;LINESTRING EMPTY
    """
    return _if_of_type(call, validated(call, wkb), LINE, srid)


@st_function("ST_LineFromWKB", try_form=True)
def line_from_hex(call: Call, hex: Text, srid: int = EMBEDDED_SRID) -> Geometry | None:
    """A string is read as hexadecimal digits.

    sql> SELECT ST_LineFromWKB('010200000000000000')
    LINESTRING EMPTY
    """
    return _if_of_type(call, _from_hex(call, hex), LINE, srid)


@st_function("ST_GeomFromMySQL", try_form=True)
def from_mysql(call: Call, binary: Binary) -> Geometry:
    """Reads MySQL's own layout: a little-endian SRID of four bytes, and then WKB. The axes are not swapped.

    sql> SELECT ST_AsEWKT(ST_GeomFromMySQL(X'E61000000101000000000000000000F03F0000000000000040'))
    SRID=4326;POINT (1 2)
    """
    if binary.length < SRID_BYTES:
        fail(call, TRUNCATED)
    geometry = validated(call, Span(binary.address + SRID_BYTES, binary.length - SRID_BYTES))
    return with_srid(call, geometry, uint32s(binary.address)[0] + 0)


@st_function("ST_GeomFromWKT", "ST_GeomFromText", "ST_GeometryFromText", try_form=True)
def from_wkt(call: Call, wkt: Text, srid: int = 0) -> Geometry:
    """Reads WKT in any letter case. Malformed text, an unclosed ring and a line of one point are errors.

    sql> SELECT ST_GeomFromWKT('multipoint(1 2,3 4)')
    MULTIPOINT ((1 2), (3 4))
    """
    return read_wkt(call, start_cursor(local(Cursor), wkt), checked_srid(call, srid))


@st_function("ST_GeomFromEWKT", try_form=True)
def from_ewkt(call: Call, ewkt: Text) -> Geometry:
    """Reads WKT with an optional prefix `SRID=n;`.

    sql> SELECT ST_SRID(ST_GeomFromEWKT('SRID=4326;POINT (1 2)'))
    4326
    """
    return read_ewkt(call, ewkt)
