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
    """A UDF sees only the storage of a UDT, so all but geometry are a struct whose one field names the type."""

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


def to_spark(kind: types.DataType) -> Any:
    if kind in _UDTS:
        return _UDTS[kind]()
    if isinstance(kind, types.ArrayType):
        return spark.ArrayType(to_spark(kind.elementType))
    if isinstance(kind, types.MapType):
        return spark.MapType(to_spark(kind.keyType), to_spark(kind.valueType))
    if isinstance(kind, types.StructType):
        return spark.StructType([spark.StructField(each.name, to_spark(each.dataType), each.nullable) for each in kind])
    return getattr(spark, type(kind).__name__)(**vars(kind))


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


def has_spatial(kind: Any) -> bool:
    if isinstance(kind, spark.StructType):
        return any(has_spatial(each.dataType) for each in kind)
    inner = [getattr(kind, name) for name in ("elementType", "keyType", "valueType") if hasattr(kind, name)]
    return isinstance(kind, SpatialUDT) or any(map(has_spatial, inner))


def learn_definitions(schema: Any) -> None:
    """Make known the derived SRIDs whose definitions were stored with a table of Spark's own writer."""
    for field in schema:
        register_definitions(field.metadata.get(DEFINITIONS_KEY, {}))


def as_stored(array: pa.Array, kind: types.DataType) -> pa.Array:
    """A function's result in the Arrow type that Spark expects for it."""
    mask = array.is_null() if array.null_count else None
    if isinstance(kind, types.StructType):
        members = [as_stored(member, each.dataType) for member, each in zip(array.flatten(), kind)]
        return pa.StructArray.from_arrays(members, kind.names, mask=mask)
    if isinstance(kind, types.ArrayType):
        array = pa.concat_arrays([array]) if array.offset else array
        return pa.ListArray.from_arrays(
            array.offsets.cast(pa.int32()), as_stored(array.values, kind.elementType), mask=mask
        )
    if storage_type(kind) in (pa.large_binary(), pa.large_string()):
        array = array.cast(pa.string() if kind == types.StringType() else pa.binary())
    if kind in _UDTS and kind != types.GeometryType():
        return pa.StructArray.from_arrays([array], [kind.typeName()], mask=mask)
    return array
