"""Rows that either engine can read, as Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.catalog import FUNCTIONS
from coconino.catalog.evaluation import evaluate
from coconino.native.arrow import from_numpy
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


def geometries(wkb: pa.Array, srid: int) -> pa.Array:
    """WKB from a file as checked geometry values. With an SRID of 0, each keeps any that it has."""
    values = getattr(wkb, "storage", wkb).cast(pa.large_binary())
    values = evaluate(FUNCTIONS["st_geomfromwkb"].overloads[0], [values], len(values))
    if srid:
        values = evaluate(FUNCTIONS["st_setsrid"].overloads[0], [values, from_numpy(np.array([srid]))], len(values))
    return values
