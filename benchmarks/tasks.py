"""The twelve tasks, after Apache Sedona's SpatialBench, in SQL that every engine in the comparison accepts."""

from typing import NamedTuple


class Task(NamedTuple):
    title: str
    sql: str
    keys: tuple[str, ...] = ()  # columns that identify a row, by which answers are lined up
    order: str | None = None  # the first sort key


CENTRE = "ST_GeomFromText('POINT (-111.7610 34.8697)')"
SMALL_BOX = (
    "ST_GeomFromText('POLYGON ((-111.906 34.7347, -111.616 34.7347, -111.616 35.0047, -111.906 35.0047, "
    "-111.906 34.7347))')"
)
LARGE_BOX = (
    "ST_GeomFromText('POLYGON ((-112.211 34.4197, -111.311 34.4197, -111.311 35.3197, -112.211 35.3197, "
    "-112.211 34.4197))')"
)
PICKUP = "ST_GeomFromWKB(t.t_pickuploc)"
DROPOFF = "ST_GeomFromWKB(t.t_dropoffloc)"
ZONE = "ST_GeomFromWKB(z.z_boundary)"
BUILDING = "ST_GeomFromWKB(b.b_boundary)"
DURATION = "t.t_dropofftime - t.t_pickuptime"

TASKS = {
    1: Task(
        "Trips near a point",
        f"""SELECT t.t_tripkey, ST_X({PICKUP}) AS x, ST_Y({PICKUP}) AS y, t.t_pickuptime,
                   ST_Distance({PICKUP}, {CENTRE}) AS distance
            FROM trip t WHERE ST_DWithin({PICKUP}, {CENTRE}, 0.45)
            ORDER BY distance, t.t_tripkey""",
        ("t_tripkey",),
        "distance",
    ),
    2: Task(
        "Pickups in one county",
        f"""SELECT count(*) AS trips FROM trip t
            WHERE ST_Intersects({PICKUP}, (SELECT {ZONE} FROM zone z WHERE z.z_name = 'Coconino County' LIMIT 1))""",
    ),
    3: Task(
        "Monthly means near a box",
        f"""SELECT date_trunc('month', t.t_pickuptime) AS pickup_month, count(*) AS trips,
                   avg(t.t_distance) AS distance, avg({DURATION}) AS duration, avg(t.t_fare) AS fare
            FROM trip t WHERE ST_DWithin({PICKUP}, {SMALL_BOX}, 0.045)
            GROUP BY pickup_month ORDER BY pickup_month""",
        ("pickup_month",),
        "pickup_month",
    ),
    4: Task(
        "Zones of the best tips",
        f"""SELECT z.z_zonekey, z.z_name, count(*) AS trips
            FROM zone z
            JOIN (SELECT t_pickuploc FROM trip ORDER BY t_tip DESC, t_tripkey LIMIT 1000) t
              ON ST_Within({PICKUP}, {ZONE})
            GROUP BY z.z_zonekey, z.z_name ORDER BY trips DESC, z.z_zonekey""",
        ("z_zonekey",),
        "trips",
    ),
    5: Task(
        "Hulls by customer and month",
        f"""SELECT c.c_custkey, c.c_name, date_trunc('month', t.t_pickuptime) AS pickup_month,
                   ST_Area(ST_ConvexHull(ST_Collect(array_agg({DROPOFF})))) AS area, count(*) AS trips
            FROM trip t JOIN customer c ON t.t_custkey = c.c_custkey
            GROUP BY c.c_custkey, c.c_name, pickup_month HAVING count(*) > 5
            ORDER BY trips DESC, c.c_custkey, pickup_month""",
        ("c_custkey", "pickup_month"),
        "trips",
    ),
    6: Task(
        "Pickups per zone in a box",
        f"""SELECT z.z_zonekey, z.z_name, count(*) AS trips, avg(t.t_totalamount) AS amount,
                   avg({DURATION}) AS duration
            FROM trip t, zone z
            WHERE ST_Intersects({LARGE_BOX}, {ZONE}) AND ST_Within({PICKUP}, {ZONE})
            GROUP BY z.z_zonekey, z.z_name ORDER BY trips DESC, z.z_zonekey""",
        ("z_zonekey",),
        "trips",
    ),
    7: Task(
        "Detour ratio of every trip",
        f"""WITH lengths AS (
                SELECT t.t_tripkey, t.t_distance AS reported, ST_Length(ST_MakeLine({PICKUP}, {DROPOFF})) AS direct
                FROM trip t)
            SELECT t_tripkey, reported, direct, reported / nullif(direct, 0) AS ratio
            FROM lengths ORDER BY ratio DESC NULLS LAST, reported DESC, t_tripkey""",
        ("t_tripkey",),
        "ratio",
    ),
    8: Task(
        "Pickups near each building",
        f"""SELECT b.b_buildingkey, b.b_name, count(*) AS pickups
            FROM trip t JOIN building b ON ST_DWithin({PICKUP}, {BUILDING}, 0.0045)
            GROUP BY b.b_buildingkey, b.b_name ORDER BY pickups DESC, b.b_buildingkey""",
        ("b_buildingkey",),
        "pickups",
    ),
    9: Task(
        "Overlapping buildings",
        f"""WITH shapes AS (SELECT b.b_buildingkey AS id, {BUILDING} AS geom FROM building b),
            pairs AS (
                SELECT b1.id AS id1, b2.id AS id2, ST_Area(b1.geom) AS area1, ST_Area(b2.geom) AS area2,
                       ST_Area(ST_Intersection(b1.geom, b2.geom)) AS shared
                FROM shapes b1 JOIN shapes b2 ON b1.id < b2.id AND ST_Intersects(b1.geom, b2.geom))
            SELECT id1, id2, area1, area2, shared, shared / (area1 + area2 - shared) AS iou
            FROM pairs ORDER BY iou DESC, id1, id2""",
        ("id1", "id2"),
        "iou",
    ),
    10: Task(
        "Pickups in every zone",
        f"""SELECT z.z_zonekey, z.z_name, count(t.t_tripkey) AS trips, avg({DURATION}) AS duration,
                   avg(t.t_distance) AS distance
            FROM zone z LEFT JOIN trip t ON ST_Within({PICKUP}, {ZONE})
            GROUP BY z.z_zonekey, z.z_name ORDER BY duration DESC NULLS LAST, z.z_zonekey""",
        ("z_zonekey",),
        "duration",
    ),
    11: Task(
        "Trips between zones",
        f"""SELECT count(*) AS trips
            FROM trip t
            JOIN zone z1 ON ST_Within({PICKUP}, ST_GeomFromWKB(z1.z_boundary))
            JOIN zone z2 ON ST_Within({DROPOFF}, ST_GeomFromWKB(z2.z_boundary))
            WHERE z1.z_zonekey <> z2.z_zonekey""",
    ),
    12: Task(
        "Five nearest buildings",
        f"""SELECT t.t_tripkey, t.t_pickuploc, b.b_buildingkey, b.b_name,
                   ST_Distance({PICKUP}, {BUILDING}) AS distance
            FROM trip t JOIN building b ON ST_KNN({PICKUP}, {BUILDING}, 5, false)
            ORDER BY distance, b.b_buildingkey""",
        ("t_tripkey", "b_buildingkey"),
        "distance",
    ),
}


def sql_for(engine: str, number: int) -> str | None:
    """None if the engine cannot express the task."""
    sql = TASKS[number].sql
    if engine == "sedonadb":  # there, collecting is an aggregate
        return sql.replace(f"ST_Collect(array_agg({DROPOFF}))", f"ST_Collect_Agg({DROPOFF})")
    return None if engine == "duckdb" and "ST_KNN" in sql else sql
