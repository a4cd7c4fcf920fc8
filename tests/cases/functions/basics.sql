-- Answers are model-labelled from Sedona's rules.

-- case: numbers have at most 16 decimals and no exponent
SELECT ST_AsText(ST_Point(0.1D + 0.2D, 1e21)), ST_AsText(ST_Point(1e-20, -1.5e-7));
----
POINT (0.3 1000000000000000000000) | POINT (0 -0.00000015)

-- case: each member repeats its dimension tag
SELECT ST_AsText(ST_GeomFromWKT('GEOMETRYCOLLECTION ZM (POINT ZM (1 2 3 4))')), ST_AsText(ST_GeomFromWKT('POINT M (1 2 3)'));
----
GEOMETRYCOLLECTION ZM(POINT ZM(1 2 3 4)) | POINT M(1 2 3)

-- case: the SRID comes from the first argument, in both tiers
WITH t AS (SELECT ST_GeomFromWKT('POINT (1 2)', 4326) AS g)
SELECT ST_SRID(ST_Buffer(g, 1)), ST_SRID(ST_MakeLine(g, ST_Point(0, 0))), ST_SRID(ST_Collect(g, g)), ST_SRID(ST_ConvexHull(g)) FROM t;
----
4326 | 4326 | 4326 | 4326

-- case: a line keeps Z
SELECT ST_MakeLine(ST_GeomFromWKT('POINT Z (1 2 3)'), ST_GeomFromWKT('LINESTRING Z (4 5 6, 7 8 9)'));
----
LINESTRING Z(1 2 3, 4 5 6, 7 8 9)

-- case: a polygon cannot be part of a line
SELECT ST_MakeLine(ST_Point(0, 0), ST_MakeEnvelope(0, 0, 1, 1));
----
error: Input: POLYGON ((0 0, 0 1, 1 1, 1 0, 0 0))

-- case: mixed members give a collection, and none an empty one
SELECT ST_Collect(ST_Point(1, 2), ST_GeomFromWKT('MULTIPOINT (3 4)')), ST_Collect(ST_Point(NULL, 1), ST_Point(NULL, 2));
----
GEOMETRYCOLLECTION (POINT (1 2), MULTIPOINT ((3 4))) | GEOMETRYCOLLECTION EMPTY

-- case: a disjoint intersection is an empty polygon
SELECT ST_Intersection(ST_Point(0, 0), ST_Point(1, 1)), ST_Intersection(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2));
----
POLYGON EMPTY | POINT (1 1)

-- case: a buffer's options may differ by row, beside NULLs
SELECT ST_NPoints(ST_Buffer(ST_Point(0, 0), 1, false, s)) FROM VALUES ('quad_segs=1'), (NULL), ('quad_segs=2'), ('quad_segs=1') t(s);
----
5
NULL
9
5

-- case: a buffer in metres
-- tolerance: 0.001
SELECT ST_HausdorffDistance(ST_Point(3, 0), ST_Buffer(ST_Point(3, 0), 1000, true)) * 110574;
----
1000.0

-- case: a bad style is named
SELECT ST_Buffer(ST_Point(0, 0), 1, false, 'endcap=pointy');
----
error: 'endcap=pointy' is not a style

-- case: the one bad row of a batch is shown
SELECT ST_GeomFromWKT(w) FROM VALUES ('POINT (1 1)'), ('POLYGON ((0 0, 4 0, 4 4, 0 4))'), ('POINT (2 2)') t(w);
----
error: Input: POLYGON ((0 0, 4 0, 4 4, 0 4))

-- case: the try_ forms give NULL for just the bad rows, in both tiers
SELECT try_ST_GeomFromText(w), try_ST_GeomFromWKB(h)
FROM VALUES ('POINT (1', '00'), ('POINT (1 2)', 'zz'), (NULL, '0101000000000000000000F03F0000000000000040'), ('x', NULL) t(w, h);
----
NULL | NULL
POINT (1 2) | NULL
NULL | POINT (1 2)
NULL | NULL

-- case: a batch of nothing but NULL numbers gives NULL geometries
SELECT ST_Point(x, 1), ST_AsText(ST_Point(x, 1)) FROM (SELECT CASE WHEN id > 9 THEN 1D END AS x FROM range(2));
----
NULL | NULL
NULL | NULL
