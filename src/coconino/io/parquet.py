"""Parquet."""

from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import DuckSource, parquet_scan, quote_name
from coconino.engines.parquet import parquet_statistics
from coconino.io.formats import Request
from coconino.io.paths import list_files
from coconino.planner.relations import Relation

OPTIONS = ()


def on_duckdb(request: Request, engine: DuckDBEngine) -> Relation:
    listed = list_files(request.paths, request.options)
    files = [file.path for file in listed]
    rows, widths = parquet_statistics(files)
    sql = parquet_scan(files, any(file.partition for file in listed))
    with engine.cursor() as cursor:
        scan = cursor.sql(f"FROM {sql}")
        names, kinds = scan.columns, scan.types
    if spatial := [quote_name(name) for name, kind in zip(names, kinds) if kind.id == "geometry"]:
        sql = f"(SELECT * REPLACE ({', '.join(f'ST_AsWKB({name}) AS {name}' for name in spatial)}) FROM {sql})"
    return DuckSource(request.label, names, rows, widths, True, sql).relation()
