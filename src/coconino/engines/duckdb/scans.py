"""A Scan as a source, which DuckDB streams afresh wherever a query reads it."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from coconino import errors, types
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import DuckSource, restored, share_rows, temporary_name
from coconino.formats.prefetch import read_ahead
from coconino.formats.python_rows import stored_type
from coconino.formats.scan import Scan
from coconino.native.arrow import batch_reader
from coconino.native.stopping import check_cancelled
from coconino.sql.builtins.values import type_sql

_NO_COLUMN = types.StructField("nothing", types.BooleanType())  # DuckDB cannot count the rows of no columns
# DuckDB hands these back as it got them. It would rename the members of a list, and change a timestamp's zone.
_UNCHANGED = (
    *(types.BooleanType, types.NumericType, types.StringType, types.BinaryType, types.GeometryType),
    *(types.DateType, types.TimestampNTZType),
)


class _Stream:
    def __init__(self, scan: Scan, fields: list[types.StructField], threads: int, most_rows: int) -> None:
        self._scan = scan
        self._names = [each.name for each in fields]
        self._threads = threads
        self._most_rows = most_rows
        self._schema = pa.schema([(each.name, stored_type(each.dataType)) for each in fields or [_NO_COLUMN]])

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.reader().__arrow_c_stream__()

    def reader(self) -> pa.RecordBatchReader:
        return batch_reader(self._schema, self._batches())

    def _split(self, split: Any) -> Iterator[pa.RecordBatch]:
        for batch in self._scan.batches(split, self._names):
            check_cancelled()
            columns = batch.columns or [pa.nulls(len(batch))]
            whole = pa.RecordBatch.from_arrays(columns, self._schema.names).cast(self._schema)
            yield from (whole.slice(start, self._most_rows) for start in range(0, len(whole), self._most_rows))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from read_ahead(self._split, self._scan.splits, self._threads)
        except Exception as error:
            raise OSError(errors.encode(error)) from None


@dataclass(eq=False)
class ScanSource(DuckSource):
    rows_from: Scan = field(kw_only=True)
    engine: DuckDBEngine = field(kw_only=True)
    most_rows: int = field(default=sys.maxsize, kw_only=True)  # in a batch
    needs_pruning = True
    _narrowed: dict[tuple[str, ...], DuckSource] = field(default_factory=dict, init=False)

    def _fields(self, columns: Collection[str]) -> list[types.StructField]:
        return [each for each in self.rows_from.schema if each.name in columns]

    def narrowed(self, columns: Collection[str]) -> DuckSource:
        fields = self._fields(columns)
        if (names := tuple(each.name for each in fields)) not in self._narrowed:
            duckdb_types = [type_sql(each.dataType) if types.has_spatial(each.dataType) else None for each in fields]
            name = temporary_name()
            stream = _Stream(self.rows_from, fields, self.engine.threads, self.most_rows)
            sql = f"(SELECT {restored(names, duckdb_types)} FROM {name})" if names else name
            source = DuckSource(self.label, names, sql=sql, arrow=(name, stream))
            if _are_unchanged(fields):
                source.described = {
                    each.name.lower(): self.engine.parse_type(type_sql(each.dataType)) for each in fields
                }
            self._narrowed[names] = source
        return self._narrowed[names]

    def in_shares(self, threads: int) -> DuckSource:
        return replace(self, most_rows=share_rows(self.rows or 0, threads))

    def as_arrow(self, columns: Sequence[str]) -> pa.RecordBatchReader | None:
        fields = self._fields(columns)
        stream = _Stream(self.rows_from, fields, self.engine.threads, self.most_rows)
        return stream.reader() if _are_unchanged(fields) else None


def _are_unchanged(fields: Sequence[types.StructField]) -> bool:
    return all(isinstance(each.dataType, _UNCHANGED) for each in fields)


def scan_source(scan: Scan, label: str, engine: DuckDBEngine) -> DuckSource:
    data_types = [each.dataType for each in scan.schema]
    return ScanSource(
        label,
        scan.schema.names,
        scan.rows,
        scan.widths,
        scan.is_measured,
        data_types=data_types,
        rows_from=scan,
        engine=engine,
    )
