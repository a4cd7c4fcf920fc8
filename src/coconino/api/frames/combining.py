"""Joins and set operations between DataFrames."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from coconino.api.frames.column import as_column, as_value
from coconino.api.frames.rows import Rows
from coconino.api.statements.queries import SessionResolver
from coconino.errors import AnalysisException
from coconino.sql.dialect.names import quoted
from coconino.sql.relations import Relation
from coconino.sql.trees import outputs, rename


def joined(left: Rows, right: Rows, kind: str, terms: Sequence[Any]) -> Rows:
    """`terms` are all names, or all conditions."""
    if not terms:
        return left.join(right, "CROSS" if kind == "INNER" else kind, "", [])
    if all(isinstance(term, str) for term in terms):
        return left.join(right, kind, f"USING ({', '.join(map(quoted, terms))})", [])
    condition = functools.reduce(operator.and_, map(as_column, terms))
    return left.join(right, kind, f"ON {condition._sql}", [condition])


def set_operation(operation: str, left: Rows, right: Rows) -> Rows:
    is_concatenation = operation == "UNION ALL"
    branches = [part for side in (left, right) for part in (is_concatenation and side.branches) or [side.relation]]

    def balanced(start: int, stop: int) -> str:
        """A union of hundreds of frames would be too deep as a chain."""
        if stop - start == 1:
            return f"SELECT * FROM t{start}"
        middle = (start + stop) // 2
        return f"({balanced(start, middle)}) {operation} ({balanced(middle, stop)})"

    tables = {f"t{place}": each for place, each in enumerate(branches)}
    resolver = SessionResolver(balanced(0, len(branches)), left.names, tables)
    query: exp.Select = resolver.relation().query
    rename([query], {new: old.unique for new, old in zip(outputs(query), left.visible)})
    kept: Sequence[Relation] = branches if is_concatenation else ()
    return replace(left.then(query, left.visible), branches=kept)


def aligned(left: Rows, right: Rows, allow_missing: bool) -> list[Rows]:
    """Both sides with the same columns in the same order."""
    own = [{each.name.lower(): each for each in side.visible} for side in (left, right)]
    if len(own[0]) + len(own[1]) < len(left.visible) + len(right.visible):
        raise AnalysisException("unionByName needs each side's columns to have different names.")
    if (lacking := own[0].keys() ^ own[1].keys()) and not allow_missing:
        raise AnalysisException(f"Only one side has {', '.join(sorted(lacking))}. Pass allowMissingColumns=True.")
    names = own[0] | {key: each for key, each in own[1].items() if key not in own[0]}
    return [
        side
        if list(has) == list(names)
        else side.select(
            [side.reference(has[key]) if key in has else as_value(None).alias(each.name) for key, each in names.items()]
        )
        for side, has in zip((left, right), own)
    ]
