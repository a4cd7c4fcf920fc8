"""Processing: hulls, buffers, centres, simplification and faces."""

import functools
from typing import Any

import numpy as np
import shapely

from coconino.crs.srids import WGS84, is_longitude_latitude
from coconino.errors import GeometryError
from coconino.geometry.editing import assembly
from coconino.geometry.editing.densify import MOST_NEW_VERTICES
from coconino.geometry.geos import capi
from coconino.geometry.measures import planar
from coconino.geometry.wkb import emit_copy, make_point, srid_of
from coconino.native.call import Call, Span
from coconino.spatial.antimeridian import mend_wrapped, wrap
from coconino.spatial.declaration import st_function
from coconino.spatial.parts import carry_ordinates, check_finite, single_parts
from coconino.spatial.signatures import Doubles, Geometries, Geometry, Integers
from coconino.spatial.topics.measures import check_latitudes

_MERCATOR = 3395
_FEW_SEGMENTS, _MAX_SEGMENTS = 64, 100_000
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


@st_function("ST_ConcaveHull")
def concave_hull(geometry: Geometries, pctConvex: float, allowHoles: bool = False) -> Geometries:
    """A polygon around the vertices, which is tightest when `pctConvex` is 0 and the convex hull when it is 1.

    sql> SELECT ST_Area(ST_ConcaveHull(ST_GeomFromWKT('MULTIPOINT (0 0, 8 0, 4 1, 2 4, 6 4)'), 0))
    20.0
    """
    if not 0 <= pctConvex <= 1:
        raise GeometryError("the ratio must be between 0 and 1.")
    check_finite(geometry)
    return carry_ordinates(shapely.concave_hull(geometry, pctConvex, allow_holes=allowHoles), geometry)


@st_function("ST_OrientedEnvelope")
def oriented_envelope(geometry: Geometries) -> Geometries:
    """The rectangle of least area around a geometry, at any angle, in XY. It is a line or a point if it has no area.

    sql> SELECT ST_Area(ST_OrientedEnvelope(ST_GeomFromWKT('MULTIPOINT (1 0, 0 1, 3 4, 4 3)')))
    6.0
    """
    check_finite(geometry)
    return shapely.oriented_envelope(geometry)


@st_function("ST_Centroid")
def centroid(call: Call, geometry: Geometry) -> Geometry:
    """The planar centre of mass of the parts of highest dimension. POINT EMPTY for an empty geometry.

    sql> SELECT ST_Centroid(ST_MakeEnvelope(0, 0, 2, 4))
    POINT (1 2)
    """
    x, y = planar.centroid(call, geometry)
    return make_point(call, x, y, srid_of(call, geometry))


def checked_segments(count: int, around: np.ndarray) -> int:
    """A number of segments for a quarter circle, at least 1.

    Raises if half a circle at each vertex would be too many.
    """
    if count > _MAX_SEGMENTS:
        raise GeometryError(f"a quarter circle can have at most {_MAX_SEGMENTS} segments. Ask for fewer.")
    if count > _FEW_SEGMENTS and 2 * count * int(shapely.get_num_coordinates(around).max()) > MOST_NEW_VERTICES:
        raise GeometryError(f"it could make more than {MOST_NEW_VERTICES:,} vertices. Ask for fewer segments.")
    return max(count, 1)


def _buffer_options(style: str) -> dict[str, Any]:
    options: dict[str, Any] = {"quad_segs": capi.QUADRANT_SEGMENTS}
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


def _project(geometries: np.ndarray, srid: int, direction: str = "FORWARD") -> np.ndarray:
    """From longitude and latitude to an SRID's system or, with the direction INVERSE, back."""
    from coconino.crs.definitions import projection  # it imports pyproj

    found = projection(srid, wraps=(srid, direction) != (_MERCATOR, "INVERSE"))
    move = functools.partial(found.transform, errcheck=True, direction=direction)
    return shapely.transform(geometries, lambda xy: np.column_stack(move(*xy.T)))


def _buffer_in_metres(geometries: np.ndarray, srid: int, metres: np.ndarray, options: dict[str, Any]) -> np.ndarray:
    """Buffer geometries that all have one SRID, each in the projection that ST_BestSRID picks for it."""
    is_projected = srid != 0 and not is_longitude_latitude(srid)
    degrees = _project(geometries, srid, "INVERSE") if is_projected else geometries
    whole = degrees.copy()
    cut = degrees.copy()
    zones = best_srid(degrees)
    for zone in set(zones.tolist()):
        rows = zones == zone
        whole[rows] = _project(shapely.buffer(_project(degrees[rows], zone), metres[rows], **options), zone, "INVERSE")
        cut[rows] = (wrap if zone == _MERCATOR else mend_wrapped)(whole[rows])
    if not is_projected:
        return cut
    # A map may have its edge at the date line, or run on across it. Only then does the cut keep the area.
    whole, cut = _project(whole, srid), _project(cut, srid)
    return np.where(np.isclose(shapely.area(whole), shapely.area(cut), rtol=0.01), whole, cut)


