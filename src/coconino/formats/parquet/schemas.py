"""The one schema of several Parquet files, in Spark's types."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from coconino import types
from coconino.errors import AnalysisException
from coconino.formats.nested import KEY, MEMBER, FieldPath
from coconino.formats.parquet.files import Footer
from coconino.formats.python_rows import stored_type
from coconino.spatial.values import to_arrow
from coconino.storage.partitions import partition_columns

# Unsigned numbers take the next wider type. Parquet has no durations: it stores the count alone.
_BY_NAME: dict[str, types.DataType] = {
    name: data_type
    for data_type, names in {
        types.NullType(): "null",
        types.BooleanType(): "bool",
        types.ByteType(): "int8",
        types.ShortType(): "int16 uint8",
        types.IntegerType(): "int32 uint16",
        types.LongType(): "int64 uint32 duration",
        types.DecimalType(20, 0): "uint64",
        types.FloatType(): "float halffloat",
        types.DoubleType(): "double",
        types.StringType(): "string large_string string_view",
        types.BinaryType(): "binary large_binary binary_view fixed_size_binary",
        types.DateType(): "date32 date64",
        types.TimeType(): "time32 time64",
    }.items()
    for name in names.split()
}


# The types whose text in a folder's name means the same in any session. That of a timestamp depends on the time zone.
_IN_FOLDERS = {
    data_type.simpleString(): data_type
    for data_type in (*_BY_NAME.values(), types.TimestampNTZType())
    if not isinstance(data_type, (types.NullType, types.BinaryType, types.TimeType))
}


def _spark_type(
    arrow_type: pa.DataType, field_path: FieldPath = (), geometries: Collection[FieldPath] = ()
) -> types.DataType:
    """The Spark type for an Arrow type that is at `field_path` in its table.

    `geometries` says which paths have those.
    """

    def below(member: pa.DataType, step: str) -> types.DataType:
        return _spark_type(member, (*field_path, step), geometries)

    if field_path in geometries:
        return types.GeometryType()
    if isinstance(arrow_type, pa.UuidType):
        return types.StringType()
    arrow_type = getattr(arrow_type, "storage_type", arrow_type)
    if pa.types.is_dictionary(arrow_type):
        return _spark_type(arrow_type.value_type)
    if pa.types.is_struct(arrow_type):
        return types.StructType([types.StructField(each.name, below(each.type, each.name)) for each in arrow_type])
    if pa.types.is_map(arrow_type):
        return types.MapType(below(arrow_type.key_type, KEY), below(arrow_type.item_type, MEMBER))
    if pa.types.is_nested(arrow_type):
        return types.ArrayType(below(arrow_type.value_type, MEMBER))
    if pa.types.is_timestamp(arrow_type):
        return types.TimestampType() if arrow_type.tz else types.TimestampNTZType()
    if pa.types.is_decimal(arrow_type):
        return types.DecimalType(arrow_type.precision, arrow_type.scale)
    return _BY_NAME[str(arrow_type).partition("[")[0]]


def column_types(footer: Footer, as_geometry: bool) -> dict[str, types.DataType]:
    if len({name.lower() for name in footer.fields}) < len(footer.fields):
        raise AnalysisException(f"{footer.name} has columns whose names differ only in case.")
    stated: dict[str, types.DataType] = {
        name: types.GeometryType() if column.edges == "planar" else types.GeographyType()
        for name, column in (footer.geometries.items() if as_geometry else ())
    }
    stated |= dict.fromkeys(footer.intervals, types.DayTimeIntervalType())
    nested = footer.nested if as_geometry else {}
    return {
        name: stated.get(name) or _spark_type(data_type, (name,), nested) for name, data_type in footer.fields.items()
    }


def partition_types(footer: Footer) -> dict[str, types.DataType]:
    """The types that the columns in the names of folders had when the file was written."""
    found: dict[str, types.DataType] = {}
    for name, text in footer.notes.partitions:
        if digits := re.fullmatch(r"decimal\((\d\d?),(\d\d?)\)", text):
            found[name] = types.DecimalType(int(digits[1]), int(digits[2]))
        elif text in _IN_FOLDERS:
            found[name] = _IN_FOLDERS[text]
    return found


def restored_partitions(footers: Sequence[Footer]) -> dict[str, tuple[types.DataType, list[Any]]]:
    """Each partition column's type and its value in each file. The type is inferred unless all files note one."""
    found = partition_columns([each.file for each in footers])
    noted = list(map(partition_types, footers))
    for name in found:
        if len(data_types := {each.get(name) for each in noted}) == 1 and (data_type := data_types.pop()) is not None:
            texts = [each.file.partition.get(name) for each in footers]
            try:
                found[name] = data_type, _parsed(texts, data_type)
            except (ValueError, ArithmeticError):  # a folder has been renamed
                continue
    return found


def _parsed(texts: list[str | None], data_type: types.DataType) -> list[Any]:
    return to_arrow(texts, types.StringType()).cast(stored_type(data_type)).to_pylist()


def _wider(first: types.DataType, second: types.DataType) -> types.DataType | None:
    if first == second or types.NullType() in (first, second):
        return second if first == types.NullType() else first
    if any(types.has_spatial(each) or each == types.DayTimeIntervalType() for each in (first, second)):
        return None
    try:
        both = [pa.schema([("value", stored_type(each))]) for each in (first, second)]
        return _spark_type(pa.unify_schemas(both, promote_options="permissive")[0].type)
    except pa.ArrowException:
        return None


def merged_schema(footers: Sequence[Footer], as_geometry: bool) -> types.StructType:
    """Every column of every file, in a type that holds its values in all of them. Names match in any case."""
    found: dict[str, tuple[types.StructField, Footer]] = {}
    for footer in footers:
        for name, data_type in column_types(footer, as_geometry).items():
            known, first = found.get(name.lower(), (types.StructField(name, data_type), footer))
            if (wider := _wider(known.dataType, data_type)) is None:
                raise AnalysisException(
                    f"The column {name} is {known.dataType.simpleString()} in {first.name}, and "
                    f"{data_type.simpleString()} in {footer.name}. Read the files apart, or give a schema."
                )
            found[name.lower()] = types.StructField(known.name, wider), first
    return types.StructType([field for field, _ in found.values()])
