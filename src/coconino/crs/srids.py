"""The SRID for the CRS that a file or a table states."""

import functools
import json
import re
from typing import Any

from coconino.errors import GeometryError

_CODE = re.compile(r"(?i)(?:urn:ogc:def:crs:)?(?:EPSG:(?:[\d.]*:)?(\d{1,9})|OGC:(?:[\d.]*:)?CRS84)")


def srid_of(crs: Any) -> int:
    """The EPSG code of a code, URN, WKT, PROJJSON or `pyproj.CRS`, else of an equivalent CRS, else 0.

    Axis order does not count, since X is always longitude or easting: OGC:CRS84 is 4326.
    """
    if not crs:
        return 0
    if isinstance(crs, dict):
        name = crs.get("id")
        stated = _stated(f"{name.get('authority')}:{name.get('code')}") if isinstance(name, dict) else 0
        return stated or _identified(json.dumps(crs))
    text = crs.to_wkt() if hasattr(crs, "to_wkt") else str(crs).strip()
    return _stated(text) or _identified(text)


def _stated(text: str) -> int:
    return int(found[1] or 4326) if (found := _CODE.fullmatch(text)) else 0


@functools.lru_cache(256)
def _identified(text: str) -> int:
    from coconino.crs.definitions import definition  # it imports pyproj

    try:
        crs = definition(text, None)
    except GeometryError:
        return 0
    crs = (crs.source_crs if crs.is_bound else None) or crs
    return crs.to_epsg() or (4326 if crs.equals("OGC:CRS84", ignore_axis_order=True) else 0)
