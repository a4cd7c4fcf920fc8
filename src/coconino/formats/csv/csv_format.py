"""CSV and TSV, with Spark's options."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from coconino.config.options import Options
from coconino.formats.base import Request
from coconino.formats.csv import formulas
from coconino.formats.text_format import TextFormat

if TYPE_CHECKING:
    from coconino.formats.scan import Scan
    from coconino.formats.writing.contents import Contents
    from coconino.formats.writing.job import WriteJob
    from coconino.formats.writing.parts import Rows
    from coconino.formats.writing.statistics import Findings
    from coconino.storage.files import File


class Csv(TextFormat):
    name = "csv"
    extensions: ClassVar[tuple[str, ...]] = (".csv",)
    syntax = "delimited"
    separator: ClassVar[str] = ","  # unless an option or the file itself shows another
    read_options = (
        *TextFormat.read_options,
        *("header", "inferSchema", "sep", "delimiter", "quote", "escape", "comment", "multiLine", "skipRows"),
        *("nullValue", "ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace", "dateFormat", "timestampFormat"),
        *("timestampNTZFormat", "preferDate", "maxColumns", "maxCharsPerColumn", "enforceSchema", "lineSep"),
        *("nanValue", "positiveInf", "negativeInf", "decimalMark", "dropUnitsAndTotals", formulas.OPTION),
    )
    write_options = (
        *("header", "sep", "delimiter", "quote", "escape", "quoteAll", "nullValue", "lineSep", formulas.OPTION),
        *TextFormat.write_options,
    )

    def scan(self, request: Request) -> Scan:
        from coconino.formats.csv.reader import CsvScan

        return CsvScan(request, self.separator)

    def check(self, job: WriteJob) -> None:
        from coconino.formats.csv import writer

        super().check(job)
        writer.check(job, self.separator)

    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        from coconino.formats.csv import writer

        return writer.write(job, path, rows, self.separator)

    def contents(self, file: File, options: Options, names: Collection[str]) -> Contents:
        from coconino.formats.csv import writer

        return writer.contents(file, options, names, self.separator)


class Tsv(Csv):
    name = "tsv"
    extensions = (".tsv", ".tab")
    separator = "\t"
