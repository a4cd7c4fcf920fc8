"""What is written reads back the same, in this process and in another."""

import datetime
import json
import subprocess
import sys
from pathlib import Path

import geopandas
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely
from round_trips import round_trip
from shapely import Point

from coconino.crs import srids
from coconino.errors import ExecutionError, GeometryError

RELEASED = Path(__file__).parents[1] / "support" / "released_files"
CUSTOM = "+proj=laea +lat_0=35 +lon_0=-111 +datum=WGS84"
PLACES = "SELECT id, ST_SetSRID(ST_Point(id, 47), 4326) AS geometry FROM range(3)"
NESTED = """
SELECT id, if(id = 1, NULL, array(g, NULL)) AS stops, named_struct('n', 1, 'legs', array(array(g))) AS route,
  map('home', g) AS named
FROM (SELECT id, ST_SetSRID(ST_Point(id, 2), {}) AS g FROM range(3))
"""


@pytest.fixture
def custom_srid(monkeypatch):
    """The only derived SRID that this process knows, until the test forgets it or ends."""
    monkeypatch.setattr(srids, "_definitions", {})
    monkeypatch.setattr(srids, "_identified", srids._identified.__wrapped__)  # its cache would outlast them
    srids.register_definitions({1_234_567_890: pyproj.CRS(CUSTOM).to_json()})
    return 1_234_567_890


@pytest.mark.every(spark=8)
@pytest.mark.parametrize("seed", range(21))
@pytest.mark.slow
def test_every_type_through_every_format(sedona, tmp_path, seed):
    round_trip(sedona, tmp_path, seed)


@pytest.mark.connect
def test_load_gives_geometry_and_no_added_column(sedona, tmp_path):
    given = sedona.sql(PLACES)
    given.write.format("geoparquet").save(path := str(tmp_path / "places"))
    assert "geometry_bbox" in pq.read_table(path).column_names
    for back in (sedona.read.load(path), sedona.sql(f"SELECT * FROM geoparquet.`{path}`")):
        assert back.dtypes == given.dtypes and sorted(back.collect()) == given.collect()
    assert [kind for _, kind in sedona.read.parquet(path).dtypes][1] == "binary"
    assert sedona.read.parquet(path).columns == ["id", "geometry", "geometry_bbox"]


def test_an_added_covering_can_be_named(sedona, tmp_path):
    sedona.sql(PLACES).write.save(path := str(tmp_path / "a.parquet"), singleFile=True)
    (back := sedona.read.load(path)).createOrReplaceTempView("places")
    for table in ("places", f"geoparquet.`{path}`"):
        found = sedona.sql(f"SELECT *, geometry_bbox.ymax FROM {table} WHERE geometry_bbox.xmin = 1")
        assert found.collect() == [(1, Point(1, 47), 47)]
    assert back.where("geometry_bbox.xmin > 1").select("id", "geometry_bbox.xmax").collect() == [(2, 2)]
    assert back.select("geometry_bbox").columns == ["geometry_bbox"] and back.select("*").columns == ["id", "geometry"]


def test_a_covering_of_the_users_stays_in_view(embedded, tmp_path):
    box = "named_struct('xmin', 0D, 'ymin', 0D, 'xmax', 9D, 'ymax', 99D)"
    for name, options in (("geometry_bbox", {}), ("box", {"geoparquet.covering": "box"})):
        given = embedded.sql(PLACES).selectExpr("*", f"{box} AS {name}")
        given.write.save(tmp_path / name, "geoparquet", **options)
        assert embedded.read.load(tmp_path / name).dtypes == given.dtypes


def test_partitions_and_intervals_keep_their_types(sedona, tmp_path):
    keys = {
        "zip": "'10115'",
        "n": "id",
        "is_odd": "id = 1",
        "price": "1.50",
        "t": "TIMESTAMP_NTZ '2020-01-02 03:04:05'",
    }
    given = sedona.sql(PLACES).selectExpr("*", *(f"{value} AS {name}" for name, value in keys.items())).coalesce(1)
    for name, frame in (("a", given), ("b", given.selectExpr("INTERVAL '1 2' DAY TO HOUR AS wait", "*"))):
        frame.write.format("geoparquet").partitionBy(*keys).save(str(tmp_path / name))
        back = sedona.read.load(str(tmp_path / name))
        assert back.dtypes[-7:] == given.dtypes and back.orderBy("id").collect() == frame.collect()
    assert back.first().wait == datetime.timedelta(hours=26)


@pytest.mark.every(spark=2)
@pytest.mark.parametrize("options", [{"singleFile": True}, {"maxRecordsPerFile": 1}])
def test_nested_geometries_keep_their_crs_in_parquet(sedona, tmp_path, options, custom_srid):
    given = sedona.sql(NESTED.format(custom_srid))
    given.write.save(path := str(tmp_path / "a.parquet"), **options)
    assert pq.read_table(path).sort_by("id")["stops"].to_pylist()[:2] == [[Point(0, 2).wkb, None], None]
    wanted = given.collect()
    srids._definitions.clear()
    back = sedona.read.load(path)
    rows = back.orderBy("id").collect()
    assert back.dtypes == given.dtypes and rows == wanted
    for shape in (rows[2].stops[0], rows[1].route.legs[0][0], rows[0].named["home"]):
        assert srids.crs_of(int(shapely.get_srid(shape))) == pyproj.CRS(CUSTOM)


