-- Expected values are model-labelled. A degree of a great circle is 6371008 * pi / 180 = 111195.06627 m.

-- case: constructors give NULL for NULL
SELECT ST_GeogFromWKT(NULL), ST_GeogFromText(NULL), ST_GeogFromEWKT(NULL), ST_GeogFromWKB(NULL), ST_GeogFromEWKB(NULL),
  ST_GeogFromGeoHash(NULL), ST_GeogCollFromText(NULL), ST_GeogToGeometry(NULL), ST_GeomToGeography(NULL)
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: constructors keep empties
SELECT ST_GeogFromWKT('POINT EMPTY'), ST_GeogFromEWKT('SRID=4326;POLYGON EMPTY'), ST_GeogFromWKB(X'010200000000000000'),
  ST_GeogFromEWKB(X'010200000000000000'), ST_GeogCollFromText('GEOMETRYCOLLECTION EMPTY'), ST_GeogFromGeoHash(''),
  ST_GeogToGeometry(ST_GeomToGeography(ST_GeomFromWKT('POINT EMPTY')))
----
POINT EMPTY | POLYGON EMPTY | LINESTRING EMPTY | LINESTRING EMPTY | GEOMETRYCOLLECTION EMPTY | POLYGON ((-180 -90, 180 -90, 180 90, -180 90, -180 -90)) | POINT EMPTY

-- case: the try forms give NULL for bad input and for NULL
SELECT try_ST_GeogFromWKT(''), try_ST_GeogFromEWKT(''), try_ST_GeogFromWKB(X''), try_ST_GeogFromEWKB(X''),
  try_ST_GeogCollFromText('GEOMETRYCOLLECTION ('), try_ST_GeogFromGeoHash('a'), try_ST_GeogFromWKT(NULL)
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: the SRID, Z and M go through, and the srid argument replaces one in WKB
SELECT ST_AsEWKT(ST_GeogToGeometry(ST_GeomToGeography(ST_GeomFromWKT('POINT ZM (1 2 3 4)', 4269)))),
  ST_AsEWKT(ST_GeogFromWKB(X'0101000020E6100000000000000000F03F0000000000000040')),
  ST_AsEWKT(ST_GeogFromWKB(X'0101000020E6100000000000000000F03F0000000000000040', 4269)),
  ST_AsEWKT(ST_Centroid(ST_GeogFromWKT('POINT (0.1 0.7)', 4326))), ST_GeogFromGeoHash('s0')
----
SRID=4269;POINT ZM(1 2 3 4) | POINT (1 2) | SRID=4269; POINT (1 2) | SRID=4326; POINT (0.1 0.7) | POLYGON ((0 0, 11.25 0, 11.25 5.625, 0 5.625, 0 0))

-- case: a bare NULL is no trouble to functions that take both types
SELECT ST_X(NULL), ST_Area(NULL), ST_AsText(NULL), ST_Centroid(NULL), ST_Intersects(NULL, NULL), ST_Buffer(NULL, 1),
  ST_Distance(ST_GeogFromWKT('POINT (0 0)'), NULL), ST_Envelope(NULL, true), ST_Length(ST_GeogFromWKT(NULL))
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: nor is a column of untyped NULLs
SELECT ST_X(g), ST_Distance(g, g), ST_AsText(g) FROM (SELECT NULL AS g) t
----
NULL | NULL | NULL

-- case: a shape that was cut at the antimeridian is whole on the globe
SELECT ST_Contains(g, ST_GeogFromWKT('POINT (180 1)')), ST_Contains(g, ST_GeogFromWKT('LINESTRING (179 1, -179 1)')),
  ST_Equals(g, ST_GeogFromWKT('POLYGON ((170 0, -170 0, 180 9, 170 0))'))
FROM (SELECT ST_GeogFromWKT('MULTIPOLYGON (((170 0, 180 0, 180 9, 170 0)), ((-180 0, -170 0, -180 9, -180 0)))') AS g) t
----
true | true | true

-- case: empty geographies
SELECT ST_Area(e), ST_Length(e), ST_Distance(e, p), ST_DWithin(e, p, 1e9), ST_Intersects(e, p), ST_Contains(p, e),
  ST_Equals(e, e), ST_Equals(e, p), ST_Centroid(e), ST_Intersection(e, p), ST_Envelope(e, true), ST_Buffer(e, 1)
