"""Spark's functions and operators of dates, timestamps and intervals."""
