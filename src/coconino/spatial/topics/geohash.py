"""Geohashes: rectangles of longitude and latitude, named in base 32."""

import numpy as np
import pyarrow as pa

from coconino.geometry.bounds import planar_bounds, rectangle
from coconino.geometry.wkb import make_point
from coconino.native.call import Call, Span, emit
from coconino.native.linking import kernel
from coconino.native.memory import octets
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import Geometry, Integers, StoredGeometries, Text, Texts
from coconino.spatial.systems import on_globe
from coconino.spatial.values import to_arrow
from coconino.types import StringType

ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz"
MAX_PRECISION = 20
_CHARACTERS = np.frombuffer(ALPHABET.encode(), np.uint8)
_DIGITS = np.array([ALPHABET.find(chr(byte).lower()) for byte in range(256)], np.int8)


@kernel
def _cell(geohash: Span) -> tuple[bool, float, float, float, float]:
    """Whether the text is a geohash, and then its west, south, east and north."""
    west, south, east, north = -180.0, -90.0, 180.0, 90.0
    for i in range(geohash.length):
        digit = _DIGITS[octets(geohash.address)[i]]
        if digit < 0:
            return False, west, south, east, north
        for bit in range(5):
            upper = digit & (16 >> bit) != 0
            if (i + bit) & 1:
                south, north = ((south + north) / 2, north) if upper else (south, (south + north) / 2)
            else:
                west, east = ((west + east) / 2, east) if upper else (west, (west + east) / 2)
    return True, west, south, east, north


def _from_prefixes(name: str, geohashes: np.ndarray, precisions: np.ndarray | None) -> pa.Array:
    lengths = np.ma.asarray(precisions).tolist()
    prefixes = [text[:length] if length is None or length >= 0 else None for text, length in zip(geohashes, lengths)]
    return kernel_of(name)(to_arrow(prefixes, StringType()))


@st_function("ST_GeomFromGeoHash", try_form=True)
def from_geohash(call: Call, geohash: Text) -> Geometry | None:
    """The cell's rectangle. Letter case does not matter, and a character that no geohash has gives NULL.

    sql> SELECT ST_GeomFromGeoHash('s0')
    POLYGON ((0 0, 0 5.625, 11.25 5.625, 11.25 0, 0 0))
    """
    valid, west, south, east, north = _cell(geohash)
    return rectangle(call, west, south, east, north, 0) if valid else None


@st_function("ST_GeomFromGeoHash", try_form=True)
def from_geohash_prefix(geohash: Texts, precision: Integers | None) -> StoredGeometries:
    """Only the first `precision` characters are read, or all if it is NULL. A negative one gives NULL.

    sql> SELECT ST_GeomFromGeoHash('s0', 1)
    POLYGON ((0 0, 0 45, 45 45, 45 0, 0 0))
    """
    return _from_prefixes("ST_GeomFromGeoHash", geohash, precision)


@st_function("ST_PointFromGeoHash", try_form=True)
def point_from_geohash(call: Call, geohash: Text) -> Geometry | None:
    """The centre of the cell that ST_GeomFromGeoHash gives.

    sql> SELECT ST_PointFromGeoHash('s0')
    POINT (5.625 2.8125)
    """
    valid, west, south, east, north = _cell(geohash)
    return make_point(call, (west + east) / 2, (south + north) / 2, 0) if valid else None


@st_function("ST_PointFromGeoHash", try_form=True)
def point_from_geohash_prefix(geohash: Texts, precision: Integers | None) -> StoredGeometries:
    """`precision` is as in ST_GeomFromGeoHash.

    sql> SELECT ST_PointFromGeoHash('s0', 1)
    POINT (22.5 22.5)
    """
    return _from_prefixes("ST_PointFromGeoHash", geohash, precision)


@st_function("ST_GeoHash")
def to_geohash(call: Call, geometry: Geometry, precision: int) -> Text | None:
    """The geohash of the centre of the bounds, in `precision` characters, 20 at most.

    A centre on a cell's edge goes east or north. NULL if the geometry is empty or has a longitude beyond 180.

    sql> SELECT ST_GeoHash(ST_Point(-5.6, 42.6), 5)
    ezs42
    """
    xmin, ymin, xmax, ymax = planar_bounds(call, on_globe(call, geometry))
    if not (xmin >= -180 and xmax <= 180):
        return None
    text = emit(call, min(max(precision, 0), MAX_PRECISION))
    # Longitude and latitude swap places after each bit. A cell is its middle and a quarter of its width.
    value, middle, step = xmin + (xmax - xmin) / 2, 0.0, 90.0
    other = ymin + (ymax - ymin) / 2, 0.0, 45.0
    for i in range(text.length):
        digit = 0
        for _ in range(5):
            upper = value >= middle
            digit = 2 * digit + upper
            (value, middle, step), other = other, (value, middle + (step if upper else -step), step / 2)
        octets(text.address)[i] = _CHARACTERS[digit]
    return text
