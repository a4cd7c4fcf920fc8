"""A write is all or nothing, and replaces nothing but a dataset."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pyogrio
import pytest

from coconino.errors import AnalysisException, CoconinoError, ExecutionError
from coconino.formats.writing import parts
from coconino.storage import staging
from coconino.storage.renaming import exchange
from coconino.storage.targets import Target

POINTS = "SELECT id, id % 2 AS k, ST_Point(id, 0) AS g FROM range({}, {})"


def contents(folder, hidden=True):
    files = {str(each.relative_to(folder)): each for each in folder.rglob("*")}
    return {name: each.is_file() and each.read_bytes() for name, each in files.items() if hidden or name[0] != "."}


def ids(path):
    return sorted(pq.read_table(path)["id"].to_pylist())


@pytest.mark.connect
@pytest.mark.every(spark=2, connect=2)
@pytest.mark.parametrize("source", ["parquet", "geoparquet"])
def test_modes(sedona, tmp_path, source):
    path = str(tmp_path / "new folder/out")

    def write(frame, mode=None, **options):
        frame.write.format(source).mode(mode).partitionBy("k").save(path, **options)
        return ids(path)

    assert write(sedona.sql(POINTS.format(0, 2))) == [0, 1]
    with pytest.raises(AnalysisException, match="already exists"):
        write(sedona.sql(POINTS.format(2, 4)))
    assert write(sedona.sql(POINTS.format(2, 4)), "ignore") == [0, 1]
    assert write(sedona.sql(POINTS.format(2, 4)), "append") == [0, 1, 2, 3]
    itself = sedona.read.parquet(path).selectExpr("id + 10 AS id", "k", "ST_Point(id, 0) AS g").where("k = 1")
    assert write(itself, "overwrite", partitionOverwriteMode="dynamic") == [0, 2, 11, 13]
    assert os.listdir(tmp_path) == ["new folder"] and os.listdir(tmp_path / "new folder") == ["out"]


def test_a_query_that_fails_changes_nothing(sedona, tmp_path):
    sedona.sql(POINTS.format(0, 2)).write.format("geoparquet").save(path := str(tmp_path / "out"))
    before = contents(tmp_path)
    # The fault is found only once all the files have been written.
    mixed = sedona.sql(POINTS.format(0, 4)).selectExpr("k", "ST_SetSRID(g, 4326 + k * -469) AS g")
    with pytest.raises(ExecutionError, match="mixes the SRIDs"):
        mixed.write.format("geoparquet").mode("append").partitionBy("k").save(path)
    with pytest.raises(ExecutionError, match="always longitude and latitude"):
        mixed.where("k = 1").write.format("geojson").mode("overwrite").save(path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.gpkg"])
def test_an_error_late_in_the_stream_comes_out_as_it_is(embedded, tmp_path, name):
    frame = embedded.sql("SELECT ST_GeomFromWKT(if(id < 260000, NULL, 'nonsense')) AS g FROM range(260001)")
    with pytest.raises(CoconinoError, match=r"^ST_GeomFromWKT"):
        frame.write.save(tmp_path / name, singleFile=True)
    assert contents(tmp_path) == {}


def test_a_query_can_overwrite_what_it_reads(embedded, tmp_path):
    for path, is_single in ((tmp_path / "out", False), (tmp_path / "a.parquet", True)):
        embedded.range(3).write.save(path, singleFile=is_single)
        path.chmod(0o750)
        (link := tmp_path / f"link to {path.name}").symlink_to(path)
        embedded.read.parquet(path).selectExpr("id + 1 AS id").write.save(link, mode="overwrite", singleFile=is_single)
        assert ids(path) == [1, 2, 3] and link.is_symlink() and path.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.geojson", "a.gpkg", "a.fgb", "a.shp"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_full_disk_changes_nothing(embedded, tmp_path, name):
    frame = embedded.sql(POINTS.format(0, 2000))
    frame.write.save(tmp_path / name, singleFile=True)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    largest = max(map(len, before.values()))
    for room in (largest // 2, largest - 10):
        with pytest.raises(ExecutionError, match="Cannot write"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                frame.write.save(tmp_path / name, mode="overwrite", singleFile=True)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert contents(tmp_path) == before


@pytest.mark.parametrize("source", ["parquet", "csv"])
def test_ctrl_c_changes_nothing(embedded, tmp_path, source):
    embedded.range(3).write.save(tmp_path / "out", source)
    before, has_ended = contents(tmp_path), threading.Event()

    def interrupt():
        while not has_ended.wait(0.005):
            if list(tmp_path.glob(".*/new/part-*")):
                return signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            embedded.range(10**9).write.save(tmp_path / "out", source, "overwrite")
    finally:
        has_ended.set()
        signal.signal(signal.SIGINT, handler)
    assert contents(tmp_path) == before


# For each case, a child is killed at the first change to the file system, the next at the second, and so on.
KILLER = """
import itertools, os, signal, sys
from pathlib import Path
from coconino.storage import staging
from coconino.storage.targets import Target

