-- case: distances and lengths neither overflow nor vanish
SELECT ST_Distance(ST_Point(0, 0), ST_Point(3e200, 4e200)) / 1e200, ST_Distance(ST_Point(0, 0), ST_Point(3e-200, 4e-200)) * 1e200,
  ST_Distance(ST_Point(0, 3), ST_GeomFromWKT('LINESTRING (-1e300 0, 1e300 0)')), ST_DWithin(ST_Point(0, 0), ST_Point(1e-200, 0), 0),
  ST_Length(ST_GeomFromWKT('LINESTRING (0 0, 3e200 4e200)')) / 1e200, ST_MaxDistance(ST_Point(0, 0), ST_Point(3e-200, 4e-200)) * 1e200,
  ST_HausdorffDistance(ST_Point(0, 0), ST_Point(3e200, 4e200)) / 1e200;
----
5.0 | 5.0 | 3.0 | false | 5.0 | 5.0 | 5.0

-- case: a tiny point beside a huge line is not on it
SELECT ST_Intersects(ST_GeomFromWKT('LINESTRING (-1e300 -1e300, 1e300 1e300)'), ST_Point(1e-300, y)) FROM VALUES (1e-300), (2e-300) t(y) ORDER BY y;
----
true
false

-- case: an envelope may be infinite
SELECT ST_Contains(half, ST_Point(5, 5)), ST_Contains(half, ST_MakeEnvelope(0, 0, 1, 1)), ST_Touches(half, ST_MakeEnvelope(0, -1, 1, 0)), ST_Distance(half, ST_Point(7, -2))
FROM (SELECT ST_GeomFromWKT('POLYGON ((-Inf 0, Inf 0, Inf Inf, -Inf Inf, -Inf 0))') AS half);
----
true | true | true | 2.0

-- case: a point with a NaN is nowhere
SELECT ST_Intersects(p, p), ST_Distance(p, ST_Point(0, 5)), ST_DWithin(p, ST_Point(0, 5), double('Infinity')), ST_FrechetDistance(p, ST_Point(0, 5))
FROM (SELECT ST_Point(double('NaN'), 5) AS p);
----
false | NULL | false | NULL

-- case: a huge longitude is taken modulo 360
SELECT round(ST_DistanceSphere(ST_Point(360 * power(2, 80), 0), ST_Point(1, 0)));
----
111195.0

-- case: GEOS crashed on an empty polygon in a collection
SELECT ST_Relate(g, ST_Point(1, 0)), ST_Touches(g, ST_GeomFromWKT('LINESTRING (1 0, 1 -1)')), ST_Intersection(g, ST_GeomFromWKT('LINESTRING (1 0, 1 -1)'))
FROM (SELECT ST_GeomFromWKT('GEOMETRYCOLLECTION (MULTIPOLYGON (EMPTY, ((0 0, 1 0, 1 1, 0 0))), POLYGON ((1 0, 2 0, 1 1, 1 0)))') AS g);
----
FF20F1FF2 | true | POINT (1 0)

-- case: GEOS crashed snapping an empty point
SELECT ST_Snap(ST_GeomFromWKT(wkt), ST_Point(0, 0.5), 1) FROM VALUES ('POINT EMPTY'), ('MULTIPOINT (EMPTY, (0 0))') t(wkt);
----
POINT EMPTY
POINT (0 0.5)

-- case: a ring that has collapsed keeps its vertices, and a hull passes over NaN
SELECT ST_Normalize(ST_GeomFromWKT('POLYGON ((0 1, 0 1, 0 1))')), ST_ConvexHull(ST_GeomFromWKT('LINESTRING (NaN -5, 0 0, 0 1, 1 0)'));
----
POLYGON ((0 1, 0 1, 0 1)) | POLYGON ((0 0, 0 1, 1 0, 0 0))

-- case: GEOS gave uninitialised memory here
SELECT ST_OrientedEnvelope(ST_GeomFromWKT('MULTIPOINT (0 0, 1e300 0, 0 1e300)'));
----
error: beyond 1e150

-- case: an empty ring, on which GEOS crashed, is dropped
SELECT g, ST_Touches(g, ST_GeomFromWKT('LINESTRING (0 0, 1 0)')), ST_NumInteriorRings(ST_GeomFromGeoJSON('{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,0]],[]]}'))
FROM (SELECT ST_GeomFromWKT('POLYGON ((0 0, 2 0, 2 2, 0 0), EMPTY)') AS g);
----
POLYGON ((0 0, 2 0, 2 2, 0 0)) | true | 0

