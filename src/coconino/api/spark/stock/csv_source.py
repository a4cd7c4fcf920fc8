"""Keep text exact, and safe for spreadsheets, where Spark's own CSV writer and reader do the work."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.sql import functions
from pyspark.sql.types import StringType, StructField, StructType

from coconino.api.reader import as_paths
from coconino.api.spark.stock.source import Load, TextSource
from coconino.config.options import Options
from coconino.errors import AnalysisException, CoconinoError
from coconino.formats.csv import formulas
from coconino.formats.csv.csv_format import Csv
from coconino.formats.csv.header import HeaderInDoubt
from coconino.formats.csv.layout import Layout, layout_of
from coconino.formats.file_scan import BadFile
from coconino.formats.registry import request
from coconino.formats.text import encoding_of, open_utf8
from coconino.sql.dialect.names import quoted
from coconino.storage.listing import list_files

# Spark's defaults trim text, and escape a quote with a backslash, at which other programs end the cell.
_EXACT_WRITING = {"escape": '"', "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
_LAYOUT_OPTIONS = ("sep", "delimiter", "quote", "escape", "encoding", "charset", "header", "comment")
_MOST_BYTES_SEARCHED = 1 << 30  # the driver reads them, in a second or two
_SPARKS_ID = re.compile(r"(?<=part-\d{5}-)(\w{8})-(\w{4})-(\w{4})-\w{4}-\w{12}")
_EXTRA = "_coconino_extra"
_HAS_EXTRA_FIELDS = "a row has more fields than the first"


class CsvSource(TextSource):
    name = "csv"

    def load(self, call: Load) -> Any:
        paths = call.paths or as_paths(call.options.get("path"))
        options = call.options
        layout = _first_layout(paths, options)
        if layout and layout.has_preamble:  # Spark's reader cannot pass over a title
            return None
        found = _reading_options(paths, layout, options)
        frame = call.run(**found)
        if call.is_strict and frame.columns and options.flag("enforceSchema", True):
            is_typed = call.schema is not None and any(each.dataType != StringType() for each in frame.schema)
            refusing = _refusing_misfits if is_typed else _refusing_extra_fields
            frame = refusing(frame, call.spark, call.paths, Options(options, found, {formulas.OPTION: False}))
        if options.flag(formulas.OPTION, True):
            frame = _replaced(frame, formulas.ESCAPED, "$1", (), formulas.unescaped)
        return frame

    def prepare_write(self, frame: Any, options: Options, partition_by: Sequence[str]) -> tuple[Any, Options]:
        if options.flag(formulas.OPTION, True):
            frame = _replaced(frame, formulas.UNESCAPED, "'$1", partition_by, formulas.escaped)
        return super().prepare_write(frame, Options(_EXACT_WRITING, options), partition_by)

    def finish_write(self, folder: Path, options: Options) -> None:
        if options["escape"] == '"':
            rename_parts(folder)


def _replaced(frame: Any, pattern: str, replacement: str, skipped: Sequence[str], rename: Callable[[str], str]) -> Any:
    """The rows with a regular expression replaced in all text, and with their columns renamed, but for the skipped."""
    values = []
    for field in frame.schema:
        value = functions.col(quoted(field.name))
        if field.dataType.typeName() == "string" and field.name.lower() not in map(str.lower, skipped):
            value = functions.regexp_replace(value, pattern, replacement)
        values.append(value.alias(field.name if field.name in skipped else rename(field.name)))
    return frame.select(values)


def rename_parts(folder: Path) -> None:
    """Give the parts names like those of our own writers, since Spark's names stand for Spark's way of quoting."""
    for path in list(folder.rglob("*part-*")):
        if path.is_file():
            path.rename(path.with_name(_SPARKS_ID.sub(r"\1\2\3", path.name)))


def _first_layout(paths: Sequence[str], options: Options) -> Layout | None:
    """The layout of the first file, if it is local. For another, Spark may know the path or will say what is wrong."""
    known = {name: options.get(name) for name in _LAYOUT_OPTIONS}
    try:
        first = list_files(paths)[0]
        if _SPARKS_ID.search(first.path):  # stock Spark wrote it, and reads it best
            return None
        return layout_of(first, request(Csv.name, paths, known), Csv.separator)[0]
    except HeaderInDoubt as error:
        raise AnalysisException(f"Cannot read {first.path}: {error}.") from None
    except (CoconinoError, BadFile, OSError):
        return None


def _has_open_quote(lines: bytes, quote: bytes) -> bool:
    """Whether one of these whole lines may end inside quotes."""
    if quote not in lines:
        return False
    octets = np.frombuffer(lines, np.uint8)
    quotes_before_ends = np.searchsorted(np.flatnonzero(octets == quote[0]), np.flatnonzero(octets == ord("\n")))
    return b"\\" + quote in lines or bool((quotes_before_ends % 2).any())


def _may_span_lines(paths: Sequence[str], options: Options) -> bool:
    """Whether a value in these files may hold a line break. Any may that are too large or remote to search."""
    quote = options.get("quote", '"').encode()
    try:
        files = list_files(paths)
        if len(quote) != 1 or sum(file.size for file in files) > _MOST_BYTES_SEARCHED:
            return bool(quote)
        for file in files:
            with open_utf8(file, encoding_of(options)) as text:
                while lines := text.read(1 << 22) + text.readline():
                    if _has_open_quote(lines, quote):
                        return True
    except (CoconinoError, OSError, UnicodeError):
        return bool(quote)  # Spark may know the path, or will say what is wrong
    return False


def _reading_options(paths: Sequence[str], layout: Layout | None, options: Options) -> dict[str, str]:
    """What Spark's reader must be told, or it would misread doubled quotes and split a row at a line break."""
    found = {}
    if layout and "escape" not in options:
        found["escape"] = layout.dialect.escape
    if layout and "sep" not in options and "delimiter" not in options:
        found["sep"] = layout.dialect.separator
    if "multiLine" not in options and _may_span_lines(paths, options):
        found["multiLine"] = "true"
    return found


