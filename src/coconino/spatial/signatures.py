"""The annotations from which a function's SQL signature is read.

A native function takes a `Call` and then one row's values. A library function takes whole batches, without the rows
in which an argument is NULL, unless that argument is annotated `| None`. In both, a plain `float`, `int`, `bool` or
`str` is a double, int, boolean or string; for a library function it is also one value for the whole batch, as Shapely
needs its options to be. `values` says what a batch of each type looks like.
"""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import numpy as np
import pyarrow as pa

from coconino.native.call import Span, Spans
from coconino.types import (
    ArrayType,
    BinaryType,
    BooleanType,
    Box2DType,
    Box3DType,
    DataType,
    DoubleType,
    GeographyType,
    GeometryType,
    IntegerType,
    LongType,
    StringType,
)

Geometry = Annotated[Span, GeometryType()]
Binary = Annotated[Span, BinaryType()]
Text = Annotated[Span, StringType()]
Geography = Annotated[Span, GeographyType()]
Long = Annotated[int, LongType()]
GeometryList = Annotated[Spans, ArrayType(GeometryType())]

Geometries = Annotated[np.ndarray, GeometryType()]
Geographies = Annotated[np.ndarray, GeographyType()]
Boxes2D = Annotated[np.ndarray, Box2DType()]
Boxes3D = Annotated[np.ndarray, Box3DType()]
Longs = Annotated[np.ndarray, LongType()]
Doubles = Annotated[np.ndarray, DoubleType()]
Integers = Annotated[np.ndarray, IntegerType()]
Booleans = Annotated[np.ndarray, BooleanType()]
Texts = Annotated[np.ndarray, StringType()]
GeometryLists = Annotated[np.ndarray, ArrayType(GeometryType())]
LongLists = Annotated[np.ndarray, ArrayType(LongType())]
TextLists = Annotated[np.ndarray, ArrayType(StringType())]

# A batch as it is stored, for a library function that needs no Shapely objects. It sets its result's SRID itself.
StoredGeometries = Annotated[pa.Array, GeometryType()]
StoredGeographies = Annotated[pa.Array, GeographyType()]
StoredTexts = Annotated[pa.Array, StringType()]
STORED = (StoredGeometries, StoredGeographies, StoredTexts)

PLAIN: dict[Any, DataType] = {float: DoubleType(), int: IntegerType(), bool: BooleanType(), str: StringType()}


def without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (member for member in get_args(annotation) if member is not NoneType)
    return annotation


def sql_type(annotation: Any) -> DataType:
    annotation = without_none(annotation)
    return PLAIN.get(annotation) or get_args(annotation)[1]


def accepted_type(annotation: Any) -> DataType:
    """A parameter's type. Whole numbers are widened, because engines do not narrow them implicitly."""
    data_type = sql_type(annotation)
    return LongType() if isinstance(data_type, IntegerType) else data_type
