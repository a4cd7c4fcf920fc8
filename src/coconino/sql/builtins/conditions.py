"""Choices between values, NULL handling, and the functions that are casts."""

import functools
import math
import re
from collections.abc import Sequence
from functools import partial

from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import Widening, coerced, comparable, compared, truth, unified
from coconino.sql.builtins.declaration import BUILTINS, Nulls, builtin, declare
from coconino.sql.builtins.ordering import is_nested, require_order, sort_key
from coconino.sql.builtins.templates import Template
from coconino.sql.builtins.times import intervals
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    INTERVALS,
    LONG,
    NULL,
    SHORT,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    fits_in_lambda,
    is_costly,
    listed,
    may_raise,
    text,
    using,
    whole,
)
from coconino.sql.duckdb_text import QUOTED
from coconino.types import DataType, DecimalType

_LONGEST_CHAIN = 32  # each term nests one deeper, so more are taken in groups
_LONGEST_REPEATED = 4000
_QUOTED = re.compile(QUOTED)
# Arithmetic, any function, and a cast that may narrow a value that is not written out.
_MAY_FAIL = re.compile(r"[-+*/%] |\w(?<!CAST)\(|[^\d'] AS (?!DOUBLE|BOOLEAN)")


def _may_fail(value: Value) -> bool:
    return bool(_MAY_FAIL.search(_QUOTED.sub(lambda quoted: quoted[0][0], value.sql)))


def connected(operator: str, terms: Sequence[Value]) -> Value:
    """Terms joined by AND or OR."""
    return Value(f"({f' {operator} '.join(term.sql for term in terms)})", BOOLEAN)


def short_circuited(operator: str, terms: Sequence[Value], may_repeat: bool) -> Value:
    """AND or OR as a value, so that a term which may fail runs only for the rows that those before it leave open.

    DuckDB would compute every term for every row. `may_repeat` is false if a term must not be computed twice.
    """
    if not any(map(_may_fail, terms[1:])):
        return connected(operator, terms)
    if may_repeat and any("SELECT " in term.sql for term in terms[1:]):  # DuckDB allows no subquery in a lambda
        decided = " ".join(f"WHEN {_deciding(operator, term)}" for term in terms[:-1])
        return Value(f"(CASE {decided} ELSE {connected(operator, terms).sql} END)", BOOLEAN)
    step = math.ceil(len(terms) / _LONGEST_CHAIN)
    parts = [short_circuited(operator, terms[at : at + step], may_repeat) for at in range(0, len(terms), step)]
    return functools.reduce(partial(_shielded, operator, may_repeat), parts)


def _deciding(operator: str, term: Value) -> str:
    """The branch of a CASE in which one term settles the result."""
    return f"{term.sql} THEN true" if operator == "OR" else f"NOT {term.sql} THEN false"


def _shielded(operator: str, may_repeat: bool, left: Value, right: Value) -> Value:
    """`left operator right`, where `right` is computed only if `left` does not settle the result."""

    def after(first: Value) -> Value:
        both = connected(operator, [first, right])
        return Value(f"(CASE WHEN {_deciding(operator, first)} ELSE {both.sql} END)", BOOLEAN)

    if not is_costly(left) or (not fits_in_lambda(right) and may_repeat and len(left.sql) < _LONGEST_REPEATED):
        return after(left)
    return connected(operator, [left, right]) if "SELECT " in right.sql else using(left, after, "decided")


def compare(operator: str, a: Value, b: Value) -> Value:
    is_equality = operator not in ("<", "<=", ">", ">=")
    sides = compared(a, b, is_equality)
    if is_nested(sides[0].type) and not is_equality:
        sides = list(map(sort_key, sides))
    if sides[0].type in INTERVALS:  # some of DuckDB's joins cannot compare intervals
        sides = list(map(intervals.units, sides))
    return fill(f"$0 {operator} $1", BOOLEAN, *sides)


def between(value: Value, low: Value, high: Value) -> Value:
    """BETWEEN, which compares each end in a type of its own."""
    if is_costly(value) and fits_in_lambda(low) and fits_in_lambda(high):
        return using(value, lambda bound: between(bound, low, high), "tested")
    tests = [compare(">=", value, low), compare("<=", value, high)]
    return short_circuited("AND", tests, may_repeat=True) if may_raise(high) else connected("AND", tests)