def write(target, files):
    with staging.LocalCommitter(target) as stage:
        for name, text in files.items():
            (stage.folder / name).parent.mkdir(exist_ok=True)
            (stage.folder / name).write_text(text)
        stage.commit()

def seen(folder):
    files = {str(each.relative_to(folder)): each for each in folder.rglob("*") if each.is_file()}
    return {name: each.read_text() for name, each in files.items() if name[0] != "."}

def killed_at(step, target, files):
    if (child := os.fork()) == 0:
        steps = itertools.count()
        kill, changes = signal.SIGKILL, ("os.rename", "os.link", "os.mkdir", "os.remove", "os.rmdir")
        sys.addaudithook(lambda name, _: name in changes and next(steps) == step and signal.raise_signal(kill))
        write(target, files)
        os._exit(0)
    return os.waitpid(child, 0)[1] == signal.SIGKILL

parts = {"k=1/part-0": "old", "k=2/part-0": "old"}, {"k=1/part-1": "new", "k=3/part-1": "new"}
shapes = {"out.shp": "old", "out.dbf": "old", "out.qix": "old"}, {"out.shp": "new", "out.dbf": "new", "out.prj": "new"}
cases = [("out", "overwrite", *parts, True), ("out", "append", *parts, True), ("out.shp", "overwrite", *shapes, False)]
for number, (name, mode, old, new, is_atomic) in enumerate([*cases, ("out", "append", *parts, False)]):
    if not is_atomic:
        staging.exchange = lambda *_: False
    states = []
    for step in itertools.count():
        folder = Path(sys.argv[1], f"{number}-{step}")
        folder.mkdir()
        companions = ("out.dbf", "out.prj", "out.qix") if "." in name else ()
        write(target := Target(folder / name, mode=mode, is_single="." in name, companion_names=companions), old)
        before, was_killed = seen(folder), killed_at(step, target, new)
        states.append(seen(folder) if is_atomic or target.path.exists() else before)
        with staging.LocalCommitter(target):  # the next write clears up
            states.append(seen(folder))
        assert not list(folder.glob(".*"))
        if not was_killed:
            break
    after = states[-1]
    assert sorted(filter(None, after.values())) == [*new.values(), *(old.values() if mode == "append" else ())]
    assert step > 4 and all(each in (before, after) for each in states), (number, states)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and needs the atomic exchange")
def test_a_writer_killed_at_any_step_leaves_the_old_data_or_the_new(tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, tmp_path], check=True)


@pytest.mark.parametrize("options", [{"singleFile": True}, {"partitionBy": "n"}])
def test_files_are_on_disk_before_they_take_the_path_s_place(embedded, tmp_path, monkeypatch, options):
    path, forced = tmp_path / "a.csv", {}
    monkeypatch.setattr(os, "fsync", lambda descriptor: forced.update({os.fstat(descriptor).st_ino: path.exists()}))
    embedded.sql("SELECT id, id AS n FROM range(2)").write.save(path, **options)
    assert forced == {each.stat().st_ino: each == tmp_path for each in (tmp_path, *tmp_path.rglob("*"))}


def test_appends_at_the_same_time_lose_nothing(embedded, tmp_path):
    def append(start):
        writer = embedded.sql(POINTS.format(start, start + 2)).write.mode("append")
        writer.partitionBy("k").parquet(tmp_path / "partitioned")
        writer.partitionBy().parquet(tmp_path / "flat")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(append, range(0, 16, 2)))
    assert ids(tmp_path / "partitioned") == ids(tmp_path / "flat") == list(range(16))


