"""Boxes: the `box2d` and `box3d` types, and the forms of other functions that take them."""

import math
from typing import Annotated

from coconino.geometry.bounds import Z, box_ordinates, envelope_of, make_box, ordinate, ordinate_range, planar_bounds
from coconino.geometry.codecs.number_text import box_text
from coconino.geometry.wkb import POINT, TYPE_MASK, point_ordinates, type_word
from coconino.native.call import Call, Span, error_code, fail
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Boxes2D, Boxes3D, Geometry, Texts
from coconino.spatial.values import objects
from coconino.types import Box2DType, Box3DType

Box2D = Annotated[Span, Box2DType()]
Box3D = Annotated[Span, Box3DType()]

NOT_A_CORNER = error_code("a corner must be a point. For the bounds of another geometry, use ST_Box2D or ST_Box3D.")


@st_function("ST_Box2D")
def box_2d(call: Call, geometry: Geometry) -> Box2D | None:
    """The planar bounds, which `CAST(geometry AS box2d)` also gives. NULL for an empty geometry.

    sql> SELECT ST_Box2D(ST_GeomFromWKT('LINESTRING (5 2, 1 6)'))
    BOX(1.0 2.0, 5.0 6.0)
    """
    bounds = planar_bounds(call, geometry)
    return None if math.isnan(bounds[0]) or math.isnan(bounds[1]) else make_box(call, bounds)


@st_function("ST_Box3D")
def box_3d(call: Call, geometry: Geometry) -> Box3D | None:
    """The bounds, with 0 for a missing Z, which `CAST(geometry AS box3d)` also gives. NULL for an empty geometry.

    sql> SELECT ST_Box3D(ST_GeomFromWKT('LINESTRING Z (5 2 7, 1 6 3)'))
    BOX3D(1.0 2.0 3.0, 5.0 6.0 7.0)
    """
    xmin, ymin, xmax, ymax = planar_bounds(call, geometry)
    if math.isnan(xmin) or math.isnan(ymin):
        return None
    zmin, zmax = ordinate_range(call, geometry, Z, 0.0)
    return make_box(call, (xmin, ymin, zmin, xmax, ymax, zmax))


@inlined_kernel
def _corner(call: Call, point: Span) -> tuple[bool, float, float, float]:
    """Whether the point has a position, and its X, Y and Z."""
    word, address = type_word(call, point), point_ordinates(call, point)
    if word & TYPE_MASK != POINT:
        fail(call, NOT_A_CORNER)
    if not address:
        return False, 0.0, 0.0, 0.0
    z = ordinate(address, word, Z)
    return True, doubles(address)[0], doubles(address)[1], z if z == z else 0.0


@st_function("ST_MakeBox2D")
def make_box_2d(call: Call, lowerLeft: Geometry, upperRight: Geometry) -> Box2D | None:
    """The box with two points as its corners, which are not reordered. NULL if either is empty.

    sql> SELECT ST_MakeBox2D(ST_Point(0, 1), ST_Point(2, 3))
    BOX(0.0 1.0, 2.0 3.0)
    """
    low, high = _corner(call, lowerLeft), _corner(call, upperRight)
    return make_box(call, (low[1], low[2], high[1], high[2])) if low[0] and high[0] else None


@st_function("ST_3DMakeBox")
def make_box_3d(call: Call, lowerLeft: Geometry, upperRight: Geometry) -> Box3D | None:
    """As ST_MakeBox2D, with Z. A missing Z is 0.

    sql> SELECT ST_3DMakeBox(ST_Point(0, 1), ST_PointZ(2, 3, 4))
    BOX3D(0.0 1.0 0.0, 2.0 3.0 4.0)
    """
    low, high = _corner(call, lowerLeft), _corner(call, upperRight)
    return make_box(call, (low[1], low[2], low[3], high[1], high[2], high[3])) if low[0] and high[0] else None


@st_function("ST_GeomFromBox2D")
def from_box(call: Call, box: Box2D) -> Geometry:
    """The box as a rectangle, or as the line or point that it collapses to.

    sql> SELECT ST_GeomFromBox2D(ST_MakeBox2D(ST_Point(0, 1), ST_Point(2, 3)))
    POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1))
    """
    bounds = box_ordinates(call, box, 2)
    return envelope_of(call, bounds[0], bounds[1], bounds[2], bounds[3], 0)


@st_function("ST_Expand")
def expand(call: Call, box: Box2D, uniformDelta: float) -> Box2D:
    """A box gives a box.

    sql> SELECT ST_Expand(ST_Box2D(ST_Point(1, 2)), 1)
    BOX(0.0 1.0, 2.0 3.0)
    """
    return _grown(call, box, uniformDelta, uniformDelta)


