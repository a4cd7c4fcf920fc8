-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL
WITH t AS (SELECT ST_Point(1, 2) AS g)
SELECT ST_Intersection(g, NULL), ST_Difference(NULL, g), ST_SymDifference(g, NULL), ST_Union(g, NULL), ST_Union(NULL),
  ST_UnaryUnion(NULL), ST_Split(g, NULL), ST_SubDivide(NULL, 5), ST_SubDivide(g, NULL) FROM t;
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: empty input
WITH t AS (SELECT ST_Point(1, 2) AS g, ST_GeomFromWKT('LINESTRING EMPTY') AS e)
SELECT ST_Intersection(g, e), ST_Difference(g, e), ST_Difference(e, g), ST_SymDifference(g, e), ST_Union(e, g),
  ST_Union(slice(array(g), 1, 0)), ST_IsEmpty(ST_UnaryUnion(e)), ST_Split(e, g), ST_SubDivide(e, 5) FROM t;
----
POLYGON EMPTY | POINT (1 2) | LINESTRING EMPTY | POINT (1 2) | POINT (1 2) | GEOMETRYCOLLECTION EMPTY | true | MULTILINESTRING EMPTY | []

-- case: a contained geometry leaves an empty polygon, and the SRID is the first that is known
WITH t AS (SELECT ST_GeomFromWKT('POINT (1 1)', 3857) AS g, ST_MakeEnvelope(0, 0, 2, 2) AS b)
SELECT ST_Difference(g, b), ST_SRID(ST_Union(g, b)), ST_SRID(ST_Union(array(NULL, g, b))), ST_SRID(ST_Union(array(b, g))),
  ST_SRID(element_at(ST_SubDivide(g, 5), 1)) FROM t;
----
POLYGON EMPTY | 3857 | 3857 | 3857 | 3857

-- case: a collection has no symmetric difference
SELECT ST_SymDifference(ST_Point(0, 0), ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2))'));
----
error: ST_CollectionExtract

-- case: an invalid polygon is reported with the remedy
SELECT ST_Union(ST_GeomFromWKT('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))'), ST_MakeEnvelope(0, 0, 1, 3));
----
error: ST_MakeValid

-- case: splitting keeps every piece, also where the blade runs along a line
WITH t AS (SELECT ST_GeomFromWKT('LINESTRING (0 0, 2 0, 4 0)') AS l, ST_MakeEnvelope(0, 0, 4, 4) AS p)
SELECT ST_Split(l, ST_GeomFromWKT('MULTIPOINT (0 0, 2 0, 4 0, 9 9)')), ST_Split(l, ST_GeomFromWKT('LINESTRING (1 -1, 1 1)')),
  ST_Length(ST_Split(l, ST_MakeEnvelope(1, 0, 3, 1))), ST_NPoints(ST_Split(p, ST_GeomFromWKT('LINESTRING (1 -1, 1 5)'))),
  ST_Area(ST_Split(p, ST_MakeEnvelope(2, 2, 9, 9))), ST_Split(p, ST_Point(0, 0)), ST_Split(ST_Point(0, 0), l),
  ST_Split(ST_Collect(l, p), l) FROM t;
----
MULTILINESTRING ((0 0, 2 0), (2 0, 4 0)) | MULTILINESTRING ((0 0, 1 0), (1 0, 2 0, 4 0)) | 4.0 | 10 | 16.0 | NULL | NULL | NULL

-- case: a cut interpolates Z and M
SELECT ST_AsText(ST_Split(ST_GeomFromWKT('LINESTRING ZM (0 0 0 10, 4 0 8 50)'), ST_Point(1, 0)));
----
MULTILINESTRING ZM((0 0 0 10, 1 0 2 20), (1 0 2 20, 4 0 8 50))

-- case: subdividing keeps the members of lower dimension
SELECT ST_SubDivide(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (9 9), LINESTRING (0 0, 1 1))'), 5);
----
[POINT (9 9), LINESTRING (0 0, 1 1)]

-- case: an impossible vertex limit is an error, not a lost row
SELECT size(ST_SubDivide(ST_GeomFromText('POLYGON ((0 0, 14 0, 14 9, 11 9, 11 3, 8 3, 8 9, 5 9, 5 3, 2 3, 2 9, 0 9, 0 0))'), 3));
----
error: maxVertices of 5 or more
