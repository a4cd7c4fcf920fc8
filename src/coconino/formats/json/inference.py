"""Spark's inference of JSON's types, from the structures that DuckDB's `json_structure` reports."""

from collections.abc import Iterator, Mapping
from typing import Any

from coconino import types
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_name, quote_text

Shape = Any  # a dict of members, a list of one element, the name of a simple type, or None if only nulls were seen
_SIMPLE = {"NULL": None, "UBIGINT": "BIGINT", "HUGEINT": "BIGINT", "JSON": "VARCHAR"}
_TYPES = {"BIGINT": types.LongType(), "DOUBLE": types.DoubleType(), "BOOLEAN": types.BooleanType()}


def shape_of(structure: Any, is_in_array: bool = False) -> Shape:
    """The shape that DuckDB's `json_structure` describes.

    DuckDB says JSON both for an empty object and for an array's members that disagree.
    """
    if isinstance(structure, dict):
        return {name: shape_of(each, is_in_array) for name, each in structure.items()}
    if isinstance(structure, list):
        return [shape_of(structure[0], True)]
    return {} if structure == "JSON" and not is_in_array else _SIMPLE.get(structure, structure)


def widened(a: Shape, b: Shape) -> Shape:
    """Values that disagree are kept as text. `a` may be changed."""
    if a is None or b is None:
        return b if a is None else a
    if isinstance(a, dict) and isinstance(b, dict):
        for name, each in b.items():
            a[name] = widened(a.get(name), each)
        return a
    if isinstance(a, list) and isinstance(b, list):
        return [widened(a[0], b[0])]
    if a == b:
        return a
    if (a, b) in (("BIGINT", "DOUBLE"), ("DOUBLE", "BIGINT")):
        return "DOUBLE"
    return "VARCHAR"


def member_names(shape: Shape) -> Iterator[list[str]]:
    """The names in each object, at any depth."""
    if isinstance(shape, dict):
        yield list(shape)
        for each in shape.values():
            yield from member_names(each)
    elif isinstance(shape, list):
        for each in shape:
            yield from member_names(each)


def renamed(shape: Shape, names: Mapping[str, str]) -> Shape:
    if isinstance(shape, dict):
        return {names.get(name, name): renamed(each, names) for name, each in shape.items()}
    return [renamed(shape[0], names)] if isinstance(shape, list) else shape


def _is_geometry(shape: Shape, owner: Mapping[str, Shape]) -> bool:
    """In a feature, anything of that name has to be one. Among properties, only what looks like one is."""
    if isinstance(shape, dict) and "type" in shape and shape.keys() & {"coordinates", "geometries"}:
        return True
    return "properties" in owner or "attributes" in owner or (shape is None and "type" in owner)


def inferred(shape: Shape, has_geometry: bool, is_all_text: bool) -> types.DataType:
    """As in Spark, members are in alphabetical order, and empty objects are left out."""
    if isinstance(shape, list):
        return types.ArrayType(inferred(shape[0], has_geometry, is_all_text))
    if not isinstance(shape, dict) or not shape:
        return types.StringType() if is_all_text or not shape else _TYPES.get(shape, types.StringType())
    fields = [
        types.StructField(name, types.GeometryType())
        if has_geometry and name == "geometry" and _is_geometry(each, shape)
        else types.StructField(name, inferred(each, has_geometry, is_all_text))
        for name, each in sorted(shape.items())
        if each != {}
    ]
    return types.StructType(fields) if fields else types.StringType()


def misfit(shape: Shape, data_type: types.DataType, path: str) -> str | None:
    """Why values of that shape cannot all be of a declared type. DuckDB would make them NULL, or round them."""
    if shape is None or isinstance(data_type, (types.StringType, types.GeometryType)):
        return None
    if isinstance(shape, dict) and isinstance(data_type, (types.StructType, types.MapType)):
        wanted = (
            dict.fromkeys(shape, data_type.valueType) if isinstance(data_type, types.MapType) else _members(data_type)
        )
        spelt = {name.lower(): name for name in shape}
        for name in wanted.keys() - shape.keys():
            if name.lower() in spelt:
                return f"{name} is spelt {spelt[name.lower()]} in the file"
        causes = (misfit(shape.get(name), each, f"{path}.{name}".lstrip(".")) for name, each in wanted.items())
        return next(filter(None, causes), None)
    if isinstance(shape, list) and isinstance(data_type, types.ArrayType):
        return misfit(shape[0], data_type.elementType, path)
    is_fraction = isinstance(data_type, (types.DoubleType, types.FloatType, types.DecimalType))
    fits = {
        "BIGINT": isinstance(data_type, types.NumericType),
        "DOUBLE": is_fraction,
        "BOOLEAN": data_type == types.BooleanType(),
        "VARCHAR": isinstance(data_type, (types.DateType, types.TimestampType, types.TimestampNTZType)),
    }
    return (
        None if isinstance(shape, str) and fits[shape] else f"{path} has values that are not {data_type.simpleString()}"
    )


def _members(data_type: types.StructType) -> dict[str, types.DataType]:
    return {each.name: each.dataType for each in data_type}


def with_leaves(data_type: types.DataType, is_loose: bool) -> types.DataType:
    """Geometries are read as text. Loosely, so is all that may not fit its type, for a cast to check."""
    if isinstance(data_type, types.StructType):
        return types.StructType(
            [types.StructField(each.name, with_leaves(each.dataType, is_loose)) for each in data_type]
        )
    if isinstance(data_type, types.ArrayType):
        return types.ArrayType(with_leaves(data_type.elementType, is_loose))
    if isinstance(data_type, types.MapType):
        return types.MapType(data_type.keyType, with_leaves(data_type.valueType, is_loose))
    is_kept = data_type in (types.DoubleType(), types.BooleanType()) if is_loose else data_type != types.GeometryType()
    return data_type if is_kept else types.StringType()


def fitted_sql(value: str, data_type: types.DataType, depth: int = 0) -> str:
    """A loosely read value in its type, with NULL for what does not fit. DuckDB's cast would round a fraction."""
    if isinstance(data_type, types.StructType):
        members = (
            f"{quote_text(each.name)}: {fitted_sql(f'{value}.{quote_name(each.name)}', each.dataType, depth)}"
            for each in data_type
        )
        return f"CASE WHEN {value} IS NOT NULL THEN {{{', '.join(members)}}} END"
    if isinstance(data_type, types.ArrayType):
        member = f"member{depth}"
        return f"list_transform({value}, lambda {member}: {fitted_sql(member, data_type.elementType, depth + 1)})"
    converted = f"TRY_CAST({value} AS {type_sql(data_type)})"
    if isinstance(data_type, (types.ByteType, types.ShortType, types.IntegerType, types.LongType)):
        return f"CASE WHEN NOT contains({value}, '.') THEN {converted} END"
    return converted


def structure_for(data_type: types.DataType) -> Any:
    """What `from_json` takes."""
    if isinstance(data_type, types.StructType):
        return {each.name: structure_for(each.dataType) for each in data_type}
    return [structure_for(data_type.elementType)] if isinstance(data_type, types.ArrayType) else type_sql(data_type)
