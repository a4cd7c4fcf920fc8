"""A partitioned join (partition-based spatial merge): which cells a row goes to, and the join within one cell.

A row goes to every cell that its search box meets, so a NULL or empty one goes to none. Each pair is still reported
once: see `overlap`. For KNN, a query's box reaches to its k-th nearest row in a sample of the indexed input, and a
query that goes to several cells must have its matches ranked again afterwards.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coconino.geometry.boxes import Node
from coconino.geometry.sphere.great_circle import EARTH_RADIUS
from coconino.join.condition import Condition, Test
from coconino.join.index import Index, Keys
from coconino.join.nearest import RANK_DISTANCE
from coconino.native.arrow import from_numpy, to_numpy

PAIRS = pa.schema({"left": pa.int64(), "right": pa.int64(), "distance": pa.float64()})
ROW_OVERHEAD = 96  # bytes that a row takes in a cell beyond its geometry: ids, boxes and sort keys
_MATCHES_AT_ONCE = 1 << 19


class CellRows(NamedTuple):
    """Some rows of one input, in one cell."""

    ids: np.ndarray
    keys: Keys
    contested: np.ndarray | None = None  # for KNN queries: whether other objects are searched for them elsewhere


@dataclass
class CellJoin:
    """All that a task needs to route rows to cells and to join a cell. Inputs are numbered 0 (left) and 1 (right)."""

    condition: Condition
    first: int  # the input that supplies the first argument
    built: int  # the input that is indexed in each cell
    index_type: str
    cells: np.ndarray  # of Node
    sizes: np.ndarray  # the bytes to expect in each cell, of the left and of the right input
    srids: Sequence[Sequence[int]]  # those other than 0 in a sample of the left and of the right input
    knn_sample: pa.Array | None = None  # for KNN: one vertex of each of some rows of the indexed input

    @cached_property
    def _grids(self) -> list[Index]:
        """An index of the cells for each input. It refuses a row that disagrees with the other input's SRIDs."""
        return [Index.of_boxes(self.cells, self.condition, self.srids[1 - side]) for side in (0, 1)]

    @cached_property
    def _sample_index(self) -> Index:
        condition = Condition(Test.NEAREST, on_sphere=self.condition.on_sphere, k=self.condition.k)
        return Index.of_rows([Keys(self.knn_sample)], condition, "rtree")

    def route(self, side: int, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
        """Which rows go to which cells, as an array of indexes into `keys`, in order, and an array of cells."""
        if self.knn_sample is not None and side == self.first and len(self.cells) > 1:
            keys = Keys(keys.geometries, from_numpy(self._reach(keys)))
        return self._grids[side].pairs(keys)

    def _reach(self, queries: Keys) -> np.ndarray:
        """A distance within which each query has k neighbours: that to its k-th nearest in the sample, or infinity."""
        assert self.knn_sample is not None
        k = self.condition.k
        reach = np.full(len(queries.geometries), math.inf)
        if len(self.knn_sample) >= k:
            lists = self._sample_index.probe(queries)
            offsets = to_numpy(lists.offsets, np.int64)
            rows = np.flatnonzero(np.diff(offsets) == k)
            farthest = to_numpy(lists.values, np.int64)[offsets[rows]]
            reach[rows] = self._distances(queries.geometries, rows, self.knn_sample, farthest) * (1 + 1e-9)
        return reach / EARTH_RADIUS if self.condition.on_sphere else reach

    def _distances(self, queries: pa.Array, rows: np.ndarray, objects: pa.Array, matches: np.ndarray) -> np.ndarray:
        on_sphere = from_numpy(np.full(len(rows), self.condition.on_sphere, np.uint8))
        pairs = queries.take(from_numpy(rows)), objects.take(from_numpy(matches))
        return to_numpy(RANK_DISTANCE(*pairs, on_sphere), np.float64)

    def index(self, cell: int, built: CellRows) -> Index:
        """Index one cell's rows. `built` must be in the order of its ids, by which KNN breaks ties."""
        index = Index.of_rows([built.keys], self.condition, self.index_type, probes=2 * len(built.ids))
        index.configure(is_first=self.built == self.first)
        index.native.cell = Node(*self.cells[cell].tolist())
        return index

    def pairs(self, index: Index, built: CellRows, streamed: CellRows) -> Iterator[pa.RecordBatch]:
        """The matches, in batches of bounded size with the schema PAIRS."""
        start, length = 0, 64
        while start < len(streamed.ids):
            rows, matches = index.pairs(streamed.keys.slice(start, length))
            rows += start
            distances = np.zeros(len(rows))
            contested = np.zeros(len(rows), bool)
            if streamed.contested is not None:
                contested = streamed.contested[rows]
            if contested.any():
                queries, objects = streamed.keys.geometries, built.keys.geometries
                distances[contested] = self._distances(queries, rows[contested], objects, matches[contested])
            ids = [from_numpy(built.ids[matches]), from_numpy(streamed.ids[rows])]
            validity = pa.py_buffer(np.packbits(contested, bitorder="little"))
            yield pa.record_batch([ids[self.built], ids[1 - self.built], from_numpy(distances, validity)], PAIRS)
            start += length
            length = max(1, min(16 * length, length * _MATCHES_AT_ONCE // (len(rows) + 1)))