FROM (SELECT ST_GeogFromWKT('POLYGON EMPTY') AS e, ST_GeogFromWKT('POINT (0 0)') AS p) t
----
0.0 | 0.0 | NULL | false | false | false | true | false | NULL | POINT EMPTY | POLYGON EMPTY | POLYGON EMPTY

-- case: an octant is an eighth of the sphere in either winding, and a lune reaches from pole to pole
SELECT ST_Area(ST_GeogFromWKT(wkt)) / (4 * pi() * 6371008 * 6371008)
FROM VALUES ('POLYGON ((0 0, 90 0, 0 90, 0 0))'), ('POLYGON ((0 0, 0 90, 90 0, 0 0))'),
  ('POLYGON ((0 90, 0 0, 0 -90, 36 0, 0 90))') t(wkt)
----
0.125
0.125
0.1

-- case: distance is between nearest points, and is 0 inside a polygon but not in its hole
SELECT round(ST_Distance(ST_GeogFromWKT(a), ST_GeogFromWKT(b)) / 111195.06627, 6)
FROM VALUES ('LINESTRING (170 0, -170 0)', 'LINESTRING (180 2, 180 50)'),
  ('LINESTRING (0 80, 180 80)', 'POINT (90 87)'), ('LINESTRING (-1 0, 1 0)', 'LINESTRING (0 -1, 0 1)'),
  ('LINESTRING (-1 0, 1 0)', 'LINESTRING (180 -1, 180 1)'), ('POINT (0 0)', 'POINT (180 0)'),
  ('POLYGON ((-9 -9, 9 -9, 9 9, -9 9, -9 -9))', 'POINT (1 1)'), ('POLYGON ((-9 -9, 9 -9, 9 9, -9 9, -9 -9))', 'POINT (180 0)'),
  ('POLYGON ((-9 -9, 9 -9, 9 9, -9 9, -9 -9), (-5 -6, 5 -6, 5 6, -5 6, -5 -6))', 'POINT (1 0)') t(a, b)
----
2.0
3.0
0.0
178.585822
180.0
0.0
167.298362
4.0

-- case: containment follows the curved edges, and a boundary alone is not contained
SELECT id, ST_Intersects(a, ST_GeogFromWKT(b)), ST_Contains(a, ST_GeogFromWKT(b))
FROM (SELECT ST_GeogFromWKT('POLYGON ((0 0, 60 0, 60 50, 0 50, 0 0), (20 20, 30 20, 30 30, 20 20))') AS a) s,
  VALUES (1, 'POINT (30 52)'), (2, 'POINT (17 0)'), (3, 'LINESTRING (0 7, 0 33)'), (4, 'LINESTRING (0 7, 5 7)'),
  (5, 'POLYGON ((0 0, 7 0, 0 7, 0 0))'), (6, 'POLYGON ((9 9, 40 9, 40 40, 9 40, 9 9))'), (7, 'LINESTRING (5 5, -160 5)'),
  (8, 'POINT (28 22)'), (9, 'MULTIPOINT (0 0, 5 5)') t(id, b)
----
1 | true | true
2 | true | false
3 | true | false
4 | true | true
5 | true | true
6 | true | false
7 | true | false
8 | false | false
9 | true | true

-- case: equality is of point sets
SELECT ST_Equals(ST_GeogFromWKT('LINESTRING (170 0, -170 0)'), ST_GeogFromWKT('LINESTRING (-170 0, 177 0, 170 0)')),
  ST_Equals(ST_GeogFromWKT('LINESTRING (0 9, 20 9)'), ST_GeogFromWKT('LINESTRING (0 9, 10 9, 20 9)')),
  ST_Equals(ST_GeogFromWKT('POLYGON ((0 0, 9 0, 0 9, 0 0))'), ST_GeogFromWKT('POLYGON ((9 0, 0 0, 0 9, 9 0))'))
----
true | false | true

