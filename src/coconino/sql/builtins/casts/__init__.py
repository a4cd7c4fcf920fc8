"""Spark's casts, explicit and implicit."""
