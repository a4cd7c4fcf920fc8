"""Build a join's index from Arrow data, and probe it."""

import ctypes
import math
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coconino.errors import GeometryError
from coconino.geometry.boxes import Node
from coconino.index.quadtree import quadtree
from coconino.index.rtree import packed, rtree, sorted_along_curve
from coconino.index.tree import NODE, Tree, single_leaf
from coconino.index.uniform_grid import fill_buckets
from coconino.join.condition import Condition, Padding, Test
from coconino.join.indexed import Filing, Indexed, file_rows, free_shapes
from coconino.join.nearest import PROBE_NEAREST, drop_surplus_twins
from coconino.join.overlap import PROBE_BOXES, PROBE_NEAR, PROBE_RELATED
from coconino.native.arrow import arrow_call, from_numpy, pointer_to, to_numpy
from coconino.native.call import failure
from coconino.native.handles import published
from coconino.native.threads import for_each, worthwhile
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.systems import ON_GLOBE
from coconino.types import DoubleType, GeometryType

PROBES = {Test.RELATED: PROBE_RELATED, Test.NEAR: PROBE_NEAR, Test.NEAREST: PROBE_NEAREST, Test.BOXES: PROBE_BOXES}
TREES = {"rtree": rtree, "quadtree": quadtree, "none": single_leaf}
EVERYWHERE = (-math.inf, -math.inf, math.inf, math.inf)
BUILDING_BYTES = 130  # for each row, at the peak of building an index
_FEW_ROWS = 1 << 20  # up to here even small shapes are kept once prepared, at some 150 bytes each


class Keys(NamedTuple):
    """A batch of the columns that a join reads."""

    geometries: pa.Array
    radii: pa.Array | None = None

    def radii_or_zeros(self) -> pa.Array:
        return from_numpy(np.zeros(len(self.geometries))) if self.radii is None else self.radii

    def slice(self, start: int, length: int) -> "Keys":
        return Keys(
            self.geometries.slice(start, length), None if self.radii is None else self.radii.slice(start, length)
        )


class RowBoxes(NamedTuple):
    items: np.ndarray  # the search box of each row that can match
    values: np.ndarray  # where each row's geometry is; it points into the batches
    all_points: bool
    srids: list[int]  # the distinct ones other than 0


def known_srids(geometries: pa.Array) -> list[int]:
    """The distinct SRIDs other than 0."""
    return [srid for srid in kernel_of("ST_SRID")(geometries).unique().to_pylist() if srid] if len(geometries) else []


def compute_boxes(batches: Sequence[Keys], on_sphere: bool, threads: int = 1) -> RowBoxes:
    starts = np.cumsum([0, *(len(batch.geometries) for batch in batches)]).tolist()
    items, values = np.empty(starts[-1], NODE), np.empty((starts[-1], 2), np.int64)
    filings = [Filing(pointer_to(items[start:]), pointer_to(values[start:]), start, on_sphere) for start in starts[:-1]]

    def file(number: int) -> None:
        batch = batches[number]
        arrays = batch.geometries, batch.radii_or_zeros()
        with arrow_call((GeometryType(), DoubleType()), arrays, len(batch.geometries)) as call:
            if file_rows(ctypes.addressof(call), ctypes.addressof(filings[number])):
                raise failure(call)

    for_each(file, range(len(batches)), worthwhile(threads, len(items)))
    count = 0
    for filing in filings:
        if count != filing.first_row:
            items[count : count + filing.count] = items[filing.first_row : filing.first_row + filing.count]
        count += filing.count
    srids = {filing.srid for filing in filings} - {0}
    for batch, filing in zip(batches, filings):
        if filing.is_mixed:
            srids.update(known_srids(batch.geometries))
    return RowBoxes(items[:count], values, all(filing.all_points for filing in filings), sorted(srids))


@contextmanager
def _in_join() -> Iterator[None]:
    """Say where a value was refused, as the errors of functions do."""
    try:
        yield
    except GeometryError as error:
        raise GeometryError(f"spatial join: {error}") from None


