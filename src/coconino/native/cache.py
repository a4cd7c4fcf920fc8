"""Where compiled kernels are kept, and what keeps that folder sound and small."""

import functools
import hashlib
import os
import re
import shutil
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numba

_KERNEL_PACKAGES = ("native", "geometry", "index", "join", "catalog", "engines/duckdb/bridge")
_UNUSED_SECONDS = 30 * 24 * 3600


@functools.cache
def cache_folder() -> Path | None:
    """Numba only notices edits to an entry point's own file, hence the hash of all of them."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(path for name in _KERNEL_PACKAGES for path in (package / name).rglob("*.py")):
        digest.update(source.read_bytes())
    try:
        if not (folder := _cache_root() / digest.hexdigest()[:16]).exists():
            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder.parent)
    except (OSError, RuntimeError):
        return None
    with suppress(OSError):
        os.utime(folder)
    return folder if os.access(folder, os.W_OK) else None


def _cache_root() -> Path:
    if chosen := os.environ.get("COCONINO_CACHE_DIR"):
        return Path(chosen)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".cache", "coconino")


def _remove_unused(root: Path) -> None:
    """Other versions' kernels. A process that still runs one has them in memory, or compiles them again."""
    for folder in root.iterdir():
        with suppress(OSError):
            is_ours = re.fullmatch(r"[0-9a-f]{16}", folder.name) and any(folder.glob("coconino.*"))
            if is_ours and folder.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(folder)


def _seal_of(code: Path) -> Path:
    return code.with_suffix(f".{zlib.crc32(code.read_bytes()):08x}")


def seal(folder: Path) -> None:
    """Note the checksums of a kernel's machine code, which Numba would run whatever had become of it."""
    with suppress(OSError):
        for code in folder.glob("*/*.nbc"):
            _seal_of(code).touch()


def drop_damaged(folder: Path) -> None:
    for code in folder.glob("*/*.nbc"):
        with suppress(FileNotFoundError):
            if not _seal_of(code).exists():
                code.unlink()
