"""What we write is read back by GeoPandas, GDAL and Python's own parsers."""

import csv
import datetime
import gzip
import json
import random
from decimal import Decimal

import geopandas
import geoparquet_validator
import numpy as np
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely
from pyarrow import dataset

from coconino.api.interop import dataframe_to_arrow
from coconino.errors import AnalysisException, CoconinoWarning, ExecutionError
from coconino.formats.ogr import writer
from coconino.formats.writing import parts

LINES = ["LINESTRING (0.1 1e-20, 3 4)", None, "MULTILINESTRING ((5 5, 6 7), (8 8, 9 9))"]
TRICKY = ["=1+1", "+a", "-b", "@c", "\td", "'=e", "''+f", "'g", "-5", "+", 'h",=i', "j\nk", " l ", "é,ß", "m\\"]
IN_SPREADSHEET = ["'=1+1", "'+a", "'-b", "'@c", "'\td", "''=e", "'''+f", *TRICKY[7:]]


def shapes(wkts, srid=0):
    return list(shapely.set_srid(shapely.from_wkt(wkts), srid))


def rows_of(session, wkts, srid=0):
    return session.createDataFrame(list(enumerate(shapes(wkts, srid))), "id int, geometry geometry")


def save(frame, path, **options):
    frame.write.save(path, singleFile=True, **options)
    return path


def footer(path):
    assert geoparquet_validator.failed(geoparquet_validator.check(str(path)), "core") == []
    assert geoparquet_validator.failed(geoparquet_validator.check(str(path)), "covering") == []
    return json.loads(pq.read_metadata(path).metadata[b"geo"])


def read(path):
    return geopandas.read_parquet(path) if path.suffix == ".parquet" else geopandas.read_file(path)


def as_wkb(values):
    return shapely.to_wkb(np.array(list(values), object)).tolist()


@pytest.mark.connect
@pytest.mark.every(spark=7, connect=7)
@pytest.mark.parametrize("name", ["a.gpkg", "a.parquet", "a.fgb", "a.shp", "a.geojson", "a.shp.zip", "a.geojsonl"])
def test_geopandas_reads_a_single_file_back(sedona, tmp_path, name):
    columns = {"n": [1, -(2**53), 3], "x": [0.5, None, -1e9], "s": ["é 'q\"", None, "=1"], "b": [True, False, True]}
    lines = [each or LINES[0] for each in LINES] if name == "a.fgb" else LINES
    given = geopandas.GeoDataFrame(columns, geometry=shapes(lines), crs=4326 if "json" in name else 26912)
    back = read(save(sedona.createDataFrame(given), tmp_path / name))
    assert back.crs.equals(given.crs, ignore_axis_order=True)
    assert as_wkb(back.geometry) == as_wkb(given.geometry)
    pandas.testing.assert_frame_equal(pandas.DataFrame(back[list(columns)]), pandas.DataFrame(columns))
    again = sedona.read.load(str(tmp_path / name), flatten=True).toGeoPandas()
    assert as_wkb(again.geometry) == as_wkb(given.geometry) and again.crs == given.crs
    assert {each.name.partition(".")[0] for each in tmp_path.iterdir()} == {"a"}


@pytest.mark.connect
def test_partitions_of_geoparquet_share_one_crs(sedona, tmp_path):
    keys = ["a/b", None, "a/b", "..", "c=%41"]
    wkts = ["POINT (4 2)", None, "POLYGON Z ((0 0 1, 1 0 1, 0 5 1, 0 0 1))", "POINT EMPTY", "POINT (7 8)"]
    frame = sedona.createDataFrame(list(zip(range(5), keys, shapes(wkts, 3857))), "id int, k string, g geometry")
    frame.coalesce(1).write.format("geoparquet").partitionBy("K").save(str(tmp_path / "out"))
    found = {each.parent.name: footer(each)["columns"]["g"] for each in tmp_path.glob("out/*/part-*.parquet")}
    assert found.keys() == {"k=a%2Fb", "k=__HIVE_DEFAULT_PARTITION__", "k=..", "k=c%3D%2541"}
    assert {each["crs"]["id"]["code"] for each in found.values()} == {3857}
    assert found["k=a%2Fb"]["bbox"] == [0, 0, 4, 5] and "bbox" not in found["k=.."]
    assert found["k=a%2Fb"]["geometry_types"] == ["Point", "Polygon Z"]
    table = pq.read_table(
        tmp_path / "out", partitioning=dataset.partitioning(pa.schema({"k": pa.string()}), flavor="hive")
    ).sort_by("id")
    assert table["k"].to_pylist() == keys
    assert table["g"].to_pylist() == shapely.to_wkb(shapely.from_wkt(wkts), flavor="iso").tolist()
    assert (tmp_path / "out/_SUCCESS").exists()


