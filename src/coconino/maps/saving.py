"""Write a finished map to its file. If that fails, an old file stays whole."""

from os import PathLike
from pathlib import Path

from coconino.errors import AnalysisException
from coconino.storage.paths import is_local, local_path
from coconino.storage.staging import LocalCommitter, disk_errors
from coconino.storage.targets import Target


def save(path: str | PathLike[str], content: bytes) -> None:
    if not is_local(str(path)):
        raise AnalysisException("A map can be saved only to a local or mounted path.")
    target = Target(Path(local_path(str(path))).resolve(), "map", "overwrite", is_single=True)
    if target.path.is_dir():
        raise AnalysisException(f"Cannot save a map as {path}, which is a folder.")
    with LocalCommitter(target) as staging, disk_errors(path):
        (staging.folder / target.path.name).write_bytes(content)
        staging.commit()
