"""Measures: perimeters, and lengths and areas in metres on WGS 84."""

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.measures.planar import path_lengths
from coconino.native.call import Call
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import single_parts
from coconino.spatial.signatures import Doubles, Geometries, Geometry
from coconino.spatial.topics.measures import check_degrees, wgs84
from coconino.spatial.values import from_arrow, to_arrow
from coconino.types import DoubleType, GeometryType


def _singles(geometries: np.ndarray, type_id: shapely.GeometryType) -> tuple[np.ndarray, np.ndarray]:
    """The members of one type, from any depth, and the row of each."""
    geometries, rows = single_parts(geometries)
    wanted = shapely.get_type_id(geometries) == type_id
    return geometries[wanted], rows[wanted]


def _geodesic_lengths(paths: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The total length of the lines or rings that belong to each of `count` rows."""
    xy, owners = shapely.get_coordinates(paths, return_index=True)
    xy[:, 1] = xy[:, 1].clip(-90, 90)
    starts = np.flatnonzero(owners[:-1] == owners[1:])
    return np.bincount(rows[owners[starts]], wgs84().inv(*xy[starts].T, *xy[starts + 1].T)[2], count)


@st_function("ST_LengthSpheroid", on_globe=True)
def length_spheroid(geometry: Geometries) -> Doubles:
    """The geodesic length of the lines in a geometry, in metres on WGS 84. X is the longitude. Polygons count as 0.

    sql> SELECT round(ST_LengthSpheroid(ST_GeomFromWKT('LINESTRING (0 0, 0 1)')))
    110574.0
    """
    return _geodesic_lengths(*_singles(geometry, shapely.GeometryType.LINESTRING), len(geometry))


@st_function("ST_AreaSpheroid", on_globe=True)
def area_spheroid(geometry: Geometries) -> Doubles:
    """The area of the polygons in a geometry, in square metres on WGS 84, with geodesic edges. X is the longitude.

    sql> SELECT round(ST_AreaSpheroid(ST_MakeEnvelope(0, 0, 1, 1)) / 1e6)
    12309.0
    """
    polygons, rows = _singles(geometry, shapely.GeometryType.POLYGON)
    rings, owners = shapely.get_rings(polygons, return_index=True)
    lon, lat = np.ascontiguousarray(shapely.get_coordinates(rings).T)
    lat = lat.clip(-90, 90)
    ends = np.cumsum(shapely.get_num_coordinates(rings)).tolist()
    measure = wgs84().polygon_area_perimeter
    areas = np.abs([measure(lon[a:b], lat[a:b])[0] if a < b else 0.0 for a, b in zip([0, *ends], ends)])
    is_shell = np.diff(owners, prepend=-1) != 0
    return np.bincount(rows, np.bincount(owners, np.where(is_shell, areas, -areas), len(rows)).clip(0), len(geometry))


@st_function("ST_Perimeter", "ST_Perimeter2D")
def perimeter(call: Call, geometry: Geometry) -> float:
    """The planar length of the shells and holes in a geometry. Points and lines count as 0.

    sql> SELECT ST_Perimeter(ST_MakeEnvelope(0, 0, 2, 3))
    10.0
    """
    return path_lengths(call, geometry, True)


@st_function("ST_Perimeter")
def perimeter_in_metres(geometry: Geometries, use_spheroid: bool, lenient: bool = True) -> Doubles:
    """With `use_spheroid` it is in metres on WGS 84. The SRID must then be 4326, unless `lenient`.

    sql> SELECT round(ST_Perimeter(ST_MakeEnvelope(0, 0, 1, 1), true))
    443771.0
    """
    if not use_spheroid:
        return from_arrow(kernel_of("ST_Perimeter")(to_arrow(geometry, GeometryType())), DoubleType())
    if not lenient and (shapely.get_srid(geometry) != 4326).any():
        raise GeometryError("the SRID is not 4326. Use ST_Transform, or ST_SetSRID if X and Y are in degrees already.")
    check_degrees(geometry)
    polygons, rows = _singles(geometry, shapely.GeometryType.POLYGON)
    rings, owners = shapely.get_rings(polygons, return_index=True)
    return _geodesic_lengths(rings, rows[owners], len(geometry))
