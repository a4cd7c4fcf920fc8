"""On Spark, a query keeps its names, types and rows when a spatial call is added, and so goes through our planner."""

import contextlib
import itertools
import random
import re
import warnings

import pytest
from spark_record import FOLDER, VIEWS, answers, read_cases, read_record

from coconino.errors import ConfigurationError

pytestmark = pytest.mark.spark
SYNTAX = [line for line in (FOLDER / "syntax.txt").read_text(encoding="utf-8").splitlines() if line[0] != "#"]
# The call is planned like any other, and then pruned, which spares starting Python for each query.
WITH_CALL = "SELECT * EXCEPT (spatial) FROM (SELECT *, ST_X(ST_Point(1, 2)) AS spatial FROM ({}))"


class WithSpatialCall:
    def __init__(self, sedona):
        self.conf, self.sql = sedona.conf, lambda sql: sedona.sql(WITH_CALL.format(sql))


def result(frame):
    return frame.schema.simpleString(), sorted(map(repr, frame.collect()))


@contextlib.contextmanager
def settings(sedona, text):
    pairs = dict(each.split("=") for each in text.split())
    for key, value in pairs.items():
        sedona.conf.set(key, value)
    try:
        yield
    finally:
        for key in pairs:
            sedona.conf.unset(key)


@pytest.fixture
def views(sedona):
    for name, rows in VIEWS.items():
        sedona.sql(f"SELECT * FROM {rows}").createOrReplaceTempView(name)
    yield
    for name in VIEWS:
        sedona.catalog.dropTempView(name)


@pytest.mark.every(spark=1, connect=4)
@pytest.mark.parametrize("line", SYNTAX, ids=lambda line: line[:60])
def test_syntax_keeps_its_meaning(sedona, views, line):
    given, query = line.split(" | ", 1) if re.match(r"[\w.]+=", line) else ("", line)
    with settings(sedona, given):
        assert result(sedona.sql(WITH_CALL.format(query))) == result(sedona.sql(query))


@pytest.mark.parametrize("name", ["legacy.setopsPrecedence.enabled", "parser.quotedRegexColumnNames"])
def test_a_setting_that_the_planner_cannot_follow_is_refused(sedona, name):
    with settings(sedona, f"spark.sql.{name}=true"), pytest.raises(ConfigurationError, match=name):
        sedona.sql(WITH_CALL.format("SELECT 1 UNION SELECT 2 INTERSECT SELECT 2"))


def test_the_recorded_cases_keep_their_answers(sedona):
    record, cases = read_record(), [case for case in read_cases() if not case.raises]
    found = answers(WithSpatialCall(sedona), cases)
    assert {key: (answer, record[key]) for key, answer in found.items() if answer != record[key]} == {}


def examples(sedona, names):
    for name in names:
        text = "\n".join(row[0] for row in sedona.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect())
        yield from re.findall(r"(?ms)^ +> (SELECT .*?);$", text)


def test_the_examples_of_sparks_functions_keep_their_answers(sedona):
    names = [row[0] for row in sedona.sql("SHOW SYSTEM FUNCTIONS").collect() if not row[0].startswith("st_")]
    different, compared = {}, 0
    for query in examples(sedona, random.Random(1).sample(names, 15)):
        try:
            expected, again = result(sedona.sql(query)), result(sedona.sql(query))
        except Exception:  # it needs a table, a setting or a library
            continue
        try:
            found = result(sedona.sql(WITH_CALL.format(query)))
        except Exception as error:
            found = str(error)[:200], []
        compared += 1
        is_settled = expected == again and not re.search(r"\b(any_value|first|last|collect_|array_agg)", query)
        if found[0] != expected[0] or (found[1] != expected[1] and is_settled):
            different[query] = found, expected
    assert different == {}
    assert compared > 15


