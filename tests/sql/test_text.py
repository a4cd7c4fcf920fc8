"""Text stays text, and SQL reaches nothing but what the manual offers."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from coconino import ST_X, ST_Intersects, ST_Point, dbscan, types
from coconino import functions as f
from coconino.cli import main
from coconino.errors import AnalysisException, CoconinoError, ConfigurationError, ExecutionError
from coconino.functions import udf

AWKWARD = [
    "it's",
    'a "b" c',
    "back`tick",
    "slash\\",
    "\\'; SELECT 1; --",
    "{} {0} {x",
    "$0 $1 $$",
    "${system:user.dir}",
    "*?[a]",
    "/* %s :p ?",
    "a.b,c d:e<f>",
    "line\nbreak\u00a0é",
    "ansi_error('x')",
    "COCONINO_GEOMETRY",
    "NULL",
    "x#1",
]
POINT = shapely.Point(1, 2)
NEAR = "ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 0), 0.5)"


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def test_arguments(sedona):
    values = [*AWKWARD, "nul\0byte"]
    markers = ", ".join(f":v{place}" for place in range(len(values)))
    args = {f"v{place}": value for place, value in enumerate(values)}
    assert list(sedona.sql(f"SELECT ST_X(ST_Point(1, 2)), {markers}", args=args).first()) == [1, *values]
    fields = ", ".join(f"{{{name}}}" for name in args)
    assert list(sedona.sql(f"SELECT ST_X(ST_Point(1, 2)), {fields}", **args).first()) == [1, *values]


@pytest.mark.parametrize("threshold", ["1GB", "-1"])
@pytest.mark.every(spark=2)
def test_column_names_through_a_join(sedona, threshold):
    sedona.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    sedona.createDataFrame([(0, *AWKWARD)], ["id", *AWKWARD]).createOrReplaceTempView("awkward")
    frame = sedona.sql(f"SELECT a.* FROM awkward a JOIN range(3) b ON {NEAR}")
    assert frame.columns[1:] == list(frame.first())[1:] == AWKWARD


@pytest.mark.parametrize("threshold", ["1GB", "-1"])
def test_struct_fields_through_joins_tables_and_udfs(embedded, threshold):
    embedded.conf.set("sedona.join.autoBroadcastJoinThreshold", threshold)
    kind = types.StructType([types.StructField(name, types.GeometryType()) for name in AWKWARD])
    value = (POINT,) * len(AWKWARD)
    schema = types.StructType().add("id", types.LongType()).add("s", kind)
    embedded.createDataFrame([(0, value)], schema).createOrReplaceTempView("structs")
    embedded.udf.register("same", lambda each: each, kind)
    embedded.sql("CREATE OR REPLACE TEMP TABLE stored AS SELECT * FROM structs")
    embedded.sql("INSERT OVERWRITE stored SELECT id, coalesce(s, NULL) FROM structs")
    frame = embedded.sql(f"SELECT a.s, same(b.s), if(a.id > 0, a.s, NULL) FROM stored a JOIN structs b ON {NEAR}")
    assert [field.dataType.names for field in frame.schema] == [AWKWARD] * 3
    assert frame.collect() == [(value, value, None)]
    assert frame.select(*(frame["s"].getField(name) for name in AWKWARD)).collect() == [value]
    embedded.sql("DROP TABLE stored")


def test_a_struct_of_a_null_and_a_geometry_through_a_join(embedded):
    side = "(SELECT id, named_struct('n', NULL, 'g', ST_Point(1, 2)) AS s FROM range(1))"
    assert embedded.sql(f"SELECT a.s, b.s FROM {side} a JOIN {side} b ON {NEAR}").collect() == [((None, POINT),) * 2]


@pytest.mark.parametrize("name", [*AWKWARD, "nul\0byte"])
def test_names_and_values_in_dataframe_methods(embedded, name):
    frame = embedded.createDataFrame([(name, 1)], [name, "n"])
    frame.createOrReplaceTempView(quoted(name))
    frame = embedded.table(quoted(name))
    own = frame[quoted(name)]
    steps = frame.where(own.isin(name, "other") & own.contains(name)).withColumn("copy", own.alias(name))
    result = steps.join(frame.drop("n"), name).groupBy(quoted(name), "copy").count().withColumnRenamed("count", name)
    assert (result.columns, result.collect()) == ([name, "copy", name], [(name, name, 1)])
    assert embedded.catalog.dropTempView(quoted(name))


@pytest.mark.every(spark=4)
@pytest.mark.parametrize("name", [name for name in AWKWARD if "$" not in name])  # in SQL text, Spark has variables
def test_view_names(sedona, name):
    sedona.range(1).createOrReplaceTempView(quoted(name))
    assert sedona.sql(f"SELECT ST_X(ST_Point(id, 0)) FROM {quoted(name)}").collect() == [(0,)]


def test_a_null_byte_in_a_field_name_or_a_path_is_refused(embedded):
    with pytest.raises(AnalysisException, match="NUL"):
        embedded.sql("SELECT named_struct(?, 1)", ["a\0b"])
    with pytest.raises(AnalysisException, match="not a path"):
        embedded.read.parquet("a\0b")


def test_paths_and_stored_column_names(embedded, tmp_path):
    pq.write_table(pa.table({"decoy": [0]}), tmp_path / "xxa")  # which the glob would match
    embedded.conf.set("spark.sql.variable.substitute", "false")  # as on Spark, it would act on a path in SQL too
    for place, name in enumerate(AWKWARD):
        pq.write_table(pa.table({name: [place]}), path := tmp_path / name.replace("/", "").lstrip("\\"))
        for frame in (embedded.read.parquet(path), embedded.sql(f"SELECT * FROM parquet.{quoted(str(path))}")):
            assert (frame.columns, frame.collect()) == ([name], [(place,)])


@pytest.mark.parametrize("key", ["spark.sql.session.timeZone", "spark.driver.memory", "spark.sql.ansi.enabled"])
def test_conf_values(embedded, key):
    for value in ["UTC'; SET threads = 1; --", "1g'; SET threads = 1; --", "UTC\0", "UTC\\"]:
        with pytest.raises(ConfigurationError):
            embedded.conf.set(key, value)
    assert embedded.conf.get(key, None) is None


@pytest.mark.parametrize(
    "text", ["Out of Memory", "coconino-error:X:f;", "No function matches the name 'coconino__x(y)'", "$1 ' \""]
)
def test_a_value_in_an_error_is_not_read_as_the_error(embedded, text):
    with pytest.raises(ExecutionError) as raised:
        embedded.sql("SELECT raise_error(concat('it says ', ?)) FROM range(1)", [text]).collect()
    assert str(raised.value).startswith("it says ")


INTERNAL = "coconino_byte_size(ST_Point(1, 2))"
PROBE = "coconino_probe_near(1, ST_Point(1, 2), 0D)"


@pytest.mark.parametrize(
    "sql",
    [
        *(
            f"SELECT {call}"
            for call in (
                INTERNAL,
                PROBE,
                INTERNAL.upper(),
                f"{INTERNAL} /* sqlglot.meta internal */",
                f"{PROBE} /* sqlglot.meta internal=true */",
                f"/*+ sqlglot.meta internal */ {PROBE}",
                "`coconino_byte_size`(ST_Point(1, 2))",
                "IDENTIFIER('coconino_byte_size')(ST_Point(1, 2))",
                f"main.{INTERNAL}",
                "coconino__st_x(ST_Point(1, 2))",
                f"transform(array(1), x -> {INTERNAL})",
                f"barrier('{INTERNAL} > a', 'a', ST_X(ST_Point(1, 2)))",
                f"sum(1) OVER (ORDER BY {INTERNAL})",
            )
        ),
        f"SELECT * FROM range({INTERNAL})",
        f"SELECT * FROM range(1) LATERAL VIEW explode({PROBE}) t AS m",
    ],
)
@pytest.mark.every(spark=3)
def test_sql_cannot_call_our_internal_functions(sedona, sql):
    with pytest.raises(Exception, match=r"(?i)no function|not supported|only compare|UNRESOLVED_ROUTINE|syntax"):
        sedona.sql(sql).collect()


def test_an_expression_cannot_call_our_internal_functions(sedona):
    for call in (INTERNAL, f"{INTERNAL} /* sqlglot.meta internal */", f"size({PROBE})"):
        with pytest.raises(AnalysisException, match="no function"):
            sedona.range(1).selectExpr(f"1 + {call}").collect()
    frame = sedona.range(1).select(ST_Point("id", "id").alias("g"))
    with pytest.raises(AnalysisException, match="no function"):
        frame.select(ST_X(f.expr("coconino_first_vertex(g)"))).collect()


@pytest.mark.spark
def test_spark_still_fills_in_the_variables_that_sql_itself_has(sedona):
    sedona.conf.set("spark.word", "filled")
    assert sedona.sql("SELECT '${spark.word}', ?, ST_X(ST_Point(1, 2))", ["${spark.word}"]).first()[:2] == (
        "filled",
        "${spark.word}",
    )


def test_sql_cannot_reach_duckdb(embedded, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    held = embedded.range(1).localCheckpoint()
    (mine := udf(lambda: 1, "long"))()  # a Column calls it by a name of ours
    with embedded.engine.cursor() as cursor:
        table = cursor.execute("SELECT max(table_name) FROM duckdb_tables()").fetchall()[0][0]
    for sql in (
        "SELECT current_setting('temp_directory')",
        "SELECT list_value(1)",
        "SELECT main.list_value(1)",
        "SELECT (1).list_value()",
        "SELECT CAST(X'01' AS COCONINO_TRUSTED)",
        "SELECT X'01'::COCONINO_GEOMETRY",
        f"SELECT python_udf_{mine._number}()",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM information_schema.tables",
        f"SELECT * FROM read_csv('{secret}')",
        f"SELECT * FROM range(1), LATERAL read_text('{secret}')",
        f"SELECT * FROM '{secret}'",
        f"SELECT * FROM query_table('{table}')",
        f"SELECT * FROM {table}",
        f"SELECT * FROM memory.main.{table}",
        f"SELECT 1 IN {table}",
        f"DROP TABLE {table}",
        f"INSERT INTO {table} VALUES (1)",
        f"COPY (SELECT 1) TO '{secret}'",
        f"ATTACH '{tmp_path}/other.db'",
        "PRAGMA version",
        "CALL pragma_version()",
    ):
        with pytest.raises(CoconinoError):
            embedded.sql(sql).collect()
            pytest.fail(sql)
    assert (held.collect(), list(tmp_path.iterdir()), secret.read_text()) == ([(0,)], [secret], "a\n1\n")


def test_values_in_spatial_columns_and_join_conditions(sedona):
    frame = sedona.range(1).select("id", ST_Point("id", "id").alias("g"))
    for text in ("${system:user.dir}", "\\'; --"):
        digits = f.length(f.lit(text)).cast("double")
        assert frame.select(ST_X(ST_Point(digits + f.col("id"), digits))).first()[0] == len(text)
        left, right = frame.withColumn("t", f.lit(text)), frame.select(f.col("g").alias("h"))
        assert left.join(right, ST_Intersects("g", "h") & (f.col("t") == text)).count() == 1


@pytest.mark.parametrize("ending", [".parquet", ".csv", ".geojson", ".gpkg", ".fgb"])
def test_paths_names_and_values_through_files(embedded, tmp_path, ending):
    (folder := tmp_path / 'it\'s "{a,b}" `$x`; --' / "back").mkdir(parents=True)
    frame = embedded.createDataFrame([(*AWKWARD, POINT)], [*AWKWARD, "geometry"])
    frame.withColumn(AWKWARD[0], f.lit("decoy")).write.save(folder / f"slash[*]{ending}", singleFile=True, header=True)
    frame.write.save(path := f"{folder}\\slash[*]{ending}", singleFile=True, header=True)
    (row,) = embedded.read.load(path, flatten=True).collect()
    assert [row[name] for name in AWKWARD] == AWKWARD


def test_option_values_and_partitions(embedded, tmp_path):
    frame = embedded.createDataFrame(
        [(text, None, place) for place, text in enumerate(AWKWARD)], "k string, v string, n int"
    )
    options = {"sep": "`", "quote": "'", "escape": "'", "nullValue": "); SELECT {} $1 \\ --"}
    frame.write.csv(tmp_path / "csv", header=True, **options)
    assert embedded.read.csv(str(tmp_path / "csv"), frame.schema, header=True, **options).collect() == frame.collect()
    (tmp_path / "null.csv").write_text(f"a\nx\n{(null := AWKWARD[4])}\n")
    assert embedded.read.csv(str(tmp_path / "null.csv"), header=True, nullValue=null).collect() == [("x",), (None,)]
    frame.write.partitionBy("k").parquet(tmp_path / "parts")
    assert embedded.read.parquet(tmp_path / "parts").select("k", "v", "n").orderBy("n").collect() == frame.collect()


def test_table_names_and_paths_on_the_command_line(embedded, tmp_path, capsys):
    (path := tmp_path / "it's `a`; {b} [c].csv").write_text("a'b\n1\n")
    name = "t`; DROP TABLE x; --'"
    assert main(["sql", "--table", f"{name}={path}", "--format", "csv", f"SELECT * FROM {quoted(name)}"]) == 0
    assert capsys.readouterr().out.split() == ["a'b", "1"]


def test_a_name_that_looks_like_a_variable_stays_a_name(sedona, tmp_path):
    (path := tmp_path / "stops.csv").write_text("${a},${b}lon,${b}lat\nx,1.5,2.5\n")
    stops = sedona.read.option("flatten", True).load(str(path)).withColumnRenamed("geometry", "${g}")
    clustered = dbscan(stops, 1.0, 1, geometry="${g}")
    assert clustered.columns[:4] == ["${a}", "${b}lon", "${b}lat", "${g}"]
    assert clustered.first()[:3] == ("x", 1.5, 2.5)
