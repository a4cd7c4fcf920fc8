"""Joins and set operations between DataFrames."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from coconino.api.columns.column import as_column, as_value
from coconino.api.columns.terms import Locate, tree_of
from coconino.api.frames.lineage import Lineage
from coconino.api.frames.resolved import ResolvedFrame, locator
from coconino.api.frames.step_resolver import StepResolver
from coconino.api.frames.steps import Join, SetOperation, Step
from coconino.errors import AnalysisException
from coconino.sql.dialect.limits import within_depth
from coconino.sql.trees import aliased, fresh, identifier

# PySpark's names for the types of join, and the `side` and `kind` of the `exp.Join` for each.
_JOIN_TYPES: dict[str, tuple[str | None, str | None]] = {
    **dict.fromkeys(("inner", "cross"), (None, "INNER")),
    **dict.fromkeys(("outer", "full", "fullouter"), ("FULL", None)),
    **dict.fromkeys(("left", "leftouter"), ("LEFT", None)),
    **dict.fromkeys(("right", "rightouter"), ("RIGHT", None)),
    **dict.fromkeys(("semi", "leftsemi"), ("LEFT", "SEMI")),
    **dict.fromkeys(("anti", "leftanti"), ("LEFT", "ANTI")),
}


def _join_clause(how: str, on: Sequence[Any], locate: Locate) -> exp.Join:
    if (join_type := _JOIN_TYPES.get(how.lower().replace("_", ""))) is None:
        raise AnalysisException(f"There is no join type '{how}'. Use one of {', '.join(_JOIN_TYPES)}.")
    clause = exp.Join(side=join_type[0], kind=join_type[1])
    if not on:
        if clause.kind == "INNER":
            clause.set("kind", "CROSS")
    elif all(isinstance(each, str) for each in on):
        clause.set("using", list(map(identifier, on)))
    else:
        condition = functools.reduce(operator.and_, map(as_column, on))
        clause.set("on", tree_of(condition._term, locate))
    return clause


@within_depth()
def joined(left: ResolvedFrame, right: ResolvedFrame, how: str, on: Sequence[Any]) -> ResolvedFrame:
    """`on` holds the names of keys that both sides have, or else conditions."""
    left_names = {unique: unique for unique in left.step.outputs}
    right_names = {unique: fresh(unique) if unique in left_names else unique for unique in right.step.outputs}
    added = [replace(each, unique=right_names[each.unique]) for each in right.attributes]
    lineage = Lineage((left.lineage, left_names), (right.lineage, right_names))
    clause = _join_clause(how, on, locator(lineage, [*left.attributes, *added]))
    attributes = StepResolver("", left.views, source=left.step, attributes=left.attributes, joined=added).join(clause)
    merged_keys = {each.unique: aliased(each.value(), each.unique) for each in attributes if each.merged is not None}
    attributes = [each if each.merged is None else replace(each, merged=None) for each in attributes]
    uniques = list(dict.fromkeys(each.unique for each in attributes))
    step = Join(left.step, right.step, right_names, clause, uniques, merged_keys)
    return ResolvedFrame(left.views, step, attributes, lineage)


def _visible_step(frame: ResolvedFrame) -> Step:
    """A step that gives the frame's visible columns in their order, and no others."""
    is_exact = list(frame.step.outputs) == [each.unique for each in frame.visible]
    return frame.step if is_exact else frame.keep(frame.visible).step


def set_operation(
    operation: type[exp.SetOperation], left: ResolvedFrame, right: ResolvedFrame, *, distinct: bool
) -> ResolvedFrame:
    if len(left.visible) != len(right.visible):
        raise AnalysisException(
            f"The sides of {operation.key.upper()} have {len(left.visible)} and {len(right.visible)} columns."
        )
    first = _visible_step(left)
    return left.then(SetOperation(operation, distinct, first, _visible_step(right), first.outputs), left.visible)


def aligned(left: ResolvedFrame, right: ResolvedFrame, allow_missing: bool) -> tuple[ResolvedFrame, ResolvedFrame]:
    """Both sides with the same columns in the same order. A column that one side lacks is NULL there."""
    left_names, right_names = ({each.name.lower(): each.name for each in side.visible} for side in (left, right))
    if len(left_names) < len(left.visible) or len(right_names) < len(right.visible):
        raise AnalysisException("unionByName needs each side's columns to have different names.")
    lacking = left_names.keys() ^ right_names.keys()
    if lacking and not allow_missing:
        raise AnalysisException(f"Only one side has {', '.join(sorted(lacking))}. Pass allowMissingColumns=True.")
    names = [*left_names.values(), *(name for key, name in right_names.items() if key not in left_names)]
    return _with_names(left, names), _with_names(right, names)


def _with_names(frame: ResolvedFrame, names: Sequence[str]) -> ResolvedFrame:
    own = {each.name.lower(): frame.reference(each) for each in frame.visible}
    if list(own) == [name.lower() for name in names]:
        return frame
    return frame.select([own[name.lower()] if name.lower() in own else as_value(None).alias(name) for name in names])
