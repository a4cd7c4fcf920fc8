"""Read and write GeoJSON geometries (RFC 7946), with M as a fourth number."""

import json
import re
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.encoding import Outline, check_depth
from coconino.geometry.text import double_text
from coconino.geometry.wkb import COLLECTION, MULTIPOINT, POINT, POLYGON, TYPE_NAMES

# The numbers that Java writes with an exponent: from 1e7 up, and below 1e-3.
_UNUSUAL = re.compile(r"(?<![\d.])(?:[\d.]+e[+-]?\d+|\d{8,}\.\d+|0\.000\d+)")
_POSITION = re.compile(r"\[([^\[\]{}]+)\]")


def _list(value: Any, member: str) -> list[Any]:
    if not isinstance(value, list):
        raise GeometryError(f'the GeoJSON "{member}" are missing, or are not the arrays that the type needs.')
    return value


def _from_coordinates(kind: int, coordinates: Any) -> Outline:
    parts = _list(coordinates, "coordinates")
    if kind > POLYGON:
        return Outline(kind, [_from_coordinates(kind - MULTIPOINT + POINT, member) for member in parts])
    return Outline(kind, [parts] if kind == POINT and parts else parts)


def _outline(node: Any, depth: int) -> Outline:
    check_depth(depth)
    name = node.get("type") if isinstance(node, dict) else None
    if name == "FeatureCollection":
        raise GeometryError("a FeatureCollection is not one geometry. Explode its features, and read each.")
    if name not in TYPE_NAMES:
        raise GeometryError(f'a GeoJSON geometry is an object whose "type" is one of {", ".join(TYPE_NAMES)}.')
    kind = TYPE_NAMES.index(name) + POINT
    if kind == COLLECTION:
        return Outline(kind, [_outline(member, depth + 1) for member in _list(node.get("geometries"), "geometries")])
    return _from_coordinates(kind, node.get("coordinates"))


def read_geojson(text: str) -> Outline | None:
    """None for a Feature without a geometry."""
    try:
        node = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise GeometryError(f"the text is not valid JSON: {error}.") from None
    if isinstance(node, dict) and node.get("type") == "Feature" and (node := node.get("geometry")) is None:
        return None
    return _outline(node, 0)


def _with_measures(text: str, geometry: shapely.Geometry) -> str:
    vertices = iter(shapely.get_coordinates(geometry, include_z=True, include_m=True).tolist())

    def position(found: re.Match[str]) -> str:
        _, _, z, m = next(vertices)
        if np.isnan(m):
            return found[0]
        if np.isnan(z):
            raise GeometryError("GeoJSON cannot hold M without Z. Use ST_Force4D or ST_Force2D first.")
        return f"[{found[1]},{m!r}]" if np.isfinite(m) else "null"

    return _POSITION.sub(position, text)


def write_geojson(geometries: np.ndarray) -> list[str]:
    texts = shapely.to_geojson(geometries)
    for row in np.flatnonzero(shapely.has_m(geometries)):
        texts[row] = _with_measures(texts[row], geometries[row])
    joined = "\n".join(texts)
    if "null" in joined or '"Point","coordinates":[]' in joined:
        raise GeometryError("GeoJSON cannot hold an empty point, NaN or infinity. Filter out such rows first.")
    return _UNUSUAL.sub(lambda found: double_text(float(found[0])), joined).split("\n")
