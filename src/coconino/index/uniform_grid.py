"""A uniform raster over a tree's items. It answers a small box in a few reads, and leaves the rest to the tree."""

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
_PIXELS_PER_ITEM, _PIXELS = 64, (1 << 12, 1 << 20)  # a larger raster misses the CPU's cache too often
_PIXELS_PER_SEARCH, _ITEMS_PER_SEARCH = 8, 4  # more would take longer to draw than they save
_ENTRIES_PER_ITEM = 16
_MOST_PIXELS, _CROWDED = 16, 48  # for one search; their product must fit its stack


class Buckets(Record):
    starts: int  # the address of an int32 for each pixel and one more, or 0 if there is no raster
    entries: int  # the address of the int32 numbers of the items that meet each pixel
    occupied: int  # the address of a bit for each pixel, which stays in the CPU's nearest caches
    columns: int
    rows: int
    xmin: float
    ymin: float
    x_scale: float
    y_scale: float


@inlined_kernel
def _pixel(raster: Buckets, x: float, y: float) -> tuple[int, int]:
    """It never decreases as x or y grows, so boxes that overlap share a pixel."""
    column = least(greatest((x - raster.xmin) * raster.x_scale, 0.0), raster.columns - 1.0)
    return int(column), int(least(greatest((y - raster.ymin) * raster.y_scale, 0.0), raster.rows - 1.0))


@inlined_kernel
def _bits_from(raster: Buckets, pixel: int) -> int:
    return (uint32s(raster.occupied + (pixel >> 3))[0] + 0) >> (pixel & 7)


@inlined_kernel
def is_vacant(raster: Buckets, box: Node) -> bool:
    """True only if no item overlaps the box."""
    (left, bottom), (right, top) = _pixel(raster, box.xmin, box.ymin), _pixel(raster, box.xmax, box.ymax)
    if raster.starts == 0 or top > bottom + 1 or right > left + 7:
        return False
    low, high = bottom * raster.columns + left, top * raster.columns + left
    bits = _bits_from(raster, low) | _bits_from(raster, high)
    return bits & ((2 << (right - left)) - 1) == 0


@inlined_kernel
def items_near(raster: Buckets, nodes: Pointer[Node], box: Node, found: Pointer[int]) -> int:
    """List each item that overlaps the box once, and return their number; or USE_TREE."""
    if raster.starts == 0:
        return USE_TREE
    (left, bottom), (right, top) = _pixel(raster, box.xmin, box.ymin), _pixel(raster, box.xmax, box.ymax)
    if (right - left + 1) * (top - bottom + 1) > _MOST_PIXELS:
        return USE_TREE
    count = 0
    for row in range(bottom, top + 1):
        starts = int32s(raster.starts + 4 * row * raster.columns)
        if starts[left] == starts[right + 1]:
            continue
        for column in range(left, right + 1):
            if starts[column + 1] - starts[column] > _CROWDED:
                return USE_TREE
            for entry in range(starts[column], starts[column + 1]):
                marked = int32s(raster.entries)[entry]
                # An entry's two lowest bits say whether its item starts in this column, and in this row.
                is_first = (marked | (column == left) | (row == bottom) << 1) & 3 == 3
                found[count] = marked >> 2
                count += is_first & overlaps(nodes[marked >> 2], box)
    return count


@EntryPoint
def _draw(address: int, nodes: int, count: int, budget: int) -> int:
    """Without entries, count each pixel's and sum them up. With them, fill them in, leaving `starts` as named.

    Returns the number of entries, or -1 as soon as there are more than the budget.
    """
    raster, total = records(Buckets, address)[0], 0
    starts = int32s(raster.starts)
    for i in range(count):
        box = records(Node, nodes)[i]
        (left, bottom), (right, top) = _pixel(raster, box.xmin, box.ymin), _pixel(raster, box.xmax, box.ymax)
        total += (right - left + 1) * (top - bottom + 1)
        if total > budget:
            return -1
        for row in range(bottom, top + 1):
            for column in range(left, right + 1):
                pixel = row * raster.columns + column
                starts[pixel] += -1 if raster.entries else 1
                if raster.entries:
                    int32s(raster.entries)[starts[pixel]] = i << 2 | (column == left) | (row == bottom) << 1
    for pixel in range(0 if raster.entries else raster.columns * raster.rows):
        starts[pixel + 1] += starts[pixel]
    return total


def _finite_extent(tree: Tree) -> tuple[float, float, float, float]:
    """The outer cells of a partition grid have no end. What lies beyond the raster falls into its outer pixels."""
    extent = tree.nodes[tree.root].tolist()[:4]
    if all(map(math.isfinite, extent)):
        return extent
    xs, ys = (np.concatenate([tree.nodes[axis + end][: tree.size] for end in ("min", "max")]) for axis in "xy")
    xs, ys = xs[np.isfinite(xs)], ys[np.isfinite(ys)]
    return (float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())) if len(xs) and len(ys) else (0, 0, 0, 0)


def fill_buckets(raster: Buckets, tree: Tree, searches: float) -> list[np.ndarray]:
    """Make the raster as fine as the items' sizes allow and the searches repay. The caller keeps the arrays alive."""
    if tree.size >= _ITEMS_PER_SEARCH * searches:
        return []
    raster.xmin, raster.ymin, xmax, ymax = _finite_extent(tree)
    width, height = xmax - raster.xmin, ymax - raster.ymin
    pixels = int(max(_PIXELS[0], min(_PIXELS_PER_ITEM * tree.size, _PIXELS_PER_SEARCH * searches, _PIXELS[1])))
    budget = _ENTRIES_PER_ITEM * tree.size + _PIXELS[0]
    while 1e-100 < width < 1e100 and 1e-100 < height < 1e100 and pixels * _CROWDED > tree.size and pixels > 1:
        raster.columns = int(min(max(1, math.sqrt(pixels * width / height)), pixels))
        raster.rows = pixels // raster.columns
        raster.x_scale, raster.y_scale = raster.columns / width, raster.rows / height
        starts = np.zeros(raster.columns * raster.rows + 1, np.int32)
        raster.starts, arguments = pointer_to(starts), (ctypes.addressof(raster), pointer_to(tree.nodes), tree.size)
        if (total := _draw(*arguments, budget)) >= 0:
            entries = np.empty(total + 1, np.int32)
            raster.entries = pointer_to(entries)
            _draw(*arguments, budget)
            occupied = np.append(np.packbits(starts[1:] != starts[:-1], bitorder="little"), np.zeros(3, np.uint8))
            raster.occupied = pointer_to(occupied)
            return [starts, entries, occupied]
        pixels //= 4
    raster.starts = 0
    return []
