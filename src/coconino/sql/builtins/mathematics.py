"""Mathematical functions, with Java's answers for zeros, NaN and infinity."""

from coconino.sql.builtins.casts.coercion import coerced, templates
from coconino.sql.builtins.values import (
    DOUBLE,
    DURATIONS,
    FLOAT,
    INTERVALS,
    LONG,
    PERIODS,
    VOID,
    Value,
    fill,
    rule,
    strictly,
)

_NAN = "CAST('NaN' AS DOUBLE)"
_SAME = "sqrt cbrt exp atan asin acos sin cos tan cot sinh cosh tanh asinh acosh atanh degrees radians"
_LARGER, _SMALLER = "greatest(abs($0), abs($1))", "least(abs($0), abs($1))"

templates(
    {
        **{f"{name}(double) -> double": f"{name}($0)" for name in _SAME.split()},
        **{f"{name}(double) -> double": f"CASE WHEN $0 > 0 THEN {name}($0) END" for name in ("log10", "log2")},
        "ln log(double) -> double": "CASE WHEN $0 > 0 THEN ln($0) END",
        "log(double, double) -> double": "CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) * (1 / ln($0)) END",
        # Kahan's forms, which keep the digits of a tiny argument.
        "log1p(double) -> double": "CASE WHEN 1 + $0 = 1 OR $0 > 1e300 THEN if($0 > 1, ln($0), $0) "
        "WHEN $0 > -1 THEN ln(1 + $0) * ($0 / (1 + $0 - 1)) END",
        "expm1(double) -> double": "CASE WHEN exp($0) = 1 THEN $0 WHEN abs($0) > 1 THEN exp($0) - 1 "
        "ELSE (exp($0) - 1) * $0 / ln(exp($0)) END",
        "pow power(double, double) -> double": f"if(abs($0) = 1 AND NOT isfinite($1), {_NAN}, pow($0, $1))",
        "atan2(double, double) -> double": "atan2($0 + 0, $1 + 0)",
        "hypot(double, double) -> double": "CASE WHEN $0 + $1 IS NULL THEN NULL "
        "WHEN isinf($0) OR isinf($1) THEN CAST('inf' AS DOUBLE) "
        f"WHEN {_LARGER} BETWEEN 1e-150 AND 1e150 OR {_LARGER} = 0 THEN sqrt($0 * $0 + $1 * $1) "
        f"ELSE {_LARGER} * sqrt(1 + pow({_SMALLER} / {_LARGER}, 2)) END",
        "rint(double) -> double": "if(abs($0) % 2 = 0.5, trunc($0), round($0))",
        "sec(double) -> double": "1 / cos($0)",
        "csc(double) -> double": "1 / sin($0)",
        "pi() -> double": "pi()",
        "e() -> double": "exp(1)",
        "factorial(int) -> bigint": "CASE WHEN $0 BETWEEN 0 AND 20 THEN factorial($0) END",
        "isnan(double) -> boolean": "coalesce(isnan($0), false)",
        "bin(bigint) -> string": "bin($0)",
    }
)


def _as_double(value: Value) -> Value:
    """An interval counts as its microseconds, of which DuckDB gives each month the same number."""
    return fill("CAST(epoch_us($0) AS DOUBLE)", DOUBLE, value) if value.type in INTERVALS else coerced(value, DOUBLE)


@rule("sign signum")
def sign(value: Value) -> Value:
    return fill("if(isnan($0) OR $0 = 0, $0, sign($0))", DOUBLE, _as_double(value))


@rule("nanvl")
def unless_nan(value: Value, otherwise: Value) -> Value:
    kind = FLOAT if value.type == FLOAT and otherwise.type in (FLOAT, VOID) else DOUBLE
    return fill("if(isnan($0), $1, $0)", kind, coerced(value, kind), coerced(otherwise, kind))


@rule("width_bucket")
def width_bucket(value: Value, start: Value, end: Value, count: Value) -> Value:
    kinds = {value.type, start.type, end.type}
    are_intervals = kinds <= {*DURATIONS} or kinds <= {*PERIODS}
    numbers = [_as_double(each) if are_intervals else coerced(each, DOUBLE) for each in (value, start, end)]
    template = f"""CASE WHEN $3 > 0 AND $3 < {2**63 - 1} AND $1 <> $2
        AND isfinite($1) AND isfinite($2) AND NOT isnan($0)
        THEN CASE WHEN if($1 < $2, $0 < $1, $0 > $1) THEN 0 WHEN if($1 < $2, $0 >= $2, $0 <= $2) THEN $3 + 1
        ELSE coalesce(TRY_CAST(trunc($3 * ($0 - $1) / ($2 - $1)) AS BIGINT), if(isinf($2 - $1), 0, {2**63 - 2})) + 1
        END END"""
    return strictly(template, LONG, *numbers, coerced(count, LONG))
