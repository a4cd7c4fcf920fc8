"""Run work on another thread, so that the caller can hear Ctrl-C and need not wait for it."""

import contextvars
import os
import queue
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from coconino.errors import WAITING_THREAD

T = TypeVar("T")
_KEPT_THREADS = 2
_idle: list["queue.SimpleQueue[Job[Any]]"] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class Job(Generic[T]):
    """Work that starts at once on another thread.

    That is a daemon, so a job that nobody waits for does not keep the process alive.
    """

    def __init__(self, work: Callable[[], T], announce: Callable[["Job[T]"], None] = lambda _: None) -> None:
        """`announce(job)` runs on the job's thread before the work.

        That matters because Ctrl-C may keep the caller from getting the job.
        """
        self._work = work
        self._announce = announce
        self._context = contextvars.copy_context()
        self._context.run(WAITING_THREAD.set, threading.get_ident())
        self._outcome: list[tuple[Any, BaseException | None]] = []
        self.is_done, self._running = False, threading.Lock()
        self._running.acquire()
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = queue.SimpleQueue()
            threading.Thread(target=_serve, args=(inbox,), name="coconino", daemon=True).start()
        inbox.put(self)

    def _run(self) -> None:
        try:
            self._announce(self)
            self._outcome.append((self._context.run(self._work), None))
        except BaseException as error:
            self._outcome.append((None, error))
        del self._work, self._announce

    def wait(self, seconds: float) -> bool:
        """Wait for at most this long, and return whether the job has ended."""
        if not self.is_done and self._running.acquire(timeout=seconds):
            self._running.release()
        return self.is_done

    def result(self) -> T:
        """Wait for the job, and return its result or raise its error. Only one thread may call this, and only once."""
        while not self.wait(0.2):  # on Windows a wait does not end for Ctrl-C
            pass
        value, error = self._outcome.pop()
        if error is None:
            return value
        try:
            raise error
        finally:
            del error  # its traceback holds this frame, and a cycle would keep the failed query's memory


def _serve(inbox: "queue.SimpleQueue[Job[Any]]") -> None:
    """A thread's loop. After each job it waits for another, unless enough threads are idle already."""
    stays = True
    while stays:
        job = inbox.get()
        job._run()
        stays = len(_idle) < _KEPT_THREADS
        if stays:
            _idle.append(inbox)
        job.is_done = True
        job._running.release()
        del job
