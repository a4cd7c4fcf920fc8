"""Validity: whether a geometry keeps the OGC rules, and how to mend one that does not."""

import math
from typing import Annotated, Any

import numpy as np
import shapely

from coconino.geometry.codecs.number_text import double_text
from coconino.geometry.geos import capi
from coconino.geometry.predicates import validity
from coconino.native.call import Call, Span
from coconino.spatial.constructions import constructed
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Booleans, Geometries, Geometry, Texts
from coconino.spatial.values import objects
from coconino.types import BooleanType, GeometryType, StringType, StructField, StructType

ESRI_RULE = 1
_VALID, _SELF_TOUCH = "Valid Geometry", "Ring Self-intersection"
_JTS_NAMES = {"Too few points in geometry component": "Too few distinct points in geometry component"}
_FIELDS = [
    StructField("valid", BooleanType()),
    StructField("reason", StringType()),
    StructField("location", GeometryType()),
]
Details = Annotated[tuple[Any, ...], StructType(_FIELDS)]


def _with_loops_as_holes(polygon: shapely.Polygon) -> shapely.Polygon | None:
    """The polygon with a ring for each loop, or None if it is wrong in more than that its rings touch themselves.

    A ring that doubles back leaves a line over, one that cuts the interior leaves two polygons, and one that crosses
    itself counts some area twice.
    """
    rebuilt = shapely.make_valid(polygon)
    return (
        rebuilt if rebuilt.geom_type == "Polygon" and math.isclose(rebuilt.area, polygon.area, rel_tol=1e-12) else None
    )


def _keeps_esri_rule(geometry: shapely.Geometry) -> bool:
    if geometry.is_valid:
        return True
    if not shapely.is_valid_reason(geometry).startswith(_SELF_TOUCH):
        return False
    if geometry.geom_type == "GeometryCollection":
        return all(map(_keeps_esri_rule, geometry.geoms))
    polygons = [_with_loops_as_holes(each) for each in shapely.get_parts(geometry)]
    return None not in polygons and bool(shapely.multipolygons(polygons).is_valid)


@st_function("ST_IsValid")
def is_valid(call: Call, geometry: Geometry) -> bool:
    """Whether the geometry keeps the OGC rules.

    sql> SELECT ST_IsValid(ST_GeomFromWKT('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))'))
    false
    """
    return validity.is_valid(call, geometry)


@st_function("ST_IsValid")
def is_valid_by_rule(geometry: Geometries, flag: int) -> Booleans:
    """With `flag` 1, a ring may also touch itself to form a hole.

    sql> SELECT ST_IsValid(ST_GeomFromWKT('POLYGON ((0 0, 4 0, 3 2, 5 2, 4 0, 8 0, 4 8, 0 0))'), 1)
    true
    """
    valid = shapely.is_valid(geometry)
    if flag == ESRI_RULE:
        valid[~valid] = [_keeps_esri_rule(each) for each in geometry[~valid]]
    return valid


def _fault(geometry: shapely.Geometry) -> tuple[str, shapely.Point]:
    name, _, location = shapely.is_valid_reason(geometry).removesuffix("]").partition("[")
    x, y, z = [*map(float, location.split()), math.nan][:3]
    # GEOS prints 15 digits, so a fault at a vertex is given that vertex's own.
    vertices = shapely.get_coordinates(geometry, include_z=True)
    same = vertices[np.isclose(vertices[:, :2], (x, y), rtol=1e-14, atol=0).all(axis=1)]
    if len(same):
        x, y, z = same[0].tolist()
    reason = f"{_JTS_NAMES.get(name, name)} at or near point ({', '.join(map(double_text, (x, y, z)))})"
    return reason, shapely.Point((x, y) if math.isnan(z) else (x, y, z))


@st_function("ST_IsValidDetail")
def is_valid_detail(geometry: Geometries, flag: int = 0) -> Details:
    """A struct of `valid`, `reason` and `location`. The last two are NULL for a valid geometry.

    sql> SELECT ST_IsValidDetail(ST_GeomFromWKT('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))'))
    {false, Self-intersection at or near point (1.0, 1.0, NaN), POINT (1 1)}
    """
    valid = is_valid_by_rule(geometry, flag)
    reasons, locations = np.empty((2, len(geometry)), object)
    for row in np.flatnonzero(~valid):
        reasons[row], locations[row] = _fault(geometry[row])
    return valid, reasons, locations


@st_function("ST_IsValidReason")
def is_valid_reason(geometry: Geometries, flag: int = 0) -> Texts:
    """`Valid Geometry`, or the first fault found and where it is. `flag` is as in ST_IsValid.

    sql> SELECT ST_IsValidReason(ST_GeomFromWKT('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))'))
    Self-intersection at or near point (1.0, 1.0, NaN)
    """
    return objects([reason or _VALID for reason in is_valid_detail(geometry, flag)[1]])


@st_function("ST_MakeValid", costly=True)
def make_valid(call: Call, geometry: Geometry, keepCollapsed: bool = False) -> Geometry:
    """Mends each ring, and then takes the holes from the shells. A geometry that is valid already is unchanged.

    A part that collapses is dropped, or with `keepCollapsed` becomes a line or point.

    sql> SELECT ST_Area(ST_MakeValid(ST_GeomFromWKT('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))')))
    2.0
    """
    if validity.is_valid(call, geometry):
        return geometry
    return constructed(call, capi.REPAIR, geometry, Span(0, 0), 1.0 if keepCollapsed else 0.0)
