"""Predicates and distances at every magnitude, against GEOS at an ordinary one and against exact fractions."""

import math
from fractions import Fraction

import numpy as np
import shapely
from geometries import KINDS, geometries

from coconino.spatial import FUNCTIONS
from fuzz.guards import outcomes
from fuzz.values import Shape, wkb

_PREDICATES = ("intersects", "contains", "within", "covers", "covered_by", "touches", "crosses", "overlaps", "equals")


def _results(name, rows):
    return outcomes(FUNCTIONS[f"st_{name.replace('_', '')}"].overloads[0], rows)


def fuzz_scales(rng, count):
    """Scaling by a power of two is exact, so it changes no predicate, and scales a distance."""
    shapes = geometries(np.random.default_rng(rng.getrandbits(32)), 16, KINDS, missing=0)
    for name in (*_PREDICATES, "distance"):
        scale = 2.0 ** rng.choice([0, -950, -540, -300, 300, 511, 700, 1015])
        stored = shapely.to_wkb(shapely.transform(shapes, lambda xy, by=scale: xy * by))
        a, b = np.array([rng.choices(range(len(shapes)), k=count // 10) for _ in "ab"])
        expected = getattr(shapely, name)(shapes[a], shapes[b]).tolist()
        for i, j, result, truth in zip(a, b, _results(name, list(zip(stored[a], stored[b]))), expected):
            right = math.isclose(result / scale, truth, abs_tol=1e-14) if name == "distance" else result == truth
            assert right, f"{name}({shapes[i]}, {shapes[j]}) times {scale} gave {result!r}"


def _side(a, b, p):
    (ax, ay), (bx, by), (px, py) = (map(Fraction, each) for each in (a, b, p))
    area = (bx - ax) * (py - ay) - (by - ay) * (px - ax)
    return (area > 0) - (area < 0)


def fuzz_mixed_magnitudes(rng, count):
    """A point near the diagonal edge of a triangle, where the ordinates may be 600 powers of ten apart."""

    def near_diagonal():
        x = rng.choice([-1, 0, 1, 1, 1.5, rng.random()]) * 2.0 ** rng.choice(
            [-1074, -1000, -500, -60, 0, 60, 500, 1022]
        )
        return [x, rng.choice([x, x, x, math.nextafter(x, math.inf), math.nextafter(x, -math.inf), x / 2])]

    cases = []
    while len(cases) < count:
        a, b, p = near_diagonal(), near_diagonal(), near_diagonal()
        if turn := _side(a, b, c := [a[0], b[1]]):
            cases.append((a, b, c, p, all(_side(*edge, p) * turn >= 0 for edge in ((a, b), (b, c), (c, a)))))
    rows = [(wkb(Shape(3, "", [[a, b, c, a]])), wkb(Shape(1, "", [p]))) for a, b, c, p, _ in cases]
    for case, result in zip(cases, _results("covers", rows)):
        assert result == case[-1], case
