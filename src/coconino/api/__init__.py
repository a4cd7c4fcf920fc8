"""What users call: the session, DataFrames, readers and writers, and their counterparts on Spark."""
