"""What CSV and JSON share: opening text, and a DuckDB that needs no session."""

import codecs
import functools
import io
import os
import re
from typing import IO

import duckdb
import pyarrow as pa

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.base import Format, Request
from coconino.formats.csv import errors
from coconino.formats.file_scan import BadFile
from coconino.formats.registry import format_by_extension
from coconino.formats.text_format import TextFormat
from coconino.native import stopping
from coconino.storage import versions
from coconino.storage.files import File
from coconino.storage.listing import list_files
from coconino.storage.paths import local_path

_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
_MAY_BE_DATA = re.compile(r"(?i)[/\\](?!read_?me|licen[cs]e)[^/\\]*\.(txt|dat)$")
_SAMPLED_BYTES, _SAMPLED_LINES = 1 << 20, 100
NOT_UTF8 = f"it {errors.NOT_UTF8}"
HAS_NUL = "it has a NUL character. Remove that or, if the file is UTF-16 or the like, say so with the option encoding"


def encoding_of(options: Options) -> str:
    name = "encoding" if "encoding" in options else "charset"
    try:
        "".encode(found := codecs.lookup(options.get(name, "utf-8")).name)
    except LookupError:
        raise options.wrong(name, "an encoding such as UTF-8 or CP1252") from None
    return found.removesuffix("-sig")


def _is_named_as(wanted: Format, file: File) -> bool:
    name = os.path.splitext(file.name)[0] if is_compressed(file.name) else file.name
    if (found := format_by_extension(name)) is None:
        return name.startswith("part-")
    return isinstance(found, TextFormat) and isinstance(wanted, TextFormat) and found.syntax == wanted.syntax


def text_files(request: Request) -> list[File]:
    """As in Spark, a folder's files may have any name. But if some are of this format by name, only those are read."""
    chosen, listed = [], set()
    for path in request.paths:
        files = list_files([path], request.options)
        named = [file for file in files if _is_named_as(request.format, file)]
        is_folder = files[0].path.startswith(os.path.join(local_path(path), ""))
        if not named or "pathGlobFilter" in request.options or not is_folder:
            named = files
        chosen += named
        listed |= {file.path for file in files}
    versions.forget(others := listed - {file.path for file in chosen})
    if doubtful := sorted(filter(_MAY_BE_DATA.search, others)):
        raise AnalysisException(
            f"{doubtful[0]} may hold rows too, but has another extension. End the folder's path with /* "
            f"to read every file, or with a glob such as /*{os.path.splitext(chosen[0].path)[1]} to leave it out."
        )
    return chosen


def is_compressed(path: str) -> bool:
    return path.endswith(_COMPRESSED)


def is_plain(path: str, encoding: str) -> bool:
    """Whether the file's own bytes are its text in UTF-8."""
    return encoding == "utf-8" and not is_compressed(path)


def open_utf8(file: File, encoding: str) -> IO[bytes]:
    """The file's text in UTF-8, decompressed if need be. Only a plain file's stream can seek."""
    if is_plain(file.path, encoding):
        return file.open()
    return io.BufferedReader(pa.transcoding_input_stream(pa.input_stream(file.as_local()), encoding, "utf-8"))


def first_lines(file: File) -> list[str]:
    """A sample from the start of a file that one of our writers might have written."""
    with open_utf8(file, "utf-8") as text:
        start = text.read(_SAMPLED_BYTES)
    return [line.decode(errors="replace") for line in start.splitlines(keepends=True)[:_SAMPLED_LINES]]


def decoded_start(start: bytes) -> str:
    """The text of a file's first bytes, which may end inside a character."""
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    except UnicodeDecodeError:
        raise BadFile(NOT_UTF8) from None
    if "\0" in text:
        raise BadFile(HAS_NUL)
    return text


@functools.cache
def _database(process: int, threads: int, memory: str | None) -> duckdb.DuckDBPyConnection:
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    settings |= {"memory_limit": memory} if memory else {}
    return duckdb.connect(config={**settings, "arrow_large_buffer_size": True, "threads": threads})  # type: ignore[dict-item]


def parser(threads: int = 1, memory: str | None = None, time_zone: str | None = None) -> duckdb.DuckDBPyConnection:
    """A cursor for one thread's use. Ctrl-C reaches it."""
    cursor = _database(os.getpid(), threads, memory).cursor()
    if time_zone:
        cursor.execute("SET TimeZone = ?", [time_zone])
    if query := stopping.CURRENT.get():
        query.check_cancelled()
        query.cursors.add(cursor)
    return cursor
