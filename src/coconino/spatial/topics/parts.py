"""Accessors: the vertices, rings and members of a geometry, and how many there are."""

from coconino.geometry.editing.boundary import boundary_of
from coconino.geometry.parts import (
    all_vertices,
    geometry_type_of,
    make_empty,
    nth_member,
    nth_ring,
    nth_vertex,
    part_count,
)
from coconino.geometry.wkb import LINE, MULTIPOLYGON, POLYGON, Walk, next_path, srid_of, start_walk
from coconino.native.call import Call, Span, error_code, fail
from coconino.native.linking import inlined_kernel
from coconino.native.memory import local
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.members import members_of
from coconino.spatial.signatures import Geometry, GeometryLists, StoredGeometries

NEGATIVE_INDEX = error_code("the index is negative. The first is 0.")
NOT_A_LINE = error_code("the geometry is not a LineString. To count the vertices of any type, use ST_NPoints.")
NOT_POLYGONAL = error_code("only a Polygon or MultiPolygon has rings. Filter on ST_GeometryType first.")


@inlined_kernel
def _line_vertex(call: Call, line: Span, n: int) -> Span | None:
    count = part_count(call, line) if geometry_type_of(call, line) == LINE else 0
    if n == 0 or n > count or n < -count:
        return None
    return nth_vertex(call, line, n - 1 if n > 0 else count + n)


@st_function("ST_StartPoint")
def start_point(call: Call, geometry: Geometry) -> Geometry | None:
    """The first vertex of a line. NULL for an empty line or any other type.

    sql> SELECT ST_StartPoint(ST_GeomFromWKT('LINESTRING (1 2, 3 4)'))
    POINT (1 2)
    """
    return _line_vertex(call, geometry, 1)


@st_function("ST_EndPoint")
def end_point(call: Call, geometry: Geometry) -> Geometry | None:
    """The last vertex of a line. NULL for an empty line or any other type.

    sql> SELECT ST_EndPoint(ST_GeomFromWKT('LINESTRING (1 2, 3 4)'))
    POINT (3 4)
    """
    return _line_vertex(call, geometry, -1)


@st_function("ST_PointN")
def point_n(call: Call, geometry: Geometry, n: int) -> Geometry | None:
    """A vertex of a line, counting from 1, or back from -1. NULL if there is none, or for any other type.

    sql> SELECT ST_PointN(ST_GeomFromWKT('LINESTRING (1 2, 3 4, 5 6)'), 2)
    POINT (3 4)
    """
    return _line_vertex(call, geometry, n)


@st_function("ST_ExteriorRing")
def exterior_ring(call: Call, geometry: Geometry) -> Geometry | None:
    """The shell of a polygon, as a line. NULL for any other type.

    sql> SELECT ST_ExteriorRing(ST_MakeEnvelope(0, 0, 1, 1))
    LINESTRING (0 0, 0 1, 1 1, 1 0, 0 0)
    """
    if geometry_type_of(call, geometry) != POLYGON:
        return None
    if part_count(call, geometry) == 0:
        return make_empty(call, LINE, srid_of(call, geometry))
    return nth_ring(call, geometry, 0)


@st_function("ST_InteriorRingN")
def interior_ring_n(call: Call, geometry: Geometry, n: int) -> Geometry | None:
    """A hole of a polygon, as a line, counting from 0. NULL past the last, or for any other type.

    sql> SELECT ST_InteriorRingN(ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1))'), 0)
    LINESTRING (5 1, 6 2, 6 1, 5 1)
    """
    if geometry_type_of(call, geometry) != POLYGON:
        return None
    if n < 0:
        fail(call, NEGATIVE_INDEX)
    return nth_ring(call, geometry, n + 1) if n < part_count(call, geometry) - 1 else None


