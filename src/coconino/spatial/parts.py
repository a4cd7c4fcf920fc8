"""Take batches of Shapely geometries apart, and give results the Z and M that GEOS leaves out."""

import struct

import numpy as np
import shapely
from shapely import GeometryType

from coconino.errors import GeometryError
from coconino.geometry.geos.sanitising import MAX_ORDINATE, OUT_OF_RANGE, without_empty_members
from coconino.geometry.wkb import HAS_M, HAS_Z, LINE, POINT

NOT_POLYGONAL = "it takes a polygon or a multipolygon. Pick those out with ST_CollectionExtract."
# Where Shapely's type ids differ from WKB's.
_WKB_TYPES: dict[int, int] = {GeometryType.POINT: POINT, GeometryType.LINESTRING: LINE, GeometryType.LINEARRING: LINE}
NULL = np.array(None)  # for `np.where`


def single_parts(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-empty points, lines and polygons at any depth, in order, and the row that each came from."""
    parts, rows = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        parts, owners = shapely.get_parts(parts, return_index=True)
        rows = rows[owners]
    kept = shapely.get_num_coordinates(parts) > 0
    return parts[kept], rows[kept]


def parts_of(geometry: shapely.Geometry) -> np.ndarray:
    return single_parts(np.array([geometry]))[0]


def by_row(values: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """The values of each of `count` rows. `rows` is sorted."""
    ends = np.searchsorted(rows, np.arange(count + 1)).tolist()
    return [values[ends[row] : ends[row + 1]] for row in range(count)]


def _edges(geometry: shapely.Geometry) -> np.ndarray:
    """Both ends of each edge, as XYZM. A path's last vertex, and so a point, is also an edge of no length."""
    parts = parts_of(geometry)
    paths = np.concatenate([parts[shapely.get_dimensions(parts) < 2], shapely.get_rings(parts)])
    vertices, path = shapely.get_coordinates(paths, include_z=True, include_m=True, return_index=True)
    following = np.arange(len(path)) + (np.diff(path, append=-1) == 0)
    return np.stack([vertices, vertices[following]], axis=1)


def _nearest_values(xy: np.ndarray, edges: np.ndarray, ordinate: int) -> np.ndarray:
    tree = shapely.STRtree(shapely.linestrings(edges[:, :, :2]))
    found, nearest = tree.query_nearest(shapely.points(xy), all_matches=False)
    start, end = edges[nearest, 0], edges[nearest, 1]
    step = (end - start)[:, :2]
    share = np.nan_to_num(((xy[found] - start[:, :2]) * step).sum(1) / (step * step).sum(1)).clip(0, 1)
    values = np.full(len(xy), np.nan)
    values[found] = start[:, ordinate] * (1 - share) + end[:, ordinate] * share
    return values


def _wkb(shape: shapely.Geometry, vertices: np.ndarray, flags: int) -> bytes:
    """The WKB of a geometry with the structure of `shape`, and these vertices."""
    type_id = int(shapely.get_type_id(shape))
    header = struct.pack("<BI", 1, flags | _WKB_TYPES.get(type_id, type_id))
    if type_id == GeometryType.POINT:
        return header + (vertices if len(vertices) else np.full(vertices.shape[1], np.nan)).tobytes()
    if type_id < GeometryType.POLYGON:
        return header + struct.pack("<I", len(vertices)) + vertices.tobytes()
    is_polygon = type_id == GeometryType.POLYGON
    members = shapely.get_rings(shape) if is_polygon else shapely.get_parts(shape)
    runs = np.split(vertices, np.cumsum(shapely.get_num_coordinates(members))[:-1])
    skipped = len(header) if is_polygon else 0  # a ring has no header
    bodies = [_wkb(member, run, flags)[skipped:] for member, run in zip(members, runs)]
    return header + struct.pack("<I", len(members)) + b"".join(bodies)


def with_ordinates(result: shapely.Geometry, sources: list[shapely.Geometry], z: bool, m: bool) -> shapely.Geometry:
    """The result with any missing Z or M interpolated from the nearest edge of the sources."""
    vertices = shapely.get_coordinates(result, include_z=True, include_m=True)
    extra = [axis for axis, is_wanted in ((2, z), (3, m)) if is_wanted]
    if not np.isnan(vertices[:, extra]).any():
        return result
    edges = np.concatenate([_edges(source) for source in sources])
    for ordinate in extra:
        missing = np.isnan(vertices[:, ordinate])
        known = ~np.isnan(edges[:, :, ordinate]).any(1)
        if missing.any() and known.any():
            vertices[missing, ordinate] = _nearest_values(vertices[missing, :2], edges[known], ordinate)
    flags = (HAS_Z if z else 0) | (HAS_M if m else 0)
    rebuilt = shapely.from_wkb(_wkb(result, vertices[:, [0, 1, *extra]], flags))
    return shapely.set_srid(rebuilt, shapely.get_srid(result))


def carry_ordinates(results: np.ndarray, *sources: np.ndarray) -> np.ndarray:
    """Where a vertex lacks a Z or M that its row's sources have, take it from the nearest point on their edges.

    GEOS drops M in most operations, and leaves it NaN at some vertices of an overlay.
    """
    z, m = (np.any([has(source) for source in sources], axis=0) for has in (shapely.has_z, shapely.has_m))
    for row in np.flatnonzero(z | m):
        non_empty = without_empty_members(np.array([source[row] for source in sources]))
        has_z, has_m = bool(shapely.has_z(non_empty).any()), bool(shapely.has_m(non_empty).any())
        results[row] = with_ordinates(results[row], list(non_empty), has_z, has_m)
    return results


def check_finite(geometries: np.ndarray) -> None:
    if not (np.abs(shapely.get_coordinates(geometries)) <= MAX_ORDINATE).all():
        raise GeometryError(OUT_OF_RANGE)


def is_polygonal(geometries: np.ndarray) -> np.ndarray:
    return np.isin(shapely.get_type_id(geometries), (GeometryType.POLYGON, GeometryType.MULTIPOLYGON))


def check_polygonal(geometries: np.ndarray) -> None:
    if not is_polygonal(geometries).all():
        raise GeometryError(NOT_POLYGONAL)
