"""All or nothing: files are written in a hidden folder beside the path, and then take its place in one step."""

import errno
import hashlib
import os
import platform
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from coconino.errors import AnalysisException, ExecutionError
from coconino.storage.committing import Committer
from coconino.storage.renaming import exchange, force_to_disk, locked
from coconino.storage.targets import Target

_PREFIX = ".coconino-write-"  # Spark, Arrow, shells and our readers pass over names that start with a dot


@contextmanager
def disk_errors(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExecutionError(f"Cannot write {what}: {os.strerror(error.errno) if error.errno else error}.") from None


def _own_prefix() -> str:
    """How the names of this host's staging folders start."""
    return f"{_PREFIX}{hashlib.sha256(os.fsencode(platform.node())).hexdigest()[:8]}-"


def check_parts(folder: Path, sizes: Mapping[str, int]) -> None:
    """Raise unless each file is there, at the size that its writer left it with."""
    for name, size in sizes.items():
        found = (folder / name).stat().st_size if (folder / name).is_file() else None
        if found != size:
            raise missing_part(f"{name} is gone" if found is None else f"{name} has {found} of its {size} bytes")


def missing_part(what: str) -> ExecutionError:
    return ExecutionError(
        f"Nothing was written, because a part is missing: {what}. Another program may have removed it, "
        "or an executor wrote it to a disk that this process does not share."
    )


def _set_aside(stage: Path) -> tuple[Path, Target] | None:
    """If a replacement in steps is half way: the folder with the old files, and where they belong."""
    for aside in (stage / ".leaving", stage / ".left"):
        if aside.exists():
            name, *companion_names = (stage / ".name").read_text("utf-8").split("\0")
            return aside, Target(stage.parent / name, companion_names=tuple(companion_names))
    return None


def _discard(stage: Path) -> None:
    """Remove a staging folder, after undoing a replacement in steps that stopped half way."""
    if found := _set_aside(stage):
        aside, target = found
        if not target.path.exists():
            for stray in target.companions() if aside.name == ".left" else ():
                stray.unlink()
            for each in sorted(aside.iterdir(), key=lambda each: each.name == target.path.name):
                each.rename(target.path.parent / each.name)
        elif (aside / target.path.name).is_dir() and (stage / "new").exists():
            return  # another host has taken the path meanwhile, and this is the only copy of the old data
    shutil.rmtree(stage, ignore_errors=True)


def _check_not_set_aside(path: Path) -> None:
    """A path that another host has moved aside is not free: a write there would take the place of its old data."""
    for stage in () if path.exists() else path.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if (found := _set_aside(stage)) and found[1].path == path:
                raise ExecutionError(
                    f"Another host is replacing {path}, or was stopped while it did. Write again in a moment. "
                    f"If that does not help, move the old data back from {found[0]}, and remove {stage}."
                )


def _sweep(folder: Path) -> None:
    """Clear up after this host's writers that were killed.

    A live writer holds the lock on its folder, but on NFS other hosts cannot see that lock.
    """
    for stage in folder.glob(f"{_own_prefix()}*"):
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


class LocalCommitter(Committer):
    """Stages the files in a hidden folder on the same file system as the target, and commits by renaming."""

    def __init__(self, target: Target) -> None:
        self._target, self._resources = target, ExitStack()
        self._home = next(folder for folder in target.path.parents if folder.exists())
        self.root = self._home / f"{_own_prefix()}{secrets.token_hex(8)}"
        self.folder = self.root if target.is_single else self.root / "new"

    def __enter__(self) -> Self:
        with disk_errors(self._target.path), ExitStack() as resources, locked(self._home):
            _sweep(self._home)
            _check_not_set_aside(self._target.path)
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

    def commit(self, sizes: Mapping[str, int] | None = None, check_fit: Callable[[], None] = lambda: None) -> None:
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
                _check_not_set_aside(target.path)
                if not target.is_wanted():  # another may have finished meanwhile
                    return
                check_parts(self.folder, sizes or {})
                check_fit()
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
                    self._keep_late_appends()
                force_to_disk(target.path.parent)

    def _keep_late_appends(self) -> None:
        """A host that cannot see our lock may have added files to the old folder after they were adopted."""
        path = self._target.path
        for old in (self.folder, self.root / ".replaced" / path.name):  # where an exchange, or the steps, left it
            if self._target.mode == "append" and old.is_dir():
                _adopt(old, path, replaces_partitions=False)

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
        """The path itself goes first and comes last, so that no reader sees a mixture. `_discard` undoes it."""
        path, leaving = self._target.path, self.root / ".leaving"
        names = [os.path.relpath(path, self._home), *self._target.companion_names]
        (self.root / ".name").write_text("\0".join(names), "utf-8")
        leaving.mkdir()
        for old in ([path] if path.exists() else []) + self._target.companions():
            old.rename(leaving / old.name)
        leaving.rename(self.root / ".left")
        for new in news[:-1]:
            new.rename(path.parent / new.name)
        news[-1].rename(path)
        (self.root / ".left").rename(self.root / ".replaced")
