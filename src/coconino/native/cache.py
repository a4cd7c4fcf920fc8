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

from numba.core.caching import IndexDataCacheFile
from numba.core.compiler import CompileResult

from coconino.native.fingerprint import fingerprint

_UNUSED_SECONDS = 30 * 24 * 3600
_ONLY_KEY = "code"


class KernelCache:
    """Takes the place of Numba's cache for one function. Numba's own notices only edits to that function's file."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._files = IndexDataCacheFile(str(folder), f"coconino.{name}", source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()  # it defines the symbols of Numba's runtime, which the code may use
        with suppress(OSError):
            os.utime(self._folder)
        try:
            # Numba would run machine code whatever had become of it.
            if not all(_seal_of(code).exists() for code in self._folder.glob("*.nbc")):
                return None
            stored = self._files.load(_ONLY_KEY)
            return CompileResult._rebuild(context, *stored) if stored else None
        except Exception:  # a damaged index can fail in any way
            shutil.rmtree(self._folder, ignore_errors=True)
            return None

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._files.save(_ONLY_KEY, compiled._reduce())
            for code in self._folder.glob("*.nbc"):
                _seal_of(code).touch()
            _remove_unused(self._folder.parent)


def cache_for(function: Callable[..., Any]) -> KernelCache | None:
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


def _seal_of(code: Path) -> Path:
    """An empty file whose name holds the checksum of some machine code."""
    return code.with_suffix(f".{zlib.crc32(code.read_bytes()):08x}")
