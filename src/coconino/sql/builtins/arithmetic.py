"""The operators on numbers. `attempt` marks the try_ forms, which give NULL where ANSI mode raises."""

from functools import partial

from coconino.errors import AnalysisException
from coconino.sql.builtins import decimals
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import beside_decimal, coerced, integer, number, wider
from coconino.sql.builtins.casts.numbers import EXACT, wrapped
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.times import intervals
from coconino.sql.builtins.times.arithmetic import BY_ZERO, temporal_arithmetic
from coconino.sql.builtins.values import (
    BITS,
    BOOLEAN,
    DOUBLE,
    INT,
    INTEGERS,
    INTERVALS,
    LONG,
    MODE,
    STRING,
    VOID,
    Value,
    fill,
    on_failure,
    strictly,
    type_sql,
)
from coconino.types import DataType, DecimalType

_DIVISIONS = ("/", "%", "div", "pmod")


def _in_one_type(a: Value, b: Value, for_nulls: DataType, attempt: bool = False) -> list[Value]:
    """Text is read as a number, and NULL takes the other's type. Decimals keep each its own precision."""
    data_types = {a.type, b.type}
    if data_types == {VOID}:
        return [cast(a, for_nulls), cast(b, for_nulls)]
    if STRING in data_types and not MODE.get().ansi:
        a, b = (cast(each, DOUBLE) if each.type == STRING else each for each in (a, b))
        return _in_one_type(a, b, for_nulls)
    if not data_types <= {*INTEGERS} and all(
        data_type in INTEGERS or isinstance(data_type, DecimalType) for data_type in data_types
    ):
        return [beside_decimal(a), beside_decimal(b)]
    a, b = (cast(each, wider(a.type, b.type), attempt) for each in (a, b))
    if a.type == STRING:
        raise AnalysisException("In ANSI mode, text is read as a number only beside a number. Cast it.")
    return [number(a), number(b)]


def _of_integers(operator: str, data_type: DataType, attempt: bool) -> str:
    if operator == "%":
        return "if($1 = -1, $0 - $0, $0 % $1)"  # the least number would overflow
    if operator == "pmod":  # Java adds in 32 bits or more, and may wrap around
        total = wrapped("CAST($0 % $1 AS HUGEINT) + $1", LONG if data_type == LONG else INT)
        rest = f"""CASE WHEN $1 = -1 THEN $0 - $0 WHEN $0 % $1 >= 0 THEN $0 % $1
            WHEN $1 > 0 THEN $0 % $1 + $1 ELSE {total} % $1 END"""
        return f"CAST({rest} AS {type_sql(data_type)})"
    sign = "//" if operator == "div" else operator
    if MODE.get().ansi and not attempt:
        return f"CAST($0 AS BIGINT) {sign} $1" if operator == "div" else f"$0 {sign} $1"
    exact = f"CAST($0 AS {'HUGEINT' if data_type == LONG else 'BIGINT'}) {sign} $1"
    return f"TRY_CAST({exact} AS {type_sql(data_type)})" if attempt else wrapped(exact, data_type)


def operation(operator: str, a: Value, b: Value, attempt: bool = False) -> Value:
    """`a operator b`, for + - * / % div and pmod."""
    if operator not in ("%", "pmod") and (temporal := temporal_arithmetic(operator, a, b, attempt)):
        return temporal
    is_exact = a.type != VOID and any(isinstance(each.type, DecimalType) for each in (a, b))
    if operator == "/" and not is_exact and STRING not in (a.type, b.type):
        a, b = coerced(a, DOUBLE), coerced(b, DOUBLE)
    may_be_zero = b.may_be_zero and (not b.literal or isinstance(b.literal, str))
    a, b = _in_one_type(a, b, LONG if operator == "div" else DOUBLE, attempt)
    data_type = LONG if operator == "div" else a.type
    if isinstance(a.type, DecimalType) and isinstance(b.type, DecimalType):
        exact = decimals.result_type(operator, a.type, b.type)
        template = decimals.exact_template(operator, a.type, b.type, exact, attempt)
        if operator == "div":
            template = wrapped(template, LONG)
        else:
            data_type = exact
    elif operator == "/":
        data_type, template = DOUBLE, "$0 / $1"
        a, b = cast(a, DOUBLE), cast(b, DOUBLE)
    elif a.type in INTEGERS:
        template = _of_integers(operator, data_type, attempt)
    elif operator == "div":
        raise AnalysisException("DIV takes whole numbers or decimals.")
    else:
        template = "if($0 % $1 < 0, ($0 % $1 + $1) % $1, $0 % $1)" if operator == "pmod" else f"$0 {operator} $1"
    if operator not in _DIVISIONS:
        return strictly(template, data_type, a, b)
    if may_be_zero:  # Spark computes the divisor first
        by_zero = f"{on_failure(attempt)}({BY_ZERO})"
        template = f"CASE WHEN $1 <> 0 THEN {template} WHEN $1 = 0 AND $0 IS NOT NULL THEN {by_zero} END"
    return fill(template, data_type, a, b)


