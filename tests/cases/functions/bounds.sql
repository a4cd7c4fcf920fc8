-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL (1)
SELECT ST_XMin(NULL),
  ST_XMax(NULL),
  ST_YMin(NULL),
  ST_YMax(NULL),
  ST_ZMin(NULL),
  ST_ZMax(NULL),
  ST_MMin(NULL),
  ST_MMax(NULL),
  ST_Envelope(NULL),
  ST_BoundingDiagonal(NULL),
  ST_Expand(NULL, 1),
  ST_Expand(NULL, 1, 2);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (2)
SELECT ST_Box2D(NULL),
  ST_Box3D(NULL),
  ST_MakeBox2D(NULL, ST_Point(1, 2)),
  ST_3DMakeBox(ST_Point(1, 2), NULL),
  ST_GeomFromBox2D(NULL),
  ST_Expand(ST_Box2D(ST_Point(1, 2)), NULL),
  ST_Contains(ST_Box2D(ST_Point(1, 2)), NULL),
  ST_Intersects(NULL, ST_Box3D(ST_Point(1, 2))),
  ST_DWithin(ST_Box2D(ST_Point(1, 2)), ST_Box2D(ST_Point(1, 2)), NULL),
  ST_3DDWithin(ST_Box3D(ST_Point(1, 2)), NULL, 1),
  ST_Intersects(NULL, NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty geometry has no bounds (1)
SELECT ST_XMin(g),
  ST_XMax(g),
  ST_YMin(g),
  ST_YMax(g),
  ST_ZMin(g),
  ST_ZMax(g),
  ST_MMin(g),
  ST_MMax(g),
  ST_Envelope(g),
  ST_BoundingDiagonal(g),
  ST_Box2D(g),
  ST_Box3D(g)
FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS g) AS t;
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | POINT EMPTY | LINESTRING EMPTY | NULL | NULL

-- case: an empty geometry has no bounds (2)
SELECT ST_Expand(g, 1),
  ST_MakeBox2D(g, ST_Point(1, 2)),
  ST_3DMakeBox(ST_Point(1, 2), g),
  ST_GeomFromBox2D(ST_Box2D(g)),
  ST_AsText(ST_Box3D(g)),
  ST_3DDWithin(ST_Box3D(g), ST_Box3D(g), 1)
FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS g) AS t;
----
POINT EMPTY | NULL | NULL | NULL | NULL | NULL

-- case: collapsed bounds, and missing ordinates
SELECT ST_Envelope(ST_PointZ(1, 2, 3)),
  ST_AsEWKT(ST_Envelope(l)),
  ST_GeomFromBox2D(ST_Box2D(l)),
  ST_ZMin(l),
  ST_MMin(l),
  ST_Box3D(l),
  ST_BoundingDiagonal(l),
  ST_Expand(l, -1),
  ST_Expand(ST_PointZ(1, 2, 3), 1),
  ST_MakeBox2D(ST_Point(3, 4), ST_Point(1, 2))
FROM (SELECT ST_GeomFromWKT('LINESTRING M (1 6 4, 1 2 5)', 3857) AS l) AS t;
----
POINT (1 2) | SRID=3857;LINESTRING (1 2, 1 6) | LINESTRING (1 2, 1 6) | NULL | 4.0 | BOX3D(1.0 2.0 0.0, 1.0 6.0 0.0) | LINESTRING (1 2, 1 6) | POLYGON EMPTY | POLYGON Z((0 1 2, 0 3 2, 2 3 4, 2 1 4, 0 1 2)) | BOX(3.0 4.0, 1.0 2.0)

-- case: boxes are closed intervals
SELECT ST_Contains(a, a),
  ST_Contains(a, b),
  ST_Intersects(a, b),
  ST_Intersects(ST_Expand(a, 0, -0.5), b),
  ST_DWithin(a, b, 0),
  ST_DWithin(a, b, -1),
  ST_Contains(c, ST_Box3D(ST_PointZ(2, 2, 2))),
  ST_Intersects(c, ST_Box3D(ST_Point(1, 1))),
  ST_3DDWithin(c, ST_Box3D(ST_PointZ(3, 4, 4)), 3)
FROM (SELECT ST_MakeBox2D(ST_Point(0, 0), ST_Point(2, 2)) AS a,
  ST_MakeBox2D(ST_Point(2, 2), ST_Point(3, 3)) AS b,
  ST_3DMakeBox(ST_Point(0, 0), ST_PointZ(2, 2, 2)) AS c) AS t;
----
true | false | true | false | true | false | true | true | true

-- case: an inverted box
SELECT ST_Intersects(ST_Box2D(ST_Point(1, 2)), ST_MakeBox2D(ST_Point(3, 0), ST_Point(1, 2)));
----
error: its first corner has 3 where its second has 1

-- case: a corner must be a point
SELECT ST_MakeBox2D(ST_MakeEnvelope(0, 0, 1, 1), ST_Point(1, 2));
----
error: a corner must be a point

-- case: a cast gives a geometry's box, and a column may still be named like the type
SELECT CAST(ST_Point(1, (2)) AS box2d), try_cast(ST_PointZ(1, 2, 3) AS BOX3D), CAST(NULL AS box2d), (SELECT 1 AS box2d);
----
BOX(1.0 2.0, 1.0 2.0) | BOX3D(1.0 2.0 3.0, 1.0 2.0 3.0) | NULL | 1
