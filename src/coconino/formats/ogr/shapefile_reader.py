"""Shapefiles, loose or zipped, with Sedona's options and types.

GDAL reads the shapes, and `dbf` the attributes. The headers are checked here, since GDAL does not always notice a
truncated file.
"""

import copy
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyogrio

from coconino import types
from coconino.config.options import Options
from coconino.crs.srids import srid_of
from coconino.errors import AnalysisException, GeometryError
from coconino.formats import bad_records
from coconino.formats.bad_records import BadRecords
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, Columns, naming
from coconino.formats.ogr import dbf
from coconino.formats.ogr.code_pages import as_on_windows
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.ogr.layer_geometry import checked_geometries
from coconino.formats.ogr.layers import LayerReader, LayerScan, check_start, is_plain_path, quietly
from coconino.formats.ogr.rings import with_rings_nested
from coconino.formats.scan import with_srid
from coconino.formats.text import encoding_of
from coconino.native.arrow import from_numpy
from coconino.scratch import scratch_folder
from coconino.spatial.values import present
from coconino.storage.files import File, find_companions

_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_MOST_SPLITS = 100  # each reads the whole index
_POLYGON_TYPES = (5, 15, 25)  # plain, with Z and with M
_GEOMETRY, _KEY = "geometry", "key"  # the columns that are not fields of the .dbf file
_NO_CRS = ("", "{B286C06B-0879-11D2-AACA-00C04FA33C20}")  # the second is ArcGIS's "Unknown"
# GDAL believes a code that the rest of the definition contradicts, and drops a shift to WGS 84 or a height.
_NEEDS_CHECKING = re.compile(r"(?i)\b(AUTHORITY|ID|TOWGS84|EXTENSION|VERT_?CS)\s*[\[(]")


def _charset(options: Options) -> str | None:
    return as_on_windows(encoding_of(options)) if "charset" in options or "encoding" in options else None


def prj_srid(text: str, found: str | None) -> int:
    """The SRID for the text of a .prj file, of which pyogrio has made `found`. A trusted code spares a search."""
    if text in _NO_CRS:
        return 0
    if found and found.startswith("EPSG:") and not _NEEDS_CHECKING.search(text):
        return srid_of(found)
    try:
        return srid_of(text)
    except GeometryError:
        if not found:
            raise
    return srid_of(found)  # only GDAL knows ArcInfo's old keywords


def _is_archive(file: File) -> bool:
    return file.name.lower().endswith((".zip", ".shz"))


@contextmanager
def _archive(file: File) -> Iterator[zipfile.ZipFile]:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        yield archive


def _members(names: Sequence[str], main: str) -> dict[str, str]:
    """The members of an archive that make one shapefile, by extension. Any case will do, but the same is preferred."""
    stem = main[:-4]
    found = sorted((name for name in names if name[:-4].lower() == stem.lower()), key=lambda name: name[:-4] == stem)
    return {name[-4:].lower(): name for name in found if name[-4:].lower() in _PARTS}


