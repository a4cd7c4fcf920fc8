"""With Shapely objects and a Python UDF: how much of each owner's land lies within 30 m of a river."""

from shapely import LineString, box

from coconino import SedonaContext, ST_Area, ST_Buffer, ST_Intersection, ST_Intersects, ST_Union_Aggr
from coconino.functions import col, count, lit, udf
from coconino.types import GeometryType, StringType, StructField, StructType

sedona = SedonaContext.create(SedonaContext.builder().appName("floods").getOrCreate())

schema = StructType([StructField("owner", StringType()), StructField("parcel", GeometryType())])
lots = [
    (owner, box(x, y, x + 100, y + 100))
    for x, owner in [(0, "Ames"), (100, "Ames"), (200, "Begay")]
    for y in (0, 100, 200)
]
parcels = sedona.createDataFrame(lots, schema)
rivers = sedona.createDataFrame([("Oak Creek", LineString([(-50, 110), (350, 110)]))], ["river", "course"])


@udf(returnType=GeometryType())
def buildable(parcel):
    """What is left inside a setback of 5 m."""
    return parcel.buffer(-5, join_style="mitre")


plain = rivers.select(ST_Buffer("course", 30.0, parameters=lit("endcap=flat")).alias("plain"))
plots = parcels.withColumn("plot", buildable("parcel"))

report = (
    plots.join(plain, ST_Intersects(col("plot"), col("plain")))
    .groupBy("owner")
    .agg(count("*").alias("parcels"), ST_Union_Aggr(ST_Intersection("plot", "plain")).alias("flooded"))
    .select("owner", "parcels", ST_Area("flooded").alias("square_metres"))
    .orderBy("owner")
)
report.show()
