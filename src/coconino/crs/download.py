"""An HTTP GET that is bounded in attempts, time, size and where it may lead."""

import base64
import contextlib
import http.client
import random
import socket
import threading
import time
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

CONNECT_SECONDS, REQUEST_SECONDS = 10.0, 30.0
RETRY_WAITS = (0.5, 1.0)
MAX_BYTES = 1 << 20
MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


class DownloadError(Exception):
    """Its text never quotes the URL or the reply, either of which may hold a secret."""


class _PassingError(DownloadError):
    """A failure after which another attempt may succeed."""


class _Reply(NamedTuple):
    status: int
    location: str | None
    body: bytes


def download(url: str) -> bytes | None:
    """The body, or None if the server answers 404. A user and password in the URL are sent as basic authentication."""
    for wait in RETRY_WAITS:
        with contextlib.suppress(_PassingError):
            return _follow(url)
        time.sleep(wait * random.uniform(1, 1.25))
    try:
        return _follow(url)
    except _PassingError as error:
        raise DownloadError(f"{error}, in the last of {len(RETRY_WAITS) + 1} attempts") from None


def _origin(url: SplitResult) -> tuple[str, str, int]:
    return url.scheme, url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def _follow(url: str) -> bytes | None:
    target, headers = urlsplit(url), {"User-Agent": "coconino"}
    if target.username is not None:
        login = f"{unquote(target.username)}:{unquote(target.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    for _ in range(MAX_REDIRECTS + 1):
        status, location, body = _get(target, headers)
        if status in (200, 404):
            return body if status == 200 else None
        if status not in _REDIRECTS or location is None:
            may_pass = status in (408, 429) or status >= 500
            raise (_PassingError if may_pass else DownloadError)(f"the server answered with status {status}")
        target = _redirected(target, location)
    raise DownloadError(f"the server redirected more than {MAX_REDIRECTS} times")


def _redirected(url: SplitResult, location: str) -> SplitResult:
    with contextlib.suppress(ValueError):
        if _origin(target := urlsplit(urljoin(url.geturl(), location))) == _origin(url):
            return target
    raise DownloadError("the server redirected to another scheme, host or port")


def _get(url: SplitResult, headers: dict[str, str]) -> _Reply:
    scheme, host, port = _origin(url)
    kind = http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection
    path = quote(url.path + (f"?{url.query}" if url.query else ""), safe="%/:=&?~+!$,;'@()*[]")
    expired = threading.Event()

    def expire(channel: socket.socket) -> None:
        expired.set()
        with contextlib.suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)

    try:
        with contextlib.ExitStack() as stack:
            connection = stack.enter_context(contextlib.closing(kind(host, port, timeout=CONNECT_SECONDS)))
            connection.connect()
            connection.sock.settimeout(REQUEST_SECONDS)
            # A socket's time-out is for one read, so alone it would let a server drip bytes for ever.
            timer = threading.Timer(REQUEST_SECONDS, expire, [connection.sock])
            timer.start()
            stack.callback(timer.cancel)
            connection.request("GET", path, headers=headers)
            response = stack.enter_context(connection.getresponse())
            body = response.read(MAX_BYTES + 1) if response.status == 200 else b""
            if len(body) > MAX_BYTES:
                raise DownloadError(f"the reply is larger than {MAX_BYTES:,} bytes")
            # The start of a PROJ string is a definition too, but of other coordinates.
            if expired.is_set() or (response.status == 200 and response.length):
                raise http.client.IncompleteRead(b"")
            return _Reply(response.status, response.getheader("Location"), body)
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        if expired.is_set() or isinstance(error, TimeoutError):
            raise _PassingError("the request timed out") from None
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise _PassingError(f"the connection failed ({cause})") from None
