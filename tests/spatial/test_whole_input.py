"""Aggregates and statistics against Shapely and brute force."""

import math

import numpy as np
import pytest
import shapely

from coconino import Window
from coconino import functions as F
from coconino.engines.duckdb.bridge import aggregates

COUNT = 150
BOTH_STRATEGIES = pytest.mark.parametrize("threshold", ["10MB", "-1"])


@pytest.fixture
def scatter(embedded, make_view):
    """The view `t` of random points with a value `v`. Returns their distances and their values."""
    rng = np.random.default_rng(5)
    xy, values = rng.uniform(0, 10, (COUNT, 2)), rng.uniform(1, 9, COUNT)
    make_view(embedded, "t", id=np.arange(COUNT), v=values, g=shapely.points(xy))
    return np.linalg.norm(xy[:, None] - xy, axis=2), values


def results(session, value):
    return [row[1] for row in session.sql(f"SELECT id, {value} FROM t ORDER BY id").collect()]


@BOTH_STRATEGIES
def test_dbscan_finds_the_connected_cores(embedded, scatter, threshold):
    embedded.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    near = scatter[0] <= 0.8
    core = near.sum(axis=1) >= 4
    linked = np.linalg.matrix_power(near[core][:, core], COUNT)
    found = results(embedded, "ST_DBSCAN(g, 0.8, 4, false)")
    clusters = np.array([each.cluster for each in found])
    assert [each.isCore for each in found] == core.tolist()
    assert ((clusters[core][:, None] == clusters[core]) == linked).all()
    assert clusters.tolist() == [min(clusters[row & core], default=-1) for row in near]
    assert len(set(clusters)) > 3


def test_dbscan_follows_a_long_chain(embedded):
    chain = "SELECT ST_DBSCAN(ST_Point(id * 7919 % 3000, 0), 1, 2, false) AS c FROM range(3000)"
    assert tuple(embedded.sql(f"SELECT count(DISTINCT c.cluster), count(*) FROM ({chain})").collect()[0]) == (1, 3000)


@BOTH_STRATEGIES
def test_local_outlier_factor(embedded, scatter, threshold):
    embedded.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    nearest = np.argsort(scatter[0], axis=1)[:, 1:6]
    distances = np.take_along_axis(scatter[0], nearest, axis=1)
    density = 1 / (np.maximum(distances, distances[:, -1][nearest]).mean(axis=1) + 1e-10)
    expected = density[nearest].mean(axis=1) / density
    assert results(embedded, "ST_LocalOutlierFactor(g, 5, false)") == pytest.approx(expected.tolist())


def test_weighted_band(embedded, scatter):
    bands = results(embedded, "ST_WeightedDistanceBandColumn(g, 0.7, -2, true, true, 9, false, struct(id))")
    for own, (band, distances) in enumerate(zip(bands, scatter[0], strict=True)):
        expected = {other: each**-2 for other, each in enumerate(distances) if 0 < each <= 0.7}
        assert {each.neighbor.id: each.value for each in band[:-1]} == pytest.approx(expected)
        assert (band[-1].neighbor.id, band[-1].value) == (own, 9)


@pytest.mark.parametrize("star", [False, True])
def test_getis_ord(embedded, scatter, star):
    found = results(embedded, f"ST_GLocal(v, ST_BinaryDistanceBandColumn(g, 2, true, {star}), {star})")
    for own, distances in enumerate(scatter[0]):
        counted = (np.arange(COUNT) != own) | star
        x, w, n = scatter[1][counted], distances[counted] <= 2, counted.sum()
        g, mean = x[w].sum() / x.sum(), w.sum() / n
        variance = w.sum() * (n - w.sum()) * x.var() / (n**2 * (n - 1) * x.mean() ** 2)
        z = (g - mean) / math.sqrt(variance)
        assert tuple(found[own]) == pytest.approx((g, mean, variance, z, (1 - math.erf(abs(z) / 2**0.5)) / 2))


def test_statistics_use_the_indexed_joins(embedded, scatter):
    plan = embedded.sql("EXPLAIN SELECT ST_DBSCAN(g, 1, 3), ST_LocalOutlierFactor(g, 3) FROM t").collect()[0][0]
    assert "ST_KNN" in plan
    assert "NestedLoop" not in plan


def test_folding_by_stages_gives_the_same_answer_and_frees_its_groups(embedded, make_view, monkeypatch):
    monkeypatch.setattr(aggregates, "_STAGE_BYTES", (500, 500))
    x, y = np.random.default_rng(3).uniform(0, 9, (2, 5000))
    boxes, keys = shapely.box(x, y, x + 10, y + 10), np.arange(5000) % 3
    make_view(embedded, "t", k=keys, g=boxes)
    rows = embedded.sql("SELECT k, ST_Union_Agg(g), ST_Intersection_Agg(g) FROM t GROUP BY k").collect()
    assert len(rows) == 3
    for key, union, common in rows:
        assert union.equals(shapely.union_all(boxes[keys == key]))
        assert common.equals(shapely.intersection_all(boxes[keys == key]))
    assert not aggregates._GROUPS


def test_folds_over_windows_that_span_many_batches(embedded):
    point = "ST_Point(id % 50, 0)"
    frames = ("", "PARTITION BY id % 2", "ORDER BY id ROWS 39 PRECEDING")
    counts = ", ".join(f"ST_NPoints(ST_Union_Agg({point}) OVER ({frame}))" for frame in frames)
    rows = embedded.sql(f"SELECT {counts} FROM range(2500) ORDER BY id").collect()
    assert list(map(tuple, rows)) == [(50, 25, min(row + 1, 40)) for row in range(2500)]


def test_they_work_as_column_functions(embedded):
    points = embedded.range(3).withColumn("g", F.ST_Point("id", "id"))
    assert points.agg(F.ST_Envelope_Agg("g")).first()[0].area == 4
    running = points.select(F.ST_Union_Agg("g").over(Window.orderBy("id"))).collect()
    assert sorted(shapely.get_num_coordinates([row[0] for row in running])) == [1, 2, 3]
    assert points.select(F.ST_SubDivideExplode("g", 5)).columns == ["geom"]
    clustered = points.withColumn("found", F.ST_DBSCAN("g", 1.5, 3)).where("id > 0").orderBy("id")
    assert [row.found.isCore for row in clustered.collect()] == [True, False]
    bands = points.withColumn("weights", F.ST_BinaryDistanceBandColumn("g", 1.5))
    assert [
        row[0].G for row in bands.orderBy("id").select(F.ST_GLocal("id", "weights", True)).collect()
    ] == pytest.approx([1 / 3, 2 / 3, 1 / 3])
