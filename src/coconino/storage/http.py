"""The one HTTP client, on urllib3: pooled connections, the environment's proxies and the system's certificates.

urllib3 would log the URL of each request that it retried or redirected by itself, and a URL may be signed. So it is
given one request at a time.
"""

import functools
import os
import time
import urllib.request
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import unquote, urljoin

import urllib3
from urllib3 import BaseHTTPResponse, exceptions
from urllib3.util import Url, parse_url

T = TypeVar("T")
CONNECT_SECONDS, READ_SECONDS = 10.0, 30.0
RETRY_WAITS = (0.5, 1.0)  # in seconds, unless the server asks for more with Retry-After
MAX_REDIRECTS = 5
_RETRY_AFTER = urllib3.Retry(retry_after_max=30)
_CONNECTIONS_PER_HOST = 16
_SHORT_BODY_BYTES = 1 << 16


class HttpError(Exception):
    """A failed request. Its text never quotes the URL or the reply, either of which may hold a secret."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _TransientError(HttpError):
    """A failure after which another attempt may succeed."""

    retry_after = 0.0


def get(
    url: str,
    read: Callable[[BaseHTTPResponse], T],
    headers: Mapping[str, str] | None = None,
    *,
    stay_on_server: bool = False,
) -> T:
    """Send a GET, and return what `read` makes of a successful reply. If the reply breaks off, both are repeated.

    A user and password in the URL are sent as basic authentication, and only to that server.
    """
    for wait in (*RETRY_WAITS, None):
        try:
            return _attempt(url, read, headers or {}, stay_on_server)
        except _TransientError as error:
            failure = HttpError(f"{error}, in the last of {len(RETRY_WAITS) + 1} attempts", error.status)
            if wait is not None:
                time.sleep(max(wait, error.retry_after))
    raise failure


def small_body(reply: BaseHTTPResponse, max_bytes: int) -> bytes:
    """A body that is limited in size and in time. A socket's time-out alone would let a server drip bytes for ever."""
    body = bytearray()
    deadline = time.monotonic() + READ_SECONDS
    while piece := reply.read1(max_bytes):
        body += piece
        if len(body) > max_bytes:
            raise HttpError(f"the reply is larger than {max_bytes:,} bytes")
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def proxy_for(scheme: str, host: str) -> str | None:
    """The proxy's URL, by `http_proxy`, `https_proxy` and `no_proxy`, or by the system's settings."""
    proxy = urllib.request.getproxies().get(scheme)
    if not proxy or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _attempt(url: str, read: Callable[[BaseHTTPResponse], T], headers: Mapping[str, str], stay_on_server: bool) -> T:
    try:
        first = target = parse_url(url)
        for _ in range(MAX_REDIRECTS + 1):
            login = _login(first) if _origin(target) == _origin(first) else None
            reply = _send(target, {**headers, **urllib3.make_headers(user_agent="coconino", basic_auth=login)})
            try:
                if reply.status in (200, 206):
                    return read(reply)
                target = _redirect_target(reply, target, stay_on_server)
            finally:
                _release(reply)
        raise HttpError(f"the server redirected more than {MAX_REDIRECTS} times")
    except (exceptions.HTTPError, TimeoutError, UnicodeError) as error:
        cause = _cause_of(error)
    raise _TransientError(cause)  # outside the handler, so that the library's error is not attached


def _send(target: Url, headers: Mapping[str, str]) -> BaseHTTPResponse:
    pools = _pools(proxy_for(target.scheme or "", target.netloc or ""), os.getpid())
    timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS)
    url = target._replace(auth=None).url
    return pools.urlopen(
        "GET", url, redirect=False, retries=False, headers=headers, timeout=timeout, preload_content=False
    )


@functools.lru_cache(8)
def _pools(proxy: str | None, process_id: int) -> urllib3.PoolManager:
    """`process_id` keeps a forked process from sharing its parent's sockets."""
    if proxy is None:
        return urllib3.PoolManager(maxsize=_CONNECTIONS_PER_HOST)
    login = urllib3.make_headers(proxy_basic_auth=_login(parse_url(proxy)))
    return urllib3.ProxyManager(proxy, proxy_headers=login, maxsize=_CONNECTIONS_PER_HOST)


def _redirect_target(reply: BaseHTTPResponse, source: Url, stay_on_server: bool) -> Url:
    """Where a reply other than a success leads. It raises unless that is a redirect that may be followed."""
    if not (location := reply.get_redirect_location()):
        cause = f"the server answered with status {reply.status}"
        if reply.status < 500 and reply.status not in (408, 429):
            raise HttpError(cause, reply.status)
        error = _TransientError(cause, reply.status)
        error.retry_after = _RETRY_AFTER.get_retry_after(reply) or 0.0
        raise error
    try:
        target = parse_url(urljoin(source.url, location))
    except ValueError:
        raise HttpError("the server redirected to something that is not a URL") from None
    if stay_on_server and _origin(target) != _origin(source):
        raise HttpError("the server redirected to another scheme, host or port")
    if target.scheme not in ("https", source.scheme):
        raise HttpError(f"the server redirected from {source.scheme} to {target.scheme}")
    return target


def _release(reply: BaseHTTPResponse) -> None:
    """Keep the connection for the next request, unless that means reading a long body that nobody wants."""
    if reply.status != 200 and reply.length_remaining is not None and reply.length_remaining <= _SHORT_BODY_BYTES:
        reply.drain_conn()
    reply.close()
    reply.release_conn()


def _origin(url: Url) -> tuple[str | None, str | None, int]:
    return url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)


def _login(url: Url) -> str | None:
    """The user and password as `make_headers` takes them: it encodes in Latin-1, which keeps each byte."""
    if url.auth is None:
        return None
    user, _, password = url.auth.partition(":")
    return unquote(f"{user}:{password}", encoding="latin-1")


def _cause_of(error: BaseException) -> str:
    """Words for a failure. Of the library's errors only the system's own text is used, since the rest quote the URL."""
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return "the request timed out"
    system_error = next((each for each in (error, *error.args) if isinstance(each, OSError)), None)
    return f"the connection failed ({getattr(system_error, 'strerror', None) or type(error).__name__})"
