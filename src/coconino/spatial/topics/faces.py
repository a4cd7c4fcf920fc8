"""Processing: faces from lines, triangles, Voronoi cells and skeletons."""

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.editing.skeleton import skeleton_arcs
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import NULL, carry_ordinates, check_finite, check_polygonal, parts_of, single_parts
from coconino.spatial.signatures import Doubles, Geometries
from coconino.spatial.topics.simplification import simplify_preserving_topology
from coconino.spatial.values import objects, via_arrow

_MAX_SKELETON_VERTICES = 2000


@st_function("ST_BuildArea")
def build_area(geometry: Geometries) -> Geometries:
    """The area that lines enclose, where a ring inside a ring is a hole. NULL if they enclose nothing.

    sql> SELECT ST_Area(ST_BuildArea(ST_GeomFromWKT('MULTILINESTRING ((0 0, 9 0, 0 8, 0 0), (1 1, 3 1, 1 2, 1 1))')))
    35.0
    """
    check_finite(geometry)
    areas = carry_ordinates(shapely.build_area(geometry), geometry)
    return np.where(shapely.is_empty(geometry), geometry, np.where(shapely.is_empty(areas), NULL, areas))


@st_function("ST_Polygonize")
def polygonize(geometry: Geometries) -> Geometries:
    """A collection of the faces that a collection of lines encloses. A single line gives none.

    The lines may meet only at their ends, which ST_UnaryUnion arranges. It is not an aggregate.

    sql> SELECT ST_Area(ST_Polygonize(ST_GeomFromWKT('MULTILINESTRING ((0 0, 4 0, 4 4), (4 4, 0 0))')))
    8.0
    """
    check_finite(geometry)
    collections = np.where(shapely.get_type_id(geometry) >= shapely.GeometryType.MULTIPOINT, geometry, NULL)
    return carry_ordinates(shapely.polygonize(collections[:, None]), geometry)


@st_function("ST_DelaunayTriangles")
def delaunay_triangles(geometry: Geometries, tolerance: Doubles = 0.0, flag: int = 0) -> Geometries:
    """The Delaunay triangulation of the vertices: a collection of triangles, or with flag 1 a MULTILINESTRING of edges.

    Vertices within the tolerance of each other count as one.

    sql> SELECT ST_Length(ST_DelaunayTriangles(ST_GeomFromWKT('MULTIPOINT (0 0, 3 0, 0 4)'), 0, 1))
    12.0
    """
    if flag not in (0, 1):
        raise GeometryError("the flag must be 0 for triangles or 1 for edges.")
    check_finite(geometry)
    return carry_ordinates(shapely.delaunay_triangles(geometry, tolerance, only_edges=flag == 1), geometry)


@st_function("ST_TriangulatePolygon")
def triangulate_polygon(geometry: Geometries) -> Geometries:
    """A collection of triangles that fill the polygons exactly: their constrained Delaunay triangulation.

    An invalid polygon is repaired first.

    sql> SELECT ST_Area(ST_TriangulatePolygon(ST_GeomFromWKT('POLYGON ((0 0, 0 4, 1 1, 4 0, 0 0))')))
    4.0
    """
    check_finite(geometry)
    areas = geometry.copy()
    for row in np.flatnonzero(~shapely.is_valid(geometry)):  # GEOS may loop for ever, or read beyond a collapsed ring
        parts = parts_of(geometry[row])
        broken = ~shapely.is_valid(parts)
        parts[broken] = shapely.make_valid(parts[broken], method="structure", keep_collapsed=False)
        areas[row] = shapely.GeometryCollection(list(single_parts(parts)[0]))
    return carry_ordinates(shapely.constrained_delaunay_triangles(areas), geometry)


def _spaced_vertices(geometry: shapely.Geometry, tolerance: float) -> shapely.Geometry:
    """The vertices, without those within the tolerance of one that is kept."""
    points = shapely.get_parts(shapely.normalize(shapely.extract_unique_points(geometry)))[::-1]
    tree = shapely.STRtree(points)
    kept = np.ones(len(points), bool)
    for i, point in enumerate(points):
        if kept[i]:
            near = tree.query(point, "dwithin", tolerance)
            kept[near[near > i]] = False
    return shapely.MultiPoint(list(points[kept]))


