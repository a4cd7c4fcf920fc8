"""Write out what a SELECT abbreviates, before its names are resolved: named windows, and stars among arguments."""

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql import facts
from coconino.sql.resolving.from_items import expand_star
from coconino.sql.resolving.scope import Attribute
from coconino.sql.trees import identifier, own_nodes

_WINDOW_PARTS = ("partition_by", "order", "spec")


def standing_for(attribute: Attribute) -> exp.Expr:
    """An unresolved column that will resolve to this very attribute, whatever else has its name."""
    column = exp.Column(this=identifier(attribute.name))
    facts.ATTRIBUTE.set(column, attribute)
    return column


def write_out(query: exp.Select, attributes: list[Attribute]) -> None:
    """Replace a query's shorthands by what they stand for. `attributes` are the columns of the query's FROM."""
    definitions = query.args.pop("windows", None) or []
    windows = {each.name.lower(): each for each in definitions}
    if len(windows) < len(definitions):
        raise AnalysisException("The WINDOW clause defines a name twice.")
    for clause in list(query.iter_expressions()):
        if clause.arg_key in ("from_", "joins") or type(clause) is exp.Column:
            continue
        for node in own_nodes(clause):
            if isinstance(node, exp.Window):
                _inline(node, windows)
            elif isinstance(node, (exp.Star, exp.Column)) and node is not clause and node.is_star:
                _expand(node, attributes)


def _inline(window: exp.Window, windows: dict[str, exp.Expr]) -> None:
    seen = set()
    while name := window.alias.lower():
        if name not in windows or name in seen:
            raise AnalysisException(f"There is no window {window.alias}. Define it in a WINDOW clause.")
        seen.add(name)
        definition = windows[name].copy()
        window.set("alias", definition.args.get("alias"))
        for key in (key for key in _WINDOW_PARTS if definition.args.get(key)):
            if window.args.get(key):
                raise AnalysisException(f"OVER cannot replace a part of the window {definition.name}.")
            window.set(key, definition.args[key])


def _expand(star: exp.Expr, attributes: list[Attribute]) -> None:
    call = star.parent
    if isinstance(call, exp.Count) and not call.expressions:
        if isinstance(star, exp.Column):
            raise AnalysisException(f"Write count(*), or list the columns, in place of count({star.table}.*).")
        return
    if star.arg_key != "expressions" or not isinstance(call, (exp.Func, exp.Distinct)):
        raise AnalysisException("A star can only be an item of a select list, or stand for a function's arguments.")
    columns: list[exp.Expr] = []
    for attribute in expand_star(star, attributes):
        column = standing_for(attribute)
        is_field = isinstance(call, exp.Struct)
        columns.append(exp.PropertyEQ(this=identifier(attribute.name), expression=column) if is_field else column)
    star.replace(columns)
