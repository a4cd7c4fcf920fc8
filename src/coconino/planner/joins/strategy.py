"""Choose between broadcasting an input and partitioning both.

Sizes are guesses until an input is read. So the choice is a list of inputs to try to collect, each within a limit,
and a join whose inputs all exceed theirs is partitioned.
"""

import math
from typing import NamedTuple

from coconino.config.parameters import BROADCAST_THRESHOLD, PARTITION_COUNT, USE_INDEX
from coconino.config.settings import SedonaConf
from coconino.join.cells import ROW_OVERHEAD
from coconino.join.condition import Padding
from coconino.join.index import Index
from coconino.planner.joins.join_sql import padding_for
from coconino.planner.plan import SIDES, SpatialJoin, preserves
from coconino.planner.sizes import rows_wanted

_SMALL_JOIN = 1 << 20  # bytes
_ROWS_WITHOUT_INDEX = 2000
_MANY_ROWS, _MANY_OBJECTS = 50_000, 4_000
_POINT, _NARROW_ROW, _BEYOND_CACHE = 48, 320, 8 << 20  # bytes
_MOST_CELLS = 1 << 16


class Broadcast(NamedTuple):
    """An attempt to collect one input."""

    side: int
    limit: float  # bytes
    reason: str


class Strategy(NamedTuple):
    """The broadcasts to try, in order, and what `explain` says if none of them fits."""

    attempts: list[Broadcast]
    reason_to_partition: str


def format_bytes(size: float) -> str:
    power = min(int(math.log(max(size, 1), 1024)), 5)
    return f"{size / 1024**power:.{1 if power else 0}f} {('B', 'KB', 'MB', 'GB', 'TB', 'PB')[power]}"


def choose(join: SpatialJoin, conf: SedonaConf) -> Strategy:
    if not conf[USE_INDEX]:
        return Strategy([], "sedona.global.index is false")
    sides = [0, 1] if join.objects is None else [join.objects]
    for side in sides:
        if join.inputs[side].hinted:
            return Strategy([Broadcast(side, math.inf, f"the {SIDES[side]} input has a BROADCAST hint")], "")
    if (threshold := conf[BROADCAST_THRESHOLD]) <= 0:
        return Strategy([], "sedona.join.autoBroadcastJoinThreshold disables broadcasts")

    def cost(side: int) -> float:
        # Streaming a preserved input past a residual condition takes a window function, which is slow.
        awkward = join.residual and preserves(join.join_type, 1 - side) and not preserves(join.join_type, side)
        return join.inputs[side].size.bytes * (8 if awkward else 1)

    # A measured size is still that of the file's encoding, hence the margin.
    sizes = [each.size for each in join.inputs]
    sides = sorted((side for side in sides if not sizes[side].measured or sizes[side].bytes <= 2 * threshold), key=cost)
    within = f"within the threshold of {format_bytes(threshold)}"
    attempts = [Broadcast(side, threshold, f"the {SIDES[side]} input is {within}") for side in sides]
    if len(sides) == 2 and not sizes[sides[0]].measured:
        # If the guess proves far too low, stop early and take the other input.
        early_limit = 2 * cost(sides[1]) + _SMALL_JOIN
        if early_limit < threshold:
            attempts = [attempts[0]._replace(limit=early_limit), attempts[1], attempts[0]]
    which = "neither input is" if join.objects is None else "the objects are not"
    return Strategy(attempts, f"{which} {within}")


def expected(join: SpatialJoin, strategy: Strategy) -> Broadcast | None:
    """The attempt that will succeed if the guesses are right."""
    return next((each for each in strategy.attempts if join.inputs[each.side].size.bytes <= each.limit), None)


def is_worth_prefiltering(join: SpatialJoin, streamed: int) -> bool:
    """Whether to drop first the streamed points that are far from every indexed row."""
    size = join.inputs[streamed].size
    key = join.inputs[streamed].keys[0]
    is_simple = len(join.lookups) == 1 and join.objects is None and not preserves(join.join_type, streamed)
    return is_simple and size.rows >= _MANY_ROWS and size.widths[key.geometry] <= _POINT


def is_worth_sorting(join: SpatialJoin, streamed: int, index: Index, sort_bytes: int) -> bool:
    """Whether to sort the streamed rows by position before they probe the index.

    Probes in random order miss the CPU's cache in a large index. Sorting narrow rows first halves the time.
    """
    size = join.inputs[streamed].size
    if size.rows < _MANY_ROWS or size.bytes > min(sort_bytes, _NARROW_ROW * size.rows):
        return False
    is_pipelined = not preserves(join.join_type, 1 - streamed) and padding_for(join, streamed) != Padding.ALWAYS
    if (
        is_pipelined and rows_wanted(join.placeholder) < _MANY_ROWS
    ):  # a sort would read every row before the first is shown
        return False
    if join.objects is not None:  # a search also starts from what the one before it found
        return index.tree.size >= _MANY_OBJECTS
    is_compact = index.native.boxes_are_points and index.has_grid
    return not is_compact and index.nbytes + index.geometry_bytes >= _BEYOND_CACHE


def cell_target(rows: float, size: float, conf: SedonaConf, parallelism: int, cell_bytes: int) -> int:
    """How many cells to aim at, for inputs of so many rows and bytes in all."""
    if conf[PARTITION_COUNT] > 0:
        return min(conf[PARTITION_COUNT], _MOST_CELLS)
    size += rows * ROW_OVERHEAD
    cells = max(2 * size / cell_bytes, min(4 * parallelism, size / _SMALL_JOIN))
    if not conf[USE_INDEX]:  # each cell is a nested loop
        cells = max(cells, rows / _ROWS_WITHOUT_INDEX)
    return min(max(1, math.ceil(cells)), _MOST_CELLS)
