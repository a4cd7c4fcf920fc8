"""Register the spatial types, and each overload when a query first calls it, in one database."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple

import pyarrow as pa

from coconino import errors
from coconino.engines.duckdb.bridge import native
from coconino.engines.duckdb.bridge.aggregates import define_fold
from coconino.engines.duckdb.bridge.capi import address_for, api, checked, object_at, owned
from coconino.engines.duckdb.bridge.slices import evaluate_in_slices
from coconino.engines.duckdb.bridge.vectors import read_vector, write_vector
from coconino.geometry.geos.interruption import stop_check
from coconino.native.arrow import layout
from coconino.native.call import Call, failure
from coconino.native.compiler import c_callback, immortal, keep_thread_state
from coconino.native.handles import TABLE_ADDRESS
from coconino.native.kernel import Kernel
from coconino.native.stopping import STOPS_ADDRESS
from coconino.spatial import Overload
from coconino.spatial.evaluation import explained
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.spatial.values import SHAPES
from coconino.sql.duckdb_text import ALIASES, TRUSTED_ALIAS
from coconino.types import (
    ArrayType,
    BinaryType,
    BooleanType,
    ByteType,
    DataType,
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    LongType,
    NullType,
    ShortType,
    StringType,
    StructType,
    TimestampNTZType,
    TimestampType,
)

# The values of duckdb_type.
_TYPE_IDS = {BooleanType: 1, IntegerType: 4, LongType: 5, DoubleType: 11, StringType: 17, BinaryType: 18}
_TYPE_IDS |= {ByteType: 2, ShortType: 3, FloatType: 10, TimestampNTZType: 12, DateType: 13, TimestampType: 31}
_TYPE_IDS[NullType] = 36
_NEVER_IMPLICIT = -1  # as the cost of a cast


class _TrustedType(DataType): ...


_ALL_ALIASES = {**ALIASES, _TrustedType(): TRUSTED_ALIAS}


class Probe(NamedTuple):
    """A join's kernel. Unlike a catalog function, it is also called on a constant NULL."""

    kernel: Kernel
    fills_vector: bool = False  # it writes even its strings in DuckDB's own layout
    name: str = "spatial join"

    @property
    def types(self) -> Sequence[DataType]:
        return self.kernel.parameters

    @property
    def result(self) -> DataType:
        return self.kernel.result


Implementation = Overload | Probe
# Bindings are shared by all databases and never freed. There is at most one for each overload in the catalog.
_BINDINGS: dict[Implementation, int] = {}
_lock = threading.RLock()


def _logical_type(data_type: DataType) -> AbstractContextManager[int]:
    if isinstance(data_type, ArrayType):
        with _logical_type(data_type.elementType) as member:
            return owned("logical_type", api("create_list_type", member))
    if isinstance(data_type, StructType):
        with ExitStack() as stack:
            members = (ctypes.c_int64 * len(data_type))(
                *(stack.enter_context(_logical_type(f.dataType)) for f in data_type)
            )
            names = (ctypes.c_char_p * len(data_type))(*(name.encode() for name in data_type.names))
            return owned("logical_type", api("create_struct_type", members, names, len(data_type)))
    if isinstance(data_type, DecimalType):
        return owned("logical_type", api("create_decimal_type", data_type.precision, data_type.scale))
    alias = _ALL_ALIASES.get(data_type)
    handle = api("create_logical_type", _TYPE_IDS[BinaryType if alias else type(data_type)])
    if alias:
        api("logical_type_set_alias", handle, alias.encode())
    return owned("logical_type", handle)


def _arguments(chunk: int, data_types: Sequence[DataType], fold_constants: bool) -> list[pa.Array]:
    rows = api("data_chunk_get_size", chunk)
    return [
        read_vector(api("data_chunk_get_vector", chunk, i), data_type, rows, fold_constants)
        for i, data_type in enumerate(data_types)
    ]


def _implementation(info: int) -> Implementation:
    return object_at(native.Binding.from_address(api("scalar_function_get_extra_info", info)).implementation)


def _set_error(info: int, error: BaseException) -> None:
    api("scalar_function_set_error", info, errors.encode(error).encode())


@c_callback
def _run_library_function(info: int, chunk: int, output: int) -> int:
    try:
        keep_thread_state()
        overload = _implementation(info)
        assert isinstance(overload, Overload)
        arguments = _arguments(chunk, overload.types, fold_constants=True)
        write_vector(
            output, overload.result, evaluate_in_slices(overload, arguments, api("data_chunk_get_size", chunk))
        )
    except BaseException as error:  # ctypes would print it, and the query would go on with garbage
        _set_error(info, error)
    return 0


@c_callback
def _report_failure(address: int) -> int:
    failed = native.Failure.from_address(address)
    try:
        if not failed.call:
            raise MemoryError
        bound, call = _implementation(failed.info), Call.from_address(failed.call)
        shown = isinstance(bound, Overload) and call.row >= 0
        arguments = _arguments(failed.chunk, bound.types, fold_constants=True) if shown else []
        raise explained(bound.name, bound.types, arguments, call.row, failure(call))
    except BaseException as error:
        _set_error(failed.info, error)
    return 0


@c_callback
def _relabel(info: int, rows: int, source: int, target: int) -> int:
    api("vector_reference_vector", target, source)
    return 1


