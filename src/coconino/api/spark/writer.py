"""`df.write` on Spark. Executors write: with our writers if there is geometry, and otherwise with Spark's own."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import Observation, functions
from pyspark.sql.pandas.types import to_arrow_schema

from coconino import errors, types
from coconino.api.spark.stock import STOCK_SOURCES
from coconino.api.spark.stock.source import StockSource
from coconino.api.spark.stored_srids import with_definitions
from coconino.api.writer import Writer, widened
from coconino.config.options import Options
from coconino.engines.spark import internals
from coconino.engines.spark.engine import arrow_function
from coconino.engines.spark.shipping import OnExecutor
from coconino.engines.spark.types import SpatialUDT, to_spark
from coconino.formats.nested import spatial_fields
from coconino.formats.registry import find_format, format_by_extension, writable_format
from coconino.formats.writing.appending import check_fit
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Part, finish, write_parts
from coconino.formats.writing.statistics import Findings
from coconino.spatial import FUNCTIONS
from coconino.spatial.evaluation import evaluate
from coconino.spatial.topics.internal import HILBERT
from coconino.sql.dialect.names import quoted
from coconino.storage.committing import Committer
from coconino.storage.paths import is_local
from coconino.storage.staging import LocalCommitter, disk_errors, missing_part

_WITHOUT_METADATA = ("insertInto", "jdbc", "orc", "text", "xml")  # methods that store none for columns


def _hilbert(geometries: pa.Array) -> pa.Array:
    return evaluate(FUNCTIONS[HILBERT].overloads[0], [geometries], len(geometries))


def _write_task(job: WriteJob, root: str, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each attempt has a folder of its own, and only those that Spark reports are kept."""
    attempt = secrets.token_hex(8)
    try:
        if not os.path.isdir(root):
            raise errors.ExecutionError(
                f"An executor cannot see {os.path.dirname(root)}. Write to a file system that all of them share."
            )
        parts = write_parts(job, batches, os.path.join(root, attempt), TaskContext.get().partitionId())
    except errors.CoconinoError as error:
        raise RuntimeError(errors.encode(error)) from None
    listed = [(part.path, part.findings.srids, part.sizes) for part in parts]
    yield pa.record_batch([[json.dumps([attempt, listed], default=list)]], ["report"])


def _gather(report: str, staging: Committer) -> list[Part]:
    attempt, listed = json.loads(report)
    if not (top := staging.root / attempt).is_dir() and listed:
        raise missing_part(f"{listed[0][0]} is gone")
    for folder, _, names in os.walk(top):
        (home := staging.folder / os.path.relpath(folder, top)).mkdir(exist_ok=True)
        for name in names:
            Path(folder, name).rename(home / name)
    return [
        Part(path, Findings({name: set(own) for name, own in srids.items()}), sizes) for path, srids, sizes in listed
    ]


def _with_our_geometries(frame: Any) -> Any:
    """The rows with Spark's geometries as ours.

    Spark has a GEOMETRY of its own, which its reader gives for Parquet's.
    """
    is_sparks = [
        each.dataType.typeName() == "geometry" and not isinstance(each.dataType, SpatialUDT) for each in frame.schema
    ]
    if not any(is_sparks):
        return frame
    ours = "ST_SetSRID(ST_GeomFromWKB(system.builtin.st_asbinary({0})), system.builtin.st_srid({0})) AS {0}"
    names = map(quoted, frame.columns)
    return frame.selectExpr(*(ours.format(name) if converts else name for name, converts in zip(names, is_sparks)))


