import pytest

from coconino import SedonaConf, SedonaContext
from coconino.config.parameters import BROADCAST_THRESHOLD, GRID_TYPE, PARAMETERS
from coconino.errors import CoconinoWarning, ConfigurationError


def test_there_are_fourteen_and_each_default_is_allowed(embedded):
    assert len(PARAMETERS) == 14
    for parameter in PARAMETERS:
        for key in parameter.keys:
            embedded.conf.set(key, parameter.default)
            assert SedonaConf(embedded.conf).lookup(parameter) == (parameter.default, key)
            embedded.conf.unset(key)


def test_the_short_prefix_wins_whichever_was_set_last(embedded):
    conf = SedonaConf(embedded.conf)
    embedded.conf.set("sedona.join.gridtype", "QuadTree")
    embedded.conf.set("spark.sedona.join.gridtype", "kdbtree")
    assert conf[GRID_TYPE] == "quadtree"
    embedded.conf.unset("sedona.join.gridtype")
    assert conf[GRID_TYPE] == "kdbtree"
    assert "sedona.join.gridtype: kdbtree (conf.set, as spark.sedona.join.gridtype)" in str(conf)


@pytest.mark.parametrize(
    ("text", "size"), [("10MB", 10 << 20), ("512kb", 512 << 10), ("2g", 2 << 30), (7, 7), (-1, -1)]
)
def test_byte_sizes(embedded, text, size):
    embedded.conf.set(BROADCAST_THRESHOLD.key, text)
    assert SedonaConf(embedded.conf)[BROADCAST_THRESHOLD] == size


def test_the_default_threshold_is_a_share_of_the_memory_limit(embedded):
    embedded.conf.set("spark.driver.memory", "1g")
    assert SedonaConf(embedded.conf)[BROADCAST_THRESHOLD] == 128 << 20


@pytest.mark.parametrize(
    ("key", "value", "allowed"),
    [
        ("sedona.global.index", "yes", "true, false"),
        ("spark.sedona.join.gridtype", "zorder", "kdbtree, quadtree"),
        ("sedona.join.numpartition", "1.5", "any integer"),
        ("sedona.join.autoBroadcastJoinThreshold", "1.5GB", "10MB"),
        ("spark.sedona.crs.url.base", "example.com", "http"),
        ("spark.driver.memory", "lots", "4g"),
        ("spark.sql.session.timeZone", "Mars/Olympus", "UTC"),
    ],
)
def test_a_bad_value_is_refused_and_not_stored(embedded, key, value, allowed):
    with pytest.raises(ConfigurationError, match=allowed):
        embedded.conf.set(key, value)
    with pytest.raises(ConfigurationError, match=allowed):
        embedded.sql(f"SET {key}={value}")
    assert embedded.conf.get(key, None) is None


def test_an_unknown_key_names_the_nearest(embedded):
    with pytest.warns(CoconinoWarning, match="nearest is sedona.join.spatitionside"):
        embedded.conf.set("sedona.join.partitionside", "left")


def test_credentials_are_not_printed(embedded):
    embedded.conf.set("spark.sedona.crs.url.base", "https://me:secret@example.com/crs")
    assert "https://***@example.com/crs" in str(SedonaConf(embedded.conf))


def test_set_and_reset(embedded):
    key = "spark.sedona.crs.url.pathTemplate"
    assert embedded.sql(f"-- why\nset {key} = /it's/{{code}}.wkt;").collect() == [(key, "/it's/{code}.wkt")]
    assert (key, "/it's/{code}.wkt") in embedded.sql("SET").collect()
    embedded.sql(f"RESET {key}")
    assert embedded.sql(f"SET {key}").collect()[0].value == "/{authority}/{code}.json"


def test_a_new_session_reads_spark_defaults_and_accepts_sedonas_jar_settings(embedded, tmp_path, monkeypatch):
    embedded.stop()
    (tmp_path / "spark-defaults.conf").write_text(
        "# comment\r\nspark.sedona.join.gridtype   quadtree\r\nspark.sedona.join.numpartition=8\r\n"
        "sedona.global.index false\r\n"
    )
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    builder = SedonaContext.builder().master("local[1]").appName("test").config("spark.sedona.join.numpartition", 3)
    with builder.config("spark.jars.packages", "org.apache.sedona:sedona-spark").getOrCreate() as session:
        session.sql("SET spark.sedona.join.gridtype=kdbtree")
        session.sql("RESET")
        text = str(SedonaConf(session.conf))
        assert "gridtype: quadtree (spark-defaults.conf, as" in text
        assert "numpartition: 3 (builder, as" in text
        assert "sedona.global.index: true (default)" in text
        assert session.engine.threads == 1


def test_a_spark_setting_that_would_change_the_rows_is_refused(embedded):
    embedded.conf.set("spark.sql.timestampType", "timestamp_ltz")
    with pytest.raises(ConfigurationError, match=r"as if spark\.sql\.orderByOrdinal were true"):
        embedded.sql("SET spark.sql.orderByOrdinal = false")
    assert "spark.sql.orderByOrdinal" not in embedded.conf.getAll