-- case: GEOS never returned from this
SELECT ST_SimplifyPreserveTopology(ST_GeomFromWKT('MULTILINESTRING ((1 1, 0 1), (1 1, 1.7976931348623157e308 0, 1 0, 0 0, 0 1))'), 1);
----
error: beyond 1e150

-- case: repairing a collapsed member leaves an empty one, which GEOS must not see
SELECT ST_Covers(ST_GeomFromWKT('GEOMETRYCOLLECTION (GEOMETRYCOLLECTION (GEOMETRYCOLLECTION (POINT (1 0), POLYGON ((1 0, 1 0, 1 0))), GEOMETRYCOLLECTION (POINT (1 0), POLYGON ((0 0, 0 0, 1 1, 0 0, 1 0, 0 1, 0 0))), LINESTRING (1 1, 1 1, 0 0, 1 1, 1 0)), POLYGON ((0 1, 0 0, 1 1, 0 1), (0 1, 0 1, 0 0, 0 1)))'), ST_GeomFromWKT('LINESTRING (0 0, 0 0, 0 0)'));
----
true

-- case: an empty argument adds no dimension to an overlay
SELECT ST_Union(ST_GeomFromWKT('LINESTRING Z (0 0 NaN, 1 0 3)'), ST_GeomFromWKT('LINESTRING M EMPTY'));
----
LINESTRING Z(0 0 3, 1 0 3)

-- case: GEOS crashed building an area from this
SELECT ST_BuildArea(ST_GeomFromWKT('MULTILINESTRING ((0 1e155, 0 0, 0 -Inf, 0 0), (1e155 0, 0 0), (NaN 0, 0 1e308, 0 0))'));
----
error: not finite

-- case: a huge vertex that has a NaN does not hide the others
SELECT ST_MaxDistance(ST_Point(4, 3), ST_GeomFromWKT('LINESTRING (4 0, 1e308 NaN)'));
----
3.0

-- case: GEOS gave uninitialised memory for a point on this
SELECT ST_PointOnSurface(ST_GeomFromWKT('POLYGON ((0 0, 4 0, 8 NaN, 0 4, 0 0))'));
----
error: not finite

-- case: GEOS overflowed its stack on the least differences between doubles
SELECT ST_SimplifyPreserveTopology(ST_GeomFromWKT('LINESTRING (0 1e-323, 0 0, 0 0, 0 0)'), 0);
----
error: nearer to 0 than 1e-300

-- case: GEOS never returned from thinning this
SELECT ST_StraightSkeleton(ST_GeomFromWKT('POLYGON ((0 0, 4e307 -1e-170, 1.7976931348623157e308 4e307, 0 0))'), 2);
----
error: beyond 1e150

-- case: GEOS crashed snapping an empty member, and a polygon that repair had emptied
SELECT ST_Intersection(ST_GeogFromWKT('POINT (0 1)'), ST_GeogFromWKT('MULTILINESTRING ((0 0, 0 2), EMPTY)')),
  ST_Intersection(ST_GeogFromWKT('POINT (0 0)'), ST_GeogFromWKT('POLYGON ((0 0, 1 0, 0 1, 0 0), (0 0, 1 0, 0 1, 0 0))'));
----
POINT (0 1) | POINT EMPTY

-- case: GEOS crashed offsetting this
SELECT ST_OffsetCurve(ST_GeomFromWKT('MULTILINESTRING ((NaN 2, 2 NaN, 3 Infinity), (1 0, 1 4, 1 3, 3 3))'), -1);
----
error: not finite

-- case: GEOS read beyond a collapsed ring when it triangulated, and never finished a ring that overlaps itself
SELECT ST_Area(ST_TriangulatePolygon(ST_GeomFromWKT('MULTIPOLYGON (((0 0, 4 0, 0 4, 0 0), (1 1, 1 1, 1 1)), ((5 0, 6 0, 5 0), (5 1, 5 1, 5 1)))'))),
  round(ST_Area(ST_TriangulatePolygon(g)) - ST_Area(ST_MakeValid(g)), 9)
FROM (SELECT ST_GeomFromWKT('POLYGON ((5 0, 8 3, 2 0, 6 0, 6 1, 1 0, 5 0, 5 0))') AS g);
----
8.0 | 0.0
