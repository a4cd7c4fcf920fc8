-- Answers were computed with Shapely and pyproj, or model-labelled from Sedona's rules.

-- case: neighbours on opposite sides of longitude 180 must be found, once each
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
-- conf: sedona.join.numpartition=4
WITH a AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('east', 179.95, -16.5), ('west', -179.97, 52), ('greenwich', 0.01, -16.5)) AS t(id, x, y)), b AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, -179.95, -16.5), (2, 179.9, 52), (3, 179.5, -16.5), (4, -0.02, -16.5), (5, 180, -16.45)) AS t(id, x, y))
SELECT a.id, b.id FROM a JOIN b ON ST_DistanceSphere(a.g, b.g) <= 15000;
----
east | 1
east | 5
west | 2
greenwich | 4

-- case: with the Earth radius given in kilometres the join limit is in kilometres too, not metres
WITH a AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, -3.7, 40.4), (2, 2.17, 41.39)) AS t(id, x, y)), b AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('close', -4.02, 39.86), ('mid', -0.38, 39.47), ('far', 12.5, 41.9)) AS t(id, x, y))
SELECT a.id, b.id FROM a JOIN b ON ST_DistanceSphere(a.g, b.g, 6371.0) < 350;
----
1 | close
1 | mid
2 | mid

-- case: sedona measures sphere distances from the centroid, so a point on the end of a line is far from it, which surprises users but is the documented contract
SELECT ST_Distance(p, l), ST_DistanceSphere(p, l), ST_DistanceSpheroid(p, l) FROM (SELECT ST_Point(30, 10) AS p, ST_GeomFromText('LINESTRING (30 10, 34 10)') AS l) AS t;
----
0.0 | 219011.19139857884 | 219278.39240494627
