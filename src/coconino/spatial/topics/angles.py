"""Measures: directions and angles."""

import math

from coconino.geometry.measures.bearings import bearing, first_xy, line_bearing, point_xy, within_a_turn
from coconino.native.call import Call
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry


@st_function("ST_Azimuth")
def azimuth(call: Call, point_a: Geometry, point_b: Geometry) -> float | None:
    """The planar direction from one point to another, in radians clockwise from north. NULL if they coincide.

    Other types stand for their first vertex, and an empty geometry is an error.

    sql> SELECT ST_Degrees(ST_Azimuth(ST_Point(0, 0), ST_Point(-1, 0)))
    270.0
    """
    return within_a_turn(bearing(first_xy(call, point_a), first_xy(call, point_b)))


@st_function("ST_Angle")
def angle_of_lines(call: Call, g1: Geometry, g2: Geometry) -> float | None:
    """The clockwise angle in radians from one line to another, each taken from its start to its end.

    NULL if a direction has no length. Other types and empty geometries are an error.

    sql> SELECT ST_Degrees(ST_Angle(ST_GeomFromWKT('LINESTRING (0 0, 0 1)'), ST_GeomFromWKT('LINESTRING (5 5, 6 5)')))
    90.0
    """
    return within_a_turn(line_bearing(call, g2) - line_bearing(call, g1))


@st_function("ST_Angle")
def angle_at_point(call: Call, g1: Geometry, g2: Geometry, g3: Geometry) -> float | None:
    """Three points give the angle at the second, from the first to the third.

    sql> SELECT ST_Degrees(ST_Angle(ST_Point(1, 0), ST_Point(0, 0), ST_Point(0, 1)))
    270.0
    """
    corner = point_xy(call, g2)
    return within_a_turn(bearing(corner, point_xy(call, g3)) - bearing(corner, point_xy(call, g1)))


@st_function("ST_Angle")
def angle_of_pairs(call: Call, g1: Geometry, g2: Geometry, g3: Geometry, g4: Geometry) -> float | None:
    """Four points give the angle from the direction of the first two to that of the last two.

    sql> SELECT ST_Degrees(ST_Angle(ST_Point(0, 0), ST_Point(1, 1), ST_Point(5, 5), ST_Point(6, 5)))
    45.0
    """
    first = bearing(point_xy(call, g1), point_xy(call, g2))
    return within_a_turn(bearing(point_xy(call, g3), point_xy(call, g4)) - first)


@st_function("ST_Degrees")
def degrees(call: Call, angleInRadian: float) -> float:
    """Radians as degrees.

    sql> SELECT ST_Degrees(pi())
    180.0
    """
    return math.degrees(angleInRadian)
