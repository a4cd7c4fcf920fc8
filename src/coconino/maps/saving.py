"""Write a finished map to its file."""

from os import PathLike
from pathlib import Path

from coconino.errors import ExecutionError


def save(path: str | PathLike[str], content: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise ExecutionError(f"Cannot save the map to {path}: {error.strerror}.") from None
