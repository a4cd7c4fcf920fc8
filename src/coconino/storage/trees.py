"""`FileTree`, the little that listing needs to know of a disk or a bucket."""

import os
from abc import ABC, abstractmethod

from coconino.errors import AnalysisException
from coconino.storage.files import File, LocalFile
from coconino.storage.partitions import Partition
from coconino.storage.paths import alternatives, local_path


class FileTree(ABC):
    """A tree of folders and files. An instance serves one listing, and may remember what it has seen."""

    separator = "/"

    @abstractmethod
    def path_of(self, given: str) -> str:
        """A user's path or URL as the other methods take it, with no separator at its end."""

    @abstractmethod
    def is_file(self, path: str) -> bool: ...

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def entries(self, folder: str) -> dict[str, bool]:
        """For each name in a folder, whether it is a folder too. Empty if there is no such folder."""

    @abstractmethod
    def file(self, path: str, partition: Partition) -> File: ...

    def alternatives(self, path: str) -> list[str]:
        """The paths that one with `{a,b}` stands for."""
        return alternatives(path)


class LocalTree(FileTree):
    """Local and mounted disks. Links are followed."""

    separator = os.sep

    def path_of(self, given: str) -> str:
        return local_path(given)

    def is_file(self, path: str) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)  # a named pipe counts

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def entries(self, folder: str) -> dict[str, bool]:
        if not os.path.isdir(folder + os.sep):
            return {}
        try:
            with os.scandir(folder + os.sep) as found:
                return {entry.name: entry.is_dir() for entry in found}
        except OSError as error:
            raise AnalysisException(f"Cannot list {folder}: {error.strerror}.") from None

    def file(self, path: str, partition: Partition) -> File:
        return LocalFile(path, partition)

    def alternatives(self, path: str) -> list[str]:
        return [path] if os.path.exists(path) else alternatives(path)
