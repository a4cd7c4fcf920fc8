"""CSV, JSON and GeoJSON, as people save them."""

import csv
import datetime
import gzip
import io
import json
import random
from decimal import Decimal

import pytest
import shapely

from coconino.errors import CoconinoError, CoconinoWarning
from coconino.formats.csv import layout
from coconino.formats.json import records

CLEAN = 'name,n,share,day\n"Ann, B",1,0.5,2020-01-02\n"say ""é""",,2.25,\n'
ROWS = [("Ann, B", 1, 0.5, datetime.date(2020, 1, 2)), ('say "é"', None, 2.25, None)]
SHAPES = shapely.from_wkt(
    [
        "POINT (0.1 0.30000000000000004)",
        "LINESTRING Z (0 0 1, 1 1 2)",
        "MULTIPOLYGON (((0 0, 4 0, 4 4, 0 0), (2 1, 3 1, 3 2, 2 1)))",
        "GEOMETRYCOLLECTION (POINT (1 2), MULTIPOINT ((3 4)))",
        None,
    ]
).tolist()
FEATURES = [
    {"type": "Feature", "properties": {"n": n, "a": "é]}"}, "geometry": shape and shape.__geo_interface__}
    for n, shape in enumerate(SHAPES)
]
LINES = [json.dumps(each) for each in FEATURES]
DOCUMENT = {"type": "FeatureCollection", "features": FEATURES, "bbox": [0, 0, 4, 4]}


@pytest.fixture
def read(embedded, tmp_path):
    def read(name, content, schema=None, **options):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return embedded.read.load(path, schema=schema, **options)

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r\n", 1), {}),
        (CLEAN.replace("\n", "\n\n").rstrip(), {}),
        ("Report for May\n\n" + CLEAN, {}),
        ("Report,,,\n" + CLEAN + "  \n", {}),
        (",Figures,,\n" + CLEAN, {}),
        ("\r\n\r\n" + CLEAN.replace("\n", "\r\n").replace("name", '"name\r\n"'), {}),
        ("\n\n" + CLEAN.replace("name", '"name\n"'), {}),
        ("a,b\n" + CLEAN, {"skipRows": 1}),
        (f"```csv\n{CLEAN}```\n", {}),
        (
            CLEAN.replace("\n", ",\n").replace("name,n,share,day", "name, n, share, day ").replace(",\n", ", \n", 1),
            {"flatten": True},
        ),
        (CLEAN.replace("day\n", "day\n,-,%,\n") + "Total:,1,2.75,\n", {"dropUnitsAndTotals": True}),
        ("# note\n" + CLEAN, {"comment": "#"}),
        (CLEAN.replace('""é""', '\\"é\\"'), {}),
        (CLEAN.replace("2.25,", "2.25"), {}),
        (CLEAN.replace(",,", ",NA,"), {"nullValue": "NA"}),
        (CLEAN.replace("2020-01-02", "02/01/2020"), {"dateFormat": "dd/MM/yyyy"}),
        ('name;n;share;day\nAnn, B;1;0,5;2020-01-02\n"say ""é""";;2,25;\n', {}),
        ("sep=|\n" + CLEAN.replace(",", "|").replace("| ", ", "), {}),
        (CLEAN.replace(",", "::").replace(":: ", ", "), {"sep": "::"}),
        (CLEAN.replace(",", "\t").replace("\t ", ", ").encode("utf-16"), {"encoding": "UTF-16", "delimiter": "\\t"}),
    ],
)
def test_csv_reads_alike_however_it_was_saved(read, content, options):
    frame = read("a.csv", content, header=True, inferSchema=True, **options)
    assert frame.dtypes == [("name", "string"), ("n", "int"), ("share", "double"), ("day", "date")]
    assert frame.collect() == ROWS


def test_a_row_that_groups_the_columns_is_not_the_header(read):
    assert read("a.csv", "Who,,What,\nid,name,area,kind\n1,a,2,b\n", header=True).columns == [
        "id",
        "name",
        "area",
        "kind",
    ]
    assert read("a.csv", ",name\nx,a\n1,b\n", header=True).columns == ["_c0", "name"]
    assert read("a.csv", "a,,b,\nw,x,y,z\nw,x,y,z\n", header=True).columns == ["a", "_c1", "b", "_c3"]


