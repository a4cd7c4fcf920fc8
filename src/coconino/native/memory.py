"""Typed views of raw memory for Numba. All pointer arithmetic is generated here.

Kernels use no Numba arrays, so they need no reference counts and leak nothing when they raise. Nothing checks bounds.

| In a kernel | In C |
| `doubles(address)[i]`, and likewise `integers`, `int32s`, `uint32s`, `octets` | `((double *) address)[i]` |
| `records(Node, address)[i]` | `&((Node *) address)[i]` |
| `local(Node)`, `stack_words(n)` | uninitialised memory on the stack |
| `uint32s(address)[0] + 0` | `(int64_t) *(uint32_t *) address`: adding 0 widens a narrow integer |

An address is a plain `int`, and a word is 8 bytes. Assigning a record to a variable shares it, and assigning it to an
element of an array copies it.
"""

import ctypes
import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

T = TypeVar("T")
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_C_TYPES = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_WORD = ir.IntType(64)


class Pointer(Protocol[T]):
    """In a kernel, the address of some numbers or records, aligned or not. Python sees the bare address."""

    def __getitem__(self, index: int) -> T: ...

    def __setitem__(self, index: int, value: T) -> None: ...


Reference = Annotated[T, "address"]  # a field that points to one record, where a bare record would be embedded

if TYPE_CHECKING:
    from _ctypes import _PyCStructType as _StructureClass
else:
    _StructureClass = type(ctypes.Structure)


class _RecordClass(_StructureClass):
    def __init__(cls, *args: Any) -> None:
        super().__init__(*args)
        if annotations := inspect.get_annotations(cls):
            cls._fields_ = [
                (name, ctypes.c_int64 if get_origin(annotation) else _C_TYPES.get(annotation, annotation))
                for name, annotation in annotations.items()
            ]


class Record(ctypes.Structure, metaclass=_RecordClass):
    """A C struct, laid out from its annotations, that both Python and kernels can read and write."""


def offset_of(record: type[Record], field: str) -> int:
    """A field's offset in bytes, as a constant for a kernel that needs the field's address."""
    return getattr(record, field).offset


