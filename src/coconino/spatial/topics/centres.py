"""Processing: centres, circles, and points inside polygons."""

import secrets
from collections.abc import Iterator
from typing import Annotated

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.geos import capi
from coconino.geometry.measures import median
from coconino.native.call import Call, Span
from coconino.spatial.constructions import constructed
from coconino.spatial.declaration import st_function
from coconino.spatial.parts import NULL, check_finite, check_polygonal, is_polygonal, single_parts
from coconino.spatial.signatures import Doubles, Geometries, Geometry, Integers
from coconino.spatial.topics.processing import checked_segments
from coconino.spatial.topics.simplification import checked_tolerance
from coconino.spatial.values import objects
from coconino.types import DoubleType, GeometryType, StructField, StructType

_CENTRE, _RADIUS = StructField("center", GeometryType()), StructField("radius", DoubleType())
Circles = Annotated[tuple, StructType([_CENTRE, _RADIUS])]
TouchingCircles = Annotated[tuple, StructType([_CENTRE, StructField("nearest", GeometryType()), _RADIUS])]

_MAX_POINTS = 10_000_000
_MAX_GRID = 2000
_MIN_CANDIDATES, _MAX_CANDIDATES = 200, 20_000


@st_function("ST_PointOnSurface", costly=True)
def point_on_surface(call: Call, geometry: Geometry) -> Geometry:
    """A point in XY that is sure to be on the geometry, and inside it if it has area.

    sql> SELECT ST_PointOnSurface(ST_GeomFromWKT('POLYGON ((0 0, 0 4, 1 4, 1 1, 4 1, 4 0, 0 0))'))
    POINT (0.5 2.5)
    """
    return constructed(call, capi.POINT_ON_SURFACE, geometry, Span(0, 0), 0.0)


@st_function("ST_GeometricMedian")
def geometric_median(
    call: Call, geometry: Geometry, tolerance: float = 1e-6, max_iter: int = 1000, fail_if_not_converged: bool = False
) -> Geometry:
    """The place with the least total distance to the members of a multipoint. It counts and keeps Z, and has no M.

    The search stops at a step no longer than the tolerance, or after `max_iter` steps.

    sql> SELECT ST_GeometricMedian(ST_GeomFromWKT('MULTIPOINT (0 0, 0 2, 4 0, 4 2)'))
    POINT (2 1)
    """
    return median.geometric_median(call, geometry, tolerance, max_iter, fail_if_not_converged)


