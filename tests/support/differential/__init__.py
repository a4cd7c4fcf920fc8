"""Compare the embedded engine with real Spark on generated expressions. `compare_with_spark.py` runs it."""
