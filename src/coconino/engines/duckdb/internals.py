"""All use of private methods of DuckDB's Python client.

Both do what `cursor.sql(...)` does, which would be their replacement. That makes a relation, which is parsed and bound
once when it is made and again when it runs, and so doubles the fixed cost of a small query.
"""

from typing import Any, Literal

import duckdb


def bind(cursor: duckdb.DuckDBPyConnection, sql: str) -> tuple[list[str], list[Any]]:
    """Check a query without running it, and return the names and DuckDB's types of its columns."""
    names, types = cursor._bind(sql)[:2]
    return names, types


def submit(cursor: duckdb.DuckDBPyConnection, sql: str, form: Literal["arrow", "stream"], batch_rows: int) -> Any:
    """Start a query. The result has `description`, `close`, and `arrow_table` or, for a stream, `arrow_reader`."""
    return cursor._submit(sql, None, form, batch_rows)
