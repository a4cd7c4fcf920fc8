"""The limits in docs/limits.md: what is below them works, and what is past them is refused at once."""

import functools
import subprocess
import sys
from pathlib import Path

import pytest
import shapely

from coconino.engines.duckdb.bridge import slices
from coconino.errors import GeometryError


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory that the system enforces")
@pytest.mark.slow
def test_refusals_and_a_huge_polygon_fit_under_a_cap_on_memory_and_time():
    run = subprocess.run(
        [sys.executable, Path(__file__).parent / "support" / "past_limits.py"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-3000:]


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        pytest.param(f"SELECT 1 FROM range(9) WHERE {' OR '.join(f'id = {-i}' for i in range(1100))}", 1, id="OR"),
        pytest.param(f"SELECT {' AND '.join(f'id < {i}' for i in range(600))} FROM range(9)", 9, id="AND"),
        pytest.param(f"SELECT 1 FROM range(9) WHERE id IN ({', '.join(map(str, range(5, 1200)))})", 4, id="IN"),
        pytest.param(" UNION ALL ".join(["SELECT 1"] * 520), 520, id="UNION ALL"),
        pytest.param(f"SELECT {'abs(' * 200}id{')' * 200} FROM range(9)", 9, id="calls"),
        pytest.param(f"SELECT {'CASE WHEN id = 1 THEN 1 ELSE ' * 100}id{' END' * 100} FROM range(9)", 9, id="CASE"),
        pytest.param(f"{'SELECT id FROM (' * 199}SELECT id FROM range(9){')' * 199}", 9, id="subqueries"),
    ],
)
def test_generated_queries_run_and_leave_the_recursion_limit_alone(embedded, sql, count):
    before = sys.getrecursionlimit()
    assert len(embedded.sql(sql).collect()) == count
    assert sys.getrecursionlimit() == before


def test_a_long_dataframe_chain_leaves_the_recursion_limit_alone(embedded):
    before = sys.getrecursionlimit()
    frame = functools.reduce(lambda frame, i: frame.where(f"id <> {i}"), range(90), embedded.range(92))
    assert sorted(frame.collect()) == [(90,), (91,)]
    assert sys.getrecursionlimit() == before < 2000


def test_a_long_union_keeps_its_grouping_and_its_clauses(embedded):
    def chain(operator, values):
        return f" {operator} ".join(f"SELECT ST_X(ST_Point({value}, 0)) AS x" for value in values)

    sql = f"{chain('UNION', [1, 2] * 9)} UNION ALL {chain('UNION ALL', [2, 9] * 9)} ORDER BY x LIMIT 12"
    assert [row.x for row in embedded.sql(sql).collect()] == [1] + [2] * 10 + [9]


def test_collections_nest_100_deep_and_no_deeper(embedded):
    deep = functools.reduce(lambda inner, _: shapely.GeometryCollection([inner]), range(100), shapely.Point(1, 2))
    frame = embedded.createDataFrame([(deep,)], ["g"])
    assert frame.selectExpr("ST_NPoints(ST_GeomFromWKT(ST_AsText(g)))", "ST_Equals(g, g)").collect() == [(1, True)]
    with pytest.raises(GeometryError, match="more than 100 deep"):
        frame.selectExpr("ST_Collect(g, g)").collect()


def test_the_results_of_a_batch_count_together(embedded, monkeypatch):
    monkeypatch.setattr(slices, "MOST_BATCH_GROWTH", 1_000_000)
    sql = "SELECT sum(ST_NPoints(ST_GeneratePoints(ST_MakeEnvelope(0, 0, 1, 1), 5000))) FROM range({})"
    assert embedded.sql(sql.format(2)).collect() == [(10_000,)]
    with pytest.raises(GeometryError, match="ST_GeneratePoints: one batch of rows would grow"):
        embedded.sql(sql.format(2000)).collect()
