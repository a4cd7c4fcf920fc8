"""Refuse new part files that do not fit the dataset they would join: by format, partitions, column types or CRS.

The types and CRS of old files are sampled, since a dataset may have very many. Where files name their columns, one may
have more or fewer of them than another, because readers match them by name.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from coconino import types
from coconino.config.options import Options
from coconino.crs.srids import crs_name
from coconino.errors import AnalysisException
from coconino.formats.base import WritableFormat
from coconino.formats.nested import path_text
from coconino.formats.parquet.sizes import spread
from coconino.formats.registry import format_by_extension
from coconino.formats.writing.contents import Contents
from coconino.storage.files import File
from coconino.storage.listing import files_under
from coconino.storage.targets import Target

# The types that hold every value of another.
_WIDER = {
    "tinyint": ("smallint", "int", "bigint", "float", "double"),
    "smallint": ("int", "bigint", "float", "double"),
    "int": ("bigint", "double"),
    "float": ("double",),
}


class _PartFile(NamedTuple):
    file: File
    format: WritableFormat  # formats whose parts have one extension, such as JSON and GeoJSON, count as one


def _data_files(folder: Path) -> list[_PartFile]:
    parts = []
    for file in files_under(str(folder)):
        if isinstance(named := format_by_extension(file.name), WritableFormat):
            owner = format_by_extension(f"part{named.part_extension}")
            parts.append(_PartFile(file, owner if isinstance(owner, WritableFormat) else named))
    return parts


def _old_files(target: Target) -> list[_PartFile]:
    return _data_files(target.path) if target.keeps_old_files and not target.is_single and target.path.is_dir() else []


def _misfit(old: Contents, new: Contents) -> str | None:
    if old.layout and new.layout and old.layout != new.layout:
        return f"it has {old.layout}, and the new rows have {new.layout}. Write them alike."
    for name in sorted(old.types.keys() & new.types.keys()):
        if old.types[name] != new.types[name]:
            return f"the column {name} is {old.types[name]} there, and {new.types[name]} in the new rows. Cast it."
    if columns := sorted(field_path for field_path in old.srids.keys() ^ new.srids.keys() if len(field_path) == 1):
        owner = "the dataset has" if columns[0] in old.srids else "the new rows have"
        return f"only {owner} the geometry column {columns[0][0]}. Give both the same geometry columns."
    for field_path in sorted(old.srids.keys() & new.srids.keys()):
        name = path_text(field_path)
        there = old.srids[field_path]
        here = new.srids[field_path]
        if there is not None and here is not None and there != here:
            remedy = f"ST_Transform({name}, '{there}')" if there and here else f"ST_SetSRID({name}, {there})"
            return f"{name} is in {crs_name(there)} there, and in {crs_name(here)} in the new rows. Write {remedy}."
    return None


def _sampled(files: list[_PartFile], options: Options, names: Collection[str] = ()) -> list[Contents]:
    """The contents of some of the files. One whose geometries are all NULL may lack the CRS that the others state."""
    found = [format.contents(file, options, names) for file, format in spread(files)]
    known = {field_path: srid for each in found for field_path, srid in each.srids.items() if srid}
    return [each._replace(srids={at: srid or known.get(at, srid) for at, srid in each.srids.items()}) for each in found]


def _partitioning(file: File) -> str:
    return f"partitioned by {', '.join(file.partition)}" if file.partition else "not partitioned"


def _cause(old: list[_PartFile], new: list[_PartFile], options: Options, names: Collection[str]) -> str | None:
    """Why the new files do not fit the old, if they do not."""
    new_file, new_format = new[0]
    for file, format in old:
        if list(file.partition) != list(new_file.partition):
            return f"it is {_partitioning(file)}, and the new rows are {_partitioning(new_file)}. Change partitionBy."
        if format is not new_format:
            return f"it has {format.name} files, and the new rows are {new_format.name}. Write the same format."
    before = _sampled(old, options, names)
    added = _sampled(new, options)
    return next(filter(None, (_misfit(there, here) for there in before for here in added)), None)


def check_fit(target: Target, folder: Path, options: Options, names: Collection[str]) -> None:
    """Raise unless the files in `folder`, which have columns of these names, fit those that the target keeps."""
    old = _old_files(target)
    new = _data_files(folder) if old else []
    if target.mode == "overwrite":
        replaced = {tuple(file.partition.items()) for file, _ in new}
        old = [part for part in old if tuple(part.file.partition.items()) not in replaced]
    if old and new and (cause := _cause(old, new, options, names)):
        raise AnalysisException(f"The new rows do not fit the dataset {target.path}: {cause}")


def dataset_srids(target: Target, options: Options) -> dict[str, int]:
    """The SRIDs of the dataset that is added to, by the names of its places in lower case."""
    found = _sampled(_old_files(target), options)
    return {path_text(field_path): srid for each in found for field_path, srid in each.srids.items() if srid}


def widenings(target: Target, schema: Any) -> dict[str, str]:
    """The columns of a schema that must be cast to the wider type which the dataset has for them, and that type."""
    if not (files := _old_files(target)):
        return {}
    stored = files[0].format.binding_types(files[0].file)
    pairs = ((field, stored.get(field.name.lower())) for field in schema)
    return {
        field.name: there.simpleString()
        for field, there in pairs
        if there is not None and _is_wider(there, field.dataType)
    }


def _is_wider(wide: types.DataType, narrow: Any) -> bool:
    """Whether `wide` holds every value of `narrow`. `narrow` is a type of ours or of PySpark's."""
    if wide.simpleString() == narrow.simpleString() or types.has_spatial(wide):
        return False
    if isinstance(wide, types.DecimalType) and hasattr(narrow, "scale"):
        return wide.scale >= narrow.scale and wide.precision - wide.scale >= narrow.precision - narrow.scale
    if narrow.simpleString() == "void":
        return not isinstance(wide, (types.StructType, types.ArrayType, types.MapType))
    return wide.simpleString() in _WIDER.get(narrow.simpleString(), ())
