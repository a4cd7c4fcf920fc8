"""The immutable tree inside a `Column`, and the syntax nodes that it stands for.

A sqlglot node has one parent and is changed in place when it is resolved, so two Columns cannot share one. A `Term`
only says how to make its node from those of its operands. Terms are shared freely, which makes an operator cost the
same however large its operands are, and `tree_of` makes new nodes for each use.

Each builder below gives the nodes that the parser gives for the same SQL, with a `Paren` wherever that needs brackets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlglot import exp

from coconino.errors import ParseException
from coconino.sql import facts
from coconino.sql.builtin_calls import call_node
from coconino.sql.dialect.limits import MAX_NESTING
from coconino.sql.dialect.parsing import name_fields
from coconino.sql.resolving.resolver import ordinal
from coconino.sql.trees import identifier, is_null

# How tightly a node binds its operands, from the loosest.
_ANY, _OR, _AND, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(7)
_PRECEDENCE: dict[type[exp.Expr], int] = {
    exp.Or: _OR,
    exp.And: _AND,
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.LT, exp.LTE, exp.GT, exp.GTE), _COMPARISON),
    **dict.fromkeys((exp.Add, exp.Sub), _SUM),
    **dict.fromkeys((exp.Mul, exp.Div, exp.Mod), _PRODUCT),
    **dict.fromkeys((exp.Column, exp.Identifier, exp.Dot, exp.Bracket, exp.Paren, exp.Star), _ATOM),
    **dict.fromkeys((exp.Literal, exp.HexString, exp.Boolean, exp.Null, exp.Interval), _ATOM),
}
_PARSER_FLAGS: dict[type[exp.Expr], dict[str, bool]] = {
    exp.Div: {"typed": False, "safe": True},
    exp.Mod: {"safe": True},
}
_NAME_PARTS = ("this", "table", "db", "catalog")  # the keys of an `exp.Column`, from its last part to its first
_CALL_MODIFIERS = (exp.IgnoreNulls, exp.RespectNulls, exp.Filter, exp.WithinGroup)


class Origin(NamedTuple):
    """The column that `frame["name"]` was taken from."""

    frame: int  # the number of the frame's `Lineage`
    unique: str
    name: str


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Term:
    """A node of a Column's tree: how to build a sqlglot node, and from what.

    `build` is called with the parts. A Term or an Origin among them comes as a new node, and others as they are.
    """

    build: Callable[..., exp.Expr]
    parts: tuple[Any, ...] = ()


Locate = Callable[[Origin], exp.Expr]  # gives the node that an origin means in some DataFrame


def by_name(origin: Origin) -> exp.Expr:
    return path([origin.name])


def tree_of(root: Term, locate: Locate = by_name) -> exp.Expr:
    """New nodes for a term. A chain of `|` may be thousands long, so this does not recurse."""
    ordered: list[Any] = []  # each term comes before its parts, and its last part first
    pending: list[Any] = [root]
    while pending:
        ordered.append(item := pending.pop())
        if isinstance(item, Term):
            pending += item.parts
    built: list[Any] = []
    for item in reversed(ordered):
        if isinstance(item, Term):
            start = len(built) - len(item.parts)
            built[start:] = [item.build(*built[start:])]
        else:
            built.append(locate(item) if isinstance(item, Origin) else item)
    if len(ordered) > MAX_NESTING:
        _check_nesting(built[0])
    return built[0]


def _check_nesting(root: exp.Expr) -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if _is_call(node) or isinstance(node, (exp.Paren, exp.Bracket, exp.Case)):
            depth += 1
        if depth > MAX_NESTING:
            raise ParseException(
                f"Brackets and CASE are nested more than {MAX_NESTING} deep. Name inner parts with withColumn."
            )
        pending += [(child, depth) for child in node.iter_expressions()]


def _is_call(node: exp.Expr) -> bool:
    """Whether the node is written `name(...)`. To sqlglot, AND, RLIKE, CASE and a WHEN branch are functions too."""
    is_branch = isinstance(node.parent, exp.Case) and node.arg_key == "ifs"
    return isinstance(node, exp.Func) and not isinstance(node, (exp.Binary, exp.Case)) and not is_branch


def operand(node: exp.Expr, precedence: int = _ATOM) -> exp.Expr:
    """The node, in brackets unless it binds at least this tightly."""
    own = _PRECEDENCE.get(type(node), _ATOM if _is_call(node) else _ANY)
    return node if own >= precedence else exp.Paren(this=node)


# Leaves


def copied(node: exp.Expr) -> exp.Expr:
    return node.copy()


def located(node: exp.Expr) -> exp.Expr:
    """The builder of a term whose one part is an Origin."""
    return node


def path(names: Sequence[str]) -> exp.Expr:
    """`a.b.c`, which the resolver will split into a table, a column and fields."""
    node: exp.Expr = exp.Column(this=identifier(names[0]))
    for name in names[1:]:
        node = field(node, name)
    return node


def column_of(parts: Sequence[exp.Expr]) -> exp.Expr:
    return exp.Column(**dict(zip(_NAME_PARTS, reversed(parts))))


def _member(whole: exp.Expr, member: exp.Expr) -> exp.Expr:
    if isinstance(whole, exp.Column) and len(whole.parts) < len(_NAME_PARTS) and not facts.ATTRIBUTE.get(whole):
        return column_of([*whole.parts, member])
    return exp.Dot(this=operand(whole), expression=member)


def field(whole: exp.Expr, name: str) -> exp.Expr:
    return _member(whole, identifier(name))


def all_fields(whole: exp.Expr) -> exp.Expr:
    return _member(whole, exp.Star())


# Operators


def chained(operator: type[exp.Expr], left: exp.Expr, right: exp.Expr) -> exp.Expr:
    """An operator of `_PRECEDENCE`. A chain from left to right has no brackets, so it does not count as nested."""
    precedence = _PRECEDENCE[operator]
    left = operand(left, precedence + 1 if precedence == _COMPARISON else precedence)
    return operator(this=left, expression=operand(right, precedence + 1), **_PARSER_FLAGS.get(operator, {}))


def infix(operator: type[exp.Expr], left: exp.Expr, right: exp.Expr) -> exp.Expr:
    return exp.Paren(this=operator(this=operand(left), expression=operand(right)))


def prefix(operator: type[exp.Expr], value: exp.Expr) -> exp.Expr:
    return exp.Paren(this=operator(this=operand(value)))


def null_test(value: exp.Expr) -> exp.Expr:
    return exp.Paren(this=is_null(operand(value)))


def not_null_test(value: exp.Expr) -> exp.Expr:
    test = exp.Not(this=is_null(operand(value)))
    facts.WRITTEN.set(test, "IS NOT")
    return exp.Paren(this=test)


def membership(value: exp.Expr, *members: exp.Expr) -> exp.Expr:
    return exp.Paren(this=exp.In(this=operand(value), expressions=list(members)))


def subscript(whole: exp.Expr, key: exp.Expr) -> exp.Expr:
    return exp.Bracket(this=operand(whole), expressions=[key])


def cast(cast_of_null: exp.Expr, value: exp.Expr) -> exp.Expr:
    node = cast_of_null.copy()
    next(node.find_all(exp.Null)).replace(value)
    return node


def with_branch(case: exp.Expr, condition: exp.Expr, value: exp.Expr) -> exp.Expr:
    case.append("ifs", exp.If(this=condition, true=value))
    return case


def with_default(case: exp.Expr, value: exp.Expr) -> exp.Expr:
    case.set("default", value)
    return case


# Calls


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return call_node(name, list(arguments))


def distinct_call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return call_node(name, [exp.Distinct(expressions=list(arguments))])


def ignoring_nulls(function: exp.Expr) -> exp.Expr:
    return exp.IgnoreNulls(this=function)


def struct(*items: exp.Expr) -> exp.Expr:
    node = exp.Struct(expressions=list(items))
    name_fields(node)
    return node


def variable(name: str) -> exp.Expr:
    """A lambda's variable is a bare Identifier, so that nothing takes it for a column."""
    return exp.Identifier(this=name, quoted=False)


def lambda_function(variables: Sequence[str], body: exp.Expr) -> exp.Expr:
    return exp.Lambda(this=body, expressions=list(map(variable, variables)))


def windowed(function: exp.Expr, window: exp.Expr) -> exp.Expr:
    if not _is_call(function) and not isinstance(function, _CALL_MODIFIERS):
        raise ParseException("over can only follow the call of an aggregate or a window function.")
    window.set("this", function)
    return window


# Parts of clauses


def named(value: exp.Expr, names: Sequence[str]) -> exp.Expr:
    """An item of a select list. A generator may have several names."""
    if len(names) == 1:
        return exp.Alias(this=value, alias=identifier(names[0]))
    return exp.Aliases(this=value, expressions=list(map(identifier, names)))


def sort_key(value: exp.Expr, is_descending: bool | None, nulls_first: bool) -> exp.Expr:
    if ordinal(value) is not None:  # a bare integer would be a position in the select list
        value = exp.Add(this=value, expression=exp.Literal.number(0))
    return exp.Ordered(this=value, desc=is_descending, nulls_first=nulls_first)
