"""CSV files as SQL around DuckDB's own reader."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from glob import escape
from typing import Any

import duckdb
import pyarrow as pa

from coconino import types
from coconino.errors import AnalysisException, shorten, warn
from coconino.formats import text
from coconino.formats.bad_records import LENIENT, REMEDY, mode_of
from coconino.formats.base import Request
from coconino.formats.csv import formulas, units_and_totals
from coconino.formats.csv.errors import ShortRow, csv_errors
from coconino.formats.csv.geometry import Coordinates, coordinates_in, point_sql, reader_of
from coconino.formats.csv.inference import Converter
from coconino.formats.csv.layout import Layout, check_quotes, layout_of, plain_lines
from coconino.formats.csv.spellings import MISSING, NUMBER, Inferred, Seen, matches
from coconino.formats.file_scan import check_declared, merged, naming, unique_names
from coconino.formats.scan import Projection, SqlScan
from coconino.native.background import Job
from coconino.scratch import scratch_folder
from coconino.sql.builtins.values import FAILURE_MARK, type_sql
from coconino.sql.dialect.names import quoted
from coconino.sql.duckdb_text import quote_name, quote_text
from coconino.storage.partitions import partition_columns
from coconino.storage.paths import is_misread_by_duckdb

_USUAL_LINE, _LONG_LINE = 2 << 20, 64 << 20  # DuckDB needs buffers longer than any line
_SAMPLES = 50
_GZIP_RATIO = 4  # a guess, for the number of rows
_MOST_LONGITUDE, _MOST_LATITUDE = 360, 90


@contextmanager
def _removed_on_failure(folder: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        shutil.rmtree(folder)
        raise


class CsvScan(SqlScan):
    """Files with a header are matched by their columns' names, and all others by position."""

    def __init__(self, request: Request, usual_separator: str) -> None:
        self._options = options = request.options
        self._is_flat = options.flag("flatten")
        self._mode = mode_of(options)
        self._encoding = text.encoding_of(options)
        self._converter = Converter(options)
        self._is_declared = request.schema is not None
        self._files = text.text_files(request)
        self._time_zone = request.time_zone
        self._copies: dict[int, str] = {}
        options.flag("multiLine")  # a line break between quotes always belongs to the value
        if options.get("lineSep", "\n") not in ("\n", "\r\n", "\r"):
            raise options.wrong("lineSep", "a line break")
        self._layouts: list[Layout] = []
        infers = request.schema is None and options.flag("inferSchema", self._is_flat)
        samples: dict[str, list[str]] = {}
        for file in self._files:
            with naming(file.path, AnalysisException):
                layout, rows = layout_of(file, request, usual_separator)
                if self._is_padded(layout):
                    check_quotes(file, self._encoding, layout)
                if (infers and options.flag("header", self._is_flat)) or units_and_totals.OPTION in options:
                    notes = units_and_totals.notes_in(file, layout, rows, options)
                    layout = layout._replace(dropped=layout.dropped.union(*(note.lines for note in notes)))
                    rows = [row for row in rows if all(row != note.row for note in notes)] if notes else rows
            self._layouts.append(layout)
            for position, name in enumerate(layout.names if request.schema is None else request.schema.names):
                if not samples.get(name.lower()):
                    values = (row[position] for row in rows if position < len(row) and row[position].strip())
                    samples[name.lower()] = list(itertools.islice(values, _SAMPLES))
        self._partitions = partition_columns(self._files)
        if request.schema is not None:
            check_declared(request.schema)
            own = [each for each in request.schema if each.name.lower() not in map(str.lower, self._partitions)]
            self._names = [each.name for each in own]
            if options.flag("header") and not options.flag("enforceSchema", True):
                self._check_headers()
        else:
            texts = ([types.StructField(name, types.StringType()) for name in each.names] for each in self._layouts)
            self._names = merged(texts).names
        if not self._names:
            raise AnalysisException(f"There are no rows in {', '.join(request.paths)}, so it needs a schema.")
        self.splits = range(len(self._files))
        self._samples = [samples.get(name.lower(), []) for name in self._names]
        if request.schema is not None:
            self._columns = [Inferred(each.dataType) for each in own]
        else:
            self._columns = self._infer(request.scratch) if infers else [Inferred()] * len(self._names)
        self._shape, self._point = self._geometry_columns(infers) if self._is_flat else (None, None)
        self._tell_doubts()
        declared = {each.name.lower(): each.dataType for each in request.schema or ()}
        taken = set(map(str.lower, self._names))
        self._partitions = {name: each for name, each in self._partitions.items() if name.lower() not in taken}
        fields = [(name, column.data_type) for name, column in zip(self._names, self._columns)]
        fields += [(name, declared.get(name.lower(), data_type)) for name, (data_type, _) in self._partitions.items()]
        self.schema = types.StructType([types.StructField(*each) for each in fields])
        self._estimate_sizes()

    def _check_headers(self) -> None:
        for file, layout in zip(self._files, self._layouts):
            if layout.names and list(map(str.lower, layout.names)) != list(map(str.lower, self._names)):
                raise AnalysisException(f"The header of {file.path} is not the schema's: {', '.join(layout.names)}.")

    def _estimate_sizes(self) -> None:
        size = sum(file.size * (_GZIP_RATIO if file.path.endswith(".gz") else 1) for file in self._files)
        with naming(self._files[0].path, AnalysisException), text.open_utf8(self._files[0], self._encoding) as stream:
            start = stream.read(1 << 18)
        line = len(start) / (1 + start.count(b"\n"))
        texts = [each.name for each in self.schema if each.dataType == types.StringType()]
        self.rows = size / max(line, 1)
        self.widths = {name: line / len(texts) if name in texts else 8.0 for name in self.schema.names}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}

    def remove_copies(self, process: int) -> None:
        for copy in self._copies.values() if os.getpid() == process else ():  # a forked child leaves them to its parent
            shutil.rmtree(os.path.dirname(copy), ignore_errors=True)

    def _is_padded(self, layout: Layout) -> bool:
        return self._mode == "PERMISSIVE" or (layout.is_ragged and self._mode is None)

    def _readable(self, number: int, scratch: str) -> str:
        """The file, or a copy of it in UTF-8 with one kind of line ending, and no comments or dropped lines."""
        file, layout = self._files[number], self._layouts[number]
        needs_copy = layout.needs_copy or layout.dropped or is_misread_by_duckdb(file.path)
        if needs_copy and not os.path.exists(self._copies.get(number, "")):
            copy = os.path.join(tempfile.mkdtemp(dir=scratch), file.name.replace("\\", "_") + ".utf8")
            with (
                _removed_on_failure(os.path.dirname(copy)),
                naming(file.path, AnalysisException),
                closing(plain_lines(file, self._encoding, layout)) as lines,
                open(copy, "w", encoding="utf-8", newline="") as target,
            ):
                target.writelines(lines)
            self._copies[number] = copy
        return self._copies.get(number) or file.as_local()

    def _readable_size(self, number: int) -> int:
        return os.path.getsize(self._copies[number]) if number in self._copies else self._files[number].size

    def _group_sql(self, layout: Layout, numbers: Sequence[int], scratch: str) -> str:
        own = self._names if self._is_declared else layout.names
        dialect = layout.dialect
        paths = [self._readable(number, scratch) for number in numbers]
        stated = self._options.integer("maxCharsPerColumn", 0, -1, 1 << 30)
        longest = _USUAL_LINE + (_LONG_LINE if layout.is_wide or stated < 0 else 0) + max(stated, 0)
        if not any(path.endswith(".gz") for path in paths):
            longest = min(longest, _USUAL_LINE + max(map(self._readable_size, numbers)))
        settings = {
            "columns": "{" + ", ".join(f"f{position}: 'VARCHAR'" for position in range(len(own))) + "}",
            "delim": quote_text(dialect.separator),
            "quote": quote_text(dialect.quote),
            "escape": quote_text(dialect.escape if dialect.quote else ""),
            "comment": "''",
            "allow_quoted_nulls": len(own) > 1,  # in a single column, only quotes tell a NULL from a blank line
            "skip": layout.skipped,
            "max_line_size": longest,
            "buffer_size": 2 * longest,  # by default, a file under 8 MB gets one thread
            "null_padding": self._is_padded(layout),
            "parallel": not self._is_padded(layout),  # DuckDB cannot both pad and find line breaks in values otherwise
            "strict_mode": self._mode != "PERMISSIVE",
            "ignore_errors": self._mode == "DROPMALFORMED",
            **dict.fromkeys(("auto_detect", "header", "hive_partitioning"), False),
        }
        fields = {name.lower(): f"f{position}" for position, name in enumerate(own)}
        values = [
            self._cleaned(fields.get(name.lower(), "NULL::VARCHAR"), layout, len(own) == 1) for name in self._names
        ]
        listed = ", ".join(f"{value} AS v{position}" for position, value in enumerate(values))
        # A spreadsheet saves its empty rows as separators alone, and Spark passes over a line of blanks.
        others = "".join(f", {each}" for each in list(fields.values())[1:])
        where = f"coalesce(nullif(trim(f0), ''){others}) IS NOT NULL" if self._is_flat else "true"
        if len(own) == 1:
            where += " AND f0 IS NOT NULL"
        elif self._is_padded(layout):
            where += f" AND (f0 IS NULL OR coalesce(nullif(trim(f0), ''){others}) IS NOT NULL)"
        files = ", ".join(quote_text(escape(path)) for path in paths)
        reader = f"read_csv([{files}], {', '.join(f'{key} = {value}' for key, value in settings.items())})"
        return f"SELECT {listed}, {list(numbers)}[file_index::BIGINT + 1] AS file FROM {reader} WHERE {where}"

    def _cleaned(self, value: str, layout: Layout, may_be_empty: bool) -> str:
        for option, function in (("ignoreLeadingWhiteSpace", "ltrim"), ("ignoreTrailingWhiteSpace", "rtrim")):
            if self._options.flag(option, function == "ltrim" and self._is_flat and layout.is_spaced):
                value, may_be_empty = f"{function}({value}, ' \t')", True
        value = f"nullif({value}, '')" if may_be_empty else value
        return f"nullif({value}, {quote_text(null)})" if (null := self._options.get("nullValue")) else value

    def _texts_sql(self, numbers: Sequence[int], scratch: str) -> str:
        """The columns v0, v1 and so on as text, and each row's file."""
        groups: dict[Layout, list[int]] = {}
        for number in numbers:
            if self._layouts[number].names:
                groups.setdefault(self._layouts[number], []).append(number)
        nothing = "".join(f"NULL::VARCHAR AS v{position}, " for position in range(len(self._names)))
        selects = [self._group_sql(*each, scratch) for each in groups.items()]
        return f"({' UNION ALL '.join(selects) or f'SELECT {nothing}0 AS file WHERE false'})"

    def _infer(self, scratch: str) -> list[Inferred]:
        separator = max((layout.dialect.separator for layout in self._layouts), key=lambda each: each != ",")
        found = self._converter.infer(
            self._samples, separator, lambda flags_sql: self._seen_in_all_rows(flags_sql, scratch)
        )
        # A separator at the end of each line makes a column with neither a name nor values.
        while self._is_flat and len(found) > 1 and not found[-1] and self._names[-1] == f"_c{len(found) - 1}":
            del found[-1], self._names[-1], self._samples[-1]
        return [each or Inferred() for each in found]

    def _geometry_columns(self, infers: bool) -> tuple[int | None, Coordinates | None]:
        """The first column of WKT or the like, or else two of coordinates, whose types may change to suit."""
        for position, (column, samples) in enumerate(zip(self._columns, self._samples)):
            values = [each for each in samples if not re.fullmatch(MISSING, each.strip())]
            if column.data_type == types.StringType() and values and reader_of(values[0]):
                self._samples[position], self._columns[position] = values, column._replace(has_marks=True)
                return position, None
        for point in coordinates_in(self._names):
            pair = (point.x, point.y)
            if point.are_degrees and infers and all(map(self._may_be_degrees, pair)):
                for position in pair:
                    if self._columns[position].doubt or self._columns[position].data_type == types.StringType():
                        self._columns[position] = self._converter.degrees(f"v{position}")
            if not (odd := [at for at in pair if not isinstance(self._columns[at].data_type, types.NumericType)]):
                return None, point
            if self._samples[odd[0]]:
                warn(
                    f"The rows have no geometry, because the column {self._names[odd[0]]} holds something other than "
                    "plain numbers. If that is a mark for missing values, name it with the option nullValue."
                )
        return None, None

    def _may_be_degrees(self, position: int) -> bool:
        samples = self._samples[position]
        is_numeric = isinstance(self._columns[position].data_type, types.NumericType)
        return is_numeric or not samples or any(map(NUMBER.fullmatch, samples))

    def _tell_doubts(self) -> None:
        for name, samples, column in zip(self._names, self._samples, self._columns):
            if column.doubt:
                is_text = column.data_type == types.StringType()
                plain = r"-?\d+(\.\d+)?" if is_text else r"-?\d+"
                odd = (each for each in map(str.strip, samples) if not re.fullmatch(plain, each))
                shown = f", with values such as {shorten(example, 40)}," if (example := next(odd, "")) else ""
                message = f"The column {name} of {self._files[0].path}{shown} {column.doubt}."
                if not is_text:
                    raise AnalysisException(message)
                warn(message)

    def _seen_in_all_rows(self, flags_sql: list[str], scratch: str) -> list[Seen]:
        """The union, over all rows, of the flags that each expression gives."""
        listed = ", ".join(f"bit_or({each})" for each in flags_sql)
        sql = f"SELECT {listed}, count(*) FROM {self._texts_sql(self.splits, scratch)}"
        try:
            with _parser(os.cpu_count() or 1) as cursor:
                try:
                    *seen, _ = Job(lambda: cursor.execute(sql).fetchall()[0]).result()
                finally:
                    cursor.interrupt()  # after Ctrl-C
        except ShortRow as error:
            if not self._pad(error.path):
                raise
            return self._seen_in_all_rows(flags_sql, scratch)
        return [Seen(each or 0) for each in seen]

    def _pad(self, path: str) -> bool:
        """Allow short rows in a file whose first rows had none, unless it ends in the middle of a line."""
        numbers = [number for number, file in enumerate(self._files) if file.path == path]
        if self._mode or not numbers or self._layouts[numbers[0]].is_ragged:
            return False
        file = self._files[numbers[0]]
        with naming(path, AnalysisException):
            if file.read(file.size - 1, 1) not in b"\r\n":
                return False
            check_quotes(file, self._encoding, self._layouts[numbers[0]])
        for number in numbers:
            self._layouts[number] = self._layouts[number]._replace(is_ragged=True)
        return True

    def _converted_sql(self, position: int, data_type: types.DataType) -> tuple[str, str]:
        """A column's value, which is NULL if the text does not fit, and what is then wrong with the text."""
        value = self._columns[position].sql or self._converter.attempt(f"v{position}", data_type)
        if not (self._point and self._point.are_degrees and position in (self._point.x, self._point.y)):
            return value, f"is not {data_type.simpleString()}. Change the schema or the format of dates"
        if position == self._point.x:
            limit = _MOST_LONGITUDE
            cause = f"is not a longitude in degrees, from -180 to {_MOST_LONGITUDE}"
        else:
            limit = _MOST_LATITUDE
            cause = f"is not a latitude, from -{_MOST_LATITUDE} to {_MOST_LATITUDE}"
            cause += f". The columns {self._names[self._point.x]} and {self._names[position]} may be swapped"
        return f"CASE WHEN abs({value}) <= {limit} OR isnan({value}) THEN {value} END", cause

    def _failure_sql(self, text: str, column: str, cause: str) -> str:
        paths = ", ".join(quote_text(file.path) for file in self._files)
        rest = quote_text(f" in the column {column} {cause}. {REMEDY}.")
        message = f"'Cannot read ' || [{paths}][file + 1] || ': ' || left({text}, 80) || {rest}"
        return f"error('{FAILURE_MARK}' || hex({message}))"

    def sql(self, splits: Sequence[int], scratch: str) -> str:
        """A split is the number of a file."""
        values, tests = [], ["true"]
        for position, (field, column) in enumerate(zip(self.schema, self._columns)):
            value = given = f"v{position}"
            is_given = f"NOT {matches(given, MISSING)}" if column.has_marks else f"{given} IS NOT NULL"
            if field.dataType != types.StringType():
                value, cause = self._converted_sql(position, field.dataType)
                if self._mode == "DROPMALFORMED":
                    tests.append(f"({value} IS NOT NULL OR ({is_given}) IS NOT TRUE)")
                elif self._mode != "PERMISSIVE":
                    failure = self._failure_sql(given, field.name, cause)
                    value = f"coalesce({value}, CASE WHEN {is_given} THEN {failure} END)"
            elif column.has_marks:
                value = f"CASE WHEN {is_given} THEN {given} END"
            elif self._options.flag(formulas.OPTION, True):
                is_escaped = f"starts_with({given}, '''') AND regexp_matches({given}, {quote_text(formulas.ESCAPED)})"
                value = f"CASE WHEN {is_escaped} THEN {given}[2:] ELSE {given} END"
            values.append(value)
        for field, (_, own) in zip(self.schema.fields[len(values) :], self._partitions.values()):
            listed = ", ".join("NULL" if each is None else quote_text(str(each)) for each in own)
            values.append(f"CAST([{listed}] AS {type_sql(field.dataType)}[])[file + 1]")
        listed = ", ".join(f"{value} AS {quote_name(name)}" for value, name in zip(values, self.schema.names))
        return f"(SELECT {listed} FROM {self._texts_sql(splits, scratch)} WHERE {' AND '.join(tests)})"

    def batches(self, split: Any, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        listed = ", ".join(map(quote_name, columns)) or "NULL"
        with scratch_folder() as scratch, _parser(1, self._time_zone) as cursor:
            for batch in cursor.sql(f"SELECT {listed} FROM {self.sql([split], scratch)}").to_arrow_reader(1 << 16):
                yield self.conformed(batch.columns, columns, len(batch))

    def projection(self) -> Projection | None:
        """With `flatten`, the rows get a geometry if their columns describe one."""
        names = self.schema.names
        values, condition = list(map(quoted, names)), None
        if self._point:
            point = point_sql(values[self._point.x], values[self._point.y], self._point.are_degrees)
            values.append(f"{point} AS {quoted(unique_names([*names, 'geometry'])[-1])}")
        elif self._shape is not None:
            column = values[self._shape]
            geometry = f"{'try_' if self._mode in LENIENT else ''}{reader_of(self._samples[self._shape][0])}({column})"
            values[self._shape] = f"{geometry} AS {column}"
            if self._mode == "DROPMALFORMED":
                condition = f"{column} IS NULL OR {geometry} IS NOT NULL"
        else:
            return None
        return Projection(values, condition)


@contextmanager
def _parser(threads: int, time_zone: str | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    with csv_errors(), text.parser(threads, time_zone=time_zone) as cursor:
        yield cursor
