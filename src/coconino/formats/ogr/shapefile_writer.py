"""Shapefiles, which hold less than any other format. What would be cut or dropped is refused."""

import os
import struct
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyproj.exceptions import CRSError

from coconino.errors import AnalysisException
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.ogr.writer import LayerWriter, first_where
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings, crs_of
from coconino.formats.writing.text import is_binary, is_string
from coconino.geometry.wkb import HAS_M, HAS_Z

_NAME_BYTES, _TEXT_BYTES, _COLUMNS = 10, 254, 255
_NUMBER_WIDTH, _NUMBER_DECIMALS = 24, 15  # as GDAL declares a double
_OTHER_FORMAT = "or write a GeoPackage or GeoParquet"
_SHAPES = {
    "Point": "POINT",
    "MultiPoint": "MULTIPOINT",
    "LineString": "ARC",
    "MultiLineString": "ARC",
    "Polygon": "POLYGON",
    "MultiPolygon": "POLYGON",
}


def _number_cells(values: pa.Array) -> pa.Array:
    """The shortest text that gives each double back. GDAL would round it to 15 decimal places."""
    texts = values.cast(pa.string())
    if pc.any(too_long := pc.greater(pc.binary_length(texts), _NUMBER_WIDTH)).as_py():  # such as -0.00000123...
        with_exponents = pa.array(map(repr, values.filter(too_long).to_pylist()), pa.string())
        texts = pc.replace_with_mask(texts, too_long, with_exponents)
    return pc.ascii_lpad(texts, _NUMBER_WIDTH)


class ShapefileWriter(LayerWriter):
    def __init__(self, format: GdalFormat, job: WriteJob) -> None:
        super().__init__(format, job)
        self._numbers: set[str] = set()  # the columns that GDAL writes as text, and that are then declared numbers

    def check_geometry(self, values: pa.Array) -> None:
        geometry_types = self.statistics.geometry_types
        if "GeometryCollection" in geometry_types or len(set(map(_SHAPES.get, geometry_types))) > 1:
            raise self.refusal(
                f"{' with '.join(geometry_types)}, as in {self.statistics.name}",
                f"Write each type apart, such as by partitionBy, convert with ST_Multi or ST_Dump, {_OTHER_FORMAT}.",
            )
        self.refuse_mixed_dimensions()

    def attribute(self, name: str, values: pa.Array) -> pa.Array:
        values = super().attribute(name, values)
        if is_binary(values.type):
            raise self.refusal(f"the binary column {name}", f"Convert it with hex, drop it, {_OTHER_FORMAT}.")
        if is_string(values.type):
            if found := first_where(values, pc.greater(pc.binary_length(values), _TEXT_BYTES)):
                what = f"text of more than {_TEXT_BYTES} bytes, such as {found} in {name}"
                raise self.refusal(what, f"Shorten it with substring, {_OTHER_FORMAT}.")
            if found := first_where(
                values, pc.or_(pc.equal(values, ""), pc.not_equal(pc.utf8_trim(values, " "), values))
            ):
                what = f"text that is empty or has a space at either end, such as {found} in {name}"
                raise self.refusal(what, f"Write nullif(trim({name}), ''), {_OTHER_FORMAT}.")
        elif values.type == pa.int64():
            if found := first_where(values, pc.or_(pc.greater_equal(values, 10**18), pc.less_equal(values, -(10**17)))):
                raise self.refusal(f"{found} in {name}: its whole numbers have 18 characters", "Cast it to string.")
        elif pa.types.is_floating(values.type):
            if found := first_where(values, pc.invert(pc.is_finite(values))):
                raise self.refusal(f"{found} in {name}", f"Make it NULL, cast the column to string, {_OTHER_FORMAT}.")
            self._numbers.add(name)
            return _number_cells(values.cast(pa.float64()))
        return values

    def field_metadata(self, given: pa.Field) -> dict[str, str] | None:
        return {"GDAL:OGR:width": str(_NUMBER_WIDTH)} if given.name in self._numbers else None

    def complete(self, path: str, srid: int) -> None:
        stem = path.removesuffix(".shp")
        attributes = [name for name in self.job.stored if name != self.statistics.name]
        with open(f"{stem}.dbf", "r+b") as table:
            for position in map(attributes.index, self._numbers):
                # The header has 32 bytes, and so has each field. These are its type, address, width and decimals.
                table.seek(32 + 32 * position + 11)
                table.write(struct.pack("<c4xBB", b"N", _NUMBER_WIDTH, _NUMBER_DECIMALS))
        # ESRI's WKT has no datum shift, and not every system of heights. GDAL and QGIS also read OGC's.
        crs = crs_of(self.statistics.name, srid, self.job.provider)
        if crs and (crs.is_bound or crs.is_compound) and not self.has_crs(path, srid):
            with suppress(CRSError):  # it has no such form, and is refused
                Path(f"{stem}.prj").write_text(crs.to_wkt("WKT1_GDAL"), "utf-8")

    def settings(self) -> dict[str, Any]:
        options = dict(self.format.layer_options)
        if self.statistics.words:
            flags = min(self.statistics.dimensions)
            dimensions = ("Z" if flags & HAS_Z else "") + ("M" if flags & HAS_M else "")
            options["SHPT"] = _SHAPES[self.statistics.geometry_types[0]] + dimensions
        return {"encoding": "UTF-8", "layer_options": options}

    def is_whole(self, path: str, info: dict[str, Any], count: int) -> bool:
        """Whether each of the files is as long as its header says."""
        stem = path.removesuffix(".shp")
        with open(path, "rb") as shapes, open(f"{stem}.dbf", "rb") as table:
            (words,), (header, record) = struct.unpack(">24xI", shapes.read(28)), struct.unpack("<8xHH", table.read(12))
        sizes = {".shp": 2 * words, ".shx": 100 + 8 * count, ".dbf": header + count * record + 1, ".cpg": len("UTF-8")}
        fits = all(os.path.getsize(stem + ending) == size for ending, size in sizes.items())
        return fits and super().is_whole(path, info, count)

    def write(self, path: str, rows: Rows) -> Findings:
        """A path with another extension than .shp is an archive of the files."""
        if path.endswith(".shp"):
            return super().write(path, rows)
        folder = os.path.dirname(path)
        stem = os.path.splitext(path)[0].removesuffix(".shp")
        findings = super().write(f"{stem}.shp", rows)
        members = sorted(os.listdir(folder))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in members:
                archive.write(os.path.join(folder, name), name)
                os.remove(os.path.join(folder, name))
        return findings


def check(job: WriteJob) -> None:
    if job.file_name and not job.file_name.endswith(job.format.extensions):
        raise AnalysisException(f"The name of a shapefile must end in .shp, .zip or .shz, unlike {job.file_name}.")
    attributes = [name for name in job.stored if name != job.primary[0]]
    if wrong := [
        name for name in attributes if len(name.encode()) > _NAME_BYTES or ":" in name or name != name.strip()
    ]:
        raise AnalysisException(
            f"A column of a shapefile has a name of at most {_NAME_BYTES} bytes, with no colon and no space at its "
            f"ends. Rename {', '.join(wrong)} with AS or withColumnRenamed, {_OTHER_FORMAT}."
        )
    if len(attributes) > _COLUMNS:
        raise AnalysisException(f"A shapefile has at most {_COLUMNS} columns. Drop some, {_OTHER_FORMAT}.")
