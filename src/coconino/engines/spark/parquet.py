"""Parquet files as a DataFrame: by Spark's own reader if it can take them, else by PyArrow on the executors."""

import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import functions
from pyspark.sql import types as spark_types

from coconino import types
from coconino.engines.spark import internals
from coconino.engines.spark.columns import Columns
from coconino.engines.spark.engine import SparkEngine, arrow_function
from coconino.engines.spark.scans import scan_frame
from coconino.engines.spark.shipping import OnExecutor
from coconino.engines.spark.sources import SparkSource
from coconino.engines.spark.types import as_stored, to_spark
from coconino.errors import GeometryError
from coconino.formats.parquet.dataset import Dataset
from coconino.formats.parquet.scan import ParquetScan
from coconino.formats.scan import geometries
from coconino.sql.row_groups import Skippable
from coconino.storage.paths import is_hidden

# Arrow's names for types that Spark's reader refuses, or reads as another.
_FOREIGN_TYPE = re.compile(
    r"uint64|\[ns|time32|time64|duration|halffloat|extension<arrow|fixed_size_binary|(?<!not )null"
)
_PLAIN_PATH = re.compile(r"[\w\-./=%+@ ]+")  # Hadoop gives other characters a meaning


def _base_folder(dataset: Dataset) -> str | None:
    """The one folder directly above the partitions' folders, if Spark's reader can take the files."""
    if not dataset.is_regular or any(
        _FOREIGN_TYPE.search(str(field_type)) for each in dataset.shapes for field_type in each.fields.values()
    ):
        return None
    bases = set()
    for file in (each.file for each in dataset.footers):
        if not file.is_local or not _PLAIN_PATH.fullmatch(file.path) or is_hidden(os.path.basename(file.path)):
            return None
        base, *folders, _ = file.path.rsplit("/", len(dataset.partitions) + 1)
        if [folder.partition("=")[0] for folder in folders] != list(
            dataset.partitions
        ) or "" in file.partition.values():
            return None
        bases.add(base if dataset.partitions else "/")
    return bases.pop() if len(bases) == 1 else None


def _decoded(files: ParquetScan, srid: int, wkb: pa.Array) -> pa.Array:
    try:
        return as_stored(geometries(wkb, srid), types.GeometryType())
    except GeometryError as error:
        files.name_bad_geometry(error)
        raise


def _native_frame(dataset: Dataset, base: str, spark: Any, columns: Columns) -> Any:
    spatial = dataset.common_geometries or {}
    stored = spark_types.StructType()
    for field in dataset.schema:
        stored.add(field.name, spark_types.BinaryType() if field.name in spatial else to_spark(field.dataType))
    options = {"basePath": f"file://{base}"} if dataset.partitions else {"recursiveFileLookup": "true"}
    reader = spark.read.schema(stored).options(**options)
    frame = reader.parquet(*(f"file://{each.name}" for each in dataset.footers))
    values = {}
    for name, stated in spatial.items():
        wkb = frame["`" + name.replace("`", "``") + "`"]
        if stated.edges != "planar":
            values[name] = columns.call("ST_GeogFromWKB", [wkb, functions.lit(stated.srid)])
        else:
            work = OnExecutor(_decoded, ParquetScan(dataset, columns=[name]), stated.srid)
            values[name] = arrow_function(work, to_spark(types.GeometryType()))(wkb)
    return frame.withColumns(values) if values else frame


def parquet_frame(dataset: Dataset, engine: SparkEngine, columns: Columns) -> Any:
    if (base := _base_folder(dataset)) is None:
        frame = scan_frame(engine.spark, ParquetScan(dataset))
    else:
        frame = _native_frame(dataset, base, engine.spark, columns)

    def part(kept: np.ndarray, names: Collection[str]) -> SparkSource:
        """Spark's reader cannot be told which row groups to read."""
        if base is not None and kept.all():
            return whole
        source = engine.view(scan_frame(engine.spark, ParquetScan(dataset, kept, names)), dataset.label)
        source.rows, source.widths = whole.rows, whole.widths
        return source

    whole = engine.view(frame, dataset.label)
    (whole.rows, whole.widths), whole.is_measured = dataset.statistics, True
    whole.skippable, whole.is_opaque = Skippable(dataset, part), base is None
    if dataset.hidden:
        whole.hidden, frame = dataset.hidden, internals.with_hidden_columns(frame, dataset.hidden)
    engine.files.append((frame, whole))
    return frame
