"""Operators and mathematical functions."""

import functools
from decimal import Decimal

from coconino.engines.duckdb.semantics.casts import cast, wrapped
from coconino.engines.duckdb.semantics.coercion import as_decimal, coerced, templates, unified
from coconino.engines.duckdb.semantics.temporal_arithmetic import temporal_arithmetic
from coconino.engines.duckdb.semantics.values import (
    BITS,
    DOUBLE,
    DURATIONS,
    FLOATS,
    INT,
    INTEGERS,
    LONG,
    MODE,
    MONTHS,
    RULES,
    STRING,
    VOID,
    Value,
    fill,
    is_number,
    rule,
    type_sql,
    whole,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import DataType, DecimalType

_BY_ZERO = "ansi_error('Division by zero. Use try_divide or nullif to get NULL.')"
_ZERO = Value("0", INT, 0)

templates(
    {
        **{
            f"{name}(double) -> double": f"{name}($0)"
            for name in ("sqrt", "cbrt", "exp", "atan", "asin", "acos", "sinh", "cosh", "tanh", "degrees", "radians")
        },
        **{f"{name}(double) -> double": f"{name}($0)" for name in ("sin", "cos", "tan", "cot")},
        **{f"{name}(double) -> double": f"CASE WHEN $0 > 0 THEN {name}($0) END" for name in ("log10", "log2")},
        "ln log(double) -> double": "CASE WHEN $0 > 0 THEN ln($0) END",
        "log(double, double) -> double": "CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) / ln($0) END",
        # Kahan's forms, which keep the digits of a tiny argument.
        "log1p(double) -> double": "CASE WHEN 1 + $0 = 1 OR $0 > 1e300 THEN if($0 > 1, ln($0), $0) "
        "WHEN $0 > -1 THEN ln(1 + $0) * ($0 / (1 + $0 - 1)) END",
        "expm1(double) -> double": "CASE WHEN exp($0) = 1 THEN $0 WHEN abs($0) > 1 THEN exp($0) - 1 "
        "ELSE (exp($0) - 1) * $0 / ln(exp($0)) END",
        "pow power(double, double) -> double": "pow($0, $1)",
        "atan2(double, double) -> double": "atan2($0 + 0, $1 + 0)",
        "hypot(double, double) -> double": "sqrt($0 * $0 + $1 * $1)",
        "sign signum(double) -> double": "if(isnan($0), $0, sign($0))",
        "rint(double) -> double": "round_even($0, 0)",
        "sec(double) -> double": "1 / cos($0)",
        "csc(double) -> double": "1 / sin($0)",
        "asinh(double) -> double": "asinh($0)",
        "acosh(double) -> double": "acosh($0)",
        "atanh(double) -> double": "atanh($0)",
        "pi() -> double": "pi()",
        "e() -> double": "exp(1)",
        "factorial(int) -> bigint": "CASE WHEN $0 BETWEEN 0 AND 20 THEN factorial($0) END",
        "isnan(double) -> boolean": "coalesce(isnan($0), false)",
        "nanvl(double, double) -> double": "if(isnan($0), $1, $0)",
        "bin(bigint) -> string": "bin($0)",
        "bit_count(bigint) -> int": "bit_count($0)",
        "width_bucket(double, double, double, bigint) -> bigint": "CASE WHEN $3 > 0 AND $1 <> $2 "
        "AND NOT isnan($0) THEN CASE WHEN ($0 - $1) / ($2 - $1) < 0 THEN 0 WHEN ($0 - $1) / ($2 - $1) >= 1 THEN $3 + 1 "
        "ELSE floor($3 * ($0 - $1) / ($2 - $1)) + 1 END END",
    }
)


def number(value: Value) -> Value:
    return value if is_number(value.type) else coerced(value, DOUBLE)


def _operands(a: Value, b: Value) -> list[Value]:
    """Both in one type, or else both decimal, each with its own precision."""
    if {a.type, b.type} <= {STRING, VOID} or not MODE.get().ansi:
        a, b = (cast(each, DOUBLE) if each.type == STRING or a.type == b.type == VOID else each for each in (a, b))
    if all(each.type in INTEGERS or isinstance(each.type, DecimalType) for each in (a, b)) and not {a.type, b.type} <= {
        *INTEGERS
    }:
        return [_decimal(a), _decimal(b)]
    return [number(each) for each in unified([a, b])]


def _decimal(value: Value) -> Value:
    is_literal = value.type in (INT, LONG) and value.literal is not None
    kind = DecimalType(len(str(abs(value.literal))), 0) if is_literal else as_decimal(value.type)
    return cast(value, kind)._replace(literal=value.literal)


def _bounded(precision: int, scale: int) -> DecimalType:
    """Over 38 digits, Spark gives up those of the fraction, down to six."""
    return DecimalType(min(precision, 38), min(scale, max(38 - precision + scale, min(scale, 6))))


def unscaled(sql: str) -> str:
    return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS HUGEINT)"


