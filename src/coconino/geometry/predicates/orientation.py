"""The exact side of a line on which a point lies: a float filter, then exact arithmetic (Shewchuk, 1997).

The result is exact for all finite doubles. It is 0 for a line of no length, and -1 if a NaN keeps it from being
decided. The exact stage sums a floating-point expansion, or uses `wide_integers` where products would overflow or
vanish.
"""

from coconino.geometry.predicates.wide_integers import DIGITS, set_to_products
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, fused_multiply_add, integers, stack_words

_ERROR_BOUND = 3.3306690738754716e-16  # (3 + 16 eps) eps
_SMALLEST_TRUSTED = 1e-290  # below this, underflow may have added to the error


@inlined_kernel
def orientation(ax: float, ay: float, bx: float, by: float, px: float, py: float) -> int:
    """1 if p is left of the line from a to b, -1 if it is right, and 0 if it is on it."""
    left, right = (ax - px) * (by - py), (ay - py) * (bx - px)
    if abs(left - right) > _ERROR_BOUND * (abs(left) + abs(right)) + _SMALLEST_TRUSTED:
        return 1 if left > right else -1
    return 0 if left == right and _is_an_end(ax, ay, bx, by, px, py) else _exact_orientation(ax, ay, bx, by, px, py)


@kernel
def _is_an_end(ax: float, ay: float, bx: float, by: float, px: float, py: float) -> bool:
    return (ax == px and ay == py) or (bx == px and by == py)


@inlined_kernel
def determinant_terms(
    ax: float, ay: float, bx: float, by: float, px: float, py: float
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Six xs and six ys, such that the sum of their products is twice the signed area of the triangle."""
    return (ax, -ax, bx, -bx, px, -px), (by, py, py, ay, ay, by)


@kernel
def _exact_orientation(ax: float, ay: float, bx: float, by: float, px: float, py: float) -> int:
    is_ordinary = True
    for ordinate in (ax, ay, bx, by, px, py):
        size = abs(ordinate)
        if size != size:
            return -1  # no point is on an edge that has a NaN
        is_ordinary &= (size < 2.0**450) & ((size > 2.0**-450) | (size == 0))
    xs, ys = determinant_terms(ax, ay, bx, by, px, py)
    if not is_ordinary:  # products would overflow or vanish
        return set_to_products(integers(stack_words(DIGITS)), xs, ys)
    # The determinant as a sum of non-overlapping doubles, smallest first. The last non-zero one has its sign.
    parts, count = doubles(stack_words(12)), 0
    for term in range(12):
        x, y = xs[term >> 1], ys[term >> 1]
        carry = x * y if term & 1 else fused_multiply_add(x, y, -(x * y))
        kept = 0
        for i in range(count):
            total = carry + parts[i]
            absorbed = total - carry
            error = (carry - (total - absorbed)) + (parts[i] - absorbed)
            carry = total
            if error != 0:
                parts[kept] = error
                kept += 1
        parts[kept] = carry
        count = kept + 1 if carry != 0 else kept
    if count == 0:
        return 0
    return 1 if parts[count - 1] > 0 else -1
