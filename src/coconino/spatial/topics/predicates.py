"""Predicates: the standard ones, each with the way in which it drives a join."""

import re

import numpy as np
import shapely

from coconino.errors import AnalysisException, GeometryError
from coconino.geometry.measures.distance import is_within_distance
from coconino.geometry.measures.distance_3d import least_distance_3d
from coconino.geometry.predicates import relations
from coconino.geometry.predicates.de9im import matrix_text, relate_matrix
from coconino.geometry.predicates.fallback import holds
from coconino.geometry.prepared import is_point_beyond, prepare_pair
from coconino.native.call import Call, error_code, fail
from coconino.spatial.declaration import st_function
from coconino.spatial.join_roles import JoinRole, Related
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.signatures import Booleans, Doubles, Geometries, Geometry, StoredGeometries, Text, Texts
from coconino.spatial.topics.measures import check_degrees, distance_spheroid
from coconino.spatial.values import from_arrow, to_arrow
from coconino.types import BooleanType, GeometryType, StringType

KNN_OUTSIDE_JOIN = error_code("it is a join condition, and has no value for a single row.", AnalysisException)


@st_function("ST_Intersects", join=Related(relations.INTERSECTS))
def intersects(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the geometries share a point.

    sql> SELECT ST_Intersects(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 1))
    true
    """
    return holds(call, relations.INTERSECTS, a, b)


@st_function("ST_Contains", join=Related(relations.CONTAINS))
def contains(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether no point of `b` is outside `a`, and `b` does not lie wholly on the boundary of `a`.

    sql> SELECT ST_Contains(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 1))
    false
    """
    return holds(call, relations.CONTAINS, a, b)


@st_function("ST_Within", join=Related(relations.WITHIN))
def within(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether `b` contains `a`.

    sql> SELECT ST_Within(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2))
    true
    """
    return holds(call, relations.WITHIN, a, b)


@st_function("ST_Covers", join=Related(relations.COVERS))
def covers(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether no point of `b` is outside `a`. False if either is empty.

    sql> SELECT ST_Covers(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 1))
    true
    """
    return holds(call, relations.COVERS, a, b)


