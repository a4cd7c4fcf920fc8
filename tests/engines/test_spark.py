"""What is particular to the Spark engine."""

import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from geometries import geometries

from coconino import SedonaConf, SedonaContext
from coconino.api.active import spark_columns
from coconino.errors import ConfigurationError

pytestmark = pytest.mark.spark
THRESHOLD = "sedona.join.autoBroadcastJoinThreshold"


@pytest.fixture
def F():
    from pyspark.sql import functions

    return functions


def st(name, *arguments):
    return spark_columns().call(name, list(arguments))


def plan_of(frame, capsys):
    frame.explain()
    return capsys.readouterr().out


@pytest.mark.connect
def test_the_session_is_the_users_own_and_plain_sql_is_untouched(sedona, spark):
    assert SedonaContext.create(spark) is spark is sedona
    sql = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 2) SELECT 'ST_X(', sum(n) FROM t"
    assert sedona.sql(sql).collect() == [("ST_X(", 3)]
    sedona.sql("SET sedona.join.gridtype=quadtree")
    assert "sedona.join.gridtype: quadtree" in str(SedonaConf(sedona.conf))
    with pytest.raises(ConfigurationError, match="kdbtree"):
        sedona.conf.set("sedona.join.gridtype", "zorder")


@pytest.mark.connect
def test_geometries_go_in_and_out_as_shapely_and_show_as_wkt(sedona, capsys):
    frame = sedona.createDataFrame([(1, shapely.Point(1, 2)), (2, None)], ["id", "g"])
    result = sedona.sql("SELECT g, array(ST_Point(ST_X(g), :y)) AS a FROM {t} ORDER BY id", {"y": 5}, t=frame)
    assert result.collect() == [(shapely.Point(1, 2), [shapely.Point(1, 5)]), (None, [None])]
    result.show()
    result.printSchema()
    printed = capsys.readouterr().out
    assert "|POINT (1 2)|[POINT (1 5)]|" in printed
    assert "g: geometry" in printed and "element: geometry" in printed


def test_conversion_to_and_from_sparks_own_type(sedona, F):
    from coconino.spark import from_spark_geometry, to_spark_geometry

    ours = sedona.sql("SELECT ST_GeomFromWKT(w, 4326) AS g FROM VALUES ('POINT Z (1 2 3)'), (NULL) t(w)")
    theirs = ours.select(to_spark_geometry("g").alias("g"))
    rows = theirs.select(F.st_srid("g"), from_spark_geometry("g"), F.expr("ST_AsEWKT(g)")).collect()
    assert rows == [(4326, shapely.Point(1, 2, 3), "SRID=4326;POINT Z(1 2 3)"), (None, None, None)]


def test_a_geography_is_known_through_what_only_spark_has(sedona, F):
    rows = "(SELECT named_struct('v', parse_json('1'), 'g', ST_GeomToGeography(ST_Point(id, 0))) AS s FROM range(1))"
    assert sedona.sql(f"SELECT ST_Centroid(s.g) AS c FROM {rows}").schema["c"].dataType.typeName() == "geography"
    chosen = F.expr("ST_Centroid(IF(id = 0, ST_GeogFromWKT('POINT (0 0)'), NULL))")
    assert sedona.range(1).select(chosen).first()[0].geometry.wkt == "POINT (0 0)"


def test_the_udts_keep_the_names_that_stored_files_use(sedona):
    box = "ST_Point(1, 2), ST_GeogFromWKT('POINT (1 2)'), ST_Box2D(ST_Point(1, 2)), ST_Box3D(ST_Point(1, 2))"
    classes = [field.dataType.jsonValue()["pyClass"] for field in sedona.sql(f"SELECT {box}").schema]
    assert classes == [
        f"coconino.engines.spark.types.{name}UDT" for name in ("Geometry", "Geography", "Box2D", "Box3D")
    ]


def test_statements_can_hold_spatial_queries(sedona):
    sedona.sql("CREATE OR REPLACE TEMP VIEW spots (place) AS SELECT ST_Point(id, 0) FROM range(2)")
    assert sedona.sql("SELECT sum(ST_X(place)) FROM spots").collect() == [(1.0,)]


def test_an_expression_crosses_into_python_once(sedona, capsys):
    frame = sedona.sql("SELECT ST_Distance(ST_Point(2 * ST_X(ST_Point(id, 1)) + 1, 0), ST_Point(0, 0)) FROM range(3)")
    assert plan_of(frame, capsys).count("ArrowEvalPython") == 1
    assert frame.collect() == [(1.0,), (3.0,), (5.0,)]
    frame = sedona.sql(
        "SELECT a.id FROM range(99) a JOIN range(2) b ON ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 0), 0)"
    )
    assert plan_of(frame, capsys).count("ArrowEvalPython") == 1


def test_case_protects_a_function_from_bad_rows(sedona):
    sql = "SELECT CASE WHEN w = 'bad' THEN -1 ELSE coalesce(x, ST_X(ST_GeomFromWKT(w))) END FROM "
    rows = "VALUES ('bad', NULL), ('worse', 7), ('POINT (1 2)', NULL) t(w, x)"
    assert sedona.sql(sql + rows).collect() == [(-1.0,), (7.0,), (1.0,)]


def test_a_kernels_error_reads_as_on_the_embedded_engine(sedona):
    sql = "SELECT ST_GeomFromWKB(b) FROM VALUES (X'0102') t(b)"
    with SedonaContext.builder().getOrCreate() as local, pytest.raises(Exception, match="cut short") as embedded:
        local.sql(sql).collect()
    with pytest.raises(Exception, match="cut short") as distributed:
        sedona.sql(sql).collect()
    assert str(embedded.value) in str(distributed.value)


