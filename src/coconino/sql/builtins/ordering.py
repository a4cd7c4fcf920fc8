"""How Spark sorts and groups values, where DuckDB does so otherwise."""

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import entries
from coconino.sql.builtins.values import BOOLEAN, FLOATS, Value, each_of, fill, members, struct, type_sql, using
from coconino.types import ArrayType, DataType, MapType, StructType


def _leaves(data_type: DataType) -> list[DataType]:
    """The types within arrays and structs."""
    if isinstance(data_type, StructType):
        return [leaf for field in data_type for leaf in _leaves(field.dataType)]
    return _leaves(data_type.elementType) if isinstance(data_type, ArrayType) else [data_type]


def has_map(data_type: DataType) -> bool:
    return any(isinstance(leaf, MapType) for leaf in _leaves(data_type))


def require_order(data_type: DataType) -> None:
    if has_map(data_type):
        raise AnalysisException(f"Values of {data_type.simpleString()} cannot be compared or sorted. Use map_entries.")


def is_nested(data_type: DataType) -> bool:
    return isinstance(data_type, (ArrayType, StructType))


def sort_key(value: Value) -> Value:
    """A value that DuckDB sorts as Spark sorts this one: within an array or a struct, NULL comes first."""
    require_order(value.type)

    def flagged(member: Value) -> Value:
        return struct({"is_present": fill("$0 IS NOT NULL", BOOLEAN, member), "key": sort_key(member)})

    def of_row(row: Value) -> Value:
        keys = struct({name: flagged(member) for name, member in members(row).items()})
        return Value(f"(CASE WHEN {row.sql} IS NOT NULL THEN {keys.sql} END)", keys.type)

    if isinstance(value.type, ArrayType):
        return each_of(value, flagged)
    return using(value, of_row) if isinstance(value.type, StructType) else value


def needs_normalising(data_type: DataType) -> bool:
    return any(leaf in FLOATS or isinstance(leaf, MapType) for leaf in _leaves(data_type))


def normalised(value: Value) -> Value:
    """The one value that stands for a group: zero has no sign, and a map's entries are sorted."""
    data_type = value.type

    def of_row(row: Value) -> Value:
        fields = struct({name: normalised(member) for name, member in members(row).items()})
        return Value(f"(CASE WHEN {row.sql} IS NOT NULL THEN {fields.sql} END)", data_type)

    if not needs_normalising(data_type):
        return value
    if isinstance(data_type, MapType):
        return fill("map_from_entries(list_sort($0))", data_type, normalised(entries(value)))
    if isinstance(data_type, ArrayType):
        return each_of(value, normalised)
    if isinstance(data_type, StructType):
        return using(value, of_row)
    return fill(f"$0 + CAST(0 AS {type_sql(data_type)})", data_type, value)
