"""Bring a huge or tiny geometry near to 1, so that products of its ordinates neither overflow nor vanish.

The scale is a power of two, so it adds no rounding.
"""

import math

from coconino.geometry.wkb import HAS_Z, Walk, emit_copy, next_path, start_walk
from coconino.native.bits import bits_of, from_bits
from coconino.native.call import Call, Span
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, greatest, local


@inlined_kernel
def is_ordinary(size: float) -> bool:
    """Whether even a product of eight such numbers is safe."""
    return 1e-30 < size < 1e30


@kernel
def safe_scale(largest: float) -> float:
    """What to multiply ordinates by, given the largest. It is 1 if they can stay as they are."""
    if largest == 0 or is_ordinary(largest):
        return 1.0
    exponent = (bits_of(largest) >> 52) - 1023
    return from_bits((1023 - min(exponent, 1022)) << 52)


@kernel
def largest_ordinate(call: Call, value: Span, with_z: bool) -> float:
    """The greatest size of a finite X or Y, or Z."""
    walk, largest = start_walk(local(Walk), value), 0.0
    while next_path(call, walk):
        for i in range(walk.count):
            ordinates = doubles(walk.vertices + i * walk.stride)
            for axis in range(3 if with_z and walk.word & HAS_Z else 2):
                largest = greatest(largest, abs(ordinates[axis]) if math.isfinite(ordinates[axis]) else 0.0)
    return largest


@kernel
def scaled_copy(call: Call, value: Span, scale: float) -> Span:
    copy = emit_copy(call, value.address, value.address + value.length)
    walk = start_walk(local(Walk), copy)
    while next_path(call, walk):
        ordinates = doubles(walk.vertices)
        for i in range(walk.count * walk.stride // 8):
            ordinates[i] *= scale
    return copy
