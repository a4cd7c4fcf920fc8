"""Keep text exact, and safe for spreadsheets, where Spark's own CSV writer and reader do the work."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyspark.sql import functions

from coconino.api.views import quoted
from coconino.errors import CoconinoError
from coconino.io import formulas
from coconino.io.files import BadFile
from coconino.io.formats import request
from coconino.io.options import Options
from coconino.io.paths import list_files

# Spark's defaults trim text, and escape a quote with a backslash, at which other programs end the cell.
EXACT_WRITING = {"escape": '"', "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
_SPARKS_ID = re.compile(r"(?<=part-\d{5}-)(\w{8})-(\w{4})-(\w{4})-\w{4}-\w{12}")


def _replaced(frame: Any, pattern: str, replacement: str, skipped: Sequence[str], rename: Any) -> Any:
    return frame.select(
        [
            functions.regexp_replace(quoted(each.name), pattern, replacement).alias(rename(each.name))
            if each.dataType.typeName() == "string" and each.name.lower() not in map(str.lower, skipped)
            else functions.col(quoted(each.name)).alias(each.name if each.name in skipped else rename(each.name))
            for each in frame.schema
        ]
    )


def with_formulas_escaped(frame: Any, options: Options, partition_by: Sequence[str]) -> Any:
    is_wanted = options.flag(formulas.OPTION, True)
    return _replaced(frame, formulas.UNESCAPED, "'$1", partition_by, formulas.escaped) if is_wanted else frame


def with_formulas_restored(frame: Any, options: Options) -> Any:
    is_wanted = options.flag(formulas.OPTION, True)
    return _replaced(frame, formulas.ESCAPED, "$1", (), formulas.unescaped) if is_wanted else frame


def rename_parts(folder: Path) -> None:
    """Give the parts names like those of our own writers, since Spark's names stand for Spark's way of quoting."""
    for path in list(folder.rglob("*part-*")):
        if path.is_file():
            path.rename(path.with_name(_SPARKS_ID.sub(r"\1\2\3", path.name)))


def reading_options(paths: Sequence[str], options: Options) -> dict[str, str]:
    """How quotes are escaped in local files that stock Spark did not write. It would misread doubled ones."""
    from coconino.io.csv_layout import layout_of

    with suppress(CoconinoError, BadFile, OSError):  # Spark may know the path, or will say what is wrong
        if "escape" not in options and not _SPARKS_ID.search(first := list_files(paths)[0].path):
            known = {name: options.get(name) for name in ("sep", "delimiter", "quote", "encoding")}
            return {"escape": layout_of(first, request("csv", paths, known))[0].dialect.escape}
    return {}
