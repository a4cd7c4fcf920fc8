"""The one schema of several Parquet files, in Spark's types."""

from collections.abc import Sequence

import pyarrow as pa

from coconino import types
from coconino.engines.duckdb.local import stored_type
from coconino.errors import AnalysisException
from coconino.io.parquet_files import Footer

# Unsigned numbers take the next wider type. Parquet has no durations: it stores the count alone.
_BY_NAME: dict[str, types.DataType] = {
    name: kind
    for kind, names in {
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


def _spark_type(kind: pa.DataType) -> types.DataType:
    if isinstance(kind, pa.UuidType):
        return types.StringType()
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_dictionary(kind):
        return _spark_type(kind.value_type)
    if pa.types.is_struct(kind):
        return types.StructType([types.StructField(each.name, _spark_type(each.type)) for each in kind])
    if pa.types.is_map(kind):
        return types.MapType(_spark_type(kind.key_type), _spark_type(kind.item_type))
    if pa.types.is_nested(kind):
        return types.ArrayType(_spark_type(kind.value_type))
    if pa.types.is_timestamp(kind):
        return types.TimestampType() if kind.tz else types.TimestampNTZType()
    if pa.types.is_decimal(kind):
        return types.DecimalType(kind.precision, kind.scale)
    return _BY_NAME[str(kind).partition("[")[0]]


def _own_types(footer: Footer, as_geometry: bool) -> dict[str, types.DataType]:
    if len({name.lower() for name in footer.fields}) < len(footer.fields):
        raise AnalysisException(f"{footer.name} has columns whose names differ only in case.")
    spatial = {
        name: types.GeometryType() if column.edges == "planar" else types.GeographyType()
        for name, column in (footer.geometries.items() if as_geometry else ())
    }
    return {name: spatial.get(name) or _spark_type(kind) for name, kind in footer.fields.items()}


def _wider(first: types.DataType, second: types.DataType) -> types.DataType | None:
    if first == second or types.NullType() in (first, second):
        return second if first == types.NullType() else first
    if any(isinstance(each, types.SpatialType) for each in (first, second)):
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
        for name, kind in _own_types(footer, as_geometry).items():
            known, first = found.get(name.lower(), (types.StructField(name, kind), footer))
            if (wider := _wider(known.dataType, kind)) is None:
                raise AnalysisException(
                    f"The column {name} is {known.dataType.simpleString()} in {first.name}, and "
                    f"{kind.simpleString()} in {footer.name}. Read the files apart, or give a schema."
                )
            found[name.lower()] = types.StructField(known.name, wider), first
    return types.StructType([field for field, _ in found.values()])
