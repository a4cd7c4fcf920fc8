"""Find the calls whose arguments are geographies or boxes, which a join cannot search for as it does geometries.

The planner knows no types, so this follows each argument back to where it was made. If the trail is lost, the join is
planned for geometries, and the engine refuses the types.
"""

from collections.abc import Callable

from sqlglot import exp

from coconino.catalog import FUNCTIONS
from coconino.planner.trees import call_name, column, is_reference, outputs
from coconino.types import Box2DType, Box3DType, DataType, GeographyType

_ON_GEOGRAPHY, _ON_BOXES = "on_geography", "on_boxes"
_KINDS: dict[str, tuple[DataType, ...]] = {_ON_GEOGRAPHY: (GeographyType(),), _ON_BOXES: (Box2DType(), Box3DType())}
# Expressions that have the type of their first operand.
_WRAPPERS = (exp.Paren, exp.Alias, exp.Subquery, exp.Coalesce, exp.Window, exp.IgnoreNulls, exp.First, exp.AnyValue)


def is_on_geography(node: exp.Expr) -> bool:
    return bool(node.meta_get(_ON_GEOGRAPHY))


def is_on_boxes(node: exp.Expr) -> bool:
    return bool(node.meta_get(_ON_BOXES))


def mark_argument_types(query: exp.Expr) -> None:
    for mark in _KINDS:
        is_of_kind = _tracer(query, mark)
        for node in query.find_all(exp.Anonymous):
            if call_name(node) and any(map(is_of_kind, node.expressions[:2])):
                node.meta[mark] = True


def carry_types(query: exp.Select, scan: exp.Select) -> exp.Select:
    """Continue the trail through a scan of the stored rows of a query."""
    for mark in _KINDS:
        is_of_kind = _tracer(query, mark)
        for name, value in zip(outputs(query), scan.expressions, strict=True):
            value.this.meta[mark] = is_of_kind(column(name))
    return scan


def _tracer(query: exp.Expr, mark: str) -> Callable[[exp.Expr | None], bool]:
    kinds = _KINDS[mark]
    definitions: dict[str, exp.Expr] = {}
    known: dict[str, bool] = {}
    for alias in query.find_all(exp.Alias):
        definitions.setdefault(alias.alias, alias.this)

    def is_of_kind(node: exp.Expr | None) -> bool:
        if node is not None and is_reference(node):
            if node.name not in known:
                known[node.name] = False  # a column may be defined as itself
                known[node.name] = is_of_kind(definitions.get(node.name))
            return known[node.name]
        if isinstance(node, exp.Column):
            return bool(node.meta_get(mark)) or _is_stored_as(node, kinds)
        if isinstance(node, exp.Case):
            return is_of_kind(node.args["ifs"][0]) or is_of_kind(node.args.get("default"))
        if isinstance(node, (exp.If, exp.Select)):
            return is_of_kind(node.args["true"] if isinstance(node, exp.If) else node.expressions[0])
        if node is not None and (function := FUNCTIONS.get(call_name(node).lower())):
            makes = [overload.result in kinds for overload in function.overloads]
            return all(makes) or (any(makes) and is_of_kind(node.expressions[0]))
        return isinstance(node, _WRAPPERS) and is_of_kind(node.this)

    return is_of_kind


def _is_stored_as(stored: exp.Column, kinds: tuple[DataType, ...]) -> bool:
    table = scan.find(exp.Table) if (scan := stored.parent_select) else None
    source = table.meta_get("source") if table else None
    return source is not None and dict(zip(source.columns, getattr(source, "kinds", ()))).get(stored.name) in kinds
