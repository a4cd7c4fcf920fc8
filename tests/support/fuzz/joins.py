"""Joins of odd geometries: under every setting, the rows are those for which the condition is true pair by pair."""

import math
from collections import Counter

import pyarrow as pa

from fuzz.values import EXTREMES, odd_shape, wkb

_RELATIONS = ("Intersects", "Contains", "Within", "Covers", "CoveredBy", "Touches", "Crosses", "Overlaps")
CONDITIONS = [
    *(f"ST_{name}(a.g, b.g)" for name in _RELATIONS),
    "ST_Equals(a.g, b.g) AND ST_Intersects(a.g, b.g)",
    "NOT ST_Disjoint(b.g, a.g)",
    "ST_DWithin(a.g, b.g, a.r)",
    "ST_DWithin(a.g, b.g, a.r + b.r)",
    "ST_Distance(a.g, b.g) <= b.r",
    "ST_Distance(a.g, b.g) < 1e-190",
    "ST_Distance(a.g, b.g) < 1e250",
    "ST_3DDWithin(a.g, b.g, b.r)",
    "ST_MaxDistance(a.g, b.g) <= a.r",
    "ST_HausdorffDistance(a.g, b.g) <= a.r",
    "ST_FrechetDistance(a.g, b.g) <= b.r",
    "ST_OrderingEquals(a.g, b.g)",
    "ST_EqualsExact(a.g, b.g, a.r)",
    "ST_Relate(a.g, b.g, 'T********')",
    "ST_DistanceSphere(a.s, b.s) < 3e6",
    "ST_DistanceSphere(a.s, b.s) <= 1e5 * a.r",
]
NEAREST = {"false": "ST_Distance", "true": "ST_DistanceSphere"}
_SETTINGS = {
    "sedona.global.index": [True] * 5 + [False],
    "sedona.global.indextype": ["rtree", "quadtree"],
    "sedona.join.autoBroadcastJoinThreshold": [-1],
    "sedona.join.gridtype": ["kdbtree", "quadtree"],
    "sedona.join.indexbuildside": ["left", "right"],
    "sedona.join.spatitionside": ["left", "right"],
    "sedona.join.numpartition": [1, 4, 30],
    "spark.sedona.join.knn.includeTieBreakers": [True],
}
_ON_GLOBE = "CASE WHEN ST_YMin(g) >= -90 AND ST_YMax(g) <= 90 THEN g END"  # any other latitude is an error
_HINTS = ("", "/*+ BROADCAST(a) */", "/*+ BROADCAST(b) */")


def make_sides(session, rng, count):
    shared = [wkb(odd_shape(rng)) for _ in range(count // 4)]
    for name in "ab":
        kind = rng.choice([1, None, None])
        values = [wkb(odd_shape(rng, kind=kind)) for _ in range(count)] + shared * (kind is None)
        radii = [rng.choice(EXTREMES if rng.random() < 0.3 else [0.0, 1.0, 2.5, -1.0, 1e200]) for _ in values]
        rows = session.createDataFrame(pa.table({"id": range(len(values)), "wkb": values, "r": radii}))
        rows.createOrReplaceTempView(f"stored_{name}")
        shapes = session.sql(f"SELECT id, ST_GeomFromWKB(wkb) AS g, r FROM stored_{name}")
        shapes.selectExpr("*", f"{_ON_GLOBE} AS s").createOrReplaceTempView(name)


def _assert_rows(session, rng, condition, expected):
    for hint in _HINTS:
        settings = {key: rng.choice(values) for key, values in _SETTINGS.items()}
        for key, value in settings.items():
            session.conf.set(key, value)
        found = Counter(map(tuple, session.sql(f"SELECT {hint} a.id, b.id FROM a JOIN b ON {condition}").collect()))
        for i, j in (found - Counter(expected)) | (Counter(expected) - found):
            pair = session.sql(f"SELECT a.g, a.r, b.g, b.r FROM a, b WHERE a.id = {i} AND b.id = {j}").collect()[0]
            raise AssertionError(f"{condition} gave {found[i, j]} of {[str(each) for each in pair]}: {hint} {settings}")


def check_condition(session, rng, condition):
    pairs = session.sql(f"SELECT a.id, b.id, {condition} FROM a, b").collect()
    _assert_rows(session, rng, condition, expected := [(i, j) for i, j, holds in pairs if holds])
    return len(expected)


def check_nearest(session, rng, on_sphere):
    distances, k = {}, rng.choice([1, 3, 100])
    shapes = "a.s, b.s" if on_sphere == "true" else "a.g, b.g"
    for i, j, distance in session.sql(f"SELECT a.id, b.id, {NEAREST[on_sphere]}({shapes}) FROM a, b").collect():
        if distance is not None:
            assert not math.isnan(distance)
            distances.setdefault(i, {})[j] = distance
    reach = {i: sorted(own.values())[:k][-1] for i, own in distances.items()}
    expected = [(i, j) for i, own in distances.items() for j, distance in own.items() if distance <= reach[i]]
    _assert_rows(session, rng, f"ST_KNN({shapes}, {k}, {on_sphere})", expected)
    return len(expected)
