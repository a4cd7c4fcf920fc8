"""Check where a resolved SELECT has its aggregates, windows and generators, as Spark does when it analyses one."""

from collections.abc import Hashable, Iterable, Iterator

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.builtin_calls import spelled
from coconino.sql.function_names import GENERATORS, WINDOW_FUNCTIONS
from coconino.sql.resolving.scope import Attribute
from coconino.sql.trees import call_name, grouped, is_aggregate, is_reference, own_nodes, references, unwrapped

_MODIFIERS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
_GROUPINGS = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)
_COMMUTATIVE = (exp.Add, exp.Mul, exp.And, exp.Or, exp.EQ, exp.NEQ, exp.NullSafeEQ)
_MIRRORED: dict[type, type] = {exp.GT: exp.LT, exp.GTE: exp.LTE}
_SYNONYMS = {"substr": "substring", "ucase": "upper", "lcase": "lower", "day": "dayofmonth", "pow": "power"}
_SYNONYMS |= {"ceiling": "ceil", "len": "length", "char_length": "length", "ifnull": "nvl"}
_AGGREGATE, _WINDOW, _GENERATOR = "an aggregate", "a window function", "a generator"
# The name of each clause, and what it may hold.
_CLAUSES = {
    "expressions": ("the select list", (_AGGREGATE, _WINDOW)),
    "where": ("WHERE", ()),
    "group": ("GROUP BY", ()),
    "having": ("HAVING", (_AGGREGATE,)),
    "qualify": ("QUALIFY", (_AGGREGATE, _WINDOW)),
    "order": ("ORDER BY", (_AGGREGATE, _WINDOW)),
    "limit": ("LIMIT", ()),
    "offset": ("OFFSET", ()),
}


def check_select(query: exp.Select, attributes: list[Attribute]) -> None:
    """Refuse a SELECT that Spark would refuse. `attributes` are the columns of its FROM."""
    inputs = {each.unique: each.name for each in attributes}
    inputs |= {name: each.name for each in attributes if each.merged is not None for name in references(each.merged)}
    is_grouped = bool(query.args.get("group") or query.args.get("having"))
    has_windows = False
    for clause in query.iter_expressions():
        if clause.arg_key in _CLAUSES and not is_reference(clause):
            found = check_placement(clause, *_CLAUSES[clause.arg_key], inputs)
            is_grouped |= _AGGREGATE in found and clause.arg_key != "order"
            has_windows |= _WINDOW in found
            if _AGGREGATE in found and not is_grouped:
                raise AnalysisException("ORDER BY has an aggregate, but the query neither groups nor aggregates.")
        elif clause.arg_key == "joins" and (condition := clause.args.get("on")):
            check_placement(condition, "ON", (), inputs)
        elif clause.arg_key == "laterals":
            if not _is_generator(clause.this) and not isinstance(clause.this, exp.Anonymous):
                raise AnalysisException("LATERAL VIEW needs a generator, such as explode.")
            for argument in clause.this.iter_expressions():
                check_placement(argument, "LATERAL VIEW", (), inputs)
    if query.args.get("qualify") and not has_windows:
        raise AnalysisException("QUALIFY needs a window function, in its condition or in the select list.")
    if is_grouped:
        _check_grouping(query, inputs)
    if query.args.get("distinct") and query.args.get("order"):
        _check_distinct_order(query, inputs)


def _name(call: exp.Expr) -> str:
    """The user's name for a call, which may be inside the expansion of an aggregate of ours."""
    name = spelled(call)[0]
    return "a spatial aggregate" if call.parent and call_name(call.parent).startswith("coconino_") else name


def _is_generator(node: exp.Expr) -> bool:
    return isinstance(node, exp.Func) and spelled(node)[0] in GENERATORS and "window" not in spelled(node)[0]


def _is_outer(aggregate: exp.Expr, inputs: dict[str, str]) -> bool:
    """Whether it aggregates the rows of an enclosing query."""
    return bool(used := references(aggregate)) and not used & inputs.keys() and aggregate.parent_select is not None


def check_placement(clause: exp.Expr, where: str, allowed: Iterable[str], inputs: dict[str, str]) -> set[str]:
    """Returns the kinds of function that the clause holds."""
    found = set()
    for node in own_nodes(clause):
        if isinstance(node, exp.Window):
            description, call = _WINDOW, _check_window(node)
        elif not isinstance(node, exp.Func):
            continue
        elif is_aggregate(node):
            if where in ("WHERE", "ON") and _is_outer(node, inputs):
                continue
            description, call = _AGGREGATE, _check_aggregate(node)
        elif _is_generator(node) and not (where == "the select list" and unwrapped(clause.this) is node):
            raise AnalysisException(f"{_name(node)} makes rows, so it must be a whole item of a select list.")
        else:
            continue
        if description not in allowed:
            raise AnalysisException(
                f"{where} cannot hold {description}, as {_name(call)} is. Compute it in a subquery."
            )
        found.add(description)
    return found


