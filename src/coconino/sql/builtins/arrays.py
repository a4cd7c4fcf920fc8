"""Functions that search, sort, combine and cut arrays."""

from functools import partial

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import Widening, coerced, member_type, uncast, unified
from coconino.sql.builtins.collections import HAS_NULL, as_array
from coconino.sql.builtins.declaration import LAMBDA_VARIABLE, Nulls, builtin, declare
from coconino.sql.builtins.ordering import is_nested, normalised, require_order, sort_key
from coconino.sql.builtins.times.arithmetic import temporal_sequence
from coconino.sql.builtins.values import (
    BOOLEAN,
    FLOATS,
    INT,
    INTEGERS,
    LONG,
    STRING,
    VOID,
    Value,
    each_of,
    element_type,
    fill,
    strictly,
    type_sql,
    using,
    written_out,
)
from coconino.types import ArrayType

_DISTINCT = "list_filter({0}, lambda member, nth: list_position({0}, member) = nth)"  # keeps the order, and one NULL
_MOST_MEMBERS = 2_147_483_632  # Spark's limit


def _with_member(value: Value, member: Value, reach: Widening = Widening.TIGHTEST) -> tuple[Value, Value]:
    """An array and a value, cast so that the value could be one of its members."""
    data_type = member_type(element_type(value), member.type, reach)
    return cast(value, ArrayType(data_type)), cast(member, data_type)


def _searched(value: Value, member: Value, reach: Widening = Widening.TIGHTEST) -> tuple[Value, Value]:
    value, member = _with_member(value, member, reach)
    require_order(member.type)
    return value, member


@builtin("array_contains(col, value: lit)")
def contains(value: Value, member: Value) -> Value:
    if member.type == VOID:
        raise AnalysisException("It cannot look for a NULL that has no type.")
    template = f"""CASE WHEN list_contains($0, $1) THEN true
        WHEN $1 IS NOT NULL AND NOT {HAS_NULL.format("$0")} THEN false END"""
    return strictly(template, BOOLEAN, *_searched(value, member, Widening.DECIMALS))


@builtin("array_position(col, value: lit)")
def position(value: Value, member: Value) -> Value:
    template = "CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN CAST(coalesce(list_position($0, $1), 0) AS BIGINT) END"
    return strictly(template, LONG, *_searched(value, member))


@builtin("array_remove(col, element: lit)")
def remove(value: Value, member: Value) -> Value:
    value, member = _searched(value, member)
    template = "CASE WHEN $1 IS NOT NULL THEN list_filter($0, lambda member: member IS DISTINCT FROM $1) END"
    return strictly(template, value.type, value, member)


def _extended(extension: str, value: Value, member: Value) -> Value:
    value, member = _with_member(value, member)
    return strictly(f"CASE WHEN $0 IS NOT NULL THEN {extension} END", value.type, value, member)


@builtin("array_distinct(col)", nulls=Nulls.IF_ANY)
def distinct(value: Value) -> Value:
    value = as_array(value)
    require_order(value.type)
    return fill(_DISTINCT.format("$0"), value.type, normalised(value))


def _as_sets(template: str, a: Value, b: Value, is_test: bool = False) -> Value:
    """A set operation on two arrays, which is NULL if either is. With `is_test` the result is a boolean."""
    data_type = ArrayType(member_type(element_type(a), element_type(b)))
    require_order(data_type)
    sets = (normalised(cast(each, data_type)) for each in (a, b))
    return strictly(f"CASE WHEN len($0) + len($1) >= 0 THEN {template} END", BOOLEAN if is_test else data_type, *sets)


@builtin("arrays_overlap(a1, a2)")
def overlap(a: Value, b: Value) -> Value:
    template = f"""CASE WHEN list_has_any($0, $1) THEN true
        WHEN len($0) = 0 OR len($1) = 0 OR NOT ({HAS_NULL.format("$0")} OR {HAS_NULL.format("$1")}) THEN false END"""
    return _as_sets(template, a, b, is_test=True)


@builtin("array_compact(col)", nulls=Nulls.IF_ANY)
def compact(value: Value) -> Value:
    return fill("list_filter($0, lambda member: member IS NOT NULL)", as_array(value).type, as_array(value))


def _sorted(value: Value, direction: str, nulls: str) -> Value:
    member = element_type(value)
    require_order(member)
    order = f"'{direction}', 'NULLS {nulls}'"
    if not is_nested(member):
        return fill(f"list_sort($0, {order})", value.type, value)

    def by_keys(bound: Value) -> Value:
        return fill(f"list_select($0, list_grade_up($1, {order}))", value.type, bound, each_of(bound, sort_key))

    return using(value, by_keys, "unsorted")


@builtin("sort_array(col, asc: lit = True)", nulls=Nulls.IF_ANY, defaults={1: "true"})
def sort_array(value: Value, ascending: Value | None = None) -> Value:
    if ascending is None or written_out(ascending, "the order", bool):
        return _sorted(as_array(value), "ASC", "FIRST")
    return _sorted(as_array(value), "DESC", "LAST")


