"""How Spark sorts and groups values, where DuckDB does so otherwise."""

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import entries
from coconino.sql.builtins.values import BOOLEAN, FLOATS, Value, each_of, fill, members, struct, type_sql, using
from coconino.types import ArrayType, DataType, MapType, StructType


def _leaves(kind: DataType) -> list[DataType]:
    """The types within arrays and structs."""
    if isinstance(kind, StructType):
        return [leaf for field in kind for leaf in _leaves(field.dataType)]
    return _leaves(kind.elementType) if isinstance(kind, ArrayType) else [kind]


def has_map(kind: DataType) -> bool:
    return any(isinstance(leaf, MapType) for leaf in _leaves(kind))


def require_order(kind: DataType) -> None:
    if has_map(kind):
        raise AnalysisException(f"Values of {kind.simpleString()} cannot be compared or sorted. Use map_entries.")


def is_nested(kind: DataType) -> bool:
    return isinstance(kind, (ArrayType, StructType))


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


def needs_normalising(kind: DataType) -> bool:
    return any(leaf in FLOATS or isinstance(leaf, MapType) for leaf in _leaves(kind))


def normalised(value: Value) -> Value:
    """The one value that stands for a group: zero has no sign, and a map's entries are sorted."""
    kind = value.type

    def of_row(row: Value) -> Value:
        fields = struct({name: normalised(member) for name, member in members(row).items()})
        return Value(f"(CASE WHEN {row.sql} IS NOT NULL THEN {fields.sql} END)", kind)

    if not needs_normalising(kind):
        return value
    if isinstance(kind, MapType):
        return fill("map_from_entries(list_sort($0))", kind, normalised(entries(value)))
    if isinstance(kind, ArrayType):
        return each_of(value, normalised)
    return (
        using(value, of_row) if isinstance(kind, StructType) else fill(f"$0 + CAST(0 AS {type_sql(kind)})", kind, value)
    )
