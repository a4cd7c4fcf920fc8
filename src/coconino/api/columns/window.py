"""`Window`, which is PySpark's while a SparkSession is active."""

import importlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlglot import exp

from coconino.api.active import spark_columns
from coconino.api.columns.column import Column, as_columns
from coconino.api.columns.terms import Term
from coconino.sql.trees import integer

_UNBOUNDED = (1 << 63) - 1


class _Frame(NamedTuple):
    """The rows of a window, as offsets from the current row. A negative one precedes it."""

    unit: str  # ROWS or RANGE
    start: int
    end: int


def _bound(key: str, offset: int) -> dict[str, Any]:
    """The arguments of an `exp.WindowSpec` for its `start` or its `end`."""
    if offset == 0:
        return {key: "CURRENT ROW"}
    distance = "UNBOUNDED" if abs(offset) >= _UNBOUNDED else integer(abs(int(offset)))
    return {key: distance, f"{key}_side": "PRECEDING" if offset < 0 else "FOLLOWING"}


def _window_node(frame: _Frame | None, partition_count: int, *keys: exp.Expr) -> exp.Expr:
    """The OVER clause of a call. `keys` are those of PARTITION BY, and then those of ORDER BY."""
    window = exp.Window(partition_by=list(keys[:partition_count]))
    if order := list(keys[partition_count:]):
        window.set("order", exp.Order(expressions=order))
    if frame:
        window.set("spec", exp.WindowSpec(kind=frame.unit, **_bound("start", frame.start), **_bound("end", frame.end)))
    window.set("over", "OVER")
    return window


@dataclass(frozen=True, eq=False)
class WindowSpec:
    """PySpark's WindowSpec: the partitions, order and frame of a window. Each method returns a new one."""

    _partition: tuple[Column, ...] = ()
    _order: tuple[Column, ...] = ()
    _frame: _Frame | None = None

    def partitionBy(self, *cols: Any) -> "WindowSpec":
        return replace(self, _partition=tuple(as_columns(cols)))

    def orderBy(self, *cols: Any) -> "WindowSpec":
        return replace(self, _order=tuple(as_columns(cols)))

    def rowsBetween(self, start: int, end: int) -> "WindowSpec":
        return replace(self, _frame=_Frame("ROWS", start, end))

    def rangeBetween(self, start: int, end: int) -> "WindowSpec":
        return replace(self, _frame=_Frame("RANGE", start, end))

    def _clause(self) -> Term:
        keys = [*(each._term for each in self._partition), *(each._key() for each in self._order)]
        return Term(_window_node, (self._frame, len(self._partition), *keys))


def _start() -> Any:
    return WindowSpec() if spark_columns() is None else importlib.import_module("pyspark.sql").Window


class Window:
    unboundedPreceding, currentRow, unboundedFollowing = -_UNBOUNDED - 1, 0, _UNBOUNDED

    @staticmethod
    def partitionBy(*cols: Any) -> WindowSpec:
        return _start().partitionBy(*cols)

    @staticmethod
    def orderBy(*cols: Any) -> WindowSpec:
        return _start().orderBy(*cols)

    @staticmethod
    def rowsBetween(start: int, end: int) -> WindowSpec:
        return _start().rowsBetween(start, end)

    @staticmethod
    def rangeBetween(start: int, end: int) -> WindowSpec:
        return _start().rangeBetween(start, end)
