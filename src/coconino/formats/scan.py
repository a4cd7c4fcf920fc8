"""Rows that either engine can read, as Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.formats.python_rows import stored_type
from coconino.native.arrow import from_numpy
from coconino.spatial import FUNCTIONS
from coconino.spatial.evaluation import evaluate
from coconino.types import StructType


class Scan(ABC):
    """It is pickled for Spark's executors, so it holds no open file."""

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

    def conformed(self, arrays: Sequence[pa.Array], columns: Sequence[str], rows: int) -> pa.RecordBatch:
        """A batch in the schema's types. A value that does not fit is an error."""
        if not columns:
            return pa.RecordBatch.from_arrays([pa.nulls(rows)], ["rows"]).select([])
        kinds = {each.name: stored_type(each.dataType) for each in self.schema}
        return pa.RecordBatch.from_arrays([array.cast(kinds[name]) for array, name in zip(arrays, columns)], columns)


def geometries(wkb: pa.Array, srid: int) -> pa.Array:
    """WKB from a file as checked geometry values. With an SRID of 0, each keeps any that it has."""
    values = getattr(wkb, "storage", wkb).cast(pa.large_binary())
    return with_srid(evaluate(FUNCTIONS["st_geomfromwkb"].overloads[0], [values], len(values)), srid)


def with_srid(values: pa.Array, srid: int) -> pa.Array:
    if not srid:
        return values
    return evaluate(FUNCTIONS["st_setsrid"].overloads[0], [values, from_numpy(np.array([srid]))], len(values))
