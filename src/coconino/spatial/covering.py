"""Cover geometries with the cells of a quadtree-like grid, such as Bing's or S2's, by descending from the top level.

Cell (x, y) has four children, from (2x, 2y) to (2x+1, 2y+1). Each grid supplies its cells' bounds, and its own test of
whether a geometry meets a cell. More than MAX_CELLS for one row is an error.
"""

from collections.abc import Callable

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.spatial.antimeridian import strips
from coconino.spatial.parts import NULL, by_row, check_finite, single_parts
from coconino.spatial.values import objects

MAX_CELLS = 5_000_000

Bounds = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
Meets = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]


def check_level(level: int, lowest: int, highest: int) -> None:
    if not lowest <= level <= highest:
        raise GeometryError(f"the level must be between {lowest} and {highest}.")


def check_count(cells: float) -> None:
    if cells > MAX_CELLS:
        raise GeometryError(f"that would take more than {MAX_CELLS} cells. Use a coarser level, or ST_SubDivide.")


def check_size(shapes: np.ndarray, owners: np.ndarray, area: float, side: float) -> None:
    """Refuse at once a row that is too large for cells of at most this area and diameter, in degrees at the equator."""
    narrowing = np.cos(np.radians(np.abs(shapely.bounds(shapes)[:, 1::2]).sum(1) / 2))
    cells = np.maximum(shapely.area(shapes) / area, shapely.length(shapes) / side) * narrowing
    check_count(np.bincount(owners, cells).max(initial=0))


def points_and_shapes(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split geometries into points and other parts.

    Returns the points' XY, their rows, the other parts, and their rows.

    A part that reaches beyond 180 degrees, or is 180 degrees wide, is cut into strips within [-180, 180].
    """
    parts, rows = single_parts(geometries)
    west, south, east, north = bounds = shapely.bounds(parts).T
    check_finite(parts)
    points = (west == east) & (south == north)
    # H3 would take an edge of over 180 degrees to cross the date line, which no planar function does.
    wide = ~points & ((west < -180) | (east > 180) | (east - west >= 180))
    cut = [strips(part, 90) for part in parts[wide]]
    shapes = np.concatenate([parts[~points & ~wide], objects([piece for pieces in cut for piece in pieces])])
    owners = np.concatenate([rows[~points & ~wide], rows[wide].repeat([len(pieces) for pieces in cut])])
    return bounds[:2, points].T, rows[points], shapes, owners


def descend(
    shapes: np.ndarray, columns: int, level: int, bounds: Bounds, meets: Meets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells that the shapes meet, as arrays of an index into `shapes`, x and y.

    Level 0 is a row of `columns` cells.
    """
    which = np.arange(len(shapes)).repeat(columns)
    x: np.ndarray = np.tile(np.arange(columns), len(shapes))
    y: np.ndarray = np.zeros_like(x)
    extents = shapely.bounds(shapes)
    shapely.prepare(shapes)
    for depth in range(1, level + 1 if len(shapes) else 0):
        which = which.repeat(4)
        x = (2 * x[:, None] + [0, 0, 1, 1]).ravel()
        y = (2 * y[:, None] + [0, 1, 0, 1]).ravel()
        cells, own = bounds(x, y, depth), extents[which]
        kept = ((cells[:, :2] <= own[:, 2:]) & (own[:, :2] <= cells[:, 2:])).all(1)
        # While a shape has few cells, its bounds are a good enough test.
        doubt = np.flatnonzero(kept & (np.bincount(which, kept)[which] > (16 if depth < level else 1)))
        kept[doubt] = meets(shapes[which[doubt]], x[doubt], y[doubt], depth)
        which, x, y = which[kept], x[kept], y[kept]
        # Each further level at least doubles the cells of a line, or of an area that is already many cells wide.
        most = np.bincount(which).max(initial=0)
        check_count(most << max(level - depth - 1, 0) if most > 1000 else most)
    return which, x, y


def distinct_by_row(cells: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Each row's cells, in order and without repeats."""
    order = np.lexsort([cells, rows])
    cells, rows, first = cells[order], rows[order], np.ones(len(cells), bool)
    first[1:] = (cells[1:] != cells[:-1]) | (rows[1:] != rows[:-1])
    check_count(np.bincount(rows[first]).max(initial=0))
    return objects(by_row(cells[first], rows[first], count))


def map_members(lists: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Convert the members of all the arrays at once. NULL members stay NULL."""
    members = np.ma.concatenate(list(lists))
    there = np.not_equal(members.data, NULL) if members.dtype == object else ~np.ma.getmaskarray(members)
    results = np.full(len(members), None)
    results[there] = convert(members.data[there])
    return objects(np.split(results, np.cumsum([len(each) for each in lists])[:-1]))
