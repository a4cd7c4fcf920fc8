"""What all trees share: their flat form, and the centres by which they sort boxes."""

import math
from typing import NamedTuple

import numpy as np

from coconino.geometry.boxes import Node, enclose, set_box
from coconino.native.arrow import pointer_to
from coconino.native.compiler import EntryPoint
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, greatest, least, records

NODE = np.dtype(Node)


class Tree(NamedTuple):
    """A flat tree, whose first `size` nodes are the items.

    The root is never an item, and is childless if there are none.
    """

    nodes: np.ndarray
    size: int
    root: int


@inlined_kernel
def centre(node: Node) -> tuple[float, float]:
    """The centre of a box, with 0 for an ordinate that is not finite, so that unbounded boxes can be sorted too."""
    x, y = node.xmin / 2 + node.xmax / 2, node.ymin / 2 + node.ymax / 2
    return x if abs(x) < math.inf else 0.0, y if abs(y) < math.inf else 0.0


@kernel
def measure_centres(nodes: Pointer[Node], start: int, stop: int, extent: Node) -> None:
    """Set `extent` to the box around the centres of some nodes."""
    xmin = math.inf
    ymin = math.inf
    xmax = -math.inf
    ymax = -math.inf
    for i in range(start, stop):
        x, y = centre(nodes[i])
        xmin = least(xmin, x)
        ymin = least(ymin, y)
        xmax = greatest(xmax, x)
        ymax = greatest(ymax, y)
    set_box(extent, xmin, ymin, xmax, ymax)


@EntryPoint
def _enclose_all(address: int, count: int) -> int:
    nodes = records(Node, address)
    enclose(nodes, nodes[count], 0, count)
    return count


def with_room(items: np.ndarray, capacity: int) -> np.ndarray:
    """A copy of the items, in an array with room for `capacity` nodes."""
    nodes = np.empty(capacity, NODE)
    nodes[: len(items)] = items
    return nodes


def single_leaf(items: np.ndarray, threads: int = 1) -> Tree:
    """No index at all: searching this tree is a nested loop."""
    nodes = with_room(items, len(items) + 1)
    return Tree(nodes, len(items), _enclose_all(pointer_to(nodes), len(items)))
