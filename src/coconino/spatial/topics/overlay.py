"""Overlay: geometries combined as sets of points."""

from collections.abc import Callable

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.geos import capi
from coconino.geometry.geos.sanitising import is_extreme, without_empty_members
from coconino.geometry.parts import make_empty, with_srid
from coconino.geometry.predicates.relations import CONTAINS, INTERSECTS, NO, UNDECIDED, relate
from coconino.geometry.prepared import PreparedGeometry, prepare_pair
from coconino.geometry.wkb import COLLECTION, POLYGON, srid_of
from coconino.native.call import Call, Span
from coconino.native.linking import kernel
from coconino.spatial.constructions import constructed
from coconino.spatial.declaration import st_function
from coconino.spatial.parts import by_row, carry_ordinates, check_finite, is_polygonal, parts_of, single_parts
from coconino.spatial.signatures import Geometries, Geometry, GeometryLists
from coconino.spatial.values import objects

_MAX_DEPTH = 50
_FEW_VERTICES = 100


def _overlay(operation: Callable[..., np.ndarray], *inputs: np.ndarray) -> np.ndarray:
    try:
        return carry_ordinates(operation(*map(without_empty_members, inputs)), *inputs)
    except shapely.errors.GEOSException as error:
        raise GeometryError(f"{str(error).strip().rstrip('.')}. Repair invalid input with ST_MakeValid.") from None


@kernel
def _contains(call: Call, outer: PreparedGeometry, inner: PreparedGeometry) -> bool:
    if (
        outer.geometry_type == COLLECTION or inner.geometry_type == COLLECTION
    ):  # GEOS may misjudge them, and the overlay will do
        return False
    verdict = relate(CONTAINS, outer, inner)
    if verdict == UNDECIDED:
        a, b = Span(outer.address, outer.length), Span(inner.address, inner.length)
        return capi.decide(call, capi.CONTAINS, a, b)
    return verdict != NO