def words_for(record: type[Record], count: int) -> int:
    """How many 8-byte words `count` records take, as a constant for `stack_words`."""
    return -(-count * ctypes.sizeof(record) // 8)


class _PointerType(types.Type):
    """Numba's type for a `Pointer`, and for a record, which kernels only ever hold by address."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Pointer({getattr(target, '__name__', target)})")

    @property
    def key(self) -> Any:
        """What identifies the type.

        Numba would tell types apart by name alone, and two modules may give their records the same one.
        """
        return self.target

    @property
    def to_records(self) -> bool:
        return isinstance(self.target, _RecordClass)

    @property
    def element(self) -> Any:
        return self if self.to_records else self.target

    def field(self, name: str) -> Any:
        annotation = inspect.get_annotations(self.target)[name]
        if get_origin(annotation):
            return _PointerType(_SCALARS.get(get_args(annotation)[0], get_args(annotation)[0]))
        return _SCALARS.get(annotation) or _PointerType(annotation)

    def embeds(self, name: str) -> bool:
        return isinstance(inspect.get_annotations(self.target)[name], _RecordClass)


class _RecordClassType(types.Dummy):
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"RecordClass({record.__name__})")

    @property
    def key(self) -> Any:
        return self.record


register_model(_PointerType)(models.OpaqueModel)
register_model(_RecordClassType)(models.OpaqueModel)
typeof_impl.register(_RecordClass)(lambda record, context: _RecordClassType(record))


def _advance(builder: Any, pointer: Any, size: int, count: Any = 1) -> Any:
    return builder.gep(pointer, [builder.mul(_WORD(size), _WORD(count) if isinstance(count, int) else count)])


def _load(context: Any, builder: Any, value_type: Any, pointer: Any) -> Any:
    model = context.data_model_manager[value_type]
    return model.from_data(builder, builder.load(builder.bitcast(pointer, model.get_data_type().as_pointer()), align=1))


def _store(context: Any, builder: Any, value_type: Any, pointer: Any, value: Any, given: Any) -> None:
    data = context.data_model_manager[value_type].as_data(builder, context.cast(builder, value, given, value_type))
    builder.store(data, builder.bitcast(pointer, data.type.as_pointer()), align=1)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _PointerType

    def generic_resolve(self, pointer: _PointerType, name: str) -> Any:
        return pointer.field(name)


@lower_getattr_generic(_PointerType)
def _get_field(context: Any, builder: Any, pointer_type: _PointerType, value: Any, name: str) -> Any:
    location = _advance(builder, value, getattr(pointer_type.target, name).offset)
    return location if pointer_type.embeds(name) else _load(context, builder, pointer_type.field(name), location)


@lower_setattr_generic(_PointerType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    pointer_type, given = signature.args
    location = _advance(builder, args[0], getattr(pointer_type.target, name).offset)
    _store(context, builder, pointer_type.field(name), location, args[1], given)


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    return lambda pointer, index: pointer.element if isinstance(pointer, _PointerType) else None


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda pointer, index, value: types.none if isinstance(pointer, _PointerType) else None


def _item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer_type = signature.args[0]
    size = ctypes.sizeof(pointer_type.target) if pointer_type.to_records else pointer_type.target.bitwidth // 8
    return _advance(builder, args[0], size, context.cast(builder, args[1], signature.args[1], types.int64))


@lower_builtin(operator.getitem, _PointerType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer_type = signature.args[0]
    location = _item(context, builder, signature, args)
    return location if pointer_type.to_records else _load(context, builder, pointer_type.target, location)


@lower_builtin(operator.setitem, _PointerType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer_type = signature.args[0]
    location = _item(context, builder, signature, args)
    if pointer_type.to_records:
        cgutils.raw_memcpy(builder, location, args[2], _WORD(ctypes.sizeof(pointer_type.target)), 1)
    else:
        _store(context, builder, pointer_type.target, location, args[2], signature.args[2])
    return context.get_dummy_value()


def _to_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[-1], cgutils.voidptr_t)


def _numbers(value_type: Any) -> Any:
    return intrinsic(lambda context, address: (_PointerType(value_type)(types.int64), _to_pointer))


doubles: Callable[[int], Pointer[float]] = _numbers(types.float64)
integers: Callable[[int], Pointer[int]] = _numbers(types.int64)
int32s: Callable[[int], Pointer[int]] = _numbers(types.int32)
uint32s: Callable[[int], Pointer[int]] = _numbers(types.uint32)
octets: Callable[[int], Pointer[int]] = _numbers(types.uint8)


def _stack(builder: Any, words: int) -> Any:
    return builder.bitcast(cgutils.alloca_once(builder, _WORD, size=words), cgutils.voidptr_t)


if TYPE_CHECKING:

    def records(record: type[T], address: int) -> Pointer[T]: ...
    def local(record: type[T]) -> T: ...
    def size_of(record: type[Record]) -> int: ...
    def address_of(pointer: object) -> int: ...
    def stack_words(count: int) -> int: ...
    def atomic_add(address: int, amount: int) -> int: ...
    def compare_and_swap(address: int, expected: int, value: int) -> int: ...

else:

    @intrinsic
    def records(context, record, address):
        return _PointerType(record.record)(record, types.int64), _to_pointer

    @intrinsic
    def local(context, record):
        """An uninitialised record that lives until the calling kernel returns."""
        words = words_for(record.record, 1)
        return _PointerType(record.record)(record), lambda context, builder, *_: _stack(builder, words)

    @intrinsic
    def size_of(context, record):
        return types.int64(record), lambda *_: _WORD(ctypes.sizeof(record.record))

    @intrinsic
    def address_of(context, pointer):
        return types.int64(pointer), lambda context, builder, signature, args: builder.ptrtoint(args[0], _WORD)

    @intrinsic(prefer_literal=True)
    def stack_words(context, count):
        """The address of a constant number of 8-byte words that live until the calling kernel returns."""
        words = count.literal_value
        return types.int64(count), lambda context, builder, *_: builder.ptrtoint(_stack(builder, words), _WORD)

    @intrinsic
    def atomic_add(context, address, amount):
        """Add to a word and return what it held."""

        def generate(context, builder, signature, args):
            return builder.atomic_rmw("add", builder.inttoptr(args[0], _WORD.as_pointer()), args[1], "seq_cst")

        return types.int64(types.int64, types.int64), generate

    @intrinsic
    def compare_and_swap(context, address, expected, value):
        """Store `value` if the word holds `expected`, and return what it held."""

        def generate(context, builder, signature, args):
            word = builder.inttoptr(args[0], _WORD.as_pointer())
            return builder.extract_value(builder.cmpxchg(word, args[1], args[2], "seq_cst"), 0)

        return types.int64(types.int64, types.int64, types.int64), generate


@intrinsic
def load_published(context: Any, address: Any) -> Any:
    """Read a word that another thread swapped in, and see all that it wrote beforehand."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], _WORD.as_pointer()), "acquire", 8)

    return types.int64(types.int64), generate


@intrinsic
def load_unordered(context: Any, address: Any) -> Any:
    """Read a word that another thread may change. It costs a plain load, but is not moved out of a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], _WORD.as_pointer()), "monotonic", 8)

    return types.int64(types.int64), generate


@intrinsic
def prefetch(context: Any, address: Any) -> Any:
    """Start to bring some memory into the CPU's cache. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flag = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(args[0], cgutils.voidptr_t), flag(0), flag(3), flag(1)])

    return types.void(types.int64), generate


@intrinsic
def copy_bytes(context: Any, target: Any, source: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, target, source, args[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def fill_bytes(context: Any, target: Any, value: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, builder.inttoptr(args[0], cgutils.voidptr_t), args[2], args[1])

    return types.void(types.int64, types.uint8, types.int64), generate


def _llvm_math(name: str, signature: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function_type = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(args))
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.f64"), args)

    return signature, generate


_REAL = types.float64
# Like min and max, but a NaN is passed over, and each is one instruction.
least = intrinsic(lambda context, a, b: _llvm_math("minnum", _REAL(_REAL, _REAL)))
greatest = intrinsic(lambda context, a, b: _llvm_math("maxnum", _REAL(_REAL, _REAL)))
fused_multiply_add = intrinsic(lambda context, a, b, c: _llvm_math("fma", _REAL(_REAL, _REAL, _REAL)))


@intrinsic
def widen_box(context: Any, box: Any, xy: Any) -> Any:
    """Grow a box (xmin, ymin, xmax, ymax) to hold the point at the address `xy`, with both axes in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pair = ir.VectorType(ir.DoubleType(), 2)
        low = builder.bitcast(args[0], pair.as_pointer())
        point = builder.inttoptr(args[1], pair.as_pointer())
        given = builder.load(point, align=1)
        for name, corner in (("minnum", low), ("maxnum", builder.gep(low, [_WORD(1)]))):
            function = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(pair, [pair] * 2), f"llvm.{name}.v2f64"
            )
            builder.store(builder.call(function, [builder.load(corner, align=1), given]), corner, align=1)

    return types.void(box, types.int64), generate


@intrinsic
def call_entry_point(context: Any, address: Any, argument: Any) -> Any:
    """Call the C function at `address`, which takes and returns one 64-bit integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.call(builder.inttoptr(args[0], ir.FunctionType(_WORD, [_WORD]).as_pointer()), [args[1]])

    return types.int64(types.int64, types.int64), generate
