"""All or nothing: files are written in a hidden folder beside the path, and then take its place in one step."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from coconino.errors import AnalysisException, ExecutionError
from coconino.io.writing.renaming import exchange, force_to_disk, locked
from coconino.io.writing.targets import Target

_PREFIX = ".coconino-write-"  # Spark, Arrow, shells and our readers pass over names that start with a dot


@contextmanager
def disk_errors(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExecutionError(f"Cannot write {what}: {os.strerror(error.errno) if error.errno else error}.") from None


def _put_back(stage: Path) -> None:
    """Undo a replacement in steps that stopped half way."""
    for aside in (stage / ".leaving", stage / ".left"):
        if not aside.exists():
            continue
        target = Target(stage.parent / (stage / ".name").read_text("utf-8"))
        if not target.path.exists():
            for stray in target.companions() if aside.name == ".left" else ():
                stray.unlink()
            for each in sorted(aside.iterdir(), key=lambda each: each.name == target.path.name):
                each.rename(target.path.parent / each.name)


def _discard(stage: Path) -> None:
    _put_back(stage)
    shutil.rmtree(stage, ignore_errors=True)


def _sweep(folder: Path) -> None:
    """Clear up after writers that were killed. A live one holds the lock on its folder."""
    for stage in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError), locked(stage, wait=False) as is_abandoned:
            if is_abandoned:
                _discard(stage)


def _adopt(old: Path, new: Path, replaces_partitions: bool) -> None:
    """Give `new` the files of `old`, as second names for the same bytes."""
    shutil.copymode(old, new)
    for parent, folders, files in os.walk(old, onerror=_raise):
        home = new / os.path.relpath(parent, old)
        if replaces_partitions and home != new and any(each.is_file() for each in home.glob("*")):
            folders.clear()
            continue
        home.mkdir(exist_ok=True)
        for name in files + [name for name in folders if os.path.islink(os.path.join(parent, name))]:
            if not os.path.lexists(home / name):
                try:
                    os.link(os.path.join(parent, name), home / name, follow_symlinks=False)
                except OSError:  # not every file system has hard links
                    shutil.copy2(os.path.join(parent, name), home / name, follow_symlinks=False)


def _raise(error: OSError) -> None:
    raise error


class Staging:
    """Write into `folder`, and then `commit`. Leaving without that changes nothing."""

    def __init__(self, target: Target) -> None:
        self._target, self._resources = target, ExitStack()
        self._home = next(folder for folder in target.path.parents if folder.exists())
        self.root = self._home / f"{_PREFIX}{secrets.token_hex(8)}"
        self.folder = self.root if target.is_single else self.root / "new"

    def __enter__(self) -> Self:
        with disk_errors(self._target.path), ExitStack() as resources, locked(self._home):
            _sweep(self._home)
            self._version = self._target.version()
            resources.callback(_discard, self.root)
            self.folder.mkdir(parents=True)
            self._resources.enter_context(locked(self.root))
            self._resources.enter_context(resources.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def clear(self) -> None:
        for each in self.folder.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()

    def commit(self) -> None:
        target = self._target
        with disk_errors(target.path):
            if not target.is_single:
                (self.folder / "_SUCCESS").touch()
            # Otherwise a power cut could keep the rename and lose the bytes, with the old data already gone.
            for parent, _, files in os.walk(self.folder, onerror=_raise):
                for name in files:
                    force_to_disk(os.path.join(parent, name))
            target.path.parent.mkdir(parents=True, exist_ok=True)
            with locked(target.path.parent):  # writers to one path take turns, so that appends lose nothing
                if not target.is_wanted():  # another may have finished meanwhile
                    return
                if target.version() != self._version:
                    raise ExecutionError(f"Another writer changed {target.path} meanwhile. Write again.")
                if target.is_single:
                    self._replace(self.folder / target.path.name)
                elif target.path.exists() and target.mode == "append" and len(parts := self._parts()) == 1:
                    parts[0].rename(target.path / parts[0].name)
                    (self.folder / "_SUCCESS").replace(target.path / "_SUCCESS")
                    force_to_disk(target.path)
                else:
                    if target.path.exists() and target.keeps_old_files:
                        _adopt(target.path, self.folder, replaces_partitions=target.mode == "overwrite")
                    for parent, _, _ in os.walk(self.folder, onerror=_raise):
                        force_to_disk(parent)
                    self._replace(self.folder)
                force_to_disk(target.path.parent)

    def _parts(self) -> list[Path]:
        """The new files, if they could simply be moved into an existing folder."""
        entries = [each for each in self.folder.iterdir() if each.name != "_SUCCESS"]
        return entries if all(each.is_file() for each in entries) else []

    def _replace(self, new: Path) -> None:
        path = self._target.path
        if path.exists() and path.is_dir() == new.is_dir():
            shutil.copymode(path, new)
        brought = (
            [each for each in self.folder.iterdir() if each != new and each.is_file()] if self._target.is_single else []
        )
        if brought or self._target.companions():
            self._replace_in_steps([*brought, new])
        elif not path.exists() or (path.is_file() and new.is_file()):
            new.replace(path)
        else:
            try:
                if not exchange(new, path):
                    self._replace_in_steps([new])
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                # A folder in a lower layer of a container's file system cannot be renamed at all.
                raise AnalysisException(f"Cannot replace {path} in one step. Remove it, or write elsewhere.") from None

    def _replace_in_steps(self, news: list[Path]) -> None:
        """The path itself goes first and comes last, so that no reader sees a mixture. `_put_back` undoes it."""
        path, leaving = self._target.path, self.root / ".leaving"
        (self.root / ".name").write_text(os.path.relpath(path, self._home), "utf-8")
        leaving.mkdir()
        for old in [path] * path.exists() + self._target.companions():
            old.rename(leaving / old.name)
        leaving.rename(self.root / ".left")
        for new in news[:-1]:
            new.rename(path.parent / new.name)
        news[-1].rename(path)
        (self.root / ".left").rename(self.root / ".replaced")
