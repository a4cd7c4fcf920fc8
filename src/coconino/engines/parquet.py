"""What Parquet footers tell of a table's size."""

import os
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from coconino.errors import AnalysisException

_FOOTERS_READ = 16


def parquet_statistics(files: Sequence[str]) -> tuple[float, dict[str, float]]:
    """The rows, and the mean bytes of each column, from some footers spread over the files."""
    read, rows = files[:: -(-len(files) // _FOOTERS_READ)], 0
    sizes: Counter[str] = Counter()
    for file in read:
        try:
            footer = pq.read_metadata(file)
        except (pa.ArrowException, OSError) as error:
            raise AnalysisException(f"Cannot read {file} as Parquet: {error}") from None
        rows += footer.num_rows
        for group in map(footer.row_group, range(footer.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                text = chunk.total_uncompressed_size if chunk.physical_type == "BYTE_ARRAY" else 0
                sizes[chunk.path_in_schema.partition(".")[0]] += text + (4 if text else 8) * chunk.num_values
    share = sum(map(os.path.getsize, read)) / sum(map(os.path.getsize, files))
    return rows / share, {name: size / max(rows, 1) for name, size in sizes.items()}
