"""Which DataFrames a DataFrame was made from, so that `earlier["name"]` finds its column in a later one.

A column keeps its unique name through every step but a join, which renames those that both sides have. If a frame is
reached through both sides of a join, the side with fewer steps to it is meant, and a tie is ambiguous.

A lineage only points at its parents. The way to an earlier frame is found by a breadth-first search when a Column
asks, and is remembered, so a chain that uses the same frame at each step searches one step each time.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

_numbers = itertools.count()


class Route(NamedTuple):
    """The way from an earlier frame to a later one."""

    length: int = 0
    names: Mapping[str, str] | None = None  # what each column that arrives is called; None if no join is on the way
    is_ambiguous: bool = False

    def name_of(self, unique: str) -> str | None:
        """The later name of a column of the earlier frame. None if it did not get as far as the last join."""
        return unique if self.names is None else self.names.get(unique)

    def then(self, later: "Route") -> "Route":
        names = later.names if self.names is None else self.names
        if self.names is not None and later.names is not None:
            names = {first: later.names[middle] for first, middle in self.names.items() if middle in later.names}
        return Route(self.length + later.length, names, self.is_ambiguous or later.is_ambiguous)


class Lineage:
    def __init__(self, *parents: tuple["Lineage", Mapping[str, str] | None]) -> None:
        """Each input of a join comes with the names that its columns have after the join. Any other has None."""
        self.number = next(_numbers)  # greater than that of any ancestor
        self._parents = [(parent, Route(1, names)) for parent, names in parents]
        self._has_join: bool = len(parents) > 1 or any(parent._has_join for parent, _ in parents)
        self._routes: dict[int, Route | None] = {self.number: Route()}  # by frame; None if it is not an ancestor

    def child(self) -> "Lineage":
        return Lineage((self, None))

    def route_from(self, frame: int) -> Route:
        """The way from the frame of this number. One that is no ancestor may still have columns in common."""
        if self._has_join and frame not in self._routes:
            self._routes[frame] = self._search(frame)
        return self._routes.get(frame) or Route()

    def _search(self, frame: int) -> Route | None:
        best: Route | None = None
        level, seen, distance = {self: Route()}, {self}, 0
        while level and (best is None or distance <= best.length):
            above: dict[Lineage, Route] = {}
            for lineage, onward in level.items():
                if frame not in lineage._routes:
                    for parent, link in lineage._parents:
                        if parent.number >= frame and parent not in seen:
                            above[parent] = _shorter(above.get(parent), link.then(onward))
                elif known := lineage._routes[frame]:
                    best = _shorter(best, known.then(onward))
            seen.update(above)
            level, distance = above, distance + 1
        return best


def _shorter(first: Route | None, second: Route) -> Route:
    if first is None or second.length < first.length:
        return second
    return first._replace(is_ambiguous=True) if first.length == second.length else first
