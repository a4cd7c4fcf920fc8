"""Notice that a file is no longer the one that was read. Its schema, CRS and bounds were taken then."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from coconino.errors import ExecutionError

Version = tuple[int, int, int] | None  # None if there is no ordinary file
_noted: ContextVar[dict[str, Version]] = ContextVar("noted")


def version_of(path: str) -> Version:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return (found.st_size, found.st_mtime_ns, found.st_ino) if stat.S_ISREG(found.st_mode) else None


@contextmanager
def noting() -> Iterator[dict[str, Version]]:
    """The file_versions of the files that are listed in this block, from before anything opened them."""
    file_versions: dict[str, Version] = {}
    token = _noted.set(file_versions)
    try:
        yield file_versions
    finally:
        _noted.reset(token)


def note(paths: Iterable[str]) -> None:
    if (file_versions := _noted.get(None)) is not None:
        file_versions |= {
            path: version for path in paths if path not in file_versions and (version := version_of(path))
        }


def forget(paths: Iterable[str]) -> None:
    """Stop watching files that were listed, and then not chosen."""
    for path in paths:
        _noted.get({}).pop(path, None)


def check(file_versions: Iterable[Mapping[str, Version]]) -> None:
    for path, before in (pair for each in file_versions for pair in each.items()):
        if (now := version_of(path)) != before:
            event = "has changed" if now else "has been removed"
            raise ExecutionError(f"{path} {event} since it was read. Read it again, and make its views again.")