def rounded_quotient(a: str, b: str) -> str:
    """Of two HUGEINTs. Halves go away from zero."""
    return f"(({a}) + sign({a}) * (abs({b}) // 2)) // ({b})"


def scaled(sql: str, kind: DecimalType) -> str:
    unit = f"CAST('1e-{kind.scale}' AS DECIMAL(38, {kind.scale}))"
    return f"CAST(CAST({sql} AS DECIMAL(38, 0)) * {unit} AS {type_sql(kind)})"


def _additive(operator: str, a: Value, b: Value, attempt: bool = False) -> Value:
    if temporal := temporal_arithmetic(operator, a, b, attempt):
        return temporal
    a, b = _operands(a, b)
    kind, template = a.type, f"$0 {operator} $1"
    if isinstance(a.type, DecimalType) and isinstance(b.type, DecimalType):
        scale = max(a.type.scale, b.type.scale)
        digits = max(a.type.precision - a.type.scale, b.type.precision - b.type.scale) + scale + 1
        kind, wide = _bounded(digits, scale), type_sql(DecimalType(min(digits, 38), scale))
        template = f"CAST(CAST($0 AS {wide}) {operator} CAST($1 AS {wide}) AS {type_sql(kind)})"
    return fill(f"TRY({template})" if attempt else template, kind, a, b, isolate=attempt)


def multiply(a: Value, b: Value, attempt: bool = False) -> Value:
    if temporal := temporal_arithmetic("*", a, b, attempt):
        return temporal
    a, b = _operands(a, b)
    kind, template = a.type, "$0 * $1"
    if isinstance(a.type, DecimalType) and isinstance(b.type, DecimalType):
        kind = _bounded(a.type.precision + b.type.precision + 1, a.type.scale + b.type.scale)
        wide = DecimalType(kind.precision, a.type.scale)  # DuckDB would overflow at 18 digits
        template = f"CAST(CAST($0 AS {type_sql(wide)}) * $1 AS {type_sql(kind)})"
    return fill(f"TRY({template})" if attempt else template, kind, a, b, isolate=attempt)


def _guarded(template: str, kind: DataType, a: Value, b: Value, attempt: bool) -> Value:
    if b.may_be_zero and (not b.literal or isinstance(b.literal, str)):
        by_zero = "NULL" if attempt else _BY_ZERO
        template = f"CASE WHEN $1 <> 0 THEN {template} WHEN $1 = 0 AND $0 IS NOT NULL THEN {by_zero} END"
    return fill(template, kind, a, b)


def divide(a: Value, b: Value, attempt: bool = False) -> Value:
    if temporal := temporal_arithmetic("/", a, b, attempt):
        return temporal
    if isinstance(a.type, DecimalType) or isinstance(b.type, DecimalType):
        a, b = _operands(a, b)
    if isinstance(a.type, DecimalType) and isinstance(b.type, DecimalType):
        scale = max(6, a.type.scale + b.type.precision + 1)
        kind = _bounded(a.type.precision - a.type.scale + b.type.scale + scale, scale)
        shift = kind.scale - a.type.scale + b.type.scale
        top = unscaled("$0") + f" * {10 ** max(shift, 0)}"
        bottom = unscaled("$1") + f" * {10 ** max(-shift, 0)}"
        return _guarded(scaled(rounded_quotient(top, bottom), kind), kind, a, b, attempt)
    return _guarded("$0 / $1", DOUBLE, coerced(a, DOUBLE), coerced(b, DOUBLE), attempt)


def remainder(a: Value, b: Value, attempt: bool = False, template: str = "$0 % $1") -> Value:
    a, b = _operands(a, b)
    kind = a.type
    if isinstance(a.type, DecimalType) and isinstance(b.type, DecimalType):
        scale = max(a.type.scale, b.type.scale)
        kind = _bounded(min(a.type.precision - a.type.scale, b.type.precision - b.type.scale) + scale, scale)
    return _guarded(f"CAST({template} AS {type_sql(kind)})", kind, a, b, attempt)


@rule("div")
def integer_divide(a: Value, b: Value) -> Value:
    a, b = unified(_operands(a, b))
    if a.type in FLOATS:
        raise AnalysisException("DIV takes whole numbers or decimals.")
    return _guarded(
        f"CAST({unscaled('$0')} // {unscaled('$1')} AS BIGINT)"
        if a.type not in INTEGERS
        else "CAST($0 AS BIGINT) // $1",
        LONG,
        a,
        b,
        False,
    )