class _ShapefileReader(LayerReader):
    def __init__(
        self, format: GdalFormat, file: File, request: Request, parts: Mapping[str, str], loose: Iterable[File] = ()
    ) -> None:
        """`parts` has, by extension, the names of members of the archive `file`, or else of the `loose` files."""
        super().__init__(format, file, request, loose)
        options = request.options
        is_flat = request.options.flag("flatten")
        self._parts = parts
        self._size = 0
        self._has_polygons = False
        shapes = self._checked_sizes()
        self._hides_prj = "\ufffd" in self._text(".prj")  # pyogrio fails on a name that is not UTF-8
        self._needs_copy = self._hides_prj or ".shx" not in parts
        with self.located() as source, self.stream(source, columns=[]) as (details, _), quietly():
            self.rows = pyogrio.read_info(source, **format.open_options)["features"] if shapes is None else shapes
        self.srid = self._srid(details["crs"])
        self._table: dbf.Table | None = None
        attributes = self._attributes(options) if ".dbf" in parts else []
        geometry = options.get("geometry.name", "geometry")
        key = options.get("key.name")
        for option, name in (("geometry.name", geometry), ("key.name", key)):
            if name and not is_flat and name.lower() in (each.lower() for each, _, _ in attributes):
                raise BadFile(f"it has an attribute named {name}. Choose another name with the option {option}")
        keys = [(key, _KEY, types.LongType())] if key else []
        self.set_fields([(geometry, _GEOMETRY, types.GeometryType()), *keys, *attributes])

    @contextmanager
    def _open(self, extension: str) -> Iterator[tuple[IO[bytes], int]]:
        name = self._parts[extension]
        if _is_archive(self.file):
            with _archive(self.file) as archive, archive.open(name) as member:
                yield member, archive.getinfo(name).file_size
        else:
            file = next(each for each in self.companions if each.name == name)
            with file.open() as stream:
                yield stream, file.size

    def _check_size(self, extension: str, size: int, stated: int) -> None:
        self._size += size
        if size < stated:
            name = os.path.basename(self._parts[extension])
            raise BadFile(f"{name} is truncated: it has {size} bytes, and should have {stated}")

    def _checked_sizes(self) -> int | None:
        """The number of shapes, if there is an index."""
        for extension in (".shp", ".shx"):
            if extension not in self._parts:
                return None
            with self._open(extension) as (file, size):
                check_start(
                    header := file.read(100),
                    self.format.magic,
                    "a shapefile" if extension == ".shp" else "well indexed",
                )
                self._check_size(extension, size, stated := max(100, 2 * int.from_bytes(header[24:28], "big")))
                self._has_polygons = header[32] in _POLYGON_TYPES
        return (stated - 100) // 8

    def _text(self, extension: str) -> str:
        """What a .prj or .cpg file says, if there is one. Only a name in it can be other than ASCII."""
        if extension not in self._parts:
            return ""
        with self._open(extension) as (file, _):
            return file.read(1 << 20).decode("utf-8-sig", "replace").strip("\0 \t\r\n")

    def _srid(self, found: str | None) -> int:
        try:
            return prj_srid(self._text(".prj"), found)
        except GeometryError:
            if self.mode in bad_records.LENIENT:
                return 0
        raise BadFile(
            f"{os.path.basename(self._parts['.prj'])} does not define a CRS. Mend or remove it, or set the option mode "
            "to PERMISSIVE for SRID 0"
        )

    def _attributes(self, options: Options) -> list[tuple[str, dbf.Field, types.DataType]]:
        with self._open(".dbf") as (file, size):
            self._table = table = dbf.Table(file, _charset(options), self._text(".cpg"))
            self._check_size(".dbf", size, table.size)
            if table.count != self.rows:
                raise BadFile(f"it has {self.rows} shapes, but its .dbf file has {table.count} records")
            fields = table.fields()
            data_types = table.column_types(file, fields, has_decimals=not options.flag("flatten"))
        return [(field.name, field, data_type) for field, data_type in zip(fields, data_types)]

    @contextmanager
    def located(self) -> Iterator[str]:
        """The name by which GDAL can open the shapes, which are copied if it would not find their other files."""
        main = self._parts[".shp"]
        path = self.file.as_local(self.companions)
        is_found = all(name in (main[:-4] + each, main[:-4] + each.upper()) for each, name in self._parts.items())
        if is_found and not self._needs_copy and is_plain_path(path) and not {"{", "}"} & set(path):
            yield f"/vsizip/{{{path}}}/{main}" if _is_archive(self.file) else os.path.join(os.path.dirname(path), main)
            return
        with scratch_folder() as folder:
            for extension in self._parts.keys() - ({".prj"} if self._hides_prj else set()):
                with self._open(extension) as (file, _), open(os.path.join(folder, f"a{extension}"), "wb") as to:
                    shutil.copyfileobj(file, to)
            main = os.path.join(folder, "a.shp")
            if ".shx" not in self._parts:  # GDAL rebuilds it beside the shapes, which is why they are copied
                with quietly(), ExitStack() as undo:
                    before = pyogrio.get_gdal_config_option("SHAPE_RESTORE_SHX")
                    undo.callback(pyogrio.set_gdal_config_options, {"SHAPE_RESTORE_SHX": before})
                    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
                    pyogrio.list_layers(main)
            yield main

    def read(self, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        with closing(self._batches([self.stored[name][0] for name in columns], batch_rows)) as batches:
            for ids, shapes, records in batches:
                bad, found = self.bad_records(ids + 1), {}  # records are numbered from 1
                for name in columns:
                    stored, data_type = self.stored[name]
                    if stored == _GEOMETRY:
                        found[name] = self._geometries(shapes, ids, bad)
                    elif stored == _KEY:
                        found[name] = from_numpy(ids + 1)
                    elif self._table:
                        found[name] = self._table.column(records, stored, data_type, bad)
                yield bad.kept_columns(found)

    def _batches(self, wanted: list[Any], batch_rows: int) -> Generator[tuple[np.ndarray, Any, Any], None, None]:
        """The ids of some features and, where they are wanted, their shapes and their records."""
        table = self._table
        with ExitStack() as stack:
            file = stack.enter_context(self._open(".dbf"))[0] if table else None
            if table and file and _GEOMETRY not in wanted:
                blocks = table.blocks(file, self.start, self.stop or self.rows, batch_rows)
                yield from ((ids, None, records) for ids, records in blocks)
                return
            source = stack.enter_context(self.located())
            for ids, batch in stack.enter_context(closing(self.features(source, [], _GEOMETRY in wanted, batch_rows))):
                records = None
                if table and file and any(isinstance(each, dbf.Field) for each in wanted):
                    records = table.records(file, int(ids[0]), int(ids[-1]) + 1)
                    records = records if len(records) == len(ids) else records[ids - ids[0]]
                yield ids, batch.columns[-1], records

    def _geometries(self, shapes: pa.Array, ids: np.ndarray, bad: BadRecords) -> pa.Array:
        if shapes.null_count:
            rows = np.flatnonzero(~present(shapes))
            bad.report(rows[self._have_shapes(ids[rows])], "the geometry is damaged")
        values = checked_geometries(shapes, bad)
        return with_srid(with_rings_nested(values) if self._has_polygons else values, self.srid)

    def _have_shapes(self, ids: np.ndarray) -> np.ndarray:
        """Which of these features do have a geometry. GDAL gives NULL for one that it cannot read."""
        if ".shx" not in self._parts:
            return np.zeros(len(ids), bool)
        with self._open(".shx") as (index, _), self._open(".shp") as (shapes, _):
            index.seek(100 + 8 * int(ids[0]))
            entries = np.frombuffer(index.read(8 * int(ids[-1] - ids[0] + 1)), ">u4").reshape(-1, 2)[ids - ids[0]]
            have_shapes = entries[:, 1] > 2  # in 16-bit words; a null shape is only its type
            for row in np.flatnonzero(have_shapes):
                shapes.seek(2 * int(entries[row, 0]) + 8)
                start = shapes.read(40)
                have_shapes[row] = not start or (any(start[:4]) and any(start[36:]))  # a type, and some parts
        return have_shapes

    def splits(self, batch_rows: int) -> Sequence[LayerReader]:
        if self._needs_copy or _is_archive(self.file) or not is_plain_path(self.file.path):
            return [self]  # each opening would read the whole file
        batch_rows = max(batch_rows, self.rows // _MOST_SPLITS)
        parts = [copy.copy(self) for _ in range(0, self.rows, batch_rows)]
        for number, part in enumerate(parts):
            part.start, part.stop = number * batch_rows, (number + 1) * batch_rows
        return parts

    def size(self) -> int:
        return self._size


def _is_named(main: str, wanted: str | None) -> bool:
    """Whether `tableName` means this .shp file: by its name or the end of its path, with or without the extension."""
    return wanted is None or f"/{main[:-4].lower()}".endswith(f"/{wanted.lower().removesuffix('.shp')}")


def scan(format: GdalFormat, request: Request) -> LayerScan:
    wanted = request.options.get("tableName")
    files = format.files(request)
    passed_over: list[str] = []
    _refuse_twins(files)
    loose = [file for file in files if not _is_archive(file)]
    with naming(files[0].path, AnalysisException):
        companions = dict(zip(loose, find_companions(loose, _PARTS)))

    def chosen(mains: Sequence[str]) -> list[str]:
        passed_over.extend(os.path.basename(main)[:-4] for main in mains if not _is_named(main, wanted))
        return [main for main in mains if _is_named(main, wanted)]

    def layers_of(file: File) -> list[LayerReader]:
        if not _is_archive(file):
            own = companions[file]
            if ".shp" not in own or not file.name.lower().endswith(_PARTS):
                raise BadFile("it is not a shapefile. Name a .shp file, a .zip file or a folder")
            parts = {extension: each.name for extension, each in own.items()}
            return [_ShapefileReader(format, file, request, parts, own.values()) for _ in chosen([file.path])]
        try:
            with _archive(file) as archive:  # macOS adds a hidden twin of each file
                names = sorted(name for name in archive.namelist() if not os.path.basename(name).startswith("."))
            if not (mains := [name for name in names if name.lower().endswith(".shp")]):
                raise BadFile("it holds no .shp file")
            return [_ShapefileReader(format, file, request, _members(names, main)) for main in chosen(mains)]
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise BadFile(f"it is truncated, damaged or locked: {error}") from None

    if not (found := LayerScan(request, files, layers_of)).layer_count:
        raise AnalysisException(
            f"There is no layer {wanted} in {', '.join(request.paths)}. It has {', '.join(dict.fromkeys(passed_over))}."
        )
    return found


def _refuse_twins(files: Sequence[File]) -> None:
    """An archive that lies beside what was unpacked from it would repeat every row."""
    if not (loose := {file.name.lower() for file in files if not _is_archive(file)}):
        return
    for file in filter(_is_archive, files):
        with suppress(zipfile.BadZipFile, OSError), _archive(file) as archive:  # reading it will say what is wrong
            if twins := loose & {os.path.basename(name).lower() for name in archive.namelist()}:
                raise AnalysisException(
                    f"{min(twins)} is both in {file.path} and unpacked, so its rows would be read twice. "
                    "Choose with a glob such as *.shp or *.zip."
                )
