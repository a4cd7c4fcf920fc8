"""One relation is one set of rows: at each use in a query, in each action, and under any filter."""

import datetime
import random
import statistics
import time
import uuid
from collections import Counter

import pytest
import reused_relations

from coconino import Window
from coconino import functions as f
from coconino.api.session import Session
from coconino.errors import AnalysisException

THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"
POINTS = "SELECT id, ST_Point(id % 30, id DIV 30) AS g FROM range(900)"
ZONES = "SELECT id AS z, ST_PolygonFromEnvelope(id * 6 - 0.5, -1, id * 6 + 5.5, 31) AS area FROM range(5)"


def rows(frame):
    return Counter(map(tuple, frame.collect()))


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    with Session(4) as session:
        reused_relations.prepare(session, tmp_path_factory.mktemp("rows"))
        yield session


@pytest.fixture
def places(sedona):
    sedona.sql(POINTS).createOrReplaceTempView("p")
    sedona.sql(ZONES).createOrReplaceTempView("zones")
    return sedona


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_random_queries_agree_with_stored_inputs(threaded, seed):
    assert reused_relations.disagreement(threaded, reused_relations.make_case(seed)) is None


@pytest.mark.spark
def test_a_random_query_agrees_with_stored_inputs_on_spark(sedona, tmp_path):
    reused_relations.prepare(sedona, tmp_path, rows=300)
    assert reused_relations.disagreement(sedona, reused_relations.make_case(1, ("view", "cte"))) is None


@pytest.mark.parametrize(
    ("relation", "is_stored"),
    [
        ("SELECT k, count(*) AS a FROM r0 GROUP BY k", False),
        ("SELECT k, sum(a) AS a FROM r0 GROUP BY k", False),
        ("SELECT k, rank() OVER (ORDER BY a) AS a FROM r0", False),
        ("SELECT k, rand() AS a FROM r0", False),
        ("SELECT k, monotonically_increasing_id() AS a FROM r0", False),
        ("SELECT k, sum(a / 7) AS a FROM r0 GROUP BY k", True),
        ("SELECT k, first(a) AS a FROM r0 GROUP BY k", True),
        ("SELECT DISTINCT k, a FROM r0 LIMIT 5", True),
    ],
)
def test_only_what_may_vary_is_stored(threaded, relation, is_stored):
    def plan(query):
        return threaded.sql(f"EXPLAIN WITH r AS ({relation}) {query}").first()[0]

    assert ("computed once" in plan("SELECT * FROM r JOIN r s USING (k)")) == is_stored
    assert "computed once" not in plan("SELECT * FROM r JOIN r0 USING (k)")


def test_a_volatile_udf_is_called_once_for_each_row_of_a_relation(embedded):
    draw = f.udf(random.random, "double").asNondeterministic()
    first, second = (embedded.range(200).select(draw().alias("x")) for _ in range(2))
    assert first.join(first.select("x").limit(500), "x").count() == 200
    assert first.join(first.filter("id >= 50"), "x").count() == 150
    assert first.join(second, "x").count() == 0


def test_a_volatile_udf_in_a_condition_is_called_for_each_pair(embedded):
    embedded.udf.register("coin", f.udf(lambda _: random.random() < 0.5, "boolean").asNondeterministic())
    sql = "SELECT count(DISTINCT a.id) FROM range(40) a JOIN range(100) b ON a.id % 2 = b.id % 2 WHERE coin(a.id)"
    assert embedded.sql(sql).first()[0] == 40


def test_row_ids_are_the_same_in_every_action(threaded):
    for number in (f.monotonically_increasing_id() + 1, f.row_number().over(Window.orderBy(f.lit(1)))):
        numbered = threaded.table("r0").distinct().withColumn("id", number)
        whole = rows(numbered)
        assert sorted(row[-1] for row in whole) == list(range(1, len(whole) + 1))
        assert rows(numbered.filter("b = 1")) == Counter(row for row in whole if row[2] == 1)
    in_order = threaded.table("r0").orderBy("k").selectExpr("monotonically_increasing_id()", "k").collect()
    assert [k for _, k in sorted(in_order)] == sorted(k for _, k in in_order)


