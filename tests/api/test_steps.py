"""A Column is a tree, and a DataFrame step does the same work however long the chain before it is."""

import functools
import operator
import sys

import pytest

from coconino import Window
from coconino import functions as f
from coconino.errors import AnalysisException, ParseException
from coconino.sql.dialect import parsing


def calls_made_by(job):
    """The number of Python functions that a job calls, which unlike its time is the same in every run."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event == "call"

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        job()
    finally:
        sys.setprofile(before)
    return count


@pytest.fixture
def numbers(embedded):
    return embedded.createDataFrame([(1, 10), (2, 20), (3, None)], "id int, n int")


# Each takes the chain so far, and the frame that the chain started from. None changes the number of columns.
STEPS = {
    "withColumn": lambda frame, first: frame.withColumn("n", f.abs(f.col("n") + first.id)),
    "select": lambda frame, first: frame.select("id", (f.col("n") + 1).alias("n")),
    "filter": lambda frame, first: frame.filter(first.id > 0),
    "orderBy": lambda frame, first: frame.orderBy(f.desc("n")),
    "drop": lambda frame, first: frame.withColumn("x", f.lit(1)).drop("x"),
    "limit": lambda frame, first: frame.limit(5),
    "distinct": lambda frame, first: frame.distinct(),
    "groupBy": lambda frame, first: frame.groupBy("id").agg(f.max("n").alias("n")),
    "union": lambda frame, first: frame.union(first),
    "join": lambda frame, first: frame.join(first.select("id"), "id").select("id", "n"),
    "join by condition": lambda frame, first: frame.join(keys := first.toDF("a", "b"), frame.id == keys.a, "semi"),
    "hint": lambda frame, first: frame.hint("broadcast").alias("t"),
}


def chain(step, first, length):
    return functools.reduce(lambda frame, _: step(frame, first), range(length), first)


@pytest.mark.parametrize("name", STEPS)
def test_a_step_does_not_visit_the_steps_before_it(numbers, name):
    step = STEPS[name]
    short, long = chain(step, numbers, 20), chain(step, numbers, 200)

    def cost_of_more_steps(frame):
        return calls_made_by(lambda: chain(lambda each, _: step(each, numbers), frame, 20))

    assert cost_of_more_steps(long) < 1.2 * cost_of_more_steps(short)


def test_a_column_of_an_early_frame_is_found_without_searching_the_chain_again(numbers):
    joined = numbers.join(numbers.toDF("a", "b").limit(5), f.col("id") == f.col("a"))
    short, long = (chain(lambda frame, _: frame.filter(numbers.id > 0), joined, length) for length in (2, 200))
    assert calls_made_by(lambda: long.filter(numbers.n > 0)) < 1.2 * calls_made_by(lambda: short.filter(numbers.n > 0))


@pytest.mark.parametrize("name", ["withColumn", "filter", "union", "join"])
def test_the_whole_query_is_written_in_linear_time(numbers, name):
    short, long = chain(STEPS[name], numbers, 20), chain(STEPS[name], numbers, 200)
    assert calls_made_by(lambda: long._relation) < 15 * calls_made_by(lambda: short._relation)


def test_a_chain_of_operators_is_built_in_linear_time(numbers):
    def any_of(count):
        return numbers.filter(functools.reduce(operator.or_, (numbers.id == n for n in range(3, 3 + count))))

    assert calls_made_by(lambda: any_of(1000)) < 11 * calls_made_by(lambda: any_of(100))
    assert any_of(1000).collect() == [(3, None)]


def test_steps_parse_no_text(numbers, monkeypatch):
    monkeypatch.setattr(parsing.grammar.Parser, "parse", lambda *_: pytest.fail("Text was parsed."))
    for step in STEPS.values():
        assert step(numbers, numbers).columns == ["id", "n"]


ID, N = f.col("id"), f.col("n")


@pytest.mark.parametrize(
    "column, sql",
    [
        (lambda: N - (ID - 1), "n - (id - 1)"),
        (lambda: (N + 1) * 2 / ID, "(n + 1) * 2 / id"),
        (lambda: (ID > 1) == (N < 20), "(id > 1) = (n < 20)"),
        (lambda: ((ID > 2) | (ID < 2)) & N.isNotNull(), "(id > 2 OR id < 2) AND n IS NOT NULL"),
        (lambda: f.expr("id > 2 OR id < 2") & ~N.isin(10, 30), "(id > 2 OR id < 2) AND NOT n IN (10, 30)"),
        (lambda: -ID * -1.5, "-id * -1.5E0"),
        (lambda: f.when(ID > 1, N).otherwise(0) + 1, "CASE WHEN id > 1 THEN n ELSE 0 END + 1"),
        (lambda: (N + 1).cast("string").like("1%"), "CAST(n + 1 AS STRING) LIKE '1%'"),
        (lambda: f.struct(ID, (N + 1).alias("m")).m, "struct(id, n + 1 AS m).m"),
        (lambda: f.transform(f.array(ID, N), lambda x: x + ID)[1], "transform(array(id, n), x -> x + id)[1]"),
        (lambda: f.countDistinct(ID, N), "count(DISTINCT id, n)"),
        (
            lambda: f.last(N, True).over(Window.orderBy(ID.desc()).rowsBetween(-1, 0)),
            "last(n) IGNORE NULLS OVER (ORDER BY id DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
        ),
    ],
)
def test_a_column_has_the_name_type_and_values_of_the_same_sql(embedded, numbers, column, sql):
    built, written = numbers.select(column()), embedded.sql(f"SELECT {sql} FROM {{rows}}", rows=numbers)
    assert built.dtypes == written.dtypes
    assert sorted(built.collect(), key=repr) == sorted(written.collect(), key=repr)


def test_using_a_column_does_not_change_it(numbers):
    start = f.when(numbers.id == 1, "one")
    longer = start.when(numbers.id == 2, "two")
    for _ in range(2):
        assert numbers.select(start, longer).collect() == [("one", "one"), (None, "two"), (None, None)]


def test_a_column_of_a_frame_is_named_as_it_is_there(numbers):
    assert numbers.select(numbers.id, numbers.id + 1).columns == ["id", "(id + 1)"]


def test_columns_nest_no_deeper_than_sql(numbers):
    with pytest.raises(ParseException, match="200 deep"):
        numbers.select(functools.reduce(lambda value, _: f.abs(value), range(201), ID))


def test_a_random_projection_keeps_the_columns_that_were_chosen(numbers):
    other = numbers.filter("id > 2")
    chosen = numbers.join(other, numbers.id < other.id).drop(other.id).select("id", f.rand())
    assert sorted(row.id for row in chosen.collect()) == [1, 2]


def test_a_column_that_one_side_dropped_is_not_taken_from_the_other(numbers):
    joined = numbers.drop("n").join(numbers.filter("id > 0").filter("id > 1"), "id")
    with pytest.raises(AnalysisException, match="another DataFrame"):
        joined.select(numbers.n)


def test_a_new_column_cannot_be_an_aggregate(numbers):
    with pytest.raises(AnalysisException, match="beside an aggregate"):
        numbers.withColumn("total", f.sum("n"))
