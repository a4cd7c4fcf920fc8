"""Editors: changes to a geometry's vertices, their order and their dimensions."""

import math

from coconino.geometry import rewriting
from coconino.geometry.editing import densify
from coconino.geometry.editing.vertices import line_size, spliced
from coconino.geometry.wkb import (
    DIMENSIONS,
    HAS_M,
    HAS_Z,
    POINT,
    TYPE_MASK,
    count_vertices,
    make_point,
    point_ordinates,
    srid_of,
    type_word,
)
from coconino.native.call import Call, error_code, fail
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry

BAD_INDEX = error_code("the index must be at least 0, or -1 for the last vertex.")
NOT_PROJECTABLE = error_code("only a point can be projected. With lenient = true, other types give POINT EMPTY.")


@st_function("ST_AddPoint")
def add_point(call: Call, line_string: Geometry, point: Geometry, index: int = -1) -> Geometry | None:
    """Inserts a point before the vertex at `index`, counting from 0. -1 appends it.

    NULL for other types, an empty point or an index out of range.

    sql> SELECT ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), ST_Point(2, 1), 1)
    LINESTRING (0 0, 2 1, 4 0)
    """
    size = line_size(call, line_string)
    position = size if index == -1 else index
    if not 0 <= position <= size or point_ordinates(call, point) == 0:
        return None
    return spliced(call, line_string, position, 0, point)


@st_function("ST_RemovePoint")
def remove_point(call: Call, line_string: Geometry, index: int = -1) -> Geometry | None:
    """Drops the vertex at `index`, counting from 0. -1 is the last.

    NULL for another type, a line of fewer than three vertices or an index past the end.

    sql> SELECT ST_RemovePoint(ST_GeomFromWKT('LINESTRING (0 0, 2 1, 4 0)'), 1)
    LINESTRING (0 0, 4 0)
    """
    size = line_size(call, line_string)
    if size <= 2 or index >= size:
        return None
    if index < -1:
        fail(call, BAD_INDEX)
    return spliced(call, line_string, index % size, 1, line_string)


@st_function("ST_SetPoint")
def set_point(call: Call, line_string: Geometry, index: int, point: Geometry) -> Geometry | None:
    """Replaces the vertex at `index`, counting from 0, or back from -1.

    NULL for other types, an empty point or an index out of range.

    sql> SELECT ST_SetPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), -1, ST_Point(2, 1))
    LINESTRING (0 0, 2 1)
    """
    size = line_size(call, line_string)
    if not -size <= index < size or point_ordinates(call, point) == 0:
        return None
    return spliced(call, line_string, index % size, 1, point)


@st_function("ST_FlipCoordinates")
def flip_coordinates(call: Call, geometry: Geometry) -> Geometry:
    """Swaps X and Y.

    sql> SELECT ST_FlipCoordinates(ST_Point(1, 2))
    POINT (2 1)
    """
    return rewriting.flipped(call, geometry)


@st_function("ST_ShiftLongitude")
def shift_longitude(call: Call, geometry: Geometry) -> Geometry:
    """Adds 360 to each X below 0, and takes 360 from each X above 180.

    sql> SELECT ST_ShiftLongitude(ST_GeomFromWKT('LINESTRING (-170 5, 170 5, 190 5)'))
    LINESTRING (190 5, 170 5, -170 5)
    """
    return rewriting.with_shifted_longitudes(call, geometry)


@st_function("ST_Force2D", "ST_Force_2D")
def force_2d(call: Call, geometry: Geometry) -> Geometry:
    """Drops Z and M.

    sql> SELECT ST_Force2D(ST_GeomFromWKT('MULTIPOINT ZM (1 2 3 4)'))
    MULTIPOINT ((1 2))
    """
    return rewriting.with_dimensions(call, geometry, 0, 0.0, 0.0)


@st_function("ST_Force3D", "ST_Force3DZ")
def force_3d(call: Call, geometry: Geometry, zValue: float = 0.0) -> Geometry:
    """Gives XYZ: a missing Z becomes `zValue`, and M is dropped. An empty geometry stays as it is.

    sql> SELECT ST_Force3D(ST_Point(1, 2), 3)
    POINT Z(1 2 3)
    """
    return rewriting.with_dimensions(call, geometry, HAS_Z, zValue, 0.0) if count_vertices(call, geometry) else geometry


