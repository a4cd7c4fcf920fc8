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
    gatherer: Callable[[], tuple[str, int]]  # gives the aggregate that lists geometries, and its first argument
    define: Callable[[Any], None]  # makes a function of `in_python.py` known to DuckDB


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


def type_sql(data_type: DataType) -> str:
    """The DuckDB type that holds a Spark type."""
    if isinstance(data_type, DecimalType):
        return f"DECIMAL({data_type.precision}, {data_type.scale})"
    if isinstance(data_type, ArrayType):
        return f"{type_sql(data_type.elementType)}[]"
    if isinstance(data_type, MapType):
        return f"MAP({type_sql(data_type.keyType)}, {type_sql(data_type.valueType)})"
    if isinstance(data_type, StructType):
        return f"STRUCT({', '.join(f'{quote_name(each.name)} {type_sql(each.dataType)}' for each in data_type)})"
    return _NAMES[data_type]


def is_number(data_type: DataType) -> bool:
    return data_type in INTEGERS or data_type in FLOATS or isinstance(data_type, DecimalType)


class Value(NamedTuple):
    """An expression in DuckDB's SQL, with the type that Spark gives it."""

    sql: str  # safe as an operand
    type: DataType
    literal: Any = None  # the Python value, if the expression is a literal
    body: Callable[..., "Value"] | None = None  # for a lambda: writes its body, given the values of its variables
    may_be_zero: bool = True
    is_bare: bool = False  # a whole number as it was written, which beside a decimal has only its own digits


NULL = Value("NULL", VOID)


def text(value: str) -> Value:
    """A string literal."""
    pieces = " || chr(0) || ".join(map(quote_text, value.split("\0")))  # DuckDB's parser would stop at a zero
    return Value(f"({pieces})" if "\0" in value else pieces, STRING, value)


def whole(value: int) -> Value:
    """An integer literal: an INT if it fits, and otherwise a BIGINT."""
    data_type = INT if -(2**31) <= value < 2**31 else LONG
    return Value(f"CAST({value} AS {type_sql(data_type)})", data_type, value, is_bare=True)


def listed(values: Any) -> str:
    """The SQL of the values, with commas between."""
    return ", ".join(value.sql for value in values)


def struct(members: dict[str, Value]) -> Value:
    sql = ", ".join(f"{quote_name(name)} := {value.sql}" for name, value in members.items())
    return Value(f"struct_pack({sql})", StructType([StructField(name, each.type) for name, each in members.items()]))


def members(value: Value) -> dict[str, Value]:
    """The fields of a struct, by name."""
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


def written_out(value: Value, what: str, python_type: type[T]) -> T:
    """The Python value of an argument that must be a literal. `what` names the argument in the error."""
    if not isinstance(value.literal, python_type):
        word = {str: "string", int: "whole number", bool: "boolean"}[python_type]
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
    """Whether a value must not be written twice, because it is long, slow or random."""
    return len(value.sql) > _SHORT or bool(_COSTLY.search(value.sql))


@functools.lru_cache(maxsize=4096)
def _parsed(template: str, ansi: bool) -> tuple[str, list[int]]:
    """A template as a pattern for `str.format`, and the slots that it uses.

    Quoted text is left alone, since it may be the user's, such as a field's name.
    """
    slots: list[int] = []

    def replaced(mark: re.Match[str]) -> str:
        if mark[1]:
            slots.append(int(mark[1]))
            return f"{{{mark[1]}}}"
        if not mark[2]:
            return mark[0]
        return "fail_with(" if ansi or mark[2] == "error" else "null_for("

    return _MARK.sub(replaced, template.replace("{", "{{").replace("}", "}}")), slots


def fill(template: str, data_type: DataType, *values: Value, isolate: bool = False) -> Value:
    """Put values in the slots `$0`, `$1`, ...

    `error(message)` raises, and `ansi_error(message)` does so only in ANSI mode. Both are NULL if they do not raise,
    as when the message is NULL.
    A costly or random value that is used twice is computed once, as is every value if `isolate` is set.
    """
    template, slots = _parsed(template, MODE.get().ansi)
    must_bind = isolate or any(
        (slots.count(slot) > 1 and is_costly(value))
        or ("lambda" in template and "SELECT " in value.sql)  # DuckDB allows no subquery in a lambda
        for slot, value in enumerate(values)
    )
    if not must_bind:
        return Value(f"({template.format(*(value.sql for value in values))})", data_type)
    bound = {f"v{slot}": value for slot, value in enumerate(values) if value.literal is None and value != NULL}
    names = [
        f"struct_extract(once, 'v{slot}')" if f"v{slot}" in bound else each.sql for slot, each in enumerate(values)
    ]
    body = template.format(*names)
    return Value(f"invoke(lambda once: {body}, {struct(bound).sql})" if bound else f"({body})", data_type)


def variable(data_type: DataType, name: str) -> Value:
    """A lambda's variable. Its name includes its type, so that an inner variable does not hide an outer one."""
    return Value(quote_name(f"{name} {data_type.simpleString()}"), data_type)


def using(value: Value, change: Callable[[Value], Value], name: str = "member") -> Value:
    """What `change` makes of a value that is computed only once."""
    result = change(bound := variable(value.type, name))
    return Value(f"invoke(lambda {bound.sql}: {result.sql}, {value.sql})", result.type)


def may_raise(value: Value) -> bool:
    return "fail_with(" in value.sql


def fits_in_lambda(value: Value) -> bool:
    """Whether a value may go in a lambda, where DuckDB allows no subquery and each nesting doubles the time to bind."""
    return "SELECT " not in value.sql and value.sql.count("lambda") <= 3


def strictly(template: str, data_type: DataType, *values: Value) -> Value:
    """`fill` for a function that is NULL if any argument is.

    As on Spark, a NULL first argument keeps the others from raising.
    """
    if len(values) < 2 or values[0].literal is not None or not any(map(may_raise, values[1:])):
        return fill(template, data_type, *values)

    def shielded(first: Value) -> Value:
        return Value(
            f"(CASE WHEN {first.sql} IS NOT NULL THEN {fill(template, data_type, first, *values[1:]).sql} END)",
            data_type,
        )

    if not is_costly(values[0]):
        return shielded(values[0])
    if all(map(fits_in_lambda, values[1:])):
        return using(values[0], shielded, "first")
    return fill(template, data_type, *values)


def each_of(array: Value, change: Callable[[Value], Value]) -> Value:
    """An array with `change` applied to each member."""
    member = variable(element_type(array), "member")
    result = change(member)
    return Value(f"list_transform({array.sql}, lambda {member.sql}: {result.sql})", ArrayType(result.type))


def on_failure(attempt: bool) -> str:
    """The function that a template calls on a bad value. With `attempt`, as in try_cast, it gives NULL."""
    return "null_for" if attempt else "ansi_error"


Rule = Callable[..., Value]


def marked_failure(text: str) -> str | None:
    """The message that SQL of ours has put after `FAILURE_MARK`, if the text of DuckDB's error has one."""
    found = re.search(rf"{FAILURE_MARK}((?:[0-9A-F]{{2}})*)", text)
    return bytes.fromhex(found[1]).decode() if found else None
