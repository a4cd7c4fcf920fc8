"""Rows that either engine can read, as Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coconino.formats.python_rows import stored_type
from coconino.native.arrow import from_numpy
from coconino.spatial import FUNCTIONS
from coconino.spatial.evaluation import evaluate
from coconino.types import StructType


class Projection(NamedTuple):
    """A select list and a condition in Spark SQL, which the engine applies to a scan's rows."""

    values: Sequence[str]
    condition: str | None = None

    def sql(self, table: str) -> str:
        where = f" WHERE {self.condition}" if self.condition else ""
        return f"SELECT {', '.join(self.values)} FROM {table}{where}"


class Scan(ABC):
    """The rows of some files. A scan is pickled for Spark's executors, so it holds no open file.

    Any engine can read `batches`. The two subclasses below tell an engine that it may have a faster way.
    """

    schema: StructType  # no two names differ only in case
    splits: Sequence[Any]  # parts that can be read apart, in the order of their rows
    rows: float | None = None
    is_measured: bool = False  # whether `rows` was counted, not guessed
    widths: Mapping[str, float] | None = None  # mean bytes in a value, by column

    @abstractmethod
    def batches(self, split: Any, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Those columns, of which there may be none, in types that can be cast to the schema's.

        Geometries come from `geometries`.
        """

    def projection(self) -> Projection | None:
        """What the engine must still compute from these rows. It can then push filters below that."""
        return None

    def conformed(self, arrays: Sequence[pa.Array], columns: Sequence[str], rows: int) -> pa.RecordBatch:
        """A batch in the schema's types. A value that does not fit is an error."""
        if not columns:
            return pa.RecordBatch.from_arrays([pa.nulls(rows)], ["rows"]).select([])
        data_types = {each.name: stored_type(each.dataType) for each in self.schema}
        return pa.RecordBatch.from_arrays(
            [array.cast(data_types[name]) for array, name in zip(arrays, columns)], columns
        )


class SqlScan(Scan):
    """Rows that DuckDB's own table functions can read."""

    @abstractmethod
    def sql(self, splits: Sequence[Any], scratch: str) -> str:
        """A subquery, in DuckDB's SQL, for some splits. It may read copies of files that it makes in `scratch`."""

    @abstractmethod
    def remove_copies(self, process: int) -> None:
        """Remove what `sql` has made, if this is the process with that id and not a fork of it."""


class ParquetBackedScan(Scan):
    """Rows of Parquet files, for which an engine may use its own reader and skip row groups."""

    dataset: Any  # a `parquet.dataset.Dataset`; only the process that made the scan has it


def geometries(wkb: pa.Array, srid: int) -> pa.Array:
    """WKB from a file as checked geometry values. With an SRID of 0, each keeps any that it has."""
    values = getattr(wkb, "storage", wkb).cast(pa.large_binary())
    return with_srid(evaluate(FUNCTIONS["st_geomfromwkb"].overloads[0], [values], len(values)), srid)


def with_srid(values: pa.Array, srid: int) -> pa.Array:
    if not srid:
        return values
    return evaluate(FUNCTIONS["st_setsrid"].overloads[0], [values, from_numpy(np.array([srid]))], len(values))
