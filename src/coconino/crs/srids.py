"""SRIDs, and the coordinate reference systems that they stand for.

An SRID is 0 if the system is unknown, and else its EPSG code. A system without one gets a derived SRID, from a reserved
range: 1,000,000,000 plus its ESRI code, or else a hash of its definition, which is the same in every process. A hash
cannot be read back, so its definition is kept here, and must be handed to any other process that meets the SRID.

pyproj takes 0.1 s to import, so it is imported only where a definition has to be read.
"""

import functools
import json
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from coconino.crs.options import Provider
from coconino.errors import GeometryError, shorten

if TYPE_CHECKING:
    import pyproj

WGS84 = 4326
FIRST_DERIVED = 1_000_000_000
_FIRST_HASHED = 1_001_000_000
_CODE = re.compile(r"(?i)(?:urn:ogc:def:crs:)?(?:EPSG:(?:[\d.]*:)?(\d{1,9})|OGC:(?:[\d.]*:)?CRS84)")
_definitions: dict[int, str] = {}  # PROJJSON, by hashed SRID


def srid_of(crs: Any) -> int:
    """The SRID for a code, URN, WKT, PROJ string, PROJJSON or `pyproj.CRS`; 0 for none, or for an "undefined" one.

    Axis order does not count, since X is always longitude or easting: OGC:CRS84 is 4326. What is no CRS is an error.
    """
    if not crs:
        return 0
    if isinstance(crs, int):
        return crs
    if isinstance(crs, dict):
        stated = _stated_in_projjson(crs)
        return _identified(json.dumps(crs)) if stated is None else stated
    text = crs.to_json() if hasattr(crs, "to_json") else str(crs).strip()
    stated = _stated(text)
    return _identified(text) if stated is None else stated


def _stated(text: str) -> int | None:
    found = _CODE.fullmatch(text)
    return int(found[1] or WGS84) if found else None


def _stated_in_projjson(crs: dict[str, Any]) -> int | None:
    """The code that PROJJSON gives itself, where there is no need to check it against the rest."""
    name = crs.get("id")
    stated = _stated(f"{name.get('authority')}:{name.get('code')}") if isinstance(name, dict) else None
    datum = crs.get("datum_ensemble") or crs.get("datum")
    if datum is None and not crs.keys() & {"base_crs", "components", "source_crs"}:
        return stated  # there is no definition beside it
    is_wgs84 = isinstance(datum, dict) and str(datum.get("name")).startswith("World Geodetic System 1984")
    return stated if stated == WGS84 and is_wgs84 else None


@functools.lru_cache(1024)
def _identified(text: str) -> int:
    from coconino.crs import definitions, identification

    crs = definitions.definition(text, None)
    if identification.is_undefined(crs):
        return 0
    match identification.true_code(crs):
        case ("EPSG", code):
            return code
        case ("ESRI", code):
            return FIRST_DERIVED + code
    srid = _FIRST_HASHED + identification.digest(crs) % ((1 << 31) - _FIRST_HASHED)
    register_definitions({srid: crs.to_json()})
    return srid


def is_derived(srid: int) -> bool:
    """Whether the SRID is of the reserved range, and so means nothing to other software."""
    return srid >= FIRST_DERIVED


def crs_text(srid: int) -> str:
    """A code such as `EPSG:4326` or `ESRI:102003`, or else PROJJSON, for an SRID other than 0."""
    if srid < _FIRST_HASHED:
        return f"ESRI:{srid - FIRST_DERIVED}" if is_derived(srid) else f"EPSG:{srid}"
    if srid not in _definitions:
        raise GeometryError(
            f"the SRID {srid} stands for a CRS whose definition is not known here: it was stored without it, as in "
            "EWKB or EWKT. Give the definition again, with ST_SetCRS(geometry, '<definition>')."
        )
    return _definitions[srid]


def short_code(srid: int) -> str:
    """What to write for an SRID in a call of ST_Transform: its code, or else the bare number."""
    return crs_text(srid) if srid < _FIRST_HASHED else str(srid)


def crs_of(srid: int, provider: Provider | None = None) -> "pyproj.CRS | None":
    """The system that an SRID stands for, or None for 0. An SRID that is not known is a `GeometryError`."""
    if not srid:
        return None
    from coconino.crs import definitions

    return definitions.definition(crs_text(srid), None if is_derived(srid) else provider)


def crs_name(srid: int) -> str:
    """A short name for messages, such as `EPSG:4326`. It never fails."""
    if not srid or (srid >= _FIRST_HASHED and srid not in _definitions):
        return f"SRID {srid}"
    if srid < _FIRST_HASHED:
        return crs_text(srid)
    name = json.loads(_definitions[srid]).get("name", "unknown")
    return f"a custom CRS (SRID {srid})" if name.lower() == "unknown" else f"'{shorten(name, 60)}' (SRID {srid})"


def is_same_system(first: int, second: int) -> bool:
    """Whether coordinates in two SRIDs can be compared as they are. 0 goes with anything.

    See `identification.are_interchangeable`. An SRID that is not known goes only with itself.
    """
    if first == second or not first or not second:
        return True
    from coconino.crs import identification

    systems = [_known(srid) for srid in sorted((first, second))]
    return systems[0] is not None and systems[1] is not None and identification.are_interchangeable(*systems)


def is_longitude_latitude(srid: int) -> bool:
    """Whether the SRID is known to be longitude and latitude in degrees, on any datum. False for 0."""
    if srid == WGS84:
        return True
    from coconino.crs import identification

    crs = _known(srid)
    return crs is not None and identification.is_in_degrees(crs)


def _known(srid: int) -> "pyproj.CRS | None":
    try:
        return crs_of(srid)
    except GeometryError:
        return None


def export_definitions(srids: Iterable[int] | None = None) -> dict[int, str]:
    """PROJJSON for those of the SRIDs, or of all known here, that another process could not look up."""
    known = _definitions.copy()
    return known if srids is None else {srid: known[srid] for srid in srids if srid in known}


def register_definitions(definitions: Mapping[int, str] | Mapping[str, str]) -> None:
    """Learn what `export_definitions` gave elsewhere. SRIDs may be text, as JSON makes them."""
    for key, text in definitions.items():
        srid = int(key)
        if srid < _FIRST_HASHED:
            raise GeometryError(f"the SRID {srid} is a code, and cannot be given a definition.")
        known = _definitions.setdefault(srid, text)
        if known != text and not _define_the_same(known, text):
            raise GeometryError(
                f"two different systems have the same derived SRID, {srid}: {crs_name(srid)} and "
                f"'{shorten(json.loads(text).get('name', 'unknown'), 60)}'. Transform one of them to a system with "
                "an EPSG code, in a process of its own."
            )


def _define_the_same(first: str, second: str) -> bool:
    from coconino.crs import definitions, identification

    return identification.are_equal(definitions.definition(first, None), definitions.definition(second, None))
