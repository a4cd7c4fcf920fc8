"""Build and inspect resolved trees.

A function that takes a node as a part of what it builds adopts that node, and copies nothing.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from sqlglot import exp

from coconino.errors import without_settings
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Role
from coconino.spatial.join_roles import JoinRole, Related
from coconino.sql import facts
from coconino.sql.function_names import SCALARS, VOLATILE

N = TypeVar("N", bound=exp.Expr)
_LEAVES = {exp.Column, exp.Identifier, exp.Literal}
_numbers = itertools.count(1)
ROW_ID = "coconino_row_id"  # a number that differs for each row; every engine has its own way to make one
BARRIER = "coconino_barrier"  # a condition that no rule may split or move
PYTHON_CALL = "coconino_python_"  # how the names of an embedded session's UDFs start
VOLATILE_PYTHON_CALL = f"{PYTHON_CALL}volatile_"
_DEFINING = (exp.Alias, exp.Aliases, exp.TableAlias)
_VOLATILE = (exp.Rand, exp.Randn, exp.Uuid, exp.TableSample)
_JOIN_SYNTAX = {  # sqlglot's `side` and `kind` for each join type
    "inner": (None, None),
    "left": ("LEFT", None),
    "right": ("RIGHT", None),
    "full": ("FULL", None),
    "semi": ("LEFT", "SEMI"),
    "anti": ("LEFT", "ANTI"),
}


def nodes(root: exp.Expr, stop_at: type[exp.Expr] = exp.Column) -> list[exp.Expr]:
    """A tree's nodes by level, without what is inside its columns. It takes a third of the time of `walk`."""
    found = [root]
    for node in found:
        if type(node) in _LEAVES or (type(node) is stop_at and node is not root):
            continue
        for value in node.args.values():
            if type(value) is list:
                for each in value:  # a comprehension would cost a call
                    if isinstance(each, exp.Expr):
                        found.append(each)
            elif value is not None and isinstance(value, exp.Expr):
                found.append(value)
    return found


def every(root: exp.Expr, node_class: type[N]) -> list[N]:
    return [node for node in nodes(root) if isinstance(node, node_class)]


def fresh(name: str) -> str:
    """A unique column name that still tells, in a plan or an error, what the user called it."""
    return f"{re.sub(r'[^0-9A-Za-z]', '_', name.partition('#')[0])[:40]}#{next(_numbers)}"


def without_numbers(text: str) -> str:
    """Text without what the planner added: the numbers in column names, and bound settings."""
    return without_settings(re.sub(r"(?<=\w)#\d+", "", text))


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def column(name: str) -> exp.Column:
    return exp.Column(this=identifier(name))


def aliased(value: exp.Expr, name: str) -> exp.Expr:
    return exp.Alias(this=value, alias=identifier(name))


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def call_name(node: exp.Expr) -> str:
    """The name of a catalog function or an internal one, or "" for any other node."""
    if not isinstance(node, exp.Anonymous) or not isinstance(name := node.args["this"], str):
        return ""
    return name if (name.lower() in FUNCTIONS or name.startswith("coconino_")) else ""


def role_of(node: exp.Expr) -> Role | None:
    function = FUNCTIONS.get(call_name(node).lower()) if isinstance(node, exp.Anonymous) else None
    return function.role if function else None


def join_role(node: exp.Expr) -> JoinRole | Related | None:
    """How the node can drive an indexed join, if it calls a spatial predicate or a distance."""
    function = FUNCTIONS.get(call_name(node).lower())
    return function.join if function else None


def integer(value: int) -> exp.Expr:
    return exp.Literal.number(value)


def cast(value: exp.Expr, to: exp.DType) -> exp.Expr:
    return exp.Cast(this=value, to=exp.DataType(this=to))


def double(value: float) -> exp.Expr:
    """A DOUBLE literal. It is cast from text, which is exact and has a spelling for infinity and NaN."""
    return cast(exp.Literal.string(repr(value).replace("inf", "Infinity").replace("nan", "NaN")), exp.DType.DOUBLE)