def test_csv_gives_back_what_python_wrote(read):
    draw = random.Random(1)
    for _ in range(15):
        rows = [tuple("".join(draw.choices('ab,;"\n\\ é', k=draw.randint(1, 6))) for _ in "abc") for _ in range(9)]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows([("a", "b", "c"), *rows])
        assert read("a.csv", text.getvalue(), header=True).collect() == rows


def test_inference_sees_every_row_and_loses_no_digit(read):
    text = "a,A,,zip,big,flag\n" + "1,1,1,1,1,true\n" * 3000 + f"1.5,x,{2**40},01234,{10**20},FALSE\n"
    frame = read("a.csv.gz", gzip.compress(text.encode()), header=True, inferSchema=True)
    assert frame.columns == ["a0", "A1", "_c2", "zip", "big", "flag"]
    assert frame.collect()[-1] == (1.5, "x", 2**40, "01234", Decimal(10**20), False)
    assert read("a.csv", 'a\n\n""\nb\n').collect() == [("a",), (None,), ("b",)]
    assert read("a.csv", "big\n1\n", positiveInf="big", inferSchema=True).collect() == [(float("inf"),), (1,)]
    assert read("a.tsv", "SRID=1;POINT (1 2)\t1,5\n").collect() == [("SRID=1;POINT (1 2)", "1,5")]


DAY = datetime.date(2021, 3, 14)


def test_numbers_and_dates_in_other_spellings(read):
    def rows(text, **options):
        return read("a.csv", text, flatten=True, header=False, **options).collect()

    days = "14/03/2021|3/14/2021|14.3.2021|2021/03/14|14 Mar 2021|14-MAR-2021|March 14, 2021|3/14/2021 1:05 PM\n"
    assert rows(days, sep="|") == [(*[DAY] * 7, datetime.datetime(2021, 3, 14, 13, 5))]
    assert rows("1/2/2021\n" * 60 + "14/3/2021\n")[0] == (datetime.date(2021, 2, 1),)
    assert rows('"1,234.5","1,200","9,876,543,210",\u22121.5\n') == [(1234.5, 1200, 9876543210, -1.5)]
    assert rows("1.234,5;1\xa0200;1,234;1.234.567\n") == [(1234.5, 1200, 1.234, 1234567)]
    assert rows("1.200;1,200\n35;35\n", decimalMark=",") == [(1200, 1.2), (35, 35)]
    assert rows("a;big\nb;1,5\n", positiveInf="big") == [("a", float("inf")), ("b", 1.5)]
    labels = ("12-34-5678", "612 345 678", "192.168.100.200", "1.2.3", "2024.1.2", "1,2,3", "01,5")
    assert rows(";".join(labels), sep=";") == [labels]


