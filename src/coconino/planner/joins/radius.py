"""From a comparison such as `distance / 1000 < a.r + b.r` to a search radius for each input.

The radii may be too large, since the comparison itself is still applied. They are never too small.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from coconino.sql.trees import cast, double, grouped, is_volatile, references, unwrapped, when

_ARITHMETIC = {exp.Add: operator.add, exp.Sub: operator.sub, exp.Mul: operator.mul, exp.Div: operator.truediv}
_UNDERFLOW = 1e-150  # GEOS may take a smaller distance for 0
_SLACK = 1e-6  # more than the rounding of a FLOAT, or of a DECIMAL quotient


def _is_double_cast(node: exp.Expr) -> bool:
    return isinstance(node, exp.Cast) and node.to.this == exp.DType.DOUBLE


def constant(node: exp.Expr) -> float | None:
    """The double that a numeric literal stands for, if the node is one."""
    node = unwrapped(node)
    if isinstance(node, exp.Neg):
        return None if (value := constant(node.this)) is None else -value
    if isinstance(node, exp.Cast) and (
        _is_double_cast(node) or (node.this.is_int and node.is_type(*exp.DataType.INTEGER_TYPES))
    ):
        node = node.this
    elif not node.is_number:
        return None
    try:
        return float(node.name) if isinstance(node, exp.Literal) else constant(node)
    except ValueError:
        return None


def _factor(node: exp.Expr) -> float | None:
    """About the value of a positive constant expression."""
    node = unwrapped(node)
    value = constant(node)
    if type(node) in _ARITHMETIC and (left := _factor(node.this)) and (right := _factor(node.expression)):
        value = _ARITHMETIC[type(node)](left, right) if isinstance(node, (exp.Add, exp.Mul)) else None
    return value if value is not None and 0 < value < math.inf else None


class Bound(NamedTuple):
    """A sum of expressions, each times a number."""

    parts: tuple[tuple[exp.Expr, float], ...]

    @classmethod
    def of(cls, value: exp.Expr) -> "Bound":
        return cls(((value, 1.0),))

    def scaled(self, factor: float) -> "Bound":
        return Bound(tuple((value, weight * factor) for value, weight in self.parts))

    def plus(self, value: exp.Expr, weight: float) -> "Bound":
        return Bound((*self.parts, (value, weight)))


def _scaling(node: exp.Expr) -> tuple[exp.Expr, float] | None:
    """`node` as some expression times a positive number."""
    if isinstance(node, (exp.Mul, exp.Div)) and (factor := _factor(node.expression)):
        return node.this, factor if isinstance(node, exp.Mul) else 1 / factor
    if isinstance(node, exp.Mul) and (factor := _factor(node.this)):
        return node.expression, factor
    return (node.this, 1.0) if _is_double_cast(node) else None


def upper_bound(node: exp.Expr, bound: Bound, is_measure: Callable[[exp.Expr], bool]) -> tuple[exp.Expr, Bound] | None:
    """Given that `node` is at most `bound`, the measure inside it and the most that this can be."""
    node = unwrapped(node)
    if is_measure(node):
        return node, bound
    if scaling := _scaling(node):
        return upper_bound(scaling[0], bound.scaled(1 / scaling[1]), is_measure)
    if isinstance(node, exp.Sub):
        return upper_bound(node.this, bound.plus(node.expression, 1), is_measure)
    if isinstance(node, exp.Add):
        return upper_bound(node.this, bound.plus(node.expression, -1), is_measure) or upper_bound(
            node.expression, bound.plus(node.this, -1), is_measure
        )
    if isinstance(node, exp.Cast) and node.is_type(exp.DType.FLOAT):
        return upper_bound(node.this, bound, is_measure)
    if isinstance(node, exp.Cast) and node.is_type(*exp.DataType.INTEGER_TYPES, exp.DType.DECIMAL):
        return upper_bound(node.this, bound.plus(double(1.0), 1), is_measure)
    if isinstance(node, (exp.Round, exp.Floor, exp.Ceil)):
        places = constant(node.args["decimals"]) if node.args.get("decimals") else 0
        if places is not None and abs(places) < 300:
            return upper_bound(node.this, bound.plus(double(10.0**-places), 1), is_measure)
    return None


def radii(bound: Bound, side_of: Callable[[exp.Expr], int | None]) -> tuple[exp.Expr | None, exp.Expr | None] | None:
    """A radius for each input, whose sum is at least the bound. None if it cannot be parted between them."""
    sums: list[exp.Expr | None] = [None, None]
    pending = list(bound.parts)
    while pending:
        value, weight = pending.pop()
        value, side = unwrapped(value), side_of(value)
        if side is not None or not (references(value) or is_volatile(value)):
            share, total = _share(value, weight), sums[side or 0]
            sums[side or 0] = share if total is None else exp.Add(this=total, expression=share)
        elif isinstance(value, (exp.Add, exp.Sub)):
            pending += [(value.this, weight), (value.expression, weight if isinstance(value, exp.Add) else -weight)]
        elif scaling := _scaling(value):
            pending += [(scaling[0], weight * scaling[1]), (double(_SLACK), abs(weight))]
        elif isinstance(value, (exp.Greatest, exp.Least)) and weight > 0:  # both skip NULLs
            members = (value.this, *value.expressions)
            pending += [
                (exp.Greatest(this=each.copy(), expressions=[double(0.0)], ignore_nulls=True), weight)
                for each in members
            ]
        else:
            return None
    return sums[0], sums[1]


def _share(value: exp.Expr, weight: float) -> exp.Expr:
    if (known := constant(value)) is not None and math.isfinite(known):
        return double(known * weight + abs(known * weight) * _SLACK + _UNDERFLOW)
    number = cast(value.copy(), exp.DType.DOUBLE)
    slack = exp.Mul(this=exp.Abs(this=number.copy()), expression=double(abs(weight) * _SLACK))
    share: exp.Expr = exp.Add(this=exp.Mul(this=number, expression=double(weight)), expression=slack)
    share = grouped(exp.Add(this=share, expression=double(_UNDERFLOW)))
    # In SQL, NaN is larger than any number.
    return when(exp.IsNan(this=share.copy()), double(math.inf), share)
