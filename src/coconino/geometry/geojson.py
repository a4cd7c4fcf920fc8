"""Read GeoJSON geometries (RFC 7946), with M as a fourth number."""

import json
from typing import Any

from coconino.errors import GeometryError
from coconino.geometry.encoding import Outline, check_depth
from coconino.geometry.wkb import COLLECTION, MULTIPOINT, POINT, POLYGON, TYPE_NAMES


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
