"""What the embedded engine does only for many rows, or for some types, gives the same rows as Shapely and Arrow."""

import datetime
import decimal

import numpy as np
import pyarrow as pa
import pytest
import shapely

from coconino.errors import ExecutionError

ROWS = 140_000  # more than one batch


@pytest.mark.parametrize("srid", [0, 4326])
@pytest.mark.parametrize("radius", [0, 0.004, 0.3])
def test_prefiltered_points_keep_all_their_matches(embedded, make_view, radius, srid):
    rng = np.random.default_rng(srid)
    points = shapely.set_srid(shapely.points(rng.integers(-100, 1100, (60_000, 2)) / 100), srid)
    points[::1000], points[1::1000], points[2::1000] = None, shapely.Point(), shapely.box(3, 3, 3.5, 3.5)
    corners = np.r_[rng.integers(0, 1000, (300, 2)), rng.integers(500, 505, (100, 2))] / 100
    boxes = shapely.box(*corners.T, *(corners + rng.integers(1, 20, corners.shape) / 100).T)
    make_view(embedded, "p", id=np.arange(len(points)), g=points)
    make_view(embedded, "z", id=np.arange(len(boxes)), g=boxes)
    condition = f"ST_DWithin(p.g, z.g, {radius + 1e-9}D)" if radius else "ST_Intersects(p.g, z.g)"
    found = embedded.sql(f"SELECT p.id, z.id FROM p JOIN z ON {condition}").toArrow()
    expected = shapely.STRtree(boxes).query(points, *(("dwithin", radius + 1e-9) if radius else ("intersects",)))
    assert sorted(zip(*(each.to_pylist() for each in found.columns))) == sorted(zip(*expected.tolist()))


def test_a_broadcast_input_keeps_its_values_of_every_type(embedded):
    numbers, missing = np.arange(ROWS), np.arange(ROWS) % 7 == 3
    values = {
        **{kind: pa.array((numbers % 251 - 125).astype(kind), mask=missing) for kind in ("int8", "int16", "int32")},
        **{kind: pa.array(numbers.astype(kind) / 3, kind, mask=missing) for kind in ("float32", "float64")},
        "flag": pa.array(numbers % 3 == 0, mask=missing),
        "text": pa.array(["é" * (i % 11) + "x" * (i % 2) for i in range(ROWS)], mask=missing),
        "day": pa.array(numbers.astype("int32"), pa.date32()),
        "moment": pa.array(numbers * 10**9, pa.timestamp("us")),
        **{
            f"digits{digits}": pa.array([decimal.Decimal(i - 500).scaleb(digits - 6) for i in range(1000)] * 140).cast(
                pa.decimal128(digits, 2)
            )
            for digits in (4, 9, 18, 30)
        },
    }
    rows = embedded.createDataFrame(pa.table({"id": numbers, **values}))
    rows.createOrReplaceTempView("held")
    wanted = list(range(0, ROWS, 97))
    found = embedded.sql(
        f"""SELECT /*+ BROADCAST(h) */ h.* FROM range(-97, {ROWS}, 97) r
            LEFT JOIN held h ON ST_Intersects(ST_Point(r.id, 0), ST_Point(h.id, 0)) ORDER BY r.id"""
    ).toArrow()
    assert found["id"].to_pylist() == [None, *wanted]
    for name, column in values.items():
        assert found[name].to_pylist() == [None, *column.take(wanted).to_pylist()], name


def test_a_broadcast_input_keeps_its_nested_values(embedded):
    rows = embedded.sql(
        """SELECT /*+ BROADCAST(h) */ h.* FROM range(1, 3) r
           JOIN (SELECT id, array(id, NULL) AS pair, INTERVAL 1 HOUR * id AS wait FROM range(2)) h
           ON ST_Intersects(ST_Point(r.id, 0), ST_Point(h.id, 0))"""
    ).collect()
    assert [tuple(row) for row in rows] == [(1, [1, None], datetime.timedelta(hours=1))]


