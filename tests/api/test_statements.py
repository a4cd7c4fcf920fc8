"""Statements on the embedded engine."""

import pytest
from shapely import Point

from coconino.errors import AnalysisException, CoconinoError, CoconinoWarning, ParseException


@pytest.fixture
def run(embedded):
    yield lambda sql: [tuple(row) for row in embedded.sql(sql).collect()]
    for name in ("t", "t", "v"):
        embedded.sql(f"DROP TABLE IF EXISTS {name}")


def test_views(run):
    run("CREATE TEMP VIEW v (a, g) AS SELECT 1, ST_Point(1, 2)")
    assert run("DESCRIBE v") == [("a", "int", None), ("g", "geometry", None)]
    with pytest.raises(AnalysisException, match="already exists"):
        run("CREATE TEMPORARY VIEW v AS SELECT 2")
    run("-- again\nCREATE OR REPLACE TEMP VIEW v AS WITH c AS (SELECT 1 + 1 AS b) SELECT * FROM c;")
    assert run("SELECT b FROM v") == [(2,)]
    assert run("SHOW TABLES LIKE 'v|w'") == [("", "v", True)]
    run("DROP VIEW v")
    with pytest.raises(AnalysisException, match="no table or view v"):
        run("DROP VIEW v")


def test_a_table_warns_that_it_ends_with_the_session(run):
    with pytest.warns(CoconinoWarning, match="until this session ends"):
        run("CREATE TABLE t (id INT, g GEOMETRY) USING geoparquet")
    run("CREATE TEMP VIEW v AS SELECT count(*) FROM t")
    run("CACHE TABLE v")
    run("INSERT INTO t VALUES (1, ST_Point(1, 2)), (2, NULL)")
    run("INSERT INTO default.t (id) SELECT id + 2 FROM t")
    assert run("SELECT * FROM v") == [(4,)]
    run("INSERT OVERWRITE TABLE t SELECT * FROM t WHERE id = 1")
    assert run("SELECT id, g, ST_X(g) FROM t") == [(1, Point(1, 2), 1.0)]
    run("TRUNCATE TABLE t")
    assert run("SELECT * FROM v") == [(0,)]


@pytest.mark.parametrize("values", ["(1)", "('1', NULL)", "(1, 'POINT (0 0)')", "(1, X'01')", "(1e20, NULL)", "(1, 2)"])
def test_a_bad_insert_changes_nothing(run, values):
    run("CREATE TEMPORARY TABLE t AS SELECT 5 AS id, ST_Point(0, 0) AS g")
    with pytest.raises(CoconinoError):
        run(f"INSERT OVERWRITE t VALUES {values}")
    assert run("SELECT id FROM t") == [(5,)]


def test_a_table_with_a_location_is_read_but_never_pretended(run, make_view, embedded, tmp_path):
    with pytest.raises(AnalysisException, match="cannot have a location"):
        run(f"CREATE TABLE t USING parquet LOCATION '{tmp_path}' AS SELECT 1")
    make_view(embedded, "v", id=[7])
    run(f"CREATE TEMP VIEW t USING parquet OPTIONS (path '{tmp_path}')")
    assert run("SELECT * FROM t") == [(7,)]
    with pytest.raises(AnalysisException, match="cannot be changed"):
        run("INSERT INTO t VALUES (1)")


def test_cache_table(run):
    run("CACHE TABLE v AS SELECT rand() AS r")
    assert run("SELECT * FROM v") == (kept := run("SELECT * FROM v"))
    run("UNCACHE TABLE v")
    assert run("SELECT * FROM v") != kept


def test_functions_are_listed(run):
    assert ("st_area",) in run("SHOW FUNCTIONS LIKE 'st_a*'")
    assert run("DESCRIBE FUNCTION st_area")[0] == ("Function: ST_Area",)


def test_geometry_is_a_type_only_with_the_parser_extension(embedded, run):
    casts = "SELECT CAST(NULL AS GEOMETRY) AS a, CAST(ST_Point(1, 2) AS geometry) AS b"
    assert embedded.sql(casts).dtypes == [("a", "geometry"), ("b", "geometry")]
    for value in ("'POINT (1 2)'", "X'01'", "1", "ST_Box2D(ST_Point(1, 2))"):
        with pytest.raises(AnalysisException):
            run(f"SELECT CAST({value} AS GEOMETRY)")
    embedded.conf.set("spark.sedona.enableParserExtension", "false")
    for sql in (casts, "CREATE TABLE t (g GEOMETRY)"):
        with pytest.raises(ParseException, match="Unsupported data type GEOMETRY"):
            run(sql)
    assert run("SELECT ST_X(ST_Point(1, 2)) AS geometry") == [(1.0,)]


@pytest.mark.parametrize(
    "sql, expected",
    [
        ("/* a /* nested */ comment */ desc table `v` -- why\n;", [("a", "int", None)]),
        ("DESCRIBE QUERY WITH c AS (SELECT 1L AS b) SELECT * FROM c", [("b", "bigint", None)]),
        ("DESC VALUES ('x')", [("col1", "string", None)]),
        ("SHOW /* which */ COLUMNS FROM v", [("a",)]),
        ('SHOW VIEWS IN default "v*"', [("", "v", True)]),
        ("SHOW TABLES LIKE ''", []),
        ("SHOW ALL FUNCTIONS LIKE 'st_area'", [("st_area",)]),
        ("CACHE LAZY TABLE v OPTIONS ('storageLevel' 'DISK_ONLY', 'note' = ')')", []),
        ("CACHE TABLE t (SELECT 1) UNION (SELECT 2)", []),
        ("UNCACHE TABLE IF EXISTS default.nothing", []),
        ("CLEAR CACHE", []),
        ("DROP /* all of */ VIEW IF EXISTS v PURGE", []),
    ],
)
def test_each_form_of_a_statement_is_read(run, sql, expected):
    run("CREATE TEMP VIEW v AS SELECT 1 AS a")
    assert run(sql) == expected


@pytest.mark.parametrize("name", ["select", "table", "query", "function", "2nd"])
def test_a_keyword_can_name_a_view(embedded, run, name):
    embedded.range(1).createTempView(name)
    assert run(f"DESCRIBE {name}") == [("id", "bigint", None)]
    run(f"DROP VIEW {name}")
    assert not embedded.catalog.tableExists(name)


@pytest.mark.parametrize(
    "sql",
    ["DROP VIEW v, w", "DROP VIEW v CASCADE", "DROP FUNCTION v", "DESCRIBE EXTENDED v", "TRUNCATE DATABASE v"]
    + ["SHOW TABLES IN other", "SHOW", "CLEAR v", "CACHE TABLE t AS", "CACHE TABLE t DROP VIEW v", "DROP VIEW v v"],
)
def test_other_forms_are_refused_and_change_nothing(embedded, run, sql):
    run("CREATE TEMP VIEW v AS SELECT 1 AS a")
    with pytest.raises(AnalysisException):
        run(sql)
    assert embedded.catalog.tableExists("v") and not embedded.catalog.tableExists("t")