def _clearances(polygons: np.ndarray, corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    inside = shapely.intersects(polygons, points)
    return np.nan_to_num(shapely.distance(np.where(inside, corners, NULL), points))


@st_function("ST_LabelPoint")
def label_point(geometry: Geometries, gridResolution: int = 16, goodnessThreshold: Doubles = 0.2) -> Geometries:
    """A place in XY for a label in the largest polygon, far from its vertices. Input without area is an error.

    It is the centroid if that is clear by `goodnessThreshold` of the radius of a circle of equal area. Otherwise a
    grid of `gridResolution` points a side is searched.

    sql> SELECT ST_LabelPoint(ST_MakeEnvelope(0, 0, 4, 2))
    POINT (2 1)
    """
    if not (shapely.area(geometry) > 0).all():
        raise GeometryError("the geometry has no area. Use ST_PointOnSurface for points and lines.")
    if not 0 < gridResolution <= _MAX_GRID:
        raise GeometryError(f"gridResolution must be between 1 and {_MAX_GRID}.")
    parts, rows = single_parts(geometry)
    polygons = parts[np.lexsort([-shapely.area(parts), rows])[np.flatnonzero(np.diff(rows, prepend=-1))]]
    labels = shapely.centroid(polygons)
    corners = shapely.extract_unique_points(polygons)
    clear = _clearances(polygons, corners, labels)
    for row in np.flatnonzero(clear < goodnessThreshold * np.sqrt(shapely.area(polygons) / np.pi)):
        low, high = shapely.bounds(polygons[row]).reshape(2, 2)
        grid = np.mgrid[:gridResolution, :gridResolution].reshape(2, -1).T
        candidates = np.append(labels[row : row + 1], shapely.points(low + grid * ((high - low) / gridResolution)))
        shapely.prepare(polygons[row])
        scores = _clearances(polygons[row], corners[row], candidates)
        labels[row] = candidates[scores.argmax()] if scores.any() else shapely.point_on_surface(polygons[row])
    return labels


@st_function("ST_MinimumBoundingRadius")
def minimum_bounding_radius(geometry: Geometries) -> Circles:
    """The centre, in XY, and the radius of the smallest circle around a geometry.

    sql> SELECT ST_MinimumBoundingRadius(ST_MakeEnvelope(0, 0, 6, 8)).radius
    5.0
    """
    # Shapely gives the circle only as a polygon. Its first vertex is due east of the centre, and its ninth due south.
    rings = shapely.get_exterior_ring(shapely.minimum_bounding_circle(geometry))
    centres = shapely.points(shapely.get_x(shapely.get_point(rings, 8)), shapely.get_y(shapely.get_point(rings, 0)))
    tiny = shapely.get_num_points(rings) != 33
    centres[tiny] = shapely.centroid(geometry[tiny])
    return centres, shapely.minimum_bounding_radius(geometry)


@st_function("ST_MinimumBoundingCircle")
def minimum_bounding_circle(geometry: Geometries, quadrant_segments: int = 48) -> Geometries:
    """The smallest circle around a geometry, as a polygon in XY. Its edges are chords, so it may miss a vertex.

    sql> SELECT ST_Area(ST_MinimumBoundingCircle(ST_MakeEnvelope(0, 0, 6, 8), 1))
    50.0
    """
    centres, radii = minimum_bounding_radius(geometry)
    circles = shapely.buffer(centres, radii, quad_segs=checked_segments(quadrant_segments, centres))
    return np.where((radii == 0) & ~shapely.is_empty(geometry), centres, circles)


def _largest_empty_circle(obstacles: shapely.Geometry, tolerance: float) -> shapely.Geometry:
    """The radius of the largest circle that avoids the obstacles, as a line from its centre, which is in their hull.

    Squares are quartered for as long as they may hold a better centre.
    """
    hull = obstacles.convex_hull
    low, high = shapely.bounds(obstacles).reshape(2, 2)
    best = shapely.points(shapely.get_coordinates(obstacles)[0])
    radius = 0.0
    centres = ((low + high) / 2)[None]
    half = (high - low).max() / 2
    most = _MAX_CANDIDATES
    for _ in range(50 if hull.area else 0):
        points, reach = shapely.points(centres), half * np.sqrt(2)
        moves = shapely.shortest_line(hull, points)
        allowed = shapely.get_point(moves, 0)
        distances = shapely.distance(allowed, obstacles)
        if distances.max() > radius:
            best, radius = allowed[distances.argmax()], distances.max()
        hopeful = np.flatnonzero((distances + reach > radius + tolerance) & (shapely.length(moves) <= reach))
        if not len(hopeful):
            break
        # Between parallel lines there is no end of equally good squares, so ever fewer of them are followed.
        hopeful = hopeful[np.argsort(-distances[hopeful])[:most]]
        half = half / 2
        most = max(most // 2, _MIN_CANDIDATES) if len(hopeful) == most else most
        centres = (centres[hopeful, None] + half * np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])).reshape(-1, 2)
    return shapely.shortest_line(best, obstacles)