def test_geometries_are_stored_as_iso_wkb(embedded, tmp_path):
    wkts = [
        "POINT M (1 2 3)",
        "MULTIPOINT ZM ((1 2 3 4), EMPTY)",
        "GEOMETRYCOLLECTION Z (MULTIPOLYGON Z (((0 0 1, 9 0 1, 0 9 1, 0 0 1), (1 1 2, 2 1 2, 1 2 2, 1 1 2))), POINT Z (1 2 3))",  # noqa: E501
        "GEOMETRYCOLLECTION (POLYGON EMPTY, LINESTRING (0 0, 1 1))",
    ]
    table = pq.read_table(path := save(rows_of(embedded, wkts, 4326), tmp_path / "a.parquet"))
    assert table["geometry"].to_pylist() == shapely.to_wkb(shapely.from_wkt(wkts), flavor="iso").tolist()
    assert [list(each.values()) for each in table["geometry_bbox"].to_pylist()] == shapely.bounds(shapes(wkts)).tolist()
    column = json.loads(pq.read_metadata(path).metadata[b"geo"])["columns"]["geometry"]
    assert column["geometry_types"] == [] and "crs" not in column


def test_sedonas_geoparquet_options(embedded, tmp_path):
    frame = rows_of(embedded, ["POINT (1 2)"]).selectExpr("*", "geometry AS other")

    def written(frame, **options):
        options = {f"geoparquet.{name}".replace("_", "."): value for name, value in options.items()}
        return footer(save(frame, tmp_path / "a.parquet", mode="overwrite", **options))

    assert [each["crs"] for each in written(frame)["columns"].values()] == [None, None]
    utm = geopandas.GeoSeries(crs=32612).crs.to_json_dict()
    found = written(frame, crs="", crs_other=json.dumps(utm), covering_mode="legacy")["columns"]
    assert found["geometry"].keys() == {"encoding", "geometry_types", "bbox"} and found["other"]["crs"] == utm
    assert written(frame, version="1.0.0")["version"] == "1.0.0"
    assert pq.read_schema(tmp_path / "a.parquet").names == frame.columns
    box = "named_struct('xmin', 0D, 'ymin', 0D, 'xmax', {}D, 'ymax', 9D) AS {}"
    found = written(frame.selectExpr("*", box.format(9, "box")), covering_other="box")["columns"]
    assert [each["covering"]["bbox"]["xmin"][0] for each in found.values()] == ["geometry_bbox", "box"]
    written(frame.selectExpr("*", box.format(0, "geometry_bbox")))  # a stale one, which is computed again
    assert pq.read_table(tmp_path / "a.parquet")["geometry_bbox"][0]["xmax"].as_py() == 1
    with pytest.raises(ExecutionError, match="do not hold all of other"):
        written(frame.selectExpr("*", box.format(0, "box")), covering_other="box")


@pytest.mark.every(spark=2)
@pytest.mark.parametrize(("origin", "side"), [(-2, 4), (4e6, 5e4)])
def test_a_spatial_sort_makes_compact_row_groups(sedona, tmp_path, origin, side):
    xy = origin + side * np.random.default_rng(1).random((4000, 2))
    frame = sedona.createDataFrame(pa.table({"x": xy[:, 0], "y": xy[:, 1]})).selectExpr("ST_Point(x, y) AS g")
    file = pq.ParquetFile(save(frame, tmp_path / "a.parquet", spatialSort=True, rowGroupRows=100))
    groups = [shapely.from_wkb(file.read_row_group(each)["g"]) for each in range(file.num_row_groups)]
    assert list(map(len, groups)) == [100] * 40
    assert sorted(shapely.get_coordinates(groups).tolist()) == sorted(xy.tolist())
    assert shapely.area(shapely.envelope(shapely.multipoints(groups))).sum() < 2 * side**2


