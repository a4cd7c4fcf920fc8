-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL
SELECT ST_IsValid(NULL),
  ST_IsValidReason(NULL),
  ST_IsValidDetail(NULL),
  ST_MakeValid(NULL);
----
NULL | NULL | NULL | NULL

-- case: an empty geometry is valid
SELECT ST_IsValid(g),
  ST_IsValidReason(g),
  ST_IsValidDetail(g),
  ST_MakeValid(g)
FROM (SELECT ST_GeomFromWKT('POLYGON EMPTY') AS g) AS t;
----
true | Valid Geometry | {true, NULL, NULL} | POLYGON EMPTY

-- case: flag 1 accepts a ring that touches itself only to form a hole
SELECT ST_IsValidReason(banana),
  ST_IsValid(banana, 1),
  ST_IsValid(banana, 2),
  ST_IsValidReason(banana, 1),
  ST_IsValid(crossed, 1),
  ST_IsValid(pinched, 1),
  ST_IsValid(cut, 1),
  ST_IsValid(stray, 1),
  ST_IsValid(ST_Collect(banana, ST_MakeEnvelope(1, 6, 2, 7)), 1),
  ST_IsValid(ST_Collect(banana, ST_Point(1, 1)), 1)
FROM (SELECT ST_GeomFromWKT('POLYGON ((0 0, 4 0, 2 4, 6 4, 4 0, 8 0, 8 8, 0 8, 0 0))') AS banana,
  ST_GeomFromWKT('POLYGON ((0 0, 4 0, 6 4, 2 4, 4 0, 8 0, 8 8, 0 8, 0 0))') AS crossed,
  ST_GeomFromWKT('POLYGON ((0 0, 2 1, 4 0, 4 2, 2 1, 0 2, 0 0))') AS pinched,
  ST_GeomFromWKT('POLYGON ((0 0, 4 0, 4 1, 2 4, 6 4, 4 1, 4 0, 8 0, 8 8, 0 8, 0 0))') AS cut,
  ST_GeomFromWKT('POLYGON ((0 0, 4 0, 2 4, 6 4, 4 0, 8 0, 8 8, 0 8, 0 0), (20 20, 21 20, 21 21, 20 20))') AS stray) AS t;
----
Ring Self-intersection at or near point (4.0, 0.0, NaN) | true | false | Valid Geometry | false | false | false | false | false | true

-- case: faults and their mending
SELECT ST_IsValidReason(l),
  ST_AsEWKT(ST_IsValidDetail(l).location),
  ST_IsEmpty(ST_MakeValid(l)),
  ST_AsEWKT(ST_MakeValid(l, true)),
  ST_MMin(ST_MakeValid(b)),
  ST_NumGeometries(ST_MakeValid(b)),
  ST_Area(ST_MakeValid(o))
FROM (SELECT ST_GeomFromWKT('LINESTRING Z (1 2 3, 1 2 3)', 4326) AS l,
  ST_GeomFromWKT('POLYGON M ((0 0 5, 2 2 6, 2 0 7, 0 2 8, 0 0 5))') AS b,
  ST_GeomFromWKT('MULTIPOLYGON (((0 0, 2 0, 2 2, 0 2, 0 0)), ((1 1, 3 1, 3 3, 1 3, 1 1)))') AS o) AS t;
----
Too few distinct points in geometry component at or near point (1.0, 2.0, 3.0) | SRID=4326;POINT Z(1 2 3) | true | SRID=4326;POINT Z(1 2 3) | 5.0 | 2 | 7.0