@st_function("ST_GeometryN")
def geometry_n(call: Call, geometry: Geometry, n: int) -> Geometry | None:
    """A member of a collection, counting from 0. NULL past the last. A single geometry is its own member 0.

    sql> SELECT ST_GeometryN(ST_GeomFromWKT('MULTIPOINT (1 2, 3 4)'), 1)
    POINT (3 4)
    """
    if geometry_type_of(call, geometry) <= POLYGON:
        return geometry if n <= 0 else None
    if n < 0:
        fail(call, NEGATIVE_INDEX)
    return nth_member(call, geometry, n) if n < part_count(call, geometry) else None


@st_function("ST_NumGeometries")
def num_geometries(call: Call, geometry: Geometry) -> int:
    """How many members a collection has at its top level. 1 for a single geometry, even an empty one.

    sql> SELECT ST_NumGeometries(ST_GeomFromWKT('MULTIPOINT (1 2, 3 4)'))
    2
    """
    return part_count(call, geometry) if geometry_type_of(call, geometry) > POLYGON else 1


@st_function("ST_NumPoints")
def num_points(call: Call, geometry: Geometry) -> int:
    """How many vertices a line has. Any other type is an error.

    sql> SELECT ST_NumPoints(ST_GeomFromWKT('LINESTRING (1 2, 3 4)'))
    2
    """
    if geometry_type_of(call, geometry) != LINE:
        fail(call, NOT_A_LINE)
    return part_count(call, geometry)


@st_function("ST_NumInteriorRings", "ST_NumInteriorRing")
def num_interior_rings(call: Call, geometry: Geometry) -> int | None:
    """How many holes a polygon has. NULL for any other type.

    sql> SELECT ST_NumInteriorRings(ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1))'))
    1
    """
    return max(part_count(call, geometry) - 1, 0) if geometry_type_of(call, geometry) == POLYGON else None


@st_function("ST_NRings")
def n_rings(call: Call, geometry: Geometry) -> int:
    """How many shells and holes a polygon or multipolygon has. Any other type is an error.

    sql> SELECT ST_NRings(ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1))'))
    2
    """
    if geometry_type_of(call, geometry) not in (POLYGON, MULTIPOLYGON):
        fail(call, NOT_POLYGONAL)
    walk, rings = start_walk(local(Walk), geometry), 0
    while next_path(call, walk):
        rings += 1
    return rings


@st_function("ST_Points")
def points(call: Call, geometry: Geometry) -> Geometry:
    """Every vertex in order, as a multipoint. Repeats stay.

    sql> SELECT ST_Points(ST_GeomFromWKT('LINESTRING M (1 2 7, 3 4 8)'))
    MULTIPOINT M((1 2 7), (3 4 8))
    """
    return all_vertices(call, geometry)


@st_function("ST_Dump")
def dump(geometry: StoredGeometries) -> GeometryLists:
    """An array of the members at the top level, or of a single geometry alone. Use `explode` to get rows.

    sql> SELECT ST_Dump(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2), MULTIPOINT (3 4))'))
    [POINT (1 2), MULTIPOINT ((3 4))]
    """
    return members_of(geometry)


@st_function("ST_DumpPoints")
def dump_points(geometry: StoredGeometries) -> GeometryLists:
    """An array of every vertex in order, with the one that closes each ring.

    sql> SELECT ST_DumpPoints(ST_GeomFromWKT('LINESTRING (1 2, 3 4)'))
    [POINT (1 2), POINT (3 4)]
    """
    return members_of(kernel_of("ST_Points")(geometry))


@st_function("ST_Boundary")
def boundary(call: Call, geometry: Geometry) -> Geometry:
    """The rings of polygons, or the ends of lines that an odd number of them share. Points have an empty boundary.

    A GeometryCollection is an error, unless it is empty.

    sql> SELECT ST_Boundary(ST_GeomFromWKT('LINESTRING (1 2, 3 4, 5 6)'))
    MULTIPOINT ((1 2), (5 6))
    """
    return boundary_of(call, geometry)