@c_callback
def _refuse_text(info: int, rows: int, source: int, target: int) -> int:
    error = errors.AnalysisException("A string is not a geometry. Read it with ST_GeomFromWKT.")
    present = read_vector(source, BinaryType(), rows).is_valid().to_pylist()
    write_vector(target, BinaryType(), pa.nulls(rows, pa.large_binary()))
    for row in range(rows):
        if present[row]:
            api("cast_function_set_row_error", info, errors.encode(error).encode(), row, target)
    return not any(present)


def _is_native(implementation: Implementation) -> bool:
    return isinstance(implementation, Probe) or (implementation.is_native and not implementation.null_on_error)


def _binding(implementation: Implementation) -> int:
    if implementation not in _BINDINGS:
        binding = native.Binding(arity=len(implementation.types), handles=TABLE_ADDRESS, report=_report_failure)
        binding.implementation = address_for(implementation)
        if _is_native(implementation):
            binding.kernel, binding.destroy = implementation.kernel.entry.address, native.destroy_state.address
            binding.stops, binding.stop_check = STOPS_ADDRESS, stop_check()
            binding.lists = sum(
                isinstance(data_type, ArrayType) << i for i, data_type in enumerate(implementation.types)
            )
            binding.result = {"s": native.STRING, "a": native.LIST}.get(layout(implementation.result), native.NUMBER)
            ends = (*implementation.types[:1], implementation.result)
            binding.may_share = len({isinstance(data_type, StringType) for data_type in ends}) == 1
            if isinstance(implementation, Probe) and implementation.fills_vector:
                binding.result = native.NUMBER
            if isinstance(implementation, Overload) and any(implementation.same_crs_masks):
                binding.same_crs_singles, binding.same_crs_lists = implementation.same_crs_masks
                binding.labels_results = implementation.result in SHAPES
        _BINDINGS[implementation] = ctypes.addressof(immortal(binding))
    return _BINDINGS[implementation]


class Registry:
    """The types and functions that one DuckDB database has been given so far."""

    def __init__(self, connection: int, threads: int) -> None:
        self._connection, self._threads = connection, threads
        self._registered: set[str] = set()
        for spatial_type in _ALL_ALIASES:
            with _logical_type(spatial_type) as handle:
                checked("register_logical_type", connection, handle, 0)
        self._add_cast(BinaryType(), _TrustedType(), _relabel)
        for spatial_type in SPATIAL_TYPES:
            self._add_cast(_TrustedType(), spatial_type, _relabel)
            self._add_cast(StringType(), spatial_type, _refuse_text)  # or a string literal would pass for a geometry

    def _add_cast(self, source: DataType, target: DataType, callback: int) -> None:
        with (
            owned("cast_function", api("create_cast_function")) as cast,
            _logical_type(source) as given,
            _logical_type(target) as wanted,
        ):
            api("cast_function_set_source_type", cast, given)
            api("cast_function_set_target_type", cast, wanted)
            api("cast_function_set_implicit_cast_cost", cast, _NEVER_IMPLICIT)
            api("cast_function_set_function", cast, callback)
            checked("register_cast_function", self._connection, cast)

    def require(self, name: str, implementation: Implementation) -> None:
        """Make one overload or probe callable, under a name of its own. Its kernel is compiled now."""
        if name in self._registered:
            return
        if isinstance(implementation, Overload) and (fold := implementation.fold):
            return self.require_aggregate(
                name, [fold.result], fold.result, lambda each: define_fold(each, fold, self._threads)
            )
        with _lock, owned("scalar_function", api("create_scalar_function")) as function:
            if name not in self._registered:
                _define(function, name, implementation)
                checked("register_scalar_function", self._connection, function)
                self._registered.add(name)

    def require_aggregate(
        self, name: str, parameters: Sequence[DataType], result: DataType, define: Callable[[int], None]
    ) -> None:
        """Register an aggregate, unless it is there. `define` gives DuckDB's function its behaviour."""
        with _lock, owned("aggregate_function", api("create_aggregate_function")) as function:
            if name not in self._registered:
                api("aggregate_function_set_name", function, name.encode())
                for data_type in parameters:
                    with _logical_type(data_type) as parameter:
                        api("aggregate_function_add_parameter", function, parameter)
                with _logical_type(result) as handle:
                    api("aggregate_function_set_return_type", function, handle)
                define(function)
                checked("register_aggregate_function", self._connection, function)
                self._registered.add(name)


def _define(function: int, name: str, implementation: Implementation) -> None:
    api("scalar_function_set_name", function, name.encode())
    for data_type in implementation.types:
        with _logical_type(data_type) as parameter:
            api("scalar_function_add_parameter", function, parameter)
    with _logical_type(implementation.result) as result:
        api("scalar_function_set_return_type", function, result)
    api("scalar_function_set_extra_info", function, _binding(implementation), 0)
    if _is_native(implementation):
        api("scalar_function_set_init", function, native.create_state.address)
        api("scalar_function_set_function", function, native.run_kernel.address)
    else:
        api("scalar_function_set_function", function, _run_library_function)
    if isinstance(implementation, Probe) or any(parameter.takes_null for parameter in implementation.parameters):
        api("scalar_function_set_special_handling", function)
    if isinstance(implementation, Overload) and implementation.volatile:
        api("scalar_function_set_volatile", function)
