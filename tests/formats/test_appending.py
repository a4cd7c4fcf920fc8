"""An append that does not fit its dataset is refused, and one that fits keeps the dataset readable by others."""

import geopandas
import pyarrow.parquet as pq
import pytest

from coconino.errors import AnalysisException

POINT = "ST_SetSRID(ST_Point(1, 2), {}) AS geometry"
WGS84, MERCATOR, UNKNOWN = map(POINT.format, (4326, 3857, 0))
NO_POINT = "ST_GeomFromWKT(NULL) AS geometry"
BY_K = {"partitionBy": "k"}


def append(session, path, source, values, **options):
    session.sql(f"SELECT {values}").write.save(str(path), source, "append", **options)


MISFITS = [
    ("geoparquet", f"1 AS n, {WGS84}", {}, f"'a' AS N, {WGS84}", {}, "n is int there, and string in the new rows"),
    ("geoparquet", f"1 AS n, {WGS84}", {}, f"1L AS n, {WGS84}", {}, "n is int there, and bigint"),
    ("geoparquet", WGS84, {}, MERCATOR, {}, r"EPSG:4326 there, and in EPSG:3857 .* ST_Transform\(geometry, '4326'\)"),
    ("geoparquet", WGS84, {}, UNKNOWN, {}, r"ST_SetSRID\(geometry, 4326\)"),
    ("parquet", WGS84, {}, MERCATOR, {}, "EPSG:4326 there, and in EPSG:3857"),
    ("geoparquet", WGS84, {}, "ST_Point(1, 2) AS geom", {}, "only the new rows have the geometry column geom"),
    ("geoparquet", f"1 AS k, {WGS84}", BY_K, f"1 AS k, {WGS84}", {}, "partitioned by k, and the new rows are not"),
    ("geoparquet", f"1 AS k, {WGS84}", BY_K, f"'a' AS k, {WGS84}", BY_K, "k is int there, and string"),
    ("csv", "1 AS a, 2 AS b", {"header": True}, "2 AS b, 1 AS a", {"header": True}, "header a, b, and .* header b, a"),
    ("parquet", "1 AS n, 1 AS k", {}, "1 AS n, 1 AS k", BY_K, "not partitioned, and the new rows are partitioned by k"),
    ("parquet", "array(ST_Point(1, 2)) AS a", {}, "array(ST_SetSRID(ST_Point(1, 2), 3857)) AS a", {}, r"a\[\] is in"),
    ("parquet", "struct(1 AS a) AS s", {}, "struct('x' AS a) AS s", {}, "s is struct<a:int> there"),
    ("csv", "1 AS a, 2 AS b", {}, "1 AS a", {}, "2 columns"),
    ("csv", "1 AS a", {"header": True}, "2 AS a", {}, "the header a, and the new rows have 1 columns and no header"),
    ("json", "1 AS a", {}, "'x' AS a", {}, "a is a number there, and text"),
    ("geojson", f"1 AS a, {WGS84}", {}, f"true AS a, {WGS84}", {}, "a is a number there, and boolean"),
    *((each, WGS84, {}, MERCATOR, {}, "EPSG:3857 in the new") for each in ("shapefile", "geopackage", "flatgeobuf")),
    ("geopackage", f"1 AS a, {WGS84}", {}, f"'x' AS a, {WGS84}", {}, "a is bigint there, and string"),
]


@pytest.mark.every(spark=4)
@pytest.mark.parametrize(("source", "old", "old_options", "new", "new_options", "cause"), MISFITS)
def test_a_misfit_is_refused(sedona, tmp_path, source, old, old_options, new, new_options, cause):
    for _ in range(2):
        append(sedona, tmp_path / "out", source, old, **old_options)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(AnalysisException, match=f"do not fit the dataset .*{cause}"):
        append(sedona, tmp_path / "out", source, new, **new_options)
    assert sorted(tmp_path.rglob("*")) == before


def test_another_format_is_refused(embedded, tmp_path):
    append(embedded, tmp_path / "out", "csv", "1 AS a")
    with pytest.raises(AnalysisException, match="it has csv files, and the new rows are parquet"):
        append(embedded, tmp_path / "out", "parquet", "1 AS a")


def test_overwriting_some_partitions_must_fit_the_others(embedded, tmp_path):
    def write(values):
        options = {"partitionBy": "k", "partitionOverwriteMode": "dynamic"}
        embedded.sql(f"SELECT {values}").write.parquet(tmp_path / "out", "overwrite", **options)

    write("1 AS k, 1 AS n")
    write("1 AS k, 'a' AS n")  # nothing is left of the old rows
    with pytest.raises(AnalysisException, match="n is string there, and int"):
        write("2 AS k, 1 AS n")


def test_narrower_columns_take_the_datasets_types(sedona, tmp_path):
    append(sedona, tmp_path / "out", "parquet", "1L AS n, 1.25D AS x, 10.25 AS price, 'a' AS s")
    append(sedona, tmp_path / "out", "parquet", "2 AS n, 3 AS x, 1.5 AS price, NULL AS s")
    first, second = (pq.read_schema(each).types for each in tmp_path.glob("out/part-*"))
    assert first == second and sedona.read.parquet(str(tmp_path / "out")).count() == 2


@pytest.mark.parametrize("source", ["geoparquet", "geopackage", "shapefile"])
def test_a_part_without_geometries_gets_the_datasets_crs(embedded, tmp_path, source):
    for values in (
        f"1 AS n, {MERCATOR}",
        f"2 AS n, {NO_POINT}",
        f"3 AS n, {MERCATOR} WHERE false",
        f"4 AS m, {MERCATOR}",
    ):
        append(embedded, tmp_path / "out", source, values)
    parts = [each for each in (tmp_path / "out").iterdir() if each.suffix in (".parquet", ".gpkg", ".shp")]
    read = geopandas.read_parquet if source == "geoparquet" else geopandas.read_file
    assert [read(each).crs.to_epsg() for each in parts] == [3857] * 4
