-- Answers were computed with pyproj, or model-labelled from Sedona's rules.

-- case: NULL gives NULL: measures, part 1
SELECT
  ST_Area(NULL),
  ST_AreaSpheroid(NULL),
  ST_Length(NULL),
  ST_LengthSpheroid(NULL),
  ST_Perimeter(NULL),
  ST_Degrees(NULL),
  ST_MinimumClearance(NULL),
  ST_MinimumClearanceLine(NULL),
  ST_Distance(ST_Point(1, 2), NULL),
  ST_3DDistance(ST_Point(1, 2), NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL: measures, part 2
SELECT
  ST_DistanceSphere(ST_Point(1, 2), NULL),
  ST_DistanceSpheroid(ST_Point(1, 2), NULL),
  ST_HausdorffDistance(ST_Point(1, 2), NULL),
  ST_FrechetDistance(ST_Point(1, 2), NULL),
  ST_MaxDistance(ST_Point(1, 2), NULL),
  ST_LongestLine(ST_Point(1, 2), NULL),
  ST_ShortestLine(ST_Point(1, 2), NULL),
  ST_ClosestPoint(ST_Point(1, 2), NULL),
  ST_Azimuth(ST_Point(1, 2), NULL),
  ST_Angle(ST_Point(1, 2), NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty geometry has no size
SELECT
  ST_Area(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_AreaSpheroid(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Length(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_LengthSpheroid(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Perimeter(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Perimeter(ST_GeomFromWKT('POLYGON EMPTY'), true),
  ST_Degrees(ST_Length(ST_GeomFromWKT('LINESTRING EMPTY'))),
  ST_MinimumClearance(ST_GeomFromWKT('POLYGON EMPTY')) > 1e308,
  ST_MinimumClearanceLine(ST_GeomFromWKT('POLYGON EMPTY'));
----
0.0 | 0.0 | 0.0 | 0.0 | 0.0 | 0.0 | 0.0 | true | LINESTRING EMPTY

-- case: there is no distance to an empty geometry
SELECT
  ST_Distance(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_3DDistance(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_DistanceSphere(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_DistanceSpheroid(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_HausdorffDistance(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_FrechetDistance(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_MaxDistance(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_LongestLine(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_ShortestLine(ST_Point(1, 2), ST_GeomFromWKT('LINESTRING EMPTY'));
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty geometry has no closest point
SELECT ST_ClosestPoint(ST_GeomFromWKT('LINESTRING EMPTY'), ST_Point(1, 2));
----
error: has no closest point

-- case: an empty point has no direction
SELECT ST_Azimuth(ST_GeomFromWKT('POINT EMPTY'), ST_Point(1, 2));
----
error: a geometry is empty

-- case: an empty line has no angle
SELECT ST_Angle(ST_GeomFromWKT('LINESTRING EMPTY'), ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'));
----
error: must be LineStrings that are not empty

-- case: distances in space reach faces, holes and skew edges
SELECT
  ST_3DDistance(ST_GeomFromWKT('POLYGON Z ((0 0 0, 9 0 0, 9 9 0, 0 9 0, 0 0 0), (1 1 0, 7 1 0, 7 7 0, 1 7 0, 1 1 0))'), ST_GeomFromWKT('POINT Z (8 8 2)')),
  ST_3DDistance(ST_GeomFromWKT('POINT Z (4 4 4)'), ST_GeomFromWKT('POLYGON Z ((0 0 0, 9 0 0, 9 9 0, 0 9 0, 0 0 0), (1 1 0, 7 1 0, 7 7 0, 1 7 0, 1 1 0))')),
  ST_3DDistance(ST_GeomFromWKT('POLYGON Z ((0 0 0, 9 0 0, 9 9 0, 0 9 0, 0 0 0), (1 1 0, 7 1 0, 7 7 0, 1 7 0, 1 1 0))'), ST_GeomFromWKT('LINESTRING Z (8 8 -1, 8 8 1)')),
  ST_3DDistance(ST_GeomFromWKT('POLYGON Z ((0 0 0, 9 0 0, 9 9 0, 0 9 0, 0 0 0), (1 1 0, 7 1 0, 7 7 0, 1 7 0, 1 1 0))'), ST_GeomFromWKT('LINESTRING Z (4 4 -1, 4 4 1)')),
  ST_3DDistance(ST_GeomFromWKT('POLYGON Z ((0 0 0, 0 9 0, 0 0 9, 0 0 0))'), ST_GeomFromWKT('POINT Z (2 1 1)')),
  ST_3DDistance(ST_GeomFromWKT('LINESTRING Z (-1 0 0, 1 0 0)'), ST_GeomFromWKT('LINESTRING Z (0 -1 3, 0 1 3)')),
  ST_3DDistance(ST_Point(0, 0), ST_GeomFromWKT('POINT Z (3 4 9)'));
----
2.0 | 5.0 | 0.0 | 3.0 | 2.0 | 3.0 | 5.0

-- case: ties, holes and directions
SELECT
  ST_LongestLine(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2)),
  ST_Perimeter(ST_GeomFromWKT('POLYGON Z ((0 0 0, 9 0 0, 9 9 0, 0 9 0, 0 0 0), (1 1 0, 7 1 0, 7 7 0, 1 7 0, 1 1 0))'), false),
  ST_Perimeter2D(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)')),
  ST_Azimuth(ST_Point(1, 2), ST_Point(1, 2)),
  ST_Angle(ST_Point(1, 2), ST_Point(1, 2), ST_Point(0, 0)),
  ST_Angle(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'));
----
LINESTRING (1 1, 0 0) | 60.0 | 0.0 | NULL | NULL | 0.0

-- case: a strict perimeter in metres needs SRID 4326
SELECT ST_Perimeter(ST_MakeEnvelope(0, 0, 2, 2), true, false);
----
error: the SRID is not 4326

-- case: spheroid length takes the short way over the antimeridian, does not bridge parts, and is zero for polygons
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('route', 'LINESTRING (-155.1 19.7, -157.9 21.3, -159.4 22)'), ('dateline', 'LINESTRING (179 -17, -179 -17)'), ('parts', 'MULTILINESTRING ((120 0, 121 0), (130 0, 130 1))'), ('polygon', 'POLYGON ((120 0, 121 0, 121 1, 120 1, 120 0))')) AS t(id, wkt))
SELECT id, ST_LengthSpheroid(g) FROM s;
----
route | 515117.2062513159
dateline | 212970.7371563292
parts | 221893.87935107236
polygon | 0.0
