"""Mathematical functions, with Java's answers for zeros, NaN and infinity."""

from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.templates import Template, by_argument_count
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
    strictly,
)

_NAN = "CAST('NaN' AS DOUBLE)"
_LARGER, _SMALLER = "greatest(abs($0), abs($1))", "least(abs($0), abs($1))"

_LN = Template("double -> double", "CASE WHEN $0 > 0 THEN ln($0) END")
_LOG_TO_BASE = Template("double, double -> double", "CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) * (1 / ln($0)) END")
# Kahan's forms, which keep the digits of a tiny argument.
_LOG1P = """CASE WHEN 1 + $0 = 1 OR $0 > 1e300 THEN if($0 > 1, ln($0), $0)
    WHEN $0 > -1 THEN ln(1 + $0) * ($0 / (1 + $0 - 1)) END"""
_EXPM1 = "CASE WHEN exp($0) = 1 THEN $0 WHEN abs($0) > 1 THEN exp($0) - 1 ELSE (exp($0) - 1) * $0 / ln(exp($0)) END"
_POWER = f"if(abs($0) = 1 AND NOT isfinite($1), {_NAN}, pow($0, $1))"
_HYPOT = f"""CASE WHEN $0 + $1 IS NULL THEN NULL WHEN isinf($0) OR isinf($1) THEN CAST('inf' AS DOUBLE)
    WHEN {_LARGER} BETWEEN 1e-150 AND 1e150 OR {_LARGER} = 0 THEN sqrt($0 * $0 + $1 * $1)
    ELSE {_LARGER} * sqrt(1 + pow({_SMALLER} / {_LARGER}, 2)) END"""

declare("SQRT(col)", Template("double -> double", "sqrt($0)"))
declare("CBRT(col)", Template("double -> double", "cbrt($0)"))
declare("EXP(col)", Template("double -> double", "exp($0)"))
declare("ATAN(col)", Template("double -> double", "atan($0)"))
declare("ASIN(col)", Template("double -> double", "asin($0)"))
declare("ACOS(col)", Template("double -> double", "acos($0)"))
declare("SIN(col)", Template("double -> double", "sin($0)"))
declare("COS(col)", Template("double -> double", "cos($0)"))
declare("TAN(col)", Template("double -> double", "tan($0)"))
declare("COT(col)", Template("double -> double", "cot($0)"))
declare("SINH(col)", Template("double -> double", "sinh($0)"))
declare("COSH(col)", Template("double -> double", "cosh($0)"))
declare("TANH(col)", Template("double -> double", "tanh($0)"))
declare("ASINH(col)", Template("double -> double", "asinh($0)"))
declare("ACOSH(col)", Template("double -> double", "acosh($0)"))
declare("ATANH(col)", Template("double -> double", "atanh($0)"))
declare("DEGREES(col)", Template("double -> double", "degrees($0)"))
declare("RADIANS(col)", Template("double -> double", "radians($0)"))
declare("SEC(col)", Template("double -> double", "1 / cos($0)"))
declare("CSC(col)", Template("double -> double", "1 / sin($0)"))
declare("ATAN2(col1, col2)", Template("double, double -> double", "atan2($0 + 0, $1 + 0)"), nulls=Nulls.IF_ANY)
declare("HYPOT(col1, col2)", Template("double, double -> double", _HYPOT))
declare("ln(col)", _LN)
declare("LOG(arg1, arg2=None)", by_argument_count(_LN, _LOG_TO_BASE), shown={1: "LOG(E(), {0})"})
declare("LOG10(col)", Template("double -> double", "CASE WHEN $0 > 0 THEN log10($0) END"))
declare("LOG2(col)", Template("double -> double", "CASE WHEN $0 > 0 THEN log2($0) END"))
declare("LOG1P(col)", Template("double -> double", _LOG1P))
declare("EXPM1(col)", Template("double -> double", _EXPM1))
declare("pow|POWER(col1, col2)", Template("double, double -> double", _POWER), python_calls="power")
declare("rint(col)", Template("double -> double", "if(abs($0) % 2 = 0.5, trunc($0), round($0))"))
declare("PI()", Template("-> double", "pi()"), nulls=Nulls.NEVER)
declare("E()", Template("-> double", "exp(1)"), nulls=Nulls.NEVER)
declare("factorial(col)", Template("int -> bigint", "CASE WHEN $0 BETWEEN 0 AND 20 THEN factorial($0) END"))
declare("isnan(col)", Template("double -> boolean", "coalesce(isnan($0), false)"), nulls=Nulls.NEVER)
declare("bin(col)", Template("bigint -> string", "bin($0)"), nulls=Nulls.IF_ANY)


def _as_double(value: Value) -> Value:
    """An interval counts as its microseconds, of which DuckDB gives each month the same number."""
    return fill("CAST(epoch_us($0) AS DOUBLE)", DOUBLE, value) if value.type in INTERVALS else coerced(value, DOUBLE)


@builtin("sign|SIGNUM(col)")
def sign(value: Value) -> Value:
    return fill("if(isnan($0) OR $0 = 0, $0, sign($0))", DOUBLE, _as_double(value))


@builtin("nanvl(col1, col2)")
def unless_nan(value: Value, otherwise: Value) -> Value:
    data_type = FLOAT if value.type == FLOAT and otherwise.type in (FLOAT, VOID) else DOUBLE
    return fill("if(isnan($0), $1, $0)", data_type, coerced(value, data_type), coerced(otherwise, data_type))


@builtin("width_bucket(v, min, max, numBucket)")
def width_bucket(value: Value, start: Value, end: Value, count: Value) -> Value:
    data_types = {value.type, start.type, end.type}
    are_intervals = data_types <= {*DURATIONS} or data_types <= {*PERIODS}
    numbers = [_as_double(each) if are_intervals else coerced(each, DOUBLE) for each in (value, start, end)]
    template = f"""CASE WHEN $3 > 0 AND $3 < {2**63 - 1} AND $1 <> $2
        AND isfinite($1) AND isfinite($2) AND NOT isnan($0)
        THEN CASE WHEN if($1 < $2, $0 < $1, $0 > $1) THEN 0 WHEN if($1 < $2, $0 >= $2, $0 <= $2) THEN $3 + 1
        WHEN isinf($2 - $1) OR isinf($3 * ($0 - $1)) THEN error('The range of width_bucket overflows a double.')
        ELSE CAST(trunc($3 * ($0 - $1) / ($2 - $1)) AS BIGINT) + 1
        END END"""
    return strictly(template, LONG, *numbers, coerced(count, LONG))
