"""Find the calls whose arguments are geographies, which a join must search for on the globe, not on the plane.

The planner knows no types, so this follows each argument back to where it was made. If the trail is lost, the join is
planned for geometries, and the engine refuses the types.
"""

from sqlglot import exp

from coconino.catalog import FUNCTIONS
from coconino.planner.trees import call_name, is_reference
from coconino.types import GeographyType

_MARK = "on_geography"
# Expressions that have the type of their first operand.
_WRAPPERS = (exp.Paren, exp.Alias, exp.Subquery, exp.Coalesce, exp.Window, exp.IgnoreNulls, exp.First, exp.AnyValue)


def is_on_geography(node: exp.Expr) -> bool:
    return bool(node.meta_get(_MARK))


def mark_geography(query: exp.Expr) -> None:
    definitions: dict[str, exp.Expr] = {}
    known: dict[str, bool] = {}
    for alias in query.find_all(exp.Alias):
        definitions.setdefault(alias.alias, alias.this)

    def is_geography(node: exp.Expr | None) -> bool:
        if node is not None and is_reference(node):
            if node.name not in known:
                known[node.name] = False  # a column may be defined as itself
                known[node.name] = is_geography(definitions.get(node.name))
            return known[node.name]
        if isinstance(node, exp.Column):
            return _is_stored_geography(node)
        if isinstance(node, exp.Case):
            return is_geography(node.args["ifs"][0]) or is_geography(node.args.get("default"))
        if isinstance(node, (exp.If, exp.Select)):
            return is_geography(node.args["true"] if isinstance(node, exp.If) else node.expressions[0])
        if node is not None and (function := FUNCTIONS.get(call_name(node).lower())):
            makes = [overload.result == GeographyType() for overload in function.overloads]
            return all(makes) or (any(makes) and is_geography(node.expressions[0]))
        return isinstance(node, _WRAPPERS) and is_geography(node.this)

    for node in query.find_all(exp.Anonymous):
        if call_name(node) and any(map(is_geography, node.expressions[:2])):
            node.meta[_MARK] = True


def _is_stored_geography(column: exp.Column) -> bool:
    table = scan.find(exp.Table) if (scan := column.parent_select) else None
    source = table.meta_get("source") if table else None
    return source is not None and (column.name, GeographyType()) in zip(source.columns, getattr(source, "kinds", ()))
