"""From the text that names or defines a CRS to its definition, and to a transformer between two."""

import functools
import re

import pyproj
from pyproj.exceptions import ProjError

from coconino.crs import srids
from coconino.crs.options import Provider
from coconino.crs.provider import provided
from coconino.errors import GeometryError, shorten

# A code starts with neither a slash nor a dot, so it is no URL, and cannot climb out of the provider's path.
_CODE = re.compile(r"([A-Za-z][A-Za-z0-9_-]*):([^:/.][^:]*)")
_DEFINITION = re.compile(r"\{|\w+\s*[\[(]|.*\b(proj|init)\s*=|urn:|https?://www\.opengis\.net/", re.I | re.S)
_WEB_MERCATOR = ("EPSG:3857", "EPSG:3785", "EPSG:900913", "EPSG:102113", "GOOGLE")
# As in Sedona, no provider is asked for these.
_FIXED = {"EPSG:4326": 4326, "WGS84": 4326} | dict.fromkeys(_WEB_MERCATOR, 3857)


def stated_srid(text: str) -> int | None:
    """The SRID in text such as `4326` or `EPSG:4326`, or None for any other text."""
    found = re.fullmatch(r"(?i)(?:EPSG:)?([0-9]{1,10})", text.strip())
    return int(found[1]) if found and int(found[1]) < 1 << 31 else None


@functools.lru_cache(1024)
def definition(text: str, provider: Provider | None) -> pyproj.CRS:
    """The CRS that a code, WKT, PROJ string or PROJJSON stands for. A provider is asked for a code before PROJ is."""
    if (srid := stated_srid(text)) is not None:
        text = srids.crs_text(srid)
        provider = None if srids.is_derived(srid) else provider
    text = text.strip()
    if text.upper() in _FIXED:
        return pyproj.CRS.from_epsg(_FIXED[text.upper()])
    if code := _CODE.fullmatch(text):
        served = provided(provider, code[1], code[2]) if provider else None
        return served or _built_in(code[1].upper(), code[2], provider)
    # PROJ would take any other text for part of a name, and pick some CRS that has it.
    if _DEFINITION.match(text) and "\0" not in text:
        try:
            return pyproj.CRS.from_user_input(text)
        except ProjError as error:
            raise GeometryError(f"'{shorten(text, 60)}' is not a valid CRS{reason(error)}.") from None
    raise GeometryError(
        f"'{shorten(text, 60)}' is not a CRS. Use a code such as EPSG:4326, WKT, a PROJ string or PROJJSON."
    )


def _built_in(authority: str, code: str, provider: Provider | None) -> pyproj.CRS:
    known = {name for each in pyproj.get_authorities() for name in (each, each.partition("_")[0])}  # IAU is IAU_2015
    try:
        if authority in known and code.isprintable():
            return pyproj.CRS.from_authority(authority, code)
    except ProjError:
        pass
    where = "neither on the provider's server nor" if provider else "not"
    raise GeometryError(
        f"the CRS {shorten(f'{authority}:{code}', 60)} is {where} in PROJ's database. "
        "Check the code, or give the definition as WKT, a PROJ string or PROJJSON."
    )


def reason(error: ProjError) -> str:
    """PROJ's own words in an error, after a colon, or nothing."""
    found = re.search(r"Internal Proj Error: (?:proj_\w+: )?(.*)\)", str(error), re.S)
    return f": {shorten(found[1].rstrip('.'))}" if found else ""


@functools.lru_cache(1024)
def srid_for(text: str, provider: Provider | None) -> int:
    """The SRID that the text states, or else that of the system which it names or defines."""
    return stated_srid(text) or srids.srid_of(definition(text, provider))


def is_geocentric(text: str, provider: Provider | None) -> bool:
    return definition(text, provider).is_geocentric


@functools.lru_cache(1024)
def projection(srid: int, wraps: bool = True) -> pyproj.Transformer:
    """The transformer from degrees on an SRID's own datum to its system. Unless it `wraps`, longitudes may pass 180."""
    crs = definition(str(srid), None)
    base = crs.geodetic_crs
    if (
        base is None
        or base.ellipsoid is None
        or crs.is_geocentric
        or abs(base.ellipsoid.semi_major_metre - 6.37e6) > 1e5
    ):
        raise GeometryError(f"{srids.crs_name(srid)} is not a map of the earth, so metres cannot be measured in it.")
    degrees = pyproj.crs.GeographicCRS(datum=base.datum)
    return pyproj.Transformer.from_crs(degrees, crs, always_xy=True, force_over=not wraps)
