"""Shells and holes of a shapefile's polygons.

The format tells a hole by its direction alone, and GDAL trusts that, but many writers wind rings the other way or all
alike. GDAL's option to test nesting instead is slow on a coastline and holds for the whole process, so the few
polygons that need it are put together again here.
"""

import numpy as np
import pyarrow as pa
import shapely

from coconino.geometry.predicates.ring_nesting import MAY_BE_MISNESTED
from coconino.native.arrow import to_numpy
from coconino.spatial.values import present, to_arrow
from coconino.types import BinaryType


def with_rings_nested(values: pa.Array) -> pa.Array:
    """Geometry values in which each ring is a shell or a hole according to the rings around it."""
    doubts = to_numpy(MAY_BE_MISNESTED(values).cast(pa.uint8()), np.uint8).astype(bool) & present(values)
    if not doubts.any():
        return values
    listed = values.to_pylist()
    for row in np.flatnonzero(doubts):
        if (nested := _nested(shapely.from_wkb(listed[row]))) is not None:
            listed[row] = shapely.to_wkb(nested, byte_order=1, flavor="extended")
    return to_arrow(listed, BinaryType())


def _nested(shape: shapely.Geometry) -> shapely.Geometry | None:
    """None if the rings do not form a flat polygon, as overlapping parts and the faces of a solid do not."""
    rings = shapely.get_rings(shapely.get_parts(shape))
    if shapely.get_num_coordinates(rings).min() < 4 or not np.isfinite(shapely.get_coordinates(shape)).all():
        return None
    discs = shapely.polygons(rings)
    areas, tree = shapely.area(discs), shapely.STRtree(discs)
    try:
        outer, inner = tree.query(discs, "contains")
    except shapely.errors.GEOSException:  # a ring crosses itself
        return None
    is_larger = areas[outer] > areas[inner]
    outer, inner = outer[is_larger], inner[is_larger]
    depths = np.bincount(inner, minlength=len(rings))
    # Clockwise rings at different heights are a building's roofs, each a shell as the format says.
    heights = shapely.get_coordinates(shape, include_z=True)[:, 2]
    if shape.has_z and np.ptp(heights) > 0 and not shapely.is_ccw(rings).any():
        return None
    is_hole = (depths[inner] % 2 == 1) & (depths[outer] == depths[inner] - 1)
    if sorted(inner[is_hole]) != list(np.flatnonzero(depths % 2)):  # a hole has no shell, or two
        return None
    holes: dict[int, list[shapely.Geometry]] = {shell: [] for shell in np.flatnonzero(depths % 2 == 0).tolist()}
    for shell, hole in zip(outer[is_hole], inner[is_hole]):
        holes[shell].append(rings[hole])
    parts = [shapely.polygons(rings[shell], own or None) for shell, own in holes.items()]
    nested = parts[0] if len(parts) == 1 else shapely.multipolygons(parts)
    return nested if shapely.is_valid(nested) or shapely.area(shapely.get_parts(shape)).min() < 0 else None