@st_function("ST_Intersection", costly=True)
def intersection(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The points in both. It is POLYGON EMPTY if there are none, and the inner geometry if one contains the other.

    sql> SELECT ST_Area(ST_Intersection(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))
    1.0
    """
    first, second = prepare_pair(call, a, b)
    if relate(INTERSECTS, first, second) == NO:
        return make_empty(call, POLYGON, srid_of(call, a))
    if _contains(call, first, second):
        return with_srid(call, b, srid_of(call, b) or srid_of(call, a))
    return a if _contains(call, second, first) else constructed(call, capi.INTERSECTION, a, b, 0.0)


@st_function("ST_Difference", costly=True)
def difference(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The points of `a` that are not in `b`. It is `a` itself if they are apart, and POLYGON EMPTY if `b` contains it.

    sql> SELECT ST_Difference(ST_GeomFromWKT('LINESTRING (0 1, 4 1)'), ST_MakeEnvelope(2, 0, 5, 2))
    LINESTRING (0 1, 2 1)
    """
    first, second = prepare_pair(call, a, b)
    if relate(INTERSECTS, first, second) == NO:
        return a
    if _contains(call, second, first):
        return make_empty(call, POLYGON, srid_of(call, a))
    return constructed(call, capi.DIFFERENCE, a, b, 0.0)


@st_function("ST_SymDifference")
def symmetric_difference(a: Geometries, b: Geometries) -> Geometries:
    """The points in exactly one of the two. A GEOMETRYCOLLECTION with any points is an error.

    sql> SELECT ST_Area(ST_SymDifference(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))
    6.0
    """
    both = np.concatenate([a, b])
    if not shapely.is_empty(both[shapely.get_type_id(both) == shapely.GeometryType.GEOMETRYCOLLECTION]).all():
        raise GeometryError("it cannot take a GEOMETRYCOLLECTION. Pick one type with ST_CollectionExtract.")
    return _overlay(shapely.symmetric_difference, a, b)


@st_function("ST_Union", costly=True)
def union(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The points in either. It is not an aggregate: that is ST_Union_Agg.

    sql> SELECT ST_Area(ST_Union(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))
    7.0
    """
    return constructed(call, capi.UNION, a, b, 0.0)


@st_function("ST_Union")
def union_of_array(geometries: GeometryLists) -> Geometries:
    """Dissolves the members of an array, skipping NULLs. None gives GEOMETRYCOLLECTION EMPTY. The SRID is the first's.

    sql> SELECT ST_Union(array(ST_Point(1, 2), NULL, ST_Point(3, 4), ST_Point(1, 2)))
    MULTIPOINT ((1 2), (3 4))
    """
    members = [each[~shapely.is_missing(each)] for each in geometries]
    srids = np.array([shapely.get_srid(each[0]) if len(each) else 0 for each in members])
    return shapely.set_srid(unary_union(objects([shapely.geometrycollections(each) for each in members])), srids)


@st_function("ST_UnaryUnion")
def unary_union(geometry: Geometries) -> Geometries:
    """Dissolves the members of one geometry, and cuts its lines where they meet.

    sql> SELECT ST_Area(ST_UnaryUnion(ST_Collect(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3))))
    7.0
    """
    return _overlay(_dissolved, geometry)


def _dissolved(geometries: np.ndarray) -> np.ndarray:
    results = np.full(len(geometries), None)
    is_large = (shapely.get_num_geometries(geometries) > 1) & (shapely.get_num_coordinates(geometries) > _FEW_VERTICES)
    for row in np.flatnonzero(is_large & ~shapely.has_z(geometries) & ~shapely.has_m(geometries)):
        results[row] = _dissolved_by_clusters(parts_of(geometries[row]), shapely.get_srid(geometries[row]))
    rest = shapely.is_missing(results)
    results[rest] = shapely.union_all(geometries[rest, None], axis=1)
    return results


def _dissolved_by_clusters(parts: np.ndarray, srid: int) -> shapely.Geometry | None:
    """The union of polygons, one cluster at a time, which is up to 50 times as fast where few of them meet.

    None if some part is no polygon or has extreme ordinates, or if the result is not valid.
    """
    if not is_polygonal(parts).all() or is_extreme(parts).any():
        return None
    result = shapely.disjoint_subset_union_all(parts)  # it passes a lone polygon through, unchecked and as it is wound
    if not (is_polygonal(result) and shapely.is_valid(result)):
        return None
    return shapely.set_srid(shapely.orient_polygons(result, exterior_cw=True), srid)


def _cut_at_points(line: shapely.Geometry, points: np.ndarray) -> list[shapely.Geometry]:
    vertices = shapely.get_coordinates(line, include_z=line.has_z)
    edges = shapely.linestrings(np.stack([vertices[:-1], vertices[1:]], axis=1))
    found, edge = shapely.STRtree(edges).query(points, predicate="intersects")
    xy = shapely.get_coordinates(points[found])
    pieces, head, done = [], vertices[:0], 0
    for cut in np.lexsort([np.hypot(*(xy - vertices[edge, :2]).T), edge]):
        at = np.append(xy[cut], [np.nan] if line.has_z else [])[None]
        run = np.concatenate([head, vertices[done : edge[cut] + 1]])
        pieces.append(run if not len(run) or (run[-1, :2] == xy[cut]).all() else np.concatenate([run, at]))
        done = edge[cut] + 1
        head = at[:0] if (vertices[done, :2] == xy[cut]).all() else at
    pieces.append(np.concatenate([head, vertices[done:]]))
    return [shapely.linestrings(piece) for piece in pieces if len(piece) > 1]


def _cut_line(line: shapely.Geometry, blade: shapely.Geometry) -> list[shapely.Geometry]:
    shared = parts_of(shapely.intersection(line, blade))
    return [*parts_of(shapely.difference(line, blade)), *shared[shapely.get_dimensions(shared) == 1]]


def _cut_polygon(polygon: shapely.Geometry, blade: shapely.Geometry) -> np.ndarray:
    faces = shapely.get_parts(shapely.polygonize([shapely.union(polygon.boundary, blade)]))
    return faces[shapely.contains(polygon, shapely.point_on_surface(faces))]


def _dimension(geometry: shapely.Geometry, parts: np.ndarray) -> int | None:
    """The dimension that all of a geometry's parts have, or None if they differ."""
    return None if len(set(shapely.get_dimensions(parts))) > 1 else max(shapely.get_dimensions([*parts] or [geometry]))


def _split(geometry: shapely.Geometry, blade: shapely.Geometry) -> shapely.Geometry | None:
    parts, cutters = parts_of(geometry), parts_of(blade)
    dimension, blade_dimension = _dimension(geometry, parts), _dimension(blade, cutters)
    if (dimension, blade_dimension) == (1, 0):
        return shapely.MultiLineString([piece for line in parts for piece in _cut_at_points(line, cutters)])
    if dimension not in (1, 2) or blade_dimension not in (1, 2):
        return None
    edges = shapely.MultiLineString(list(shapely.get_rings(cutters) if blade_dimension == 2 else cutters))
    cut, gather = (_cut_line, shapely.MultiLineString) if dimension == 1 else (_cut_polygon, shapely.MultiPolygon)
    return gather([piece for part in parts for piece in cut(part, shapely.force_2d(edges))])


@st_function("ST_Split")
def split(input: Geometries, blade: Geometries) -> Geometries:
    """Cuts lines into a MULTILINESTRING, or polygons into a MULTIPOLYGON. Any other pairing gives NULL.

    The blade is lines, or polygons, whose boundaries cut. Lines can also be cut by points that lie exactly on them.

    sql> SELECT ST_Split(ST_GeomFromWKT('LINESTRING (0 0, 4 4)'), ST_GeomFromWKT('MULTIPOINT (3 3, 1 1)'))
    MULTILINESTRING ((0 0, 1 1), (1 1, 3 3), (3 3, 4 4))
    """
    return _overlay(lambda each: objects(list(map(_split, each, without_empty_members(blade)))), input)


def _cut_positions(pieces: np.ndarray, axes: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The middle of each range, or for a polygon the shell's vertex nearest to that, which saves a new vertex."""
    cuts = (low + high) / 2
    xy, rows = shapely.get_coordinates(shapely.get_exterior_ring(pieces), return_index=True)
    values = xy[np.arange(len(rows)), axes[rows]]
    inside = np.minimum(values - low[rows], high[rows] - values) > 1e-12
    values, rows = values[inside], rows[inside]
    nearest = np.lexsort([np.abs(values - cuts[rows]), rows])[np.flatnonzero(np.diff(rows, prepend=-1))]
    cuts[rows[nearest]] = values[nearest]
    return cuts


def _halves(pieces: np.ndarray) -> np.ndarray:
    """Two columns: what lies before a cut across each piece's longer side, and what lies after it."""
    bounds = shapely.bounds(pieces)
    rows = np.arange(len(pieces))
    check_finite(pieces)
    sizes = bounds[:, 2:] - bounds[:, :2]
    axes = (sizes[:, 0] <= sizes[:, 1]).astype(int)
    window = bounds + sizes.max(1, keepdims=True) * [-1, -1, 1, 1]
    window[rows, axes + 2] = _cut_positions(pieces, axes, bounds[rows, axes], bounds[rows, axes + 2])
    before = shapely.box(*window.T)
    # A difference, not a second window, so that points and lines on the cut are not repeated.
    halves = np.column_stack([_overlay(each, pieces, before) for each in (shapely.intersection, shapely.difference)])
    flat = ~(shapely.has_z(pieces) | shapely.has_m(pieces))  # otherwise a vertex on a straight edge holds data
    halves[flat] = shapely.simplify(halves[flat], 0, preserve_topology=False)
    return halves


def _pieces(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `single_parts`, but a multipoint stays whole."""
    whole = (shapely.get_type_id(geometries) == shapely.GeometryType.MULTIPOINT) & ~shapely.is_empty(geometries)
    parts, rows = single_parts(np.where(whole, shapely.Point(0, 0), geometries))
    return np.where(whole[rows], geometries[rows], parts), rows


@st_function("ST_SubDivide")
def subdivide(geometry: Geometries, maxVertices: int) -> GeometryLists:
    """Halves a geometry until no piece has more than `maxVertices`, which must be at least 5. Small pieces join faster.

    sql> SELECT ST_SubDivide(ST_GeomFromWKT('LINESTRING (0 0, 1 1, 2 0, 3 1, 4 0, 6 1)'), 5)
    [LINESTRING (0 0, 1 1, 2 0, 3 1), LINESTRING (3 1, 4 0, 6 1)]
    """
    if maxVertices < 5:
        raise GeometryError("a rectangle alone has 5 vertices. Give a maxVertices of 5 or more.")
    pieces, rows = _pieces(geometry)
    for _ in range(_MAX_DEPTH):
        bounds = shapely.bounds(pieces)
        large = (shapely.get_num_coordinates(pieces) > maxVertices) & (bounds[:, :2] != bounds[:, 2:]).any(1)
        if not large.any():
            break
        halves = np.column_stack([pieces, np.full(len(pieces), None)])
        halves[large] = _halves(pieces[large])
        children, half_numbers = _pieces(halves.ravel())
        kept = shapely.get_dimensions(children) == shapely.get_dimensions(pieces)[half_numbers // 2]
        pieces, rows = children[kept], rows[half_numbers[kept] // 2]
    return objects(by_row(pieces, rows, len(geometry)))
