"""Coordinate reference systems: moving geometries from one to another."""

from coconino.catalog.declaration import st_function
from coconino.catalog.reprojection import move_vertices, reprojected
from coconino.catalog.signatures import Geometry, Text
from coconino.native.call import Call, Span

TRANSFORM_WITH_SETTINGS = "coconino_ST_Transform"


@st_function("ST_Transform", finish=move_vertices, costly=True)
def transform_from_srid(call: Call, geometry: Geometry, target_crs: Text) -> Geometry:
    """Moves each vertex from the CRS of the geometry's SRID, which must not be 0, to another. See [CRS](crs.md).

    A CRS is a code such as `EPSG:4326`, WKT, a PROJ string or PROJJSON. X is always the longitude or easting. The
    result's SRID is the target's EPSG code, or 0. A point that cannot be transformed is an error.

    sql> SELECT round(ST_X(ST_Transform(ST_SetSRID(ST_Point(180, 0), 4326), 'EPSG:3857')))
    20037508.0
    """
    return reprojected(call, geometry, Span(0, 0), target_crs, True, Span(0, 0))


@st_function("ST_Transform", finish=move_vertices, costly=True)
def transform(
    call: Call, geometry: Geometry, source_crs: Text, target_crs: Text, disable_error: bool = True
) -> Geometry:
    """A source that is not empty overrides the SRID.

    The last argument, `lenient` in Sedona's SQL, counts only if `spark.sedona.crs.geotools` is `all`. Then false
    refuses to go between two datums for which no shift is known.

    sql> SELECT ST_SRID(ST_Transform(ST_Point(9, 48), 'EPSG:4326', 'EPSG:32632'))
    32632
    """
    return reprojected(call, geometry, source_crs, target_crs, True, Span(0, 0))


@st_function(TRANSFORM_WITH_SETTINGS, finish=move_vertices, costly=True)
def transform_with_settings(
    call: Call, geometry: Geometry, source_crs: Text, target_crs: Text, lenient: bool, settings: Text
) -> Geometry:
    return reprojected(call, geometry, source_crs, target_crs, lenient, settings)
