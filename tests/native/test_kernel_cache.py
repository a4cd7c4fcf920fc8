"""The cache of compiled kernels never gives stale code, and may be damaged, read-only or old."""

import dis
import os
import re
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path
from types import CodeType, ModuleType

import pytest

import coconino
from coconino.native.compiler import EntryPoint, _compile
from coconino.native.fingerprint import COMPILER_MODULES, fingerprint, loaded_globals

PACKAGE = Path(coconino.__file__).parent


def answer(value):
    return value + 0x0123456789ABCDEF


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("COCONINO_CACHE_DIR", str(tmp_path))
    return tmp_path


def is_right():
    return EntryPoint(answer)(1) == answer(1)


def with_other_constant(code):
    """Valid code with a wrong answer. x86 holds the constant whole, and ARM in four instructions."""
    changed = code
    for old in (struct.pack("<q", answer(0)), *(struct.pack("<I", 0xD2800000 | 0xCDEF << 5 | r) for r in range(31))):
        changed = changed.replace(old, old[:1] + bytes([old[1] ^ 1]) + old[2:])
    assert changed != code
    return changed


@pytest.mark.parametrize(
    ("ending", "damage"),
    [("nbc", with_other_constant), ("nbc", lambda data: data[:100]), ("nbi", lambda data: data[:30])],
    ids=["altered code", "truncated code", "truncated index"],
)
def test_a_damaged_file_is_compiled_again_and_then_kept(root, ending, damage):
    assert is_right()
    (file,) = root.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert is_right() and is_right()
    (code,) = root.rglob("*.nbc")
    written = code.stat().st_mtime_ns
    assert is_right() and code.stat().st_mtime_ns == written


def test_kernels_run_where_nothing_can_be_written(root, monkeypatch):
    (root / "file").touch()  # no folder can be made in it, even by root
    monkeypatch.setenv("COCONINO_CACHE_DIR", str(root / "file" / "cache"))
    assert is_right()
    beside_the_source = os.path.join(os.path.dirname(__file__), "__pycache__")
    assert not any(name.endswith(".nbc") for _, _, names in os.walk(beside_the_source) for name in names)


def test_compiling_removes_only_kernels_that_have_long_been_unused(root):
    for name, inside, days in (("0" * 16, "coconino.x", 40), ("1" * 16, "coconino.x", 20), ("2" * 16, "other", 40)):
        (root / name / inside).mkdir(parents=True)
        os.utime(root / name, (time.time() - days * 86400,) * 2)
    assert is_right()
    assert set(os.listdir(root)) == {fingerprint(answer), "1" * 16, "2" * 16}


LIBRARY = """
import struct
from typing import NamedTuple
from numba import types
from numba.extending import intrinsic
from coconino.native.linking import kernel
from coconino.native.memory import Pointer, Record, integers, size_of
from coconino.native.bits import table

CONSTANT, ATTRIBUTE, MEMBERS, PACKED, EMITTED = 1, 2, (3, 4), 5, 6
numbers = table(lambda: struct.pack("<q", PACKED))

class Inner(Record):
    first: int

class Outer(Record):
    inner: Inner

class Pair(NamedTuple):
    left: int
    right: int

@intrinsic
def emitted(typing):
    return types.int64(), lambda context, *_: context.get_constant(types.int64, EMITTED)

def adder(amount):
    return kernel(lambda value: value + amount)

add = adder(7)

@kernel
def deepest(value):
    return value * 8

@kernel
def helper(value):
    constants = CONSTANT + MEMBERS[1] + integers(numbers())[0] + emitted() + size_of(Outer)
    return deepest(add(value)) + constants + Pair(0, 9).right

def unrelated():
    return 10
"""


def entry_over(source):
    """An entry point that reaches the source's kernels from another module."""
    library, user = ModuleType("library"), ModuleType(__name__)
    exec(source, vars(library))
    user.library = library
    exec("def entry(value):\n    return library.helper(value) + library.ATTRIBUTE", vars(user))
    return user.entry


@pytest.mark.parametrize(
    ("old", "new", "gain"),
    [
        ("= 1, 2,", "= 2, 2,", 1),
        ("= 1, 2,", "= 1, 4,", 2),
        ("(3, 4)", "(3, 7)", 3),
        ("5, 6", "9, 6", 4),
        ("5, 6", "5, 11", 5),
        ("first: int", "first: int\n    second: float", 8),
        ("left: int\n    right: int", "right: int\n    left: int", -9),
        ("adder(7)", "adder(9)", 16),
        ("value * 8", "value + 8", -48),
    ],
    ids=["constant", "attribute", "tuple", "table", "intrinsic", "record", "named tuple", "closure", "helper"],
)
def test_an_edit_to_anything_that_a_kernel_reaches_takes_effect(old, new, gain, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("COCONINO_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "edited kernels"))
    assert EntryPoint(entry_over(LIBRARY))(1) == 99
    assert EntryPoint(entry_over(LIBRARY.replace(old, new)))(1) == 99 + gain


def test_an_edit_to_anything_else_compiles_nothing(root):
    assert not _compile(entry_over(LIBRARY)).cache_hits
    assert _compile(entry_over("# moved down\n\n" + LIBRARY.replace("return 10", "return 11"))).cache_hits


def test_a_kernel_that_reaches_an_unknown_value_is_not_kept(root):
    imaginary = 3j

    def entry(value):
        return value + int(imaginary.imag)

    assert EntryPoint(entry)(1) == 4 and not os.listdir(root)


ALL_FINGERPRINTS = """
import gc, coconino.engines.duckdb.engine
from coconino.spatial import FUNCTIONS
from coconino.native.compiler import EntryPoint
from coconino.native.fingerprint import fingerprint
kernels = [each.kernel for function in FUNCTIONS.values() for each in function.overloads if each.is_native]
entries = [each._function for each in gc.get_objects() if type(each) is EntryPoint]
print(*{f"{each.__qualname__}:{fingerprint(each)}" for each in entries})
"""


def all_fingerprints(**environment):
    command = [sys.executable, "-c", ALL_FINGERPRINTS]
    return set(subprocess.check_output(command, env=os.environ | environment, text=True).split())


@pytest.mark.slow
def test_all_kernels_are_shared_by_copies_of_the_package_but_not_by_kinds_of_cpu(tmp_path):
    here = all_fingerprints(PYTHONHASHSEED="1")
    assert len(here) > 200 and not [each for each in here if each.endswith(":None")]
    shutil.copytree(PACKAGE, tmp_path / "coconino")
    assert all_fingerprints(PYTHONHASHSEED="2", PYTHONPATH=str(tmp_path)) == here
    assert not all_fingerprints(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") & here


def test_only_the_compiler_modules_extend_numba_in_ways_that_a_kernel_does_not_name():
    extension = re.compile(
        r"lower_builtin|lower_[gs]etattr|lower_cast|type_callable|register_model|numba.* import .*\boverload"
    )
    for path in PACKAGE.rglob("*.py"):
        source, module = path.read_text(), ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        assert module in COMPILER_MODULES or "numba" not in source or not extension.search(source), module


def test_the_globals_of_bytecode_are_those_that_the_disassembler_finds():
    for path in (PACKAGE / "native").glob("*.py"):
        for code in compile(path.read_text(), path, "exec").co_consts:
            if isinstance(code, CodeType):
                loaded = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
                assert set(loaded_globals(code)) == loaded
