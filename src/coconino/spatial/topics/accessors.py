"""Accessors: the parts and properties of a geometry."""

import math

import numpy as np
import shapely

from coconino.geometry.bounds import M, Z, ordinate
from coconino.geometry.measures.planar import clockwise_area
from coconino.geometry.parts import geometry_type_of, part_count, scan_geometries
from coconino.geometry.predicates import validity
from coconino.geometry.wkb import (
    COLLECTION,
    HOLE,
    LINE,
    MULTILINE,
    MULTIPOLYGON,
    POINT,
    POLYGON,
    TYPE_NAMES,
    Walk,
    count_vertices,
    is_plain_point,
    next_path,
    plain_xy,
    point_ordinates,
    srid_of,
    start_walk,
    type_word,
    vertex,
)
from coconino.native.call import Call, Span, emit
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, local, octets
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Booleans, Geometries, Geometry, Text

_NAMES = [*(f"ST_{name}" for name in TYPE_NAMES), *(name.upper() + m for m in ("", "M") for name in TYPE_NAMES)]
_NAME_BYTES = np.frombuffer("".join(_NAMES).encode(), np.uint8)
_NAME_STARTS = np.cumsum([0, *map(len, _NAMES)])


@inlined_kernel
def _ordinate(call: Call, geometry: Span, axis: int) -> float | None:
    ordinates = plain_xy(geometry)
    if not (is_plain_point(geometry) and doubles(ordinates)[0] == doubles(ordinates)[0]):
        ordinates = point_ordinates(call, geometry)
    return doubles(ordinates)[axis] if ordinates else None


@st_function("ST_X")
def x(call: Call, geometry: Geometry) -> float | None:
    """The X of a point. NULL for an empty point or any other type.

    sql> SELECT ST_X(ST_Point(1, 2)), ST_X(ST_GeomFromWKT('POINT EMPTY'))
    1.0 | NULL
    """
    return _ordinate(call, geometry, 0)


@st_function("ST_Y")
def y(call: Call, geometry: Geometry) -> float | None:
    """The Y of a point. NULL for an empty point or any other type.

    sql> SELECT ST_Y(ST_Point(1, 2)), ST_Y(ST_GeomFromWKT('LINESTRING (0 0, 1 1)'))
    2.0 | NULL
    """
    return _ordinate(call, geometry, 1)


@st_function("ST_Z")
def z(call: Call, geometry: Geometry) -> float | None:
    """The Z of a point, or NaN if it has none. NULL for an empty point or any other type.

    sql> SELECT ST_Z(ST_PointZ(1, 2, 3)), ST_Z(ST_Point(1, 2))
    3.0 | NaN
    """
    address = point_ordinates(call, geometry)
    return ordinate(address, type_word(call, geometry), Z) if address else None


@st_function("ST_M")
def m(call: Call, geometry: Geometry) -> float | None:
    """The measure of a point, or NaN if it has none. NULL for an empty point or any other type.

    sql> SELECT ST_M(ST_MakePointM(1, 2, 4)), ST_M(ST_PointZ(1, 2, 3))
    4.0 | NaN
    """
    address = point_ordinates(call, geometry)
    return ordinate(address, type_word(call, geometry), M) if address else None


@st_function("ST_NPoints")
def n_points(call: Call, geometry: Geometry) -> int:
    """The number of vertices, counting the one that closes each ring.

    sql> SELECT ST_NPoints(ST_MakeEnvelope(0, 0, 1, 1))
    5
    """
    return count_vertices(call, geometry)


@st_function("ST_IsEmpty")
def is_empty(call: Call, geometry: Geometry) -> bool:
    """Whether the geometry has no vertices.

    sql> SELECT ST_IsEmpty(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT EMPTY)'))
    true
    """
    return count_vertices(call, geometry) == 0


@st_function("ST_SRID")
def srid(call: Call, geometry: Geometry) -> int:
    """The SRID that the value carries, or 0.

    sql> SELECT ST_SRID(ST_Point(1, 2))
    0
    """
    return srid_of(call, geometry)


