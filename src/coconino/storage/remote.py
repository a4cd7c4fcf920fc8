"""Files in object storage and on web servers, which are read by ranges of bytes."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from coconino.config.options import Options
from coconino.formats.registry import Request

ReadRange = Callable[[int, int], bytes]  # from a start and a length
S3_PREFIX = "fs.s3a."
STORAGE_OPTIONS = ("anonymous", f"{S3_PREFIX}*")
_SCHEME = re.compile(r"(?i)(s3[an]?|https?)://")


class RemoteFile(ABC):
    """It is pickled for Spark's executors. Its errors are ours, and have neither a secret nor a cause that has one."""

    name: str  # its URL without secrets
    partition: dict[str, str | None]
    size: int  # known once it has been opened

    @abstractmethod
    def open(self) -> ReadRange:
        """Reading fails if the file is no longer the one that was first opened."""

    def __repr__(self) -> str:
        return self.name


class RangeReader(io.RawIOBase):
    """Ranges of bytes as a Python file."""

    def __init__(self, read_range: ReadRange, size: int) -> None:
        self._read_range, self._size, self._position = read_range, size, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        size = left if size < 0 else min(size, left)
        data = self._read_range(self._position, size) if size > 0 else b""
        self._position += len(data)
        return data


def is_remote(path: str) -> bool:
    return _SCHEME.match(path) is not None


def with_settings(request: Request, settings: Mapping[str, str]) -> Request:
    """A session's settings for S3 stand in for the options that a request leaves out."""
    names = {key: key.removeprefix("spark.hadoop.") for key in sorted(settings, reverse=True) if settings[key]}
    defaults = {name: settings[key] for key, name in names.items() if name.startswith(S3_PREFIX)}
    return request._replace(options=Options(defaults, request.options))


def list_remote(path: str, options: Options) -> list[RemoteFile]:
    if path.lower().startswith("http"):
        from coconino.storage.web import list_urls

        return [*list_urls(path)]
    from coconino.storage.s3 import list_objects

    return [*list_objects(path, options)]
