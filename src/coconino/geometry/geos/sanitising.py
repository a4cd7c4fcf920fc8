"""Sanitise Shapely geometries for GEOS.

Its products overflow or vanish on huge or tiny ordinates, and an empty member can mislead or crash it.
"""

import numpy as np
import shapely

_LARGEST, _SMALLEST = 2.0**200, 2.0**-200
# Where its squares overflow, a construction may loop for ever or give uninitialised memory.
MAX_ORDINATE = 1e150
OUT_OF_RANGE = "a coordinate is not finite, or is beyond 1e150. Filter such rows out first."
_COLLECT = shapely.MultiPoint, shapely.MultiLineString, shapely.MultiPolygon, shapely.GeometryCollection


def _pruned(shape: shapely.Geometry) -> shapely.Geometry:
    type_id = shapely.get_type_id(shape)
    if type_id < shapely.GeometryType.MULTIPOINT:
        return shape
    members = [_pruned(member) for member in shape.geoms if not member.is_empty]
    return shapely.set_srid(_COLLECT[type_id - shapely.GeometryType.MULTIPOINT](members), shapely.get_srid(shape))


def without_empty_members(shapes: np.ndarray) -> np.ndarray:
    """The same geometries, without the members at any depth that have no vertices."""
    shapes, rows = shapes.copy(), np.flatnonzero(shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT)
    members, owners = shapely.get_parts(shapes[rows], return_index=True)
    is_suspect = shapely.is_empty(members) | (shapely.get_type_id(members) >= shapely.GeometryType.MULTIPOINT)
    for row in np.unique(rows[owners[is_suspect]]):
        shapes[row] = _pruned(shapes[row])
    return shapes


def snapped(shapes: np.ndarray, references: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
    """`shapely.snap`, without empty members. An empty geometry stays as it is."""
    results = without_empty_members(shapes)
    rows = ~shapely.is_empty(shapes)
    results[rows] = shapely.snap(results[rows], references[rows], tolerances[rows])
    return results


def is_extreme(shapes: np.ndarray) -> np.ndarray:
    """Whether some X or Y is NaN, infinite, huge or tiny."""
    sizes = np.abs(shapely.get_coordinates(shapes)).ravel()
    extreme = np.zeros(len(shapes), bool)
    found = np.flatnonzero(~(sizes < _LARGEST) | ((sizes < _SMALLEST) & (sizes != 0)))
    if len(found):
        extreme[np.searchsorted(np.cumsum(shapely.get_num_coordinates(shapes)), found // 2, "right")] = True
    return extreme


def at_safe_scale(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`_at_unit_scale` for the pairs that need it."""
    a, b, exponents = a.copy(), b.copy(), np.zeros(len(a), np.int32)
    odd = is_extreme(a) | is_extreme(b)
    if odd.any():
        a[odd], b[odd], exponents[odd] = _at_unit_scale(a[odd], b[odd])
    return a, b, exponents


def _at_unit_scale(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair in XY, divided by the power of two that brings its largest finite ordinate near 1, and that exponent.

    A pair with an ordinate that is not finite becomes None.
    """
    pairs = shapely.force_2d(np.concatenate([a, b]))
    xy, owners = shapely.get_coordinates(pairs, return_index=True)
    rows = owners % len(a)
    largest = np.zeros(len(a))
    is_lost = np.zeros(len(a), bool)
    np.maximum.at(largest, rows, np.where(np.isfinite(xy), np.abs(xy), 0).max(1))
    exponents = np.frexp(largest)[1]
    xy = np.ldexp(xy, -exponents[rows, None])
    is_lost[rows[~np.isfinite(xy).all(1)]] = True
    pairs[np.tile(is_lost, 2)] = None
    pairs = shapely.set_coordinates(pairs, xy[~is_lost[rows]])
    return pairs[: len(a)], pairs[len(a) :], exponents
