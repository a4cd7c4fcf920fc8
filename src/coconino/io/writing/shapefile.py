"""Shapefiles, which hold less than any other format. What would be cut or dropped is refused."""

import os
import struct
import zipfile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coconino.errors import AnalysisException
from coconino.geometry.wkb import HAS_M, HAS_Z
from coconino.io.writing.gdal import Layer, first_where
from coconino.io.writing.job import Job
from coconino.io.writing.parts import Rows
from coconino.io.writing.survey import Findings
from coconino.io.writing.text import is_binary, is_string

OPTIONS = ()
_NAME_BYTES, _TEXT_BYTES, _COLUMNS = 10, 254, 255
_OTHER_FORMAT = "or write a GeoPackage or GeoParquet"
_SHAPES = {
    "Point": "POINT",
    "MultiPoint": "MULTIPOINT",
    "LineString": "ARC",
    "MultiLineString": "ARC",
    "Polygon": "POLYGON",
    "MultiPolygon": "POLYGON",
}


class _Layer(Layer):
    driver, title = "ESRI Shapefile", "A shapefile"
    has_timestamps = has_empties = False

    def check_geometry(self, values: pa.Array) -> None:
        kinds = self.survey.kinds
        if "GeometryCollection" in kinds or len(set(map(_SHAPES.get, kinds))) > 1:
            raise self.refusal(
                f"{' with '.join(kinds)}, as in {self.survey.name}",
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
            if pc.any(pc.or_(pc.equal(values, ""), pc.not_equal(pc.utf8_trim(values, " "), values))).as_py():
                self._warn(name, "loses spaces at either end of its text, and empty text becomes NULL")
        elif values.type == pa.int64():
            if found := first_where(values, pc.or_(pc.greater_equal(values, 10**18), pc.less_equal(values, -(10**17)))):
                raise self.refusal(f"{found} in {name}: its whole numbers have 18 characters", "Cast it to string.")
        elif pa.types.is_floating(values.type):
            values = values.cast(pa.float64())
            size = pc.abs(values)
            if found := first_where(values, pc.greater_equal(size, 1e23)):
                raise self.refusal(f"{found} in {name}: its numbers have 24 characters", "Cast the column to string.")
            if pc.any(pc.and_(pc.less(size, 1e-9), pc.not_equal(pc.round(values, 15), values))).as_py():
                self._warn(name, "loses most digits of its smallest numbers, which are rounded to 15 decimal places")
        return values

    def _warn(self, name: str, loss: str) -> None:
        self.findings.warnings.add(f"In a shapefile the column {name} {loss}.")

    def settings(self) -> dict[str, Any]:
        options = {"2GB_LIMIT": "YES"}
        if self.survey.words:
            flags = min(self.survey.dimensions)
            options["SHPT"] = _SHAPES[self.survey.kinds[0]] + "Z" * bool(flags & HAS_Z) + "M" * bool(flags & HAS_M)
        return {"encoding": "UTF-8", "layer_options": options}

    def is_whole(self, path: str, info: dict[str, Any], count: int) -> bool:
        """Each file must be as long as its header says."""
        stem = path.removesuffix(".shp")
        with open(path, "rb") as shapes, open(f"{stem}.dbf", "rb") as table:
            (words,), (header, record) = struct.unpack(">24xI", shapes.read(28)), struct.unpack("<8xHH", table.read(12))
        sizes = {".shp": 2 * words, ".shx": 100 + 8 * count, ".dbf": header + count * record + 1, ".cpg": len("UTF-8")}
        fits = all(os.path.getsize(stem + ending) == size for ending, size in sizes.items())
        return fits and super().is_whole(path, info, count) and bool(info["crs"]) == any(self.survey.srids)


def check(job: Job) -> None:
    if job.file_name and not job.file_name.endswith((".shp", ".zip", ".shz")):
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


def write(job: Job, path: str, rows: Rows) -> Findings:
    if path.endswith(".shp"):
        return _Layer(job).write(path, rows)
    folder, stem = os.path.dirname(path), os.path.splitext(path)[0].removesuffix(".shp")
    findings = _Layer(job).write(f"{stem}.shp", rows)
    members = sorted(os.listdir(folder))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in members:
            archive.write(os.path.join(folder, name), name)
            os.remove(os.path.join(folder, name))
    return findings
