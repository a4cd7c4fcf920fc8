"""DuckDB's C API, for Python and for kernels.

The API is public, but nothing promises that the Python wheel exports it. If it stops, importing the embedded engine
fails.
"""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int64
from typing import Any

import _duckdb
from numba import types

from coconino.errors import ExecutionError
from coconino.native.compiler import external, function_address, immortal

_library = ctypes.CDLL(_duckdb.__file__)


@functools.cache
def _function(name: str) -> Any:
    function = _library[f"duckdb_{name}"]
    function.restype = c_int64
    return function


def api(name: str, *arguments: Any) -> int:
    """Call `duckdb_<name>`. Handles and numbers are plain integers."""
    return _function(name)(*(c_int64(each) if isinstance(each, int) else each for each in arguments))


def checked(name: str, *arguments: Any) -> None:
    """Call `duckdb_<name>`, and raise if it returns DuckDBError."""
    if api(name, *arguments) & 0xFFFFFFFF:
        raise ExecutionError(f"DuckDB refused the call duckdb_{name}.")


def linked(name: str, arity: int, returns: Any = types.int64) -> Any:
    """`duckdb_<name>`, for kernels to call."""
    return external(f"duckdb_{name}", function_address(_function(name)), arity, returns)


def address_for(value: object) -> int:
    """The address of a Python object, for C code to keep. The object lives for good, even through a module reload."""
    return id(immortal(value))


def object_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.py_object).value


@contextmanager
def owned(handle_type: str, handle: int) -> Iterator[int]:
    """Destroy a handle after the block, with `duckdb_destroy_<handle_type>`."""
    try:
        yield handle
    finally:
        api(f"destroy_{handle_type}", byref(c_int64(handle)))
