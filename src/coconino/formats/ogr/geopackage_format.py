"""GeoPackage: an SQLite database with a table for each layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from coconino.formats.base import Request
from coconino.formats.ogr.gdal_format import GdalFormat

if TYPE_CHECKING:
    from coconino.formats.ogr.writer import LayerWriter
    from coconino.formats.scan import Scan
    from coconino.formats.writing.job import WriteJob
    from coconino.storage.targets import Target


class GeoPackage(GdalFormat):
    name = "geopackage"
    aliases = ("gpkg",)
    extensions = (".gpkg",)
    driver = "GPKG"
    title = "a GeoPackage"
    magic = b"SQLite format 3"
    appends_layers = True
    read_options = ("tableName", "showMetadata", "mode")
    write_options = ("tableName", "spatialIndex")

    def companions(self, name: str) -> list[str]:
        """SQLite's journals. It would apply an old one to a new file."""
        return [name + ending for ending in ("-wal", "-shm", "-journal")]

    def scan(self, request: Request) -> Scan:
        from coconino.formats.ogr import geopackage_reader

        return geopackage_reader.scan(self, request)

    def check(self, job: WriteJob) -> None:
        job.options.flag("spatialIndex")
        super().check(job)

    def start_from(self, job: WriteJob, target: Target) -> WriteJob:
        from coconino.formats.ogr import geopackage_writer

        return geopackage_writer.start_from(job, target)

    def layer_writer(self, job: WriteJob) -> LayerWriter:
        from coconino.formats.ogr.geopackage_writer import GeoPackageWriter

        return GeoPackageWriter(self, job)
