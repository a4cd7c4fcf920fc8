"""Seeded random geometries. Their vertices are on a small lattice, so that they often touch, align and coincide."""

import re

import numpy as np
import shapely

KINDS = ("point", "line", "polygon", "multipoint", "multiline", "multipolygon", "collection", "detailed")
EMPTIES = shapely.from_wkt(
    ["POINT EMPTY", "LINESTRING EMPTY", "POLYGON EMPTY", "MULTIPOLYGON EMPTY", "GEOMETRYCOLLECTION (POINT EMPTY)"]
)
PREDICATES = {
    "ST_Intersects": shapely.intersects,
    "ST_Disjoint": shapely.disjoint,
    "ST_Contains": shapely.contains,
    "ST_Within": shapely.within,
    "ST_Covers": shapely.covers,
    "ST_CoveredBy": shapely.covered_by,
    "ST_Touches": shapely.touches,
    "ST_Crosses": shapely.crosses,
    "ST_Overlaps": shapely.overlaps,
    "ST_Equals": shapely.equals,
}


def _polygon(rng, extent):
    while True:
        corner = rng.integers(0, extent, 2)
        shape = shapely.convex_hull(shapely.multipoints(corner + rng.integers(-3, 5, (rng.integers(3, 7), 2))))
        if rng.random() < 0.4:
            x, y = corner + rng.integers(-1, 1, 2)
            shape = shapely.box(*corner - 2, *corner + 3).difference(shapely.box(x, y, x + rng.integers(1, 6), y + 2))
        if shape.geom_type == "Polygon" and shape.is_valid:
            return shape


def _line(rng, extent):
    while True:
        line = shapely.linestrings(rng.integers(0, extent, 2) + rng.integers(-3, 4, (rng.integers(2, 5), 2)))
        if line.is_valid:
            return line


def geometry(rng, kind, extent=8):
    if kind == "point":
        return shapely.points(rng.integers(0, 2 * extent, 2) / 2)
    if kind == "line":
        return _line(rng, extent)
    if kind == "polygon":
        return _polygon(rng, extent)
    if kind == "multipoint":
        return shapely.multipoints(rng.integers(0, extent, (rng.integers(1, 4), 2)))
    if kind == "multiline":
        return shapely.multilinestrings([_line(rng, extent) for _ in range(rng.integers(1, 4))])
    if kind == "multipolygon":
        while not (parts := shapely.multipolygons([_polygon(rng, extent), _polygon(rng, extent)])).is_valid:
            pass
        return parts
    if kind == "collection":
        return shapely.geometrycollections([geometry(rng, each, extent) for each in rng.choice(KINDS[:4], 2)])
    # Enough vertices for a tree of boxes, and off the lattice.
    angles = np.linspace(0, 2 * np.pi, rng.integers(20, 300), endpoint=False)
    ring = rng.uniform(0, extent, 2) + rng.uniform(1, 3, (len(angles), 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return shapely.polygons(ring) if rng.random() < 0.6 else shapely.linestrings(ring)


def geometries(rng, count, kinds=KINDS, extent=8, missing=0.05):
    """About `missing` of them are empty, and as many are None."""
    result = np.empty(count, object)
    for row, draw in enumerate(rng.random(count)):
        if draw >= missing:
            result[row] = rng.choice(EMPTIES) if draw < 2 * missing else geometry(rng, rng.choice(kinds), extent)
    return result


def with_extra_ordinates(shape, tag):
    """The same geometry in XY, with Z, M or both, as `tag` says."""
    if shape is None or shape.is_empty or not tag:
        return shape
    text = shapely.to_wkt(shape, rounding_precision=-1)
    text = re.sub(r"(-?[\d.e+-]+ -?[\d.e+-]+)", r"\1" + " 7" * len(tag), text)
    return shapely.from_wkt(re.sub(r"([A-Z]{5,}) \(", rf"\1 {tag} (", text))
