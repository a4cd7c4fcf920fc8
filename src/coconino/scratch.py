"""Temporary folders that do not outlast their process for long, even if it is killed."""

import glob
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coconino.errors import ExecutionError

if sys.platform != "win32":
    import fcntl

# A folder that a cleaner has removed is made again without its lock, and without this file. Others then leave it alone.
MARKER = ".locked"


class ScratchFolder:
    """A temporary folder that is removed even if its process is killed.

    The process holds a lock on it, which the system drops when that ends. Making one removes any unlocked others.
    """

    def __init__(self) -> None:
        self._lock: int | None = None
        try:
            self.path = tempfile.mkdtemp(prefix="coconino-")
        except OSError as error:
            raise ExecutionError(f"Cannot make a temporary folder: {error}. Set TMPDIR to a place with room.") from None
        if sys.platform == "win32":
            return
        # It gets the name that others look for only once it is locked. A lock may not reach to another computer.
        parent, name = os.path.split(self.path)
        prefix = os.path.join(parent, f"coconino-{platform.node()}-scratch-")
        with suppress(OSError):  # a file system without locks
            self._lock = _locked(self.path)
            Path(self.path, MARKER).touch()
            os.rename(self.path, path := prefix + name.removeprefix("coconino-"))
            self.path = path
        for other in glob.glob(glob.escape(prefix) + "*"):
            with suppress(OSError):
                if other != self.path and os.lstat(other).st_uid == os.getuid() and Path(other, MARKER).exists():
                    os.close(_locked(other))
                    shutil.rmtree(other)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)


@contextmanager
def scratch_folder() -> Iterator[str]:
    folder = ScratchFolder()
    try:
        yield folder.path
    finally:
        folder.remove()


def _locked(folder: str) -> int:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(handle)
        raise
    return handle
