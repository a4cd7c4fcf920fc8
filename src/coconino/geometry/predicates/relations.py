"""The standard predicates, exactly.

A point against anything is decided here, and so is any pair whose edges never meet or only cross cleanly, and areas
that share whole edges, as neighbours on a map do. The rest (other contacts, collections) is UNDECIDED, and
goes to `referee`.
"""

from coconino.geometry.boxes import encloses, overlaps
from coconino.geometry.predicates.contact import ASKEW, CROSSING, SHARED_EDGE, TOUCHING, contacts
from coconino.geometry.predicates.location import (
    BOUNDARY,
    EXTERIOR,
    INTERIOR,
    SOME_INSIDE,
    SOME_OUTSIDE,
    locate,
    place_paths,
    place_rings,
)
from coconino.geometry.shape import Shape, bounds, is_point
from coconino.geometry.wkb import COLLECTION
from coconino.native.call import compare_bytes
from coconino.native.linking import inlined_kernel, kernel

INTERSECTS, CONTAINS, COVERS, WITHIN, COVERED_BY, TOUCHES, CROSSES, OVERLAPS, EQUALS = range(9)
NO, YES, UNDECIDED = range(3)


@kernel
def intersects(a: Shape, b: Shape) -> bool:
    """Whether two shapes share a point. Neither may be empty."""
    if not overlaps(bounds(a), bounds(b)):
        return False
    if is_point(a):
        a, b = b, a
    if is_point(b):
        return locate(a, bounds(b).xmin, bounds(b).ymin) != EXTERIOR
    if place_paths(a, b) & SOME_INSIDE or place_paths(b, a) & SOME_INSIDE:
        return True
    return contacts(a, b, CROSSING | TOUCHING) != 0


@inlined_kernel
def _relate_to_point(relation: int, shape: Shape, point: Shape) -> bool:
    location = locate(shape, bounds(point).xmin, bounds(point).ymin)
    if relation == CONTAINS:
        return location == INTERIOR
    return location != EXTERIOR if relation == COVERS else relation == TOUCHES and location == BOUNDARY


@inlined_kernel
def _are_copies(a: Shape, b: Shape) -> bool:
    """As each row and itself are in a self-join."""
    return a.length == b.length and compare_bytes(a.address, b.address, a.length) == 0


@kernel
def _relate_by_edges(relation: int, a: Shape, b: Shape) -> int:
    if _are_copies(a, b):
        return int(relation in (CONTAINS, COVERS))
    areas = a.dimension == 2 and b.dimension == 2
    hard = ASKEW if areas else TOUCHING
    met = contacts(a, b, hard)
    if met & hard:
        return UNDECIDED
    if met & CROSSING:
        return int(relation == (OVERLAPS if areas else CROSSES))
    if met:
        a_in_b, b_in_a = place_rings(a, b, met // SHARED_EDGE), place_rings(b, a, met // SHARED_EDGE)
        if a_in_b == 0 or b_in_a == 0:
            return UNDECIDED
    else:  # each path lies wholly inside or wholly outside the other shape
        a_in_b, b_in_a = place_paths(a, b), place_paths(b, a)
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
def relate(relation: int, a: Shape, b: Shape) -> int:
    """NO, YES or UNDECIDED."""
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
    elif a.kind != COLLECTION and b.kind != COLLECTION:
        if is_point(a) and not one_holds_other:
            a, b = b, a
        return int(_relate_to_point(relation, a, b)) if is_point(b) else _relate_by_edges(relation, a, b)
    return UNDECIDED if intersects(a, b) else NO