def test_a_bad_nested_geometry_is_named_by_its_row(embedded, tmp_path):
    embedded.sql(NESTED.format(0)).write.save(path := tmp_path / "a.parquet", singleFile=True)
    table, keys = pq.read_table(path), pq.read_metadata(path).metadata
    stops = [[Point(0, 0).wkb] * 3, None, [None, b"\1\1"]]
    pq.write_table(table.set_column(1, "stops", [stops]).replace_schema_metadata(keys), path)
    with pytest.raises(GeometryError, match=r"stops\[\] of row 3"):
        embedded.read.load(path).collect()
    assert embedded.read.load(path, mode="DROPMALFORMED").select("id").collect() == [(0,), (1,)]


@pytest.mark.parametrize("name", ["a.csv", "a.geojson", "a.gpkg"])
def test_nested_geometries_are_wkt_in_other_formats(embedded, tmp_path, name):
    given = embedded.sql(NESTED.format(4326)).selectExpr("ST_Point(0, 0) AS geometry", "route")
    given.write.save(tmp_path / name, singleFile=True)
    route = geopandas.read_file(tmp_path / name).route[2]
    assert (json.loads(route) if isinstance(route, str) else route) == {"n": 1, "legs": [["POINT (2 2)"]]}


@pytest.mark.every(spark=2)
@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("csv", "ST_AsEWKT(g)"),
        ("json", "array(ST_AsHEXEWKB(g))"),
        ("parquet", "ST_AsEWKB(g)"),
        ("parquet", "named_struct('a', ST_AsEWKB(ST_Force3D(g)))"),
    ],
)
def test_a_derived_srid_is_not_stored_without_its_definition(sedona, tmp_path, custom_srid, source, value):
    rows = f"SELECT {value} AS v FROM (SELECT ST_SetSRID(ST_Point(1, 2), {{}}) AS g)"
    with pytest.raises(Exception, match=r"Cannot write v.*SRID 1234567890.*without its definition"):
        sedona.sql(rows.format(custom_srid)).write.save(str(tmp_path / "out"), source)
    sedona.sql(rows.format(3857)).write.save(str(tmp_path / "out"), source)


def test_an_unknown_derived_srid_is_refused(embedded, tmp_path):
    with pytest.raises(ExecutionError, match="definition is not known"):
        embedded.sql("SELECT ST_SetSRID(ST_Point(1, 2), 1999999999) AS g").write.parquet(tmp_path / "out")


@pytest.mark.spark
@pytest.mark.connect
def test_sparks_own_parquet_carries_definitions(sedona, tmp_path, custom_srid):
    sedona.sql(NESTED.format(custom_srid)).coalesce(1).write.parquet(path := str(tmp_path / "out"))
    srids._definitions.clear()
    assert sedona.read.parquet(path).columns[1] == "stops" and srids.crs_of(custom_srid) == pyproj.CRS(CUSTOM)
    script = f"""
from coconino import SedonaContext
rows = SedonaContext.builder().getOrCreate().read.load({path!r})
print(round(rows.selectExpr("ST_X(ST_Transform(stops[0], 'EPSG:4326'))").first()[0], 6))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "-111.0\n"
    )


@pytest.mark.spark
def test_sparks_own_geometry_and_microseconds_are_written(sedona, tmp_path):
    own = f"system.builtin.st_geomfromwkb(X'{Point(1, 2).wkb_hex}', 3857) AS g"
    sedona.range(1).selectExpr(own).write.save(str(tmp_path / "a.gpkg"))
    found = geopandas.read_file(next(tmp_path.glob("a.gpkg/*.gpkg")))
    assert (found.crs.to_epsg(), list(found.geometry)) == (3857, [Point(1, 2)])
    sedona.conf.set("spark.sql.session.timeZone", "America/Denver")
    times = sedona.sql("SELECT TIMESTAMP '2020-01-02 03:04:05.000006Z' AS a, TIMESTAMP_NTZ '2020-01-02 03:04:05' AS b")
    times.write.json(str(tmp_path / "times"))
    assert json.loads(next(tmp_path.glob("times/part-*")).read_text()) == {
        "a": "2020-01-01T20:04:05.000006-07:00",
        "b": "2020-01-02T03:04:05.000",
    }


@pytest.mark.parametrize("name", ["sparks-parquet", "geoparquet", "places.gpkg", "csv"])
def test_files_of_the_first_release_open_whole(sedona, name):
    options = {"format": "csv", "header": True} if name == "csv" else {}
    found = sedona.read.load(str(RELEASED / name), **options)
    geometry = "ST_SetSRID(ST_GeomFromWKT(geometry), 4326)" if name == "csv" else "geometry"
    rows = found.selectExpr("int(id)", "name", f"ST_AsEWKT({geometry})").collect()
    assert sorted(rows) == [(n, f"-é{n}", f"SRID=4326;POINT Z({n} 2 3)") for n in range(2)]
    others = {"sparks-parquet": {"geography", "box"}, "geoparquet": {"geometry_bbox"}, "places.gpkg": {"fid"}}
    assert set(found.columns) - {"id", "name", "geometry"} == others.get(name, set())
    assert None not in found.first()