class SparkWriter(Writer):
    """The writer whose part files Spark's executors write, and which the driver then commits."""

    def __init__(self, frame: Any, original: Any) -> None:
        """`original` gives PySpark's writer for a DataFrame."""
        super().__init__(frame)
        self._original = original

    def __getattr__(self, name: str) -> Any:
        """`saveAsTable`, `jdbc`, `bucketBy` and the rest are PySpark's."""
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._sparks(self._frame, self._options, name if name in _WITHOUT_METADATA else None), name)

    def _default_format(self) -> str:
        return self._frame.sparkSession.conf.get("spark.sql.sources.default")

    def _sparks(self, frame: Any, options: Options, source: str | None = None) -> Any:
        frame = with_definitions(frame, source or self._format or self._default_format())
        writer = self._original(frame).options(**options)
        writer = writer.format(self._format) if self._format else writer
        writer = writer.mode(self._mode) if self._mode != "error" else writer
        return writer.partitionBy(*self._partition_by) if self._partition_by else writer

    def _save(self, path: str | None) -> None:
        if self._format is None and path and (named := format_by_extension(path)) and not named.is_default:
            self._format = named.name  # as `load` will take it
        found = find_format(self._format or self._default_format())
        stock = STOCK_SOURCES.get(found.name) if found else None
        suits_spark = stock is not None and (stock.stores_spatial_types or not any(spatial_fields(self._frame.schema)))
        is_asked = self._options.flag("singleFile") or self._options.flag("spatialSort")
        if is_asked or (found is not None and not suits_spark):
            self._frame = _with_our_geometries(self._frame)
            super()._save(path)
        elif stock is None:
            self._sparks(self._frame, self._options).save(path)
        else:
            self._save_with_spark(path, stock)

    def _save_with_spark(self, path: str | None, source: StockSource) -> None:
        """Spark's writer fills a staging folder of ours if both see the same disk, and else writes to the path."""
        frame, options = source.prepare_write(self._frame, Options(self._options, {"path": None}), self._partition_by)
        if path and is_local(path) and (os.path.isabs(path) or not internals.is_connect(frame)):
            target = self._target(path, writable_format(source.name))
            if os.access(next(each for each in target.path.parents if each.exists()), os.W_OK):
                with LocalCommitter(target) as staging:
                    # Without a scheme, the path may be one of HDFS, or of the machine of a Spark Connect server.
                    staging_path = f"file:{staging.folder}" if path.startswith("file:") else str(staging.folder)
                    if internals.exists(frame.sparkSession, staging_path):
                        if target.is_wanted():
                            sizes = self._stage_with_spark(
                                widened(frame, target), options, source, staging_path, staging
                            )
                            staging.commit(sizes, lambda: check_fit(target, staging.folder, options, frame.columns))
                            self._committed(target.path)
                        return
        self._sparks(frame, options).save(path)

    def _stage_with_spark(
        self, frame: Any, options: Options, source: StockSource, staging_path: str, staging: Committer
    ) -> dict[str, int]:
        """Write with Spark's own writer, and give the size of each file.

        Spark commits whichever files its driver finds. So each task that had rows must have left one.
        """
        seen, task = Observation(), f"task_{secrets.token_hex(8)}"
        is_one_process = re.fullmatch(r"local(\[.*\])?", frame.sparkSession.conf.get("spark.master", ""))
        if not is_one_process:
            numbered = frame.withColumn(task, functions.spark_partition_id())
            frame = numbered.observe(seen, functions.collect_set(task).alias("tasks")).drop(task)
        self._sparks(frame, options).mode("append").save(staging_path)
        source.finish_write(staging.folder, options)
        with disk_errors(staging.folder):
            files = [each for each in staging.folder.rglob("part-*") if each.is_file()]
            sizes = {str(each.relative_to(staging.folder)): each.stat().st_size for each in files}
        tasks = () if is_one_process else seen.get.get("tasks") or ()
        if missing := set(tasks) - {int(each.name.split("-")[1]) for each in files}:
            raise missing_part(f"task {min(missing)} had rows, and left no file")
        return sizes

    def _committed(self, path: Path) -> None:
        self._frame.sparkSession.catalog.refreshByPath(f"file:{path}")

    def _write(self, job: WriteJob, frame: Any, staging: Committer) -> dict[str, int]:
        names = {name: f"c{position}" for position, name in enumerate(job.names)}  # free of dots and backticks
        frame = frame.toDF(*names.values())
        schema = to_arrow_schema(frame.schema, timezone="UTC")
        frame = _in_file_order(job, frame, names)
        work = OnExecutor(_write_task, job, str(staging.root))
        try:
            reports = frame.mapInArrow(lambda batches: work(batches), "report string").collect()  # type: ignore[operator]
        except PySparkException as error:
            if ours := errors.decode(str(error)):
                raise ours from None
            raise
        with disk_errors(staging.folder):
            parts = [part for (report,) in reports for part in _gather(report, staging)]
        return finish(job, parts, schema, str(staging.folder))


def _in_file_order(job: WriteJob, frame: Any, names: dict[str, str]) -> Any:
    keys = [names[name] for name in job.partition_by]
    if job.is_sorted:
        curve_position = arrow_function(OnExecutor(_hilbert), to_spark(types.LongType()))(names[job.primary[0]])
        frame = frame.withColumn("position", curve_position).sort(*keys, "position").drop("position")
    elif keys:
        frame = frame.withColumn("position", functions.monotonically_increasing_id())
        frame = frame.sortWithinPartitions(*keys, "position").drop("position")
    return frame.coalesce(1) if job.file_name else frame
