"""Compile kernels on first use, into a cache that is named by a hash of all kernel sources."""

import ctypes
import functools
import hashlib
import inspect
import os
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
from numba import types

from coconino.native.background import Job

_COMPILING = threading.RLock()
_KERNEL_PACKAGES = ("native", "geometry", "index", "join", "catalog", "engines/duckdb/bridge")


def external(name: str, address: int, arity: int, returns: Any = types.int64) -> Any:
    """A C function of word-sized arguments. It is linked by name: an address would defeat the cache."""
    llvmlite.binding.add_symbol(name, address)
    return types.ExternalFunction(name, returns(*[types.int64] * arity))


def immortal(value: Any) -> Any:
    """Keep something that C code points to alive for good, even through a module reload."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def c_callback(function: Callable[..., int]) -> int:
    """The address at which C code can call a Python function of word-sized arguments."""
    return function_address(immortal(_prototype(function)(function)))


def function_address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _arity(function: Callable[..., Any]) -> int:
    return len(inspect.signature(function).parameters)


def _prototype(function: Callable[..., Any]) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * _arity(function))


class EntryPoint:
    """A kernel that C code or Python can call, without the GIL. It takes and returns 64-bit integers.

    Numba prints and ignores an exception that leaves one, so call whatever can raise through `fails`.
    """

    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._compiled: Any = None

    @property
    def address(self) -> int:
        return function_address(self._load())

    def __call__(self, *words: int) -> int:
        return self._load()(*words)

    def _load(self) -> Any:
        if self._compiled is None:
            # Ctrl-C would wait for LLVM, be swallowed by one of its callbacks, or leave Numba half way.
            Job(self._build).result() if threading.current_thread() is threading.main_thread() else self._build()
        return self._compiled

    def _build(self) -> None:
        with _COMPILING:
            if self._compiled is None:
                self._compiled = _prototype(self._function)(immortal(_compile(self._function)).address)


def _compile(function: Callable[..., int]) -> Any:
    signature = types.int64(*[types.int64] * _arity(function))
    build = functools.partial(numba.cfunc, signature, error_model="numpy")
    if (cache := _cache_folder()) is None:
        return build()(function)
    # A folder of its own keeps one entry in each of Numba's index files, which are not locked.
    folder = cache / f"{function.__module__}.{function.__qualname__}"
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return build(cache=True)(function)
    except Exception:  # a damaged cache file can fail in any way; a real fault will fail again
        shutil.rmtree(folder, ignore_errors=True)
        return build()(function)
    finally:
        numba.config.CACHE_DIR = previous


@functools.cache
def _cache_folder() -> Path | None:
    """Numba only notices edits to an entry point's own file, hence the hash of all of them."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(path for name in _KERNEL_PACKAGES for path in (package / name).rglob("*.py")):
        digest.update(source.read_bytes())
    try:
        folder = _cache_root() / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None


def _cache_root() -> Path:
    if chosen := os.environ.get("COCONINO_CACHE_DIR"):
        return Path(chosen)
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".cache", "coconino")
