"""Find the relations that a query uses more than once and whose rows may vary, so that each is computed once.

Views, CTEs and DataFrames are inlined, so a relation that is used twice is two subtrees that differ only in the names
of their columns.
"""

from collections import defaultdict
from collections.abc import Hashable

from sqlglot import exp

from coconino.planner.rules.prune import prune_columns
from coconino.planner.sizes import estimate, is_hinted
from coconino.sql import facts
from coconino.sql.inference import TypeInference
from coconino.sql.repeatable import (
    Shared,
    is_in_stored_order,
    is_volatile_call,
    may_vary,
    may_vary_anywhere,
    order_origin,
    scanned,
)
from coconino.sql.trees import (
    definitions,
    every,
    fresh,
    is_reference,
    is_volatile,
    nodes,
    outputs,
    own_nodes,
    references,
    select,
    sources,
)
from coconino.types import DoubleType, FloatType, NumericType


def share_repeated(query: exp.Select, types: TypeInference, keeps_order: bool) -> list[Shared]:
    """Put a scan in the place of each use. A relation comes before those that it reads.

    `keeps_order` says that the engine reads stored rows in one order, so that row ids over them repeat.
    """
    if not _repeats_a_leaf(queries := every(query, exp.Select)):
        return []
    groups = [_widest(copies) for copies in _equal(list(filter(may_vary, queries)))]
    shared: list[Shared] = []
    for copies in sorted(filter(None, groups), key=lambda each: -len(nodes(each[0]))):
        roots = [query, *(each.definition for each in shared)]
        remaining = [each for each in copies if any(each.root() is root for root in roots)]
        if len(remaining) > 1 and _needs_storing(remaining[0], types, keeps_order):
            shared.append(_share(remaining))
    return shared


def drop_unread_columns(query: exp.Select, shared: list[Shared]) -> None:
    """Leave each shared relation with the columns that one of its uses reads."""
    read: dict[object, set[str]] = defaultdict(set)
    reader = query
    for relation in shared:
        for scan in every(prune_columns(reader), exp.Select):
            if isinstance(source := scanned(scan), Shared):
                read[source] |= {each.name for each in every(scan, exp.Column)}
        rows = relation.definition.this
        reader = select([name for name in outputs(rows) if name in read[relation]], rows)
        relation.definition.set("this", reader)
    prune_columns(reader)


def _repeats_a_leaf(queries: list[exp.Select]) -> bool:
    """A quick test that most queries fail: copies of a relation start from the same table, range or constants."""
    leaves = [
        scanned(each) for each in queries if not any(isinstance(item, exp.Subquery) for item in sources(each)[:1])
    ]
    return len(set(leaves)) < len(leaves)


def _equal(queries: list[exp.Select]) -> list[list[exp.Select]]:
    """The groups of two or more queries that are copies of one another, and do not depend on an enclosing query."""
    alike, equal = defaultdict(list), defaultdict(list)
    for query in queries:  # a glance at the top spares most queries a walk
        alike[tuple(node.key for node in own_nodes(query))].append(query)
    for query in (each for group in alike.values() if len(group) > 1 for each in group):
        equal[_fingerprint(query)].append(query)
    return [group for group in equal.values() if len(group) > 1 and not references(group[0])]


def _fingerprint(query: exp.Select) -> Hashable:
    """A value that is equal for queries that differ only in the generated names of their columns."""
    numbers: dict[str, int] = {}  # columns are told apart by the order in which they appear
    renamed: set[int] = set()
    parts: list[Hashable] = []
    for node in nodes(query):
        if is_reference(node) or id(node) in renamed:
            parts.append((node.arg_key, numbers.setdefault(node.name, len(numbers))))
            continue
        renamed.update(map(id, definitions(node)))
        if isinstance(node, exp.Column):
            parts.append((node.arg_key, node.name))
            continue
        own = [(key, _outline(value)) for key, value in node.args.items() if value or value == 0]
        origin = (facts.CALL_ID.get(node) or id(node)) if is_volatile_call(node) else facts.SOURCE.get(node)
        parts.append((node.arg_key, node.key, origin, *own))
    return tuple(parts)


def _outline(value: object) -> Hashable:
    """An argument of a node, without the nodes in it."""
    if isinstance(value, list):
        return tuple(map(_outline, value))
    return None if isinstance(value, exp.Expr) else str(value)


def _widest(copies: list[exp.Select]) -> list[exp.Select]:
    """Widen the copies by what all their readers do alike, such as a filter, which leaves less to store."""
    while True:
        readers = [each.parent_select for each in copies]
        if any(each is None or each.args.get("joins") for each in readers) or len(set(map(id, readers))) < len(copies):
            return copies
        if list(map(len, _equal(readers))) != [len(copies)]:  # type: ignore[arg-type]
            return copies
        copies = readers  # type: ignore[assignment]


def _needs_storing(query: exp.Select, types: TypeInference, keeps_order: bool) -> bool:
    if keeps_order and is_in_stored_order(query) and not is_volatile(query) and not query.find(exp.Limit, exp.Offset):
        return False

    def is_exact(value: exp.Expr) -> bool:
        data_type = types.insist_on(value)
        return isinstance(data_type, NumericType) and data_type not in (FloatType(), DoubleType())

    return may_vary_anywhere(query) or any(may_vary(each, is_exact) for each in every(query, exp.Select))


def _share(copies: list[exp.Select]) -> Shared:
    first, size = copies[0], estimate(copies[0])
    shared = Shared(fresh("relation"), outputs(first), size.rows, size.widths, size.measured)
    is_sorted = isinstance(order_origin(first), exp.Select)
    for copy in copies:
        scan = shared.scan(outputs(copy))
        reader = select(outputs(copy), scan)
        facts.BROADCAST.set(reader, is_hinted(copy))
        facts.IS_SORTED.set(reader, is_sorted)
        copy.replace(reader)
    shared.definition.set("this", first)
    return shared
