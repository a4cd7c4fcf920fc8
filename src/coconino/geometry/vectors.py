"""Arithmetic on vectors in three dimensions, for kernels."""

import math

from coconino.native.linking import inlined_kernel

Vector = tuple[float, float, float]


@inlined_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined_kernel
def plus(a: Vector, b: Vector, factor: float) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return plus(a, b, -1.0)


@inlined_kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inlined_kernel
def unit(a: Vector) -> Vector:
    size = norm(a)
    return (a[0] / size, a[1] / size, a[2] / size) if size > 0 else a
