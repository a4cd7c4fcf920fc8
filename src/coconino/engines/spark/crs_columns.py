"""Let the driver learn the systems that a column names, as in `ST_Transform(geometry, crs)`, before a query runs.

An executor that derived an SRID on its own could tell neither the driver nor the other executors what it stands for.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException
from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.planner.settings import crs_options
from coconino.sql.resolving.crs_arguments import learn_definitions, varying_systems
from coconino.sql.trees import aliased, fresh, outputs, references, select, sources

MOST_SYSTEMS = 200  # each takes some 50 ms to identify, and then travels with every UDF


def learn_from_column(frame: Callable[[], Any]) -> None:
    """Learn the systems that a DataFrame of one column names. If it fails, they stay unknown until they are needed."""
    with suppress(PySparkException):
        distinct = frame().distinct()
        if len(rows := distinct.limit(MOST_SYSTEMS + 1).collect()) <= MOST_SYSTEMS:
            learn_definitions((row[0] for row in rows), crs_options(SedonaConf(distinct.sparkSession.conf)).provider)


def learn_from_query(query: exp.Select, to_frame: Callable[[exp.Select], Any], learned: set[exp.Expr]) -> None:
    """Look up the systems that a query's CRS arguments name, so that executors know them.

    `learned` has the CRS arguments whose values have been looked up in this run, and gets the query's.
    """
    for text in reversed(varying_systems(query)):  # the innermost first
        if text not in learned:
            learned.add(text.copy())
            if (values := _values_of(text)) is not None:
                learn_from_column(lambda: to_frame(values))


def _values_of(text: exp.Expr) -> exp.Select | None:
    """A query for at least the values that the text takes. If it can, it reads just the input that has them."""
    value = aliased(text.copy(), fresh("crs"))
    used = references(text)
    holder = text.parent_select
    if not used:
        return exp.Select(expressions=[value])
    if holder is None or not sources(holder):
        return None
    for source in sources(holder):
        if used <= set(outputs(source)):
            return select([value], source.copy())
    values = select([value], sources(holder)[0].copy())
    for clause in ("joins", "laterals"):
        values.set(clause, [each.copy() for each in holder.args.get(clause) or ()])
    return values
