"""A format's files as a relation: through DuckDB's own readers where the scan allows, else as Arrow batches."""

import os
import weakref
from collections.abc import Sequence

from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.interrupts import Activity
from coconino.engines.duckdb.scans import scan_source
from coconino.engines.duckdb.sources import DuckSource
from coconino.formats.base import Request
from coconino.formats.scan import ParquetBackedScan, SqlScan
from coconino.sql.builtins.values import type_sql
from coconino.sql.dialect.parsing import parse
from coconino.sql.relations import Relation, sources_of
from coconino.sql.resolving.resolver import Resolver
from coconino.storage.paths import is_remote
from coconino.storage.versions import noting


def read(engine: DuckDBEngine, request: Request) -> Relation:
    with (
        noting() as file_versions,
        Activity(engine.activities) as activity,
    ):  # finding a schema may take a pass over all rows
        relation = activity.run(lambda: _relation(engine, _completed(engine, request)))
    for source in sources_of(relation.query):
        source.file_versions = file_versions
    return relation


def _completed(engine: DuckDBEngine, request: Request) -> Request:
    """The request with what a reader needs of the session."""
    if any(map(is_remote, request.paths)):
        request = request.with_settings(engine.settings)
    if request.schema is not None:  # only a declared column is read as a time in the session's zone
        with engine.cursor() as cursor:
            request = request._replace(time_zone=cursor.sql("SELECT current_setting('TimeZone')").fetchall()[0][0])
    return request._replace(scratch=engine.spill_folder)


def _relation(engine: DuckDBEngine, request: Request) -> Relation:
    scan = request.format.scan(request)
    if isinstance(scan, ParquetBackedScan):
        from coconino.engines.duckdb.parquet import parquet_relation  # it imports Arrow's Parquet

        return parquet_relation(scan.dataset, engine)
    if isinstance(scan, SqlScan):
        rows = _sql_source(scan, request, engine).relation()
    else:
        rows = scan_source(scan, request.label, engine).relation()
    if (projection := scan.projection()) is None:
        return rows
    sql = projection.sql("t")
    return Resolver(sql, _OneTable(rows)).query(parse(sql))


def _sql_source(scan: SqlScan, request: Request, engine: DuckDBEngine) -> DuckSource:
    data_types = [each.dataType for each in scan.schema]
    sql = scan.sql(scan.splits, request.scratch)
    source = DuckSource(
        request.label, scan.schema.names, scan.rows, scan.widths, scan.is_measured, sql, data_types=data_types
    )
    source.described = {each.name.lower(): engine.parse_type(type_sql(each.dataType)) for each in scan.schema}
    weakref.finalize(source, scan.remove_copies, os.getpid())
    return source


class _OneTable:
    """A catalog in which every name is the same relation."""

    def __init__(self, relation: Relation) -> None:
        self._relation = relation

    def table(self, name: Sequence[str]) -> Relation:
        return self._relation
