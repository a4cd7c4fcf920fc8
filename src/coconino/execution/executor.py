"""Run one spatial join on any engine, and give ordinary SQL for its rows.

A *broadcast* join collects one input and indexes it, and the SQL probes that index with each row of the other. If no
input is small enough to collect, a *partitioned* join cuts space into cells by a sample, and each cell is joined.
"""

import time
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from sqlglot import exp

from coconino.config.parameters import (
    FILTER_PUSH_DOWN,
    GRID_TYPE,
    INDEX_BUILD_SIDE,
    INDEX_TYPE,
    PARTITION_SIDE,
    USE_INDEX,
)
from coconino.config.settings import SedonaConf
from coconino.execution.protocol import Collected, Execution, Tally
from coconino.index.partitioning import Sample, grid_cells
from coconino.join.cells import ROW_OVERHEAD, CellJoin
from coconino.join.index import Index, Keys, compute_boxes, known_srids
from coconino.native.arrow import to_numpy
from coconino.planner.joins import join_sql
from coconino.planner.joins.strategy import Broadcast, cell_target, choose, is_worth_prefiltering, is_worth_sorting
from coconino.planner.plan import SIDES, JoinInput, Key, SpatialJoin
from coconino.planner.scans.skipping import skip_by_join
from coconino.spatial.topics.internal import BYTE_SIZE, FIRST_VERTEX
from coconino.sql import facts
from coconino.sql.trees import aliased, call, column, every, fresh, select

_SAMPLE_ROWS = (20_000, 1_000_000)
_SAMPLED_PER_CELL = 50
_PICTURED_POINTS = 20_000


@dataclass
class Grid:
    """The cells of a partitioned join, for a picture."""

    cells: np.ndarray
    on_sphere: bool
    points: np.ndarray  # some of the sample that it was cut from
    bytes: np.ndarray  # expected in each cell
    rows: list[int] | None = None  # counted in each cell, if the engine does so


@dataclass
class Outcome:
    """What happened when a join ran."""

    broadcast: Broadcast | None = None
    collected: tuple[int, int] = (0, 0)  # rows and bytes
    indexes: list[Index] = field(default_factory=list)  # they count as the final query probes them
    tally: Tally | None = None
    grids: list[Grid] = field(default_factory=list)
    seconds: float = 0.0


def index_type(step: SpatialJoin, conf: SedonaConf) -> str:
    if step.objects is not None:
        return "rtree"
    return conf[INDEX_TYPE] if conf[USE_INDEX] else "none"


def partition_roles(step: SpatialJoin, conf: SedonaConf) -> tuple[int, int]:
    """The input that shapes the grid, and the one that is indexed in each cell."""
    if step.objects is not None:
        return step.objects, step.objects
    return SIDES.index(conf[PARTITION_SIDE]), SIDES.index(conf[INDEX_BUILD_SIDE])


def run_join(
    step: SpatialJoin, execution: Execution, conf: SedonaConf, may_broadcast: bool
) -> tuple[exp.Select, Outcome]:
    """Return a query for the join's rows, and what happened. The step's trees are used up, so pass no plan's own."""
    outcome, start = Outcome(), time.perf_counter()
    attempts = choose(step, conf).attempts if may_broadcast else []
    for attempt in attempts:
        step = step.with_input(attempt.side, execution.before_collecting(step.inputs[attempt.side].query))
        if collected := execution.collect(step, attempt.side, attempt.limit):
            rows = _broadcast(step, attempt, collected, execution, conf, outcome)
            break
    else:
        rows = _partition(step, execution, conf, outcome)
    outcome.seconds = time.perf_counter() - start
    return rows, outcome


