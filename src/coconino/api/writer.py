"""`df.write`: what both engines share, and the embedded engine's writer."""

import os
from abc import ABC, abstractmethod
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from sqlglot import exp

from coconino.api import results
from coconino.api.columns.column import flattened, sql_text
from coconino.api.missing_attribute import MissingAttribute
from coconino.config.options import Choices, Options
from coconino.config.settings import SedonaConf
from coconino.engines.duckdb.execution import DuckDBExecution
from coconino.errors import AnalysisException
from coconino.formats.base import WritableFormat
from coconino.formats.registry import format_by_extension, writable_format
from coconino.formats.writing.appending import check_fit, dataset_srids, widenings
from coconino.formats.writing.job import TIME_FORMATS, WriteJob, format_for, plan
from coconino.formats.writing.parts import Part, finish, write_parts
from coconino.planner.settings import crs_options
from coconino.spatial.topics.internal import HILBERT
from coconino.sql.dialect.names import name_parts, quoted
from coconino.sql.dialect.text_settings import verbatim
from coconino.sql.trees import ROW_ID, aliased, call, column, fresh, outputs, select
from coconino.storage.committing import Committer
from coconino.storage.paths import is_local, local_path
from coconino.storage.staging import LocalCommitter, disk_errors
from coconino.storage.targets import Target, mode_named

PathLike = str | os.PathLike[str]
_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"


