"""Cut shapes in longitude and latitude at 180 degrees, so that they are right on the plane as well as on the globe.

Results lie within [-180, 180]. A ring that goes round a pole is closed over the pole on the side of its mean latitude.
A longitude beyond 1,080 degrees is an error.
"""

import functools

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.spatial.parts import parts_of


def strips(shape: shapely.Geometry, width: int = 360) -> list[shapely.Geometry]:
    """The pieces of a line or area between meridians `width` apart, each moved by whole turns into [-180, 180]."""
    west, _, east, _ = shape.bounds
    if not -1080 <= west <= east <= 1080:
        raise GeometryError("a longitude is several turns beyond 180 degrees. Use ST_Transform to get degrees.")
    pieces: list[shapely.Geometry] = []
    for start in range(int((west + 180) // width) * width - 180, int(np.floor(east)) + 1, width):
        parts = parts_of(shapely.intersection(shape, shapely.box(start, -91, start + width, 91)))
        parts = parts[shapely.get_dimensions(parts) == shapely.get_dimensions(shape)]
        shift = np.array([(start + 180) // 360 * -360, 0])
        pieces.extend(shapely.transform(parts, functools.partial(np.add, shift)))
    return pieces


def _inside(ring: shapely.Geometry) -> shapely.Geometry:
    """The area inside a ring whose edges take the short way round, cut at 180 degrees. It may hold a pole."""
    x, y = shapely.get_coordinates(ring).T
    x = x + 360 * np.round((np.unwrap(x, period=360) - x) / 360)
    if x[0] == x[-1]:
        return shapely.union_all(strips(shapely.make_valid(shapely.polygons(np.c_[x, y]), method="structure")))
    # It goes round a pole. With a turn added on each side, the cuts at -180 and 180 leave no seam elsewhere.
    turn, pole = x[-1] - x[0], np.copysign(90, y.mean())
    x = np.concatenate([x[:-1] - turn, x[:-1], x + turn])
    y = np.concatenate([y[:-1], y[:-1], y])
    cap = shapely.make_valid(shapely.polygons(np.c_[[*x, x[-1], x[0]], [*y, pole, pole]]), method="structure")
    return shapely.intersection(cap, shapely.box(-180, -90, 180, 90))


def mend_wrapped(areas: np.ndarray) -> np.ndarray:
    """Mend polygons whose edges take the short way round, but whose longitudes were wrapped vertex by vertex."""
    west, _, east, _ = shapely.bounds(areas).T
    for row in np.flatnonzero(east - west > 180):
        rings = [list(map(_inside, shapely.get_rings(polygon))) for polygon in parts_of(areas[row])]
        areas[row] = shapely.union_all([shell.difference(shapely.union_all(holes)) for shell, *holes in rings])
    return areas


def wrap(areas: np.ndarray) -> np.ndarray:
    """Move whatever lies beyond 180 degrees to the other side of the map."""
    west, _, east, _ = shapely.bounds(areas).T
    for row in np.flatnonzero((west < -180) | (east > 180)):
        areas[row] = shapely.union_all(strips(areas[row]))
    return areas
