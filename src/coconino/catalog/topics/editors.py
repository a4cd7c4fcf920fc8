"""Editors: geometries put together from others, or changed."""

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Geometry, GeometryList
from coconino.geometry.assembly import collection_of, copy_with_srid, line_through
from coconino.geometry.wkb import LINE, checked_srid, is_plain_point, up_to, write_count, write_header
from coconino.native.call import Call, SpanPair, Spans, as_list, emit
from coconino.native.memory import copy_bytes, doubles, local


@st_function("ST_MakeLine")
def make_line(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The line through the vertices of points, multipoints and lines, in order. Other types are an error.

    sql> SELECT ST_MakeLine(ST_Point(0, 0), ST_Point(3, 4))
    LINESTRING (0 0, 3 4)
    """
    if is_plain_point(a) and is_plain_point(b):
        sum_of_x = doubles(a.address + 5)[0] + doubles(b.address + 5)[0]
        if sum_of_x == sum_of_x:  # neither is empty
            line = emit(call, 41)
            vertices = write_count(write_header(line.address, LINE, 0), 2)
            copy_bytes(vertices, a.address + 5, 16)
            copy_bytes(vertices + 16, b.address + 5, 16)
            return line
    return line_through(call, as_list(local(SpanPair), a, b))


@st_function("ST_MakeLine")
def make_line_of_array(call: Call, geometries: GeometryList) -> Geometry:
    """NULL members of an array are skipped.

    sql> SELECT ST_MakeLine(array(ST_Point(0, 0), NULL, ST_GeomFromWKT('LINESTRING (1 1, 2 0)')))
    LINESTRING (0 0, 1 1, 2 0)
    """
    return line_through(call, geometries)


@st_function("ST_Collect", variadic=True)
def collect(call: Call, geometries: GeometryList) -> Geometry:
    """Gathers an array, or several arguments, without dissolving them. It is not an aggregate.

    Singles of one type give the MULTI type, and anything else a collection. NULL members are skipped.

    sql> SELECT ST_Collect(ST_Point(1, 2), NULL, ST_Point(3, 4))
    MULTIPOINT ((1 2), (3 4))
    """
    return collection_of(call, geometries)


@st_function("ST_Collect")
def collect_one(call: Call, geometry: Geometry) -> Geometry:
    """One geometry becomes its MULTI type, unless it is a collection already.

    sql> SELECT ST_Collect(ST_Point(1, 2))
    MULTIPOINT ((1 2))
    """
    return collection_of(call, Spans(as_list(local(SpanPair), geometry, geometry).column, 0, 1))


@st_function("ST_SetSRID")
def set_srid(call: Call, geometry: Geometry, srid: int) -> Geometry:
    """Labels the geometry with an SRID. No coordinate moves.

    sql> SELECT ST_AsEWKT(ST_SetSRID(ST_Point(1, 2), 4326))
    SRID=4326;POINT (1 2)
    """
    room = emit(call, geometry.length + 4)
    return up_to(room, copy_with_srid(call, geometry, checked_srid(call, srid), room.address))
