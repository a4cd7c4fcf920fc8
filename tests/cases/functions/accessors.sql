-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL (1)
SELECT ST_X(NULL),
  ST_Y(NULL),
  ST_Z(NULL),
  ST_M(NULL),
  ST_NPoints(NULL),
  ST_IsEmpty(NULL),
  ST_SRID(NULL),
  GeometryType(NULL),
  ST_GeometryType(NULL),
  ST_HasZ(NULL),
  ST_HasM(NULL),
  ST_Zmflag(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (2)
SELECT ST_NDims(NULL),
  ST_CoordDim(NULL),
  ST_Dimension(NULL),
  ST_IsCollection(NULL),
  ST_IsClosed(NULL),
  ST_CrossesDateLine(NULL),
  ST_IsPolygonCW(NULL),
  ST_IsPolygonCCW(NULL),
  ST_IsLineStringCCW(NULL),
  ST_IsRing(NULL),
  ST_IsSimple(NULL),
  ST_StartPoint(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (3)
SELECT ST_EndPoint(NULL),
  ST_ExteriorRing(NULL),
  ST_NumGeometries(NULL),
  ST_NumInteriorRings(NULL),
  ST_NumInteriorRing(NULL),
  ST_Points(NULL),
  ST_Dump(NULL),
  ST_DumpPoints(NULL),
  ST_Boundary(NULL),
  ST_NumPoints(NULL),
  ST_NRings(NULL),
  ST_PointN(NULL, 1);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (4)
SELECT ST_GeometryN(NULL, 0),
  ST_InteriorRingN(NULL, 0),
  ST_GeometryN(ST_Point(1, 2), NULL);
----
NULL | NULL | NULL

-- case: an empty point (1)
SELECT ST_X(g),
  ST_Y(g),
  ST_Z(g),
  ST_M(g),
  ST_NPoints(g),
  ST_IsEmpty(g),
  ST_SRID(g),
  GeometryType(g),
  ST_GeometryType(g),
  ST_HasZ(g),
  ST_HasM(g),
  ST_Zmflag(g)
FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS g) AS t;
----
NULL | NULL | NULL | NULL | 0 | true | 0 | POINT | ST_Point | false | false | 0

-- case: an empty point (2)
SELECT ST_NDims(g),
  ST_CoordDim(g),
  ST_Dimension(g),
  ST_IsCollection(g),
  ST_IsClosed(g),
  ST_CrossesDateLine(g),
  ST_IsPolygonCW(g),
  ST_IsPolygonCCW(g),
  ST_IsLineStringCCW(g),
  ST_IsRing(g),
  ST_IsSimple(g)
FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS g) AS t;
----
2 | 2 | 0 | false | true | false | false | false | false | NULL | true

-- case: an empty polygon (1)
SELECT ST_StartPoint(g),
  ST_EndPoint(g),
  ST_ExteriorRing(g),
  ST_NumGeometries(g),
  ST_NumInteriorRings(g),
  ST_NumInteriorRing(g),
  ST_Points(g),
  ST_Dump(g),
  ST_DumpPoints(g),
  ST_Boundary(g),
  ST_NRings(g),
  ST_IsPolygonCW(g)
FROM (SELECT ST_GeomFromWKT('POLYGON EMPTY') AS g) AS t;
----
NULL | NULL | LINESTRING EMPTY | 1 | 0 | 0 | MULTIPOINT EMPTY | [POLYGON EMPTY] | [] | MULTILINESTRING EMPTY | 0 | true

-- case: an empty polygon (2)
SELECT ST_IsPolygonCCW(g),
  ST_Dimension(g),
  ST_InteriorRingN(g, 0),
  ST_GeometryN(g, 0)
FROM (SELECT ST_GeomFromWKT('POLYGON EMPTY') AS g) AS t;
----
true | 2 | NULL | POLYGON EMPTY

-- case: an empty line and an empty collection
SELECT ST_StartPoint(l),
  ST_NumPoints(l),
  ST_IsClosed(l),
  ST_IsRing(l),
  ST_PointN(l, -1),
  ST_Dimension(c),
  ST_NumGeometries(c),
  ST_Dump(c),
  ST_Boundary(c),
  ST_IsClosed(c),
  ST_IsSimple(c)
FROM (SELECT ST_GeomFromWKT('LINESTRING EMPTY') AS l,
  ST_GeomFromWKT('GEOMETRYCOLLECTION EMPTY') AS c) AS t;
----
NULL | 0 | false | false | NULL | 0 | 0 | [] | GEOMETRYCOLLECTION EMPTY | false | true

