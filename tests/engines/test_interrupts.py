"""Ctrl-C, and stopping a session that is at work."""

import gc
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import shapely
from stress import ENDLESS, JOIN, ctrl_c, endless, own_tables, spill_files, wait_until_idle

from coconino.api.session import Session
from coconino.engines.duckdb.bridge.gathering import Pool
from coconino.engines.duckdb.interrupts import Activities, Activity
from coconino.errors import ExecutionError
from coconino.geometry.geos.interruption import stoppable
from coconino.native import compiler, stopping
from coconino.native.background import Job


@pytest.fixture(scope="module", autouse=True)
def no_open_streams():
    """One that an earlier test has dropped would count as a live query until it is collected."""
    gc.collect()


@pytest.fixture
def gate(embedded):
    """The UDF `stuck` says when it has `entered`, and returns when it is `opened`."""
    entered, opened = threading.Event(), threading.Event()
    embedded.udf.register("stuck", lambda value: entered.set() or (opened.wait(60) and value), "long")
    yield entered, opened
    opened.set()
    wait_until_idle(embedded)


@pytest.fixture
def live_query():
    """Beside one, the batches of a cancelled query are not told to stop."""
    with Activity(Activities()):
        yield


@pytest.mark.parametrize("kind", ENDLESS)
@pytest.mark.slow
def test_ctrl_c_ends_the_work_and_leaves_nothing(embedded, kind):
    frame, tables, files = endless(embedded, kind), own_tables(embedded), spill_files(embedded)
    with ctrl_c(lambda: time.sleep(0.25)):
        frame.collect()
    wait_until_idle(embedded, 10)
    assert set(spill_files(embedded)) <= set(files) and own_tables(embedded) == tables
    assert embedded.sql(JOIN.format(2, 1)).collect() == [(4,)]


def test_a_query_ends_without_its_stuck_udf(embedded, gate):
    with ctrl_c(gate[0].wait):
        embedded.sql("SELECT stuck(id) FROM range(1)").collect()
    wait_until_idle(embedded, 10)


@pytest.mark.parametrize("action", ["collect", "toLocalIterator", "INSERT INTO", "INSERT OVERWRITE"])
def test_work_that_cannot_stop_is_left_behind_and_changes_nothing(embedded, gate, live_query, action):
    embedded.sql("CREATE OR REPLACE TEMP TABLE kept (a BIGINT)")
    embedded.sql("INSERT INTO kept VALUES (7)")
    query = "SELECT stuck(id) FROM range(1)"
    with ctrl_c(gate[0].wait):
        embedded.sql(f"{action} kept {query}") if " " in action else list(getattr(embedded.sql(query), action)())
    assert len(embedded.engine.activities) == 1
    assert embedded.sql(JOIN.format(2, 1)).collect() == [(4,)]
    gate[1].set()
    wait_until_idle(embedded)
    assert embedded.table("kept").collect() == [(7,)]
    embedded.sql("DROP TABLE kept")


def test_ctrl_c_at_the_very_start_still_waits_for_the_work(monkeypatch):
    entered, opened, start = threading.Event(), threading.Event(), Job.__init__

    def interrupted(job, *arguments):
        monkeypatch.undo()
        start(job, *arguments)
        entered.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr(Job, "__init__", interrupted)
    with pytest.raises(KeyboardInterrupt), Activity(running := Activities()) as activity:
        activity.run(lambda: entered.set() or opened.wait(60))
    assert len(running) == 1
    opened.set()


def test_ctrl_c_spares_another_threads_query(embedded):
    frame = endless(embedded, "udf")
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(embedded.sql(ENDLESS["udf"].format(10)).collect)
        with ctrl_c(lambda: time.sleep(0.15)):
            frame.collect()
        assert other.result() == [(9,)]
    wait_until_idle(embedded, 10)


def test_a_stop_spares_the_users_own_shapely_calls():
    def grown():
        return shapely.box(0, 0, 1, 1).buffer(1, join_style="mitre").area

    with ThreadPoolExecutor(1) as pool, stoppable():
        assert grown() == 9
        stopping.stop_batches()
        with pytest.raises(shapely.errors.GEOSException, match="Interrupted"):
            grown()
        assert pool.submit(grown).result() == 9
    assert grown() == 9


def test_ctrl_c_does_not_wait_for_the_compiler_or_break_it(monkeypatch):
    entered, opened, compile_now = threading.Event(), threading.Event(), compiler._compile

    def doubled(value):
        return 2 * value

    monkeypatch.setattr(compiler, "_compile", lambda f: entered.set() or (opened.wait(60) and compile_now(f)))
    entry = compiler.EntryPoint(doubled)
    with ctrl_c(entered.wait):
        entry(1)
    opened.set()
    assert entry(21) == 42


def test_stop_cancels_other_threads_queries_without_waiting_for_them(live_query):
    session, entered, opened = Session(2), threading.Event(), threading.Event()
    session.udf.register("stuck", lambda value: entered.set() or (opened.wait(60) and value), "long")
    stream = session.range(10**9).toLocalIterator()
    next(stream)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(session.sql("SELECT stuck(id) FROM range(1)").collect)
        entered.wait()
        session.stop()
        assert not os.path.exists(session.engine.spill_folder) and not running.done()
        opened.set()
        with pytest.raises(ExecutionError, match="cancelled"):
            running.result()
    with pytest.raises(ExecutionError, match="stopped"):
        list(stream)


@pytest.mark.parametrize(("ending", "line"), [(".csv", b"1,2.5,2020-01-01\n"), (".json", b'{"a": [1, 2.5]}\n')])
def test_ctrl_c_ends_the_search_for_a_schema(embedded, tmp_path, ending, line):
    (path := tmp_path / f"a{ending}").write_bytes(line * 500_000)
    with ctrl_c(lambda: time.sleep(0.25)):
        embedded.read.load([path] * 300, inferSchema=True)
    wait_until_idle(embedded, 10)


def test_a_dropped_stream_stops_its_workers_before_it_frees_what_they_read(embedded, monkeypatch):
    open_cursors, close = [], Pool.close

    def closed(pool):
        open_cursors.append(len(activity.cursors))
        close(pool)

    monkeypatch.setattr(Pool, "close", closed)
    stream = embedded.sql("SELECT collect_list(ST_Point(id, 0)) FROM range(9) GROUP BY id").toArrowReader()
    (activity,) = embedded.engine.activities._members
    del stream
    assert open_cursors == [0] and not len(embedded.engine.activities)
