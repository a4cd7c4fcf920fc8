"""Calls whose arguments reach SQL in another order or number. Both engines must give these names and values."""

import datetime

from coconino import Window
from coconino import functions as f

ROWS = """SELECT *, 'xxaxx' AS s, 'x' AS t, TIMESTAMP_NTZ '2024-01-02 03:04:05' AS moment
    FROM VALUES (1, NULL), (2, 20), (3, 30) AS rows(id, n)"""


def test_arguments_that_are_left_out_or_reordered(sedona):
    one, utc = f.lit(1), f.lit("UTC")
    expected = [
        (f.trim("s", "t"), "TRIM(BOTH t FROM s)", "a"),
        (f.btrim("s", trim="t"), "btrim(s, t)", "a"),
        (f.overlay("s", "t", 3), "overlay(s, t, 3, -1)", "xxxxx"),
        (f.regexp_replace("s", "x", "y", position=3), "regexp_replace(s, x, y, 3)", "xxayy"),
        (f.like("s", f.lit("%a%")), "s LIKE %a%", True),
        (f.ilike("s", f.lit("%A/_%"), f.lit("/")), "ilike(s, %A/_%)", False),
        (f.printf(f.lit("%s-%d"), "t", "id"), "printf(%s-%d, t, id)", "x-1"),
        (f.elt("id", "t", "s"), "elt(id, t, s)", "x"),
        (f.position("t", "s", f.lit(3)), "position(t, s, 3)", 4),
        (f.pow("id", 2), "POWER(id, 2)", 1.0),
        (f.extract(f.lit("YEAR"), "moment"), "extract(YEAR FROM moment)", 2024),
        (f.date_part(f.lit("DAY"), "moment"), "date_part(DAY, moment)", 2),
        (f.make_dt_interval(hours="id"), "make_dt_interval(0, id, 0, 0)", datetime.timedelta(hours=1)),
        (
            f.make_timestamp_ntz(f.lit(2024), one, one, one, one, secs="id"),
            "make_timestamp_ntz(2024, 1, 1, 1, 1, id)",
            datetime.datetime(2024, 1, 1, 1, 1, 1),
        ),
        (
            f.convert_timezone(utc, f.lit("Asia/Tokyo"), "moment"),
            "convert_timezone(UTC, Asia/Tokyo, moment)",
            datetime.datetime(2024, 1, 2, 12, 4, 5),
        ),
        (
            f.isnull(f.convert_timezone(None, utc, "moment")),
            "(convert_timezone(current_timezone(), UTC, moment) IS NULL)",
            False,
        ),
        (f.width_bucket("id", f.lit(0), f.lit(4), 2), "width_bucket(id, 0, 4, 2)", 1),
        (f.array_contains(f.array("t"), "x"), "array_contains(array(t), x)", True),
    ]
    frame = sedona.sql(ROWS).filter("id = 1").select(*(column for column, _, _ in expected))
    assert list(zip(frame.columns, frame.first())) == [(name, value) for _, name, value in expected]


def test_optional_arguments_of_aggregates(sedona):
    columns = (
        f.first("n", ignorenulls=True),
        f.any_value("n", f.lit(True)),
        f.percentile("id", 0.5, 1),
        f.mode("t", False),
    )
    assert tuple(sedona.sql(ROWS).filter("id < 3").agg(*columns).first()) == (20, 20, 1.5, "x")


def test_optional_arguments_of_window_functions(sedona):
    window = Window.orderBy("id")
    columns = f.lag("id", default=0), f.nth_value("n", 1, ignoreNulls=True), f.nth_value("n", 1)
    rows = sedona.sql(ROWS).select("id", *(each.over(window) for each in columns)).orderBy("id").collect()
    assert list(map(tuple, rows)) == [(1, 0, None, None), (2, 1, 20, None), (3, 2, 20, None)]
