"""Let the driver learn the systems that a Column such as `ST_Transform("geometry", "crs")` takes from a DataFrame."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import Column

from coconino.engines.spark.columns import Columns
from coconino.engines.spark.crs_columns import learn_from_column
from coconino.errors import AnalysisException
from coconino.sql.resolving.crs_arguments import varying_systems


def _columns_in(value: Any) -> Iterator[Column]:
    if isinstance(value, Column):
        yield value
    elif isinstance(value, (list, tuple, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _columns_in(member)


def learn_from_arguments(columns: Columns, frame: Any, arguments: Any) -> None:
    for column in _columns_in(arguments):
        try:
            texts = varying_systems(columns.lift(column))
        except AnalysisException:  # SQL that only Spark can read has no call of ours
            continue
        for text in texts:
            learn_from_column(lambda: frame.select(columns.lower(columns.fused(text.copy()))))  # noqa: B023