POINTS = "(SELECT id, id % 2 AS k, timestamp_seconds(id * 1800) AS ts, ST_Point(id, 0) AS p FROM range(6))"
ZONES = "(SELECT id AS zone, ST_PolygonFromEnvelope(id * 3, -1, id * 3 + 2.5, 1) AS area FROM range(2))"
INDEXED = f"{POINTS} JOIN {ZONES} ON ST_Intersects(area, p)"


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (f"SELECT * FROM (SELECT zone, k FROM {INDEXED}) PIVOT (count(*) FOR k IN (0, 1))", [(0, 2, 1), (1, 1, 2)]),
        (f"SELECT * FROM (SELECT k, p FROM {POINTS}) PIVOT (sum(ST_X(p)) FOR k IN (0, 1))", [(6.0, 9.0)]),
        (
            f"SELECT zone, unix_seconds(window.start), count(*) FROM {INDEXED} GROUP BY zone, window(ts, '1 hour')",
            [(0, 0, 2), (0, 3600, 1), (1, 3600, 1), (1, 7200, 2)],
        ),
        (
            "WITH RECURSIVE r(n, x) AS (SELECT 1, 0D UNION ALL SELECT n + 1, x + 2 FROM r WHERE n < 3) "
            f"SELECT n, zone FROM r JOIN {ZONES} ON ST_Intersects(area, ST_Point(x, 0))",
            [(1, 0), (2, 0), (3, 1)],
        ),
    ],
    ids=["join under PIVOT", "call in PIVOT", "time window", "recursion"],
)
def test_spatial_calls_work_with_syntax_that_only_spark_has(sedona, query, rows):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "A spatial join compares")
        assert sorted(map(tuple, sedona.sql(query).collect())) == rows


def test_a_hint_sets_the_partitions(sedona):
    query = f"SELECT /*+ REPARTITION(3) */ ST_X(p) FROM {POINTS}"
    assert sedona.sql(query).selectExpr("spark_partition_id()").distinct().count() > 1
    assert (
        sedona.sql(query.replace("REPARTITION(3)", "COALESCE(1)")).selectExpr("spark_partition_id()").distinct().count()
        == 1
    )


@pytest.mark.parametrize("escaped", ["true", "false"])
def test_an_argument_stays_text(sedona, escaped):
    text = "it's ${name} \\d \\"
    with settings(sedona, f"name=x spark.sql.parser.escapedStringLiterals={escaped}"):
        assert sedona.sql(WITH_CALL.format("SELECT :text AS a"), {"text": text}).first()[0] == text
        assert sedona.sql(WITH_CALL.format("SELECT {text} AS a"), text=text).first()[0] == text


def test_a_users_aggregate_groups_and_a_users_random_function_is_drawn_once(sedona):
    from pyspark.sql.functions import arrow_udf, udf

    def total(values):
        return sum(values.to_pylist())

    pa = pytest.importorskip("pyarrow")
    total.__annotations__ = {"values": pa.Array, "return": int}
    counter = itertools.count()
    sedona.udf.register("own_total", arrow_udf(total, "long"))
    sedona.udf.register("own_draw", udf(lambda: next(counter), "long").asNondeterministic())
    grouped = f"SELECT k, own_total(id) AS n FROM {POINTS} GROUP BY ALL"
    assert sorted(map(tuple, sedona.sql(grouped).collect())) == [(0, 6), (1, 9)]
    assert sedona.sql(f"SELECT 1 FROM (SELECT own_total(id) FROM {POINTS})").count() == 1
    drawn = f"WITH d AS (SELECT own_draw() AS n FROM {POINTS}) SELECT count(*) FROM d a JOIN d b USING (n)"
    assert sedona.sql(drawn).first()[0] >= 6


@pytest.mark.parametrize("threshold", ["-1", "10MB"])
def test_joins_work_with_arrows_large_types(sedona, threshold):
    sedona.conf.set("spark.sql.execution.arrow.useLargeVarTypes", "true")
    sedona.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    points = "(SELECT string(id) AS name, ST_Point(id, 1) AS g FROM range({}))".format
    query = f"SELECT a.name, ST_AsText(b.g) FROM {points(2)} a LEFT JOIN {points(1)} b ON ST_Intersects(a.g, b.g)"
    assert sorted(sedona.sql(query).collect()) == [("0", "POINT (0 1)"), ("1", None)]
