"""Geography: longitudes and latitudes joined by great-circle arcs, on a sphere of radius 6,371,008 m."""

import numpy as np
import shapely

from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.editing.assembly import copy_with_srid
from coconino.geometry.wkb import (
    SRID_BYTES,
    checked_srid,
    up_to,
)
from coconino.native.call import Call, emit
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import (
    Binary,
    Doubles,
    Geographies,
    Geography,
    Geometry,
    Integers,
    StoredGeographies,
    StoredTexts,
    Texts,
)
from coconino.spatial.systems import on_globe
from coconino.spatial.topics.constructors import from_wkt
from coconino.spatial.topics.geohash import from_geohash_prefix
from coconino.spatial.values import from_arrow, objects, via_arrow
from coconino.types import GeographyType


@st_function("ST_GeogFromWKT", "ST_GeogFromText", try_form=True, on_globe=True)
def geography_from_wkt(wkt: StoredTexts, srid: Integers = 0) -> StoredGeographies:
    """Reads WKT, longitude first. A ring encloses the smaller region, whatever its winding.

    sql> SELECT ST_GeogFromWKT('LINESTRING (170 10, -170 10)')
    LINESTRING (170 10, -170 10)
    """
    return kernel_of("ST_GeomFromWKT")(wkt, srid)


@st_function("ST_GeogFromEWKT", try_form=True, on_globe=True)
def geography_from_ewkt(ewkt: StoredTexts) -> StoredGeographies:
    """Reads WKT with an optional prefix `SRID=n;`.

    sql> SELECT ST_AsEWKT(ST_GeogFromEWKT('SRID=4326;POINT (1 2)'))
    SRID=4326; POINT (1 2)
    """
    return kernel_of("ST_GeomFromEWKT")(ewkt)


@st_function("ST_GeogCollFromText", try_form=True, on_globe=True)
def geography_collection_from_text(wkt: Texts, srid: Integers = 0) -> Geographies:
    """Reads WKT that starts with GEOMETRYCOLLECTION, and gives NULL for any other.

    sql> SELECT ST_GeogCollFromText('GEOMETRYCOLLECTION (POINT (1 2))'), ST_GeogCollFromText('POINT (1 2)')
    GEOMETRYCOLLECTION (POINT (1 2)) | NULL
    """
    results = np.full(len(wkt), None, object)
    rows = np.flatnonzero([text.lstrip().upper().startswith("GEOMETRYCOLLECTION") for text in wkt])
    results[rows] = via_arrow(kernel_of(from_wkt), wkt[rows], srid[rows])
    return results


@st_function("ST_GeogFromWKB", try_form=True)
def geography_from_wkb(call: Call, wkb: Binary, srid: int = 0) -> Geography:
    """Reads WKB. `srid`, even if it is left out, replaces an SRID in the bytes; ST_GeogFromEWKB keeps that.

    sql> SELECT ST_GeogFromWKB(X'0101000000000000000000F03F0000000000000040')
    POINT (1 2)
    """
    value = validated(call, wkb)
    room = emit(call, value.length + SRID_BYTES)
    return on_globe(call, up_to(room, copy_with_srid(call, value, checked_srid(call, srid), room.address)))


@st_function("ST_GeogFromEWKB", try_form=True)
def geography_from_ewkb(call: Call, wkb: Binary) -> Geography:
    """Reads WKB, and keeps an SRID in it.

    sql> SELECT ST_AsEWKT(ST_GeogFromEWKB(X'0101000020E6100000000000000000F03F0000000000000040'))
    SRID=4326; POINT (1 2)
    """
    return on_globe(call, validated(call, wkb))


@st_function("ST_GeogFromGeoHash", try_form=True)
def geography_from_geohash(geohash: Texts, precision: Integers | None = None) -> Geographies:
    """The corners of the cell that ST_GeomFromGeoHash gives, counter-clockwise and with SRID 4326.

    sql> SELECT ST_AsEWKT(ST_GeogFromGeoHash('s0', 1))
    SRID=4326; POLYGON ((0 0, 45 0, 45 45, 0 45, 0 0))
    """
    cells = from_arrow(from_geohash_prefix(geohash, precision), GeographyType())
    return shapely.set_srid(shapely.reverse(cells), 4326)


@st_function("ST_GeomToGeography")
def to_geography(call: Call, geom: Geometry) -> Geography:
    """The same vertices and SRID, read as degrees and joined by arcs. A projected CRS is an error.

    sql> SELECT round(ST_Length(ST_GeomToGeography(ST_GeomFromWKT('LINESTRING (0 0, 1 0)'))))
    111195.0
    """
    return on_globe(call, geom)


@st_function("ST_GeogToGeometry")
def to_geometry(call: Call, geog: Geography) -> Geometry:
    """The same vertices and SRID, joined by straight edges. Nothing is densified.

    sql> SELECT ST_Length(ST_GeogToGeometry(ST_GeogFromWKT('LINESTRING (0 0, 1 0)')))
    1.0
    """
    return geog


@st_function("ST_X")
def longitude(geography: StoredGeographies) -> Doubles:
    """The longitude of a geography point.

    sql> SELECT ST_X(ST_GeogFromWKT('POINT (1 2)'))
    1.0
    """
    return kernel_of("ST_X")(geography)


@st_function("ST_Y")
def latitude(geography: StoredGeographies) -> Doubles:
    """The latitude of a geography point.

    sql> SELECT ST_Y(ST_GeogFromWKT('POINT (1 2)'))
    2.0
    """
    return kernel_of("ST_Y")(geography)


@st_function("ST_NPoints")
def vertex_count(geography: StoredGeographies) -> Integers:
    """A geography's vertices are counted likewise.

    sql> SELECT ST_NPoints(ST_GeogFromWKT('LINESTRING (0 0, 1 1)'))
    2
    """
    return kernel_of("ST_NPoints")(geography)


@st_function("ST_NumGeometries")
def member_count(geography: StoredGeographies) -> Integers:
    """A geography's members are counted likewise.

    sql> SELECT ST_NumGeometries(ST_GeogFromWKT('MULTIPOINT (0 0, 1 1)'))
    2
    """
    return kernel_of("ST_NumGeometries")(geography)


@st_function("ST_GeometryType")
def type_name(geography: StoredGeographies) -> Texts:
    """A geography's type has the same name.

    sql> SELECT ST_GeometryType(ST_GeogFromWKT('POINT (1 2)'))
    ST_Point
    """
    return kernel_of("ST_GeometryType")(geography)


@st_function("ST_AsText")
def geography_as_text(geography: StoredGeographies) -> Texts:
    """A geography is written likewise.

    sql> SELECT ST_AsText(ST_GeogFromWKT('POINT (1.25 2)'))
    POINT (1.25 2)
    """
    return kernel_of("ST_AsText")(geography)


@st_function("ST_AsEWKT")
def geography_as_ewkt(geography: StoredGeographies) -> Texts:
    """For a geography, a space follows the semicolon.

    sql> SELECT ST_AsEWKT(ST_GeogFromWKT('POINT (1.25 2)', 4326))
    SRID=4326; POINT (1.25 2)
    """
    return objects([text.replace(";", "; ") for text in kernel_of("ST_AsEWKT")(geography).to_pylist()])
