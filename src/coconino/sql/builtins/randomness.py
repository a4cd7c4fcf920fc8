"""Random values as hashes of a seed and a row's key. `planner/draws.py` supplies both."""

import secrets
from typing import Any

from coconino.errors import AnalysisException
from coconino.sql.builtins.declaration import PLANNER_CALLS, Nulls, builtin
from coconino.sql.builtins.values import DOUBLE, INTEGERS, LONG, STRING, VOID, Value, fill, listed

HASH = "coconino_hash"  # a bigint from any values
UNSEEDED = "coconino_random"  # for the executor's own samples, which need not repeat


def unseeded() -> Value:
    return Value("random()", DOUBLE)


def hashed(*values: Value) -> Value:
    """A bigint from any values. DuckDB combines their hashes with little mixing, so its result is hashed again."""
    return Value(f"CAST(hash(hash({listed([Value('1', LONG), *values])})) >> 1 AS BIGINT)", LONG)


PLANNER_CALLS.update({UNSEEDED: unseeded, HASH: hashed})


def _with_seed(seed: Any) -> list[Any]:
    """The seed is drawn when a Column is made, so that it gives the same values wherever it is used."""
    return [secrets.randbits(63) if seed is None else seed]


def _bits(seed: Value, stream: int) -> str:
    """A template for 64 random bits. Each stream gives other bits for the same seed and key."""
    if seed.type not in (*INTEGERS, VOID):
        raise AnalysisException(f"A seed must be an int or a bigint, not {seed.type.simpleString()}.")
    return f"hash(hash({stream}, coalesce(CAST($0 AS BIGINT), 0), $1))"


def _uniform(seed: Value, stream: int) -> str:
    return f"(CAST({_bits(seed, stream)} >> 11 AS DOUBLE) / {2**53})"


_NO_KEY = Value("0", LONG)  # a query's types are checked before it is planned


@builtin(
    "rand|random(seed: lit = None)",
    nulls=Nulls.NEVER,
    shown={0: "rand()", 1: "rand({0})"},
    volatile=True,
    to_sql=_with_seed,
)
def rand(seed: Value, key: Value = _NO_KEY) -> Value:
    return fill(_uniform(seed, 1), DOUBLE, seed, key)


@builtin("randn(seed: lit = None)", nulls=Nulls.NEVER, volatile=True, to_sql=_with_seed)
def randn(seed: Value, key: Value = _NO_KEY) -> Value:
    """The Box-Muller transform."""
    return fill(f"sqrt(-2 * ln(1 - {_uniform(seed, 2)})) * cos(2 * pi() * {_uniform(seed, 3)})", DOUBLE, seed, key)


@builtin("uuid(seed: lit = None)", nulls=Nulls.NEVER, volatile=True)
def uuid(seed: Value, key: Value = _NO_KEY) -> Value:
    """Version 4 of RFC 9562, which fixes four bits of the first half and two of the second."""
    high = f"{_bits(seed, 4)} & {2**64 - 1 - 0xF000}::UBIGINT | {0x4000}::UBIGINT"
    low = f"{_bits(seed, 5)} >> 2 | {2**63}::UBIGINT"
    return fill(f"CAST(CAST(printf('%016x%016x', {high}, {low}) AS UUID) AS VARCHAR)", STRING, seed, key)
