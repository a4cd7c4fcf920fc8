"""A spatial join: which cities lie in which of three states, whose borders here are rough."""

from coconino import SedonaContext

sedona = SedonaContext.create(SedonaContext.builder().getOrCreate())

sedona.sql("""
    SELECT name, ST_GeomFromWKT(border) AS geom FROM VALUES
        ('Arizona', 'POLYGON ((-114 37, -109 37, -109 31.3, -111.1 31.3, -114.8 32.5, -114.7 36, -114 36, -114 37))'),
        ('Colorado', 'POLYGON ((-109 41, -102 41, -102 37, -109 37, -109 41))'),
        ('Utah', 'POLYGON ((-114 42, -111 42, -111 41, -109 41, -109 37, -114 37, -114 42))') AS t(name, border)
""").createOrReplaceTempView("states")

sedona.sql("""
    SELECT name, ST_Point(lon, lat) AS geom FROM VALUES
        ('Denver', -104.99, 39.74), ('Flagstaff', -111.65, 35.2), ('Las Vegas', -115.14, 36.17),
        ('Moab', -109.55, 38.57), ('Sedona', -111.76, 34.87) AS t(name, lon, lat)
""").createOrReplaceTempView("cities")

sedona.sql("""
    SELECT c.name AS city, s.name AS state, c.geom
    FROM cities c JOIN states s ON ST_Contains(s.geom, c.geom)
    ORDER BY city
""").show(truncate=False)
