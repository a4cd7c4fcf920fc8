-- Answers are model-labelled from Sedona's rules.

-- case: the same vertices in the same order, and empty geometries too
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_OrderingEquals(a.g, b.g) AND a.id < b.id;
----
1 | 2
5 | 6

-- case: vertices within a tolerance need not intersect
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_EqualsExact(a.g, b.g, 1) AND a.id < b.id;
----
1 | 2
1 | 4
2 | 4
5 | 6

-- case: Z is checked after the planar search
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_3DDWithin(a.g, b.g, 1) AND a.id < b.id;
----
1 | 3
1 | 4
3 | 4

-- case: a limit on the distance in space
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_3DDistance(a.g, b.g) <= 5 AND a.id < b.id;
----
1 | 2
1 | 3
1 | 4
2 | 3
3 | 4

-- case: a limit on the greatest distance
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_MaxDistance(a.g, b.g) < 4.1 AND a.id < b.id;
----
1 | 2
1 | 3
2 | 3

-- case: a pattern under which interiors meet
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_Relate(a.g, b.g, '1********') AND a.id < b.id;
----
1 | 2
1 | 3
2 | 3

-- case: a pattern for disjoint lines must not be searched by overlap
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 0 0)'), (2, 'LINESTRING Z (0 0 5, 4 0 5)'), (3, 'LINESTRING Z (4 0 0, 0 0 0)'), (4, 'LINESTRING Z (0 1 0, 4 1 0)'), (5, 'POINT EMPTY'), (6, 'POINT EMPTY'), (7, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_Relate(a.g, b.g, 'FF1FF01**') AND a.id < b.id;
----
1 | 4
2 | 4
3 | 4

-- case: a box contains one on its edge
WITH t AS (SELECT id, ST_Box2D(ST_GeomFromWKT(wkt)) AS box FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 4 1)'), (2, 'POINT Z (4 2 1)'), (3, 'POINT Z (1 1 9)'), (4, 'POINT Z (7 8 0)'), (5, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_Contains(a.box, b.box) AND a.id < b.id;
----
1 | 2
1 | 3

-- case: boxes in space must meet in Z too
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH t AS (SELECT id, ST_Box3D(ST_GeomFromWKT(wkt)) AS box FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 4 1)'), (2, 'POINT Z (4 2 1)'), (3, 'POINT Z (1 1 9)'), (4, 'POINT Z (7 8 0)'), (5, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_Intersects(a.box, b.box) AND a.id < b.id;
----
1 | 2

-- case: boxes within a distance
WITH t AS (SELECT id, ST_Box2D(ST_GeomFromWKT(wkt)) AS box FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 4 1)'), (2, 'POINT Z (4 2 1)'), (3, 'POINT Z (1 1 9)'), (4, 'POINT Z (7 8 0)'), (5, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_DWithin(a.box, b.box, 5) AND a.id < b.id;
----
1 | 2
1 | 3
1 | 4
2 | 3

-- case: boxes within a distance in space
WITH t AS (SELECT id, ST_Box3D(ST_GeomFromWKT(wkt)) AS box FROM (VALUES (1, 'LINESTRING Z (0 0 0, 4 4 1)'), (2, 'POINT Z (4 2 1)'), (3, 'POINT Z (1 1 9)'), (4, 'POINT Z (7 8 0)'), (5, NULL)) AS v(id, wkt))
SELECT a.id, b.id FROM t a JOIN t b ON ST_3DDWithin(a.box, b.box, 5) AND a.id < b.id;
----
1 | 2
1 | 4
