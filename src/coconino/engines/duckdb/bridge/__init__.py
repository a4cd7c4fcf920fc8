"""Our functions inside DuckDB, through its C API."""
