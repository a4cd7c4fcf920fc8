"""A full disk, too little memory, and files that change. Each is a clear error, and the session goes on."""

import gc
import os
import shutil
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stress import JOIN, THRESHOLD, own_tables, spill_files

from coconino.api.session import Session
from coconino.errors import AnalysisException, ExecutionError
from coconino.formats.registry import format_of

resource = pytest.importorskip("resource")
WIDE = "SELECT id, repeat(md5(string(id)), 30) AS text FROM range(100000)"  # 96 MB


@pytest.fixture
def small():
    """A session with little memory and a table. Afterwards it must work, have the table, and have kept nothing else."""
    with Session(2) as session:
        session.sql("CREATE TEMP TABLE kept AS SELECT 7L AS id, 'seven' AS text")
        session.conf.set("spark.driver.memory", "64m")
        yield session
        assert session.table("kept").collect() == [(7, "seven")]
        assert session.sql(JOIN.format(2, 1)).collect() == [(4,)]
        assert (own_tables(session), spill_files(session)) == (1, [])


@contextmanager
def full_disk(kind=ExecutionError, message="The disk is full"):
    """No file can grow past 1 MB."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, before[1]))
    try:
        with pytest.raises(kind, match=message):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY text) AS n FROM ({WIDE}))",
        f"INSERT INTO kept {WIDE}",
        f"INSERT OVERWRITE kept {WIDE}",
        JOIN.format(100_000, 1),
    ],
    ids=["sort", "insert", "overwrite", "join"],
)
def test_a_full_disk_while_spilling(small, sql):
    small.conf.set(THRESHOLD, -1)
    with full_disk():
        small.sql(sql).collect()


def test_a_spill_folder_that_was_cleaned_away_is_made_again(small):
    shutil.rmtree(small.engine.spill_folder)
    small.conf.set(THRESHOLD, -1)
    assert small.sql(JOIN.format(2, 1)).collect() == [(4,)]
    Session(1).stop()  # which removes the folders of killed processes
    assert os.path.exists(small.engine.spill_folder)


def test_passing_the_memory_limit(small):
    with pytest.raises(ExecutionError, match=r"Out of memory.*Raise spark.driver.memory"):
        small.sql(f"INSERT INTO kept SELECT 1, element_at(collect_list(text), 1) FROM ({WIDE})")


def test_memory_that_the_system_refuses(small):
    small.udf.register("greedy", lambda value: len(bytes(1 << 60)), "long")
    with pytest.raises(ExecutionError, match="MemoryError"):
        small.sql("SELECT greedy(id) FROM range(1)").collect()


def test_a_broadcast_with_too_many_matches_is_partitioned_instead(small):
    crowded = small.sql(JOIN.format(1500, 1500).replace("count(*)", "/*+ BROADCAST(b) */ count(*)"))
    with pytest.raises(ExecutionError, match="more matches than fit in memory"):
        list(crowded.toLocalIterator())  # rows may have been handed over, so a stream cannot start again
    assert crowded.collect() == [(1500 * 1500,)]


def save(path, *ids):
    pq.write_table(pa.table({"id": pa.array(ids, pa.int64())}), path)


ACTIONS = {
    "collect": lambda frame: frame.collect(),
    "count": lambda frame: frame.count(),
    "stream": lambda frame: list(frame.toLocalIterator()),
    "cache": lambda frame: frame.localCheckpoint(),
    "insert": lambda frame: frame.selectExpr("id", "'x'").write.insertInto("kept"),
    "write": lambda frame: frame.write.parquet("out"),
    "join": lambda frame: frame.sparkSession.sql(
        "SELECT * FROM {a} a JOIN range(3) b ON ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 0), 1)", a=frame
    ).collect(),
}
EVENTS = {"has changed": lambda path: save(path, 3, 4, 5), "has been removed": lambda path: path.unlink(True)}


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_file_that_changes_or_vanishes(small, tmp_path, monkeypatch, event, moment):
    monkeypatch.chdir(tmp_path)
    small.udf.register("meddle", lambda value: EVENTS[event](path) or value, "long")
    for action in ACTIONS.values():
        save(path := tmp_path / "a.parquet", 1, 2)
        frame = small.read.parquet(path).where("meddle(id) > 0" if moment == "during" else "true")
        assert frame.schema.names == ["id"]
        if moment == "before":
            EVENTS[event](path)
        with pytest.raises(ExecutionError, match=rf"a\.parquet {event}"):
            action(frame)
    assert set(os.listdir(tmp_path)) <= {"a.parquet"}


def test_cached_rows_outlive_their_file(embedded, tmp_path):
    save(tmp_path / "a.parquet", 1, 2)
    frame = embedded.read.parquet(tmp_path).cache()
    assert frame.count() == 2
    (tmp_path / "a.parquet").unlink()
    assert frame.collect() == [(1,), (2,)]


@pytest.mark.parametrize(("name", "changed"), [("a.csv",) * 2, ("a.geojson",) * 2, ("a.gpkg",) * 2, ("a.shp", "a.dbf")])
def test_every_reader_notices_a_change_that_keeps_the_size(embedded, tmp_path, name, changed):
    embedded.sql("SELECT 'old' AS v, ST_Point(1, 2) AS g").write.save(tmp_path / name, singleFile=True, header=True)
    (tmp_path / "notes.log").write_text("not of this format")
    frame = embedded.read.format(format_of(str(tmp_path / name)).name).load(tmp_path, flatten=True)
    (tmp_path / "notes.log").unlink()
    assert frame.first().v == "old"
    (tmp_path / changed).write_bytes((tmp_path / changed).read_bytes().replace(b"old", b"new"))
    with pytest.raises(ExecutionError, match=f"{changed} has changed"):
        frame.collect()


def test_the_copy_of_a_csv_file_goes_with_a_full_disk_or_with_its_dataframe(small, tmp_path):
    (path := tmp_path / "a.csv").write_text("é\n" * 1_000_000, "latin-1")
    with full_disk(kind=AnalysisException, message="File too large"):
        small.read.csv(str(path), encoding="latin-1")
    frame = small.read.csv(str(path), encoding="latin-1")
    assert frame.first() == ("é",) and len(spill_files(small)) == 1
    del frame
    gc.collect()
