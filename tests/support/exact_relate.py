"""The DE-9IM matrix from its definition, in exact fractions, for geometries on a small grid of whole numbers.

All edges are cut where they meet. Each vertex, each piece of an edge, and a point just off either side of each piece
is then located in both geometries. A collection is the union of its members: its areas hide the lines and points in
them, and its lines hide points. The boundary of lines is the ends that occur an odd number of times.
"""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

import shapely

INTERIOR, BOUNDARY, EXTERIOR = range(3)
NUDGE = Fraction(1, 10**9)  # far less than any gap on the grid


def _path(shape):
    return [(int(x), int(y)) for x, y in shapely.get_coordinates(shape)]


def _edges(path):
    return [(a, b) for a, b in pairwise(path) if a != b]


def _turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _is_on(point, edge):
    return min(edge) <= point <= max(edge) and _turn(*edge, point) == 0


def _crossing(first, second):
    (a, b), (before, after) = first, (_turn(*second, end) for end in first)
    if before * after >= 0 or _turn(a, b, second[0]) * _turn(a, b, second[1]) >= 0:
        return None
    share = Fraction(before, before - after)
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])


def _is_inside(point, edges):
    crossed = [(a, b) for a, b in edges if (a[1] > point[1]) != (b[1] > point[1])]
    return sum((_turn(a, b, point) > 0) == (b[1] > a[1]) for a, b in crossed) % 2 == 1


def _members(shape):
    if hasattr(shape, "geoms"):
        return [single for member in shape.geoms for single in _members(member)]
    return [] if shape.is_empty else [shape]


class _Parts:
    def __init__(self, shape):
        points, lines, polygons = (
            [each for each in _members(shape) if shapely.get_dimensions(each) == d] for d in range(3)
        )
        self.points = {_path(point)[0] for point in points}
        self.lines = [edge for line in lines for edge in _edges(_path(line))]
        self.ends = Counter(_path(line)[i] for line in lines for i in (0, -1))
        self.polygons = [
            [edge for ring in shapely.get_rings(each) for edge in _edges(_path(ring))] for each in polygons
        ]
        self.edges = self.lines + [edge for polygon in self.polygons for edge in polygon]

    def covers_face(self, point):
        return any(_is_inside(point, polygon) for polygon in self.polygons)

    def locate(self, point, faces):
        """`faces` holds a point of each face that the point touches."""
        covered = [self.covers_face(face) for face in faces]
        if any(covered):
            return INTERIOR if all(covered) else BOUNDARY
        if self.ends[point] % 2:
            return BOUNDARY
        return INTERIOR if point in self.points or any(_is_on(point, edge) for edge in self.lines) else EXTERIOR


def exact_relate(a, b):
    shapes = _Parts(a), _Parts(b)
    edges = shapes[0].edges + shapes[1].edges
    nodes = {end for edge in edges for end in edge} | shapes[0].points | shapes[1].points
    nodes |= {_crossing(first, second) for first in edges for second in edges} - {None}
    pieces = {piece for edge in edges for piece in pairwise(sorted(node for node in nodes if _is_on(node, edge)))}
    cells, faces_at = [(2, (-99, -99), [(-99, -99)])], {node: [] for node in nodes}
    for start, end in pieces:
        x, y = middle = Fraction(start[0] + end[0], 2), Fraction(start[1] + end[1], 2)
        dx, dy = (end[1] - start[1]) * NUDGE, (start[0] - end[0]) * NUDGE
        sides = [(x + dx, y + dy), (x - dx, y - dy)]
        cells += [(1, middle, sides), *((2, side, [side]) for side in sides)]
        faces_at[start] += sides
        faces_at[end] += sides
    cells += [(0, node, faces or [node]) for node, faces in faces_at.items()]
    matrix = [-1] * 9
    for dimension, point, faces in cells:
        entry = 3 * shapes[0].locate(point, faces) + shapes[1].locate(point, faces)
        matrix[entry] = max(matrix[entry], dimension)
    return "".join("012F"[dimension] for dimension in matrix)
