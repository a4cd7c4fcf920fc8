"""What a view follows. The tests that take `sedona` also run on Spark, whose own views set the rules."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coconino import functions as f
from coconino.errors import AnalysisException, CoconinoWarning


def _runner(session):
    def run(*statements):
        return [sorted(map(tuple, session.sql(each).collect())) for each in statements][-1]

    yield run
    for name in ("outermost", "w", "v", "of_frame", "of_join"):
        session.catalog.dropTempView(name)
    session.sql("DROP TABLE IF EXISTS shops")


@pytest.fixture
def run(sedona):
    yield from _runner(sedona)


@pytest.fixture
def run_embedded(embedded):
    yield from _runner(embedded)


def view(name, query):
    return f"CREATE OR REPLACE TEMP VIEW {name} AS {query}"


def test_a_sql_view_follows_names_and_keeps_its_columns(sedona, run):
    run(view("v", "SELECT 1L AS a, 2 AS b"), view("w", "SELECT * FROM v"), view("outermost (x, y)", "SELECT * FROM w"))
    sedona.table("w").createOrReplaceTempView("of_frame")
    assert run(view("v", "SELECT 5 AS c, 3 AS B, 4 AS a"), "SELECT x, y, typeof(x) FROM outermost") == [
        (4, 3, "bigint")
    ]
    assert run("SELECT * FROM of_frame") == [(1, 2)]
    for query, problem in (
        ("SELECT 3 AS b", "INCOMPATIBLE|columns named a"),
        ("SELECT 0.5 AS a, 3 AS b", "(?i)bigint"),
    ):
        with pytest.raises(Exception, match=problem):
            run(view("v", query), "SELECT * FROM w")
    with pytest.raises(Exception, match=r"`v` cannot be found|no table or view v"):
        run("DROP VIEW v", "SELECT * FROM w")
    assert run(view("v", "SELECT 7L AS a, 8 AS b"), "SELECT * FROM w") == [(7, 8)]


def test_a_view_cannot_read_itself(run):
    run(view("v", "SELECT 1 AS a"), view("w", "SELECT * FROM v"))
    for query in ("SELECT * FROM v", "SELECT (SELECT a FROM w) AS a"):
        with pytest.raises(Exception, match=r"RECURSIVE_VIEW|would read itself"):
            run(view("v", query))
    assert run("SELECT * FROM w") == [(1,)]


def test_a_view_follows_a_table_and_not_a_temporary_view_that_hides_it(embedded, run_embedded):
    with pytest.warns(CoconinoWarning):
        run_embedded("CREATE TABLE shops AS SELECT 1 AS a", view("v", "SELECT * FROM shops"))
        run_embedded("DROP TABLE shops", "CREATE TABLE shops AS SELECT 2 AS a")
    assert run_embedded(view("shops", "SELECT 3 AS a"), "SELECT * FROM v") == [(2,)]
    embedded.catalog.dropTempView("shops")


def test_a_view_follows_its_files_unless_it_is_cached(run_embedded, tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "1.parquet")
    run_embedded(view("v", f"SELECT * FROM parquet.`{tmp_path}`"))
    pq.write_table(pa.table({"a": [2]}), tmp_path / "2.parquet")
    assert run_embedded("CACHE TABLE v", "SELECT * FROM v") == [(1,), (2,)]
    (tmp_path / "1.parquet").unlink()
    assert run_embedded("SELECT * FROM v") == [(1,), (2,)]
    assert run_embedded("UNCACHE TABLE v", "SELECT * FROM v") == [(2,)]


def test_a_cached_view_follows_a_replaced_one(embedded, run_embedded):
    run_embedded(view("v", "SELECT 1 AS a"), "CACHE TABLE w AS SELECT * FROM v", view("v", "SELECT 2 AS a"))
    assert not embedded.catalog.isCached("w") and run_embedded("SELECT * FROM w") == [(2,)]


def test_a_sql_view_draws_once_in_each_query(run_embedded):
    run_embedded(view("v", "SELECT rand() AS x FROM range(9)"), view("w", "SELECT * FROM v"))
    assert run_embedded("SELECT count(*) FROM v JOIN w USING (x)") == [(9,)]
    assert run_embedded("SELECT * FROM w") != run_embedded("SELECT * FROM w")


def test_a_view_lists_as_many_columns_as_its_query_has(run_embedded):
    with pytest.raises(AnalysisException, match="columns"):
        run_embedded(view("v (a, b)", "SELECT 1"))


def test_a_view_of_a_spatial_join_reads_the_clock_in_each_query(run):
    on = "ST_Equals(ST_Point(a.id, 0), ST_Point(b.id, 0))"
    run(view("v", f"SELECT /*+ BROADCAST(b) */ now() AS t FROM range(1) a JOIN range(1) b ON {on}"))
    assert run("SELECT * FROM v") < run("SELECT * FROM v")


@pytest.mark.connect
@pytest.mark.filterwarnings("ignore::coconino.errors.CoconinoWarning")
def test_a_view_of_a_spatial_join_sees_later_inserts(sedona, run):
    run("CREATE TABLE shops (x DOUBLE) USING parquet", "INSERT INTO shops VALUES (1)")
    near = "ST_DWithin(ST_Point(id, 0), ST_Point(x, 0), 0.5)"
    join = f"SELECT /*+ BROADCAST(shops) */ id FROM range(9) JOIN shops ON {near}"
    run(view("v", join), view("w", "SELECT id FROM v"))
    sedona.table("v").filter("id > 0").createOrReplaceTempView("of_frame")
    numbers = sedona.range(9)
    joined = numbers.join(sedona.table("shops").hint("broadcast"), f.expr(near))
    joined.groupBy(numbers.id).count().createOrReplaceTempView("of_join")
    run("INSERT INTO shops VALUES (4)")
    assert sorted(map(tuple, sedona.table("w").collect())) == [(1,), (4,)]
    assert run("SELECT id FROM of_frame") == run("SELECT id FROM of_join") == [(1,), (4,)]
    assert run(view("v", "SELECT 0L AS id"), "INSERT INTO shops VALUES (5)", "SELECT * FROM w") == [(0,)]
