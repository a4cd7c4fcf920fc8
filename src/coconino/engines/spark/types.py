"""Convert between our types and Spark's. Each declared spatial type is a Python UDT over its bytes."""

from typing import Any, ClassVar

import pyarrow as pa
from pyspark.sql import types as spark

from coconino import types
from coconino.crs.srids import register_definitions
from coconino.formats.parquet.notes import DEFINITIONS_KEY
from coconino.native.arrow import storage_type
from coconino.spatial.spatial_types import SPATIAL_TYPES


class SpatialUDT(spark.UserDefinedType):
    """The base of the spatial types on Spark.

    A UDF sees only the storage of a UDT, so all but geometry are a struct whose one field names the type.
    """

    data_type: ClassVar[types.DataType]

    @classmethod
    def sqlType(cls) -> Any:
        return spark.StructType().add(cls.typeName(), spark.BinaryType())

    @classmethod
    def module(cls) -> str:
        return __name__

    @classmethod
    def typeName(cls) -> str:
        return cls.data_type.typeName()

    def simpleString(self) -> str:
        return self.typeName()

    def serialize(self, value: Any) -> Any:
        return (SPATIAL_TYPES[self.data_type].to_checked_bytes(value),)

    def deserialize(self, stored: Any) -> Any:
        return SPATIAL_TYPES[self.data_type].from_bytes(bytes(stored[0]))


class GeometryUDT(SpatialUDT):
    """A geometry is bare bytes, as in GeoParquet."""

    data_type = types.GeometryType()

    @classmethod
    def sqlType(cls) -> Any:
        return spark.BinaryType()

    def serialize(self, value: Any) -> Any:
        return super().serialize(value)[0]

    def deserialize(self, stored: Any) -> Any:
        return super().deserialize((stored,))


def _udt_class(data_type: types.DataType) -> type[SpatialUDT]:
    if data_type == GeometryUDT.data_type:
        return GeometryUDT
    name = f"{type(data_type).__name__.removesuffix('Type')}UDT"
    return type(name, (SpatialUDT,), {"data_type": data_type, "__module__": __name__})


_UDTS = {data_type: _udt_class(data_type) for data_type in SPATIAL_TYPES}
# Users' Parquet files name these classes, such as GeographyUDT and Box2DUDT, and Spark looks for them in this module.
globals().update({udt.__name__: udt for udt in _UDTS.values()})


def let_spark_infer_spatial_types() -> None:
    for data_type, declaration in SPATIAL_TYPES.items():
        declaration.python_class.__UDT__ = _UDTS[data_type]()  # type: ignore[attr-defined]


def to_spark(data_type: types.DataType) -> Any:
    if data_type in _UDTS:
        return _UDTS[data_type]()
    if isinstance(data_type, types.ArrayType):
        return spark.ArrayType(to_spark(data_type.elementType))
    if isinstance(data_type, types.MapType):
        return spark.MapType(to_spark(data_type.keyType), to_spark(data_type.valueType))
    if isinstance(data_type, types.StructType):
        return spark.StructType(
            [spark.StructField(each.name, to_spark(each.dataType), each.nullable) for each in data_type]
        )
    return getattr(spark, type(data_type).__name__)(**vars(data_type))


def from_spark(spark_type: Any) -> types.DataType | None:
    """Our type for one of Spark's. None if it is, or holds, a type that only Spark has."""
    if isinstance(spark_type, SpatialUDT):
        return spark_type.data_type
    if isinstance(spark_type, spark.ArrayType):
        member = from_spark(spark_type.elementType)
        return None if member is None else types.ArrayType(member)
    if isinstance(spark_type, spark.MapType):
        key, value = from_spark(spark_type.keyType), from_spark(spark_type.valueType)
        return None if key is None or value is None else types.MapType(key, value)
    if isinstance(spark_type, spark.StructType):
        struct = types.StructType()
        for field in spark_type:
            if (member := from_spark(field.dataType)) is None:
                return None
            struct.add(field.name, member)
        return struct
    if isinstance(spark_type, spark.DecimalType):
        return types.DecimalType(spark_type.precision, spark_type.scale)
    ours = getattr(types, type(spark_type).__name__, None)
    if ours is None or isinstance(spark_type, spark.UserDefinedType):
        return None
    return ours(spark_type.startField, spark_type.endField) if issubclass(ours, types.AnsiIntervalType) else ours()


def has_spatial(data_type: Any) -> bool:
    if isinstance(data_type, spark.StructType):
        return any(has_spatial(each.dataType) for each in data_type)
    inner = [getattr(data_type, name) for name in ("elementType", "keyType", "valueType") if hasattr(data_type, name)]
    return isinstance(data_type, SpatialUDT) or any(map(has_spatial, inner))


def learn_definitions(schema: Any) -> None:
    """Make known the derived SRIDs whose definitions were stored with a table of Spark's own writer."""
    for field in schema:
        register_definitions(field.metadata.get(DEFINITIONS_KEY, {}))


def as_stored(array: pa.Array, data_type: types.DataType) -> pa.Array:
    """A function's result in the Arrow type that Spark expects for it."""
    mask = array.is_null() if array.null_count else None
    if isinstance(data_type, types.StructType):
        members = [as_stored(member, each.dataType) for member, each in zip(array.flatten(), data_type)]
        return pa.StructArray.from_arrays(members, data_type.names, mask=mask)
    if isinstance(data_type, types.ArrayType):
        array = pa.concat_arrays([array]) if array.offset else array
        return pa.ListArray.from_arrays(
            array.offsets.cast(pa.int32()), as_stored(array.values, data_type.elementType), mask=mask
        )
    if storage_type(data_type) in (pa.large_binary(), pa.large_string()):
        array = array.cast(pa.string() if data_type == types.StringType() else pa.binary())
    if data_type in _UDTS and data_type != types.GeometryType():
        return pa.StructArray.from_arrays([array], [data_type.typeName()], mask=mask)
    return array