def _extreme(function: str, direction: str, value: Value) -> Value:
    value = as_array(value)
    member = element_type(value)
    require_order(member)
    if is_nested(member):
        return fill("$0[1]", member, _sorted(value, direction, "LAST"))
    # Of 0.0 and -0.0, Spark takes the first.
    return fill(f"$0[list_position($0, {function}($0))]" if member in FLOATS else f"{function}($0)", member, value)


@builtin("flatten(col)")
def flatten(value: Value) -> Value:
    if not isinstance(member := element_type(value), ArrayType):
        raise AnalysisException("It takes an array of arrays.")
    return fill(f"CASE WHEN NOT {HAS_NULL.format('$0')} THEN flatten($0) END", member, value)


@builtin("array_join(col, delimiter: lit, null_replacement: lit = None)", nulls=Nulls.IF_ANY)
def array_join(value: Value, separator: Value, for_null: Value | None = None) -> Value:
    texts = each_of(as_array(value), lambda member: coerced(member, STRING))
    if for_null:
        template = "CASE WHEN $1 IS NOT NULL THEN list_transform($0, lambda member: coalesce(member, $1)) END"
        texts = strictly(template, texts.type, texts, uncast(for_null, STRING))
    template = """CASE WHEN $1 IS NULL THEN NULL WHEN len($0) = 0 THEN ''
        ELSE list_reduce($0, lambda a, b: a || $1 || b) END"""
    return strictly(template, STRING, compact(texts), uncast(separator, STRING))


@builtin("slice(x, start, length)", nulls=Nulls.IF_ANY)
def sliced(value: Value, start: Value, count: Value) -> Value:
    first = "if($1 < 0, len($0) + $1 + 1, $1)"
    template = f"""CASE WHEN len($0) + $1 + $2 IS NULL THEN NULL
        WHEN $1 = 0 OR $2 < 0 THEN error('A slice counts from 1, and its length cannot be negative.')
        WHEN {first} < 1 THEN $0[1:0] ELSE $0[{first}:{first} + $2 - 1] END"""
    start, count = (cast(coerced(each, INT), LONG) for each in (start, count))
    return strictly(template, as_array(value).type, as_array(value), start, count)


@builtin("array_repeat(col, count)", nulls=Nulls.IF_ANY)
def repeat(value: Value, count: Value) -> Value:
    times = uncast(count, INT)
    return fill("list_transform(range($1), lambda k: $0)", ArrayType(value.type), value, times, isolate=True)


@builtin("sequence(start, stop, step=None)", nulls=Nulls.IF_ANY)
def sequence(start: Value, stop: Value, step: Value | None = None) -> Value:
    if moments := temporal_sequence(start, stop, step):
        return moments
    bounds = unified([start, stop, *([step] if step else [])])
    if (data_type := bounds[0].type) not in INTEGERS:
        raise AnalysisException("It takes whole numbers, dates or timestamps.")
    by = "$2" if step else "if($0 <= $1, 1, -1)"
    span = "(CAST($1 AS HUGEINT) - $0)"
    template = f"""CASE WHEN {span} + {by} IS NULL THEN NULL WHEN $0 = $1 THEN [$0]
        WHEN sign({span}) <> sign({by}) THEN error('The step of a sequence must lead to its end.')
        WHEN {span} // {by} >= {_MOST_MEMBERS} THEN error('An array can have {_MOST_MEMBERS:,} members at most.')
        ELSE CAST(generate_series($0, $1, {by}) AS {type_sql(data_type)}[]) END"""
    return strictly(template, ArrayType(data_type), *bounds)


_OF_FIRST = f"list_filter({_DISTINCT.format('$0')}, lambda member: list_position($1, member) IS {{}})"
# The lambda that Spark shows in the name of a column of array_sort.
_DEFAULT_COMPARATOR = (
    "lambdafunction((IF(((x IS NULL) AND (x IS NULL)), 0, (IF((x IS NULL), 1, (IF((x IS NULL), -1, "
    "(IF((x < x), -1, (IF((x > x), 1, 0)))))))))), x, x)"
).replace("x", LAMBDA_VARIABLE)

declare("array_append(col, value: lit)", partial(_extended, "list_append($0, $1)"), nulls=Nulls.IF_ANY)
declare("array_prepend(col, value: lit)", partial(_extended, "list_prepend($1, $0)"), nulls=Nulls.IF_ANY)
declare(
    "array_union(col1, col2)", lambda a, b: _as_sets(_DISTINCT.format("list_concat($0, $1)"), a, b), nulls=Nulls.IF_ANY
)
declare("array_intersect(col1, col2)", lambda a, b: _as_sets(_OF_FIRST.format("NOT NULL"), a, b), nulls=Nulls.IF_ANY)
declare("array_except(col1, col2)", lambda a, b: _as_sets(_OF_FIRST.format("NULL"), a, b), nulls=Nulls.IF_ANY)
declare(
    "array_sort(col, comparator=None)",
    lambda value: _sorted(value, "ASC", "LAST"),
    nulls=Nulls.IF_ANY,
    shown={1: f"array_sort({{0}}, {_DEFAULT_COMPARATOR})"},
)
declare("array_max(col)", partial(_extreme, "list_max", "DESC"))
declare("array_min(col)", partial(_extreme, "list_min", "ASC"))
