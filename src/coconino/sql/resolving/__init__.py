"""Give each name in a parsed query its meaning, and check the query as Spark does."""