def _binary(operator: str, attempt: bool, a: Value, b: Value) -> Value:
    return operation(operator, a, b, attempt)


@builtin("negative(col)", nulls=Nulls.IF_ANY)
def negate(value: Value) -> Value:
    if value.type in INTERVALS:
        return intervals.negated(value)
    value = number(value)
    data_type, literal = value.type, value.literal
    if data_type in INTEGERS and (
        literal is None or literal == -(2 ** (BITS[data_type] - 1))
    ):  # the least has no opposite
        return fill(
            f"CAST(0 AS {type_sql(data_type)}) - $0"
            if MODE.get().ansi
            else wrapped("- CAST($0 AS HUGEINT)", data_type),
            data_type,
            value,
        )
    if literal is None:
        return Value(f"(- {value.sql})", data_type)
    return Value(
        f"(- {value.sql})", data_type, EXACT.minus(literal) if isinstance(data_type, DecimalType) else -literal
    )


@builtin("positive(col)", shown={1: "(+ {0})"})
def positive(value: Value) -> Value:
    return (value if value.type in INTERVALS else number(value))._replace(is_bare=False)


@builtin("abs(col)", nulls=Nulls.IF_ANY)
def absolute(value: Value) -> Value:
    if value.type in INTERVALS:
        return intervals.absolute(value)
    value = number(value)
    wraps = value.type in INTEGERS and not MODE.get().ansi
    return fill(wrapped("abs(CAST($0 AS HUGEINT))", value.type) if wraps else "abs($0)", value.type, value)


def bitwise(template: str, a: Value, b: Value) -> Value:
    a, b = map(integer, _in_one_type(a, b, INT))
    return strictly(template, a.type, a, b)


def complement(value: Value) -> Value:
    return fill("~ $0", integer(value).type, integer(value))


@builtin("bit_count(col)", nulls=Nulls.IF_ANY)
def bit_count(value: Value) -> Value:
    return fill("CAST(bit_count($0) AS INTEGER)", INT, cast(value if value.type == BOOLEAN else integer(value), LONG))


def _shift(direction: str, value: Value, count: Value) -> Value:
    data_type = LONG if value.type == LONG else INT
    distance = f"($1 & {BITS[data_type] - 1})"
    template = (
        wrapped(f"$0 * (CAST(1 AS HUGEINT) << {distance})", data_type) if direction == "left" else f"$0 >> {distance}"
    )
    return strictly(template, data_type, coerced(value, data_type), coerced(count, INT))


declare("mod", partial(_binary, "%", False))
declare("div", partial(_binary, "div", False))
declare("pmod(dividend, divisor)", partial(_binary, "pmod", False))
declare("try_add(left, right)", partial(_binary, "+", True))
declare("try_subtract(left, right)", partial(_binary, "-", True))
declare("try_multiply(left, right)", partial(_binary, "*", True))
declare("try_divide(left, right)", partial(_binary, "/", True))
declare("try_mod(left, right)", partial(_binary, "%", True))
declare("shiftleft(col, numBits: lit)", partial(_shift, "left"), nulls=Nulls.IF_ANY)
declare("shiftright(col, numBits: lit)", partial(_shift, "right"), nulls=Nulls.IF_ANY)
