"""Cells: S2."""

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.sphere import s2
from coconino.spatial.covering import check_level, check_size, descend, distinct_by_row, map_members, points_and_shapes
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometries, GeometryLists, LongLists


def _bounds(x: np.ndarray, y: np.ndarray, level: int) -> np.ndarray:
    # Nearby shapes share their coarse cells.
    _, first, inverse = np.unique(x << level | y, return_index=True, return_inverse=True)
    corners = s2.outlines(x[first], y[first], level)[:, ::2]  # latitude and longitude peak at corners
    return np.hstack([corners.min(1) - 1e-13, corners.max(1) + 1e-13])[inverse]


def _polygons(outlines: np.ndarray) -> np.ndarray:
    polygons = shapely.polygons(outlines[:, ::2])
    for row in np.flatnonzero((np.abs(outlines[:, :, 1]) == 90).any(1)):  # on the map, a pole is an edge
        pole = np.abs(outlines[row, ::2, 1]).argmax()
        (_, latitude), *others = np.roll(outlines[row, ::2], -pole, axis=0)
        polygons[row] = shapely.Polygon([*others, (others[-1][0], latitude), (others[0][0], latitude)])
    return polygons


def _meets(shapes: np.ndarray, x: np.ndarray, y: np.ndarray, level: int) -> np.ndarray:
    outlines = s2.outlines(x, y, level)
    starts = outlines[:, ::2]
    middles = outlines[:, 1::2]
    ends = np.roll(outlines[:, ::2], -1, axis=1)
    chords, offsets = (ends - starts) @ [1, 1j], (middles - starts) @ [1, 1j]
    at_pole = np.maximum(np.abs(starts[:, :, 1]), np.abs(ends[:, :, 1])) == 90
    # Edges curve on the map, unless they end at a pole. None strays from its chord twice as far as its middle does.
    bulge = np.where(at_pole, 0, np.abs((offsets / chords).imag * np.abs(chords))).max(1, initial=0)
    return shapely.dwithin(shapes, _polygons(outlines), 2 * bulge + 1e-13)


@st_function("ST_S2CellIDs", on_globe=True)
def covering_cells(geometry: Geometries, level: int) -> LongLists:
    """The ids, in order, of the S2 cells of one level, from 0 to 30, that cover a geometry. They may be negative.

    Edges are straight in longitude and latitude, so geometries that ST_Intersects finds to meet share a cell.

    sql> SELECT ST_S2CellIDs(ST_Point(10, 10), 0)
    [1152921504606846976]
    """
    check_level(level, 0, s2.MAX_LEVEL)
    xy, rows, shapes, owners = points_and_shapes(geometry)
    check_size(shapes, owners, (90 / 2**level) ** 2, 140 / 2**level)
    depth = max(level, 1)  # a whole face has no outline on the map
    which, x, y = descend(shapes, 6, depth, _bounds, _meets)
    point_x, point_y = s2.cells_at(xy[:, 0], xy[:, 1], level)
    ids = s2.to_ids(np.append(point_x, x >> depth - level), np.append(point_y, y >> depth - level), level)
    return distinct_by_row(ids, np.concatenate([rows, owners[which]]), len(geometry))


def _cell_polygons(ids: np.ndarray) -> np.ndarray:
    levels = s2.levels_of(ids)
    polygons = np.full(len(ids), None)
    if (levels < 0).any():
        raise GeometryError(f"{ids[levels < 0][0]} is not an S2 cell. Get ids from ST_S2CellIDs.")
    for level in set(levels.tolist()) - {0}:
        polygons[levels == level] = _polygons(s2.outlines(*s2.from_ids(ids[levels == level], level), level))
    for row in np.flatnonzero(levels == 0):
        polygons[row] = shapely.union_all(_cell_polygons(ids[row] + np.array([-3, -1, 1, 3]) * (1 << 58)))
    return polygons


@st_function("ST_S2ToGeom")
def cell_polygons(cells: LongLists) -> GeometryLists:
    """For each S2 cell, the polygon through its corners, with SRID 0. A whole face is the union of its four children.

    sql> SELECT ST_ReducePrecision(ST_Centroid(element_at(ST_S2ToGeom(ST_S2CellIDs(ST_Point(10, 20), 20)), 1)), 2)
    POINT (10 20)
    """
    return map_members(cells, _cell_polygons)
