"""The embedded engine's partitioned join: spill each input's keys by cell, then join cells in bounded pieces."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from coconino.join.cells import PAIRS, CellJoin, Rows
from coconino.join.index import Keys
from coconino.native.arrow import from_numpy, to_numpy
from coconino.native.threads import for_each
from coconino.planner.strategy import ROW_OVERHEAD

_SHARED_FROM = 256 << 10  # a row that would add this many bytes of copies is written once, for all its cells
_PAIRS_PER_INSERT = 1 << 18


class Segment(NamedTuple):
    """An Arrow record batch in the spill file."""

    offset: int
    size: int
    rows: int

    @property
    def weight(self) -> int:
        return self.size + ROW_OVERHEAD * self.rows


class Shuffle:
    """One input's keys, grouped by cell, in a file that has no name and so cannot be left behind."""

    def __init__(self, folder: str, join: CellJoin, side: int, piece_bytes: int) -> None:
        self.join, self._side, self._piece_bytes = join, side, piece_bytes
        self._file, self._lock, self._end = tempfile.TemporaryFile(dir=folder), threading.Lock(), 0  # noqa: SIM115
        self._segments: dict[int, list[Segment]] = defaultdict(list)
        self._waiting: list[tuple[pa.RecordBatch, np.ndarray]] = []
        self._waiting_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, ids: np.ndarray, keys: Keys) -> None:
        rows, cells = self.join.route(self._side, keys)
        copies = np.bincount(rows, minlength=len(ids))
        columns = {"id": from_numpy(ids), "geometry": keys.geometries}
        if keys.radii is not None:
            columns["radius"] = keys.radii
        if self.join.witnesses is not None and self._side == self.join.first:
            columns["contested"] = from_numpy((copies > 1).view(np.uint8))
        batch = pa.record_batch(columns)
        self._schema = batch.schema
        offsets = np.frombuffer(keys.geometries.buffers()[1], np.int64, len(ids) + 1, 8 * keys.geometries.offset)
        shared = np.diff(offsets) * (copies - 1) > _SHARED_FROM
        for row in np.flatnonzero(shared):
            segment = self._write(batch.slice(row, 1))
            for cell in cells[np.searchsorted(rows, row) :][: copies[row]].tolist():
                self._segments[cell].append(segment)
        if shared.any():
            rows, cells = rows[~shared[rows]], cells[~shared[rows]]
        # Rows that go to many cells are copied out a share at a time, so that the copies stay small too.
        sizes = np.cumsum(np.diff(offsets)[rows] + 32)
        cuts = np.searchsorted(sizes, np.arange(self._piece_bytes, sizes[-1] if len(sizes) else 0, self._piece_bytes))
        for some_rows, their_cells in zip(np.split(rows, cuts), np.split(cells, cuts)):
            self._wait(batch, some_rows, their_cells)

    def _wait(self, batch: pa.RecordBatch, rows: np.ndarray, cells: np.ndarray) -> None:
        """Hold rows back, in the order of their cells, until there are enough to write long segments."""
        order = np.argsort(cells.astype(np.min_scalar_type(len(self.join.cells))), kind="stable")
        bounds = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=len(self.join.cells)))])
        self._waiting.append((batch.take(from_numpy(rows[order])), bounds))
        self._waiting_bytes += self._waiting[-1][0].nbytes + bounds.nbytes
        if self._waiting_bytes > self._piece_bytes // 2:
            self._flush()

    def _flush(self) -> None:
        filled = sum((np.diff(bounds) for _, bounds in self._waiting), np.zeros(len(self.join.cells), np.int64))
        for cell in np.flatnonzero(filled).tolist():
            parts = [batch[bounds[cell] : bounds[cell + 1]] for batch, bounds in self._waiting]
            whole = parts[0] if len(parts) == 1 else pa.concat_batches(parts)
            # A crowded cell gets several segments, so that it can be parted among threads.
            step = max(1, len(whole) * self._piece_bytes // (4 * (whole.nbytes + ROW_OVERHEAD * len(whole))))
            self._segments[cell] += [self._write(whole.slice(start, step)) for start in range(0, len(whole), step)]
        self._waiting, self._waiting_bytes = [], 0

    def _write(self, batch: pa.RecordBatch) -> Segment:
        segment = Segment(self._end, self._file.write(batch.serialize()), len(batch))
        self._end += segment.size
        return segment

    def pieces(self) -> dict[int, list[list[Segment]]]:
        """Each cell's segments, in groups that are small enough to hold in memory."""
        self._flush()
        pieces: dict[int, list[list[Segment]]] = {}
        for cell, segments in self._segments.items():
            pieces[cell], weight = [[]], 0
            for segment in segments:
                if weight and weight + segment.weight > self._piece_bytes:
                    pieces[cell].append([])
                    weight = 0
                pieces[cell][-1].append(segment)
                weight += segment.weight
        return pieces

    def read(self, piece: Sequence[Segment], in_id_order: bool = False) -> Rows:
        batches = []
        for segment in piece:
            buffer = pa.allocate_buffer(segment.size)
            with self._lock:
                self._file.seek(segment.offset)
                self._file.readinto(memoryview(buffer))
            batches.append(pa.ipc.read_record_batch(buffer, self._schema))
        batch = batches[0] if len(batches) == 1 else pa.concat_batches(batches)
        if in_id_order and (np.diff(ids := to_numpy(batch["id"], np.int64)) < 0).any():
            batch = batch.take(from_numpy(np.argsort(ids)))
        columns = dict(zip(batch.schema.names, batch.columns))
        contested = to_numpy(columns["contested"], np.bool_) if "contested" in columns else None
        return Rows(to_numpy(columns["id"], np.int64), Keys(columns["geometry"], columns.get("radius")), contested)


class _Task(NamedTuple):
    built: Shuffle
    streamed: Shuffle
    cell: int
    built_piece: list[Segment]
    streamed_pieces: list[list[Segment]]
    cell_is_split: bool


def _tasks(shuffles: Sequence[Shuffle], threads: int, loads: list[int]) -> list[_Task]:
    built, streamed = shuffles[shuffles[0].join.built], shuffles[1 - shuffles[0].join.built]
    built_pieces, streamed_pieces, tasks = built.pieces(), streamed.pieces(), []
    for cell in range(len(built.join.cells)):
        indexed, probing = built_pieces.get(cell, []), streamed_pieces.get(cell, [])
        loads.append(sum(segment.rows for piece in (*indexed, *probing) for segment in piece))
        shares = min(threads, len(probing))
        for piece in indexed:
            tasks += [_Task(built, streamed, cell, piece, probing[i::shares], len(indexed) > 1) for i in range(shares)]
    return tasks


def join_cells(
    shuffles: Sequence[Sequence[Shuffle]],
    keep: Callable[[pa.Table], None],
    check_cancelled: Callable[[], None],
    threads: int,
) -> tuple[list[int], int, int]:
    """Give all pairs to `keep`. Returns the rows in each cell, and the numbers of candidates and of matches."""
    loads: list[int] = []
    tasks = [task for pair in shuffles for task in _tasks(pair, threads, loads)]
    tasks.sort(
        key=lambda task: -sum(each.weight for piece in (task.built_piece, *task.streamed_pieces) for each in piece)
    )
    counts: list[tuple[int, int]] = []
    waiting: list[pa.RecordBatch] = []
    waiting_rows, lock = 0, threading.Lock()

    def report(pairs: pa.RecordBatch) -> None:
        nonlocal waiting, waiting_rows
        with lock:
            waiting.append(pairs)
            if (waiting_rows := waiting_rows + len(pairs)) < _PAIRS_PER_INSERT:
                return
            full, waiting, waiting_rows = waiting, [], 0
        keep(pa.Table.from_batches(full))

    def run(task: _Task) -> None:
        join = task.built.join
        built = task.built.read(task.built_piece, in_id_order=join.witnesses is not None)
        index = join.index(task.cell, built)
        for piece in task.streamed_pieces:
            check_cancelled()
            streamed = task.streamed.read(piece)
            if task.cell_is_split and streamed.contested is not None:
                streamed = streamed._replace(contested=np.ones(len(streamed.ids), bool))
            for pairs in join.pairs(index, built, streamed):
                check_cancelled()
                report(pairs)
        counts.append((index.native.candidates, index.native.matches))

    for_each(run, tasks, threads)
    keep(pa.Table.from_batches(waiting, PAIRS))
    return loads, sum(count[0] for count in counts), sum(count[1] for count in counts)