def test_parts_keep_the_order_of_the_query(embedded, tmp_path):
    frame = embedded.sql("SELECT id, id % 2 = 0 AS even FROM range(9000) ORDER BY id DESC")
    frame.write.partitionBy("even").parquet(tmp_path / "out", maxRecordsPerFile=2000)
    parts = [pq.ParquetFile(each).read()["id"].to_pylist() for each in sorted(tmp_path.glob("out/even=true/*"))]
    assert list(map(len, parts)) == [2000, 2000, 500]
    assert [each for part in parts for each in part] == list(range(8998, -1, -2))


@pytest.mark.parametrize("name", ["a.parquet", "a.gpkg", "a.fgb", "a.shp", "a.geojson", "a.csv"])
def test_no_rows_make_an_empty_file(embedded, tmp_path, name):
    assert len(read(save(rows_of(embedded, ["POINT (1 2)"]).limit(0), tmp_path / name))) == 0


@pytest.mark.parametrize("extension", ["gpkg", "fgb", "shp", "csv"])
def test_a_path_is_not_taken_for_a_uri(embedded, tmp_path, monkeypatch, extension):
    monkeypatch.chdir(tmp_path)
    name = "it's a!b;c?{d}*"
    save(rows_of(embedded, LINES[::2]), f"{name}/{name}.{extension}")
    for each in list((tmp_path / name).iterdir()):
        each.rename(f"plain{each.suffix}")
    assert len(read(tmp_path / f"plain.{extension}")) == 2
    assert {each.stem for each in tmp_path.iterdir()} == {name, "plain"}


