"""Trees of boxes in one flat array. A geometry's edges and a join's index are both held in one.

Boxes are closed: two that share only an edge or a corner overlap. A box with a NaN overlaps nothing.

Searches keep an explicit stack, and their inner loops push without a branch, which the CPU would often mispredict:
`stack[top] = child` always writes, and `top += overlaps(...)` keeps the child only if the test is true.
"""

import math

from coconino.geometry.vectors import hypotenuse
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, greatest, least

FANOUT = 8
_MOST_LEVELS = 24  # each level may end in a node that is not full
STACK_DEPTH = 1024  # enough for a depth-first search of the deepest tree that we build, or of two at once


class Node(Record):
    """A box.

    If `count` is 0 it is a leaf, for item number `first`. Otherwise its children are `count` nodes from `first`.
    """

    xmin: float
    ymin: float
    xmax: float
    ymax: float
    first: int
    count: int


@inlined_kernel
def set_box(node: Node, xmin: float, ymin: float, xmax: float, ymax: float) -> None:
    node.xmin, node.ymin, node.xmax, node.ymax = xmin, ymin, xmax, ymax


@inlined_kernel
def overlaps(a: Node, b: Node) -> bool:
    return (a.xmin <= b.xmax) & (b.xmin <= a.xmax) & (a.ymin <= b.ymax) & (b.ymin <= a.ymax)


@inlined_kernel
def encloses(outer: Node, inner: Node) -> bool:
    return (
        (outer.xmin <= inner.xmin)
        & (inner.xmax <= outer.xmax)
        & (outer.ymin <= inner.ymin)
        & (inner.ymax <= outer.ymax)
    )


@inlined_kernel
def gap(a: Node, b: Node) -> float:
    """The distance between two boxes. Even with rounding, it is never more than that between boxes inside them."""
    dx = greatest(greatest(a.xmin - b.xmax, b.xmin - a.xmax), 0.0)
    dy = greatest(greatest(a.ymin - b.ymax, b.ymin - a.ymax), 0.0)
    return hypotenuse(dx, dy)


@kernel
def enclose(nodes: Pointer[Node], parent: Node, first: int, count: int) -> None:
    """Make `count` nodes from `first` the children of `parent`, and set its box around theirs."""
    xmin = math.inf
    ymin = math.inf
    xmax = -math.inf
    ymax = -math.inf
    for i in range(first, first + count):
        node = nodes[i]
        xmin, ymin = least(xmin, node.xmin), least(ymin, node.ymin)
        xmax, ymax = greatest(xmax, node.xmax), greatest(ymax, node.ymax)
    set_box(parent, xmin, ymin, xmax, ymax)
    parent.first, parent.count = first, count


@inlined_kernel
def packed_size(items: int) -> int:
    """An upper bound on the number of nodes in a packed tree."""
    return items + items // (FANOUT - 1) + _MOST_LEVELS


@kernel
def pack(nodes: Pointer[Node], items: int) -> int:
    """Build a packed R-tree bottom-up over the first `items` nodes, in their order, and return the root's index."""
    start, stop = 0, items
    while stop - start > 1:
        parent = stop
        while start < stop:
            count = FANOUT if stop - start > FANOUT else stop - start
            enclose(nodes, nodes[parent], start, count)
            start += count
            parent += 1
        stop = parent
    return start
