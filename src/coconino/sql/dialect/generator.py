"""Write a tree as Spark SQL with the meaning that it has, and none of sqlglot's translations."""

from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.generator import Generator as BaseGenerator
from sqlglot.generators.spark import SparkGenerator

from coconino.errors import AnalysisException
from coconino.sql import facts
from coconino.sql.builtin_calls import PLAIN_CALLS, spelled

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'"})
_UNTRANSLATED = {exp.Select, exp.From, exp.Table, exp.Pivot, exp.With, exp.Cast, exp.TryCast, exp.Trim}


def string_sql(text: str) -> str:
    """A string literal. A `${` is split between two strings in a row, so that it is not taken for a variable."""
    return "'" + text.translate(_ESCAPES).replace("${", "$' '{") + "'"


def _call_sql(self: "Generator", node: exp.Expr) -> str:
    name, arguments = spelled(node)
    return self.func(name, *arguments)


class Generator(SparkGenerator):
    TYPE_MAPPING: ClassVar = {**SparkGenerator.TYPE_MAPPING, exp.DType.TIME: "TIME", exp.DType.NULL: "VOID"}
    TABLESAMPLE_SEED_KEYWORD = "REPEATABLE"
    TYPE_PARAM_SETTINGS: ClassVar = {}
    TRANSFORMS: ClassVar[dict[Any, Any]] = {
        **{
            node_class: write
            for node_class, write in SparkGenerator.TRANSFORMS.items()
            if node_class not in _UNTRANSLATED
        },
        **dict.fromkeys((*PLAIN_CALLS, exp.AnonymousAggFunc), _call_sql),
        exp.Exists: lambda self, node: _call_sql(self, node) if node.expression else self.exists_sql(node),
        exp.Extract: lambda self, node: f"EXTRACT({self.sql(node, 'this')} FROM {self.sql(node, 'expression')})",
        exp.Bracket: lambda self, node: f"{self.sql(node, 'this')}[{self.expressions(node, flat=True)}]",
        exp.JSONExtract: lambda self, node: f"{self.sql(node, 'this')}:{self.sql(node, 'expression')}",
        exp.DataType: BaseGenerator.datatype_sql,
        exp.WithinGroup: BaseGenerator.withingroup_sql,
    }

    def unsupported(self, message: str) -> None:
        """Refuse what sqlglot would only log, and leave out."""
        raise AnalysisException(f"This cannot be written as Spark SQL: {message}.")

    def literal_sql(self, expression: exp.Literal) -> str:
        """A string with escapes stays as the user wrote it, since a setting decides how Spark reads them."""
        if not expression.is_string:
            return expression.name
        written = facts.WRITTEN.get(expression)
        return written if written and "${" not in written else string_sql(expression.name)

    def cast_sql(self, expression: exp.Cast, safe_prefix: str | None = None) -> str:
        if facts.LITERAL.get(expression):
            return facts.WRITTEN.get(expression) or f"{self.sql(expression, 'to')} {self.sql(expression, 'this')}"
        if name := facts.NAME.get(expression):
            return self.func(name, expression.this)
        return BaseGenerator.cast_sql(self, expression, safe_prefix)

    def trim_sql(self, expression: exp.Trim) -> str:
        parts = [self.sql(expression, "position") or "BOTH", self.sql(expression, "expression")]
        return f"TRIM({' '.join(filter(None, parts))} FROM {self.sql(expression, 'this')})"

    def anonymous_sql(self, expression: exp.Anonymous) -> str:
        name = expression.this
        if isinstance(name, str) and not name.isidentifier():
            return self.func(self.sql(exp.Identifier(this=name, quoted=True)), *expression.expressions, normalize=False)
        return super().anonymous_sql(expression)
