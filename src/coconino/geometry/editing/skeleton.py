"""The straight skeleton: the paths of a polygon's vertices as its edges move inward at one speed.

This simulates the wavefront. It advances to the next time that it touches itself, and is then rebuilt from what touches
what. That one step serves for edge events and split events alike, however many coincide.

The polygon must be valid, and may have holes. It is scaled into a unit square, in which points within 1e-9 count as
one. The arithmetic is not exact: if rounding makes the wavefront inconsistent, that is an error.
"""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from coconino.errors import GeometryError

_NEAR = 1e-9
_LOST = "rounding made the skeleton inconsistent. Thin the polygon with maxVertices or ST_SimplifyPreserveTopology."


class _Front(NamedTuple):
    """The wavefront, as an array entry for each vertex.

    Points are complex numbers, and the inside is left of each edge.
    """

    position: np.ndarray
    origin: np.ndarray  # where its straight path began
    heading: np.ndarray  # the unit direction of the edge that leaves it
    after: np.ndarray


def _xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _advanced(front: _Front) -> _Front:
    """The wavefront at its next event."""
    position, _, heading, after = front
    before = np.argsort(after)
    velocity = 2j / np.conj(heading + heading[before])
    # Multiplied by `frame`, a vector's real part is along an edge and its imaginary part is inward from it.
    frame = np.conj(heading)
    length, growth = ((position[after] - position) * frame).real, ((velocity[after] - velocity) * frame).real
    time = np.min(length[growth < 0] / -growth[growth < 0], initial=np.inf)
    reflex = np.flatnonzero((heading * frame[before]).imag < _NEAR)
    offset = (position[reflex, None] - position) * frame
    closing = 1 - (velocity[reflex, None] * frame).imag
    # Anything nearer was joined by the last rebuild, and is now moving apart.
    row, edge = np.nonzero((offset.imag > _NEAR / 2) & (offset.imag < closing * time) & (closing > 0))
    corner = reflex[row]
    times = offset.imag[row, edge] / closing[row, edge]
    along = offset.real[row, edge] + ((velocity[corner] - velocity[edge]) * frame[edge]).real * times
    hits = (along > -_NEAR / 2) & (along < length[edge] + growth[edge] * times + _NEAR / 2)
    time = np.min(times[hits & (edge != corner) & (edge != before[corner])], initial=time)
    if not -_NEAR < time < 1:
        raise GeometryError(_LOST)
    return front._replace(position=position + velocity * time)


def _contacts(front: _Front) -> tuple[np.ndarray, dict[int, list[int]]]:
    """For each vertex, the first of those that coincide with it.

    For each edge, the vertices that lie within it, in order.
    """
    points = shapely.points(_xy(front.position))
    tree, node = shapely.STRtree(points), np.arange(len(points))
    a, b = tree.query(points, "dwithin", _NEAR)
    while (node[a] != node[b]).any():
        np.minimum.at(node, a, node[b])
    edges = shapely.linestrings(_xy(np.column_stack([front.position, front.position[front.after]])))
    edge, on = tree.query(edges, "dwithin", _NEAR)
    between = (node[on] != node[edge]) & (node[on] != node[front.after[edge]])
    edge, on = edge[between], node[on[between]]
    stops = defaultdict(list)
    for i in np.argsort((front.position[on] * np.conj(front.heading[edge])).real):
        stops[edge[i]].append(int(on[i]))
    return node, stops


def _rebuilt(front: _Front, arcs: list[tuple[complex, complex]]) -> _Front:
    """Join vertices that meet, and cancel edges that lie on each other. Finished arcs are added to `arcs`."""
    position, (node, stops) = front.position, _contacts(front)
    nodes, headings = node.tolist(), front.heading.tolist()
    edges = []
    for i, j in enumerate(front.after.tolist()):
        chain = (nodes[i], *stops.get(i, ()), nodes[j])
        edges += [(a, b, headings[i]) for a, b in pairwise(chain) if a != b]
    pairs = {(a, b) for a, b, _ in edges}
    ridges = [(a, b) for a, b in pairs if (b, a) in pairs]
    arcs += [(position[a], position[b]) for a, b in sorted(ridges) if a < b]
    events = [each for each, count in Counter(nodes).items() if count > 1]
    ended = np.isin(node, events + [a for a, _ in ridges] + [each for on in stops.values() for each in on])
    arcs += zip(front.origin[ended], position[node[ended]])
    edges = [edge for edge in edges if (edge[1], edge[0]) not in pairs]
    leaving = defaultdict(list)
    for i, (start, _, _) in enumerate(edges):
        leaving[start].append(i)

    def sharpest_left(end: int, heading: complex) -> int:
        choices = leaving[end]
        return (
            choices[0] if len(choices) == 1 else max(choices, key=lambda i: np.angle(edges[i][2] / heading), default=0)
        )

    after = [sharpest_left(end, heading) for _, end, heading in edges]
    if len(set(after)) < len(after):
        raise GeometryError(_LOST)
    starts = np.array([start for start, _, _ in edges], int)
    origin = np.where(ended, position, front.origin)[starts]
    return _Front(position[starts], origin, np.array([heading for _, _, heading in edges]), np.array(after))


def skeleton_arcs(polygon: shapely.Polygon) -> np.ndarray:
    """The two ends of each arc of a valid polygon's skeleton."""
    west, south, east, north = polygon.bounds
    corner = complex(west, south)
    scale = 2.0 ** math.ceil(math.log2(max(east - west, north - south)))
    rings = [
        shapely.get_coordinates(ring)[:-1] @ [1, 1j] for ring in shapely.get_rings(shapely.orient_polygons(polygon))
    ]
    firsts = np.cumsum([0, *map(len, rings)])
    after = np.concatenate([np.roll(np.arange(start, stop), -1) for start, stop in pairwise(firsts)])
    position = (np.concatenate(rings) - corner) / scale
    steps = position[after] - position
    arcs: list[tuple[complex, complex]] = []
    front = _rebuilt(_Front(position, position, steps / np.abs(steps), after), arcs)
    for _ in range(10 * len(position)):
        if not len(front.position):
            ends = np.array(arcs).reshape(-1, 2)
            return _xy(ends[np.abs(ends[:, 0] - ends[:, 1]) > _NEAR] * scale + corner)
        front = _rebuilt(_advanced(front), arcs)
    raise GeometryError(_LOST)
