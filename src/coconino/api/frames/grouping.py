"""What `groupBy`, `rollup` and `cube` return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from sqlglot import exp

from coconino.api.columns.column import Column, as_column, called
from coconino.api.frames.actions import Frame
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.missing_attribute import MissingAttribute
from coconino.sql.dialect.names import quoted
from coconino.sql.trees import integer
from coconino.types import NumericType

_SYNONYMS = {"mean": "avg"}


@dataclass(frozen=True, eq=False)
class GroupedData(Generic[Frame]):
    _frame: Frame
    _keys: Sequence[Column]
    _subtotals: type[exp.Rollup | exp.Cube] | None = None

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("GroupedData", name)

    def agg(self, *exprs: Any) -> Frame:
        """The keys and the aggregates, which are Columns or one dict from a column's name to a function's."""
        if len(exprs) == 1 and isinstance(exprs[0], Mapping):
            functions: Mapping[str, str] = exprs[0]
            exprs = tuple(called(_SYNONYMS.get(each, each), [as_column(name)]) for name, each in functions.items())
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

    def count(self) -> Frame:
        return self.agg(called("count", [as_column("*")]).alias("count"))

    def _of_numbers(self, function: str, cols: Sequence[str]) -> Frame:
        """Aggregate the named columns, or with none each numeric column."""
        names = cols or [quoted(each.name) for each in self._frame.schema if isinstance(each.dataType, NumericType)]
        return self.agg(*(called(function, [as_column(name)]) for name in names))

    def sum(self, *cols: str) -> Frame:
        return self._of_numbers("sum", cols)

    def min(self, *cols: str) -> Frame:
        return self._of_numbers("min", cols)

    def max(self, *cols: str) -> Frame:
        return self._of_numbers("max", cols)

    def avg(self, *cols: str) -> Frame:
        return self._of_numbers("avg", cols)

    mean = avg
