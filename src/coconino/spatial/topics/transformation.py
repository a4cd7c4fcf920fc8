"""Coordinate reference systems: naming them, and moving geometries from one to another."""

import numpy as np

from coconino.crs import srids
from coconino.native.arrow import to_numpy
from coconino.native.call import Call, Span
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.reprojection import move_vertices, reprojected
from coconino.spatial.signatures import Geometry, StoredGeometries, Text, Texts

TRANSFORM_WITH_SETTINGS = "coconino_ST_Transform"


@st_function("ST_Transform", finish=move_vertices, costly=True)
def transform_from_srid(call: Call, geometry: Geometry, target_crs: Text) -> Geometry:
    """Moves each vertex from the CRS of the geometry's SRID, which must not be 0, to another. See [CRS](crs.md).

    A CRS is a code such as `EPSG:4326`, WKT, a PROJ string or PROJJSON. X is always the longitude or easting. The
    result's SRID is the target's EPSG code, or else is derived from its definition. A point that cannot be transformed
    is an error, and so is one for which no shift between the two datums is known.

    sql> SELECT round(ST_X(ST_Transform(ST_SetSRID(ST_Point(180, 0), 4326), 'EPSG:3857')))
    20037508.0
    """
    return reprojected(call, geometry, Span(0, 0), target_crs, False, Span(0, 0))


@st_function("ST_Transform", finish=move_vertices, costly=True)
def transform(call: Call, geometry: Geometry, source_crs: Text, target_crs: Text) -> Geometry:
    """A source that is not empty overrides the SRID.

    sql> SELECT ST_SRID(ST_Transform(ST_Point(9, 48), 'EPSG:4326', 'EPSG:32632'))
    32632
    """
    return reprojected(call, geometry, source_crs, target_crs, False, Span(0, 0))


@st_function("ST_Transform", finish=move_vertices, costly=True)
def transform_leniently(call: Call, geometry: Geometry, source_crs: Text, target_crs: Text, lenient: bool) -> Geometry:
    """With `lenient`, a point for which no datum shift or grid of heights is known goes without. It may be 100 m off.

    sql> SELECT ST_Transform(ST_Point(110, 30), 'EPSG:4490', 'EPSG:4326', true)
    POINT (110 30)
    """
    return reprojected(call, geometry, source_crs, target_crs, lenient, Span(0, 0))


@st_function(TRANSFORM_WITH_SETTINGS, finish=move_vertices, costly=True)
def transform_with_settings(
    call: Call, geometry: Geometry, source_crs: Text, target_crs: Text, lenient: bool, settings: Text
) -> Geometry:
    return reprojected(call, geometry, source_crs, target_crs, lenient, settings)


@st_function("ST_CRS")
def crs_of(geometry: StoredGeometries) -> Texts:
    """The geometry's CRS, as ST_Transform and pyproj take it: a code if it has one, or else PROJJSON. NULL for SRID 0.

    sql> SELECT ST_CRS(ST_Transform(ST_Point(-96, 40), 'EPSG:4326', 'ESRI:102003')), ST_CRS(ST_Point(1, 2))
    ESRI:102003 | NULL
    """
    distinct, inverse = np.unique(to_numpy(kernel_of("ST_SRID")(geometry), np.int32), return_inverse=True)
    return np.array([srids.crs_text(srid) if srid else None for srid in distinct.tolist()], object)[inverse]


@st_function("ST_SetCRS")
def set_crs(geometry: StoredGeometries, crs: str) -> StoredGeometries:
    """Labels the geometry with a CRS, in any form that ST_Transform takes. No coordinate moves.

    sql> SELECT ST_SRID(ST_SetCRS(ST_Point(1, 2), '+proj=utm +zone=32 +datum=WGS84'))
    32632
    """
    from coconino.crs import definitions  # it imports pyproj

    definitions.definition(crs, None)  # which raises for a code that is not known
    return kernel_of("ST_SetSRID")(geometry, np.array([definitions.srid_for(crs, None)]))
