"""With SQL: turn GPS fixes into tracks, and measure how far each vehicle drove in each district."""

import datetime

from coconino import SedonaContext

sedona = SedonaContext.create(SedonaContext.builder().appName("tracks").getOrCreate())

start = datetime.datetime(2026, 5, 4, 8)
fixes = [
    (vehicle, start + datetime.timedelta(minutes=minute), 100.0 + speed * minute, northing)
    for vehicle, speed, northing in [("bus", 200, 500.0), ("van", 450, 1500.0)]
    for minute in range(9)
]
sedona.createDataFrame(fixes, "vehicle string, at timestamp, x double, y double").createOrReplaceTempView("fixes")

sedona.sql("""
    CREATE OR REPLACE TEMP VIEW districts AS
    SELECT concat('D', id) AS district, ST_MakeEnvelope(id * 1000, 0, id * 1000 + 1000, 2000) AS area FROM range(4)
""")
sedona.sql("""
    CREATE OR REPLACE TEMP VIEW legs AS
    SELECT vehicle, ST_MakeLine(ST_Point(last_x, last_y), ST_Point(x, y)) AS leg
    FROM (
        SELECT *, lag(x) OVER by_time AS last_x, lag(y) OVER by_time AS last_y
        FROM fixes WINDOW by_time AS (PARTITION BY vehicle ORDER BY `at`)
    )
    WHERE last_x IS NOT NULL
""")

report = sedona.sql("""
    SELECT vehicle, district, round(sum(ST_Length(ST_Intersection(leg, area)))) AS metres
    FROM legs JOIN districts ON ST_Intersects(leg, area)
    GROUP BY vehicle, district
    ORDER BY vehicle, district
""")
report.show()
