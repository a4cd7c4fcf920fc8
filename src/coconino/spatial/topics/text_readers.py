"""Constructors: geometries from GeoJSON, GML, KML, lists of numbers, and WKT of one type."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.codecs.geojson_reader import read_geojson
from coconino.geometry.codecs.markup import read_gml, read_kml
from coconino.geometry.codecs.nested_lists import NestedGeometry, encode, numbers
from coconino.geometry.codecs.wkb_reader import VALIDATE
from coconino.geometry.wkb import LINE, POINT, POLYGON, TYPE_NAMES
from coconino.native.call import Call
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import Geometries, Geometry, Integers, Text, Texts
from coconino.spatial.topics.constructors import from_hex_wkb, from_wkt
from coconino.spatial.topics.editors import set_srid
from coconino.spatial.values import objects, via_arrow

_DELIMITERS = {
    "csv": ",",
    "comma": ",",
    "tsv": "\t",
    "tab": "\t",
    "pipe": "|",
    "semicolon": ";",
    "underscore": "_",
    "dash": "-",
    "percent": "%",
    "tilde": "~",
    "quote": '"',
    "singlequote": "'",
    "questionmark": "?",
}


def _built(parsed: Sequence[NestedGeometry]) -> np.ndarray:
    return via_arrow(VALIDATE, [encode(each) for each in parsed])


@st_function("ST_GeomFromGeoJSON", try_form=True)
def from_geojson(call: Call, geojson_string: Text) -> Geometry | None:
    """Reads a GeoJSON geometry, or that of one Feature. A third and fourth number are Z and M. The SRID is 0.

    sql> SELECT ST_GeomFromGeoJSON('{"type": "LineString", "coordinates": [[1, 2], [3, 4.5]]}')
    LINESTRING (1 2, 3 4.5)
    """
    return read_geojson(call, geojson_string)


@st_function("ST_GeomFromGML", try_form=True)
def from_gml(gml_string: Texts) -> Geometries:
    """Reads a GML 2 geometry, and also `pos`, `posList`, `exterior` and `interior` from GML 3.

    An EPSG code in `srsName` becomes the SRID, and the axes are never swapped. A DOCTYPE is an error, so no entity
    is expanded and nothing is fetched.

    sql> SELECT ST_GeomFromGML('<gml:Point><gml:coordinates>1,2</gml:coordinates></gml:Point>')
    POINT (1 2)
    """
    parsed, srids = zip(*map(read_gml, gml_string))
    return via_arrow(kernel_of(set_srid), _built(parsed), np.array(srids, np.int64))


@st_function("ST_GeomFromKML", try_form=True)
def from_kml(kml_string: Texts) -> Geometries:
    """Reads a KML Point, LineString, LinearRing, Polygon or MultiGeometry. The SRID is 0. A DOCTYPE is an error.

    sql> SELECT ST_GeomFromKML('<LineString><coordinates>1,2,3 4,5,6</coordinates></LineString>')
    LINESTRING Z(1 2 3, 4 5 6)
    """
    return _built([read_kml(text) for text in kml_string])


def _from_hex(texts: np.ndarray) -> np.ndarray:
    return via_arrow(kernel_of(from_hex_wkb), texts)


def _from_wkt(texts: np.ndarray) -> np.ndarray:
    return via_arrow(kernel_of(from_wkt), texts, [0])


_FORMATS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "wkt": _from_wkt,
    "wkb": _from_hex,
    "geojson": functools.partial(via_arrow, kernel_of(from_geojson)),
}


def _listed(text: str, separator: str, geometry_type: int) -> NestedGeometry:
    fields = text.rstrip(separator).split(separator)
    ordinates = numbers(fields[:2] if geometry_type == POINT else fields)
    if len(ordinates) % 2:
        raise GeometryError(f"the list has {len(ordinates)} numbers, but each point needs two. Check the delimiter.")
    positions = list(zip(ordinates[::2], ordinates[1::2]))
    return NestedGeometry(geometry_type, [positions] if geometry_type == POLYGON else positions)


def _from_delimited(texts: np.ndarray, delimiter: str, geometry_type: int) -> np.ndarray:
    if reader := _FORMATS.get(delimiter.lower()):
        geometries = reader(texts)
        name = TYPE_NAMES[geometry_type - POINT]
        if any(each is not None and each.geom_type != name for each in geometries):
            raise GeometryError(f"the text is not a {name}. For any type, use ST_GeomFromWKT, WKB or GeoJSON.")
        return geometries
    separator = _DELIMITERS.get(delimiter.lower(), delimiter)
    if separator not in _DELIMITERS.values():
        raise GeometryError(f"the delimiter must be one of {', '.join(_DELIMITERS)}, as a name or as the character.")
    return _built([_listed(text, separator, geometry_type) for text in texts])


@st_function("ST_PointFromText", try_form=True)
def point_from_text(coords: Texts, delimiter: str) -> Geometries:
    """The point at the first two numbers of a delimited list.

    The delimiter is `comma` (or `csv`), `tab` (or `tsv`), `pipe`, `semicolon`, `underscore`, `dash`, `percent`,
    `tilde`, `quote`, `singlequote` or `questionmark`, as a name or as the character. With `wkt`, `wkb` or `geojson`,
    the text is read in that format.

    sql> SELECT ST_PointFromText('1.5,2', ',')
    POINT (1.5 2)
    """
    return _from_delimited(coords, delimiter, POINT)


@st_function("ST_LineStringFromText", try_form=True)
def line_string_from_text(coords: Texts, delimiter: str) -> Geometries:
    """The line through a list `x1,y1,x2,y2,...`, delimited as for ST_PointFromText.

    sql> SELECT ST_LineStringFromText('1|2|3|4', '|')
    LINESTRING (1 2, 3 4)
    """
    return _from_delimited(coords, delimiter, LINE)


@st_function("ST_PolygonFromText", try_form=True)
def polygon_from_text(coords: Texts, delimiter: str) -> Geometries:
    """As ST_LineStringFromText, for a polygon without holes. The list must end with its first point.

    sql> SELECT ST_PolygonFromText('0,0,1,0,1,1,0,0', 'csv')
    POLYGON ((0 0, 1 0, 1 1, 0 0))
    """
    return _from_delimited(coords, delimiter, POLYGON)


@st_function("ST_LineFromText", try_form=True)
def line_from_text(wkt: Texts) -> Geometries:
    """As ST_GeomFromWKT, but NULL unless it is a single line.

    sql> SELECT ST_LineFromText('LINESTRING (1 2, 3 4)'), ST_LineFromText('POINT (1 2)')
    LINESTRING (1 2, 3 4) | NULL
    """
    geometries = _from_wkt(wkt)
    geometries[shapely.get_type_id(geometries) != shapely.GeometryType.LINESTRING] = None
    return geometries


def _starting_with(keyword: str, texts: np.ndarray, srids: np.ndarray) -> np.ndarray:
    wanted = np.array([text.startswith(keyword) for text in texts])
    geometries = objects([None] * len(texts))
    geometries[wanted] = via_arrow(kernel_of(from_wkt), texts[wanted], srids[wanted])
    return geometries


@st_function("ST_MPointFromText", try_form=True)
def multipoint_from_text(wkt: Texts, srid: Integers = 0) -> Geometries:
    """As ST_GeomFromWKT, but NULL unless the text starts with `MULTIPOINT`, in upper case.

    sql> SELECT ST_MPointFromText('MULTIPOINT ((1 2))')
    MULTIPOINT ((1 2))
    """
    return _starting_with("MULTIPOINT", wkt, srid)


@st_function("ST_MLineFromText", try_form=True)
def multiline_from_text(wkt: Texts, srid: Integers = 0) -> Geometries:
    """As ST_GeomFromWKT, but NULL unless the text starts with `MULTILINESTRING`, in upper case.

    sql> SELECT ST_MLineFromText('MULTILINESTRING ((1 2, 3 4))')
    MULTILINESTRING ((1 2, 3 4))
    """
    return _starting_with("MULTILINESTRING", wkt, srid)


@st_function("ST_MPolyFromText", try_form=True)
def multipolygon_from_text(wkt: Texts, srid: Integers = 0) -> Geometries:
    """As ST_GeomFromWKT, but NULL unless the text starts with `MULTIPOLYGON`, in upper case.

    sql> SELECT ST_MPolyFromText('MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))')
    MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))
    """
    return _starting_with("MULTIPOLYGON", wkt, srid)


@st_function("ST_GeomCollFromText", try_form=True)
def collection_from_text(wkt: Texts, srid: Integers = 0) -> Geometries:
    """As ST_GeomFromWKT, but NULL unless the text starts with `GEOMETRYCOLLECTION`, in upper case.

    sql> SELECT ST_GeomCollFromText('GEOMETRYCOLLECTION (POINT (1 2))')
    GEOMETRYCOLLECTION (POINT (1 2))
    """
    return _starting_with("GEOMETRYCOLLECTION", wkt, srid)
