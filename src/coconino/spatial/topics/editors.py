"""Editors: geometries put together from others, or changed."""

import numpy as np
import shapely

from coconino.geometry.editing.assembly import collection_of, line_through
from coconino.geometry.editing.vertices import as_collection, highest_type, members_of_type, polygon_of
from coconino.geometry.parts import segments_of, with_srid
from coconino.geometry.wkb import (
    COUNT_BYTES,
    LINE,
    MULTIPOINT,
    TYPE_MASK,
    XY_BYTES,
    checked_srid,
    is_plain_point,
    plain_xy,
    srid_of,
    type_word,
    write_count,
    write_header,
)
from coconino.native.arrow import from_numpy
from coconino.native.call import Call, Span, SpanPair, Spans, as_list, emit
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import copy_bytes, doubles, local
from coconino.spatial.declaration import st_function
from coconino.spatial.members import members_of
from coconino.spatial.parts import carry_ordinates
from coconino.spatial.signatures import (
    Booleans,
    Geometries,
    Geometry,
    GeometryList,
    GeometryLists,
    Integers,
    StoredGeometries,
)
from coconino.spatial.values import to_arrow
from coconino.types import ArrayType, BooleanType, GeometryType, LongType


@inlined_kernel
def _repeated(room: SpanPair, geometry: Span, times: int) -> Spans:
    """A list that holds the geometry once, or not at all."""
    return Spans(as_list(room, geometry, geometry).column, 0, times)


@st_function("ST_MakeLine")
def make_line(call: Call, a: Geometry, b: Geometry) -> Geometry:
    """The line through the vertices of points, multipoints and lines, in order. Other types are an error.

    sql> SELECT ST_MakeLine(ST_Point(0, 0), ST_Point(3, 4))
    LINESTRING (0 0, 3 4)
    """
    if is_plain_point(a) and is_plain_point(b):
        sum_of_x = doubles(plain_xy(a))[0] + doubles(plain_xy(b))[0]
        if sum_of_x == sum_of_x:  # neither is empty
            line = emit(call, a.length + COUNT_BYTES + XY_BYTES)
            vertices = write_count(write_header(line.address, LINE, srid_of(call, a)), 2)
            copy_bytes(vertices, plain_xy(a), XY_BYTES)
            copy_bytes(vertices + XY_BYTES, plain_xy(b), XY_BYTES)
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
    return collection_of(call, _repeated(local(SpanPair), geometry, 1))


@st_function("ST_SetSRID")
def set_srid(call: Call, geometry: Geometry, srid: int) -> Geometry:
    """Labels the geometry with an SRID. No coordinate moves.

    sql> SELECT ST_AsEWKT(ST_SetSRID(ST_Point(1, 2), 4326))
    SRID=4326;POINT (1 2)
    """
    return with_srid(call, geometry, srid)


@st_function("ST_Multi")
def multi(call: Call, geometry: Geometry) -> Geometry:
    """Wraps a point, line or polygon in its MULTI type. Collections stay as they are.

    sql> SELECT ST_Multi(ST_Point(1, 2))
    MULTIPOINT ((1 2))
    """
    return collection_of(call, _repeated(local(SpanPair), geometry, 1))


@st_function("ST_ForceCollection")
def force_collection(call: Call, geometry: Geometry) -> Geometry:
    """A GeometryCollection of the top-level members, or of a single geometry itself.

    sql> SELECT ST_ForceCollection(ST_GeomFromWKT('MULTIPOINT (1 2, 3 4)'))
    GEOMETRYCOLLECTION (POINT (1 2), POINT (3 4))
    """
    return as_collection(call, geometry)


@st_function("ST_CollectionExtract")
def extract_highest(call: Call, collection: Geometry) -> Geometry:
    """The members of the highest dimension, from any depth, as a MULTI geometry. Empty members are left out.

    sql> SELECT ST_CollectionExtract(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))'))
    MULTILINESTRING ((0 0, 1 1))
    """
    return members_of_type(call, collection, highest_type(call, collection))


def _extract(call: Call, value: Span, geometry_type: int, highest: int) -> Span:
    return members_of_type(call, value, highest_type(call, value) if highest else geometry_type)


def _polygon_with_holes(call: Call, shell: Span, holes: Spans) -> Span | None:
    return polygon_of(call, shell, holes, srid_of(call, shell))


