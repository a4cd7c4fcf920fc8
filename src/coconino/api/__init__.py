"""What users call: the session, DataFrames, and the executor behind their actions."""