class Index:
    """An index of rows that are numbered from 0. Many threads may probe it at once."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self.native = Indexed(relation=condition.relation, on_sphere=condition.on_sphere, ties=condition.ties)
        self.native.cell = Node(*EVERYWHERE)
        self.batches: Sequence[Keys] = ()
        self.kind = "rtree"
        self._owned: list[object] = []

    @classmethod
    def of_rows(
        cls, batches: Sequence[Keys], condition: Condition, kind: str, threads: int = 1, probes: float = math.inf
    ) -> "Index":
        """`probes` is a guess at how many it will get."""
        index = cls(condition)
        index.batches, index.kind = batches, kind
        # A cast copies only the offsets of strings, so the addresses in `values` stay good while `batches` lives.
        row_boxes = compute_boxes(batches, condition.on_sphere, threads)
        index._attach(batches, row_boxes)
        index._expect(row_boxes.srids, condition.needs_degrees)
        for batch in batches if condition.needs_degrees else ():
            with _in_join():
                ON_GLOBE(batch.geometries)
        if condition.test == Test.NEAREST:
            index._build_knn_tree(row_boxes.items, threads)
        else:
            index._set_tree(TREES[kind](row_boxes.items, threads), 0 if kind == "none" else probes)
        return index

    @classmethod
    def of_boxes(cls, boxes: np.ndarray, condition: Condition, srids: Sequence[int]) -> "Index":
        """The cells of a join with this condition. `srids` are those that the probes must agree with."""
        index = cls(Condition(Test.BOXES, on_sphere=condition.on_sphere))
        index._expect(srids, condition.needs_degrees)
        index._set_tree(rtree(boxes), math.inf)
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        """It holds addresses, so another process builds it again from its rows."""
        settings = {name: getattr(self.native, name) for name in ("is_first", "padding", "one_is_enough")}
        return _rebuilt, (self.batches, self.condition, self.kind, settings)

    def _expect(self, srids: Sequence[int], needs_degrees: bool) -> None:
        self._owned.append(held := np.array(srids, np.int64))
        self.native.srids, self.native.srid_count = pointer_to(held), len(held)
        self.native.needs_degrees = needs_degrees

    def _attach(self, batches: Sequence[Keys], row_boxes: RowBoxes) -> None:
        native, rows = self.native, len(row_boxes.values)
        radii = [to_numpy(batch.radii, np.float64) for batch in batches if batch.radii is not None]
        native.boxes_are_points = row_boxes.all_points and not radii and not self.condition.on_sphere
        native.values, native.keep_from = pointer_to(row_boxes.values), 0 if rows <= _FEW_ROWS else 1024
        self._owned.append(row_boxes.values)
        if radii:
            self._owned.append(all_radii := np.concatenate(radii))
            native.radii = pointer_to(all_radii)
        if not native.boxes_are_points:
            shapes = np.zeros(rows, np.int64)
            native.shapes = pointer_to(shapes)
            weakref.finalize(self, lambda: free_shapes(pointer_to(shapes), rows)).atexit = False

    def _build_knn_tree(self, items: np.ndarray, threads: int) -> None:
        nodes, count = sorted_along_curve(items, threads), len(items)
        self.native.k, self.native.nodes = min(self.condition.k, count), pointer_to(nodes)
        if not self.condition.ties:
            count = drop_surplus_twins(ctypes.addressof(self.native), count)
        self._set_tree(packed(nodes, count), 0)

    def _set_tree(self, tree: Tree, raster_searches: float) -> None:
        self.tree = tree
        self.native.nodes, self.native.size, self.native.root = pointer_to(tree.nodes), tree.size, tree.root
        if tree.size <= _FEW_ROWS:
            self._owned += fill_buckets(self.native.buckets, tree, raster_searches)

    @property
    def has_grid(self) -> bool:
        """Whether a uniform grid answers small search boxes in place of the tree."""
        return self.native.buckets.starts != 0

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the index takes beyond its rows."""
        return self.tree.size * (NODE.itemsize * 8 // 7 + 24)

    @property
    def geometry_bytes(self) -> int:
        return sum(batch.geometries.nbytes for batch in self.batches)

    def configure(self, *, is_first: bool, padding: Padding = Padding.NEVER, one_is_enough: bool = False) -> None:
        self.native.is_first, self.native.padding, self.native.one_is_enough = is_first, padding, one_is_enough

    def published(self) -> AbstractContextManager[int]:
        """The id that the probe kernel takes. The caller keeps the index alive meanwhile."""
        return published(ctypes.addressof(self.native))

    def probe(self, keys: Keys) -> pa.LargeListArray:
        """The matching rows for each of the given ones."""
        with self.published() as handle, _in_join():
            handles = from_numpy(np.full(len(keys.geometries), handle))
            return PROBES[self.condition.test](handles, keys.geometries, keys.radii_or_zeros())

    def pairs(self, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
        """Each match as a place in `keys` and an indexed row."""
        lists = self.probe(keys)
        counts = np.diff(to_numpy(lists.offsets, np.int64))
        return np.repeat(np.arange(len(lists)), counts), to_numpy(lists.values, np.int64)


def _rebuilt(batches: Sequence[Keys], condition: Condition, kind: str, settings: dict[str, Any]) -> Index:
    index = Index.of_rows(batches, condition, kind)
    index.configure(**settings)
    return index