def test_overwrite_deletes_nothing_but_a_dataset(embedded, tmp_path, monkeypatch):
    for name in ("work/part-0", "home/part-0", "notes/k=1/a.txt", "repo/.git/HEAD", "sheets/budget.csv", "thesis.tex"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    before = contents(tmp_path)
    causes = {".": "is the working", "..": "holds the working", "~": "is the home", "../notes": "k=1/a.txt"}
    causes |= {"../repo": r"\.git", "../sheets": "budget.csv", "../thesis.tex": "not a data file", "../pipe": "neither"}
    for path, cause in causes.items():
        with pytest.raises(AnalysisException, match=f"Refusing to overwrite .*{cause}"):
            embedded.range(1).write.csv(path, "overwrite")
    assert contents(tmp_path) == before


def test_overwriting_one_layer_of_a_geopackage_keeps_the_others(embedded, tmp_path):
    def write(rows, mode, **options):
        embedded.sql(POINTS.format(0, rows)).write.save(path, mode=mode, singleFile=True, **options)
        return {name: pyogrio.read_info(path, name)["features"] for name, _ in pyogrio.list_layers(path)}

    path = tmp_path / "a.gpkg"
    assert write(1, "error") == {"a": 1}
    assert write(2, "append", tableName="b") == {"a": 1, "b": 2}
    assert write(3, "overwrite", tableName="A") == {"A": 3, "b": 2}
    for mode, options, message in (("overwrite", {}, "has the layers"), ("append", {"tableName": "b"}, "already has")):
        with pytest.raises(AnalysisException, match=message):
            write(4, mode, **options)


def _between_parts(monkeypatch, action):
    """Call `action` with the staging folder once the second part has been written."""
    write_part, written = parts._write_part, []

    def interrupted(job, root, *rest):
        written.append(write_part(job, root, *rest))
        if len(written) == 2:
            action(Path(root))
        return written[-1]

    monkeypatch.setattr(parts, "_write_part", interrupted)


@pytest.fixture
def other_host(monkeypatch):
    """Inside it, the process has another name and sees no locks, like a second client of NFS."""

    @contextmanager
    def context():
        with monkeypatch.context() as patch:
            patch.setattr("platform.node", lambda: "elsewhere")
            patch.setattr("fcntl.flock", lambda *_: None)
            yield

    return context


def test_another_host_leaves_a_live_write_alone(embedded, tmp_path, monkeypatch, other_host):
    def start_another(_):
        with other_host(), staging.LocalCommitter(Target(tmp_path / "other")):
            pass

    _between_parts(monkeypatch, start_another)
    embedded.range(5).write.parquet(tmp_path / "out", maxRecordsPerFile=1)
    assert ids(tmp_path / "out") == list(range(5))


@pytest.mark.parametrize(
    ("source", "damage", "message"),
    [
        ("parquet", lambda folder: shutil.rmtree(folder.parent), "c000.parquet is gone"),
        ("csv", lambda folder: os.truncate(min(folder.iterdir()), 3), r"c000.csv has 3 of its \d+ bytes"),
        ("shapefile", lambda folder: min(folder.glob("*.dbf")).unlink(), "c000.dbf is gone"),
    ],
)
def test_a_write_with_a_part_missing_changes_nothing(embedded, tmp_path, monkeypatch, source, damage, message):
    writer = embedded.sql(POINTS.format(0, 4)).write.format(source).mode("overwrite")
    writer.save(tmp_path / "out")
    before = contents(tmp_path)
    _between_parts(monkeypatch, damage)
    with pytest.raises(ExecutionError, match=message):
        writer.save(tmp_path / "out", maxRecordsPerFile=1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("has_exchange", [True, False])
def test_an_append_from_another_host_is_not_lost(embedded, tmp_path, monkeypatch, other_host, has_exchange):
    def append(start):
        embedded.sql(POINTS.format(start, start + 2)).write.partitionBy("k").parquet(tmp_path / "out", "append")

    def late_exchange(*paths):
        monkeypatch.setattr(staging, "exchange", exchange)
        with other_host():
            append(4)
        return has_exchange and exchange(*paths)

    append(0)
    monkeypatch.setattr(staging, "exchange", late_exchange)
    append(2)
    assert ids(tmp_path / "out") == list(range(6))


def test_a_path_that_another_host_has_moved_aside_is_not_free(embedded, tmp_path, monkeypatch, other_host):
    embedded.range(2).write.parquet(path := tmp_path / "out")
    rename, refusals = Path.rename, []

    def late_rename(old, new):
        if new == path and not refusals:
            with other_host(), pytest.raises(ExecutionError, match="Another host is replacing") as refusal:
                embedded.range(7, 8).write.parquet(path, "append")
            refusals.append(refusal)
        return rename(old, new)

    monkeypatch.setattr(staging, "exchange", lambda *_: False)
    monkeypatch.setattr(Path, "rename", late_rename)
    embedded.range(2, 4).write.parquet(path, "append", maxRecordsPerFile=1)
    assert refusals and ids(path) == [0, 1, 2, 3]


@pytest.mark.parametrize("path", ["dbfs:/mnt/a", "hdfs:/a", "S3A:/bucket/a", "abfss://box@host/a", "file://host/a"])
def test_a_uri_is_never_a_local_folder(embedded, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AnalysisException, match=r"local"):
        embedded.range(1).write.parquet(path)
    assert contents(tmp_path) == {}


def test_a_file_uri_is_local(embedded, tmp_path):
    for number, start in enumerate(["file:", "file://", "FILE://localhost"]):
        embedded.range(1).write.parquet(f"{start}{tmp_path}/{number}")
        assert ids(tmp_path / str(number)) == [0]


@pytest.mark.spark
@pytest.mark.parametrize("source", ["geoparquet", "csv"])
def test_a_part_that_the_driver_cannot_see_changes_nothing(sedona, tmp_path, monkeypatch, source):
    from coconino.api.spark import writer
    from coconino.api.spark.stock import csv_source

    def gather_too_few(report, stage):
        for each in stage.root.glob("*/part-00001*"):
            each.unlink()
        return gather(report, stage)

    frame = sedona.range(0, 4, 1, 2).selectExpr("id" if source == "csv" else "ST_Point(id, 0) AS g")
    frame.limit(0).write.save(path := str(tmp_path / "out"), source)
    before, gather = contents(tmp_path), writer._gather
    monkeypatch.setattr(writer, "_gather", gather_too_few)
    monkeypatch.setattr(csv_source, "rename_parts", lambda folder: next(folder.glob("part-00001*")).unlink())
    with pytest.raises(ExecutionError, match="a part is missing"):
        frame.write.save(path, source, "overwrite")
    assert contents(tmp_path) == before