@pytest.mark.parametrize("mark", ["NA", " n/a", "#N/A", "#DIV/0!", "NULL", "\\N"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_mark_for_no_value_is_null_unless_its_column_is_text(read, mark, is_first):
    marked, plain = ";".join([mark] * 8) + "\n", f"1;2,5;3;true;2021-03-14;14 Mar 2021;US;{mark}\n" * 3000
    text = "lon;lat;n;flag;iso;day;code;only\n" + (marked + plain if is_first else plain + marked)
    rows = read("a.csv", text, flatten=True).collect()
    assert rows.pop(0 if is_first else -1) == (*[None] * 6, mark, mark, None)
    assert rows == [(1, 2.5, 3, True, DAY, DAY, "US", mark, shapely.Point(1, 2.5))] * 3000


def test_a_point_that_may_group_digits_is_refused_unless_it_is_in_degrees(read):
    with pytest.raises(CoconinoError, match=r"column n .* such as 1\.200.*decimalMark"):
        read("a.csv", "n;m\n1.200;1\n", flatten=True)
    for text in ("lon;lat\n8.125;47.250\n", 'lon,lat\n"8,125","47,250"\n', "lon;lat\n8.125;47,25\n"):
        assert read("a.csv", text, flatten=True).first().geometry == shapely.Point(8.125, 47.25)


@pytest.mark.parametrize(
    ("header", "srid"),
    [
        *((each, 4326) for each in ("stop_lon,stop_lat", "decimalLongitude,decimalLatitude", "LNG (deg),LAT (deg)")),
        ("OS_Easting,OS_Northing", 0),
        *((each, None) for each in ("name_x,name_y", "from_lon,to_lat", "a_lon,a_lat,b_lon,b_lat")),
    ],
)
def test_the_only_pair_of_coordinates_makes_the_geometry(read, header, srid):
    found = read("a.csv", f"{header}\n8.5,47.5\nNaN,1\n", flatten=True).collect()
    if srid is None:
        assert "geometry" not in found[0].asDict()
    else:
        assert [row.geometry for row in found] == [shapely.Point(8.5, 47.5), None]
        assert shapely.get_srid(found[0].geometry) == srid


def test_a_dash_among_numbers_may_be_zero(read):
    with pytest.warns(CoconinoWarning, match="column n .* stays text.*nullValue"):
        assert read("a.csv", "n,m\n1,1\n-,1\nNA,1\n", flatten=True).first() == ("1", 1)
    assert read("a.csv", "n,m\n1,1\n-,1\nNA,1\n", flatten=True, nullValue="-").collect()[1:] == [(None, 1)] * 2


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("1/2/2021", "1/2/2021", "day or the month may come first.*dateFormat"),
        ("3/14/21 8:00", "3/14/21 8:00", "no century.*timestampFormat"),
        ("14/3/2021\n3/14/2021", "14/3/2021", "not all dates in one spelling"),
        ("1,200", "1,200", "may mark fractions or group digits.*decimalMark"),
        ("1.200;0,5", "1.200", "may mark fractions or group digits"),
        ("1,200.5", "1,200.5", "grouped digits.*decimalMark"),
        ("1\n(2.5)", "1", r"such as \(2.5\)"),
        ("1\nNA", "1", "marks such as NA.*nullValue"),
        ("2021-03-14\n-", "2021-03-14", "marks such as NA or -"),
    ],
)
def test_a_doubtful_spelling_is_named(read, text, value, cause):
    with pytest.warns(CoconinoWarning, match=f"column _c0 of .*a.csv.*{cause}"):
        assert read("a.csv", text, sep=";", inferSchema=True).first()[0] == value


def test_units_and_totals_are_not_taken_for_data_nor_data_for_them(read):
    def count(text, **options):
        return read("a.csv", text, header=True, inferSchema=True, **options).count()

    rows = "a,1,2.5\nb,2,4\n"
    with pytest.raises(CoconinoError, match=r"line 4 holds units, not data: ,m,kg.*dropUnitsAndTotals"):
        count(f"Title\n\nname,h,w\n,m,kg\n{rows}")
    with pytest.raises(CoconinoError, match="line 3002 holds totals"):
        count(("name;w\n" + "é;1.000,5\n" * 3000 + "Summe;3.001.500\n;\n").encode("utf-16"), encoding="UTF-16")
    for options in ({"dropUnitsAndTotals": False}, {"mode": "PERMISSIVE"}):
        assert count(f"name,h,w\n{rows}Total,3,6.5\n", **options) == 3
    for text in (f"{rows}Total,7,1.5\n", f"{rows}c,3,6.5\n", f"c,<5,x\n{rows}"):
        assert count(f"name,h,w\n{text}") == 3
    for first in ("c,-,-", ",NA,n/a"):
        with pytest.warns(CoconinoWarning, match="marks such as NA"):
            assert count(f"name,h,w\n{first}\n{rows}") == 3


