"""Cells: the neighbours of geohashes."""

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import TextLists, Texts
from coconino.spatial.topics.geohash import ALPHABET, from_geohash, to_geohash
from coconino.spatial.values import objects, via_arrow

_STEPS = {"n": 1j, "ne": 1 + 1j, "e": 1, "se": 1 - 1j, "s": -1j, "sw": -1 - 1j, "w": -1, "nw": -1 + 1j}
_MAX_LENGTH = 12


def _moved(geohashes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A row for each geohash, and a column for each step."""
    cells = via_arrow(kernel_of(from_geohash), geohashes)
    lengths = np.array(list(map(len, geohashes)))
    if shapely.is_missing(cells).any() or not 1 <= lengths.min() <= lengths.max() <= _MAX_LENGTH:
        raise GeometryError(f"the geohash must be 1 to {_MAX_LENGTH} of the characters {ALPHABET}.")
    west, south, east, north = shapely.bounds(cells).T[:, :, None]
    x = (west + (east - west) * (steps.real + 0.5) + 180) % 360 - 180
    y = (south + (north - south) * (steps.imag + 0.5) + 90) % 180 - 90
    return via_arrow(kernel_of(to_geohash), shapely.points(x.ravel(), y.ravel()), lengths.repeat(len(steps))).reshape(
        x.shape
    )


@st_function("ST_GeoHashNeighbors")
def neighbours(geohash: Texts) -> TextLists:
    """The eight cells around a geohash, clockwise from the north. They wrap at the date line and at the poles.

    sql> SELECT ST_GeoHashNeighbors('s')
    [u, v, t, m, k, 7, e, g]
    """
    return objects(list(_moved(geohash, np.array(list(_STEPS.values())))))


@st_function("ST_GeoHashNeighbor")
def neighbour(geohash: Texts, direction: str) -> Texts:
    """The cell next to a geohash in a direction: n, ne, e, se, s, sw, w or nw, in either letter case.

    sql> SELECT ST_GeoHashNeighbor('ezs42', 'E')
    ezs43
    """
    if direction.lower() not in _STEPS:
        raise GeometryError(f"the direction must be one of {', '.join(_STEPS)}.")
    return _moved(geohash, np.array([_STEPS[direction.lower()]]))[:, 0]
