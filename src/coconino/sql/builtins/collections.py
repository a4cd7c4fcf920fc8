"""Making arrays, maps and structs, and reading their members."""

from collections.abc import Sequence
from functools import partial

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast, entries
from coconino.sql.builtins.casts.coercion import coerced, integer, member_type, unified
from coconino.sql.builtins.casts.numbers import wrapped
from coconino.sql.builtins.declaration import BUILTINS, Nulls, builtin, declare
from coconino.sql.builtins.ordering import normalised, require_order
from coconino.sql.builtins.values import (
    FLOATS,
    INT,
    LONG,
    MODE,
    NULL,
    STRING,
    VOID,
    Value,
    each_of,
    element_type,
    fill,
    listed,
    map_type,
    members,
    strictly,
    struct,
    written_out,
)
from coconino.types import ArrayType, DataType, MapType, StructType

_OUT_OF_RANGE = "ansi_error('An array index is out of range. Use get or try_element_at to get NULL.')"
HAS_NULL = "list_count({0}) < len({0})"


def as_array(value: Value) -> Value:
    """An argument of a function that takes a bare NULL for an array."""
    return cast(value, ArrayType(VOID if value.type == VOID else element_type(value)))


def as_map(value: Value) -> Value:
    return cast(value, MapType(VOID, VOID) if value.type == VOID else map_type(value))


def _small_integer(value: Value) -> Value:
    """An argument that Spark widens to INT, but never narrows."""
    if value.type in (LONG, VOID):
        raise AnalysisException(f"int is needed, not {value.type.simpleString()}.")
    return cast(integer(value), INT)


@builtin("array(*cols)", nulls=Nulls.NEVER)
def array(*values: Value) -> Value:
    same = unified(values)
    return Value(f"[{listed(same)}]", ArrayType(same[0].type if same else VOID))


@builtin("named_struct(*cols)", nulls=Nulls.NEVER)
def named_struct(*values: Value) -> Value:
    return named([written_out(name, "a field's name", str) for name in values[::2]], values[1::2])


def named(names: list[str], values: Sequence[Value]) -> Value:
    if not values or len({str(name).lower() for name in names}) != len(values) or len(names) != len(values):
        raise AnalysisException("A struct needs fields, each with a value and a name of its own.")
    return struct(dict(zip(map(str, names), values)))


def _new_map(key: DataType, value: DataType) -> MapType:
    require_order(key)
    return MapType(key, value)


@builtin("map_from_arrays(col1, col2)")
def map_from_arrays(keys: Value, values: Value) -> Value:
    keys, values = as_array(keys), as_array(values)
    data_type = _new_map(element_type(keys), element_type(values))
    return strictly("map($0, $1)", data_type, normalised(keys) if data_type.keyType in FLOATS else keys, values)


@builtin("map", nulls=Nulls.NEVER)
def map_of(*values: Value) -> Value:
    if len(values) % 2:
        raise AnalysisException("It takes a value after each key.")
    return map_from_arrays(array(*values[::2]), array(*values[1::2]))


@builtin("map_from_entries(col)")
def map_from_entries(pairs: Value) -> Value:
    if not isinstance(entry := element_type(pairs), StructType) or len(entry) != 2:
        raise AnalysisException("It takes an array of structs with two fields.")
    template = f"CASE WHEN NOT {HAS_NULL.format('$0')} THEN map_from_entries($0) END"
    return fill(template, _new_map(entry[0].dataType, entry[1].dataType), pairs)


@builtin("map_concat(*cols)", nulls=Nulls.IF_ANY)
def map_concat(first: Value, *others: Value) -> Value:
    maps = unified([cast(each, map_type(each)) for each in (first, *others)])
    return map_from_entries(BUILTINS["concat"].rule(*map(entries, maps)))


def subscript(value: Value, key: Value) -> Value:
    """`value[key]` or `value.key`."""
    if value.type == VOID:
        return NULL
    if isinstance(value.type, MapType):
        return strictly("map_extract_value($0, $1)", value.type.valueType, value, coerced(key, value.type.keyType))
    if isinstance(value.type, StructType):
        found = {name.lower(): member for name, member in members(value).items()}
        if (name := written_out(key, "a field's name", str)).lower() not in found:
            raise AnalysisException(f"There is no field {name} in {value.type.simpleString()}.")
        return found[name.lower()]
    if isinstance(data_type := element_type(value), StructType) and key.type == STRING:
        return each_of(value, lambda member: subscript(member, key))
    if (key := integer(key)).type == LONG:  # Spark keeps the low bits
        key = fill(wrapped("$0", INT), INT, key)
    template = (
        f"CASE WHEN $1 >= 0 AND $1 < len($0) THEN $0[$1 + 1] WHEN len($0) + $1 IS NOT NULL THEN {_OUT_OF_RANGE} END"
    )
    return strictly(template, data_type, value, cast(key, LONG))


def _element_at(missing: str, value: Value, key: Value) -> Value:
    if isinstance(data_type := value.type, MapType):
        key_type = member_type(data_type.keyType, key.type)
        return subscript(cast(value, MapType(key_type, data_type.valueType)), key)
    template = "CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN error('The elements of element_at count from 1.') "
    template += f"WHEN abs($1) > len($0) THEN {missing} ELSE $0[$1] END"
    return strictly(template, element_type(value), value, cast(_small_integer(key), LONG))


@builtin("get(col, index)")
def get(value: Value, index: Value) -> Value:
    template = "CASE WHEN $1 >= 0 THEN $0[$1 + 1] END"
    return strictly(template, element_type(value), value, cast(coerced(index, INT), LONG))


@builtin("array_size(col)", nulls=Nulls.IF_ANY)
def array_size(value: Value) -> Value:
    return fill("CAST(len($0) AS INTEGER)", INT, as_array(value))


@builtin("size|cardinality(col)", nulls=Nulls.IF_ANY)
def size(value: Value) -> Value:
    count = array_size(entries(value) if isinstance(value.type, MapType) else value)
    return count if MODE.get().ansi else fill("coalesce($0, -1)", INT, count)


@builtin("map_keys(col)", nulls=Nulls.IF_ANY)
def map_keys(value: Value) -> Value:
    return fill("map_keys($0)", ArrayType(map_type(as_map(value)).keyType), as_map(value))


@builtin("map_values(col)", nulls=Nulls.IF_ANY)
def map_values(value: Value) -> Value:
    return fill("map_values($0)", ArrayType(map_type(as_map(value)).valueType), as_map(value))


@builtin("map_contains_key(col, value: lit)")
def map_contains_key(value: Value, key: Value) -> Value:
    return BUILTINS["array_contains"].rule(map_keys(cast(value, map_type(value))), key)


declare("element_at(col, extraction: lit)", partial(_element_at, _OUT_OF_RANGE))
declare("try_element_at(col, extraction)", partial(_element_at, "NULL"))
declare("map_entries(col)", lambda value: entries(as_map(value)), nulls=Nulls.IF_ANY)
