"""The ordinary SQL that turns a search's matches into a join's rows. It is the same on every engine.

| Function | What the search gave |
| --- | --- |
| `broadcast_join` | an index, which SQL probes for the numbers of the matching rows |
| `paired_join` | pairs of row ids, from the cells of a partitioned join |
| `carried_join` | pairs that carry their payload, from the cells of a partitioned join |

*Padding* is a row with NULL for one input, which stands for a row of the other that an outer, semi or anti join must
account for. These functions adopt the step's trees, so they are given a run's copies.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from coconino.join.condition import Padding, Test
from coconino.planner.plan import JoinInput, Key, SpatialJoin, preserves
from coconino.spatial.topics.internal import Z_ORDER
from coconino.sql.trees import (
    ROW_ID,
    aliased,
    all_of,
    call,
    column,
    double,
    fresh,
    grouped,
    integer,
    is_null,
    join,
    outputs,
    references,
    renamed_copy,
    same,
    select,
    when,
)


class Numbered(NamedTuple):
    """An input's payload, with a column that numbers its rows."""

    query: exp.Select
    id: str
    # Where an engine can do so without a join: the payload's values, aliased, for the id in the given column.
    values_at: Callable[[str], list[exp.Expr]] | None = None


def probe_name(test: Test) -> str:
    return f"coconino_probe_{test.name.lower()}"


PREFILTER_NAME = "coconino_prefilter"


def padding_for(step: SpatialJoin, streamed: int) -> Padding:
    """When a probe must give padding: always, if a residual term or another lookup has yet to decide on the row."""
    if not preserves(step.join_type, streamed):
        return Padding.NEVER
    return Padding.ALWAYS if step.residual or len(step.lookups) > 1 else Padding.IF_UNMATCHED


def one_match_is_enough(step: SpatialJoin, streamed: int) -> bool:
    return step.join_type in ("semi", "anti") and streamed == 0 and not step.residual and step.objects is None


def _compare(operator: type[exp.Expr], name: str, value: int) -> exp.Expr:
    return operator(this=column(name), expression=integer(value))


def in_spatial_order(side: JoinInput) -> exp.Select:
    """An input's rows, sorted along a Z-order curve."""
    query = select(outputs(side.query), side.query)
    query.set("order", exp.Order(expressions=[exp.Ordered(this=call(Z_ORDER, column(side.keys[0].geometry)))]))
    return query


def _search(function: str, handle: int, key: Key) -> exp.Expr:
    return call(function, integer(handle), column(key.geometry), column(key.radius) if key.radius else double(0.0))


def prefiltered(side: JoinInput, handle: int) -> exp.Select:
    return select(outputs(side.query), side.query, where=[_search(PREFILTER_NAME, handle, side.keys[0])])


