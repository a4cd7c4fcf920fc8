"""Shapefiles, loose or zipped, with Sedona's options and types.

GDAL reads the records. Only the headers are read here, since it neither gives a number's declared scale nor always
notices a truncated file.
"""

import copy
import os
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyogrio

from coconino import types
from coconino.errors import AnalysisException
from coconino.io.files import BadFile
from coconino.io.formats import Request
from coconino.io.gdal import Layer, LayerScan, check_start, is_plain_path, quietly
from coconino.io.options import Options
from coconino.io.paths import File, list_files
from coconino.io.text import encoding_of
from coconino.scratch import scratch_folder

OPTIONS = ("geometry.name", "key.name", "charset", "encoding")
_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_MOST_SPLITS = 100  # each reads the whole index
_MAGIC = struct.pack(">i", 9994)


class _Field(NamedTuple):
    kind: bytes
    width: int
    scale: int


def _charset(options: Options) -> str | None:
    """As iconv spells it."""
    if "charset" not in options and "encoding" not in options:
        return None
    return encoding_of(options).upper().replace("ISO8859", "ISO-8859").replace("EUC_", "EUC-")


def _is_archive(path: str) -> bool:
    return path.lower().endswith((".zip", ".shz"))


def _parts(names: Sequence[str], main: str) -> dict[str, str]:
    """The files of one shapefile, by extension. Any case will do, but the same case is preferred."""
    stem = main[:-4]
    found = sorted((name for name in names if name[:-4].lower() == stem.lower()), key=lambda name: name[:-4] == stem)
    return {name[-4:].lower(): name for name in found if name[-4:].lower() in _PARTS}


