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
from coconino.geometry.boxes import FANOUT, Node
from coconino.index.quadtree import quadtree
from coconino.index.rtree import packed, rtree, sorted_along_curve
from coconino.index.tree import NODE, Tree, single_leaf
from coconino.index.uniform_grid import build_grid
from coconino.join.condition import Condition, Padding, Test
from coconino.join.indexed import BoxOutput, Indexed, free_shapes, write_boxes
from coconino.join.nearest import PROBE_NEAREST, drop_surplus_duplicates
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
_LARGE_VALUE_BYTES = 1024  # with more rows, only values this long are kept prepared
_ROW_BYTES = 24  # beside its node, each row has its value's address and length, and the address of its prepared form


class Keys(NamedTuple):
    """A batch of the columns that a join reads: geometries, and for a distance join, the distance around each."""

    geometries: pa.Array
    radii: pa.Array | None = None

    def radii_or_zeros(self) -> pa.Array:
        return from_numpy(np.zeros(len(self.geometries))) if self.radii is None else self.radii

    def slice(self, start: int, length: int) -> "Keys":
        return Keys(
            self.geometries.slice(start, length), None if self.radii is None else self.radii.slice(start, length)
        )


class RowBoxes(NamedTuple):
    """The search boxes of some rows, and what was learnt on the way."""

    items: np.ndarray  # the search box of each row that can match
    values: np.ndarray  # where each row's geometry is; it points into the batches
    all_points: bool
    srids: list[int]  # the distinct ones other than 0


def known_srids(geometries: pa.Array) -> list[int]:
    """The distinct SRIDs other than 0."""
    return [srid for srid in kernel_of("ST_SRID")(geometries).unique().to_pylist() if srid] if len(geometries) else []


