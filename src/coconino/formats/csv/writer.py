"""CSV as RFC 4180 has it, with geometries as WKT."""

import pyarrow as pa

from coconino.formats.csv import formulas
from coconino.formats.writing.job import Job
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, TextGeometries
from coconino.formats.writing.text import TEXT_OPTIONS, check_text, copy, is_string, text_sql
from coconino.sql.duckdb_text import quote_name, quote_text

OPTIONS = (
    *("header", "sep", "delimiter", "quote", "escape", "quoteAll", "nullValue", "lineSep"),
    formulas.OPTION,
    *TEXT_OPTIONS,
)
_LINE_ENDS = {"\n": r"\n", "\r\n": r"\r\n", "\r": r"\r"}


def _dialect(job: Job) -> dict[str, str]:
    options = job.options
    key = "sep" if "sep" in options else "delimiter"
    separator = options.get(key, "\t" if job.format == "tsv" else ",").replace(r"\t", "\t")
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


def check(job: Job) -> None:
    check_text(job)
    _dialect(job), job.options.flag(formulas.OPTION)


def write(job: Job, path: str, rows: Rows) -> Findings:
    texts, escapes = TextGeometries(job.places), job.options.flag(formulas.OPTION, True)

    def columns_of(batch: pa.RecordBatch) -> list[pa.Array]:
        return [texts.converted(name, batch[name]) for name in job.stored]

    def cell(place: int, field: pa.Field) -> str:
        text = text_sql(f"c{place}", texts.converted(field.name, pa.nulls(0, field.type)).type)
        if escapes and is_string(field.type):
            is_formula = (
                f"{text} < 'A' AND regexp_matches({text}, {quote_text(formulas.UNESCAPED)})"  # the first is quick
            )
            text = f"CASE WHEN {is_formula} THEN '''' || {text} ELSE {text} END"
        if len(rows.schema) == 1 and not job.options.get("nullValue"):
            text = f"coalesce({text}, '')"  # readers pass over a blank line
        name = formulas.escaped(field.name) if escapes else field.name
        return f"{text} AS {quote_name(name)}"

    copy(job, path, rows, columns_of, ", ".join(map(cell, range(len(rows.schema)), rows.schema)), _dialect(job))
    return texts.findings
