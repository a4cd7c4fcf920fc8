"""Distances on a sphere between points given as longitude and latitude, in degrees."""

import math

from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import least

EARTH_RADIUS = 6371008.0
# No geodesic on WGS 84 is shorter than its central angle times this, the least radius of curvature.
LEAST_SPHEROID_RADIUS = 6335439.0
# The most by which a step on the sphere can move `flatten`'s x: sqrt(1 + (pi / 2)^2), rounded up.
X_STRETCH = 1.8621


@inlined_kernel
def _reduced(degrees: float) -> float:
    """An angle without its whole turns, if it is huge.

    Converting it to radians first would lose the rest to rounding.
    """
    return degrees if abs(degrees) <= 720 else degrees % 360


@kernel
def central_angle(lon1: float, lat1: float, lon2: float, lat2: float) -> float:
    """The haversine formula, in radians."""
    lon1, lat1, lon2, lat2 = _reduced(lon1), _reduced(lat1), _reduced(lon2), _reduced(lat2)
    across, up = math.sin(math.radians(lon2 - lon1) / 2), math.sin(math.radians(lat2 - lat1) / 2)
    half_chord = abs(up * up + math.cos(math.radians(lat1)) * math.cos(math.radians(lat2)) * across * across)
    return 2 * math.atan2(math.sqrt(half_chord), math.sqrt(1 - least(half_chord, 1.0)))


@kernel
def flatten(lon: float, lat: float) -> tuple[float, float]:
    """Project a point onto a map with no seam, in radians.

    The map is the sinusoidal projection, folded along the meridians 0 and 180.

    Points that are near on the sphere are near on this map, across the antimeridian and at the poles too. Planar
    indexes and grids therefore serve unchanged. The price is that each point coincides with its mirror image, which the
    exact test then rejects.
    """
    if abs(lon) <= 180 and abs(lat) < 90:
        return (abs(math.radians(lon)) - math.pi / 2) * math.cos(math.radians(lat)), math.radians(lat)
    lon, lat = math.radians(_reduced(lon)), math.radians(_reduced(lat))
    radius = math.cos(lat)  # negative beyond a pole
    from_meridian = abs(math.atan2(math.sin(lon) * radius, math.cos(lon) * radius))
    return (from_meridian - math.pi / 2) * abs(radius), math.atan2(math.sin(lat), abs(radius))
