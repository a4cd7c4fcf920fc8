"""Parquet read by PyArrow, for Spark's executors and for the files that DuckDB's own reader cannot take."""

import functools
import itertools
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coconino import types
from coconino.errors import ExecutionError, GeometryError
from coconino.formats import geoarrow
from coconino.formats.bad_records import DROPMALFORMED, REMEDY, BadRecords
from coconino.formats.file_scan import BadFile
from coconino.formats.nested import FieldPath, converted_at, owners, path_text, spatial_fields
from coconino.formats.parquet.dataset import Dataset
from coconino.formats.parquet.files import Footer, naming, open_parquet
from coconino.formats.python_rows import stored_type
from coconino.formats.scan import ParquetBackedScan, with_srid
from coconino.storage.files import File

_SPLIT_BYTES = 64 << 20
_BATCH_BYTES, _BATCH_ROWS = 16 << 20, 1 << 16
_SEARCH_SECONDS = 10


class Split(NamedTuple):
    """The row groups of one file that one task reads."""

    file: File
    groups: Sequence[int]
    starts: Sequence[int]  # the number in the file of each group's first row
    shape: tuple[int, int, int]  # by which a changed file is noticed
    encodings: dict[FieldPath, tuple[str, int]]  # and SRIDs, of the geometries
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


def _with_geometries(schema: types.StructType) -> list[str]:
    return [each.name for each in schema if types.has_spatial(each.dataType)]


def _row_name(first: int, row: int) -> str:
    return f"row {first + row + 1}"


def _geometries(values: pa.Array, field_path: FieldPath, split: Split, records: BadRecords) -> pa.Array:
    """The column with checked geometries at a place in it."""
    encoding, srid = split.encodings.get(field_path, ("wkb", 0))

    def converted(stored: pa.Array) -> pa.Array:
        wkb = getattr(stored, "storage", stored) if encoding == "wkb" else geoarrow.to_wkb(stored, encoding)
        rows = functools.cache(lambda: owners(values, field_path[1:]))
        own = BadRecords(records.mode, len(wkb), lambda at: f"{path_text(field_path)} of {records.name_of(rows()[at])}")
        result = own.geometries("st_geomfromwkb", wkb.cast(pa.large_binary()))
        if own.is_bad.any():
            records.is_bad[rows()[own.is_bad]] = True
        return with_srid(result, srid)

    return converted_at(values, field_path[1:], converted)


class ParquetScan(ParquetBackedScan):
    """A dataset's rows. Nothing is worked out until it is needed, since an engine mostly takes just the `dataset`."""

    is_measured = True

    def __init__(
        self, dataset: Dataset, kept: np.ndarray | None = None, columns: Collection[str] | None = None
    ) -> None:
        """`kept` marks the row groups to read."""
        self.dataset, self._kept, self._columns = dataset, kept, columns
        self._label, self._mode = dataset.label, dataset.mode
        self.rows, self.widths = dataset.statistics

    def __getstate__(self) -> dict[str, Any]:
        """The footers stay behind, so all that depends on them is worked out first."""
        derived = {"schema": self.schema, "splits": self.splits, "_whole_schema": self._whole_schema}
        return vars(self) | derived | {"dataset": None}

    @functools.cached_property
    def _whole_schema(self) -> types.StructType:
        return self.dataset.schema

    @functools.cached_property
    def schema(self) -> types.StructType:  # type: ignore[override]
        fields = [each for each in self._whole_schema if self._columns is None or each.name in self._columns]
        return types.StructType(fields or list(self._whole_schema)[-1:])

    @functools.cached_property
    def splits(self) -> list[Split]:  # type: ignore[override]
        dataset, splits = self.dataset, []
        for number, groups in dataset.chosen(self._kept):
            footer = dataset.footers[number]
            spatial = footer.spatial if dataset.as_geometry or types.has_spatial(dataset.schema) else {}
            encodings = {
                field_path: (each.encoding.lower(), dataset.srid(each)) for field_path, each in spatial.items()
            }
            partition = {name.lower(): values[number] for name, (_, values) in dataset.partitions.items()}
            shape = _shape(footer.metadata)
            starts = [0, *itertools.accumulate(footer.group_rows)]
            for bundle in _bundles(footer, groups):
                splits.append(Split(footer.file, bundle, [starts[n] for n in bundle], shape, encodings, partition))
        return splits

    def batches(self, split: Split, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        with naming(split.file, ExecutionError), open_parquet(split.file) as file:
            if _shape(file.metadata) != split.shape:
                raise ExecutionError(f"{split.file.path} has changed since it was opened. Read it again.")
            present = {name.lower(): name for name in file.schema_arrow.names if name.lower() not in split.partition}
            # A row that is dropped for one column must be dropped whichever columns a query reads.
            checked = _with_geometries(self._whole_schema) if self._mode == DROPMALFORMED else []
            read = list(dict.fromkeys([*columns, *checked]))
            fields = {each.name: each for each in self._whole_schema}
            stored = {name: present[name.lower()] for name in read if name.lower() in present}
            width = sum((self.widths or {}).get(name, 8) for name in read)
            rows = int(min(_BATCH_ROWS, _BATCH_BYTES // max(1, width) + 1))
            for group, first in zip(split.groups, split.starts):
                for batch in file.iter_batches(rows, [group], list(stored.values())):
                    records = BadRecords(self._mode, len(batch), functools.partial(_row_name, first))
                    values = {
                        name: self._column(split, batch, fields[name], stored.get(name), records) for name in read
                    }
                    kept = [records.kept(values[name]) for name in columns]
                    yield pa.record_batch(kept, list(columns)) if columns else batch.select([])[: records.rows_kept]
                    first += len(batch)

    def _column(
        self, split: Split, batch: pa.RecordBatch, field: types.StructField, stored: str | None, records: BadRecords
    ) -> pa.Array:
        wanted = stored_type(data_type := field.dataType)
        if stored is None:
            value = split.partition.get(field.name.lower())
            return pa.nulls(len(batch), wanted) if value is None else pa.repeat(value, len(batch)).cast(wanted)
        array = batch[stored]
        if isinstance(array.type, pa.UuidType) and data_type == types.StringType():
            return pa.array([each and str(each) for each in array.to_pylist()], wanted)
        if not isinstance(data_type, (types.GeometryType, types.GeographyType)):
            options = pc.CastOptions(wanted, allow_time_truncate=True)  # Spark's times end at microseconds
            array = pc.cast(getattr(array, "storage", array), options=options)
        try:
            for field_path, spatial in spatial_fields(data_type, (stored,)):
                array = (
                    _geometries(array, field_path, split, records) if spatial in ("geometry", "geography") else array
                )
        except BadFile as error:
            raise GeometryError(f"Cannot read {split.file.path}: {error}.") from None
        return array

    def name_bad_geometry(self, error: Exception) -> None:
        """If an engine's own reader has met a geometry that it cannot decode, raise an error that says where it is.

        Carrying each value's file and row through the query would slow down every scan, so the files are read again.
        """
        if not isinstance(error, GeometryError) or "ST_GeomFromWKB" not in str(error).replace("Geog", "Geom"):
            return
        deadline = time.monotonic() + _SEARCH_SECONDS
        for split in self.splits:
            for _ in self.batches(split, _with_geometries(self.schema)):
                if time.monotonic() > deadline:
                    raise GeometryError(f"{error}\n  It may be a value of {self._label}. {REMEDY}.") from None