@st_function("ST_CoveredBy", join=Related(relations.COVERED_BY))
def covered_by(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether `b` covers `a`.

    sql> SELECT ST_CoveredBy(ST_Point(2, 1), ST_MakeEnvelope(0, 0, 2, 2))
    true
    """
    return holds(call, relations.COVERED_BY, a, b)


@st_function("ST_Touches", join=Related(relations.TOUCHES))
def touches(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the geometries meet, but their interiors do not.

    sql> SELECT ST_Touches(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(2, 0, 4, 2))
    true
    """
    return holds(call, relations.TOUCHES, a, b)


@st_function("ST_Crosses", join=Related(relations.CROSSES))
def crosses(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the interiors meet in something of lower dimension than the larger, and neither covers the other.

    sql> SELECT ST_Crosses(ST_GeomFromWKT('LINESTRING (1 1, 5 1)'), ST_MakeEnvelope(0, 0, 2, 2))
    true
    """
    return holds(call, relations.CROSSES, a, b)


@st_function("ST_Overlaps", join=Related(relations.OVERLAPS))
def overlaps(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the geometries and their shared interior have one dimension, and neither covers the other.

    sql> SELECT ST_Overlaps(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3))
    true
    """
    return holds(call, relations.OVERLAPS, a, b)


@st_function("ST_Equals", join=Related(relations.EQUALS))
def equals(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the geometries are the same set of points, whatever their vertices.

    sql> SELECT ST_Equals(ST_GeomFromWKT('LINESTRING (0 0, 2 2)'), ST_GeomFromWKT('LINESTRING (2 2, 1 1, 0 0)'))
    true
    """
    return holds(call, relations.EQUALS, a, b)


@st_function("ST_Disjoint", join=JoinRole.DISJOINT)
def disjoint(call: Call, a: Geometry, b: Geometry) -> bool:
    """Whether the geometries share no point.

    sql> SELECT ST_Disjoint(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(3, 1))
    true
    """
    return not holds(call, relations.INTERSECTS, a, b)


@st_function("ST_DWithin", join=JoinRole.WITHIN_DISTANCE)
def within_distance(call: Call, a: Geometry, b: Geometry, distance: float) -> bool:
    """Whether the least planar distance is at most `distance`. False if either geometry is empty.

    sql> SELECT ST_DWithin(ST_Point(0, 0), ST_Point(3, 4), 5)
    true
    """
    if is_point_beyond(call, a, b, distance):
        return False
    first, second = prepare_pair(call, a, b)
    return is_within_distance(first, second, distance)


@st_function("ST_DWithin")
def within_metres(a: Geometries, b: Geometries, distance: Doubles, useSpheroid: bool) -> Booleans:
    """With `useSpheroid`, `distance` is in metres on WGS 84, between the centroids.

    sql> SELECT ST_DWithin(ST_Point(179.9, 0), ST_Point(-179.9, 0), 25000, true)
    true
    """
    if useSpheroid:
        check_degrees(np.concatenate([a, b]))
        return np.ma.filled(distance_spheroid(a, b) <= distance, False)
    stored = (to_arrow(each, GeometryType()) for each in (a, b))
    return from_arrow(kernel_of("ST_DWithin")(*stored, distance), BooleanType())


@st_function("ST_KNN", join=JoinRole.NEAREST)
def knn(call: Call, query: Geometry, object: Geometry, k: int, useSpheroid: bool = False) -> bool:
    """A join condition that pairs each query row with its `k` nearest object rows. See [Joins](joins.md).

    sql> SELECT o.x FROM VALUES (0) q(x) JOIN VALUES (5), (-2) o(x) ON ST_KNN(ST_Point(q.x, 0), ST_Point(o.x, 0), 1)
    -2
    """
    fail(call, KNN_OUTSIDE_JOIN)
    return False


@st_function("ST_3DDWithin", join=JoinRole.WITHIN_LONGER_DISTANCE)
def within_distance_3d(call: Call, a: Geometry, b: Geometry, distance: float) -> bool:
    """Whether the least distance in X, Y and Z is at most `distance`. A missing Z is 0. False if either is empty.

    sql> SELECT ST_3DDWithin(ST_Point(0, 0), ST_GeomFromWKT('POINT Z (2 3 6)'), 6.9)
    false
    """
    return least_distance_3d(call, a, b, distance, False) <= distance


@st_function("ST_OrderingEquals", join=JoinRole.SAME_VERTICES)
def ordering_equals(a: Geometries, b: Geometries) -> Booleans:
    """Whether the geometries have the same type, the same structure, and the same X and Y in the same order.

    sql> SELECT ST_OrderingEquals(ST_GeomFromWKT('LINESTRING (0 0, 2 2)'), ST_GeomFromWKT('LINESTRING (2 2, 0 0)'))
    false
    """
    return shapely.equals_exact(a, b)


@st_function("ST_EqualsExact", join=JoinRole.SAME_VERTICES)
def equals_exact(a: Geometries, b: Geometries, tolerance: Doubles) -> Booleans:
    """Like ST_OrderingEquals, but matching vertices may be up to `tolerance` apart.

    sql> SELECT ST_EqualsExact(ST_Point(0, 0), ST_Point(3, 4), 5)
    true
    """
    return shapely.equals_exact(a, b, tolerance) & (tolerance >= 0)


def _cells(text: str) -> str:
    cells = text.upper()
    if not re.fullmatch(r"[TF*012]{9}", cells):
        raise GeometryError("a DE-9IM matrix or pattern is nine characters out of T, F, *, 0, 1 and 2.")
    return cells


@st_function("ST_Relate", join=JoinRole.DE9IM_PATTERN)
def relate(call: Call, a: Geometry, b: Geometry) -> Text:
    """The DE-9IM matrix: the dimensions in which the interior, boundary and exterior of `a` meet those of `b`.

    The boundary of lines is the ends that occur an odd number of times. A collection is the union of its members.

    sql> SELECT ST_Relate(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2))
    0FFFFF212
    """
    first, second = prepare_pair(call, a, b)
    return matrix_text(call, relate_matrix(call, first, second))


@st_function("ST_Relate")
def relate_pattern(a: StoredGeometries, b: StoredGeometries, intersectionMatrix: str) -> Booleans:
    """With a pattern, whether the matrix matches it, as in ST_RelateMatch.

    sql> SELECT ST_Relate(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2), 'T*F**F***')
    true
    """
    return relate_match(from_arrow(kernel_of("ST_Relate")(a, b), StringType()), intersectionMatrix)


@st_function("ST_RelateMatch")
def relate_match(matrix: Texts, pattern: str) -> Booleans:
    """Whether a DE-9IM matrix matches a pattern, in which `*` stands for anything and `T` for anything but `F`.

    sql> SELECT ST_RelateMatch('0FFFFF212', 'T*F**F***')
    true
    """
    expression = re.compile(_cells(pattern).replace("*", ".").replace("T", "[T012]"))
    matches = {text: bool(expression.match(_cells(text))) for text in set(matrix)}
    return np.array([matches[text] for text in matrix])
