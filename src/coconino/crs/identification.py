"""Compare definitions: which code a CRS really has, and whether two systems count as one.

Names and the order of the axes never count, except for a datum's name, which is all that tells two datums apart.
"""

import functools
import hashlib
import json
import math
import re
import warnings
from typing import Any

from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from pyproj.transformer import TransformerGroup

_UNDEFINED = re.compile(r"(?i)(GCS_)?undefined[ _]((geographic|cartesian)[ _])?SRS")
_NAMELESS = re.compile(r"(?i)(D_)?(unknown|unnamed|undefined|not[ _]specified|$)")
_REMARKS = {"$schema", "id", "ids", "scope", "area", "bbox", "usages", "remarks", "abbreviation"}
_REMARKS |= {"members", "accuracy", "anchor"}  # of a datum
_UNITS = {"metre": 1.0, "unity": 1.0, "degree": math.pi / 180}  # PROJJSON gives these by name alone
_WGS84 = CRS.from_epsg(4326)


def is_undefined(crs: CRS) -> bool:
    """Whether this is what GeoPackage, or GDAL, writes for want of a CRS."""
    return bool(_UNDEFINED.fullmatch(crs.name) or (crs.is_engineering and _NAMELESS.match(crs.name)))


def is_in_degrees(crs: CRS) -> bool:
    """Whether X and Y are true longitude and latitude, as those around a rotated pole are not."""
    flat = _horizontal(crs)
    if not flat.is_geographic or flat.is_derived:
        return False
    return all(math.isclose(axis.unit_conversion_factor, _UNITS["degree"]) for axis in flat.axis_info[:2])


def digest(crs: CRS) -> int:
    """A hash of what the definition means, so that its spellings in different formats mostly agree."""
    return int.from_bytes(hashlib.sha256(_canonical_text(crs).encode()).digest()[:8], "big")


@functools.lru_cache(1024)
def true_code(crs: CRS) -> tuple[str, int] | None:
    """The EPSG code, or else the ESRI code, of the very same system. PROJ's own matches may share only an ellipsoid."""
    if crs.is_bound:
        source = _unbound(crs)
        return true_code(source) if _has_named_datum(source) and _shift_adds_nothing(crs) else None
    name = crs.to_json_dict().get("id", {})
    stated = _look_up(name.get("authority"), name.get("code"))
    if stated and are_equal(crs, stated[1]):
        return stated[0]
    if not _has_named_datum(crs):
        return None
    if are_equal(crs, _WGS84):
        return "EPSG", 4326
    # A datum may have been renamed since the file was written. Its code then vouches for it, if all numbers agree.
    is_vouched_for = stated and _canonical_text(crs, with_datums=False) == _canonical_text(stated[1], with_datums=False)
    if code := _match(crs, "EPSG"):
        return code
    return stated[0] if stated and is_vouched_for else _match(crs, "ESRI")


def _shift_adds_nothing(bound: CRS) -> bool:
    """Whether the shift to WGS 84 that is attached to a named datum is one that PROJ has for that datum anyway.

    GDAL 2 and epsg.io attach one to every code. Unless it is null, it is dropped only beside such a stated code.
    """
    source = _unbound(bound)
    if _is_null(bound, _WGS84):
        return _is_null(source, _WGS84)
    attached, base = _geographic(bound), source.geodetic_crs
    if "id" not in source.to_json_dict() or attached is None or base is None:
        return False
    own = [each.transform(10, 45) for each in _operations(attached, _WGS84)]
    known = [each.transform(10, 45) for each in _operations(base, _WGS84)]
    return any(math.dist(first, second) < 1e-6 for first in own for second in known)  # degrees, or about 10 cm


def _look_up(authority: str | None, code: Any) -> tuple[tuple[str, int], CRS] | None:
    if authority not in ("EPSG", "ESRI") or not str(code).isdigit():
        return None
    try:
        return (authority, int(code)), CRS.from_authority(authority, code)
    except ProjError:
        return None


