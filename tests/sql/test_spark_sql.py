"""Spark SQL means the same on the embedded engine as on Spark."""

import re

import pytest
from compare_with_spark import SPARK_SETTINGS
from differential.answers import FAULTS, REFUSED, embedded_answers, spark_answers, verdict
from differential.cases import POOLS, forms_of, generate
from spark_record import answers, configured, read_cases, read_record

from coconino.api.session import Session
from coconino.errors import AnalysisException, ExecutionError
from coconino.sql.builtins.declaration import BUILTINS

CASES, RECORD = list(read_cases()), read_record()


def essence(key, answer, named=True):
    """What both engines must agree on."""
    if "error" in answer:
        return "error"
    kind = re.sub(r"interval (day|second)( to second)?", "interval", str(answer["type"]))
    return kind, answer["values"], answer["name"] if named else None


def differences(ours, theirs, named=True):
    return {
        key: (answer, theirs[key])
        for key, answer in ours.items()
        if essence(key, answer, named) != essence(key, theirs[key], named)
    }


def test_the_record_has_every_case_and_fails_only_where_marked():
    assert {case.key: case.raises for case in CASES} == {key: "error" in answer for key, answer in RECORD.items()}


def test_every_offered_function_has_a_form():
    words = [form for _, form in forms_of()] + [word for pool in POOLS.values() for word in pool]
    assert BUILTINS.keys() - {name.lower() for text in words for name in re.findall(r"\w+", text)} == set()


def test_the_embedded_engine_gives_the_recorded_answers(embedded):
    assert differences(answers(embedded, CASES), RECORD) == {}


@pytest.mark.spark
def test_spark_gives_the_recorded_answers(spark):
    found = answers(spark, CASES)
    both_fail = {key for key, answer in found.items() if "error" in answer and "error" in RECORD[key]}
    assert {
        key: (found[key], answer) for key, answer in RECORD.items() if key not in both_fail and found[key] != answer
    } == {}


@pytest.mark.spark
def test_generated_cases_agree(spark):
    cases = generate(seed=1, count=400)
    with configured(spark, " ".join(f"{key}={value}" for key, value in SPARK_SETTINGS.items())):
        ours = embedded_answers(Session(threads=1), cases)
        theirs = spark_answers(spark, cases, {case for case in cases if ours[case].error})
    verdicts = {case: verdict(ours[case], theirs[case]) for case in cases}
    assert {str(case): (ours[case], theirs[case]) for case in cases if verdicts[case] in FAULTS} == {}
    assert list(verdicts.values()).count(REFUSED) < 0.02 * sum(not each.error for each in theirs.values())


@pytest.mark.slow
def test_no_generated_case_ends_in_a_raw_error():
    answered = embedded_answers(Session(threads=1), generate(seed=2, count=1500))
    assert {str(case): answer.message for case, answer in answered.items() if answer.error == "raw"} == {}


@pytest.mark.parametrize("call", ["hash(1)", "xxhash64(1)", "soundex('a')", "list_value(1)", "strftime(1, 2)"])
def test_an_untested_function_is_refused_by_name(embedded, call):
    with pytest.raises(AnalysisException, match=f"no function {call.partition('(')[0]}"):
        embedded.sql(f"SELECT {call}").collect()


def test_a_random_argument_is_drawn_once(embedded):
    (row,) = embedded.sql("SELECT count(*) FROM range(999) WHERE nullif(CAST(rand() * 2 AS INT), 0) = 0").collect()
    assert row[0] == 0


def test_overflow_wraps_around_without_ansi_mode(embedded):
    query = "SELECT 2147483647 + CAST(id AS INT) FROM range(2)"
    with pytest.raises(ExecutionError, match=r"Arithmetic overflow in 2147483647 \+ 1"):
        embedded.sql(query).collect()
    embedded.conf.set("spark.sql.ansi.enabled", "false")
    assert embedded.sql(query).collect() == [(2**31 - 1,), (-(2**31),)]


