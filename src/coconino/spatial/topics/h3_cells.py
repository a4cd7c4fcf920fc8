"""Cells: H3."""

import functools
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.spatial.antimeridian import mend_wrapped
from coconino.spatial.covering import (
    MAX_CELLS,
    check_count,
    check_level,
    check_size,
    distinct_by_row,
    map_members,
    points_and_shapes,
)
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Booleans, Geometries, GeometryLists, Integers, LongLists, Longs
from coconino.spatial.values import objects


@functools.cache
def _h3() -> Any:
    from h3.api import basic_int

    return basic_int


def _checked(cells: np.ndarray) -> list[int]:
    ids: list[int] = cells.tolist()
    for cell in ids:
        if cell < 0 or not _h3().is_valid_cell(cell):
            raise GeometryError(f"{cell} is not an H3 cell. Get ids from ST_H3CellIDs.")
    return ids


def _edge_degrees(level: int) -> float:
    return float(_h3().average_hexagon_edge_length(level)) / 111.2


def _cells_at(xy: np.ndarray, level: int) -> list[int]:
    locate = _h3().latlng_to_cell
    return [locate(lat, lon, level) for lon, lat in xy.tolist()]


def _polygons(cells: list[int]) -> np.ndarray:
    if not cells:
        return objects([])
    outlines = list(map(_h3().cell_to_boundary, cells))
    corners = np.array([corner for outline in outlines for corner in outline])[:, ::-1]
    rings = shapely.linearrings(corners, indices=np.arange(len(cells)).repeat([len(each) for each in outlines]))
    return mend_wrapped(shapely.polygons(rings))


def _with_neighbours(cells: set[int]) -> set[int]:
    disk = _h3().grid_disk
    return {each for cell in cells for each in disk(cell, 1)}


def _crossed(line: shapely.Geometry, level: int) -> set[int]:
    """The cells that a line passes through: those of close samples, and any neighbours whose corners it clips."""
    sampled = set(_cells_at(shapely.get_coordinates(shapely.segmentize(line, _edge_degrees(level) / 3)), level))
    near = np.array(list(_with_neighbours(sampled) - sampled), np.int64)
    shapely.prepare(line)
    # Edges are curved on the map, so some slack is needed.
    slack = _edge_degrees(level) * min(
        0.5, np.radians(_edge_degrees(level)) / np.cos(np.radians(np.abs(line.bounds[1::2]).max()))
    )
    return sampled | set(near[shapely.dwithin(line, _polygons(near.tolist()), slack)].tolist())


def _along(line: shapely.Geometry, level: int, full_cover: bool) -> set[int]:
    from h3 import H3BaseException

    h3, xy = _h3(), shapely.get_coordinates(line)
    cells = _crossed(line, level) if full_cover else set()
    for i, ends in enumerate(pairwise(_cells_at(xy, level))):
        try:
            path = h3.grid_path_cells(*ends)
        except H3BaseException:  # too far, or past a pentagon
            path = () if full_cover else _crossed(shapely.linestrings(xy[i : i + 2]), level)
        cells.update(path)
        if full_cover and len(path) > 2:
            cells.update(*(set(a).intersection(b) for a, b in pairwise(h3.grid_disk(cell, 1) for cell in path)))
    return cells


def _within(polygon: shapely.Geometry, level: int, full_cover: bool) -> set[int]:
    from h3 import H3BaseException, LatLngPoly

    rings = shapely.get_rings(polygon)
    # H3 takes memory for all the cells in a polygon's bounds.
    check_count(polygon.envelope.area / _edge_degrees(level) ** 2 / 100)
    try:
        outline = LatLngPoly(*(shapely.get_coordinates(ring)[:, ::-1].tolist() for ring in rings))
        cells = set(_h3().polygon_to_cells(outline, level))
    except H3BaseException as error:
        raise GeometryError(f"H3 could not fill the polygon ({type(error).__name__}). Use ST_SubDivide.") from None
    cells = cells or set(_cells_at(shapely.get_coordinates(polygon.centroid), level))
    return _with_neighbours(cells).union(*(_along(ring, level, True) for ring in rings)) if full_cover else cells


@st_function("ST_H3CellIDs", on_globe=True)
def covering_cells(geometry: Geometries, level: int, full_cover: bool) -> LongLists:
    """The ids, in order, of a geometry's H3 cells at a resolution from 0 to 15.

    A polygon gets the cells whose centres it holds, or else its centroid's, and a line a chain of cells. With
    `full_cover` they get every cell that they meet, and some beside those.

    sql> SELECT ST_H3CellIDs(ST_Point(-122.388903, 37.769377), 9, false)
    [617700170065510399]
    """
    check_level(level, 0, 15)
    xy, rows, shapes, owners = points_and_shapes(geometry)
    check_size(shapes, owners, 3 * _edge_degrees(level) ** 2, 2 * _edge_degrees(level))
    found = [(_within if shape.geom_type == "Polygon" else _along)(shape, level, full_cover) for shape in shapes]
    cells = np.array(_cells_at(xy, level) + [cell for each in found for cell in each], np.int64)
    return distinct_by_row(cells, np.append(rows, owners.repeat([len(each) for each in found])), len(geometry))


def _steps(a: int, b: int) -> int:
    from h3 import H3BaseException

    h3 = _h3()
    if h3.get_resolution(a) != h3.get_resolution(b):
        raise GeometryError("the cells have different resolutions. Make both at one level.")
    try:
        return int(h3.grid_distance(a, b))
    except H3BaseException:
        from pyproj import Geod

        (lat_a, lon_a), (lat_b, lon_b) = h3.cell_to_latlng(a), h3.cell_to_latlng(b)
        (middle,) = _cells_at(np.array(Geod(a=1, f=0).npts(lon_a, lat_a, lon_b, lat_b, 1)), h3.get_resolution(a))
        return 1 if middle in (a, b) else _steps(a, middle) + _steps(middle, b)


@st_function("ST_H3CellDistance")
def cell_distance(cell1: Longs, cell2: Longs) -> Longs:
    """The steps between H3 cells of one resolution. Far apart or past a pentagon, it is those along the great circle.

    sql> SELECT ST_H3CellDistance(617700169958293503, 617700169958031359)
    1
    """
    return np.array(list(map(_steps, _checked(cell1), _checked(cell2))), np.int64)


@st_function("ST_H3KRing")
def ring(cell: Longs, k: Integers, exact_ring: Booleans) -> LongLists:
    """The H3 cells within `k` steps of a cell, with itself; or with `exact_ring`, only those just `k` steps away.

    sql> SELECT size(ST_H3KRing(617700169958293503, 2, false)), size(ST_H3KRing(617700169958293503, 2, true))
    19 | 12
    """
    if (k < 0).any() or 3 * int(k.max()) ** 2 > MAX_CELLS:
        raise GeometryError(f"k must be between 0 and {int((MAX_CELLS / 3) ** 0.5)}.")
    h3 = _h3()
    rows = zip(_checked(cell), k.tolist(), exact_ring.tolist())
    return objects([h3.grid_ring(id, steps) if exact else h3.grid_disk(id, steps) for id, steps, exact in rows])


@st_function("ST_H3ToGeom")
def cell_polygons(cells: LongLists) -> GeometryLists:
    """The polygon of each H3 cell, with SRID 0. One that crosses the date line is cut there into a MULTIPOLYGON.

    sql> SELECT ST_NPoints(element_at(ST_H3ToGeom(array(617700169958293503)), 1))
    7
    """
    return map_members(cells, lambda ids: _polygons(_checked(ids)))
