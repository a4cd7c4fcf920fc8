"""Move points from one CRS to another, and never by a "ballpark" operation unless that is harmless or allowed.

Where PROJ knows no shift between two datums for a point, or lacks a grid of heights, it silently leaves the shift out.
Such points are sent through WGS 84 instead. If that fails too, they are an error, unless the caller is lenient.
"""

import functools
import math

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from coconino.crs import definitions, identification, srids
from coconino.crs.options import Provider
from coconino.errors import GeometryError, shorten

_FLAT_HUB, _HUB_WITH_HEIGHTS = 4326, 4979


class Leg:
    """PROJ's own choice of operations between two systems. Points are an array with a row for each of X, Y and Z."""

    def __init__(self, source: CRS, target: CRS) -> None:
        self.source, self.target = source, target
        self.default = Transformer.from_crs(source, target, always_xy=True)
        self._covered = np.empty((3, 0))  # two corners of a box in which one real operation serves, once one is known

    @functools.cached_property
    def _without_ballpark(self) -> Transformer | None:
        """A transformer that never omits a datum shift, to compare with the default, or None if PROJ has none.

        It cannot replace the default: beyond the areas of all operations, it takes any one of them.
        """
        try:
            return Transformer.from_crs(self.source, self.target, always_xy=True, allow_ballpark=False)
        except ProjError:
            return None

    @functools.cached_property
    def may_omit_shift(self) -> bool:
        """Whether the datums count as one, or one of them is not known, so that there is no shift to miss."""
        return identification.needs_no_shift(self.source, self.target)

    def move(self, points: np.ndarray, requires_shift: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The moved points, and which of them lack a shift. With `requires_shift`, an unknown datum needs one too."""
        moved = _moved(self.default, points)
        none = np.zeros(points.shape[1], bool)
        is_real = self.default.accuracy >= 0  # it is unknown for a ballpark, and for a choice among several
        if is_real or (self.may_omit_shift and not requires_shift) or self._is_covered(points):
            return moved, none
        if self._without_ballpark is None:
            return moved, np.isfinite(moved[:2]).all(axis=0)
        return moved, (moved != _moved(self._without_ballpark, points)).any(axis=0) & np.isfinite(moved[:2]).all(axis=0)

    def _is_covered(self, points: np.ndarray) -> bool:
        """A shortcut that spares moving the points twice, if they lie in the area of one real operation."""
        known, own = self._covered, _corners(points)
        wider = _corners(np.hstack([known, own]))
        if np.array_equal(wider, known):
            return True
        for corners in (wider, own):
            if self._has_one_operation_for(corners):
                self._covered = corners
                return True
        return False

    def _has_one_operation_for(self, corners: np.ndarray) -> bool:
        """Whether PROJ uses one real operation for two corners.

        Its area is a box, so it then holds all between them.
        """
        used = set()
        for corner in corners.T:
            if not all(map(math.isfinite, self.default.transform(*corner))):
                return False
            try:
                operation = self.default.get_last_used_operation()
            except ProjError:  # pyproj does not run one that moves nothing
                return False
            area = operation.area_of_use
            if operation.accuracy < 0 or area is None or area.west > area.east or "grid" in operation.definition:
                return False
            used.add(operation.description)
        return len(used) == 1 and not self.source.is_geocentric


def _corners(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.min(axis=1), points.max(axis=1)])


def _moved(transformer: Transformer, points: np.ndarray) -> np.ndarray:
    moved = np.array(points, order="C")
    transformer.transform(*moved, inplace=True)  # type: ignore[call-overload]
    return moved


class Route:
    """From one CRS, as the user wrote it, to another, for points that all have a height or all have none."""

    def __init__(self, source: str, target: str, provider: Provider | None, has_z: bool) -> None:
        self._names = f"from {_shown(source)} to {_shown(target)}"
        ends = [definitions.definition(each, provider) for each in (source, target)]
        self._converts_heights = has_z and all(len(each.axis_info) == 3 for each in ends)
        if not self._converts_heights or identification.have_same_heights(*ends):
            ends = [identification.without_vertical_part(each) for each in ends]
            self._converts_heights = has_z and all(len(each.axis_info) == 3 for each in ends)
        try:
            self._direct = Leg(*ends)
        except ProjError as error:
            raise GeometryError(
                f"there is no transformation {self._names}{definitions.reason(error)}. "
                "Check both, and any grid file that they name."
            ) from None

    @functools.cached_property
    def _detour(self) -> list[Leg]:
        hub = CRS.from_epsg(_HUB_WITH_HEIGHTS if self._converts_heights else _FLAT_HUB)
        try:
            return [Leg(self._direct.source, hub), Leg(hub, self._direct.target)]
        except ProjError:  # as on another planet
            return []

    def move(self, points: np.ndarray, lenient: bool, requires_shift: bool = False) -> np.ndarray:
        """The points in the target system. One that PROJ cannot transform is infinite. See `Leg.move`."""
        moved, lacking = self._direct.move(points, requires_shift)
        if not lacking.any():
            return moved
        rows = np.flatnonzero(lacking)
        around = points[:, rows]
        is_stuck = np.full(len(rows), not self._detour)
        for leg in self._detour:
            around, lacking = leg.move(around, requires_shift)
            is_stuck |= lacking | ~np.isfinite(around).all(axis=0)
        if is_stuck.any() and not lenient:
            raise self._refusal(*points[:2, rows[is_stuck][0]])
        moved[:, rows[~is_stuck]] = around[:, ~is_stuck]
        return moved

    def _refusal(self, x: float, y: float) -> GeometryError:
        heights = " or conversion of heights" if self._converts_heights else ""
        flatten = "drop the heights with ST_Force2D, " if self._converts_heights else ""
        return GeometryError(
            f"no datum shift{heights} is known {self._names} for the point ({x:.10g} {y:.10g}), so the result could "
            f"be off by 100 m or more. Check that X is the longitude or easting. Then install PROJ's grid for that "
            f"area, add +towgs84 to the definition, {flatten}or pass lenient = true to go without: "
            "ST_Transform(geometry, source, target, true)."
        )


def _shown(text: str) -> str:
    srid = definitions.stated_srid(text)
    return srids.crs_name(srid) if srid else f"'{shorten(text, 60)}'"


@functools.lru_cache(1024)
def route(source: str, target: str, provider: Provider | None, has_z: bool) -> Route:
    return Route(source, target, provider, has_z)
