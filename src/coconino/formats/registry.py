"""Find a format by its name, by an extension or by the files at a path, and check what a user asks of it."""

import difflib
import functools
import importlib
import os
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from coconino import formats
from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.base import DECLARED, Format, Request, WritableFormat
from coconino.storage.listing import LISTING_OPTIONS, list_files
from coconino.storage.paths import is_local
from coconino.types import StructType

# Scripts pass these to any format, and Spark ignores them where they mean nothing.
_HABITUAL_OPTIONS = ("header", "inferSchema", "multiLine", "mergeSchema")


@functools.cache
def _import_declarations() -> None:
    for module in pkgutil.walk_packages(formats.__path__, f"{formats.__name__}."):
        if module.name.endswith("_format"):
            importlib.import_module(module.name)


def _by_name() -> Mapping[str, Format]:
    _import_declarations()
    return DECLARED


def all_formats() -> list[Format]:
    """Every format once, in the order of their names."""
    return sorted(set(_by_name().values()), key=lambda each: each.name)


def default_format() -> Format:
    return next(each for each in _by_name().values() if each.is_default)


def find_format(name: str) -> Format | None:
    return _by_name().get(name.lower())


def format_named(name: str) -> Format:
    if (found := find_format(name)) is not None:
        return found
    if nearest := difflib.get_close_matches(name.lower(), _by_name(), n=1):
        raise AnalysisException(f"There is no format {name}. Did you mean {nearest[0]}?")
    raise AnalysisException(f"There is no format {name}. There are {', '.join(each.name for each in all_formats())}.")


def writable_format(name: str) -> WritableFormat:
    if not isinstance(found := format_named(name), WritableFormat):
        writable = ", ".join(each.name for each in all_formats() if isinstance(each, WritableFormat))
        raise AnalysisException(f"The format {found.name} can only be read. These can be written: {writable}.")
    return found


def format_by_extension(path: str) -> Format | None:
    """The format that a path's extension names, before any `.gz`. The path need not exist."""
    name = (path if is_local(path) else path.partition("?")[0]).rstrip("/").lower()
    extension = os.path.splitext(name.removesuffix(".gz"))[1]
    return next((each for each in _by_name().values() if extension in each.extensions), None)


def format_of(path: str) -> Format:
    """The format of a file, or of the files in a folder or glob."""
    if not is_local(path):
        return format_by_extension(path) or default_format()
    first_files = {found: file for file in reversed(list_files([path])) if (found := format_by_extension(file.path))}
    if len(first_files) != 1:
        names = sorted(each.name for each in first_files)
        cause = f"it has {' and '.join(names)} files" if names else "no known extension"
        raise AnalysisException(f"Cannot tell the format of {path}: {cause}. Name the format.")
    found, file = first_files.popitem()
    return found.for_file(file)


def request(name: str, paths: Sequence[Any], options: Mapping[str, Any], schema: StructType | None = None) -> Request:
    """Check the options of a read. The option `path` counts as the first path."""
    format, given = format_named(name), Options(options)
    paths = [*([given["path"]] if "path" in given else []), *map(os.fspath, paths)]
    given = Options(given, {"path": None})
    given.check(f"The {format.name} reader", (*format.read_options, *LISTING_OPTIONS, "flatten"), _HABITUAL_OPTIONS)
    if not paths and format.needs_path:
        raise AnalysisException(f"Reading {format.name} needs a path.")
    return Request(format, list(paths), given, schema)
