"""Parquet, GeoParquet, and the table of GeoParquet's metadata."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from coconino.config.options import Options
from coconino.formats.base import Format, Request, WritableFormat
from coconino.storage.settings import STORAGE_OPTIONS

if TYPE_CHECKING:
    from coconino.formats.scan import Scan
    from coconino.formats.writing.contents import Contents
    from coconino.formats.writing.job import WriteJob
    from coconino.formats.writing.parts import Rows
    from coconino.formats.writing.statistics import Findings
    from coconino.storage.files import File
    from coconino.types import DataType


class _ParquetFiles(WritableFormat):
    """Both formats store geometry as GeoParquet. They differ in whether there has to be any."""

    part_extension = ".parquet"
    has_freely_named_parts = True
    read_options = ("mergeSchema", "mode", *STORAGE_OPTIONS)
    write_options = (
        *("compression", "rowGroupRows", "parquet.block.size", "geoparquet.version"),
        *("geoparquet.crs", "geoparquet.crs.*"),
        *("geoparquet.covering", "geoparquet.covering.mode", "geoparquet.covering.*"),
    )

    def scan(self, request: Request) -> Scan:
        from coconino.formats.parquet.dataset import Dataset
        from coconino.formats.parquet.scan import ParquetScan

        return ParquetScan(Dataset(request, self.needs_geometry))

    def check(self, job: WriteJob) -> None:
        from coconino.formats.parquet import writer

        writer.check(job)

    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        from coconino.formats.parquet import writer

        return writer.write(job, path, rows)

    def restate_crs(self, job: WriteJob, path: str, srids: Mapping[str, int]) -> None:
        from coconino.formats.parquet import writer

        writer.restate_crs(job, path, srids)

    def contents(self, file: File, options: Options, names: Collection[str]) -> Contents:
        from coconino.formats.parquet import contents

        return contents.contents(file)

    def binding_types(self, file: File) -> dict[str, DataType]:
        """Spark's reader, like most, takes the types of one file for all."""
        from coconino.formats.parquet import contents, files

        return contents.stored_types(files.Footer(file))


class Parquet(_ParquetFiles):
    name = "parquet"
    extensions = (".parquet", ".parq", ".pq")
    is_default = True
    implied_options: ClassVar[Mapping[str, Any]] = {"flatten": True}  # GeoParquet's geometry is then geometry

    def for_schema(self, schema: Any) -> WritableFormat:
        from coconino.formats.nested import spatial_fields

        has_geometry_column = any(len(field_path) == 1 for field_path, _ in spatial_fields(schema))
        return GeoParquet() if has_geometry_column else self


class GeoParquet(_ParquetFiles):
    name = "geoparquet"
    extensions = (".geoparquet",)
    needs_geometry = True


class GeoParquetMetadata(Format):
    name = "geoparquet.metadata"
    read_options = STORAGE_OPTIONS

    def scan(self, request: Request) -> Scan:
        from coconino.formats.parquet.files import read_footers
        from coconino.formats.parquet.metadata_table import MetadataScan

        return MetadataScan(read_footers(request))
