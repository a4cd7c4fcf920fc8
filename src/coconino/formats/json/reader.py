"""JSON as Spark reads it: one pass finds the records and their types, and each query parses what it needs."""

import functools
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from coconino import types
from coconino.errors import AnalysisException
from coconino.formats import text
from coconino.formats.bad_records import DROPMALFORMED, LENIENT, REMEDY, BadRecords, mode_of
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, Columns, FileScan, naming, unique_names
from coconino.formats.json import inference
from coconino.formats.json.inference import Shape, shape_of, widened
from coconino.formats.json.records import JsonLayout, Piece, bad_line, layouts, texts
from coconino.native.arrow import to_numpy
from coconino.native.threads import for_each
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_name, quote_text
from coconino.storage.files import File

BAD_RECORD = "Bad record: "  # starts an error that a step raises, for which the layout is not to blame
_IS_RECORD = "(json_valid(text) AND text[1] IN ('{', '['))"
_ELEMENTS = "unnest(CASE WHEN text[1] = '[' THEN json_extract_string(text, '$[*]') ELSE [text] END)"


@dataclass
class Summary:
    """What a pass over a file, or over a piece of it, has found."""

    shape: Shape = None
    rows: int = 0
    crs: set[str] = field(default_factory=set)
    pieces: list[Piece] = field(default_factory=list)


def records_sql(steps: Sequence[str]) -> str:
    start = "(SELECT text FROM texts WHERE text <> '')"
    return functools.reduce(
        lambda rows, step: f"(FROM (SELECT {step} AS text FROM {rows}) WHERE text <> '')", steps, start
    )


def query(cursor: duckdb.DuckDBPyConnection, records: pa.Array, sql: str) -> duckdb.DuckDBPyRelation:
    cursor.register("texts", pa.RecordBatch.from_arrays([records], ["text"]).__arrow_c_stream__())
    return cursor.sql(sql)


