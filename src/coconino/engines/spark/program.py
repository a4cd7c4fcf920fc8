"""A whole spatial expression, as executors evaluate it over one batch: so it crosses into Python once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coconino import types
from coconino.engines.spark.shipping import Parcel
from coconino.errors import AnalysisException, ExecutionError
from coconino.join.index import Keys
from coconino.native.arrow import from_numpy
from coconino.spatial import FUNCTIONS
from coconino.spatial.evaluation import evaluate
from coconino.spatial.overloads import UntypedBytes, accepts, choose
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.spatial.values import arrow_type, bitmap, to_arrow
from coconino.types import DataType

_SPATIAL_FIELDS = {data_type.typeName(): data_type for data_type in SPATIAL_TYPES if data_type != types.GeometryType()}


class Value(NamedTuple):
    """A batch of values with their type."""

    array: pa.Array  # one row, if it is a constant
    data_type: DataType


def _call(name: str, *arguments: Value, rows: int) -> Value:
    overload = choose(FUNCTIONS[name.lower()], [each.data_type for each in arguments])
    arrays = [converted(each, wanted) for each, wanted in zip(arguments, overload.types)]
    if not overload.volatile and all(len(array) == 1 for array in arrays):
        rows = 1
    return Value(evaluate(overload, arrays, rows), overload.result)


def _with_members(lists: pa.Array, members: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(lists.offsets.cast(pa.int64()), members, mask=lists.is_null())


def converted(value: Value, wanted: DataType) -> pa.Array:
    array, given = value
    if given == types.NullType():
        return pa.nulls(len(array), arrow_type(wanted))
    if isinstance(given, types.ArrayType) and isinstance(wanted, types.ArrayType) and given != wanted:
        return _with_members(array, converted(Value(array.values, given.elementType), wanted.elementType))
    if isinstance(given, UntypedBytes) and wanted == types.GeometryType():
        return _call("ST_GeomFromWKB", Value(array, types.BinaryType()), rows=len(array)).array
    if array.type == arrow_type(wanted):
        return array
    if not isinstance(wanted, (types.NumericType, types.BooleanType)):
        return array.cast(arrow_type(wanted))
    try:
        # Decimals go through text, because Arrow's own cast is not correctly rounded.
        text = pa.types.is_decimal(array.type) or given == types.StringType()
        return (pc.utf8_trim_whitespace(array.cast(pa.string())) if text else array).cast(arrow_type(wanted), safe=text)
    except pa.ArrowInvalid as error:
        raise ExecutionError(str(error)) from None


def _from_spark_geometry(array: pa.Array) -> Value:
    srids, wkb = array.flatten()
    shapes = _call("ST_GeomFromWKB", Value(wkb, types.BinaryType()), rows=len(array))
    labelled = _call("ST_SetSRID", shapes, Value(srids, types.LongType()), rows=len(array))
    is_geography = b"geography" in (array.type.field("wkb").metadata or {})
    return labelled._replace(data_type=types.GeographyType()) if is_geography else labelled


def _received(array: pa.Array) -> Value:
    array_type = array.type
    if pa.types.is_list(array_type) or pa.types.is_large_list(array_type):
        array = pa.concat_arrays([array]) if array.offset else array
        members = _received(array.values)
        return Value(_with_members(array, members.array), types.ArrayType(members.data_type))
    if pa.types.is_struct(array_type) and array_type.names == ["srid", "wkb"]:
        return _from_spark_geometry(array)
    if pa.types.is_struct(array_type) and len(array_type) == 1 and array_type.names[0] in _SPATIAL_FIELDS:
        return Value(array.flatten()[0], _SPATIAL_FIELDS[array_type.names[0]])
    if pa.types.is_binary(array_type) or pa.types.is_large_binary(array_type):
        return Value(array, UntypedBytes())
    for test, ours in (
        (pa.types.is_null, types.NullType),
        (pa.types.is_boolean, types.BooleanType),
        (pa.types.is_integer, types.LongType),
        (lambda array_type: pa.types.is_floating(array_type) or pa.types.is_decimal(array_type), types.DoubleType),
        (lambda array_type: pa.types.is_string(array_type) or pa.types.is_large_string(array_type), types.StringType),
    ):
        if test(array_type):
            return Value(array, ours())
    raise AnalysisException(f"A spatial function cannot take a value of type {array_type}.")


def repeated(array: pa.Array, rows: int) -> pa.Array:
    return array if len(array) == rows else array.take(from_numpy(np.zeros(rows, np.int64)))


@dataclass(frozen=True)
class Input:
    """One of the UDF's arguments."""

    position: int

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        return _received(batch[self.position])


