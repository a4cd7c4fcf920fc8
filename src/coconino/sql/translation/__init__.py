"""Write a resolved tree as DuckDB's SQL with Spark's meaning, applying the rule of each built-in."""
