"""What `groupBy`, `rollup` and `cube` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from coconino.api.frames.column import Column, MissingAttribute, as_column, called
from coconino.sql.dialect.names import quoted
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
    _kind: str = ""

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("GroupedData", name)

    def agg(self, *exprs: Any) -> "DataFrame":
        """Takes Columns, or one dict from a column's name to an aggregate's."""
        if len(exprs) == 1 and isinstance(exprs[0], Mapping):
            exprs = tuple(called("avg" if f == "mean" else f, [as_column(name)]) for name, f in exprs[0].items())
        if not exprs:
            raise ValueError("agg needs at least one aggregate.")
        values = [*self._keys, *map(as_column, exprs)]
        if self._kind:
            keys = f"{self._kind} ({', '.join(key._sql for key in self._keys)})"
        else:
            keys = ", ".join(str(place + 1) for place in range(len(self._keys)))
        text = f"SELECT {', '.join(each._item() for each in values)}" + (f" GROUP BY {keys}" if self._keys else "")
        return self._frame._then(self._frame._rows.sql(text, values))

    def count(self) -> "DataFrame":
        return self.agg(Column("count(*)").alias("count"))

    sum, min, max = _of_numbers("sum"), _of_numbers("min"), _of_numbers("max")
    avg = mean = _of_numbers("avg")
