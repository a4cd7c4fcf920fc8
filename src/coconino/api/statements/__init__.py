"""The SQL statements that are not queries: settings, EXPLAIN, and those that make and change views and tables."""
