"""Boxes: predicates between boxes, whose edges count as part of them."""

import math

from coconino.geometry.bounds import box_ordinates, envelope_of
from coconino.native.call import Call, Span, error_code, fail
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Pointer, greatest
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry
from coconino.spatial.topics.boxes import Box2D, Box3D

FOOTPRINT = "coconino_footprint"
INVERTED = error_code(
    "a box is inverted: its first corner has {x} where its second has {y}. Give the lower corner first."
)


@inlined_kernel
def _ordered(call: Call, box: Span, axes: int) -> Pointer[float]:
    bounds = box_ordinates(call, box, axes)
    for axis in range(axes):
        if not bounds[axis] <= bounds[axes + axis]:
            call.x, call.y = bounds[axis], bounds[axes + axis]
            fail(call, INVERTED)
    return bounds


@inlined_kernel
def _meet(call: Call, a: Span, b: Span, axes: int) -> bool:
    first = _ordered(call, a, axes)
    second = _ordered(call, b, axes)
    meet = True
    for axis in range(axes):
        meet &= first[axis] <= second[axes + axis] and second[axis] <= first[axes + axis]
    return meet


@inlined_kernel
def _covers(call: Call, a: Span, b: Span, axes: int) -> bool:
    outer = _ordered(call, a, axes)
    inner = _ordered(call, b, axes)
    covers = True
    for axis in range(axes):
        covers &= outer[axis] <= inner[axis] and inner[axes + axis] <= outer[axes + axis]
    return covers


@inlined_kernel
def _distance(call: Call, a: Span, b: Span, axes: int) -> float:
    first = _ordered(call, a, axes)
    second = _ordered(call, b, axes)
    total = 0.0
    for axis in range(axes):
        gap = greatest(greatest(first[axis] - second[axes + axis], second[axis] - first[axes + axis]), 0.0)
        total += gap * gap
    return math.sqrt(total)


@st_function("ST_Intersects")
def intersects_2d(call: Call, a: Box2D, b: Box2D) -> bool:
    """Whether two `box2d` values share a point. An inverted box is an error.

    sql> SELECT ST_Intersects(ST_Box2D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box2D(ST_Point(2, 1)))
    true
    """
    return _meet(call, a, b, 2)


@st_function("ST_Intersects")
def intersects_3d(call: Call, a: Box3D, b: Box3D) -> bool:
    """Whether two `box3d` values share a point. An inverted box is an error.

    sql> SELECT ST_Intersects(ST_Box3D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box3D(ST_PointZ(1, 1, 5)))
    false
    """
    return _meet(call, a, b, 3)


@st_function("ST_Contains")
def contains_2d(call: Call, a: Box2D, b: Box2D) -> bool:
    """A `box2d` also contains one that lies on its edge. An inverted box is an error.

    sql> SELECT ST_Contains(ST_Box2D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box2D(ST_Point(2, 1)))
    true
    """
    return _covers(call, a, b, 2)


@st_function("ST_Contains")
def contains_3d(call: Call, a: Box3D, b: Box3D) -> bool:
    """A `box3d` also contains one that lies on its surface. An inverted box is an error.

    sql> SELECT ST_Contains(ST_Box3D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box3D(ST_PointZ(1, 1, 5)))
    false
    """
    return _covers(call, a, b, 3)


@st_function("ST_DWithin")
def within_distance_2d(call: Call, a: Box2D, b: Box2D, distance: float) -> bool:
    """Whether two `box2d` values are at most `distance` apart. An inverted box is an error.

    sql> SELECT ST_DWithin(ST_Box2D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box2D(ST_Point(5, 6)), 5)
    true
    """
    return _distance(call, a, b, 2) <= distance


@st_function("ST_3DDWithin")
def within_distance_3d(call: Call, a: Box3D, b: Box3D, distance: float) -> bool:
    """Whether two `box3d` values are at most `distance` apart. An inverted box is an error.

    sql> SELECT ST_3DDWithin(ST_Box3D(ST_MakeEnvelope(0, 0, 2, 2)), ST_Box3D(ST_PointZ(5, 6, 1)), 5)
    false
    """
    return _distance(call, a, b, 3) <= distance


@st_function(FOOTPRINT)
def footprint_2d(call: Call, box: Box2D) -> Geometry:
    """What a join on boxes searches for."""
    bounds = _ordered(call, box, 2)
    return envelope_of(call, bounds[0], bounds[1], bounds[2], bounds[3], 0)


@st_function(FOOTPRINT)
def footprint_3d(call: Call, box: Box3D) -> Geometry:
    bounds = _ordered(call, box, 3)
    return envelope_of(call, bounds[0], bounds[1], bounds[3], bounds[4], 0)