-- case: parts and holes count from 0, and vertices from 1
SELECT ST_X(ST_GeometryN(m, 0)),
  ST_X(ST_GeometryN(m, 1)),
  ST_GeometryN(m, 3) IS NULL,
  ST_X(ST_PointN(l, 1)),
  ST_X(ST_PointN(l, -1)),
  ST_Length(ST_InteriorRingN(p, 1)),
  ST_PointN(l, 0),
  ST_PointN(l, 4),
  ST_PointN(l, -4),
  ST_InteriorRingN(p, 2),
  ST_InteriorRingN(p, 9223372036854775807),
  ST_PointN(m, 1)
FROM (SELECT ST_GeomFromWKT('MULTIPOINT ((10 0), (20 0), (30 0))') AS m,
  ST_GeomFromWKT('LINESTRING (1 0, 2 0, 3 0)') AS l,
  ST_GeomFromWKT('POLYGON ((0 0, 20 0, 20 20, 0 20, 0 0), (1 1, 1 2, 2 2, 2 1, 1 1), (5 5, 5 8, 8 8, 8 5, 5 5))') AS p) AS t;
----
10.0 | 20.0 | true | 1.0 | 3.0 | 12.0 | NULL | NULL | NULL | NULL | NULL | NULL

-- case: parts keep Z, M and the SRID
SELECT ST_AsEWKT(ST_EndPoint(l)),
  ST_AsEWKT(element_at(ST_DumpPoints(l), 2)),
  ST_AsEWKT(element_at(ST_Dump(ST_Points(l)), 1)),
  ST_AsEWKT(ST_GeometryN(ST_Points(l), 1)),
  ST_AsEWKT(ST_Boundary(l))
FROM (SELECT ST_GeomFromWKT('LINESTRING ZM (1 2 3 4, 5 6 7 8)', 4326) AS l) AS t;
----
SRID=4326;POINT ZM(5 6 7 8) | SRID=4326;POINT ZM(5 6 7 8) | SRID=4326;POINT ZM(1 2 3 4) | SRID=4326;POINT ZM(5 6 7 8) | SRID=4326;MULTIPOINT ZM((1 2 3 4), (5 6 7 8))

-- case: nested and empty members are members
SELECT ST_GeometryN(c, 0),
  ST_GeometryN(c, 1),
  ST_GeometryN(c, 2),
  ST_NumGeometries(c),
  ST_Dimension(c),
  ST_IsSimple(c),
  GeometryType(c),
  size(ST_Dump(c))
FROM (SELECT ST_GeomFromWKT('GEOMETRYCOLLECTION (POLYGON EMPTY, GEOMETRYCOLLECTION (MULTIPOINT (1 2, 3 4)), LINESTRING (0 0, 2 2, 2 0, 0 2))') AS c) AS t;
----
POLYGON EMPTY | GEOMETRYCOLLECTION (MULTIPOINT ((1 2), (3 4))) | LINESTRING (0 0, 2 2, 2 0, 0 2) | 3 | 2 | false | GEOMETRYCOLLECTION | 3

-- case: rings and their direction
SELECT ST_IsPolygonCCW(p),
  ST_IsPolygonCW(p),
  ST_Boundary(p),
  ST_IsPolygonCCW(q),
  ST_IsPolygonCW(q),
  ST_IsClosed(m),
  ST_IsClosed(ST_Boundary(p)),
  ST_CrossesDateLine(m)
FROM (SELECT ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1))') AS p,
  ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 1, 6 2, 5 1))') AS q,
  ST_GeomFromWKT('MULTILINESTRING ((170 0, 171 0, 171 1, 170 0), (-170 0, 10 0))') AS m) AS t;
----
true | false | MULTILINESTRING ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1)) | false | false | false | true | false

-- case: a negative member
SELECT ST_GeometryN(ST_GeomFromWKT('MULTIPOINT (1 2)'), -1);
----
error: the index is negative

-- case: a negative hole
SELECT ST_InteriorRingN(ST_GeomFromWKT('POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 2, 6 1, 5 1))'), -1);
----
error: the index is negative

-- case: ST_NumPoints needs a line
SELECT ST_NumPoints(ST_Point(1, 2));
----
error: use ST_NPoints

-- case: ST_NRings needs polygons
SELECT ST_NRings(ST_Point(1, 2));
----
error: only a Polygon or MultiPolygon

-- case: a collection has no boundary
SELECT ST_Boundary(ST_GeomFromWKT('GEOMETRYCOLLECTION (POINT (1 2))'));
----
error: has no boundary
