"""What executors do in a partitioned join: send rows to groups, and join each group.

Rows travel with their payload and get their ids from their own values, so nothing depends on the order in which a
task sees them, and a task that runs again gives the same result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coconino.engines.spark.program import Node, keys_of, positions_read
from coconino.engines.spark.shipping import Parcel
from coconino.join.cells import CellJoin, CellRows
from coconino.join.index import Keys
from coconino.native.arrow import from_numpy, to_numpy

_IDLE_GROUPS = 256  # for preserved rows that can match nothing


class Side(NamedTuple):
    """The layout of an input's columns: its payload, then what its key is made from, then two hashes if it has ids."""

    payload: int
    geometry: Node
    radius: Node | None
    has_ids: bool
    padded: bool

    def unused_in_routing(self) -> set[int]:
        """The payload columns that need not cross into Python to choose a row's groups."""
        return set(range(self.payload)) - positions_read(self.geometry) - positions_read(self.radius)

    def keys(self, columns: Sequence[pa.Array]) -> Keys:
        return keys_of(self.geometry, self.radius, columns, len(columns[0]))


@dataclass
class Groups:
    """A cell that is too large is sliced by hash on both sides, and each pair of slices is a group."""

    join: CellJoin
    sides: Sequence[Side]
    slices: np.ndarray  # for each cell, of the left and of the right input

    @cached_property
    def starts(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.slices.prod(axis=1))])

    def of_rows(self, side: int, columns: Sequence[pa.Array]) -> pa.Array:
        """The groups of each row. A group below 0 joins nothing."""
        layout, count = self.sides[side], len(columns[0])
        rows, cells = self.join.route(side, layout.keys(columns))
        hashes = to_numpy(columns[-1], np.int64) if layout.has_ids else np.zeros(count, np.int64)
        copies = self.slices[cells, 1 - side]
        other = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
        rows, cells = np.repeat(rows, copies), np.repeat(cells, copies)
        own = hashes[rows] % self.slices[cells, side]
        left, right = (other, own) if side else (own, other)
        groups = self.starts[cells] + left * self.slices[cells, 1] + right
        counts = np.bincount(rows, minlength=count)
        if layout.padded:
            idle = np.flatnonzero(counts == 0)
            groups = np.insert(groups, np.searchsorted(rows, idle), -1 - hashes[idle] % _IDLE_GROUPS)
            counts[idle] = 1
        offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        return pa.ListArray.from_arrays(from_numpy(offsets), from_numpy(groups))


def route(parcel: Parcel, side: int, *columns: pa.Array) -> pa.Array:
    return parcel.open().of_rows(side, columns)


class _Members(NamedTuple):
    columns: list[pa.Array]
    ids: pa.Array
    at_home: np.ndarray  # whether this is the first of a row's groups


def _members(table: pa.Table, layout: Side, id_type: pa.DataType) -> _Members:
    """One input's rows in a group, with ids.

    The table ends with a row's position among its groups, and the group.
    """
    if not layout.has_ids:
        columns = [each.combine_chunks() for each in table.columns[:-2]]
        return _Members(columns, pa.repeat(pa.scalar(bytes(16), id_type), len(table)), np.zeros(0, bool))
    hashes = np.column_stack([each.to_numpy() for each in table.columns[-4:-2]])
    order = np.lexsort(hashes.T[::-1])
    hashes = hashes[order]
    columns = [each.combine_chunks().take(from_numpy(order)) for each in table.columns[:-1]]
    # Equal rows go to the same groups, so every group numbers them alike.
    positions = np.arange(len(table))
    starts = np.concatenate([[True], (hashes[1:] != hashes[:-1]).any(axis=1)])[: len(table)]
    hashes[:, 1] += positions - np.maximum.accumulate(np.where(starts, positions, 0))
    # As bytes, the ids sort as their hashes do, which is the order in which KNN breaks ties.
    ordered = (hashes ^ np.int64(-(1 << 63))).astype(">i8")
    ids = pa.FixedSizeBinaryArray.from_buffers(pa.binary(16), len(table), [None, pa.py_buffer(ordered)])
    return _Members(columns[:-1], ids.cast(id_type), to_numpy(columns[-1], np.int32) == 0)


def join_group(
    parcel: Parcel, names: list[str], id_type: pa.DataType, key: tuple[pa.Scalar], left: pa.Table, right: pa.Table
) -> pa.Table:
    """Both payloads, both ids and the distance, for each pair and each padding row."""
    groups: Groups = parcel.open()
    sides = [_members(table, layout, id_type) for table, layout in zip((left, right), groups.sides)]
    nobody = pa.nulls(0, pa.int64())
    parts = [(nobody, nobody, pa.nulls(0, pa.float64()))]
    if (group := key[0].as_py()) >= 0 and len(left) and len(right):
        parts += _pairs(groups, int(np.searchsorted(groups.starts, group, "right")) - 1, sides)
    for side in (side for side in (0, 1) if groups.sides[side].padded):
        rows = from_numpy(np.flatnonzero(sides[side].at_home))
        absent = pa.nulls(len(rows), pa.int64())
        pair = (absent, rows) if side else (rows, absent)
        parts.append((*pair, absent.cast(pa.float64())))

    def batch(part: Sequence[pa.Array]) -> pa.RecordBatch:
        payloads = [
            each.take(part[side]) for side in (0, 1) for each in sides[side].columns[: groups.sides[side].payload]
        ]
        return pa.record_batch([*payloads, sides[0].ids.take(part[0]), sides[1].ids.take(part[1]), part[2]], names)

    return pa.Table.from_batches(list(map(batch, parts)))


def _pairs(groups: Groups, cell: int, sides: Sequence[_Members]) -> Iterator[tuple[pa.Array, ...]]:
    join = groups.join
    both = [CellRows(np.arange(len(each.ids)), layout.keys(each.columns)) for each, layout in zip(sides, groups.sides)]
    built, streamed = both[join.built], both[1 - join.built]
    if join.knn_sample is not None:
        streamed = streamed._replace(contested=np.ones(len(streamed.ids), bool))
    for pairs in join.pairs(join.index(cell, built), built, streamed):
        yield tuple(pairs.columns)
