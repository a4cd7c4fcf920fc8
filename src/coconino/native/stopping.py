"""How work that is under way learns that it has been cancelled.

DuckDB does not tell a function which query calls it. So there is one counter for the process, which a batch watches
and which is only raised while every running query is cancelled. Beside a live query, a cancelled batch runs to its end.
"""

import ctypes
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from coconino.errors import ExecutionError
from coconino.native.background import Job
from coconino.native.compiler import immortal

T = TypeVar("T")
CANCELLED = "The query was cancelled."
_SLICE_SECONDS = 0.05
_GROWTH = 16


class Query(Protocol):
    cursors: set[Any]  # to interrupt when it is cancelled

    def check_cancelled(self) -> None: ...


_stops = immortal(ctypes.c_int64())
STOPS_ADDRESS = ctypes.addressof(_stops)
CURRENT: ContextVar[Query | None] = ContextVar("current", default=None)  # the one that this thread works for
_live: set[Query] = set()
_lock = threading.RLock()  # a stream that is garbage collected leaves at any moment
_numbers, _latest = itertools.count(1), 0
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]
    os.register_at_fork(after_in_child=_live.clear)


def enter(query: Query) -> None:
    """Count a query as running, and not cancelled."""
    global _latest
    with _lock:
        _live.add(query)
        _latest = next(_numbers)


def leave(query: Query) -> None:
    """Stop counting a query, because it has ended or been cancelled."""
    _live.discard(query)


def check_cancelled() -> None:
    if query := CURRENT.get():
        query.check_cancelled()


def stop_batches() -> None:
    """Make the batches that are running fail at their next row, unless a live query may own one."""
    with _lock:
        if not _live:
            _stops.value += 1


def run_aside(work: Callable[[], T]) -> T:
    """Run a call that may never return on a thread of its own, so that a cancelled query can end without it."""
    seen, job = _stops.value, Job(work)
    while not job.wait(_SLICE_SECONDS):
        if _stops.value != seen:
            raise ExecutionError(CANCELLED)
    return job.result()


class Pace:
    """Cuts the batches of a Python function into slices that are quick enough to stop between."""

    def __init__(self, first: int = _GROWTH) -> None:
        self._first, self._rows, self._query = first, first, 0

    def slices(self, rows: int) -> Iterator[tuple[int, int]]:
        """The start and stop of each slice. Slices begin short in each query, and grow if the function is quick."""
        if self._query != _latest:
            self._rows, self._query = self._first, _latest
        start, seen = 0, _stops.value
        while start < rows:
            if _stops.value != seen:
                raise ExecutionError(CANCELLED)
            stop = min(start + self._rows, rows)
            began = time.perf_counter()
            yield start, stop
            fitting = (stop - start) * _SLICE_SECONDS / (time.perf_counter() - began + 1e-9)
            most = max(self._rows, _GROWTH * (stop - start))
            start, self._rows = stop, int(max(1, min(fitting, most)))