def is_among(value: Value, *options: Value) -> Value:
    """`value IN (options)`."""
    value, *others = comparable([value, *options])
    # Spark stops at the first match, so an option that can raise is shielded by those before it.
    if any(option.literal is None and may_raise(other) for option, other in zip(options, others)):

        def tested(bound: Value) -> Value:
            any_match = short_circuited("OR", [compare("=", bound, other) for other in others], may_repeat=True)
            return Value(f"(CASE WHEN {bound.sql} IS NOT NULL THEN {any_match.sql} END)", BOOLEAN)

        if not is_costly(value):
            return tested(value)
        if all(map(fits_in_lambda, others)):
            return using(value, tested, "tested")
    return Value(f"({value.sql} IN ({listed(others)}))" if others else "false", BOOLEAN)


def case(conditions: Sequence[Value], results: Sequence[Value], otherwise: Value) -> Value:
    *results, otherwise = unified([*results, otherwise])
    branches = " ".join(f"WHEN {truth(a).sql} THEN {b.sql}" for a, b in zip(conditions, results))
    return Value(f"(CASE {branches} ELSE {otherwise.sql} END)", otherwise.type)


@builtin("coalesce(*cols)", nulls=Nulls.IF_ALL)
def coalesce(first: Value, *others: Value) -> Value:
    values = unified([first, *others])
    return Value(f"coalesce({listed(values)})", values[0].type)


def _extreme(function: str, first: Value, second: Value, *others: Value) -> Value:
    values = unified([first, second, *others], Widening.DECIMALS)
    data_type = values[0].type
    require_order(data_type)
    if is_nested(data_type):
        return BUILTINS["array_max" if function == "greatest" else "array_min"].rule(BUILTINS["array"].rule(*values))
    if data_type == FLOAT:  # DuckDB keeps the sign of a zero only among doubles
        return Value(f"CAST({function}({listed([cast(each, DOUBLE) for each in values])}) AS FLOAT)", FLOAT)
    return Value(f"{function}({listed(values)})", data_type)


@builtin("nullif(col1, col2)")
def null_if(a: Value, b: Value) -> Value:
    left, right = compared(a, b)
    if left == a:
        return fill("CASE WHEN $0 = $1 THEN NULL ELSE $0 END", a.type, a, right)._replace(may_be_zero=b.literal != 0)
    if is_costly(a) and fits_in_lambda(b):
        return using(a, lambda bound: case([compare("=", bound, b)], [NULL], bound), "tested")
    return case([compare("=", a, b)], [NULL], a)


@builtin("raise_error(errMsg: lit)", shown={1: "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))"})
def raise_error(message: Value) -> Value:
    return fill("error(coalesce($0, 'null'))", VOID, coerced(message, STRING))


@builtin("assert_true(col, errMsg: lit = None)", shown={1: "assert_true({0}, '{0}' is not true!)"})
def assert_true(condition: Value, message: Value | None = None) -> Value:
    return case([condition], [NULL], raise_error(message or text("The condition of assert_true is not true.")))


def _cast_to(data_type: DataType, value: Value) -> Value:
    return cast(value, data_type)


_is_not_null = Template("any -> boolean", "$0 IS NOT NULL")

declare("isnull(col)", Template("any -> boolean", "$0 IS NULL"), nulls=Nulls.NEVER, shown={1: "({0} IS NULL)"})
declare("isnotnull(col)", _is_not_null, nulls=Nulls.NEVER, shown={1: "({0} IS NOT NULL)"})
declare(
    "if", lambda condition, a, b: case([condition], [a], b), nulls=Nulls.IF_A_BRANCH, shown={3: "(IF({0}, {1}, {2}))"}
)
declare("nvl|ifnull(col1, col2)", lambda a, b: coalesce(a, b), nulls=Nulls.IF_ALL)
declare("nvl2(col1, col2, col3)", lambda a, b, c: case([_is_not_null(a)], [b], c), nulls=Nulls.IF_A_BRANCH)
declare("zeroifnull(col)", lambda a: coalesce(a, whole(0)), nulls=Nulls.NEVER)
declare("nullifzero(col)", lambda a: null_if(a, whole(0)))
declare("greatest(*cols)", partial(_extreme, "greatest"), nulls=Nulls.IF_ALL)
declare("least(*cols)", partial(_extreme, "least"), nulls=Nulls.IF_ALL)
declare("equal_null(col1, col2)", lambda a, b: compare("IS NOT DISTINCT FROM", a, b), nulls=Nulls.NEVER)
declare("typeof(col)", lambda a: text(a.type.simpleString()), nulls=Nulls.NEVER)

for _type in (BINARY, BOOLEAN, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, STRING, DATE, TIMESTAMP, DecimalType()):
    declare(_type.simpleString().partition("(")[0], partial(_cast_to, _type), shown={1: "{0}"})
