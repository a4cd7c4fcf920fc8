"""Draw a layer of geometries on matplotlib axes."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import is_color_like
from matplotlib.path import Path

from coconino.crs.definitions import definition, stated_srid
from coconino.errors import AnalysisException, ExecutionError, GeometryError
from coconino.maps.dots import Dots
from coconino.maps.features import LON_LAT, Features, off_the_globe

_MOST_MARKERS = 50_000
_LARGEST = 1e150  # matplotlib overflows not far beyond
_CRS, _NOTICE = "_coconino_crs", "_coconino_notice"


class Style(NamedTuple):
    """How shapes are drawn. None stands for what suits their number."""

    edgecolor: Any
    linewidth: float | None
    markersize: float | None
    alpha: float | None

    def check(self) -> None:
        if self.edgecolor is not None and not is_color_like(self.edgecolor):
            raise AnalysisException(f"The edgecolor {self.edgecolor!r} is not a color.")
        if self.alpha is not None and not 0 <= self.alpha <= 1:
            raise AnalysisException(f"alpha is from 0 to 1, not {self.alpha}.")


def draw(ax: Axes, features: Features, rgba: np.ndarray, crs: str | int | None, aspect: Any, style: Style) -> None:
    if not len(features.geometries):
        if not np.isfinite(ax.dataLim.x0) and _NOTICE not in vars(ax):
            vars(ax)[_NOTICE] = ax.text(0.5, 0.5, "No shapes to draw", ha="center", transform=ax.transAxes)
        return
    if notice := vars(ax).pop(_NOTICE, None):
        notice.remove()
    features = _placed(ax, features, crs)
    if style.alpha is not None:  # matplotlib's own would also fill the shapes that have no colour
        rgba = rgba * (1, 1, 1, style.alpha)
    if (xy := features.plain_points()) is not None:
        _points(ax, xy, rgba, style)
    else:
        parts, rows = features.parts()
        dimensions = shapely.get_dimensions(parts)
        for dimension, add in ((2, _polygons), (1, _lines), (0, _points)):
            if (own := dimensions == dimension).any():
                shapes = parts[own] if dimension else shapely.get_coordinates(parts[own])
                add(ax, shapes, rgba[rows[own]], style)
    if vars(ax)[_CRS] is None and not off_the_globe(ax.dataLim.get_points()).any():
        vars(ax)[_CRS] = f"EPSG:{LON_LAT}"
    ax.autoscale_view()
    ax.set_aspect(aspect or _aspect(ax, features))


def _placed(ax: Axes, features: Features, crs: str | int | None) -> Features:
    """In the coordinate system of the axes, which is `crs` or else the first that is drawn on them."""
    srids, known = features.srids(), vars(ax).get(_CRS)
    if crs is not None:
        crs = f"EPSG:{srid}" if (srid := stated_srid(str(crs))) else str(crs)
        if known not in (None, crs):
            raise AnalysisException(f"These axes are already in {known}, so a layer cannot be drawn in {crs}.")
    target = vars(ax)[_CRS] = crs or known or (f"EPSG:{srids[srids != 0][0]}" if srids.any() else None)
    if target is None:
        return features
    return features.moved_to(target, assumed=0 if crs else stated_srid(target) or 0)


def _is_geographic(crs: str, features: Features) -> bool:
    try:
        return definition(crs, features.options.provider).is_geographic
    except GeometryError:  # a user's own SRID is no reason to draw nothing
        return False


def _aspect(ax: Axes, features: Features) -> float:
    """A degree of longitude is shorter than one of latitude, by the cosine of the latitude."""
    crs, corners = vars(ax)[_CRS], ax.dataLim.get_points()
    if crs is None or off_the_globe(corners).any() or not _is_geographic(crs, features):
        return 1
    return 1 / math.cos(math.radians(min(abs(corners[:, 1].mean()), 80)))


def _include(ax: Axes, xy: np.ndarray) -> None:
    x, y = xy.T
    if (finite := np.isfinite(x) & np.isfinite(y)).any():
        x, y = x[finite], y[finite]
        corners = np.array([(x.min(), y.min()), (x.max(), y.max())])
        if (largest := np.abs(corners).max()) > _LARGEST:
            raise ExecutionError(f"A coordinate of size {largest:g} cannot be drawn. It may be a mark for no data.")
        ax.update_datalim(corners)


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _unless_clear(fills: np.ndarray, outlines: Any) -> np.ndarray:
    """A shape with no fill shows only by its outline."""
    return np.where(fills[:, 3:] > 0, outlines, (0.3, 0.3, 0.3, 1))


def _points(ax: Axes, xy: np.ndarray, rgba: np.ndarray, style: Style) -> None:
    _include(ax, xy)
    if len(xy) > _MOST_MARKERS and style.markersize is None:
        ax.add_artist(Dots(xy, rgba, 0.6 if style.alpha is None else 1))
        return
    area = _given(style.markersize, np.clip(25_000 / len(xy), 1.5, 36))
    width = _given(style.linewidth, 0.4 if area > 15 or style.edgecolor is not None else 0)
    edges = _given(style.edgecolor, _unless_clear(rgba, (1, 1, 1, 1)))
    ax.scatter(xy[:, 0], xy[:, 1], area, c=rgba, edgecolors=edges, linewidths=width)


def _lines(ax: Axes, lines: np.ndarray, rgba: np.ndarray, style: Style) -> None:
    xy = shapely.get_coordinates(lines)
    ends = np.cumsum(shapely.get_num_coordinates(lines))
    width = _given(style.linewidth, np.clip(30 / math.sqrt(len(lines)), 0.3, 1.6))
    drawn = LineCollection(np.split(xy, ends[:-1]), colors=rgba, linewidths=width, zorder=1)
    ax.add_collection(drawn, autolim=False)
    _include(ax, xy)


def _polygons(ax: Axes, polygons: np.ndarray, rgba: np.ndarray, style: Style) -> None:
    # A hole is left unfilled only if it winds against its shell.
    rings = shapely.get_rings(shapely.orient_polygons(polygons))
    xy, sizes = shapely.get_coordinates(rings), shapely.get_num_coordinates(rings)
    codes = np.full(len(xy), Path.LINETO)
    ring_ends = np.cumsum(sizes[sizes > 0])
    codes[ring_ends - sizes[sizes > 0]], codes[ring_ends - 1] = Path.MOVETO, Path.CLOSEPOLY
    ends = np.cumsum(shapely.get_num_coordinates(polygons)).tolist()
    paths = [Path(xy[start:end], codes[start:end]) for start, end in zip([0, *ends], ends)]
    # An outline of its own colour keeps a polygon in sight when it is smaller than a pixel.
    outline = _unless_clear(rgba, rgba * (0.65, 0.65, 0.65, 1))
    width = _given(style.linewidth, np.clip(12 / math.sqrt(len(paths)), 0.2, 0.6))
    drawn = PathCollection(paths, facecolors=rgba, edgecolors=_given(style.edgecolor, outline), linewidths=width)
    ax.add_collection(drawn, autolim=False)
    _include(ax, xy)
