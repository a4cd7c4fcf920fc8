"""Dates, timestamps and intervals: Spark's answers, changes of the clocks, and Python's values."""

import datetime
import time
import zoneinfo
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coconino.errors import ConfigurationError, ExecutionError

ZONE = "spark.sql.session.timeZone"


def _recorded():
    groups = {}
    for line in (Path(__file__).parents[1] / "support" / "spark_sql" / "dates.txt").read_text().splitlines():
        if line.startswith("@"):
            cases = groups[tuple(line.split()[1:])] = {}
        elif line and not line.startswith("#"):
            cases.update([line.split(" => ")])
    return groups


RECORDED = _recorded()


@pytest.fixture
def computer_in_denver(monkeypatch):
    monkeypatch.setenv("TZ", "America/Denver")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(("ansi", "zone"), RECORDED)
def test_expressions_have_sparks_types_and_values(sedona, ansi, zone):
    sedona.conf.set("spark.sql.ansi.enabled", ansi)
    sedona.conf.set(ZONE, zone)
    expected = {sql: answer for sql, answer in RECORDED[ansi, zone].items() if answer != "error"}
    items = (f"concat(typeof({sql}), ': ', coalesce(CAST({sql} AS STRING), 'NULL'))" for sql in expected)
    assert dict(zip(expected, sedona.sql(f"SELECT {', '.join(items)}").first())) == expected
    for sql in RECORDED[ansi, zone].keys() - expected:
        with pytest.raises(Exception, match=r"(?s)^(?!.*could not run this query)."):
            sedona.sql(f"SELECT CAST({sql} AS STRING)").collect()


