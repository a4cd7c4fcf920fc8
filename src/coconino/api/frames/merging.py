"""Merge a projection into the one that it reads, so that a chain of DataFrame steps is not as deep as it is long.

Two projections become one unless that would compute something costly twice, or change the rows that a value is
computed over. Only the new projection's values, and the earlier values that they use, are visited.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from coconino.api.frames.steps import Selection, Step
from coconino.spatial.declaration import Role
from coconino.sql.repeatable import may_vary
from coconino.sql.trees import aggregates, generates, grouped, is_reference, nodes, references, role_of

_LEAVES = (exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean)
_CHEAP = (*_LEAVES, exp.Paren, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div)
# Larger values stay where they are. Otherwise a deep query would only turn into a deep expression.
_MAX_REPEATED_NODES = 16
_MAX_MOVED_NODES = 48

Items = Mapping[str, exp.Expr]  # the aliased values of a select list, by unique name


def projection(source: Step, outputs: Sequence[str], items: Items) -> Selection:
    """The step that gives these columns: the `items`, and the source's own for the other `outputs`."""
    if not all(map(_is_plain, items.values())):
        return Selection(source, outputs, items)
    uses_own_alias = bool(references(*(item.this for item in items.values())) & items.keys())
    # Rows that may vary keep their own SELECT, by which the planner knows them again if they are used twice.
    accepts_merge = not uses_own_alias and not any_varies(items)
    if isinstance(source, Selection) and source.accepts_merge:
        merged = _merged_items(source.items, outputs, items)
        if merged is not None:
            return replace(source, outputs=outputs, items=merged, accepts_merge=accepts_merge)
    return Selection(source, outputs, items, accepts_merge=accepts_merge)


def any_varies(items: Items) -> bool:
    """Whether the values can differ between two runs over the same rows."""
    query = exp.Select()
    query.args["expressions"] = list(items.values())  # `set` would adopt the nodes, which steps share
    return may_vary(query)


def _is_plain(item: exp.Expr) -> bool:
    """Whether the item gives one column, with one value for each row, and reads no other query."""
    if not isinstance(item, exp.Alias) or generates(item) or aggregates(item):
        return False
    return not any(isinstance(node, exp.Select) or role_of(node) is Role.STATISTIC for node in nodes(item))


def _merged_items(earlier: Items, outputs: Sequence[str], items: Items) -> Items | None:
    """The items of one projection that does the work of both, or None if there should be two."""
    merged = {unique: earlier[unique] for unique in outputs if unique in earlier}
    counts = Counter(node.name for item in items.values() for node in _uses(item, earlier))
    counts.update(counts.keys() & merged.keys())  # a value that is also passed on is computed once more
    if not all(_may_inline(earlier[unique].this, count) for unique, count in counts.items()):
        return None
    for unique, item in items.items():
        merged[unique] = item.copy() if counts else item
        for node in _uses(merged[unique], earlier):
            node.replace(grouped(earlier[node.name].this.copy()))
    return merged


def _uses(item: exp.Expr, earlier: Items) -> list[exp.Expr]:
    return [node for node in nodes(item) if is_reference(node) and node.name in earlier]


def _may_inline(value: exp.Expr, uses: int) -> bool:
    if not value.find(exp.Column):  # as a bare literal it could come to mean a position, or have another type
        return False
    parts = list(value.walk())
    if uses > 1:
        return len(parts) <= _MAX_REPEATED_NODES and all(isinstance(node, _CHEAP) for node in parts)
    return len(parts) <= _MAX_MOVED_NODES and not value.find(exp.Window)
