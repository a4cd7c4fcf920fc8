"""What the planner knows of files that can be read in part."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

if TYPE_CHECKING:
    from coconino.sql.relations import Source


class RowGroups(Protocol):
    """The row groups of all of a source's files, in order."""

    @property
    def file_count(self) -> int: ...

    @property
    def group_files(self) -> np.ndarray:
        """The number of the file that has each row group."""

    @property
    def partition_values(self) -> Mapping[str, Sequence[Any]]:
        """For each column that folders name, its value in each file."""

    def boxes(self, column: str) -> np.ndarray | None:
        """For each row group, a box that holds the column's geometries. None for a column of another type."""

    def srids(self, column: str) -> set[int]:
        """The SRIDs that the files state for a column of geometries."""

    def may_have_polygons(self, column: str) -> bool: ...


@dataclass(eq=False)
class Skippable:
    """How a source can be read in part."""

    groups: RowGroups
    read: Callable[[np.ndarray, Collection[str]], "Source"]  # the marked row groups, with at least those columns


@dataclass(eq=False)
class Reading:
    """The row groups that one scan reads in one run of a plan."""

    label: str
    skippable: Skippable
    kept: np.ndarray  # a flag for each row group

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __str__(self) -> str:
        groups = self.skippable.groups
        files = f"{len(np.unique(groups.group_files[self.kept])):,} of {groups.file_count:,} files"
        return f"Scan {self.label}: {files}, {self.kept.sum():,} of {len(self.kept):,} row groups"
