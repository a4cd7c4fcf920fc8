"""Run a function over Arrow arrays, and word its errors. NULLs, constants and SRIDs are handled here, once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino.catalog.declaration import Overload
from coconino.catalog.values import from_arrow, present, to_arrow
from coconino.errors import CoconinoError, GeometryError, shorten
from coconino.geometry.text import to_wkt
from coconino.geometry.validation import VALIDATE
from coconino.native.arrow import RowFailure, from_numpy, run, run_on_rows
from coconino.types import ArrayType, BinaryType, DataType, GeometryType

# What Shapely, pyproj and NumPy raise on bad input.
_INPUT_ERRORS = (CoconinoError, shapely.errors.ShapelyError, ValueError, RuntimeError, OverflowError)


def evaluate(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    """The function's result for each row. An array of one row is a constant."""
    try:
        if overload.is_native:
            first = from_numpy(np.zeros(rows, np.int64))
            return run_on_rows(overload.kernel, [each if len(each) == rows else each.take(first) for each in arrays])
        return _evaluate_library(overload, arrays, rows)
    except RowFailure as failed:
        raise explained(overload.name, overload.types, arrays, failed.row, failed.cause) from None


def _evaluate_library(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    wanted = np.ones(rows, bool)
    for array in arrays:
        wanted &= present(array)
    columns = [np.broadcast_to(from_arrow(array, kind), rows) for array, kind in zip(arrays, overload.types)]
    groups = [np.flatnonzero(wanted)]
    for parameter, array, column in zip(overload.parameters, arrays, columns):
        if parameter.is_option and len(array) > 1:
            groups = [part for group in groups for part in _by_value(group, column)]
    groups = [group for group in groups if len(group)]
    pieces = [to_arrow(_call(overload, columns, group), overload.result) for group in groups]
    if len(groups) == 1 and len(groups[0]) == rows:
        return pieces[0]
    places = np.zeros(rows, np.int64)
    places[np.concatenate([np.empty(0, np.int64), *groups])] = np.arange(wanted.sum())
    validity = pa.py_buffer(np.packbits(wanted, bitorder="little"))
    return pa.concat_arrays(pieces or [to_arrow([], overload.result)]).take(from_numpy(places, validity))


def _by_value(rows: np.ndarray, column: np.ndarray) -> list[np.ndarray]:
    _, codes, counts = np.unique(column[rows], return_inverse=True, return_counts=True)
    return np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(counts)[:-1])


def _call(overload: Overload, columns: list[np.ndarray], rows: np.ndarray) -> Any:
    arguments = [
        column[rows[:1]].tolist()[0] if parameter.is_option else column[rows]
        for parameter, column in zip(overload.parameters, columns)
    ]
    try:
        with np.errstate(all="ignore"):
            results = overload.body(*arguments)
    except _INPUT_ERRORS as error:
        if len(rows) > 1:  # find the row to blame
            for half in np.array_split(rows, 2):
                _call(overload, columns, half)
        raise RowFailure(int(rows[0]) if len(rows) == 1 else -1, GeometryError(str(error).strip())) from None
    if overload.result == overload.types[0] == GeometryType():
        srids = shapely.get_srid(arguments[0])
        if srids.any():
            own = shapely.get_srid(results)
            results = shapely.set_srid(results, np.where(own > 0, own, srids))
    return results


def explained(
    name: str, kinds: Sequence[DataType], arrays: Sequence[pa.Array], row: int, cause: BaseException
) -> BaseException:
    """The error to show when a function failed on a row, which is -1 if no one row is to blame."""
    if not isinstance(cause, CoconinoError):
        return cause
    inputs = [_shown(array[min(row, len(array) - 1)].as_py(), kind) for array, kind in zip(arrays, kinds) if row >= 0]
    return type(cause)("\n".join([f"{name}: {cause}", *(f"  Input: {shorten(text)}" for text in inputs)]))


def _shown(value: Any, kind: DataType) -> str:
    if value is None:
        return "NULL"
    if isinstance(kind, ArrayType):
        return f"[{', '.join(_shown(member, kind.elementType) for member in value[:20])}]"
    if isinstance(kind, GeometryType):
        try:
            checked = run(VALIDATE, to_arrow([value], BinaryType()))
            return str(to_wkt(from_arrow(checked, kind))[0])
        except GeometryError:
            pass
    return value[:200].hex().upper() if isinstance(value, bytes) else str(value)
