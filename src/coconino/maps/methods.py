"""The methods that both engines' DataFrames have for maps."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from coconino.maps.extra import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from coconino.maps.page import Map

PICTURE_ROWS = 10_000_000
PAGE_ROWS = 250_000


def plot(
    df: Any,
    column: str | None = None,
    *,
    path: str | PathLike[str] | None = None,
    geometry: str | None = None,
    ax: "Axes | None" = None,
    crs: str | int | None = None,
    title: str | None = None,
    color: Any = None,
    cmap: Any = None,
    categorical: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    legend: bool = True,
    edgecolor: Any = None,
    linewidth: float | None = None,
    markersize: float | None = None,
    alpha: float | None = None,
    aspect: float | str | None = None,
    figsize: tuple[float, float] | None = None,
    max_rows: int = PICTURE_ROWS,
) -> "Axes":
    """Draw the geometries with matplotlib, coloured by `column`, and save the picture if there is a `path`.

    Give the result as `ax` to another call to draw on top, in the same coordinate system.
    """
    require("matplotlib")
    from coconino.maps import colours, features, figures, picture

    style = picture.Style(edgecolor, linewidth, markersize, alpha)
    style.check()
    found = features.collect(df, geometry, [] if column is None else [column], max_rows)
    colouring = colours.choose(found, column is not None, color, cmap, categorical, vmin, vmax)
    if ax is None:
        ax = figures.new_axes(figsize, is_shown=path is None)
    picture.draw(ax, found, colouring.rgba, crs, aspect, style)
    if legend and colouring.legend:
        figures.add_legend(ax, colouring.legend)
    return figures.finish(ax, title, path)


def explore(
    df: Any,
    column: str | None = None,
    *,
    path: str | PathLike[str] | None = None,
    geometry: str | None = None,
    m: "Map | None" = None,
    color: Any = None,
    cmap: Any = None,
    categorical: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    legend: bool = True,
    tooltip: bool | str | Sequence[str] = True,
    basemap: str | None = "light",
    max_rows: int = PAGE_ROWS,
) -> "Map":
    """An interactive map, coloured by `column`, which a notebook shows. With a `path`, it is saved as a page.

    Give the result as `m` to another call to add a layer. `tooltip` names the columns that the page holds.
    """
    require("matplotlib", "pydeck")
    from coconino.maps import colours, features, page

    named = [tooltip] if isinstance(tooltip, str) else tooltip
    shown = [] if isinstance(named, bool) else list(named)
    coloured = [] if column is None else [column]
    found = features.collect(df, geometry, coloured + shown, max_rows, and_the_rest=tooltip is True)
    colouring = colours.choose(found, column is not None, color, cmap, categorical, vmin, vmax)
    if coloured and tooltip is not True:
        found = replace(found, attributes=found.attributes.remove_column(0))
    if m is None:
        m = page.Map.over(basemap)
    m.add_coloured(found, colouring.rgba, colouring.legend if legend else None)
    if path is not None:
        m.save(path)
    return m


def plot_cells(df: Any, *, path: str | PathLike[str] | None = None, join: int = 0, ax: "Axes | None" = None) -> "Axes":
    """Draw the cells of the query's partitioned join, coloured by their load. `join` chooses among several."""
    require("matplotlib")
    from coconino.maps import cells, figures

    grid = cells.chosen(df._grids(), join)
    if ax is None:
        ax = figures.new_axes(None, is_shown=path is None)
    return figures.finish(ax, cells.draw(ax, grid), path)
