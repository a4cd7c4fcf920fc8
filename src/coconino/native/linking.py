"""`@kernel`: functions that other kernels call.

Numba's own `register_jitable` optimises each helper and emits its machine code, and then again inside every caller.
These helpers are only linked, so that work is done once for each entry point, in less than half the time.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

F = TypeVar("F", bound=Callable[..., Any])
_INLINED: dict[Callable[..., Any], bool] = {}
_COMPILED: dict[tuple[Any, ...], Any] = {}


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    # A string stays a literal, so that it can choose code; any other constant shares its plain type's version.
    arguments = tuple(each if isinstance(each, types.StringLiteral) else types.unliteral(each) for each in arguments)
    if (function, arguments) not in _COMPILED:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
        flags.error_model, flags.forceinline = "numpy", _INLINED[function]
        target = cpu_target.target_context
        library = _LinkOnlyLibrary(target.codegen(), function.__name__)
        _COMPILED[function, arguments] = compiler.compile_extra(
            cpu_target.typing_context, target, function, arguments, None, flags, {}, library=library
        )
    return _COMPILED[function, arguments]


def _register(function: F, inlined: bool) -> F:
    if function in _INLINED:
        return function
    _INLINED[function] = inlined

    class Template(AbstractTemplate):
        key = staticmethod(function)
        prefer_literal = True

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return _compiled(function, arguments).signature

    infer_global(function, types.Function(Template))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = _compiled(function, signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)

    return function


def kernel(function: F) -> F:
    """Make a function callable from kernels, by position. Dividing by zero gives infinity or NaN, as in C."""
    return _register(function, inlined=False)


def inlined_kernel(function: F) -> F:
    """A `kernel` that is called for each row, and small enough that the call would dominate."""
    return _register(function, inlined=True)


def is_inlined(function: Callable[..., Any]) -> bool:
    return _INLINED.get(function, False)


@intrinsic(prefer_literal=True)
def fails(typing: Any, function: Any, arguments: Any) -> Any:
    """Call a kernel on a tuple of arguments, and give 1 if it raised. It compiles far quicker than `try`."""
    callee = _compiled(function.typing_key, tuple(arguments))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.add_linking_libs([callee.library])
        values = [builder.extract_value(args[1], i) for i in range(len(arguments))]
        status, _ = context.call_internal_no_propagate(builder, callee.fndesc, callee.signature, values)
        return builder.zext(status.is_error, context.get_value_type(types.int64))

    return types.int64(function, arguments), generate
