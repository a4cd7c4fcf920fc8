"""Shapefiles, loose or zipped."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from coconino.formats.base import Request
from coconino.formats.ogr.gdal_format import GdalFormat

if TYPE_CHECKING:
    from coconino.formats.ogr.writer import LayerWriter
    from coconino.formats.scan import Scan
    from coconino.formats.writing.job import WriteJob


class Shapefile(GdalFormat):
    name = "shapefile"
    aliases = ("shp", "esri shapefile")
    extensions = (".shp", ".zip", ".shz")
    driver = "ESRI Shapefile"
    title = "a shapefile"
    magic = (9994).to_bytes(4, "big")
    # The last four are never written, and would be stale beside a new file.
    companion_extensions = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj")
    # pyogrio decodes the fields' names, and any bytes will do in this encoding.
    open_options: ClassVar[Mapping[str, str]] = {"ENCODING": "ISO-8859-1"}
    layer_options: ClassVar[Mapping[str, str]] = {"2GB_LIMIT": "YES"}
    holds_timestamps = False
    holds_empty_geometries = False
    read_options = ("geometry.name", "key.name", "charset", "encoding", "tableName", "mode")

    def scan(self, request: Request) -> Scan:
        from coconino.formats.ogr import shapefile_reader

        return shapefile_reader.scan(self, request)

    def check(self, job: WriteJob) -> None:
        from coconino.formats.ogr import shapefile_writer

        shapefile_writer.check(job)

    def layer_writer(self, job: WriteJob) -> LayerWriter:
        from coconino.formats.ogr.shapefile_writer import ShapefileWriter

        return ShapefileWriter(self, job)
