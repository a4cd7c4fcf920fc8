"""Paths, options, SQL's routes to files, and the formats that GDAL reads."""

import datetime
import itertools
import os
import shutil
import sqlite3
import struct
import zipfile
from contextlib import closing
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyogrio
import pytest
import shapely

from coconino.errors import AnalysisException, CoconinoError, CoconinoWarning
from coconino.formats.ogr import layers
from coconino.formats.registry import format_of

POINTS = [shapely.Point(x, x / 2) for x in range(5)]
DRIVERS = {"shapefile": "a.shp", "geopackage": "a.gpkg", "flatgeobuf": "a.fgb"}


def write(path, shapes=POINTS, crs="EPSG:32610", kind="Point", options=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    wkb = shapes if isinstance(shapes[0], bytes) else shapely.to_wkb(shapes, flavor="iso").tolist()
    table = pa.table({**(columns or {"n": range(len(shapes))}), "geom": pa.array(wkb, pa.binary())})
    pyogrio.write_arrow(table, str(path), geometry_name="geom", geometry_type=kind, crs=crs, **(options or {}))
    return path


def load(session, name, path, **options):
    return session.read.format(name).options(**options).load(str(path))


@pytest.mark.connect
@pytest.mark.every(spark=3, connect=3)
@pytest.mark.parametrize("name", DRIVERS)
def test_a_layer_reads_with_its_crs_by_every_route(sedona, tmp_path, name):
    path = write(tmp_path / "it's" / DRIVERS[name], n=range(5), name=["é", None, "c", "d", "e"])
    geometry = "geom" if name == "geopackage" else "geometry"
    rows = load(sedona, name, path.parent).select("n", "name", geometry).collect()
    assert sorted(map(tuple, rows)) == list(zip(range(5), ["é", None, "c", "d", "e"], POINTS))
    assert set(shapely.get_srid([row[2] for row in rows])) == {32610}
    assert sedona.sql(f"SELECT sum(n) FROM {name}.`{path}`").collect()[0][0] == 10
    sedona.sql(f'CREATE OR REPLACE TEMP VIEW layer USING {name} OPTIONS (path "{path}", flatten true)')
    assert sedona.sql("SELECT max(ST_X(geometry)) FROM layer").collect()[0][0] == 4


def test_a_file_joins_with_itself_and_only_used_columns_are_read(embedded, tmp_path, monkeypatch):
    path, asked, read = write(tmp_path / "a.shp", n=range(5), m=range(5)), [], layers.LayerScan.read
    monkeypatch.setattr(layers.LayerScan, "read", lambda *given: asked.append(given[3]) or read(*given))
    sql = f"SELECT sum(a.n) FROM shapefile.`{path}` a JOIN shapefile.`{path}` b ON a.n < b.m"
    assert embedded.sql(sql).collect() == [(10,)]
    assert load(embedded, "shapefile", path).count() == 5
    assert sorted(asked) == [[], ["m"], ["n"]]


def test_a_folder_of_shapefiles_gives_each_row_once_under_all_columns(embedded, tmp_path):
    write(tmp_path / "year=2020/a.shp", n=range(5), ratio=[0.1, 123456.789, None, -2.0, 1e-7])
    day = datetime.date(2021, 2, 3)
    write(tmp_path / "year=2021/b.shp", POINTS[:1], "EPSG:4326", N=[9], day=[day], flag=[True], large=[1.5e20])
    for each in (tmp_path / "year=2021").iterdir():
        each.rename(each.with_suffix(each.suffix.upper()))
    (tmp_path / "readme.txt").write_text("not data")
    frame = load(embedded, "SHAPEFILE", tmp_path, **{"Geometry.Name": "g", "key.name": "key"})
    assert dict(frame.dtypes) == {
        **{"g": "geometry", "key": "bigint", "n": "bigint", "ratio": "decimal(24,15)"},
        **{"day": "date", "flag": "boolean", "large": "double", "year": "int"},
    }
    rows = frame.collect()
    assert [row.ratio for row in rows] == [Decimal("0.1"), Decimal("123456.789"), None, -2, Decimal("1e-7"), None]
    assert [row.key for row in rows] == [1, 2, 3, 4, 5, 1]
    assert rows[-1][2:] == (9, None, day, True, 1.5e20, 2021)
    assert list(shapely.get_srid([row.g for row in rows])) == [32610] * 5 + [4326]
    assert load(embedded, "shapefile", tmp_path / "*/*").count() == 6
    assert load(embedded, "shapefile", tmp_path, pathGlobFilter="{a,c}.*").count() == 5
    with pytest.raises(AnalysisException, match=r"attribute named n.*geometry\.name"):
        load(embedded, "shapefile", tmp_path, **{"geometry.name": "n"})


def test_splits_of_a_shapefile_neither_lose_nor_repeat_rows(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "_BATCH_BYTES", 1)
    path = write(tmp_path / "a.shp", list(shapely.points(np.arange(1500), 0)))
    table = bytearray(path.with_suffix(".dbf").read_bytes())
    start, width = struct.unpack_from("<HH", table, 8)
    deleted = {0, 255, 256, *range(510, 800), 1499}
    for record in deleted:
        table[start + record * width] = ord("*")
    path.with_suffix(".dbf").write_bytes(table)
    frame, kept = load(embedded, "shapefile", path), sorted(set(range(1500)) - deleted)
    assert [(row.n, row.geometry.x) for row in frame.collect()] == list(zip(kept, kept))
    assert (frame.count(), len(frame.limit(3).collect())) == (len(kept), 3)


@pytest.mark.parametrize("name", DRIVERS)
def test_a_bare_scan_gives_what_a_query_does(embedded, tmp_path, monkeypatch, name):
    monkeypatch.setattr(layers, "_BATCH_ROWS", 2)
    columns = {"n": range(5), "text": ["é", None, "c", "d", "e"], "x": [0.5, None, 1, 2, 3]}
    columns |= {"flag": [True, False] * 2 + [True], "small": pa.array(range(5), pa.int16())}
    if name != "flatgeobuf":
        columns["day"] = [datetime.date(2020, 1, 2)] * 5
    if name != "shapefile":
        columns |= {"data": [b"\0"] * 5, "naive": [datetime.datetime(2020, 1, 2, 3)] * 5}
    rows = load(embedded, name, write(tmp_path / DRIVERS[name], **columns))
    for frame in (rows, rows.selectExpr("x AS n", "n AS x", "text", "n AS again")):
        bare, queried = (each.toArrow() for each in (frame, frame.limit(9)))
        assert bare.equals(queried, check_metadata=True) and frame.schema == frame.limit(9).schema
    assert sorted(bare["x"].to_pylist()) == list(range(5))


def test_zipped_shapefiles(embedded, tmp_path):
    write(tmp_path / "a.shp")
    with zipfile.ZipFile(tmp_path / "both.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        for each, prefix in itertools.product(tmp_path.glob("a.*"), ("", "inner/", "__MACOSX/._")):
            archive.write(each, prefix + each.name)
    assert [row.geometry for row in embedded.read.load(tmp_path / "both.ZIP").collect()] == POINTS * 2
    with pytest.raises(AnalysisException, match="read twice"):
        load(embedded, "shapefile", tmp_path)


@pytest.mark.parametrize("missing", [".shx", ".dbf", ".prj", ".cpg"])
def test_a_shapefile_reads_without_a_sidecar_and_its_folder_stays_as_it_is(embedded, tmp_path, missing):
    path = write(tmp_path / "a.shp", name=list("añbcd"))
    path.with_suffix(missing).unlink()
    before, rows = os.listdir(tmp_path), load(embedded, "shapefile", path).collect()
    assert rows == list(zip(POINTS) if missing == ".dbf" else zip(POINTS, "añbcd"))
    assert (shapely.get_srid(rows[0][0]), os.listdir(tmp_path)) == (0 if missing == ".prj" else 32610, before)


def test_a_shapefile_s_charset(embedded, tmp_path):
    path = write(tmp_path / "a.shp", POINTS[:1], name=["xxxx"])
    table = path.with_suffix(".dbf")
    table.write_bytes(table.read_bytes().replace(b"xxxx", "测试".encode("gb2312")))
    assert load(embedded, "shapefile", path, charset="GB2312").first().name == "测试"
    path.with_suffix(".cpg").write_text("GB2312")
    assert load(embedded, "shapefile", path).first().name == "测试"
    path.with_suffix(".cpg").unlink()
    with pytest.raises(CoconinoError, match=r"a\.shp.*option charset"):
        load(embedded, "shapefile", path).collect()


@pytest.mark.parametrize("name", DRIVERS)
def test_z_and_m_are_kept_and_any_name_will_do(embedded, tmp_path, name):
    line = shapely.from_wkt("LINESTRING ZM (0 0 1 2, 3 4 5 6)")
    write(tmp_path / "plain" / DRIVERS[name], [line], kind="Measured 3D LineString")
    folder = (tmp_path / "plain").rename(tmp_path / "wow! a;b?[1]#%20")
    assert load(embedded, name, folder / DRIVERS[name], flatten=True).first().geometry.wkt == line.wkt


def test_a_geopackage_s_layers(embedded, tmp_path):
    moment = datetime.datetime(2020, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
    path = write(tmp_path / "a.gpkg", options={"layer": "roads"})
    write(path, POINTS[:1], options={"layer": 'my "parks"'}, at=[moment], blob=[b"\0"])
    for options in ({}, {"tableName": "rivers"}):
        with pytest.raises(AnalysisException, match='It has roads, my "parks"'):
            load(embedded, "geopackage", path, **options)
    row = load(embedded, "gpkg", path, tablename='MY "parks"').first()
    assert (row.fid, row.geom, row.at.timestamp(), row.blob) == (1, POINTS[0], moment.timestamp(), b"\0")
    contents = load(embedded, "geopackage", path, showMetadata=True).select("table_name", "srs_id", "max_x")
    assert contents.collect() == [("roads", 32610, 4), ('my "parks"', 32610, 0)]
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE gpkg_contents SET data_type = 'tiles' WHERE table_name = 'roads'")
    with pytest.raises(AnalysisException, match="rasters cannot be read"):
        load(embedded, "geopackage", path, tableName="roads")


def test_arcs_become_lines(embedded, tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, -1, 0, 0, 1, 1, 0)
    path = write(tmp_path / "a.gpkg", [arc], kind="Unknown")
    assert load(embedded, "geopackage", path).first().geom.length == pytest.approx(np.pi, 1e-3)


@pytest.mark.parametrize("part", ["a.shp", "a.shx", "a.dbf", "a.gpkg", "a.fgb", "a.zip"])
def test_a_truncated_or_wrong_file_is_an_error_that_names_it(embedded, tmp_path, capfd, part):
    main = tmp_path / "in" / part.replace("shx", "shp").replace("dbf", "shp")
    write(main.with_suffix(".shp") if part == "a.zip" else main, POINTS * 200)
    if part == "a.zip":
        shutil.move(shutil.make_archive(tmp_path / "a", "zip", main.parent), main)
    whole = (target := main.with_name(part)).read_bytes()
    for content in (b"", whole[:20], whole[: len(whole) // 2], whole[:-9], b"<OGRVRTDataSource/>" * 9):
        target.write_bytes(content)
        for action in ("collect", "count"):
            with pytest.raises(CoconinoError, match=f"Cannot read {main}"):
                getattr(embedded.read.load(main), action)()
    assert not capfd.readouterr().err


def test_a_missing_geometry_is_null_and_a_damaged_one_is_an_error(embedded, tmp_path):
    lines = [None, shapely.LineString([(0, 0), (1, 1)]), None]
    shapes = write(tmp_path / "a.shp", lines, kind="LineString")
    package = write(tmp_path / "a.gpkg", lines, kind="LineString", options={"SPATIAL_INDEX": "NO"})
    for path in (shapes, package):
        assert [row.geometry for row in embedded.read.load(path, flatten=True).collect()] == lines
    shapes.write_bytes(shapes.read_bytes().replace(struct.pack("<3i", 1, 2, 0), struct.pack("<3i", 1, 999, 0)))
    with closing(sqlite3.connect(package, isolation_level=None)) as database:
        database.execute("UPDATE a SET geom = x'0000' WHERE fid = 2")
    for path in (shapes, package):
        with pytest.raises(CoconinoError, match=r"in feature 2, .*geometry"):
            embedded.read.load(path).collect()
    with closing(sqlite3.connect(package, isolation_level=None)) as database:  # a type that might have been a curve
        database.execute("UPDATE a SET geom = x'4750000100000000010000200300000000' WHERE fid = 2")
    with pytest.raises(CoconinoError, match=r"in feature 2, .*geometry"):
        embedded.read.load(package).collect()


def test_flatgeobuf_keeps_m_beside_missing_geometries(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "_BATCH_ROWS", 3)
    texts = [None if n in (1, 6, 9) else f"POINT M (0 1 {n})" for n in range(10)]
    options = {"SPATIAL_INDEX": "NO", "layer": 'a" \\b'}
    path = write(tmp_path / "a.fgb", shapely.from_wkt(texts), kind="PointM", options=options)
    assert [row.geometry and row.geometry.wkt for row in embedded.read.load(path).collect()] == texts


def test_mistakes_are_named(embedded, tmp_path):
    path = write(tmp_path / "a.shp")
    for name, given, options, message in [
        ("shapefle", path, {}, "Did you mean shapefile"),
        ("shapefile", path, {"charst": "x"}, "Did you mean charset"),
        ("shapefile", path, {"charset": "x"}, "must be an encoding"),
        ("shapefile", path, {"recursiveFileLookup": "yes"}, "must be true or false"),
        ("shapefile", tmp_path / "b.shp", {}, "does not exist"),
        ("geopackage", tmp_path, {}, "no .gpkg files"),
        ("spider", path, {}, "neither a path"),
    ]:
        with pytest.raises(AnalysisException, match=message):
            load(embedded, name, given, **options)


def test_a_path_tells_its_format(tmp_path):
    write(tmp_path / "shapes/a.shp")
    (tmp_path / "a.json").write_text('{"type": "Feature"}')
    (tmp_path / "b.json").write_text('{"type": "other"}')
    names = [format_of(str(tmp_path / each)).name for each in ("shapes", "shapes/*", "a.json", "b.json")]
    assert names == ["shapefile", "shapefile", "geojson", "json"]
    with pytest.raises(AnalysisException, match="json and shapefile files"):
        format_of(str(tmp_path))


@pytest.mark.connect
def test_a_table_over_files_takes_columns_and_options(sedona, tmp_path):
    path = write(tmp_path / "a.shp")
    with pytest.warns(CoconinoWarning, match="until this session ends"):
        sedona.sql(
            f"CREATE TABLE over (n INT, g GEOMETRY) USING shapefile OPTIONS (geometry.name 'g') LOCATION '{path}'"
        )
    assert sedona.table("over").dtypes == [("n", "int"), ("g", "geometry")]
    sedona.sql("CREATE OR REPLACE TEMP VIEW made USING spider OPTIONS (n 7, seed -1, numPartitions 2)")
    assert sedona.sql("SELECT count(g), max(id) FROM over JOIN made ON n = id").collect() == [(5, 4)]
    sedona.sql("DROP TABLE over")


def generated(session, **options):
    rows = session.read.format("spider").options(n=1000, seed=1, numPartitions=5).load(**options).collect()
    assert [row.id for row in rows] == list(range(1000))
    return np.array([row.geometry for row in rows])


def test_spider_s_distributions(embedded):
    def xy(**options):
        return shapely.get_coordinates(generated(embedded, **options))

    assert np.allclose(xy(scaleX=2, translateY=3, skewY=1), xy() @ [[2, 1], [0, 1]] + [0, 3])
    assert np.allclose([(points := xy(distribution="gaussian")).mean(), points.std()], [0.5, 0.1], atol=0.01)
    assert 0.45 < np.equal(*xy(distribution="diagonal").T).mean() < 0.55
    assert set(xy(distribution="bit", digits=2).flat) == {0, 0.25, 0.5, 0.75}
    hole = shapely.Polygon([(0.5, 0.001), (0.74, 0.43), (0.26, 0.43)])
    assert not shapely.contains_xy(hole, xy(distribution="sierpinski")).any()
    parcels = generated(embedded, distribution="parcel", dither=0, splitRange=0.1)
    assert shapely.area(parcels).sum() == pytest.approx(1) == shapely.union_all(parcels).area
    polygons = generated(embedded, geometryType="polygon", maxSegment=6)
    assert shapely.is_valid(polygons).all() and set(shapely.get_num_coordinates(polygons)) == {4, 5, 6, 7}
    assert 0.009 < np.ptp(shapely.bounds(generated(embedded, geometryType="box"))[:, ::2], axis=1).max() <= 0.01


@pytest.mark.spark
def test_spark_does_not_take_a_large_scan_for_a_small_one(sedona, capsys):
    rows = sedona.read.format("spider").load(n=10**7, numPartitions=2)
    rows.join(rows, "id").explain()
    assert "Broadcast" not in capsys.readouterr().out
