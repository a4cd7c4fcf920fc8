"""What a join searches for."""

from dataclasses import dataclass
from enum import IntEnum


class Test(IntEnum):
    """What a pair must satisfy once their search boxes overlap."""

    RELATED = 0  # a standard predicate holds
    NEAR = 1  # the distance is at most the sum of their radii; on the sphere these are in radians
    NEAREST = 2  # the indexed row is among the k nearest
    BOXES = 3  # nothing more


class Padding(IntEnum):
    """When a probe adds -1 to a row's matches, which is how an outer join keeps the row."""

    NEVER = 0
    IF_UNMATCHED = 1
    ALWAYS = 2


@dataclass(frozen=True)
class Condition:
    """The test that a pair must pass, apart from its geometries and radius."""

    test: Test
    relation: int = 0  # a code from `geometry.predicates.relations`
    on_sphere: bool = False  # both geometries are then points
    k: int = 0
    ties: bool = False
    may_be_planar: bool = False  # it is on the sphere for only some rows, so it cannot refuse what is not in degrees

    @property
    def needs_degrees(self) -> bool:
        return self.on_sphere and not self.may_be_planar
