"""SQL for DuckDB that infers the types of CSV's columns as Spark does, and converts their text."""

import enum
import re
from collections.abc import Sequence

from coconino import types
from coconino.engines.duckdb.semantics.datetimes import strftime_format
from coconino.engines.duckdb.semantics.values import text, type_sql
from coconino.engines.duckdb.sources import quote_text
from coconino.errors import AnalysisException
from coconino.io.options import Options

_INTEGRAL = (types.ByteType, types.ShortType, types.IntegerType, types.LongType)
_SPECIAL_NUMBERS = {"nanValue": "NaN", "positiveInf": "Inf", "negativeInf": "-Inf"}
_FORMAT_OPTIONS = {
    types.DateType(): "dateFormat",
    types.TimestampType(): "timestampFormat",
    types.TimestampNTZType(): "timestampNTZFormat",
}


class Seen(enum.IntFlag):
    """The kinds of value in a column."""

    INT = 1
    LONG = 2
    HUGE = 4
    DOUBLE = 8
    COMMA = 16  # a number with a decimal comma
    THOUSANDS = 32  # one such as 1,234, whose comma may also group digits
    BOOLEAN = 64
    DATE = 128
    TIMESTAMP = 256
    TEXT = 512


_WHOLE = Seen.INT | Seen.LONG | Seen.HUGE
# The first type that holds all of a column's kinds is inferred.
_INFERRED: list[tuple[Seen, types.DataType]] = [
    (Seen.INT, types.IntegerType()),
    (Seen.INT | Seen.LONG, types.LongType()),
    (_WHOLE, types.DecimalType(38, 0)),
    (_WHOLE | Seen.DOUBLE, types.DoubleType()),
    (Seen.BOOLEAN, types.BooleanType()),
    (Seen.DATE, types.DateType()),
    (Seen.DATE | Seen.TIMESTAMP, types.TimestampType()),
]


def has_decimal_comma(seen: Seen) -> bool:
    return Seen.COMMA in seen and seen in _WHOLE | Seen.COMMA | Seen.THOUSANDS


def without_doubt(seen: list[Seen], firsts: Sequence[str]) -> list[Seen]:
    """Beside decimal commas, 1.234 may be over a thousand, so it stays text."""
    if not any(map(has_decimal_comma, seen)):
        return seen
    may_be_grouped = (re.fullmatch(r"\s*[-+]?\d{1,3}(\.\d{3})?\s*", first) for first in firsts)
    return [Seen.TEXT if Seen.DOUBLE in each and is_like else each for each, is_like in zip(seen, may_be_grouped)]


def type_for(seen: Seen) -> types.DataType:
    if has_decimal_comma(seen):
        return types.DoubleType()
    return next((kind for held, kind in _INFERRED if seen and seen in held), types.StringType())


