-- Aggregates and ST_SubDivideExplode. The answers are model-labelled.

-- case: aggregates skip NULLs, and give NULL for a group with nothing else
WITH s AS (SELECT k, ST_GeomFromText(wkt) AS g FROM (VALUES ('mixed', 'POLYGON ((2 2, 5 2, 5 5, 2 5, 2 2))'), ('mixed', NULL),
  ('mixed', 'POLYGON ((4 4, 7 4, 7 6, 4 6, 4 4))'), ('void', NULL), ('void', NULL)) AS t(k, wkt))
SELECT k, ST_Area(ST_Union_Aggr(g)), ST_Area(ST_Envelope_Aggr(g)), ST_Area(ST_Intersection_Aggr(g)), ST_Area(ST_Collect_Agg(g)) FROM s GROUP BY k
----
mixed | 14.0 | 20.0 | 1.0 | 15.0
void | NULL | NULL | NULL | NULL

-- case: a literal NULL
SELECT ST_Union_Agg(NULL), ST_Intersection_Agg(NULL), ST_Collect_Agg(NULL), ST_Envelope_Agg(NULL), ST_Extent(NULL), ST_3DExtent(NULL)
----
NULL | NULL | NULL | NULL | NULL | NULL

-- case: no rows at all
SELECT ST_Union_Agg(g), ST_Intersection_Agg(g), ST_Collect_Agg(g), ST_Envelope_Agg(g) FROM (SELECT ST_Point(id, 0) AS g FROM range(3) WHERE id > 5)
----
NULL | NULL | NULL | NULL

-- case: only empty rows
SELECT ST_IsEmpty(ST_Union_Agg(g)), ST_Intersection_Agg(g), ST_IsEmpty(ST_Collect_Agg(g)), ST_Envelope_Agg(g), ST_Extent(g), ST_3DExtent(g)
FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS g)
----
true | POLYGON EMPTY | true | NULL | NULL | NULL

-- case: bounds skip empty rows, and a missing Z is 0
SELECT ST_Envelope_Agg(g), ST_YMax(ST_Extent(g)), ST_ZMin(ST_3DExtent(g)), ST_ZMax(ST_3DExtent(g)), ST_ZMin(ST_3DExtent(g) FILTER (WHERE k > 1))
FROM (SELECT k, ST_GeomFromWKT(wkt) AS g FROM VALUES (1, 'POINT (1 2)'), (2, 'POINT Z (1 5 7)'), (3, 'POINT EMPTY') t(k, wkt))
----
LINESTRING (1 2, 1 5) | 5.0 | 0.0 | 7.0 | 7.0

-- case: the SRID is kept
SELECT ST_SRID(ST_Union_Agg(g)), ST_SRID(ST_Intersection_Agg(g)), ST_SRID(ST_Collect_Agg(g)), ST_SRID(ST_Envelope_Agg(g))
FROM (SELECT ST_SetSRID(ST_Point(id, 0), 4326) AS g FROM range(2))
----
4326 | 4326 | 4326 | 4326

-- case: DISTINCT and FILTER
SELECT ST_NPoints(ST_Collect_Agg(g)), ST_NPoints(ST_Collect_Agg(DISTINCT g)), ST_Collect_Agg(DISTINCT g) FILTER (WHERE x = 1),
  ST_Union_Agg(DISTINCT g) FILTER (WHERE x < 2), ST_Intersection_Agg(g) FILTER (WHERE x > 5), ST_Envelope_Agg(DISTINCT g) FILTER (WHERE x = 2)
FROM (SELECT x, ST_Point(x, 0) AS g FROM VALUES (1), (1), (2) t(x))
----
3 | 2 | MULTIPOINT ((1 0)) | POINT (1 0) | NULL | POINT (2 0)

-- case: OVER
SELECT id, ST_Area(ST_Union_Agg(g) OVER ()), ST_Area(ST_Union_Agg(g) OVER (PARTITION BY id % 2)), ST_Area(ST_Envelope_Agg(g) OVER w),
  ST_Area(ST_Intersection_Agg(g) OVER (ORDER BY id ROWS 1 PRECEDING)), ST_NPoints(ST_Collect_Agg(g) FILTER (WHERE id > 0) OVER w),
  ST_NPoints(ST_Collect_Agg(DISTINCT ST_Point(id % 2, 0)) OVER ())
FROM (SELECT id, ST_MakeEnvelope(id, 0, id + 2, 1) AS g FROM range(3)) WINDOW w AS (ORDER BY id)
----
0 | 4.0 | 4.0 | 2.0 | 2.0 | NULL | 2
1 | 4.0 | 2.0 | 3.0 | 1.0 | 5 | 2
2 | 4.0 | 4.0 | 4.0 | 1.0 | 10 | 2

-- case: in HAVING and ORDER BY, an aggregate's argument is an input column and not the alias
SELECT k, ST_Union_Agg(g) AS g FROM (SELECT id % 2 AS k, ST_Point(id, 0) AS g FROM range(3))
GROUP BY ALL HAVING ST_NPoints(ST_Collect_Agg(g)) > 1 ORDER BY ST_XMax(ST_Extent(g))
----
0 | MULTIPOINT ((0 0), (2 0))

-- case: in a subquery that becomes a join
SELECT x, (SELECT ST_Union_Agg(ST_Point(y, 0)) FROM VALUES (1), (2) b(y) WHERE ST_DWithin(ST_Point(x, 0), ST_Point(y, 0), 1)) FROM VALUES (0), (9) a(x)
----
0 | POINT (1 0)
9 | NULL

-- case: an aggregate takes one argument
SELECT ST_Union_Agg(ST_Point(0, 0), ST_Point(1, 1))
----
error: ST_Union_Agg cannot take 2 arguments

-- case: the pieces are in a column named geom
SELECT count(*) > 1, sum(ST_Length(geom)) FROM (SELECT ST_SubDivideExplode(ST_GeomFromWKT('LINESTRING (0 0, 1 0, 2 0, 3 0, 4 0, 5 0, 6 0, 7 0)'), 5))
----
true | 7.0

-- case: in a LATERAL VIEW, with and without a column name
SELECT k, geom, piece FROM VALUES (1, 'POINT (1 2)'), (2, NULL), (3, 'POINT EMPTY') t(k, wkt)
LATERAL VIEW ST_SubDivideExplode(ST_GeomFromWKT(wkt), 5) a LATERAL VIEW OUTER ST_SubDivideExplode(NULL, 5) b AS piece
----
1 | POINT (1 2) | NULL
