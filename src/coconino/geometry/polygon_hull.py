"""Outer and inner hulls of polygons: cut off the smallest corners on one side, unless another vertex is in the way."""

import heapq
import math

import numpy as np
import shapely


def _turn(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Twice the signed area of triangles: positive if they run anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


class _Vertices:
    """The vertices of all rings, without the closing ones, as linked lists."""

    def __init__(self, rings: list[np.ndarray]) -> None:
        self.values = np.concatenate(rings)
        self.xy = self.values[:, :2].tolist()
        self.tree = shapely.STRtree(shapely.points(self.values[:, :2]))
        self.alive = np.ones(len(self.values), bool)
        self.rings = np.split(np.arange(len(self.values)), np.cumsum([len(ring) for ring in rings])[:-1])
        self.before, self.after = (
            np.concatenate([np.roll(ring, by) for ring in self.rings]).tolist() for by in (1, -1)
        )

    def corner(self, i: int) -> tuple[float, int, int, int]:
        before, after = self.before[i], self.after[i]
        return float(_turn(self.xy[before], self.xy[i], self.xy[after])), i, before, after

    def is_blocked(self, *corner: int) -> bool:
        a, b, c = (self.xy[i] for i in corner)
        xs, ys = zip(a, b, c)
        near = self.tree.query(shapely.box(min(xs), min(ys), max(xs), max(ys)))
        others = self.values[[i for i in near[self.alive[near]].tolist() if i not in corner]].T
        return bool(((_turn(a, b, others) >= 0) & (_turn(b, c, others) >= 0) & (_turn(c, a, others) >= 0)).any())

    def cut_left_turns(self, ring: np.ndarray, target: int) -> None:
        queue, left = sorted(each for each in map(self.corner, ring.tolist()) if each[0] >= 0), len(ring)
        while queue and left > target:
            _, i, before, after = heapq.heappop(queue)
            is_current = self.alive[i] and (self.before[i], self.after[i]) == (before, after)
            if is_current and not self.is_blocked(before, i, after):
                self.alive[i], self.after[before], self.before[after], left = False, after, before, left - 1
                for each in map(self.corner, (before, after)):
                    if each[0] >= 0:
                        heapq.heappush(queue, each)


def polygon_hulls(polygons: np.ndarray, fraction: float, outer: bool) -> list[shapely.Polygon]:
    """The hulls of the non-empty parts of one geometry, with clockwise shells. They keep Z."""
    # With the side that must grow on the right of each ring, cutting off a left turn grows it.
    oriented = shapely.remove_repeated_points(shapely.orient_polygons(polygons, exterior_cw=outer))
    rings, owners = shapely.get_rings(oriented, return_index=True)
    vertices = _Vertices([shapely.get_coordinates(ring, include_z=ring.has_z)[:-1] for ring in rings])
    kept: list[list[np.ndarray]] = [[] for _ in polygons]
    for ring, owner in zip(vertices.rings, owners):
        vertices.cut_left_turns(ring, max(3, math.ceil(fraction * len(ring))))
        kept[owner].append(vertices.values[ring[vertices.alive[ring]]])
    return list(shapely.orient_polygons([shapely.Polygon(shell, holes) for shell, *holes in kept], exterior_cw=True))
