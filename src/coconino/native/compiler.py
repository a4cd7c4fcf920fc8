"""Compile kernels on first use, or load them from the kernel cache."""

import ctypes
import inspect
import os
import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from numba import types

from coconino.native.background import Job
from coconino.native.cache import cache_for
from coconino.native.numba_internals import compile_c_function

_COMPILING = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child would wait for ever for a thread that it does not have
    os.register_at_fork(
        before=_COMPILING.acquire, after_in_parent=_COMPILING.release, after_in_child=_COMPILING.release
    )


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


_thread = threading.local()


def keep_thread_state() -> None:
    """Keep Python's state for this thread between callbacks, if it is a thread that Python did not start.

    Python would discard the thread's locals after each callback. pyproj would then free the thread's PROJ context, and
    use it again in the next batch.
    """
    if not hasattr(_thread, "state"):
        _thread.state = ctypes.pythonapi.PyGILState_Ensure()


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
            if threading.current_thread() is threading.main_thread():
                # Here Ctrl-C would wait for LLVM, be swallowed by one of its callbacks, or leave Numba half way.
                Job(self._build).result()
            else:
                self._build()
        return self._compiled

    def _build(self) -> None:
        with _COMPILING:
            if self._compiled is None:
                self._compiled = _prototype(self._function)(immortal(_compile(self._function)).address)


def _compile(function: Callable[..., int]) -> Any:
    return compile_c_function(function, _arity(function), cache_for(function))
