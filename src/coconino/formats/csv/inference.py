"""SQL for DuckDB that infers the types of CSV's columns as Spark does, and converts their text."""

import functools
import operator
import re
from collections.abc import Callable, Sequence

from coconino import types
from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.csv.spellings import (
    MARKS,
    WHOLE,
    Inferred,
    Numbers,
    Seen,
    date_spelling,
    is_numeric,
    matches,
    spelt_number_sql,
)
from coconino.sql.builtins.times.date_formats import strftime_format
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_text

_INTEGRAL = (types.ByteType, types.ShortType, types.IntegerType, types.LongType)
_SPECIAL_NUMBERS = {"nanValue": "NaN", "positiveInf": "Inf", "negativeInf": "-Inf"}
_FORMAT_OPTIONS = {
    types.DateType(): "dateFormat",
    types.TimestampType(): "timestampFormat",
    types.TimestampNTZType(): "timestampNTZFormat",
}
# The first type that holds all of a column's kinds is inferred, if they are not numbers.
_INFERRED: list[tuple[Seen, types.DataType]] = [
    (Seen.BOOLEAN, types.BooleanType()),
    (Seen.DATE, types.DateType()),
    (Seen.DATE | Seen.TIMESTAMP, types.TimestampType()),
]
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,17}|\d+\.\d+(e[-+]?\d+)?)")
_ONE_POINT = r"[-+]?[1-9]\d?\d?\.\d{3}"