@st_function("ST_Force3DM")
def force_3dm(call: Call, geometry: Geometry, mValue: float = 0.0) -> Geometry:
    """Gives XYM, with `mValue` as M, and drops Z. A geometry that has M, or is empty, stays as it is.

    sql> SELECT ST_Force3DM(ST_Point(1, 2), 4)
    POINT M(1 2 4)
    """
    if type_word(call, geometry) & HAS_M or count_vertices(call, geometry) == 0:
        return geometry
    return rewriting.with_dimensions(call, geometry, HAS_M, 0.0, mValue)


@st_function("ST_Force4D")
def force_4d(call: Call, geometry: Geometry, zValue: float = 0.0, mValue: float = 0.0) -> Geometry:
    """Gives XYZM, filling in the ordinates that are missing. An empty geometry stays as it is.

    sql> SELECT ST_Force4D(ST_GeomFromWKT('POINT M (1 2 9)'), 3, 4)
    POINT ZM(1 2 3 9)
    """
    if count_vertices(call, geometry) == 0:
        return geometry
    return rewriting.with_dimensions(call, geometry, DIMENSIONS, zValue, mValue)


@st_function("ST_Reverse")
def reverse(call: Call, geometry: Geometry) -> Geometry:
    """Reverses each line and ring. Members keep their order.

    sql> SELECT ST_Reverse(ST_GeomFromWKT('LINESTRING (0 0, 1 2, 3 4)'))
    LINESTRING (3 4, 1 2, 0 0)
    """
    return rewriting.reoriented(call, geometry, 0)


@st_function("ST_ForcePolygonCW", "ST_ForceRHR")
def force_clockwise(call: Call, geometry: Geometry) -> Geometry:
    """Makes shells run clockwise and holes counter-clockwise, in collections too.

    sql> SELECT ST_ForcePolygonCW(ST_GeomFromWKT('POLYGON ((0 0, 1 0, 0 1, 0 0))'))
    POLYGON ((0 0, 0 1, 1 0, 0 0))
    """
    return rewriting.reoriented(call, geometry, 1)


@st_function("ST_ForcePolygonCCW")
def force_counter_clockwise(call: Call, geometry: Geometry) -> Geometry:
    """Makes shells run counter-clockwise and holes clockwise, as GeoJSON wants them, in collections too.

    sql> SELECT ST_ForcePolygonCCW(ST_GeomFromWKT('POLYGON ((0 0, 0 1, 1 0, 0 0))'))
    POLYGON ((0 0, 1 0, 0 1, 0 0))
    """
    return rewriting.reoriented(call, geometry, -1)


@st_function("ST_Project")
def project(call: Call, point: Geometry, distance: float, azimuth: float, lenient: bool = False) -> Geometry:
    """Moves a point by a planar distance, in a direction that is in radians clockwise from north.

    Another type is an error, or gives POINT EMPTY if `lenient`.

    sql> SELECT ST_Project(ST_Point(0.5, 0.5), 5, atan2(3, 4))
    POINT (3.5 4.5)
    """
    if type_word(call, point) & TYPE_MASK == POINT:
        return rewriting.translated(call, point, distance * math.sin(azimuth), distance * math.cos(azimuth), 0.0)
    if not lenient:
        fail(call, NOT_PROJECTABLE)
    return make_point(call, math.nan, math.nan, srid_of(call, point))


@st_function("ST_RemoveRepeatedPoints")
def remove_repeated_points(call: Call, geometry: Geometry, tolerance: float = 0.0) -> Geometry:
    """Drops each vertex that is within `tolerance` of the last one kept.

    End points stay, as do two vertices of a line and four of a ring. A MultiPoint loses repeats wherever they are, and
    is sorted if the tolerance is above 0.

    sql> SELECT ST_RemoveRepeatedPoints(ST_GeomFromWKT('LINESTRING (0 0, 0 0, 1 0, 5 0, 6 0)'), 1)
    LINESTRING (0 0, 6 0)
    """
    return densify.without_repeats(call, geometry, tolerance)


@st_function("ST_Segmentize")
def segmentize(call: Call, geometry: Geometry, max_segment_length: float) -> Geometry:
    """Cuts each longer edge into equal planar pieces, interpolating Z and M. It adds at most 20 million vertices.

    sql> SELECT ST_Segmentize(ST_GeomFromWKT('LINESTRING (0 0, 8 0)'), 5)
    LINESTRING (0 0, 4 0, 8 0)
    """
    return densify.densified(call, geometry, max_segment_length)
