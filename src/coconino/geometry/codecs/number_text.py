"""Numbers and boxes as Sedona writes them."""

import math
from collections.abc import Sequence

import numpy as np


def double_text(value: float) -> str:
    """A double as Java's `Double.toString` writes it."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(float(value))
    if abs(value) == 5e-324:  # Java gives the least double two digits
        return "4.9E-324" if value > 0 else "-4.9E-324"
    return np.format_float_scientific(value, trim="0", exp_digits=1).replace("e+", "e").upper()


def box_text(ordinates: Sequence[float]) -> str:
    half = len(ordinates) // 2
    numbers = [double_text(each) for each in ordinates]
    return f"{'BOX' if half == 2 else 'BOX3D'}({' '.join(numbers[:half])}, {' '.join(numbers[half:])})"
