"""Work that never ends, and long runs. The suite uses the short forms. For the full ones:

python tests/support/stress.py interrupts    how long Ctrl-C takes, for each kind of work
python tests/support/stress.py joins [5000]  memory, threads and file handles over many joins
"""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import contextmanager

import psutil

from coconino import SedonaContext
from coconino.scratch import MARKER

THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"
JOIN = "SELECT count(*) FROM range({0}) a JOIN range({0}) b ON ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 0), {1})"
_CIRCLE = "ST_Buffer(ST_Point({}, 0), 1000, false, 'quad_segs={}')"
_ZIGZAG = "ST_MakeLine(transform(sequence(0, {0} DIV 20 + 1), i -> ST_Point(i % 2 + i / 1e6, i % 2)))"
# Queries of {0} rows, each of which takes minutes or more when there are a million. Most take that for one batch.
ENDLESS = {
    "built-in": "SELECT count(*) FROM range({0}) a, range({0}) b WHERE hex(a.id + b.id) = 'x'",
    # From the centre, no edge of a circle can be ruled out.
    "native": f"SELECT max(ST_Distance(ST_Boundary({_CIRCLE.format(0, 50_000)}), ST_Point(id / 1e15, 0))) "
    "FROM range({0})",
    "library": f"SELECT count({_CIRCLE.format('id', 25_000)}) FROM range({{0}})",
    "fold": f"SELECT ST_Union_Aggr({_CIRCLE.format('id * 1000', 16)}) FROM range({{0}})",
    # One call, on a line whose edges' boxes all overlap.
    "GEOS": f"SELECT ST_Union({_ZIGZAG}, ST_Boundary(ST_MakeEnvelope(0, 0, 1, 1)))",
    "Shapely": f"SELECT ST_SymDifference({_ZIGZAG}, ST_Boundary(ST_MakeEnvelope(0, 0, 1, 1)))",
    "udf": "SELECT max(dawdle(id)) FROM range({0})",
    "broadcast": "SELECT count(*) FROM range({0}L * {0}) a JOIN range(500) b "
    "ON ST_DWithin(ST_Point(a.id % 9, 0), ST_Point(b.id, 0), 200)",
    "partitioned": JOIN.format("{0}", 100_000),
}


def endless(session, kind):
    """A DataFrame whose kernels are compiled, so that Ctrl-C finds it at work."""
    session.udf.register("dawdle", lambda value: time.sleep(0.05) or value, "long")
    session.conf.set(THRESHOLD, -1 if kind == "partitioned" else "1GB")
    session.sql(ENDLESS[kind].format(2)).collect()
    return session.sql(ENDLESS[kind].format(1_000_000))


@contextmanager
def ctrl_c(when):
    """Send it once `when()` has returned. The list then holds the seconds until the block got control back."""
    # A shell starts background jobs with SIGINT ignored.
    inherited, sent, delay = signal.signal(signal.SIGINT, signal.default_int_handler), [], []
    is_over = threading.Event()

    def send():
        when()
        if not is_over.is_set():
            sent.append(time.perf_counter())
            os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=send, daemon=True).start()
    try:
        yield delay
    except KeyboardInterrupt:
        delay.append(time.perf_counter() - sent[0])
    finally:
        is_over.set()
        signal.signal(signal.SIGINT, inherited)
    assert delay, "the work ended without Ctrl-C"


def wait_until_idle(session, seconds=30):
    """The seconds that it took."""
    start = time.perf_counter()
    while len(session.engine.activities):
        assert time.perf_counter() < start + seconds, "cancelled work is still running"
        time.sleep(0.005)
    return time.perf_counter() - start


def spill_files(session):
    """DuckDB keeps an empty file that marks the folder as its own, and so do we."""
    return [name for name in os.listdir(session.engine.spill_folder) if not name.endswith(("_owner", MARKER))]


def own_tables(session):
    with session.engine.cursor() as cursor:
        return cursor.execute("SELECT count(*) FROM duckdb_tables()").fetchall()[0][0]


def usage():
    gc.collect()
    process = psutil.Process()
    handles = process.num_handles() if sys.platform == "win32" else process.num_fds()
    return {"MB": process.memory_info().rss >> 20, "threads": process.num_threads(), "handles": handles}


def run_joins(session, count):
    """Broadcast and partitioned in turn, each with SQL text of its own."""
    for number in range(count):
        size = 200 + number % 1000
        session.conf.set(THRESHOLD, -1 if number % 2 else "1GB")
        assert session.sql(JOIN.format(size, 1 + number / 1e6)).collect() == [(3 * size - 2,)]


def main(task, count="5000"):
    session = SedonaContext.create(SedonaContext.builder().getOrCreate())
    if task == "interrupts":
        for kind in ENDLESS:
            frame = endless(session, kind)
            with ctrl_c(lambda: time.sleep(1)) as delay:
                frame.collect()
            print(f"{kind:12} control after {delay[0]:.3f} s, idle after {delay[0] + wait_until_idle(session):.3f} s")
        return
    for tenth in range(1, 11):
        run_joins(session, int(count) // 10)
        print(f"{tenth * int(count) // 10:6} joins: {usage()}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
