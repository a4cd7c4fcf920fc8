"""The casts that Spark adds by itself, and tables of functions that need nothing else."""

import functools
import re
from collections.abc import Sequence

from coconino.engines.duckdb.semantics.casts import cast
from coconino.engines.duckdb.semantics.values import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    DURATION,
    DURATIONS,
    FLOAT,
    FLOATS,
    INT,
    INTEGERS,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    RULES,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    is_number,
    type_sql,
)
from coconino.errors import AnalysisException
from coconino.types import (
    AnsiIntervalType,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    SpatialType,
    StructField,
    StructType,
)

_DIGITS = dict(zip(INTEGERS, (3, 5, 10, 20)))
_WORDS: dict[str, DataType] = {
    each.simpleString(): each
    for each in (BINARY, BOOLEAN, DATE, DOUBLE, INT, LOCAL, LONG, STRING, TIMESTAMP, ArrayType(STRING))
} | {"interval": DURATION}


def as_decimal(kind: DataType) -> DecimalType:
    return kind if isinstance(kind, DecimalType) else DecimalType(_DIGITS[kind], 0)


def wider(a: DataType, b: DataType) -> DataType:
    """The type in which values of both can meet."""
    if a == b or VOID in (a, b):
        return b if a == VOID else a
    if isinstance(a, AnsiIntervalType) and isinstance(b, type(a)):
        return type(a)(min(a.startField, b.startField), max(a.endField, b.endField))
    for family in (INTEGERS, FLOATS, MOMENTS):
        if a in family and b in family:
            return max(a, b, key=family.index)
    if is_number(a) and is_number(b):
        if a in FLOATS or b in FLOATS:
            return FLOAT if not MODE.get().ansi and {a, b} <= {FLOAT, *INTEGERS} else DOUBLE
        a, b = as_decimal(a), as_decimal(b)
        digits = max(a.precision - a.scale, b.precision - b.scale)
        scale = min(max(a.scale, b.scale), 38 - digits)
        return DecimalType(digits + scale, scale)
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return ArrayType(wider(a.elementType, b.elementType))
    if isinstance(a, MapType) and isinstance(b, MapType):
        return MapType(wider(a.keyType, b.keyType), wider(a.valueType, b.valueType))
    if isinstance(a, StructType) and isinstance(b, StructType) and len(a) == len(b):
        return StructType([StructField(x.name, wider(x.dataType, y.dataType)) for x, y in zip(a, b)])
    other = b if a == STRING else a
    if STRING in (a, b) and not isinstance(other, (ArrayType, MapType, StructType)):
        if not MODE.get().ansi and not isinstance(other, SpatialType):
            return STRING
        return LONG if other in INTEGERS else DOUBLE if is_number(other) else other
    raise AnalysisException(f"The types {a.simpleString()} and {b.simpleString()} do not go together.")


def unified(values: Sequence[Value]) -> list[Value]:
    kind = functools.reduce(wider, [VOID, *(value.type for value in values)])
    return [cast(value, kind) for value in values]


def comparable(values: Sequence[Value]) -> list[Value]:
    others = [value.type for value in values if value.type not in (STRING, VOID)]
    if others and not MODE.get().ansi:
        kind = DOUBLE if isinstance(others[0], DecimalType) else others[0]
        values = [cast(value, kind) if value.type == STRING else value for value in values]
    if all(value.type in INTEGERS for value in values):  # DuckDB agrees, and can skip row groups by a bare column
        return list(values)
    return unified(values)


def coerced(value: Value, kind: DataType) -> Value:
    """An argument as the type that a function takes."""
    source = value.type
    if kind == LOCAL and source == STRING:  # a zone in the text counts
        return cast(cast(value, TIMESTAMP), LOCAL)
    if (
        source in (kind, VOID, STRING)
        or (is_number(source) and is_number(kind))
        or any(source in family and kind in family for family in (MOMENTS, DURATIONS))
        or (kind == STRING and not isinstance(source, (ArrayType, MapType, StructType)))
    ):
        return cast(value, kind)
    raise AnalysisException(f"{kind.simpleString()} is needed, not {source.simpleString()}.")


_TEMPLATES: dict[str, dict[int, tuple[list[str], str, str]]] = {}
_SIGNATURE = re.compile(r"(.*)\((.*)\) -> (.*)")


def _templated(name: str, *values: Value) -> Value:
    if len(values) not in _TEMPLATES[name]:
        raise AnalysisException(f"It cannot take {len(values)} arguments.")
    parameters, result, template = _TEMPLATES[name][len(values)]
    if any(value.type == BINARY and word == "string" for value, word in zip(values, parameters)):
        raise AnalysisException("On the embedded engine, it takes text and not bytes.")  # Spark would count bytes
    arguments = [value if word == "any" else coerced(value, _WORDS[word]) for value, word in zip(values, parameters)]
    return fill(f"CAST({template} AS {type_sql(_WORDS[result])})", _WORDS[result], *arguments)


def templates(table: dict[str, str]) -> None:
    """Offer functions from rows such as `"upper ucase(string) -> string": "upper($0)"`."""
    for signature, template in table.items():
        names, parameters, result = _SIGNATURE.findall(signature)[0]
        words = parameters.replace(",", " ").split()
        for name in names.split():
            _TEMPLATES.setdefault(name, {})[len(words)] = (words, result, template)
            RULES[name] = functools.partial(_templated, name)
