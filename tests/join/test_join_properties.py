"""Joins against brute force: join type x condition x geometry types x parameters, drawn from a seed."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyproj
import pytest
import shapely
from geometries import KINDS, PREDICATES, geometries

KINDS_OF_JOIN = ("inner", "comma", "left", "right", "full", "semi", "anti", "exists", "not exists", "count", "flag")
GEOD = pyproj.Geod(ellps="WGS84")
SPHERE = pyproj.Geod(a=6371008, b=6371008)


class Side(NamedTuple):
    g: np.ndarray
    g2: np.ndarray
    r: np.ndarray  # a radius; NaN is stored as NULL
    k: np.ndarray


def make_side(rng, session, make_view, name, shapes):
    count = len(shapes)
    radii = np.where(rng.random(count) < 0.1, np.nan, rng.integers(-1, 5, count) / 2 + 0.0625 + 1e-3)
    side = Side(shapes, geometries(rng, count, ["point"]), radii, rng.integers(0, 3, count))
    stored = np.ma.masked_invalid(radii)
    make_view(session, name, id=np.arange(count), g=side.g, g2=side.g2, r=stored, k=side.k)
    return side


def geodesic(geod, a, b):
    start, end = np.broadcast_arrays(shapely.bounds(shapely.centroid(a)), shapely.bounds(shapely.centroid(b)))
    return geod.inv(start[..., 0], start[..., 1], end[..., 0], end[..., 1])[2]


def on_globe(rng, count):
    """Around the poles, the antimeridian and the prime meridian."""
    centres = np.array([(180, 10), (-180, 10), (0, 89.5), (170, -89.8), (0, 0)])[rng.integers(0, 5, count)]
    xy = centres + rng.uniform(-1, 1, (count, 2)) * np.where(abs(centres[:, 1:]) > 80, (170, 1), 1)
    points = shapely.points((xy[:, 0] + 180) % 360 - 180, np.clip(xy[:, 1], -90, 90))
    return np.where(rng.random(count) < 0.1, geometries(rng, count, missing=0.5), points)


def planar_condition(rng, a, b):
    """SQL, and the truth of it for each pair."""
    left, right = a.g[:, None], b.g[None, :]
    distance, ra, rb = shapely.distance(left, right), a.r[:, None], b.r[None, :]
    name = rng.choice([name for name in PREDICATES if name != "ST_Disjoint"])
    meets = shapely.intersects(left, right)
    options = [
        *[lambda: (f"{name}(a.g, b.g)", PREDICATES[name](left, right) & meets)] * 4,
        *[lambda: (f"{name}(b.g, a.g)", PREDICATES[name](right, left) & meets)] * 4,
        lambda: ("NOT ST_Disjoint(a.g, b.g)", meets),
        lambda: ("ST_DWithin(a.g, b.g, 0)", meets),
        lambda: ("ST_Distance(b.g, a.g) < 1.001", distance < 1.001),
        lambda: ("ST_Distance(a.g2, b.g2) < 2.5", shapely.distance(a.g2[:, None], b.g2[None, :]) < 2.5),
        lambda: ("2.5 >= ST_Distance(a.g2, b.g2)", shapely.distance(a.g2[:, None], b.g2[None, :]) <= 2.5),
        lambda: ("ST_Distance(a.g, b.g) / 1000 < 0.0013", distance < 1.3),
        lambda: ("ST_Distance(a.g, b.g) BETWEEN 0.51 AND 1.51", (distance >= 0.51) & (distance <= 1.51)),
        lambda: ("ST_DWithin(a.g, b.g, a.r)", distance <= ra),
        lambda: ("ST_DWithin(a.g, b.g, b.r)", distance <= rb),
        lambda: ("ST_DWithin(a.g, b.g, a.r + b.r)", distance <= ra + rb),
        lambda: ("2 * ST_Distance(a.g, b.g) - b.r <= a.r", 2 * distance - rb <= ra),
        lambda: ("ST_Distance(a.g, b.g) < greatest(a.r, b.r)", distance < np.fmax(ra, rb)),
        lambda: ("ST_HausdorffDistance(a.g, b.g) < 4.01", shapely.hausdorff_distance(left, right) < 4.01),
        lambda: ("4.01 > ST_FrechetDistance(a.g2, b.g2)", shapely.distance(a.g2[:, None], b.g2[None, :]) < 4.01),
        lambda: ("(ST_Intersects(a.g, b.g) OR ST_Within(a.g2, b.g))", meets | shapely.within(a.g2[:, None], right)),
        lambda: (
            "(ST_Touches(a.g, b.g) AND a.k = 1 OR ST_DWithin(a.g, b.g, b.r))",
            (shapely.touches(left, right) & (a.k[:, None] == 1)) | (distance <= rb),
        ),
    ]
    return options[rng.integers(len(options))]()


def geodesic_condition(rng, a, b):
    sphere, spheroid = (geodesic(geod, a.g[:, None], b.g[None, :]) for geod in (SPHERE, GEOD))
    options = [
        ("ST_DistanceSphere(a.g, b.g) < 90000", sphere < 90000),
        ("ST_DistanceSphere(a.g, b.g, 6371.008) <= 60 * (a.r + b.r)", sphere <= 60000 * (a.r[:, None] + b.r[None, :])),
        ("ST_DistanceSpheroid(b.g, a.g) / 1000 < 90", spheroid < 90000),
        ("ST_DWithin(a.g, b.g, 70000 * b.r, true)", spheroid <= 70000 * b.r[None, :]),
    ]
    return options[rng.integers(len(options))]


def further_terms(rng, a, b):
    ka, kb = a.k[:, None], b.k[None, :]
    options = [("", True)] * 3 + [
        (" AND a.k <> b.k", ka != kb),
        (" AND a.k = b.k", ka == kb),
        (" AND a.k > 0", ka > 0),
        (" AND b.k < 2 AND a.k + b.k > 0", (kb < 2) & (ka + kb > 0)),
    ]
    return options[rng.integers(len(options))]


def set_parameters(rng, session):
    choices = {
        "sedona.global.index": [True] * 4 + [False],
        "sedona.global.indextype": ["rtree", "quadtree"],
        "sedona.join.autoBroadcastJoinThreshold": ["10MB", "10MB", "2KB", -1, -1],
        "sedona.join.gridtype": ["kdbtree", "quadtree"],
        "sedona.join.indexbuildside": ["left", "right"],
        "sedona.join.spatitionside": ["left", "right"],
        "sedona.join.numpartition": [-1, 0, 1, 4, 9, 200],
        "sedona.join.optimizationmode": ["nonequi", "all", "all", "all", "all", "none"],
    }
    settings = {key: values[rng.integers(len(values))] for key, values in choices.items()}
    for key, value in settings.items():
        session.conf.set(key, value)
    return settings


def query_and_rows(kind, hint, condition, truth):
    pairs = list(zip(*map(np.ndarray.tolist, np.nonzero(truth))))
    counts = truth.sum(axis=1).tolist()
    lone_left = [(row, None) for row, count in enumerate(counts) if not count]
    lone_right = [(None, row) for row in np.flatnonzero(~truth.any(axis=0)).tolist()]
    if kind == "comma":
        return f"SELECT {hint} a.id, b.id FROM a, b WHERE {condition}", pairs
    if kind in ("inner", "left", "right", "full"):
        rows = pairs + lone_left * (kind in ("left", "full")) + lone_right * (kind in ("right", "full"))
        return f"SELECT {hint} a.id, b.id FROM a {kind} JOIN b ON {condition}", rows
    if kind == "count":
        sums = [int(np.flatnonzero(row).sum()) if row.any() else None for row in truth]
        values = ", ".join(f"(SELECT {value} FROM b WHERE {condition})" for value in ("count(*)", "sum(b.id)"))
        return f"SELECT {hint} a.id, {values} FROM a", list(zip(range(len(counts)), counts, sums))
    if kind == "flag":
        rows = [(row,) for row, count in enumerate(counts) if count or row % 5 == 0]
        return f"SELECT {hint} a.id FROM a WHERE a.id % 5 = 0 OR EXISTS (SELECT 1 FROM b WHERE {condition})", rows
    rows = [(row,) for row, count in enumerate(counts) if bool(count) == (kind in ("semi", "exists"))]
    if kind in ("semi", "anti"):
        return f"SELECT {hint} a.id FROM a LEFT {kind} JOIN b ON {condition}", rows
    return f"SELECT {hint} a.id FROM a WHERE {kind} (SELECT * FROM b WHERE {condition})", rows


def draw_sides(rng, session, make_view, is_geodesic):
    def shapes():
        count = rng.choice([0, 1, 25, 60, 60, 60, 60, 60])
        kinds = [["point"], ["polygon", "detailed"], KINDS][rng.integers(3)]
        return on_globe(rng, count) if is_geodesic else geometries(rng, count, kinds)

    return [make_side(rng, session, make_view, name, shapes()) for name in "ab"]


def draw_hint(rng):
    return rng.choice(["", "", "", "/*+ BROADCAST(a) */", "/*+ BROADCAST(b) */"])


@pytest.mark.connect
@pytest.mark.every(spark=17, connect=84)
@pytest.mark.parametrize("seed", range(120))
@pytest.mark.slow
def test_a_join_gives_the_rows_of_a_nested_loop(sedona, make_view, seed):
    rng = np.random.default_rng(seed)
    is_geodesic = seed % 5 == 4
    a, b = draw_sides(rng, sedona, make_view, is_geodesic)
    for _ in range(5):
        condition, truth = (geodesic_condition if is_geodesic else planar_condition)(rng, a, b)
        terms, also = further_terms(rng, a, b)
        settings = set_parameters(rng, sedona)
        sql, expected = query_and_rows(rng.choice(KINDS_OF_JOIN), draw_hint(rng), condition + terms, truth & also)
        assert Counter(map(tuple, sedona.sql(sql).collect())) == Counter(expected), (sql, settings)
        if settings["sedona.join.optimizationmode"] == "all":
            plan = sedona.sql(f"EXPLAIN {sql}").collect()[0][0]
            assert re.search("BroadcastIndexJoin|RangeJoin|DistanceJoin", plan) and "not indexed" not in plan


@pytest.mark.connect
@pytest.mark.every(spark=19, connect=40)
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_knn_gives_the_nearest_rows(sedona, make_view, seed, pytestconfig):
    rng = np.random.default_rng([1, seed])
    is_geodesic = seed % 4 == 3
    a, b = draw_sides(rng, sedona, make_view, is_geodesic)
    # Ties are defined on the product's own distances, which other tests hold to Shapely's and pyproj's.
    measure = "ST_DistanceSphere" if is_geodesic else "ST_Distance"
    distances = np.full((len(a.g), len(b.g)), np.nan)
    for i, j, distance in sedona.sql(f"SELECT a.id, b.id, {measure}(a.g, b.g) FROM a, b").collect():
        distances[i, j] = distance if distance is not None else np.nan
    independent = geodesic(SPHERE, a.g[:, None], b.g[None, :]) if is_geodesic else shapely.distance(a.g[:, None], b.g)
    np.testing.assert_allclose(distances, independent, rtol=1e-7, atol=1e-6 if is_geodesic else 1e-14)
    for _ in range(5):
        k, ties, queries_on_left = rng.choice([1, 2, 5, 100]), rng.random() < 0.5, rng.random() < 0.7
        ties |= pytestconfig.getoption("engine") != "embedded"  # there, the order that breaks ties is Spark's own
        ranked = (distances if queries_on_left else distances.T).copy()
        objects, condition = (b, "a.g, b.g") if queries_on_left else (a, "b.g, a.g")
        condition = f"ST_KNN({condition}, {k}, {is_geodesic})"
        if rng.random() < 0.3:
            condition += f" AND {'b' if queries_on_left else 'a'}.k > 0"
            ranked[:, objects.k == 0] = np.nan
        truth = np.zeros(ranked.shape, bool)
        for row, own in zip(truth, ranked):
            nearest = np.argsort(own, kind="stable")[: min(k, np.isfinite(own).sum())]
            row[own <= own[nearest[-1]] if ties and len(nearest) else nearest] = True
        truth = truth if queries_on_left else truth.T
        if rng.random() < 0.3:
            condition, truth = f"a.k <> b.k AND {condition}", truth & (a.k[:, None] != b.k[None, :])
        settings = set_parameters(rng, sedona)
        sedona.conf.set("spark.sedona.join.knn.includeTieBreakers", bool(ties))
        sql, expected = query_and_rows(rng.choice(KINDS_OF_JOIN[:7]), draw_hint(rng), condition, truth)
        assert Counter(map(tuple, sedona.sql(sql).collect())) == Counter(expected), (sql, settings, ties)
