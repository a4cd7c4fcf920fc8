"""WKB from the nested lists that the readers of text formats produce."""

import math
import struct
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from coconino.errors import GeometryError, shorten
from coconino.geometry.codecs.wkb_reader import MAX_NESTING
from coconino.geometry.wkb import DIMENSIONS, HAS_Z, POINT, POLYGON

_FLAGS = {2: 0, 3: HAS_Z, 4: DIMENSIONS}


class NestedGeometry(NamedTuple):
    """A geometry before any checks. `parts` holds positions (one at most, for a point), rings or member geometries."""

    geometry_type: int
    parts: Sequence[Any]


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise GeometryError(f"collections are nested more than {MAX_NESTING} deep.")


def numbers(fields: Iterable[str]) -> list[float]:
    def number(field: str) -> float:
        try:
            return float(field.replace("_", "?"))  # Python alone would read 1_2 as twelve
        except ValueError:
            raise GeometryError(f"'{shorten(field, 40)}' is not a number.") from None

    return [number(field) for field in fields]


def _paths(geometry: NestedGeometry) -> Iterable[Sequence[Sequence[float]]]:
    if geometry.geometry_type > POLYGON:
        return chain.from_iterable(map(_paths, geometry.parts))
    return geometry.parts if geometry.geometry_type == POLYGON else (geometry.parts,)


def _ordinates(positions: Sequence[Sequence[float]], width: int) -> bytes:
    flat = list(chain.from_iterable(positions))
    if len(flat) != width * len(positions):
        flat = [ordinate for each in positions for ordinate in (*each, math.nan, math.nan, math.nan)[:width]]
    return struct.pack(f"<{len(flat)}d", *flat)


def _encode(geometry: NestedGeometry, width: int) -> bytes:
    geometry_type, parts = geometry
    header = struct.pack("<BI", 1, geometry_type | _FLAGS[width])
    if geometry_type == POINT:
        if len(parts) > 1:
            raise GeometryError(f"a point has {len(parts)} positions. It needs one.")
        return header + _ordinates(parts or [(math.nan,)], width)
    header += struct.pack("<I", len(parts))
    if geometry_type > POLYGON:
        return header + b"".join(_encode(member, width) for member in parts)
    if geometry_type == POLYGON:
        return header + b"".join(struct.pack("<I", len(ring)) + _ordinates(ring, width) for ring in parts)
    return header + _ordinates(parts, width)


def encode(geometry: NestedGeometry) -> bytes:
    """WKB that has still to be validated. Positions shorter than the longest are filled with NaN."""
    try:
        widths = set(map(len, chain.from_iterable(_paths(geometry))))
        if widths <= _FLAGS.keys() and all(isinstance(path, list) for path in _paths(geometry)):
            return _encode(geometry, max(widths, default=2))
    except (TypeError, struct.error):
        pass
    raise GeometryError("the coordinates do not fit the type: each position must be two, three or four numbers.")