class Converter:
    def __init__(self, options: Options) -> None:
        self._formats = {
            kind: quote_text(strftime_format(text(options[name]))[0])
            for kind, name in _FORMAT_OPTIONS.items()
            if name in options
        }
        self._specials = {options[name]: number for name, number in _SPECIAL_NUMBERS.items() if name in options}
        self._prefers_date, self._null = options.flag("preferDate", True), options.get("nullValue")

    def attempt(self, value: str, kind: types.DataType, has_comma: bool = False) -> str:
        """NULL where the text is not of the type. DuckDB's own casts would round a fraction and read 1 as true."""
        if kind in self._formats:
            return f"CAST(try_strptime(trim({value}), {self._formats[kind]}) AS {type_sql(kind)})"
        if isinstance(kind, (types.ArrayType, types.MapType, types.StructType, types.SpatialType)):
            raise AnalysisException(
                f"CSV cannot hold {kind.simpleString()}. Read a string, and convert it with a function such as "
                "ST_GeomFromWKT."
            )
        if kind == types.BooleanType():
            return f"CASE lower(trim({value})) WHEN 'true' THEN true WHEN 'false' THEN false END"
        if kind == types.BinaryType():
            return f"encode({value})"
        if self._specials and isinstance(kind, (types.FloatType, types.DoubleType)):
            listed = (f"WHEN {quote_text(given)} THEN '{number}'" for given, number in self._specials.items())
            value = f"(CASE {value} {' '.join(listed)} ELSE {value} END)"
        converted = f"TRY_CAST({f'''replace({value}, ',', '.')''' if has_comma else value} AS {type_sql(kind)})"
        if isinstance(kind, _INTEGRAL):
            is_fraction = " OR ".join(f"contains({value}, '{mark}')" for mark in (".", "e-", "E-"))
            return f"CASE WHEN NOT ({is_fraction}) THEN {converted} END"
        if kind in _FORMAT_OPTIONS:  # DuckDB would take 01-02-03 for the year 1
            return rf"CASE WHEN regexp_matches({value}, '^\s*\d{{4}}') THEN {converted} END"
        return converted

    def _kind_of(self, value: str, has_commas: bool) -> str:
        def matches(pattern: str) -> str:
            return f"regexp_full_match({value}, ' *{pattern} *')"

        def moment(kind: types.DataType, pattern: str) -> str:
            is_read = f"{self.attempt(value, kind)} IS NOT NULL"
            return is_read if kind in self._formats else f"{matches(pattern)} AND {is_read}"

        whole, day = r"[-+]?(0|[1-9]\d*)", r"\d{4}-\d\d?-\d\d?"  # a leading zero, as in a postcode, makes text
        size = f"WHEN TRY_CAST({value} AS INTEGER) IS NOT NULL THEN {Seen.INT:d} "
        size += f"WHEN TRY_CAST({value} AS BIGINT) IS NOT NULL THEN {Seen.LONG:d} "
        size += f"WHEN length({value}) <= 38 THEN {Seen.HUGE:d} ELSE {Seen.TEXT:d}"
        cases: list[tuple[str, int | str]] = [
            (f"{value} IS NULL", 0),
            *((f"{value} = {quote_text(given)}", Seen.DOUBLE) for given in self._specials),
            (
                f"contains({value}, '.') AND NOT contains({value}, '_') AND TRY_CAST({value} AS DOUBLE) IS NOT NULL",
                Seen.DOUBLE,
            ),
            (matches(whole), f"CASE {size} END"),
            (matches(r"([-+]?\d[eE][-+]?\d+|[-+]?(NaN|Inf|Infinity))"), Seen.DOUBLE),
            *[(matches(r"[-+]?[1-9]\d?\d?,\d{3}"), Seen.THOUSANDS), (matches(rf"{whole},\d+"), Seen.COMMA)]
            * has_commas,
            (f"{self.attempt(value, types.BooleanType())} IS NOT NULL", Seen.BOOLEAN),
            (moment(types.DateType(), day), Seen.DATE if self._prefers_date else Seen.TIMESTAMP),
            (moment(types.TimestampType(), rf"{day}[T ]\d.*"), Seen.TIMESTAMP),
        ]
        listed = (f"WHEN {test} THEN {kind if isinstance(kind, str) else int(kind)}" for test, kind in cases)
        return f"CASE {' '.join(listed)} ELSE {Seen.TEXT:d} END"

    def is_text(self, value: str) -> bool:
        """Whether one value settles, at a glance, that its column is text."""
        is_word = re.match(r"(?i)\s*(?!true|false|nan|inf)[^\W\d]", value) is not None
        return is_word and not self._formats and value.strip() not in (self._null, *self._specials)

    def kinds_sql(self, value: str, first: str, has_commas: bool) -> str:
        """An aggregate for what a column holds. What its first value is, the others most likely are."""
        kind = self._kind_of(value, has_commas)
        if re.fullmatch(r"-?\d+", first):
            number, limit = f"TRY_CAST({value} AS BIGINT)", 1 << 31
            size = f"CASE WHEN {number} BETWEEN {-limit} AND {limit - 1} THEN {Seen.INT:d} ELSE {Seen.LONG:d} END"
            kind = f"CASE WHEN {number}::VARCHAR = {value} THEN {size} ELSE {kind} END"
        return f"bit_or({kind})"
