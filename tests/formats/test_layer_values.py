"""The values of shapefiles, GeoPackages and FlatGeobuf files, as other programs write them."""

import datetime
import random
import sqlite3
import struct
import zipfile
from contextlib import closing
from decimal import Decimal

import geopandas as gpd
import numpy as np
import pyarrow as pa
import pyogrio
import pyproj
import pytest
import shapely
from test_reading import DRIVERS, POINTS, write

from coconino.crs.srids import crs_of
from coconino.errors import CoconinoError
from coconino.formats.ogr import layers, shapefile_reader

# pytest undoes the filter that hides these remarks of GDAL's.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:coconino.formats.ogr.layers")


def values(session, path, column="v", schema=None, **options):
    return [row[0] for row in session.read.load(str(path), schema=schema, **options).select(column).collect()]


def with_table(folder, letter, width, scale, cells, names=(b"v",), language=0, cpg=None):
    """A shapefile whose .dbf file has exactly these bytes in each field."""
    path = write(folder / "a.shp", POINTS[:1] * len(cells))
    header = struct.pack("<B3xIHH17xB2x", 3, len(cells), 33 + 32 * len(names), 1 + width * len(names), language)
    fields = b"".join(struct.pack("<11sc4xBB14x", name, letter, width, scale) for name in names)
    padded = (cell.ljust(width) if letter == b"C" else cell.rjust(width) for cell in cells)
    path.with_suffix(".dbf").write_bytes(
        header + fields + b"\r" + b"".join(b" " + each * len(names) for each in padded)
    )
    path.with_suffix(".cpg").unlink()
    if cpg:
        path.with_suffix(".cpg").write_text(cpg)
    return path


def with_column(folder, declared, stored):
    """A GeoPackage with a column of that declared type, and exactly these values."""
    path = write(folder / "a.gpkg", POINTS[:1] * len(stored), options={"SPATIAL_INDEX": "NO"})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"ALTER TABLE a ADD COLUMN v {declared}")
        database.executemany("UPDATE a SET v = ? WHERE n = ?", [(each, n) for n, each in enumerate(stored)])
    return path


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def assert_second_is_bad(session, path, good, cause):
    with pytest.raises(CoconinoError, match=f"{path.name}: in feature 2, .*{cause}.*PERMISSIVE"):
        values(session, path)
    assert values(session, path, mode="PERMISSIVE") == [good, None]
    assert values(session, path, mode="DROPMALFORMED") == [good]
    assert session.read.load(str(path), mode="DROPMALFORMED").count() == 1


DAY = datetime.date(2019, 5, 6)


@pytest.mark.parametrize(
    ("field", "cells", "expected"),
    [
        ((b"N", 9, 0), [b"3", b"1.5", b"", b"*********"], [3.0, 1.5, None, None]),
        ((b"N", 24, 0), [b"147.625", b"1e3"], [147.625, 1000.0]),
        ((b"N", 9, 0), [b"+3", b"-4  ", b"007"], [3, -4, 7]),
        ((b"N", 20, 0), [b"9007199254740993"], [9007199254740993]),
        ((b"N", 22, 0), [b"1", b"123456789012345678901"], [Decimal(1), Decimal(123456789012345678901)]),
        ((b"N", 22, 2), [b"1234567890123456789.01", b"1,50"], [Decimal("1234567890123456789.01"), Decimal("1.5")]),
        ((b"N", 8, 2), [b"1.25", b"1.255"], [1.25, 1.255]),
        ((b"F", 19, 11), [b"1.50000000000e+002", b"-1.#INF00000000"], [150.0, float("-inf")]),
        ((b"D", 8, 0), [b"20190506", b"00000000", b"", b"0"], [DAY, None, None, None]),
        ((b"D", 10, 0), [b"05/06/2019", b"2019-05-06"], [DAY, DAY]),
        ((b"L", 1, 0), [b"T", b"n", b"?", b""], [True, False, None, None]),
        ((b"C", 6, 0), [b"ab\0xyz", b"", b"*"], ["ab", None, "*"]),
    ],
)
def test_a_dbf_value_is_read_whole(embedded, tmp_path, field, cells, expected):
    found = values(embedded, with_table(tmp_path, *field, cells))
    assert found == expected and list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("field", "cells", "good", "cause"),
    [
        ((b"D", 8, 0), [b"20190506", b"20190230"], DAY, "'20190230' in the column v is not a valid date"),
        ((b"N", 9, 0), [b"3", b"12 m"], 3, "is not a number"),
        ((b"L", 1, 0), [b"T", b"x"], True, "neither true nor false"),
        ((b"C", 4, 0), [b"a", b"Caf\xe9"], "a", "not UTF-8.*charset"),
    ],
)
def test_a_bad_dbf_value_is_named(embedded, tmp_path, field, cells, good, cause):
    assert_second_is_bad(embedded, with_table(tmp_path, *field, cells), good, cause)


