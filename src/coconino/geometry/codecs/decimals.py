"""Doubles to decimal digits and back, exactly.

The shortest digits come from Giulietti's Schubfach method, and the nearest double from the Eisel-Lemire method. Both
multiply by a power of ten that is rounded up to 128 bits. Subnormal numbers, and those too near to halfway between two
doubles, are read by C's `strtod`.

Each `write_` function takes a finite number and an address with room for LONGEST_NUMBER bytes, and returns the address
after the text. These loops run for every ordinate, so they add comparisons to numbers where others would branch.
"""

import math
import struct

from coconino.native.bits import bits_of, from_bits, leading_zeros, quotient, table, wide_product
from coconino.native.call import free, malloc, parse_double
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import copy_bytes, integers, octets

LONGEST_NUMBER = 320  # bytes, for -1e308 in full
MINUS, PLUS, DOT, ZERO, LETTER_E = b"-+.0E"
_LEAST_POWER, _GREATEST_POWER = -326, 326
_HIDDEN_BIT = 1 << 52
_MOST_PLACES = 16


def _scaled_power(exponent: int) -> bytes:
    shift = 127 - _binary_exponent(exponent)
    top = 10 ** max(exponent, 0) << max(shift, 0)
    bottom = 10 ** max(-exponent, 0) << max(-shift, 0)
    return (-(-top // bottom)).to_bytes(16, "little")


_SCALED_POWERS = table(lambda: b"".join(map(_scaled_power, range(_LEAST_POWER, _GREATEST_POWER + 1))))
_POWERS = table(lambda: struct.pack("<19q", *(10**exponent for exponent in range(19))))
_PAIRS = table(lambda: b"".join(b"%02d" % pair for pair in range(100)))


@inlined_kernel
def _binary_exponent(exponent: int) -> int:
    """floor(log2(10 ** exponent))"""
    return (exponent * 1741647) >> 19


@inlined_kernel
def _times_power(factor: int, exponent: int) -> tuple[int, int]:
    power = integers(_SCALED_POWERS() + 16 * (exponent - _LEAST_POWER))
    return wide_product(power[1], power[0], factor)


@inlined_kernel
def _scaled_to_odd(factor: int, exponent: int) -> int:
    """The product's top word, made odd if it is inexact, so that comparing it with an even number is exact."""
    top, rest = _times_power(factor, exponent)
    return top | (rest >> 1 != 0)


@inlined_kernel
def _shortest(bits: int) -> tuple[int, int]:
    """The digits, perhaps with zeros after them, and the power of ten of the shortest decimal for a positive double."""
    fraction, biased = bits & (_HIDDEN_BIT - 1), bits >> 52
    significand, binary = (fraction | _HIDDEN_BIT, biased - 1075) if biased else (fraction, -1074)
    is_lopsided = (fraction == 0) & (biased > 1)  # the double below is half as far away as the one above
    exponent = (binary * 1262611 - 524031 * is_lopsided) >> 22  # floor(log10(the width of the rounding interval))
    shift = binary + _binary_exponent(-exponent) + 1
    odd = significand & 1
    # These three are in quarters of 10 ** exponent.
    lower = _scaled_to_odd((4 * significand - 2 + is_lopsided) << shift, -exponent) + odd
    value = _scaled_to_odd(4 * significand << shift, -exponent)
    upper = _scaled_to_odd((4 * significand + 2) << shift, -exponent) - odd
    digits = value >> 2
    tens = quotient(digits, 10)
    if (lower <= 40 * tens) != (40 * tens + 40 <= upper):
        return tens + (40 * tens + 40 <= upper), exponent + 1
    if (lower <= 4 * digits) != (4 * digits + 4 <= upper):
        return digits + (4 * digits + 4 <= upper), exponent
    return digits + ((value & 3) + (digits & 1) > 2), exponent


@inlined_kernel
def _trimmed(digits: int, exponent: int) -> tuple[int, int]:
    if digits == 0:
        return 0, 0
    while quotient(digits, 10000) * 10000 == digits:
        digits, exponent = quotient(digits, 10000), exponent + 4
    while quotient(digits, 10) * 10 == digits:
        digits, exponent = quotient(digits, 10), exponent + 1
    return digits, exponent


@inlined_kernel
def _digit_count(digits: int) -> int:
    estimate = ((64 - leading_zeros(digits | 1)) * 1233) >> 12
    return estimate + (digits | 1 >= integers(_POWERS())[estimate])


@inlined_kernel
def _write_last_digits(address: int, digits: int, count: int) -> int:
    """Write the last `count` digits of a number, with leading zeros, and return the number without them."""
    while count > 1:
        rest, count = quotient(digits, 100), count - 2
        copy_bytes(address + count, _PAIRS() + 2 * (digits - 100 * rest), 2)
        digits = rest
    if count:
        octets(address)[0] = ZERO + digits - 10 * quotient(digits, 10)
        return quotient(digits, 10)
    return digits


@kernel
def write_decimal(address: int, digits: int, exponent: int) -> int:
    """Write `digits * 10 ** exponent` with no exponent."""
    octets(address)[0] = MINUS
    address, digits = address + (digits < 0), abs(digits)
    whole = _digit_count(digits)
    end = address + whole + exponent
    if exponent < 0:
        whole = whole + exponent if whole + exponent > 0 else 1
        octets(address)[whole] = DOT
        digits = _write_last_digits(address + whole + 1, digits, -exponent)
        end = address + whole + 1 - exponent
    else:
        _write_last_digits(address + whole, 0, exponent)
    _write_last_digits(address, digits, whole)
    return end


@inlined_kernel
def _write_sign(address: int, value: float) -> tuple[int, int, int]:
    """Write a minus sign if one is needed.

    Returns the address after it, and the shortest digits with their exponent.
    """
    octets(address)[0] = MINUS
    digits, exponent = _shortest(bits_of(abs(value))) if value else (0, 0)
    return address + (bits_of(value) < 0), digits, exponent


@kernel
def write_plain(address: int, value: float) -> int:
    """A finite number's shortest digits, rounded half-even to 16 places, with no exponent."""
    address, digits, exponent = _write_sign(address, value)
    if exponent < -_MOST_PLACES:
        excess = -_MOST_PLACES - exponent
        unit = integers(_POWERS())[excess if excess < 18 else 18]
        kept = quotient(digits, unit)
        digits = kept + (2 * (digits - kept * unit) + (kept & 1) > unit)
        exponent = -_MOST_PLACES
    digits, exponent = _trimmed(digits, exponent)
    return write_decimal(address, digits, exponent)


@kernel
def write_as_java(address: int, value: float) -> int:
    """A finite number's shortest digits, always with a fraction, and with an exponent below 1e-3 and from 1e7 up."""
    address, digits, exponent = _write_sign(address, value)
    digits, exponent = _trimmed(digits, exponent)
    magnitude = _digit_count(digits) + exponent - 1
    shown = 0 if -3 <= magnitude < 7 else magnitude
    exponent -= shown
    if exponent >= 0:
        digits *= integers(_POWERS())[exponent + 1]
        exponent = -1
    address = write_decimal(address, digits, exponent)
    if shown == 0:
        return address
    octets(address)[0] = LETTER_E
    return write_decimal(address + 1, shown, 0)


@kernel
def write_exact(address: int, value: float) -> int:
    """A finite number's shortest digits, with an exponent below 1e-4 and from 1e16 up."""
    if value != 0 and not 1e-4 <= abs(value) < 1e16:
        return write_as_java(address, value)
    address, digits, exponent = _write_sign(address, value)
    digits, exponent = _trimmed(digits, exponent)
    return write_decimal(address, digits, exponent)


@inlined_kernel
def _nearest(digits: int, exponent: int) -> float:
    """The double nearest to digits * 10 ** exponent, or NaN if that is no normal double or is too close to call."""
    if digits == 0:
        return 0.0
    if not _LEAST_POWER <= exponent <= _GREATEST_POWER:
        return math.nan
    zeros = leading_zeros(digits)
    top, rest = _times_power(digits << zeros, exponent)
    spare = 9 + (top < 0)
    halves = (top >> spare) & (4 * _HIDDEN_BIT - 1)
    biased = _binary_exponent(exponent) + spare - zeros + 1077
    if not 0 < biased < 2047 or (halves & 1 and rest == 0 and top & ((1 << spare) - 1) == 0):
        return math.nan
    return from_bits(((biased - 1) << 52) + ((halves + 1) >> 1))


@kernel
def _nearest_by_library(start: int, end: int, exponent: int) -> float:
    """The digits go to `strtod` without their point, whose spelling it would take from the locale."""
    text = malloc(end - start + 32)
    if text == 0:
        raise MemoryError
    position = text
    for address in range(start, end):
        octets(position)[0] = octets(address)[0]
        position += octets(address)[0] != DOT
    octets(position)[0] = LETTER_E
    octets(write_decimal(position + 1, exponent, 0))[0] = 0
    value = parse_double(text, 0)
    free(text)
    return value


@inlined_kernel
def _after_sign(position: int, end: int) -> tuple[int, int]:
    first = octets(position)[0] + 0 if position < end else 0
    return position + ((first == MINUS) | (first == PLUS)), -1 if first == MINUS else 1


@inlined_kernel
def read_whole(position: int, end: int) -> tuple[int, int]:
    """The value of some digits, which stops growing at 1e17, and the address after them."""
    value = 0
    while position < end and 0 <= octets(position)[0] - ZERO <= 9:
        value = 10 * value + (octets(position)[0] - ZERO) if value < 10**17 else value
        position += 1
    return value, position


@kernel
def read_number(position: int, end: int) -> tuple[float, int]:
    """The double nearest to a decimal number, and the address after it, which is 0 if there is no number."""
    start, sign = _after_sign(position, end)
    position, point, digits, dropped = start, 0, 0, 0
    while position < end:
        digit = octets(position)[0] - ZERO
        if not 0 <= digit <= 9:
            if point or digit != DOT - ZERO:
                break
            point = position + 1
        elif digits < 10**17:
            digits = 10 * digits + digit
        else:
            dropped += 1
        position += 1
    if position - start == (point != 0):
        return 0.0, 0
    stop, exponent = position, point - position if point else 0
    if position < end and octets(position)[0] & 0xDF == LETTER_E:
        first, direction = _after_sign(position + 1, end)
        power, position = read_whole(first, end)
        if position == first:
            return 0.0, 0
        exponent += direction * power
    value = _nearest(digits, exponent + dropped)
    if value != value or (dropped and value != _nearest(digits + 1, exponent + dropped)):
        value = _nearest_by_library(start, stop, exponent)
    return sign * value, position
