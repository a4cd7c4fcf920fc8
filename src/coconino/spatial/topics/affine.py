"""Affine transformations: moving, turning and scaling. They keep M, and never add a Z."""

import math

from coconino.geometry.measures.bearings import point_xy
from coconino.geometry.rewriting import transformed, translated
from coconino.geometry.wkb import count_vertices
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel
from coconino.spatial.declaration import st_function
from coconino.spatial.signatures import Geometry

_SAME_Z = (0.0, 0.0, 1.0, 0.0)


@st_function("ST_Affine")
def affine(
    call: Call, geometry: Geometry, a: float, b: float, d: float, e: float, xOff: float, yOff: float
) -> Geometry:
    """Moves each vertex to `(a x + b y + xOff, d x + e y + yOff)`. Z stays.

    sql> SELECT ST_Affine(ST_Point(1, 2), 1, 2, 3, 4, 10, 20)
    POINT (15 31)
    """
    return transformed(call, geometry, (a, b, 0.0, xOff), (d, e, 0.0, yOff), _SAME_Z)


@st_function("ST_Affine")
def affine_3d(
    call: Call,
    geometry: Geometry,
    a: float,
    b: float,
    c: float,
    d: float,
    e: float,
    f: float,
    g: float,
    h: float,
    i: float,
    xOff: float,
    yOff: float,
    zOff: float,
) -> Geometry:
    """The long form gives `(a x + b y + c z + xOff, d x + e y + f z + yOff, g x + h y + i z + zOff)`. A missing Z is 0.

    sql> SELECT ST_Affine(ST_GeomFromWKT('POINT Z (1 2 3)'), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30)
    POINT Z(24 52 80)
    """
    return transformed(call, geometry, (a, b, c, xOff), (d, e, f, yOff), (g, h, i, zOff))


@st_function("ST_Translate")
def translate(call: Call, geometry: Geometry, deltaX: float, deltaY: float, deltaZ: float = 0.0) -> Geometry:
    """Moves a geometry. `deltaZ` moves only vertices that have Z.

    sql> SELECT ST_Translate(ST_Point(1, 2), 10, 20)
    POINT (11 22)
    """
    return translated(call, geometry, deltaX, deltaY, deltaZ)


@inlined_kernel
def _about(call: Call, value: Span, a: float, b: float, d: float, e: float, origin: tuple[float, float]) -> Span:
    """The linear map with these factors that leaves `origin` in place."""
    x, y = origin
    return transformed(call, value, (a, b, 0.0, x - a * x - b * y), (d, e, 0.0, y - d * x - e * y), _SAME_Z)


@inlined_kernel
def _rotated(call: Call, value: Span, angle: float, origin: tuple[float, float]) -> Span:
    return _about(call, value, math.cos(angle), -math.sin(angle), math.sin(angle), math.cos(angle), origin)


@st_function("ST_Rotate")
def rotate(call: Call, geometry: Geometry, angle: float) -> Geometry:
    """Turns a geometry counter-clockwise about (0 0), by an angle in radians.

    sql> SELECT ST_Rotate(ST_Point(1, 1), pi() / 4 + pi() / 12)
    POINT (-0.3660254037844386 1.3660254037844386)
    """
    return _rotated(call, geometry, angle, (0.0, 0.0))


@st_function("ST_Rotate")
def rotate_about_point(call: Call, geometry: Geometry, angle: float, pointOrigin: Geometry) -> Geometry:
    """It turns about `pointOrigin`, which must be a point that is not empty.

    sql> SELECT ST_Rotate(ST_Point(2.5, 1), pi(), ST_Point(1, 1.25))
    POINT (-0.5 1.5)
    """
    return _rotated(call, geometry, angle, point_xy(call, pointOrigin))


@st_function("ST_Rotate")
def rotate_about_xy(call: Call, geometry: Geometry, angle: float, originX: float, originY: float) -> Geometry:
    """The origin may be two numbers.

    sql> SELECT ST_Rotate(ST_Point(2.5, 1), pi() / 2, 1, 1.25)
    POINT (1.25 2.75)
    """
    return _rotated(call, geometry, angle, (originX, originY))


@st_function("ST_RotateX")
def rotate_x(call: Call, geometry: Geometry, angle: float) -> Geometry:
    """Turns a geometry about the X axis, from Y towards Z, by an angle in radians. A missing Z is 0.

    sql> SELECT ST_RotateX(ST_GeomFromWKT('POINT Z (1 2.5 3.5)'), pi() / 2)
    POINT Z(1 -3.5 2.5)
    """
    cos, sin = math.cos(angle), math.sin(angle)
    return transformed(call, geometry, (1.0, 0.0, 0.0, 0.0), (0.0, cos, -sin, 0.0), (0.0, sin, cos, 0.0))


@st_function("ST_RotateY")
def rotate_y(call: Call, geometry: Geometry, angle: float) -> Geometry:
    """Turns a geometry about the Y axis, from Z towards X, by an angle in radians. A missing Z is 0.

    sql> SELECT ST_RotateY(ST_GeomFromWKT('POINT Z (1.5 2 3.5)'), pi() / 2)
    POINT Z(3.5 2 -1.5)
    """
    cos, sin = math.cos(angle), math.sin(angle)
    return transformed(call, geometry, (cos, 0.0, sin, 0.0), (0.0, 1.0, 0.0, 0.0), (-sin, 0.0, cos, 0.0))


@st_function("ST_Scale")
def scale(call: Call, geometry: Geometry, scaleX: float, scaleY: float) -> Geometry:
    """Multiplies X and Y.

    sql> SELECT ST_Scale(ST_Point(1, 2), 3, 4)
    POINT (3 8)
    """
    return _about(call, geometry, scaleX, 0.0, 0.0, scaleY, (0.0, 0.0))


@inlined_kernel
def _scaled_by_point(call: Call, value: Span, factor: Span, origin: tuple[float, float]) -> Span:
    if count_vertices(call, factor) == 0:
        return value
    x, y = point_xy(call, factor)
    return _about(call, value, x, 0.0, 0.0, y, origin)


@st_function("ST_ScaleGeom")
def scale_by_point(call: Call, geometry: Geometry, factor: Geometry) -> Geometry:
    """Multiplies X and Y by those of a point. An empty factor changes nothing.

    sql> SELECT ST_ScaleGeom(ST_Point(1, 2), ST_Point(3, 4))
    POINT (3 8)
    """
    return _scaled_by_point(call, geometry, factor, (0.0, 0.0))


@st_function("ST_ScaleGeom")
def scale_about_point(call: Call, geometry: Geometry, factor: Geometry, origin: Geometry) -> Geometry:
    """The point `origin` stays in place.

    sql> SELECT ST_ScaleGeom(ST_Point(2, 3), ST_Point(3, 4), ST_Point(1, 1))
    POINT (4 9)
    """
    return _scaled_by_point(call, geometry, factor, point_xy(call, origin))