def _match(crs: CRS, authority: str) -> tuple[str, int] | None:
    for spelling in (crs, _with_axes(crs, "north")):
        for match in spelling.list_authority(authority, min_confidence=70):
            coded = _look_up(authority, match.code)
            if coded and are_equal(crs, coded[1]):
                return coded[0]
    return None


def are_equal(first: CRS, second: CRS) -> bool:
    """Whether two definitions mean the same, apart from names, remarks and the order of the axes."""
    if _canonical_text(first) == _canonical_text(second):
        return True
    # PROJ takes a datum without a name for any other on the same ellipsoid.
    if _has_named_datum(first) != _has_named_datum(second):
        return False
    return _with_axes(first, "east").equals(_with_axes(second, "east"), ignore_axis_order=True)


@functools.lru_cache(1024)
def are_interchangeable(first: CRS, second: CRS) -> bool:
    """Whether the same coordinates mean the same place in both systems.

    That holds if they are equal but for a height that only one of them has, or for the shift to WGS 84 that is attached
    to a named datum. It also holds for longitude and latitude on datums that PROJ relates by a null shift.
    """
    heights = [_height(first), _height(second)]
    if None not in heights and heights[0] != heights[1]:
        return False
    first, second = _horizontal(first), _horizontal(second)
    if are_equal(first, second):
        return True
    if _has_named_datum(first) and are_equal(_unbound(first), _unbound(second)):
        return True
    if not (is_in_degrees(first) and is_in_degrees(second)):
        return False
    if _operations(first, second):
        return _is_null(first, second)
    return _is_null(first, _WGS84) and _is_null(second, _WGS84)  # of different continents, as NAD83 and ETRS89 are


def needs_no_shift(first: CRS, second: CRS) -> bool:
    """Whether a transformation may leave the datum as it is: both count as one, or one of them is not known."""
    if all(len(each.axis_info) == 3 for each in (first, second)) and _height_datum(first) != _height_datum(second):
        return False
    ends = [_horizontal(each) for each in (first, second)]
    if not all(map(_has_known_datum, ends)):
        return True
    if _has_named_datum(first) and ends[0].datum == ends[1].datum:
        return True
    bases = [_geographic(each) for each in ends]
    return bases[0] is not None and bases[1] is not None and are_interchangeable(bases[0], bases[1])


def _has_known_datum(crs: CRS) -> bool:
    """Whether a system is tied to the earth: by a shift to WGS 84, or by a named datum that is not a sphere."""
    is_sphere = crs.ellipsoid is not None and crs.ellipsoid.semi_minor_metre == crs.ellipsoid.semi_major_metre
    return crs.is_bound or (_has_named_datum(crs) and not is_sphere)


def _height_datum(crs: CRS) -> str | None:
    """The name of the vertical datum, or None for heights above the ellipsoid."""
    parts = _unbound(crs).sub_crs_list
    datum = _unbound(parts[-1]).datum if parts else None
    return datum.name if datum else None


def have_same_heights(first: CRS, second: CRS) -> bool:
    return _height(first) == _height(second)


def without_vertical_part(crs: CRS) -> CRS:
    """The first part of a compound system. Any other system stays as it is."""
    return crs.sub_crs_list[0] if crs.sub_crs_list else crs


def _operations(source: CRS, target: CRS) -> list[Transformer]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Best transformation is not available")
        try:
            return TransformerGroup(source, target, always_xy=True, allow_ballpark=False).transformers
        except (ProjError, IndexError):  # pyproj's warning fails on an operation that lacks something other than a grid
            return []


def _is_null(source: CRS, target: CRS) -> bool:
    """Whether PROJ knows an operation between the two datums that moves nothing."""
    if source.is_bound and source.coordinate_operation and any(source.coordinate_operation.towgs84):
        return False
    ends = [_geographic(each) for each in (source, target)]
    if ends[0] is None or ends[1] is None:
        return False
    return any(math.dist(each.transform(10, 45), (10, 45)) < 1e-8 for each in _operations(ends[0], ends[1]))


