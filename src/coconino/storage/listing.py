"""The files that paths, folders and globs stand for, by the same rules on a disk and in a store."""

import fnmatch
import re
from collections.abc import Iterator, Sequence

from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.storage import versions
from coconino.storage.files import File
from coconino.storage.partitions import partition_of
from coconino.storage.paths import alternatives, is_hidden, is_remote
from coconino.storage.trees import FileTree, LocalTree

LISTING_OPTIONS = ("recursiveFileLookup", "pathGlobFilter", "basePath")
_WILDCARD = re.compile(r"[*?\[]")


def list_files(
    paths: Sequence[str], options: Options | None = None, extensions: Sequence[str] = (), *, remote: bool = False
) -> list[File]:
    """List the data files of each path in turn. It is an error if there are none.

    Folders are read to any depth, unless `recursiveFileLookup` is false. If it is true, they name no partitions.
    `extensions`, in lower case, choose among the files of a folder or glob. A file that is named is always taken.
    A URL is refused unless `remote` is true.
    """
    options = options or Options()
    files: list[File] = []
    for given in paths:
        if not (remote and is_remote(given)):
            files += _files_of(LocalTree(), given, options, extensions)
        elif given.lower().startswith("http"):
            from coconino.storage.web import list_urls

            files += list_urls(given)
        else:
            from coconino.storage.s3 import BucketTree

            files += _files_of(BucketTree(given, options), given, options, extensions)
    if not files:
        wanted = " or ".join(extensions) or "data"
        raise AnalysisException(f"There are no {wanted} files in {', '.join(paths) or 'the paths given'}.")
    versions.note(file.path for file in files if file.is_local)
    return files


def files_under(folder: str) -> list[File]:
    """The files of a local dataset, which may have none. The folder's name is not taken for a glob."""
    tree = LocalTree()
    paths = _walk(tree, folder, descends=True)
    return [tree.file(path, partition_of(path.rpartition(tree.separator)[0][len(folder) :])) for path in paths]


def _files_of(tree: FileTree, given: str, options: Options, extensions: Sequence[str]) -> list[File]:
    descends = options.flag("recursiveFileLookup", True)
    is_flat = options.flag("recursiveFileLookup")
    name_patterns = alternatives(options.get("pathGlobFilter", "*"))
    endings = tuple(extensions) or ("",)
    named = tree.path_of(given)
    base = tree.path_of(options["basePath"]) if "basePath" in options else None
    if not (matches := _matches(tree, named)):
        raise AnalysisException(f"The path does not exist: {given}")
    found: dict[str, File] = {}  # `**` matches a folder and the folders in it too
    for match in matches:
        for path in [match] if tree.is_file(match) else _walk(tree, match, descends):
            folder, _, name = path.rpartition(tree.separator)
            is_wanted = name.lower().endswith(endings) or path == named
            if path in found or not is_wanted or not any(fnmatch.fnmatchcase(name, each) for each in name_patterns):
                continue
            found[path] = tree.file(path, partition_of("" if is_flat else folder[len(base or match) :]))
            if base and not path.startswith(base.rstrip(tree.separator) + tree.separator):
                raise AnalysisException(f"The option basePath must be a folder above {found[path].path}.")
    return list(found.values())


def _walk(tree: FileTree, folder: str, descends: bool) -> Iterator[str]:
    """A folder's files that are not hidden, and then those of its subfolders. Partitions are always entered."""
    entries = sorted((is_folder, name) for name, is_folder in tree.entries(folder).items() if not is_hidden(name))
    for is_folder, name in entries:
        path = folder.rstrip(tree.separator) + tree.separator + name
        if not is_folder:
            yield path
        elif descends or "=" in name:
            yield from _walk(tree, path, descends)


def _matches(tree: FileTree, path: str) -> list[str]:
    """The files and folders that a path stands for: itself if it exists, and otherwise what it matches as a glob."""
    found: set[str] = set()
    for pattern in tree.alternatives(path):
        if tree.is_file(pattern) or tree.is_folder(pattern):
            found.add(pattern)
            continue
        names = pattern.split(tree.separator)
        # A bucket's policy may forbid a look at the folders above the first wildcard.
        fixed = next((at for at, name in enumerate(names) if at and _WILDCARD.search(name)), len(names))
        matches = _expand(tree, tree.separator.join(names[:fixed]), names[fixed:])
        found.update(match for match in matches if not is_hidden(match.rpartition(tree.separator)[2]))
    return sorted(found)


def _expand(tree: FileTree, path: str, patterns: Sequence[str]) -> Iterator[str]:
    """What exists below a path, and matches one pattern at each level. `**` matches any number of folders."""
    if not patterns:
        if tree.is_file(path) or tree.is_folder(path):
            yield path
        return
    pattern, rest = patterns[0], patterns[1:]
    entries = tree.entries(path) if _WILDCARD.search(pattern) else {}
    if pattern == "**":
        yield from _expand(tree, path, rest)
        names = [name for name, is_folder in entries.items() if is_folder and not is_hidden(name)]
        rest = patterns
    elif pattern in entries or not _WILDCARD.search(pattern):  # a folder may really be called `maps [old]`
        names = [pattern]
    else:
        visible = (name for name in entries if pattern.startswith(".") or not name.startswith("."))
        names = [name for name in visible if fnmatch.fnmatchcase(name, pattern)]
    for name in names:
        yield from _expand(tree, path + tree.separator + name, rest)