def test_a_late_short_row_is_padded_unless_the_file_is_cut_there(read, monkeypatch):
    monkeypatch.setattr(layout, "_HEAD", 8)
    assert read("a.csv", "1,2\n" * 9 + "3\n", inferSchema=True).collect() == [(1, 2)] * 9 + [(3, None)]
    with pytest.raises(CoconinoError, match="line 10 has only 1 of 2 fields"):
        read("a.csv", "1,2\n" * 9 + "3", inferSchema=True)


def test_csv_modes(read):
    def rows(mode):
        return read("a.csv", "1,a\n2,b,extra\n3\n4.5,d\n", "n int, s string", mode=mode).collect()

    assert rows("permissive") == [(1, "a"), (2, "b"), (3, None), (None, "d")]
    assert rows("DROPMALFORMED") == [(1, "a")]
    for mode in (None, "FAILFAST"):
        with pytest.raises(CoconinoError, match=r"a\.csv: line 2 has more than 2 fields"):
            rows(mode)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "a,b\n1,2\n\n3,4,5\n", {"header": True}, "line 4 has more than 2 fields"),
        ("a.csv", "name\nSmith, John\n", {"header": True}, "line 2 has more than 1 fields"),
        ("a.csv", "a,b\n1,2\n3,4\n5", {}, "line 4 has only 1 of 2 fields"),
        ("a.csv", 'a,b\n1,"x\n2,y\n', {}, "line 2 has a quote that is not closed"),
        ("a.csv", 'a,b\n0\n1,"x\n2,y\n', {}, "line 3 has a quote that is not closed"),
        ("a.csv", "name,,\nalice,admin,yes\nbob,user,no\n", {"header": True}, "skipRows to 0 .* or to 1"),
        ("a.csv", "a,1990\nb,1985\n", {"flatten": True}, "header to true or false"),
        ("a.csv", "lon,lat\n47.6,-122.3\n", {"flatten": True}, "-122.3 .* lon and lat may be swapped"),
        ("a.csv", "lon,lat\n500000,45\n", {"flatten": True}, "500000 in the column lon is not a longitude"),
        ("a.csv", "lon,lat\n1,2\n1,north\n", {"flatten": True}, "north in the column lat"),
        ("a.json", f'{{"a": [{10**22 + 1}]}}', {}, "too many digits"),
        ("a.csv", "1.5\n", {"schema": "n int"}, "1.5 in the column n is not int"),
        ("a.csv", "é".encode("cp1252") * 2, {}, "option encoding"),
        ("a.csv", "a,b\nx\0,1\n", {}, "NUL character"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], {}, ""),
        ("a.json", '{"a": 1}\n\n{"a": \n{"a": 2}', {}, "line 3 is not a whole JSON object"),
        ("a.json", '{"a": 1.5}', {"schema": "a int"}, "a has values that are not int"),
        ("a.json", f'{{"a": {2**63}}}', {}, "Give a schema"),
        ("a.json", "[1, 2]", {}, "not all JSON objects"),
        ("a.geojson", json.dumps(DOCUMENT, indent=1)[:-40], {}, "truncated"),
        ("a.geojson", json.dumps(DOCUMENT)[:-40], {"flatten": True}, "truncated"),
        ("a.geojson", '{"type": "Topology"}', {}, "no GeoJSON features"),
        ("a.geojson", '{"properties": {}, "geometry": {"type": "Point", "coordinates": [1]}}', {}, "position|number"),
    ],
)
def test_bad_text_is_an_error_that_names_the_file_and_the_cause(read, name, content, options, message):
    with pytest.raises(CoconinoError, match=f"Cannot read .*{name}: .*({message})"):
        read(name, content, **options).collect()


