"""What files in object stores and on web servers share: they are read by ranges of bytes."""

import io
import os
import shutil
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import IO, Any, cast

from coconino.scratch import ScratchFolder
from coconino.storage.files import File

_COPY_BYTES = 16 << 20


class RangeReader(io.RawIOBase):
    """A Python file over a function that reads a range, given its start and length."""

    def __init__(self, read_range: Callable[[int, int], bytes], size: int) -> None:
        self._read_range = read_range
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        size = left if size < 0 else min(size, left)
        data = self._read_range(self._position, size) if size > 0 else b""
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class RemoteFile(File):
    """A file that is fetched by requests, each of which fails if the file is no longer at its `version`."""

    _copies: ScratchFolder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_copies": None}

    @abstractmethod
    def _fetch(self, start: int, length: int) -> bytes:
        """A range that is not empty, and lies within the file."""

    def has_changed(self, by_size: bool = False) -> bool:
        return False

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], RangeReader(self._fetch, self.size))

    def read(self, start: int, length: int) -> bytes:
        length = min(length, self.size - start)
        return self._fetch(start, length) if length > 0 else b""

    def as_local(self, companions: Iterable[File] = ()) -> str:
        if self._copies is None:
            self._copies = ScratchFolder()
            weakref.finalize(self, self._copies.remove)
        for file in (self, *companions):
            if not os.path.exists(copy := os.path.join(self._copies.path, file.name)):
                with file.open() as source, open(f"{copy}.partial", "wb") as target:
                    shutil.copyfileobj(source, target, _COPY_BYTES)
                os.replace(target.name, copy)
        return os.path.join(self._copies.path, self.name)
