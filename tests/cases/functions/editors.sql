-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL: editors, part 1
SELECT
  ST_FlipCoordinates(NULL),
  ST_ShiftLongitude(NULL),
  ST_Force2D(NULL),
  ST_Force3D(NULL),
  ST_Force3DM(NULL),
  ST_Force4D(NULL),
  ST_Reverse(NULL),
  ST_ForcePolygonCW(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL: editors, part 2
SELECT
  ST_ForcePolygonCCW(NULL),
  ST_RemoveRepeatedPoints(NULL),
  ST_RemovePoint(NULL),
  ST_Multi(NULL),
  ST_ForceCollection(NULL),
  ST_CollectionExtract(NULL),
  ST_MakePolygon(NULL),
  ST_LineFromMultiPoint(NULL),
  ST_LineMerge(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL: editors, part 3
SELECT
  ST_LineSegments(NULL),
  ST_Normalize(NULL),
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL),
  ST_SetPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL, ST_Point(1, 2)),
  ST_Project(NULL, 1, 1),
  ST_Segmentize(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL),
  ST_Polygon(NULL, 4326),
  ST_MakeLine(ST_Point(1, 2), NULL),
  ST_SetSRID(NULL, 4326);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: maps of vertices leave empty geometries empty
SELECT
  ST_FlipCoordinates(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_ShiftLongitude(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Force2D(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Force3D(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Force3DM(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Force4D(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Reverse(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_ForcePolygonCW(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_ForcePolygonCCW(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_Normalize(ST_GeomFromWKT('POLYGON EMPTY'));
----
POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY | POLYGON EMPTY

-- case: editing an empty line
SELECT
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_GeomFromWKT('POINT EMPTY')),
  ST_RemovePoint(ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_SetPoint(ST_GeomFromWKT('LINESTRING EMPTY'), 0, ST_Point(1, 2)),
  ST_Project(ST_GeomFromWKT('POINT EMPTY'), 1, 1),
  ST_Segmentize(ST_GeomFromWKT('LINESTRING EMPTY'), 1),
  ST_MakeLine(ST_GeomFromWKT('LINESTRING EMPTY'), ST_GeomFromWKT('POINT EMPTY')),
  ST_AsEWKT(ST_SetSRID(ST_GeomFromWKT('POINT EMPTY'), 4326)),
  size(ST_LineSegments(ST_GeomFromWKT('LINESTRING EMPTY')));
----
NULL | NULL | NULL | POINT EMPTY | LINESTRING EMPTY | LINESTRING EMPTY | SRID=4326;POINT EMPTY | 1

-- case: regrouping empty geometries
SELECT
  ST_IsEmpty(ST_Multi(ST_GeomFromWKT('LINESTRING EMPTY'))),
  ST_IsEmpty(ST_ForceCollection(ST_GeomFromWKT('POINT EMPTY'))),
  ST_CollectionExtract(ST_GeomFromWKT('POLYGON EMPTY')),
  ST_MakePolygon(ST_GeomFromWKT('LINESTRING EMPTY')),
  ST_Polygon(ST_GeomFromWKT('LINESTRING EMPTY'), 4326),
  ST_LineFromMultiPoint(ST_GeomFromWKT('MULTIPOINT EMPTY')),
  ST_LineMerge(ST_GeomFromWKT('MULTILINESTRING EMPTY')),
  ST_Collect(ST_GeomFromWKT('POINT EMPTY'), NULL, ST_Point(1, 2));
----
true | true | MULTIPOLYGON EMPTY | NULL | NULL | LINESTRING EMPTY | GEOMETRYCOLLECTION EMPTY | MULTIPOINT (EMPTY, (1 2))

-- case: indexes of vertices
SELECT
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(1, 2)),
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(1, 2), 3),
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(1, 2), 4),
  ST_AddPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), ST_Point(1, 2), -2),
  ST_AddPoint(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(1, 2)),
  ST_RemovePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)')),
  ST_RemovePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 3),
  ST_SetPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), -3, ST_Point(1, 2)),
  ST_SetPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), -4, ST_Point(1, 2)),
  ST_SetPoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 3, ST_Point(1, 2));
----
LINESTRING (0 0, 4 0, 4 4, 1 2) | LINESTRING (0 0, 4 0, 4 4, 1 2) | NULL | NULL | NULL | LINESTRING (0 0, 4 0) | NULL | LINESTRING (1 2, 4 0, 4 4) | NULL | NULL

-- case: an index below -1 cannot be removed
SELECT ST_RemovePoint(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), -2);
----
error: the index must be at least 0

-- case: dimensions
SELECT
  ST_Force3D(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 9),
  ST_Force3DZ(ST_GeomFromWKT('POINT M (1 2 3)')),
  ST_Force3DM(ST_GeomFromWKT('POINT Z (1 2 3)'), 9),
  ST_Force3DM(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 9),
  ST_Force4D(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)')),
  ST_FlipCoordinates(ST_GeomFromWKT('POINT ZM (1 2 3 4)')),
  ST_Project(ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 2, 0),
  ST_Project(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 2, 0, true);