def _broadcast(
    step: SpatialJoin,
    attempt: Broadcast,
    collected: Collected,
    execution: Execution,
    conf: SedonaConf,
    outcome: Outcome,
) -> exp.Select:
    side, streamed = step.inputs[attempt.side], 1 - attempt.side
    outcome.broadcast, outcome.collected = attempt, (len(collected.table), collected.table.nbytes)
    for lookup, key in zip(step.lookups, side.keys):
        batches = [key.of(batch) for batch in collected.table.to_batches()]
        probes = step.inputs[streamed].size.rows
        index = Index.of_rows(batches, lookup.condition, index_type(step, conf), execution.parallelism, probes)
        index.configure(
            is_first=lookup.first == attempt.side,
            padding=join_sql.padding_for(step, streamed),
            one_is_enough=join_sql.one_match_is_enough(step, streamed),
        )
        outcome.indexes.append(index)
    if conf[FILTER_PUSH_DOWN]:
        skip_by_join(step, attempt.side, collected.table, execution.to_arrow)
    if split := execution.split_scan(step.inputs[streamed].query):
        facts.SOURCE.set(every(step.inputs[streamed].query, exp.Table)[0], split)
    handles = list(map(execution.publish, outcome.indexes))
    if execution.has_native_calls and is_worth_prefiltering(step, streamed):
        step = step.with_input(streamed, join_sql.prefiltered(step.inputs[streamed], handles[0]))
    if is_worth_sorting(step, streamed, outcome.indexes[0], execution.sort_bytes):
        step = step.with_input(streamed, join_sql.in_spatial_order(step.inputs[streamed]))
    return join_sql.broadcast_join(step, attempt.side, collected.payload, handles)


def _partition(step: SpatialJoin, execution: Execution, conf: SedonaConf, outcome: Outcome) -> exp.Select:
    if step.objects is not None:  # their sample bounds the search, so it must be of the very rows that are joined
        objects = step.inputs[step.objects]
        keep = execution.store if objects.may_vary else execution.hold
        step = step.with_input(step.objects, keep(objects.query))
    joins = [_plan_cells(step, number, execution, conf, outcome) for number in range(len(step.lookups))]
    rows, outcome.tally = execution.join_by_cells(step, joins)
    if outcome.tally:
        loads = iter(outcome.tally.loads)
        for grid in outcome.grids:
            grid.rows = [next(loads) for _ in grid.cells]
    return rows


def _plan_cells(step: SpatialJoin, number: int, execution: Execution, conf: SedonaConf, outcome: Outcome) -> CellJoin:
    """Cut space into cells for one lookup, by a sample of both inputs."""
    lookup = step.lookups[number]
    dominant, built = partition_roles(step, conf)

    def target(rows: float, size: float) -> int:
        return cell_target(rows, size, conf, execution.parallelism, execution.cell_bytes)

    guess = target(sum(each.size.rows for each in step.inputs), sum(each.size.bytes for each in step.inputs))
    wanted = int(np.clip(_SAMPLED_PER_CELL * max(guess, lookup.condition.k * guess), *_SAMPLE_ROWS))
    vertices, points, sizes = [], [], []
    rows = total = 0.0
    for side in step.inputs:
        sampled, lengths, stands_for = _sample(side, side.keys[number], wanted, execution)
        items = compute_boxes([Keys(sampled)], lookup.condition.on_sphere).items
        items = items[np.isfinite(items["xmin"]) & np.isfinite(items["ymin"])]
        vertices.append(sampled)
        points.append(np.column_stack([items["xmin"], items["ymin"]]))
        sizes.append((lengths[items["first"]] + ROW_OVERHEAD) * stands_for)
        rows += len(items) * stands_for
        total += lengths[items["first"]].sum() * stands_for
    is_dominant = np.repeat([dominant == 0, dominant == 1], [len(each) for each in points])
    sample = Sample(np.concatenate(points), np.concatenate(sizes), is_dominant)
    cells, cell_sizes = grid_cells(conf[GRID_TYPE], sample, target(rows, total), execution.cell_bytes)
    if dominant == 1:  # they come with the dominant input first
        cell_sizes = cell_sizes[:, ::-1]
    pictured = sample.points[:: 1 + len(sample.points) // _PICTURED_POINTS].copy()
    outcome.grids.append(Grid(cells, lookup.condition.on_sphere, pictured, cell_sizes.sum(axis=1)))
    knn_sample = None if step.objects is None else vertices[step.objects]
    srids = list(map(known_srids, vertices))
    return CellJoin(lookup.condition, lookup.first, built, index_type(step, conf), cells, cell_sizes, srids, knn_sample)


def _sample(side: JoinInput, key: Key, wanted: int, execution: Execution) -> tuple[pa.Array, np.ndarray, float]:
    """A vertex and the byte size of some random rows, and the number of rows that each stands for."""
    values = [aliased(call(name, column(key.geometry)), fresh("sample")) for name in (FIRST_VERTEX, BYTE_SIZE)]
    table, stands_for = execution.sample(select(values, side.query.copy()), wanted)
    vertices, sizes = (each.combine_chunks() for each in table.columns)
    return vertices.cast(pa.large_binary()), to_numpy(sizes, np.float64), stands_for