def when(condition: exp.Expr, value: exp.Expr, otherwise: exp.Expr | None = None) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)], default=otherwise)


def is_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=value, expression=exp.Null())


def grouped(value: exp.Expr) -> exp.Expr:
    """The value in a form that is safe to use as an operand: sqlglot writes no brackets of its own."""
    return value if isinstance(value, (exp.Column, exp.Literal, exp.Anonymous, exp.Paren)) else exp.Paren(this=value)


def unwrapped(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def operands(node: exp.Expr | None, connective: type[exp.Expr] = exp.And) -> list[exp.Expr]:
    """The terms of a chain of ANDs or ORs, in order."""
    terms = []
    pending = [node.this if isinstance(node, exp.Where) else node] if node else []
    while pending:
        term = unwrapped(pending.pop())
        if isinstance(term, connective):
            pending += [term.expression, term.this]
        else:
            terms.append(term)
    return terms


def all_of(terms: Iterable[exp.Expr]) -> exp.Expr | None:
    result = None
    for term in terms:
        term = exp.Paren(this=term) if isinstance(term, exp.Connector) else term
        result = term if result is None else exp.And(this=result, expression=term)
    return result


def set_where(query: exp.Select, terms: Iterable[exp.Expr]) -> None:
    condition = all_of(terms)
    query.set("where", condition and exp.Where(this=condition))


def as_source(source: exp.Expr) -> exp.Expr:
    return exp.Subquery(this=source) if isinstance(source, (exp.Select, exp.SetOperation)) else source


def select(
    values: Sequence[str | exp.Expr], source: exp.Expr, *joins: exp.Join, where: Iterable[exp.Expr] = ()
) -> exp.Select:
    """A SELECT of columns, given by name, and aliased expressions. With none it still keeps its rows."""
    expressions = [column(value) if isinstance(value, str) else value for value in values]
    query = exp.Select(expressions=expressions or [filler()], from_=exp.From(this=as_source(source)), joins=list(joins))
    set_where(query, where)
    return query


def counted(rows: int, name: str) -> exp.Table:
    """A FROM item whose one column numbers its rows from 0."""
    alias = exp.TableAlias(this=identifier(fresh("rows")), columns=[identifier(name)])
    return exp.Table(this=call("range", integer(rows)), alias=alias)


def filler() -> exp.Expr:
    """A column for a select list that would otherwise be empty."""
    return aliased(exp.true(), fresh("row"))


def join(join_type: str, source: exp.Expr, terms: Iterable[exp.Expr]) -> exp.Join:
    side, keyword = _JOIN_SYNTAX[join_type]
    return exp.Join(this=as_source(source), side=side, kind=keyword, on=all_of(terms) or exp.true())


def join_type_of(node: exp.Join) -> str:
    """The join's type: inner, left, right, full, semi or anti."""
    if node.kind in ("SEMI", "ANTI"):
        return node.kind.lower()
    return node.side.lower() or "inner"


def same(first: str, second: str) -> exp.Expr:
    return exp.EQ(this=column(first), expression=column(second))


def outputs(query: exp.Expr) -> list[str]:
    """The names of a relation's columns."""
    while isinstance(query, (exp.Subquery, exp.SetOperation, exp.Lateral)) and not query.args.get("view"):
        query = query.this
    if not isinstance(query, exp.Select):
        return query.alias_column_names
    return [name for value in query.expressions for name in names_of(value)]


def names_of(value: exp.Expr) -> list[str]:
    return [name.name for name in value.expressions] if isinstance(value, exp.Aliases) else [value.alias_or_name]


def sources(query: exp.Select) -> list[exp.Expr]:
    """The items of a SELECT's FROM: the first, and that of each join."""
    first = query.args.get("from_")
    return [first.this, *(each.this for each in query.args.get("joins") or ())] if first else []


def is_reference(node: exp.Expr) -> bool:
    """Whether the node is one of our unique names. A table's own columns are told apart by a qualifier."""
    return isinstance(node, exp.Column) and not node.args.get("table")


def definitions(node: exp.Expr) -> list[Any]:
    """The identifiers of the columns that this very node introduces."""
    if isinstance(node, exp.Alias):
        return [node.args["alias"]]
    if isinstance(node, exp.Aliases):
        return node.expressions
    return node.columns if isinstance(node, exp.TableAlias) else []


def references(*roots: exp.Expr | None) -> set[str]:
    """The columns that the trees use, and do not themselves define."""
    used: set[str] = set()
    defined: set[str] = set()
    for node in (each for root in roots if root is not None for each in nodes(root)):
        if is_reference(node):
            used.add(node.name)
        elif isinstance(node, _DEFINING):
            defined.update(name.name for name in definitions(node))
    return used - defined


def own_nodes(node: exp.Expr) -> list[exp.Expr]:
    """The nodes of an expression, without the insides of its subqueries."""
    return nodes(node, stop_at=exp.Select)


def is_unknown_call(node: exp.Expr) -> bool:
    """Whether the node calls a function that we do not know, which may be volatile, an aggregate or a generator."""
    return isinstance(node, exp.Anonymous) and not call_name(node) and node.name.lower() not in SCALARS


def varies(node: exp.Expr) -> bool:
    """Whether the node's own result may differ each time, whatever its arguments are."""
    name = call_name(node)
    if name.startswith(VOLATILE_PYTHON_CALL):
        return True
    if not name and isinstance(node, exp.Anonymous):
        return node.name.lower() in VOLATILE or bool(facts.MAY_VARY.get(node))
    function = FUNCTIONS.get(name.lower())
    return isinstance(node, _VOLATILE) or name == ROW_ID or (function is not None and function.overloads[0].volatile)


def is_volatile(node: exp.Expr) -> bool:
    return any(varies(each) for each in nodes(node) if isinstance(each, (exp.Func, *_VOLATILE)))


def has_barrier(condition: exp.Expr) -> bool:
    """Whether the user has forbidden the rules to split or move a part of the condition."""
    return any(call_name(node) == BARRIER for node in nodes(condition))


def is_aggregate(node: exp.Expr) -> bool:
    if not isinstance(node, exp.AggFunc) and role_of(node) is not Role.AGGREGATE:
        return False
    while isinstance(node.parent, (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)):
        node = node.parent
    return not (isinstance(node.parent, exp.Window) and node.arg_key == "this")


def aggregates(value: exp.Expr) -> bool:
    """Whether an expression has an aggregate, outside its windows and subqueries."""
    return any(is_aggregate(node) for node in own_nodes(value) if isinstance(node, exp.Func))


def generates(value: exp.Expr) -> bool:
    """Whether an expression may give several rows for one, as `explode` does."""
    return any(
        isinstance(node, (exp.Explode, exp.Inline, exp.Stack)) or is_unknown_call(node) for node in own_nodes(value)
    )


def is_row_by_row(query: exp.Select) -> bool:
    """Whether each output row comes from one row of FROM alone, so that a filter may move beneath the select list."""
    if any(query.args.get(key) for key in ("group", "having", "qualify", "distinct", "limit", "offset", "sample")):
        return False
    return not any(
        isinstance(node, (exp.AggFunc, exp.Window, exp.Explode, exp.Inline, exp.Stack))
        or is_unknown_call(node)
        or varies(node)
        for value in query.expressions
        for node in own_nodes(value)
    )


def rename(roots: Iterable[exp.Expr], names: dict[str, str]) -> dict[str, str]:
    """Change the names of columns, where they are defined and where they are used."""
    for node in [node for root in roots for node in nodes(root)]:
        for name in [node.this] if is_reference(node) else definitions(node):
            name.set("this", names.get(name.name, name.name))
    return names


def renamed_copy(query: exp.Select) -> exp.Select:
    """A copy whose columns have new names, so that it can stand beside the original."""
    found = nodes(copy := query.copy())
    defined = [name for node in found if isinstance(node, _DEFINING) for name in definitions(node)]
    names = {name.name: fresh(name.name) for name in defined}
    for name in (*defined, *(node.this for node in found if is_reference(node))):
        name.set("this", names.get(name.name, name.name))
    return copy