@st_function("ST_Expand")
def expand_xy(call: Call, box: Box2D, deltaX: float, deltaY: float) -> Box2D:
    """A box that shrinks to less than nothing is inverted, and predicates refuse it.

    sql> SELECT ST_Expand(ST_Box2D(ST_Point(1, 2)), 1, 2)
    BOX(0.0 0.0, 2.0 4.0)
    """
    return _grown(call, box, deltaX, deltaY)


@inlined_kernel
def _grown(call: Call, box: Span, dx: float, dy: float) -> Span:
    bounds = box_ordinates(call, box, 2)
    return make_box(call, (bounds[0] - dx, bounds[1] - dy, bounds[2] + dx, bounds[3] + dy))


@st_function("ST_AsText")
def as_text_2d(box: Boxes2D) -> Texts:
    """A `box2d` is written as its two corners.

    sql> SELECT ST_AsText(ST_MakeBox2D(ST_Point(1, 2), ST_Point(4, 5)))
    BOX(1.0 2.0, 4.0 5.0)
    """
    return objects([box_text(each) for each in box.tolist()])


@st_function("ST_AsText")
def as_text_3d(box: Boxes3D) -> Texts:
    """A `box3d` is written as its two corners.

    sql> SELECT ST_AsText(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    BOX3D(1.0 2.0 3.0, 4.0 5.0 6.0)
    """
    return objects([box_text(each) for each in box.tolist()])


@st_function("ST_XMin")
def x_min_2d(call: Call, box: Box2D) -> float:
    """The X of a `box2d`'s first corner.

    sql> SELECT ST_XMin(ST_MakeBox2D(ST_Point(1, 2), ST_Point(4, 5)))
    1.0
    """
    return box_ordinates(call, box, 2)[0]


@st_function("ST_XMax")
def x_max_2d(call: Call, box: Box2D) -> float:
    """The X of a `box2d`'s second corner.

    sql> SELECT ST_XMax(ST_MakeBox2D(ST_Point(1, 2), ST_Point(4, 5)))
    4.0
    """
    return box_ordinates(call, box, 2)[2]


@st_function("ST_YMin")
def y_min_2d(call: Call, box: Box2D) -> float:
    """The Y of a `box2d`'s first corner.

    sql> SELECT ST_YMin(ST_MakeBox2D(ST_Point(1, 2), ST_Point(4, 5)))
    2.0
    """
    return box_ordinates(call, box, 2)[1]


@st_function("ST_YMax")
def y_max_2d(call: Call, box: Box2D) -> float:
    """The Y of a `box2d`'s second corner.

    sql> SELECT ST_YMax(ST_MakeBox2D(ST_Point(1, 2), ST_Point(4, 5)))
    5.0
    """
    return box_ordinates(call, box, 2)[3]


@st_function("ST_XMin")
def x_min_3d(call: Call, box: Box3D) -> float:
    """The X of a `box3d`'s first corner.

    sql> SELECT ST_XMin(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    1.0
    """
    return box_ordinates(call, box, 3)[0]


@st_function("ST_XMax")
def x_max_3d(call: Call, box: Box3D) -> float:
    """The X of a `box3d`'s second corner.

    sql> SELECT ST_XMax(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    4.0
    """
    return box_ordinates(call, box, 3)[3]


@st_function("ST_YMin")
def y_min_3d(call: Call, box: Box3D) -> float:
    """The Y of a `box3d`'s first corner.

    sql> SELECT ST_YMin(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    2.0
    """
    return box_ordinates(call, box, 3)[1]


@st_function("ST_YMax")
def y_max_3d(call: Call, box: Box3D) -> float:
    """The Y of a `box3d`'s second corner.

    sql> SELECT ST_YMax(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    5.0
    """
    return box_ordinates(call, box, 3)[4]


@st_function("ST_ZMin")
def z_min_3d(call: Call, box: Box3D) -> float:
    """The Z of a `box3d`'s first corner.

    sql> SELECT ST_ZMin(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    3.0
    """
    return box_ordinates(call, box, 3)[2]


@st_function("ST_ZMax")
def z_max_3d(call: Call, box: Box3D) -> float:
    """The Z of a `box3d`'s second corner.

    sql> SELECT ST_ZMax(ST_3DMakeBox(ST_PointZ(1, 2, 3), ST_PointZ(4, 5, 6)))
    6.0
    """
    return box_ordinates(call, box, 3)[5]