def test_a_seed_repeats_and_no_seed_does_not(embedded):
    def drawn(value):
        return [row[0] for row in embedded.sql(f"SELECT {value} FROM range(50)").collect()]

    assert drawn("rand(7)") == drawn("random(3 + 4L)") != drawn("rand(8)")
    assert drawn("rand(NULL)") == drawn("rand(0)") and drawn("randn(7)") == drawn("randn(7)")
    assert drawn("rand()") != drawn("rand()") and drawn("uuid()") != drawn("uuid()")
    assert not any(drawn("rand() = rand()"))
    for seed in ("id", "1.5", "'1'"):
        with pytest.raises(AnalysisException, match="seed"):
            drawn(f"rand({seed})")


def test_draws_have_their_distributions(embedded):
    x, y, normal, ids = zip(*embedded.sql("SELECT rand(0), rand(1), randn(0), uuid() FROM range(20000)").collect())
    assert all(abs(count - 2000) < 200 for count in Counter(int(each * 10) for each in x).values())
    assert all(abs(statistics.correlation(x[1:], other)) < 0.03 for other in (x[:-1], y[1:], y[:-1], normal[1:]))
    assert abs(statistics.mean(normal)) < 0.03 and abs(statistics.stdev(normal) - 1) < 0.03
    assert len(set(ids)) == 20000 and all(uuid.UUID(each).version == 4 and str(uuid.UUID(each)) == each for each in ids)


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT rand() FROM (SELECT 1 FROM r0)", 1500),
        ("SELECT rand() FROM r0 GROUP BY b", 4),
        ("SELECT rand(), b + 1 AS c FROM r0 GROUP BY c", 4),
        ("SELECT rand() FROM r0 GROUP BY ROLLUP (nullif(b, 0))", 5),
        ("SELECT max(rand()) FROM r0 GROUP BY b HAVING rand() < 2 ORDER BY rand()", 4),
        ("SELECT rand() AS x FROM r0 GROUP BY x", 1500),
        ("SELECT rand(1) FROM r0 GROUP BY rand(1)", 1500),
        ("SELECT DISTINCT rand() AS x FROM r0 ORDER BY rand()", 1500),
        ("SELECT rand(), explode(array(0, 0)) FROM (SELECT DISTINCT b FROM r0)", 8),
        ("SELECT rand() FROM r0 LATERAL VIEW explode(array(0, 0)) AS e WHERE rand() < 2", 3000),
        ("SELECT x FROM r0 LATERAL VIEW explode(array(0, 0)) AS e LATERAL VIEW explode(array(rand())) AS x", 3000),
        ("SELECT explode(transform(array(0, 0), e -> rand())) FROM r0", 3000),
        ("SELECT rand() FROM (SELECT b FROM r0 GROUP BY b UNION ALL SELECT b FROM r0 GROUP BY b)", 8),
        ("SELECT rand() FROM (SELECT b FROM r0 INTERSECT ALL SELECT b FROM r0)", 1500),
        ("SELECT rand() FROM range(3) a FULL JOIN range(1, 9) b ON a.id = b.id", 9),
        ("SELECT (SELECT max(rand()) FROM r0 WHERE k > id) FROM range(9)", 9),
        ("SELECT x FROM range(9), LATERAL (SELECT rand() + 0 * id AS x FROM range(2) t(n))", 18),
        ("SELECT * FROM VALUES (rand()), (rand())", 2),
    ],
)
def test_each_row_has_its_own_draw_and_keeps_it(threaded, sql, count):
    frame = threaded.sql(sql)
    assert len({row[0] for row in frame.collect()}) == count
    assert rows(frame) == rows(frame)


def test_a_step_keeps_its_draws_when_a_later_one_names_a_dropped_column(embedded):
    drawn = embedded.range(300).selectExpr("rand() AS x").filter("rand() < 0.5")
    assert rows(drawn.filter("id >= 0")) == rows(drawn)


def test_samples(embedded):
    def count(clause):
        return embedded.sql(f"SELECT count(*) FROM (SELECT * FROM range(4000)) TABLESAMPLE {clause}").first()[0]

    assert (count("(3 ROWS)"), count("(0 PERCENT)"), count("(100 PERCENT)")) == (3, 0, 4000)
    assert 850 < count("(BUCKET 1 OUT OF 4) REPEATABLE (1)") == count("(25 PERCENT) REPEATABLE (1)") < 1150
    whole = embedded.range(1000)
    train = whole.sample(0.8)
    assert rows(train) + rows(whole.subtract(train)) == rows(whole)