def test_rows_that_wait_for_gdal_in_a_file_keep_their_order(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_IN_MEMORY", 1)
    monkeypatch.setattr(
        parts, "_by_folder", lambda job, batch: (("", batch[n : n + 2]) for n in range(0, len(batch), 2))
    )
    path = save(embedded.sql("SELECT id, ST_Point(id, 0) AS geometry FROM range(5)"), tmp_path / "a.fgb")
    assert pyogrio.read_arrow(path)[1]["id"].to_pylist() == list(range(5))


def test_null_geometries_that_others_wrote_to_flatgeobuf_are_read(embedded, tmp_path):
    given = geopandas.GeoDataFrame(geometry=shapes([None, *LINES, None]), crs=4326)
    given.to_file(tmp_path / "a.fgb", SPATIAL_INDEX="NO", promote_to_multi=False)
    assert as_wkb(embedded.read.load(tmp_path / "a.fgb").toGeoPandas().geometry) == as_wkb(given.geometry)


@pytest.mark.filterwarnings("ignore:Measured")
@pytest.mark.parametrize("name", ["a.gpkg", "a.fgb", "a.shp"])
def test_z_and_m_are_kept(embedded, tmp_path, name):
    for wkt in ("POINT M (1 2 3)", "LINESTRING M (1 2 3, 4 5 6)", "MULTIPOINT Z ((1 2 3))", "POINT ZM (1 2 3 4)"):
        path = save(rows_of(embedded, [wkt]), tmp_path / name, mode="overwrite")
        assert shapely.from_wkb(pyogrio.read_arrow(path)[1].columns[-1])[0].wkt == wkt


REFUSALS = [
    ("a.shp", "1 AS eleven_char, g", "Rename eleven_char"),
    ("a.shp", "repeat('é', 128) AS s, g", "more than 254 bytes"),
    ("a.shp", "1 AS OGC_FID, g", "named OGC_FID"),
    ("a.parquet", "array(INTERVAL 1 DAY) AS i", "intervals in i"),
    ("a.shp", "X'01' AS b, g", "binary column b"),
    ("a.shp", "1000000000000000000 AS n, g", "18 characters"),
    ("a.shp", "double('NaN') AS n, g", "'nan' in n"),
    ("a.shp", "'' AS s, g", r"text that is empty .* nullif\(trim\(s\), ''\)"),
    ("a.shp", "'x ' AS s, g", "a space at either end, such as 'x ' in s"),
    ("a.shp", "ST_SetSRID(g, 4978) AS g", "the CRS of g, which is EPSG:4978"),
    ("a.gpkg", "float('NaN') AS n, g", "the NaN in n"),
    ("a.shp", "if(id = 0, g, line) AS g", "Point with LineString"),
    ("a.shp", "if(id = 0, g, high) AS g", "with and without Z"),
    ("a.shp", "empty", "empty geometries"),
    ("a.fgb", "empty", "empty geometries"),
    ("a.fgb", "if(id = 0, g, high) AS g", "with and without Z"),
    (
        "a.fgb",
        "if(id = 0, high, ST_GeomFromWKT('LINESTRING Z (0 0 0, 1 1 1)')) AS g",
        "mixture of Point and LineString",
    ),
    ("a.gpkg", "12345678901234567890.5 AS n, g", "all the digits"),
    ("a.gpkg", "TIMESTAMP '2020-01-01 00:00:00.0001' AS t, g", "finer than a millisecond"),
    ("a.gpkg", "ST_SetSRID(g, 999999) AS g", "no CRS for g, whose SRID is 999999"),
    ("a.geojson", "ST_SetSRID(g, 3857) AS g", "ST_Transform"),
    ("a.geojson", "ST_SetSRID(g, 4267) AS g", "g is in EPSG:4267"),
    ("a.geojson", "ST_SetSRID(g, 1000102003) AS g", "g is in ESRI:102003"),
    ("a.geojson", "ST_Point(500000, 4500000) AS g", "g has the Y 4500000"),
    ("a.geojson", "ST_SetSRID(ST_Point(35, -111), 4326) AS g", "ST_FlipCoordinates"),
    ("a.geojson", "ST_GeomFromWKT('POINT M (1 2 3)') AS g", "M values"),
    ("a.geojson", "ST_GeomFromWKT('POINT (1 Inf)') AS g", "NaN or infinite"),
    ("a.geojson", "id", "needs a geometry column"),
    ("a.geojson", "g, 'road' AS type, named_struct('a', 1) AS properties", "must be Feature"),
    *(
        (f"a.{each}", "ST_SetSRID(g, 4326 * id) AS g", "mixes the SRIDs 0 and 4326")
        for each in ("parquet", "gpkg", "csv")
    ),
    ("a.parquet", "array(g, ST_SetSRID(g, 3857)) AS many", r"many\[\] mixes the SRIDs 0 and 3857"),
    ("a.gpkg", "array(g) AS many", "The format parquet can hold"),
    ("a.parquet", "id, id AS ID", "name of its own"),
    ("a.txt", "id", "Cannot tell the format"),
]


@pytest.mark.parametrize(("name", "values", "message"), REFUSALS)
def test_what_a_format_cannot_hold_is_refused(embedded, tmp_path, name, values, message):
    fixed = shapes(["POINT (1 2)", "LINESTRING (0 0, 1 1)", "POINT Z (1 2 3)", "POINT EMPTY"])
    rows = embedded.createDataFrame([(0, *fixed), (1, *fixed)], ["id", "g", "line", "high", "empty"])
    with pytest.raises((AnalysisException, ExecutionError), match=message):
        save(embedded.sql(f"SELECT {values} FROM {{rows}}", rows=rows), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_bad_options_are_refused(embedded, tmp_path):
    frame = rows_of(embedded, ["POINT (1 2)", None])
    for name, options, message in [
        ("a.parquet", {"compresion": "zstd"}, "Did you mean compression"),
        ("a.parquet", {"geoparquet.crs": "EPSG:4326"}, "must be PROJJSON"),
        ("a.parquet", {"geoparquet.crs.nothing": "null"}, "no geometry column nothing"),
        ("a.parquet", {"geoparquet.covering": "id"}, "must be a struct"),
        ("a.csv", {"partitionBy": "id"}, "single file"),
        ("a.csv", {"sep": '"'}, "differ from the quote"),
        ("a.csv", {"mode": "replace"}, "no mode replace"),
        ("a.fgb", {}, "NULL geometries"),
    ]:
        with pytest.raises((AnalysisException, ExecutionError), match=message):
            save(frame, tmp_path / name, **options)


def test_a_shapefile_keeps_every_digit_of_a_double(embedded, tmp_path):
    rng = np.random.default_rng(5)
    numbers = [*rng.integers(0, 0x7FF << 52, 300).view(float), *-(10 ** rng.uniform(-9, 23, 300)), 0.1 + 0.2]
    frame = embedded.createDataFrame(pa.table({"x": [*numbers, None]})).selectExpr("'a' s", "ST_Point(1, 2) g", "x")
    found = read(save(frame, tmp_path / "a.shp")).x
    assert found.tolist()[:-1] == numbers and found.isna().tolist()[-2:] == [False, True]
    assert [row.x for row in embedded.read.load(tmp_path / "a.shp").collect()] == [*numbers, None]


@pytest.mark.parametrize("name", ["a.gpkg", "a.fgb", "a.shp"])
def test_a_utm_zone_in_feet_is_not_labelled_as_the_one_in_metres(embedded, tmp_path, name):
    given = geopandas.GeoDataFrame(geometry=[shapely.Point(9e5, 9e6)], crs="+proj=utm +zone=10 +datum=WGS84 +units=ft")
    path = save(embedded.createDataFrame(given), tmp_path / name)
    for back in (read(path), embedded.read.load(path).toGeoPandas()):
        assert back.to_crs(4326).geometry[0].equals_exact(given.to_crs(4326).geometry[0], 1e-9)


def test_geojson_rings_follow_the_right_hand_rule(sedona, tmp_path):
    rings = "(0 0, 0 9, 9 9, 9 0, 0 0), (1 1, 2 1, 2 2, 1 1)"
    wkts = [f"POLYGON ({rings})", f"MULTIPOLYGON (({rings}))", f"GEOMETRYCOLLECTION (POLYGON ({rings}))"]
    path = save(rows_of(sedona, [*wkts, "LINESTRING (0 0, 0 9, 9 9, 0 0)"], 4269), tmp_path / "a.geojson")
    *areas, line = (shapely.geometry.shape(each["geometry"]) for each in json.loads(path.read_text())["features"])
    assert [(each.exterior.is_ccw, each.interiors[0].is_ccw) for each in shapely.get_parts(areas)] == [
        (True, False)
    ] * 3
    assert line.wkt == "LINESTRING (0 0, 0 9, 9 9, 0 0)"


@pytest.mark.parametrize("name", ["a.gpkg", "a.fgb", "a.shp"])
def test_attributes_that_gdal_has_no_type_for(embedded, tmp_path, name):
    values = ["7 AS fid", "array(1, NULL) AS list", "geometry AS other", "1.10 AS price", "NULL AS nothing"]
    times = ["2020-01-02T03:04:05.678Z", "1960-01-02T03:04:59.999Z"]
    values += [f"TIMESTAMP '{time}' AS t{place}" for place, time in enumerate(times)]
    embedded.conf.set("spark.sql.session.timeZone", "America/Phoenix")
    path = save(rows_of(embedded, ["POINT (1 2)"]).selectExpr("geometry", *values), tmp_path / name)
    row = read(path).iloc[0]
    assert list(row[["fid", "list", "other", "price"]]) == [7, "[1,null]", "POINT (1 2)", 1.1] and pandas.isna(
        row.nothing
    )
    assert list(map(pandas.Timestamp, row[["t0", "t1"]])) == list(map(pandas.Timestamp, times))


@pytest.mark.connect
@pytest.mark.every(spark=2, connect=2)
@pytest.mark.parametrize("is_single", [False, True])
def test_text_in_a_csv_stays_text(sedona, tmp_path, is_single):
    frame = sedona.createDataFrame([(text, -1.5) for text in TRICKY], ["s", "x"]).coalesce(1)
    frame.write.csv(str(tmp_path / "a.csv"), header=True, singleFile=is_single)
    with open(tmp_path / "a.csv" if is_single else next(tmp_path.glob("a.csv/part-*.csv")), newline="") as file:
        assert list(csv.reader(file)) == [["s", "x"], *([text, "-1.5"] for text in IN_SPREADSHEET)]
    back = sedona.read.csv(str(tmp_path / "a.csv"), header=True, multiLine=True)
    assert back.collect() == [(text, "-1.5") for text in TRICKY]


def test_csv_options_and_exact_numbers(embedded, tmp_path):
    rng = random.Random(1)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30) for _ in range(100)]
    frame = embedded.createDataFrame([(each, shapely.Point(each, 1)) for each in numbers], ["=x", 'g"'])
    with gzip.open(save(frame, tmp_path / "it's.tsv.gz"), "rt") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert header == ["'=x", 'g"']
    assert embedded.read.load(tmp_path / "it's.tsv.gz", header=True).columns == ["=x", 'g"']
    assert [float(row[0]) for row in rows] == numbers == [shapely.from_wkt(row[1]).x for row in rows]
    frame = embedded.sql("SELECT '=a' AS s, NULL AS n, DATE '2020-01-02' AS d")
    options = {"sep": ";", "nullValue": "NA", "dateFormat": "dd.MM.yyyy", "lineSep": "\r\n", "escapeFormulas": False}
    assert save(frame, tmp_path / "a.csv", **options).read_bytes() == b"s;n;d\r\n=a;NA;02.01.2020\r\n"
    assert save(frame.select("n"), tmp_path / "b.csv").read_text() == 'n\n""\n'


