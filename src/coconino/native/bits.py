"""Bit intrinsics and constant data for kernels: tables, C strings, wide products and the bits of a double."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD, _WIDE = ir.IntType(64), ir.IntType(192)
_INT, _REAL = types.int64, types.float64


def _embedded(builder: Any, data: bytes) -> Any:
    name = builder.module.get_unique_name("table")
    return builder.ptrtoint(cgutils.global_constant(builder.module, name, cgutils.make_bytearray(data)), _WORD)


def table(make: Callable[[], bytes]) -> Callable[[], int]:
    """A function that gives a kernel the address of constant bytes, which are made only when it is compiled."""
    return intrinsic(lambda context: (_INT(), lambda context, builder, *_: _embedded(builder, make())))


def external_words(name: str, address: int, count: int) -> Callable[[], int]:
    """A function that gives a kernel the address of some words that Python owns and keeps alive.

    They are linked by name, because an address in the code would defeat the kernel cache.
    """
    llvmlite.binding.add_symbol(name, address)

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        words = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, ir.ArrayType(_WORD, count), name)
        return builder.ptrtoint(words, _WORD)

    return intrinsic(lambda context: (_INT(), generate))


@intrinsic(prefer_literal=True)
def c_string(context: Any, text: Any) -> Any:
    """The address of a constant string, with a NUL after it."""
    return _INT(text), lambda context, builder, *_: _embedded(builder, text.literal_value.encode() + b"\0")


@intrinsic
def wide_product(context: Any, high: Any, low: Any, factor: Any) -> Any:
    """The top two of the three words of an unsigned 128-bit number times an unsigned word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        high, low, factor = (builder.zext(each, _WIDE) for each in args)
        product = builder.mul(builder.or_(builder.shl(high, _WIDE(64)), low), factor)
        words = [builder.trunc(builder.lshr(product, _WIDE(bits)), _WORD) for bits in (128, 64)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(_INT, 2)(_INT, _INT, _INT), generate


def _instruction(signature: Any, build: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, signature, args: build(builder, *args)


# Division of a number that is not negative, which spares the corrections that `//` makes.
quotient = intrinsic(lambda context, a, b: _instruction(_INT(_INT, _INT), ir.IRBuilder.udiv))
leading_zeros = intrinsic(lambda context, a: _instruction(_INT(_INT), lambda to, a: to.ctlz(a, cgutils.false_bit)))
bits_of = intrinsic(lambda context, a: _instruction(_INT(_REAL), lambda to, a: to.bitcast(a, _WORD)))
from_bits = intrinsic(lambda context, a: _instruction(_REAL(_INT), lambda to, a: to.bitcast(a, ir.DoubleType())))


@intrinsic(prefer_literal=True)
def address_of_external(context: Any, name: Any) -> Any:
    """The address of a function that was declared with `external`, to hand to C code."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_WORD, []), name.literal_value)
        return builder.ptrtoint(function, _WORD)

    return _INT(name), generate
