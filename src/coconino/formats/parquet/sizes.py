"""What Parquet footers tell of a table's size."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from coconino.errors import AnalysisException

T = TypeVar("T")
_SAMPLED = 16


def spread(items: Sequence[T]) -> Sequence[T]:
    """A few of the items, evenly spaced."""
    return items[:: max(1, -(-len(items) // _SAMPLED))]


def footer_statistics(footers: Sequence[pq.FileMetaData]) -> tuple[int, dict[str, float]]:
    """The rows, and the mean bytes of each column in some of the row groups."""
    rows, sizes = 0, Counter[str]()
    for footer in footers:
        # From the schema, which was checked on opening. A chunk's own copy of its name may be damaged.
        names = [footer.schema.column(position).path.partition(".")[0] for position in range(footer.num_columns)]
        for group in map(footer.row_group, spread(range(footer.num_row_groups))):
            rows += group.num_rows
            for name, chunk in zip(names, map(group.column, range(group.num_columns))):
                text = chunk.total_uncompressed_size if chunk.physical_type == "BYTE_ARRAY" else 0
                sizes[name] += text + (4 if text else 8) * chunk.num_values
    return sum(each.num_rows for each in footers), {name: size / max(rows, 1) for name, size in sizes.items()}


def parquet_statistics(files: Sequence[str]) -> tuple[float, dict[str, float]]:
    """The same for local files, from the footers of some."""
    read, footers = spread(files), []
    for file in read:
        try:
            footers.append(pq.read_metadata(file))
        except (pa.ArrowException, OSError) as error:
            raise AnalysisException(f"Cannot read {file} as Parquet: {error}") from None
    rows, widths = footer_statistics(footers)
    return rows * sum(map(os.path.getsize, files)) / sum(map(os.path.getsize, read)), widths
