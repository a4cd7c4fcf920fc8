"""Output: geometries as text and bytes."""

import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Binary, Geometries, Geometry, Texts
from coconino.catalog.values import objects
from coconino.geometry.assembly import copy_with_srid
from coconino.geometry.text import to_wkt
from coconino.geometry.wkb import srid_of, up_to
from coconino.native.call import Call, emit


@st_function("ST_AsText")
def as_text(geometry: Geometries) -> Texts:
    """WKT, with at most 16 decimal places and never an exponent.

    sql> SELECT ST_AsText(ST_GeomFromWKT('POINT (1 0.00001 3)'))
    POINT Z(1 0.00001 3)
    """
    return objects(to_wkt(geometry))


@st_function("ST_AsEWKT")
def as_ewkt(geometry: Geometries) -> Texts:
    """WKT, after `SRID=n;` unless the SRID is 0.

    sql> SELECT ST_AsEWKT(ST_GeomFromWKT('POINT (1 2)', 4326))
    SRID=4326;POINT (1 2)
    """
    srids = shapely.get_srid(geometry).tolist()
    return objects([f"SRID={srid};{text}" if srid else text for srid, text in zip(srids, to_wkt(geometry))])


@st_function("ST_AsBinary")
def as_binary(call: Call, geometry: Geometry) -> Binary:
    """Little-endian WKB without the SRID. Z and M are marked by the extended flag bits.

    sql> SELECT hex(ST_AsBinary(ST_GeomFromWKT('POINT (1 2)', 4326)))
    0101000000000000000000F03F0000000000000040
    """
    if srid_of(call, geometry) == 0:
        return geometry
    room = emit(call, geometry.length)
    return up_to(room, copy_with_srid(call, geometry, 0, room.address))


@st_function("ST_AsEWKB")
def as_ewkb(call: Call, geometry: Geometry) -> Binary:
    """Little-endian extended WKB, with the SRID unless it is 0.

    sql> SELECT hex(ST_AsEWKB(ST_GeomFromWKT('POINT (1 2)', 4326)))
    0101000020E6100000000000000000F03F0000000000000040
    """
    return geometry