def test_wkt_keeps_every_bit_and_the_order_of_rows(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr("coconino.formats.writing.text._PIECE_BYTES", 2000)
    rng = np.random.default_rng(3)
    numbers = np.concatenate([rng.integers(0, 0x7FF << 52, 600).view(float), 10 ** rng.uniform(-6, 18, 600)])
    odd = ["POINT Z (-0 1e-4 1e16)", "POINT M (1 2 3)", "POLYGON ZM EMPTY", "MULTIPOINT Z ((1 2 3), EMPTY)", None]
    odd += ["GEOMETRYCOLLECTION Z (POINT Z (5e-324 1 2), GEOMETRYCOLLECTION Z (LINESTRING Z (0 0 0, 1 1 1)))"]
    wanted = [*shapely.points(numbers.reshape(-1, 2) * [1, -1]), *shapely.from_wkt(odd)]
    save(embedded.createDataFrame(list(enumerate(wanted)), "n int, g geometry"), tmp_path / "a.csv")
    with open(tmp_path / "a.csv", newline="") as file:
        texts = [row["g"] or None for row in csv.DictReader(file)]
    assert texts[600:602] == ["POINT Z (-0 0.0001 1.0E16)", "POINT M (1 2 3)"]
    assert shapely.to_wkb(shapely.from_wkt(texts)).tolist() == shapely.to_wkb(wanted).tolist()


def test_json_has_sparks_values(embedded, tmp_path):
    when = datetime.datetime(2020, 1, 2, 3, 4, 5, 6, datetime.UTC)
    row = (
        '"\n\x01',
        float("nan"),
        1.1,
        Decimal("12345678901234567890.5"),
        b"\xff",
        when,
        [[], None],
        {1: (None, "x")},
        None,
    )
    schema = "`a'\"` string, b double, c float, d decimal(21, 1), e binary, f timestamp, g array<array<int>>, h map<int, struct<i: int, j: string>>, k int"  # noqa: E501
    embedded.createDataFrame([row], schema).write.json(tmp_path / "out")
    found = json.loads(next(tmp_path.glob("out/part-*.json")).read_text(), parse_float=str)
    times = "2020-01-02T03:04:05.000006Z"
    assert list(found.values()) == [row[0], "NaN", "1.1", str(row[3]), "/w==", times, [[], None], {"1": {"j": "x"}}]
    assert list(found) == ["a'\"", *"bcdefgh"]


def test_geojson_has_sedonas_shape(embedded, tmp_path):
    frame, point = rows_of(embedded, ["POINT (1 2)"]), {"type": "Point", "coordinates": [1, 2]}

    def feature(*values, **options):
        frame.selectExpr(*values).write.save(tmp_path / "out", "geojson", "overwrite", **options)
        found = json.loads(next(tmp_path.glob("out/part-*.json")).read_text())
        assert (found.pop("type"), found.pop("geometry")) == ("Feature", point)
        return found

    assert feature("geometry AS first", "*", "NULL AS n") == {"properties": {"first": "POINT (1 2)", "id": 0}}
    assert feature("geometry") == {"properties": {}}
    assert feature("*", "'Feature' AS type", "named_struct('a', 1) AS properties") == {"id": 0, "properties": {"a": 1}}
    nested = feature("named_struct('a', 1, 'g', geometry) AS s", **{"geometry.column": "s.g"})
    assert nested == {"properties": {"s": {"a": 1}}}


def test_tables_are_saved_and_added_to(embedded):
    frame = embedded.sql("SELECT 1 AS a, 2 AS b")
    with pytest.warns(CoconinoWarning, match="until this session ends"):
        frame.write.saveAsTable("saved")
    with pytest.raises(AnalysisException, match="already exists"):
        frame.write.saveAsTable("saved")
    frame.select("b", "a").write.mode("append").saveAsTable("saved")
    frame.select("b", "a").write.insertInto("saved")
    assert embedded.table("saved").collect() == [(1, 2), (1, 2), (2, 1)]
    embedded.sql("DROP TABLE saved")


@pytest.mark.connect
def test_geopandas_and_arrow_keep_the_crs_both_ways(sedona):
    given = geopandas.GeoDataFrame({"n": [1, 2, 3], "geometry": shapes(LINES)}, crs=26912)
    given["other"] = given.geometry.to_crs("OGC:CRS84")
    given["nothing"], given["when"] = None, pandas.Timestamp("2020-01-02 03:04:05")
    for source in (given.to_arrow(geometry_encoding="geoarrow", interleaved=False), given.to_arrow(), given):
        frame = sedona.createDataFrame(source)
        assert frame.selectExpr("ST_SRID(geometry)", "ST_SRID(other)").first() == (26912, 4326)
    for back in (frame.toGeoPandas(), geopandas.GeoDataFrame.from_arrow(frame)):
        assert (back.geometry.name, back.crs.to_epsg(), back["other"].crs.to_epsg()) == ("geometry", 26912, 4326)
        assert as_wkb(back.geometry) == as_wkb(given.geometry) and list(back.n) == [1, 2, 3]
    assert pa.table(frame)["geometry"].to_pylist() == as_wkb(given.geometry)


@pytest.mark.parametrize("crs", ["+proj=laea +lat_0=35 +lon_0=-111", "ESRI:102003", "EPSG:26910+5703"])
@pytest.mark.every(spark=3)
def test_geopandas_and_arrow_keep_a_crs_without_an_epsg_code(sedona, crs):
    given = geopandas.GeoDataFrame(geometry=shapes(LINES), crs=crs)
    for frame in map(sedona.createDataFrame, (given, given.to_arrow())):
        assert frame.toGeoPandas().crs == geopandas.GeoDataFrame.from_arrow(frame).crs == given.crs
    assert geopandas.GeoDataFrame.from_arrow(dataframe_to_arrow(frame)).crs == given.crs


def test_a_column_of_two_systems_gets_no_false_label(embedded):
    mixed = "SELECT ST_SetSRID(ST_Point(1, 2), if(id < {0}, 4326, 3857)) AS g FROM range({0} + 1)"
    with pytest.raises(ExecutionError, match="mixes the SRIDs 3857 and 4326"):
        embedded.sql(mixed.format(1)).toGeoPandas()
    assert shapely.get_srid(shapely.from_wkb(pa.table(embedded.sql(mixed.format(1)))["g"])).tolist() == [4326, 3857]
    with pytest.raises(pa.ArrowException, match="mixes the SRIDs"):
        pa.table(embedded.sql(mixed.format(200_000)))
