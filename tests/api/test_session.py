import datetime
import decimal
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from coconino import Row, SedonaContext
from coconino.errors import AnalysisException, ExecutionError, GeometryError, ParseException


def test_rows_hold_shapely_geometries_at_any_depth(embedded):
    row = embedded.sql(
        "SELECT ST_GeomFromWKT('POINT Z (1 2 3)', 4326) AS g, array(struct(ST_Point(1, 2) AS p)) AS a"
    ).collect()[0]
    assert row == Row(g=shapely.Point(1, 2, 3), a=[Row(p=shapely.Point(1, 2))])
    assert shapely.get_srid(row["g"]) == 4326
    assert row.asDict(recursive=True)["a"] == [{"p": shapely.Point(1, 2)}]


def test_arrow_is_geoarrow_with_sparks_types(embedded):
    table = embedded.sql(
        "SELECT ST_SetSRID(ST_Point(1, 2), 4326) AS g, sum(id), "
        "max(TIMESTAMP '2020-01-02 00:00:01' - TIMESTAMP '2020-01-01') AS d FROM range(4)"
    ).toArrow()
    assert table.schema.field("g").metadata[b"ARROW:extension:name"] == b"geoarrow.wkb"
    assert json.loads(table.schema.field("g").metadata[b"ARROW:extension:metadata"])["crs"] == "EPSG:4326"
    assert table.schema.field("sum(id)").type == pa.int64()
    assert table["d"].to_pylist() == [datetime.timedelta(days=1, seconds=1)]


def test_show_and_print_schema(embedded, capsys):
    frame = embedded.sql("SELECT id, ST_Point(id, 1 / 3) AS g, array(2.7e7) AS a FROM range(3) ORDER BY id DESC")
    frame.show(1)
    frame.printSchema()
    assert capsys.readouterr().out.splitlines() == [
        "+---+--------------------+-------+",
        "| id|                   g|      a|",
        "+---+--------------------+-------+",
        "|  2|POINT (2 0.333333...|[2.7E7]|",
        "+---+--------------------+-------+",
        "only showing top 1 row",
        "root",
        " |-- id: long (nullable = false)",
        " |-- g: geometry (nullable = true)",
        " |-- a: array (nullable = false)",
        " |    |-- element: double (containsNull = true)",
        "",
    ]


def test_columns_have_sparks_names(embedded):
    frame = embedded.sql(
        "SELECT count(*), max(ST_X(g)), K, k + 1, CAST(k AS INT) FROM (SELECT ST_Point(1, 2) g, 1 k) GROUP BY k"
    )
    assert frame.columns == ["count(1)", "max(st_x(g))", "K", "(k + 1)", "k"]