@pytest.mark.parametrize(
    ("named", "encoding", "text"),
    [
        *(({"cpg": each}, "cp1252", "Œuvre à 5 €") for each in ("1252", "ANSI 1252\r\n", "windows-1252", "LDID/87")),
        *(({"cpg": each}, "iso8859-2", "Łódź") for each in ("88592", "ISO 8859-2", "28592")),
        ({"cpg": "OEM 866"}, "cp866", "Тверь"),
        ({"cpg": "Shift_JIS"}, "cp932", "①髙表"),
        ({"cpg": "GB2312"}, "gbk", "镕测"),
        ({"cpg": "65001", "language": 87}, "utf-8", "Łódź"),
        ({"language": 87}, "cp1252", "“5€”"),
        ({"language": 19}, "cp932", "①髙表"),
        ({"language": 201}, "cp1251", "Тверь"),
    ],
)
def test_text_is_in_the_code_page_that_the_file_names(embedded, tmp_path, named, encoding, text):
    path = with_table(tmp_path, b"C", 20, 0, [text.encode(encoding)], [text[:3].encode(encoding)], **named)
    assert embedded.read.load(str(path)).first().asDict() == {"geometry": POINTS[0], text[:3]: text}


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_only_text_that_fills_its_field_may_end_inside_a_character(embedded, tmp_path, encoding):
    whole = ("東" * 6).encode(encoding)
    path = with_table(tmp_path, b"C", 7, 0, [whole[:7], whole[:1]], cpg=encoding)
    assert_second_is_bad(embedded, path, "東" * (7 // len("東".encode(encoding))), "charset")


def test_fields_of_one_name_are_numbered(embedded, tmp_path):
    path = with_table(tmp_path, b"N", 2, 0, [b"77"], [b"v", b"v", b"V"])
    table = path.with_suffix(".dbf")
    table.write_bytes(table.read_bytes().replace(b"777777", b"102030"))
    assert embedded.read.load(str(path)).first().asDict() == {"geometry": POINTS[0], "v": 10, "v_1": 20, "V_2": 30}
    path = write(tmp_path / "a.fgb", POINTS[:1], first=[1], other=["b"])
    path.write_bytes(path.read_bytes().replace(b"other", b"first"))
    assert embedded.read.load(str(path)).first() == (POINTS[0], 1, "b")
    assert values(embedded, path, "first_1") == ["b"]


def with_rings(folder, records, z=None):
    """A shapefile of polygons whose rings are in just this order and direction. `z` gives each ring's height."""
    kind, shapes, index = 5 if z is None else 15, b"", b""
    for number, rings in enumerate(records, 1):
        xy, starts = np.concatenate(rings), np.cumsum([0, *map(len, rings)])[:-1]
        body = struct.pack("<i4dii", kind, *xy.min(0), *xy.max(0), len(rings), len(xy))
        body += starts.astype("<i4").tobytes() + xy.astype("<f8").tobytes()
        if z is not None:
            body += np.array([min(z), max(z), *np.repeat(z, list(map(len, rings)))], "<f8").tobytes()
        index += struct.pack(">ii", 50 + len(shapes) // 2, len(body) // 2)
        shapes += struct.pack(">ii", number, len(body) // 2) + body
    for name, content in (("a.shp", shapes), ("a.shx", index)):
        header = struct.pack(">i20xi", 9994, 50 + len(content) // 2) + struct.pack("<ii64x", 1000, kind)
        (folder / name).write_bytes(header + content)
    return folder / "a.shp"


def test_rings_nest_by_position_however_they_are_ordered_and_wound(embedded, tmp_path):
    draw, shapes, records = random.Random(1), [], []
    for _ in range(150):
        shape = shapely.Polygon()
        for _ in range(draw.randint(1, 4)):  # islands in lakes in islands
            centre, radii = shapely.Point(draw.randrange(5) * 20, draw.random()), (9, 6, 4, 1)[: draw.randint(1, 4)]
            if not shape.intersects(centre.buffer(9)):
                for radius in radii:
                    shape = shape.symmetric_difference(centre.buffer(radius, quad_segs=2))
        rings = [np.array(ring.coords) for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))]
        winding = draw.choice(["as the format says", "as GeoJSON", "clockwise", "anticlockwise", "anyhow"])
        for place, ring in enumerate(rings):
            is_ccw = shapely.LinearRing(ring).is_ccw
            flips = {"as the format says": True, "as GeoJSON": False, "clockwise": is_ccw, "anticlockwise": not is_ccw}
            rings[place] = ring[::-1] if flips.get(winding, draw.random() < 0.5) else ring
        shapes.append(shape)
        records.append(draw.sample(rings, len(rings)) if draw.random() < 0.5 else rings)
    found = values(embedded, with_rings(tmp_path, records), "geometry")
    assert shapely.equals_exact(shapely.normalize(found), shapely.normalize(shapes), 0).all()


def test_roofs_above_one_another_are_not_holes(embedded, tmp_path):
    outer, inner = (np.array(shapely.box(a, a, b, b, ccw=False).exterior.coords) for a, b in ((0, 10), (2, 4)))
    (roofs,) = values(embedded, with_rings(tmp_path, [[outer, inner]], z=[3, 9]), "geometry")
    (slope,) = values(embedded, with_rings(tmp_path, [[outer[::-1], inner]], z=[3, 9]), "geometry")
    assert (roofs.area, slope.area) == (104, 96)
    assert set(shapely.get_coordinates(slope, include_z=True)[:, 2]) == {3, 9}


def test_multipatch_gives_multipolygons_with_z(embedded, tmp_path):
    triangles = "((0 0 5, 0 2 5, 2 2 5, 0 0 5)), ((0 0 5, 2 2 5, 2 0 6, 0 0 5))"
    wall = "((0 0 0, 0 2 0, 0 2 5, 0 1 7, 0 0 5, 0 0 0))"
    shapes = shapely.from_wkt([f"MULTIPOLYGON Z ({each})" for each in (triangles, wall, f"{triangles}, {wall}")])
    path = write(tmp_path / "a.shp", list(shapes), kind="Unknown", options={"layer_options": {"SHPT": "MULTIPATCH"}})
    for found, shape in zip(values(embedded, path, "geometry"), shapes, strict=True):
        faces = [[set(part.exterior.coords) for part in shapely.get_parts(each)] for each in (found, shape)]
        assert faces[0] == faces[1]


def test_one_layer_of_an_archive(embedded, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "both.zip", "w") as archive:
        for name in ("roads", "railroads"):
            for part in write(tmp_path / name / f"{name}.shp", POINTS[:1], v=[name]).parent.iterdir():
                archive.write(part, f"data/{part.name}")
    for name in ("roads", "Roads.shp", "data/roads"):
        assert values(embedded, path, tableName=name) == ["roads"]
    with pytest.raises(CoconinoError, match=r"no layer lakes .* It has railroads, roads"):
        values(embedded, path, tableName="lakes")


@pytest.mark.parametrize(
    ("declared", "stored", "expected"),
    [
        ("VARCHAR(30)", ["forest", None], ["forest", None]),
        ("BIGINT", [2**60 + 1, ""], [2**60 + 1, None]),
        ("NUMERIC(10, 2)", [1, 2.5], [1.0, 2.5]),
        ("DOUBLE PRECISION", [0.1], [0.1]),
        ("FLOAT", [0.1], [0.1]),
        ("BOOL", [1, "false"], [True, False]),
        ("", [1, 2.5], [1.0, 2.5]),
        ("JSON", ['{"a": 1}', 7], ['{"a": 1}', "7"]),
        ("TIMESTAMP", ["2020-01-02 03:04:05.123456"], [datetime.datetime(2020, 1, 2, 3, 4, 5, 123456)]),
        ("DATETIME", [1577934245], [1577934245]),
        ("REAL", ["", 2.5], [None, 2.5]),
        ("DATE", ["2019/05/06", " ", "1970-01-01"], [DAY, None, datetime.date(1970, 1, 1)]),
    ],
)
def test_a_geopackage_column_of_any_declared_type_is_read(embedded, tmp_path, declared, stored, expected):
    found = values(embedded, with_column(tmp_path, declared, stored))
    assert found == expected and list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("declared", "stored", "good", "cause"),
    [
        ("INTEGER", [1, 1.5], 1, "'1.5' in the column v is not bigint"),
        ("MEDIUMINT", [1, 2**40], 1, "is not int"),
        ("REAL", [1.5, "n/a"], 1.5, "is not double"),
        ("BOOLEAN", [1, "maybe"], True, "is not boolean"),
        *(("DATE", ["2019-05-06", each], DAY, "date") for each in ("2019-02-30", "2019-13-01", "2019-05-00", "soon")),
        ("DATE", ["2019-05-06", "2019-05-06 12:00"], DAY, "has a time"),
        ("DATETIME", ["2019-05-06", "2019-05-06 25:00"], datetime.datetime(2019, 5, 6), "not a valid date"),
        ("TEXT", ["a", b"\xff"], "a", "not UTF-8"),
    ],
)
def test_a_geopackage_value_that_does_not_fit_is_named(embedded, tmp_path, declared, stored, good, cause):
    assert_second_is_bad(embedded, path := with_column(tmp_path, declared, stored), good, cause)
    if declared != "TEXT":
        assert values(embedded, path, schema="v string") == list(map(str, stored))


def test_a_batch_that_is_read_again_neither_loses_nor_repeats_rows(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "_BATCH_BYTES", 1)
    stored = ["" if n in (300, 999) else n for n in range(1000)]
    run_sql(path := with_column(tmp_path, "INTEGER", stored), "DELETE FROM a WHERE n % 7 = 0")
    assert values(embedded, path) == [each or None for n, each in enumerate(stored) if n % 7]


def test_views_generated_columns_and_any_geometry_with_z(embedded, tmp_path):
    shapes = list(shapely.from_wkt(["POINT Z (1 2 3)", "LINESTRING Z (0 0 1, 1 1 2)"]))
    path = write(tmp_path / "a.gpkg", shapes, kind="Unknown", options={"SPATIAL_INDEX": "NO"}, n=[3, 4])
    run_sql(
        path,
        """UPDATE gpkg_geometry_columns SET z = 1;
        ALTER TABLE a ADD COLUMN twice INTEGER AS (2 * n);
        CREATE VIEW b AS SELECT geom, n * 3 AS whole, nullif(n, 3) / 8.0 AS share FROM a;
        INSERT INTO gpkg_contents (table_name, data_type) VALUES ('b', 'features');
        INSERT INTO gpkg_geometry_columns VALUES ('b', 'geom', 'GEOMETRY', 32610, 1, 0)""",
    )
    assert embedded.read.load(str(path), tableName="a").collect() == [(1, shapes[0], 3, 6), (2, shapes[1], 4, 8)]
    rows = embedded.read.load(str(path), tableName="b").collect()
    assert rows == [(shapes[0], 9, None), (shapes[1], 12, 0.5)] and shapely.get_srid(rows[0].geom) == 32610


def with_times(path, **columns):
    fields = [pa.field(name, pa.string(), metadata={"GDAL:OGR:type": "DateTime"}) for name in columns]
    shapes = shapely.to_wkb(POINTS[:1] * len(next(iter(columns.values()))))
    table = pa.table([*columns.values(), shapes], schema=pa.schema([*fields, pa.field("geom", pa.binary())]))
    options = {"geometry_name": "geom", "geometry_type": "Point", "crs": "EPSG:4326", "SPATIAL_INDEX": "NO"}
    pyogrio.write_arrow(table, str(path), **options)
    return path


@pytest.mark.parametrize("extension", ["gpkg", "fgb"])
def test_a_time_with_an_offset_is_an_instant_and_one_without_keeps_its_clock(sedona, tmp_path, extension):
    sedona.conf.set("spark.sql.session.timeZone", "America/Denver")
    zoned = [None, "1970-01-01T10:00:00+09:00", "1969-12-31T23:00:00Z"]
    with_times(tmp_path / f"a.{extension}", zoned=zoned, naive=[None, "2021-03-14T02:30:00", "1900-01-01T00:00:00"])
    with_times(tmp_path / f"b.{extension}", zoned=[None], naive=[None])
    frame = sedona.read.format(extension).load(str(tmp_path)).where("zoned IS NOT NULL")
    assert frame.select("zoned", "naive").dtypes == [("zoned", "timestamp"), ("naive", "timestamp_ntz")]
    rows = frame.selectExpr("unix_timestamp(zoned)", "CAST(naive AS string)").collect()
    assert rows == [(3600, "2021-03-14 02:30:00"), (-3600, "1900-01-01 00:00:00")]


@pytest.mark.parametrize("extension", ["gpkg", "fgb"])
def test_a_time_without_a_zone_among_instants_is_not_guessed(embedded, tmp_path, extension):
    path = with_times(tmp_path / f"a.{extension}", v=(texts := ["2020-01-01T10:00:00Z", "2020-01-01T10:00:00"]))
    with pytest.raises(CoconinoError, match="has no time zone"):
        values(embedded, path)
    assert [each[:19] for each in values(embedded, path, schema="v string")] == [each[:19] for each in texts]


@pytest.mark.parametrize("name", DRIVERS)
def test_mode_reads_around_a_bad_geometry(sedona, tmp_path, name):
    lines = [shapely.LineString([(0, 0), (1, 1)]).wkb, struct.pack("<BII2d", 1, 2, 1, 5, 5)]
    options = {} if name == "shapefile" else {"SPATIAL_INDEX": "NO"}
    path = write(tmp_path / DRIVERS[name], lines, kind="LineString", options=options)
    with pytest.raises(Exception, match=r"in feature \d, the geometry cannot be read: a line has only one point"):
        values(sedona, path, "geometry", flatten=True)
    assert values(sedona, path, "geometry", flatten=True, mode="PERMISSIVE") == [shapely.from_wkb(lines[0]), None]
    assert values(sedona, path, "n", mode="DROPMALFORMED") == [0]


SYSTEMS = [
    "EPSG:2056",
    "ESRI:102003",
    "EPSG:26910+5703",
    "+proj=laea +lat_0=12 +lon_0=34 +datum=WGS84 +units=m",
]


@pytest.mark.parametrize("name", DRIVERS)
def test_the_files_of_one_load_keep_their_own_systems(embedded, tmp_path, name):
    for n, system in enumerate(SYSTEMS):
        write(tmp_path / f"{n}{DRIVERS[name]}", POINTS[:1], pyproj.CRS(system).to_wkt(), n=[n])
    rows = embedded.read.format(name).load(str(tmp_path), flatten=True).collect()
    srids = shapely.get_srid([row.geometry for row in rows]).tolist()
    assert srids[:2] == [2056, 1_000_102_003] and min(srids[2:]) > 1_001_000_000
    for n, srid in enumerate(srids):
        judged = gpd.read_file(tmp_path / f"{n}{DRIVERS[name]}").crs
        moved = [pyproj.Transformer.from_crs(each, 4326).transform(5e5, 1e6) for each in (crs_of(srid), judged)]
        assert moved[0] == pytest.approx(moved[1], abs=1e-9) and crs_of(srid).is_compound == judged.is_compound


def test_a_prj_file_is_believed_for_its_numbers_and_not_for_its_code(embedded, tmp_path):
    path = write(tmp_path / "a.shp", POINTS[:1])

    def srid(text, **options):
        path.with_suffix(".prj").write_text(text, "cp1252")
        return int(shapely.get_srid(values(embedded, path, "geometry", **options)[0]))

    british = pyproj.CRS(27700).to_wkt("WKT1_GDAL")
    assert (srid(british), srid(pyproj.CRS(2056).to_wkt()), srid("")) == (27700, 2056, 0)
    assert 400100 in [
        each.value for each in crs_of(srid(british.replace("400000", "400100"))).coordinate_operation.params
    ]
    assert srid(pyproj.CRS("+proj=utm +zone=10 +datum=WGS84 +units=ft").to_wkt("WKT1_ESRI")) != 32610
    assert srid(british.replace("British", "Brîtish")) == 27700
    shifted = pyproj.CRS("+proj=longlat +ellps=intl +towgs84=1,2,3").to_wkt("WKT1_GDAL")
    assert crs_of(shapefile_reader.prj_srid(shifted, "EPSG:4230")).is_bound
    with pytest.raises(CoconinoError, match=r"a\.prj does not define a CRS"):
        srid("unknown")
    assert srid("unknown", mode="PERMISSIVE") == 0


@pytest.mark.parametrize("srs_id", ["0", "-1", "99999"])
def test_an_undefined_crs_stays_undefined(embedded, tmp_path, srs_id):
    options = {} if srs_id == "99999" else {"layer_options": {"SRID": srs_id}}  # GDAL's own for no CRS
    with pytest.warns(UserWarning, match="'crs' was not provided"):
        path = write(tmp_path / "a.gpkg", crs=None, options=options)
    assert set(shapely.get_srid(values(embedded, path, "geom"))) == {0}
