"""Run a function over Arrow arrays, and word its errors. NULLs, constants and SRIDs are handled here, once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino.errors import SETTINGS_MARK, CoconinoError, GeometryError, shorten, without_settings
from coconino.geometry.codecs.wkb_reader import VALIDATE
from coconino.native.arrow import NUMBERS, RowFailure, from_numpy, layout
from coconino.spatial.declaration import Overload, Parameter
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.systems import check_on_globe, common_srids, labelled
from coconino.spatial.values import SHAPES, arrow_type, bitmap, from_arrow, objects, present, to_arrow
from coconino.types import ArrayType, BinaryType, DataType, DoubleType, StructType

# What Shapely, pyproj and NumPy raise on bad input.
_INPUT_ERRORS = (CoconinoError, shapely.errors.ShapelyError, ValueError, RuntimeError, OverflowError)


def evaluate(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    """The function's result for each row. An array of one row is a constant."""
    try:
        srids = common_srids(overload.types, arrays, rows) if any(overload.same_crs_masks) else None
        if overload.is_native:
            results = overload.kernel(*arrays, rows=rows, blame_row=True)
        else:
            results = (_evaluate_on_globe if overload.on_globe else _evaluate_library)(overload, arrays, rows)
        return results if srids is None or overload.result not in SHAPES else labelled(results, srids)
    except RowFailure as failed:
        if overload.null_on_error and isinstance(failed.cause, GeometryError):
            return _around_bad_row(overload, arrays, rows, failed.row)
        raise explained(overload.name, overload.types, arrays, failed.row, failed.cause) from None


def _around_bad_row(overload: Overload, arrays: Sequence[pa.Array], rows: int, bad: int) -> pa.Array:
    """Evaluate a `try_` function with NULL for the row that failed.

    Nothing before that row failed. The rest is halved, which keeps the recursion shallow.
    """

    def part(start: int, stop: int) -> list[pa.Array]:
        sliced = [each if len(each) == 1 else each[start:stop] for each in arrays]
        return [evaluate(overload, sliced, stop - start)] if start < stop else []

    middle = (bad + 1 + rows) // 2
    null = pa.nulls(1, arrow_type(overload.result))
    return pa.concat_arrays([*part(0, bad), null, *part(bad + 1, middle), *part(middle, rows)])


