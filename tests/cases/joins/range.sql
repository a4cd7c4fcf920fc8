-- Answers were computed with Shapely and pyproj, or model-labelled from Sedona's rules.

-- case: rows that repeat a geometry, or repeat entirely, are real rows and partition de-duplication must not collapse them
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
-- conf: sedona.join.numpartition=4
WITH p AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES ('a', 2, 2), ('a', 2, 2), ('b', 2, 2), ('c', 9, 9)) AS t(id, x, y)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('lot', 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))'), ('lot', 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))'), ('yard', 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))')) AS t(id, wkt))
SELECT p.id, z.id FROM p JOIN z ON ST_Contains(z.g, p.g);
----
a | lot
a | lot
a | yard
a | lot
a | lot
a | yard
b | lot
b | lot
b | yard

-- case: a partitioned left join must emit unmatched, NULL and empty left rows once each, and no NULL-padded copy of a matched row
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
-- conf: sedona.join.numpartition=4
WITH p AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES (1, 'POINT (1 1)'), (2, 'POINT (3.5 1)'), (3, 'POINT (40 40)'), (4, NULL), (5, 'POINT EMPTY')) AS t(id, wkt)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('west', 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))'), ('east', 'POLYGON ((3 0, 8 0, 8 4, 3 4, 3 0))'), ('remote', 'POLYGON ((20 20, 22 20, 22 22, 20 22, 20 20))'), ('unknown', NULL)) AS t(id, wkt))
SELECT p.id, z.id FROM p LEFT JOIN z ON ST_Within(p.g, z.g);
----
1 | west
2 | west
2 | east
3 | NULL
4 | NULL
5 | NULL

-- case: semi and anti joins must split the left table exactly, with a twice-matched row once and NULL or empty rows on the anti side
WITH p AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES (1, 'POINT (1 1)'), (2, 'POINT (3.5 1)'), (3, 'POINT (40 40)'), (4, NULL), (5, 'POINT EMPTY')) AS t(id, wkt)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('west', 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))'), ('east', 'POLYGON ((3 0, 8 0, 8 4, 3 4, 3 0))'), ('remote', 'POLYGON ((20 20, 22 20, 22 22, 20 22, 20 20))'), ('unknown', NULL)) AS t(id, wkt))
SELECT 'semi', p.id FROM p LEFT SEMI JOIN z ON ST_Intersects(p.g, z.g)
UNION ALL SELECT 'anti', p.id FROM p LEFT ANTI JOIN z ON ST_Intersects(p.g, z.g);
----
semi | 1
semi | 2
anti | 3
anti | 4
anti | 5

-- case: extra ON conditions decide matching only, so a zone whose candidates all fail them still appears with a zero count
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH p AS (SELECT id, active, hr, ST_Point(x, y) AS g FROM (VALUES (1, true, 9, 1, 1), (2, false, 9, 1, 2), (3, true, 5, 2, 2), (4, true, 12, 6, 1)) AS t(id, active, hr, x, y)),
z AS (SELECT id, opens, ST_GeomFromText(wkt) AS g FROM (VALUES ('market', 8, 'POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))'), ('pier', 14, 'POLYGON ((5 0, 8 0, 8 4, 5 4, 5 0))'), ('park', 0, 'POLYGON ((10 0, 12 0, 12 4, 10 4, 10 0))')) AS t(id, opens, wkt))
SELECT z.id, COUNT(p.id), COUNT(*) FROM p RIGHT JOIN z ON ST_Contains(z.g, p.g) AND p.active AND p.hr >= z.opens AND z.opens > 0 GROUP BY z.id;
----
market | 1 | 1
pier | 0 | 1
park | 0 | 1

-- case: edges, hole rims and grazed corners are where within, covered-by and touches differ, and fast predicate paths get them wrong
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('inside', 'POINT (1 1)'), ('shared-edge', 'POINT (12 5)'), ('in-hole', 'POINT (6 6)'), ('hole-rim', 'LINESTRING (4 4, 8 4)'), ('grazes-corner', 'LINESTRING (-2 2, 2 -2)')) AS t(id, wkt)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('ring', 'POLYGON ((0 0, 12 0, 12 12, 0 12, 0 0), (4 4, 4 8, 8 8, 8 4, 4 4))'), ('next', 'POLYGON ((12 0, 20 0, 20 12, 12 12, 12 0))')) AS t(id, wkt))
SELECT 'within', s.id, z.id FROM s JOIN z ON ST_Within(s.g, z.g)
UNION ALL SELECT 'covered_by', s.id, z.id FROM s JOIN z ON ST_CoveredBy(s.g, z.g)
UNION ALL SELECT 'touches', s.id, z.id FROM s JOIN z ON ST_Touches(s.g, z.g);
----
within | inside | ring
covered_by | inside | ring
covered_by | shared-edge | ring
covered_by | shared-edge | next
covered_by | hole-rim | ring
touches | shared-edge | ring
touches | shared-edge | next
touches | hole-rim | ring
touches | grazes-corner | ring

