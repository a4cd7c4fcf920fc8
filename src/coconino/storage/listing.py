"""The files that paths, folders and globs stand for, by the same rules on a disk and in a store."""

import fnmatch
import glob
import os
from collections.abc import Iterator, Sequence

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.storage import versions
from coconino.storage.files import File, LocalFile
from coconino.storage.partitions import partition_of
from coconino.storage.paths import alternatives, is_hidden, is_remote, local_path

LISTING_OPTIONS = ("recursiveFileLookup", "pathGlobFilter", "basePath")


def list_files(
    paths: Sequence[str], options: Options | None = None, extensions: Sequence[str] = (), *, remote: bool = False
) -> list[File]:
    """List the data files of each path in turn. It is an error if there are none.

    Folders are read to any depth, unless `recursiveFileLookup` is false. If it is true, they name no partitions.
    `extensions`, in lower case, choose among the files of a folder or glob. A file that is named is always taken.
    A URL is refused unless `remote` is true.
    """
    options = options or Options()
    descends, is_flat = options.flag("recursiveFileLookup", True), options.flag("recursiveFileLookup")
    patterns, endings = alternatives(options.get("pathGlobFilter", "*")), tuple(extensions) or ("",)
    files: list[File] = []
    for given in paths:
        if remote and is_remote(given):
            from coconino.storage.remote import list_remote

            files += list_remote(given, options)
            continue
        base = local_path(options["basePath"]) if "basePath" in options else None
        found: dict[str, File] = {}  # `**` matches a folder and the files in it too
        for match in _matches(given):
            for path in _walk(match, descends) if os.path.isdir(match) else [match]:
                name = os.path.basename(path)
                is_wanted = name.lower().endswith(endings) or path == local_path(given)
                if is_wanted and any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
                    if base and os.path.commonpath([base, path]) != base:
                        raise AnalysisException(f"The option basePath must be a folder above {path}.")
                    folders = "" if is_flat else os.path.dirname(path)[len(base or match) :]
                    found.setdefault(path, LocalFile(path, partition_of(folders)))
        files += found.values()
    if not files:
        wanted = " or ".join(extensions) or "data"
        raise AnalysisException(f"There are no {wanted} files in {', '.join(paths) or 'the paths given'}.")
    versions.note(file.path for file in files if file.is_local)
    return files


def files_under(folder: str) -> list[File]:
    """The files of a local dataset, which may have none. The folder's name is not taken for a glob."""
    return [LocalFile(path, partition_of(os.path.dirname(path)[len(folder) :])) for path in _walk(folder, True)]


def _unreadable(error: OSError) -> None:
    raise AnalysisException(f"Cannot list {error.filename}: {error.strerror}.")


def _walk(folder: str, descends: bool) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_unreadable):
        folders[:] = sorted(name for name in folders if not is_hidden(name) and (descends or "=" in name))
        yield from (os.path.join(parent, name) for name in sorted(names) if not is_hidden(name))


def _matches(given: str) -> list[str]:
    if os.path.exists(path := local_path(given)):
        return [path]
    found = {match for pattern in alternatives(path) for match in glob.glob(pattern, recursive=True)}
    if not (matches := sorted(match for match in found if not is_hidden(os.path.basename(match)))):
        raise AnalysisException(f"The path does not exist: {given}")
    return matches
