"""How a function of two geometries can drive an indexed join. Its declaration says so with `join=`.

A role belongs to the function's name, so one overload declares it for all. The first two arguments are the join's keys.
`planner/joins/predicates.py` turns each role into a search.
"""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Related:
    """A predicate that the index decides by itself, and that can only hold if the two bounding boxes overlap."""

    relation: int  # a code of `geometry/predicates/relations.py`


class JoinRole(Enum):
    """What a function other than a `Related` predicate means to the join planner."""

    # Predicates
    DISJOINT = auto()  # false exactly if the geometries intersect
    DE9IM_PATTERN = auto()  # a third argument, if there is one, is a pattern that their DE-9IM matrix must match
    WITHIN_DISTANCE = auto()  # the third argument limits DISTANCE, or SPHEROID_DISTANCE if a fourth is true
    WITHIN_LONGER_DISTANCE = auto()  # the third argument limits a LONGER_DISTANCE
    SAME_VERTICES = auto()  # matching vertices are at most the third argument apart, or coincide if there is none
    NEAREST = auto()  # the second is among the k nearest to the first; the third argument is k, the fourth useSpheroid

    # Measures, which drive a join when a comparison puts an upper limit on them
    DISTANCE = auto()  # the least planar distance
    LONGER_DISTANCE = auto()  # any measure that is never less than DISTANCE
    SPHERE_DISTANCE = auto()  # between the centroids, on a sphere whose radius is the third argument
    SPHEROID_DISTANCE = auto()  # between the centroids, in metres on WGS 84
