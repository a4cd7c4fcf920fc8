"""A uniform grid over a tree's items. It answers a small search box in a few reads, and leaves the rest to the tree.

Each cell lists every item whose box meets it. A search reports an item only in the first cell that they share, so never
twice. What lies beyond the grid falls into its outer cells. The grid has more cells when more searches are expected,
and is not built at all for few searches, for items that are too large, or for an extent with no area.
"""

import ctypes
import math

import numpy as np

from coconino.geometry.boxes import Node, overlaps
from coconino.index.tree import Tree
from coconino.native.arrow import pointer_to
from coconino.native.compiler import EntryPoint
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Pointer, Record, greatest, int32s, least, records, uint32s

USE_TREE = -1
_CELLS_PER_ITEM = 64
_MIN_CELLS, _MAX_CELLS = 1 << 12, 1 << 20  # a larger grid misses the CPU's cache too often
_CELLS_PER_SEARCH, _ITEMS_PER_SEARCH = 8, 4  # more would take longer to fill than they save
_ENTRIES_PER_ITEM = 16
_MAX_SEARCHED_CELLS, _CROWDED = 16, 48  # for one search; their product must fit its stack


class UniformGrid(Record):
    starts: int  # the address of an int32 for each cell and one more, or 0 if there is no grid
    entries: int  # the address of the int32 numbers of the items that meet each cell
    occupied: int  # the address of a bit for each cell, which stays in the CPU's nearest caches
    columns: int
    rows: int
    xmin: float
    ymin: float
    x_scale: float
    y_scale: float


@inlined_kernel
def _cell(grid: UniformGrid, x: float, y: float) -> tuple[int, int]:
    """The column and row of a point. Neither decreases as x or y grows, so boxes that overlap share a cell."""
    column = least(greatest((x - grid.xmin) * grid.x_scale, 0.0), grid.columns - 1.0)
    return int(column), int(least(greatest((y - grid.ymin) * grid.y_scale, 0.0), grid.rows - 1.0))


@inlined_kernel
def _bits_from(grid: UniformGrid, cell: int) -> int:
    """The `occupied` bits of a cell and of those after it, with that cell's lowest."""
    return (uint32s(grid.occupied + (cell >> 3))[0] + 0) >> (cell & 7)


@inlined_kernel
def is_vacant(grid: UniformGrid, box: Node) -> bool:
    """True only if no item overlaps the box."""
    (left, bottom), (right, top) = _cell(grid, box.xmin, box.ymin), _cell(grid, box.xmax, box.ymax)
    if grid.starts == 0 or top > bottom + 1 or right > left + 7:
        return False
    low, high = bottom * grid.columns + left, top * grid.columns + left
    bits = _bits_from(grid, low) | _bits_from(grid, high)
    return bits & ((2 << (right - left)) - 1) == 0


@inlined_kernel
def items_near(grid: UniformGrid, nodes: Pointer[Node], box: Node, found: Pointer[int]) -> int:
    """Write each item that overlaps the box to `found`, once, and return their number.

    Returns USE_TREE if there is no grid, the box covers too many cells, or one of them is crowded.
    """
    if grid.starts == 0:
        return USE_TREE
    (left, bottom), (right, top) = _cell(grid, box.xmin, box.ymin), _cell(grid, box.xmax, box.ymax)
    if (right - left + 1) * (top - bottom + 1) > _MAX_SEARCHED_CELLS:
        return USE_TREE
    count = 0
    for row in range(bottom, top + 1):
        starts = int32s(grid.starts + 4 * row * grid.columns)
        if starts[left] == starts[right + 1]:
            continue
        for column in range(left, right + 1):
            if starts[column + 1] - starts[column] > _CROWDED:
                return USE_TREE
            for entry in range(starts[column], starts[column + 1]):
                marked = int32s(grid.entries)[entry]
                # An entry's two lowest bits say whether its item starts in this column, and in this row.
                is_first = (marked | (column == left) | (row == bottom) << 1) & 3 == 3
                found[count] = marked >> 2
                count += is_first & overlaps(nodes[marked >> 2], box)
    return count


@EntryPoint
def _distribute(address: int, nodes: int, count: int, budget: int) -> int:
    """One pass of a counting sort of the items into cells.

    The first pass, while `entries` is 0, leaves the end of each cell's entries in `starts`. The second fills the
    entries in backwards, which leaves their start. Returns the number of entries, or -1 as soon as that exceeds the
    budget.
    """
    grid, total = records(UniformGrid, address)[0], 0
    starts = int32s(grid.starts)
    for i in range(count):
        box = records(Node, nodes)[i]
        (left, bottom), (right, top) = _cell(grid, box.xmin, box.ymin), _cell(grid, box.xmax, box.ymax)
        total += (right - left + 1) * (top - bottom + 1)
        if total > budget:
            return -1
        for row in range(bottom, top + 1):
            for column in range(left, right + 1):
                cell = row * grid.columns + column
                starts[cell] += -1 if grid.entries else 1
                if grid.entries:
                    int32s(grid.entries)[starts[cell]] = i << 2 | (column == left) | (row == bottom) << 1
    for cell in range(0 if grid.entries else grid.columns * grid.rows):
        starts[cell + 1] += starts[cell]
    return total


def _finite_extent(tree: Tree) -> tuple[float, float, float, float]:
    """The box around the items' finite ordinates. The outer cells of a partitioned join are unbounded."""
    extent = tree.nodes[tree.root].tolist()[:4]
    if all(map(math.isfinite, extent)):
        return extent
    xs, ys = (np.concatenate([tree.nodes[axis + end][: tree.size] for end in ("min", "max")]) for axis in "xy")
    xs, ys = xs[np.isfinite(xs)], ys[np.isfinite(ys)]
    return (float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())) if len(xs) and len(ys) else (0, 0, 0, 0)


def build_grid(grid: UniformGrid, tree: Tree, searches: float) -> list[np.ndarray]:
    """Fill in `grid` for about this many searches, if that pays. Returns arrays that the caller must keep alive."""
    if tree.size >= _ITEMS_PER_SEARCH * searches:
        return []
    grid.xmin, grid.ymin, xmax, ymax = _finite_extent(tree)
    width, height = xmax - grid.xmin, ymax - grid.ymin
    cells = int(max(_MIN_CELLS, min(_CELLS_PER_ITEM * tree.size, _CELLS_PER_SEARCH * searches, _MAX_CELLS)))
    budget = _ENTRIES_PER_ITEM * tree.size + _MIN_CELLS
    while 1e-100 < width < 1e100 and 1e-100 < height < 1e100 and cells * _CROWDED > tree.size and cells > 1:
        grid.columns = int(min(max(1, math.sqrt(cells * width / height)), cells))
        grid.rows = cells // grid.columns
        grid.x_scale, grid.y_scale = grid.columns / width, grid.rows / height
        starts = np.zeros(grid.columns * grid.rows + 1, np.int32)
        grid.starts = pointer_to(starts)
        arguments = ctypes.addressof(grid), pointer_to(tree.nodes), tree.size
        total = _distribute(*arguments, budget)
        if total >= 0:
            entries = np.empty(total + 1, np.int32)
            grid.entries = pointer_to(entries)
            _distribute(*arguments, budget)
            occupied = np.append(np.packbits(starts[1:] != starts[:-1], bitorder="little"), np.zeros(3, np.uint8))
            grid.occupied = pointer_to(occupied)
            return [starts, entries, occupied]
        cells //= 4
    grid.starts = 0
    return []
