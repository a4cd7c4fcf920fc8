"""JSON as Spark reads and writes it, and GeoJSON."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.base import Format, Request
from coconino.formats.text_format import TextFormat

if TYPE_CHECKING:
    from coconino.formats.scan import Scan
    from coconino.formats.writing.contents import Contents
    from coconino.formats.writing.job import WriteJob
    from coconino.formats.writing.parts import Rows
    from coconino.formats.writing.statistics import Findings
    from coconino.storage.files import File

_SNIFFED_BYTES = 1 << 16
_FEATURE = rb'"type"\s*:\s*"Feature(Collection)?"'


class _JsonSyntax(TextFormat):
    syntax = "json"
    part_extension = ".json"  # for GeoJSON too, as in Sedona
    read_options = (*TextFormat.read_options, "multiLine", "primitivesAsString", "columnNameOfCorruptRecord")
    write_options = ("ignoreNullFields", "multiLine", *TextFormat.write_options)

    def check(self, job: WriteJob) -> None:
        super().check(job)
        job.options.flag("ignoreNullFields")

    def contents(self, file: File, options: Options, names: Collection[str]) -> Contents:
        from coconino.formats.json import writer

        return writer.contents(file)


class Json(_JsonSyntax):
    name = "json"
    extensions = (".json", ".jsonl", ".ndjson")

    def for_file(self, file: File) -> Format:
        """JSON that has features is GeoJSON."""
        from coconino.formats.text import open_utf8

        try:
            with open_utf8(file, "utf-8") as text:
                return GeoJson() if re.search(_FEATURE, text.read(_SNIFFED_BYTES)) else self
        except OSError as error:
            raise AnalysisException(f"Cannot read {file.path}: {error}") from None

    def scan(self, request: Request) -> Scan:
        from coconino.formats.json.reader import JsonScan

        return JsonScan(request)

    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        from coconino.formats.json import writer

        return writer.write_objects(job, path, rows)


class GeoJson(_JsonSyntax):
    name = "geojson"
    aliases = ("geojsonseq",)
    extensions = (".geojson", ".geojsonl", ".geojsons", ".geojsonseq")
    needs_geometry = True
    allows_nested_geometry = True

    def scan(self, request: Request) -> Scan:
        from coconino.formats.json.geojson_reader import GeoJsonScan

        return GeoJsonScan(request)

    def check(self, job: WriteJob) -> None:
        super().check(job)
        self._is_collection(job)

    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        from coconino.formats.json import writer

        return writer.write_features(job, path, rows, self._is_collection(job))

    def _is_collection(self, job: WriteJob) -> bool:
        """Whether to write one FeatureCollection. By default a single file is one, unless it is named as lines."""
        line_extensions = (*self.extensions[1:], *Json.extensions[1:])
        name = job.file_name and job.file_name.lower().removesuffix(".gz")
        return job.options.flag("multiLine", name is not None and not name.endswith(line_extensions))
