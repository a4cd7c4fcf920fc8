"""The path of a write: Spark's modes, and what may never be replaced."""

import os
from dataclasses import dataclass
from pathlib import Path

from coconino.errors import AnalysisException

_MODES = {"error": "error", "errorifexists": "error", "default": "error"} | {
    name: name for name in ("overwrite", "append", "ignore")
}
_LITTER = ("_SUCCESS", "_metadata", "_common_metadata", "_started_", "_committed_", ".DS_Store", "Thumbs.db")


def mode_named(name: str) -> str:
    if name.lower() not in _MODES:
        raise AnalysisException(f"There is no mode {name}. There are error, overwrite, append and ignore.")
    return _MODES[name.lower()]


@dataclass(frozen=True)
class Target:
    """Where a write goes and in what mode, with the facts about its format that decide what may be replaced."""

    path: Path  # with links resolved
    format: str = "parquet"  # for the writer's own use
    mode: str = "error"
    is_single: bool = False
    is_dynamic: bool = False  # whether overwriting replaces only the partitions that are written
    companion_names: tuple[str, ...] = ()  # of the files that are replaced together with the one at the path
    has_layers: bool = False  # whether a single file keeps its other layers, and so can be appended to
    part_extensions: tuple[str, ...] = ()  # a file with one of these is a part of the dataset, whatever its name
    is_named_as_data: bool = (
        False  # whether the path has a format's extension, so a file there may give way to a folder
    )

    @property
    def keeps_old_files(self) -> bool:
        return self.mode == "append" or (self.mode == "overwrite" and self.is_dynamic)

    def companions(self) -> list[Path]:
        """The existing files that belong to the one at the path."""
        present = os.listdir(self.path.parent) if self.companion_names and self.path.parent.is_dir() else []
        return [self.path.parent / name for name in self.companion_names if name in present]

    def version(self) -> object:
        """What changes with a file of which the new one may keep a part."""
        if not (self.has_layers and self.is_single and self.path.exists()):
            return None
        return (found := self.path.stat()).st_ino, found.st_mtime_ns

    def is_wanted(self) -> bool:
        """Whether to write at all. It raises if the mode or what is at the path forbids it."""
        if (existing := next(filter(os.path.lexists, [self.path, *self.companions()]), None)) is None:
            return True
        if self.mode == "ignore":
            return False
        if self.mode == "error":
            raise AnalysisException(f"The path {existing} already exists. Set the mode to overwrite to replace it.")
        if self.mode == "append" and self.is_single and not self.has_layers:
            raise AnalysisException(f"Cannot append to the single file {self.path}. Write a folder of part files.")
        if self.path.exists() and (cause := self._objection()):
            action = "append to" if self.mode == "append" else "overwrite"
            raise AnalysisException(f"Refusing to {action} {self.path}: {cause}. Choose another path, or remove it.")
        return True

    def _objection(self) -> str | None:
        if self.path.is_file():
            if self.keeps_old_files and not self.is_single:
                return "it is a file, not a folder of part files"
            return None if self.is_single or self.is_named_as_data else "it is not a data file"
        if not self.path.is_dir():
            return "it is neither a file nor a folder"
        for name, folder in (("working", os.path.realpath(".")), ("home", os.path.realpath(os.path.expanduser("~")))):
            if Path(folder).is_relative_to(self.path):
                return f"it {'is' if Path(folder) == self.path else 'holds'} the {name} directory"
        if os.path.ismount(self.path):
            return "it is a mount point, so it cannot be replaced in one step"
        stranger = None if self.mode == "append" else self._stranger(self.path)
        return stranger and f"it holds {os.path.relpath(stranger, self.path)}, which is no part of a dataset"

    def _stranger(self, folder: str | Path) -> str | None:
        """Something in the folder that no writer of datasets would have put there."""
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    found = None if self._is_data(entry.name) else entry.path
                elif "=" in entry.name:
                    found = self._stranger(entry.path)
                else:
                    found = None if entry.name == "_temporary" else entry.path
                if found:
                    return found
        return None

    def _is_data(self, name: str) -> bool:
        """Parquet's other writers name their parts freely. A CSV or a shapefile with a name is somebody's own file."""
        if name.startswith(("part-", "part.", *_LITTER)) or (name.startswith(".") and name.endswith(".crc")):
            return True
        return not self.is_single and name.endswith(self.part_extensions)
