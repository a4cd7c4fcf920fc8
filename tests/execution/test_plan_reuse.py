"""A Plan outlives its run: it can be run again, and on several threads at once, and no run changes it."""

import dataclasses
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

from coconino.engines.duckdb.execution import DuckDBExecution, run_action
from coconino.errors import TooManyMatches
from coconino.execution.explain import explain_analyze
from coconino.execution.run import PlanRun
from coconino.planner.plan import SpatialJoin, Store

THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"
RNG = np.random.default_rng(0)
XY = np.sort(RNG.uniform(0, 100, (400, 2)), axis=0)  # along the diagonal, so that each file covers a part of it
CORNERS = RNG.uniform(0, 20, (25, 2))
POINTS, ZONES = shapely.points(XY), shapely.box(*CORNERS.T, *(CORNERS + 8).T)
INSIDE = [(p, z) for p, point in enumerate(POINTS) for z, zone in enumerate(ZONES) if zone.contains(point)]
EVEN = [(p, z) for p, z in INSIDE if (p + z) % 2 == 0]
UNMATCHED = [(p, None) for p in set(range(len(POINTS))) - {p for p, _ in EVEN}]
NEAREST = [(z, p) for z, xy in enumerate(CORNERS) for p in np.argsort(np.hypot(*(XY - xy).T))[:3].tolist()]
FIRST_TEN = "WITH t AS (SELECT * FROM z ORDER BY id LIMIT 10)"

JOINS = {
    "inner": ("SELECT p.id, z.id FROM p JOIN z ON ST_Contains(z.g, p.g)", INSIDE),
    "outer with a residual": (
        "SELECT p.id, z.id FROM p LEFT JOIN z ON ST_Contains(z.g, p.g) AND (p.id + z.id) % 2 = 0",
        EVEN + UNMATCHED,
    ),
    "nearest": ("SELECT z.id, p.id FROM z JOIN p ON ST_KNN(ST_Point(ST_XMin(z.g), ST_YMin(z.g)), p.g, 3)", NEAREST),
    "two joins": (
        "SELECT p.id, a.id, b.id FROM p JOIN z a ON ST_Contains(a.g, p.g) JOIN z b ON ST_Within(p.g, b.g)",
        [(p, a, b) for p, a in INSIDE for other, b in INSIDE if other == p],
    ),
    "a stored relation": (
        f"{FIRST_TEN} SELECT a.id, b.id FROM t a JOIN t b ON ST_Intersects(a.g, b.g)",
        [(a, b) for a in range(10) for b in range(10) if ZONES[a].intersects(ZONES[b])],
    ),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("plans") / "points"


@pytest.fixture
def session(embedded, make_view, files):
    """With the zones `z`, and the points `p` in four GeoParquet files."""
    make_view(embedded, "z", id=np.arange(len(ZONES)), g=ZONES)
    if not files.exists():
        make_view(embedded, "p", id=np.arange(len(POINTS)), g=POINTS)
        embedded.sql("SELECT *, id DIV 100 AS part FROM p").write.format("geoparquet").partitionBy("part").save(files)
    embedded.read.format("geoparquet").load(files).createOrReplaceTempView("p")
    return embedded


def plan_of(session, sql):
    return session._plan(session.sql(sql)._relation.query)


def snapshot(plan):
    """Each node of the plan's trees, with its parent, its arguments and its facts."""

    def outline(value):
        return [*map(outline, value)] if isinstance(value, list) else id(value)

    trees = [plan.query, *(tree for step in plan.steps for tree in step.trees)]
    return [
        (
            id(node),
            id(node.parent),
            node.arg_key,
            [(key, outline(each)) for key, each in (node.args | node.meta).items()],
        )
        for tree in trees
        for node in tree.walk()
    ]


def run(session, plan, may_broadcast=True, meeting=None):
    """The rows and the PlanRun. At the `meeting`, runs wait for each other before and after their steps."""

    def action(execution):
        made = PlanRun(plan, execution)
        if meeting:
            meeting.wait()
        query = made.run_steps(may_broadcast)
        if meeting:
            meeting.wait()
        return Counter(zip(*(each.to_pylist() for each in execution.to_arrow(query).columns))), made

    return run_action(session.engine, plan.query, action)


def run_often(session, plan, expected):
    """Run a plan twice in turn and twice at once, and return the Runs."""
    before, meeting = snapshot(plan), threading.Barrier(2, timeout=120)
    results = [run(session, plan), run(session, plan)]
    with ThreadPoolExecutor(2) as threads:
        results += threads.map(lambda _: run(session, plan, meeting=meeting), range(2))
    assert expected and [rows for rows, _ in results] == [Counter(expected)] * 4
    assert snapshot(plan) == before
    return [made for _, made in results]


@pytest.mark.parametrize("is_broadcast", [True, False], ids=["broadcast", "partitioned"])
@pytest.mark.parametrize("case", JOINS)
def test_a_join_gives_the_same_rows_in_every_run(session, case, is_broadcast):
    session.conf.set(THRESHOLD, "10MB" if is_broadcast else -1)
    session.conf.set("sedona.join.numpartition", 4)
    sql, expected = JOINS[case]
    plan = plan_of(session, sql)
    assert any(isinstance(step, Store) for step in plan.steps) == (case == "a stored relation")
    for made in run_often(session, plan, expected):
        assert {outcome.broadcast is not None for outcome in made.outcomes.values()} == {is_broadcast}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT id FROM p WHERE ST_Within(g, ST_PolygonFromEnvelope(0, 0, 10, 10))",
            [(p,) for p, xy in enumerate(XY) if max(xy) < 10],
        ),
        ("SELECT /*+ BROADCAST(z) */ p.id, z.id FROM p JOIN z ON ST_Contains(z.g, p.g)", INSIDE),
    ],
    ids=["by a condition", "by a join"],
)
def test_each_run_skips_row_groups_for_itself(session, sql, expected):
    for made in run_often(session, plan_of(session, sql), expected):
        (reading,) = made.readings
        assert 0 < reading.kept.sum() <= 2 < len(reading.kept)


