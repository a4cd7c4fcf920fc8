"""Join shuffled cells in pieces of bounded size, the largest first, on all threads."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coconino.engines.duckdb.shuffle import CellPiece, ShuffleWriter, pieces_of, read_piece
from coconino.join.cells import PAIRS, CellJoin
from coconino.native.threads import for_each

_PAIRS_PER_INSERT = 1 << 18


class Task(NamedTuple):
    """Index one piece of a cell's rows, and probe it with some pieces of the other input."""

    join: CellJoin
    cell: int
    built: CellPiece
    streamed: list[CellPiece]
    cell_is_split: bool  # whether the cell's indexed rows fill other pieces too

    @property
    def weight(self) -> int:
        return sum(segment.weight for piece in (self.built, *self.streamed) for segment in piece)


def plan_tasks(
    join: CellJoin, sides: Sequence[Sequence[ShuffleWriter]], piece_bytes: int, threads: int
) -> tuple[list[Task], list[int]]:
    """The tasks, and the number of rows in each cell."""
    tasks, loads = [], []
    for cell in range(len(join.cells)):
        built, streamed = (pieces_of(sides[side], cell, piece_bytes) for side in (join.built, 1 - join.built))
        loads.append(sum(segment.rows for piece in (*built, *streamed) for segment in piece))
        shares = min(threads, len(streamed))
        tasks += [
            Task(join, cell, piece, streamed[i::shares], len(built) > 1) for piece in built for i in range(shares)
        ]
    return tasks, loads


def run_tasks(
    tasks: list[Task], keep: Callable[[pa.Table], None], check_cancelled: Callable[[], None], threads: int
) -> tuple[int, int]:
    """Give all pairs to `keep`, and return the numbers of candidates and of matches."""
    counts: list[tuple[int, int]] = []
    waiting: list[pa.RecordBatch] = []
    waiting_rows, lock = 0, threading.Lock()

    def report(pairs: pa.RecordBatch) -> None:
        nonlocal waiting, waiting_rows
        with lock:
            waiting.append(pairs)
            waiting_rows += len(pairs)
            if waiting_rows < _PAIRS_PER_INSERT:
                return
            full, waiting, waiting_rows = waiting, [], 0
        keep(pa.Table.from_batches(full))

    def run(task: Task) -> None:
        built = read_piece(task.built, in_id_order=task.join.knn_sample is not None)
        index = task.join.index(task.cell, built)
        for piece in task.streamed:
            streamed = read_piece(piece)
            if task.cell_is_split and streamed.contested is not None:
                streamed = streamed._replace(contested=np.ones(len(streamed.ids), bool))
            for pairs in task.join.pairs(index, built, streamed):
                check_cancelled()
                report(pairs)
        counts.append((index.native.candidates, index.native.matches))

    for_each(run, sorted(tasks, key=lambda task: -task.weight), threads)
    keep(pa.Table.from_batches(waiting, PAIRS))
    return sum(count[0] for count in counts), sum(count[1] for count in counts)
