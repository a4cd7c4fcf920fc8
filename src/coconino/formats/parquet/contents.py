"""What an existing Parquet part tells of its columns, for the check before an append."""

import itertools

from coconino import types
from coconino.formats.nested import FieldPath, converted_at, path_text
from coconino.formats.parquet.files import Footer, open_parquet
from coconino.formats.parquet.schemas import column_types, partition_types
from coconino.formats.writing.contents import Contents
from coconino.formats.writing.statistics import GeometryStatistics
from coconino.storage.files import File

_SAMPLED_BATCHES, _BATCH_ROWS = 16, 1024


def stored_types(footer: Footer) -> dict[str, types.DataType]:
    """The types of a file's columns, and of those that its folders name, by their names in lower case."""
    found = column_types(footer, as_geometry=True) | partition_types(footer)
    return {name.lower(): data_type for name, data_type in found.items() if data_type != types.NullType()}


def contents(file: File) -> Contents:
    footer = Footer(file)
    footer.learn_definitions()
    stored = stored_types(footer)
    type_names = {name: data_type.simpleString() for name, data_type in stored.items()}
    srids: dict[FieldPath, int | None] = {}
    for field_path, column in footer.spatial.items():
        key = tuple(map(str.lower, field_path))
        if field_path in footer.sparks.paths:
            type_names[key[0]] = f"{stored[key[0]].simpleString()} as Spark's own writer stores it"
            srids[key] = _first_srid(file, field_path)
        else:
            srids[key] = column.srid if column.crs or column.geometry_types or column.bbox else None
    return Contents(type_names, srids)


def _first_srid(file: File, field_path: FieldPath) -> int | None:
    """The SRID of the first geometries of a field, which are EWKB, if they have one in common."""
    statistics = GeometryStatistics(path_text(field_path))
    with open_parquet(file) as parquet:
        for batch in itertools.islice(parquet.iter_batches(_BATCH_ROWS, columns=[field_path[0]]), _SAMPLED_BATCHES):
            converted_at(batch[0], field_path[1:], statistics.as_iso)
    return min(statistics.srids) if len(statistics.srids) == 1 else None