@inlined_kernel
def _type_name(call: Call, geometry: Span, style: int) -> Span:
    number = style * COLLECTION + geometry_type_of(call, geometry) - POINT
    start = _NAME_STARTS[number]
    text = emit(call, _NAME_STARTS[number + 1] - start)
    for i in range(text.length):
        octets(text.address)[i] = _NAME_BYTES[start + i]
    return text


@st_function("ST_GeometryType")
def geometry_type(call: Call, geometry: Geometry) -> Text:
    """The name of the type, after `ST_`.

    sql> SELECT ST_GeometryType(ST_GeomFromWKT('MULTIPOINT Z (1 2 3)'))
    ST_MultiPoint
    """
    return _type_name(call, geometry, 0)


@st_function("GeometryType")
def upper_case_type(call: Call, geometry: Geometry) -> Text:
    """The name of the type in upper case, followed by M if the first vertex has a measure.

    sql> SELECT GeometryType(ST_PointZ(1, 2, 3)), GeometryType(ST_PointZM(1, 2, 3, 4))
    POINT | POINTM
    """
    return _type_name(call, geometry, 1 + _first_has(call, geometry, M))


@inlined_kernel
def _first_has(call: Call, geometry: Span, axis: int) -> bool:
    walk = start_walk(local(Walk), geometry)
    return next_path(call, walk) and not math.isnan(ordinate(walk.vertices, walk.word, axis))


@st_function("ST_HasZ")
def has_z(call: Call, geometry: Geometry) -> bool:
    """Whether the first vertex has a Z. False for an empty geometry.

    sql> SELECT ST_HasZ(ST_PointZ(1, 2, 3)), ST_HasZ(ST_MakePointM(1, 2, 4))
    true | false
    """
    return _first_has(call, geometry, Z)


@st_function("ST_HasM")
def has_m(call: Call, geometry: Geometry) -> bool:
    """Whether the first vertex has a measure. False for an empty geometry.

    sql> SELECT ST_HasM(ST_PointZ(1, 2, 3)), ST_HasM(ST_MakePointM(1, 2, 4))
    false | true
    """
    return _first_has(call, geometry, M)


@st_function("ST_Zmflag")
def zm_flag(call: Call, geometry: Geometry) -> int:
    """0 if the first vertex is XY, 1 if XYM, 2 if XYZ and 3 if XYZM. 0 for an empty geometry.

    sql> SELECT ST_Zmflag(ST_MakePointM(1, 2, 4)), ST_Zmflag(ST_PointZ(1, 2, 3))
    1 | 2
    """
    return 2 * _first_has(call, geometry, Z) + _first_has(call, geometry, M)


@st_function("ST_NDims", "ST_CoordDim")
def n_dims(call: Call, geometry: Geometry) -> int:
    """How many ordinates the first vertex has. 2 for an empty geometry.

    sql> SELECT ST_NDims(ST_MakePointM(1, 2, 4)), ST_CoordDim(ST_PointZM(1, 2, 3, 4))
    3 | 4
    """
    return 2 + _first_has(call, geometry, Z) + _first_has(call, geometry, M)


@st_function("ST_Dimension")
def dimension(call: Call, geometry: Geometry) -> int:
    """0 for points, 1 for lines and 2 for polygons. For a collection, the highest of its members, or 0.

    sql> SELECT ST_Dimension(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))'))
    1
    """
    geometry_type = geometry_type_of(call, geometry)
    return geometry_type - POINT if geometry_type <= POLYGON else scan_geometries(call, geometry, 0, 1)[1]


@st_function("ST_IsCollection")
def is_collection(call: Call, geometry: Geometry) -> bool:
    """Whether the type is a MULTI type or GeometryCollection, whatever it holds.

    sql> SELECT ST_IsCollection(ST_GeomFromWKT('MULTIPOINT (1 2)')), ST_IsCollection(ST_Point(1, 2))
    true | false
    """
    return geometry_type_of(call, geometry) > POLYGON