# A native function is never given a NULL, so the two overloads that give NULL a meaning call these themselves.
_EXTRACT = row_kernel(_extract, (GeometryType(), LongType(), LongType()), GeometryType())
_POLYGON = row_kernel(_polygon_with_holes, (GeometryType(), ArrayType(GeometryType())), GeometryType())


@st_function("ST_CollectionExtract")
def extract(collection: StoredGeometries, geom_type: Integers | None) -> StoredGeometries:
    """A type of 1 takes the points, 2 the lines and 3 the polygons. NULL takes the highest dimension.

    sql> SELECT ST_CollectionExtract(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))'), 1)
    MULTIPOINT ((1 2))
    """
    wanted_types: np.ma.MaskedArray = np.ma.asarray(geom_type)
    return _EXTRACT(
        collection, from_numpy(wanted_types.filled(0)), to_arrow(np.ma.getmaskarray(wanted_types), LongType())
    )


@st_function("ST_MakePolygon")
def make_polygon(call: Call, line_string: Geometry) -> Geometry | None:
    """The polygon inside a closed line. NULL for anything else.

    sql> SELECT ST_MakePolygon(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 0 4, 0 0)'))
    POLYGON ((0 0, 4 0, 0 4, 0 0))
    """
    return polygon_of(call, line_string, _repeated(local(SpanPair), line_string, 0), srid_of(call, line_string))


@st_function("ST_MakePolygon")
def make_polygon_with_holes(line_string: StoredGeometries, holes: GeometryLists | None) -> StoredGeometries:
    """Holes that are NULL or not closed lines are left out. Whether they are inside the shell is not checked.

    sql> SELECT ST_Area(ST_MakePolygon(ST_GeomFromWKT('LINESTRING (0 0, 9 0, 0 9, 0 0)'), array(ST_Point(1, 1))))
    40.5
    """
    lists = [() if each is None else each for each in np.asarray(holes)]
    return _POLYGON(line_string, to_arrow(lists, _POLYGON.parameters[1]))


@st_function("ST_Polygon")
def polygon(call: Call, line_string: Geometry, srid: int) -> Geometry | None:
    """The polygon inside a closed line, with an SRID. NULL for anything else.

    sql> SELECT ST_AsEWKT(ST_Polygon(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 0 4, 0 0)'), 4326))
    SRID=4326;POLYGON ((0 0, 4 0, 0 4, 0 0))
    """
    return polygon_of(call, line_string, _repeated(local(SpanPair), line_string, 0), checked_srid(call, srid))


@st_function("ST_LineFromMultiPoint")
def line_from_multipoint(call: Call, geometry: Geometry) -> Geometry | None:
    """The line through a MultiPoint's members, in order. NULL for another type, and an error for one member.

    sql> SELECT ST_LineFromMultiPoint(ST_GeomFromWKT('MULTIPOINT (1 2, 3 4)'))
    LINESTRING (1 2, 3 4)
    """
    if type_word(call, geometry) & TYPE_MASK != MULTIPOINT:
        return None
    return line_through(call, _repeated(local(SpanPair), geometry, 1))


@st_function("ST_LineMerge")
def line_merge(multi_line_string: Geometries) -> Geometries:
    """Sews the parts of a MultiLineString together where exactly two of them end, reversing them as needed.

    A LineString stays as it is, and other types give an empty collection.

    sql> SELECT ST_LineMerge(ST_GeomFromWKT('MULTILINESTRING ((0 0, 1 1), (1 1, 2 0))'))
    LINESTRING (0 0, 1 1, 2 0)
    """
    type_ids = shapely.get_type_id(multi_line_string)
    results = np.where(type_ids == shapely.GeometryType.LINESTRING, multi_line_string, shapely.GeometryCollection())
    rows = type_ids == shapely.GeometryType.MULTILINESTRING
    results[rows] = carry_ordinates(shapely.line_merge(multi_line_string[rows]), multi_line_string[rows])
    return results


_SEGMENTS = row_kernel(segments_of, (GeometryType(), BooleanType()), GeometryType())


@st_function("ST_LineSegments")
def line_segments(geometry: StoredGeometries, lenient: Booleans = True) -> GeometryLists:
    """The edges of a LineString, as lines. An empty line gives itself.

    Other types give an empty array if `lenient`, and are otherwise an error.

    sql> SELECT ST_Collect(ST_LineSegments(ST_GeomFromWKT('LINESTRING (0 0, 1 1, 2 0)')))
    MULTILINESTRING ((0 0, 1 1), (1 1, 2 0))
    """
    return members_of(_SEGMENTS(geometry, to_arrow(lenient, BooleanType())))
