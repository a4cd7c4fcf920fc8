-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL: predicates, part 1
SELECT
  ST_Intersects(ST_Point(1, 2), NULL),
  ST_Contains(ST_Point(1, 2), NULL),
  ST_Within(ST_Point(1, 2), NULL),
  ST_Covers(ST_Point(1, 2), NULL),
  ST_CoveredBy(ST_Point(1, 2), NULL),
  ST_Touches(ST_Point(1, 2), NULL),
  ST_Crosses(ST_Point(1, 2), NULL),
  ST_Overlaps(ST_Point(1, 2), NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL: predicates, part 2
SELECT
  ST_Equals(ST_Point(1, 2), NULL),
  ST_Disjoint(ST_Point(1, 2), NULL),
  ST_OrderingEquals(ST_Point(1, 2), NULL),
  ST_Relate(ST_Point(1, 2), NULL),
  ST_DWithin(NULL, ST_Point(1, 2), 1),
  ST_3DDWithin(NULL, ST_Point(1, 2), 1),
  ST_EqualsExact(NULL, ST_Point(1, 2), 1),
  ST_Relate(ST_Point(1, 2), ST_Point(1, 2), NULL),
  ST_RelateMatch(NULL, 'T********');
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty geometry is related to nothing
SELECT
  ST_Intersects(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Contains(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Within(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Covers(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_CoveredBy(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Touches(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Crosses(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Overlaps(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Equals(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY')),
  ST_Disjoint(ST_MakeEnvelope(0, 0, 2, 2), ST_GeomFromWKT('POINT EMPTY'));
----
false | false | false | false | false | false | false | false | false | true

-- case: empty geometries are near nothing, and equal to their own type
SELECT
  ST_DWithin(ST_Point(1, 2), ST_GeomFromWKT('POINT EMPTY'), 9),
  ST_3DDWithin(ST_Point(1, 2), ST_GeomFromWKT('POINT EMPTY'), 9),
  ST_OrderingEquals(ST_GeomFromWKT('POINT EMPTY'), ST_GeomFromWKT('POINT EMPTY')),
  ST_EqualsExact(ST_GeomFromWKT('POINT EMPTY'), ST_GeomFromWKT('LINESTRING EMPTY'), 1),
  ST_Relate(ST_Point(1, 2), ST_GeomFromWKT('POINT EMPTY'));
----
false | false | true | false | FF0FFFFF2

-- case: Z counts only in ST_3DDWithin
SELECT
  ST_OrderingEquals(ST_Point(1, 2), ST_GeomFromWKT('POINT ZM (1 2 3 4)')),
  ST_EqualsExact(ST_Point(1, 2), ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 0),
  ST_EqualsExact(ST_Point(1, 2), ST_Point(1, 3), 0.9),
  ST_3DDWithin(ST_Point(1, 2), ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 3),
  ST_3DDWithin(ST_Point(1, 2), ST_GeomFromWKT('POINT ZM (1 2 3 4)'), 2.9),
  ST_RelateMatch('0FFFFF212', '1********');
----
true | true | false | true | false | false

-- case: an empty pattern is not nine characters
SELECT ST_RelateMatch('0FFFFF212', '');
----
error: nine characters

-- case: in a barrier NULL equals NULL, and empty text is a value
SELECT
  barrier('a = b', 'a', NULL, 'b', NULL),
  barrier('a > 1', 'a', CAST(NULL AS INT)),
  barrier('a != 1', 'a', CAST(NULL AS INT)),
  barrier('a = null', 'a', ''),
  barrier('a = "x" AND NOT b < 2', 'a', 'x', 'b', 2);
----
true | false | true | false | true

-- case: NULL and EMPTY geometries have no neighbours and are nobody's neighbour
WITH t AS (SELECT id, ST_GeomFromWKT(wkt) AS g FROM (VALUES (1, 'POINT (0 0)'), (2, NULL), (3, 'POINT EMPTY')) AS v(id, wkt))
SELECT q.id, o.id FROM t q LEFT JOIN t o ON ST_KNN(q.g, o.g, 3);
----
1 | 1
2 | NULL
3 | NULL
