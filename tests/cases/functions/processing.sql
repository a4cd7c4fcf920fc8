-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL for hulls, buffers and centres
SELECT ST_ConvexHull(NULL), ST_ConcaveHull(NULL, 1), ST_OrientedEnvelope(NULL), ST_Centroid(NULL), ST_Buffer(NULL, 1),
  ST_OffsetCurve(NULL, 1), ST_BestSRID(NULL), ST_PointOnSurface(NULL), ST_GeometricMedian(NULL), ST_LabelPoint(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL for circles and simplification
SELECT ST_MinimumBoundingRadius(NULL), ST_MinimumBoundingCircle(NULL), ST_MaximumInscribedCircle(NULL), ST_Simplify(NULL, 1),
  ST_SimplifyPreserveTopology(NULL, 1), ST_SimplifyVW(NULL, 1), ST_SimplifyPolygonHull(NULL, 1), ST_ReducePrecision(NULL, 1),
  ST_Snap(ST_Point(0, 0), NULL, 1);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL for faces and skeletons
SELECT ST_GeneratePoints(NULL, 1), ST_BuildArea(NULL), ST_Polygonize(NULL), ST_DelaunayTriangles(NULL),
  ST_TriangulatePolygon(NULL), ST_VoronoiPolygons(NULL), ST_StraightSkeleton(NULL), ST_ApproximateMedialAxis(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: empty hulls, buffers and centres
WITH t AS (SELECT ST_GeomFromWKT('MULTIPOINT EMPTY') AS e)
SELECT ST_ConvexHull(e), ST_ConcaveHull(e, 0.5), ST_OrientedEnvelope(e), ST_Centroid(e), ST_Buffer(e, 1), ST_Buffer(e, 1, true),
  ST_OffsetCurve(e, 1), ST_BestSRID(e), ST_PointOnSurface(e), ST_GeometricMedian(e) FROM t;
----
GEOMETRYCOLLECTION EMPTY | POLYGON EMPTY | POLYGON EMPTY | POINT EMPTY | POLYGON EMPTY | POLYGON EMPTY | LINESTRING EMPTY | 3395 | POINT EMPTY | POINT EMPTY

-- case: empty circles and simplification
WITH t AS (SELECT ST_GeomFromWKT('POLYGON EMPTY') AS e)
SELECT ST_MinimumBoundingRadius(e).center, ST_MinimumBoundingCircle(e), ST_MaximumInscribedCircle(e).radius, ST_Simplify(e, 1),
  ST_SimplifyPreserveTopology(e, 1), ST_SimplifyVW(e, 1), ST_SimplifyPolygonHull(e, 0.5), ST_ReducePrecision(e, 1),
  ST_Snap(e, ST_Point(0, 0), 1) FROM t;
----
POINT EMPTY | POLYGON EMPTY | 0.0 | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY

-- case: empty faces and skeletons
WITH t AS (SELECT ST_GeomFromWKT('POLYGON EMPTY') AS e)
SELECT ST_GeneratePoints(e, 1), ST_BuildArea(e), ST_Polygonize(e), ST_DelaunayTriangles(e), ST_TriangulatePolygon(e),
  ST_VoronoiPolygons(e), ST_StraightSkeleton(e), ST_ApproximateMedialAxis(e) FROM t;
----
MULTIPOINT EMPTY | POLYGON EMPTY | GEOMETRYCOLLECTION EMPTY | GEOMETRYCOLLECTION EMPTY | GEOMETRYCOLLECTION EMPTY | GEOMETRYCOLLECTION EMPTY | NULL | NULL

-- case: an empty polygon has no place for a label
SELECT ST_LabelPoint(ST_GeomFromWKT('POLYGON EMPTY'));
----
error: has no area

-- case: the best projection at the poles, on the date line and for wide shapes
SELECT ST_BestSRID(ST_Point(0, 70)), ST_BestSRID(ST_Point(0, -70)), ST_BestSRID(ST_Point(180, 1)), ST_BestSRID(ST_Point(-180, -1)),
  ST_BestSRID(ST_GeomFromWKT('LINESTRING (179 1, -178 1)')), ST_BestSRID(ST_MakeEnvelope(0, 0, 7, 1)),
  ST_BestSRID(ST_MakeEnvelope(-180, 0, 180, 1));
----
3574 | 3409 | 32660 | 32760 | 32601 | 3395 | 3395

-- case: a buffer in metres is cut at the date line, and can hold a pole
WITH t AS (SELECT ST_Buffer(ST_Point(179.999, 10), 1000, true) AS seam, ST_Buffer(ST_Point(30, 89.9), 50000, true) AS cap,
  ST_Buffer(ST_GeomFromWKT('LINESTRING (-100 0, 179.999 0)'), 1000, true) AS wide)
SELECT ST_Contains(seam, ST_Point(-179.999, 10)), ST_Contains(seam, ST_Point(179.999, 10)), ST_Intersects(seam, ST_Point(0, 10)),
  ST_Contains(cap, ST_Point(-150, 89.9)), ST_Contains(cap, ST_Point(-150, 89.5)), ST_Contains(cap, ST_Point(30, 89.5)),
  ST_Contains(wide, ST_Point(0, 0)), ST_Contains(wide, ST_Point(-179.999, 0)), ST_Contains(wide, ST_Point(-150, 0)) FROM t;
----
true | true | false | true | false | true | true | true | false

-- case: simplifying and snapping keep M
WITH t AS (SELECT ST_GeomFromWKT('LINESTRING M (0 0 1, 2 0.1 2, 4 0 3)') AS g)
SELECT ST_AsText(ST_Simplify(g, 1)), ST_AsText(ST_SimplifyPreserveTopology(g, 1)), ST_AsText(ST_SimplifyVW(g, 1)),
  ST_AsText(ST_ReducePrecision(g, 0)), ST_AsText(ST_Snap(g, ST_Point(4.5, 0), 1)) FROM t;
----
LINESTRING M(0 0 1, 4 0 3) | LINESTRING M(0 0 1, 4 0 3) | LINESTRING M(0 0 1, 4 0 3) | LINESTRING M(0 0 1, 2 0 2, 4 0 3) | LINESTRING M(0 0 1, 2 0.1 2, 4.5 0 3)

-- case: collapsed rings vanish, and lines that enclose nothing give no faces
WITH t AS (SELECT ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 2 1, 1 2, 1 1))') AS g)
SELECT ST_Area(ST_SimplifyVW(g, 1)), ST_SimplifyVW(g, 99), ST_Simplify(g, 99), ST_ReducePrecision(g, -2),
  ST_BuildArea(ST_GeomFromWKT('LINESTRING (0 0, 1 1)')), ST_Polygonize(ST_GeomFromWKT('LINESTRING (0 0, 1 1, 1 0, 0 0)')) FROM t;
----
81.0 | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | NULL | GEOMETRYCOLLECTION EMPTY

-- case: circles, frames and labels
WITH t AS (SELECT ST_GeomFromWKT('MULTIPOINT (0 0, 6 0, 0 8, 6 8)', 3857) AS g,
  ST_GeomFromWKT('POLYGON ((0 0, 0 8, 2 8, 2 2, 8 2, 8 0, 0 0))') AS bend)
SELECT ST_AsEWKT(ST_MinimumBoundingRadius(g).center), ST_MinimumBoundingCircle(ST_Point(1, 2)), ST_MaximumInscribedCircle(g).center,
  ST_MaximumInscribedCircle(g, 0.1).radius, ST_Area(ST_VoronoiPolygons(g, 0, ST_MakeEnvelope(0, 0, 7, 9))),
  ST_Area(ST_VoronoiPolygons(g, 0, NULL)), ST_LabelPoint(bend, 2), ST_ApproximateMedialAxis(ST_MakeEnvelope(0, 0, 2, 2)) FROM t;
----
SRID=3857;POINT (3 4) | POINT (1 2) | POINT (3 4) | 5.0 | 63.0 | 528.0 | POINT (0 4) | MULTILINESTRING EMPTY

-- case: a median can be one of the points, and counts Z
SELECT ST_GeometricMedian(ST_GeomFromWKT('MULTIPOINT (0 0, 0 0, 3 0, -1 0, -2 0)')),
  ST_AsText(ST_GeometricMedian(ST_GeomFromWKT('MULTIPOINT Z (0 0 0, 2 2 4)'))),
  round(ST_X(ST_GeometricMedian(ST_GeomFromWKT('MULTIPOINT (0 0, 1 0, 9 0)'))), 3);
----
POINT (0 0) | POINT Z(1 1 2) | 1.0

-- case: a median that must converge
SELECT ST_GeometricMedian(ST_GeomFromWKT('MULTIPOINT (0 0, 1 0, 9 5)'), 1e-12, 2, true);
----
error: Raise maxIter

-- case: a seed gives the published first doubles of java.util.Random(42)
SELECT ST_GeneratePoints(ST_MakeEnvelope(0, 0, 1, 1), 1, 42);
----
MULTIPOINT ((0.7275636800328681 0.6832234717598454))

-- case: a negative tolerance
SELECT ST_Simplify(ST_Point(0, 0), -1);
----
error: must be 0 or more

-- case: a line has no skeleton
SELECT ST_StraightSkeleton(ST_GeomFromWKT('LINESTRING (0 0, 1 1)'));
----
error: takes a polygon or a multipolygon

-- case: a buffer cannot have endless segments
SELECT ST_Buffer(ST_Point(0, 0), 1, false, 'quad_segs=1000000000');
----
error: Ask for fewer

-- case: sites within the tolerance share a Voronoi cell, also in a vertical line
SELECT ST_NPoints(g), ST_Area(g) FROM (SELECT ST_VoronoiPolygons(ST_GeomFromWKT('MULTIPOINT (3 0, 3 0.1, 3 2)'), 0.4) AS g);
----
10 | 24.0

-- case: a hull keeps its fraction of the vertices, counting the one that closes the ring
SELECT ST_SimplifyPolygonHull(g, 0.5, false), ST_NPoints(ST_SimplifyPolygonHull(g, 0.7, false))
FROM (SELECT ST_GeomFromWKT('POLYGON ((0 0, 8 0, 12 4, 9 9, 2 7, -1 2, 0 0))') AS g);
----
POLYGON ((0 0, 12 4, 2 7, 0 0)) | 5

-- case: an empty member of a higher dimension does not hide the surface
SELECT ST_PointOnSurface(ST_GeomFromWKT('GEOMETRYCOLLECTION (LINESTRING (0 0, 1 1, 4 0), MULTIPOLYGON EMPTY)'));
----
POINT (1 1)
