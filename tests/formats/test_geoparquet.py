import datetime
import decimal
import json
import struct
import uuid

import geopandas
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely
from parquet_files import Wkb, epsg, read, write_geo
from shapely import Point

from coconino.errors import AnalysisException, ExecutionError, GeometryError


def described(session, rest="id", geometry="geom"):
    return sorted(map(tuple, session.sql(f"SELECT {rest}, ST_AsEWKT({geometry}) FROM t").collect()), key=repr)


@pytest.mark.connect
def test_a_partitioned_folder_from_geopandas(sedona, tmp_path):
    for year, shapes in ((2020, [Point(1, 2, 3), None]), (2021, [shapely.LineString([(0, 0), (1, 1)]), Point()])):
        (folder := tmp_path / f"year={year}" / "zip=02134").mkdir(parents=True)
        frame = geopandas.GeoDataFrame({"id": [1, 2]}, geometry=shapes, crs=2263)
        frame.to_parquet(folder / "part.parquet", schema_version="1.1.0" if year % 2 else "1.0.0")
    kinds = [(each.name, each.dataType.simpleString()) for each in read(sedona, tmp_path, "t").schema]
    assert kinds == [("id", "bigint"), ("geometry", "geometry"), ("year", "int"), ("zip", "string")]
    assert described(sedona, "year, zip, id", "geometry") == [
        (2020, "02134", 1, "SRID=2263;POINT Z(1 2 3)"),
        (2020, "02134", 2, None),
        (2021, "02134", 1, "SRID=2263;LINESTRING (0 0, 1 1)"),
        (2021, "02134", 2, "SRID=2263;POINT EMPTY"),
    ]


@pytest.mark.parametrize(
    ("stated", "srid"),
    [
        ({}, 4326),
        ({"crs": None}, 0),
        ({"crs": {"id": {"authority": "OGC", "code": "CRS84"}}}, 4326),
        ({"crs": pyproj.CRS("ESRI:102003").to_json_dict()}, 1000102003),
        ({"boxes": "statistics"}, 0),
        ({"boxes": "statistics", "crs": "OGC:CRS84"}, 4326),
        ({"boxes": "statistics", "crs": "srid:3857"}, 3857),
        ({"boxes": "statistics", "crs": epsg(2263)}, 2263),
    ],
)
def test_the_crs_becomes_the_srid(embedded, tmp_path, stated, srid):
    write_geo(tmp_path / "a.parquet", [Point(1, 2)], **stated)
    assert shapely.get_srid(read(embedded, tmp_path).collect()[0].geom) == srid
    assert embedded.read.parquet(tmp_path).collect() == [(0, Point(1, 2).wkb)]


@pytest.mark.parametrize("boxes", [None, "statistics"])
def test_spherical_edges_make_a_geography(embedded, tmp_path, boxes):
    write_geo(tmp_path / "a.parquet", [Point(1, 2)], boxes=boxes, edges="spherical", crs="OGC:CRS84")
    assert read(embedded, tmp_path, "t").dtypes[1] == ("geom", "geography")
    assert described(embedded) == [(0, "SRID=4326; POINT (1 2)")]


def test_geoarrow_encodings(sedona, tmp_path):
    ring, hole = "(0 0, 9 0, 9 9, 0 0)", "(5 1, 7 1, 7 3, 5 1)"
    texts = {
        "geometry": ["POINT (1 2)", "POINT EMPTY", "POINT (5 6)"],
        "raised": ["POINT Z (1 2 3)", "POINT Z (4 5 6)", "POINT Z (7 8 9)"],
        "lines": ["LINESTRING (0 0, 1 1, 2 0)", "LINESTRING EMPTY", "LINESTRING (3 3, 4 4)"],
        "polygons": [f"POLYGON ({ring}, {hole})", "POLYGON EMPTY", f"POLYGON ({hole})"],
        "points": ["MULTIPOINT (0 0, 1 1)", "MULTIPOINT EMPTY", "MULTIPOINT (2 2)"],
        "paths": ["MULTILINESTRING Z ((0 0 1, 1 1 2), (2 2 3, 3 3 4))"] * 3,
        "areas": [f"MULTIPOLYGON (({ring}, {hole}), ({hole}))", "MULTIPOLYGON EMPTY", f"MULTIPOLYGON (({ring}))"],
    }
    shapes = {name: geopandas.GeoSeries.from_wkt([each[0], None, *each[1:]], crs=3857) for name, each in texts.items()}
    geopandas.GeoDataFrame(shapes).to_parquet(tmp_path / "a.parquet", geometry_encoding="geoarrow", row_group_size=3)
    for name, values in zip(texts, zip(*read(sedona, tmp_path).collect())):
        assert shapely.to_wkt(values).tolist() == shapely.to_wkt(shapes[name].values).tolist()
        assert shapely.get_srid(values[0]) == 3857


