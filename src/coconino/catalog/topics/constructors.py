"""Constructors: geometries from numbers, text and bytes."""

import re

import numpy as np
import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Binary, Geometries, Geometry, Integers, Text, Texts
from coconino.errors import GeometryError
from coconino.geometry.validation import MAX_NESTING, validated
from coconino.geometry.wkb import POLYGON, checked_srid, make_point, up_to, write_count, write_header, write_xy
from coconino.native.call import Call, emit, fail, problem
from coconino.native.memory import octets

NOT_HEX = problem("the text is not WKB in hexadecimal digits. For WKT, use ST_GeomFromWKT.")
_CURVES = re.compile("CIRCULAR|CURVE|SURFACE", re.IGNORECASE)


@st_function("ST_Point")
def point(call: Call, x: float, y: float) -> Geometry:
    """The point at `x`, `y`. For longitude and latitude, longitude comes first.

    sql> SELECT ST_Point(3, -4.25)
    POINT (3 -4.25)
    """
    return make_point(call, x, y, 0)


@st_function("ST_MakeEnvelope")
def make_envelope(call: Call, xmin: float, ymin: float, xmax: float, ymax: float, srid: int = 0) -> Geometry:
    """The rectangle with these bounds, clockwise from its lower left corner.

    sql> SELECT ST_MakeEnvelope(0, 1, 2, 3)
    POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1))
    """
    room = emit(call, 97)
    end = write_count(write_count(write_header(room.address, POLYGON, checked_srid(call, srid)), 1), 5)
    for x, y in ((xmin, ymin), (xmin, ymax), (xmax, ymax), (xmax, ymin), (xmin, ymin)):
        end = write_xy(end, x, y)
    return validated(call, up_to(room, end))


@st_function("ST_GeomFromWKB", "ST_GeomFromEWKB", try_form=True)
def from_wkb(call: Call, wkb: Binary) -> Geometry:
    """Reads OGC, ISO or extended WKB, in either byte order, and keeps an SRID in it. Damaged bytes are an error.

    sql> SELECT ST_GeomFromWKB(X'0101000000000000000000F03F0000000000000040')
    POINT (1 2)
    """
    return validated(call, wkb)


@st_function("ST_GeomFromWKB", try_form=True)
def from_hex_wkb(call: Call, hex: Text) -> Geometry:
    """A string is read as WKB in hexadecimal digits.

    sql> SELECT ST_GeomFromWKB('0101000000000000000000f03f0000000000000040')
    POINT (1 2)
    """
    if hex.length & 1:
        fail(call, NOT_HEX)
    wkb = emit(call, hex.length // 2)
    for i in range(hex.length):
        character = octets(hex.address)[i] + 0
        if not (48 <= character <= 57 or 97 <= character | 32 <= 102):
            fail(call, NOT_HEX)
        digit = (character & 15) + 9 * (character >> 6)
        octets(wkb.address)[i >> 1] = octets(wkb.address)[i >> 1] | digit if i & 1 else digit << 4
    return validated(call, wkb)


def _check_nesting(text: str) -> None:
    characters = np.frombuffer(text.encode(), np.uint8)
    if np.cumsum((characters == ord("(")).astype(np.int32) - (characters == ord(")"))).max() > MAX_NESTING:
        raise GeometryError(f"collections are nested more than {MAX_NESTING} deep.")


def parse_wkt(texts: np.ndarray) -> np.ndarray:
    joined = "".join(texts)
    if _CURVES.search(joined):
        raise GeometryError("curves and surfaces are not supported.")
    if "\0" in joined:  # GEOS would stop reading there
        raise GeometryError("the text holds a NUL character.")
    for text in texts:
        if len(text) > 2 * MAX_NESTING and text.count("(") > MAX_NESTING:
            _check_nesting(text)
    try:
        return shapely.from_wkt(texts)
    except shapely.errors.GEOSException as error:
        hint = " For text that starts with SRID=, use ST_GeomFromEWKT." if "SRID=" in joined else ""
        raise GeometryError(f"the text is not valid WKT: {str(error).partition(': ')[2].strip()}.{hint}") from None


def with_srids(geometries: np.ndarray, srids: np.ndarray) -> np.ndarray:
    if ((srids < 0) | (srids >= 2**31)).any():
        raise GeometryError("an SRID must be between 0 and 2147483647.")
    return shapely.set_srid(geometries, srids) if srids.any() else geometries


@st_function("ST_GeomFromWKT", "ST_GeomFromText", "ST_GeometryFromText", try_form=True)
def from_wkt(wkt: Texts, srid: Integers = 0) -> Geometries:
    """Reads WKT in any letter case. Malformed text, an unclosed ring and a line of one point are errors.

    sql> SELECT ST_GeomFromWKT('multipoint(1 2,3 4)')
    MULTIPOINT ((1 2), (3 4))
    """
    return with_srids(parse_wkt(wkt), srid)


@st_function("ST_GeomFromEWKT", try_form=True)
def from_ewkt(ewkt: Texts) -> Geometries:
    """Reads WKT with an optional prefix `SRID=n;`.

    sql> SELECT ST_SRID(ST_GeomFromEWKT('SRID=4326;POINT (1 2)'))
    4326
    """
    prefixes = [re.match(r"\s*SRID=(\d+);", text) for text in ewkt]
    texts = np.array([text[prefix.end() :] if prefix else text for text, prefix in zip(ewkt, prefixes)], object)
    return with_srids(parse_wkt(texts), np.array([int(prefix[1]) if prefix else 0 for prefix in prefixes], np.int64))
