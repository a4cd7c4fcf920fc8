"""Ctrl-C. DuckDB does not notice it, so work runs on another thread while the user's listens.

The user gets control back at once. Whatever cannot stop so soon winds down behind, and cleans up after itself.
"""

import atexit
import os
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

import duckdb

from coconino.engines.duckdb.errors import our_errors
from coconino.errors import ExecutionError
from coconino.native import stopping
from coconino.native.background import Job

T = TypeVar("T")
PATIENCE = 0.4  # seconds for which the user waits for cancelled work to end
_PAUSE = 0.02
_databases: "weakref.WeakSet[Activities]" = weakref.WeakSet()


class Activity:
    """Work that can be cancelled, with its cursors and all that must be released when it is over."""

    def __init__(self, running: "Activities") -> None:
        self.resources = ExitStack()
        self.streams = ExitStack()  # closed first, since their workers run ahead and use the resources
        self.cursors: set[duckdb.DuckDBPyConnection] = set()
        self._running = running
        self._is_cancelled = False
        self._is_abandoned = False
        self._job: Job[Any] | None = None

    def __enter__(self) -> Self:
        self._running.add(self)
        stopping.enter(self)
        return self

    def __exit__(self, error_class: object, *_: object) -> None:
        if not self._is_abandoned:
            if (
                error_class is GeneratorExit
            ):  # a stream was dropped, and closing it waits for the workers that ran ahead
                self.cancel()
            self._finish()

    def _finish(self) -> None:
        try:
            with self.resources:
                self.streams.close()
        finally:
            stopping.leave(self)
            self._running.discard(self)

    def run(self, work: Callable[[], T], is_last: bool = False) -> T:
        """Do the work on another thread, and return its result.

        With `is_last` the resources are released on that thread too, where Ctrl-C cannot break that off.
        """

        def watched() -> T:
            stopping.CURRENT.set(self)
            try:
                self.check_cancelled()
                with our_errors():
                    return work()
            except Exception:
                self.check_cancelled()  # which is then the cause
                raise
            finally:
                if is_last:
                    self.resources.close()

        self._running.check_usable()
        try:
            self._job = Job(watched, lambda job: setattr(self, "_job", job))
            self._attend(self._job)
            return self._job.result()
        except BaseException as error:
            if not isinstance(error, Exception) or self.is_busy:
                self.abandon().wait(PATIENCE)
            raise

    def _attend(self, job: Job[Any]) -> None:
        """What the user's thread does while it waits."""

    def _unblock(self) -> None:
        """Whatever else makes cancelled work end sooner. It may wait."""

    @property
    def is_busy(self) -> bool:
        return self._job is not None and not self._job.is_done

    def check_cancelled(self) -> None:
        if self._is_cancelled:
            raise ExecutionError(stopping.CANCELLED)

    def cancel(self) -> None:
        """Ask the work to stop, from any thread. An interrupt between two statements is lost, so repeat the call."""
        self._is_cancelled = True
        stopping.leave(self)
        for cursor in list(self.cursors):
            with suppress(duckdb.Error):  # it may have closed meanwhile
                cursor.interrupt()
        stopping.stop_batches()

    def abandon(self) -> Job[None]:
        """Cancel the work, and release its resources when it has ended."""

        def wind_down() -> None:
            self.cancel()
            self._unblock()
            while self._job is not None and not self._job.wait(_PAUSE):
                self.cancel()
            self._finish()

        self._is_cancelled = self._is_abandoned = True
        return Job(wind_down)


class Activities:
    """The activities of one database, which must stay open until none of them works any more."""

    def __init__(self) -> None:
        self._members: set[Activity] = set()
        self._process, self.is_closed = os.getpid(), False
        self._postponed: list[Callable[[], None]] = []
        _databases.add(self)

    def __len__(self) -> int:
        return len(self._members)

    @property
    def is_inherited(self) -> bool:
        """A forked child has the database, but none of its threads."""
        return os.getpid() != self._process

    def check_usable(self) -> None:
        if self.is_closed:
            raise ExecutionError("The session has been stopped.")
        if self.is_inherited:
            raise ExecutionError("A session cannot be used after fork. Start processes with spawn, or make a new one.")

    def add(self, activity: Activity) -> None:
        self.check_usable()
        self._members.add(activity)

    def discard(self, activity: Activity) -> None:
        self._members.discard(activity)
        if self._postponed and not self._is_busy():
            with suppress(IndexError):  # another thread was quicker
                self._postponed.pop()()

    def _is_busy(self) -> bool:
        return any(each.is_busy for each in list(self._members))

    def close(self, shut: Callable[[], None]) -> None:
        """Cancel all activities. `shut` is called now, or else when the last has ended."""
        self.is_closed = True
        if _cancel_all([self]):
            shut()
        else:
            self._postponed.append(shut)


def _cancel_all(databases: Sequence[Activities]) -> bool:
    """Cancel the databases' activities, and return whether they have ended in time."""
    deadline = time.monotonic() + PATIENCE
    while True:
        members = [each for database in databases for each in list(database._members)]
        for each in members:
            each.cancel()
        if not any(each.is_busy or each._is_abandoned for each in members):
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE)


@atexit.register
def _cancel_at_exit() -> None:
    """Cancel all work before DuckDB's own hook, which waits for queries without telling our functions to stop."""
    _cancel_all([each for each in _databases if not each.is_inherited])
