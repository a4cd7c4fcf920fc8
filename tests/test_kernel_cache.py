"""The cache of compiled kernels may be damaged, read-only or old."""

import os
import struct
import time

import pytest

from coconino.native import cache
from coconino.native.compiler import EntryPoint


def answer(value):
    return value + 0x0123456789ABCDEF


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("COCONINO_CACHE_DIR", str(tmp_path))
    cache.cache_folder.cache_clear()
    yield tmp_path
    cache.cache_folder.cache_clear()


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


def test_a_new_version_removes_only_kernels_that_have_long_been_unused(root):
    for name, inside, days in (("0" * 16, "coconino.x", 40), ("1" * 16, "coconino.x", 20), ("2" * 16, "other", 40)):
        (root / name / inside).mkdir(parents=True)
        os.utime(root / name, (time.time() - days * 86400,) * 2)
    own = cache.cache_folder().name
    assert set(os.listdir(root)) == {own, "1" * 16, "2" * 16}
