-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL: linear referencing
SELECT
  ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL),
  ST_LineSubstring(NULL, 0, 1),
  ST_LineLocatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL),
  ST_AddMeasure(NULL, 0, 1),
  ST_InterpolatePoint(NULL, ST_Point(1, 2)),
  ST_IsValidTrajectory(NULL),
  ST_LocateAlong(NULL, 1);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: empty lines
SELECT
  ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING EMPTY'), 0.5),
  ST_LineSubstring(ST_GeomFromWKT('LINESTRING EMPTY'), 0, 1),
  ST_LineLocatePoint(ST_GeomFromWKT('LINESTRING EMPTY'), ST_Point(1, 2)),
  ST_IsEmpty(ST_AddMeasure(ST_GeomFromWKT('LINESTRING EMPTY'), 0, 1)),
  ST_InterpolatePoint(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 8)'), ST_GeomFromWKT('POINT EMPTY')),
  ST_IsValidTrajectory(ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_LocateAlong(ST_GeomFromWKT('LINESTRING EMPTY'), 1);
----
POINT EMPTY | LINESTRING EMPTY | NULL | true | NULL | false | MULTIPOINT EMPTY

-- case: fractions are clamped, count back, and run on through the parts
SELECT
  ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 2),
  ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), -0.25),
  ST_LineInterpolatePoint(ST_GeomFromWKT('MULTILINESTRING ((0 0, 4 0), (10 0, 10 4))'), 0.5),
  ST_LineInterpolatePoint(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 8)'), 0.25),
  ST_LineSubstring(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 0.75, 0.25),
  ST_LineSubstring(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 0.25, 0.25),
  ST_LineSubstring(ST_GeomFromWKT('MULTILINESTRING ((0 0, 4 0), (10 0, 10 4))'), 0.25, 0.75),
  ST_AsEWKT(ST_LineSubstring(ST_SetSRID(ST_GeomFromWKT('MULTILINESTRING ((0 0, 4 0), (10 0, 10 4))'), 4326), 0.5, 1)),
  isnan(ST_LineLocatePoint(ST_GeomFromWKT('LINESTRING (1 1, 1 1)'), ST_Point(1, 2)));
----
POINT (4 4) | POINT (4 2) | POINT (4 0) | POINT M(2 0 4) | LINESTRING (4 2, 4 0, 2 0) | LINESTRING (2 0, 2 0) | MULTILINESTRING ((2 0, 4 0), (10 0, 10 2)) | SRID=4326;LINESTRING (10 0, 10 4) | true

-- case: measures follow the line
SELECT
  ST_AddMeasure(ST_GeomFromWKT('MULTILINESTRING ((0 0, 4 0), (10 0, 10 4))'), 0, 8),
  ST_AddMeasure(ST_GeomFromWKT('LINESTRING ZM (0 0 5 9, 4 0 6 9)'), 1, 2),
  ST_IsValidTrajectory(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 8)')),
  ST_IsValidTrajectory(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)')),
  ST_LocateAlong(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 8)'), 8),
  ST_LocateAlong(ST_GeomFromWKT('LINESTRING M (0 0 0, 4 0 8, 4 4 8)'), 4, 1),
  ST_LocateAlong(ST_GeomFromWKT('LINESTRING M (0 0 0, 1 0 1, 2 0 2)'), 1),
  ST_LocateAlong(ST_GeomFromWKT('MULTIPOINT M (0 0 1, 1 0 2)'), 2),
  ST_LocateAlong(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 4),
  ST_LocateAlong(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 3);
----
MULTILINESTRING M((0 0 0, 4 0 4), (10 0 4, 10 4 8)) | LINESTRING ZM(0 0 5 1, 4 0 6 2) | false | false | MULTIPOINT M((4 0 8), (4 2 8)) | MULTIPOINT M((2 1 4)) | MULTIPOINT M((1 0 1)) | MULTIPOINT M((1 0 2)) | POINT ZM(1 2 3 4) | NULL

-- case: a polygon is no route
SELECT ST_LineInterpolatePoint(ST_MakeEnvelope(0, 0, 2, 2), 0.5);
----
error: must be a LineString or a MultiLineString

-- case: a measure needs M
SELECT ST_InterpolatePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(1, 2));
----
error: must be a LineString with M