@inlined_kernel
def _closed_lines(call: Call, lines: Span) -> int:
    walk, closed = start_walk(local(Walk), lines), 0
    while next_path(call, walk):
        closed += vertex(walk, 0) == vertex(walk, walk.count - 1)
    return closed


@st_function("ST_IsClosed")
def is_closed(call: Call, geometry: Geometry) -> bool:
    """Whether every line ends where it starts, in XY. Points and polygons are closed.

    An empty line and a GeometryCollection are not.

    sql> SELECT ST_IsClosed(ST_GeomFromWKT('LINESTRING (0 0, 1 0, 1 1, 0 0)'))
    true
    """
    geometry_type = geometry_type_of(call, geometry)
    if geometry_type != LINE and geometry_type != MULTILINE:
        return geometry_type != COLLECTION
    closed = _closed_lines(call, geometry)
    return closed > 0 and (geometry_type == LINE or closed == part_count(call, geometry))


@st_function("ST_CrossesDateLine")
def crosses_date_line(call: Call, geometry: Geometry) -> bool:
    """Whether the ends of some edge differ by more than 180 in X.

    sql> SELECT ST_CrossesDateLine(ST_GeomFromWKT('LINESTRING (170 0, -170 0)'))
    true
    """
    walk = start_walk(local(Walk), geometry)
    while next_path(call, walk):
        for i in range(1, walk.count):
            if abs(vertex(walk, i)[0] - vertex(walk, i - 1)[0]) > 180:
                return True
    return False


@kernel
def _shells_wind(call: Call, geometry: Span, clockwise: bool) -> bool:
    if geometry_type_of(call, geometry) not in (POLYGON, MULTIPOLYGON):
        return False
    walk = start_walk(local(Walk), geometry)
    while next_path(call, walk):
        if (clockwise_area(walk) >= 0) != (clockwise != (walk.role == HOLE)):
            return False
    return True


@st_function("ST_IsPolygonCW")
def is_polygon_cw(call: Call, geometry: Geometry) -> bool:
    """Whether every shell runs clockwise and every hole the other way. False unless a polygon or multipolygon.

    sql> SELECT ST_IsPolygonCW(ST_MakeEnvelope(0, 0, 1, 1))
    true
    """
    return _shells_wind(call, geometry, True)


@st_function("ST_IsPolygonCCW")
def is_polygon_ccw(call: Call, geometry: Geometry) -> bool:
    """Whether every shell runs counter-clockwise and every hole the other way. False unless a polygon or multipolygon.

    sql> SELECT ST_IsPolygonCCW(ST_GeomFromWKT('POLYGON ((0 0, 1 0, 1 1, 0 0))'))
    true
    """
    return _shells_wind(call, geometry, False)


@st_function("ST_IsLineStringCCW")
def is_line_ccw(geometry: Geometries) -> Booleans:
    """Whether a line, taken as a ring, runs counter-clockwise. False for other types and under four vertices.

    sql> SELECT ST_IsLineStringCCW(ST_GeomFromWKT('LINESTRING (0 0, 1 0, 1 1, 0 0)'))
    true
    """
    return shapely.is_ccw(geometry)


@st_function("ST_IsRing")
def is_ring(call: Call, geometry: Geometry) -> bool | None:
    """Whether a line is closed and simple. NULL for any other type.

    sql> SELECT ST_IsRing(ST_GeomFromWKT('LINESTRING (0 0, 1 0, 1 1, 0 0)')), ST_IsRing(ST_Point(1, 2))
    true | NULL
    """
    if geometry_type_of(call, geometry) != LINE:
        return None
    return _closed_lines(call, geometry) == 1 and validity.is_simple(call, geometry)


@st_function("ST_IsSimple")
def is_simple(call: Call, geometry: Geometry) -> bool:
    """Whether the geometry neither crosses nor touches itself, but at the ends of lines.

    A GeometryCollection is simple if each of its members is.

    sql> SELECT ST_IsSimple(ST_GeomFromWKT('LINESTRING (0 0, 2 2, 2 0, 0 2)'))
    false
    """
    return validity.is_simple(call, geometry)
