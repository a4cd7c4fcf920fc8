"""`DataFrame.filter` directly on files that we read: it skips row groups as a filter in SQL does."""

from typing import Any

from pyspark.errors import AnalysisException as SparkAnalysisException
from pyspark.sql import functions
from sqlglot import exp

from coconino.api.spark.session import SpatialSession
from coconino.config.parameters import FILTER_PUSH_DOWN
from coconino.config.settings import SedonaConf
from coconino.engines.spark import internals
from coconino.engines.spark.execution import SparkExecution
from coconino.planner.scans.skipping import reading_by_conditions
from coconino.sql import facts
from coconino.sql.dialect.names import quoted
from coconino.sql.trees import column, outputs, select


def _column_name(node: exp.Expr, frame: Any) -> str | None:
    """The name, in lower case, of the DataFrame's column that the node stands for, if it stands for one."""
    if isinstance(node, exp.Column):
        return None if node.table else node.name.lower()
    if (held := facts.HELD_COLUMN.get(node)) is None:
        return None
    try:
        alone = frame.select(held.column)
        name = alone.columns[0]
        return name.lower() if name in frame.columns and alone.sameSemantics(frame.select(quoted(name))) else None
    except SparkAnalysisException:
        return None


def rows_to_filter(session: SpatialSession, frame: Any, condition: Any) -> Any:
    """The DataFrame, or one with the same columns that lacks only rows which the condition would drop."""
    source = next((source for known, source in list(session.engine.files) if known is frame), None)
    if source is None or source.skippable is None or frame.is_cached:
        return frame
    tree = exp.Paren(this=session.columns.lift(functions.expr(condition) if isinstance(condition, str) else condition))
    scan = source.relation().query
    names = dict(zip(map(str.lower, frame.columns), outputs(scan)))
    for node in list(tree.find_all(exp.Column, exp.Placeholder)):
        if (name := _column_name(node, frame)) in names:
            node.replace(column(names[name]))
        elif source.hidden:  # it may be a hidden column, which the rows that are kept would lack
            return frame
    leaf = select(outputs(scan), scan, where=[tree]).args["from_"].find(exp.Table)
    is_spatial = SedonaConf(session.engine.spark.conf)[FILTER_PUSH_DOWN]
    kept = reading_by_conditions(leaf, SparkExecution(session.engine).to_arrow, is_spatial).kept
    if kept.mean() > 0.5:  # every column of what is kept goes through Python
        return frame
    part: Any = source.skippable.read(kept, frame.columns)
    return internals.standing_for(frame, session.engine.spark.table(part.sql))
