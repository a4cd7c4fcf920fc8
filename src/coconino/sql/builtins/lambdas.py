"""Functions that take a lambda."""

import zlib
from collections.abc import Callable

from coconino.errors import AnalysisException
from coconino.sql.builtins.arrays import contains
from coconino.sql.builtins.casts.cast import cast, entries
from coconino.sql.builtins.casts.coercion import truth
from coconino.sql.builtins.collections import array, map_from_arrays, map_from_entries, map_keys, map_values
from coconino.sql.builtins.declaration import LAMBDA_VARIABLE, builtin
from coconino.sql.builtins.values import (
    BOOLEAN,
    INT,
    NULL,
    VOID,
    Value,
    element_type,
    fill,
    members,
    struct,
    variable,
)
from coconino.types import ArrayType, DataType


def _apply(function: Value, *arguments: Value) -> Value:
    if function.body is None:
        raise AnalysisException("A lambda is needed, such as x -> x + 1.")
    return function.body(*arguments)


def _variable(function: Value, name: str, data_type: DataType) -> Value:
    """A variable for DuckDB's lambda, named after the nesting and the variables of Spark's lambda `function`.

    So it hides no other variable, and a GROUP BY key reads the same each time that it is written.
    """
    return variable(data_type, f"{name}{zlib.crc32(function.sql.encode())}")


def _over(name: str, value: Value, function: Value, body: Callable[[Value, Value], Value]) -> tuple[str, DataType]:
    """A call of DuckDB's list function `name`, and the type of its lambda. `body` takes a member and its position."""
    member = _variable(function, "element", element_type(value))
    position = _variable(function, "position", INT)
    result = body(member, Value(f"CAST({position.sql} - 1 AS INTEGER)", INT))
    return f"{name}({value.sql}, lambda {member.sql}, {position.sql}: {result.sql})", result.type


def mapped(value: Value, function: Value, body: Callable[[Value, Value], Value]) -> Value:
    """An array of what `body` makes of each member and its position from 0. `function` only names the variables."""
    sql, data_type = _over("list_transform", value, function, body)
    return Value(sql, ArrayType(data_type))


@builtin("transform(col, f)")
def transform(value: Value, function: Value) -> Value:
    return mapped(value, function, lambda member, position: _apply(function, member, position))


@builtin("filter(col, f)")
def kept(value: Value, function: Value) -> Value:
    return Value(_over("list_filter", value, function, lambda *both: truth(_apply(function, *both)))[0], value.type)


def _some(value: Value, function: Value, outcome: bool) -> Value:
    """Whether the test has this outcome for any element; NULL if it may have."""
    outcomes = mapped(value, function, lambda member, _: truth(_apply(function, member)))
    return contains(outcomes, Value(str(outcome).lower(), BOOLEAN, outcome))


@builtin("exists(col, f)")
def exists(value: Value, function: Value) -> Value:
    return _some(value, function, outcome=True)


@builtin("forall(col, f)")
def for_all(value: Value, function: Value) -> Value:
    return fill("NOT $0", BOOLEAN, _some(value, function, outcome=False))


@builtin(
    "aggregate|reduce(col, initialValue, merge, finish=None)",
    defaults={3: f"lambdafunction({LAMBDA_VARIABLE}, {LAMBDA_VARIABLE})"},
)
def fold(value: Value, start: Value, merge: Value, finish: Value | None = None) -> Value:
    """Fold an array.

    DuckDB wants the total and the elements in one type, so each is carried in a struct with room for the other.
    """
    first = struct({"total": start, "element": cast(NULL, element_type(value))})
    rows = mapped(value, merge, lambda member, _: struct({"total": cast(NULL, start.type), "element": member}))
    before, row = _variable(merge, "before", first.type), _variable(merge, "row", first.type)
    element = members(row)["element"]
    total = _apply(merge, members(before)["total"], element)
    if total.type not in (start.type, VOID):
        raise AnalysisException(
            f"The start is {start.type.simpleString()}, but the lambda gives {total.type.simpleString()}."
        )
    after = struct({"total": cast(total, start.type), "element": element})
    folded = Value(f"list_reduce({rows.sql}, lambda {before.sql}, {row.sql}: {after.sql}, {first.sql})", first.type)
    result = members(folded)["total"]
    if finish is None:
        return result
    finished = transform(array(result), finish)
    return fill("CASE WHEN $0 IS NOT NULL THEN $1[1] END", element_type(finished), value, finished)


@builtin("zip_with(left, right, f)")
def zip_with(a: Value, b: Value, function: Value) -> Value:
    template = (
        "CASE WHEN len($0) + len($1) >= 0 THEN list_transform(list_zip($0, $1), lambda z: {'a': z[1], 'b': z[2]}) END"
    )
    pair = struct({"a": cast(NULL, element_type(a)), "b": cast(NULL, element_type(b))}).type
    return mapped(fill(template, ArrayType(pair), a, b), function, _spread(function))


def _spread(function: Value) -> Callable[[Value, Value], Value]:
    """A body for `mapped` that passes the fields of each member to the lambda."""
    return lambda pair, _: _apply(function, *members(pair).values())


@builtin("map_filter(col, f)")
def map_filter(value: Value, function: Value) -> Value:
    pairs = _over("list_filter", entries(value), function, lambda *both: truth(_spread(function)(*both)))[0]
    return map_from_entries(Value(pairs, entries(value).type))


@builtin("transform_keys(col, f)")
def transform_keys(value: Value, function: Value) -> Value:
    return map_from_arrays(mapped(entries(value), function, _spread(function)), map_values(value))


@builtin("transform_values(col, f)")
def transform_values(value: Value, function: Value) -> Value:
    return map_from_arrays(map_keys(value), mapped(entries(value), function, _spread(function)))