@st_function("ST_VoronoiPolygons")
def voronoi_polygons(geometry: Geometries, tolerance: Doubles = 0.0, extendTo: Geometries | None = None) -> Geometries:
    """A collection of polygons in XY, each the part of a frame that is nearest to one vertex, in no set order.

    The frame is the envelope of `extendTo`, or else the geometry's own, grown on all sides by its longer side.
    Vertices within the tolerance of each other count as one.

    sql> SELECT ST_Area(ST_VoronoiPolygons(ST_GeomFromWKT('MULTIPOINT (0 0, 2 0)')))
    24.0
    """
    check_finite(geometry)
    sites, given = geometry.copy(), shapely.envelope(extendTo)
    west, south, east, north = shapely.bounds(geometry).T
    side = np.maximum(east - west, north - south)
    frames = np.where(shapely.area(given) > 0, given, shapely.box(west - side, south - side, east + side, north + side))
    for row in np.flatnonzero(tolerance > 0):  # given a tolerance, GEOS fails on sites in a vertical line
        sites[row] = _spaced_vertices(geometry[row], tolerance[row])
    diagrams = shapely.voronoi_polygons(sites, extend_to=frames)
    for row in np.flatnonzero(shapely.area(given) > 0):  # GEOS only ever enlarges its own frame
        cells = shapely.intersection(shapely.get_parts(diagrams[row]), frames[row])
        diagrams[row] = shapely.GeometryCollection(list(cells[shapely.area(cells) > 0]))
    return shapely.force_2d(diagrams)


def _at_most(polygon: shapely.Polygon, vertices: int) -> shapely.Polygon:
    """The least simplified form that has no more vertices than this, or else the simplest one."""
    low, high = 0.0, polygon.length
    closing = 1 + len(polygon.interiors)
    if vertices <= 0 or shapely.get_num_coordinates(polygon) - closing <= vertices:
        return polygon

    def simplified(tolerance: float) -> shapely.Polygon:
        return via_arrow(kernel_of(simplify_preserving_topology), objects([polygon]), np.array([tolerance]))[0]

    for _ in range(40):
        middle = (low + high) / 2
        fits = shapely.get_num_coordinates(simplified(middle)) - closing <= vertices
        low, high = (low, middle) if fits else (middle, high)
    return simplified(high)


def _skeleton(area: shapely.Geometry, max_vertices: int, inner_only: bool) -> shapely.Geometry | None:
    if area.is_empty:
        return None
    check_polygonal(objects([area]))
    arcs = []
    for part in parts_of(area):
        if not part.is_valid:
            raise GeometryError(
                f"the polygon is invalid: {shapely.is_valid_reason(part)}. Repair it with ST_MakeValid."
            )
        polygon = _at_most(part, max_vertices)
        if shapely.get_num_coordinates(polygon) - len(polygon.interiors) - 1 > _MAX_SKELETON_VERTICES:
            raise GeometryError(f"a polygon has over {_MAX_SKELETON_VERTICES} vertices. Thin it with maxVertices.")
        ends = skeleton_arcs(polygon)
        if inner_only:
            ends = ends[(shapely.distance(polygon.boundary, shapely.points(ends)) > 1e-6).all(1)]
        arcs += list(ends)
    return shapely.MultiLineString(arcs)


@st_function("ST_StraightSkeleton")
def straight_skeleton(geometry: Geometries, max_vertices: int = 0) -> Geometries:
    """The paths in XY of the vertices of polygons as their edges move inward: the ridges of a roof. NULL if empty.

    A positive `max_vertices` first thins each polygon to that many. The time grows faster than the square of the
    number of vertices, and over 2000 in one polygon are an error.

    sql> SELECT round(ST_Length(ST_StraightSkeleton(ST_MakeEnvelope(0, 0, 6, 2))), 3)
    9.657
    """
    return objects([_skeleton(each, max_vertices, inner_only=False) for each in geometry])


@st_function("ST_ApproximateMedialAxis")
def approximate_medial_axis(geometry: Geometries, max_vertices: int = 0) -> Geometries:
    """The lines of ST_StraightSkeleton that do not reach the boundary. There may be none.

    sql> SELECT ST_Length(ST_ApproximateMedialAxis(ST_MakeEnvelope(0, 0, 6, 2)))
    4.0
    """
    return objects([_skeleton(each, max_vertices, inner_only=True) for each in geometry])