def _with_modifiers(call: exp.Expr) -> exp.Expr:
    while isinstance(call.parent, _MODIFIERS) and call.arg_key == "this":
        call = call.parent
    return call


def _check_aggregate(call: exp.Expr) -> exp.Expr:
    if _name(call) in WINDOW_FUNCTIONS:
        raise AnalysisException(f"{_name(call)} is a window function, and needs OVER.")
    for node in own_nodes(_with_modifiers(call)):
        if node is not call and (isinstance(node, exp.Window) or (isinstance(node, exp.Func) and is_aggregate(node))):
            description = _WINDOW if isinstance(node, exp.Window) else "another aggregate"
            raise AnalysisException(f"{_name(call)} cannot take {description}. Compute the inner one in a subquery.")
    return call


def _check_window(window: exp.Window) -> exp.Expr:
    call = window.this
    while isinstance(call, _MODIFIERS):
        call = call.this
    if _name(call) in ("lag", "lead") and window.args.get("spec"):
        raise AnalysisException(f"{_name(call)} takes no ROWS or RANGE.")
    return call


def _shape(node: exp.Expr, known: dict[int, Hashable]) -> Hashable:
    """The same for two ways to write one value: brackets, the order of operands and synonyms make no difference."""
    node = unwrapped(node)
    if id(node) not in known:
        identity: object = type(node)
        if isinstance(node, (exp.Literal, exp.Identifier, exp.Boolean, exp.Var, exp.DataType, exp.HexString)):
            parts: Hashable = node.name.lower() if isinstance(node, exp.Identifier) else node
        else:
            children = [_shape(each, known) for each in node.iter_expressions()]
            flags = frozenset(
                (key, value) for key, value in node.args.items() if value and isinstance(value, (bool, str))
            )
            if isinstance(node, (exp.Anonymous, exp.AnonymousAggFunc)):
                identity = _SYNONYMS.get(node.name.lower(), node.name.lower())
                flags = frozenset()
            elif type(node) in _MIRRORED:
                identity, children = _MIRRORED[type(node)], children[::-1]
            parts = flags, frozenset(children) if isinstance(node, _COMMUTATIVE) else tuple(children)
        known[id(node)] = identity, parts
    return known[id(node)]


def _keys(node: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(node, _GROUPINGS):
        for each in node.iter_expressions():
            yield from _keys(each)
    else:
        yield unwrapped(node)


def _loose_columns(root: exp.Expr, values: list[exp.Expr], inputs: dict[str, str]) -> Iterator[str]:
    """The columns that are used outside aggregates and outside any of `values`.

    A part that is one of the values in other words is replaced by it, since an engine may compare only the text.
    """
    known: dict[int, Hashable] = {}
    plain = {each.name for each in values if is_reference(each)}
    computed = {_shape(each, known): each for each in values if not is_reference(each)}
    pending = [root]
    while pending:
        node = pending.pop()
        if is_reference(node):
            if node.name in inputs and node.name not in plain:
                yield inputs[node.name]
        elif computed and not isinstance(node, exp.Paren) and (value := computed.get(_shape(node, known))):
            if value != node:
                node.replace(grouped(value.copy()))
        elif not _holds_aggregate(node):
            pending += node.iter_expressions()


def _holds_aggregate(node: exp.Expr) -> bool:
    while isinstance(node, _MODIFIERS):
        node = node.this
    return isinstance(node, exp.Func) and is_aggregate(node)


def _check_grouping(query: exp.Select, inputs: dict[str, str]) -> None:
    aliases = {each.alias: each.this for each in query.expressions if isinstance(each, exp.Alias)}
    keys = list(_keys(query.args["group"])) if query.args.get("group") else []
    named = [unwrapped(aliases[key.name]) for key in keys if is_reference(key) and key.name in aliases]
    for value in (each for each in named if not _is_generator(each)):
        check_placement(value, "GROUP BY", (), inputs)
    for clause in list(query.iter_expressions()):
        if clause.arg_key in ("expressions", "having", "qualify", "order"):
            for name in _loose_columns(clause, [*keys, *named], inputs):
                cause = "is not in GROUP BY" if keys else "stands beside an aggregate, and there is no GROUP BY"
                raise AnalysisException(f"The column {name} {cause}. Group by it, or aggregate it, as with first.")


def _check_distinct_order(query: exp.Select, inputs: dict[str, str]) -> None:
    for name in _loose_columns(query.args["order"], [unwrapped(each.unalias()) for each in query.expressions], inputs):
        raise AnalysisException(f"SELECT DISTINCT can only be ordered by what it selects, and not by {name}.")
