"""Spark's meaning in DuckDB's SQL.

Most differences depend on types, so each expression is written together with its Spark type. Each function is declared
once, beside its rule (see `declaration`). One that is not declared is refused.
"""

from coconino.sql.builtins import (  # noqa: F401  (importing them fills BUILTINS)
    aggregates,
    arithmetic,
    arrays,
    collections,
    conditions,
    generators,
    lambdas,
    mathematics,
    patterns,
    randomness,
    rounding,
    strings,
)
from coconino.sql.builtins.times import date_formats, datetimes  # noqa: F401
