"""The DataFrame API. Expected values are model-labelled, from PySpark's documented behaviour."""

import datetime
import decimal
import functools
import operator
import random
import re

import pyarrow as pa
import pytest
import shapely
from shapely import Point, box

import coconino
from coconino import Row, Window
from coconino import functions as f
from coconino.errors import AnalysisException, ExecutionError, GeometryError, ParseException
from coconino.spatial import FUNCTIONS
from coconino.types import ArrayType, GeometryType, IntegerType, StructType


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


@pytest.fixture
def points(embedded):
    data = [(1, "a", Point(1, 1)), (2, "a", Point(3, 3)), (3, "b", Point(9, 9)), (4, None, None)]
    return embedded.createDataFrame(data, ["id", "kind", "geom"])


@pytest.fixture
def zones(embedded):
    return embedded.createDataFrame([(1, box(0, 0, 2, 2)), (7, box(0, 0, 4, 4))], "id int, geom geometry")


def test_every_function_has_a_column_function():
    public = {key for key in FUNCTIONS if not key.startswith(("coconino_", "try_"))}
    assert public <= {name.lower() for name in f.__all__} & {name.lower() for name in coconino.__all__}
    assert coconino.GeometryType is GeometryType


def test_wrappers_read_strings_as_names_and_refuse_shapes(points):
    area = f.ST_Area(f.ST_Buffer("geom", buffer=1.0, parameters=f.lit("quad_segs=1")))
    assert points.select(area).first()[0] == pytest.approx(2)
    assert points.select(f.ST_X("geom"), f.ST_Point("id", 2.5).alias("p")).first() == (1.0, Point(1, 2.5))
    assert points.select(f.ST_Area("geom"), f.col("id") + 1).columns == ["st_area(geom)", "(id + 1)"]
    with pytest.raises(ValueError, match="geometry for ST_Area"):
        f.ST_Area(Point(0, 0))
    assert points.filter(f.ST_Intersects("geom", f.lit(box(0, 0, 4, 4)))).count() == 2


@pytest.mark.parametrize("text", ["it's", "a\\b", "\\'; --", "{} ?", ":x\n`", "\\u0041 \\n", "100\\%"])
def test_text_stays_text(embedded, text):
    frame = embedded.range(1).select(f.lit(text).alias(text))
    assert frame.select(frame[0]).collect() == [(text,)]
    assert frame.columns == [text]


def test_expr_takes_one_expression(points):
    assert points.selectExpr("id + 1 AS `a b` -- c", "id n", "*").columns == ["a b", "n", "id", "kind", "geom"]
    assert points.select(f.expr("id + 1") * 2).first() == (4,)
    for text in ("1, 2", "id FROM t", "1; SELECT 2"):
        with pytest.raises(ParseException):
            f.expr(text)


def test_column_operators(points):
    i, kind = f.col("id"), f.col("kind")
    label = f.when(i < 2, "low").when(i.between(2, 3), "mid").otherwise("high")
    assert rows(points.select(label, 10 - (i - 1), -i % 3, ~kind.isin("a"), kind.isNull())) == [
        ("high", 7, -1, None, True),
        ("low", 10, -1, False, False),
        ("mid", 8, 0, True, False),
        ("mid", 9, -2, False, False),
    ]
    assert points.filter(functools.reduce(operator.or_, (i == n for n in range(3, 150)))).count() == 2
    nested = points.select(f.struct(i.alias("n"), "kind").alias("s"), f.array(i, i + 1).alias("a"))
    assert nested.select("s.n", nested.s.kind, nested.s["n"], nested.a[1]).first() == (1, "a", 1, 2)
    assert nested.select("s.*").first().asDict() == {"n": 1, "kind": "a"}
    assert nested.select(f.transform("a", lambda x: x * 2)).first() == ([2, 4],)
    assert nested.withColumn("e", f.explode("a")).withColumn("d", f.explode("a")).count() == 16


def test_columns_are_added_replaced_renamed_and_dropped(points):
    frame = points.withColumns({"ID": points.id * 2, "x": points.id}).withColumnRenamed("kind", "k").drop("geom", "no")
    assert frame.first().asDict() == {"ID": 2, "k": "a", "x": 1}
    assert rows(points.select("kind").filter(f.col("id") > 1).orderBy(points.id.desc()).limit(2)) == [("b",), (None,)]
    assert points.drop("id").filter("id = 3").collect() == [("b", Point(9, 9))]
    with pytest.raises(AnalysisException, match="no column nope"):
        points.select("id").filter("nope = 1")


