"""Spark's rules for time zones, and for dates, timestamps and intervals as text, in plain Python.

Values are whole numbers, as inside Spark: days or microseconds since 1970, and months or microseconds for intervals.
Python's `datetime` could not hold the years before 1 or after 9999.
"""
