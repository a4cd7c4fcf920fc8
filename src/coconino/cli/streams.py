"""A result as it is computed, from either engine: as rows for a table, or as text for another program."""

import importlib
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from coconino.api.frames.dataframe import DataFrame
from coconino.api.results import as_geoarrow
from coconino.config.options import Options
from coconino.scratch import scratch_folder

# For each format of the command: the writer's format, and its options.
FORMATS: dict[str, tuple[str, dict[str, bool]]] = {
    "csv": ("csv", {}),
    "tsv": ("tsv", {}),
    "jsonl": ("json", {"ignoreNullFields": False}),
    "geojsonl": ("geojson", {"ignoreNullFields": False, "multiLine": False}),
}


def rows(frame: Any) -> Generator[Sequence[Any], None, None]:
    """Rows to print. Timestamps and floats come as text: Python would change their zone, or add digits."""
    as_text = [type_name in ("timestamp", "float") for _, type_name in frame.dtypes]
    if any(as_text):
        names = [f"c{position}" for position in range(len(as_text))]
        values = (f"CAST({name} AS STRING)" if is_text else name for name, is_text in zip(names, as_text))
        frame = frame.toDF(*names).selectExpr(*values)
    yield from frame.toLocalIterator()


def _tables(frame: Any) -> Generator[pa.Table, None, None]:
    """The result as Arrow tables. The first has no rows, and only gives the schema."""
    if isinstance(frame, DataFrame):
        yield from (as_geoarrow(table, frame.schema, {}) for table in frame.sparkSession.stream(frame._relation.query))
    else:
        yield from importlib.import_module("coconino.engines.spark.internals").arrow_tables(frame)


def text_pieces(frame: Any, format: str) -> Generator[bytes, None, None]:
    """The result as text. Each batch goes through that format's writer, so that it is what `-o` would save."""
    from coconino.formats.registry import writable_format
    from coconino.formats.writing.job import plan
    from coconino.formats.writing.parts import Rows

    name, options = FORMATS[format]
    first = job = plan(writable_format(name), Options(options), frame.schema, [], "result", None)
    later = replace(first, options=Options(options, {"header": False}))
    tables = _tables(frame)
    with scratch_folder() as folder:

        def text(table: pa.Table) -> bytes:
            table = table.rename_columns(job.names)
            path = Path(folder, "result")
            path.unlink(missing_ok=True)
            job.format.write(job, str(path), Rows(table.schema, iter(table.to_batches())))
            return path.read_bytes()

        nothing = next(tables)  # the header waits, so that a query that fails at once prints nothing
        for table in filter(len, tables):
            yield text(table)
            job = later
        if job is first:
            yield text(nothing)