def _evaluate_on_globe(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    """Check the shapes that the function takes or, if it reads one from text or bytes, those that it gives."""
    shapes = [array for array, data_type in zip(arrays, overload.types) if data_type in SHAPES]
    for array in shapes:
        check_on_globe(array)
    results = _evaluate_library(overload, arrays, rows)
    return results if shapes else check_on_globe(results)


def _evaluate_library(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    """Call a library function on the rows without NULL arguments, once for each combination of its options."""
    wanted, columns = np.ones(rows, bool), []
    for parameter, array in zip(overload.parameters, arrays, strict=True):
        column = array if parameter.is_stored else from_arrow(array, parameter.type)
        if not parameter.takes_null:
            wanted &= present(array)
        elif column.dtype != object:
            column = np.ma.array(column, mask=~present(array))
        columns.append(column if len(array) == rows else _taken(column, np.zeros(rows, np.intp)))
    groups = [np.flatnonzero(wanted)]
    for parameter, array, column in zip(overload.parameters, arrays, columns):
        if parameter.is_option and len(array) > 1:
            groups = [part for group in groups for part in _by_value(group, column)]
    groups = [group for group in groups if len(group)]
    pieces = [to_arrow(_call(overload, columns, group), overload.result) for group in groups]
    if len(groups) == 1 and len(groups[0]) == rows:
        return pieces[0]
    if not groups:
        return pa.nulls(rows, arrow_type(overload.result))
    positions = np.zeros(rows, np.int64)
    positions[np.concatenate(groups)] = np.arange(wanted.sum())
    return pa.concat_arrays(pieces).take(from_numpy(positions, bitmap(wanted)))


def _taken(column: Any, rows: np.ndarray) -> Any:
    """Some rows of a column. `rows` is ascending, unless the column is a constant."""
    if not isinstance(column, pa.Array):
        return column[rows]
    return column if len(column) == len(rows) else column.take(from_numpy(rows))


def _by_value(rows: np.ndarray, column: np.ndarray) -> list[np.ndarray]:
    """Group the rows by their value in a column."""
    groups = defaultdict(list)
    for row, value in zip(rows.tolist(), column[rows].tolist()):
        groups[value].append(row)
    return [np.array(group) for group in groups.values()]


def _default(parameter: Parameter, rows: int) -> Any:
    """The argument for a parameter that a call left out."""
    if parameter.is_option:
        return parameter.default
    if parameter.default is None and layout(parameter.type) in NUMBERS:
        return np.ma.masked_all(rows, NUMBERS[layout(parameter.type)])
    if parameter.type == DoubleType():
        return np.full(rows, parameter.default, np.float64)
    return np.full(rows, parameter.default, None if layout(parameter.type) in NUMBERS else object)


def _call(overload: Overload, columns: list[np.ndarray], rows: np.ndarray) -> Any:
    """Run the body on some rows, and give its results their argument's SRID. A failure names its row."""
    arguments = [
        column[rows[:1]].tolist()[0] if parameter.is_option else _taken(column, rows)
        for parameter, column in zip(overload.parameters, columns)
    ]
    try:
        with np.errstate(all="ignore"):
            results = overload.body(*arguments, *(_default(parameter, len(rows)) for parameter in overload.omitted))
    except _INPUT_ERRORS as error:
        if isinstance(error, CoconinoError) and not isinstance(error, GeometryError):
            raise RowFailure(-1, error) from None  # no fault of any row's, so there is no point in trying again
        if len(rows) > 1:  # find the row to blame
            for half in np.array_split(rows, 2):
                _call(overload, columns, half)
        raise RowFailure(int(rows[0]), GeometryError(str(error).strip())) from None
    if overload.parameters[0].is_stored:
        return results
    if overload.types[0] in SHAPES and (srids := shapely.get_srid(arguments[0]).clip(0)).any():
        return results if overload.sets_srid else _with_srids(results, overload.result, srids)
    return results


def _with_srids(results: Any, data_type: DataType, srids: Any) -> Any:
    """Give each geometry among the results its row's SRID, unless it has one."""
    if isinstance(data_type, StructType):
        return [_with_srids(values, field.dataType, srids) for values, field in zip(results, data_type)]
    if isinstance(data_type, ArrayType) and data_type.elementType in SHAPES:
        return [
            each if each is None else _with_srids(each, data_type.elementType, srid)
            for each, srid in zip(results, srids)
        ]
    if data_type not in SHAPES:
        return results
    own = shapely.get_srid(results := objects(results))
    return shapely.set_srid(results, np.where(own > 0, own, srids))


def explained(
    name: str, data_types: Sequence[DataType], arrays: Sequence[pa.Array], row: int, cause: BaseException
) -> BaseException:
    """The error to show when a function failed on a row, which is -1 if no one row is to blame."""
    if not isinstance(cause, CoconinoError):
        return cause
    inputs = [
        _shown(array[min(row, len(array) - 1)].as_py(), data_type)
        for array, data_type in zip(arrays, data_types)
        if row >= 0
    ]
    lines = [f"  Input: {shorten(text)}" for text in inputs if not text.startswith(SETTINGS_MARK)]
    return type(cause)("\n".join([f"{without_settings(name)}: {cause}", *lines]))


def _shown(value: Any, data_type: DataType) -> str:
    """An argument as an error message shows it."""
    if value is None:
        return "NULL"
    if isinstance(data_type, ArrayType):
        return f"[{', '.join(_shown(member, data_type.elementType) for member in value[:20])}]"
    if data_type in SHAPES:
        try:
            checked = VALIDATE(to_arrow([value], BinaryType()))
            return str(kernel_of("ST_AsText")(checked)[0].as_py())
        except GeometryError:
            pass
    return value[:200].hex().upper() if isinstance(value, bytes) else str(value)
