"""Merge a projection into the one beneath it, so that a long chain of DataFrame steps is not as deep as it is long."""

from collections import Counter

from sqlglot import exp

from coconino.spatial.declaration import Role
from coconino.sql.repeatable import may_vary
from coconino.sql.trees import aggregates, generates, grouped, is_reference, outputs, references, role_of

_CHEAP = (exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Neg)
_CHEAP += (exp.Add, exp.Sub, exp.Mul, exp.Div)  # type: ignore[assignment]
_REPEATED_NODES, _MOVED_NODES = 16, 48  # larger expressions stay where they are, or depth would only change its form


def merged(outer: exp.Select) -> exp.Select:
    """`outer` reads another projection. Returns one SELECT if that computes nothing costly twice, else `outer`."""
    inner = outer.args["from_"].this.this
    # Rows that may vary keep their own SELECT, by which the planner knows them again if they are used twice.
    if not _is_plain(outer) or not _is_plain(inner) or may_vary(inner):
        return outer
    computed = {each.alias: each for each in inner.expressions if isinstance(each, exp.Alias)}
    if references(*(each.this for each in computed.values())) & computed.keys():  # one uses another's alias
        return outer
    passed = {each.name for each in outer.expressions if isinstance(each, exp.Column)}
    uses = [
        node
        for each in outer.expressions
        if not isinstance(each, exp.Column)
        for node in each.walk()
        if is_reference(node) and node.name in computed
    ]
    counts = Counter(node.name for node in uses)
    if not all(_may_inline(computed[name].this, count + (name in passed)) for name, count in counts.items()):
        return outer
    for node in uses:
        node.replace(grouped(computed[node.name].this.copy()))
    values = [computed.get(each.name, each) if isinstance(each, exp.Column) else each for each in outer.expressions]
    inner.set("expressions", values)
    return inner.pop()


def _is_plain(query: exp.Select) -> bool:
    if {key for key, value in query.args.items() if value} != {"expressions", "from_"}:
        return False
    values = [each for each in query.expressions if not isinstance(each, exp.Column)]
    has_statistic = any(role_of(node) is Role.STATISTIC for each in values for node in each.walk())
    is_simple = len(outputs(query)) == len(query.expressions) and not has_statistic
    return is_simple and not any(generates(each) or aggregates(each) or each.find(exp.Select) for each in values)


def _may_inline(value: exp.Expr, uses: int) -> bool:
    nodes = list(value.walk())
    if not value.find(exp.Column):  # as a bare literal it could come to mean a position, or have another type
        return False
    if uses > 1:
        return len(nodes) <= _REPEATED_NODES and all(isinstance(node, _CHEAP) for node in nodes)
    return len(nodes) <= _MOVED_NODES and not value.find(exp.Window)
