"""Arithmetic on vectors, for kernels."""

import math

from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import greatest

Vector = tuple[float, float, float]


@inlined_kernel
def _scale_for_squaring(size: float) -> float:
    """A power of two that brings a number to where its square neither overflows nor vanishes."""
    if size > 2.0**400:
        return 2.0**-600
    return 2.0**600 if size < 2.0**-400 else 1.0


@kernel
def _extreme_hypotenuse(dx: float, dy: float) -> float:
    scale = _scale_for_squaring(greatest(abs(dx), abs(dy)))
    return math.sqrt((dx * scale) * (dx * scale) + (dy * scale) * (dy * scale)) / scale


@inlined_kernel
def hypotenuse(dx: float, dy: float) -> float:
    """The root of the sum of squares, rounded as GEOS rounds it, but at any magnitude."""
    squared = dx * dx + dy * dy
    if (squared < 1e300) & ((squared > 1e-280) | ((dx == 0) & (dy == 0))):
        return math.sqrt(squared)
    return _extreme_hypotenuse(dx, dy)


@inlined_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined_kernel
def plus(a: Vector, b: Vector, factor: float) -> Vector:
    """`a + factor * b`"""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return plus(a, b, -1.0)


@inlined_kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inlined_kernel
def unit(a: Vector) -> Vector:
    """The vector scaled to length 1. The zero vector stays as it is."""
    size = norm(a)
    return (a[0] / size, a[1] / size, a[2] / size) if size > 0 else a
