"""A picture of a partitioned join's cells and their load."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap

from coconino.errors import AnalysisException
from coconino.execution.executor import Grid
from coconino.maps import colours, figures

# All pale enough for the sampled rows to show on top.
_LOADS = LinearSegmentedColormap.from_list("loads", ["#ffffff", "#fff0b3", "#fdb863", "#ec6a4c"])


def chosen(grids: Sequence[Grid], number: int) -> Grid:
    if not grids:
        raise AnalysisException(
            "This query has no partitioned spatial join, so it has no cells. A join with a small input is broadcast "
            "instead, unless sedona.join.autoBroadcastJoinThreshold is -1."
        )
    if not 0 <= number < len(grids):
        raise AnalysisException(f"There is no join {number}: this query's are numbered from 0 to {len(grids) - 1}.")
    return grids[number]


def _window(cells: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a view that shows every cut, but not a few far rows that would squeeze the rest into a corner."""
    usual = np.quantile(points, [0.005, 0.995], axis=0)
    axes = [np.append(usual[:, i], cells[end][np.isfinite(cells[end])]) for i, end in enumerate(("xmax", "ymax"))]
    low, high = np.array([(each.min(), each.max()) for each in axes]).T
    margin = 0.04 * ((high - low).max() or 1)
    return low - margin, high + margin


def draw(ax: Axes, grid: Grid) -> str:
    """Returns the title. The outer cells have no end, so they are cut off near the sampled rows."""
    points = grid.points if len(grid.points) else np.zeros((1, 2))
    low, high = _window(grid.cells, points)
    corners = [("xmin", "ymin"), ("xmax", "ymin"), ("xmax", "ymax"), ("xmin", "ymax")]
    boxes = np.array([[grid.cells[x], grid.cells[y]] for x, y in corners]).transpose(2, 0, 1).clip(low, high)
    loads = grid.bytes / 2**20 if grid.rows is None else np.array(grid.rows, float)
    unit = "MiB in the cell, estimated from a sample" if grid.rows is None else "rows in the cell, of both inputs"
    rgba, legend = colours.by_number(unit, loads, _LOADS, 0, loads.max() or 1)
    ax.add_collection(PolyCollection(list(boxes), facecolors=rgba, edgecolors="#333333", linewidths=0.6))
    size = np.clip(140 / np.sqrt(len(points)), 1.5, 6)
    ax.plot(*grid.points.T, ".", color="black", markersize=size, markeredgewidth=0, alpha=0.4)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=1)
    if grid.on_sphere:
        ax.set(xticks=[], yticks=[])
    assert legend is not None
    figures.add_legend(ax, legend)
    skew = loads.max() / loads.mean() if loads.any() else 1
    title = f"{len(loads):,} cells; the fullest has {skew:.1f} times the mean load"
    return f"{title}\non the folded sinusoidal map that joins on the globe use" if grid.on_sphere else title
