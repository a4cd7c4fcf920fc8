"""The progress bar of a long query. It is drawn by the thread that waits, and is gone when the query ends."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from coconino.display.notebook import display, is_notebook

DELAY, _INTERVAL = 1.0, 0.2  # seconds
_WIDTH, _MARKER = 30, "<=>"
_BLANK = {"text/html": "", "text/plain": ""}


def is_watched() -> bool:
    """Whether someone would see a bar. Other threads draw none, since they would draw over each other."""
    if threading.current_thread() is not threading.main_thread():
        return False
    with suppress(AttributeError, ValueError):  # there is no stream, or it is closed
        return is_notebook(sys.stderr) or (sys.stderr.isatty() and os.environ.get("TERM") != "dumb")
    return False


class _TerminalBar:
    def __init__(self) -> None:
        self._length = 0

    def draw(self, share: float | None, label: str, tick: int) -> None:
        if share is None:
            room = _WIDTH - len(_MARKER)
            bar = " " * (room - abs(tick % (2 * room) - room)) + _MARKER
        else:
            bar = "#" * int(share * _WIDTH)
        line = f"[{bar:{_WIDTH}}] {label}"
        with suppress(OSError):  # a line that wraps could not be drawn over
            line = line[: os.get_terminal_size(sys.stderr.fileno()).columns - 1]
        print(f"\r{line:{self._length}}", end="", file=sys.stderr, flush=True)
        self._length = len(line)

    def clear(self) -> None:
        print(f"\r{'':{self._length + len('^C')}}\r", end="", file=sys.stderr, flush=True)


class _NotebookBar:
    def __init__(self) -> None:
        self._place: Any = display(_BLANK, display_id=True)

    def draw(self, share: float | None, label: str, tick: int) -> None:
        value = "" if share is None else f' value="{share:.3f}"'
        self._place.update({"text/html": f"<progress{value}></progress> {label}", "text/plain": label}, raw=True)

    def clear(self) -> None:
        self._place.update(_BLANK, raw=True)


def watch(ends_within: Callable[[float], bool], measure: Callable[[], tuple[int, float | None]]) -> None:
    """Wait for the work. `measure` gives the number of the step that runs, and the share of it that is done."""
    start, tick = time.monotonic(), 0
    if ends_within(DELAY):
        return
    bar = _NotebookBar() if is_notebook(sys.stderr) else _TerminalBar()
    try:
        while not ends_within(0):
            step, share = measure()
            percent = "" if share is None else f"{share:4.0%}  "
            step_text = f"step {step}  " if step > 1 else ""
            bar.draw(share, f"{percent}{step_text}{time.monotonic() - start:.0f} s", tick)
            ends_within(_INTERVAL)
            tick += 1
    finally:
        bar.clear()