class Converter:
    """Writes the SQL that classifies and converts the text of cells, under one reader's options."""

    def __init__(self, options: Options) -> None:
        self._formats = {
            data_type: quote_text(strftime_format(options[name]))
            for data_type, name in _FORMAT_OPTIONS.items()
            if name in options
        }
        self._specials = {options[name]: number for name, number in _SPECIAL_NUMBERS.items() if name in options}
        self._prefers_date = options.flag("preferDate", True)
        self._null = options.get("nullValue")
        self._mark = options.choice("decimalMark", (".", ","), "")
        self._is_flat = options.flag("flatten")

    def _with_specials(self, value: str) -> str:
        listed = " ".join(f"WHEN {quote_text(given)} THEN '{number}'" for given, number in self._specials.items())
        return f"(CASE {value} {listed} ELSE {value} END)" if listed else value

    def attempt(self, value: str, data_type: types.DataType) -> str:
        """SQL that converts text to a type, or gives NULL.

        DuckDB's own casts would round a fraction, and read 1 as true.
        """
        if data_type in self._formats:
            return f"CAST(try_strptime(trim({value}), {self._formats[data_type]}) AS {type_sql(data_type)})"
        if isinstance(data_type, (types.ArrayType, types.MapType, types.StructType, types.SpatialType)):
            raise AnalysisException(
                f"CSV cannot hold {data_type.simpleString()}. Read a string, and convert it with a function such as "
                "ST_GeomFromWKT."
            )
        if data_type == types.BooleanType():
            return f"CASE lower(trim({value})) WHEN 'true' THEN true WHEN 'false' THEN false END"
        if data_type == types.BinaryType():
            return f"encode({value})"
        if isinstance(data_type, (types.FloatType, types.DoubleType)):
            value = self._with_specials(value)
        converted = f"TRY_CAST({value} AS {type_sql(data_type)})"
        if isinstance(data_type, _INTEGRAL):
            is_fraction = " OR ".join(f"contains({value}, '{mark}')" for mark in (".", "e-", "E-"))
            return f"CASE WHEN NOT ({is_fraction}) THEN {converted} END"
        if data_type in _FORMAT_OPTIONS:  # DuckDB would take 01-02-03 for the year 1
            return rf"CASE WHEN regexp_matches({value}, '^\s*\d{{4}}') THEN {converted} END"
        return converted

    def _seen_sql(self, value: str, doubts_points: bool) -> str:
        """SQL that gives the `Seen` flags of one value."""

        def moment(data_type: types.DataType, pattern: str) -> str:
            is_read = f"{self.attempt(value, data_type)} IS NOT NULL"
            return is_read if data_type in self._formats else f"{matches(value, pattern)} AND {is_read}"

        day = r"\d{4}-\d\d?-\d\d?"
        size = f"WHEN TRY_CAST({value} AS INTEGER) IS NOT NULL THEN {Seen.INT:d} "
        size += f"WHEN TRY_CAST({value} AS BIGINT) IS NOT NULL THEN {Seen.LONG:d} "
        size += f"WHEN length({value}) <= 38 THEN {Seen.HUGE:d} ELSE {Seen.TEXT:d}"
        cases: list[tuple[str, int | str]] = [
            (f"{value} IS NULL", 0),
            *((f"{value} = {quote_text(given)}", Seen.DOUBLE) for given in self._specials),
            *([(matches(value, _ONE_POINT), Seen.ONE_POINT)] if doubts_points else []),
            (f"contains({value}, '.') AND {_is_double(value)}", Seen.DOUBLE | Seen.POINT),
            (matches(value, WHOLE), f"CASE {size} END"),
            (matches(value, r"[-+]?\d[eE][-+]?\d+|[-+]?(NaN|Inf|Infinity)"), Seen.DOUBLE),
            (f"{self.attempt(value, types.BooleanType())} IS NOT NULL", Seen.BOOLEAN),
            (moment(types.DateType(), day), Seen.DATE if self._prefers_date else Seen.TIMESTAMP),
            (moment(types.TimestampType(), rf"{day}[T ]\d.*"), Seen.TIMESTAMP),
        ]
        listed = (
            f"WHEN {test} THEN {data_type if isinstance(data_type, str) else int(data_type)}"
            for test, data_type in cases
        )
        return f"CASE {' '.join(listed)} ELSE {spelt_number_sql(value)} END"

    def _quick_seen_sql(self, value: str, samples: Sequence[str]) -> str | None:
        """A cheaper `_seen_sql` for values like the samples, which flags any other as UNEXPECTED.

        None if there is none.
        """
        words = (each.strip() for each in samples if re.match(r"(?i)\s*(?!true|false|nan|inf)[^\W\d]", each))
        if not self._formats and any(word not in self._specials for word in words):
            return f"{Seen.TEXT:d}"
        if not samples or self._specials or not all(map(_PLAIN.fullmatch, samples)):
            return None
        number, limit = f"TRY_CAST({value} AS BIGINT)", 1 << 31
        size = f"CASE WHEN {number} BETWEEN {-limit} AND {limit - 1} THEN {Seen.INT:d} ELSE {Seen.LONG:d} END"
        cases = f"WHEN {number}::VARCHAR = {value} THEN {size}"
        if fractions := [each for each in samples if "." in each]:
            if all(re.fullmatch(_ONE_POINT, each) for each in fractions):
                return None
            cases = f"WHEN contains({value}, '.') AND {_is_double(value)} THEN {Seen.DOUBLE | Seen.POINT:d} {cases}"
        return f"CASE {cases} WHEN {value} IS NULL THEN 0 ELSE {Seen.UNEXPECTED:d} END"

    def degrees(self, value: str) -> Inferred:
        """A longitude or a latitude. It is below a thousand, so a point or a comma can only mark its fraction."""
        plain = f"translate({self._with_specials(value)}, '\u2212,', '-.')"
        number = f"coalesce(TRY_CAST({value} AS DOUBLE), TRY_CAST({plain} AS DOUBLE))"
        return Inferred(types.DoubleType(), number, has_marks=True)

    def _is_mark(self, value: str) -> bool:
        return value == self._null or re.fullmatch("|".join(MARKS), value) is not None

    def _with_marks(self, column: Inferred, marks: Seen) -> Inferred:
        """A column that also has marks for missing values.

        `column` is what the other values would be. Spark would keep them all as text.
        """
        if not marks or column.data_type == types.StringType():
            return column
        if self._is_flat and marks == Seen.MISSING:
            return column._replace(has_marks=True)
        return Inferred(
            doubt="stays text, because it has marks such as NA or -. If one means NULL, name it in the option nullValue"
        )

    def infer(
        self, samples: Sequence[Sequence[str]], separator: str, scan_all: Callable[[list[str]], list[Seen]]
    ) -> list[Inferred | None]:
        """Infer the columns v0, v1 and so on. An empty one gives None.

        `samples` are their first values. `scan_all` evaluates SQL for `Seen` flags over all rows, and combines them.
        """
        values = [f"v{position}" for position in range(len(samples))]
        doubts_points = separator != "," or self._mark == ","
        samples = [[each for each in own if not self._is_mark(each.strip())] for own in samples]
        dates = [date_spelling(own[0]) if own and not self._formats else None for own in samples]
        seen = scan_all(
            [
                date.seen_sql(value)
                if date
                else self._quick_seen_sql(value, own) or self._seen_sql(value, doubts_points)
                for value, own, date in zip(values, samples, dates)
            ]
        )
        if again := [position for position, own in enumerate(seen) if Seen.UNEXPECTED in own]:
            for position, own in zip(
                again, scan_all([self._seen_sql(values[position], doubts_points) for position in again])
            ):
                seen[position] = own
        marks = [own & (Seen.MISSING | Seen.PLACEHOLDER) for own in seen]
        seen = [own and (own ^ marked or Seen.TEXT) for own, marked in zip(seen, marks)]  # NA alone may be Namibia
        shown = functools.reduce(operator.or_, filter(is_numeric, seen), Seen(0))
        numbers = Numbers(separator, self._mark, self._is_flat, shown)

        def inferred(position: int) -> Inferred:
            if date := dates[position]:
                return date.inferred(values[position], seen[position], self._prefers_date)
            if is_numeric(seen[position]):
                return numbers.inferred(self._with_specials(values[position]), seen[position])
            return next((Inferred(data_type) for held, data_type in _INFERRED if seen[position] in held), Inferred())

        return [
            self._with_marks(inferred(position), marks[position]) if own else None for position, own in enumerate(seen)
        ]


def _is_double(value: str) -> str:
    return f"NOT contains({value}, '_') AND TRY_CAST({value} AS DOUBLE) IS NOT NULL"
