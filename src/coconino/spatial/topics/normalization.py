"""Editors: the canonical form of a geometry."""

from typing import Any

import numpy as np
import shapely

from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometries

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


def _with_members_in_order(collections: np.ndarray, type_name: str) -> np.ndarray:
    """For collections of one type, none of them empty."""
    members, rows = shapely.get_parts(collections, return_index=True)
    members = normalize(members)
    # Members of one type are nearly always told apart by their first vertex.
    counts = shapely.get_num_coordinates(members)
    x, y = np.vstack([shapely.get_coordinates(members), [0, 0]])[np.cumsum(counts) - counts].T
    order = np.lexsort([y, x, rows])
    is_after = (np.diff(x[order]) > 0) | (np.diff(y[order]) > 0) | (np.diff(rows) > 0)
    is_unsure = (counts == 0) | np.isnan(x + y) | np.r_[False, ~is_after] | (type_name == "GeometryCollection")
    for row in np.unique(rows[is_unsure]):
        start, stop = np.searchsorted(rows, [row, row + 1])
        order[start:stop] = sorted(range(start, stop), key=lambda member: _sort_key(members[member]))
    return _COLLECT[type_name](members[order], indices=rows)


@st_function("ST_Normalize")
def normalize(geometry: Geometries) -> Geometries:
    """A form in which the order of vertices and members no longer depends on how the geometry was written.

    Shells run clockwise and holes counter-clockwise, each from its least vertex. Lines start at their lesser end.
    Members and holes are in ascending order.

    sql> SELECT ST_Normalize(ST_GeomFromWKT('MULTILINESTRING ((5 5, 4 4), (3 3, 2 2, 1 1))'))
    MULTILINESTRING ((1 1, 2 2, 3 3), (4 4, 5 5))
    """
    results = geometry.copy()
    is_whole = ~shapely.is_empty(geometry)
    type_ids = np.where(is_whole, shapely.get_type_id(geometry), -1)
    is_loop = (type_ids == shapely.GeometryType.LINESTRING) & shapely.is_closed(geometry)
    is_plain = is_whole & ~is_loop & (type_ids < shapely.GeometryType.MULTIPOINT)
    results[is_plain] = shapely.normalize(geometry[is_plain])
    # GEOS drops a vertex from a ring that has collapsed to a point, which may leave too few.
    results = np.where(shapely.get_num_coordinates(results) < shapely.get_num_coordinates(geometry), geometry, results)
    for row in np.flatnonzero(is_loop):
        results[row] = min(geometry[row], shapely.reverse(geometry[row]), key=_sort_key)
    for row in np.flatnonzero(shapely.get_num_interior_rings(results) > 1):
        shell, *holes = shapely.get_rings(results[row])
        results[row] = shapely.polygons(shell, sorted(holes, key=_sort_key))
    for type_name in _COLLECT:
        if (rows := type_ids == shapely.GeometryType[type_name.upper()]).any():
            results[rows] = _with_members_in_order(geometry[rows], type_name)
    return results
