-- Answers were computed with Shapely and pyproj, or model-labelled from Sedona's rules.

-- case: the first ST_KNN argument picks the query side whatever the table order, and co-located queries each get k rows
WITH q AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('home', 0, 0), ('twin', 0, 0), ('cabin', 50, 1)) AS t(id, x, y)),
o AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 1, 0), (2, 0, 3), (3, 7, 7), (4, 48, 0), (5, 60, 9)) AS t(id, x, y))
SELECT q.id, o.id FROM o JOIN q ON ST_KNN(q.g, o.g, 2, false);
----
home | 1
home | 2
twin | 1
twin | 2
cabin | 4
cabin | 5

-- case: a k below one is a mistake that should be reported rather than give an empty result
WITH q AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('home', 0, 0), ('twin', 0, 0), ('cabin', 50, 1)) AS t(id, x, y)),
o AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 1, 0), (2, 0, 3), (3, 7, 7), (4, 48, 0), (5, 60, 9)) AS t(id, x, y))
SELECT q.id, o.id FROM q JOIN o ON ST_KNN(q.g, o.g, 0, false);
----
error: k must be a constant whole number of at least 1

-- case: by default a tie at rank k still yields exactly k rows per query
WITH q AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 0, 0), (2, 40, 0)) AS t(id, x, y)),
o AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('close', 1, 0), ('n', 0, 5), ('ne', 3, 4), ('w', -5, 0), ('out', 0, 9), ('x', 41, 0), ('y', 43, 0)) AS t(id, x, y))
SELECT q.id, COUNT(*), MAX(ST_Distance(q.g, o.g)) FROM q JOIN o ON ST_KNN(q.g, o.g, 2, false) GROUP BY q.id;
----
1 | 2 | 5.0
2 | 2 | 3.0

-- case: planar KNN must rank lines by real distance, not by centroid or box, as Sedona's source does although its docs say centroid
WITH q AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 0, 0), (2, 500, 460)) AS t(id, x, y)),
o AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('motorway', 'LINESTRING (-10 6, 2000 6)'), ('lane', 'LINESTRING (20 -20, 20 -30)'), ('bend', 'LINESTRING (100 100, 900 100, 900 900)'), ('track', 'LINESTRING (500 500, 510 500)')) AS t(id, wkt))
SELECT q.id, o.id, ST_Distance(q.g, o.g) FROM q JOIN o ON ST_KNN(q.g, o.g, 1, false);
----
1 | motorway | 6.0
2 | track | 40.0

-- case: a condition over both sides filters after ranking, so k=2 minus self gives the nearest other row
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH s AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 0, 0), (2, 2, 0), (3, 7, 0), (4, 20, 0)) AS t(id, x, y))
SELECT a.id, b.id FROM s a JOIN s b ON ST_KNN(a.g, b.g, 2, false) AND a.id <> b.id;
----
1 | 2
2 | 1
3 | 2
4 | 3

-- case: k cannot be NULL
SELECT q.id, o.id FROM range(2) q JOIN range(2) o ON ST_KNN(ST_Point(q.id, 0), ST_Point(o.id, 0), NULL)
----
error: k must be a constant whole number of at least 1

-- case: on the sphere, rows tie when their metres are equal, even if their angles differ in the last digit
-- conf: spark.sedona.join.knn.includeTieBreakers=true
SELECT o.x FROM (SELECT ST_Point(8, 0) AS g) q JOIN VALUES (6, 5), (3, 2), (30, 0) o(x, y)
  ON ST_KNN(q.g, ST_Point(o.x, o.y), 1, true) ORDER BY o.x
----
3
6
