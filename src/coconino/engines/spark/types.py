"""Our types as Spark's. A spatial type is a Python UDT over its bytes."""

from typing import Any, ClassVar

import pyarrow as pa
import shapely
from pyspark.sql import types as spark

from coconino import types
from coconino.crs.srids import register_definitions
from coconino.formats.parquet.notes import DEFINITIONS_KEY
from coconino.native.arrow import storage_type
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.values import from_python, to_arrow, to_python


def _checked_bytes(value: Any) -> bytes:
    """Shapely can hold an empty ring, or collections nested without limit, and a geometry value cannot."""
    shape, stored = getattr(value, "geometry", value), from_python(value)
    has_holes = isinstance(shape, shapely.Polygon) and len(shape.interiors)
    if has_holes or isinstance(shape, (shapely.MultiPolygon, shapely.GeometryCollection)):
        return kernel_of("ST_GeomFromWKB")(to_arrow([stored], types.BinaryType()))[0].as_py()
    return stored


class SpatialUDT(spark.UserDefinedType):
    """A UDF sees only the storage of a UDT, so all but geometry are a struct whose one field names the type."""

    kind: ClassVar[types.DataType]

    @classmethod
    def sqlType(cls) -> Any:
        return spark.StructType().add(cls.kind.typeName(), spark.BinaryType())

    @classmethod
    def module(cls) -> str:
        return __name__

    @classmethod
    def typeName(cls) -> str:
        return cls.kind.typeName()

    def simpleString(self) -> str:
        return self.typeName()

    def serialize(self, value: Any) -> Any:
        return (_checked_bytes(value),)

    def deserialize(self, stored: Any) -> Any:
        return to_python(self.kind, bytes(stored[0]))


class GeometryUDT(SpatialUDT):
    kind = types.GeometryType()

    @classmethod
    def sqlType(cls) -> Any:
        return spark.BinaryType()

    def serialize(self, value: Any) -> Any:
        return _checked_bytes(value)

    def deserialize(self, stored: Any) -> Any:
        return to_python(self.kind, bytes(stored))


class GeographyUDT(SpatialUDT):
    kind = types.GeographyType()


class Box2DUDT(SpatialUDT):
    kind = types.Box2DType()


class Box3DUDT(SpatialUDT):
    kind = types.Box3DType()


_UDTS = {udt.kind: udt for udt in (GeometryUDT, GeographyUDT, Box2DUDT, Box3DUDT)}
_PLAIN = ("NullType", "BooleanType", "LongType", "DoubleType", "StringType", "BinaryType")


def let_spark_infer_spatial_types() -> None:
    classes = shapely.geometry.base.BaseGeometry, types.Geography, types.Box2D, types.Box3D
    for values, udt in zip(classes, _UDTS.values()):
        values.__UDT__ = udt()  # type: ignore[union-attr]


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


def from_spark(kind: Any) -> types.DataType | None:
    """As much of a type as choosing an overload needs. None stands for any that does not matter to it."""
    if isinstance(kind, SpatialUDT):
        return kind.kind
    if isinstance(kind, (spark.GeometryType, spark.GeographyType)):
        return getattr(types, type(kind).__name__)()
    if isinstance(kind, spark.ArrayType):
        return (member := from_spark(kind.elementType)) and types.ArrayType(member)
    if isinstance(kind, spark.StructType):
        known = [(each.name, from_spark(each.dataType)) for each in kind]
        return types.StructType([types.StructField(name, member) for name, member in known if member is not None])
    if isinstance(kind, spark.NumericType):
        return types.LongType() if isinstance(kind, spark.IntegralType) else types.DoubleType()
    return getattr(types, type(kind).__name__)() if type(kind).__name__ in _PLAIN else None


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
