"""Parquet files through DuckDB's own reader."""

import dataclasses
import glob
import itertools
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from urllib.parse import quote

import numpy as np
from sqlglot import exp

from coconino.engines.duckdb import internals
from coconino.engines.duckdb.engine import DuckDBEngine
from coconino.engines.duckdb.scans import scan_source
from coconino.engines.duckdb.sources import DuckSource
from coconino.formats.parquet.dataset import Dataset
from coconino.formats.parquet.files import Footer
from coconino.formats.parquet.scan import ParquetScan
from coconino.sql import facts
from coconino.sql.builtins.values import type_sql
from coconino.sql.duckdb_text import quote_name, quote_text
from coconino.sql.relations import Relation
from coconino.sql.resolving.hidden import hiding
from coconino.sql.row_groups import Skippable
from coconino.sql.trees import aliased, call, column, fresh, integer, outputs, select
from coconino.storage.files import File
from coconino.storage.partitions import NULL_PARTITION
from coconino.storage.paths import is_misread_by_duckdb

_ROW = "file_row_number"  # DuckDB skips the row groups in which a condition on it cannot hold
_FILE, _MOST_COPIES = "file_index", 8
_PLAIN_FOLDER = re.compile(r"(?i)(\w+)=(?!null$)[^=?\\\n]+")
_RANGES_PER_SCAN = 24  # it tests each row against every range, and plans in time that grows with their square


def _served_folders(file: File) -> list[str]:
    pairs = file.partition.items()
    return [f"{key}={NULL_PARTITION if value is None else quote(value, safe='')}" for key, value in pairs]


def _folder_keys(dataset: Dataset) -> set[str] | None:
    """The partition columns that DuckDB would find, in lower case, unless it would misread ours.

    It takes every `key=value` in a path, even above the folder that was asked for, and has its own spellings of NULL.
    """
    found = set()
    for file in (each.file for each in dataset.footers) if dataset.partitions else ():
        folders = os.path.dirname(file.path).split(os.sep) if file.is_local else _served_folders(file)
        pairs = [_PLAIN_FOLDER.fullmatch(folder) for folder in folders if "=" in folder]
        if None in pairs or list(file.partition) != list(dataset.partitions):
            return None
        found.add(tuple(pair[1].lower() for pair in pairs if pair))
    keys = found.pop() if found else ()
    above = set(keys) - set(map(str.lower, dataset.partitions))
    stored = {name.lower() for each in dataset.shapes for name in each.fields}
    return None if found or len(set(keys)) < len(keys) or above & stored else set(keys)


def _is_native(dataset: Dataset) -> bool:
    has_own_row = any(_ROW in map(str.lower, each.fields) for each in dataset.shapes)
    has_nested_geometry = any(path not in each.fields for each in dataset.shapes for path in each.typed)
    has_odd_path = any(is_misread_by_duckdb(each.name) for each in dataset.footers)
    return dataset.is_regular and not (has_own_row or has_nested_geometry or has_odd_path)


def _row_ranges(footer: Footer, groups: Sequence[int]) -> Iterator[str]:
    """Conditions that together pick the rows of some row groups."""
    starts = [0, *itertools.accumulate(footer.group_rows)]
    ranges = []
    for run in np.split(groups, np.flatnonzero(np.diff(groups) > 1) + 1):
        ranges.append(f"{_ROW} BETWEEN {starts[run[0]]} AND {starts[run[-1] + 1] - 1}")
    for first in range(0, len(ranges), _RANGES_PER_SCAN):
        yield " OR ".join(ranges[first : first + _RANGES_PER_SCAN])


@dataclasses.dataclass(eq=False)
class _ParquetSource(DuckSource):
    shared_sql: Callable[[int], str | None] | None = None  # for a number of threads

    def in_shares(self, threads: int) -> DuckSource:
        sql = self.shared_sql and self.shared_sql(threads)
        return dataclasses.replace(self, sql=sql) if sql else self


