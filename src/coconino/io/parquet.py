"""Parquet and GeoParquet."""

from typing import TYPE_CHECKING, Any

from coconino.io import bad_records
from coconino.io.formats import Request
from coconino.io.parquet_dataset import Dataset
from coconino.io.remote import STORAGE_OPTIONS, with_settings
from coconino.planner.relations import Relation

if TYPE_CHECKING:
    from coconino.engines.duckdb.engine import DuckDBEngine

OPTIONS = ("mergeSchema", bad_records.OPTION, *STORAGE_OPTIONS)


def on_duckdb(request: Request, engine: "DuckDBEngine") -> Relation:
    from coconino.engines.duckdb.parquet import parquet_relation

    return parquet_relation(Dataset(with_settings(request, engine.settings)), engine)


def on_spark(request: Request, session: Any) -> Any:
    from coconino.engines.spark.parquet import parquet_frame

    return parquet_frame(
        Dataset(with_settings(request, session.engine.spark.conf.getAll)), session.engine, session.columns
    )
