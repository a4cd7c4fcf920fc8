"""DuckDB has one type for all intervals, so a copy of a query's rows must be told what Spark's types were."""

from sqlglot import exp

from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.sources import DuckSource
from coconino.planner.trees import outputs


def scan_of_copy(engine: DuckDBEngine, copy: DuckSource, query: exp.Select) -> exp.Select:
    """A scan of a source that holds some of the query's columns, under the same names."""
    stored = engine.result_types(copy.scan(copy.columns))
    if names := {name for name, kind in zip(copy.columns, stored) if "interval" in kind.simpleString()}:
        known = dict(zip(copy.columns, copy.kinds))
        known |= {name: kind for name, kind in zip(outputs(query), engine.result_types(query)) if name in names}
        copy.kinds = [known.get(name) for name in copy.columns]
    return copy.scan(copy.columns)
