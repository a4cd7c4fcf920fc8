"""Measures: lengths, areas and distances."""

import functools
import math
import sys
from typing import Any

import numpy as np
import shapely

from coconino.crs import refusals
from coconino.errors import GeometryError
from coconino.geometry.editing.densify import MOST_NEW_VERTICES
from coconino.geometry.geos import capi
from coconino.geometry.geos.sanitising import at_safe_scale, without_empty_members
from coconino.geometry.measures import planar
from coconino.geometry.measures.bearings import farthest_pair
from coconino.geometry.measures.distance import distance as least_distance
from coconino.geometry.measures.distance_3d import least_distance_3d
from coconino.geometry.prepared import prepare_pair
from coconino.geometry.rewriting import write_xyzm
from coconino.geometry.sphere.great_circle import EARTH_RADIUS, central_angle
from coconino.geometry.wkb import (
    LINE,
    SRID_PREFIX_BYTES,
    XYZM_BYTES,
    count_vertices,
    dimensions_within,
    srid_of,
    up_to,
    write_count,
    write_header,
)
from coconino.native.call import Call, emit, error_code, fail
from coconino.spatial.constructions import constructed
from coconino.spatial.declaration import st_function
from coconino.spatial.join_roles import JoinRole
from coconino.spatial.signatures import Doubles, Geometries, Geometry
from coconino.spatial.systems import POLE, on_globe

_NO_CLOSEST_POINT = error_code("an empty geometry has no closest point. Leave such rows out with NOT ST_IsEmpty.")


@functools.cache
def wgs84() -> Any:
    import pyproj  # 0.1 s that most sessions never need

    return pyproj.Geod(ellps="WGS84")


