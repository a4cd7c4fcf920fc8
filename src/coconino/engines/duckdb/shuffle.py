"""The shuffle of a partitioned join on the embedded engine: an input's keys and row ids, spilled to disk by cell.

A row is written for each cell that its search box meets. A *segment* is one record batch of a cell's rows, and a
*piece* is as many of a cell's segments as may be held in memory at once.
"""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coconino.join.cells import ROW_OVERHEAD, CellJoin, CellRows
from coconino.join.index import Keys
from coconino.native.arrow import from_numpy, to_numpy

_SHARED_FROM = 256 << 10  # a row that would add this many bytes of copies is written once, for all its cells


class Segment(NamedTuple):
    """An Arrow record batch in a spill file."""

    writer: "ShuffleWriter"
    offset: int
    size: int
    rows: int

    @property
    def weight(self) -> int:
        return self.size + ROW_OVERHEAD * self.rows


class ShuffleWriter:
    """One thread's share of a shuffle, in a file that has no name and so cannot be left behind."""

    def __init__(self, folder: str, join: CellJoin, side: int, piece_bytes: int) -> None:
        self._join, self._side, self._piece_bytes = join, side, piece_bytes
        os.makedirs(folder, 0o700, exist_ok=True)  # a system may clear temporary folders that have been idle for days
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock, self._end = threading.Lock(), 0
        self.segments: dict[int, list[Segment]] = defaultdict(list)
        self._waiting: list[tuple[pa.RecordBatch, np.ndarray]] = []
        self._waiting_bytes = 0

    def close(self) -> None:
        with suppress(OSError):  # a full disk has no room for what is still buffered, which nobody will read
            self._file.close()

    def add(self, ids: np.ndarray, keys: Keys) -> None:
        rows, cells = self._join.route(self._side, keys)
        copies = np.bincount(rows, minlength=len(ids))
        columns = {"id": from_numpy(ids), "geometry": keys.geometries}
        if keys.radii is not None:
            columns["radius"] = keys.radii
        if self._join.knn_sample is not None and self._side == self._join.first:
            columns["contested"] = from_numpy((copies > 1).view(np.uint8))
        batch = pa.record_batch(columns)
        self._schema = batch.schema
        offsets = np.frombuffer(keys.geometries.buffers()[1], np.int64, len(ids) + 1, 8 * keys.geometries.offset)
        lengths = np.diff(offsets)
        shared = lengths * (copies - 1) > _SHARED_FROM
        for row in np.flatnonzero(shared):
            segment = self._write(batch.slice(row, 1))
            for cell in cells[np.searchsorted(rows, row) :][: copies[row]].tolist():
                self.segments[cell].append(segment)
        if shared.any():
            rows, cells = rows[~shared[rows]], cells[~shared[rows]]
        # Rows that go to many cells are copied out a share at a time, so that the copies stay small too.
        sizes = np.cumsum(lengths[rows] + 32)
        cuts = np.searchsorted(sizes, np.arange(self._piece_bytes, sizes[-1] if len(sizes) else 0, self._piece_bytes))
        for some_rows, their_cells in zip(np.split(rows, cuts), np.split(cells, cuts)):
            self._wait(batch, some_rows, their_cells)

    def _wait(self, batch: pa.RecordBatch, rows: np.ndarray, cells: np.ndarray) -> None:
        """Hold rows back, in the order of their cells, until there are enough to write long segments."""
        order = np.argsort(cells.astype(np.min_scalar_type(len(self._join.cells))), kind="stable")
        bounds = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=len(self._join.cells)))])
        self._waiting.append((batch.take(from_numpy(rows[order])), bounds))
        self._waiting_bytes += self._waiting[-1][0].nbytes + bounds.nbytes
        if self._waiting_bytes > self._piece_bytes // 2:
            self.flush()

    def flush(self) -> None:
        filled = sum((np.diff(bounds) for _, bounds in self._waiting), np.zeros(len(self._join.cells), np.int64))
        for cell in np.flatnonzero(filled).tolist():
            whole = _as_one([batch[bounds[cell] : bounds[cell + 1]] for batch, bounds in self._waiting])
            # A crowded cell gets several segments, so that it can be parted among threads.
            step = max(1, len(whole) * self._piece_bytes // (4 * (whole.nbytes + ROW_OVERHEAD * len(whole))))
            self.segments[cell] += [self._write(whole.slice(start, step)) for start in range(0, len(whole), step)]
        self._waiting, self._waiting_bytes = [], 0

    def _write(self, batch: pa.RecordBatch) -> Segment:
        segment = Segment(self, self._end, self._file.write(batch.serialize()), len(batch))
        self._end += segment.size
        return segment

    def read(self, segment: Segment) -> pa.RecordBatch:
        buffer = pa.allocate_buffer(segment.size)
        with self._lock:
            self._file.seek(segment.offset)
            self._file.readinto(memoryview(buffer))
        return pa.ipc.read_record_batch(buffer, self._schema)


def _as_one(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


CellPiece = list[Segment]


def pieces_of(writers: Sequence[ShuffleWriter], cell: int, piece_bytes: int) -> list[CellPiece]:
    """A cell's segments, in groups that are small enough to hold in memory."""
    pieces: list[CellPiece] = []
    weight = 0
    for segment in (segment for writer in writers for segment in writer.segments.get(cell, ())):
        if not pieces or weight + segment.weight > piece_bytes:
            pieces.append([])
            weight = 0
        pieces[-1].append(segment)
        weight += segment.weight
    return pieces


def read_piece(piece: CellPiece, in_id_order: bool = False) -> CellRows:
    batch = _as_one([segment.writer.read(segment) for segment in piece])
    if in_id_order:
        batch = batch.take(from_numpy(np.argsort(to_numpy(batch["id"], np.int64), kind="stable")))
    columns = dict(zip(batch.schema.names, batch.columns))
    contested = to_numpy(columns["contested"], np.bool_) if "contested" in columns else None
    return CellRows(to_numpy(columns["id"], np.int64), Keys(columns["geometry"], columns.get("radius")), contested)
