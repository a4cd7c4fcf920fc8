"""Notice that a file is no longer the one that was read. Its schema, CRS and bounds were taken then."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from coconino.errors import ExecutionError

Stamp = tuple[int, int, int] | None  # None if there is no ordinary file
_noted: ContextVar[dict[str, Stamp]] = ContextVar("noted")


def stamp_of(path: str) -> Stamp:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return (found.st_size, found.st_mtime_ns, found.st_ino) if stat.S_ISREG(found.st_mode) else None


@contextmanager
def noting() -> Iterator[dict[str, Stamp]]:
    """The stamps of the files that are listed in this block, from before anything opened them."""
    stamps: dict[str, Stamp] = {}
    token = _noted.set(stamps)
    try:
        yield stamps
    finally:
        _noted.reset(token)


def note(paths: Iterable[str]) -> None:
    if (stamps := _noted.get(None)) is not None:
        stamps |= {path: stamp for path in paths if path not in stamps and (stamp := stamp_of(path))}


def forget(paths: Iterable[str]) -> None:
    """For files that were listed, and then not chosen."""
    for path in paths:
        _noted.get({}).pop(path, None)


def check(stamps: Iterable[Mapping[str, Stamp]]) -> None:
    for path, before in (pair for each in stamps for pair in each.items()):
        if (now := stamp_of(path)) != before:
            event = "has changed" if now else "has been removed"
            raise ExecutionError(f"{path} {event} since it was read. Read it again, and make its views again.")