def broadcast_join(step: SpatialJoin, built: int, indexed: Numbered, handles: Sequence[int]) -> exp.Select:
    """Probe for each streamed row, explode the matches, and join them to the indexed rows by number."""
    streamed = step.inputs[1 - built]
    padding = padding_for(step, 1 - built)
    match, row = fresh("match"), fresh("row")
    probes = [
        _search(probe_name(lookup.condition.test), handle, key)
        for lookup, key, handle in zip(step.lookups, streamed.keys, handles)
    ]
    matches = probes[0] if len(probes) == 1 else exp.ArrayDistinct(this=exp.Flatten(this=exp.Array(expressions=probes)))
    source, carried = streamed.query, list(streamed.payload)
    if padding == Padding.ALWAYS:
        source = select([*outputs(source), aliased(call(ROW_ID), row)], source)
        carried = [*carried, row]
    # In the select list, because DuckDB runs a LATERAL VIEW 20 times slower.
    exploded = select([*carried, aliased(exp.Explode(this=matches), match)], source)
    terms = [same(match, indexed.id), *step.residual]
    is_lookup = step.join_type in ("inner", "right" if built == 0 else "left") and padding != Padding.ALWAYS
    if is_lookup and indexed.values_at:
        return select(step.outputs, select([*carried, *indexed.values_at(match)], exploded), where=step.residual)
    if padding == Padding.NEVER:
        if step.join_type == "inner":
            return select(step.outputs, exploded, join("inner", indexed.query, terms[:1]), where=step.residual)
        join_type = step.join_type if step.join_type in ("semi", "anti") else "left"
        return select(step.outputs, indexed.query, join(join_type, exploded, terms))
    if padding == Padding.ALWAYS:
        if indexed.values_at:
            number = aliased(when(_compare(exp.GTE, match, 0), column(match)), indexed.id)
            rows = select([*carried, *indexed.values_at(match), number], exploded)
        else:
            rows = select([*carried, *outputs(indexed.query)], exploded, join("left", indexed.query, terms[:1]))
        if preserves(step.join_type, built):
            rows = with_padding(rows, indexed.query.copy())
        return join_of_candidates(
            step.join_type, step.outputs, rows, (row, indexed.id) if built else (indexed.id, row), step.residual
        )
    if step.join_type == "anti":
        return select(step.outputs, exploded, where=[_compare(exp.LT, match, 0)])
    if step.join_type == "semi":
        matched = exp.GTE(this=exp.ArrayMax(this=matches), expression=integer(0))
        return select(step.outputs, streamed.query, where=[matched])
    return select(step.outputs, exploded, join("full" if step.join_type == "full" else "left", indexed.query, terms))


def union_all(first: exp.Select, second: exp.Select) -> exp.Select:
    both = exp.Union(this=exp.Subquery(this=first), expression=exp.Subquery(this=second), distinct=False)
    return select(outputs(first), both)


def with_padding(rows: exp.Select, side: exp.Select) -> exp.Select:
    """Add a row for each of an input's, with NULL in the other input's columns."""
    own = set(outputs(side))
    return union_all(rows, select([name if name in own else aliased(exp.Null(), name) for name in outputs(rows)], side))


def _over(function: exp.Expr, partition: Sequence[exp.Expr], order: Sequence[str] = ()) -> exp.Expr:
    keys = [exp.Ordered(this=column(key), nulls_first=True) for key in order]
    return exp.Window(
        this=function, partition_by=list(partition), order=exp.Order(expressions=keys) if keys else None, over="OVER"
    )


def _ranked(rows: exp.Select, rank: exp.Expr, most: int, exempt: Sequence[exp.Expr] = ()) -> exp.Select:
    """The rows whose rank is at most `most`, and those that meet an `exempt` condition."""
    names, rank_name = outputs(rows), fresh("rank")
    kept = functools.reduce(lambda a, b: exp.Or(this=a, expression=b), exempt, _compare(exp.LTE, rank_name, most))
    return select(names, select([*names, aliased(rank, rank_name)], rows), where=[kept])


def _nearest(step: SpatialJoin, rows: exp.Select, ids: Sequence[str], distance: str) -> exp.Select:
    """The k best of each query's distinct candidates. A row with no distance is padding, and stays."""
    condition, queries = step.lookups[0].condition, step.lookups[0].first
    partition = [*_by_row(ids[queries], ids[1 - queries]), is_null(column(distance))]
    rank = _over(exp.Rank(), partition, [distance] if condition.ties else [distance, ids[1 - queries]])
    return _ranked(rows, rank, condition.k, [is_null(column(distance))])


def _by_row(own: str, other: str) -> list[exp.Expr]:
    """A window for each row of one input, which does not lump together the rows in which that input is NULL."""
    return [column(own), when(is_null(column(own)), column(other))]


