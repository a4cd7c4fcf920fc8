"""Open a DuckDB database with both a Python connection and a C one. This rests on a private API of DuckDB.

Native functions are registered through a C connection, and DuckDB's Python API does not give one out. So this module
poses as a statically linked extension, through `duckdb_register_static_extension`: DuckDB then hands it each database
that it opens. The structs below copy `duckdb_static_extension.h`. If that hook goes, no embedded session can start.
"""

import ctypes
import functools
import secrets
import threading
from ctypes import CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_int32, c_int64, c_uint32, c_void_p
from typing import Any

import duckdb

from coconino.engines.duckdb.bridge.capi import api
from coconino.errors import ExecutionError
from coconino.native.compiler import function_address, immortal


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
    """Register as a static extension. DuckDB then calls it for every database that this process opens.

    The result is thread-local. The hook connects only while its `connection` is set, so the user's own databases are
    left alone.
    """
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
