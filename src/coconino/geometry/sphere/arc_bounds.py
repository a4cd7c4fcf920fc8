"""The ranges of longitude and latitude that the great-circle edges of a geography cover, in degrees.

Only edges count: the caller deals with a polygon that holds a pole. The geography must not be empty.
"""

import numpy as np
import shapely

from coconino.geometry.sphere.gnomonic import vectors


def edges_of(geography: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of all edges. Each path's last vertex, and so each point, is an edge of no length."""
    parts = np.array([geography])
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    paths = np.concatenate([parts[shapely.get_dimensions(parts) < 2], shapely.get_rings(parts)])
    starts, path = shapely.get_coordinates(paths, return_index=True)
    return starts, starts[np.arange(len(path)) + np.append(path[1:] == path[:-1], False)]


def latitude_range(starts: np.ndarray, ends: np.ndarray) -> tuple[float, float]:
    """South and north, allowing for edges that bulge towards a pole between their ends."""
    a, b = vectors(starts), vectors(ends)
    poles = np.cross(a, b - a)
    rise_at_start, rise_at_end = np.cross(poles, a)[:, 2], np.cross(poles, b)[:, 2]
    summits = np.degrees(np.arctan2(np.hypot(poles[:, 0], poles[:, 1]), np.abs(poles[:, 2])))
    turns = rise_at_start * rise_at_end < 0
    latitudes = np.concatenate([starts[:, 1], np.copysign(summits, rise_at_start)[turns]])
    return latitudes.min(), latitudes.max()


def longitude_range(starts: np.ndarray, ends: np.ndarray) -> tuple[float, float]:
    """West and east of the narrowest range. West is the greater if it spans the antimeridian."""
    longitudes = np.array([starts[:, 0], ends[:, 0]])
    low, high = np.sort(np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes), axis=0)
    wraps = high - low > 180
    wests = np.concatenate([np.where(wraps, -180, low), high[wraps]])
    easts = np.concatenate([np.where(wraps, low, high), np.full(wraps.sum(), 180)])
    order = wests.argsort()
    wests = wests[order]
    easts = np.maximum.accumulate(easts[order])
    widest = (wests - np.append(easts[-1] - 360, easts[:-1])).argmax()  # the gap before each piece
    west, east = wests[widest], easts[widest - 1]
    if west > east and (west == 180 or east == -180):  # it only touches the antimeridian
        return (-180, east) if west == 180 else (west, 180)
    return west, east