class Writer(Choices, ABC):
    """PySpark's DataFrameWriter. A write is all or nothing."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._mode = frame, "error"
        self._partition_by: list[str] = []

    def mode(self, saveMode: str | None) -> Self:
        """What to do if the path exists: `error`, which is the default, `overwrite`, `append` or `ignore`."""
        self._mode = self._mode if saveMode is None else mode_named(saveMode)
        return self

    def partitionBy(self, *cols: Any) -> Self:
        self._partition_by = list(flattened(cols))
        return self

    def _set(self, source: str | None, mode: str | None, partition_by: Any, options: dict[str, Any]) -> None:
        self._format = source or self._format
        self.mode(mode).options(**{name: value for name, value in options.items() if value is not None})
        if partition_by is not None:
            self.partitionBy(partition_by)

    def save(
        self,
        path: PathLike | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Any = None,
        **options: Any,
    ) -> None:
        """Write a folder of part files, or with `singleFile=True` one file. With no format, the extension names it."""
        self._set(format, mode, partitionBy, options)
        self._save(self._options.get("path") if path is None else os.fspath(path))

    def parquet(
        self, path: PathLike, mode: str | None = None, partitionBy: Any = None, compression: Any = None, **options: Any
    ) -> None:
        self.save(path, "parquet", mode, partitionBy, compression=compression, **options)

    def csv(
        self, path: PathLike, mode: str | None = None, compression: Any = None, sep: Any = None, **options: Any
    ) -> None:
        self.save(path, "csv", mode, compression=compression, sep=sep, **options)

    def json(self, path: PathLike, mode: str | None = None, compression: Any = None, **options: Any) -> None:
        self.save(path, "json", mode, compression=compression, **options)

    def _target(self, path: str, format: WritableFormat) -> Target:
        default = self._frame.sparkSession.conf.get(_OVERWRITE_MODE, "static").lower()
        is_dynamic = self._options.choice("partitionOverwriteMode", ("static", "dynamic"), default) == "dynamic"
        resolved = Path(os.path.realpath(local_path(path)))
        named = format_by_extension(resolved.name)  # that of a file which is there already
        return Target(
            resolved,
            mode=self._mode,
            is_single=self._options.flag("singleFile"),
            is_dynamic=is_dynamic and bool(self._partition_by),
            companion_names=tuple(named.companions(resolved.name)) if named else (),
            has_layers=format.appends_layers,
            part_extensions=(format.part_extension,) if format.has_freely_named_parts else (),
            is_named_as_data=named is not None,
        )

    def _save(self, path: str | None) -> None:
        if path is None:
            raise AnalysisException("Writing needs a path.")
        if not is_local(path):
            raise AnalysisException(f"Cannot write to {path.split(':')[0]}://. Write to a local or mounted path.")
        is_single = self._options.flag("singleFile")
        format = writable_format(self._format) if self._format else format_for(path, self._frame.schema, is_single)
        target = self._target(path, format)
        frame = widened(self._frame, target)
        provider = crs_options(SedonaConf(self._frame.sparkSession.conf)).provider
        options = Options(self._options, {"path": None})
        name = target.path.name if is_single else None
        job = plan(format, options, frame.schema, self._partition_by, name, provider)
        with LocalCommitter(target) as staging, disk_errors(target.path):
            if target.is_wanted():
                if is_single and target.path.is_file():
                    job = format.start_from(job, target)
                job = replace(job, assumed_srids=dataset_srids(target, options))
                sizes = self._write(job, _with_texts(job, frame), staging)
                staging.commit(sizes, lambda: check_fit(target, staging.folder, options, job.names))
                self._committed(target.path)

    @abstractmethod
    def _write(self, job: WriteJob, frame: Any, staging: Committer) -> dict[str, int]:
        """Fill the staging folder, and give the size of each file."""

    def _committed(self, path: Path) -> None:
        """Forget what the engine knew of the path."""


def widened(frame: Any, target: Target) -> Any:
    """The rows in the types of the dataset that they are added to, where those hold every value."""
    if not (wider := widenings(target, frame.schema)):
        return frame
    pairs = zip(frame.columns, map(quoted, frame.columns))
    return frame.selectExpr(
        *(f"CAST({sql} AS {wider[name]}) AS {sql}" if name in wider else sql for name, sql in pairs)
    )


def _with_texts(job: WriteJob, frame: Any) -> Any:
    """The rows with partition values, and times that have a pattern, as the text that Spark would write."""
    values = []
    for field in frame.schema:
        name = quoted(field.name)
        pattern = job.options.get(TIME_FORMATS.get(field.dataType.simpleString(), ""))
        if field.name in job.partition_by:
            values.append(f"CAST({name} AS STRING) AS {name}")
        else:
            values.append(f"date_format({name}, {sql_text(pattern)}) AS {name}" if pattern else name)
    return frame if values == list(map(quoted, job.names)) else frame.selectExpr(*values)


def _in_file_order(job: WriteJob, query: exp.Select) -> exp.Select:
    """Order a query by partition, and within each along a Hilbert curve if asked, or else as it was."""
    if not job.partition_by and not job.is_sorted:
        return query
    names = dict(zip(job.names, outputs(query)))
    key = fresh("order")
    last = call(HILBERT, column(names[job.primary[0]])) if job.is_sorted else call(ROW_ID)
    ordered = select(outputs(query), select([*outputs(query), aliased(last, key)], query.copy()))
    keys = [*map(names.__getitem__, job.partition_by), key]
    ordered.set("order", exp.Order(expressions=[exp.Ordered(this=column(name)) for name in keys]))
    return ordered


class EmbeddedWriter(Writer):
    """The writer that streams DuckDB's result into part files, or into an embedded table."""

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("The writer", name)

    def _write(self, job: WriteJob, frame: Any, staging: Committer) -> dict[str, int]:
        job = replace(job, threads=frame.sparkSession.engine.threads)

        def write(execution: DuckDBExecution, query: exp.Select) -> tuple[list[Part], pa.Schema]:
            def plain(table: pa.Table) -> pa.Table:
                execution.check_cancelled()
                return results.as_geoarrow(table, frame.schema, {})

            staging.clear()  # the query may be run a second time
            with closing(execution.tables(query)) as tables:
                schema = plain(next(tables)).schema
                batches = (batch for table in tables for batch in plain(table).to_batches())
                return write_parts(job, batches, str(staging.folder), 0, execution.check_cancelled), schema

        parts, schema = frame.sparkSession._run_within_memory(_in_file_order(job, frame._relation.query), write)
        return finish(job, parts, schema, str(staging.folder))

    def saveAsTable(
        self, name: str, format: str | None = None, mode: str | None = None, partitionBy: Any = None, **options: Any
    ) -> None:
        """Store the rows in a table, which ends with the session."""
        self._set(format, mode, partitionBy, options)
        if self._partition_by or "path" in self._options:
            raise AnalysisException(
                "An embedded table is not kept in files, so it has no path or partitions. Use save."
            )
        exists = self._frame.sparkSession.catalog.tableExists(name)
        statement = {
            "error": "CREATE TABLE {} AS",
            "ignore": "CREATE TABLE IF NOT EXISTS {} AS",
            "overwrite": "CREATE OR REPLACE TABLE {} AS",
            "append": "INSERT INTO {} BY NAME" if exists else "CREATE TABLE {} AS",
        }
        self._run(statement[self._mode], name)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Add the rows to a table. Columns are matched by position."""
        replaces = self._mode == "overwrite" if overwrite is None else overwrite
        self._run("INSERT OVERWRITE TABLE {}" if replaces else "INSERT INTO {}", tableName)

    def _run(self, statement: str, table: str) -> None:
        name = verbatim(".".join(map(quoted, name_parts(table))), self._frame.sparkSession.conf)
        name = name.replace("{", "{{").replace("}", "}}")
        self._frame.sparkSession.sql(f"{statement.format(name)} SELECT * FROM {{rows}}", rows=self._frame)
