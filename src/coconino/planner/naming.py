"""The name that Spark gives a result column that has no alias."""

from sqlglot import exp

from coconino.catalog import FUNCTIONS
from coconino.planner.parsing import SPARK
from coconino.planner.trees import call_name

_OPERATORS: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.EQ: "=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "<=>",
    exp.And: "AND",
    exp.Or: "OR",
}
_GENERATED: dict[type, str] = {exp.Explode: "col", exp.ExplodeOuter: "col", exp.Subquery: "scalarsubquery()"}


def default_name(value: exp.Expr, sql: str) -> str:
    """`value` is as parsed from `sql`, before names are resolved."""
    while isinstance(value, exp.Paren):
        value = value.this
    if isinstance(value, exp.Cast) and isinstance(value.this, (exp.Column, exp.Cast)):
        return default_name(value.this, sql)
    if isinstance(value, (exp.Column, exp.Dot)):
        return value.name
    return _GENERATED.get(type(value)) or declared_name(value) or _text(value, sql)


def declared_name(value: exp.Expr) -> str | None:
    """The name that a generator of ours gives its column."""
    function = FUNCTIONS.get(call_name(value).lower())
    return function.column if function else None


def _text(node: exp.Expr, sql: str) -> str:
    if isinstance(node, exp.Paren):
        return _text(node.this, sql)
    if isinstance(node, (exp.Column, exp.Literal, exp.Identifier)):
        return node.name
    if isinstance(node, exp.Boolean):
        return str(node.this).lower()
    if isinstance(node, exp.Star):
        return "1"
    if isinstance(node, exp.Distinct):
        return f"DISTINCT {', '.join(_text(each, sql) for each in node.expressions)}"
    if isinstance(node, exp.NEQ):
        return f"(NOT ({_text(node.this, sql)} = {_text(node.expression, sql)}))"
    if type(node) in _OPERATORS:
        return f"({_text(node.this, sql)} {_OPERATORS[type(node)]} {_text(node.expression, sql)})"
    if isinstance(node, exp.Cast):
        return f"CAST({_text(node.this, sql)} AS {node.to.sql(SPARK)})"
    if isinstance(node, exp.Func) and (start := node.meta_get("start")) is not None:
        arguments = ", ".join(_text(each, sql) for each in node.iter_expressions())
        return f"{sql[start : node.meta['end'] + 1].lower()}({arguments})"
    return node.sql(SPARK)
