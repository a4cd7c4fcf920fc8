"""The files that paths, folders and globs stand for, and the partitions that their folders name."""

import datetime
import fnmatch
import glob
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from coconino import types
from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.storage.versions import note

LISTING_OPTIONS = ("recursiveFileLookup", "pathGlobFilter", "basePath")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Spark's order of inference. A number with a leading zero, such as a postcode, stays text.
_PARTITION_TYPES: list[tuple[types.DataType, str, Callable[[str], Any]]] = [
    (types.IntegerType(), r"0|-?[1-9]\d{0,8}", int),
    (types.LongType(), r"0|-?[1-9]\d{0,17}", int),
    (types.DoubleType(), r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?", float),
    (types.DateType(), r"\d{4}-\d\d-\d\d", datetime.date.fromisoformat),
]


class File(NamedTuple):
    path: str
    partition: dict[str, str | None]  # from the folders named `key=value` below the path that was given


def is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _unreadable(error: OSError) -> None:
    raise AnalysisException(f"Cannot list {error.filename}: {error.strerror}.")


def files_under(folder: str, descends: bool) -> list[str]:
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_unreadable):
        folders[:] = sorted(name for name in folders if not is_hidden(name) and (descends or "=" in name))
        files += [os.path.join(parent, name) for name in sorted(names) if not is_hidden(name)]
    return files


def alternatives(pattern: str) -> list[str]:
    """Hadoop's globs have `{a,b}`, which Python's lack."""
    if (found := re.search(r"\{([^{}]*)\}", pattern)) is None:
        return [pattern]
    before, after = pattern[: found.start()], pattern[found.end() :]
    return [each for choice in found[1].split(",") for each in alternatives(before + choice + after)]


def is_local(given: str) -> bool:
    """Hadoop also writes a URI with one slash, as in `dbfs:/mnt`. One letter before the colon is a Windows drive."""
    return not re.match(r"(?i)(?!file:)[a-z][\w+.-]+:/", given)


def is_misread_by_duckdb(path: str) -> bool:
    """In a path with glob characters, even escaped ones, it takes a backslash for a separator."""
    return os.sep == "/" and "\\" in path and glob.escape(path) != path


def local_path(given: str) -> str:
    if not is_local(given):
        raise AnalysisException(f"This format is read from local or mounted files, not from {given.split(':')[0]}://.")
    if host := re.match(r"(?i)file://(?!localhost/|[a-z]:|[.~])([^/]+)/", given):
        raise AnalysisException(f"{given} names the host {host[1]}. A local path has three slashes: file:///folder.")
    if not given or "\0" in given:
        raise AnalysisException(f"This is not a path: {given!r}")
    return os.path.abspath(os.path.expanduser(re.sub(r"(?i)^file:(//(localhost(?=/))?)?", "", given)))


def _matches(given: str) -> list[str]:
    if os.path.exists(path := local_path(given)):
        return [path]
    found = {match for pattern in alternatives(path) for match in glob.glob(pattern, recursive=True)}
    if not (matches := sorted(match for match in found if not is_hidden(os.path.basename(match)))):
        raise AnalysisException(f"The path does not exist: {given}")
    return matches


def partition_of(folders: str) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in re.split(r"[/\\]", folders) if "=" in name)
    return {unquote(key): None if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def list_files(paths: Sequence[str], options: Options | None = None, extensions: Sequence[str] = ()) -> list[File]:
    """Folders are read to any depth, unless `recursiveFileLookup` is false. If it is true, they name no partitions.

    `extensions`, in lower case, choose among the files of a folder or glob. A file that is named is always taken.
    """
    options = options or Options()
    descends, is_flat = options.flag("recursiveFileLookup", True), options.flag("recursiveFileLookup")
    patterns, endings = alternatives(options.get("pathGlobFilter", "*")), tuple(extensions) or ("",)
    base = local_path(options["basePath"]) if "basePath" in options else None
    files: list[File] = []
    for given in paths:
        found: dict[str, File] = {}  # `**` matches a folder and the files in it too
        for match in _matches(given):
            for path in files_under(match, descends) if os.path.isdir(match) else [match]:
                name = os.path.basename(path)
                is_wanted = name.lower().endswith(endings) or path == local_path(given)
                if is_wanted and any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
                    if base and os.path.commonpath([base, path]) != base:
                        raise AnalysisException(f"The option basePath must be a folder above {path}.")
                    folders = "" if is_flat else os.path.dirname(path)[len(base or match) :]
                    found.setdefault(path, File(path, partition_of(folders)))
        files += found.values()
    if not files:
        wanted = " or ".join(extensions) or "data"
        raise AnalysisException(f"There are no {wanted} files in {', '.join(paths) or 'the paths given'}.")
    note(file.path for file in files)
    return files


def partition_columns(files: Sequence[File]) -> dict[str, tuple[types.DataType, list[Any]]]:
    """Each partition column's type, and its value in each file."""
    names = dict.fromkeys(name for file in files for name in file.partition)
    return {name: _typed([file.partition.get(name) for file in files]) for name in names}


def _typed(texts: list[str | None]) -> tuple[types.DataType, list[Any]]:
    for kind, pattern, convert in _PARTITION_TYPES:
        if all(text is None or re.fullmatch(pattern, text, re.ASCII) for text in texts):
            try:
                return kind, [None if text is None else convert(text) for text in texts]
            except ValueError:  # a day that no month has
                break
    return types.StringType(), texts
