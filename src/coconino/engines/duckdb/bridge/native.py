"""Run a kernel as a DuckDB scalar function: point a Call at DuckDB's vectors, on DuckDB's threads, without the GIL."""

from numba import types

from coconino.engines.duckdb.bridge.capi import linked
from coconino.geometry.geos.interruption import call_stoppably
from coconino.native.call import (
    INLINE_BYTES,
    SPAN_BYTES,
    STRING_BYTES,
    Buffer,
    Call,
    Column,
    free,
    is_set,
    malloc,
    point_at,
    release_memory,
    reserve,
)
from coconino.native.compiler import EntryPoint
from coconino.native.linking import fails, inlined_kernel, kernel
from coconino.native.memory import (
    Record,
    address_of,
    call_entry_point,
    copy_bytes,
    fill_bytes,
    integers,
    local,
    records,
    size_of,
)
from coconino.spatial.systems import check_rows, label_results

chunk_size = linked("data_chunk_get_size", 1)
chunk_vector = linked("data_chunk_get_vector", 2)
vector_data = linked("vector_get_data", 1)
_validity = linked("vector_get_validity", 1)
_make_nullable = linked("vector_ensure_validity_writable", 1, types.void)
_reference = linked("vector_reference_vector", 2, types.void)
_assign_string = linked("unsafe_vector_assign_string_element_len", 4, types.void)
list_child = linked("list_vector_get_child", 1)
list_reserve = linked("list_vector_reserve", 2, types.int32)
list_set_size = linked("list_vector_set_size", 2, types.int32)
_extra_info = linked("scalar_function_get_extra_info", 1)
_state = linked("scalar_function_get_state", 1)
_init_extra_info = linked("scalar_function_init_get_extra_info", 1)
_set_state = linked("scalar_function_init_set_state", 3, types.void)

NUMBER, STRING, LIST = range(3)


class Binding(Record):
    """A registered function's `extra_info`."""

    kernel: int
    arity: int
    lists: int  # a bit for each argument that is a list
    same_crs_singles: int  # these two are as `same_crs_arguments` gives them
    same_crs_lists: int
    labels_results: bool  # whether it makes a shape out of those arguments
    result: int  # NUMBER, STRING, or LIST of bigint
    may_share: int  # DuckDB fails for good if text refers to a vector of bytes, or bytes to one of text
    handles: int
    stops: int
    stop_check: int  # for GEOS to poll
    destroy: int
    implementation: int  # the Python object
    report: int  # a Python callback, which takes a Failure and words its error


class Failure(Record):
    """The argument of a Binding's `report`."""

    info: int
    chunk: int
    call: int  # 0 if there was no memory for one


class _ThreadState(Record):
    """What a function keeps on one thread. In memory, a Column for each argument follows, and one for its members."""

    call: Call
    spans: Buffer


@EntryPoint
def create_state(info: int) -> int:
    binding = records(Binding, _init_extra_info(info))[0]
    size = size_of(_ThreadState) + 2 * binding.arity * size_of(Column)
    address = malloc(size)
    if address:
        fill_bytes(address, 0, size)
        call = records(Call, address)[0]
        call.columns, call.handles = records(Column, address + size_of(_ThreadState)), binding.handles
        call.stops = binding.stops
        _set_state(info, address, binding.destroy)
    return 0


@EntryPoint
def destroy_state(address: int) -> int:
    release_memory(records(Call, address)[0])
    free(address)
    return 0


@kernel
def _write_strings(vector: int, spans: int, rows: int, validity: int, start: int, end: int) -> None:
    """Copy results into a vector of strings. Most are expected to lie between the addresses `start` and `end`.

    That whole range is copied at once, as one string that the rows then point into. It saves 15 ns for each row.
    """
    words = integers(spans)
    strings = vector_data(vector)
    within = 0
    for row in range(rows):
        if is_set(validity, row) and start <= words[2 * row] < end and words[2 * row + 1] > INLINE_BYTES:
            within += words[2 * row + 1]
    shift = 0
    if within and end - start <= 2 * within and end - start < 1 << 30:
        _assign_string(vector, 0, start, end - start)
        shift = integers(strings)[1] - start
    for row in range(rows):
        if is_set(validity, row):
            address, length = words[2 * row], words[2 * row + 1]
            if length <= INLINE_BYTES:
                point_at(strings + STRING_BYTES * row, address, length)
            elif shift and start <= address < end:
                point_at(strings + STRING_BYTES * row, address + shift, length)
            else:
                _assign_string(vector, row, address, length)


@EntryPoint
def write_strings(vector: int, spans: int, rows: int, validity: int) -> int:
    last = integers(spans + SPAN_BYTES * (rows - 1))  # they are in order, with nothing between them
    _write_strings(vector, spans, rows, validity, integers(spans)[0], last[0] + last[1])
    return 0


@kernel
def _write_lists(vector: int, call: Call) -> None:
    spans = integers(call.results)
    entries = integers(vector_data(vector))
    total = 0
    for row in range(call.rows):
        present = is_set(call.validity.address, row)
        entries[2 * row], entries[2 * row + 1] = total, present * spans[2 * row + 1] // 8
        total += entries[2 * row + 1]
    if list_reserve(vector, total) or list_set_size(vector, total):
        raise MemoryError
    members = vector_data(list_child(vector))
    for row in range(call.rows):
        if entries[2 * row + 1]:
            copy_bytes(members + 8 * entries[2 * row], spans[2 * row], spans[2 * row + 1])


@inlined_kernel
def describe(column: Column, vector: int) -> None:
    """Point a Column at a flat vector."""
    column.data, column.validity = vector_data(vector), _validity(vector)


@inlined_kernel
def _run(binding: Binding, state: _ThreadState, chunk: int, output: int) -> None:
    if address_of(state) == 0:
        raise MemoryError
    call = state.call
    call.rows = chunk_size(chunk)
    for i in range(binding.arity):
        column, vector = call.columns[i], chunk_vector(chunk, i)
        describe(column, vector)
        if (binding.lists >> i) & 1:
            column.members = address_of(call.columns[binding.arity + i])
            describe(call.columns[binding.arity + i], list_child(vector))
    call.results = (
        vector_data(output) if binding.result == NUMBER else reserve(call, state.spans, SPAN_BYTES * call.rows)
    )
    has_srids = False
    if binding.same_crs_singles | binding.same_crs_lists:
        has_srids = check_rows(call, binding.same_crs_singles, binding.same_crs_lists)
    if call_stoppably(binding.kernel, address_of(call), binding.stop_check, binding.stops):
        raise ValueError
    if binding.labels_results and has_srids:
        label_results(call, binding.same_crs_singles, binding.same_crs_lists)
    if binding.result == STRING and binding.may_share and not call.changed:
        _reference(output, chunk_vector(chunk, 0))
        return
    if call.has_nulls:
        _make_nullable(output)
        copy_bytes(_validity(output), call.validity.address, (call.rows + 7) // 8)
    if binding.result == STRING:
        block = call.output.block
        _write_strings(output, call.results, call.rows, call.validity.address, block, block + call.output.used)
    elif binding.result == LIST:
        _write_lists(output, call)


@EntryPoint
def run_kernel(info: int, chunk: int, output: int) -> int:
    """The C function that DuckDB calls for each batch of any native scalar function."""
    binding = records(Binding, _extra_info(info))[0]
    state = _state(info)
    if fails(_run, (binding, records(_ThreadState, state)[0], chunk, output)):
        failure = local(Failure)
        failure.info, failure.chunk, failure.call = info, chunk, state
        call_entry_point(binding.report, address_of(failure))
    return 0
