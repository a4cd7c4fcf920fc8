"""`DataFrame.na`. In a floating-point column, NaN counts as missing too."""

import functools
import numbers
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from coconino import types
from coconino.api.frames.column import Column, MissingAttribute, as_value, case_when, flattened

if TYPE_CHECKING:
    from coconino.api.frames.dataframe import DataFrame

_FILLED = {bool: types.BooleanType, numbers.Real: types.NumericType, str: types.StringType}


def _is_missing(column: Column, kind: types.DataType) -> Column:
    return column.isNull() | column.isNaN() if kind in (types.DoubleType(), types.FloatType()) else column.isNull()


@dataclass(frozen=True)
class NaFunctions:
    _frame: "DataFrame"

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("DataFrame.na", name)

    def _chosen(self, subset: Any) -> list[int]:
        rows = self._frame._planned
        wanted = rows.visible if subset is None else rows.named(flattened([subset]))
        return [rows.visible.index(each) for each in wanted]

    def drop(self, how: str = "any", thresh: int | None = None, subset: Any = None) -> "DataFrame":
        if how not in ("any", "all"):
            raise ValueError(f"how must be 'any' or 'all', not {how!r}.")
        frame, places = self._frame, self._chosen(subset)
        tests = [~_is_missing(frame[place], frame.schema[place].dataType) for place in places]
        if thresh is None:
            join = operator.and_ if how == "any" else operator.or_
            return frame.filter(functools.reduce(join, tests, as_value(how == "any")))
        return frame.filter(sum((test.cast("int") for test in tests), as_value(0)) >= thresh)

    def fill(self, value: Any, subset: Any = None) -> "DataFrame":
        """One value fills only the columns of its own kind."""
        frame = self._frame
        if isinstance(value, Mapping):
            fills = {place: each for name, each in value.items() for place in self._chosen(name)}
        elif kinds := next((kind for values, kind in _FILLED.items() if isinstance(value, values)), None):
            fills = {place: value for place in self._chosen(subset) if isinstance(frame.schema[place].dataType, kinds)}
        else:
            raise TypeError(f"fill takes a number, a string, a bool or a dict, not {type(value).__name__}.")
        columns = list(frame)
        for place, fill in fills.items():
            own, field = columns[place], frame.schema[place]
            filled = case_when(_is_missing(own, field.dataType), as_value(fill).cast(field.dataType)).otherwise(own)
            columns[place] = filled.alias(field.name)
        return frame.select(columns)
