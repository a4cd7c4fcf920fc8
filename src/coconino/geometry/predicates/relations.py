"""The standard predicates (intersects, contains, touches and so on), exactly, without computing a DE-9IM matrix.

| Pair | Decided by |
| an empty geometry and any other | false, except that two empty ones are equal |
| a point and a geometry | locating the point |
| edges that never meet | locating one vertex of each path |
| edges that only cross properly | the two dimensions |
| areas that share only vertices and whole edges, as neighbours on a map do | locating every vertex |

INTERSECTS is always decided. For the others, any other contact is UNDECIDED and goes to `fallback`. So does a
GeometryCollection that meets the other geometry, and EQUALS for non-points with the same box but not the same bytes.
"""

from coconino.geometry.boxes import encloses, overlaps
from coconino.geometry.predicates.contact import CROSSING, SHARED_EDGE, TOUCHING, UNALIGNED, contacts
from coconino.geometry.predicates.location import (
    BOUNDARY,
    EXTERIOR,
    INTERIOR,
    SOME_INSIDE,
    SOME_OUTSIDE,
    locate,
    locate_paths,
    locate_rings,
)
from coconino.geometry.prepared import PreparedGeometry, bounds, is_point
from coconino.geometry.wkb import COLLECTION
from coconino.native.call import compare_bytes
from coconino.native.linking import inlined_kernel, kernel

INTERSECTS, CONTAINS, COVERS, WITHIN, COVERED_BY, TOUCHES, CROSSES, OVERLAPS, EQUALS = range(9)
NO, YES, UNDECIDED = range(3)


@kernel
def intersects(a: PreparedGeometry, b: PreparedGeometry) -> bool:
    """Whether two shapes share a point. Neither may be empty."""
    if not overlaps(bounds(a), bounds(b)):
        return False
    if is_point(a):
        a, b = b, a
    if is_point(b):
        return locate(a, bounds(b).xmin, bounds(b).ymin) != EXTERIOR
    if locate_paths(a, b) & SOME_INSIDE or locate_paths(b, a) & SOME_INSIDE:
        return True
    return contacts(a, b, CROSSING | TOUCHING) != 0


@inlined_kernel
def _relate_to_point(relation: int, shape: PreparedGeometry, point: PreparedGeometry) -> bool:
    location = locate(shape, bounds(point).xmin, bounds(point).ymin)
    if relation == CONTAINS:
        return location == INTERIOR
    if relation == COVERS:
        return location != EXTERIOR
    return relation == TOUCHES and location == BOUNDARY


@inlined_kernel
def _are_copies(a: PreparedGeometry, b: PreparedGeometry) -> bool:
    """Whether two values have the same bytes, as a row and itself do in a self-join."""
    return a.length == b.length and compare_bytes(a.address, b.address, a.length) == 0


@kernel
def _relate_by_edges(relation: int, a: PreparedGeometry, b: PreparedGeometry) -> int:
    if _are_copies(a, b):
        return int(relation in (CONTAINS, COVERS))
    areas = a.dimension == 2 and b.dimension == 2
    hard = UNALIGNED if areas else TOUCHING
    met = contacts(a, b, hard)
    if met & hard:
        return UNDECIDED
    if met & CROSSING:
        return int(relation == (OVERLAPS if areas else CROSSES))
    if met:
        a_in_b, b_in_a = locate_rings(a, b, met // SHARED_EDGE), locate_rings(b, a, met // SHARED_EDGE)
        if a_in_b == 0 or b_in_a == 0:
            return UNDECIDED
    else:  # each path lies wholly inside or wholly outside the other shape
        a_in_b, b_in_a = locate_paths(a, b), locate_paths(b, a)
    a_holds_b = b_in_a == SOME_INSIDE and a_in_b == SOME_OUTSIDE
    b_holds_a = a_in_b == SOME_INSIDE and b_in_a == SOME_OUTSIDE
    if relation in (CONTAINS, COVERS):
        return int(a_holds_b)
    if not (a_in_b | b_in_a) & SOME_INSIDE:
        return int(relation == TOUCHES and met != 0)
    if a_holds_b or b_holds_a:
        return NO
    return int(relation == (OVERLAPS if a.dimension == b.dimension else CROSSES))


@kernel
def relate(relation: int, a: PreparedGeometry, b: PreparedGeometry) -> int:
    """Whether a relation holds from `a` to `b`: NO, YES or UNDECIDED."""
    if a.run_count == 0 or b.run_count == 0:
        return int(relation == EQUALS and a.run_count == b.run_count)
    if relation == INTERSECTS:
        return int(intersects(a, b))
    if relation in (WITHIN, COVERED_BY):
        relation, a, b = relation - WITHIN + CONTAINS, b, a
    one_holds_other = relation in (CONTAINS, COVERS, EQUALS)
    if not (encloses(bounds(a), bounds(b)) if one_holds_other else overlaps(bounds(a), bounds(b))):
        return NO
    if relation == EQUALS:
        if not encloses(bounds(b), bounds(a)):
            return NO
        if (is_point(a) and is_point(b)) or _are_copies(a, b):
            return YES
    elif a.geometry_type != COLLECTION and b.geometry_type != COLLECTION:
        if is_point(a) and not one_holds_other:
            a, b = b, a
        return int(_relate_to_point(relation, a, b)) if is_point(b) else _relate_by_edges(relation, a, b)
    return UNDECIDED if intersects(a, b) else NO
