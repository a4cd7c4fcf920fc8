"""A hash of all that decides an entry point's machine code, which is its key in the kernel cache.

Numba freezes whatever a kernel names: helpers, constants, record layouts and intrinsics. So the hash follows those
names through the live objects, from the entry point on. It reads bytecode and values, and never a path or a line
number, so an edit elsewhere in a file changes nothing, and two copies of the package share their kernels.

A value of a type that it does not know leaves the entry point without a fingerprint, to be compiled in each process.
"""

import ctypes
import dis
import functools
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, get_args, get_origin

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba import types

from coconino.native.linking import is_inlined
from coconino.native.numba_internals import intrinsic_definition, target_cpu

# These change how Numba compiles, without being named by a kernel. So their whole source counts for every kernel.
COMPILER_MODULES = (
    "coconino.native.compiler",
    "coconino.native.linking",
    "coconino.native.memory",
    "coconino.native.numba_internals",
)
# Read at import, because a file may be replaced while the process runs.
_COMPILER_SOURCES = [pkgutil.get_data(__package__, f"{name.rpartition('.')[2]}.py") for name in COMPILER_MODULES]
_VERSIONED_PACKAGES = {"numba", "llvmlite", *sys.stdlib_module_names}
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_PLAIN_TYPES = {type(None), type(...), bool, int, float, str, bytes, range, slice}


class _UnknownValue(Exception):
    pass


def fingerprint(function: Callable[..., Any]) -> str | None:
    """Sixteen hexadecimal digits, or None if the function reaches a value that cannot be described."""
    try:
        description = _Describer().describe(function)
    except _UnknownValue:
        return None
    return hashlib.sha256(_toolchain() + description.encode()).hexdigest()[:16]


@functools.cache
def _toolchain() -> bytes:
    versions = sys.version_info[:2], numba.__version__, llvmlite.__version__
    cpu = target_cpu()
    options = numba.config.OPT, numba.config.BOUNDSCHECK, numba.config.DEBUGINFO_DEFAULT
    return hashlib.sha256(repr((versions, cpu, options, _COMPILER_SOURCES)).encode()).digest()


def _is_versioned(module: str | None) -> bool:
    """Whether `_toolchain` already stands for all that the module holds."""
    return module in COMPILER_MODULES or (module or "").partition(".")[0] in _VERSIONED_PACKAGES


class _Code(NamedTuple):
    """The parts of a code object, and of its inner functions, that go into a fingerprint."""

    digest: str
    global_names: list[str]
    all_names: list[str]  # the attributes that it reads are among these


@functools.cache
def _read_code(code: CodeType) -> _Code:
    global_names = loaded_globals(code)
    all_names = list(code.co_names)
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = _read_code(constant)
            constants.append(inner.digest)
            global_names += inner.global_names
            all_names += inner.all_names
        else:
            constants.append(_Describer().describe(constant))
    parameters = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames, code.co_freevars
    whole = code.co_code, code.co_exceptiontable, code.co_names, constants, parameters
    return _Code(hashlib.sha256(repr(whole).encode()).hexdigest(), global_names, all_names)


def loaded_globals(code: CodeType) -> list[str]:
    """The globals that some bytecode reads. `dis.get_instructions` would be too slow for every start-up."""
    if len(code.co_names) > 128:  # an instruction's argument may then take more than its one byte
        return list(code.co_names)
    instructions = zip(code.co_code[::2], code.co_code[1::2])
    indexes = {argument >> 1 for opcode, argument in instructions if opcode == _LOAD_GLOBAL}
    return [code.co_names[index] for index in sorted(indexes)]


def _used_part(value: Any, names: list[str], parents: tuple[ModuleType, ...] = ()) -> Any:
    """The value itself, or for a module, its name and those of its attributes that are among `names`."""
    if not isinstance(value, ModuleType):
        return value
    if _is_versioned(value.__name__) or value in parents:
        return value.__name__
    members = vars(value)
    used = {name: _used_part(members[name], names, (*parents, value)) for name in names if name in members}
    return value.__name__, used


class _Describer:
    """Writes a value as text. A function or a class is written out once, and after that as its number."""

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}

    def describe(self, value: Any) -> str:
        if type(value) in _PLAIN_TYPES:
            return repr(value)
        if isinstance(value, (FunctionType, type)):
            if value in self._numbers:
                return f"#{self._numbers[value]}"
            self._numbers[value] = len(self._numbers)
        return f"{type(value).__name__}({','.join(map(self.describe, self._parts(value)))})"

    def _parts(self, value: Any) -> Any:
        if isinstance(value, (tuple, list)):
            return (type(value), *value) if hasattr(value, "_fields") else value
        if isinstance(value, FunctionType):
            return _function_parts(value)
        if definition := intrinsic_definition(value):
            return definition
        if isinstance(value, type):
            return _class_parts(value)
        if isinstance(value, types.ExternalFunction):
            return value.symbol, str(value.sig)
        if isinstance(value, (types.Type, ir.Type, numba.core.typing.Signature)):
            return [str(value)]
        if isinstance(value, dict):
            return value.items()
        if isinstance(value, (set, frozenset)):
            return sorted(_Describer().describe(member) for member in value)
        if isinstance(value, BuiltinFunctionType):
            owner = value.__self__
            return value.__qualname__, owner.__name__ if isinstance(owner, ModuleType) else owner
        if isinstance(value, (np.ndarray, np.generic)):
            return str(value.dtype), value.shape, value.tobytes()
        if isinstance(value, np.ufunc):
            return [value.__name__]
        if get_origin(value):
            return get_origin(value), *get_args(value)
        raise _UnknownValue


def _function_parts(function: FunctionType) -> list[Any]:
    code = _read_code(function.__code__)
    namespace = function.__globals__
    enclosed = [_used_part(cell.cell_contents, code.all_names) for cell in function.__closure__ or ()]
    parts = [code.digest, is_inlined(function), function.__defaults__, function.__kwdefaults__, enclosed]
    if _is_versioned(module := namespace.get("__name__")):
        return [module, *parts]
    for name in code.global_names:
        if name in namespace:  # any other is one of Python's built-ins
            parts += name, _used_part(namespace[name], code.all_names)
    return parts


def _class_parts(cls: type) -> list[Any]:
    name = [cls.__module__, cls.__qualname__]
    if _is_versioned(cls.__module__):
        return name
    if issubclass(cls, ctypes.Structure):
        return [*name, cls.__bases__, inspect.get_annotations(cls), getattr(cls, "_fields_", None)]
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return [*name, cls._fields, getattr(cls, "_field_defaults", None)]
    raise _UnknownValue
