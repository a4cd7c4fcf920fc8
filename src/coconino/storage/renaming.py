"""The operating system's means for changing a folder safely, where it has them."""

import ctypes
import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_AT_FDCWD, _SWAP = -100, 2  # RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS are the same number
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def exchange(first: Path, second: Path) -> bool:
    """Swap two paths atomically. False if this system or file system cannot."""
    library = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)
    if rename := getattr(library, "renameat2", None):
        failed = rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _SWAP)
    elif rename := getattr(library, "renamex_np", None):
        failed = rename(bytes(first), bytes(second), _SWAP)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code))
    return not failed


def force_to_disk(path: str | Path) -> None:
    """A file's bytes or a folder's names, where the system and the file system can do it."""
    if sys.platform == "win32" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Whether the lock was taken. It ends with the process, however that ends."""
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_taken = True
        except OSError:  # another has it, or the file system has no locks
            is_taken = False
        yield is_taken
    finally:
        os.close(descriptor)
