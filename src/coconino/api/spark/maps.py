"""The methods for maps on PySpark's DataFrames. PySpark has a `plot` of its own, for charts, which keeps working."""

import functools
from collections.abc import Callable
from typing import Any

from pyspark.sql.plot import PySparkPlotAccessor

from coconino import maps
from coconino.api.spark.session import GRIDS
from coconino.errors import AnalysisException
from coconino.maps.features import has_geometry

_CHART_OPTIONS = {"kind", "backend", "x", "y"}


class MapOrChart(PySparkPlotAccessor):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else None
        names_a_chart = (
            isinstance(first, str) and hasattr(PySparkPlotAccessor, first) and first not in self.data.columns
        )
        if names_a_chart or _CHART_OPTIONS & kwargs.keys() or not has_geometry(self.data):
            return super().__call__(*args, **kwargs)
        return maps.plot(self.data, *args, **kwargs)


def _grids(frame: Any) -> Any:
    if GRIDS not in vars(frame):
        raise AnalysisException("On Spark, plot_cells needs the very DataFrame that sql() gave for a spatial join.")
    return vars(frame)[GRIDS]


def add_methods(frames: Any, is_ours: Callable[[Any], Any]) -> None:
    """`is_ours` tells the sessions that get them. In others, such a name still means a column."""

    def method(function: Callable[..., Any]) -> property:
        def bound(frame: Any) -> Any:
            if not is_ours(frame.sparkSession):
                raise AttributeError(function.__name__)
            return functools.partial(function, frame)

        return property(bound, doc=function.__doc__)

    frames.plot = property(lambda frame: (MapOrChart if is_ours(frame.sparkSession) else PySparkPlotAccessor)(frame))
    frames.explore, frames.plot_cells, frames._grids = method(maps.explore), method(maps.plot_cells), method(_grids)
