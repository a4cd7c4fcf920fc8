"""Choose between broadcasting an input and partitioning both.

Sizes are guesses until an input is read. So the choice is a list of inputs to try to collect, each within a limit,
and a join whose inputs all exceed theirs is partitioned.
"""

import math
from typing import NamedTuple

from coconino.config.parameters import BROADCAST_THRESHOLD, PARTITION_COUNT, USE_INDEX
from coconino.config.settings import SedonaConf
from coconino.join.cells import ROW_OVERHEAD
from coconino.planner.plan import SIDES, SpatialJoin, preserves

_SMALL_JOIN = 1 << 20  # bytes
_ROWS_WITHOUT_INDEX = 2000
_BEYOND_CACHE = 40_000  # indexed rows
_NARROW_ROW = 160  # bytes
_MOST_CELLS = 1 << 16


class Broadcast(NamedTuple):
    side: int
    limit: float  # bytes
    reason: str


class Strategy(NamedTuple):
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
        awkward = join.residual and preserves(join.kind, 1 - side) and not preserves(join.kind, side)
        return join.inputs[side].size.bytes * (8 if awkward else 1)

    # A measured size is still that of the file's encoding, hence the margin.
    sizes = [each.size for each in join.inputs]
    sides = sorted((side for side in sides if not sizes[side].measured or sizes[side].bytes <= 2 * threshold), key=cost)
    within = f"within the threshold of {format_bytes(threshold)}"
    attempts = [Broadcast(side, threshold, f"the {SIDES[side]} input is {within}") for side in sides]
    if len(sides) == 2 and not sizes[sides[0]].measured and (patience := 2 * cost(sides[1]) + _SMALL_JOIN) < threshold:
        # If the guess proves far too low, stop early and take the other input.
        attempts = [attempts[0]._replace(limit=patience), attempts[1], attempts[0]]
    which = "neither input is" if join.objects is None else "the objects are not"
    return Strategy(attempts, f"{which} {within}")


def expected(join: SpatialJoin, strategy: Strategy) -> Broadcast | None:
    """The attempt that will succeed if the guesses are right."""
    return next((each for each in strategy.attempts if join.inputs[each.side].size.bytes <= each.limit), None)


def is_worth_sorting(join: SpatialJoin, streamed: int, indexed_rows: int, sort_bytes: int) -> bool:
    """Probes in random order miss the CPU's cache in a large index. Sorting many narrow rows first halves the time."""
    size = join.inputs[streamed].size
    is_large = indexed_rows >= (_BEYOND_CACHE if join.objects is None else _BEYOND_CACHE // 10)
    return is_large and size.rows >= 4 * indexed_rows and size.bytes <= min(sort_bytes, _NARROW_ROW * size.rows)


def cell_target(rows: float, size: float, conf: SedonaConf, parallelism: int, cell_bytes: int) -> int:
    """How many cells to aim at, for inputs of so many rows and bytes in all."""
    if conf[PARTITION_COUNT] > 0:
        return min(conf[PARTITION_COUNT], _MOST_CELLS)
    size += rows * ROW_OVERHEAD
    cells = max(2 * size / cell_bytes, min(4 * parallelism, size / _SMALL_JOIN))
    return min(max(1, math.ceil(cells if conf[USE_INDEX] else max(cells, rows / _ROWS_WITHOUT_INDEX))), _MOST_CELLS)
