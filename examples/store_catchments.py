"""With DataFrames: who lives within 3 km of each store, and which store is each customer's nearest."""

import random

from coconino import SedonaContext, Window
from coconino import functions as f

sedona = SedonaContext.create(SedonaContext.builder().appName("catchments").getOrCreate())

draw = random.Random(7)
customers = sedona.createDataFrame(
    [(n, draw.uniform(-111.72, -111.56), draw.uniform(35.14, 35.24), draw.randint(5, 200)) for n in range(500)],
    "customer int, lon double, lat double, spend int",
).withColumn("home", f.ST_Point("lon", "lat"))

stores = sedona.createDataFrame(
    [("Downtown", "POINT (-111.65 35.198)"), ("Mall", "POINT (-111.58 35.225)"), ("Campus", "POINT (-111.66 35.18)")],
    ["store", "wkt"],
).select("store", f.ST_GeomFromWKT("wkt").alias("site"))

in_reach = customers.join(f.broadcast(stores), f.ST_DistanceSphere(customers.home, stores.site) < 3000)
nearest_first = Window.partitionBy("customer").orderBy("metres")

report = (
    in_reach.withColumn("metres", f.ST_DistanceSphere("home", "site"))
    .withColumn("is_nearest", f.row_number().over(nearest_first) == 1)
    .groupBy("store")
    .agg(
        f.count("*").alias("in_reach"),
        f.sum(f.when(f.col("is_nearest"), f.col("spend")).otherwise(0)).alias("own_spend"),
        f.round(f.avg("metres")).alias("mean_metres"),
    )
    .orderBy(f.desc("own_spend"))
)
report.show()
