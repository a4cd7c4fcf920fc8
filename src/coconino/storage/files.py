"""`File`, the one way in which a reader reaches stored bytes, wherever they are kept."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import IO

from coconino.storage import versions
from coconino.storage.partitions import Partition


class File(ABC):
    """One version of a file on a disk, in an object store or on a web server.

    Files are pickled for Spark's executors. A local one raises `OSError`. A remote one raises the project's own errors,
    which name it, and which have neither a secret nor a cause that has one.
    """

    is_local = False

    def __init__(self, path: str, partition: Partition | None = None) -> None:
        self.path = path  # an absolute path, or a URL without its secrets
        self.partition = partition or {}  # from the folders named `key=value` below the path that was listed

    def __repr__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        """The last part of the path."""
        return os.path.basename(self.path)

    @property
    @abstractmethod
    def size(self) -> int:
        """The length in bytes, as it was when first asked for."""

    @property
    @abstractmethod
    def version(self) -> Hashable:
        """A value that differs for other contents at the same path, as it was when first asked for."""

    @abstractmethod
    def has_changed(self, by_size: bool = False) -> bool:
        """Whether the file is known to differ from `version`. It makes no request: a remote file checks every read.

        Use `by_size` on Spark's executors, where a local file may be a copy with another time and inode.
        """

    @abstractmethod
    def open(self) -> IO[bytes]:
        """A seekable stream of the bytes. Each read of a remote file may be a request, so read in large pieces."""

    @abstractmethod
    def read(self, start: int, length: int) -> bytes:
        """A range of bytes, which is shorter only if the file ends first."""

    @abstractmethod
    def as_local(self, companions: Iterable["File"] = ()) -> str:
        """A path for a library that takes nothing else, with the `companions` beside it.

        A remote file is downloaded under its own name, and the copy lasts as long as this object.
        """

    @abstractmethod
    def sibling(self, name: str) -> "File | None":
        """The file of that name in the same folder, if there is one."""

    @abstractmethod
    def sibling_names(self) -> list[str] | None:
        """The names in the file's folder, or None where folders cannot be listed."""


class LocalFile(File):
    """A file on a local or mounted disk."""

    is_local = True

    @functools.cached_property
    def size(self) -> int:
        return os.path.getsize(self.path)

    @functools.cached_property
    def version(self) -> versions.Version:
        return versions.version_of(self.path)

    def has_changed(self, by_size: bool = False) -> bool:
        if by_size:
            return self.size != os.path.getsize(self.path)
        return self.version != versions.version_of(self.path)

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")

    def read(self, start: int, length: int) -> bytes:
        with self.open() as stream:
            stream.seek(start)
            return stream.read(length)

    def as_local(self, companions: Iterable[File] = ()) -> str:
        return self.path

    def sibling(self, name: str) -> File | None:
        path = os.path.join(os.path.dirname(self.path), name)
        return LocalFile(path, self.partition) if os.path.lexists(path) else None

    def sibling_names(self) -> list[str]:
        return os.listdir(os.path.dirname(self.path))


def find_companions(files: Sequence[File], extensions: Sequence[str]) -> list[dict[str, File]]:
    """For each file, those beside it with the same stem and one of the extensions, such as a shapefile's `.dbf`.

    Names match in any case, and the keys are the `extensions`, which are in lower case. Each folder is listed once.
    """
    names_by_folder: dict[str, dict[str, list[str]] | None] = {}
    result = []
    for file in files:
        folder = os.path.dirname(file.path)
        stem = os.path.splitext(file.name)[0]
        if folder not in names_by_folder:
            names_by_folder[folder] = _by_lower_case(file.sibling_names())
        listed, companions = names_by_folder[folder], {}
        for extension in extensions:
            names = [stem + extension, stem + extension.upper()]
            if listed is not None:  # prefer the file's own spelling of the stem
                names = sorted(listed.get(names[0].lower(), ()), key=lambda name: not name.startswith(stem))
            if companion := next(filter(None, map(file.sibling, names)), None):
                companions[extension] = companion
        versions.note(each.path for each in companions.values() if each.is_local)
        result.append(companions)
    return result


def _by_lower_case(names: list[str] | None) -> dict[str, list[str]] | None:
    if names is None:
        return None
    spellings: dict[str, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(name.lower(), []).append(name)
    return spellings
