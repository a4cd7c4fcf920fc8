"""Linear referencing: places along lines, by a fraction of the planar length or by the measure M."""

from coconino.geometry.measures import linear_referencing
from coconino.geometry.measures.bearings import first_xy, point_xy
from coconino.geometry.rewriting import xyzm
from coconino.geometry.wkb import (
    HAS_M,
    LINE,
    MULTILINE,
    MULTIPOINT,
    POINT,
    TYPE_MASK,
    Walk,
    count_vertices,
    next_path,
    srid_of,
    start_walk,
    type_word,
)
from coconino.native.call import Call, error_code, fail
from coconino.native.memory import local
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry

NOT_MEASURED = error_code("the first geometry must be a LineString with M. ST_AddMeasure gives it one.")
MIXED_SRIDS = error_code("the line and the point have different SRIDs. Bring them together with ST_Transform.")
NOT_LOCATABLE = error_code("it takes points or lines, not polygons or collections. Use ST_CollectionExtract first.")


@st_function("ST_LineInterpolatePoint")
def line_interpolate_point(call: Call, geometry: Geometry, fraction: float) -> Geometry:
    """The point at a fraction of the length of a line or MultiLineString, with Z and M interpolated.

    A fraction above 1 gives the end, and a negative one counts back from it.

    sql> SELECT ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 0.75)
    POINT (4 2)
    """
    return linear_referencing.point_at(call, geometry, fraction)


@st_function("ST_LineSubstring")
def line_substring(call: Call, line_string: Geometry, start_fraction: float, end_fraction: float) -> Geometry:
    """The stretch between two fractions, which are read as in ST_LineInterpolatePoint.

    It is reversed if the start is beyond the end. Equal fractions give a line of no length.

    sql> SELECT ST_LineSubstring(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 0.25, 0.75)
    LINESTRING (2 0, 4 0, 4 2)
    """
    return linear_referencing.substring(call, line_string, start_fraction, end_fraction)


@st_function("ST_LineLocatePoint")
def line_locate_point(call: Call, linestring: Geometry, point: Geometry) -> float | None:
    """The fraction of the length at which a line is nearest to a point. NaN if it has no length, NULL for empty input.

    sql> SELECT ST_LineLocatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(9, 2))
    0.75
    """
    length = linear_referencing.route_length(call, linestring)
    if count_vertices(call, linestring) == 0 or count_vertices(call, point) == 0:
        return None
    x, y = first_xy(call, point)
    return linear_referencing.locate_nearest(call, linestring, x, y)[0] / length


@st_function("ST_AddMeasure")
def add_measure(call: Call, geometry: Geometry, measureStart: float, measureEnd: float) -> Geometry:
    """Sets M in proportion to the distance along a line or MultiLineString. It replaces any M.

    sql> SELECT ST_AddMeasure(ST_GeomFromWKT('LINESTRING (0 0, 3 0, 3 1)'), 10, 18)
    LINESTRING M(0 0 10, 3 0 16, 3 1 18)
    """
    return linear_referencing.measured(call, geometry, measureStart, measureEnd)


@st_function("ST_InterpolatePoint")
def interpolate_point(call: Call, line: Geometry, point: Geometry) -> float | None:
    """The M of a line where it is nearest to a point, interpolated along that edge. NULL if either is empty.

    sql> SELECT ST_InterpolatePoint(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 10, 4 4 100)'), ST_Point(2, -1))
    5.0
    """
    if count_vertices(call, line) == 0 or count_vertices(call, point) == 0:
        return None
    if type_word(call, line) & (TYPE_MASK | HAS_M) != LINE | HAS_M:
        fail(call, NOT_MEASURED)
    if srid_of(call, line) != srid_of(call, point):
        fail(call, MIXED_SRIDS)
    x, y = point_xy(call, point)
    return linear_referencing.locate_nearest(call, line, x, y)[1]


@st_function("ST_IsValidTrajectory")
def is_valid_trajectory(call: Call, geometry: Geometry) -> bool:
    """Whether it is a LineString whose M rises from each vertex to the next.

    sql> SELECT ST_IsValidTrajectory(ST_GeomFromWKT('LINESTRING M (0 0 1, 1 1 2)'))
    true
    """
    walk = start_walk(local(Walk), geometry)
    if type_word(call, geometry) & TYPE_MASK != LINE or not next_path(call, walk):
        return False
    rises = True
    for i in range(1, walk.count):
        rises &= xyzm(walk, i - 1)[3] < xyzm(walk, i)[3]
    return rises


@st_function("ST_LocateAlong")
def locate_along(call: Call, geometry: Geometry, measure: float, offset: float = 0.0) -> Geometry | None:
    """A MultiPoint of the places where M equals `measure`, moved to the left of the line by `offset`.

    An edge with that M throughout gives its middle. A single point gives itself or NULL.

    sql> SELECT ST_LocateAlong(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 0)'), 4)
    MULTIPOINT M((2 0 4), (4 2 4))
    """
    geometry_type = type_word(call, geometry) & TYPE_MASK
    walk = start_walk(local(Walk), geometry)
    if geometry_type == POINT:
        return geometry if next_path(call, walk) and xyzm(walk, 0)[3] == measure else None
    if geometry_type not in (LINE, MULTIPOINT, MULTILINE):
        fail(call, NOT_LOCATABLE)
    return linear_referencing.points_at_measure(call, geometry, measure, offset)
