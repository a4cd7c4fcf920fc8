"""Random queries that use a DataFrame, a view or a CTE more than once.

    python tests/support/reused_relations.py --count 2000 --seed 1

A relation such as a LIMIT with no order may have any of many sets of rows. So each query also returns the rows that
its relations had. Those are stored, and the query must give the same answer over the stored copies. A relation that is
random, but leaves nothing open, must also have the same rows in an action of its own.
"""

import argparse
import functools
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from coconino import Window
from coconino import functions as f
from coconino.api.session import Session

POINT = "ST_Point(x.a % 40, x.k % 40)"
OTHER = "ST_Point(y.a % 40, y.k % 40)"
ZONES = "SELECT id AS z, ST_PolygonFromEnvelope(id * 5 - 0.5, -1, id * 5 + 5.5, 30) AS area FROM range(8)"


class Step(NamedTuple):
    """From a relation with the bigint columns k, a and b to another."""

    sql: str  # `{r}` is the relation, and `{n}` a number from 2 to 9
    frame: Callable[[Any, int], Any] | None = None  # the same through the DataFrame API
    is_open: bool = False  # whether SQL leaves open which rows it gives


def _whole(value):
    return (value * 1000).cast("bigint")


def _with_zone(frame, how):
    zones = frame.sparkSession.table("zones")
    joined = frame.alias("x").join(zones, f.expr(f"ST_Contains(area, {POINT})"), how)
    return joined.selectExpr("k", "a", "b + coalesce(z, 9) AS b")


STEPS = [
    Step("SELECT * FROM {r} WHERE (k + a) % {n} <> 0", lambda r, n: r.filter(f"(k + a) % {n} <> 0")),
    Step("SELECT k, b AS a, a AS b FROM {r}", lambda r, n: r.selectExpr("k", "b AS a", "a AS b")),
    Step("SELECT DISTINCT k, a % 50 AS a, b FROM {r}", lambda r, n: r.withColumn("a", f.col("a") % 50).distinct()),
    Step(
        "SELECT k, a, count(*) AS b FROM {r} GROUP BY k, a",
        lambda r, n: r.groupBy("k", "a").agg(f.count("*").alias("b")),
    ),
    Step("SELECT * FROM {r} ORDER BY k % {n}", lambda r, n: r.orderBy(f.col("k") % n)),
    Step(
        "SELECT * FROM {r} UNION ALL SELECT * FROM {r} WHERE k % {n} = 0",
        lambda r, n: r.union(r.filter(f"k % {n} = 0")),
    ),
    Step("SELECT * FROM {r} EXCEPT ALL SELECT * FROM {r} WHERE a % {n} = 0"),
    Step("SELECT k, a, b + e AS b FROM {r} LATERAL VIEW explode(array(0, 0)) AS e WHERE k % 2 = 0"),
    Step("SELECT k, a, CAST(rank() OVER (PARTITION BY k ORDER BY a) AS BIGINT) AS b FROM {r}"),
    Step(
        f"SELECT k, a, b + z AS b FROM {{r}} x JOIN zones ON ST_Contains(area, {POINT})",
        lambda r, n: _with_zone(r, "inner"),
    ),
    Step(
        f"SELECT k, a, b + coalesce(z, 9) AS b FROM {{r}} x LEFT JOIN zones ON ST_Contains(area, {POINT})",
        lambda r, n: _with_zone(r, "left"),
    ),
    # Random.
    Step("SELECT * FROM {r} TABLESAMPLE (70 PERCENT)", lambda r, n: r.sample(0.7)),
    Step("SELECT * FROM {r} WHERE rand({n}) < 0.8", lambda r, n: r.sample(0.8, n)),
    Step("SELECT k, a, CAST(rand() * 1000 AS BIGINT) AS b FROM {r}", lambda r, n: r.withColumn("b", _whole(f.rand()))),
    Step("SELECT k, a, CAST(ascii(uuid()) AS BIGINT) AS b FROM {r}"),
    Step("SELECT k, max(a) AS a, CAST(abs(randn()) * 99 AS BIGINT) AS b FROM {r} GROUP BY k"),
    Step("SELECT * FROM {r} ORDER BY rand() LIMIT {n}00", lambda r, n: r.orderBy(f.rand()).limit(n * 100)),
    Step(f"SELECT k, a, z AS b FROM {{r}} x JOIN zones ON ST_DWithin(area, {POINT}, 3) WHERE rand() < 0.4"),
    # Open.
    Step("SELECT * FROM {r} LIMIT {n}00", lambda r, n: r.limit(n * 100), True),
    Step("SELECT * FROM {r} ORDER BY k % 3 LIMIT {n}00", lambda r, n: r.orderBy(f.col("k") % 3).limit(n * 100), True),
    Step(
        "SELECT k, a, b FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY a % 2) AS n FROM {r}) WHERE n = 1",
        lambda r, n: r.dropDuplicates(["k"]),
        True,
    ),
    Step(
        "SELECT k, first(a) AS a, last(b) AS b FROM {r} GROUP BY k",
        lambda r, n: r.groupBy("k").agg(f.first("a").alias("a"), f.last("b").alias("b")),
        True,
    ),
    Step(
        "SELECT k, a, CAST(row_number() OVER (ORDER BY 1) AS BIGINT) AS b FROM {r}",
        lambda r, n: r.withColumn("b", f.monotonically_increasing_id()),
        True,
    ),
    Step(
        "SELECT k, a, CAST(row_number() OVER (ORDER BY k % {n}) AS BIGINT) AS b FROM {r}",
        lambda r, n: r.select("k", "a", f.row_number().over(Window.orderBy(f.col("k") % n)).cast("bigint").alias("b")),
        True,
    ),
    Step("SELECT k, a, lag(a, 1, 0L) OVER (PARTITION BY k % {n} ORDER BY k) AS b FROM {r}", None, True),
    Step("SELECT k, max_by(a, a % 2) AS a, collect_list(b)[0] AS b FROM {r} GROUP BY k", None, True),
    Step(f"SELECT y.k, y.a, y.b FROM zones JOIN {{r}} y ON ST_KNN(ST_Centroid(area), {OTHER}, {{n}}0)", None, True),
]


