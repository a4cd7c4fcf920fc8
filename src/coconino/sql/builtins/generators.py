"""Generators, such as explode, which make rows. Each is an array first, and DuckDB's `unnest` makes its rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import entries
from coconino.sql.builtins.collections import array
from coconino.sql.builtins.lambdas import mapped
from coconino.sql.builtins.values import (
    NULL,
    VOID,
    Value,
    each_of,
    element_type,
    fill,
    members,
    rule,
    struct,
    using,
    written_out,
)
from coconino.types import MapType, StructType


class Rows(NamedTuple):
    array: Value
    is_one_column: bool = False  # or else each member is a struct, whose fields are the columns

    def or_null_row(self) -> "Rows":
        return self._replace(array=fill("CASE WHEN len($0) > 0 THEN $0 ELSE [NULL] END", self.array.type, self.array))


ROW_MAKERS: dict[str, Callable[..., Rows]] = {}


@rule("explode", ROW_MAKERS)
def _exploded(value: Value) -> Rows:
    return Rows(entries(value)) if isinstance(value.type, MapType) else Rows(value, is_one_column=True)


@rule("inline", ROW_MAKERS)
def _inlined(value: Value) -> Rows:
    if not isinstance(element_type(value), StructType):
        raise AnalysisException("It takes an array of structs.")
    return Rows(value)


@rule("posexplode", ROW_MAKERS)
def _numbered(value: Value) -> Rows:
    if isinstance(value.type, MapType):
        return Rows(mapped(entries(value), value, lambda pair, place: struct({"pos": place, **members(pair)})))
    return Rows(mapped(value, value, lambda member, place: struct({"pos": place, "col": member})))


@rule("stack", ROW_MAKERS)
def _stacked(count: Value, first: Value, *others: Value) -> Rows:
    if (height := written_out(count, "the number of rows", int)) < 1:
        raise AnalysisException("It makes at least one row.")
    width = -(-(1 + len(others)) // height)
    cells = [first, *others, *[NULL] * (height * width - 1 - len(others))]
    if any(len({cell.type for cell in cells[column::width]} - {VOID}) > 1 for column in range(width)):
        raise AnalysisException("The values of each column must have one type. Cast them.")
    rows = (struct({f"col{k}": cells[row * width + k] for k in range(width)}) for row in range(height))
    return Rows(array(*rows))


def _paired(left: Value, right: Value) -> Value:
    """Each member of one array with each of the other, as structs."""

    def with_both(both: Value) -> Value:
        a, b = members(both).values()
        pairs = mapped(a, a, lambda x, _: each_of(b, lambda y: struct({"left": x, "right": y})))
        return Value(f"flatten({pairs.sql})", element_type(pairs))

    return using(struct({"a": left, "b": right}), with_both)


def generated(generators: Sequence[Rows]) -> list[list[Value]]:
    """The columns of each generator in one select list. Their rows are crossed, where DuckDB would zip them."""
    crossed = generators[0].array
    for each in generators[1:]:
        crossed = _paired(crossed, each.array)
    rows = [Value(f"unnest({crossed.sql})", element_type(crossed))]
    while len(rows) < len(generators):
        rows[:1] = members(rows[0]).values()
    return [[row] if each.is_one_column else list(members(row).values()) for each, row in zip(generators, rows)]
