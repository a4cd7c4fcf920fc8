"""Choices between values, NULL handling, and the functions that are casts."""

import functools
import re
from collections.abc import Sequence

from coconino.engines.duckdb.semantics.casts import cast, using
from coconino.engines.duckdb.semantics.coercion import coerced, comparable, templates, unified
from coconino.engines.duckdb.semantics.values import (
    BINARY,
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    RULES,
    SHORT,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    is_costly,
    listed,
    rule,
    text,
    whole,
)
from coconino.engines.duckdb.sources import QUOTED
from coconino.types import DataType, DecimalType

templates({"isnull(any) -> boolean": "$0 IS NULL", "isnotnull(any) -> boolean": "$0 IS NOT NULL"})

_LONGEST_CHAIN = 32  # each term nests one deeper, so more are taken in groups
_LONGEST_REPEATED = 4000
_QUOTED = re.compile(QUOTED)
# Arithmetic, any function, and a cast that may narrow a value that is not written out.
_MAY_FAIL = re.compile(r"[-+*/%] |\w(?<!CAST)\(|[^\d'] AS (?!DOUBLE|BOOLEAN)")


def _may_fail(value: Value) -> bool:
    return bool(_MAY_FAIL.search(_QUOTED.sub(lambda quoted: quoted[0][0], value.sql)))


def connected(operator: str, terms: Sequence[Value]) -> Value:
    return Value(f"({f' {operator} '.join(term.sql for term in terms)})", BOOLEAN)


def short_circuited(operator: str, terms: Sequence[Value], may_repeat: bool) -> Value:
    """AND or OR as a value, where DuckDB would compute every term for every row."""
    if not any(map(_may_fail, terms[1:])):
        return connected(operator, terms)
    step = -(-len(terms) // _LONGEST_CHAIN)
    parts = [short_circuited(operator, terms[at : at + step], may_repeat) for at in range(0, len(terms), step)]
    return functools.reduce(functools.partial(_shielded, operator, may_repeat), parts)


def _shielded(operator: str, may_repeat: bool, left: Value, right: Value) -> Value:
    def after(first: Value) -> Value:
        decided = f"{first.sql} THEN true" if operator == "OR" else f"NOT {first.sql} THEN false"
        return Value(f"(CASE WHEN {decided} ELSE {first.sql} {operator} {right.sql} END)", BOOLEAN)

    # DuckDB allows no subquery in a lambda, and takes twice as long to bind each lambda within another.
    has_subquery = "SELECT " in right.sql
    shuns_lambda = has_subquery or right.sql.count("lambda") > 3
    if not is_costly(left) or (shuns_lambda and may_repeat and len(left.sql) < _LONGEST_REPEATED):
        return after(left)
    return connected(operator, [left, right]) if has_subquery else using(left, after)


def compare(operator: str, a: Value, b: Value) -> Value:
    return fill(f"$0 {operator} $1", BOOLEAN, *comparable([a, b]))


def case(conditions: Sequence[Value], results: Sequence[Value], otherwise: Value) -> Value:
    *results, otherwise = unified([*results, otherwise])
    branches = " ".join(f"WHEN {coerced(a, BOOLEAN).sql} THEN {b.sql}" for a, b in zip(conditions, results))
    return Value(f"(CASE {branches} ELSE {otherwise.sql} END)", otherwise.type)


def _among(function: str, first: Value, *others: Value) -> Value:
    values = unified([first, *others])
    return Value(f"{function}({listed(values)})", values[0].type)


@rule("nullif")
def null_if(a: Value, b: Value) -> Value:
    left, right = comparable([a, b])
    if left == a:
        return fill("CASE WHEN $0 = $1 THEN NULL ELSE $0 END", a.type, a, right)._replace(may_be_zero=b.literal != 0)
    return case([compare("=", a, b)], [NULL], a)


@rule("raise_error")
def raise_error(message: Value) -> Value:
    return fill("error(coalesce($0, 'null'))", VOID, coerced(message, STRING))


@rule("assert_true")
def assert_true(condition: Value, message: Value | None = None) -> Value:
    return case([condition], [NULL], raise_error(message or text("The condition of assert_true is not true.")))


def _cast_to(kind: DataType, value: Value) -> Value:
    return cast(value, kind)


coalesce = functools.partial(_among, "coalesce")
RULES.update(
    {
        kind.typeName() if isinstance(kind, DecimalType) else kind.simpleString(): functools.partial(_cast_to, kind)
        for kind in (BINARY, BOOLEAN, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, STRING, DATE, TIMESTAMP, DecimalType())
    },
    coalesce=coalesce,
    nvl=lambda a, b: coalesce(a, b),
    ifnull=lambda a, b: coalesce(a, b),
    nvl2=lambda a, b, c: case([RULES["isnotnull"](a)], [b], c),
    zeroifnull=lambda a: coalesce(a, whole(0)),
    nullifzero=lambda a: null_if(a, whole(0)),
    greatest=functools.partial(_among, "greatest"),
    least=functools.partial(_among, "least"),
    equal_null=lambda a, b: compare("IS NOT DISTINCT FROM", a, b),
    typeof=lambda a: text(a.type.simpleString()),
)
RULES["if"] = lambda condition, a, b: case([condition], [a], b)
