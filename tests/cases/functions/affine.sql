-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL: affine maps
SELECT
  ST_Affine(NULL, 1, 0, 0, 1, 0, 0),
  ST_Translate(ST_Point(1, 2), NULL, 1),
  ST_Rotate(ST_Point(1, 2), 1, NULL),
  ST_RotateX(NULL, 1),
  ST_RotateY(NULL, 1),
  ST_Scale(NULL, 1, 1),
  ST_ScaleGeom(ST_Point(1, 2), NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: empty geometries stay as they are
SELECT
  ST_Affine(ST_GeomFromWKT('POINT EMPTY'), 1, 0, 0, 1, 5, 5),
  ST_Translate(ST_GeomFromWKT('LINESTRING EMPTY'), 1, 1),
  ST_Rotate(ST_GeomFromWKT('POLYGON EMPTY'), 1),
  ST_RotateX(ST_GeomFromWKT('POINT EMPTY'), 1),
  ST_RotateY(ST_GeomFromWKT('POINT EMPTY'), 1),
  ST_Scale(ST_GeomFromWKT('POLYGON EMPTY'), 2, 2),
  ST_ScaleGeom(ST_Point(1, 2), ST_GeomFromWKT('POINT EMPTY'));
----
POINT EMPTY | LINESTRING EMPTY | POLYGON EMPTY | POINT EMPTY | POINT EMPTY | POLYGON EMPTY | POINT (1 2)

-- case: Z, M, the SRID and empty members are kept, and no Z is added
SELECT
  ST_Translate(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 1, 1, 1),
  ST_Translate(ST_GeomFromWKT('POINT M (1 2 3)'), 1, 1, 1),
  ST_Scale(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 2, 2),
  ST_Affine(ST_Point(1, 2), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30),
  ST_SRID(ST_Rotate(ST_SetSRID(ST_Point(1, 2), 3857), 1)),
  ST_Translate(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT EMPTY, MULTIPOINT (1 1))'), 1, 1);
----
POINT ZM(2 3 4 4) | POINT M(2 3 3) | POINT ZM(2 4 3 4) | POINT (15 34) | 3857 | GEOMETRYCOLLECTION (POINT EMPTY, MULTIPOINT ((2 2)))

-- case: the origin of a rotation must be a point
SELECT ST_Rotate(ST_Point(1, 2), 1, ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'));
----
error: must be a point

-- case: a map that would open a ring is refused
SELECT ST_Scale(ST_MakeEnvelope(0, 0, 2, 2), CAST('NaN' AS DOUBLE), 1);
----
error: a ring would no longer be closed

-- case: a point with an SRID is moved like any other, and an empty one stays empty
SELECT ST_AsEWKT(ST_Translate(ST_GeomFromWKT('POINT (1 2)', 4326), 10, 20)), ST_AsEWKT(ST_FlipCoordinates(ST_GeomFromWKT('POINT (1 2)', 4326))),
  ST_AsEWKT(ST_Translate(ST_GeomFromWKT('POINT EMPTY', 4326), 10, 20)), ST_NPoints(ST_GeomFromWKT('POINT EMPTY', 4326));
----
SRID=4326;POINT (11 22) | SRID=4326;POINT (2 1) | SRID=4326;POINT EMPTY | 0
