"""Spark's tables and DataFrames as the planner's sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from coconino.engines.spark import internals
from coconino.engines.spark.types import from_spark, learn_definitions
from coconino.formats.parquet.sizes import parquet_statistics
from coconino.sql.relations import Relation, Source
from coconino.sql.resolving.hidden import hiding
from coconino.types import BinaryType, SpatialType

_UNKNOWN_FROM = 1 << 50  # Spark multiplies sizes in joins, and says 8 EiB when it has no idea
_GUESSED_WIDTH = 48.0
# In the text of a plan: what depends on the order of rows or on chance, and tables whose changes no file shows.
_VARYING = re.compile(
    r"\b(?:GlobalLimit|Offset|Sample|RowFrame)\b|\b(?:first|last|any_value|collect_list|collect_set|max_by|min_by|mode"
    r"|listagg|rand|randn|uuid|shuffle|monotonically_increasing_id|spark_partition_id)\("
)
_EXTERNAL = re.compile(r"\b(?:HiveTableRelation|JDBCRelation|RelationV2)\b")


@dataclass(eq=False)
class SparkSource(Source):
    """A `Source` that Spark's SQL can name."""

    sql: str = ""  # what stands in FROM
    hinted: bool = False
    is_opaque: bool = False  # whether Spark would read all of it, whatever a query needs
    hidden: Sequence[str] = ()  # the columns that a star leaves out

    def relation(self) -> Relation:
        return hiding(super().relation(), self.hidden)


def source_of(frame: Any, label: str, sql: str) -> SparkSource:
    learn_definitions(frame.schema)
    return SparkSource(label, frame.columns, sql=sql, data_types=[from_spark(field.dataType) for field in frame.schema])


def may_vary(frame: Any, optimised: str | None = None) -> bool:
    """Whether Spark may give different rows when it computes a DataFrame twice. `optimised` is the text of its plan."""
    plan = "\n".join(_costed_plan(frame)) if optimised is None else optimised
    is_cached = plan.startswith("InMemoryRelation")
    return not is_cached and (bool(_VARYING.search(plan)) or not internals.is_deterministic(frame))


def version_of(frame: Any) -> object:
    """A value that changes when rows are written to a table that the DataFrame reads, or may have been."""
    if _EXTERNAL.search(internals.explanation(frame, "extended")):
        return object()
    return sorted(frame.select("*").inputFiles())  # on Connect, a DataFrame remembers its first answer


def _costed_plan(frame: Any) -> list[str]:
    return internals.explanation(frame, "cost").partition("== Physical")[0].strip().splitlines()[1:]


def measure(source: SparkSource, frame: Any) -> None:
    """Fill in what Spark's plans, and for plain local Parquet the footers, tell of a source's size."""
    analysed = internals.explanation(frame, "extended").partition("== Optimized")[0]
    source.hinted = "strategy=broadcast" in analysed and not re.search(r"\bJoin\b", analysed)
    costs = _costed_plan(frame)
    source.may_vary = may_vary(frame, "\n".join(costs))
    if len(costs) == 1 and re.match(r"Relation .* parquet,", costs[0]):
        files = [urlsplit(file) for file in frame.inputFiles()]
        if files and internals.shares_files(frame) and all(file.scheme == "file" for file in files):
            source.rows, source.widths = parquet_statistics([url2pathname(file.path) for file in files])
            source.is_measured = True
            return
    source.widths = {
        name: _GUESSED_WIDTH if isinstance(data_type, (SpatialType, BinaryType)) else 8.0
        for name, data_type in zip(source.columns, source.data_types)
    }
    if found := re.search(r"sizeInBytes=([\d.E+]+) ([KMGTPE]?)", "".join(costs[:1])):
        amount, prefix = found.groups()
        size = float(amount) * 1024 ** ["", *"KMGTPE"].index(prefix)
        source.rows = size / max(1, sum(source.widths.values())) if size < _UNKNOWN_FROM else None
