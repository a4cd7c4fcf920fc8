"""Geographies as they look on a flat map: with curved edges, and cut at the date line."""

import numpy as np
import pyarrow as pa
import shapely

from coconino.spatial.antimeridian import mend_wrapped, strips
from coconino.spatial.parts import parts_of
from coconino.spatial.values import from_arrow, objects, to_arrow
from coconino.types import GeometryType

_STEP = 1.0  # degrees


def _along_arcs(path: shapely.Geometry) -> np.ndarray:
    """The vertices, and others between them on their great circles."""
    lon, lat = np.radians(shapely.get_coordinates(path)).T
    vectors = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    angles = np.arccos((vectors[:-1] * vectors[1:]).sum(axis=1).clip(-1, 1))
    steps = np.ceil(np.degrees(angles) / _STEP).astype(int).clip(1)
    edges = np.repeat(np.arange(len(steps)), steps)
    share = (np.arange(len(edges)) - (np.cumsum(steps) - steps)[edges]) / steps[edges]
    # These are the sines of spherical interpolation, but for a common factor, and need no care when the angle is 0.
    start, end = (part * np.sinc(part * angles[edges] / np.pi) for part in (1 - share, share))
    x, y, z = np.vstack([start[:, None] * vectors[edges] + end[:, None] * vectors[edges + 1], vectors[-1:]]).T
    return np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]))


def _pieces(part: shapely.Geometry) -> list[shapely.Geometry]:
    if isinstance(part, shapely.Polygon):
        shell, *holes = map(_along_arcs, shapely.get_rings(part))
        return list(mend_wrapped(objects([shapely.Polygon(shell, holes)])))
    if isinstance(part, shapely.LineString):
        lon, lat = _along_arcs(part).T
        return strips(shapely.linestrings(np.unwrap(lon, period=360), lat))
    return [part]


def flattened(geographies: pa.Array) -> pa.Array:
    shapes = from_arrow(geographies, GeometryType())
    west, south, east, north = shapely.bounds(shapes).T
    extent = np.maximum(east - west, north - south)
    for row in np.flatnonzero((extent > _STEP) & np.isfinite(extent)):
        pieces = shapely.GeometryCollection([piece for part in parts_of(shapes[row]) for piece in _pieces(part)])
        shapes[row] = shapely.set_srid(pieces, shapely.get_srid(shapes[row]))
    return to_arrow(shapes, GeometryType())
