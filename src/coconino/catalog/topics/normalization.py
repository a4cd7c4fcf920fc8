"""Editors: the canonical form of a geometry."""

from typing import Any

import numpy as np
import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Geometries

# GEOS sorts members and holes the other way round and by size first, and it moves the start of a closed line.
_TYPE_ORDER = [
    "Point",
    "MultiPoint",
    "LineString",
    "LinearRing",
    "MultiLineString",
    "Polygon",
    "MultiPolygon",
    "GeometryCollection",
]
_COLLECT = {
    "MultiPoint": shapely.multipoints,
    "MultiLineString": shapely.multilinestrings,
    "MultiPolygon": shapely.multipolygons,
    "GeometryCollection": shapely.geometrycollections,
}


def _sort_key(shape: Any) -> tuple[int, list[Any]]:
    if shape.geom_type in _COLLECT:
        contents = list(map(_sort_key, shape.geoms))
    else:
        paths = shapely.get_rings(shape) if shape.geom_type == "Polygon" else [shape]
        contents = [shapely.get_coordinates(path).tolist() for path in paths]
    return _TYPE_ORDER.index(shape.geom_type), contents


def _normalized(shape: Any) -> Any:
    if shape.is_empty or shape.geom_type == "Point":
        return shape
    if shape.geom_type == "LineString":
        return min(shape, shapely.reverse(shape), key=_sort_key)
    if shape.geom_type == "Polygon":
        shell, *holes = shapely.get_rings(shapely.normalize(shape))
        return shapely.polygons(shell, sorted(holes, key=_sort_key) or None)
    return _COLLECT[shape.geom_type](sorted(map(_normalized, shape.geoms), key=_sort_key))


@st_function("ST_Normalize")
def normalize(geometry: Geometries) -> Geometries:
    """A form in which the order of vertices and members no longer depends on how the geometry was written.

    Shells run clockwise and holes counter-clockwise, each from its least vertex. Lines start at their lesser end.
    Members and holes are in ascending order.

    sql> SELECT ST_Normalize(ST_GeomFromWKT('MULTILINESTRING ((5 5, 4 4), (3 3, 2 2, 1 1))'))
    MULTILINESTRING ((1 1, 2 2, 3 3), (4 4, 5 5))
    """
    results = shapely.normalize(geometry)
    is_collection = shapely.get_type_id(geometry) >= shapely.GeometryType.MULTIPOINT
    for row in np.flatnonzero(
        is_collection | shapely.is_closed(geometry) | (shapely.get_num_interior_rings(geometry) > 1)
    ):
        results[row] = _normalized(geometry[row])
    return results