class Use(NamedTuple):
    """A join of two relations, x and y, that has one right answer."""

    how: str
    on: str
    values: tuple[str, str, str]


_PAIR, _LEFT = ("x.k", "y.a", "x.b + y.b"), ("x.k", "x.a", "x.b")
USES = [
    Use("inner", "x.k = y.k AND x.b = y.b", _PAIR),
    Use("inner", "x.k = y.k AND x.a % 3 = 0 AND y.b % 2 = 0", _PAIR),
    Use("full", "x.k = y.k AND x.a = y.a", _PAIR),
    Use("anti", "x.k = y.k AND x.a = y.a AND x.b = y.b", _LEFT),
    Use("inner", f"ST_Intersects({POINT}, {OTHER})", _PAIR),
    Use("left", f"ST_Intersects({POINT}, {OTHER}) AND x.b <> y.b", _PAIR),
    Use("full", f"ST_Equals({POINT}, {OTHER}) AND x.b < y.b", _PAIR),
    Use("semi", f"ST_DWithin({POINT}, {OTHER}, 1) AND x.b % 9 > y.b % 9 + 6", _LEFT),
    Use("inner", f"ST_Equals({POINT}, {OTHER}) OR ST_Equals(ST_Point(x.k, x.b), ST_Point(y.b, y.k))", _PAIR),
]


class Case(NamedTuple):
    form: str  # frame, view or cte
    steps: list[tuple[Step, int]]
    sides: tuple[int, int]  # how many of the steps x and y have taken
    use: Use
    is_partitioned: bool


def make_case(seed, forms=("frame", "view", "cte")):
    rng = random.Random(seed)
    steps = [(rng.choice(STEPS), rng.randint(2, 9)) for _ in range(rng.randint(1, 4))]
    sides = rng.sample([len(steps), rng.choice([len(steps), rng.randint(1, len(steps))])], 2)
    return Case(rng.choice(forms), steps, tuple(sides), rng.choice(USES), rng.random() < 0.25)


