"""Check that two engines gave the same answer."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tasks import Task


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Engines differ in types: numbers, times and intervals all become doubles, the last two in seconds."""
    kind = column.type
    if pa.types.is_interval(kind):
        seconds = [each and each.days * 86400 + each.nanoseconds / 1e9 for each in column.to_pylist()]
        return pa.chunked_array([seconds], pa.float64())
    if pa.types.is_date(kind):
        return _plain(column.cast(pa.timestamp("s")))
    if pa.types.is_temporal(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float64())
    return column.cast(pa.large_binary())


def _load(path: Path) -> tuple[pa.Table, dict[str, float]]:
    """The answer, and the step to which each of its columns is rounded."""
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    steps = {field.name: 10.0**-field.type.scale for field in table.schema if pa.types.is_decimal(field.type)}
    steps |= {field.name: 1e-3 for field in table.schema if pa.types.is_duration(field.type)}
    return pa.table([_plain(column) for column in table.columns], table.column_names), steps


def _unequal(ours: pa.ChunkedArray, theirs: pa.ChunkedArray, step: float) -> np.ndarray:
    if ours.type != pa.float64():
        return ~pc.fill_null(pc.equal(ours, theirs), False).to_numpy()
    return ~np.isclose(ours.to_numpy(), theirs.to_numpy(), rtol=1e-9, atol=step, equal_nan=True)


def disagreement(task: Task, first: Path, second: Path) -> str | None:
    (ours, our_steps), (theirs, their_steps) = _load(first), _load(second)
    if ours.shape != theirs.shape:
        return f"the shapes are {ours.shape} and {theirs.shape}"
    steps = {name: max(our_steps.get(name, 0), their_steps.get(name, 1e-12)) for name in ours.column_names}
    if task.order and _unequal(ours[task.order], theirs[task.order], steps[task.order]).any():
        return f"the order by {task.order} differs"
    if task.keys:
        ours, theirs = (duckdb.from_arrow(each).order(", ".join(task.keys)).to_arrow_table() for each in (ours, theirs))
    for name in ours.column_names:
        if wrong := _unequal(ours[name], theirs[name], steps[name]).sum():
            return f"{name} differs in {wrong} rows"
    return None