-- case: two spatial joins over one table with inequality filters must not lose rows or mix up the aliases
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
WITH n AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('region', 'POLYGON ((0 0, 30 0, 30 30, 0 30, 0 0))'), ('town', 'POLYGON ((1 1, 10 1, 10 10, 1 10, 1 1))'), ('block', 'POLYGON ((2 2, 4 2, 4 4, 2 4, 2 2))'), ('kiosk', 'POINT (3 3)'), ('farm', 'POLYGON ((15 15, 20 15, 20 20, 15 20, 15 15))')) AS t(id, wkt))
SELECT o.id, m.id, i.id FROM n o JOIN n m ON ST_Contains(o.g, m.g) JOIN n i ON ST_Contains(m.g, i.g) WHERE o.id <> m.id AND m.id <> i.id;
----
region | town | block
region | town | kiosk
region | block | kiosk
town | block | kiosk

-- case: a pair at exactly the limit separates < from <=, and the comparison may be written either way round
WITH h AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 0, 0), (2, 200, 200)) AS t(id, x, y)),
o AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('exact', 'POINT (6 8)'), ('near', 'LINESTRING (-50 3, 50 3)'), ('box-only', 'POINT (9 9)'), ('around', 'POLYGON ((-40 -40, 40 -40, 40 40, -40 40, -40 -40))')) AS t(id, wkt))
SELECT 'lt', o.id FROM h JOIN o ON ST_Distance(h.g, o.g) < 10
UNION ALL SELECT 'le', o.id FROM h JOIN o ON 10 >= ST_Distance(o.g, h.g);
----
lt | near
lt | around
le | exact
le | near
le | around

-- case: OR conditions and ST_Disjoint match pairs whose boxes do not overlap, so an index must not prune them
WITH p AS (SELECT id, tag, ST_Point(x, y) AS g FROM (VALUES (1, 'red', 1, 1), (2, 'red', 50, 50), (3, 'blue', 2, 2), (4, NULL, 3, 3), (5, 'blue', 70, 70)) AS t(id, tag, x, y)),
z AS (SELECT id, tag, ST_GeomFromText(wkt) AS g FROM (VALUES ('A', 'red', 'POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))'), ('B', NULL, 'POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))')) AS t(id, tag, wkt))
SELECT 'or', p.id, z.id FROM p JOIN z ON ST_Intersects(p.g, z.g) OR p.tag = z.tag
UNION ALL SELECT 'disjoint', p.id, z.id FROM p JOIN z ON ST_Disjoint(p.g, z.g);
----
or | 1 | A
or | 1 | B
or | 2 | A
or | 3 | A
or | 3 | B
or | 4 | A
or | 4 | B
disjoint | 2 | A
disjoint | 2 | B
disjoint | 5 | A
disjoint | 5 | B

-- case: total skew gives a zero-size extent, and asking for more partitions than there are rows must still work
-- conf: sedona.join.autoBroadcastJoinThreshold=-1
-- conf: sedona.join.numpartition=64
-- conf: sedona.global.indextype=quadtree
WITH p AS (SELECT id, ST_Point(5 + 0 * id, 5) AS g FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11)) AS t(id)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('hot', 'POLYGON ((4 4, 6 4, 6 6, 4 6, 4 4))'), ('cold', 'POLYGON ((7 7, 9 7, 9 9, 7 9, 7 7))')) AS t(id, wkt))
SELECT z.id, COUNT(*), SUM(p.id) FROM p JOIN z ON ST_Intersects(p.g, z.g) GROUP BY z.id;
----
hot | 12 | 66

-- case: NULL and empty rows must neither wipe out a distance join nor match points near the origin
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES (1, NULL), (2, 'POINT (0 0)'), (3, 'POINT EMPTY'), (4, 'POINT (0.5 0)'), (5, NULL), (6, 'POINT (9 9)')) AS t(id, wkt))
SELECT a.id, b.id FROM s a JOIN s b ON ST_Distance(a.g, b.g) <= 1;
----
2 | 2
2 | 4
4 | 2
4 | 4
6 | 6
