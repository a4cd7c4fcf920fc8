"""Processing: hulls, centres and buffers."""

import functools
from typing import Any

import numpy as np
import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Doubles, Geometries, Geometry
from coconino.catalog.topics.measures import check_latitudes
from coconino.errors import GeometryError
from coconino.geometry import assembly, measures
from coconino.geometry.wkb import make_point, srid_of
from coconino.native.call import Call

_CAPS = {"round": "round", "flat": "flat", "butt": "flat", "square": "square"}
_JOINS = {"round": "round", "mitre": "mitre", "miter": "mitre", "bevel": "bevel"}
_SIDES = {"both": 0, "left": 1, "right": -1}
_STYLE_KEYS: dict[str, tuple[str, Any]] = {
    "quad_segs": ("quad_segs", int),
    "endcap": ("cap_style", _CAPS.__getitem__),
    "join": ("join_style", _JOINS.__getitem__),
    "mitre_limit": ("mitre_limit", float),
    "miter_limit": ("mitre_limit", float),
    "side": ("side", _SIDES.__getitem__),
}


@st_function("ST_ConvexHull")
def convex_hull(call: Call, geometry: Geometry) -> Geometry:
    """The smallest convex polygon around a geometry, clockwise. It is a line or a point if it has no area.

    sql> SELECT ST_ConvexHull(ST_GeomFromWKT('MULTIPOINT (0 0, 4 0, 1 1, 0 4)'))
    POLYGON ((0 0, 0 4, 4 0, 0 0))
    """
    return assembly.convex_hull(call, geometry)


@st_function("ST_Centroid")
def centroid(call: Call, geometry: Geometry) -> Geometry:
    """The planar centre of mass of the parts of highest dimension. POINT EMPTY for an empty geometry.

    sql> SELECT ST_Centroid(ST_MakeEnvelope(0, 0, 2, 4))
    POINT (1 2)
    """
    x, y = measures.centroid(call, geometry)
    return make_point(call, x, y, srid_of(call, geometry))


def _buffer_options(style: str) -> dict[str, Any]:
    options: dict[str, Any] = {"quad_segs": 8}
    for entry in style.lower().split():
        key, _, value = entry.partition("=")
        try:
            options[_STYLE_KEYS[key][0]] = _STYLE_KEYS[key][1](value)
        except (KeyError, ValueError):
            raise GeometryError(
                f"'{entry}' is not a style. Use quad_segs=n, endcap=round|flat|square, join=round|mitre|bevel, "
                "mitre_limit=x or side=both|left|right."
            ) from None
    return options


@functools.lru_cache(256)
def _transformer(source: int, target: int) -> Any:
    import pyproj

    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def _reproject(geometries: np.ndarray, source: int, target: int) -> np.ndarray:
    move = functools.partial(_transformer(source, target).transform, errcheck=True)
    return shapely.transform(geometries, lambda xy: np.column_stack(move(*xy.T)))


def _metric_srids(geometries: np.ndarray) -> np.ndarray:
    """For each geometry in longitude and latitude, a projection in metres that distorts it little."""
    west, south, east, north = np.nan_to_num(shapely.bounds(geometries)).T
    shifted = shapely.bounds(shapely.transform(geometries, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]])))
    wraps = east - west > 180
    west, east = np.where(wraps, shifted[:, 0], west), np.where(wraps, shifted[:, 2], east)
    check_latitudes(np.concatenate([south, north]))
    lon, lat = (west + east) / 2, (south + north) / 2
    utm = np.where(lat < 0, 32701, 32601) + ((lon + 180) // 6).astype(int) % 60
    polar = north - south < 45
    return np.select([polar & (lat >= 70), polar & (lat <= -70), east - west < 6], [3574, 3409, utm], 3395)


@st_function("ST_Buffer")
def buffer(geometry: Geometries, distance: Doubles, useSpheroid: bool = False, parameters: str = "") -> Geometries:
    """All points within `distance`, which is in metres with `useSpheroid`. A negative distance shrinks polygons.

    `parameters` holds any of `quad_segs=8 endcap=round|flat|square join=round|mitre|bevel mitre_limit=5
    side=both|left|right`. With `useSpheroid` the buffer is drawn in a local projection, and its SRID is 4326.

    sql> SELECT ST_Area(ST_Buffer(ST_Point(0, 0), 1, false, 'endcap=square'))
    4.0
    """
    options = _buffer_options(parameters)
    if side := options.pop("side", 0):
        distance, options = side * np.abs(distance), {"cap_style": "square", "single_sided": True, **options}
    if not useSpheroid:
        return shapely.buffer(geometry, distance, **options)
    results, sources = geometry.copy(), shapely.get_srid(geometry)
    for source in set(sources.tolist()) - {0, 4326}:
        results[sources == source] = _reproject(geometry[sources == source], source, 4326)
    targets = _metric_srids(results)
    for target in set(targets.tolist()):
        rows = targets == target
        grown = shapely.buffer(_reproject(results[rows], 4326, target), distance[rows], **options)
        results[rows] = _reproject(grown, target, 4326)
    return shapely.set_srid(results, 4326)
