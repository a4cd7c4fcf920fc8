"""The cells of a partitioned join, cut from a sample by a K-D-B-tree or a quadtree.

The cells cover the whole plane, and no point is in two: a cut belongs to the lower cell, and the upper one starts at
the next double. The fullest cell is split first. One whose sample points all coincide is never split, so an empty
sample gives one cell.
"""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from coconino.index.tree import NODE

Box = tuple[float, float, float, float]


class Sample(NamedTuple):
    """The centres of some rows of both inputs."""

    points: np.ndarray  # one (x, y) for each
    sizes: np.ndarray  # how many bytes of its input each stands for
    dominant: np.ndarray  # whether each is from the input by which the cells are cut


class _Cell(NamedTuple):
    box: Box
    square: Box  # the finite part of `box` that a quadtree halves
    members: np.ndarray


def _halves(cell: _Cell, points: np.ndarray, axis: int, cut: float) -> list[_Cell]:
    def sides(box: Box) -> list[Box]:
        low, high = list(box), list(box)
        low[axis + 2], high[axis] = cut, math.nextafter(cut, math.inf)
        return [(low[0], low[1], low[2], low[3]), (high[0], high[1], high[2], high[3])]

    below = points[cell.members, axis] <= cut
    return list(map(_Cell, sides(cell.box), sides(cell.square), (cell.members[below], cell.members[~below])))


def _at_median(cell: _Cell, points: np.ndarray, guides: np.ndarray) -> list[_Cell]:
    """Split a cell across the longer side of `guides`, the points that decide the cut, at their median."""
    low, high = guides.min(axis=0), guides.max(axis=0)
    axis = int(np.argmax(np.where(high > low, high / 2 - low / 2, -1)))  # halving may round a tiny spread to 0
    values = guides[:, axis]
    cut = np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2]
    return _halves(cell, points, axis, cut if cut < high[axis] else values[values < cut].max())


def _into_quarters(cell: _Cell, points: np.ndarray, guides: np.ndarray) -> list[_Cell]:
    """Split a cell in four, at the centre of the first nested quarter whose cuts separate the points in `guides`."""
    low, high = guides.min(axis=0), guides.max(axis=0)
    start = np.minimum(cell.square[:2], low)
    stop = np.maximum(cell.square[2:], high)
    cut = start / 2 + stop / 2
    while not ((low <= cut) & (cut < high)).any():
        if ((cut == start) | (cut == stop)).all():  # only neighbouring doubles are left
            return _at_median(cell, points, guides)
        start, stop = np.where(cut < low, cut, start), np.where(cut < low, stop, cut)
        cut = start / 2 + stop / 2
    cell = cell._replace(square=(start[0], start[1], stop[0], stop[1]))
    return [quarter for half in _halves(cell, points, 0, cut[0]) for quarter in _halves(half, points, 1, cut[1])]


def _can_split(points: np.ndarray) -> bool:
    return bool((points != points[:1]).any())


def grid_cells(grid_type: str, sample: Sample, target: int, most_bytes: float) -> tuple[np.ndarray, np.ndarray]:
    """About `target` cells that share the dominant input evenly, and more where one would exceed `most_bytes`.

    Returns the cells, and the bytes to expect in each from the dominant input and from the other.
    """
    points = sample.points
    split = _at_median if grid_type == "kdbtree" else _into_quarters
    extent = (*points.min(axis=0), *points.max(axis=0)) if len(points) else (0.0, 0.0, 0.0, 0.0)
    order = itertools.count()
    finished: list[_Cell] = []
    fullest = [(0, next(order), _Cell((-math.inf, -math.inf, math.inf, math.inf), extent, np.arange(len(points))))]
    while fullest:
        wanted = len(fullest) + len(finished) < target
        cell = heapq.heappop(fullest)[2]
        guides = points[cell.members[sample.dominant[cell.members]]] if wanted else points[:0]
        if not _can_split(guides) and sample.sizes[cell.members].sum() > most_bytes:
            guides = points[cell.members]
        if _can_split(guides):
            for part in split(cell, points, guides):
                heapq.heappush(fullest, (-int(sample.dominant[part.members].sum()), next(order), part))
        else:
            finished.append(cell)
    sizes = [np.bincount(~sample.dominant[each.members], sample.sizes[each.members], 2) for each in finished]
    return np.array([(*each.box, number, 0) for number, each in enumerate(finished)], NODE), np.array(sizes)
