"""The declarations of geometry, geography and the two box types."""

import dataclasses
import struct
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import shapely

from coconino import types
from coconino.geometry.codecs.number_text import box_text
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.spatial_types import TypeDeclaration, declare_type
from coconino.spatial.values import objects, to_arrow


class _Shapes(TypeDeclaration):
    """A value is little-endian EWKB, and a batch is an object array of Shapely objects."""

    def shape(self, value: Any) -> Any:
        """The Shapely object in a user's value."""
        return value

    def from_bytes(self, stored: bytes) -> Any:
        return self.batch_from_bytes(stored)

    def to_bytes(self, value: Any) -> bytes:
        return shapely.to_wkb(self.shape(value), byte_order=1, include_srid=True)

    def to_text(self, value: Any) -> str:
        return str(kernel_of("ST_AsText")(self._column_of(value))[0].as_py())

    def batch_from_bytes(self, stored: Any) -> Any:
        with np.errstate(invalid="ignore"):  # a coordinate may be NaN
            return shapely.from_wkb(stored)

    def batch_to_bytes(self, batch: Any) -> Sequence[bytes | None]:
        return shapely.to_wkb(objects(batch), byte_order=1, include_srid=True, flavor="extended")

    def checked(self, stored: pa.Array) -> pa.Array:
        """Shapely can hold an empty ring, or collections nested without limit, and a geometry value cannot."""
        return kernel_of("ST_GeomFromWKB")(stored)

    def to_checked_bytes(self, value: Any) -> bytes:
        shape = self.shape(value)
        has_holes = isinstance(shape, shapely.Polygon) and len(shape.interiors) > 0
        if has_holes or isinstance(shape, (shapely.MultiPolygon, shapely.GeometryCollection)):
            return self.checked(self._column_of(value))[0].as_py()
        return self.to_bytes(value)  # no other shape can fail the check, which is slow for one value

    def _column_of(self, value: Any) -> pa.Array:
        return to_arrow([self.to_bytes(value)], types.BinaryType())


@declare_type
class _Geometry(_Shapes):
    data_type = types.GeometryType()
    python_class = shapely.geometry.base.BaseGeometry


@declare_type
class _Geography(_Shapes):
    data_type = types.GeographyType()
    python_class = types.Geography

    def shape(self, value: Any) -> Any:
        return value.geometry if isinstance(value, types.Geography) else value

    def from_bytes(self, stored: bytes) -> Any:
        return types.Geography(super().from_bytes(stored))


class _Boxes(TypeDeclaration):
    """A value is the doubles of its class, in order. A batch has a row of doubles for each, and NaNs for a NULL."""

    ordinates: ClassVar[int]

    def from_bytes(self, stored: bytes) -> Any:
        return self.python_class(*struct.unpack(f"<{self.ordinates}d", stored))

    def to_bytes(self, value: Any) -> bytes:
        return np.array(dataclasses.astuple(value), np.float64).tobytes()

    def to_text(self, value: Any) -> str:
        return box_text(dataclasses.astuple(value))

    def batch_from_bytes(self, stored: np.ndarray) -> np.ndarray:
        missing = np.full(self.ordinates, np.nan).tobytes()
        return np.frombuffer(b"".join(each or missing for each in stored)).reshape(len(stored), self.ordinates)

    def batch_to_bytes(self, batch: Any) -> Sequence[bytes | None]:
        return [None if np.isnan(row).all() else row.tobytes() for row in np.asarray(batch, np.float64)]


@declare_type
class _Box2D(_Boxes):
    data_type = types.Box2DType()
    python_class = types.Box2D
    ordinates = 4


@declare_type
class _Box3D(_Boxes):
    data_type = types.Box3DType()
    python_class = types.Box3D
    ordinates = 6
