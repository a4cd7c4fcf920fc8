"""GeoPackage: a table with its own columns, or the list of tables."""

import os
import pathlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
import pyarrow as pa

from coconino import types
from coconino.engines.duckdb.sources import quote_name
from coconino.io.files import BadFile, Columns, FileScan
from coconino.io.formats import Request
from coconino.io.gdal import Layer, LayerScan, check_start
from coconino.io.paths import list_files

OPTIONS = ("tableName", "showMetadata")
_CONTENTS = "gpkg_contents"
_CONTENTS_SCHEMA = types.StructType(
    [
        *(
            types.StructField(name, types.StringType())
            for name in ("table_name", "data_type", "identifier", "description")
        ),
        types.StructField("last_change", types.TimestampType()),
        *(types.StructField(name, types.DoubleType()) for name in ("min_x", "min_y", "max_x", "max_y")),
        types.StructField("srs_id", types.IntegerType()),
    ]
)


@contextmanager
def _database(path: str) -> Iterator[sqlite3.Connection]:
    with open(path, "rb") as file:
        check_start(file.read(16), b"SQLite format 3", "a GeoPackage")
    # Without a log of changes to apply, SQLite need make no file, so the folder may be read-only.
    access = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{pathlib.Path(path).as_uri()}?{access}", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise BadFile(f"it is truncated, damaged or not a GeoPackage: {error}") from None


def _chosen(kinds: dict[str, str], wanted: str | None) -> str:
    """A file of one layer needs no name, even if it has plain tables too, such as QGIS's styles."""
    readable = [name for name, kind in kinds.items() if kind in ("features", "attributes", "aspatial")]
    listing = f"It has {', '.join(readable)}" if readable else "It has no features"
    if wanted is None:
        if len(layers := [name for name in readable if kinds[name] == "features"] or readable) == 1:
            return layers[0]
        raise BadFile(f"name a layer with the option tableName. {listing}" if readable else "it has no features")
    if (name := next((name for name in kinds if name.lower() == wanted.lower()), None)) is None:
        raise BadFile(f"there is no layer {wanted}. {listing}")
    if name not in readable:
        raise BadFile(f"{name} holds {kinds[name]}, and rasters cannot be read. {listing}")
    return name


def _stated_rows(database: sqlite3.Connection, name: str) -> int | None:
    """GDAL keeps a count in the files that it writes."""
    try:
        found = database.execute("SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = ?", [name]).fetchone()
    except sqlite3.OperationalError:
        return None
    return found[0] if found and isinstance(found[0], int) else None


class _Table(Layer):
    def unread(self, path: str, ids: np.ndarray) -> int | None:
        key, table, geometry = (quote_name(str(each)) for each in (self.id_column, self.name, self.geometry_column))
        with _database(path) as database:
            sql = (
                f"SELECT min({key}) FROM {table} WHERE {key} IN (SELECT value FROM json_each(?)) AND length({geometry})"
            )
            return database.execute(sql, [str(ids.tolist())]).fetchone()[0]

    def check_count(self, path: str, count: int) -> None:
        """A program other than GDAL may have left the stated count out of date."""
        if count < self.rows:
            with _database(path) as database:
                self.rows = database.execute(f"SELECT count(*) FROM {quote_name(str(self.name))}").fetchone()[0]
        super().check_count(path, count)


class _Contents(FileScan):
    def read(self, path: str, part: None, columns: Sequence[str]) -> Iterator[Columns]:
        values = ", ".join(_CONTENTS_SCHEMA.names).replace("last_change", "strftime('%Y-%m-%dT%H:%M:%fZ', last_change)")
        with _database(path) as database:
            rows = database.execute(f"SELECT {values} FROM {_CONTENTS}").fetchall()
        yield len(rows), dict(zip(_CONTENTS_SCHEMA.names, map(pa.array, zip(*rows))))


def scan(request: Request) -> FileScan:
    options, files = request.options, list_files(request.paths, request.options, request.format.extensions)
    if options.flag("showMetadata"):
        return _Contents(files, [[None]] * len(files), _CONTENTS_SCHEMA, request.schema)

    def layers_of(path: str) -> list[Layer]:
        with _database(path) as database:
            kinds = dict(database.execute(f"SELECT table_name, data_type FROM {_CONTENTS}"))
            name = _chosen(kinds, options.get("tableName"))
            order = [row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", [name])]
            rows = _stated_rows(database, name)
        (layer := _Table(name, ".gpkg")).describe(path, key="id of the feature", rows=rows)
        found = {layer.stored_names[each.name.lower()]: each.dataType for each in layer.fields}
        names = {layer.geometry_column: "geometry"} if options.flag("flatten") else {}
        layer.set_fields([(names.get(each, each), each, found[each]) for each in order if each in found])
        return [layer]

    return LayerScan(request, files, layers_of)
