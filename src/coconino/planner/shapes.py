"""The ordinary SQL that turns a search's matches into a join's rows. It is the same on every engine."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from coconino.catalog.topics.internal import Z_ORDER
from coconino.join.condition import Padding, Test
from coconino.planner.plan import Input, SpatialJoin, preserves
from coconino.planner.trees import (
    ROW_ID,
    aliased,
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
)


class Numbered(NamedTuple):
    """An input's payload, with a column that numbers its rows."""

    query: exp.Select
    id: str


def probe_name(test: Test) -> str:
    return f"coconino_probe_{test.name.lower()}"


def padding_for(step: SpatialJoin, streamed: int) -> Padding:
    if not preserves(step.kind, streamed):
        return Padding.NEVER
    return Padding.ALWAYS if step.residual or len(step.lookups) > 1 else Padding.IF_UNMATCHED


def one_match_is_enough(step: SpatialJoin, streamed: int) -> bool:
    return step.kind in ("semi", "anti") and streamed == 0 and not step.residual and step.objects is None


def _compare(kind: type[exp.Expr], name: str, value: int) -> exp.Expr:
    return kind(this=column(name), expression=integer(value))


def in_spatial_order(side: Input) -> exp.Select:
    query = select(outputs(side.query), side.query)
    query.set("order", exp.Order(expressions=[exp.Ordered(this=call(Z_ORDER, column(side.keys[0].geometry)))]))
    return query


def broadcast_join(step: SpatialJoin, built: int, indexed: Numbered, handles: Sequence[int]) -> exp.Select:
    """Probe for each streamed row, explode the matches, and join them to the indexed rows by number."""
    streamed, padding = step.inputs[1 - built], padding_for(step, 1 - built)
    match, row = fresh("match"), fresh("row")
    probes = [
        call(
            probe_name(lookup.condition.test),
            integer(handle),
            column(key.geometry),
            column(key.radius) if key.radius else double(0.0),
        )
        for lookup, key, handle in zip(step.lookups, streamed.keys, handles)
    ]
    matches = probes[0] if len(probes) == 1 else exp.ArrayDistinct(this=exp.Flatten(this=exp.Array(expressions=probes)))
    source, carried = streamed.query, streamed.payload
    if padding == Padding.ALWAYS:
        source, carried = select([*outputs(source), aliased(call(ROW_ID), row)], source), [*carried, row]
    # In the select list, because DuckDB runs a LATERAL VIEW 20 times slower.
    exploded = select([*carried, aliased(exp.Explode(this=matches), match)], source)
    terms = [same(match, indexed.id), *step.residual]
    if padding == Padding.NEVER:
        if step.kind == "inner":
            return select(step.outputs, exploded, join("inner", indexed.query, terms[:1]), where=step.residual)
        kind = step.kind if step.kind in ("semi", "anti") else "left"
        return select(step.outputs, indexed.query, join(kind, exploded, terms))
    outer = join("full" if step.kind == "full" else "left", indexed.query, terms)
    if padding == Padding.IF_UNMATCHED:
        if step.kind == "anti":
            return select(step.outputs, exploded, where=[_compare(exp.LT, match, 0)])
        if step.kind == "semi":
            matched = exp.GTE(this=exp.ArrayMax(this=matches), expression=integer(0))
            return select(step.outputs, streamed.query, where=[matched])
        return select(step.outputs, exploded, outer)
    # Each streamed row has one padding row, which stands for it if no pair survives the residual.
    survivors = fresh("survivors")
    count = exp.Window(this=exp.Count(this=column(indexed.id)), partition_by=[column(row)], over="OVER")
    counted = select([*step.outputs, match, indexed.id, aliased(count, survivors)], exploded, outer)
    stands_in = exp.And(
        this=_compare(exp.LT, match, 0), expression=_compare(exp.GT if step.kind == "semi" else exp.EQ, survivors, 0)
    )
    if step.kind in ("semi", "anti"):
        return select(step.outputs, counted, where=[stands_in])
    is_pair = exp.Not(this=is_null(column(indexed.id)))
    return select(step.outputs, counted, where=[exp.Or(this=is_pair, expression=grouped(stands_in))])


def merged_pairs(step: SpatialJoin, pairs: exp.Select) -> exp.Select:
    """The distinct pairs, from the rows of left id, right id and distance that the cells reported.

    A KNN query that met several cells has a distance on its rows, and keeps the k best of them.
    """
    *ids, distance = outputs(pairs)
    if step.objects is None:
        merged = select(ids, pairs)
        merged.set("distinct", exp.Distinct() if len(step.lookups) > 1 else None)
        return merged
    condition, final = step.lookups[0].condition, select(ids, pairs, where=[is_null(column(distance))])
    contested = renamed_copy(pairs)
    *ids, distance = outputs(contested)
    contested = select([*ids, distance], contested, where=[exp.Not(this=is_null(column(distance)))])
    contested.set("distinct", exp.Distinct())
    keys = [distance] if condition.ties else [distance, ids[step.objects]]
    order = exp.Order(expressions=[exp.Ordered(this=column(key), nulls_first=True) for key in keys])
    rank = exp.Window(this=exp.Rank(), partition_by=[column(ids[1 - step.objects])], order=order, over="OVER")
    place = fresh("rank")
    best = select(ids, select([*ids, aliased(rank, place)], contested), where=[_compare(exp.LTE, place, condition.k)])
    both = exp.Union(this=exp.Subquery(this=final), expression=exp.Subquery(this=best), distinct=False)
    return select(outputs(final), both)


def paired_join(step: SpatialJoin, sides: Sequence[Numbered], pairs: exp.Select) -> exp.Select:
    """Join both inputs to the pairs of their ids."""
    ids = outputs(pairs)

    def attached(query: exp.Select, inputs: Sequence[Numbered], names: list[str], wanted: set[str]) -> exp.Select:
        joins = [
            join("inner", each.query, [same(each.id, ids[side])])
            for side, each in enumerate(inputs)
            if wanted.intersection(outputs(each.query))
        ]
        return select(names, query, *joins, where=step.residual)

    if step.kind == "inner":
        return attached(pairs, sides, step.outputs, {*step.outputs, *references(*step.residual)})
    if step.residual:
        # These copies share their names with the originals, but only the ids leave this subquery.
        pairs = attached(
            pairs, [each._replace(query=each.query.copy()) for each in sides], ids, references(*step.residual)
        )
    kept = int(step.kind == "right")
    to_pairs, to_other = (same(sides[side].id, ids[side]) for side in (kept, 1 - kept))
    if step.kind in ("semi", "anti"):
        return select(step.outputs, sides[0].query, join(step.kind, pairs, [to_pairs]))
    other = join("full" if step.kind == "full" else "left", sides[1 - kept].query, [to_other])
    return select(step.outputs, sides[kept].query, join("left", pairs, [to_pairs]), other)