def compute_boxes(batches: Sequence[Keys], on_sphere: bool, threads: int = 1) -> RowBoxes:
    """The search box of each row that can match, which leaves out NULL and empty ones.

    Rows are numbered across batches.
    """
    starts = np.cumsum([0, *(len(batch.geometries) for batch in batches)]).tolist()
    items = np.empty(starts[-1], NODE)
    values = np.empty((starts[-1], 2), np.int64)
    outputs = [
        BoxOutput(pointer_to(items[start:]), pointer_to(values[start:]), start, on_sphere) for start in starts[:-1]
    ]

    def write_batch(number: int) -> None:
        batch = batches[number]
        arrays = batch.geometries, batch.radii_or_zeros()
        with arrow_call((GeometryType(), DoubleType()), arrays, len(batch.geometries)) as call:
            if write_boxes(ctypes.addressof(call), ctypes.addressof(outputs[number])):
                raise failure(call)

    for_each(write_batch, range(len(batches)), worthwhile(threads, len(items)))
    count = 0
    for output in outputs:
        if count != output.first_row:
            items[count : count + output.count] = items[output.first_row : output.first_row + output.count]
        count += output.count
    srids = {output.srid for output in outputs} - {0}
    for batch, output in zip(batches, outputs):
        if output.is_mixed:
            srids.update(known_srids(batch.geometries))
    return RowBoxes(items[:count], values, all(output.all_points for output in outputs), sorted(srids))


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
        self.index_type = "rtree"
        self._owned: list[object] = []

    @classmethod
    def of_rows(
        cls, batches: Sequence[Keys], condition: Condition, index_type: str, threads: int = 1, probes: float = math.inf
    ) -> "Index":
        """Index some batches with one of the TREES. `probes` is a guess at how many searches the index will get."""
        index = cls(condition)
        index.batches, index.index_type = batches, index_type
        # A cast copies only the offsets of strings, so the addresses in `values` stay good while `batches` lives.
        row_boxes = compute_boxes(batches, condition.on_sphere, threads)
        index._attach(batches, row_boxes)
        index._expect(row_boxes.srids, condition.needs_degrees)
        if condition.needs_degrees:
            with _in_join():
                for batch in batches:
                    ON_GLOBE(batch.geometries)
        if condition.test == Test.NEAREST:
            index._build_knn_tree(row_boxes.items, threads)
        else:
            index._set_tree(TREES[index_type](row_boxes.items, threads), 0 if index_type == "none" else probes)
        return index

    @classmethod
    def of_boxes(cls, boxes: np.ndarray, condition: Condition, srids: Sequence[int]) -> "Index":
        """The cells of a join with this condition. `srids` are those that the probes must agree with."""
        index = cls(Condition(Test.BOXES, on_sphere=condition.on_sphere))
        index._expect(srids, condition.needs_degrees)
        index._set_tree(rtree(boxes), math.inf)
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the index as its rows, for another process to build again, since the index itself holds addresses."""
        settings = {name: getattr(self.native, name) for name in ("is_first", "padding", "one_is_enough")}
        return _rebuilt, (self.batches, self.condition, self.index_type, settings)

    def _expect(self, srids: Sequence[int], needs_degrees: bool) -> None:
        held = np.array(srids, np.int64)
        self._owned.append(held)
        self.native.srids, self.native.srid_count = pointer_to(held), len(held)
        self.native.needs_degrees = needs_degrees

    def _attach(self, batches: Sequence[Keys], row_boxes: RowBoxes) -> None:
        native, rows = self.native, len(row_boxes.values)
        radii = [to_numpy(batch.radii, np.float64) for batch in batches if batch.radii is not None]
        native.boxes_are_points = row_boxes.all_points and not radii and not self.condition.on_sphere
        native.values, native.keep_from = pointer_to(row_boxes.values), 0 if rows <= _FEW_ROWS else _LARGE_VALUE_BYTES
        self._owned.append(row_boxes.values)
        if radii:
            all_radii = np.concatenate(radii)
            self._owned.append(all_radii)
            native.radii = pointer_to(all_radii)
        if not native.boxes_are_points:
            shapes = np.zeros(rows, np.int64)
            native.shapes = pointer_to(shapes)
            weakref.finalize(self, lambda: free_shapes(pointer_to(shapes), rows)).atexit = False

    def _build_knn_tree(self, items: np.ndarray, threads: int) -> None:
        nodes = sorted_along_curve(items, threads)
        count = len(items)
        self.native.k, self.native.nodes = min(self.condition.k, count), pointer_to(nodes)
        if not self.condition.ties:
            count = drop_surplus_duplicates(ctypes.addressof(self.native), count)
        self._set_tree(packed(nodes, count), 0)

    def _set_tree(self, tree: Tree, grid_searches: float) -> None:
        self.tree = tree
        self.native.nodes, self.native.size, self.native.root = pointer_to(tree.nodes), tree.size, tree.root
        if tree.size <= _FEW_ROWS:
            self._owned += build_grid(self.native.grid, tree, grid_searches)

    @property
    def has_grid(self) -> bool:
        """Whether a uniform grid answers small search boxes in place of the tree."""
        return self.native.grid.starts != 0

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the index takes beyond its rows."""
        return self.tree.size * (NODE.itemsize * FANOUT // (FANOUT - 1) + _ROW_BYTES)

    @property
    def geometry_bytes(self) -> int:
        return sum(batch.geometries.nbytes for batch in self.batches)

    def configure(self, *, is_first: bool, padding: Padding = Padding.NEVER, one_is_enough: bool = False) -> None:
        """Set how probes behave. The arguments are the fields of `Indexed` that have the same names."""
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
        """The matches, as an array of indexes into `keys` and an array of indexed rows."""
        lists = self.probe(keys)
        counts = np.diff(to_numpy(lists.offsets, np.int64))
        return np.repeat(np.arange(len(lists)), counts), to_numpy(lists.values, np.int64)


def _rebuilt(batches: Sequence[Keys], condition: Condition, index_type: str, settings: dict[str, Any]) -> Index:
    index = Index.of_rows(batches, condition, index_type)
    index.configure(**settings)
    return index
