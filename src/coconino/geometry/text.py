"""WKT as Sedona writes it: a dimension tag has no space after it, and numbers have no exponent."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal

import numpy as np
import shapely

_SMALLEST_PLACE = Decimal("1e-16")
_WIDE = Context(prec=400, rounding=ROUND_HALF_EVEN)
_UNUSUAL = re.compile(r"[\d.]+e[+-]?\d+|\d+\.\d{17,}|Infinity|(?<=[ZM]) (?=\()")


def _mend(found: re.Match[str]) -> str:
    text = found[0]
    if text in (" ", "Infinity"):
        return text.strip()[:3]
    return f"{Decimal(text).quantize(_SMALLEST_PLACE, context=_WIDE):f}".rstrip("0").rstrip(".")


def to_wkt(geometries: np.ndarray, dimensions: int = 4) -> list[str | None]:
    # 40 places give the shortest digits that round-trip; GEOS's own rounding would also cut large numbers.
    texts = shapely.to_wkt(geometries, rounding_precision=40, trim=True, output_dimension=dimensions)
    return [text and _UNUSUAL.sub(_mend, text) for text in texts]


def double_text(value: float) -> str:
    """As Java writes a double."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(float(value))
    return np.format_float_scientific(value, trim="0", exp_digits=1).replace("e+", "e").upper()


def box_text(ordinates: Sequence[float]) -> str:
    half, numbers = len(ordinates) // 2, [double_text(each) for each in ordinates]
    return f"{'BOX' if half == 2 else 'BOX3D'}({' '.join(numbers[:half])}, {' '.join(numbers[half:])})"