class JsonScan(FileScan):
    failures = (duckdb.Error, RecursionError)
    has_geometry = finds_features = False

    def __init__(self, request: Request) -> None:
        options, files = request.options, text.text_files(request)
        options.flag("multiLine")  # the layout is found from the file itself
        self._encoding = text.encoding_of(options)
        self._mode = mode_of(options)
        self._corrupt = options.get("columnNameOfCorruptRecord", "_corrupt_record")
        self._is_lenient = self._mode in LENIENT
        self._time_zone = request.time_zone
        self._is_declared = request.schema is not None
        self.drops_rows = self._mode == DROPMALFORMED
        summaries: dict[str, Summary] = {}

        def summarise(file: File) -> None:
            with naming(file.path, AnalysisException, *self.failures):
                summaries[file.path] = found = self._summarise_file(file)
                cause = request.schema and inference.misfit(found.shape, request.schema, "")
                if cause and not self._is_lenient and not self.finds_features:
                    raise BadFile(f"{cause}. Change the schema. {REMEDY}")
                self.check(file.path, found)

        for_each(summarise, files, os.cpu_count() or 1)
        shape: Shape = functools.reduce(widened, (summaries[file.path].shape for file in files), {})
        self._renames = _renames(shape)
        data_type = inference.inferred(
            inference.renamed(shape, self._renames), self.has_geometry, options.flag("primitivesAsString")
        )
        record = data_type if isinstance(data_type, types.StructType) else types.StructType()
        self._columns = self.column_paths(record, inference.renamed(shape, self._renames))
        if request.schema is not None and not self.finds_features:
            self._columns = {each.name: ((each.name,), each.dataType) for each in request.schema}
            self._columns = {name: each for name, each in self._columns.items() if name in shape}
        elif not self._columns or not any(each.pieces for each in summaries.values()):
            raise AnalysisException(f"There are no records with columns in {', '.join(request.paths)}. Give a schema.")
        stored = types.StructType(
            [types.StructField(name, data_type) for name, (_, data_type) in self._columns.items()]
        )
        super().__init__(files, [summaries[file.path].pieces for file in files], stored, request.schema)
        self._columns = {name.lower(): each for name, each in self._columns.items()}
        self.rows = sum(summaries[file.path].rows for file in files)
        self.is_measured = True
        width = self.total_bytes / max(self.rows, 1) / 2
        self.widths = {each.name: 16.0 if isinstance(each.dataType, _NARROW) else width for each in self.schema}

    def check(self, path: str, found: Summary) -> None:
        """Refuse a file, given its summary. A subclass overrides this."""

    def column_paths(self, record: types.StructType, shape: Shape) -> dict[str, tuple[tuple[str, ...], types.DataType]]:
        """Each column's path in a record, and its type."""
        return {each.name: ((each.name,), each.dataType) for each in record}

    def next_step(self, shapes: list[Shape], steps: Sequence[str]) -> str | None:
        """What must yet be done to texts of these shapes to make them records."""
        return _ELEMENTS if _ELEMENTS not in steps and any(isinstance(each, list) for each in shapes) else None

    def crs_sql(self, shapes: list[Shape]) -> str | None:
        """The `crs` members in a text, if these shapes have any."""
        return None

    def finished(self, path: str, values: pa.Array, data_type: types.DataType, bad: BadRecords) -> pa.Array:
        return values

    def _summarise_file(self, file: File) -> Summary:
        lines: JsonLayout | None = None
        for layout in layouts(file, self._encoding, self.finds_features):
            try:
                return self._summarise_layout(file, layout)
            except (BadFile, duckdb.InvalidInputException) as error:
                if BAD_RECORD in str(error):
                    raise BadFile(str(error).partition(BAD_RECORD)[2].splitlines()[0]) from None
                failure, lines = error, layout if layout.is_lines else lines
                if str(error) in (text.NOT_UTF8, text.HAS_NUL):
                    raise
        if lines is None:
            raise failure
        if not self._is_lenient:
            raise bad_line(file, self._encoding)
        otherwise = f"json_object({quote_text(self._corrupt)}, text)::VARCHAR" if self._mode == "PERMISSIVE" else "''"
        steps = (f"CASE WHEN {_IS_RECORD} THEN text ELSE {otherwise} END",)
        return self._summarise_layout(file, JsonLayout([piece._replace(steps=steps) for piece in lines.pieces]))

    def _summarise_layout(self, file: File, layout: JsonLayout) -> Summary:
        found: dict[Piece, Summary] = {}
        threads = os.cpu_count() or 1
        for_each(lambda piece: found.update({piece: self._summarise_piece(file, piece)}), layout.pieces, threads)
        whole = Summary()
        if layout.outer and (sql := self.crs_sql([layout.outer])):
            with text.parser() as cursor:
                whole.crs |= set(
                    cursor.execute(f"SELECT {sql} FROM (SELECT ? AS text)", [json.dumps(layout.outer)]).fetchall()[0][0]
                )
        for own in map(found.__getitem__, layout.pieces):
            whole.pieces += [piece._replace(first=whole.rows) for piece in own.pieces]
            whole.shape, whole.rows = widened(whole.shape, own.shape), whole.rows + own.rows
            whole.crs |= own.crs
        return whole

    def _summarise_piece(self, file: File, piece: Piece) -> Summary:
        """Summarise a piece, starting again whenever its texts turn out to need another step."""
        found = Summary(pieces=[piece])
        with text.parser() as cursor:
            for records in texts(file, self._encoding, piece):
                rows = records_sql(piece.steps)
                # In the order of first appearance, so that members keep the file's order.
                numbered = f"SELECT json_structure(text) AS structure, row_number() OVER () AS ordinal FROM {rows}"
                sql = f"SELECT structure, count(*) FROM ({numbered}) GROUP BY structure ORDER BY min(ordinal)"
                counted = query(cursor, records, sql).fetchall()
                shapes = [shape_of(json.loads(structure)) for structure, _ in counted]
                if names := self.crs_sql(shapes):
                    listed = query(cursor, records, f"SELECT DISTINCT unnest({names}) FROM {rows}").fetchall()
                    found.crs |= {name for (name,) in listed}
                if step := self.next_step(shapes, piece.steps):
                    again = self._summarise_piece(file, piece._replace(steps=(*piece.steps, step)))
                    again.crs |= found.crs
                    return again
                if not all(isinstance(each, dict) for each in shapes):
                    raise BadFile("its records are not all JSON objects")
                found.shape = functools.reduce(widened, shapes, found.shape)
                found.rows += sum(count for _, count in counted)
        return found

    def _select(self, columns: Sequence[str], steps: Sequence[str]) -> str:
        if not columns:
            return f"SELECT NULL FROM {records_sql(steps)}"
        record = _record_type([self._columns[name] for name in columns])
        value = "text"
        for name, new in self._renames.items():  # in valid JSON, only a member's name can match
            spellings = "|".join(
                re.sub(r"([!-/:-@[-`{-~])", r"\\\1", json.dumps(name, ensure_ascii=each)) for each in (True, False)
            )
            replacement = json.dumps(new).replace("\\", "\\\\")
            pattern, replacement = quote_text(rf"([{{,]\s*)(?:{spellings})\s*:"), quote_text(rf"\1{replacement}:")
            value = f"regexp_replace({value}, {pattern}, {replacement}, 'g')"
        structure = quote_text(json.dumps(inference.structure_for(inference.with_leaves(record, True))))
        loose = f"from_json({value}, {structure})"
        exact = inference.with_leaves(record, False)
        paths = [self._columns[name][0] for name in columns]
        values = [".".join(map(quote_name, ("record", *path))) for path in paths]
        if not (self._is_lenient and self._is_declared):
            parsed = f"SELECT CAST({loose} AS {type_sql(exact)}) AS record FROM {records_sql(steps)}"
            return f"SELECT {', '.join(values)} FROM ({parsed})"
        fitted = inference.fitted_sql("loose", exact)
        parsed = (
            f"SELECT {fitted} AS record, loose, text FROM (SELECT {loose} AS loose, text FROM {records_sql(steps)})"
        )
        tests = ["true"]
        for path, value in zip(paths, values) if self.drops_rows else ():
            pointer = quote_text("".join("/" + each.replace("~", "~0").replace("/", "~1") for each in path))
            tests.append(f"({value} IS NOT NULL OR coalesce(json_type(text, {pointer}), 'NULL') = 'NULL')")
        return f"SELECT {', '.join(values)} FROM ({parsed}) WHERE {' AND '.join(tests)}"

    def read(self, file: File, part: Piece, columns: Sequence[str]) -> Iterator[Columns]:
        columns = [name for name in columns if name in self._columns]
        sql, count = self._select(columns, part.steps), part.first
        with text.parser(time_zone=self._time_zone) as cursor:
            for records in texts(file, self._encoding, part):
                try:
                    table = query(cursor, records, sql).to_arrow_table()
                except duckdb.ConversionException as error:
                    raise BadFile(
                        f"{str(error).splitlines()[0].partition(': ')[2]}. Give a schema in which it fits"
                    ) from None
                for batch in table.to_batches():
                    if not self._is_declared and any(map(_has_huge_double, batch.columns)):
                        _refuse_huge_integer(records)
                    bad = BadRecords(self._mode, len(batch), functools.partial(self.record_name, count))
                    pairs = zip(columns, batch.columns)
                    yield bad.kept_columns(
                        {name: self.finished(file.path, each, self._columns[name][1], bad) for name, each in pairs}
                    )
                    count += len(batch)

    def record_name(self, before: int, row: int) -> str:
        return f"{'feature' if self.finds_features else 'record'} {before + row + 1}"


