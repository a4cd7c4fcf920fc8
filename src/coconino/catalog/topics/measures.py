"""Measures: lengths, areas and distances."""

import functools
import math
from typing import Any

import numpy as np
import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Doubles, Geometries, Geometry
from coconino.errors import GeometryError
from coconino.geometry import measures
from coconino.geometry.distance import distance as least_distance
from coconino.geometry.shape import prepare_pair
from coconino.geometry.sphere import EARTH_RADIUS, central_angle
from coconino.native.call import Call


@functools.cache
def wgs84() -> Any:
    import pyproj  # 0.1 s that most sessions never need

    return pyproj.Geod(ellps="WGS84")


def null_if_either_is_empty(values: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.ma.array(values, mask=shapely.is_empty(a) | shapely.is_empty(b))


def check_latitudes(latitudes: np.ndarray) -> None:
    if (np.abs(latitudes) > 90).any():
        raise GeometryError("a latitude is beyond 90 degrees. X must be the longitude and Y the latitude.")


@st_function("ST_Length", "ST_Length2D")
def length(call: Call, geometry: Geometry) -> float:
    """The planar length of the lines in a geometry. Points and polygons count as 0.

    sql> SELECT ST_Length(ST_GeomFromWKT('LINESTRING (0 0, 3 4)'))
    5.0
    """
    return measures.path_lengths(call, geometry, False)


@st_function("ST_Area")
def area(call: Call, geometry: Geometry) -> float:
    """The planar area of the polygons in a geometry, in squared coordinate units.

    sql> SELECT ST_Area(ST_MakeEnvelope(0, 0, 2, 3))
    6.0
    """
    return measures.area(call, geometry)


@st_function("ST_Distance")
def distance(call: Call, a: Geometry, b: Geometry) -> float | None:
    """The least planar distance, in coordinate units. NULL if either geometry is empty.

    sql> SELECT ST_Distance(ST_Point(0, 0), ST_GeomFromWKT('LINESTRING (-5 3, 5 3)'))
    3.0
    """
    first, second = prepare_pair(call, a, b)
    return least_distance(first, second) if first.run_count and second.run_count else None


@st_function("ST_DistanceSphere")
def distance_sphere(call: Call, a: Geometry, b: Geometry, radius: float = EARTH_RADIUS) -> float | None:
    """The great-circle distance between the centroids, in metres or else in the unit of `radius`.

    X is the longitude. NULL if either geometry is empty.

    sql> SELECT round(ST_DistanceSphere(ST_Point(0, 0), ST_Point(0, 1)))
    111195.0
    """
    (lon1, lat1), (lon2, lat2) = measures.centroid(call, a), measures.centroid(call, b)
    angle = central_angle(lon1, lat1, lon2, lat2)
    return None if math.isnan(angle) else radius * angle


@st_function("ST_DistanceSpheroid")
def distance_spheroid(a: Geometries, b: Geometries) -> Doubles:
    """The geodesic distance between the centroids, in metres on WGS 84.

    X is the longitude. NULL if either geometry is empty.

    sql> SELECT round(ST_DistanceSpheroid(ST_Point(0, 0), ST_Point(0, 1)))
    110574.0
    """
    start, end = shapely.bounds(shapely.centroid(a)), shapely.bounds(shapely.centroid(b))
    check_latitudes(np.concatenate([start[:, 1], end[:, 1]]))
    return null_if_either_is_empty(wgs84().inv(start[:, 0], start[:, 1], end[:, 0], end[:, 1])[2], a, b)


@st_function("ST_HausdorffDistance")
def hausdorff_distance(a: Geometries, b: Geometries, densityFrac: float = -1.0) -> Doubles:
    """The greatest distance from a vertex of either geometry to the other. NULL if either is empty.

    With a fraction in (0, 1], each edge is first cut into pieces of that share of its length.

    sql> SELECT ST_HausdorffDistance(ST_Point(0, 0), ST_GeomFromWKT('LINESTRING (0 1, 3 4)'))
    5.0
    """
    if densityFrac != -1 and not 0 < densityFrac <= 1:
        raise GeometryError("the fraction must be above 0 and at most 1.")
    values = shapely.hausdorff_distance(a, b, densify=None if densityFrac == -1 else densityFrac)
    return null_if_either_is_empty(values, a, b)


@st_function("ST_FrechetDistance")
def frechet_distance(a: Geometries, b: Geometries) -> Doubles:
    """The discrete Frechet distance, over the vertices in their order. NULL if either geometry is empty.

    sql> SELECT ST_FrechetDistance(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), ST_GeomFromWKT('LINESTRING (4 3, 0 3)'))
    5.0
    """
    return null_if_either_is_empty(shapely.frechet_distance(a, b), a, b)
