"""Geography: measures and predicates.

Those that share a name with a function on geometries run their kernels from a library function. Declared as native,
they would be compiled and loaded for every query on geometries too.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.geometry.sphere import arcs
from coconino.geometry.sphere.arc_distance import UNDECIDED, YES, containment, least_angle
from coconino.geometry.sphere.gnomonic import GnomonicProjection
from coconino.geometry.sphere.great_circle import EARTH_RADIUS
from coconino.geometry.wkb import make_point, srid_of
from coconino.native.arrow import from_numpy, to_numpy
from coconino.native.call import Call, Span
from coconino.native.kernel import row_kernel
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import Booleans, Doubles, Geography, Geometry, StoredGeographies
from coconino.spatial.systems import on_globe
from coconino.spatial.topics import predicates
from coconino.spatial.values import from_arrow, via_arrow
from coconino.types import DoubleType, GeographyType, LongType

CAP_CENTRE, CAP_ANGLE = "coconino_cap_centre", "coconino_cap_angle"
_ONE, _TWO = [GeographyType()], [GeographyType()] * 2


def _square_metres(call: Call, value: Span) -> float:
    return arcs.area(call, value) * EARTH_RADIUS**2


def _metres_along(call: Call, value: Span) -> float:
    return arcs.length(call, value) * EARTH_RADIUS


def _metres_between(call: Call, a: Span, b: Span) -> float:
    return least_angle(call, a, b) * EARTH_RADIUS


def _containment(call: Call, a: Span, b: Span) -> int:
    return containment(call, a, b)


_AREA = row_kernel(_square_metres, _ONE, DoubleType())
_LENGTH = row_kernel(_metres_along, _ONE, DoubleType())
_DISTANCE = row_kernel(_metres_between, _TWO, DoubleType())
_CONTAINMENT = row_kernel(_containment, _TWO, LongType())


def metres_between(a: pa.Array, b: pa.Array) -> np.ndarray:
    """The distance between each pair of geographies, which is NaN where either is empty."""
    return to_numpy(_DISTANCE(a, b), np.float64)


def shapes_at(geographies: pa.Array, rows: np.ndarray) -> np.ndarray:
    return from_arrow(geographies.take(from_numpy(rows)), GeographyType())


def _decide_on_plane(
    answers: np.ndarray, rows: np.ndarray, test: Callable[..., Any], a: pa.Array, b: pa.Array
) -> np.ndarray:
    """Fill in some rows' answers by a planar predicate, in a gnomonic projection.

    The predicate must be one that holds only if all of `b` is in `a`.
    """
    projected = {}
    for row, outer, inner in zip(rows, shapes_at(a, rows), shapes_at(b, rows)):
        answers[row] = outer == inner
        if answers[row]:
            continue
        projection = GnomonicProjection(outer)
        if projection.reaches(inner):
            projected[row] = projection.project_pair(outer, inner)
    if projected:
        answers[list(projected)] = via_arrow(kernel_of(test), *np.array(list(projected.values())).T)
    return answers


@st_function("ST_Area", on_globe=True)
def area(geography: StoredGeographies) -> Doubles:
    """A geography's area is in square metres on the sphere.

    sql> SELECT round(ST_Area(ST_GeogFromWKT('POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))')) / 1e6)
    12364.0
    """
    return _AREA(geography)


@st_function("ST_Length", on_globe=True)
def length(geography: StoredGeographies) -> Doubles:
    """A geography's length is in metres along great circles.

    sql> SELECT round(ST_Length(ST_GeogFromWKT('LINESTRING (179.5 0, -179.5 0)')))
    111195.0
    """
    return _LENGTH(geography)


@st_function("ST_Distance", on_globe=True)
def distance(a: StoredGeographies, b: StoredGeographies) -> Doubles:
    """Between geographies it is in metres on the sphere, from the nearest point of one to that of the other.

    sql> SELECT round(ST_Distance(ST_GeogFromWKT('POINT (5 1)'), ST_GeogFromWKT('LINESTRING (0 0, 90 0)')))
    111195.0
    """
    return np.ma.masked_invalid(metres_between(a, b))


@st_function("ST_DWithin", on_globe=True)
def within_distance(a: StoredGeographies, b: StoredGeographies, distance: Doubles) -> Booleans:
    """For geographies, `distance` is in metres on the sphere, between their nearest points.

    sql> SELECT ST_DWithin(ST_GeogFromWKT('POINT (5 1)'), ST_GeogFromWKT('LINESTRING (0 0, 90 0)'), 112000)
    true
    """
    return metres_between(a, b) <= distance


@st_function("ST_Intersects", on_globe=True)
def intersects(a: StoredGeographies, b: StoredGeographies) -> Booleans:
    """Geographies intersect if they come within 64 nanometres, which allows for rounding.

    sql> SELECT ST_Intersects(ST_GeogFromWKT('LINESTRING (170 0, -170 0)'), ST_GeogFromWKT('POINT (180 0)'))
    true
    """
    return metres_between(a, b) == 0


@st_function("ST_Contains", on_globe=True)
def contains(a: StoredGeographies, b: StoredGeographies) -> Booleans:
    """For geographies whose edges meet, `a` must fit in a hemisphere.

    sql> SELECT ST_Contains(ST_GeogFromWKT('POLYGON ((0 80, 120 80, -120 80, 0 80))'), ST_GeogFromWKT('POINT (0 90)'))
    true
    """
    answers = to_numpy(_CONTAINMENT(a, b), np.int64)
    return _decide_on_plane(answers == YES, np.flatnonzero(answers == UNDECIDED), predicates.contains, a, b)


@st_function("ST_Within", on_globe=True)
def within(a: StoredGeographies, b: StoredGeographies) -> Booleans:
    """For geographies whose edges meet, `b` must fit in a hemisphere.

    sql> SELECT ST_Within(ST_GeogFromWKT('POINT (0 90)'), ST_GeogFromWKT('POLYGON ((0 80, 120 80, -120 80, 0 80))'))
    true
    """
    return contains(b, a)


@st_function("ST_Equals", on_globe=True)
def equals(a: StoredGeographies, b: StoredGeographies) -> Booleans:
    """For geographies that meet and are not identical, `a` must fit in a hemisphere.

    sql> SELECT ST_Equals(ST_GeogFromWKT('POINT (180 10)'), ST_GeogFromWKT('POINT (-180 10)'))
    true
    """
    both_empty = np.isnan(metres_between(a, a)) & np.isnan(metres_between(b, b))
    return _decide_on_plane(both_empty, np.flatnonzero(intersects(a, b)), predicates.equals, a, b)


@st_function(CAP_CENTRE)
def cap_centre(call: Call, geography: Geography) -> Geometry:
    lon, lat, _ = arcs.bounding_cap(call, on_globe(call, geography))
    return make_point(call, lon, lat, srid_of(call, geography))


@st_function(CAP_ANGLE)
def cap_angle(call: Call, geography: Geography, metres: float) -> float:
    """The angle from the centre that reaches all within `metres` of the geography, and a little more for rounding."""
    angle = arcs.bounding_cap(call, geography)[2] + metres / EARTH_RADIUS + 1e-7
    return angle if angle < math.pi else 4.0
