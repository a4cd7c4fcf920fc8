"""A coarse raster of where a tree has items, which turns away most probes that would find nothing in one read."""

import ctypes
import math

import numpy as np

from coconino.geometry.boxes import Node
from coconino.index.tree import Tree
from coconino.native.arrow import pointer_to
from coconino.native.compiler import EntryPoint
from coconino.native.linking import inlined_kernel
from coconino.native.memory import Record, fill_bytes, greatest, least, octets, records

_SIDES = (64, 1024)  # the largest raster still fits the CPU's cache
_MOST_OVERDRAW = 8


class Occupancy(Record):
    pixels: int  # the address of a byte for each, or 0 if there is no raster
    side: int
    xmin: float
    ymin: float
    x_scale: float
    y_scale: float


@inlined_kernel
def _pixel(raster: Occupancy, x: float, y: float) -> tuple[int, int]:
    """It never decreases as x or y grows, so boxes that overlap share a pixel."""
    last = raster.side - 1.0
    column = least(greatest((x - raster.xmin) * raster.x_scale, 0.0), last)
    return int(column), int(least(greatest((y - raster.ymin) * raster.y_scale, 0.0), last))


@inlined_kernel
def may_overlap(raster: Occupancy, box: Node) -> bool:
    if raster.pixels == 0:
        return True
    low, high = _pixel(raster, box.xmin, box.ymin), _pixel(raster, box.xmax, box.ymax)
    return low[0] != high[0] or low[1] != high[1] or octets(raster.pixels)[low[1] * raster.side + low[0]] != 0


@EntryPoint
def _draw(address: int, nodes: int, count: int) -> int:
    """Gives 0, early, if the items cover so much that a raster would not help."""
    raster = records(Occupancy, address)[0]
    budget = _MOST_OVERDRAW * raster.side * raster.side
    for i in range(count):
        box = records(Node, nodes)[i]
        (left, bottom), (right, top) = _pixel(raster, box.xmin, box.ymin), _pixel(raster, box.xmax, box.ymax)
        budget -= (right - left + 1) * (top - bottom + 1)
        if budget < 0:
            return 0
        for row in range(bottom, top + 1):
            fill_bytes(raster.pixels + row * raster.side + left, 1, right - left + 1)
    return 1


def mark_occupied(raster: Occupancy, tree: Tree) -> np.ndarray:
    """Fill in `raster`. The caller keeps the returned pixels alive."""
    xmin, ymin, xmax, ymax, *_ = tree.nodes[tree.root].tolist()
    side = min(max(_SIDES[0], 8 * math.isqrt(tree.size)), _SIDES[1])
    pixels = np.zeros(side * side, np.uint8)
    if 1e-100 < xmax - xmin < math.inf and 1e-100 < ymax - ymin < math.inf:
        raster.pixels, raster.side, raster.xmin, raster.ymin = pointer_to(pixels), side, xmin, ymin
        raster.x_scale, raster.y_scale = side / (xmax - xmin), side / (ymax - ymin)
        if not _draw(ctypes.addressof(raster), pointer_to(tree.nodes), tree.size):
            raster.pixels = 0
    return pixels