@pytest.mark.parametrize("groups", [1, 7, 50_000])
def test_collected_geometries_are_those_of_their_group(embedded, groups):
    point = "CASE WHEN id % 5 > 0 THEN ST_Point(id, 0) END"
    found = embedded.sql(
        f"""SELECT key, ST_X(member) FROM (
                SELECT id % {groups} AS key, collect_list({point}) FILTER (WHERE id % 3 > 0) AS members
                FROM range({2 * ROWS}) GROUP BY key
            ) LATERAL VIEW explode(members) AS member ORDER BY 2"""
    ).toArrow()
    expected = np.flatnonzero((np.arange(2 * ROWS) % 5 > 0) & (np.arange(2 * ROWS) % 3 > 0))
    np.testing.assert_array_equal(found[1], expected)
    np.testing.assert_array_equal(found[0], expected % groups)


def test_collected_geometries_count_against_the_memory_limit(embedded):
    embedded.conf.set("spark.driver.memory", "64m")
    with pytest.raises(ExecutionError, match="collected geometries do not fit"):
        embedded.sql("SELECT size(collect_list(ST_Point(id, 0))) FROM range(3000000)").collect()
    assert embedded.sql("SELECT size(collect_list(ST_Point(id, 0))) FROM range(0)").collect()[0][0] == 0


def test_a_filter_shields_the_one_after_it_from_bad_values(embedded, make_view):
    is_good = np.arange(ROWS) % 50 > 0
    point = shapely.Point(1, 2).wkb
    make_view(embedded, "t", wkb=[point if each else b"bad" for each in is_good], kind=np.where(is_good, "wkb", "raw"))
    for guard in ("kind = 'wkb'", "upper(kind) LIKE '%K%B%'"):
        for rows in (
            f"t WHERE {guard} AND",
            f"(SELECT * FROM t WHERE {guard}) WHERE",
            f"range(1) JOIN t ON {guard} AND",
        ):
            assert embedded.sql(f"SELECT count(*) FROM {rows} ST_X(ST_GeomFromWKB(wkb)) = 2").collect()[0][0] == 0


def test_a_seeded_sample_has_the_same_rows_in_a_join(embedded, make_view):
    make_view(embedded, "t", id=np.arange(20_000))
    sample = "SELECT id FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (3)"
    joined = f"""SELECT /*+ BROADCAST(z) */ s.id FROM ({sample}) s
                 JOIN range(1) z ON ST_Intersects(ST_Point(s.id * 0, 0), ST_Point(z.id, 0))"""
    assert sorted(embedded.sql(joined).collect()) == sorted(embedded.sql(sample).collect())


def test_two_names_for_a_stored_column_are_two_grouping_keys(embedded, make_view):
    make_view(embedded, "t", a=[7])
    found = embedded.sql("SELECT x, y FROM (SELECT a AS x, a AS y FROM t) GROUP BY ROLLUP(x, y) ORDER BY x, y")
    assert list(map(tuple, found.collect())) == [(None, None), (7, None), (7, 7)]


def test_a_constant_column_beside_stored_ones_is_no_literal(embedded, make_view):
    make_view(embedded, "t", a=[2, 0, 1])
    for constant, kind in (("2 AS INT", "decimal(13,1)"), ("2 AS DOUBLE", "double"), ("'2' AS STRING", "double")):
        rows = f"SELECT a, CAST({constant}) AS c FROM t"
        found = embedded.sql(f"SELECT a, c * 1.5 FROM ({rows}) WHERE a > 0 ORDER BY c, a")
        assert (list(map(tuple, found.collect())), found.dtypes[1][1]) == ([(1, 3), (2, 3)], kind)


@pytest.mark.parametrize("groups", [1, 3, 100_000])
def test_rows_are_collected_in_the_order_of_a_sort_beneath(embedded, groups):
    count = 300_007  # a prime, and enough for several threads
    fixes = embedded.range(count).selectExpr(f"id * 7919 % {count} AS time").orderBy("time")
    fixes.selectExpr("time", "ST_Point(time, 0) AS g").createOrReplaceTempView("fixes")
    found = embedded.sql(
        f"""SELECT first(time) AS start, last(time), collect_list(time), collect_list(g)
            FROM fixes GROUP BY time % {groups} ORDER BY start"""
    ).toArrow()
    times, points = (found[place].combine_chunks().flatten().to_numpy(zero_copy_only=False) for place in (2, 3))
    expected = np.argsort(np.arange(count) % groups, kind="stable")
    np.testing.assert_array_equal(times, expected)
    np.testing.assert_array_equal(shapely.get_x(shapely.from_wkb(points)), expected)
    assert found[0].to_pylist() == list(range(groups))
    assert found[1].to_pylist() == [start + (count - 1 - start) // groups * groups for start in range(groups)]
