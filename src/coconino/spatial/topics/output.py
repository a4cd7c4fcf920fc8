"""Output: geometries as text and bytes."""

import shapely

from coconino.crs import refusals
from coconino.errors import GeometryError
from coconino.geometry.codecs.lexer import Cursor, accept_letters, start_cursor
from coconino.geometry.codecs.markup import write_gml, write_kml
from coconino.geometry.codecs.text_writer import write_geojson, write_wkt
from coconino.geometry.parts import with_srid
from coconino.geometry.wkb import srid_of
from coconino.native.bits import c_string
from coconino.native.call import Call, error_code, fail
from coconino.native.memory import local
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Binary, Geometries, Geometry, Text, Texts
from coconino.spatial.systems import require_degrees
from coconino.spatial.values import objects

_BYTE_ORDERS = {"XDR": 0, "NDR": 1}
_BAD_WRAPPER = error_code("the type must be one of simple, feature, featurecollection.")
_FEATURE_START, _FEATURE_END = '{"type":"Feature","geometry":', ',"properties":{}}'
_FEATURES_START, _FEATURES_END = '{"type":"FeatureCollection","features":[' + _FEATURE_START, _FEATURE_END + "]}"


@st_function("ST_AsText")
def as_text(call: Call, geometry: Geometry) -> Text:
    """WKT, with at most 16 decimal places and never an exponent.

    sql> SELECT ST_AsText(ST_GeomFromWKT('POINT (1 0.00001 3)'))
    POINT Z(1 0.00001 3)
    """
    return write_wkt(call, geometry, 0, 0)


@st_function("ST_AsEWKT")
def as_ewkt(call: Call, geometry: Geometry) -> Text:
    """WKT, after `SRID=n;` unless the SRID is 0.

    sql> SELECT ST_AsEWKT(ST_GeomFromWKT('POINT (1 2)', 4326))
    SRID=4326;POINT (1 2)
    """
    return write_wkt(call, geometry, srid_of(call, geometry), 0)


@st_function("ST_AsBinary")
def as_binary(call: Call, geometry: Geometry) -> Binary:
    """Little-endian WKB without the SRID. Z and M are marked by the extended flag bits.

    sql> SELECT hex(ST_AsBinary(ST_GeomFromWKT('POINT (1 2)', 4326)))
    0101000000000000000000F03F0000000000000040
    """
    return with_srid(call, geometry, 0) if srid_of(call, geometry) else geometry


@st_function("ST_AsEWKB")
def as_ewkb(call: Call, geometry: Geometry) -> Binary:
    """Little-endian extended WKB, with the SRID unless it is 0.

    sql> SELECT hex(ST_AsEWKB(ST_GeomFromWKT('POINT (1 2)', 4326)))
    0101000020E6100000000000000000F03F0000000000000040
    """
    return geometry


@st_function("ST_AsHEXEWKB")
def as_hex_ewkb(geometry: Geometries, endian: str = "NDR") -> Texts:
    """Extended WKB in upper-case hexadecimal digits. `endian` is `NDR` for little-endian, or `XDR` for big-endian.

    sql> SELECT ST_AsHEXEWKB(ST_Point(1, 2), 'XDR')
    00000000013FF00000000000004000000000000000
    """
    if endian.upper() not in _BYTE_ORDERS:
        raise GeometryError("the byte order must be NDR (little-endian) or XDR (big-endian).")
    return shapely.to_wkb(geometry, hex=True, byte_order=_BYTE_ORDERS[endian.upper()], include_srid=True)


@st_function("ST_AsGeoJSON")
def as_geojson(call: Call, geometry: Geometry, type: Text = "simple") -> Text:
    """Compact GeoJSON. `type` is `simple`, or `feature` or `featurecollection` to wrap the geometry.

    Rings keep their direction, and the SRID is not written. M is a fourth number, so M without Z is an error, as is
    an empty point. So is a projected CRS: GeoJSON is in longitude and latitude.

    sql> SELECT ST_AsGeoJSON(ST_Point(1, 0.0001))
    {"type":"Point","coordinates":[1.0,1.0E-4]}
    """
    require_degrees(call, geometry)
    name = start_cursor(local(Cursor), type)
    before = after = c_string("")
    if accept_letters(name, c_string("FEATURECOLLECTION")):
        before, after = c_string(_FEATURES_START), c_string(_FEATURES_END)
    elif accept_letters(name, c_string("FEATURE")):
        before, after = c_string(_FEATURE_START), c_string(_FEATURE_END)
    else:
        accept_letters(name, c_string("SIMPLE"))
    if type.length == 0 or name.position != name.end:
        fail(call, _BAD_WRAPPER)
    return write_geojson(call, geometry, before, after)


@st_function("ST_AsGML")
def as_gml(geometry: Geometries) -> Texts:
    """An indented GML 2 fragment, with the prefix `gml:`. It has Z, but neither M nor the SRID.

    sql> SELECT regexp_replace(ST_AsGML(ST_Point(1, 2)), '[^!-~]', '')
    <gml:Point><gml:coordinates>1.0,2.0</gml:coordinates></gml:Point>
    """
    return objects([write_gml(each) for each in geometry])


@st_function("ST_AsKML")
def as_kml(geometry: Geometries) -> Texts:
    """An indented KML fragment. It has Z, but KML has no M. A projected CRS is an error, as in ST_AsGeoJSON.

    sql> SELECT regexp_replace(ST_AsKML(ST_Point(1, 2)), '[^!-~]', '')
    <Point><coordinates>1.0,2.0</coordinates></Point>
    """
    for srid in set(shapely.get_srid(geometry).tolist()):
        refusals.require_degrees(srid)
    return objects([write_kml(each) for each in geometry])
