"""The files of a command: its script, its tables and its output."""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from coconino.cli.arguments import Table
from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.registry import all_formats, format_by_extension, format_named, format_of
from coconino.sql.dialect.names import quoted

Destination = Callable[[Any], object]
_MAPS = {".html": "explore", ".png": "plot"}


def read_script(path: str) -> str:
    """The text of a SQL script. The path `-` is standard input."""
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise AnalysisException(f"{path} is not UTF-8 text, so it cannot be a script.") from None


def load(session: Any, table: Table) -> Any:
    """Make a view of the files, with a column for each of their fields."""
    given = Options(table.options)
    format = format_named(given["format"]) if "format" in given else format_of(table.path)
    reader = session.read.schema(given["schema"]) if "schema" in given else session.read
    options = Options({"flatten": True}, given, {"format": None, "schema": None})
    frame = reader.format(format.name).options(**options).load(table.path)
    frame.createOrReplaceTempView(quoted(table.name))
    return frame


def _map_argument(options: Options, name: str) -> Any:
    """An `--output-option` as the argument that `plot` or `explore` takes."""
    text = options[name]
    if name in ("vmin", "vmax", "linewidth", "markersize", "alpha"):
        return options.number(name, 0)
    if name == "max_rows":
        return options.integer(name, 0, low=1)
    if name in ("categorical", "legend") or (name == "tooltip" and text.lower() in ("true", "false")):
        return options.flag(name)
    if name == "figsize":
        if not re.fullmatch(r"\d+(\.\d+)?,\d+(\.\d+)?", text):
            raise options.wrong(name, "a width and a height in inches, such as 10,8")
        return tuple(map(float, text.split(",")))
    if name == "tooltip":
        return text.split(",")
    if name == "basemap" and text.lower() == "none":
        return None
    return text


def _map_maker(function: str, path: str, options: Options) -> Destination:
    from coconino import maps

    draw = getattr(maps, function)
    options.check("The map", inspect.signature(draw).parameters.keys() - {"df", "path", "ax", "m"})
    return functools.partial(
        draw, path=path, **{name: _map_argument(options, name) for name in map(str.lower, options)}
    )


def _file_writer(path: str, options: Options, overwrite: bool) -> Destination:
    if "format" not in options and format_by_extension(path) is None:
        known = ", ".join([*(each.extensions[0] for each in all_formats() if each.extensions), *_MAPS])
        raise AnalysisException(f"The extension of {path} names no format. There are {known}.")
    keys = options["partitionBy"].split(",") if "partitionBy" in options else None
    own = Options({"singleFile": not keys}, options, {"format": None, "partitionBy": None})
    mode = "overwrite" if overwrite else "error"
    return lambda frame: frame.write.options(**own).save(path, options.get("format"), mode, keys)


def destination(path: str, options: dict[str, str], overwrite: bool) -> Destination:
    """What saves a DataFrame at the path. It is checked now, before a query has spent any time."""
    path = os.path.expanduser(path)
    drawn_by = _MAPS.get(os.path.splitext(path)[1].lower())
    if os.path.lexists(path) and not overwrite:
        raise AnalysisException(f"{path} already exists. Add --overwrite to replace it.")
    return _map_maker(drawn_by, path, Options(options)) if drawn_by else _file_writer(path, Options(options), overwrite)
