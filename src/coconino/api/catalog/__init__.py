"""What the names in an embedded session's SQL mean: its views, tables, Python UDFs and spatial types."""