def test_files_with_other_columns_lose_none(sedona, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(1, 1)], columns={"id": [1], "a": ["x"]})
    write_geo(tmp_path / "b.parquet", [Point(2, 2)], columns={"b": [0.5], "id": [2]})
    read(sedona, tmp_path, "t")
    assert described(sedona, "id, a, b") == [
        (1, "x", None, "SRID=4326;POINT (1 1)"),
        (2, None, 0.5, "SRID=4326;POINT (2 2)"),
    ]
    assert read(sedona, tmp_path, mergeSchema="false").columns == ["id", "a", "geom"]


@pytest.mark.connect
def test_files_with_other_types_and_crs_keep_their_values(sedona, tmp_path):
    moment = pa.array([1_000_001_500], pa.timestamp("ns"))
    write_geo(tmp_path / "k=a" / "a.parquet", [Point(1, 1)], columns={"id": [1], "at": moment}, crs=epsg(3857))
    write_geo(tmp_path / "b.parquet", [Point(2, 2)], columns={"ID": [2.5]}, boxes="statistics", crs="EPSG:2263")
    read(sedona, tmp_path, "t")
    assert described(sedona, "id, k, at") == [
        (1.0, "a", datetime.datetime(1970, 1, 1, 0, 0, 1, 1), "SRID=3857;POINT (1 1)"),
        (2.5, None, None, "SRID=2263;POINT (2 2)"),
    ]


def test_both_readers_give_the_same_types_and_values(embedded, tmp_path):
    columns = {
        "decimal": [decimal.Decimal("1.25"), None],
        "map": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        "category": pa.array(["x", "y"]).dictionary_encode(),
        "unsigned": pa.array([2**64 - 1, 0], pa.uint64()),
        "zoned": pa.array([2000, None], pa.timestamp("ns", "Europe/Paris")),
        "clock": pa.array([3000, None], pa.time64("ns")),
        "duration": pa.array([5, 6], pa.duration("s")),
        "struct": [{"a": [1, None]}, None],
        "pair": pa.array([[1.0, 2.0], [3.0, 4.0]], pa.list_(pa.float32(), 2)),
        "uuid": pa.array([uuid.UUID(int=5).bytes, None], pa.uuid()),
        "a.b": pa.array(["a", "b"], pa.string_view()),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    pq.write_table(pa.table({**columns, "file_row_number": [7, 8]}), tmp_path / "b.parquet")  # a name that DuckDB uses
    by_duckdb, by_arrow = (embedded.read.parquet(tmp_path / f"{name}.parquet") for name in "ab")
    assert by_duckdb.dtypes == by_arrow.dtypes[:-1]
    assert by_duckdb.collect() == [row[:-1] for row in by_arrow.collect()]


def test_plain_parquet_merges_too(embedded, tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"a": [2.5], "b": ["x"]}), tmp_path / "b.parquet")
    assert embedded.read.parquet(tmp_path).collect() == [(1.0, None), (2.5, "x")]
    assert embedded.read.schema("b string, c int").parquet(tmp_path).collect() == [(None, None), ("x", None)]
    pq.write_table(pa.table({"a": ["text"]}), tmp_path / "c.parquet")
    with pytest.raises(AnalysisException, match=r"a is double in .*a\.parquet, and string in .*c\.parquet"):
        embedded.read.parquet(tmp_path)


@pytest.mark.parametrize("value", ["NULL", "a%2Fb%20c", "it's", "__HIVE_DEFAULT_PARTITION__"])
def test_partitions_come_only_from_folders_below_the_path(embedded, tmp_path, value):
    for root in (tmp_path / "id=7", tmp_path / "run=7"):
        write_geo(root / f"k={value}" / "a.parquet", [Point(1, 1)])
        expected = {"a%2Fb%20c": "a/b c", "__HIVE_DEFAULT_PARTITION__": None}.get(value, value)
        assert [(*row[:1], *row[2:]) for row in read(embedded, root).collect()] == [(0, expected)]


@pytest.mark.parametrize("second_crs", [4326, 3857], ids=["by DuckDB", "by PyArrow"])
def test_bytes_are_checked_and_brought_into_our_form(embedded, tmp_path, second_crs):
    write_geo(tmp_path / "a.parquet", [struct.pack(">bIddd", 0, 1001, 1, 2, 3)])
    write_geo(tmp_path / "b.parquet", [None], crs=epsg(second_crs))
    read(embedded, tmp_path, "t")
    assert described(embedded) == [(0, "SRID=4326;POINT Z(1 2 3)"), (0, None)]
    write_geo(tmp_path / "a.parquet", [struct.pack("<bII", 1, 2, 1 << 30)])
    with pytest.raises(GeometryError, match="cut short"):
        read(embedded, tmp_path).collect()


