"""What `groupBy`, `rollup` and `cube` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from coconino.api.frames.column import Column, MissingAttribute, as_column, called
from coconino.api.frames.resolved import ResolvedFrame
from coconino.sql.dialect.names import quoted
from coconino.sql.trees import integer
from coconino.types import NumericType

if TYPE_CHECKING:
    from coconino.api.frames.dataframe import DataFrame


def _of_numbers(name: str) -> Callable[..., "DataFrame"]:
    def apply(self: "GroupedData", *cols: str) -> "DataFrame":
        names = cols or [quoted(each.name) for each in self._frame.schema if isinstance(each.dataType, NumericType)]
        return self.agg(*(called(name, [as_column(each)]) for each in names))

    return apply


@dataclass(frozen=True, eq=False)
class GroupedData:
    _frame: "DataFrame"
    _keys: Sequence[Column]
    _subtotals: type[exp.Rollup | exp.Cube] | None = None

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("GroupedData", name)

    def agg(self, *exprs: Any) -> "DataFrame":
        """Takes Columns, or one dict from a column's name to an aggregate's."""
        if len(exprs) == 1 and isinstance(exprs[0], Mapping):
            exprs = tuple(called("avg" if f == "mean" else f, [as_column(name)]) for name, f in exprs[0].items())
        if not exprs:
            raise ValueError("agg needs at least one aggregate.")
        rows = self._frame._rows
        return self._frame._then(rows.aggregate([*self._keys, *map(as_column, exprs)], self._group_by(rows)))

    def _group_by(self, rows: ResolvedFrame) -> exp.Group | None:
        if not self._keys:
            return None
        if self._subtotals:
            return exp.Group(expressions=[self._subtotals(expressions=rows.trees(key._term for key in self._keys))])
        return exp.Group(expressions=[integer(position) for position in range(1, len(self._keys) + 1)])

    def count(self) -> "DataFrame":
        return self.agg(called("count", [as_column("*")]).alias("count"))

    sum, min, max = _of_numbers("sum"), _of_numbers("min"), _of_numbers("max")
    avg = mean = _of_numbers("avg")
