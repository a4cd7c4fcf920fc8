"""Integers wide enough for products of any doubles, for the signs that floating point cannot settle.

A number is an array of words, each one digit, the lowest first. Digits may be negative, so most of them stay 0.
"""

import sys

from coconino.native.bits import bits_of
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, address_of, fill_bytes, least

_BITS = 18  # in a digit: few enough that a word can add up all its products before any carry
_MASK, _HALF = (1 << _BITS) - 1, 1 << (_BITS - 1)
_LARGEST = sys.float_info.max
DIGITS = (2 * 2046 + 2 * 53) // _BITS + 3  # in a sum of products of two doubles
PRODUCT_DIGITS = 2 * DIGITS  # in a product of two such sums


@inlined_kernel
def _as_integer(value: float) -> tuple[int, int]:
    """The m and e for which the value's size is m * 2**(e - 1075). Infinity counts as the largest double."""
    bits = bits_of(least(abs(value), _LARGEST))
    exponent, fraction = bits >> 52, bits & ((1 << 52) - 1)
    return (fraction | 1 << 52, exponent) if exponent else (fraction, 1)


@kernel
def carry_digits(number: Pointer[int], count: int) -> int:
    """Bring each digit back within half the base of 0, and give the number's sign, which is that of its top digit."""
    carry, top = 0, 0
    for i in range(count):
        total = number[i] + carry + _HALF
        number[i], carry = (total & _MASK) - _HALF, total >> _BITS
        top = number[i] if number[i] else top
    return int(top > 0) - int(top < 0)


@kernel
def set_to_products(number: Pointer[int], xs: tuple[float, ...], ys: tuple[float, ...]) -> int:
    """Make a number of DIGITS the sum of each x times its y, in units of 2**-2150, and give its sign."""
    fill_bytes(address_of(number), 0, 8 * DIGITS)
    for term in range(len(xs)):
        (x, x_exponent), (y, y_exponent) = _as_integer(xs[term]), _as_integer(ys[term])
        sign = 1 if (xs[term] < 0) == (ys[term] < 0) else -1
        for x_shift in range(0, 53, _BITS):
            for y_shift in range(0, 53, _BITS):
                product = ((x >> x_shift) & _MASK) * ((y >> y_shift) & _MASK)
                digit, shift = divmod(x_exponent + y_exponent + x_shift + y_shift, _BITS)
                number[digit] += sign * (product << shift)
    return carry_digits(number, DIGITS)


@kernel
def add_product(total: Pointer[int], a: Pointer[int], b: Pointer[int], sign: int) -> None:
    """Add `sign * a * b` to a number of PRODUCT_DIGITS, without carrying."""
    for i in range(DIGITS):
        if a[i]:
            for j in range(DIGITS):
                total[i + j] += sign * a[i] * b[j]
