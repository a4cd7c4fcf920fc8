"""A Scan as a DataFrame, whose splits the executors read."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_type

from coconino.engines.spark.shipping import OnExecutor
from coconino.engines.spark.types import to_spark
from coconino.formats.scan import Scan

_MOST_TASKS = 2000


def _read_splits(scan: Scan, numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    schema = pa.schema([(each.name, to_arrow_type(to_spark(each.dataType), timezone="UTC")) for each in scan.schema])
    for listed in numbers:
        for number in listed[0].to_pylist():
            for batch in scan.batches(scan.splits[number], schema.names):
                yield batch.cast(schema)


def scan_frame(spark: Any, scan: Scan) -> Any:
    work = OnExecutor(_read_splits, scan)
    count = len(scan.splits)

    def coconino(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return work(numbers)  # type: ignore[operator]

    # Spark sizes the result from the range, and would broadcast any file if that had only a row for each split.
    size = (scan.rows or 0) * sum((scan.widths or {}).values())
    step = max(1, int(size / (4 * (1 + len(scan.schema))) / max(count, 1)))
    numbers = spark.range(0, count * step, 1, min(max(count, 1), _MOST_TASKS))
    numbers = numbers.where(f"id % {step} = 0").selectExpr(f"id div {step}")
    return numbers.mapInArrow(coconino, to_spark(scan.schema))