----
POINT Z(1 2 3) | POINT Z(1 2 0) | POINT M(1 2 9) | POINT ZM(1 2 3 4) | LINESTRING ZM(0 0 0 0, 4 0 0 0, 4 4 0 0) | POINT ZM(2 1 3 4) | POINT ZM(1 4 3 4) | POINT EMPTY

-- case: Z and M survive editing
SELECT
  ST_Segmentize(ST_GeomFromWKT('LINESTRING ZM (0 0 0 10, 4 0 2 20)'), 2),
  element_at(ST_LineSegments(ST_GeomFromWKT('LINESTRING M (0 0 1, 4 0 2, 5 5 3)')), 2),
  ST_LineMerge(ST_GeomFromWKT('MULTILINESTRING ZM ((0 0 1 2, 1 1 3 4), (1 1 3 4, 2 0 5 6))')),
  ST_Normalize(ST_GeomFromWKT('MULTIPOINT M (5 5 1, 1 1 2)')),
  ST_Normalize(ST_GeomFromWKT('POLYGON M ((1 0 1, 0 1 2, 0 0 3, 1 0 1))')),
  ST_MakePolygon(ST_GeomFromWKT('LINESTRING M (0 0 1, 1 0 2, 0 1 3, 0 0 1)'), NULL),
  ST_CollectionExtract(ST_GeomFromWKT('POINT M (1 2 3)'), NULL);
----
LINESTRING ZM(0 0 0 10, 2 0 1 15, 4 0 2 20) | LINESTRING M(4 0 2, 5 5 3) | LINESTRING ZM(0 0 1 2, 1 1 3 4, 2 0 5 6) | MULTIPOINT M((1 1 2), (5 5 1)) | POLYGON M((0 0 3, 0 1 2, 1 0 1, 0 0 3)) | POLYGON M((0 0 1, 1 0 2, 0 1 3, 0 0 1)) | MULTIPOINT M((1 2 3))

-- case: members and holes
SELECT
  ST_MakePolygon(ST_GeomFromWKT('LINESTRING (0 0, 9 0, 0 9, 0 0)'), array(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), NULL, ST_GeomFromWKT('LINESTRING (1 1, 1 2, 2 1, 1 1)'))),
  ST_MakePolygon(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)')),
  ST_CollectionExtract(ST_Point(1, 2), 3),
  ST_CollectionExtract(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 1), MULTIPOLYGON (((0 0, 9 0, 0 9, 0 0), (1 1, 1 2, 2 1, 1 1))))')),
  ST_AsEWKT(ST_ForceCollection(ST_SetSRID(ST_Point(1, 2), 4326))),
  ST_LineMerge(ST_MakeEnvelope(0, 0, 2, 2)),
  ST_LineFromMultiPoint(ST_Point(1, 2)),
  size(ST_LineSegments(ST_MakeEnvelope(0, 0, 2, 2))),
  ST_Normalize(ST_GeomFromWKT('LINESTRING (5 5, 9 0, 0 0, 5 5)')),
  ST_Normalize(ST_GeomFromWKT('POLYGON ((0 0, 9 0, 0 9, 0 0), (3 1, 3 2, 4 1, 3 1), (1 1, 1 2, 2 1, 1 1))'));
----
POLYGON ((0 0, 9 0, 0 9, 0 0), (1 1, 1 2, 2 1, 1 1)) | NULL | MULTIPOLYGON EMPTY | MULTIPOLYGON (((0 0, 9 0, 0 9, 0 0), (1 1, 1 2, 2 1, 1 1))) | SRID=4326;GEOMETRYCOLLECTION (POINT (1 2)) | GEOMETRYCOLLECTION EMPTY | NULL | 0 | LINESTRING (5 5, 0 0, 9 0, 5 5) | POLYGON ((0 0, 0 9, 9 0, 0 0), (1 1, 2 1, 1 2, 1 1), (3 1, 4 1, 3 2, 3 1))

-- case: repeated points
SELECT
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('LINESTRING (1 1, 1 1, 1 1)')),
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))'), 9),
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('MULTIPOINT (5 5, 1 1, 5 5, 2 2, 1 1)')),
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('MULTIPOINT (5 0, 1 1, 1.2 9, 1.5 1)'), 1),
  ST_RemoveRepeatedPoints(ST_GeomFromWKT('GEOMETRYCOLLECTION (MULTIPOINT (1 1, 1 1), LINESTRING (0 0, 0 0, 1 1))'));
----
LINESTRING (1 1, 1 1) | POLYGON ((0 0, 1 1, 0 1, 0 0)) | MULTIPOINT ((5 5), (1 1), (2 2)) | MULTIPOINT ((1 1), (1.2 9), (5 0)) | GEOMETRYCOLLECTION (MULTIPOINT ((1 1)), LINESTRING (0 0, 1 1))

-- case: there are three types to extract
SELECT ST_CollectionExtract(ST_Point(1, 2), 4);
----
error: the type must be 1 for points

-- case: a segment cannot be cut into pieces of no length
SELECT ST_Segmentize(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 0);
----
error: must be above 0

-- case: a tiny segment length is refused before any memory is taken
SELECT ST_Segmentize(ST_GeomFromWKT('LINESTRING (0 0, 4 0, 4 4)'), 1e-12);
----
error: Use a greater length
