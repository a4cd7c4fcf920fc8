"""Hive-style partitions: the columns that folders named `key=value` add to the files in them."""

import datetime
import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol
from urllib.parse import unquote

from coconino import types

Partition = dict[str, str | None]  # the text of each column's value
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Spark's order of inference. A number with a leading zero, such as a postcode, stays text.
_INFERRED_TYPES: list[tuple[types.DataType, str, Callable[[str], Any]]] = [
    (types.IntegerType(), r"0|-?[1-9]\d{0,8}", int),
    (types.LongType(), r"0|-?[1-9]\d{0,17}", int),
    (types.DoubleType(), r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?", float),
    (types.DateType(), r"\d{4}-\d\d-\d\d", datetime.date.fromisoformat),
]


class Partitioned(Protocol):
    partition: Partition


def partition_of(folders: str) -> Partition:
    """The values that a relative path of folders names."""
    pairs = (name.split("=", 1) for name in re.split(r"[/\\]", folders) if "=" in name)
    return {unquote(key): None if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def partition_columns(files: Sequence[Partitioned]) -> dict[str, tuple[types.DataType, list[Any]]]:
    """Each partition column's type, and its value in each file."""
    names = dict.fromkeys(name for file in files for name in file.partition)
    return {name: _typed([file.partition.get(name) for file in files]) for name in names}


def _typed(texts: list[str | None]) -> tuple[types.DataType, list[Any]]:
    for data_type, pattern, convert in _INFERRED_TYPES:
        if all(text is None or re.fullmatch(pattern, text, re.ASCII) for text in texts):
            try:
                return data_type, [None if text is None else convert(text) for text in texts]
            except ValueError:  # a day that no month has
                break
    return types.StringType(), texts