def _has_huge_double(values: pa.Array) -> bool:
    if pa.types.is_struct(values.type):
        return any(map(_has_huge_double, values.flatten()))
    if pa.types.is_large_list(values.type):
        return _has_huge_double(values.flatten())
    return values.type == pa.float64() and bool((np.abs(to_numpy(values, np.float64)) >= 2.0**63).any())


def _refuse_huge_integer(records: pa.Array) -> None:
    """Refuse an integer that has lost digits.

    DuckDB takes an integer of over 64 bits for a double, which has too few digits for an identifier.
    """
    for record in filter(re.compile(r"[^.\d]\d{19}").search, records.to_pylist()):
        for token in re.finditer(r'"(?:[^"\\]|\\.)*"|[-+.\deE]+', record):
            if re.fullmatch(r"-?\d{19,38}", digits := token[0]):
                number = int(digits)
                if abs(number) >= 1 << 63 and number not in (int(float(number)), int(Decimal(repr(float(number))))):
                    raise BadFile(f"{digits} has too many digits for a double. Give a schema with decimal(38, 0)")


_NARROW = (types.NumericType, types.BooleanType, types.StringType)


def _renames(shape: Shape) -> dict[str, str]:
    """New names for members that SQL could not tell from others, such as `Name` beside `name`."""
    groups = list(inference.member_names(shape))
    clashing = [name for names in groups for name, new in zip(names, unique_names(names)) if name != new]
    used = {name.lower() for names in groups for name in names}
    renames = {}
    for name in dict.fromkeys(clashing):
        renames[name] = next(
            new for number in range(1, len(used) + 2) if (new := f"{name}_{number}").lower() not in used
        )
        used.add(renames[name].lower())
    return renames


def _record_type(columns: Sequence[tuple[tuple[str, ...], types.DataType]]) -> types.StructType:
    members: dict[str, list[Any]] = {}
    for (first, *rest), data_type in columns:
        members.setdefault(first, []).append((tuple(rest), data_type))
    return types.StructType(
        [types.StructField(name, _record_type(own) if own[0][0] else own[0][1]) for name, own in members.items()]
    )