def test_csv_files_are_matched_by_their_headers(embedded, tmp_path):
    for name, text in {"k=1/a.csv": "a,b\n1,2\n", "k=2/a.csv": "B,c,a\n4,5,3\n", "k=2/b.csv": "", "a.md": "x"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    rows = embedded.read.csv(tmp_path, header=True, inferSchema=True).collect()
    assert [row.asDict() for row in rows] == [{"a": 1, "b": 2, "c": None, "k": 1}, {"a": 3, "b": 4, "c": 5, "k": 2}]
    (tmp_path / "more.txt").write_text("a,b\n")
    with pytest.raises(CoconinoError, match=r"more\.txt may hold rows too"):
        embedded.read.csv(tmp_path)
    (tmp_path / "more.txt").unlink()
    with pytest.raises(CoconinoError, match="not the schema's: B, c"):
        embedded.read.csv(tmp_path, "a int, b int", header=True, enforceSchema=False)


@pytest.mark.connect
def test_extra_fields_are_refused_and_flat_csv_has_a_geometry(sedona, tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n1\n2,3,4\n")
    with pytest.raises(Exception, match=r"a\.csv: .* has more"):
        sedona.read.csv(str(path), header=True).count()
    sedona.sql(f"CREATE OR REPLACE TEMP VIEW wide (a int, b int) USING csv OPTIONS (path '{path}', header true)")
    for table in ("wide", f"csv.`{path}`"):
        with pytest.raises(Exception, match=r"a\.csv: .* has more"):
            sedona.sql(f"SELECT * FROM {table}").collect()
    assert sedona.read.option("mode", "PERMISSIVE").csv(str(path), header=True).collect() == [("1", None), ("2", "3")]
    path.write_text("Lat;Lon\n1,5;2\n;\n")
    assert sedona.read.csv(str(path), flatten=True).collect() == [(1.5, 2, shapely.Point(2, 1.5))]


def test_flat_csv_finds_its_header_and_a_column_of_wkt_or_wkb(read):
    assert read("a.csv", "a,-1.5\nb,2\n", flatten=True).collect() == [("a", -1.5), ("b", 2)]
    with pytest.warns(CoconinoWarning, match="no geometry, because the column lat"):
        assert read("a.csv", "lon,lat\n1,south\n1,north\n", flatten=True).columns == ["lon", "lat"]
    assert read("a.csv", "name,2020\nb,2\n", flatten=True).collect() == [("b", 2)]
    for text in (SHAPES[1].wkt, SHAPES[1].wkb_hex):
        assert read("a.csv", f'n,shape\n1,\n2,"{text}"\n', flatten=True).collect() == [(1, None), (2, SHAPES[1])]


def test_json_has_spark_s_types_and_modes(read):
    text = '{"z": 1, "s": {"b": [1, 2.5]}, "m": 1, "e": {}}\n{"z": -2, "s": {}, "m": {"x": 1}, "Z": null}\n'
    frame = read("a.json", text)
    assert frame.dtypes == [("Z_1", "string"), ("m", "string"), ("s", "struct<b:array<double>>"), ("z", "bigint")]
    assert frame.collect() == [(None, "1", ([1, 2.5],), 1), (None, '{"x":1}', (None,), -2)]
    assert read("a.json", text, "z int, s map<string, string>, no date").first() == (1, {"b": "[1,2.5]"}, None)
    assert read("a.json", '[\n{"a": 1},\n{"a": 2}\n]').collect() == [(1,), (2,)]
    assert read("a.json", '{"a": 1}\n{"a\n', mode="DROPMALFORMED").collect() == [(1,)]
    assert read("a.json", '{"a": 1}\n{"a\n', mode="PERMISSIVE").collect() == [(None, 1), ('{"a', None)]


@pytest.mark.parametrize(
    ("content", "is_document"),
    [
        ("\n".join(LINES), False),
        ("\ufeff" + ",\r\n\r\n".join(LINES), False),
        (",\r".join(LINES), False),
        ("".join(f"\x1e{each}\n" for each in LINES), False),
        (json.dumps(FEATURES, indent=2), False),
        ("".join(json.dumps(each, indent=2) for each in FEATURES), False),
        (json.dumps(DOCUMENT), True),
        ("\ufeff" + json.dumps(DOCUMENT, indent=2, sort_keys=True), True),
        ('{"type": "FeatureCollection", "features": [\n' + ",\n".join(LINES) + "\n]}", True),
        ("\n".join(json.dumps(DOCUMENT | {"features": part}) for part in (FEATURES[:2], FEATURES[2:])), True),
    ],
    ids=range(10),
)
def test_geojson_loses_no_feature_in_any_layout(read, monkeypatch, content, is_document):
    monkeypatch.setattr(records, "_BLOCK", 300)
    rows = read("a.geojson", content, multiLine=not is_document).collect()
    features = [each for row in rows for each in row.features] if is_document else rows
    assert features == [(shape, ("é]}", n), "Feature") for n, shape in enumerate(SHAPES)]
    flat = read(
        "a.geojson.gz" if not is_document else "a.geojson",
        content if is_document else gzip.compress(content.encode()),
        flatten=True,
    )
    assert flat.columns[1:] == sorted("an", key=lambda name: content.index(f'"{name}"'))
    assert flat.select("geometry", "n", "a").collect() == [(shape, n, "é]}") for n, shape in enumerate(SHAPES)]


def test_geojson_s_crs_is_the_srid(read):
    crs = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}}
    assert shapely.get_srid(read("a.geojson", LINES[0]).first().geometry) == 0
    assert shapely.get_srid(read("a.geojson", LINES[0], flatten=True).first().geometry) == 4326
    assert shapely.get_srid(read("a.geojson", json.dumps(crs | DOCUMENT)).first().features[0].geometry) == 27700
    for content in (DOCUMENT | crs, FEATURES[0]["geometry"] | crs):
        assert shapely.get_srid(read("a.geojson", json.dumps(content), flatten=True).first().geometry) == 27700


