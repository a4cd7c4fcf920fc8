"""GeoPackage: a table with its own columns, or the list of tables."""

import pathlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa

from coconino import types
from coconino.formats.bad_records import BadRecords, is_utf8
from coconino.formats.base import Request
from coconino.formats.file_scan import BadFile, Columns, FileScan
from coconino.formats.ogr.gdal_format import GdalFormat
from coconino.formats.ogr.geopackage_columns import Column, column_of, converted, misfit_sql
from coconino.formats.ogr.geopackage_format import GeoPackage
from coconino.formats.ogr.iso_times import TIME_TYPES, times
from coconino.formats.ogr.layer_geometry import checked_geometries
from coconino.formats.ogr.layers import LayerReader, LayerScan, check_start, chosen_layer, stated_srid
from coconino.formats.scan import with_srid
from coconino.geometry.wkb import TYPE_NAMES
from coconino.sql.duckdb_text import quote_name
from coconino.storage.files import File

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
def _database(file: File) -> Iterator[sqlite3.Connection]:
    check_start(file.read(0, len(GeoPackage.magic)), GeoPackage.magic, GeoPackage.title)
    # Without a log of changes to apply, SQLite need make no file, so the folder may be read-only.
    log = file.sibling(f"{file.name}-wal")
    path, access = (file.as_local([log]), "mode=ro") if log else (file.as_local(), "immutable=1")
    try:
        uri = f"{pathlib.Path(path).as_uri()}?{access}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:  # batches go to any thread
            yield database
    except sqlite3.Error as error:
        raise BadFile(f"it is truncated, damaged or not a GeoPackage: {error}") from None


def _stated_rows(database: sqlite3.Connection, name: str) -> int | None:
    """The table's number of rows, if the file states it, as those do that GDAL writes."""
    try:
        found = database.execute("SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = ?", [name]).fetchone()
    except sqlite3.OperationalError:
        return None
    return found[0] if found and isinstance(found[0], int) else None


def _geometry_column(database: sqlite3.Connection, name: str) -> tuple[str | None, int, bool]:
    """A table's geometry column: its name in lower case, its srs_id, and whether pyogrio knows its type."""
    found = None
    if database.execute("SELECT 1 FROM pragma_table_info('gpkg_geometry_columns')").fetchone():
        listed = "column_name, srs_id, upper(geometry_type_name), z = 1 OR m = 1"
        sql = f"SELECT {listed} FROM gpkg_geometry_columns WHERE lower(table_name) = lower(?)"
        found = database.execute(sql, [name]).fetchone()
    if found is None:
        return None, 0, True
    column, srs_id, geometry_type, needs_z_or_m = found
    return (
        column.lower(),
        srs_id,
        geometry_type in map(str.upper, TYPE_NAMES) or (geometry_type == "GEOMETRY" and not needs_z_or_m),
    )


def _srid(database: sqlite3.Connection, srs_id: int) -> int:
    """The ids 0 and -1 mean "undefined". An extension keeps WKT 2 beside WKT 1, which cannot express every CRS."""
    if srs_id in (0, -1):
        return 0
    cursor = database.execute("SELECT * FROM gpkg_spatial_ref_sys WHERE srs_id = ?", [srs_id])
    if not (row := dict(zip((name.lower() for name, *_ in cursor.description), cursor.fetchone() or ()))):
        return 0
    code = row.get("organization_coordsys_id")
    authority = str(row.get("organization")).upper()
    texts = [str(row.get(name) or "").strip() for name in ("definition_12_063", "definition")]
    text = next((each for each in texts if each.lower() not in ("", "undefined")), None)
    return stated_srid(f"{authority}:{code}" if authority in ("EPSG", "ESRI") else None, text)


