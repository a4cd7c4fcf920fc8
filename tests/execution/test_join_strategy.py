"""Each join parameter has its effect, as EXPLAIN ANALYZE reports it, and skew is contained."""

import re

import numpy as np
import pytest
import shapely

from coconino.errors import CoconinoWarning
from coconino.planner.joins import join_sql

JOIN = "SELECT {hint} p.id, z.id FROM p JOIN z ON ST_Within(p.g, z.g) {more}"
THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"


@pytest.fixture
def plan(embedded, make_view):
    rng = np.random.default_rng(0)
    points, corners = rng.normal(0, 10, (20_000, 2)), rng.uniform(-30, 30, (500, 2))
    make_view(
        embedded, "p", id=np.arange(len(points)), g=shapely.points(points), note=[f"{i:0200}" for i in range(20_000)]
    )
    make_view(embedded, "z", id=np.arange(len(corners)), g=shapely.box(*corners.T, *(corners + 1).T))

    def explain(settings=(), hint="", more="", sql=JOIN):
        for key, value in dict(settings).items():
            embedded.conf.set(key, value)
        return embedded.sql("EXPLAIN ANALYZE " + sql.format(hint=hint, more=more)).collect()[0].plan

    return explain


def number(text, pattern):
    return float(re.search(pattern.replace("#", r"([\d,.]+)"), text)[1].replace(",", "").rstrip("."))


def test_the_smaller_side_is_broadcast(plan):
    assert "BroadcastIndexJoin inner" in plan()
    assert "SpatialIndex: QUADTREE on the right input" in plan({"sedona.global.indextype": "quadtree"})


def test_the_threshold_applies_after_filters_and_pruning(plan):
    assert "RangeJoin" in plan({THRESHOLD: "20KB"})
    assert "collected and indexed 100 rows" in plan(more="WHERE p.id < 100")
    assert "RangeJoin" in plan(more="WHERE p.id < 5000")
    assert "RangeJoin" in plan(sql="SELECT p.note FROM p JOIN z ON ST_Within(p.g, z.g) WHERE p.id < 100")


def test_the_threshold_follows_sparks_while_unset(plan):
    assert "RangeJoin" in plan({"spark.sql.autoBroadcastJoinThreshold": -1})
    assert "BroadcastIndexJoin" in plan({THRESHOLD: "1MB"})


def test_a_hint_beats_the_threshold_but_not_a_disabled_index(plan):
    assert "RTREE on the left input" in plan({THRESHOLD: -1}, hint="/*+ BROADCAST(p) */")
    text = plan({"sedona.global.index": False}, hint="/*+ BROADCAST(p) */")
    assert "RangeJoin" in text and "none (nested loop)" in text


@pytest.mark.parametrize("grid", ["kdbtree", "quadtree"])
def test_the_grid_has_the_cells_asked_for_and_balances_the_dominant_side(plan, grid):
    text = plan({THRESHOLD: -1, "sedona.join.gridtype": grid, "sedona.join.numpartition": 64})
    assert number(text, f"{grid.upper()}, # cells, from a sample of the left") == 64
    assert number(text, "skew: #") < (1.3 if grid == "kdbtree" else 3.5)
    text = plan({"sedona.join.spatitionside": "right", "sedona.join.indexbuildside": "right"})
    assert "sample of the right" in text and "RTREE on the right" in text
    assert number(text, "skew: #") > 3.5


def test_the_mode_decides_about_joins_with_an_equality(plan):
    assert "ShuffledHashJoin" in plan(more="AND p.id = z.id")
    assert "BroadcastIndexJoin" in plan({"sedona.join.optimizationmode": "all"}, more="AND p.id = z.id")
    assert "BroadcastNestedLoopJoin" in plan({"sedona.join.optimizationmode": "none"})


def test_operators_have_sedonas_names(plan):
    knn = "SELECT 1 FROM z JOIN p ON ST_KNN(z.g, p.g, 3)"
    assert "BroadcastObjectSideKNNJoin" in plan(sql=knn)
    assert re.search(r": KNNJoin(.|\n)*Result: 1,500 rows", plan({THRESHOLD: -1}, sql=knn))
    assert "DistanceJoin" in plan(sql="SELECT 1 FROM z JOIN p ON ST_DWithin(z.g, p.g, 0.1)")


def test_explain_runs_nothing(embedded, capsys):
    broken = "(SELECT ST_GeomFromWKT(w) AS g FROM VALUES ('nonsense') t(w))"
    embedded.sql(f"SELECT 1 FROM {broken} a JOIN {broken} b ON ST_Touches(a.g, b.g)").explain()
    assert "BroadcastIndexJoin inner, ST_Touches" in capsys.readouterr().out


