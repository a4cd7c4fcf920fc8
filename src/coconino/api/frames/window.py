"""`Window`, which is PySpark's while a SparkSession is active."""

import importlib
from dataclasses import dataclass, replace
from typing import Any

from coconino.api.active import spark_columns
from coconino.api.frames.column import Column, as_column, flattened, origins_of

_UNBOUNDED = (1 << 63) - 1


def _bound(offset: int) -> str:
    distance = "UNBOUNDED" if abs(offset) >= _UNBOUNDED else abs(int(offset))
    return f"{distance} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"


@dataclass(frozen=True, eq=False)
class WindowSpec:
    _partition: tuple[Column, ...] = ()
    _order: tuple[Column, ...] = ()
    _frame: str = ""

    def partitionBy(self, *cols: Any) -> "WindowSpec":
        return replace(self, _partition=tuple(map(as_column, flattened(cols))))

    def orderBy(self, *cols: Any) -> "WindowSpec":
        return replace(self, _order=tuple(map(as_column, flattened(cols))))

    def rowsBetween(self, start: int, end: int) -> "WindowSpec":
        return replace(self, _frame=f"ROWS BETWEEN {_bound(start)} AND {_bound(end)}")

    def rangeBetween(self, start: int, end: int) -> "WindowSpec":
        return replace(self, _frame=f"RANGE BETWEEN {_bound(start)} AND {_bound(end)}")

    def _clause(self) -> Column:
        partition = ", ".join(each._sql for each in self._partition)
        order = ", ".join(each._key() for each in self._order)
        parts = [partition and f"PARTITION BY {partition}", order and f"ORDER BY {order}", self._frame]
        return Column(" ".join(parts), origins_of([*self._partition, *self._order]))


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
