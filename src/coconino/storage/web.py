"""Files on a web server."""

import base64
import http.client
import os
import re
import shutil
import tempfile
import time
import urllib.error
import urllib.request
import weakref
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from coconino.errors import AnalysisException, ExecutionError
from coconino.storage.paths import alternatives
from coconino.storage.remote import RemoteFile

TIMEOUT_SECONDS = 30.0
RETRY_WAITS = (0.3, 1.0)


class _Refused(Exception):
    """A failure that another attempt would not mend."""


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, *details: Any) -> Any:
        if (redirected := super().redirect_request(request, *details)) is not None:
            if redirected.type not in ("https", request.type):
                raise _Refused(f"the server redirected from {request.type} to {redirected.type}")
            if (redirected.type, redirected.host) == (request.type, request.host):
                redirected.unredirected_hdrs = dict(request.unredirected_hdrs)
        return redirected


class WebFile(RemoteFile):
    """A user and password in the URL are sent as basic authentication, and only to that server."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        super().__init__(f"{parts.scheme}://{host}{parts.path}")
        self._given = parts
        query = f"?{parts.query}" if parts.query else ""
        self._url = f"{parts.scheme}://{host}" + quote(parts.path + query, safe="%/:=&?~+!$,;'@()*[]")
        self._login = login and base64.b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode()
        self._version: tuple[int, str | None] | None = None
        self._copy: int | None = None  # a descriptor of the whole file, from a server that has no ranges

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_copy": None}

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
        file = WebFile(self._given._replace(path=f"{self._given.path.rpartition('/')[0]}/{name}").geturl())
        try:
            return file if file.version else None
        except AnalysisException as error:
            if "status 404" in str(error):
                return None
            raise

    def sibling_names(self) -> None:
        return None

    def _fetch(self, start: int, length: int) -> bytes:
        for wait in (*RETRY_WAITS, 0):
            try:
                return self._get(start, length) if self._copy is None else os.pread(self._copy, length, start)
            except urllib.error.HTTPError as error:
                error.close()
                cause = "it is empty" if error.code == 416 else f"the server answered with status {error.code}"
                if error.code < 500 and error.code not in (408, 429):
                    break
            except _Refused as error:
                cause = str(error)
                break
            except (OSError, ValueError, http.client.HTTPException) as error:  # their texts may quote the URL
                reason = getattr(error, "reason", None) if isinstance(error, urllib.error.URLError) else error
                cause = f"the connection failed ({getattr(reason, 'strerror', None) or type(reason).__name__})"
            time.sleep(wait)
        kind = AnalysisException if self._version is None else ExecutionError
        raise kind(f"Cannot read {self.path}: {cause}.")

    def _get(self, start: int, length: int) -> bytes:
        headers = {"Range": f"bytes={start}-{start + length - 1}", "User-Agent": "coconino"}
        request = urllib.request.Request(self._url, headers=headers)
        if self._login:
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
        with urllib.request.build_opener(_Redirects).open(request, timeout=TIMEOUT_SECONDS) as reply:
            if reply.status != 206:
                return os.pread(self._keep_whole(reply), length, start)
            found = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", reply.headers.get("Content-Range", ""))
            if found:
                self._check_version(int(found[3]), reply)
            if not found or int(found[1]) != start or len(data := reply.read()) != length:
                raise _Refused("the server sent other bytes than those asked for")
            return data

    def _keep_whole(self, reply: Any) -> int:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(reply, copy)
            if reply.length:
                raise http.client.IncompleteRead(b"")
            self._check_version(copy.tell(), reply)
            copy.flush()
            self._copy = os.dup(copy.fileno())
        weakref.finalize(self, os.close, self._copy)
        return self._copy

    def _check_version(self, size: int, reply: Any) -> None:
        version = size, reply.headers.get("ETag")
        if self._version not in (None, version):
            raise _Refused("it has changed since it was opened. Read it again")
        self._version = version


def list_urls(url: str) -> list[WebFile]:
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