def test_a_large_join_that_cannot_be_indexed_warns(embedded):
    sql = "SELECT 1 FROM range(20000) a, range(20000) b WHERE ST_Disjoint(ST_Point(a.id, 0), ST_Point(b.id, 0)) LIMIT 1"
    with pytest.warns(CoconinoWarning, match="cannot use an index.*upper limit on a distance") as caught:
        assert embedded.sql(sql).count() == 1
    assert caught[0].filename == __file__


def test_overfull_cells_are_split_and_identical_points_are_sliced(embedded, make_view):
    embedded.conf.set("spark.driver.memory", "200m")
    embedded.conf.set(THRESHOLD, -1)
    embedded.conf.set("sedona.join.numpartition", 1)
    make_view(
        embedded, "z", id=[0, 1], g=[shapely.Point(50, 50).buffer(500, quad_segs=20_000), shapely.box(4, 4, 6, 6)]
    )
    embedded.sql(
        "SELECT id, CASE WHEN id % 2 = 0 THEN ST_Point(5, 5) ELSE ST_Point(10 + id % 101, 10 + id % 97) END AS g "
        "FROM range(400000)"
    ).createOrReplaceTempView("p")
    sql = "SELECT z.id, count(*), count(DISTINCT p.id) FROM p JOIN z ON ST_Within(p.g, z.g) GROUP BY 1 ORDER BY 1"
    assert embedded.sql(sql).collect() == [(0, 400_000, 400_000), (1, 200_000, 200_000)]
    assert number(embedded.sql(f"EXPLAIN ANALYZE {sql}").collect()[0].plan, "# cells") > 4
    nearest = "SELECT p.id FROM (SELECT ST_Point(4, 4) AS g) q JOIN p ON ST_KNN(q.g, p.g, 3) ORDER BY 1"
    assert embedded.sql(nearest).collect() == [(0,), (2,), (4,)]


@pytest.mark.parametrize("kind", ["rtree", "quadtree"])
@pytest.mark.slow
def test_deep_trees_find_every_pair_despite_outliers(embedded, make_view, kind):
    rng = np.random.default_rng(3)
    xy = np.vstack(
        [rng.normal(0, 1e-3, (60_000, 2)), [(1e12, -1e12)], np.zeros((3000, 2)), rng.normal(5, 1, (60_000, 2))]
    )
    points = shapely.points(xy)
    discs = shapely.buffer(rng.choice(points, 200), 10 ** rng.uniform(-5, -1, 200))
    make_view(embedded, "p", id=np.arange(len(points)), g=points)
    make_view(embedded, "z", id=np.arange(len(discs)), g=discs)
    embedded.conf.set("sedona.global.indextype", kind)
    found = embedded.sql(JOIN.format(hint="/*+ BROADCAST(p) */", more="ORDER BY 2, 1")).toArrow()
    expected = shapely.STRtree(points).query(discs, "contains")
    np.testing.assert_array_equal([found[1], found[0]], expected[:, np.lexsort(expected[::-1])])


@pytest.mark.parametrize(
    ("sql", "is_sorted"),
    [
        ("{} LIMIT 5", False),
        ("SELECT a + 1, b FROM ({}) WHERE b > 9 LIMIT 5", False),
        ("{}", True),
        ("{} LIMIT 100000", True),
        ("{} ORDER BY b LIMIT 5", True),
        ("SELECT max(a), max(b) FROM ({}) LIMIT 5", True),
        ("SELECT DISTINCT a % 2, b FROM ({}) LIMIT 5", True),
        ("SELECT a, rank() OVER (ORDER BY b) FROM ({}) LIMIT 5", True),
        ("SELECT (SELECT max(b) FROM ({})) FROM range(1) LIMIT 5", True),
    ],
)
def test_a_limit_spares_the_sort_of_the_streamed_rows(embedded, make_view, monkeypatch, sql, is_sorted):
    """The sort would read them all before the first row could be shown."""
    sorted_sides, sort = [], join_sql.in_spatial_order
    monkeypatch.setattr(join_sql, "in_spatial_order", lambda side: sorted_sides.append(side) or sort(side))
    for name, count in (("p", 60_000), ("q", 6_000)):
        make_view(embedded, name, id=np.arange(count), g=shapely.points(np.arange(count) * 60_000 / count, 0))
    rows = embedded.sql(sql.format("SELECT p.id AS a, q.id AS b FROM p JOIN q ON ST_KNN(p.g, q.g, 1)")).collect()
    assert bool(sorted_sides) == is_sorted
    if sql.startswith("{}"):
        assert len(rows) in (5, 60_000) and all(b == 5999 or abs(a - 10 * b) <= 5 for a, b in rows)
