"""Spark's meaning in DuckDB's SQL.

Most differences depend on types, so each expression is written together with its Spark type. A function is a row in a
table of templates, or a small rule. One that has neither is refused.
"""

from coconino.sql.builtins import (  # noqa: F401  (importing them fills RULES)
    arithmetic,
    arrays,
    collections,
    conditions,
    lambdas,
    mathematics,
    patterns,
    randomness,
    rounding,
    strings,
)
from coconino.sql.builtins.times import date_formats, datetimes  # noqa: F401