class _NativeScan:
    def __init__(self, dataset: Dataset, engine: DuckDBEngine, keys: set[str]) -> None:
        self._dataset = dataset
        self._paths = {each: self._path(each, engine) for each in dataset.footers}
        self._options = f"hive_partitioning = {bool(dataset.partitions)}, union_by_name = {len(dataset.shapes) > 1}"
        if dataset.partitions:
            column_types = (
                f"{quote_text(name)}: {quote_text(type_sql(data_type))}"
                for name, (data_type, _) in dataset.partitions.items()
            )
            self._options += f", hive_types = {{{', '.join(column_types)}}}"
        self._values = "*"
        with engine.cursor() as cursor:
            stored = dict(zip(*internals.bind(cursor, self._scan(dataset.shapes))))
        found = {name: str(data_type.id) for name, data_type in stored.items()}
        found = {name: data_type for name, data_type in found.items() if name.lower() not in keys}
        found |= dict.fromkeys(dataset.partitions, "partition")
        self._values = ", ".join(
            f"ST_AsWKB({quote_name(name)}) AS {quote_name(name)}" if data_type == "geometry" else quote_name(name)
            for name, data_type in found.items()
        )
        self.whole = _ParquetSource(dataset.label, list(found), *dataset.statistics, True, self._sql(dataset.footers))
        if not dataset.partitions and "geometry" not in found.values():
            self.whole.sql = self._reader(dataset.footers)  # a filter that can fail does not enter a subquery
            self.whole.described.update({name.lower(): data_type for name, data_type in stored.items()})
        if all(each.file.is_local for each in dataset.footers):
            self.whole.shared_sql = self._shared_sql

    def _path(self, footer: Footer, engine: DuckDBEngine) -> str:
        if footer.file.is_local:
            return glob.escape(footer.file.path)
        from coconino.engines.duckdb.remote import served_path  # it imports fsspec

        return served_path(footer, _served_folders(footer.file), engine)

    def _scan(self, footers: Sequence[Footer], condition: str = "true") -> str:
        return f"SELECT * FROM {self._reader(footers)} WHERE {condition}"

    def _reader(self, footers: Sequence[Footer]) -> str:
        return f"read_parquet([{', '.join(quote_text(self._paths[each]) for each in footers)}], {self._options})"

    def _shared_sql(self, threads: int) -> str | None:
        """One thread reads a row group. With too few, several threads read each file, and keep successive parts."""
        footers = self._dataset.footers
        groups = len(self._dataset.group_files)
        copies = min(threads // max(groups, 1), _MOST_COPIES)
        if copies < 2 or _FILE in map(str.lower, self.whole.columns):
            return None
        rows = [max(sum(each.group_rows), 1) for each in footers]
        kept = f"{_ROW} * {copies} // {rows}[{_FILE}::BIGINT // {copies} + 1] = {_FILE} % {copies}"
        return self._sql(self._scan([each for each in footers for _ in range(copies)], kept))

    def _sql(self, *scans: Sequence[Footer] | str) -> str:
        rows = " UNION ALL BY NAME ".join(each if isinstance(each, str) else self._scan(each) for each in scans)
        return f"(SELECT {self._values} FROM ({rows}))"

    def part(self, kept: np.ndarray, columns: Collection[str]) -> DuckSource:
        if kept.all():
            return self.whole
        dataset = self._dataset
        scans = list[Sequence[Footer] | str]()
        for is_whole, files in itertools.groupby(dataset.chosen(kept), lambda chosen: chosen[1] is None):
            picked = [(dataset.footers[number], groups or ()) for number, groups in files]
            if is_whole:
                scans.append([footer for footer, _ in picked])
            else:
                scans += [
                    self._scan([footer], rows) for footer, groups in picked for rows in _row_ranges(footer, groups)
                ]
        if not scans or len(dataset.shapes) > 1:  # for the columns that the chosen files lack
            scans.append(self._scan(dataset.shapes, "false"))
        return dataclasses.replace(self.whole, sql=self._sql(*scans), shared_sql=None)


def _decoded(stored: Relation, dataset: Dataset) -> Relation:
    values: list[str | exp.Expr] = []
    for name, output in zip(stored.names, outputs(stored.query)):
        if (stated := (dataset.common_geometries or {}).get(name)) is None:
            values.append(output)
        elif stated.edges != "planar":
            values.append(aliased(call("ST_GeogFromWKB", column(output), integer(stated.srid)), fresh(name)))
        else:
            value = call("ST_GeomFromWKB", column(output))
            if stated.srid:
                value = call("ST_SetSRID", value, integer(stated.srid))
                facts.FROM_FILE.set(value, True)
            values.append(aliased(value, fresh(name)))
    return Relation(select(values, stored.query), stored.names)


def parquet_relation(dataset: Dataset, engine: DuckDBEngine) -> Relation:
    if not _is_native(dataset) or (keys := _folder_keys(dataset)) is None:

        def part(kept: np.ndarray | None, columns: Collection[str] = ()) -> DuckSource:
            return scan_source(ParquetScan(dataset, kept), dataset.label, engine)

        source = part(None)
        source.skippable = Skippable(dataset, part)
        return hiding(source.relation(), dataset.hidden)
    scan = _NativeScan(dataset, engine, keys)
    # A remote file is served for as long as the source holds on to its footer.
    if dataset.as_geometry or not all(each.file.is_local for each in dataset.footers):
        scan.whole.skippable = Skippable(dataset, scan.part)
    if not dataset.as_geometry:
        return scan.whole.relation()
    scan.whole.explain_failure = lambda error: ParquetScan(dataset).name_bad_geometry(error)
    return hiding(_decoded(scan.whole.relation(), dataset), dataset.hidden)
