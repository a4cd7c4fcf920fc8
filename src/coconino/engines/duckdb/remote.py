"""Remote Parquet files, served to DuckDB's reader under paths that have no secret in them."""

import bisect
import datetime
import itertools
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import fsspec

from coconino import errors
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.formats.parquet.files import Footer
from coconino.storage.remote import RangeReader

_PROTOCOL = "coconino"
_BLOCK_BYTES = 8 << 20
_INDEX_BYTES = 1 << 16  # read ahead among the indexes that follow the columns
_footers: weakref.WeakValueDictionary[str, Footer] = weakref.WeakValueDictionary()
_engines: weakref.WeakSet[DuckDBEngine] = weakref.WeakSet()
_numbers, _lock = itertools.count(1), threading.Lock()


@contextmanager
def _through_duckdb() -> Iterator[None]:
    try:
        yield
    except errors.CoconinoError as error:
        raise OSError(errors.encode(error)) from None


class _Blocks:
    """A remote file's bytes, fetched in large blocks.

    DuckDB reads a page, or a page's header, at a time. This reads ahead, but not into another column.
    """

    def __init__(self, footer: Footer) -> None:
        self._footer = footer
        self._ahead: dict[int, tuple[int, bytes]] = {}  # a start and bytes, by the end of their column chunk

    def read(self, start: int, length: int) -> bytes:
        tail, ends = self._footer.tail, self._footer.chunk_ends
        if (within := start - (self._footer.size - len(tail))) >= 0:
            return tail[within : within + length]
        position = bisect.bisect_right(ends, start)
        end = ends[position] if position < len(ends) else self._footer.size
        first, block = self._ahead.pop(end, (start, b""))
        if not first <= start <= first + len(block):
            first, block = start, b""
        if (have := first + len(block)) < start + length:
            stop = max(start + length, min(end, have + (_BLOCK_BYTES if position < len(ends) else _INDEX_BYTES)))
            with _through_duckdb():
                first, block = start, block[start - first :] + self._footer.file.read(have, stop - have)
        self._ahead[end] = first, block
        if len(self._ahead) > len(self._footer.leaves):  # the oldest is then of an earlier row group
            del self._ahead[next(iter(self._ahead))]
        return block[start - first : start - first + length]


class _Served(fsspec.AbstractFileSystem):
    protocol = _PROTOCOL

    def _footer(self, path: str) -> Footer:
        return _footers[self._strip_protocol(path).partition("/")[0]]

    def open(self, path: str, *_: Any, **__: Any) -> RangeReader:
        return RangeReader(_Blocks(self._footer(path)).read, self.size(path))

    def size(self, path: str) -> int:
        return self._footer(path).size

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        return [self._strip_protocol(path)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": self.size(path), "type": "file"}

    def modified(self, path: str) -> datetime.datetime:
        """A path stands for one version of a file."""
        return datetime.datetime.fromtimestamp(0, datetime.UTC)


def served_path(footer: Footer, folders: list[str], engine: DuckDBEngine) -> str:
    """A path under which DuckDB can read a remote file, for as long as the footer exists."""
    with _lock:
        if engine not in _engines:
            with engine.cursor() as cursor:
                cursor.register_filesystem(_Served())
            _engines.add(engine)
        _footers[number := str(next(_numbers))] = footer
    return "/".join([f"{_PROTOCOL}://{number}", *folders, quote(footer.name.rpartition("/")[2])])
