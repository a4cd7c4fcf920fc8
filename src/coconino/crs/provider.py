"""Definitions from the server that `spark.sedona.crs.url.base` names. A process asks once for each code."""

import re
import threading
import time
from concurrent.futures import Future
from urllib.parse import quote, urlsplit

from pyproj import CRS
from pyproj.exceptions import CRSError

from coconino.config.parameters import CRS_URL_BASE, CRS_URL_FORMAT
from coconino.crs.options import Provider
from coconino.errors import ExecutionError, shorten, without_credentials

MAX_BYTES = 1 << 20
_READERS = {"projjson": CRS.from_json, "proj": CRS.from_proj4, "wkt1": CRS.from_wkt, "wkt2": CRS.from_wkt}
_answers: dict[tuple[Provider, str], "Future[CRS | None]"] = {}
_failed_at: dict[tuple[Provider, str], float] = {}
_FAILURE_SECONDS = 2.0  # in a process that plans no queries, such as a worker of Spark's
_lock = threading.Lock()


def provided(provider: Provider, authority: str, code: str) -> CRS | None:
    """None if the server answers 404. Threads share a request, and its failure; see `forget_failures`."""
    url = _url(provider, authority, code)
    mine: Future[CRS | None] = Future()
    forget_failures(older_than=_FAILURE_SECONDS)
    with _lock:
        answer = _answers.setdefault((provider, url), mine)
    if answer is mine:
        try:
            mine.set_result(_fetch(url, provider.format, f"{authority}:{code}"))
        except BaseException as error:
            with _lock:
                _failed_at[provider, url] = time.monotonic()
            mine.set_exception(error)
    return answer.result()


def forget_failures(older_than: float = 0) -> None:
    """Let failed requests be made again. They are kept at all because DuckDB tries a constant a dozen times over."""
    with _lock:
        for key in [key for key, when in _failed_at.items() if time.monotonic() - when >= older_than]:
            del _answers[key], _failed_at[key]


def _url(provider: Provider, authority: str, code: str) -> str:
    values = {"{authority}": authority.lower(), "{AUTHORITY}": authority.upper(), "{code}": quote(code, safe="")}
    path = re.sub("|".join(map(re.escape, values)), lambda found: values[found[0]], provider.template)
    base = provider.base.removesuffix("/")
    # Directly after the host, a value from the data would become part of the host's name.
    needs_slash = not (path.startswith("/") or urlsplit(base).path or urlsplit(base).query)
    return f"{base}/{path}" if needs_slash else base + path


def _fetch(url: str, format: str, name: str) -> CRS | None:
    from coconino.storage import http  # it is slow to import, and few sessions have a provider

    try:
        body = http.get(url, lambda reply: http.small_body(reply, MAX_BYTES), stay_on_server=True)
        return _READERS[format](body.decode("utf-8-sig").strip())
    except http.HttpError as error:
        if error.status == 404:
            return None
        cause, remedy = str(error), f"Check the server, or clear {CRS_URL_BASE.key} to use the built-in definitions"
    except (CRSError, ValueError, TypeError, RecursionError):
        cause, remedy = f"the reply is not a CRS in the format {format}", f"Check the server and {CRS_URL_FORMAT.key}"
    shown = shorten(without_credentials(url))
    raise ExecutionError(f"{shorten(name)} could not be read from {shown}: {cause}. {remedy}.")
