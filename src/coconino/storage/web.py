"""Files on a web server, which are read by ranges of bytes, or downloaded once if the server has no ranges."""

import functools
import mmap
import re
import shutil
import tempfile
from typing import Any
from urllib.parse import urlsplit

from urllib3 import BaseHTTPResponse

from coconino.errors import AnalysisException, ExecutionError
from coconino.storage import http
from coconino.storage.paths import alternatives
from coconino.storage.remote import RemoteFile

_NOT_FOUND, _RANGE_NOT_SATISFIABLE = 404, 416


class WebFile(RemoteFile):
    """A file at a URL. Its `path` has neither the URL's login nor its query."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        super().__init__(f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}")
        self._version: tuple[int, str | None] | None = None
        self._whole: bytes | mmap.mmap | None = None  # from a server that has no ranges
        self._is_missing = False

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_whole": None}

    @property
    def version(self) -> tuple[int, str | None]:
        if self._version is None:
            self._fetch(0, 1)  # a signed URL allows GET, but not HEAD
        assert self._version is not None
        return self._version

    @property
    def size(self) -> int:
        return self.version[0]

    def sibling(self, name: str) -> "WebFile | None":
        file = WebFile(self._url._replace(path=f"{self._url.path.rpartition('/')[0]}/{name}").geturl())
        try:
            file._fetch(0, 1)
        except AnalysisException:
            if file._is_missing:
                return None
            raise
        return file

    def sibling_names(self) -> None:
        return None

    def _fetch(self, start: int, length: int) -> bytes:
        if self._whole is not None:
            return self._whole[start : start + length]
        try:
            headers = {"Range": f"bytes={start}-{start + length - 1}"}
            return http.get(self._url.geturl(), functools.partial(self._range_of, start, length), headers)
        except http.HttpError as error:
            self._is_missing = error.status == _NOT_FOUND
            cause = "it is empty" if error.status == _RANGE_NOT_SATISFIABLE else str(error)
        error_type = AnalysisException if self._version is None else ExecutionError
        raise error_type(f"Cannot read {self.path}: {cause}.")

    def _range_of(self, start: int, length: int, reply: BaseHTTPResponse) -> bytes:
        if reply.status == 200:
            return self._keep_whole(reply)[start : start + length]
        found = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", reply.headers.get("Content-Range", ""))
        if found:
            self._check_version(int(found[3]), reply)
        if not found or int(found[1]) != start or len(data := reply.read()) != length:
            raise http.HttpError("the server sent other bytes than those asked for")
        return data

    def _keep_whole(self, reply: BaseHTTPResponse) -> bytes | mmap.mmap:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(reply, copy)
            copy.flush()
            self._check_version(copy.tell(), reply)
            self._whole = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ) if copy.tell() else b""
        return self._whole

    def _check_version(self, size: int, reply: BaseHTTPResponse) -> None:
        version = size, reply.headers.get("ETag")
        if self._version not in (None, version):
            raise http.HttpError("it has changed since it was opened. Read it again")
        self._version = version


def list_urls(url: str) -> list[WebFile]:
    """The files that a URL names, which are several if it has `{a,b}` before its query."""
    address, mark, query = url.partition("?")
    try:
        files = [WebFile(each + mark + query) for each in alternatives(address)]
        is_url = all(urlsplit(file.path).hostname and urlsplit(file.path).port != 0 for file in files)
    except ValueError:
        is_url = False
    if not is_url:
        raise AnalysisException("The path is not a valid URL. Write any / ? # or @ in a password with a % escape.")
    for file in files:
        if "*" in file.path or file.path.endswith("/"):
            raise AnalysisException(f"A web server lists no files, so {file.path} cannot be read. Name each file.")
    return files
