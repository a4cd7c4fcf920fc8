"""Refuse syntax that parses, but to which we give no meaning."""

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.trees import without_numbers


class Unsupported(AnalysisException):
    """Syntax that the planner does not know, though Spark may well accept it."""


def unsupported(node: exp.Expr) -> AnalysisException:
    return Unsupported(f"This is not supported: {without_numbers(node.sql(SPARK))[:120].strip()}")


def refuse_others(node: exp.Expr, *known: str) -> None:
    """A clause that we do not know must not be dropped silently."""
    for key, value in node.args.items():
        if value and key not in known:
            first = value[0] if isinstance(value, list) else value
            raise unsupported(first if isinstance(first, exp.Expr) else node)
