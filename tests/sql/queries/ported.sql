-- Answers were computed with Shapely and pyproj, or model-labelled from Sedona's rules.

-- case: sedona Spark lets a plain WKT literal filter a column that has an SRID, so ported queries must not hit a CRS mismatch error
SELECT id FROM (VALUES (1, 8.5, 47.4), (2, 12.5, 41.9)) AS t(id, lon, lat) WHERE ST_Within(ST_SetSRID(ST_Point(lon, lat), 4326), ST_GeomFromText('POLYGON ((6 45, 11 45, 11 48, 6 48, 6 45))'));
----
1

-- case: distance to nothing is undefined, and zero would pass every proximity filter
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('point', 'POINT EMPTY'), ('polygon', 'POLYGON EMPTY'), ('real', 'POINT (6 8)')) AS t(id, wkt))
SELECT id, ST_Distance(g, ST_Point(0, 0)), ST_HausdorffDistance(g, ST_Point(0, 0)) FROM s;
----
point | NULL | NULL
polygon | NULL | NULL
real | 10.0 | 10.0

-- case: broken WKT is an error in Sedona and must not silently become NULL or a shortened shape
SELECT ST_NPoints(ST_GeomFromText(wkt)) FROM (VALUES ('LINESTRING (0 0, 1 1)'), ('LINESTRING (0 0, 1 1, 2')) AS t(wkt);
----
error: not valid WKT

-- case: overlay output is often a collection
SELECT ST_Equals(a, b), ST_Equals(a, l), ST_Intersects(a, l), ST_Crosses(l, a) FROM (SELECT ST_GeomFromText('GEOMETRYCOLLECTION (POINT (9 9), LINESTRING (0 2, 4 2))') AS a, ST_GeomFromText('GEOMETRYCOLLECTION (LINESTRING (4 2, 0 2), POINT (9 9))') AS b, ST_GeomFromText('LINESTRING (2 0, 2 4)') AS l) AS t;
----
true | false | true | true

-- case: in Spark, double quotes make strings, backticks make names, names ignore case, and bare VALUES columns are col1 and col2
SELECT `site name`, st_x(GEOM) FROM (SELECT col1 AS `Site Name`, ST_GEOMFROMTEXT(col2) AS geom FROM VALUES ("mill", "POINT (2 3)"), ("weir", "POINT (5 7)")) WHERE `SITE NAME` != "weir";
----
mill | 2.0

-- case: coordinates come as CSV strings, decimals, floats and integers, and ST_Point must take them all
SELECT ST_X(ST_Point(lon, lat)), ST_Y(ST_Point(CAST(lon AS DECIMAL(24, 20)), CAST(lat AS DECIMAL(24, 20)))), ST_X(ST_Point(CAST(1.5 AS FLOAT), 2L)), ST_Y(ST_Point(1, 2.25D)) FROM VALUES ('-71.125', '42.375') AS t(lon, lat);
----
-71.125 | 42.375 | 1.5 | 2.25

-- case: the search window is often one geometry picked by a subquery
WITH p AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 1, 1), (2, 2, 1), (3, 3, 3), (4, 12, 1), (5, 50, 50)) AS t(id, x, y)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('A', 'POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))'), ('B', 'POLYGON ((10 0, 15 0, 15 5, 10 5, 10 0))')) AS t(id, wkt))
SELECT id FROM p WHERE ST_Intersects(g, (SELECT g FROM z WHERE id = 'A'));
----
1
2
3
