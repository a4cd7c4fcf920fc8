"""The text of a path: its scheme, its globs, and the names that readers pass over."""

import glob
import os
import re

from coconino.errors import AnalysisException

_REMOTE_SCHEME = re.compile(r"(?i)(s3[an]?|https?)://")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def alternatives(pattern: str) -> list[str]:
    """Hadoop's globs have `{a,b}`, which Python's lack."""
    if (found := re.search(r"\{([^{}]*)\}", pattern)) is None:
        return [pattern]
    before = pattern[: found.start()]
    after = pattern[found.end() :]
    return [each for choice in found[1].split(",") for each in alternatives(before + choice + after)]


def is_local(given: str) -> bool:
    """Whether a path has no scheme, or `file:`.

    Hadoop also writes a URI with one slash, as in `dbfs:/mnt`. One letter before the colon is a Windows drive.
    """
    return not re.match(r"(?i)(?!file:)[a-z][\w+.-]+:/", given)


def is_remote(given: str) -> bool:
    """Whether the path is a URL that this package can read. Some paths, such as those of HDFS, are only Spark's."""
    return _REMOTE_SCHEME.match(given) is not None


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
