"""Generators, such as explode, which make rows. Each is an array first, and DuckDB's `unnest` makes its rows."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import entries
from coconino.sql.builtins.collections import array
from coconino.sql.builtins.declaration import GENERATOR, TypeOf, builtin, declare
from coconino.sql.builtins.lambdas import mapped
from coconino.sql.builtins.values import (
    NULL,
    VOID,
    Value,
    each_of,
    element_type,
    fill,
    members,
    struct,
    using,
    written_out,
)
from coconino.types import MapType, StructType


class GeneratedRows(NamedTuple):
    """The rows that a generator makes of one input row, as an array."""

    array: Value
    is_one_column: bool = False  # or else each member is a struct, whose fields are the columns

    def or_null_row(self) -> "GeneratedRows":
        """These rows, or one row of NULLs if there are none, as for OUTER."""
        return self._replace(array=fill("CASE WHEN len($0) > 0 THEN $0 ELSE [NULL] END", self.array.type, self.array))


def _exploded_names(arguments: Sequence[exp.Expr], type_of: TypeOf) -> list[str]:
    return ["key", "value"] if isinstance(type_of(arguments[0]), MapType) else ["col"]


def _numbered_names(arguments: Sequence[exp.Expr], type_of: TypeOf) -> list[str]:
    return ["pos", *_exploded_names(arguments, type_of)]


def _field_names(arguments: Sequence[exp.Expr], type_of: TypeOf) -> list[str]:
    member_type = getattr(type_of(arguments[0]), "elementType", None)
    return list(member_type.names) if isinstance(member_type, StructType) else []


def _stacked_names(arguments: Sequence[exp.Expr], _: TypeOf) -> list[str]:
    height, *cells = arguments
    if not height.is_int or int(height.to_py()) < 1:
        return []
    return [f"col{index}" for index in range(math.ceil(len(cells) / int(height.to_py())))]


@builtin("explode(col)", role=GENERATOR, columns=_exploded_names)
def _exploded(value: Value) -> GeneratedRows:
    return (
        GeneratedRows(entries(value)) if isinstance(value.type, MapType) else GeneratedRows(value, is_one_column=True)
    )


@builtin("inline(col)", role=GENERATOR, columns=_field_names)
def _inlined(value: Value) -> GeneratedRows:
    if not isinstance(element_type(value), StructType):
        raise AnalysisException("It takes an array of structs.")
    return GeneratedRows(value)


@builtin("posexplode(col)", role=GENERATOR, columns=_numbered_names)
def _numbered(value: Value) -> GeneratedRows:
    if isinstance(value.type, MapType):
        return GeneratedRows(
            mapped(entries(value), value, lambda pair, position: struct({"pos": position, **members(pair)}))
        )
    return GeneratedRows(mapped(value, value, lambda member, position: struct({"pos": position, "col": member})))


@builtin("stack(*cols)", role=GENERATOR, columns=_stacked_names)
def _stacked(count: Value, first: Value, *others: Value) -> GeneratedRows:
    if (height := written_out(count, "the number of rows", int)) < 1:
        raise AnalysisException("It makes at least one row.")
    width = math.ceil((1 + len(others)) / height)
    cells = [first, *others, *[NULL] * (height * width - 1 - len(others))]
    if any(len({cell.type for cell in cells[column::width]} - {VOID}) > 1 for column in range(width)):
        raise AnalysisException("The values of each column must have one type. Cast them.")
    rows = (struct({f"col{k}": cells[row * width + k] for k in range(width)}) for row in range(height))
    return GeneratedRows(array(*rows))


def _outer(rule: Callable[[Value], GeneratedRows], value: Value) -> GeneratedRows:
    return rule(value).or_null_row()


declare("explode_outer(col)", partial(_outer, _exploded), role=GENERATOR, columns=_exploded_names)
declare("inline_outer(col)", partial(_outer, _inlined), role=GENERATOR, columns=_field_names)
declare("posexplode_outer(col)", partial(_outer, _numbered), role=GENERATOR, columns=_numbered_names)


def _paired(left: Value, right: Value) -> Value:
    """Each member of one array with each of the other, as structs."""

    def with_both(both: Value) -> Value:
        a, b = members(both).values()
        pairs = mapped(a, a, lambda x, _: each_of(b, lambda y: struct({"left": x, "right": y})))
        return Value(f"flatten({pairs.sql})", element_type(pairs))

    return using(struct({"a": left, "b": right}), with_both)


def generated(generators: Sequence[GeneratedRows]) -> list[list[Value]]:
    """The columns of each generator in one select list. Their rows are crossed, where DuckDB would zip them."""
    crossed = generators[0].array
    for each in generators[1:]:
        crossed = _paired(crossed, each.array)
    rows = [Value(f"unnest({crossed.sql})", element_type(crossed))]
    while len(rows) < len(generators):
        rows[:1] = members(rows[0]).values()
    return [[row] if each.is_one_column else list(members(row).values()) for each, row in zip(generators, rows)]
