"""A colour for each row, and the legend that explains it. Pictures and pages share both."""

from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.colors import Colormap, Normalize, is_color_like, to_rgba, to_rgba_array

from coconino.display.tables import cell_text
from coconino.errors import AnalysisException, shorten
from coconino.maps.features import Features

_PLAIN, _MISSING = "#3b7cb8", "#c4c4c4"
_RAMP = "viridis"
_LISTED = 20  # the most categories in a legend


class Ramp(NamedTuple):
    colours: Colormap
    scale: Normalize


class Legend(NamedTuple):
    title: str
    entries: list[tuple[str, Any]]  # each label with its colour, or with None if it is a note
    ramp: Ramp | None = None


class Colouring(NamedTuple):
    rgba: np.ndarray  # from 0 to 1, for each row
    legend: Legend | None


def is_numeric(arrow_type: pa.DataType) -> bool:
    return pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type)


def choose(
    features: Features,
    by_first_attribute: bool,
    color: Any,
    cmap: Any,
    categorical: bool,
    vmin: float | None,
    vmax: float | None,
) -> Colouring:
    if isinstance(cmap, str) and cmap not in matplotlib.colormaps:
        raise AnalysisException(f"There is no cmap {cmap!r}. Use one of matplotlib's, such as viridis, Blues or Set2.")
    if not by_first_attribute:
        if color is not None and not is_color_like(color):
            raise AnalysisException(f"{color!r} is not a color. To colour by a column, pass column={color!r}.")
        return Colouring(
            np.broadcast_to(to_rgba(_PLAIN if color is None else color), (len(features.geometries), 4)), None
        )
    if color is not None:
        raise AnalysisException("Give either a column to colour by or one color, not both.")
    name = features.attributes.column_names[0]
    values = features.attributes[0]
    if is_numeric(values.type) and not categorical:
        return by_number(name, values.cast(pa.float64(), safe=False).to_numpy(), cmap, vmin, vmax)
    if pa.types.is_nested(values.type):
        raise AnalysisException(f"Cannot colour by {name}, which holds several values in a row. Choose one of them.")
    return _by_category(name, values, cmap)


def by_number(name: str, numbers: np.ndarray, cmap: Any, vmin: float | None, vmax: float | None) -> Colouring:
    finite = numbers[np.isfinite(numbers)]
    missing = np.isnan(numbers)
    entries = [("no value", to_rgba(_MISSING))] if missing.any() else []
    if not len(finite):
        finite = np.zeros(1)
    low, high = finite.min() if vmin is None else vmin, finite.max() if vmax is None else vmax
    if low > high:
        raise AnalysisException(f"The colours of {name} cannot run from {low:g} down to {high:g}. Check vmin and vmax.")
    if low == high:
        low = low - (abs(low) or 1) / 2
        high = high + (abs(high) or 1) / 2
    ramp = Ramp(matplotlib.colormaps.get_cmap(cmap or _RAMP), Normalize(low, high))
    rgba = ramp.colours((numbers.clip(low, high) - low) / (high - low))
    rgba[missing] = to_rgba(_MISSING)
    return Colouring(rgba, Legend(name, entries, None if missing.all() else ramp))


def _palette(count: int, cmap: Any) -> np.ndarray:
    if cmap is None:  # the strong colours and then the pale ones, but no grey, which means that there is no value
        pairs = np.delete(matplotlib.colormaps["tab20"](np.arange(20)).reshape(10, 2, 4), 7, axis=0)
        return np.concatenate([pairs[:, 0], pairs[:, 1]])
    colours = matplotlib.colormaps.get_cmap(cmap)
    return colours(np.arange(colours.N) if colours.N <= _LISTED else np.linspace(0, 1, max(count, 1)))


def _by_category(name: str, values: pa.ChunkedArray, cmap: Any) -> Colouring:
    values = values.cast(pa.string()) if pa.types.is_null(values.type) else values
    categories = pc.unique(values).drop_null().sort()
    palette = _palette(len(categories), cmap)
    codes = pc.index_in(values, categories).fill_null(-1).to_numpy()
    rgba = np.where((codes < 0)[:, None], to_rgba_array(_MISSING), palette[codes % len(palette)])
    labels = categories[: min(_LISTED, len(palette))].to_pylist()
    entries = [(shorten(cell_text(label), 40), colour) for label, colour in zip(labels, palette)]
    if unlisted := len(categories) - len(labels):
        repeats = ", in the same colours" if len(categories) > len(palette) else ""
        entries.append((f"and {unlisted:,} more{repeats}", None))
    if values.null_count:
        entries.append(("no value", to_rgba(_MISSING)))
    return Colouring(rgba, Legend(name, entries))
