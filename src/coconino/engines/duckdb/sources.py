"""The stored rows that DuckDB can scan: Parquet files, Arrow tables and its own tables."""

import glob
import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from coconino.engines.duckdb.bridge.registry import ALIASES, TRUSTED_ALIAS
from coconino.errors import AnalysisException
from coconino.planner.relations import Source

_numbers = itertools.count(1)


@dataclass(eq=False)
class DuckSource(Source):
    sql: str = ""  # what stands in FROM
    arrow: tuple[str, pa.Table] | None = None  # a table that `sql` needs registered under that name


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def temporary_name() -> str:
    return f"coconino_rows_{next(_numbers)}"


def relabelled(kind: str, label: str) -> str:
    """A type with `label` in place of each spatial type in it."""
    return re.sub("|".join(ALIASES.values()), label, kind)


def restored_value(value: str, kind: str) -> str:
    if (trusted := relabelled(kind, TRUSTED_ALIAS)) != kind:
        value = f"CAST({value} AS {trusted})"
    return value if '"NULL"' in kind else f"CAST({value} AS {kind})"


def restored(names: Sequence[str], kinds: Sequence[Any]) -> str:
    """A select list that gives columns back the types that they had before they went through Arrow, unless None."""
    pairs = zip(map(quote_name, names), kinds, strict=True)
    return ", ".join(name if kind is None else f"{restored_value(name, str(kind))} AS {name}" for name, kind in pairs)


def arrow_source(table: pa.Table, kinds: Sequence[Any] | None = None) -> DuckSource:
    name, names = temporary_name(), table.column_names
    widths = {each: column.nbytes / max(len(table), 1) for each, column in zip(names, table.columns)}
    sql = name if kinds is None else f"(SELECT {restored(names, kinds)} FROM {name})"
    return DuckSource("rows", names, len(table), widths, True, sql, (name, table))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _files_under(folder: str) -> list[str]:
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_unreadable):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        files += [os.path.join(parent, name) for name in sorted(names) if not _is_hidden(name)]
    return files


def _unreadable(error: OSError) -> None:
    raise AnalysisException(f"Cannot list {error.filename}: {error.strerror}.")


def list_files(paths: Sequence[str]) -> tuple[list[str], bool]:
    """The files that some paths, folders and globs stand for, and whether folders name partitions."""
    files: list[str] = []
    partitioned = False
    for given in paths:
        path = os.path.abspath(os.path.expanduser(given.removeprefix("file://")))
        matches = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
        matches = [match for match in matches if match == path or not _is_hidden(os.path.basename(match))]
        if not matches:
            raise AnalysisException(f"The path does not exist: {given}")
        found: dict[str, None] = {}  # `**` matches a folder and the files in it too
        for match in matches:
            inside = _files_under(match) if os.path.isdir(match) else [match]
            partitioned |= any("=" in os.path.dirname(file)[len(match) :] for file in inside)
            found |= dict.fromkeys(inside)
        files += found
    if not files:
        raise AnalysisException(f"There are no data files in {', '.join(paths) or 'the paths given'}.")
    return files, partitioned


def parquet_scan(files: Sequence[str], partitioned: bool) -> str:
    listed = ", ".join(quote_text(glob.escape(file)) for file in files)
    return f"read_parquet([{listed}], hive_partitioning = {partitioned})"
