"""`@kernel`: functions that other kernels call.

Numba's own `register_jitable` optimises each helper and emits its machine code, and then again inside every caller.
These helpers are only linked, so that work is done once for each entry point, in less than half the time.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.extending import intrinsic

from coconino.native.numba_internals import call_catching, compile_helper, register_helper

F = TypeVar("F", bound=Callable[..., Any])
_INLINED: dict[Callable[..., Any], bool] = {}
_COMPILED: dict[tuple[Any, ...], Any] = {}


def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The helper's IR for some argument types, compiled on first use."""
    # A string stays a literal, so that it can choose code; any other constant shares its plain type's version.
    arguments = tuple(each if isinstance(each, types.StringLiteral) else types.unliteral(each) for each in arguments)
    if (function, arguments) not in _COMPILED:
        _COMPILED[function, arguments] = compile_helper(function, arguments, _INLINED[function])
    return _COMPILED[function, arguments]


def _register(function: F, inlined: bool) -> F:
    if function not in _INLINED:
        _INLINED[function] = inlined
        register_helper(function, lambda arguments: _compiled(function, arguments))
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
        values = [builder.extract_value(args[1], i) for i in range(len(arguments))]
        return builder.zext(call_catching(context, builder, callee, values), context.get_value_type(types.int64))

    return types.int64(function, arguments), generate
