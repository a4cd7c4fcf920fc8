"""Geography: shapes made from others."""

import math

import numpy as np
import shapely

from coconino.geometry.editing.assembly import line_through
from coconino.geometry.sphere import arcs
from coconino.geometry.sphere.arc_bounds import edges_of, latitude_range, longitude_range
from coconino.geometry.sphere.gnomonic import GnomonicProjection
from coconino.geometry.wkb import (
    COUNT_BYTES,
    LINE,
    TYPE_MASK,
    count_vertices,
    header_size,
    make_point,
    srid_of,
    type_word,
    vertex_size,
    write_count,
)
from coconino.native.call import Call, Span, SpanPair, as_list, compare_bytes, emit
from coconino.native.kernel import row_kernel
from coconino.native.memory import copy_bytes, local
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Doubles, Geographies, StoredGeographies
from coconino.spatial.topics.geography_measures import metres_between
from coconino.spatial.topics.processing import buffer as buffer_geometry
from coconino.spatial.values import objects, to_arrow
from coconino.types import GeographyType

_EMPTY = objects([shapely.Point(), shapely.LineString(), shapely.Polygon(), shapely.GeometryCollection()])


def _centroid(call: Call, value: Span) -> Span | None:
    lon, lat = arcs.centroid(call, value)
    return None if math.isnan(lon) else make_point(call, lon, lat, srid_of(call, value))


def _joined(call: Call, a: Span, b: Span) -> Span:
    line = line_through(call, as_list(local(SpanPair), a, b))
    before = count_vertices(call, a)
    word, total = type_word(call, line), count_vertices(call, line)
    size = vertex_size(word)
    seam = header_size(word) + COUNT_BYTES + before * size
    if type_word(call, b) & TYPE_MASK != LINE or not 0 < before < total:
        return line
    if compare_bytes(line.address + seam - size, line.address + seam, size) != 0:
        return line
    merged = emit(call, line.length - size)
    copy_bytes(merged.address, line.address, seam)
    copy_bytes(merged.address + seam, line.address + seam + size, merged.length - seam)
    write_count(merged.address + header_size(word), total - 1)
    return merged


_CENTROID = row_kernel(_centroid, [GeographyType()], GeographyType())
_JOINED = row_kernel(_joined, [GeographyType()] * 2, GeographyType())


def _meet(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return metres_between(to_arrow(a, GeographyType()), to_arrow(b, GeographyType())) == 0


@st_function("ST_Centroid", on_globe=True)
def centroid(geography: StoredGeographies) -> StoredGeographies:
    """A geography's centroid is taken on the sphere. It is NULL if there is none, as for two opposite points.

    sql> SELECT round(ST_X(ST_Centroid(ST_GeogFromWKT('LINESTRING (170 0, -160 0)'))))
    -175.0
    """
    return _CENTROID(geography)


@st_function("ST_MakeLine", on_globe=True)
def make_line(a: StoredGeographies, b: StoredGeographies) -> StoredGeographies:
    """If a second geography is a line that starts where the first ends, that vertex is not repeated.

    sql> SELECT ST_MakeLine(ST_GeogFromWKT('LINESTRING (0 0, 1 1)'), ST_GeogFromWKT('LINESTRING (1 1, 2 0)'))
    LINESTRING (0 0, 1 1, 2 0)
    """
    return _JOINED(a, b)


@st_function("ST_Buffer", on_globe=True)
def buffer(geography: Geographies, distance: Doubles, parameters: str = "") -> Geographies:
    """A geography is buffered by metres, as a geometry is with `useSpheroid`.

    sql> SELECT ST_Contains(ST_Buffer(ST_GeogFromWKT('POINT (9 0)'), 1200), ST_GeogFromWKT('POINT (9 0.01)'))
    true
    """
    return buffer_geometry(geography, distance, True, parameters)


@st_function("ST_Intersection", on_globe=True)
def intersection(a: Geographies, b: Geographies) -> Geographies:
    """Geographies are overlaid on the sphere, without Z or M. If they meet, they must fit in one hemisphere.

    If they do not, the result is an empty one of the lower dimension.

    sql> SELECT ST_Intersection(ST_GeogFromWKT('LINESTRING (170 0, -160 0)'), ST_GeogFromWKT('POINT (-175 0)'))
    POINT (-175 0)
    """
    results = _EMPTY[np.minimum(shapely.get_dimensions(a), shapely.get_dimensions(b))]
    for row in np.flatnonzero(_meet(a, b)):
        projection = GnomonicProjection(a[row], b[row])
        results[row] = projection.unproject_geometry(shapely.intersection(*projection.project_pair(a[row], b[row])))
    return results


@st_function("ST_Envelope", on_globe=True)
def envelope(geography: Geographies, splitAtAntimeridian: bool) -> Geographies:
    """The corners of the ranges of longitude and latitude that a geography covers, allowing for its edges' curves.

    Ranges that span the antimeridian give two polygons if the flag is set. Use the result through ST_GeogToGeometry: a
    parallel is not a great circle.

    sql> SELECT ST_Envelope(ST_GeogFromWKT('MULTIPOINT (170 1, -170 2)'), false)
    POLYGON ((170 1, -170 1, -170 2, 170 2, 170 1))
    """
    results = geography.copy()
    has_south, has_north = (_meet(geography, np.full(len(geography), shapely.Point(0, y))) for y in (-90, 90))
    for row in np.flatnonzero(shapely.get_num_coordinates(geography) > 1):
        edges = edges_of(geography[row])
        south, north = latitude_range(*edges)
        south = -90 if has_south[row] else south
        north = 90 if has_north[row] else north
        west, east = (-180, 180) if has_south[row] or has_north[row] else longitude_range(*edges)
        if west > east and splitAtAntimeridian:
            results[row] = shapely.MultiPolygon([_box(west, south, 180, north), _box(-180, south, east, north)])
        else:
            is_point = (west, south) == (east, north)
            results[row] = shapely.Point(west, south) if is_point else _box(west, south, east, north)
    return results


def _box(west: float, south: float, east: float, north: float) -> shapely.Polygon:
    return shapely.Polygon([(west, south), (east, south), (east, north), (west, north), (west, south)])
