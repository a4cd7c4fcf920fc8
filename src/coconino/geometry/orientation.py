"""The exact side of a line on which a point lies: a float filter, then exact arithmetic (Shewchuk, 1997)."""

from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import doubles, fused_multiply_add, greatest, stack_words

_ERROR_BOUND = 3.3306690738754716e-16  # (3 + 16 eps) eps
_SMALLEST_TRUSTED = 1e-290  # below this, underflow may have added to the error


@inlined_kernel
def orientation(ax: float, ay: float, bx: float, by: float, px: float, py: float) -> int:
    """1 if p is left of the line from a to b, -1 if it is right, and 0 if it is on it."""
    left, right = (ax - px) * (by - py), (ay - py) * (bx - px)
    if abs(left - right) > _ERROR_BOUND * (abs(left) + abs(right)) + _SMALLEST_TRUSTED:
        return 1 if left > right else -1
    return _exact_orientation(ax, ay, bx, by, px, py)


@kernel
def _unit_scale(a: float, b: float, c: float) -> float:
    """A power of two that brings the largest of three ordinates to where products neither overflow nor vanish."""
    largest = greatest(abs(a), greatest(abs(b), abs(c)))
    return 2.0**-600 if largest > 2.0**400 else 2.0**600 if largest < 2.0**-300 else 1.0


@kernel
def _exact_orientation(ax: float, ay: float, bx: float, by: float, px: float, py: float) -> int:
    x_scale, y_scale = _unit_scale(ax, bx, px), _unit_scale(ay, by, py)
    xs, ys = (ax, -ax, bx, -bx, px, -px), (by, py, py, ay, ay, by)
    # The determinant as a sum of non-overlapping doubles, smallest first. The last non-zero one has its sign.
    parts, count = doubles(stack_words(12)), 0
    for term in range(12):
        x, y = xs[term >> 1] * x_scale, ys[term >> 1] * y_scale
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