def test_joins_keep_track_of_their_sides(points, zones):
    joined = points.join(zones, f.ST_Contains(zones["geom"], points["geom"]), "left")
    assert rows(joined.select(points.id, zones.id)) == [(1, 1), (1, 7), (2, 7), (3, None), (4, None)]
    assert joined.drop(zones.geom, zones.id).columns == joined.select(points["*"]).columns == points.columns
    pairs = points.alias("a").join(points.alias("b"), f.expr("a.id + 1 = b.id")).filter("a.kind = b.kind")
    assert rows(pairs.select("a.id", f.col("b.id"))) == [(1, 2)]
    later = points.filter("id > 2")
    assert rows(points.join(later, points.id == later.id - 1).select(points.id, later.id)) == [(2, 3), (3, 4)]
    assert rows(points.join(zones, "id", "full").select("id")) == [(1,), (2,), (3,), (4,), (7,)]
    assert points.join(zones, ["id"]).columns == ["id", "kind", "geom", "geom"]
    assert points.join(zones, "id", "left_anti").count() == 3
    with pytest.raises(AnalysisException, match="ambiguous"):
        points.join(points, points.id == points.id)


def test_joins_are_planned_as_in_sql(embedded, points, zones, capsys):
    def plan(frame):
        frame.explain()
        return re.findall(r"\w+Join\b.*", capsys.readouterr().out)

    points.createOrReplaceTempView("p")
    zones.createOrReplaceTempView("z")
    test, sql = f.ST_Contains(zones.geom, points.geom), "SELECT {} * FROM p JOIN z ON ST_Contains(z.geom, p.geom)"
    expected = plan(embedded.sql(sql.format("")))
    assert "BroadcastIndexJoin" in expected[0]
    assert plan(points.join(zones, test)) == plan(points.crossJoin(zones).where(test)) == expected
    for side, frame in (("p", f.broadcast(points).join(zones, test)), ("z", points.join(f.broadcast(zones), test))):
        assert plan(frame) == plan(embedded.sql(sql.format(f"/*+ BROADCAST({side}) */")))


@pytest.mark.parametrize(
    "step, expected",
    [
        (lambda frame, n: frame.withColumn(f"c{n}", f.col("id") + n), 200),
        (lambda frame, n: frame.withColumn(f"c{n}", f.col(frame.columns[-1]) + 1), 201),
        (lambda frame, n: frame.withColumn("id", f.ST_X(f.ST_Point(f.col("id") + 1, 0))), 201),
        (lambda frame, n: frame.withColumn(f"c{n}", f.ST_X(f.ST_Point(frame.columns[-1], 0))), 1),
    ],
)
def test_a_chain_of_200_steps(embedded, step, expected):
    assert functools.reduce(step, range(200), embedded.range(1, 2)).first()[-1] == expected


def test_merging_computes_nothing_costly_or_volatile_twice(embedded):
    calls = []
    counted = f.udf(lambda n: calls.append(n) or n, "long").asNondeterministic()
    frame = embedded.range(5).withColumn("a", counted("id")).withColumn("r", f.rand())
    frame = frame.withColumn("b", f.col("a") + f.col("a")).withColumn("s", f.col("r"))
    assert all(row.r == row.s and row.b == 2 * row.id for row in frame.collect())
    assert len(calls) == 5


def test_grouping_and_windows(points):
    assert rows(points.groupBy("kind").count()) == [("a", 2), ("b", 1), (None, 1)]
    assert points.agg({"id": "max"}).first().asDict() == {"max(id)": 4}
    assert points.groupBy().sum().collect() == [(10,)]
    assert rows(points.groupBy((points.id % 2).alias("odd")).agg(f.countDistinct("kind"))) == [(0, 1), (1, 2)]
    assert points.rollup("kind").count().count() == 4
    window = Window.partitionBy("kind").orderBy(f.desc("id"))
    total = f.sum("id").over(Window.orderBy("id").rowsBetween(-1, Window.currentRow))
    assert rows(points.select("id", f.row_number().over(window), total)) == [(1, 2, 1), (2, 1, 3), (3, 1, 5), (4, 1, 7)]
    assert rows(points.select(f.monotonically_increasing_id())) == [(0,), (1,), (2,), (3,)]


def test_sets_samples_and_missing_values(embedded, points):
    assert functools.reduce(coconino.DataFrame.union, [points] * 50).count() == 200
    assert points.union(points).distinct().filter(points.id > 1).count() == 3
    assert points.dropDuplicates(["kind"]).count() == 3
    assert rows(points.select("id").subtract(embedded.range(4))) == [(4,)]
    both = points.select("kind", "id").unionByName(embedded.range(9, 10), allowMissingColumns=True)
    assert both.orderBy("id", ascending=False).first() == (None, 9)
    sample = embedded.range(10_000).sample(0.1, 5)
    assert 800 < sample.count() < 1200 and rows(sample) == rows(sample)
    assert points.dropna().count() == 3
    assert points.fillna("?").filter("id = 4").first() == (4, "?", None)


