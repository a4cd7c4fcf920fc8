"""What CSV and JSON share: opening text, Spark's modes, and a DuckDB that needs no session."""

import codecs
import functools
import io
import os
from typing import IO

import duckdb
import pyarrow as pa

from coconino.io import csv_errors, stamps
from coconino.io.files import BadFile
from coconino.io.formats import Request, format_by_extension
from coconino.io.options import Options
from coconino.io.paths import File, list_files
from coconino.native import stopping

OPTIONS = ("mode", "encoding", "charset", "samplingRatio")
_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
_FAMILIES = {"csv": "table", "tsv": "table", "json": "json", "geojson": "json"}
NOT_UTF8 = f"it {csv_errors.NOT_UTF8}"


def mode_of(options: Options) -> str | None:
    return options.choice("mode", ("PERMISSIVE", "DROPMALFORMED", "FAILFAST"), "") or None


def encoding_of(options: Options) -> str:
    name = "encoding" if "encoding" in options else "charset"
    try:
        "".encode(found := codecs.lookup(options.get(name, "utf-8")).name)
    except LookupError:
        raise options.wrong(name, "an encoding such as UTF-8 or CP1252") from None
    return found.removesuffix("-sig")


def text_files(request: Request) -> list[File]:
    """As in Spark, a folder's files may have any name. But if some are of this format by name, only those are read."""
    chosen, listed = [], set()
    for path in request.paths:
        files, family = list_files([path], request.options), _FAMILIES[request.format.name]
        named = [
            file for file in files if (kind := format_by_extension(file.path)) and _FAMILIES.get(kind.name) == family
        ]
        chosen += named if named and os.path.isdir(path) and "pathGlobFilter" not in request.options else files
        listed |= {file.path for file in files}
    stamps.forget(listed - {file.path for file in chosen})
    return chosen


def is_plain(path: str, encoding: str) -> bool:
    """Whether the file's own bytes are its text in UTF-8."""
    return encoding == "utf-8" and not path.endswith(_COMPRESSED)


def open_utf8(path: str, encoding: str) -> IO[bytes]:
    if is_plain(path, encoding):
        return open(path, "rb")
    return io.BufferedReader(pa.transcoding_input_stream(pa.input_stream(path), encoding, "utf-8"))


def decoded_start(start: bytes) -> str:
    """The text of a file's first bytes, which may end inside a character."""
    try:
        if "\0" not in (text := codecs.getincrementaldecoder("utf-8-sig")().decode(start)):
            return text
    except UnicodeDecodeError:
        pass
    raise BadFile(NOT_UTF8)


@functools.cache
def _database(process: int, threads: int) -> duckdb.DuckDBPyConnection:
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    return duckdb.connect(config={**settings, "arrow_large_buffer_size": True, "threads": threads})  # type: ignore[dict-item]


def parser(threads: int = 1) -> duckdb.DuckDBPyConnection:
    """A cursor for one thread's use. Ctrl-C reaches it."""
    cursor = _database(os.getpid(), threads).cursor()
    if query := stopping.CURRENT.get():
        query.check_cancelled()
        query.cursors.add(cursor)
    return cursor
