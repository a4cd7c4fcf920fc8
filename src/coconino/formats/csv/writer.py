"""CSV as RFC 4180 has it, with geometries as WKT."""

from collections.abc import Collection

import pyarrow as pa

from coconino.config.options import Options
from coconino.formats.csv import formulas
from coconino.formats.csv.dialect import Dialect, ParseError
from coconino.formats.text import first_lines
from coconino.formats.writing.contents import Contents
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, TextGeometries
from coconino.formats.writing.text import copy, is_string, text_sql
from coconino.sql.duckdb_text import quote_name, quote_text
from coconino.storage.files import File

_LINE_ENDS = {"\n": r"\n", "\r\n": r"\r\n", "\r": r"\r"}


def _dialect(job: WriteJob, usual_separator: str) -> dict[str, str]:
    options = job.options
    key = "sep" if "sep" in options else "delimiter"
    separator = options.get(key, usual_separator).replace(r"\t", "\t")
    quote = options.get("quote", '"')
    if not 0 < len(separator.encode()) <= 4 or set(separator) & {"\n", "\r", "\0", quote}:
        raise options.wrong(key if key in options else "quote", "one to four bytes that differ from the quote")
    for name in ("quote", "escape"):
        if len(options.get(name, quote).encode()) != 1:
            raise options.wrong(name, "one ASCII character")
    if options.get("lineSep", "\n") not in _LINE_ENDS:
        raise options.wrong("lineSep", r"\n, \r\n or \r")
    texts = {
        "DELIMITER": separator,
        "QUOTE": quote,
        "ESCAPE": options.get("escape", quote),
        "NULLSTR": options.get("nullValue", ""),
        "NEW_LINE": _LINE_ENDS[options.get("lineSep", "\n")],
    }
    settings = {name: quote_text(text) for name, text in texts.items()}
    settings["HEADER"] = str(options.flag("header", job.file_name is not None))
    return settings | ({"FORCE_QUOTE": "*"} if options.flag("quoteAll") else {})


def check(job: WriteJob, usual_separator: str) -> None:
    _dialect(job, usual_separator)
    job.options.flag(formulas.OPTION)


def write(job: WriteJob, path: str, rows: Rows, usual_separator: str) -> Findings:
    texts = TextGeometries(job.geometry_paths)
    escapes = job.options.flag(formulas.OPTION, True)

    def columns_of(batch: pa.RecordBatch) -> list[pa.Array]:
        return [texts.converted(name, batch[name]) for name in job.stored]

    def cell(position: int, field: pa.Field) -> str:
        text = text_sql(f"c{position}", texts.converted(field.name, pa.nulls(0, field.type)).type)
        if escapes and is_string(field.type):
            # The comparison is quick, and spares most values the pattern.
            is_formula = f"{text} < 'A' AND regexp_matches({text}, {quote_text(formulas.UNESCAPED)})"
            text = f"CASE WHEN {is_formula} THEN '''' || {text} ELSE {text} END"
        if len(rows.schema) == 1 and not job.options.get("nullValue"):
            text = f"coalesce({text}, '')"  # readers pass over a blank line
        name = formulas.escaped(field.name) if escapes else field.name
        return f"{text} AS {quote_name(name)}"

    cells = ", ".join(cell(position, field) for position, field in enumerate(rows.schema))
    copy(job, path, rows, columns_of, cells, _dialect(job, usual_separator))
    return texts.findings


def contents(file: File, options: Options, names: Collection[str], usual_separator: str) -> Contents:
    """The columns of a part file.

    Only the first row counts, since readers match the columns of CSV files by position.
    """
    separator = options.get("sep", options.get("delimiter", usual_separator)).replace(r"\t", "\t")
    dialect = Dialect(separator, options.get("quote") or '"', options.get("escape", ""), comment="")
    try:
        cells = next(dialect.rows(first_lines(file), strict=True))
    except (StopIteration, ParseError):  # no rows, or a cell too long to tell by
        return Contents({}, {})
    has_header = options.flag("header") or (cells and set(cells) <= set(names))
    layout = f"the header {', '.join(cells).lower()}" if has_header else f"{max(len(cells), 1)} columns and no header"
    return Contents({}, {}, layout)