@pytest.fixture
def sides(sedona, make_view):
    rng = np.random.default_rng(5)
    points, zones = geometries(rng, 40, ["point"]), geometries(rng, 15, ["polygon"])
    make_view(sedona, "points", id=np.arange(40), g=points)
    make_view(sedona, "zones", id=np.arange(15), g=zones)
    return sedona.table("points"), sedona.table("zones"), points, zones


@pytest.mark.connect
def test_dataframe_joins_are_indexed_and_keep_their_references(sides, F, capsys):
    points, zones, point_shapes, zone_shapes = sides
    truth = shapely.contains(zone_shapes[None, :], point_shapes[:, None])
    pairs = list(zip(*map(np.ndarray.tolist, np.nonzero(truth))))
    joined = points.join(F.broadcast(zones), st("ST_Contains", zones.g, points.g) & (points.id != zones.id), "left")
    wanted = [pair for pair in pairs if pair[0] != pair[1]]
    wanted += [(row, None) for row in set(range(40)) - {pair[0] for pair in wanted}]
    assert Counter(map(tuple, joined.select(points.id, zones.id).collect())) == Counter(wanted)
    product = points.alias("p").crossJoin(zones.alias("z")).filter("ST_Within(p.g, z.g)")
    assert Counter(map(tuple, product.select("p.id", "z.id").collect())) == Counter(pairs)
    for frame in (joined, product):
        assert "NestedLoop" not in (plan := plan_of(frame, capsys)) and "Cartesian" not in plan


def test_a_dataframe_knn_join_counts_equal_objects_separately(sedona, F):
    queries = sedona.sql("SELECT ST_Point(0, 0) AS g").alias("q")
    objects = sedona.sql("SELECT x, ST_Point(x, 0) AS g FROM VALUES (1), (2), (2), (2), (3) t(x)").alias("o")
    joined = queries.join(objects, F.expr("ST_KNN(q.g, o.g, 3)"))
    assert joined.columns == ["g", "x", "g"]
    assert sorted(row.x for row in joined.collect()) == [1, 2, 2]


def test_ties_are_broken_alike_under_both_strategies_and_in_sliced_cells(sedona, make_view, monkeypatch):
    from coconino.engines.spark import shipping
    from coconino.engines.spark.execution import SparkExecution

    monkeypatch.setattr(SparkExecution, "cell_bytes", 4000)
    monkeypatch.setattr(shipping, "_INLINE_BYTES", 0)  # indexes and grids then travel as files
    make_view(sedona, "t", id=np.arange(300), g=shapely.points(np.arange(300) % 3, 0))
    sql = "SELECT a.id, b.id FROM t a JOIN t b ON ST_KNN(a.g, b.g, 4)"
    broadcast = Counter(sedona.sql(sql).collect())
    sedona.conf.set(THRESHOLD, "-1")
    assert Counter(sedona.sql(sql).collect()) == broadcast
    assert len(broadcast) == 1200 and all((a - b) % 3 == 0 for a, b in broadcast)


def test_an_executor_without_coconino_says_how_to_install_it(sedona, tmp_path, monkeypatch):
    (tmp_path / "coconino.py").write_text("raise ModuleNotFoundError(\"No module named 'coconino'\")")
    (python := tmp_path / "python").write_text(
        f'#!/bin/sh\nPYTHONPATH={tmp_path}:$PYTHONPATH exec {sys.executable} "$@"'
    )
    python.chmod(0o755)
    monkeypatch.setattr(sedona.sparkContext, "pythonExec", str(python))
    with pytest.raises(Exception, match=r"cannot import Coconino .* Install Coconino \S+ with pip"):
        sedona.sql("SELECT ST_Point(id, 12345) FROM range(1)").collect()


def test_a_join_is_right_although_an_executor_is_killed(sedona, tmp_path, F):
    marker = str(tmp_path / "executor")

    @F.udf("long", useArrow=False)
    def stall_once(value):
        """Downstream of the join, so that its shuffles are written, and partly read, when the executor dies."""
        import os
        import time

        if value == 1234 and not os.path.exists(marker):
            with open(f"/proc/{os.getppid()}/stat") as daemon, open(marker, "w") as file:
                file.write(daemon.read().rpartition(")")[2].split()[1])
            time.sleep(20)
        return value

    sedona.conf.set(THRESHOLD, "-1")
    sedona.conf.set("sedona.join.numpartition", "8")
    sedona.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    sedona.range(4000).repartition(4).createOrReplaceTempView("numbers")
    joined = sedona.sql(
        "SELECT a.id AS a, b.id AS b FROM numbers a LEFT JOIN numbers b "
        "ON ST_DWithin(ST_Point(a.id, 0), ST_Point(2 * b.id, 0), 0.5)"
    )
    with ThreadPoolExecutor(1) as pool:
        rows = pool.submit(joined.select(stall_once("a"), "b").collect)
        while not (os.path.exists(marker) and os.path.getsize(marker)) and not rows.done():
            time.sleep(0.05)
        executor = int((tmp_path / "executor").read_text())
        with open(f"/proc/{executor}/cmdline") as command:
            assert "CoarseGrainedExecutorBackend" in command.read()
        os.kill(executor, signal.SIGKILL)
        assert sorted(map(tuple, rows.result())) == [(a, None if a % 2 else a // 2) for a in range(4000)]
