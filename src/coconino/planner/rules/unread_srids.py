"""Leave out the SRID of a file's geometries where nothing can tell: setting it copies each value."""

from collections import defaultdict

from sqlglot import exp

from coconino.planner.terms import mentions_spatial
from coconino.planner.trees import call, call_name, every, is_reference, outputs

FROM_FILE = "from_file"  # marks the call of ST_SetSRID that a reader made
# Beside the conditions of joins, these depend on coordinates alone. Not all measures do: ST_Perimeter reads the SRID.
_MEASURES = {
    f"ST_{name}" for name in ("X", "Y", "XMin", "XMax", "YMin", "YMax", "Area", "Length", "IsEmpty", "IsValid")
}


def _ignores_srids(node: exp.Expr | None) -> bool:
    return node is not None and (call_name(node) in _MEASURES or mentions_spatial(call(call_name(node))))


def _passes_on(query: exp.Expr | None) -> bool:
    """Whether the SELECT hands its columns to another that takes them by name."""
    if not isinstance(query, exp.Select) or query.args.get("distinct") or not isinstance(query.parent, exp.Subquery):
        return False
    return isinstance(query.parent.parent, (exp.From, exp.Join)) and query.parent.arg_key == "this"


def drop_unread_srids(query: exp.Select) -> exp.Select:
    uses = defaultdict(list)
    for node in every(query, exp.Column):
        if is_reference(node):
            uses[node.name].append(node)

    def is_read(definition: exp.Expr) -> bool:
        pending, seen = [definition], {definition.alias}
        pending += uses[definition.alias]
        for node in pending:
            if isinstance(node.parent, exp.Alias):
                seen.add(node.parent.alias)
                pending += [node.parent, *uses[node.parent.alias]]
            elif not (_ignores_srids(node.parent) or (node.arg_key == "expressions" and _passes_on(node.parent))):
                return True
        return not seen.isdisjoint(outputs(query))

    for marked in [each for each in every(query, exp.Anonymous) if each.meta_get(FROM_FILE)]:
        if isinstance(marked.parent, exp.Alias) and not is_read(marked.parent):
            marked.replace(marked.expressions[0])
    return query