@pytest.mark.parametrize("hint", ["BROADCAST(zones)", "BROADCAST(p)"])
@pytest.mark.every(spark=2)
def test_a_random_condition_is_drawn_for_each_pair(places, hint):
    sql = f"SELECT /*+ {hint} */ id, z FROM p JOIN zones ON ST_DWithin(area, g, 99) WHERE rand(1) < 0.5"
    ids, zones = zip(*places.sql(sql).collect())
    assert 2050 < len(ids) < 2450 and len(set(ids)) > 840 and len(set(zones)) == 5


@pytest.mark.parametrize("condition", ["id % 7 = 0", "z > 1", "id + z > 440"])
@pytest.mark.every(spark=3)
def test_a_later_filter_leaves_the_nearest_neighbours_as_they_are(places, condition):
    join = "SELECT z, id FROM zones JOIN p ON ST_KNN(ST_Point(z * 5.13, 14.21), g, 9)"
    wanted = rows(places.createDataFrame(places.sql(join).collect()).filter(condition))
    assert wanted and rows(places.sql(join).filter(condition)) == wanted
    assert rows(places.sql(f"WITH near AS ({join}) SELECT * FROM near WHERE {condition}")) == wanted


def test_the_where_of_the_joins_own_select_picks_the_objects(places):
    sql = "SELECT id FROM zones JOIN p ON ST_KNN(ST_Centroid(area), g, 9) WHERE id % 7 = 0"
    assert places.sql(sql).count() == 45


def test_all_steps_of_a_query_have_one_current_time(places):
    clocks = "unix_micros(now()) AS t, unix_timestamp() AS s, current_date() AS d"
    sql = f"""SELECT DISTINCT a.t, b.t, unix_micros(CAST('now' AS TIMESTAMP)), a.s
        FROM (SELECT g, {clocks} FROM p) a JOIN (SELECT area, {clocks} FROM zones) b ON ST_Contains(area, g)"""
    before, [(first, *others, seconds)], after = time.time(), places.sql(sql).collect(), time.time()
    assert others == [first, first] and seconds == first // 10**6 and before <= first / 1e6 <= after


@pytest.mark.parametrize("threshold", ["10MB", "-1"])
def test_stored_rows_keep_the_fields_of_an_interval(embedded, threshold):
    embedded.conf.set(THRESHOLD, threshold)
    spans = embedded.sql("SELECT DISTINCT INTERVAL '2' DAY AS d, INTERVAL '3' MONTH AS m, ST_Point(0, 0) AS g LIMIT 1")
    embedded.sql("CREATE OR REPLACE TEMP TABLE spans AS SELECT * FROM {spans}", spans=spans)
    later = "DATE '2024-01-31' + a.d, typeof(a.d), DATE '2024-01-31' + b.m, typeof(b.m)"
    wanted = (datetime.date(2024, 2, 2), "interval day", datetime.date(2024, 4, 30), "interval month")
    for kept in (spans, spans.localCheckpoint(), embedded.table("spans")):
        joined = embedded.sql(f"SELECT {later} FROM {{r}} a JOIN {{r}} b ON ST_Intersects(a.g, b.g)", r=kept)
        assert joined.collect() == [wanted]
    embedded.sql("DROP TABLE spans")


@pytest.mark.spark
@pytest.mark.connect
def test_a_dataframe_join_reads_an_input_that_may_vary_once(places):
    from pyspark.sql import functions

    jitter = functions.udf(lambda: random.uniform(0, 29), "double").asNondeterministic()
    points = places.range(60).limit(50).withColumn("x", jitter()).alias("a")
    joined = points.join(places.table("zones"), functions.expr("ST_Contains(area, ST_Point(a.x, 1))"))
    found = joined.select(points.x, "a.id", "z").collect()
    assert len(found) == 50 and all(z == (x + 0.5) // 6 for x, _, z in found)


@pytest.mark.spark
def test_a_joins_cache_does_not_answer_a_later_read(places, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    places.conf.set(THRESHOLD, "-1")
    for x in (3.0, 20.0):
        pq.write_table(pa.table({"x": [x]}), tmp_path / "shops.parquet")
        places.read.parquet(str(tmp_path)).createOrReplaceTempView("shops")
        assert places.sql("SELECT max(x) FROM p JOIN shops ON ST_KNN(g, ST_Point(x, 0), 1)").first()[0] == x
