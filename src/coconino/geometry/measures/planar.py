"""Planar length, area and centroid. Sums run in GEOS's order, so that they round alike.

Area is by the shoelace formula: shells count for it and holes against it, whichever way they wind. The centroid is that
of the polygons; if they have no area, that of all edges; and if those have no length, that of the paths' first
vertices. An empty geometry has length 0, area 0 and a centroid of NaNs. Where products would overflow, the work is done
again on a scaled copy.
"""

import math

from coconino.geometry.scaling import is_ordinary, largest_ordinate, safe_scale, scaled_copy
from coconino.geometry.vectors import hypotenuse
from coconino.geometry.wkb import (
    HOLE,
    LINE,
    POINT,
    POLYGON,
    TYPE_MASK,
    Walk,
    is_plain_point,
    next_path,
    plain_xy,
    start_walk,
    type_word,
    vertex,
)
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, local


@inlined_kernel
def edge_length(walk: Walk, i: int) -> float:
    """The length of the edge that ends at vertex `i`."""
    (ax, ay), (bx, by) = vertex(walk, i - 1), vertex(walk, i)
    return hypotenuse(bx - ax, by - ay)


@kernel
def path_lengths(call: Call, value: Span, rings: bool) -> float:
    """The total length of the rings, or else of the lines."""
    walk, total = start_walk(local(Walk), value), 0.0
    while next_path(call, walk):
        if walk.role >= POLYGON if rings else walk.role == LINE:
            length = 0.0
            for i in range(1, walk.count):
                length += edge_length(walk, i)
            total += length
    return total


@kernel
def clockwise_area(walk: Walk) -> float:
    """The area of the current ring, negative if it runs counter-clockwise."""
    x0, twice = vertex(walk, 0)[0], 0.0
    for i in range(1, walk.count - 1):
        twice += (vertex(walk, i)[0] - x0) * (vertex(walk, i - 1)[1] - vertex(walk, i + 1)[1])
    return twice / 2


@inlined_kernel
def _area_as_stored(call: Call, value: Span) -> float:
    walk, total = start_walk(local(Walk), value), 0.0
    while next_path(call, walk):
        if walk.role >= POLYGON:
            total += abs(clockwise_area(walk)) * (-1.0 if walk.role == HOLE else 1.0)
    return total


@kernel
def area(call: Call, value: Span) -> float:
    total = _area_as_stored(call, value)
    if math.isfinite(total):
        return total
    scale = safe_scale(largest_ordinate(call, value, False))
    return _area_as_stored(call, scaled_copy(call, value, scale)) / scale / scale


@inlined_kernel
def _weighted_centre(call: Call, value: Span, dimension: int) -> tuple[float, float, float]:
    """The sums of x and y, weighted by area, length or count, and the total weight."""
    walk = start_walk(local(Walk), value)
    sum_x = sum_y = total = base_x = base_y = 0.0
    while next_path(call, walk):
        if dimension == 0:
            x, y = vertex(walk, 0)
            sum_x, sum_y, total = sum_x + x, sum_y + y, total + 1
        elif walk.role >= POINT + dimension:
            if walk.role == POLYGON:
                base_x, base_y = vertex(walk, 0)
            sign = 1.0 if dimension == 2 and (clockwise_area(walk) > 0) == (walk.role == HOLE) else -1.0
            for i in range(1, walk.count):
                (ax, ay), (bx, by) = vertex(walk, i - 1), vertex(walk, i)
                if dimension == 2:
                    weight = sign * ((ax - base_x) * (by - base_y) - (bx - base_x) * (ay - base_y))
                    x, y = base_x + ax + bx, base_y + ay + by
                else:
                    weight = edge_length(walk, i)
                    x = (ax + bx) / 2
                    y = (ay + by) / 2
                sum_x += weight * x
                sum_y += weight * y
                total += weight
    return (sum_x / 3, sum_y / 3, total) if dimension == 2 else (sum_x, sum_y, total)


@kernel
def _centroid_as_stored(call: Call, value: Span) -> tuple[float, float]:
    # Each call is compiled for its own dimension, and so has no choice to make at each edge.
    sum_x, sum_y, total = (
        (0.0, 0.0, 0.0) if type_word(call, value) & TYPE_MASK == LINE else _weighted_centre(call, value, 2)
    )
    if total == 0:
        sum_x, sum_y, total = _weighted_centre(call, value, 1)
    if total == 0:
        sum_x, sum_y, total = _weighted_centre(call, value, 0)
    return sum_x / total, sum_y / total


@kernel
def centroid(call: Call, value: Span) -> tuple[float, float]:
    """The centre of mass of the parts of highest dimension, or two NaNs for an empty geometry."""
    if is_plain_point(value):
        return doubles(plain_xy(value))[0], doubles(plain_xy(value))[1]
    x, y = _centroid_as_stored(call, value)
    if is_ordinary(abs(x) + abs(y)):
        return x, y
    scale = safe_scale(largest_ordinate(call, value, False))
    if scale != 1:
        x, y = _centroid_as_stored(call, scaled_copy(call, value, scale))
    return x / scale, y / scale