def _geographic(crs: CRS) -> CRS | None:
    """The longitude and latitude that a system is based on, with any shift that is attached to it."""
    if not crs.is_bound:
        return crs.geodetic_crs
    base = _unbound(crs).geodetic_crs
    return base and CRS.from_json_dict(crs.to_json_dict() | {"source_crs": base.to_json_dict()})


def _unbound(crs: CRS) -> CRS:
    """The system without any shift to WGS 84 that is attached to it, which PROJ calls a BoundCRS."""
    return crs.source_crs if crs.is_bound and crs.source_crs else crs


def _horizontal(crs: CRS) -> CRS:
    if parts := _unbound(crs).sub_crs_list:
        return parts[0]
    return crs.to_2d() if len(crs.axis_info) == 3 and not crs.is_geocentric else crs


def _height(crs: CRS) -> str | None:
    """What Z is measured from and in, if the system says so."""
    if parts := _unbound(crs).sub_crs_list:
        return _canonical_text(_unbound(parts[-1]))
    return f"ellipsoid, {crs.axis_info[2].unit_name}" if len(crs.axis_info) == 3 else None


def _has_named_datum(crs: CRS) -> bool:
    datum = _unbound(_horizontal(crs)).datum
    return datum is not None and not _NAMELESS.match(datum.name)


def _with_axes(crs: CRS, first: str) -> CRS:
    """The system with its axis towards the "east", or the "north", first."""

    def ordered(node: dict[str, Any]) -> dict[str, Any]:
        if "axis" in node:
            node["axis"] = _east_first(node["axis"])
            if first == "north" and node["axis"][0]["direction"] == "east":
                node["axis"][:2] = node["axis"][1::-1]
        return node

    return CRS.from_json_dict(json.loads(crs.to_json(), object_hook=ordered))


def _east_first(axes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The axes in the order that PROJ gives them for `always_xy`. At a pole both point the same way."""
    directions = [axis["direction"] for axis in axes[:2]]
    is_polar = directions in (["north", "north"], ["south", "south"])
    if directions == ["north", "east"] or (is_polar and axes[0]["name"].lower().startswith("northing")):
        return [axes[1], axes[0], *axes[2:]]
    return axes


def _canonical_text(crs: CRS, with_datums: bool = True) -> str:
    """The definition without what has no bearing on coordinates, as text."""

    def reduced(node: Any, key: str) -> Any:
        if key == "unit":
            return reduced(node.get("conversion_factor") if isinstance(node, dict) else _UNITS.get(node, node), "")
        if isinstance(node, list):
            members = [reduced(each, key) for each in (_east_first(node) if key == "axis" else node)]
            return sorted(members, key=lambda each: each["name"]) if key == "parameters" else members
        if not isinstance(node, dict):
            return f"{node + 0.0:.12g}" if isinstance(node, int | float) else node
        kept = {name: reduced(value, name) for name, value in node.items() if name not in _REMARKS | {"name"}}
        if key == "transformation":  # GDAL pads a shift of three numbers to seven, which is another method
            kept["parameters"] = [each for each in kept.get("parameters", ()) if each["value"] != "0"]
            if all("translation" in each["name"] for each in kept["parameters"]):
                del kept["method"]
        if "datum_ensemble" in kept:
            kept["datum"] = kept.pop("datum_ensemble")
        if key in ("datum", "datum_ensemble", "base_crs"):
            kept.pop("type", None)
        if key in ("method", "parameters") or (with_datums and key in ("datum", "datum_ensemble")):
            kept["name"] = re.sub(r"^d_| ensemble$|[\W_]", "", node["name"].lower())
        return kept

    return json.dumps(reduced(crs.to_json_dict(), ""), sort_keys=True)