@st_function("ST_MaximumInscribedCircle")
def maximum_inscribed_circle(geometry: Geometries, tolerance: Doubles = 0.0) -> TouchingCircles:
    """The largest circle inside polygons: its centre, the nearest point of the boundary, both in XY, and its radius.

    For other types it is the largest circle that avoids them and is centred in their convex hull. A tolerance of 0
    stands for a thousandth of the geometry's longer side.

    sql> SELECT round(ST_MaximumInscribedCircle(ST_MakeEnvelope(0, 0, 4, 4)).radius, 2)
    2.0
    """
    west, south, east, north = shapely.bounds(geometry).T
    size = np.maximum(east - west, north - south)
    check_finite(geometry)
    tolerance = np.where(checked_tolerance(tolerance) > 0, tolerance, size / 1000)
    radii = np.full(len(geometry), None)
    areas = is_polygonal(geometry) & (shapely.area(geometry) > 0)
    radii[areas] = shapely.maximum_inscribed_circle(geometry[areas], tolerance[areas])
    for row in np.flatnonzero(~areas & ~shapely.is_empty(geometry)):
        radii[row] = _largest_empty_circle(geometry[row], tolerance[row])
    ends = [np.where(shapely.is_missing(radii), shapely.Point(), shapely.get_point(radii, end)) for end in (0, 1)]
    return *shapely.force_2d(ends), np.nan_to_num(shapely.length(radii))


def _java_doubles(seed: int, count: int) -> Iterator[np.ndarray]:
    """What `java.util.Random(seed).nextDouble()` gives, `count` at a time."""
    multiplier, mask = 0x5DEECE66D, np.uint64((1 << 48) - 1)
    powers = np.cumprod(np.full(2 * count, multiplier, np.uint64))
    increments = np.uint64(11) * (np.cumsum(powers) - powers + np.uint64(1))
    state = np.uint64(seed ^ multiplier) & mask
    while True:
        states = (powers * state + increments) & mask
        state = states[-1]
        yield ((states[::2] >> 22 << 27) + (states[1::2] >> 21)) / 2.0**53


def _points_in_triangles(area: shapely.Geometry, count: int, seed: int) -> np.ndarray:
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    rng = np.random.default_rng(seed)
    sizes = shapely.area(triangles)
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    chosen = corners[rng.choice(len(sizes), count, p=sizes / sizes.sum())]
    return (chosen * rng.dirichlet([1, 1, 1], count)[:, :, None]).sum(1)


def _random_points(area: shapely.Geometry, count: int, seed: int) -> shapely.Geometry:
    if area.is_empty or count == 0:
        return shapely.MultiPoint()
    low, high = shapely.bounds(area).reshape(2, 2)
    share = area.area / np.prod(high - low)
    seed = seed if seed > 0 else secrets.randbits(48)
    if not share > 0:
        raise GeometryError("the polygon has no area to put points in. Check it with ST_IsValid.")
    draws = (count + 10) / share
    if draws > 10 * _MAX_POINTS:  # too thin to hit by chance
        return shapely.multipoints(_points_in_triangles(area, count, seed))
    shapely.prepare(area)
    found = []
    missing = count
    doubles = _java_doubles(seed, 2 * min(int(1.2 * draws), 1 << 18))
    for _ in range(1000):
        xy = low + (high - low) * next(doubles).reshape(-1, 2)
        found.append(xy[shapely.intersects_xy(area, *xy.T)][:missing])
        missing -= len(found[-1])
        if not missing:
            return shapely.multipoints(np.concatenate(found))
    raise GeometryError("the polygon has far less inside it than its area says. Repair it with ST_MakeValid.")


@st_function("ST_GeneratePoints", volatile=True)
def generate_points(geometry: Geometries, numPoints: Integers, seed: Integers = 0) -> Geometries:
    """A multipoint of evenly random points in XY inside polygons. A positive seed gives the same points each time.

    sql> SELECT ST_NPoints(ST_GeneratePoints(ST_MakeEnvelope(0, 0, 1, 1), 20, 7))
    20
    """
    check_polygonal(geometry)
    if ((numPoints < 0) | (numPoints > _MAX_POINTS)).any():
        raise GeometryError(f"the number of points must be between 0 and {_MAX_POINTS}.")
    return objects(list(map(_random_points, geometry, numPoints.tolist(), seed.tolist())))
