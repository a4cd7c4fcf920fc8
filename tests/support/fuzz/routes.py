"""Damaged geometries by every route into a session. Each gives what ST_GeomFromWKB gives, or a clean error."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from coconino.errors import CoconinoError
from fuzz.guards import is_error, note
from fuzz.readers import assert_stored_form, call
from fuzz.values import damaged_bytes, odd_wkb

FORMATS = {"geoparquet": "parquet", "geojson": "json", "geopackage": "gpkg", "flatgeobuf": "fgb", "shapefile": "shp"}
_GEO = {"version": "1.1.0", "primary_column": "g", "columns": {"g": {"encoding": "WKB", "geometry_types": []}}}
_SOUND = "SELECT id, ST_SetSRID(ST_MakeEnvelope(id, 0, id + 1, 2), 4326) AS geometry FROM range({})"


def _geoparquet(session, value, folder):
    table = pa.table({"g": [value]}).replace_schema_metadata({"geo": json.dumps(_GEO)})
    pq.write_table(table, folder / "one.parquet")
    return session.read.format("geoparquet").load(str(folder / "one.parquet"))


def _geopackage(session, value, folder):
    session.sql(_SOUND.format(1)).write.format("geopackage").mode("overwrite").save(str(folder / "one"))
    path = str(next((folder / "one").glob("*.gpkg")))
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f'DROP TRIGGER "{trigger}"')
        table, column = database.execute("SELECT table_name, column_name FROM gpkg_geometry_columns").fetchone()
        database.execute(f'UPDATE "{table}" SET "{column}" = ?', [b"GP\0\1\0\0\0\0" + value])
    frame = session.read.format("geopackage").load(path)
    return frame.select(next(each.name for each in frame.schema if each.dataType.typeName() == "geometry")).toDF("g")


def _geoarrow(session, value, folder):
    field = pa.field("g", pa.binary(), metadata={"ARROW:extension:name": "geoarrow.wkb"})
    return session.createDataFrame(pa.table([[value]], pa.schema([field])))


def _selected(expression):
    return lambda session, value, folder: session.sql(f"SELECT {expression} AS g", {"v": value})


def _returned(session, value, folder):
    session.udf.register("returned", lambda: value, "geometry")
    return session.sql("SELECT returned() AS g")


READING = {
    "constructor": _selected("ST_GeomFromWKB(:v)"),
    "hexadecimal": _selected("ST_GeomFromWKB(hex(:v))"),
    "geography": _selected("ST_GeogToGeometry(ST_GeogFromEWKB(:v))"),
    "GeoArrow": _geoarrow,
    "GeoParquet": _geoparquet,
    "GeoPackage": _geopackage,
}
# Bytes are not a geometry, however sound they are.
REFUSING = {
    "argument": _selected(":v"),
    "cast": _selected("CAST(:v AS GEOMETRY)"),
    "text": _selected("CAST(CAST(:v AS STRING) AS GEOMETRY)"),
    "coalesce": _selected("coalesce(:v, ST_Point(0, 0))"),
    "array": _selected("array(ST_Point(0, 0), :v)[1]"),
    "union": _selected("ST_Point(0, 0) UNION ALL SELECT :v"),
    "UDF": _returned,
}


def _read(make):
    try:
        return [bytes(row[0]) if row[0] else None for row in make().selectExpr("ST_AsBinary(g)").collect()]
    except CoconinoError as error:
        return error


def check_route(session, route, value, folder):
    """Whether the value was read."""
    note(route, value)
    found = _read(lambda: (READING | REFUSING)[route](session, value, Path(folder)))
    (expected,) = call("ST_GeomFromWKB", [value])
    if route in REFUSING or (is_error(expected) and (is_error(found) or route != "GeoPackage")):
        assert is_error(found), f"{route} let {value.hex()} through"
    elif route != "GeoPackage":
        assert found == call("ST_AsBinary", [expected]), f"{route} gave {found} for {value.hex()}"
    elif not is_error(found):  # GDAL has a reader of its own, which mends some faults
        assert found != [None] or (not is_error(expected) and shapely.from_wkb(expected).is_empty), (
            f"{value.hex()} silently became NULL"
        )
        assert_stored_form([each for each in found if each], lambda _: value.hex())
    return not is_error(found)


def check_routes(session, rng, count, folder):
    for turn in range(count):
        value, route = odd_wkb(rng), [*READING, *REFUSING][turn % (len(READING) + len(REFUSING))]
        check_route(session, route, damaged_bytes(rng, value, value) if rng.random() < 0.8 else value, folder)


def check_damaged_files(session, rng, count, folder):
    """Whatever is read from a damaged file is well formed."""
    name = rng.choice(list(FORMATS))
    session.sql(_SOUND.format(3)).write.format(name).save(str(Path(folder, f"sound.{FORMATS[name]}")))
    (path,) = (each for each in Path(folder).rglob(f"*{FORMATS[name]}") if each.is_file())
    whole = path.read_bytes()
    for _ in range(count):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + damaged_bytes(rng, whole[at : at + 64], whole[:64]) + whole[at + 64 :])
        note(name, at)
        with contextlib.suppress(CoconinoError):
            table = session.read.format(name).load(str(path))
            for column in (each.name for each in table.schema if each.dataType.typeName() == "geometry"):
                values = [bytes(row[0]) for row in table.selectExpr(f"ST_AsEWKB(`{column}`)").collect() if row[0]]
                assert_stored_form(values, lambda _, at=at: f"{name} damaged at {at}")