def join_of_candidates(
    join_type: str, names: list[str], rows: exp.Select, ids: Sequence[str], residual: Sequence[exp.Expr]
) -> exp.Select:
    """A join's rows, from its candidate pairs and one padding row for each preserved row.

    A padding row has NULL for the other input's id. It stands for its row if no pair survives the residual.
    """
    if join_type == "inner":
        return select(names, rows, where=residual)
    is_padding = exp.Or(this=is_null(column(ids[0])), expression=is_null(column(ids[1])))
    condition = all_of(residual)
    survives = [exp.Or(this=is_padding.copy(), expression=grouped(condition))] if condition else []
    counts = []
    kept: exp.Expr = exp.false() if join_type in ("semi", "anti") else exp.Not(this=grouped(is_padding))
    for side in (0, 1):
        if not preserves(join_type, side):
            continue
        own, other = ids[side], ids[1 - side]
        pairs = when(exp.Not(this=is_null(column(own))), column(other))
        partition = [column(own)] if join_type != "full" else _by_row(own, other)
        counts.append(aliased(_over(exp.Count(this=pairs), partition), fresh("survivors")))
        alone = _compare(exp.GT if join_type == "semi" else exp.EQ, counts[-1].alias, 0)
        kept = exp.Or(this=kept, expression=grouped(exp.And(this=is_null(column(other)), expression=alone)))
    return select(names, select([*names, *ids, *counts], rows, where=survives), where=[kept])


def carried_join(step: SpatialJoin, rows: exp.Select, ids: Sequence[str], distance: str) -> exp.Select:
    """A join's rows, when the cells gave pairs and padding rows with their payload."""
    if len(step.lookups) > 1 or step.objects is not None:  # several cells may have reported one pair
        rows = _ranked(rows, _over(exp.RowNumber(), list(map(column, ids)), ids[:1]), 1)
    if step.objects is not None:
        rows = _nearest(step, rows, ids, distance)
    return join_of_candidates(step.join_type, step.outputs, rows, ids, step.residual)


def _merged_pairs(step: SpatialJoin, pairs: exp.Select) -> exp.Select:
    """The distinct pairs, from the rows of left id, right id and distance that the cells reported.

    A KNN query that met several cells has a distance on its rows, and keeps the k best of them.
    """
    *ids, distance = outputs(pairs)
    if step.objects is None:
        merged = select(ids, pairs)
        merged.set("distinct", exp.Distinct() if len(step.lookups) > 1 else None)
        return merged
    final = select(ids, pairs, where=[is_null(column(distance))])
    contested = renamed_copy(pairs)
    *ids, distance = outputs(contested)
    contested = select([*ids, distance], contested, where=[exp.Not(this=is_null(column(distance)))])
    contested.set("distinct", exp.Distinct())
    return union_all(final, select(ids, _nearest(step, contested, ids, distance)))


def paired_join(step: SpatialJoin, sides: Sequence[Numbered], pairs: exp.Select) -> exp.Select:
    """A join's rows, when the cells gave only ids."""
    pairs = _merged_pairs(step, pairs)
    ids = outputs(pairs)

    def attached(query: exp.Select, inputs: Sequence[Numbered], names: list[str], wanted: set[str]) -> exp.Select:
        joins = [
            join("inner", each.query, [same(each.id, ids[side])])
            for side, each in enumerate(inputs)
            if wanted.intersection(outputs(each.query))
        ]
        return select(names, query, *joins, where=step.residual)

    if step.join_type == "inner":
        return attached(pairs, sides, step.outputs, {*step.outputs, *references(*step.residual)})
    if step.residual:
        # These copies share their names with the originals, but only the ids leave this subquery.
        pairs = attached(
            pairs, [each._replace(query=each.query.copy()) for each in sides], ids, references(*step.residual)
        )
    kept = int(step.join_type == "right")
    to_pairs, to_other = (same(sides[side].id, ids[side]) for side in (kept, 1 - kept))
    if step.join_type in ("semi", "anti"):
        return select(step.outputs, sides[0].query, join(step.join_type, pairs, [to_pairs]))
    other = join("full" if step.join_type == "full" else "left", sides[1 - kept].query, [to_other])
    return select(step.outputs, sides[kept].query, join("left", pairs, [to_pairs]), other)