def null_if_either_is_empty(values: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.ma.array(values, mask=shapely.is_empty(a) | shapely.is_empty(b))


def _measured(measure: Any, a: np.ndarray, b: np.ndarray, **options: Any) -> np.ndarray:
    """A distance by GEOS, at any magnitude. NULL where either is empty, or has an X or Y that is not finite."""
    a, b, exponents = at_safe_scale(without_empty_members(a), without_empty_members(b))
    is_null = (shapely.get_num_coordinates(a) == 0) | (shapely.get_num_coordinates(b) == 0)
    a[is_null] = None
    return np.ma.array(np.ldexp(measure(a, b, **options), exponents), mask=is_null)


def check_latitudes(latitudes: np.ndarray) -> None:
    if (np.abs(latitudes) > POLE).any():
        raise GeometryError("a latitude is beyond 90 degrees. X must be the longitude and Y the latitude.")


def check_degrees(geometries: np.ndarray) -> None:
    """For a function in which a flag asks for metres on the globe. Any other is declared with `on_globe`."""
    for srid in np.unique(shapely.get_srid(geometries)).tolist():
        refusals.require_degrees(srid)
    check_latitudes(shapely.bounds(geometries)[:, 1::2])


@st_function("ST_Length", "ST_Length2D")
def length(call: Call, geometry: Geometry) -> float:
    """The planar length of the lines in a geometry. Points and polygons count as 0.

    sql> SELECT ST_Length(ST_GeomFromWKT('LINESTRING (0 0, 3 4)'))
    5.0
    """
    return planar.path_lengths(call, geometry, False)


@st_function("ST_Area")
def area(call: Call, geometry: Geometry) -> float:
    """The planar area of the polygons in a geometry, in squared coordinate units.

    sql> SELECT ST_Area(ST_MakeEnvelope(0, 0, 2, 3))
    6.0
    """
    return planar.area(call, geometry)


@st_function("ST_Distance", join=JoinRole.DISTANCE)
def distance(call: Call, a: Geometry, b: Geometry) -> float | None:
    """The least planar distance, in coordinate units. NULL if either geometry is empty.

    sql> SELECT ST_Distance(ST_Point(0, 0), ST_GeomFromWKT('LINESTRING (-5 3, 5 3)'))
    3.0
    """
    first, second = prepare_pair(call, a, b)
    return least_distance(first, second) if first.run_count and second.run_count else None


@st_function("ST_DistanceSphere", join=JoinRole.SPHERE_DISTANCE)
def distance_sphere(call: Call, a: Geometry, b: Geometry, radius: float = EARTH_RADIUS) -> float | None:
    """The great-circle distance between the centroids, in metres or else in the unit of `radius`.

    X is the longitude. NULL if either geometry is empty. For the true nearest distance between lines or polygons, in
    metres, use [ST_Distance](#st_distance) on geography values:
    `ST_Distance(ST_GeomToGeography(a), ST_GeomToGeography(b))`.

    sql> SELECT round(ST_DistanceSphere(ST_Point(0, 0), ST_Point(0, 1)))
    111195.0
    """
    lon1, lat1 = planar.centroid(call, on_globe(call, a))
    lon2, lat2 = planar.centroid(call, on_globe(call, b))
    angle = central_angle(lon1, lat1, lon2, lat2)
    return None if math.isnan(angle) else radius * angle


@st_function("ST_DistanceSpheroid", on_globe=True, join=JoinRole.SPHEROID_DISTANCE)
def distance_spheroid(a: Geometries, b: Geometries) -> Doubles:
    """The geodesic distance between the centroids, in metres on WGS 84.

    X is the longitude. NULL if either geometry is empty.

    sql> SELECT round(ST_DistanceSpheroid(ST_Point(0, 0), ST_Point(0, 1)))
    110574.0
    """
    start, end = shapely.bounds(shapely.centroid(a)), shapely.bounds(shapely.centroid(b))
    metres = wgs84().inv(start[:, 0], start[:, 1].clip(-90, 90), end[:, 0], end[:, 1].clip(-90, 90))[2]
    return null_if_either_is_empty(metres, a, b)


@st_function("ST_HausdorffDistance", join=JoinRole.LONGER_DISTANCE)
def hausdorff_distance(a: Geometries, b: Geometries, densityFrac: float = -1.0) -> Doubles:
    """The greatest distance from a vertex of either geometry to the other. NULL if either is empty.

    With a fraction in (0, 1], each edge is first cut into pieces of that share of its length.

    sql> SELECT ST_HausdorffDistance(ST_Point(0, 0), ST_GeomFromWKT('LINESTRING (0 1, 3 4)'))
    5.0
    """
    if densityFrac != -1 and not 0 < densityFrac <= 1:
        raise GeometryError("the fraction must be above 0 and at most 1.")
    vertices = shapely.get_num_coordinates(a) + shapely.get_num_coordinates(b)
    if 0 < densityFrac < vertices.max() / MOST_NEW_VERTICES:
        raise GeometryError(f"it would add more than {MOST_NEW_VERTICES:,} vertices. Use a greater fraction.")
    return _measured(shapely.hausdorff_distance, a, b, densify=None if densityFrac == -1 else densityFrac)


@st_function("ST_FrechetDistance", join=JoinRole.LONGER_DISTANCE)
def frechet_distance(a: Geometries, b: Geometries) -> Doubles:
    """The discrete Frechet distance, over the vertices in their order. NULL if either geometry is empty.

    sql> SELECT ST_FrechetDistance(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), ST_GeomFromWKT('LINESTRING (4 3, 0 3)'))
    5.0
    """
    return _measured(shapely.frechet_distance, a, b)


@st_function("ST_3DDistance", join=JoinRole.LONGER_DISTANCE)
def distance_3d(call: Call, a: Geometry, b: Geometry) -> float | None:
    """The least distance in X, Y and Z, or the planar distance if either geometry has no Z. NULL if either is empty.

    A polygon is taken as a flat face.

    sql> SELECT ST_3DDistance(ST_GeomFromWKT('POINT Z (0 0 0)'), ST_GeomFromWKT('POINT Z (2 3 6)'))
    7.0
    """
    least = least_distance_3d(call, a, b, math.inf, True)
    return None if math.isnan(least) else least


@st_function("ST_MaxDistance", join=JoinRole.LONGER_DISTANCE)
def max_distance(call: Call, a: Geometry, b: Geometry) -> float | None:
    """The greatest planar distance from a vertex of one geometry to a vertex of the other. NULL if either is empty.

    sql> SELECT ST_MaxDistance(ST_Point(0, 0), ST_MakeEnvelope(1, 1, 3, 4))
    5.0
    """
    farthest = farthest_pair(call, a, b)[0]
    return None if farthest < 0 else farthest


@st_function("ST_LongestLine")
def longest_line(call: Call, a: Geometry, b: Geometry) -> Geometry | None:
    """The line from `a` to `b` that ST_MaxDistance measures; of several, the first. NULL if either is empty.

    sql> SELECT ST_LongestLine(ST_Point(0, 0), ST_MakeEnvelope(1, 1, 3, 4))
    LINESTRING (0 0, 3 4)
    """
    farthest, start, end = farthest_pair(call, a, b)
    if farthest < 0:
        return None
    word = LINE | dimensions_within(call, a) | dimensions_within(call, b)
    room = emit(call, SRID_PREFIX_BYTES + 2 * XYZM_BYTES)
    vertices = write_count(write_header(room.address, word, srid_of(call, a)), 2)
    return up_to(room, write_xyzm(write_xyzm(vertices, word, start), word, end))


@st_function("ST_ShortestLine", costly=True)
def shortest_line(call: Call, a: Geometry, b: Geometry) -> Geometry | None:
    """The line from `a` to `b` where they are nearest in the plane. It has no Z or M. NULL if either is empty.

    sql> SELECT ST_ShortestLine(ST_Point(1, 3), ST_GeomFromWKT('LINESTRING (0 0, 4 0)'))
    LINESTRING (1 3, 1 0)
    """
    if count_vertices(call, a) == 0 or count_vertices(call, b) == 0:
        return None
    return constructed(call, capi.SHORTEST_LINE, a, b, 0.0)


@st_function("ST_ClosestPoint", costly=True)
def closest_point(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The point of `a` that is nearest to `b` in the plane, with the Z and M of `a` there. Empty input is an error.

    sql> SELECT ST_ClosestPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), ST_Point(1, 3))
    POINT (1 0)
    """
    if count_vertices(call, a) == 0 or count_vertices(call, b) == 0:
        fail(call, _NO_CLOSEST_POINT)
    return constructed(call, capi.CLOSEST_POINT, a, b, 0.0)


@st_function("ST_MinimumClearance")
def minimum_clearance(geometry: Geometries) -> Doubles:
    """The least distance that a vertex could move to make the geometry invalid, or else the largest double.

    sql> SELECT ST_MinimumClearance(ST_MakeEnvelope(0, 0, 2, 3))
    2.0
    """
    return np.fmin(shapely.minimum_clearance(geometry), sys.float_info.max)


@st_function("ST_MinimumClearanceLine")
def minimum_clearance_line(geometry: Geometries) -> Geometries:
    """The line that ST_MinimumClearance measures, without Z or M. It is empty if there is none.

    sql> SELECT ST_Length(ST_MinimumClearanceLine(ST_MakeEnvelope(0, 0, 2, 3)))
    2.0
    """
    return shapely.force_2d(shapely.minimum_clearance_line(geometry))
