"""A packed Hilbert R-tree (Kamel and Faloutsos, 1993), as in Flatbush. It is built once, and never changed.

Items are sorted along a Hilbert curve through their centres, and each 8 consecutive nodes get a parent. Items at one
position on the curve keep their order. If very many share one, as when an outlier stretches the extent, they are sorted
again within their own extent. No items give a tree with a childless root.
"""

import ctypes

import numpy as np

from coconino.geometry.boxes import Node, pack, packed_size
from coconino.index.tree import NODE, Tree, centre, measure_centres, single_leaf
from coconino.native.arrow import pointer_to
from coconino.native.compiler import EntryPoint
from coconino.native.memory import greatest, integers, records
from coconino.native.threads import for_ranges, ranges

_MAX_TIES = 512  # this many items at one position on the curve are sorted again, within their own extent


def _hilbert_steps() -> np.ndarray:
    """For a state and 4 bits each of x and y: 8 bits of the curve, and the next state in bits 8 and 9."""
    entry = np.arange(1024)
    swapped = (entry >> 8) & 1
    flipped = entry >> 9
    digits = np.zeros(1024, np.int64)
    for bit in (3, 2, 1, 0):
        x = ((entry >> (4 + bit)) & 1) ^ flipped
        y = ((entry >> bit) & 1) ^ flipped
        x, y = np.where(swapped, y, x), np.where(swapped, x, y)
        digits = digits << 2 | (3 * x) ^ y
        swapped = swapped ^ (1 - y)
        flipped = flipped ^ ((1 - y) & x)
    return digits | swapped << 8 | flipped << 9


_STEPS = _hilbert_steps()


@EntryPoint
def _measure(items: int, count: int, extent: int) -> int:
    measure_centres(records(Node, items), 0, count, records(Node, extent)[0])
    return 0


@EntryPoint
def _write_keys(items: int, start: int, stop: int, extent_address: int, steps: int, index_bits: int, keys: int) -> int:
    """Write sort keys.

    A key is a position on the curve followed by the item's index, so that sorting numbers orders the items.
    """
    extent = records(Node, extent_address)[0]
    digits = min((63 - index_bits) // 8, 5)
    side = greatest(extent.xmax / 2 - extent.xmin / 2, extent.ymax / 2 - extent.ymin / 2)
    scale = ((1 << 4 * digits) - 1) / greatest(side, 1e-300)
    for i in range(start, stop):
        x, y = centre(records(Node, items)[i])
        column, row = int((x / 2 - extent.xmin / 2) * scale), int((y / 2 - extent.ymin / 2) * scale)
        key = step = 0
        for shift in range(4 * digits - 4, -4, -4):
            step = integers(steps)[(step & 0x300) | ((column >> shift) & 15) << 4 | ((row >> shift) & 15)]
            key = key << 8 | (step & 255)
        integers(keys)[i] = key << index_bits | i
    return 0


@EntryPoint
def _gather(items: int, keys: int, start: int, stop: int, index_bits: int, target: int) -> int:
    for i in range(start, stop):
        records(Node, target)[i] = records(Node, items)[integers(keys)[i] & ((1 << index_bits) - 1)]
    return 0


@EntryPoint
def _pack(nodes: int, count: int) -> int:
    return pack(records(Node, nodes), count)


def _split(keys: np.ndarray, boundaries: list[int]) -> None:
    """Partition the keys at each boundary, so that threads can sort the ranges.

    NumPy is slow if given several at once.
    """
    if boundaries:
        half = len(boundaries) // 2
        middle = boundaries[half]
        keys.partition(middle)
        _split(keys[:middle], boundaries[:half])
        _split(keys[middle:], [boundary - middle for boundary in boundaries[half + 1 :]])


def _sort(items: np.ndarray, target: np.ndarray, threads: int) -> list[slice]:
    """Write the items to `target` along the curve. Returns the long ranges of them that tie, unless all of them do."""
    count = len(items)
    extent = Node()
    bits = len(items).bit_length()
    keys = np.empty(count, np.int64)
    source = pointer_to(items)
    box = ctypes.addressof(extent)
    steps = pointer_to(_STEPS)
    order = pointer_to(keys)
    _measure(source, count, box)
    for_ranges(lambda start, stop: _write_keys(source, start, stop, box, steps, bits, order), count, threads)
    _split(keys, [start for start, _ in ranges(count, threads)[1:]])

    def sort_share(start: int, stop: int) -> None:
        keys[start:stop].sort()
        _gather(source, order, start, stop, bits, pointer_to(target))

    for_ranges(sort_share, count, threads)
    positions = keys[::_MAX_TIES] >> bits
    tied = sorted(set(positions[1:][positions[1:] == positions[:-1]].tolist()))
    ties = [slice(*np.searchsorted(keys, [position << bits, (position + 1 << bits) - 1])) for position in tied]
    return [tie for tie in ties if tie.stop - tie.start < count]


def sorted_along_curve(items: np.ndarray, threads: int) -> np.ndarray:
    """The items in the tree's order, with room for their parents after them. Equal boxes keep their order."""
    nodes = np.empty(packed_size(len(items)), NODE)
    pending = [nodes[tie] for tie in _sort(items, nodes, threads)]
    while pending:
        part = pending.pop()
        pending += [part[tie] for tie in _sort(part.copy(), part, threads)]
    return nodes


def packed(nodes: np.ndarray, count: int) -> Tree:
    """The tree over the first `count` nodes, which `sorted_along_curve` has put in order."""
    return Tree(nodes, count, _pack(pointer_to(nodes), count)) if count > 1 else single_leaf(nodes[:count])


def rtree(items: np.ndarray, threads: int = 1) -> Tree:
    return packed(sorted_along_curve(items, threads), len(items))
