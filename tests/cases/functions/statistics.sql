-- Whole-input statistics. The answers are model-labelled.

-- case: NULL and empty rows have no neighbours, and equal rows all stay
SELECT wkt, ST_DBSCAN(g, 1, 2, false).cluster >= 0, ST_LocalOutlierFactor(g, 1, false), ST_BinaryDistanceBandColumn(g, 1, true, false, false, struct(k)),
  ST_WeightedDistanceBandColumn(g, 1, -1, false, true, 3, false, struct(k))
FROM (SELECT k, wkt, ST_GeomFromWKT(wkt) AS g FROM VALUES (1, 'POINT (0 0)'), (1, 'POINT (0 0)'), (2, 'POINT EMPTY'), (3, NULL) t(k, wkt))
----
POINT (0 0) | true | 1.0 | [{{1}, 1.0}] | [{{1}, 3.0}]
POINT (0 0) | true | 1.0 | [{{1}, 1.0}] | [{{1}, 3.0}]
POINT EMPTY | false | NULL | [] | [{{2}, 3.0}]
NULL | false | NULL | NULL | NULL

-- case: a row that is infinitely far from the others has no outlier factor
SELECT ST_LocalOutlierFactor(ST_Point(x, 0), 1, false) FROM VALUES (0D), (1D), (double('inf')) t(x)
----
1.0
1.0
NULL

-- case: a literal NULL
SELECT ST_DBSCAN(NULL, 1, 1), ST_LocalOutlierFactor(NULL, 1), ST_BinaryDistanceBandColumn(NULL, 1), ST_WeightedDistanceBandColumn(NULL, 1) FROM range(1)
----
{false, -1} | NULL | NULL | NULL

-- case: the Gi of NULL is NULL, and a row with no neighbours has no Z score
SELECT ST_GLocal(NULL, w), ST_GLocal(x, w, true)
FROM (SELECT x, ST_BinaryDistanceBandColumn(ST_GeomFromWKT('POINT EMPTY'), 1) AS w FROM VALUES (1), (3) t(x))
----
NULL | {0.0, 0.0, 0.0, NULL, NULL}
NULL | {0.0, 0.0, 0.0, NULL, NULL}

-- case: noise is dropped on request
-- conf: spark.sedona.dbscan.includeOutliers=false
SELECT x, ST_DBSCAN(ST_Point(x, 0), 1, 2, false).isCore FROM VALUES (0), (1), (5) t(x)
----
0 | true
1 | true

-- case: WHERE comes first, and GROUP BY after
SELECT count(*), min(x) FROM VALUES (0), (1), (2), (3), (4), (5) t(x) WHERE x <> 2 GROUP BY ST_DBSCAN(ST_Point(x, 0), 1, 2, false).cluster
----
2 | 0
3 | 3

-- case: in WHERE it sees every row
SELECT x FROM VALUES (0), (1), (2) t(x) WHERE ST_DBSCAN(ST_Point(x, 0), 1, 3, false).isCore AND x > 0
----
1

-- case: on the spheroid, across the antimeridian
SELECT x, ST_DBSCAN(ST_Point(x, 0), 30000, 2, true).isCore FROM VALUES (179.9), (-179.9), (179.0) t(x)
----
179.9 | true
-179.9 | true
179.0 | false

-- case: options are literals
SELECT ST_DBSCAN(ST_Point(id, 0), id, 2, false) FROM range(2)
----
error: ST_DBSCAN: epsilon must be a literal finite number

-- case: k is positive
SELECT ST_LocalOutlierFactor(ST_Point(id, 0), 0, false) FROM range(2)
----
error: k must be at least 1

-- case: alpha is negative
SELECT ST_WeightedDistanceBandColumn(ST_Point(id, 0), 1, 2) FROM range(2)
----
error: alpha must be negative

-- case: it takes no OVER
SELECT ST_DBSCAN(ST_Point(id, 0), 1, 2, false) OVER () FROM range(2)
----
error: ST_DBSCAN is not an aggregate

-- case: all uses of a CTE see the same cluster numbers
WITH c AS (SELECT x, ST_DBSCAN(ST_Point(x, 0), 1, 2, false).cluster AS n FROM VALUES (0), (1), (5), (6) t(x))
SELECT a.x, b.x FROM c a JOIN c b ON a.n = b.n AND a.x < b.x
----
0 | 1
5 | 6

-- case: over a spatial join, and with no rows
SELECT count(*), count_if(c.isCore) FROM (
  SELECT ST_DBSCAN(ST_Point(a.id, b.id), 1, 3, false) AS c FROM range(3) a JOIN range(3) b ON ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 0), 1)
  UNION ALL SELECT ST_DBSCAN(ST_Point(id, 0), 1, 3, false) FROM range(0))
----
7 | 7

-- case: a stored CTE can be read in part, and from another one
WITH r AS (SELECT rand() AS noise, id, ST_Point(id, 0) AS g FROM range(2)), s AS (SELECT a.id, rand() AS more FROM r a JOIN r b ON ST_Intersects(a.g, b.g))
SELECT a.id, b.id FROM s a JOIN s b ON a.more = b.more
----
0 | 0
1 | 1
