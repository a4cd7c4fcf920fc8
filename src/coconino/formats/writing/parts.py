"""Split a stream of batches into part files, and check that all the files make one dataset."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coconino.formats.writing.derived_srids import refuse_derived_srids
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.statistics import Findings, only_srid
from coconino.storage.partitions import NULL_PARTITION
from coconino.storage.staging import check_parts, disk_errors

_UNSAFE = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^<>|]""")  # what Spark escapes, on Windows too


class Part(NamedTuple):
    """A file that a task has written, and what was found in its rows."""

    path: str  # below the folder that it was written in
    findings: Findings
    sizes: dict[str, int]  # in bytes, of that file and those that belong to it


class Rows(NamedTuple):
    """What goes into one file."""

    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    check_cancelled: Callable[[], None] = lambda: None  # for a writer that goes on after the last batch

    @property
    def nothing(self) -> pa.RecordBatch:
        """A batch of no rows."""
        return pa.record_batch([pa.nulls(0, data_type) for data_type in self.schema.types], self.schema.names)


def _folder_name(key: str, value: str) -> str:
    key, value = (_UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", text) for text in (key, value))
    return f"{key}={value or NULL_PARTITION}"


def _by_folder(job: WriteJob, batch: pa.RecordBatch) -> Iterator[tuple[str, pa.RecordBatch]]:
    """The engine has made the partition columns text, and sorted by them."""
    keys = [batch[name].fill_null("") for name in job.partition_by]
    ends = {len(batch)}
    for key in keys:
        ends.update((np.flatnonzero(np.diff(key.dictionary_encode().indices)) + 1).tolist())
    for start, end in itertools.pairwise([0, *sorted(ends)]):
        folders = (_folder_name(name, key[start].as_py()) for name, key in zip(job.partition_by, keys))
        yield "/".join(folders), batch.select(job.stored)[start:end]


def _by_file(job: WriteJob, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[tuple[str, int], pa.RecordBatch]]:
    limit = job.rows_per_file or 1 << 62
    written = defaultdict[str, int](int)
    for batch in (each.rename_columns(job.names) for each in batches if len(each)):
        refuse_derived_srids(batch, job.geometry_paths)
        for folder, rows in _by_folder(job, batch):
            while len(rows):
                number, used = divmod(written[folder], limit)
                piece, rows = rows[: limit - used], rows[limit - used :]
                written[folder] += len(piece)
                yield (folder, number), piece


def _sizes(job: WriteJob, root: str, path: str) -> dict[str, int]:
    folder, name = os.path.split(path)
    companions = (os.path.join(folder, each) for each in job.format.companions(name))
    names = [path, *(each for each in companions if Path(root, each).exists())]
    return {name: Path(root, name).stat().st_size for name in names}


def _write_part(job: WriteJob, root: str, folder: str, task: int, number: int, rows: Rows) -> Part:
    path = os.path.join(
        folder, job.file_name or f"part-{task:05}-{job.token}-c{number:03}{job.format.part_suffix(job)}"
    )
    with disk_errors(job.file_name or job.format.name):
        os.makedirs(os.path.join(root, folder), exist_ok=True)
        findings = job.format.write(job, os.path.join(root, path), rows)
        return Part(path, findings, _sizes(job, root, path))


def write_parts(
    job: WriteJob,
    batches: Iterable[pa.RecordBatch],
    root: str,
    task: int = 0,
    check_cancelled: Callable[[], None] = lambda: None,
) -> list[Part]:
    """Write batches as part files, with one open at a time. No rows make no file."""
    parts = []
    for number, ((folder, _), pairs) in enumerate(itertools.groupby(_by_file(job, batches), lambda pair: pair[0])):
        pieces = (piece for _, piece in pairs)
        first = next(pieces)
        rows = Rows(first.schema, itertools.chain([first], pieces), check_cancelled)
        parts.append(_write_part(job, root, folder, task, number, rows))
    return parts


def finish(job: WriteJob, parts: Sequence[Part], schema: pa.Schema, root: str) -> dict[str, int]:
    """Make the parts one dataset, and give the size of each file. `schema` is that of the engine's batches."""
    if not parts and not job.partition_by:  # as in Spark, an empty file keeps the columns
        named = pa.schema(each.with_name(name) for each, name in zip(schema, job.names))
        parts = [_write_part(job, root, "", 0, 0, Rows(named, iter(())))]
    sizes = {name: size for part in parts for name, size in part.sizes.items()}
    check_parts(Path(root), sizes)
    found = defaultdict[str, set[int]](set)
    for name, own in (pair for part in parts for pair in part.findings.srids.items()):
        found[name] |= own
    srids = {name: only_srid(name, own) for name, own in found.items()}
    for part in parts:
        if any(srids[name] and not own for name, own in part.findings.srids.items()):
            job.format.restate_crs(job, os.path.join(root, part.path), srids)
            sizes |= _sizes(job, root, part.path)
    return sizes
