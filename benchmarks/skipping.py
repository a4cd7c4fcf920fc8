"""Time queries on a spatially sorted GeoParquet file of trips, with and without skipping row groups."""

import argparse
import tempfile
import timeit

from coconino import SedonaContext

WINDOW = "ST_PolygonFromEnvelope(21.17, 7.95, 22.17, 8.95)"
QUERIES = {
    "A window of 1 by 1 degree": f"SELECT count(*), sum(t_fare) FROM trips WHERE ST_Intersects(geom, {WINDOW})",
    "A join to that window": f"SELECT count(*) FROM trips JOIN (SELECT {WINDOW} AS area) ON ST_Contains(area, geom)",
    "`ST_X` of every point": "SELECT max(ST_X(geom)) FROM trips",
    "`ST_X` and `ST_SRID` of every point": "SELECT max(ST_X(geom)), max(ST_SRID(geom)) FROM trips",
}


def report(sedona, folder: str) -> None:
    sedona.read.format("geoparquet").load(folder).createOrReplaceTempView("trips")
    print("| Query | Row groups read | ms | ms without skipping |\n| --- | --- | --- | --- |")
    for name, query in QUERIES.items():
        answers, times = [], []
        for skips in (False, True):
            sedona.conf.set("spark.sedona.geoparquet.spatialFilterPushDown", skips)
            answers.append(sedona.sql(query).collect())
            times.append(min(timeit.repeat(lambda query=query: sedona.sql(query).collect(), number=1, repeat=5)))
        assert answers[0] == answers[1]
        scan = sedona.sql(f"EXPLAIN ANALYZE {query}").collect()[0][0].splitlines()[1]
        groups = scan.partition("files, ")[2].removesuffix(" row groups")
        print(f"| {name} | {groups} | {1000 * times[1]:.0f} | {1000 * times[0]:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trips", help="SpatialBench's trip.parquet")
    sedona, path = SedonaContext.create(SedonaContext.builder().getOrCreate()), parser.parse_args().trips
    point = "ST_SetSRID(ST_GeomFromWKB(t_pickuploc), 4326) AS geom"
    with tempfile.TemporaryDirectory() as folder:
        trips = sedona.read.parquet(path).selectExpr("t_tripkey", "t_fare", point)
        trips.write.format("geoparquet").option("spatialSort", True).save(f"{folder}/trips")
        report(sedona, f"{folder}/trips")


if __name__ == "__main__":
    main()
