"""Relate and overlay geographies with GEOS, in a gnomonic projection, where every great circle is straight.

The projection shows less than one hemisphere, so geographies that do not fit in one are an error. Z and M are dropped.
"""

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.geos.sanitising import snapped
from coconino.geometry.sphere.arcs import TOUCHING

_LEAST_HEIGHT = 0.005  # the cosine of the farthest that a vertex may be from the map's centre, 89.7 degrees


def vectors(degrees: np.ndarray) -> np.ndarray:
    """Unit vectors for rows of longitude and latitude.

    Longitudes -180 and 180 give the same one, as do all at a pole.
    """
    lon, lat = degrees.T
    lon, lat = np.radians([np.select([np.abs(lat) == 90, lon == -180], [0, 180], lon), lat])
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _centre(points: np.ndarray) -> np.ndarray:
    """A direction that has all points well within its hemisphere.

    Gilbert's algorithm finds the point of their convex hull that is nearest to the origin.
    """
    nearest = points.mean(axis=0)
    for _ in range(1000):
        size, heights = np.linalg.norm(nearest), points @ nearest
        if size < _LEAST_HEIGHT:
            break
        if heights.min() > max(_LEAST_HEIGHT, size / 2) * size:
            return nearest / size
        step = points[heights.argmin()] - nearest
        nearest = nearest + step * np.clip(-(nearest @ step) / (step @ step), 0, 1)
    raise GeometryError("the edges meet, and that can be settled only within one hemisphere. Cut the shapes up first.")


class GnomonicProjection:
    """A projection of the hemisphere around some geographies."""

    def __init__(self, *geographies: shapely.Geometry) -> None:
        self._degrees = shapely.get_coordinates(geographies)
        points = vectors(self._degrees)
        centre = _centre(points)
        east = np.cross(np.eye(3)[np.abs(centre).argmin()], centre)
        east /= np.linalg.norm(east)
        self._axes = np.array([east, np.cross(centre, east), centre])
        self._height = (points @ centre).min()

    def reaches(self, geography: shapely.Geometry) -> bool:
        """False only if part of `geography` lies outside those that the projection was made for."""
        return bool((vectors(shapely.get_coordinates(geography)) @ self._axes[2]).min() >= self._height - TOUCHING)

    def _project(self, degrees: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding may depend on a vertex's position in the array.
        x, y, z = (vectors(degrees)[:, None, :] * self._axes).sum(axis=2).T
        return np.column_stack([x / z, y / z])

    def project_pair(self, a: shapely.Geometry, b: shapely.Geometry) -> tuple[shapely.Geometry, shapely.Geometry]:
        """Project two geographies, snapped so that a vertex of one that lay on an edge of the other still does."""
        projected = shapely.transform([a, b], self._project)
        seamed = ~shapely.is_valid(
            projected
        )  # as a shape that was cut at the antimeridian is, once its halves meet again
        projected[seamed] = shapely.make_valid(projected[seamed], method="structure")
        tolerance = np.array([2 * TOUCHING / self._height**2])
        first = snapped(projected[:1], projected[1:], tolerance)
        return first[0], snapped(projected[1:], first, tolerance)[0]

    def unproject_geometry(self, projected: shapely.Geometry) -> shapely.Geometry:
        """A projected geometry back in degrees. The vertices that the projection was made for come back exactly."""
        known = dict(zip(map(tuple, self._project(self._degrees).tolist()), self._degrees.tolist()))

        def unproject(points: np.ndarray) -> np.ndarray:
            x, y, z = (points @ self._axes[:2] + self._axes[2]).T
            degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T.round(13) + 0.0
            return np.reshape([known.get(tuple(point), new) for point, new in zip(points.tolist(), degrees)], (-1, 2))

        return shapely.transform(projected, unproject)
