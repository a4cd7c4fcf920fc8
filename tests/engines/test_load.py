"""Many threads, many joins, and other users of the process."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from stress import JOIN, THRESHOLD, own_tables, run_joins, usage

from coconino.api.session import Session
from coconino.errors import AnalysisException
from coconino.native.compiler import EntryPoint
from coconino.scratch import ScratchFolder


def test_eight_threads_share_a_new_session():
    start = threading.Barrier(8)

    def work(number):
        start.wait()
        for size in (10 + number, 30 + number):
            session.conf.set(THRESHOLD, "1GB" if number % 2 else -1)
            session.conf.set("spark.driver.memory", f"{500 + number}m")
            session.udf.register(f"plus{number}", lambda value: value + number, "long")
            session.range(size).selectExpr("id", "ST_Point(id, 0) AS g").cache().createOrReplaceTempView(f"v{number}")
            assert session.sql(
                f"SELECT count(*), max(plus{number}(a.id)), max(twice(b.id)), "
                f"ST_Area(ST_Union_Aggr(ST_Expand(a.g, 1))) FROM v{number} a JOIN shared b ON ST_DWithin(a.g, b.g, 1)"
            ).collect() == [(3 * size - 1, size - 1 + number, 2 * size, 2 * size + 2)]
            session.sql(f"INSERT INTO log VALUES ({size})")

    with Session(2) as session, ThreadPoolExecutor(8) as pool:
        session.udf.register("twice", lambda value: 2 * value, "long")
        session.sql("CREATE TEMP VIEW shared AS SELECT id, ST_Point(id, 0) AS g FROM range(100)")
        session.sql("CREATE TEMP TABLE log (size INT)")
        list(pool.map(work, range(8)))
        assert sorted(size for (size,) in session.table("log").collect()) == [*range(10, 18), *range(30, 38)]


def test_eight_threads_are_the_first_to_use_a_kernel():
    def tripled(value):
        return 3 * value

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(EntryPoint(tripled), range(8))) == list(range(0, 24, 3))


def test_joins_in_a_row_keep_nothing(embedded):
    run_joins(embedded, 6)
    before, tables = usage(), own_tables(embedded)
    run_joins(embedded, 24)
    after = usage()
    assert after["handles"] <= before["handles"] and after["threads"] <= before["threads"] + 1
    assert after["MB"] < before["MB"] + 40 and own_tables(embedded) == tables


def test_a_stopped_session_gives_back_its_threads_and_handles(embedded):
    run_joins(embedded, 2)
    before = usage()
    for _ in range(3):
        with Session(4) as session:
            run_joins(session, 2)
    after = usage()
    assert after["handles"] <= before["handles"] and after["threads"] <= before["threads"] + 1


def test_sessions_and_the_users_own_duckdb_are_apart(embedded):
    def settings():
        return own.sql("SELECT current_setting('memory_limit'), current_setting('TimeZone')").fetchall()

    own = duckdb.connect()
    before = settings()
    own.execute("CREATE TABLE t AS SELECT 'own' AS a")
    for session, name in ((embedded, "first"), (other := Session(1), "second")):
        session.udf.register("whose", lambda name=name: name)
        session.sql("SELECT whose() AS a, ST_Point(1, 2) AS g").createOrReplaceTempView("t")
    other.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    other.conf.set("spark.driver.memory", "100m")
    other.range(1).createOrReplaceTempView("only_there")
    assert [each.table("t").first().a for each in (embedded, other)] == ["first", "second"]
    with pytest.raises(AnalysisException):
        embedded.table("only_there")
    assert embedded.sql("SELECT current_timezone()").collect() != [("Asia/Tokyo",)]
    other.stop()
    assert embedded.sql("SELECT a, ST_X(g) FROM t").collect() == [("first", 1)]
    assert (settings(), own.sql("FROM t").fetchall()) == (before, [("own",)])
    assert duckdb.connect().sql("FROM duckdb_functions() WHERE function_name LIKE 'coconino%'").fetchall() == []


LIFE = f"""
import gc, importlib, os, signal, sys, threading, time
import duckdb, coconino

def check(session):
    assert session.sql({JOIN.format(2, 1)!r}).collect() == [(4,)]
    assert session.sql("SELECT ST_NPoints(ST_Buffer(ST_Point(id, 0), 1)) FROM range(1)").collect() == [(33,)]

def start(master="local[*]"):
    return sys.modules["coconino"].SedonaContext.builder().master(master).getOrCreate()

check(first := start())
for ending in ("exit", "kill"):
    if (child := os.fork()) == 0:
        try:
            check(first)
            sys.exit("it used its parent's session")
        except coconino.errors.ExecutionError as error:
            assert "after fork" in str(error)
        check(start())
        sys.exit(0) if ending == "exit" else os.kill(os.getpid(), signal.SIGKILL)
    print(ending, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), len(os.listdir(os.environ["TMPDIR"])), flush=True)
check(first)

for name in ("coconino", "coconino.engines.duckdb.bridge.capi", "coconino.engines.duckdb.bridge.registry"):
    importlib.reload(sys.modules[name])
check(first)
for name in [name for name in sys.modules if name.partition(".")[0] == "coconino"]:
    del sys.modules[name]
import coconino
gc.collect()
check(second := start("local[1]"))  # whose UDFs are called by the thread that DuckDB waits for at exit
check(first)
print("reloaded", duckdb.connect().sql("SELECT 1").fetchall(), len(os.listdir(os.environ["TMPDIR"])))

streams = [each.range(10**9).toLocalIterator() for each in (first, second)]
list(map(next, streams))
signal.signal(signal.SIGINT, signal.default_int_handler)
second.udf.register("stuck", lambda value: os.kill(os.getpid(), signal.SIGINT) or time.sleep(600))
try:
    second.sql("SELECT stuck(id) FROM range(1)").collect()
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.slow
def test_a_process_forks_is_killed_reloads_and_exits_with_work_under_way(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", LIFE]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert ended.returncode == 0 and not ended.stderr, ended.stderr
    # The killed child left its folder, and the next session removed that.
    assert ended.stdout.splitlines() == ["exit 0 1", "kill -9 2", "reloaded [(1,)] 2", "interrupted"]
    assert list(tmp_path.iterdir()) == []


def test_a_scratch_folder_in_use_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "coconino-the-users-own").mkdir()
    folders = [ScratchFolder(), ScratchFolder()]
    assert len(list(tmp_path.iterdir())) == 3
    for each in folders:
        each.remove()
    assert [each.name for each in tmp_path.iterdir()] == ["coconino-the-users-own"]