@st_function("ST_BestSRID", on_globe=True)
def best_srid(geometry: Geometries) -> Integers:
    """For a geometry in longitude and latitude, the EPSG code of a projection in metres that distorts it little.

    It is 3574 or 3409 for one centred beyond 70 degrees north or south and under 45 tall, the UTM zone for one
    under 6 degrees wide, and otherwise 3395, which is Mercator. One that spans over 180 degrees crosses the date line.

    sql> SELECT ST_BestSRID(ST_Point(-111.65, 35.2))
    32612
    """
    west, south, east, north = shapely.bounds(geometry).T
    check_latitudes(np.concatenate([south, north]))
    wide = np.flatnonzero(east - west > 180)
    shifted = shapely.bounds(shapely.transform(geometry[wide], lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]])))
    crosses = shifted[:, 0] < shifted[:, 2]  # a box from -180 to 180 does not
    west[wide[crosses]], east[wide[crosses]] = shifted[crosses, 0], shifted[crosses, 2]
    lon = np.nan_to_num((west + east) / 2)
    lat = (south + north) / 2
    utm = np.where(lat < 0, 32701, 32601) + np.where(np.abs(lon) == 180, 59, (lon + 180) // 6 % 60).astype(int)
    polar = north - south < 45
    return np.select([polar & (lat >= 70), polar & (lat <= -70), east - west < 6], [3574, 3409, utm], _MERCATOR)


def _with_loops_noded(geometries: np.ndarray) -> np.ndarray:
    """Node closed lines that cross themselves. GEOS buffers one as a ring, and can leave a gap in it."""
    parts, rows = single_parts(geometries)
    loops = np.flatnonzero(shapely.is_closed(parts))
    rows = np.unique(rows[loops[~shapely.is_simple(parts[loops])]])
    geometries = geometries.copy()
    rows = rows[shapely.is_valid(geometries[rows])]
    noded = shapely.union_all(geometries[rows, None], axis=1)
    geometries[rows] = shapely.set_srid(noded, shapely.get_srid(geometries[rows]))
    return geometries


@st_function("ST_Buffer", costly=True)
def plain_buffer(call: Call, geometry: Geometry, distance: float) -> Geometry | None:
    """All points within `distance`. A negative distance shrinks polygons. A buffer has no Z or M.

    sql> SELECT ST_NPoints(ST_Buffer(ST_Point(0, 0), 1))
    33
    """
    if distance != distance:
        return None
    result = capi.construct(call, capi.BUFFER, geometry, Span(0, 0), distance, 0, srid_of(call, geometry))[0]
    return emit_copy(call, result.address, result.address + result.length)


@st_function("ST_Buffer")
def buffer(geometry: Geometries, distance: Doubles, useSpheroid: bool, parameters: str = "") -> Geometries:
    """With `useSpheroid` the distance is in metres.

    `parameters` holds any of `quad_segs=8 endcap=round|flat|square join=round|mitre|bevel mitre_limit=5
    side=both|left|right`. With `useSpheroid` the buffer is drawn in a local projection, and comes back in the
    geometry's CRS. SRID 0 is taken for 4326. Where it crosses the date line it is cut in two.

    sql> SELECT ST_Area(ST_Buffer(ST_Point(0, 0), 1, false, 'endcap=square'))
    4.0
    """
    options = _buffer_options(parameters)
    check_finite(geometry)
    checked_segments(options["quad_segs"], geometry)
    if side := options.pop("side", 0):
        distance = side * np.abs(distance)
        options = {"cap_style": "square", "single_sided": True, **options}
    if {options.get("cap_style", "round"), options.get("join_style", "round")} == {"round"} and not side:
        geometry = _with_loops_noded(geometry)
    if not useSpheroid:
        return shapely.buffer(geometry, distance, **options)
    results, srids = geometry.copy(), shapely.get_srid(geometry)
    for srid in set(srids.tolist()):
        rows = srids == srid
        results[rows] = shapely.set_srid(
            _buffer_in_metres(geometry[rows], srid, distance[rows], options), srid or WGS84
        )
    return results


@st_function("ST_OffsetCurve")
def offset_curve(geometry: Geometries, distance: Doubles, quadrant_segments: int = 8) -> Geometries:
    """The parallel line, in XY: to the left for a positive distance, and to the right for a negative one.

    sql> SELECT ST_OffsetCurve(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 1)
    LINESTRING (0 1, 3 1, 3 4)
    """
    check_finite(geometry)
    return shapely.offset_curve(geometry, distance, quad_segs=checked_segments(quadrant_segments, geometry))