def prepare(session, folder, rows=1500):
    """Many row groups, so that threads finish in different orders."""
    rng, path = random.Random(0), Path(folder) / "r0.parquet"
    columns = {name: [rng.randrange(most) for _ in range(rows)] for name, most in (("k", 500), ("a", 200), ("b", 4))}
    pq.write_table(pa.table(columns), path, row_group_size=rows // 15)
    session.read.parquet(str(path)).createOrReplaceTempView("r0")
    session.sql(ZONES).createOrReplaceTempView("zones")


def _use_sql(use, x, y):
    return f"SELECT 2 AS part, {', '.join(use.values)} FROM {x} x {use.how} JOIN {y} y ON {use.on}"


def _run(session, case):
    """The rows of x, of y and of their join, all from one query; and a DataFrame of x alone, if it is the same x."""
    texts = [step.sql.format(r=f"r{place}", n=n) for place, (step, n) in enumerate(case.steps)]
    if case.form == "frame":
        frames = [session.table("r0")]
        for step, n in case.steps:
            last = frames[-1]
            frames.append(step.frame(last, n) if step.frame else session.sql(step.sql.format(r="{r}", n=n), r=last))
        x, y = (frames[side] for side in case.sides)
        joined = x.alias("x").join(y.alias("y"), f.expr(case.use.on), case.use.how).selectExpr("2", *case.use.values)
        parts = [x.selectExpr("0", "*"), y.selectExpr("1", "*"), joined]
        return functools.reduce(lambda a, b: a.union(b), parts).collect(), x
    x, y = (f"r{side}" for side in case.sides)
    # The spatial call keeps the query from passing straight to Spark.
    sql = f"SELECT 0, * FROM {x} UNION ALL SELECT 1, * FROM {y} WHERE ST_X(ST_Point(1, 1)) = 1"
    sql += f" UNION ALL {_use_sql(case.use, x, y)}"
    if case.form == "cte":
        named = ", ".join(f"r{place} AS ({text})" for place, text in enumerate(texts, 1))
        return session.sql(f"WITH {named} {sql}").collect(), None
    for place, text in enumerate(texts, 1):
        session.sql(f"CREATE OR REPLACE TEMP VIEW r{place} AS {text}")
    try:
        return session.sql(sql).collect(), None
    finally:
        for place in range(len(texts), 0, -1):
            session.sql(f"DROP VIEW r{place}")


def disagreement(session, case):
    """What is wrong with a case's answer, or None."""
    session.conf.set("sedona.join.autoBroadcastJoinThreshold", "-1" if case.is_partitioned else "10MB")
    rows, alone = _run(session, case)
    x, y, answer = (Counter(tuple(row[1:]) for row in rows if row[0] == part) for part in range(3))
    if case.sides[0] == case.sides[1] and x != y:
        return "two uses of one relation differ"
    for name, stored in (("stored_x", x), ("stored_y", y)):
        columns = [pa.array([row[place] for row in stored.elements()], pa.int64()) for place in range(3)]
        session.createDataFrame(pa.table(columns, ["k", "a", "b"])).createOrReplaceTempView(name)
    wanted = session.sql(_use_sql(case.use, "stored_x", "stored_y")).collect()
    if answer != Counter(tuple(row[1:]) for row in wanted):
        return "the join differs from that of the stored rows"
    is_open = any(step.is_open for step, _ in case.steps[: case.sides[0]])
    if alone is not None and not is_open and x != Counter(map(tuple, alone.collect())):
        return "another action gives other rows"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    asked, failures = parser.parse_args(), 0
    with Session(4) as session, tempfile.TemporaryDirectory() as folder:
        prepare(session, folder)
        for number in range(asked.count):
            case = make_case(f"{asked.seed} {number}")
            try:
                problem = disagreement(session, case)
            except Exception as error:
                problem = repr(error)[:300]
            if problem:
                failures += 1
                print(f"case {number}: {problem}\n  {case.form}, {case.sides}, {case.use}", flush=True)
                print("".join(f"  {step.sql.format(r='r', n=n)}\n" for step, n in case.steps))
    print(f"seed {asked.seed}: {failures} of {asked.count} queries disagree")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