@dataclass(frozen=True)
class Constant:
    """A literal."""

    value: Any
    data_type: DataType

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        if self.value is None:
            return Value(pa.nulls(1, arrow_type(self.data_type)), self.data_type)
        stored_as = types.BinaryType() if isinstance(self.data_type, types.SpatialType) else self.data_type
        return Value(to_arrow([self.value], stored_as), self.data_type)


@dataclass(frozen=True)
class Apply:
    """A call of a spatial function."""

    name: str
    arguments: tuple["Node", ...]

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        return _call(self.name, *(each.run(batch, rows) for each in self.arguments), rows=rows)


@dataclass(frozen=True)
class Arithmetic:
    """An operation on doubles between two spatial calls, which would otherwise be a trip back to the JVM."""

    name: str
    arguments: tuple["Node", ...]

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        operands = [repeated(converted(each.run(batch, rows), types.DoubleType()), rows) for each in self.arguments]
        return Value(pc.call_function(self.name, operands), types.DoubleType())


@dataclass(frozen=True)
class MakeArray:
    """An array of its members' values."""

    members: tuple["Node", ...]

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        values = [each.run(batch, rows) for each in self.members]
        data_types = [each.data_type for each in values if each.data_type not in (types.NullType(), UntypedBytes())]
        data_type = data_types[0] if data_types else types.GeometryType()
        if not all(accepts(data_type, each.data_type) for each in values):
            raise AnalysisException("The members of an array must have one type.")
        stacked = pa.concat_arrays([repeated(converted(each, data_type), rows) for each in values])
        members = stacked.take(from_numpy(np.arange(len(stacked)).reshape(len(values), rows).T.ravel()))
        offsets = from_numpy(np.arange(rows + 1) * len(values))
        return Value(pa.LargeListArray.from_arrays(offsets, members), types.ArrayType(data_type))


@dataclass(frozen=True)
class Guarded:
    """A branch of a CASE.

    Spark runs a UDF for every row, even under CASE. This one gives NULL where the branch is not taken.
    """

    guard: Input
    body: "Node"

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        taken = pc.fill_null(batch[self.guard.position].cast(pa.bool_()), False)
        flags = taken.to_numpy(zero_copy_only=False)
        if not flags.any():
            return Value(pa.nulls(rows), types.NullType())
        array, data_type = self.body.run([each.filter(taken) for each in batch], int(flags.sum()))
        positions = from_numpy((np.cumsum(flags) - 1).clip(0, len(array) - 1), bitmap(flags))
        return Value(array.take(positions), data_type)


@dataclass(frozen=True)
class Probe:
    """A search of a broadcast join's index."""

    index: Parcel
    geometry: "Node"
    radius: "Node"

    def run(self, batch: Sequence[pa.Array], rows: int) -> Value:
        return Value(self.index.open().probe(keys_of(self.geometry, self.radius, batch, rows)), PROBE_RESULT)


Node = Input | Constant | Apply | Arithmetic | MakeArray | Guarded | Probe
PROBE_RESULT = types.ArrayType(types.LongType())


def result_of(program: Node, data_type: DataType, batch: Sequence[pa.Array], rows: int) -> pa.Array:
    """A program's value for each row, which must have the type that Spark was promised."""
    value = program.run(batch, rows)
    if not accepts(data_type, value.data_type):
        raise AnalysisException(
            f"A spatial function gave {value.data_type.simpleString()} "
            f"where {data_type.simpleString()} was expected, because "
            "the type of its argument was not known in advance. Call it in sql(), on a column of a view."
        )
    return repeated(converted(value, data_type), rows)


def keys_of(geometry: Node, radius: Node | None, batch: Sequence[pa.Array], rows: int) -> Keys:
    radii = None if radius is None else result_of(radius, types.DoubleType(), batch, rows)
    return Keys(result_of(geometry, types.GeometryType(), batch, rows), radii)


def positions_read(node: object) -> set[int]:
    if isinstance(node, Input):
        return {node.position}
    if not isinstance(node, (tuple, Node)):
        return set()
    parts = node if isinstance(node, tuple) else vars(node).values()
    return {position for part in parts for position in positions_read(part)}