-- case: intersections across the antimeridian, along an edge, and of disjoint shapes
SELECT ST_Intersection(ST_GeogFromWKT('LINESTRING (170 0, -160 0)'), ST_GeogFromWKT('LINESTRING (-175 -5, -175 5)')),
  round(ST_Length(ST_Intersection(ST_GeogFromWKT('POLYGON ((0 0, 9 0, 0 9, 0 0))'), ST_GeogFromWKT('LINESTRING (8 0, 20 0)')))),
  round(ST_Area(ST_Intersection(ST_GeogFromWKT('POLYGON ((0 0, 60 0, 0 90, 0 0))'), ST_GeogFromWKT('POLYGON ((24 0, 80 0, 0 90, 24 0))'))) / (4 * pi() * 6371008 * 6371008), 9),
  ST_Intersection(ST_GeogFromWKT('POLYGON ((0 0, 9 0, 0 9, 0 0))'), ST_GeogFromWKT('LINESTRING (170 0, -170 0)'))
----
POINT (-175 0) | 111195.0 | 0.05 | LINESTRING EMPTY

-- case: centroids on the sphere
SELECT ST_Centroid(ST_GeogFromWKT('POLYGON ((0 0, 0 90, 90 0, 0 0))')) AS c, ST_Centroid(ST_GeogFromWKT('MULTIPOINT (0 0, 180 0)')),
  round(ST_Y(ST_Centroid(ST_GeogFromWKT('POLYGON ((0 80, 120 80, -120 80, 0 80))'))), 9)
----
POINT (45 35.264389682754654) | NULL | 90.0

-- case: an envelope allows for curved edges, the antimeridian and the poles
SELECT ST_Envelope(ST_GeogFromWKT('LINESTRING (0 45, 90 45)'), false), ST_Envelope(ST_GeogFromWKT('LINESTRING (170 -9, -170 9)'), true),
  ST_Envelope(ST_GeogFromWKT('POLYGON ((0 80, 120 80, -120 80, 0 80))'), true), ST_Envelope(ST_GeogFromWKT('POINT (1 2)'), true)
----
POLYGON ((0 45, 90 45, 90 54.735610317245346, 0 54.735610317245346, 0 45)) | MULTIPOLYGON (((170 -9, 180 -9, 180 9, 170 9, 170 -9)), ((-180 -9, -170 -9, -170 9, -180 9, -180 -9))) | POLYGON ((-180 80, 180 80, 180 90, -180 90, -180 80)) | POINT (1 2)

-- case: equal points are not merged into a line of one vertex, and a buffer takes a style
SELECT ST_MakeLine(p, p), round(ST_Area(ST_Buffer(p, 1000, 'endcap=square')) / 1e6, 1)
FROM (SELECT ST_GeogFromWKT('POINT (179.999 40)') AS p) t
----
LINESTRING (179.999 40, 179.999 40) | 4.0

-- case: swapped coordinates are an error
SELECT ST_Length(ST_GeogFromWKT('LINESTRING (37 -122, 38 -121)'))
----
error: ST_GeogFromWKT: a latitude is beyond 90 degrees: -122

-- case: an edge between antipodes has no one course
SELECT ST_Length(ST_GeogFromWKT('LINESTRING (0 0, 180 0)'))
----
error: joins opposite points of the globe

-- case: an overlay beyond a hemisphere is refused
SELECT ST_Intersection(ST_GeogFromWKT('LINESTRING (0 0, 120 0, -120 0)'), ST_GeogFromWKT('POINT (5 0)'))
----
error: only within one hemisphere

-- case: a geography and a geometry do not mix
SELECT ST_Distance(ST_GeogFromWKT('POINT (0 0)'), ST_Point(0, 0))
----
error: ST_Distance cannot take (geography, geometry)

-- case: a join on geographies is on the globe, and in metres
WITH a AS (SELECT id, ST_GeogFromWKT(w) AS g FROM VALUES (1, 'LINESTRING (170 0, -170 0)'), (2, 'POINT EMPTY'), (3, NULL) t(id, w)),
  b AS (SELECT id, ST_GeogFromWKT(w) AS g FROM VALUES (7, 'POINT (180 1)'), (8, 'POINT (0 0)'), (9, 'POINT (180 2)') t(id, w))
SELECT a.id, b.id FROM a LEFT JOIN b ON ST_DWithin(a.g, b.g, 120000)
----
1 | 7
2 | NULL
3 | NULL
