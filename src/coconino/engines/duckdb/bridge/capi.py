"""DuckDB's C API, which its Python wheel exports, and the way from a Python connection to a C one."""

import ctypes
import functools
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_int32, c_int64, c_uint32, c_void_p
from typing import Any

import _duckdb
import duckdb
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
    if api(name, *arguments) & 0xFFFFFFFF:
        raise ExecutionError(f"DuckDB refused the call duckdb_{name}.")


def linked(name: str, arity: int, returns: Any = types.int64) -> Any:
    """`duckdb_<name>`, for kernels to call."""
    return external(f"duckdb_{name}", function_address(_function(name)), arity, returns)


def address_for(value: object) -> int:
    """For C code to keep. Unlike a key of a dictionary, it outlasts a reload of the module that made it."""
    return id(immortal(value))


def object_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.py_object).value


@contextmanager
def owned(kind: str, handle: int) -> Iterator[int]:
    try:
        yield handle
    finally:
        api(f"destroy_{kind}", byref(c_int64(handle)))


class _Access(ctypes.Structure):  # duckdb_extension_access
    _fields_ = (("set_error", c_void_p), ("get_database", CFUNCTYPE(POINTER(c_int64), c_void_p)), ("get_api", c_void_p))


class _Descriptor(ctypes.Structure):  # duckdb_static_extension.h, layout 1
    _fields_ = (
        ("version", c_uint32),
        ("set_error", c_void_p),
        ("internal", c_void_p),
        ("name", c_char_p),
        ("extension_version", c_char_p),
        ("api_version", c_char_p),
        ("entry_cpp", c_void_p),
        ("entry_capi_v1", c_void_p),
        ("entry_capi_v2", c_void_p),
    )


_hook_lock = threading.Lock()


@functools.cache
def _install_hook() -> threading.local:
    """Become a static extension. DuckDB then calls us for every database that this process opens, the user's too."""
    opening = threading.local()
    # A second extension of one name breaks all later connections, and a reloaded module gets here again.
    name = immortal(f"coconino_{secrets.token_hex(4)}".encode())

    @CFUNCTYPE(c_bool, c_void_p, POINTER(_Access))
    def on_open(info: int, access: Any) -> bool:
        if (connection := getattr(opening, "connection", None)) is not None:
            api("connect", access[0].get_database(info)[0], byref(connection))
        return True

    @CFUNCTYPE(c_int32, POINTER(_Descriptor))
    def describe(descriptor: Any) -> int:
        fields = descriptor[0]
        fields.version, fields.name, fields.extension_version, fields.api_version = 1, name, b"1", b"v1.2.0"
        fields.entry_capi_v1 = function_address(immortal(on_open))
        return 0

    api("register_static_extension", immortal(describe))
    return opening


def open_database(config: dict[str, Any]) -> tuple[duckdb.DuckDBPyConnection, int]:
    """A new private database, with a Python and a C connection to it. It lives until both are closed."""
    with _hook_lock:
        opening = _install_hook()
    opening.connection = native = c_int64()
    try:
        connection = duckdb.connect(config=config)
    finally:
        opening.connection = None
    if not native.value:
        raise ExecutionError(f"DuckDB {duckdb.__version__} did not let Coconino add its functions.")
    return connection, native.value


def disconnect(native: int) -> None:
    api("disconnect", byref(c_int64(native)))
