"""Turn a function of one row into a kernel over a batch, which an engine or Python can call."""

import ctypes
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numba import types
from numba.extending import intrinsic

from coconino.native.arrow import (
    NUMBERS,
    RowFailure,
    arrow_call,
    from_numpy,
    from_spans,
    layout,
    pointer_to,
    storage_type,
)
from coconino.native.call import (
    Call,
    Column,
    begin_batch,
    check_stopped,
    failure,
    is_present,
    set_null,
    set_span,
    span_at,
    spans_at,
)
from coconino.native.compiler import EntryPoint
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import Pointer, doubles, int32s, integers, octets, records
from coconino.types import DataType

Finish = Callable[[Call], None]


@dataclass(frozen=True, eq=False)
class Kernel:
    """A batch function with its SQL types. The entry point takes a Call's address and returns 0 on success."""

    entry: EntryPoint
    parameters: Sequence[DataType]
    result: DataType

    def __call__(self, *arguments: pa.Array | np.ndarray, rows: int | None = None, blame_row: bool = False) -> pa.Array:
        """The result for each row. This is how Python runs any kernel.

        An argument is an Arrow array or NumPy numbers, and a constant if it has one row. `rows` defaults to the first
        argument's length. With `blame_row`, an error comes wrapped in a `RowFailure`, which says which row caused it.
        """
        arrays = [from_numpy(each) if isinstance(each, np.ndarray) else each for each in arguments]
        rows = len(arrays[0]) if rows is None else rows
        letter = layout(self.result)
        with arrow_call(self.parameters, arrays, rows) as call:
            results = np.zeros(rows, NUMBERS[letter]) if letter in NUMBERS else np.zeros((rows, 2), np.int64)
            call.results = pointer_to(results)
            if self.entry(ctypes.addressof(call)):
                raise RowFailure(call.row, failure(call)) if blame_row else failure(call)
            if letter == "s" and not call.changed and len(arrays[0]) == rows:
                return arrays[0].cast(storage_type(self.result))
            validity = None
            if call.has_nulls:
                validity = pa.py_buffer(ctypes.string_at(call.validity.address, (rows + 7) // 8))
            if letter not in NUMBERS:
                return from_spans(results, validity, self.result)
            numbers = from_numpy(results, validity)
            return numbers.cast(pa.bool_()) if letter == "b" else numbers


@inlined_kernel
def _read_double(column: Column, row: int) -> float:
    return doubles(column.data)[row]


@inlined_kernel
def _read_long(column: Column, row: int) -> int:
    return integers(column.data)[row]


@inlined_kernel
def _read_boolean(column: Column, row: int) -> bool:
    return octets(column.data)[row] != 0


@inlined_kernel
def _write_double(call: Call, row: int, value: float) -> None:
    doubles(call.results)[row] = value


@inlined_kernel
def _write_long(call: Call, row: int, value: int) -> None:
    integers(call.results)[row] = value


@inlined_kernel
def _write_integer(call: Call, row: int, value: int) -> None:
    int32s(call.results)[row] = value


@inlined_kernel
def _write_boolean(call: Call, row: int, value: bool) -> None:
    octets(call.results)[row] = value


# By the letter that `layout` gives a type.
_READERS = {"d": _read_double, "l": _read_long, "b": _read_boolean, "s": span_at, "a": spans_at}
_WRITERS: dict[str, Any] = {
    "d": _write_double,
    "l": _write_long,
    "i": _write_integer,
    "b": _write_boolean,
    "s": set_span,
    "a": set_span,
}


@intrinsic(prefer_literal=True)
def _apply(typing: Any, body: Any, call: Any, columns: Any, row: Any, letters: Any) -> Any:
    """`body(call, *arguments)`, with each argument read from its column as its letter says."""
    readers = [typing.resolve_value_type(_READERS[letter]) for letter in letters.literal_value]
    reads = [reader.get_call_type(typing, (columns, types.int64), {}) for reader in readers]
    applied = body.get_call_type(typing, (call, *(read.return_type for read in reads)), {})

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        _, call_value, columns_value, row_value, _ = args
        nth = context.get_function(operator.getitem, columns(columns, types.int64))
        values = [
            context.get_function(reader, read)(builder, [nth(builder, [columns_value, row_value.type(i)]), row_value])
            for i, (reader, read) in enumerate(zip(readers, reads))
        ]
        return context.get_function(body, applied)(builder, [call_value, *values])

    return applied.return_type(body, call, columns, types.int64, letters), generate


@intrinsic(prefer_literal=True)
def _length(typing: Any, letters: Any) -> Any:
    return types.int64(letters), lambda context, *_: context.get_constant(types.int64, len(letters.literal_value))


@intrinsic(prefer_literal=True)
def _starts_with_span(typing: Any, letters: Any) -> Any:
    answer = letters.literal_value.startswith("s")
    return types.boolean(letters), lambda context, *_: context.get_constant(types.boolean, answer)


@intrinsic
def _not_none(typing: Any, value: Any) -> Any:
    """The value without its Optional type. Numba keeps a value's Optional type even after a test for None."""
    plain = value.type if isinstance(value, types.Optional) else value
    return plain(plain), lambda context, builder, signature, args: args[0]


@inlined_kernel
def _all_present(columns: Pointer[Column], count: int, row: int) -> bool:
    present = True
    for i in range(count):
        present &= is_present(columns[i], row)
    return present


@kernel
def no_finish(call: Call) -> None:
    pass


@inlined_kernel
def _each_row(body: Callable[..., Any], write: Callable[..., None], finish: Finish, letters: str, call: Call) -> None:
    begin_batch(call)
    columns, arity, masks = call.columns, _length(letters), 0
    call.changed = not _starts_with_span(letters)
    for i in range(arity):
        masks |= columns[i].validity
    stops, seen = call.stops, call.stops_seen
    for row in range(call.rows):
        check_stopped(call, stops, seen)
        call.row = row
        if masks and not _all_present(columns, arity, row):
            set_null(call, row)
            call.changed |= is_present(columns[0], row)
            continue
        value = _apply(body, call, columns, row, letters)
        if value is None:
            set_null(call, row)
            call.changed = True
        else:
            write(call, row, _not_none(value))
    finish(call)


def row_kernel(
    body: Callable[..., Any], parameters: Sequence[DataType], result: DataType, finish: Finish = no_finish
) -> Kernel:
    """A kernel that runs `body(call, *arguments)` on each row, and then `finish(call)` once.

    A row with a NULL argument is NULL, and `body` does not see it. `body` returns None for a NULL result.
    """
    letters = "".join(map(layout, parameters))
    write = _WRITERS[layout(result)]
    inlined_kernel(body)

    def run(address: int) -> int:
        return fails(_each_row, (body, write, finish, letters, records(Call, address)[0]))

    run.__module__, run.__qualname__ = body.__module__, body.__name__
    return Kernel(EntryPoint(run), parameters, result)
