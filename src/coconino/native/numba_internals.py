"""Every use of Numba's private API. This is why Numba is pinned to one minor version.

| What is used | Why | If it goes |
| `JITCodeLibrary`, `compile_extra`, `call_internal` | link helpers | `register_jitable`, twice as slow to compile |
| `call_internal_no_propagate` | catch a kernel's exception | `try`, which is slow to compile |
| `CFunc._cache`, `IndexDataCacheFile`, `CompileResult` | store machine code | compile in every process |
| `_Intrinsic`, `magic_tuple` | key the kernel cache | compile in every process |
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.caching import IndexDataCacheFile
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary
from numba.core.extending import _Intrinsic
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

_ERROR_MODEL = "numpy"  # dividing by zero gives infinity or NaN, as in C
_ONLY_KEY = "code"


class _LinkOnlyLibrary(JITCodeLibrary):
    """LLVM IR that is neither optimised nor turned into machine code until it is linked into a caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def compile_helper(function: Callable[..., Any], argument_types: tuple[Any, ...], inlined: bool) -> Any:
    """Compile a function to IR, for kernels to link. The result has a `signature`."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
    flags.error_model, flags.forceinline = _ERROR_MODEL, inlined
    target = cpu_target.target_context
    library = _LinkOnlyLibrary(target.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, argument_types, None, flags, {}, library=library
    )


def register_helper(function: Callable[..., Any], compiled_for: Callable[[tuple[Any, ...]], Any]) -> None:
    """Let kernels call `function`. `compiled_for(argument_types)` gives what `compile_helper` made of it."""

    class Template(AbstractTemplate):
        key = staticmethod(function)
        prefer_literal = True

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return compiled_for(arguments).signature

    infer_global(function, types.Function(Template))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = compiled_for(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)


def call_catching(context: Any, builder: Any, helper: Any, values: list[Any]) -> Any:
    """Generate a call of a compiled helper, and return the IR flag that says whether it raised."""
    context.add_linking_libs([helper.library])
    status, _ = context.call_internal_no_propagate(builder, helper.fndesc, helper.signature, values)
    return status.is_error


def compile_c_function(function: Callable[..., int], arity: int, cache: object | None) -> Any:
    """Compile a C function of 64-bit integers. The result has an `address`. `cache` takes the place of Numba's own."""
    compiled = CFunc(function, ((types.int64,) * arity, types.int64), locals={}, options={"error_model": _ERROR_MODEL})
    if cache:
        compiled._cache = cache
    compiled.compile()
    return compiled


class CodeFiles:
    """One function's machine code on disk, in Numba's format: an index (`.nbi`) and the code (`.nbc`)."""

    def __init__(self, folder: Path, name: str) -> None:
        self._files = IndexDataCacheFile(str(folder), name, source_stamp=None)

    def load(self, context: Any) -> Any | None:
        stored = self._files.load(_ONLY_KEY)
        return compiler.CompileResult._rebuild(context, *stored) if stored else None

    def save(self, compiled: Any) -> None:
        self._files.save(_ONLY_KEY, compiled._reduce())


def is_storable(compiled: Any) -> bool:
    """False if the code holds addresses that are valid only in this process."""
    return not compiled.library.has_dynamic_globals


def intrinsic_definition(value: object) -> tuple[Callable[..., Any], bool] | None:
    """The function under an `@intrinsic` and its `prefer_literal`, or None for any other value."""
    return (value._defn, value._prefer_literal) if isinstance(value, _Intrinsic) else None


def target_cpu() -> tuple[str, ...]:
    """The target triple, CPU name and CPU features that Numba compiles for."""
    return cpu_target.target_context.codegen().magic_tuple()
