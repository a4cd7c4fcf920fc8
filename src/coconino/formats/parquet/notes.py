"""What a Parquet footer says beyond Parquet and GeoParquet, so that a table reads back as it was written.

Our writer's notes are JSON under the key `coconino`. Spark's own writer has its schema under a key of its own, in which
a geometry is one of our classes. Other programs copy these keys while they change the columns, so a reader checks each
note against the file.
"""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from coconino.formats.nested import MEMBER_TYPES, FieldPath
from coconino.formats.parquet.geo_footer import DAMAGE, GeoColumn

NOTES_KEY = b"coconino"
DEFINITIONS_KEY = "coconino.crs"  # in the metadata of a Spark column: PROJJSON for each derived SRID
_SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_GEOMETRY_CLASS = "coconino.engines.spark.types.GeometryUDT"


class Notes(NamedTuple):
    computed: tuple[str, ...] = ()  # the covering columns that our writer filled
    added: tuple[str, ...] = ()  # those of them that were not among the user's columns
    nested: tuple[tuple[FieldPath, GeoColumn], ...] = ()  # where arrays, maps and structs hold WKB
    intervals: tuple[str, ...] = ()  # the columns whose numbers are microseconds
    partitions: tuple[tuple[str, str], ...] = ()  # the names and SQL types of the columns that folders name

    @classmethod
    def parse(cls, metadata: Mapping[bytes, bytes]) -> "Notes":
        """The notes among a footer's keys. Raises ValueError if they are damaged."""
        return cls._from_json(metadata.get(NOTES_KEY, b"{}"))

    @classmethod
    @functools.lru_cache(16)  # the files of a dataset mostly have the same notes
    def _from_json(cls, text: bytes) -> "Notes":
        try:
            given = json.loads(text)
            return cls(
                tuple(map(str, given.get("computed", ()))),
                tuple(map(str, given.get("added", ()))),
                tuple(
                    (tuple(map(str, field_path)), GeoColumn.from_json(each))
                    for field_path, each in given.get("nested", ())
                ),
                tuple(map(str, given.get("intervals", ()))),
                tuple((str(name), str(type_name)) for name, type_name in given.get("partitions", ())),
            )
        except DAMAGE as error:
            raise ValueError(f"its coconino metadata is damaged ({type(error).__name__}: {error})") from None

    def to_metadata(self) -> dict[bytes, bytes]:
        """The key for a footer, or none if there is nothing to note."""
        members = self._asdict() | {"nested": [(field_path, column.to_json()) for field_path, column in self.nested]}
        stated = {name: value for name, value in members.items() if value}
        return {NOTES_KEY: json.dumps(stated, allow_nan=False).encode()} if stated else {}


class SparkGeometries(NamedTuple):
    """The geometries in a file of Spark's own writer. They are EWKB, so each value has its SRID."""

    paths: tuple[FieldPath, ...] = ()
    definitions: tuple[dict[str, str], ...] = ()  # of derived SRIDs

    @classmethod
    def parse(cls, metadata: Mapping[bytes, bytes]) -> "SparkGeometries":
        if b"coconino" not in (text := metadata.get(_SPARK_SCHEMA_KEY, b"")):
            return cls()
        try:
            schema = json.loads(text)
            noted = (field["metadata"].get(DEFINITIONS_KEY) for field in schema["fields"])
            return cls(tuple(_geometry_paths(schema, ())), tuple(map(dict, filter(None, noted))))
        except DAMAGE as error:
            raise ValueError(f"its Spark schema is damaged ({type(error).__name__}: {error})") from None


def _geometry_paths(data_type: Any, field_path: FieldPath) -> Iterator[FieldPath]:
    """The paths to the geometries in a type, which is given in Spark's JSON."""
    if not isinstance(data_type, dict):
        return
    if data_type.get("pyClass") == _GEOMETRY_CLASS:
        yield field_path
    for field in data_type.get("fields", ()):
        yield from _geometry_paths(field["type"], (*field_path, field["name"]))
    for member, step in MEMBER_TYPES.items():
        yield from _geometry_paths(data_type.get(member), (*field_path, step))