add, subtract = functools.partial(_additive, "+"), functools.partial(_additive, "-")
RULES.update(
    mod=lambda a, b: remainder(a, b),
    pmod=lambda a, b: remainder(a, b, template="if($0 % $1 < 0, ($0 % $1 + $1) % $1, $0 % $1)"),
    try_add=lambda a, b: add(a, b, True),
    try_subtract=lambda a, b: subtract(a, b, True),
    try_multiply=lambda a, b: multiply(a, b, True),
    try_divide=lambda a, b: divide(a, b, True),
    try_mod=lambda a, b: remainder(a, b, True),
    positive=number,
)


@rule("negative")
def negate(value: Value) -> Value:
    value = value if value.type in (*DURATIONS, MONTHS) else number(value)
    literal = (
        None
        if value.literal is None
        else value.literal.copy_negate()
        if isinstance(value.type, DecimalType)
        else -value.literal
    )
    return (
        whole(literal)
        if value.type in (INT,) and literal is not None
        else Value(f"(- {value.sql})", value.type, literal)
    )


@rule("abs")
def absolute(value: Value) -> Value:
    if value.type in DURATIONS:
        return fill("to_microseconds(abs(epoch_us($0)))", value.type, value)
    return fill("abs($0)", number(value).type, number(value))


def bitwise(template: str, *values: Value) -> Value:
    both = unified(values)
    if both[0].type not in INTEGERS:
        raise AnalysisException("Bitwise operators take whole numbers.")
    return fill(template, both[0].type, *both)


def _shift(left: bool, value: Value, count: Value) -> Value:
    kind = LONG if value.type == LONG else INT
    places = f"($1 & {BITS[kind] - 1})"
    template = wrapped(f"$0 * (CAST(1 AS HUGEINT) << {places})", kind) if left else f"$0 >> {places}"
    return fill(template, kind, coerced(value, kind), coerced(count, INT))


def _to_whole(function: str, value: Value) -> Value:
    if isinstance(kind := value.type, DecimalType):
        result = DecimalType(kind.precision - kind.scale + 1, 0) if kind.scale else kind
        return fill(f"CAST({function}($0) AS {type_sql(result)})", result, value)
    if kind in INTEGERS:
        return cast(value, LONG)
    return fill(f"CAST({function}(if(isnan($0), 0, $0)) AS BIGINT)", LONG, coerced(value, DOUBLE))


def _round(even: bool, value: Value, places: Value = _ZERO) -> Value:
    value, digits = number(value), written_out(places, "the number of places", int)

    def exact(sql: str) -> str:
        if not even:
            return f"round({sql}, {digits})"
        step = f"{Decimal(1).scaleb(-digits):f}"
        return f"if(abs({sql}) % (2 * {step}) * 2 = {step}, trunc({sql}, {digits}), round({sql}, {digits}))"

    kind, template = value.type, exact("CAST($0 AS DECIMAL(38, 0))") if digits < 0 else "$0"
    if isinstance(kind, DecimalType):
        whole_digits, scale = kind.precision - kind.scale + 1, max(min(kind.scale, digits), 0)
        template = exact(f"CAST($0 AS DECIMAL({min(kind.precision + 1, 38)}, {kind.scale}))")
        kind = DecimalType(min(max(whole_digits, 1 - digits) + scale, 38), scale)
    elif kind in FLOATS:  # Spark rounds the digits that it would print, which matters only beside a half
        printed = f"TRY_CAST(CAST(CAST($0 AS DOUBLE) AS VARCHAR) AS DECIMAL(38, {min(max(20, digits + 10), 37)}))"
        moved = f"abs($0 * 1e{digits})"
        template = f"""CASE WHEN {moved} < 1e9 AND abs({moved} % 1 - 0.5) > 1e-5
            THEN round(CAST($0 AS DOUBLE), {digits})
            ELSE coalesce(CAST(CAST({exact(printed)} AS VARCHAR) AS DOUBLE), $0) END + CAST(0 AS DOUBLE)"""
    return fill(f"CAST({template} AS {type_sql(kind)})", kind, value)


RULES.update(
    shiftleft=functools.partial(_shift, True),
    shiftright=functools.partial(_shift, False),
    floor=functools.partial(_to_whole, "floor"),
    ceil=functools.partial(_to_whole, "ceil"),
    ceiling=functools.partial(_to_whole, "ceil"),
    round=functools.partial(_round, False),
    bround=functools.partial(_round, True),
)
