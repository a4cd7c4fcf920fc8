"""Parquet read by PyArrow, for Spark's executors and for the files that DuckDB's own reader cannot take."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coconino import types
from coconino.engines.duckdb.local import stored_type
from coconino.errors import ExecutionError, GeometryError
from coconino.io import geoarrow
from coconino.io.parquet_dataset import Dataset
from coconino.io.parquet_files import Footer, Stored, name_of, naming, open_parquet
from coconino.io.scan import Scan, geometries

_SPLIT_BYTES = 64 << 20
_BATCH_BYTES, _BATCH_ROWS = 16 << 20, 1 << 16


class Split(NamedTuple):
    file: Stored
    groups: Sequence[int]
    shape: tuple[int, int, int]  # by which a changed file is noticed
    encodings: dict[str, tuple[str, int]]  # and SRIDs, of the geometry columns
    partition: dict[str, Any]


def _shape(metadata: Any) -> tuple[int, int, int]:
    return metadata.num_rows, metadata.num_row_groups, metadata.serialized_size


def _bundles(footer: Footer, groups: Sequence[int] | None) -> Iterator[list[int]]:
    bundle, size = [], 0
    for number in range(footer.metadata.num_row_groups) if groups is None else groups:
        bundle.append(number)
        if (size := size + footer.metadata.row_group(number).total_byte_size) >= _SPLIT_BYTES:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


class ParquetScan(Scan):
    def __init__(
        self, dataset: Dataset, kept: np.ndarray | None = None, columns: Collection[str] | None = None
    ) -> None:
        """`kept` marks the row groups to read."""
        fields = [each for each in dataset.schema if columns is None or each.name in columns]
        self.schema = types.StructType(fields or list(dataset.schema)[-1:])
        (self.rows, self.widths), self.is_measured = dataset.statistics(), True
        self.splits = []
        for number, groups in dataset.chosen(kept):
            footer = dataset.footers[number]
            spatial = footer.geometries if dataset.as_geometry or types.has_spatial(self.schema) else {}
            encodings = {name: (each.encoding.lower(), each.srid) for name, each in spatial.items()}
            partition = {name.lower(): values[number] for name, (_, values) in dataset.partitions.items()}
            shape = _shape(footer.metadata)
            self.splits += [Split(footer.file, each, shape, encodings, partition) for each in _bundles(footer, groups)]

    def batches(self, split: Split, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with naming(split.file, ExecutionError), open_parquet(split.file) as file:
            if _shape(file.metadata) != split.shape:
                raise ExecutionError(f"{name_of(split.file)} has changed since it was opened. Read it again.")
            present = {name.lower(): name for name in file.schema_arrow.names if name.lower() not in split.partition}
            stored = {name: present[name.lower()] for name in columns if name.lower() in present}
            width = sum((self.widths or {}).get(name, 8) for name in columns)
            rows = int(min(_BATCH_ROWS, _BATCH_BYTES // max(1, width) + 1))
            for group in split.groups:
                for batch in file.iter_batches(rows, [group], list(stored.values())):
                    values = [self._column(split, batch, name, stored.get(name)) for name in columns]
                    yield pa.RecordBatch.from_arrays(values, columns) if columns else batch

    def _column(self, split: Split, batch: pa.RecordBatch, name: str, stored: str | None) -> pa.Array:
        wanted = stored_type(kind := self.schema[name].dataType)
        if stored is None:
            value = split.partition.get(name.lower())
            return pa.nulls(len(batch), wanted) if value is None else pa.repeat(value, len(batch)).cast(wanted)
        array = batch[stored]
        if isinstance(array.type, pa.UuidType) and kind == types.StringType():
            return pa.array([each and str(each) for each in array.to_pylist()], wanted)
        if not isinstance(kind, (types.GeometryType, types.GeographyType)):
            options = pc.CastOptions(wanted, allow_time_truncate=True)  # Spark's times end at microseconds
            return pc.cast(getattr(array, "storage", array), options=options)
        encoding, srid = split.encodings.get(stored, ("wkb", 0))
        try:
            return geometries(array if encoding == "wkb" else geoarrow.to_wkb(array, encoding), srid)
        except GeometryError as error:
            raise GeometryError(f"The column {stored} of {name_of(split.file)}: {error}") from None
