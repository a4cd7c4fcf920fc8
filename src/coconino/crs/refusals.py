"""The errors for coordinates that cannot be compared with others, or taken for degrees."""

from coconino.crs.srids import WGS84, crs_name, crs_of, is_derived, is_longitude_latitude, is_same_system, short_code
from coconino.errors import GeometryError


def require_same_system(first: int, second: int) -> None:
    if is_same_system(first, second):
        return
    source, target = (first, second) if is_derived(first) and not is_derived(second) else (second, first)
    raise GeometryError(
        f"the geometries are in two different coordinate systems, {crs_name(first)} and {crs_name(second)}. Wrap the "
        f"one in {crs_name(source)} in ST_Transform(geometry, '{short_code(target)}'), or correct a wrong label with "
        "ST_SetSRID."
    )


def require_degrees(srid: int) -> None:
    """Raise unless an SRID is 0, or is known to be longitude and latitude."""
    if not srid or is_longitude_latitude(srid):
        return
    crs_of(srid)  # which raises if it is not known
    raise GeometryError(
        f"it takes longitude and latitude in degrees, but the geometry is in {crs_name(srid)}. Wrap it in "
        f"ST_Transform(geometry, 'EPSG:{WGS84}'), or correct a wrong label with ST_SetSRID."
    )