@pytest.mark.parametrize(
    "query", ["SELECT CAST(word AS BOOLEAN) FROM {}", "SELECT 1 FROM {} WHERE slice(array(word), 1, -1) IS NOT NULL"]
)
def test_an_error_is_not_optimised_away(embedded, query):
    with pytest.raises(ExecutionError, match=r"cannot be cast to boolean|cannot be negative"):
        embedded.sql(query.format("VALUES ('a b'), ('c') AS t(word)")).collect()


def test_a_schema_says_which_columns_can_hold_null(sedona):
    rows = sedona.createDataFrame([(1, 2)], "a int NOT NULL, b int")
    rows.createOrReplaceTempView("declared")
    never = "a, r.id, 1, a + r.id, a > 1 AND b IS NULL, coalesce(b, 0), string(a), rank() OVER (ORDER BY b)"
    maybe = "b, o.id, NULL, a / 2, int(string(a)), CASE WHEN a > 1 THEN 1 END, max(a) OVER (), a = '1'"
    query = f"SELECT {never}, {maybe} FROM declared CROSS JOIN range(2) r LEFT JOIN range(1) o ON o.id = r.id"
    assert [field.nullable for field in sedona.sql(query).schema] == [False] * 8 + [True] * 8
    assert [field.nullable for field in rows.schema] == [False, True]
    assert [field.nullable for field in rows.rollup("a").count().schema] == [True, False]
    assert [field.nullable for field in rows.union(rows.select("b", "a")).schema] == [True, True]


def test_limit_all_keeps_every_row(embedded):
    assert len(embedded.sql("SELECT id FROM range(3) LIMIT ALL").collect()) == 3


def test_a_form_that_would_differ_is_refused(embedded):
    with pytest.raises(AnalysisException, match="cannot take this number of arguments"):
        embedded.sql("SELECT mode(id, true) FROM range(3)").collect()


def test_a_spatial_term_shields_the_next_in_a_value(embedded):
    shielded = "ST_X(ST_Point(id, 0)) = 0 OR ST_X(ST_GeomFromWKT(if(id = 0, 'bad', concat('POINT (', id, ' 0)')))) = 1"
    assert embedded.sql(f"SELECT {shielded} FROM range(3) ORDER BY id").collect() == [(True,), (True,), (False,)]


@pytest.mark.parametrize("right", ["1 / id > 0", "1 / id > (SELECT 0)"])
def test_a_random_term_is_drawn_once(embedded, right):
    (row,) = embedded.sql(f"SELECT count_if(rand() < 0.5 AND {right}) FROM range(1, 2001)").collect()
    assert 800 < row[0] < 1200  # nine standard deviations; two draws would give 500


def test_long_and_deep_conditions_are_shielded(embedded):
    long, deep = " OR ".join(f"6 % ({n} - id) = 9 OR id = {n + 1}" for n in range(-1, 50)), "true"
    for n in range(20, 0, -1):
        deep = f"(id <> {n} AND (round(1 / (id - {n}), 1) > 9 OR {deep}))"
    assert embedded.sql(f"SELECT count_if({long}), count_if({deep}) FROM range(50)").collect() == [(50, 30)]


def test_a_date_as_text_keeps_its_day_as_a_timestamp(embedded):
    days = "SELECT string(date_add(DATE '2023-01-01', int(id))) AS day FROM range(730)"
    wrong = f"SELECT day FROM ({days}) WHERE string(CAST(day AS timestamp_ntz)) <> day || ' 00:00:00'"
    assert embedded.sql(wrong).collect() == []


def test_a_filter_shields_the_argument_of_its_aggregate(embedded):
    calls = "sum(6 / id)", "count(DISTINCT 6 DIV id)", "max(9223372036854775807 + (1 - id))", "percentile(6 / id, 0.5)"
    query = f"SELECT {', '.join(f'{call} FILTER (WHERE id > 0)' for call in calls)} FROM range(4)"
    assert embedded.sql(query).collect() == [(11.0, 3, 2**63 - 1, 3.0)]


@pytest.mark.parametrize("arguments", ["1e7, 1.7e308, 3, 255", "1e308, -1.7e308, 1.7e308, 10"])
def test_a_bucket_that_overflows_is_refused(embedded, arguments):
    with pytest.raises(ExecutionError, match="width_bucket overflows"):
        embedded.sql(f"SELECT width_bucket({arguments})").collect()