class _Table(LayerReader):
    def __init__(
        self, format: GdalFormat, file: File, request: Request, database: sqlite3.Connection, name: str
    ) -> None:
        super().__init__(format, file, request)
        self.name, self._table = name, quote_name(name)
        # A hidden column is 1 in a virtual table, and 2 or 3 if it is generated.
        sql = "SELECT name, upper(type), pk, hidden FROM pragma_table_xinfo(?) WHERE hidden <> 1"
        if not (listed := database.execute(sql, [name]).fetchall()):
            raise BadFile(f"it lists the layer {name}, but has no such table")
        keys = [(column, declared) for column, declared, is_key, _ in listed if is_key]
        self._key = keys[0][0] if [declared for _, declared in keys] == ["INTEGER"] else None  # a view has none
        geometry, srs_id, is_usual = _geometry_column(database, name)
        self.srid = _srid(database, srs_id)
        self._suits_gdal = is_usual and self._key is not None
        fields = []
        for column, declared, _, is_generated in listed:
            if is_geometry := column.lower() == geometry:
                found = Column(column, types.GeometryType(), is_standard=True)
            else:
                found = column_of(database, self._table, column, declared, self.declared.get(column.lower()))
            self._suits_gdal &= found.is_standard and not is_generated
            if found.is_undecided:
                self.undecided.add(found)
            fields.append(
                ("geometry" if is_geometry and request.options.flag("flatten") else column, found, found.data_type)
            )
        self.set_fields(fields)
        stated = _stated_rows(database, name)
        self.rows = self._counted(database) if stated is None else stated

    def _counted(self, database: sqlite3.Connection) -> int:
        return database.execute(f"SELECT count(*) FROM {self._table}").fetchone()[0]

    def read(self, columns: Sequence[str], batch_rows: int) -> Iterator[Columns]:
        wanted: dict[str, Column] = {name: self.stored[name][0] for name in columns}
        with _database(self.file) as database:
            database.text_factory = bytes  # text that is not UTF-8 is then one bad value
            if self._suits_gdal:
                yield from self._from_gdal(database, wanted, batch_rows)
            else:
                yield from self._from_sqlite(database, wanted, batch_rows)

    def _from_sqlite(
        self, database: sqlite3.Connection, wanted: dict[str, Column], batch_rows: int, where: str = "1"
    ) -> Iterator[Columns]:
        """The values as they are stored. Rows without a key are numbered from 1."""
        key = quote_name(self._key) if self._key else None
        listed = ", ".join([key or "NULL", *(quote_name(each.name) for each in wanted.values())])
        order, count = f"ORDER BY {key}" if key else "", 0
        cursor = database.execute(f"SELECT {listed} FROM {self._table} WHERE {where} {order}")
        while rows := cursor.fetchmany(batch_rows):
            ids, *stored = zip(*rows)
            bad = self.bad_records(ids if key else range(count + 1, count + 1 + len(rows)))
            found = {name: converted(values, column, bad) for (name, column), values in zip(wanted.items(), stored)}
            count += len(rows)
            yield self._finished(found, wanted, bad)

    def _from_gdal(self, database: sqlite3.Connection, wanted: dict[str, Column], batch_rows: int) -> Iterator[Columns]:
        """Read the rows through GDAL.

        GDAL is several times faster. A batch that it may have misread is read again from SQLite.
        """
        geometry = next((each.name for each in wanted.values() if each.data_type == types.GeometryType()), None)
        attributes = [each for each in wanted.values() if each.name not in (geometry, self._key)]
        names, count = [each.name for each in attributes], 0
        with self.located() as source, closing(self.features(source, names, bool(geometry), batch_rows)) as batches:
            for ids, batch in batches:
                count += len(ids)
                stored = dict(zip(batch.schema.names, batch.columns)) | {self._key: batch.column(0)}
                stored[geometry] = batch.columns[-1]
                span = f"{quote_name(str(self._key))} BETWEEN {ids.min()} AND {ids.max()}"
                if self._is_sound(database, span, stored, attributes, geometry):
                    found = {name: stored[each.name] for name, each in wanted.items()}
                    yield self._finished(found, wanted, self.bad_records(ids))
                else:
                    yield from self._from_sqlite(database, wanted, batch_rows, span)
        if count < self.rows:  # a program other than GDAL may have left the stated count out of date
            self.rows = self._counted(database)
        self.check_count(count)

    def _is_sound(
        self,
        database: sqlite3.Connection,
        span: str,
        stored: dict[Any, pa.Array],
        attributes: list[Column],
        geometry: str | None,
    ) -> bool:
        """Whether GDAL's batch has the values of the rows that `span` selects."""
        rows = f"FROM {self._table} WHERE {span}"
        if geometry and (shapes := stored[geometry]).null_count:  # GDAL gives NULL for one that it cannot read
            (filled,) = database.execute(f"SELECT count(*) {rows} AND length({quote_name(geometry)})").fetchone()
            if filled != len(shapes) - shapes.null_count:
                return False
        if not all(is_utf8(stored[each.name]) for each in attributes):
            return False
        tests = " OR ".join(filter(None, (misfit_sql(each, stored[each.name]) for each in attributes)))
        return not (tests and database.execute(f"SELECT 1 {rows} AND ({tests}) LIMIT 1").fetchone())

    def _finished(self, found: dict[str, pa.Array], wanted: dict[str, Column], bad: BadRecords) -> Columns:
        for name, column in wanted.items():
            values = getattr(found[name], "storage", found[name])
            if column.data_type == types.GeometryType():
                values = with_srid(checked_geometries(values, bad), self.srid)
            elif column.data_type in TIME_TYPES:
                values = times(values, column.data_type, column.name, bad)
            found[name] = values
        return bad.kept_columns(found)


class _Contents(FileScan):
    def read(self, file: File, part: None, columns: Sequence[str]) -> Iterator[Columns]:
        values = ", ".join(_CONTENTS_SCHEMA.names).replace("last_change", "strftime('%Y-%m-%dT%H:%M:%fZ', last_change)")
        with _database(file) as database:
            rows = database.execute(f"SELECT {values} FROM {_CONTENTS}").fetchall()
        yield len(rows), dict(zip(_CONTENTS_SCHEMA.names, map(pa.array, zip(*rows))))


def scan(format: GdalFormat, request: Request) -> FileScan:
    options, files = request.options, format.files(request)
    if options.flag("showMetadata"):
        return _Contents(files, [[None]] * len(files), _CONTENTS_SCHEMA, request.schema)

    def layers_of(file: File) -> list[LayerReader]:
        with _database(file) as database:
            contents = dict(database.execute(f"SELECT table_name, data_type FROM {_CONTENTS}"))
            return [_Table(format, file, request, database, chosen_layer(contents, options.get("tableName")))]

    return LayerScan(request, files, layers_of)
