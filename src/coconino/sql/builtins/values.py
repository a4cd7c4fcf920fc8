"""A piece of DuckDB's SQL with its Spark type, and the templates that build one from others."""

import functools
import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from coconino import types
from coconino.errors import AnalysisException
from coconino.sql.duckdb_text import ALIASES, QUOTED, quote_name, quote_text
from coconino.types import ArrayType, DataType, DecimalType, MapType, StructField, StructType

T = TypeVar("T")


class Mode(NamedTuple):
    """What a query's translation depends on, beside its tree."""

    ansi: bool
    zone: str
    gatherer: Callable[[], tuple[str, int]]  # our own `list` for geometries, and its first argument
    define: Callable[[Any], None]  # makes a function of `in_python.py` known to DuckDB

    @property
    def utc(self) -> bool:
        return self.zone in ("UTC", "Etc/UTC")


MODE: ContextVar[Mode] = ContextVar("mode")


VOID, BOOLEAN, STRING, BINARY = types.NullType(), types.BooleanType(), types.StringType(), types.BinaryType()
BYTE, SHORT, INT, LONG = types.ByteType(), types.ShortType(), types.IntegerType(), types.LongType()
FLOAT, DOUBLE = types.FloatType(), types.DoubleType()
DATE, LOCAL, TIMESTAMP = types.DateType(), types.TimestampNTZType(), types.TimestampType()
DURATION, MONTHS = types.DayTimeIntervalType(), types.YearMonthIntervalType()
DAYS = types.DayTimeIntervalType(types.DayTimeIntervalType.DAY)  # a date plus this is still a date
# Each from the narrowest to the widest.
INTEGERS: tuple[DataType, ...] = (BYTE, SHORT, INT, LONG)
FLOATS: tuple[DataType, ...] = (FLOAT, DOUBLE)
MOMENTS: tuple[DataType, ...] = (DATE, LOCAL, TIMESTAMP)
# Intervals with each range of fields.
DURATIONS: tuple[DataType, ...] = tuple(types.DayTimeIntervalType(a, b) for a in range(4) for b in range(a, 4))
PERIODS: tuple[DataType, ...] = tuple(types.YearMonthIntervalType(a, b) for a in range(2) for b in range(a, 2))
INTERVALS = DURATIONS + PERIODS
TEMPORAL = (*MOMENTS, *INTERVALS, types.TimeType())
BITS = dict(zip(INTEGERS, (8, 16, 32, 64)))
_NAMES: dict[DataType, str] = {
    **dict(zip(INTEGERS, ("TINYINT", "SMALLINT", "INTEGER", "BIGINT"))),
    **dict(zip(MOMENTS, ("DATE", "TIMESTAMP", "TIMESTAMPTZ"))),
    **dict.fromkeys(INTERVALS, "INTERVAL"),
    **{VOID: '"NULL"', BOOLEAN: "BOOLEAN", STRING: "VARCHAR", BINARY: "BLOB", FLOAT: "FLOAT", DOUBLE: "DOUBLE"},
    types.TimeType(): "TIME",
    **ALIASES,
}


def type_sql(kind: DataType) -> str:
    if isinstance(kind, DecimalType):
        return f"DECIMAL({kind.precision}, {kind.scale})"
    if isinstance(kind, ArrayType):
        return f"{type_sql(kind.elementType)}[]"
    if isinstance(kind, MapType):
        return f"MAP({type_sql(kind.keyType)}, {type_sql(kind.valueType)})"
    if isinstance(kind, StructType):
        return f"STRUCT({', '.join(f'{quote_name(each.name)} {type_sql(each.dataType)}' for each in kind)})"
    return _NAMES[kind]


def is_number(kind: DataType) -> bool:
    return kind in INTEGERS or kind in FLOATS or isinstance(kind, DecimalType)


class Value(NamedTuple):
    sql: str  # safe as an operand
    type: DataType
    literal: Any = None  # its Python value, if it is written out
    body: Callable[..., "Value"] | None = None  # of a lambda: what it is for given variables
    may_be_zero: bool = True
    is_bare: bool = False  # a whole number as it was written, which beside a decimal has only its own digits


NULL = Value("NULL", VOID)


def text(value: str) -> Value:
    pieces = " || chr(0) || ".join(map(quote_text, value.split("\0")))  # DuckDB's parser would stop at a zero
    return Value(f"({pieces})" if "\0" in value else pieces, STRING, value)


def whole(value: int) -> Value:
    kind = INT if -(2**31) <= value < 2**31 else LONG
    return Value(f"CAST({value} AS {type_sql(kind)})", kind, value, is_bare=True)


def listed(values: Any) -> str:
    return ", ".join(value.sql for value in values)


def struct(members: dict[str, Value]) -> Value:
    sql = ", ".join(f"{quote_name(name)} := {value.sql}" for name, value in members.items())
    return Value(f"struct_pack({sql})", StructType([StructField(name, each.type) for name, each in members.items()]))


def members(value: Value) -> dict[str, Value]:
    assert isinstance(value.type, StructType)
    return {f.name: Value(f"struct_extract({value.sql}, {quote_text(f.name)})", f.dataType) for f in value.type}


def element_type(array: Value) -> DataType:
    if not isinstance(array.type, ArrayType):
        raise AnalysisException(f"An array is needed, not {array.type.simpleString()}.")
    return array.type.elementType