def _refusal(cause: str, row: Any) -> Any:
    remedy = f": {cause}. Set the option mode to PERMISSIVE or DROPMALFORMED. It is: "
    return functions.raise_error(
        functions.concat(functions.lit("Cannot read "), "_metadata.file_path", functions.lit(remedy), row)
    )


def _refusing_misfits(frame: Any, spark: Any, paths: list[str], options: Options) -> Any:
    """The rows, with an error for a value that does not fit the schema.

    Spark makes a value that does not fit the schema NULL. It marks that row, as it does a short or a long one.
    """
    schema = StructType([*frame.schema, StructField(_EXTRA, StringType())])
    settings = Options(options, {"mode": "PERMISSIVE", "columnNameOfCorruptRecord": _EXTRA})
    marked = spark.read.options(**settings).load(paths or None, "csv", schema)
    line, width = marked[_EXTRA], len(frame.columns)
    of_a_line = dict(Options(options, dict.fromkeys(("header", "multiLine", "path"))))
    texts = functions.from_csv(line, ", ".join(f"c{position} string" for position in range(width + 1)), of_a_line)
    check = functions.when(line.isNull(), True)
    check = check.when(texts[f"c{width}"].isNotNull(), _refusal(_HAS_EXTRA_FIELDS, line))
    for position, each in enumerate(frame.schema):
        is_lost = marked[quoted(each.name)].isNull() & texts[f"c{position}"].isNotNull()
        check = check.when(is_lost, _refusal(f"in a row, {each.name} is not {each.dataType.simpleString()}", line))
    return marked.filter(check.otherwise(True)).drop(_EXTRA)


def _refusing_extra_fields(frame: Any, spark: Any, paths: list[str], options: Options) -> Any:
    """The rows, with an error for one that has too many fields.

    Spark drops a row's extra fields in silence, and FAILFAST refuses short rows too. So one more is read.
    """
    schema = StructType([*frame.schema, StructField(_EXTRA, StringType())])
    wider = spark.read.options(**options).load(paths or None, "csv", schema, mode="PERMISSIVE")
    row = functions.concat_ws(",", functions.col(quoted(frame.columns[0])), functions.lit("..."), _EXTRA)
    check = functions.when(wider[_EXTRA].isNull(), True).otherwise(_refusal(_HAS_EXTRA_FIELDS, row))
    return wider.filter(check).drop(_EXTRA)