def test_a_query_that_needs_no_rewriting_is_never_copied(session):
    resolved = session.sql("SELECT id + 1 FROM z WHERE id < 2")._relation.query
    plan = session._plan(resolved)
    run_often(session, plan, [(1,), (2,)])
    assert run_action(session.engine, resolved, lambda execution: PlanRun(plan, execution).run_steps()) is resolved


def test_a_scan_is_split_among_threads_without_changing_the_plan(session, make_view):
    make_view(session, "many", g=shapely.points(np.arange(9000), 0))
    run_often(session, plan_of(session, "SELECT sum(ST_X(ST_MakeValid(g))) FROM many"), [(sum(range(9000)),)])


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT unix_micros(now()), unix_micros(current_timestamp())",
        "SELECT t, unix_micros(now()) FROM (SELECT g, unix_micros(now()) t FROM z) a JOIN p ON ST_Contains(a.g, p.g)",
    ],
    ids=["one query", "across steps"],
)
def test_each_run_has_one_current_time_of_its_own(session, sql):
    plan = plan_of(session, sql)
    before = snapshot(plan)
    for _ in range(2):
        start = time.time_ns() // 1000
        ((first, second),) = run(session, plan)[0]
        assert start <= first == second <= time.time_ns() // 1000
    assert snapshot(plan) == before


def test_one_plan_serves_explain_analyze_and_both_strategies(session):
    plan = plan_of(session, JOINS["inner"][0])
    text = run_action(session.engine, plan.query, lambda execution: explain_analyze(plan, execution, execution.count))
    assert f"Result: {len(INSIDE)} rows" in text
    (partitioned, first), (broadcast, second) = run(session, plan, may_broadcast=False), run(session, plan)
    assert partitioned == broadcast == Counter(INSIDE)
    assert (len(first.grids), len(second.grids)) == (1, 0)


def test_too_many_matches_run_the_same_plan_again_partitioned(session, monkeypatch):
    plans, plan = [], session._plan
    monkeypatch.setattr(session, "_plan", lambda query: plans.append(query) or plan(query))

    def refuse(execution, index):
        raise TooManyMatches("The matches do not fit.")

    monkeypatch.setattr(DuckDBExecution, "publish", refuse)
    assert Counter(map(tuple, session.sql(JOINS["inner"][0]).collect())) == Counter(INSIDE)
    assert len(plans) == 1


def test_a_plan_and_its_steps_are_frozen(session):
    plan = plan_of(session, JOINS["a stored relation"][0])
    assert [type(step) for step in plan.steps] == [Store, SpatialJoin]
    for part in (plan, *plan.steps):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(part, dataclasses.fields(part)[0].name, None)
