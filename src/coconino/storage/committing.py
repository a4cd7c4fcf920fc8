"""How written files become visible at their path: all together, or not at all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self


class Committer(ABC):
    """One write to one `Target`. Enter it, write files into `folder`, and call `commit`.

    Leaving without a commit, by an error or by being killed, leaves the old data as it was.
    """

    folder: Path  # a local folder, whose files are published under the same relative names
    root: Path  # holds `folder` or is it, and has room for files that are not published, such as a task's attempts

    @abstractmethod
    def __enter__(self) -> Self:
        """Make the empty `folder`, and clear up after writers that were killed."""

    @abstractmethod
    def __exit__(self, *_: object) -> None:
        """Remove whatever was not committed."""

    @abstractmethod
    def clear(self) -> None:
        """Empty `folder`, so that the write can start again."""

    @abstractmethod
    def commit(self, sizes: Mapping[str, int] | None = None, check_fit: Callable[[], None] = lambda: None) -> None:
        """Publish the files as the target's mode says.

        `sizes` has the files that must be in `folder`. `check_fit` may refuse them, while no other writer commits.
        """