def test_flat_geojson_keeps_every_property(read):
    properties = {"geometry": "round", "Name": "a", "name": "b", "id": 2, "": 3}
    geometry = {"type": "Point", "coordinates": [1, 2, 3, 4]}
    row = read("a.geojson", json.dumps({"id": 1, "properties": properties, "geometry": geometry}), flatten=True).first()
    assert (row[0].wkt, *row[1:]) == ("POINT ZM (1 2 3 4)", "round", "a", "b", 2, 3, 1)
    assert read("a.geojson", json.dumps(DOCUMENT | {"features": []}), flatten=True).collect() == []


@pytest.mark.connect
def test_a_feature_collection_is_one_row_to_explode(sedona, tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps(DOCUMENT, indent=1))
    frame = sedona.read.format("geojson").option("multiLine", "true").load(str(path))
    rows = frame.selectExpr("explode(features) AS f").selectExpr("f.properties.n", "f.geometry").collect()
    assert rows == list(enumerate(SHAPES))
    sql = f"SELECT f.properties.*, ST_Y(f.geometry) FROM geojson.`{path}` LATERAL VIEW explode(features) AS f LIMIT 1"
    assert sedona.sql(sql).collect() == [("é]}", 0, SHAPES[0].y)]


def test_empty_properties_in_any_spelling_leave_the_others_their_columns(read):
    features = [FEATURES[0], *(FEATURES[0] | {"properties": each} for each in ([], None, {}, ""))]
    for indent in (None, 1):
        text = json.dumps(DOCUMENT | {"features": features}, indent=indent)
        assert [row.n for row in read("a.geojson", text, flatten=True).collect()] == [0, *[None] * 4]
        assert read("a.geojson", text).first().features[0].properties.n == 0
    text = json.dumps(DOCUMENT | {"features": [FEATURES[1], FEATURES[0] | {"properties": [1]}]})
    with pytest.raises(CoconinoError, match=r"properties of a feature are not an object: .*\[1\].*PERMISSIVE"):
        read("a.geojson", text, flatten=True)
    assert [row.n for row in read("a.geojson", text, flatten=True, mode="PERMISSIVE").collect()] == [1, None]
    assert [row.n for row in read("a.geojson", text, flatten=True, mode="DROPMALFORMED").collect()] == [1]