@pytest.mark.parametrize(
    "value",
    [
        'it\'s \\ a "text"; -- :x ? \0 `',
        -7,
        2**40,
        0.1,
        float("inf"),
        True,
        None,
        b"\0\xff",
        decimal.Decimal("-1.50"),
        datetime.date(2020, 2, 29),
        datetime.datetime(2020, 2, 29, 1, 2, 3, 4),
        datetime.timedelta(days=40, microseconds=1),
        [1, 2],
        shapely.box(0, 0, 1, 1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_argument_comes_back_unchanged(embedded, value):
    assert embedded.sql("SELECT :v", args={"v": value}).collect() == [(value,)]


def test_positional_arguments_are_taken_in_the_order_of_the_text(embedded):
    assert embedded.sql("WITH t AS (SELECT ? AS a) SELECT ?, a FROM t LIMIT ?", args=["x", "y", 1]).collect() == [
        ("y", "x")
    ]


def test_a_view_keeps_the_query_that_it_was_made_from(embedded):
    embedded.sql("SELECT 1 AS x").createOrReplaceTempView("My View")
    embedded.sql("SELECT x + 1 AS x FROM `my view`").createOrReplaceTempView("my view")
    assert embedded.table("`my view`").collect() == [(2,)]


def test_parquet_from_files_folders_and_globs(embedded, tmp_path):
    for year in (2020, 2021):
        (folder := tmp_path / "it's [data]" / f"year={year}").mkdir(parents=True)
        pq.write_table(pa.table({'a "b"': [year - 2020]}), folder / "part*.parquet")
        (folder / "_SUCCESS").touch()
    assert embedded.read.parquet(folder.parent).collect() == [(0, 2020), (1, 2021)]
    assert embedded.read.parquet(folder / "part*.parquet").columns == ['a "b"']
    assert embedded.read.parquet(tmp_path / "*/*/*").count() == 2


@pytest.mark.parametrize(
    ("sql", "kind", "message"),
    [
        ("SELECT FROM WHERE (", ParseException, "Syntax error"),
        ("SELECT 'open", ParseException, "unclosed quote"),
        ("SELECT 1; SELECT 2", ParseException, "one statement"),
        ("SELECT\n ST_Aera(1)", AnalysisException, r"no function ST_Aera \(line 2, position 1\). Did you mean ST_Area"),
        ("SELECT frobnicate(1)", AnalysisException, "no function frobnicate"),
        ("SELECT coconino_probe_near(1, NULL, 0)", AnalysisException, "no function"),
        ("SELECT nmae FROM VALUES (1) t(name)", AnalysisException, "no column nmae.*t.name"),
        ("SELECT * FROM nowhere", AnalysisException, "no table or view nowhere"),
        ("SELECT * FROM parquet.`/no/Such.parquet`", AnalysisException, "does not exist: /no/Such.parquet"),
        (f"SELECT * FROM parquet.`{__file__}`", AnalysisException, "Cannot read .*test_session.py as Parquet"),
        ("SELECT ST_X('POINT (1 2)')", AnalysisException, "string, not a geometry"),
        ("SELECT ST_Area(X'01')", AnalysisException, r"ST_Area cannot take \(binary\).*ST_GeomFromWKB"),
        ("SELECT ST_Point(ST_Point(1, 2), 3)", AnalysisException, r"ST_Point cannot take \(geometry, double\)"),
        ("SELECT ST_Point(1)", AnalysisException, r"Use ST_Point\(x double, y double\)"),
        ("SELECT ST_X(coalesce(ST_Point(NULL, 1), 'POINT (1 2)'))", AnalysisException, "not a geometry"),
        ("SELECT ST_X(g) FROM (SELECT ST_Point(1, 2) g UNION ALL SELECT X'01')", AnalysisException, "geometry"),
        ("SELECT :missing", AnalysisException, ":missing has no value"),
        ("SELECT ST_GeomFromWKT('POINT (1')", GeometryError, r"(?s)ST_GeomFromWKT: .*Input: POINT \(1"),
        (f"SELECT ST_GeomFromWKT('{'GEOMETRYCOLLECTION (' * 50000}')", GeometryError, "nested more than"),
        (f"SELECT {'(' * 2000}1{')' * 2000}", ParseException, "nested more than 200 deep"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_bad_input_raises_our_error_and_the_session_goes_on(embedded, sql, kind, message):
    with pytest.raises(kind, match=message):
        embedded.sql(sql).collect()
    assert embedded.sql("SELECT ST_X(ST_Point(1, 2))").collect() == [(1.0,)]


def test_stop_removes_the_spill_folder_and_the_next_session_is_new(embedded):
    frame = embedded.sql("SELECT 1")
    embedded.stop()
    assert not os.path.exists(embedded.engine.spill_folder)
    with pytest.raises(ExecutionError, match="stopped"):
        frame.collect()
    assert SedonaContext.builder().getOrCreate().sql("SELECT 1").count() == 1


def test_a_batch_of_nothing_but_nulls_passes_between_text_and_geometry(embedded, tmp_path):
    nulls = {"bytes": pa.nulls(2, pa.binary()), "text": pa.nulls(2, pa.string())}
    pq.write_table(pa.table(nulls), tmp_path / "nulls.parquet", write_statistics=False)
    query = f"SELECT ST_AsEWKT(ST_GeomFromWKB(bytes)), ST_GeomFromWKT(text) FROM parquet.`{tmp_path}`"
    assert embedded.sql(query).collect() == [(None, None)] * 2


def test_a_refusal_names_columns_as_the_query_does(embedded):
    with pytest.raises(AnalysisException, match=r"not supported: .*ORDER BY `id`\)$"):
        embedded.sql("SELECT mode() WITHIN GROUP (ORDER BY id) FROM range(2)").collect()