class _Shapefile(Layer):
    def __init__(self, path: str, parts: Mapping[str, str], options: Options) -> None:
        super().__init__()
        self._parts, self._charset = parts, _charset(options)
        self._size, self._adjusts = 0, False
        records = self._checked_sizes(path)
        table = self._table(path, records, options.flag("flatten")) if ".dbf" in parts else []
        geometry, key = options.get("geometry.name", "geometry"), options.get("key.name")
        self.describe(path, geometry, key, records)
        self._key, first = key and key.lower(), len(self.fields) - len(table)
        for option, name in (("geometry.name", geometry), ("key.name", key)):
            others = [self.stored_names[each.name.lower()] for each in self.fields[first:]]
            if name and name.lower() in map(str.lower, others) and not options.flag("flatten"):
                raise BadFile(f"it has an attribute named {name}. Choose another name with the option {option}")
        for place, kind in enumerate(table, first):
            name, own = self.fields[place].name, self.fields[place].dataType
            own = (
                types.LongType() if own == types.IntegerType() else kind if kind and own == types.DoubleType() else own
            )
            self.fields[place] = types.StructField(name, own)
        self._decimals = {each.name.lower() for each in self.fields if isinstance(each.dataType, types.DecimalType)}

    @contextmanager
    def _open(self, path: str, extension: str) -> Iterator[tuple[IO[bytes], int]]:
        name = self._parts[extension]
        if _is_archive(path):
            with zipfile.ZipFile(path) as archive, archive.open(name) as member:
                yield member, archive.getinfo(name).file_size
        else:
            with open(name, "rb") as file:
                yield file, os.path.getsize(name)

    def _check_size(self, extension: str, size: int, stated: int) -> None:
        self._size += size
        if size < stated:
            name = os.path.basename(self._parts[extension])
            raise BadFile(f"{name} is truncated: it has {size} bytes, and should have {stated}")

    def _checked_sizes(self, path: str) -> int | None:
        """The number of shapes, if there is an index."""
        for extension in (".shp", ".shx"):
            if extension not in self._parts:
                return None
            with self._open(path, extension) as (file, size):
                check_start(header := file.read(100), _MAGIC, "a shapefile" if extension == ".shp" else "well indexed")
                self._check_size(extension, size, stated := max(100, 2 * int.from_bytes(header[24:28], "big")))
        return (stated - 100) // 8

    def _table(self, path: str, shapes: int | None, is_flat: bool) -> list[types.DataType | None]:
        """For each attribute, its decimal type if it has one."""
        with self._open(path, ".dbf") as (file, size):
            records, start, width, language = struct.unpack("<4xIHH17xB2x", file.read(32).ljust(32, b"\0"))
            self._check_size(".dbf", size, max(32, start + records * width))
            if shapes is not None and records != shapes:
                raise BadFile(f"it has {shapes} shapes, but its .dbf file has {records} records")
            listed = file.read(max(0, start - 32))
            fields = []
            for place in range(0, len(listed) - 31, 32):
                if listed[place] == 0x0D:
                    break
                fields.append(_Field(*struct.unpack_from("<11xc4xBB", listed, place)))
            if not (self._charset or language or ".cpg" in self._parts):
                self._charset = "UTF-8"
            numbers = {place: each for place, each in enumerate(fields) if each.kind in b"NF"}
            self._adjusts = any(each.width > 18 and not each.scale for each in numbers.values())
            exact = {place for place, each in numbers.items() if 0 < each.scale < each.width <= 38 and not is_flat}
            ends = 1 + np.cumsum([each.width for each in fields])
            # A writer may ignore the scale, for an exponent or a large value. A decimal would then lose it.
            while exact and width >= ends[-1] and len(block := file.read(width * 8192)) >= width:
                rows = np.frombuffer(block, np.uint8, len(block) // width * width).reshape(-1, width)
                exact = {
                    at for at in exact if _keeps_scale(rows[:, ends[at] - fields[at].width : ends[at]], fields[at])
                }
        return [types.DecimalType(each.width, each.scale) if at in exact else None for at, each in enumerate(fields)]

    def open_options(self) -> dict[str, Any]:
        # pyogrio's own `encoding` sets a thread's default until the stream closes, which would reach other files.
        options = {"ENCODING": self._charset, "ADJUST_TYPE": self._adjusts and "YES"}
        return {name: value for name, value in options.items() if value}

    @contextmanager
    def located(self, path: str) -> Iterator[str]:
        main = self._parts[".shp"]
        is_found = all(name in (main[:-4] + each, main[:-4] + each.upper()) for each, name in self._parts.items())
        if is_found and ".shx" in self._parts and is_plain_path(path) and not {"{", "}"} & set(path):
            yield f"/vsizip/{{{path}}}/{main}" if _is_archive(path) else main
            return
        with scratch_folder() as folder:
            for extension in self._parts:
                with self._open(path, extension) as (file, _), open(os.path.join(folder, f"a{extension}"), "wb") as to:
                    shutil.copyfileobj(file, to)
            main = os.path.join(folder, "a.shp")
            if ".shx" not in self._parts:  # GDAL rebuilds it beside the shapes, which is why they are copied
                with quietly(), ExitStack() as undo:
                    before = pyogrio.get_gdal_config_option("SHAPE_RESTORE_SHX")
                    undo.callback(pyogrio.set_gdal_config_options, {"SHAPE_RESTORE_SHX": before})
                    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
                    pyogrio.list_layers(main)
            yield main

    def finished(self, name: str, values: pa.Array) -> pa.Array:
        if name == self._key:
            import pyarrow.compute as pc

            return pc.add(values, 1)  # records are numbered from 1
        # A double's shortest digits are those of the file, and its exact value has others after them.
        return values.cast(pa.string()) if name in self._decimals else values

    def unread(self, path: str, ids: np.ndarray) -> int | None:
        if ".shx" not in self._parts:
            return None
        with self._open(path, ".shx") as (index, _), self._open(path, ".shp") as (shapes, _):
            index.seek(100 + 8 * int(ids[0]))
            entries = np.frombuffer(index.read(8 * int(ids[-1] - ids[0] + 1)), ">u4").reshape(-1, 2)[ids - ids[0]]
            is_long = entries[:, 1] > 2  # in 16-bit words; a null shape is only its type
            for number, offset in zip(ids[is_long].tolist(), entries[is_long, 0].tolist()):
                shapes.seek(2 * offset + 8)
                if not (start := shapes.read(40)) or (any(start[:4]) and any(start[36:])):  # a type, and some parts
                    return number + 1
        return None

    def not_text(self, name: str) -> BadFile:
        return BadFile(f"the column {name} is not UTF-8. Name its encoding with the option charset, such as CP1252")

    def check_count(self, path: str, count: int) -> None:
        """Records may be marked as deleted, and the sizes have been checked."""

    def splits(self, batch_rows: int) -> Sequence[Layer]:
        main = self._parts[".shp"]
        if self._adjusts or ".shx" not in self._parts or not os.path.isabs(main) or not is_plain_path(main):
            return [self]  # each opening would read the whole file
        batch_rows = max(batch_rows, self.rows // _MOST_SPLITS)
        parts = [copy.copy(self) for _ in range(0, self.rows, batch_rows)]
        for number, part in enumerate(parts):
            part.start, part.stop = number * batch_rows, (number + 1) * batch_rows
        return parts

    def size(self, path: str) -> int:
        return self._size


def _keeps_scale(texts: np.ndarray, field: _Field) -> bool:
    point, last = texts[:, -field.scale - 1], texts[:, -1]
    is_null = (last == ord("*")) | (last == ord(" ")) | (last == 0)
    has_exponent = (texts[:, -min(5, field.scale) :] | 32 == ord("e")).any()
    return not has_exponent and bool(((point == ord(".")) | (is_null & (texts[:, 0] == last))).all())


def scan(request: Request) -> LayerScan:
    options = request.options
    folders: dict[str, list[str]] = {}

    def layers_of(path: str) -> list[Layer]:
        if not _is_archive(path):
            if (folder := os.path.dirname(path)) not in folders:
                folders[folder] = [os.path.join(folder, name) for name in os.listdir(folder)]
            if ".shp" not in (parts := _parts(folders[folder], path)) or path[-4:].lower() not in _PARTS:
                raise BadFile("it is not a shapefile. Name a .shp file, a .zip file or a folder")
            return [_Shapefile(path, parts, options)]
        try:
            with zipfile.ZipFile(path) as archive:  # macOS adds a hidden twin of each file
                names = sorted(name for name in archive.namelist() if not os.path.basename(name).startswith("."))
            if not (mains := [name for name in names if name.lower().endswith(".shp")]):
                raise BadFile("it holds no .shp file")
            return [_Shapefile(path, _parts(names, main), options) for main in mains]
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise BadFile(f"it is truncated, damaged or locked: {error}") from None

    files = list_files(request.paths, options, request.format.extensions)
    _refuse_twins(files)
    return LayerScan(request, files, layers_of)


def _refuse_twins(files: Sequence[File]) -> None:
    """An archive that lies beside what was unpacked from it would repeat every row."""
    loose = {os.path.basename(file.path).lower() for file in files if not _is_archive(file.path)}
    for file in files:
        if loose and _is_archive(file.path) and zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                if twins := loose & {os.path.basename(name).lower() for name in archive.namelist()}:
                    raise AnalysisException(
                        f"{min(twins)} is both in {file.path} and unpacked, so its rows would be read twice. "
                        "Choose with a glob such as *.shp or *.zip."
                    )