def map_type(value: Value) -> MapType:
    if not isinstance(value.type, MapType):
        raise AnalysisException(f"A map is needed, not {value.type.simpleString()}.")
    return value.type


def written_out(value: Value, what: str, kind: type[T]) -> T:
    if not isinstance(value.literal, kind):
        word = {str: "string", int: "whole number", bool: "boolean"}[kind]
        raise AnalysisException(f"On the embedded engine, {what} must be a literal {word}.")
    return value.literal


FAILURE_MARK = "coconino-failure:"
# DuckDB's own `error` is volatile, which bars it from windows and from TRY. A cast that fails is not. The list gives
# the result NULL's type, which goes with any other, while the optimizer cannot tell that it is NULL and drop the cast.
MACROS = f"""CREATE MACRO fail_with(message) AS
    list_resize([], CAST('{FAILURE_MARK}' || hex(encode(left(message, 1000))) AS INTEGER))[1];
    CREATE MACRO null_for(message) AS NULL"""
_MARK = re.compile(rf"\$(\d)|\b((?:ansi_)?error)\(|{QUOTED}")
_COSTLY = re.compile(r"coconino_|random\(|uuid\(|SELECT ")
_SHORT = 160  # characters that may be repeated; more would make nested calls grow exponentially


def is_costly(value: Value) -> bool:
    """Whether it must not be written twice, because it is long, slow or random."""
    return len(value.sql) > _SHORT or bool(_COSTLY.search(value.sql))


@functools.lru_cache(maxsize=4096)
def _parsed(template: str, ansi: bool) -> tuple[str, list[int]]:
    """For `str.format`, and the slots that it uses. What stands in quotes may be the user's, such as a field's name."""
    slots: list[int] = []

    def replaced(mark: re.Match[str]) -> str:
        if mark[1]:
            slots.append(int(mark[1]))
            return f"{{{mark[1]}}}"
        if not mark[2]:
            return mark[0]
        return "fail_with(" if ansi or mark[2] == "error" else "null_for("

    return _MARK.sub(replaced, template.replace("{", "{{").replace("}", "}}")), slots


def fill(template: str, kind: DataType, *values: Value, isolate: bool = False) -> Value:
    """Put values in the slots `$0`, `$1`, ...

    `error(message)` raises, and `ansi_error(message)` does so only in ANSI mode. Both are NULL if they do not raise,
    as when the message is NULL.
    A costly or random value that is used twice is computed once, as is every value if `isolate` is set.
    """
    template, slots = _parsed(template, MODE.get().ansi)
    if not isolate and not any(
        (slots.count(place) > 1 and is_costly(value))
        or ("lambda" in template and "SELECT " in value.sql)  # DuckDB allows no subquery in a lambda
        for place, value in enumerate(values)
    ):
        return Value(f"({template.format(*(value.sql for value in values))})", kind)
    bound = {f"v{place}": value for place, value in enumerate(values) if value.literal is None and value != NULL}
    names = [f"struct_extract(once, 'v{at}')" if f"v{at}" in bound else each.sql for at, each in enumerate(values)]
    body = template.format(*names)
    return Value(f"invoke(lambda once: {body}, {struct(bound).sql})" if bound else f"({body})", kind)


def variable(kind: DataType, name: str) -> Value:
    """A lambda's variable. It is named by its type too, so that an inner one does not hide an outer one."""
    return Value(quote_name(f"{name} {kind.simpleString()}"), kind)


def using(value: Value, change: Callable[[Value], Value], name: str = "member") -> Value:
    """What `change` makes of a value that is computed only once."""
    result = change(bound := variable(value.type, name))
    return Value(f"invoke(lambda {bound.sql}: {result.sql}, {value.sql})", result.type)


def may_raise(value: Value) -> bool:
    return "fail_with(" in value.sql


def fits_in_lambda(value: Value) -> bool:
    """DuckDB allows no subquery in a lambda, and takes twice as long to bind each lambda within another."""
    return "SELECT " not in value.sql and value.sql.count("lambda") <= 3


def strictly(template: str, kind: DataType, *values: Value) -> Value:
    """`fill` for a function that is NULL if any argument is. As on Spark, a NULL first one shields the others."""
    if len(values) < 2 or values[0].literal is not None or not any(map(may_raise, values[1:])):
        return fill(template, kind, *values)

    def shielded(first: Value) -> Value:
        return Value(
            f"(CASE WHEN {first.sql} IS NOT NULL THEN {fill(template, kind, first, *values[1:]).sql} END)", kind
        )

    if not is_costly(values[0]):
        return shielded(values[0])
    return (
        using(values[0], shielded, "first") if all(map(fits_in_lambda, values[1:])) else fill(template, kind, *values)
    )


def each_of(array: Value, change: Callable[[Value], Value]) -> Value:
    member = variable(element_type(array), "member")
    result = change(member)
    return Value(f"list_transform({array.sql}, lambda {member.sql}: {result.sql})", ArrayType(result.type))


def on_failure(attempt: bool) -> str:
    """The function that a template calls on a bad value. With `attempt`, as in try_cast, it gives NULL."""
    return "null_for" if attempt else "ansi_error"


Rule = Callable[..., Value]
