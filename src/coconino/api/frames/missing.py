"""`DataFrame.na`. In a floating-point column, NaN counts as missing too."""

import functools
import numbers
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic

from coconino import types
from coconino.api.columns.column import Column, as_value, case_when, flattened
from coconino.api.frames.actions import Frame
from coconino.api.missing_attribute import MissingAttribute

# The columns that a Python value of each class fills. A bool is a Real too, so it comes first.
_FILLED_TYPES = {bool: types.BooleanType, numbers.Real: types.NumericType, str: types.StringType}


def _is_missing(column: Column, data_type: types.DataType) -> Column:
    if data_type in (types.DoubleType(), types.FloatType()):
        return column.isNull() | column.isNaN()
    return column.isNull()


def _filled_type(value: Any) -> type[types.DataType]:
    for value_class, data_type in _FILLED_TYPES.items():
        if isinstance(value, value_class):
            return data_type
    raise TypeError(f"fill takes a number, a string, a bool or a dict, not {type(value).__name__}.")


@dataclass(frozen=True)
class NaFunctions(Generic[Frame]):
    _frame: Frame

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("DataFrame.na", name)

    def _positions(self, subset: Any) -> list[int]:
        """The positions of the columns that have these names, or with None of all columns."""
        rows = self._frame._planned
        wanted = rows.visible if subset is None else rows.named(flattened([subset]))
        return [rows.visible.index(each) for each in wanted]

    def _columns(self) -> list[Column]:
        rows = self._frame._planned
        return list(map(rows.reference, rows.visible))

    def drop(self, how: str = "any", thresh: int | None = None, subset: Any = None) -> Frame:
        """Drop the rows in which any or all of the values are missing, or in which fewer than `thresh` are present."""
        if how not in ("any", "all"):
            raise ValueError(f"how must be 'any' or 'all', not {how!r}.")
        frame, columns = self._frame, self._columns()
        present = [~_is_missing(columns[index], frame.schema[index].dataType) for index in self._positions(subset)]
        if thresh is not None:
            is_kept = sum((each.cast("int") for each in present), as_value(0)) >= thresh
        elif how == "any":
            is_kept = functools.reduce(operator.and_, present, as_value(True))
        else:
            is_kept = functools.reduce(operator.or_, present, as_value(False))
        return frame._then(frame._rows.filter(is_kept))

    def fill(self, value: Any, subset: Any = None) -> Frame:
        """Replace missing values. One value fills only the columns of its own type; a dict fills columns by name."""
        frame, columns = self._frame, self._columns()
        if isinstance(value, Mapping):
            fills = {index: each for name, each in value.items() for index in self._positions(name)}
        else:
            wanted = _filled_type(value)
            positions = self._positions(subset)
            fills = {index: value for index in positions if isinstance(frame.schema[index].dataType, wanted)}
        for index, fill in fills.items():
            own, field = columns[index], frame.schema[index]
            filled = case_when(_is_missing(own, field.dataType), as_value(fill).cast(field.dataType)).otherwise(own)
            columns[index] = filled.alias(field.name)
        return frame._then(frame._rows.select(columns))