def test_a_bad_feature_is_named_and_mode_reads_the_rest(read, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK", 100)
    features = [*FEATURES[:3], FEATURES[3] | {"geometry": {"type": "Point", "coordinates": [1]}}, FEATURES[4]]
    lines, document = "\n".join(map(json.dumps, features)), json.dumps(DOCUMENT | {"features": features})
    for text, options in ((lines, {"flatten": True}), (document, {"flatten": True}), (document, {})):
        with pytest.raises(CoconinoError, match=r"in feature 4\b.*PERMISSIVE"):
            read("a.geojson", text, **options).collect()
        for mode, shapes in (("PERMISSIVE", [*SHAPES[:3], None, None]), ("DROPMALFORMED", [*SHAPES[:3], None])):
            frame = read("a.geojson", text, mode=mode, **options)
            assert [each.geometry for each in (frame.collect() if options else frame.first().features)] == shapes
            assert frame.count() == (len(shapes) if options else 1)


def test_modes_with_a_schema_for_json_and_with_bad_shapes_in_csv(read):
    text = '{"a": 1, "b": [1, 2.5]}\n{"a": 1.5}\n{"a": null}\n{"a": "x"}\n'
    schema = "a int, b array<int>"
    assert read("a.json", text, schema, mode="PERMISSIVE").collect() == [(1, [1, None]), *[(None, None)] * 3]
    assert read("a.json", text, "a int", mode="DROPMALFORMED").collect() == [(1,), (None,)]
    assert read("a.json", f'{{"a": {10**22 + 1}}}', "a decimal(38, 0)").collect() == [(10**22 + 1,)]
    for text in ("n,g\n1,POINT (1 2)\n2,POINT (1\n3,NA\n", "n,lon,lat\n1,1,2\n2,1,95\n3,,\n"):
        for mode, kept in (("PERMISSIVE", [2, 3]), ("DROPMALFORMED", [3])):
            rows = read("a.csv", text, flatten=True, mode=mode).collect()
            assert [(row[0], row[-1]) for row in rows] == [(1, shapely.Point(1, 2)), *((n, None) for n in kept)]


@pytest.mark.parametrize(
    ("crs", "srid"),
    [
        ({"type": "link", "properties": {"href": "http://example.org/ref/epsg/26912/proj4/"}}, 26912),
        ({"type": "link", "properties": {"href": "data.crs"}}, 0),
        ({"type": "name", "properties": {"name": "urn:ogc:def:crs:ESRI::102003"}}, 1_000_102_003),
        ({"type": "EPSG", "properties": {"code": 2056}}, 2056),
        ("EPSG:3857", 3857),
        (None, 4326),
    ],
)
def test_a_crs_member_in_any_form_is_not_taken_for_wgs_84(read, crs, srid):
    frame = read("a.geojson", json.dumps(DOCUMENT | {"crs": crs}), flatten=True)
    assert shapely.get_srid(frame.first().geometry) == srid


def test_text_reads_alike_on_either_engine(sedona, tmp_path):
    def load(name, text, schema=None, **options):
        (path := tmp_path / name).write_text(text)
        return sedona.read.load(str(path), schema=schema, **options)

    sedona.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    for frame in (
        load("a.csv", "at\n1970-01-01 10:00:00\n", flatten=True),
        load("a.json", '{"at": "1970-01-01 10:00:00"}', "at timestamp", flatten=True),
    ):
        assert frame.selectExpr("unix_timestamp(at)").collect() == [(3600,)]
    assert load("b.csv", 'a;b\n"x\ny";1\n', header=True).collect() == [("x\ny", "1")]
    assert load("c.csv", "Trees of the town\n\na,b\nx,1\n", header=True).collect() == [("x", "1")]
    assert load("d.csv", "1,2\n3\n,4\n", "a int, b int").collect() == [(1, 2), (3, None), (None, 4)]
    with pytest.raises(CoconinoError, match="skipRows"):
        load("e.csv", "name,,\nalice,admin,yes\nbob,user,no\n", header=True)
    with pytest.raises(Exception, match=r"f\.csv: .*b is not int"):
        load("f.csv", "1,2\n3,x\n", "a int, b int").collect()
    with pytest.raises(Exception, match=r"(?i)g\.json|malformed"):
        load("g.json", '{"a": 1}\n{"a\n').collect()
