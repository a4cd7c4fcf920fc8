-- Joins on boxes and geography. Answers are model-labelled.

-- case: boxes contain on closed intervals, unlike polygons
WITH t AS (SELECT id, ST_MakeBox2D(ST_Point(x, 0), ST_Point(x + w, 0)) AS b FROM VALUES (1, 0, 4), (2, 4, 0), (3, 9, 1) v(id, x, w))
SELECT l.id, r.id FROM t l LEFT JOIN t r ON ST_Contains(l.b, r.b) AND l.id <> r.id;
----
1 | 2
2 | NULL
3 | NULL

-- case: a distance between boxes, partitioned
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH t AS (SELECT id, ST_MakeBox2D(ST_Point(x, y), ST_Point(x + 1, y + 1)) AS b FROM VALUES (1, 0, 0), (2, 4, 5), (3, 6, 6) v(id, x, y))
SELECT l.id, r.id FROM t l JOIN t r ON ST_DWithin(l.b, r.b, 5) AND l.id < r.id;
----
1 | 2
2 | 3

-- case: geography is within metres of an arc that bulges north of its ends and crosses the antimeridian
WITH p AS (SELECT id, ST_GeogFromWKT(w) AS g FROM VALUES (1, 'POINT (180 67.79)'), (2, 'POINT (180 60)'), (3, 'POINT EMPTY') v(id, w))
SELECT p.id, r.name FROM p LEFT JOIN (SELECT 'route' AS name, ST_GeogFromWKT('LINESTRING (135 60, -135 60)') AS g) r ON ST_DWithin(p.g, r.g, 1000);
----
1 | route
2 | NULL
3 | NULL

-- case: a geography polygon around the pole contains it, partitioned
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
SELECT id FROM (SELECT id, ST_GeogFromWKT(w) AS g FROM VALUES (1, 'POINT (10 89)'), (2, 'POINT (10 70)') v(id, w)) p
JOIN (SELECT ST_GeogFromWKT('POLYGON ((0 80, 120 80, -120 80, 0 80))') AS g) z ON ST_Contains(z.g, p.g);
----
1
