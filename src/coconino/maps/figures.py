"""What surrounds a picture's shapes: the figure, the legend and the title."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend as LegendBox
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox, offset_copy

from coconino.errors import AnalysisException
from coconino.maps.colours import Legend, Ramp
from coconino.maps.saving import save

_SIZE, _DPI = (10.0, 7.0), 150
_INK = "#444444"
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # otherwise what lies between two $ is a formula
_LEGENDS = "_coconino_legends"


def number_text(number: float, _: object = None) -> str:
    return f"{round(number, 12) + 0.0:,.12g}" if abs(number) > 1e-6 else f"{number + 0.0:.3g}"


def new_axes(size: tuple[float, float] | None, is_shown: bool) -> Axes:
    """Notebooks and `pyplot.show` see only pyplot's figures, but it keeps them until they are closed."""
    if is_shown:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size or _SIZE)
    else:
        figure = Figure(figsize=size or _SIZE)
    ax = figure.add_axes((0.08, 0.14, 0.74, 0.8))  # a window does not grow to hold the legends, as a file does
    ax.tick_params(colors=_INK, labelsize=8, length=3, color="#bbbbbb")
    ax.ticklabel_format(useOffset=False, scilimits=(-6, 9))
    ax.locator_params(nbins=7)
    ax.spines[:].set_color("#bbbbbb")
    ax.margins(0.03)
    return ax


def add_legend(ax: Axes, legend: Legend) -> None:
    """Ramps go beneath the map and lists beside it, each after those of earlier layers."""
    used = vars(ax).setdefault(_LEGENDS, {"ramps": 0, "lines": 0})
    if legend.ramp:
        _add_ramp(ax, legend.title, legend.ramp, used["ramps"])
        used["ramps"] += 1
    if legend.entries:
        _add_list(ax, legend, used["lines"])
        used["lines"] += len(legend.entries) + 2


def _add_ramp(ax: Axes, title: str, ramp: Ramp, earlier: int) -> None:
    def locate(*_: object) -> Bbox:
        """Where the ramp goes. Its size is in inches, because the map may have any shape."""
        figure = ax.get_figure()
        assert figure is not None
        inch, middle = figure.dpi, (ax.bbox.x0 + ax.bbox.x1) / 2
        width = min(max(0.6 * ax.bbox.width, 2.2 * inch), 4 * inch)
        box = Bbox.from_bounds(middle - width / 2, ax.bbox.y0 - (0.5 + 0.65 * earlier) * inch, width, 0.12 * inch)
        return box.transformed(figure.transSubfigure.inverted())

    inset = ax.inset_axes((0, 0, 1, 1))
    inset.set_axes_locator(locate)
    bar = Colorbar(inset, ScalarMappable(ramp.scale, ramp.colours), orientation="horizontal")
    bar.set_ticks(MaxNLocator(5, steps=[1, 2, 5, 10]))
    bar.formatter = FuncFormatter(number_text)
    bar.set_label(title, fontsize=9, fontweight="bold", color=_INK, **_AS_TEXT)
    inset.spines[:].set_visible(False)
    inset.tick_params(colors=_INK, labelsize=8, length=2)


def _add_list(ax: Axes, legend: Legend, lines_above: int) -> None:
    handles = [Patch(facecolor="none" if colour is None else colour) for _, colour in legend.entries]
    box = LegendBox(ax, handles, [""] * len(handles), loc="upper left", frameon=False, fontsize=9, alignment="left")
    box.set_bbox_to_anchor((1, 1), offset_copy(ax.transAxes, ax.get_figure(True), y=-14 * lines_above, units="points"))
    box.set_title(legend.title, FontProperties(size=9, weight="bold"))
    for text, label in zip([box.get_title(), *box.get_texts()], [legend.title, *(each for each, _ in legend.entries)]):
        text.set(text=label, color=_INK, **_AS_TEXT)
    ax.add_artist(box).set_clip_on(False)


def finish(ax: Axes, title: str | None, path: str | PathLike[str] | None) -> Axes:
    if title is not None:
        ax.set_title(title, loc="left", fontsize=11, color=_INK, **_AS_TEXT)
    if path is not None:
        file_type = Path(path).suffix[1:].lower()
        content = io.BytesIO()
        figure = ax.get_figure(root=True)
        if file_type not in FigureCanvasAgg.get_supported_filetypes():
            raise AnalysisException(f"Cannot save a picture as {path}. End its name with .png, .jpg, .svg or .pdf.")
        assert figure is not None
        figure.savefig(content, format=file_type, dpi=_DPI, bbox_inches="tight")
        save(path, content.getvalue())
    return ax
