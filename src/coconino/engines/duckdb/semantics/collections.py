"""Arrays, maps and structs."""

import functools
from collections.abc import Sequence

from coconino.engines.duckdb.semantics.casts import cast, entries
from coconino.engines.duckdb.semantics.coercion import coerced, unified, wider
from coconino.engines.duckdb.semantics.values import (
    BOOLEAN,
    DATE,
    INT,
    INTEGERS,
    LONG,
    MODE,
    RULES,
    STRING,
    VOID,
    Rule,
    Value,
    each_of,
    element_type,
    fill,
    listed,
    map_type,
    members,
    rule,
    struct,
    type_sql,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import ArrayType, DataType, MapType, StructType

_OUT_OF_RANGE = "ansi_error('An array index is out of range. Use get or try_element_at to get NULL.')"
_HAS_NULL = "list_count({0}) < len({0})"
_DISTINCT = "list_filter({0}, lambda member, place: list_position({0}, member) = place)"  # it keeps order, and one NULL


@rule("array")
def array(*values: Value) -> Value:
    same = unified(values)
    return Value(f"[{listed(same)}]", ArrayType(same[0].type if same else VOID))


@rule("named_struct")
def named_struct(*values: Value) -> Value:
    return named([written_out(name, "a field's name", str) for name in values[::2]], values[1::2])


def named(names: list[str], values: Sequence[Value]) -> Value:
    if not values or len({str(name).lower() for name in names}) != len(values) or len(names) != len(values):
        raise AnalysisException("A struct needs fields, each with a value and a name of its own.")
    return struct(dict(zip(map(str, names), values)))


@rule("map_from_arrays")
def map_from_arrays(keys: Value, values: Value) -> Value:
    return fill("map($0, $1)", MapType(element_type(keys), element_type(values)), keys, values)


@rule("map_from_entries")
def map_from_entries(pairs: Value) -> Value:
    if not isinstance(entry := element_type(pairs), StructType) or len(entry) != 2:
        raise AnalysisException("It takes an array of structs with two fields.")
    return fill("map_from_entries($0)", MapType(entry[0].dataType, entry[1].dataType), pairs)


def subscript(value: Value, key: Value) -> Value:
    """`value[key]` or `value.key`."""
    if isinstance(value.type, MapType):
        return fill("map_extract_value($0, $1)", value.type.valueType, value, coerced(key, value.type.keyType))
    if isinstance(value.type, StructType):
        found = {name.lower(): member for name, member in members(value).items()}
        if (name := written_out(key, "a field's name", str)).lower() not in found:
            raise AnalysisException(f"There is no field {name} in {value.type.simpleString()}.")
        return found[name.lower()]
    if isinstance(kind := element_type(value), StructType) and key.type == STRING:
        return each_of(value, lambda member: subscript(member, key))
    template = (
        f"CASE WHEN $1 >= 0 AND $1 < len($0) THEN $0[$1 + 1] WHEN len($0) + $1 IS NOT NULL THEN {_OUT_OF_RANGE} END"
    )
    return fill(template, kind, value, coerced(key, LONG))


def _element_at(missing: str, value: Value, key: Value) -> Value:
    if isinstance(value.type, MapType):
        return subscript(value, key)
    template = "CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN error('The elements of element_at count from 1.') "
    template += f"WHEN abs($1) > len($0) THEN {missing} ELSE $0[$1] END"
    return fill(template, element_type(value), value, coerced(key, LONG))


@rule("size cardinality")
def size(value: Value) -> Value:
    count = RULES["array_size"](entries(value) if isinstance(value.type, MapType) else value)
    return count if MODE.get().ansi else fill("coalesce($0, -1)", INT, count)


def _on_array(template: str, result: DataType | str, value: Value) -> Value:
    return fill(template, _result(result, element_type(value)), value)


def _result(result: DataType | str, member: DataType) -> DataType:
    return result if isinstance(result, DataType) else member if result == "element" else ArrayType(member)


def _with_element(template: str, result: DataType | str, value: Value, member: Value) -> Value:
    kind = wider(element_type(value), member.type)
    return fill(template, _result(result, kind), cast(value, ArrayType(kind)), cast(member, kind))


def _with_array(template: str, result: DataType | str, a: Value, b: Value) -> Value:
    a, b = unified([a, b])
    return fill(f"CASE WHEN len($0) + len($1) >= 0 THEN {template} END", _result(result, element_type(a)), a, b)


_SHAPES: dict[str, tuple[Rule, str, DataType | str]] = {
    "array_size": (_on_array, "CAST(len($0) AS INTEGER)", INT),
    "array_distinct": (_on_array, _DISTINCT.format("$0"), "array"),
    "array_compact": (_on_array, "list_filter($0, lambda member: member IS NOT NULL)", "array"),
    "array_max": (_on_array, "list_max($0)", "element"),
    "array_min": (_on_array, "list_min($0)", "element"),
    "array_sort": (_on_array, "list_sort($0, 'ASC', 'NULLS LAST')", "array"),
    "flatten": (_on_array, f"CASE WHEN NOT {_HAS_NULL.format('$0')} THEN flatten($0) END", "element"),
    "array_contains": (
        _with_element,
        f"CASE WHEN list_contains($0, $1) THEN true "
        f"WHEN $1 IS NOT NULL AND NOT {_HAS_NULL.format('$0')} THEN false END",
        BOOLEAN,
    ),
    "array_position": (
        _with_element,
        "CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN CAST(coalesce(list_position($0, $1), 0) AS BIGINT) END",
        LONG,
    ),
    "array_remove": (
        _with_element,
        "CASE WHEN $1 IS NOT NULL THEN list_filter($0, lambda member: member IS DISTINCT FROM $1) END",
        "array",
    ),
    "array_append": (_with_element, "CASE WHEN $0 IS NOT NULL THEN list_append($0, $1) END", "array"),
    "array_prepend": (_with_element, "CASE WHEN $0 IS NOT NULL THEN list_prepend($1, $0) END", "array"),
    "array_union": (_with_array, _DISTINCT.format("list_concat($0, $1)"), "array"),
    "array_intersect": (
        _with_array,
        f"list_filter({_DISTINCT.format('$0')}, lambda member: list_position($1, member) IS NOT NULL)",
        "array",
    ),
    "array_except": (
        _with_array,
        f"list_filter({_DISTINCT.format('$0')}, lambda member: list_position($1, member) IS NULL)",
        "array",
    ),
    "arrays_overlap": (
        _with_array,
        "CASE WHEN list_has_any($0, $1) THEN true WHEN len($0) = 0 OR len($1) = 0 OR NOT "
        f"({_HAS_NULL.format('$0')} OR {_HAS_NULL.format('$1')}) THEN false END",
        BOOLEAN,
    ),
}


@rule("sort_array")
def sort_array(value: Value, ascending: Value | None = None) -> Value:
    order = (
        "'ASC', 'NULLS FIRST'"
        if ascending is None or written_out(ascending, "the order", bool)
        else "'DESC', 'NULLS LAST'"
    )
    return _on_array(f"list_sort($0, {order})", "array", value)


@rule("array_join")
def array_join(value: Value, separator: Value, for_null: Value | None = None) -> Value:
    texts = cast(value, ArrayType(STRING))
    if for_null:
        texts = fill(
            "list_transform($0, lambda member: coalesce(member, $1))", texts.type, texts, coerced(for_null, STRING)
        )
    template = (
        "CASE WHEN $1 IS NULL THEN NULL WHEN len($0) = 0 THEN '' ELSE list_reduce($0, lambda a, b: a || $1 || b) END"
    )
    return fill(template, STRING, RULES["array_compact"](texts), coerced(separator, STRING))


@rule("slice")
def sliced(value: Value, start: Value, count: Value) -> Value:
    first = "if($1 < 0, len($0) + $1 + 1, $1)"
    template = "CASE WHEN $1 = 0 OR $2 < 0 THEN error('A slice counts from 1, and its length cannot be negative.') "
    template += f"WHEN {first} < 1 THEN $0[1:0 * $2] ELSE $0[{first}:{first} + $2 - 1] END"
    return fill(template, ArrayType(element_type(value)), value, coerced(start, LONG), coerced(count, LONG))


@rule("sequence")
def sequence(start: Value, stop: Value, step: Value | None = None) -> Value:
    start, stop = unified([start, stop])
    if start.type not in INTEGERS and (start.type != DATE or step):
        raise AnalysisException("On the embedded engine, it takes whole numbers, or dates without a step.")
    by = "$2" if step else "if($0 <= $1, 1, -1)"
    template = f"CASE WHEN $0 <> $1 AND sign($1 - $0) <> sign({by}) "
    template += "THEN error('The step of a sequence must lead to its end.') "
    template += f"ELSE list_transform(generate_series(0, $1 - $0, if({by} = 0, 1, {by})), lambda k: "
    template += f"CAST($0 + CAST(k AS {'INTEGER' if start.type == DATE else 'BIGINT'}) AS {type_sql(start.type)})) END"
    return fill(template, ArrayType(start.type), start, stop, *([coerced(step, LONG)] if step else []))


@rule("map_concat")
def map_concat(first: Value, *others: Value) -> Value:
    return map_from_entries(RULES["concat"](*map(entries, unified([first, *others]))))


RULES.update(
    {name: functools.partial(shape, template, result) for name, (shape, template, result) in _SHAPES.items()},
    element_at=functools.partial(_element_at, _OUT_OF_RANGE),
    try_element_at=functools.partial(_element_at, "NULL"),
    get=lambda a, at: fill("CASE WHEN $1 >= 0 THEN $0[$1 + 1] END", element_type(a), a, coerced(at, LONG)),
    array_repeat=lambda a, n: fill("list_transform(range($1), lambda k: $0)", ArrayType(a.type), a, coerced(n, INT)),
    map=lambda *values: map_from_arrays(array(*values[::2]), array(*values[1::2])),
    map_entries=entries,
    map_keys=lambda value: fill("map_keys($0)", ArrayType(map_type(value).keyType), value),
    map_values=lambda value: fill("map_values($0)", ArrayType(map_type(value).valueType), value),
    map_contains_key=lambda value, key: RULES["array_contains"](RULES["map_keys"](value), key),
)
