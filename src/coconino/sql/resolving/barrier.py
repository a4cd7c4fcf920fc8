"""`barrier(condition, name, value, ...)`: a condition that is applied where it is written, after any KNN search.

Its little language is never NULL: NULL equals NULL, and is otherwise only unequal to things.
"""

from sqlglot import exp

from coconino.errors import AnalysisException, ParseException
from coconino.sql.dialect.parsing import parse
from coconino.sql.trees import BARRIER, call, grouped, unwrapped


def barrier_condition(arguments: list[exp.Expr]) -> exp.Expr:
    if len(arguments) % 2 == 0 or not all(each.is_string for each in (arguments[0], *arguments[1::2])):
        raise AnalysisException("barrier takes a condition as a string literal, then pairs of a name and a value.")
    values = {name.name: value for name, value in zip(arguments[1::2], arguments[2::2])}
    try:
        return call(BARRIER, _condition(parse(arguments[0].name), values))
    except ParseException as error:
        raise AnalysisException(f"barrier cannot read its condition. {error}") from None


def _condition(node: exp.Expr, values: dict[str, exp.Expr]) -> exp.Expr:
    node = unwrapped(node)
    if isinstance(node, (exp.And, exp.Or)):
        return grouped(type(node)(this=_condition(node.this, values), expression=_condition(node.expression, values)))
    if isinstance(node, exp.Not):
        return grouped(exp.Not(this=_condition(node.this, values)))
    if not isinstance(node, (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE)):
        return exp.Coalesce(this=_operand(node, values), expressions=[exp.false()])
    left, right = _operand(node.this, values), _operand(node.expression, values)
    equal = grouped(exp.NullSafeEQ(this=left.copy(), expression=right.copy()))
    if isinstance(node, (exp.EQ, exp.NEQ)):
        return equal if isinstance(node, exp.EQ) else grouped(exp.Not(this=equal))
    with_null = equal if isinstance(node, (exp.LTE, exp.GTE)) else exp.false()
    return exp.Coalesce(this=type(node)(this=left, expression=right), expressions=[with_null])


def _operand(node: exp.Expr, values: dict[str, exp.Expr]) -> exp.Expr:
    node = unwrapped(node)
    if isinstance(node, exp.Column) and not node.table:
        if node.name not in values:
            raise AnalysisException(f"barrier's condition uses '{node.name}', which is not among its named values.")
        return grouped(values[node.name].copy())
    if isinstance(node, (exp.Literal, exp.Boolean, exp.Null)) or node.is_number:
        return node
    raise AnalysisException(f"barrier's condition can only compare names and constants, not {node.sql()}.")
