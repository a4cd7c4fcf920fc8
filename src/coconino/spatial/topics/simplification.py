"""Processing: simplifying, rounding and snapping."""

import math

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.editing.douglas_peucker import enters_short_line, simplified_line
from coconino.geometry.editing.visvalingam import simplify_visvalingam
from coconino.geometry.geos import capi
from coconino.geometry.geos.sanitising import snapped
from coconino.geometry.parts import geometry_type_of
from coconino.geometry.wkb import MULTIPOLYGON, POLYGON, Walk, count_vertices
from coconino.native.call import Call, Span, error_code, fail
from coconino.native.linking import inlined_kernel
from coconino.native.memory import local
from coconino.spatial.constructions import constructed
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import NOT_POLYGONAL, carry_ordinates
from coconino.spatial.signatures import Doubles, Geometries, Geometry
from coconino.spatial.values import via_arrow

_TOLERANCE_RULE = "the tolerance must be 0 or more."
_NOT_POLYGONAL = error_code(NOT_POLYGONAL)
_BAD_TOLERANCE = error_code(_TOLERANCE_RULE)


def checked_tolerance(tolerance: np.ndarray) -> np.ndarray:
    if not (tolerance >= 0).all():
        raise GeometryError(_TOLERANCE_RULE)
    return tolerance


@inlined_kernel
def _simplified(call: Call, operation: int, geometry: Span, tolerance: float) -> Span:
    if not tolerance >= 0:
        fail(call, _BAD_TOLERANCE)
    return constructed(call, operation, geometry, Span(0, 0), tolerance)


@st_function("ST_Simplify", costly=True)
def simplify(call: Call, geometry: Geometry, distance_tolerance: float) -> Geometry:
    """Drops vertices by Douglas and Peucker's method. Polygons are repaired afterwards, and may become empty.

    sql> SELECT ST_Simplify(ST_GeomFromWKT('LINESTRING (0 0, 2 0.1, 4 0, 4 4)'), 0.5)
    LINESTRING (0 0, 4 0, 4 4)
    """
    return _simplified(call, capi.SIMPLIFY, geometry, distance_tolerance)


@st_function("ST_SimplifyPreserveTopology", costly=True)
def simplify_preserving_topology(call: Call, geometry: Geometry, distance_tolerance: float) -> Geometry:
    """As ST_Simplify, but it keeps every ring and makes no new crossing.

    sql> SELECT ST_IsEmpty(ST_SimplifyPreserveTopology(ST_MakeEnvelope(0, 0, 1, 1), 10))
    false
    """
    walk = local(Walk)
    if distance_tolerance >= 0 and enters_short_line(call, walk, geometry):
        return simplified_line(call, walk, geometry, distance_tolerance)
    return _simplified(call, capi.SIMPLIFY_SAFELY, geometry, distance_tolerance)


def _simplify_visvalingam(call: Call, geometry: Geometry, tolerance: float) -> Geometry:
    return simplify_visvalingam(call, geometry, tolerance)


@st_function("ST_SimplifyVW")
def simplify_by_area(geometry: Geometries, distance_tolerance: Doubles) -> Geometries:
    """Drops vertices by Visvalingam and Whyatt's method. The tolerance is the area of a vertex's triangle.

    Polygons are repaired afterwards, and may become empty.

    sql> SELECT ST_SimplifyVW(ST_GeomFromWKT('LINESTRING (0 0, 2 1, 4 0, 4 4)'), 2.5)
    LINESTRING (0 0, 4 0, 4 4)
    """
    results = via_arrow(kernel_of(_simplify_visvalingam), geometry, checked_tolerance(distance_tolerance))
    areas = np.flatnonzero(shapely.get_dimensions(results) == 2)
    broken = areas[~shapely.is_valid(results[areas])]
    repaired = shapely.make_valid(results[broken], method="structure", keep_collapsed=False)
    results[broken] = carry_ordinates(repaired, geometry[broken])
    return results


@st_function("ST_SimplifyPolygonHull", costly=True)
def simplify_polygon_hull(call: Call, geometry: Geometry, vertexFactor: float, isOuter: bool = True) -> Geometry:
    """A simpler polygon that covers this one, or lies within it, with about that fraction of each ring's vertices.

    Rings are kept and never come to cross. A fraction of 0 goes as far as that allows.

    sql> SELECT ST_SimplifyPolygonHull(ST_GeomFromWKT('POLYGON ((0 0, 0 4, 2 3, 4 4, 4 0, 0 0))'), 0.5)
    POLYGON ((0 0, 0 4, 4 4, 4 0, 0 0))
    """
    if geometry_type_of(call, geometry) not in (POLYGON, MULTIPOLYGON):
        fail(call, _NOT_POLYGONAL)
    if not abs(vertexFactor) < 1 or count_vertices(call, geometry) == 0:
        return geometry
    return constructed(call, capi.OUTER_HULL if isOuter else capi.INNER_HULL, geometry, Span(0, 0), abs(vertexFactor))


@st_function("ST_ReducePrecision", costly=True)
def reduce_precision(call: Call, geometry: Geometry, precision: int) -> Geometry:
    """Rounds X and Y to a number of decimal places, which may be negative. Halves round up.

    Polygons stay valid, and parts that collapse vanish.

    sql> SELECT ST_ReducePrecision(ST_Point(1.2345, -0.125), 2)
    POINT (1.23 -0.12)
    """
    grid = math.pow(10.0, -float(min(max(precision, -100), 100)))
    return constructed(call, capi.ROUND, geometry, Span(0, 0), grid)


@st_function("ST_Snap")
def snap(input: Geometries, reference: Geometries, tolerance: Doubles) -> Geometries:
    """Moves vertices and edges onto the reference's vertices that are within the tolerance. It may give invalid output.

    sql> SELECT ST_Snap(ST_GeomFromWKT('LINESTRING (0 0, 4 0)'), ST_Point(2, 0.5), 1)
    LINESTRING (0 0, 2 0.5, 4 0)
    """
    return carry_ordinates(snapped(input, reference, tolerance), input)
