"""GeoArrow's nested lists of coordinates, as WKB."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coconino.native.arrow import from_numpy

ENCODINGS = ("point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon")  # in WKB's order
_BYTES = pa.large_binary()


def _constant(value: bytes) -> pa.Scalar:
    return _rows_as_bytes(np.frombuffer(value, np.uint8).reshape(1, len(value)))[0]


def _rows_as_bytes(rows: np.ndarray) -> pa.Array:
    offsets = np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1] * rows.itemsize
    return pa.Array.from_buffers(_BYTES, len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(rows.tobytes())])


def _joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _constant(b""))


def _counted(lists: pa.Array, members: pa.Array) -> pa.Array:
    """For each list, its length and then its members' bytes."""
    lengths = np.nan_to_num(pc.list_value_length(lists).to_numpy(zero_copy_only=False)).astype("<u4")
    offsets = from_numpy(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))
    bodies = pc.binary_join(pa.LargeListArray.from_arrays(offsets, members), _constant(b""))
    return _joined(_rows_as_bytes(lengths[:, None]), bodies)


def _axes(arrow_type: pa.DataType) -> list[str]:
    while not pa.types.is_struct(arrow_type):
        arrow_type = arrow_type.value_type
    return [axis for axis in "xyzm" if axis in arrow_type.names]


def _body(array: pa.Array) -> pa.Array:
    """Coordinates, or lists of them to any depth."""
    if not pa.types.is_struct(array.type):
        return _counted(array, _body(array.flatten()))
    ordinates = [array.field(axis).to_numpy(zero_copy_only=False) for axis in _axes(array.type)]
    return _rows_as_bytes(np.column_stack(ordinates).astype("<f8", copy=False))


def _geometries(array: pa.Array, code: int) -> pa.Array:
    axes = _axes(array.type)
    header = b"\x01" + (code + 1000 * ("z" in axes) + 2000 * ("m" in axes)).to_bytes(4, "little")
    return _joined(
        _constant(header), _counted(array, _geometries(array.flatten(), code - 3)) if code > 3 else _body(array)
    )


def is_encoded(arrow_type: pa.DataType, encoding: str) -> bool:
    """Whether the type is the one that the encoding calls for."""
    arrow_type = getattr(arrow_type, "storage_type", arrow_type)
    for _ in range((0, 1, 2, 1, 2, 3)[ENCODINGS.index(encoding)]):
        if not (pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type)):
            return False
        arrow_type = arrow_type.value_type
    return pa.types.is_struct(arrow_type) and {"x", "y"} <= set(arrow_type.names)


def to_wkb(array: pa.Array, encoding: str) -> pa.Array:
    array = getattr(array, "storage", array)
    values = _geometries(array, ENCODINGS.index(encoding) + 1)
    return pc.if_else(array.is_valid(), values, pa.nulls(len(array), _BYTES)) if array.null_count else values