@pytest.mark.parametrize(
    "zone", ["America/Denver", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Gaza"]
)
def test_every_half_hour_of_a_year_is_the_instant_that_zoneinfo_gives(embedded, zone):
    """With `fold=0`, zoneinfo takes the offset from before a change, as Java does. Apia skipped a day in 2011."""
    embedded.conf.set(ZONE, zone)
    start, count = datetime.datetime(2011, 1, 1), 366 * 48
    rows = embedded.sql(
        f"""SELECT unix_seconds(timestamp(t)), unix_seconds(timestamp(string(t))),
            unix_timestamp(string(t), 'yyyy-MM-dd HH:mm:ss'), date_format(t, 'dd HH:mm')
        FROM (SELECT id, TIMESTAMP_NTZ '{start}' + id * INTERVAL 30 MINUTES AS t FROM range({count})) ORDER BY id"""
    ).collect()
    rules, expected = zoneinfo.ZoneInfo(zone), []
    for step in range(count):
        seconds = (start + step * datetime.timedelta(minutes=30)).replace(tzinfo=rules).timestamp()
        expected.append((seconds, seconds, seconds, f"{datetime.datetime.fromtimestamp(seconds, rules):%d %H:%M}"))
    assert list(map(tuple, rows)) == expected


@pytest.mark.parametrize("zone", ["UTC", "America/Denver"])
@pytest.mark.parametrize("column", ["local", "day", "instant"])
@pytest.mark.parametrize("bound", ["'2024-01-01'", "TIMESTAMP '2024-01-02 00:00:00' - INTERVAL 1 DAY", ":moment"])
def test_a_filter_by_time_does_not_read_the_row_groups_that_it_rules_out(embedded, tmp_path, zone, column, bound):
    moments = pa.array([datetime.datetime(year, 6, day) for year in (2020, 2024) for day in (1, 2)])
    kind = {"local": moments.type, "day": pa.date32(), "instant": pa.timestamp("us", "UTC")}[column]
    path = tmp_path / "times.parquet"
    pq.write_table(pa.table({"t": moments.cast(kind)}), path, row_group_size=2, use_dictionary=False)
    with path.open("r+b") as file:  # reading the first row group now fails
        file.seek(pq.read_metadata(path).row_group(0).column(0).data_page_offset)
        file.write(b"\xff" * 16)
    embedded.conf.set(ZONE, zone)
    query, moment = f"SELECT t FROM parquet.`{path}` WHERE t {{}} {bound}", datetime.datetime(2024, 1, 1)
    assert len(embedded.sql(query.format(">="), args={"moment": moment}).collect()) == 2
    with pytest.raises(ExecutionError):
        embedded.sql(query.format("<"), args={"moment": moment}).collect()


def test_aggregates_and_windows_can_be_arguments(sedona):
    sedona.conf.set(ZONE, "America/Denver")
    row = sedona.sql(
        """SELECT string(sequence(min(d), max(d), INTERVAL 1 MONTH)), string(avg(d - DATE '2024-01-31')),
            string(date_trunc('month', first(max(d)) OVER ()))
        FROM VALUES (DATE '2024-01-31'), (DATE '2024-03-02') AS t(d)"""
    ).first()
    assert tuple(row) == ("[2024-01-31, 2024-02-29]", "INTERVAL '15 12:00:00' DAY TO SECOND", "2024-03-01 00:00:00")


def test_show_keeps_names_whole_and_writes_values_as_spark_does(sedona, capsys):
    sedona.conf.set(ZONE, "+05:30")
    sedona.sql(
        """SELECT array(TIMESTAMP '2024-01-01 00:00:00.50Z') AS first_seen_in_the_harbour, DATE '12024-01-01' AS d,
            INTERVAL -36 HOURS AS i, 1.1F AS f"""
    ).show()
    lines = capsys.readouterr().out.splitlines()
    assert lines[1] == "|first_seen_in_the_harbour|           d|                  i|  f|"
    assert lines[3] == "|     [2024-01-01 05:30...|+12024-01-01|INTERVAL '-36' HOUR|1.1|"


@pytest.mark.parametrize(("zone", "shown"), [("+05:30", "05:30"), ("UTC-3", "21:00"), ("JST", "09:00")])
def test_results_are_in_a_session_zone_of_any_spelling(embedded, zone, shown):
    embedded.conf.set(ZONE, zone)
    frame = embedded.sql("SELECT TIMESTAMP '2024-01-01 00:00:00Z' AS t")
    assert f"{frame.toPandas().t[0]:%H:%M}" == f"{frame.toArrow()['t'][0].as_py():%H:%M}" == shown


def test_an_unknown_session_zone_is_refused(embedded):
    with pytest.raises(ConfigurationError, match=r"'\+19:00' is not a time zone"):
        embedded.conf.set(ZONE, "+19:00")


@pytest.mark.parametrize(
    "value",
    [
        datetime.datetime(2024, 11, 3, 1, 30),
        datetime.datetime(2024, 11, 3, 1, 30, fold=1),
        datetime.datetime(2024, 3, 10, 2, 30),
        datetime.datetime(1969, 12, 31, 0, 0, 0, 250_000),
    ],
)
@pytest.mark.usefixtures("computer_in_denver")
def test_a_naive_datetime_keeps_its_instant_on_the_way_in_and_out(embedded, value):
    for frame in (embedded.sql("SELECT :t AS t", args={"t": value}), embedded.createDataFrame([(value,)], ["t"])):
        back, micros = frame.selectExpr("t", "unix_micros(t)").first()
        assert back.timestamp() == micros / 1e6 == value.timestamp()


def test_a_schema_names_an_intervals_fields(sedona):
    frame = sedona.createDataFrame([(datetime.timedelta(hours=36),)], "i interval hour")
    assert frame.dtypes == [("i", "interval hour")]
    assert tuple(frame.selectExpr("i", "bigint(i)").first()) == (datetime.timedelta(hours=36), 36)


def test_a_difference_of_many_centuries_comes_back_whole(sedona):
    difference = sedona.sql("SELECT TIMESTAMP_NTZ '2000-01-01 00:00:01' - TIMESTAMP_NTZ '1000-01-01'").first()[0]
    assert difference == datetime.datetime(2000, 1, 1, 0, 0, 1) - datetime.datetime(1000, 1, 1)


def test_a_year_that_python_lacks_is_refused_by_collect(embedded):
    with pytest.raises(ExecutionError, match="Cast the column to STRING"):
        embedded.sql("SELECT DATE '12024-01-01'").collect()


@pytest.mark.parametrize(
    "expression",
    [
        "try_add(timestamp_micros(-9223372036854775808L), INTERVAL 1 MICROSECOND)",
        "try_add(timestamp_micros(9223372036854775806L), INTERVAL 1 MICROSECOND)",
        "timestamp_millis(9223372036854775L)",
        "try_add(timestamp_seconds(9223372036854.775806), INTERVAL 1 MICROSECOND)",
        "try_add(CAST(9223372036854.775806 AS TIMESTAMP), INTERVAL 1 MICROSECOND)",
        "convert_timezone('UTC', 'Asia/Tokyo', timestampadd(SECOND, 1036854, timestamp_seconds(9223371000000L)))",
        "convert_timezone('UTC', 'Asia/Tokyo', timestamp_seconds(9223372036854L))",
    ],
)
def test_the_ends_of_the_range_of_timestamps_are_refused(embedded, expression):
    with pytest.raises(ExecutionError, match="out of range"):
        embedded.sql(f"SELECT string({expression})").collect()
