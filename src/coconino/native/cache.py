"""Where compiled kernels are kept, and what keeps that folder sound and small.

Each entry point has a folder that is named by its fingerprint. All processes that write to one folder write the same
code, so they need no lock.
"""

import os
import re
import shutil
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from coconino.native.fingerprint import fingerprint
from coconino.native.numba_internals import CodeFiles, is_storable

_UNUSED_SECONDS = 30 * 24 * 3600


class KernelCache:
    """The cache of one entry point. It replaces Numba's own, which notices only edits to that function's file."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._files = CodeFiles(folder, f"coconino.{name}")

    def load_overload(self, signature: Any, context: Any) -> Any | None:
        context.refresh()  # it defines the symbols of Numba's runtime, which the code may use
        with suppress(OSError):
            os.utime(self._folder)
        try:
            # Numba would run machine code whatever had become of it.
            if not all(_checksum_file(code).exists() for code in self._folder.glob("*.nbc")):
                return None
            return self._files.load(context)
        except Exception:  # a damaged index can fail in any way
            shutil.rmtree(self._folder, ignore_errors=True)
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not is_storable(compiled):
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._files.save(compiled)
            for code in self._folder.glob("*.nbc"):
                _checksum_file(code).touch()
            _remove_unused(self._folder.parent)


def cache_for(function: Callable[..., Any]) -> KernelCache | None:
    """The cache for an entry point, or None if it has no fingerprint or there is nowhere to put it."""
    if (key := fingerprint(function)) is None:
        return None
    try:
        return KernelCache(_cache_root() / key, re.sub(r"\W", "", function.__qualname__))
    except RuntimeError:  # the user has no home folder
        return None


def _cache_root() -> Path:
    if chosen := os.environ.get("COCONINO_CACHE_DIR"):
        return Path(chosen)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".cache", "coconino")


def _remove_unused(root: Path) -> None:
    """Remove kernels that nothing has loaded for a month. A process that still runs one has it in memory."""
    for folder in root.iterdir():
        with suppress(OSError):
            is_old = folder.stat().st_mtime < time.time() - _UNUSED_SECONDS
            if is_old and re.fullmatch(r"[0-9a-f]{16}", folder.name) and any(folder.glob("coconino.*")):
                shutil.rmtree(folder)


def _checksum_file(code: Path) -> Path:
    """An empty file whose name holds the checksum of some machine code."""
    return code.with_suffix(f".{zlib.crc32(code.read_bytes()):08x}")
