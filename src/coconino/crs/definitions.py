"""From the text that names or defines a CRS to its definition, and to a transformer between two."""

import functools
import re

import pyproj
from pyproj.exceptions import ProjError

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
    found = re.fullmatch(r"(?i)(?:EPSG:)?([0-9]{1,10})", text.strip())
    return int(found[1]) if found and int(found[1]) < 1 << 31 else None


@functools.lru_cache(1024)
def definition(text: str, provider: Provider | None) -> pyproj.CRS:
    text = text.strip() if (srid := stated_srid(text)) is None else f"EPSG:{srid}"
    if text.upper() in _FIXED:
        return pyproj.CRS.from_epsg(_FIXED[text.upper()])
    if code := _CODE.fullmatch(text):
        return (provider and provided(provider, code[1], code[2])) or _built_in(code[1].upper(), code[2], provider)
    # PROJ would take any other text for part of a name, and pick some CRS that has it.
    if _DEFINITION.match(text) and "\0" not in text:
        try:
            return pyproj.CRS.from_user_input(text)
        except ProjError as error:
            raise GeometryError(f"'{shorten(text, 60)}' is not a valid CRS{_reason(error)}.") from None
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


def _reason(error: ProjError) -> str:
    found = re.search(r"Internal Proj Error: (?:proj_\w+: )?(.*)\)", str(error), re.S)
    return f": {shorten(found[1].rstrip('.'))}" if found else ""


@functools.lru_cache(1024)
def srid_for(text: str, provider: Provider | None) -> int:
    """The EPSG code that the text states, else that of an equivalent CRS, else 0."""
    return stated_srid(text) or definition(text, provider).to_epsg() or 0


def is_geocentric(text: str, provider: Provider | None) -> bool:
    return definition(text, provider).is_geocentric


@functools.lru_cache(1024)
def transformer(
    source: str, target: str, provider: Provider | None = None, lenient: bool = True, wraps: bool = True
) -> pyproj.Transformer:
    """Longitude or easting comes first on both sides. Unless it `wraps`, longitudes may run beyond 180."""
    ends = definition(source, provider), definition(target, provider)
    try:
        ballpark = None if lenient else False  # given True, pyproj ignores force_over
        return pyproj.Transformer.from_crs(*ends, always_xy=True, allow_ballpark=ballpark, force_over=not wraps)
    except ProjError as error:
        route = f"from '{shorten(source, 60)}' to '{shorten(target, 60)}'"
        if lenient:
            raise GeometryError(
                f"there is no transformation {route}{_reason(error)}. Check both, and any grid file that they name."
            ) from None
    transformer(source, target, provider)  # which raises if leniency would not help
    raise GeometryError(
        f"no datum shift is known {route}. Add +towgs84 or TOWGS84 to the definition, "
        "or pass lenient = true to go without a shift."
    )
