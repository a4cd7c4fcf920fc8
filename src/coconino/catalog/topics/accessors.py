"""Accessors: the parts and properties of a geometry."""

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Geometry
from coconino.geometry.wkb import count_vertices, is_plain_point, point_ordinates, srid_of
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles


@inlined_kernel
def _ordinate(call: Call, geometry: Span, axis: int) -> float | None:
    ordinates = geometry.address + 5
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