def test_cache_computes_once(embedded):
    draw = f.udf(random.random, "double").asNondeterministic()
    frame = embedded.range(3).withColumn("r", draw()).cache()
    assert rows(frame) == rows(frame.select(frame.id, "r"))
    assert rows(frame) != rows(frame.unpersist())


def test_rows_round_trip(embedded):
    row = Row(
        g=shapely.set_srid(Point(1, 2, 3), 4326),
        gs=[Point(0, 0), None],
        s=Row(g=Point(5, 5), n=1),
        m={"k": 1.5},
        d=datetime.date(2020, 1, 2),
        t=datetime.datetime(2020, 1, 2, 3, 4, 5),
        x=decimal.Decimal("1.5"),
        b=b"\0",
    )
    frame = embedded.createDataFrame([row])
    assert frame.collect() == [row]
    assert frame.selectExpr("ST_SRID(g)", "ST_X(s.g)").first() == (4326, 5)
    assert embedded.createDataFrame([], frame.schema).schema == frame.schema
    assert embedded.createDataFrame([{"b": 1, "a": "x"}]).dtypes == [("a", "string"), ("b", "bigint")]
    assert embedded.createDataFrame([1, 2], IntegerType()).dtypes == [("value", "int")]


@pytest.mark.parametrize(
    "data, schema",
    [([(1.5,)], "a int"), ([(1 << 40,)], "a int"), ([("POINT (0 0)",)], "g geometry"), ([(1,), ("a",)], None)]
    + [([(1, 2), (3,)], None), ([], None), ([(None,)], None), ([(None,)], "a int NOT NULL"), ([1], None)],
)
def test_rows_that_do_not_fit_are_refused(embedded, data, schema):
    with pytest.raises((TypeError, ValueError)):
        embedded.createDataFrame(data, schema)


def test_pandas_geopandas_and_arrow_round_trip(embedded, points):
    geopandas = pytest.importorskip("geopandas")
    plain = points.toPandas()
    assert plain.geom.tolist() == [Point(1, 1), Point(3, 3), Point(9, 9), None]
    spatial = geopandas.GeoDataFrame(plain, geometry="geom", crs=3857)
    for data in (plain, spatial, points.toArrow(), spatial.to_arrow(), points.toArrowReader()):
        assert rows(embedded.createDataFrame(data)) == rows(points)
    located = embedded.createDataFrame(spatial.to_arrow())
    assert geopandas.GeoDataFrame.from_arrow(coconino.dataframe_to_arrow(located)).crs == 3857
    field = pa.field("g", pa.binary(), metadata={"ARROW:extension:name": "geoarrow.wkb"})
    with pytest.raises(GeometryError):
        embedded.createDataFrame(pa.table([[b"\1\2"]], schema=pa.schema([field])))


def test_a_reader_streams_a_join(embedded, zones):
    many = embedded.range(300_000).select(f.ST_Point(3, 3).alias("p"), "id")
    sizes = [len(batch) for batch in many.join(zones, f.ST_Contains("geom", "p")).toArrowReader()]
    assert len(sizes) > 1 and sum(sizes) == 300_000
    assert next(embedded.range(10**12).toLocalIterator()) == (0,)
    with pytest.raises(GeometryError):
        list(embedded.range(9).selectExpr("ST_GeomFromWKT(CAST(id AS STRING))").toLocalIterator())


def test_udfs_take_and_return_shapes(embedded, points):
    @f.udf(GeometryType())
    def shifted(point, by):
        return point and Point(point.x + by, point.y)

    assert points.select(shifted("geom", "id")).columns == ["shifted(geom, id)"]
    assert rows(points.select(f.ST_X(shifted("geom", "id")))) == [(12.0,), (2.0,), (5.0,), (None,)]
    kind = StructType().add("all", ArrayType(GeometryType()))
    embedded.udf.register("wrapped", lambda shapes: (shapes,), kind)
    assert embedded.sql("SELECT wrapped(array(ST_Point(1, 2)))").first()[0].all == [Point(1, 2)]
    assert points.select(f.udf(lambda: 1)()).first().asDict() == {"<lambda>()": "1"}
    with pytest.raises(ExecutionError, match="ZeroDivisionError"):
        points.select(f.udf(lambda n: n / 0)("id")).collect()


def test_vectorized_udfs(points):
    pytest.importorskip("geopandas")
    one = coconino.sedona_vectorized_udf("double")(lambda point: point.x)
    many = coconino.sedona_vectorized_udf(GeometryType(), coconino.SedonaUDFType.GEO_SERIES)(lambda s: s.translate(1))
    assert rows(points.select(one(many("geom")))) == [(10.0,), (2.0,), (4.0,), (None,)]


def test_what_is_missing_points_to_spark(embedded, points):
    for attempt in (lambda: points.rdd, lambda: embedded.readStream, lambda: points.id.dropFields("a"), lambda: f.nope):
        with pytest.raises(AttributeError, match="Spark engine"):
            attempt()
