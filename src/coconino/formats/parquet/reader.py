"""Parquet and GeoParquet."""

from typing import TYPE_CHECKING, Any

from coconino.formats import bad_records
from coconino.formats.parquet.dataset import Dataset
from coconino.formats.registry import Request
from coconino.sql.relations import Relation
from coconino.storage.settings import STORAGE_OPTIONS

if TYPE_CHECKING:
    from coconino.engines.duckdb.engine import DuckDBEngine

OPTIONS = ("mergeSchema", bad_records.OPTION, *STORAGE_OPTIONS)


def on_duckdb(request: Request, engine: "DuckDBEngine") -> Relation:
    from coconino.engines.duckdb.parquet import parquet_relation

    return parquet_relation(Dataset(request.with_settings(engine.settings)), engine)


def on_spark(request: Request, session: Any) -> Any:
    from coconino.engines.spark.parquet import parquet_frame

    return parquet_frame(
        Dataset(request.with_settings(session.engine.spark.conf.getAll)), session.engine, session.columns
    )
