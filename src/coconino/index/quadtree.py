"""A loose, compressed quadtree: a square is cut into equal quarters, and each item goes where its centre is.

A node's box is that of its items, so an item that straddles a cut need not stay near the root. A centre on a cut goes
to the lower side. Quarters that would have one child are skipped. A leaf has up to 16 items, or any number if their
centres cannot be told apart or it is 200 levels deep.
"""

import numpy as np

from coconino.geometry.boxes import Node, enclose, set_box
from coconino.index.tree import Tree, centre, measure_centres, with_room
from coconino.native.arrow import pointer_to
from coconino.native.compiler import EntryPoint
from coconino.native.linking import kernel
from coconino.native.memory import Pointer, address_of, integers, local, records, stack_words

_LEAF_ITEMS = 16
_MAX_DEPTH = 200  # a search keeps three nodes for each level on its stack


@kernel
def _partition(nodes: Pointer[Node], start: int, stop: int, axis: int, cut: float) -> int:
    """Move the items whose centre is at most `cut` to the front, and return where the others begin."""
    held = local(Node)
    for i in range(start, stop):
        if centre(nodes[i])[axis] <= cut:
            records(Node, address_of(held))[0] = nodes[i]
            nodes[i] = nodes[start]
            nodes[start] = held
            start += 1
    return start


@kernel
def _shrink(square: Node, extent: Node) -> bool:
    """Descend into the quarter that holds all centres until a cut parts them. False if none ever does."""
    while True:
        x, y = centre(square)
        if extent.xmin <= x < extent.xmax or extent.ymin <= y < extent.ymax:
            return True
        xmin, xmax = (square.xmin, x) if extent.xmax <= x else (x, square.xmax)
        ymin, ymax = (square.ymin, y) if extent.ymax <= y else (y, square.ymax)
        if (xmin, ymin, xmax, ymax) == (square.xmin, square.ymin, square.xmax, square.ymax):
            return False
        set_box(square, xmin, ymin, xmax, ymax)


@kernel
def _split(nodes: Pointer[Node], square: Node, used: int) -> int:
    """Give a node a child for each quarter that has items, and return the new number of nodes."""
    x, y = centre(square)
    ends = integers(stack_words(5))
    ends[0], ends[4] = square.first, square.first + square.count
    ends[2] = _partition(nodes, ends[0], ends[4], 0, x)
    ends[1], ends[3] = _partition(nodes, ends[0], ends[2], 1, y), _partition(nodes, ends[2], ends[4], 1, y)
    square.first, square.count = used, 0
    for quarter in range(4):
        if ends[quarter] < ends[quarter + 1]:
            child = nodes[used + square.count]
            child.xmin, child.xmax = (x, square.xmax) if quarter & 2 else (square.xmin, x)
            child.ymin, child.ymax = (y, square.ymax) if quarter & 1 else (square.ymin, y)
            child.first, child.count = ends[quarter], ends[quarter + 1] - ends[quarter]
            square.count += 1
    return used + square.count


@EntryPoint
def _build(address: int, count: int) -> int:
    nodes, extent = records(Node, address), local(Node)
    measure_centres(nodes, 0, count, nodes[count])
    nodes[count].first, nodes[count].count = 0, count
    start, used = count, count + 1
    for _ in range(_MAX_DEPTH):
        level, start = range(start, used), used
        for i in level:
            square = nodes[i]
            if square.count > _LEAF_ITEMS:
                measure_centres(nodes, square.first, square.first + square.count, extent)
                if _shrink(square, extent):
                    used = _split(nodes, square, used)
    for i in range(used - 1, count - 1, -1):
        enclose(nodes, nodes[i], nodes[i].first, nodes[i].count)
    return count


def quadtree(items: np.ndarray, threads: int = 1) -> Tree:
    # Every split has two children or more, so there are fewer than two nodes for each item. Most stay untouched.
    nodes = with_room(items, 3 * len(items) + 1)
    return Tree(nodes, len(items), _build(pointer_to(nodes), len(items)))