@pytest.mark.parametrize(
    ("geo", "message"),
    [
        (None, "a.parquet is not GeoParquet"),
        ("{", "a.parquet as Parquet: its geo metadata is damaged"),
        ('{"columns": []}', "its geo metadata is damaged"),
        ('{"columns": {"id": {"encoding": "WKB"}}}', "id of .*a.parquet is said to be encoded as WKB, but is int64"),
        ('{"columns": {"id": {"encoding": "polygon"}}}', "encoded as polygon, but is int64"),
        ('{"columns": {"id": {"encoding": "WKT"}}}', "unknown encoding WKT"),
    ],
)
def test_a_wrong_footer_is_named(embedded, tmp_path, geo, message):
    pq.write_table(pa.table({"id": [1]}, metadata=geo and {"geo": geo}), tmp_path / "a.parquet")
    with pytest.raises(AnalysisException, match=message):
        read(embedded, tmp_path)
    assert embedded.read.parquet(tmp_path).count() == 1


def test_a_crs_that_cannot_be_read_is_named(embedded, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(1, 1)], crs={"name": "made up"})
    with pytest.raises(AnalysisException, match=r"The CRS of geom in .*a\.parquet cannot be read"):
        read(embedded, tmp_path)


@pytest.mark.connect
@pytest.mark.every(spark=2, connect=2)
@pytest.mark.parametrize("first_crs", [4326, 3857], ids=["by the engine", "by PyArrow"])
def test_one_bad_geometry_is_named_or_passed_over(sedona, tmp_path, first_crs):
    write_geo(tmp_path / "a.parquet", [Point(1, 1)], columns={"id": [9]}, crs=epsg(first_crs))
    write_geo(tmp_path / "b.parquet", [Point(2, 2).wkb, None, None, Point(3, 3).wkb[:-1]], group_rows=2)
    with pytest.raises(Exception, match=r"b\.parquet: in geom of row 4, the geometry cannot be read.*PERMISSIVE"):
        read(sedona, tmp_path).collect()
    kept = {0: Point(2, 2), 1: None, 2: None, 9: Point(1, 1)}
    assert dict(read(sedona, tmp_path, mode="permissive").collect()) == kept | {3: None}
    assert dict(read(sedona, tmp_path, "t", mode="dropMalformed").collect()) == kept
    assert sedona.sql("SELECT count(*) FROM t").first() == (4,)


def test_a_truncated_or_changed_file_is_named(embedded, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(1, 1)])
    write_geo(path := tmp_path / "b.parquet", [Point(1, 1)], crs=None)
    frame = read(embedded, tmp_path)
    write_geo(path, [Point(1, 1)] * 2, crs=None, group_rows=1)
    with pytest.raises(ExecutionError, match=r"b\.parquet has changed"):
        frame.collect()
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(AnalysisException, match=r"Cannot read .*b\.parquet as Parquet"):
        read(embedded, tmp_path)


def test_a_nested_geometry_stays_binary(embedded, tmp_path):
    wkb = Wkb().wrap_array(pa.array([Point(1, 2).wkb]))
    pq.write_table(
        pa.table({"s": pa.StructArray.from_arrays([wkb], ["g"])}), tmp_path / "a.parquet", store_schema=False
    )
    assert embedded.read.parquet(tmp_path).collect() == [((Point(1, 2).wkb,),)]


def test_the_table_of_footers(sedona, tmp_path):
    write_geo(tmp_path / "a.parquet", [Point(1, 2)], boxes="float64", bbox=[1, 2, 1, 2], crs=epsg(3857))
    pq.write_table(pa.table({"id": [1]}), tmp_path / "b.parquet")
    first, plain = read(sedona, tmp_path, name="geoparquet.metadata").collect()
    assert first[:3] == (str(tmp_path / "a.parquet"), "1.1.0", "geom")
    assert (column := first.columns["geom"])[:3] == ("WKB", ["Point"], [1, 2, 1, 2])
    assert json.loads(column.crs) == epsg(3857) and json.loads(column.covering)["bbox"]["ymax"] == ["bbox", "ymax"]
    assert plain[1:] == (None, None, None)


@pytest.mark.parametrize(
    ("query", "is_set"),
    [
        ("SELECT ST_X(g) + 4325 FROM (SELECT geom AS g, * FROM t) WHERE ST_Intersects(g, ST_Point(1, 2))", False),
        ("SELECT ST_SRID(g) FROM (SELECT geom AS g FROM t) WHERE ST_X(g) = 1", True),
        ("SELECT 4326 + ST_Perimeter(geom, true, false) FROM t", True),
        ("SELECT ST_SRID((SELECT geom FROM t))", True),
        ("SELECT ST_SRID(g) FROM (SELECT ST_Point(0, 0) AS g WHERE false UNION ALL SELECT geom FROM t)", True),
        ("SELECT 4326 FROM t WHERE geom IN (SELECT ST_SetSRID(ST_Point(1, 2), 4326))", True),
    ],
)
def test_the_srid_is_set_only_if_the_query_can_tell(embedded, tmp_path, query, is_set):
    write_geo(tmp_path / "a.parquet", [Point(1, 2)])
    read(embedded, tmp_path, "t")
    assert embedded.sql(query).collect() == [(4326,)]
    assert ("ST_SetSRID(ST_GeomFromWKB" in embedded.sql(f"EXPLAIN {query}").collect()[0][0]) == is_set
