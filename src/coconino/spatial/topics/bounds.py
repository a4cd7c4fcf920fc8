"""Bounds: the extent of a geometry, as numbers or as another geometry."""

import math

from coconino.geometry.bounds import M, Z, envelope_of, ordinate_range, outline, planar_bounds
from coconino.geometry.parts import make_empty
from coconino.geometry.wkb import LINE, POLYGON, srid_of
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel, kernel
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry


@inlined_kernel
def _unless_nan(value: float) -> float | None:
    return value if value == value else None


@st_function("ST_XMin")
def x_min(call: Call, geometry: Geometry) -> float | None:
    """The least X. NULL for an empty geometry.

    sql> SELECT ST_XMin(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    1.0
    """
    return _unless_nan(planar_bounds(call, geometry)[0])


@st_function("ST_XMax")
def x_max(call: Call, geometry: Geometry) -> float | None:
    """The greatest X. NULL for an empty geometry.

    sql> SELECT ST_XMax(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    5.0
    """
    return _unless_nan(planar_bounds(call, geometry)[2])


@st_function("ST_YMin")
def y_min(call: Call, geometry: Geometry) -> float | None:
    """The least Y. NULL for an empty geometry.

    sql> SELECT ST_YMin(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    2.0
    """
    return _unless_nan(planar_bounds(call, geometry)[1])


@st_function("ST_YMax")
def y_max(call: Call, geometry: Geometry) -> float | None:
    """The greatest Y. NULL for an empty geometry.

    sql> SELECT ST_YMax(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    6.0
    """
    return _unless_nan(planar_bounds(call, geometry)[3])


@st_function("ST_ZMin")
def z_min(call: Call, geometry: Geometry) -> float | None:
    """The least Z. NULL if no vertex has one.

    sql> SELECT ST_ZMin(ST_GeomFromWKT('LINESTRING ZM (5 2 3 8, 1 6 7 4)'))
    3.0
    """
    return _unless_nan(ordinate_range(call, geometry, Z, math.nan)[0])


@st_function("ST_ZMax")
def z_max(call: Call, geometry: Geometry) -> float | None:
    """The greatest Z. NULL if no vertex has one.

    sql> SELECT ST_ZMax(ST_GeomFromWKT('LINESTRING ZM (5 2 3 8, 1 6 7 4)'))
    7.0
    """
    return _unless_nan(ordinate_range(call, geometry, Z, math.nan)[1])


@st_function("ST_MMin")
def m_min(call: Call, geometry: Geometry) -> float | None:
    """The least M. NULL if no vertex has one.

    sql> SELECT ST_MMin(ST_GeomFromWKT('LINESTRING ZM (5 2 3 8, 1 6 7 4)'))
    4.0
    """
    return _unless_nan(ordinate_range(call, geometry, M, math.nan)[0])


@st_function("ST_MMax")
def m_max(call: Call, geometry: Geometry) -> float | None:
    """The greatest M. NULL if no vertex has one.

    sql> SELECT ST_MMax(ST_GeomFromWKT('LINESTRING ZM (5 2 3 8, 1 6 7 4)'))
    8.0
    """
    return _unless_nan(ordinate_range(call, geometry, M, math.nan)[1])


@st_function("ST_Envelope")
def envelope(call: Call, geometry: Geometry) -> Geometry:
    """The bounding rectangle, in XY only, or the point or line that it collapses to. Empty input is unchanged.

    sql> SELECT ST_Envelope(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    POLYGON ((1 2, 1 6, 5 6, 5 2, 1 2))
    """
    xmin, ymin, xmax, ymax = planar_bounds(call, geometry)
    if math.isnan(xmin) or math.isnan(ymin):
        return geometry
    return envelope_of(call, xmin, ymin, xmax, ymax, srid_of(call, geometry))


@kernel
def _grown(call: Call, geometry: Span, geometry_type: int, dx: float, dy: float, dz: float) -> Span:
    xmin, ymin, xmax, ymax = planar_bounds(call, geometry)
    if math.isnan(xmin) or math.isnan(ymin):
        return geometry if geometry_type == POLYGON else make_empty(call, geometry_type, srid_of(call, geometry))
    zmin, zmax = ordinate_range(call, geometry, Z, math.nan)
    low = (xmin - dx, ymin - dy, zmin - dz)
    high = (xmax + dx, ymax + dy, zmax + dz)
    if low[0] > high[0] or low[1] > high[1]:
        return make_empty(call, geometry_type, srid_of(call, geometry))
    return outline(call, geometry_type, low, high, srid_of(call, geometry))


@st_function("ST_BoundingDiagonal")
def bounding_diagonal(call: Call, geometry: Geometry) -> Geometry:
    """The line from the least corner of the bounds to the greatest. It has Z if the input does, and never M.

    sql> SELECT ST_BoundingDiagonal(ST_GeomFromWKT('LINESTRING Z (5 2 7, 1 6 3)'))
    LINESTRING Z(1 2 3, 5 6 7)
    """
    return _grown(call, geometry, LINE, 0.0, 0.0, 0.0)


@st_function("ST_Expand")
def expand(call: Call, geometry: Geometry, uniformDelta: float) -> Geometry:
    """The bounding rectangle, grown on both sides of each axis. Empty input is unchanged.

    With Z, the west corners get the least and the east corners the greatest. The result has no M. A rectangle that
    shrinks to less than nothing is empty.

    sql> SELECT ST_Expand(ST_Point(1, 2), 1)
    POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1))
    """
    return _grown(call, geometry, POLYGON, uniformDelta, uniformDelta, uniformDelta)


@st_function("ST_Expand")
def expand_xy(call: Call, geometry: Geometry, deltaX: float, deltaY: float) -> Geometry:
    """X and Y can grow by different amounts, which leaves Z alone.

    sql> SELECT ST_Expand(ST_Point(1, 2), 1, 2)
    POLYGON ((0 0, 0 4, 2 4, 2 0, 0 0))
    """
    return _grown(call, geometry, POLYGON, deltaX, deltaY, 0.0)


@st_function("ST_Expand")
def expand_xyz(call: Call, geometry: Geometry, deltaX: float, deltaY: float, deltaZ: float) -> Geometry:
    """`deltaZ` applies if the geometry has Z.

    sql> SELECT ST_Expand(ST_PointZ(1, 2, 3), 1, 2, 3)
    POLYGON Z((0 0 0, 0 4 0, 2 4 6, 2 0 6, 0 0 0))
    """
    return _grown(call, geometry, POLYGON, deltaX, deltaY, deltaZ)
