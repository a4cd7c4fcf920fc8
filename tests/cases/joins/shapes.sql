-- Joins in the places where the planner has to find them. Answers are model-labelled.

-- case: a filter above a subquery becomes its join's condition
SELECT a, b FROM (SELECT a, b, ST_Distance(ST_Point(a, 0), ST_Point(b, 0)) AS d FROM VALUES (1), (5) l(a) CROSS JOIN VALUES (2), (9) r(b)) WHERE d < 2;
----
1 | 2

-- case: a filter does not pass through a LIMIT
SELECT a FROM (SELECT a, b FROM VALUES (1), (2) l(a) JOIN VALUES (1), (2) r(b) ON ST_Equals(ST_Point(a, 0), ST_Point(b, 0)) ORDER BY a LIMIT 1) WHERE b = 2;
----

-- case: an aggregate that nothing uses still makes one row
SELECT count(*) FROM (SELECT max(a) FROM VALUES (1), (2) l(a) JOIN VALUES (1), (2) r(b) ON ST_Equals(ST_Point(a, 0), ST_Point(b, 0)));
----
1

-- case: DISTINCT and UNION keep the columns that nothing above uses
WITH j AS (SELECT a, b FROM VALUES (1), (1) l(a) JOIN VALUES (1), (2) r(b) ON ST_DWithin(ST_Point(a, 0), ST_Point(b, 0), 1))
SELECT (SELECT count(a) FROM (SELECT DISTINCT * FROM j)), (SELECT count(a) FROM (SELECT * FROM j UNION SELECT * FROM j)),
       (SELECT sum(b) FROM (SELECT * FROM j UNION ALL SELECT b, a FROM j));
----
2 | 2 | 10

-- case: three tables in an order that would start with a cross product
SELECT a, b, c FROM VALUES (1), (5) x(a), VALUES (10), (50) y(b), VALUES (1), (5), (7) z(c)
WHERE ST_Intersects(ST_Point(a, 0), ST_Point(c, 0)) AND b = 10 * c;
----
1 | 10 | 1
5 | 50 | 5

-- case: WHERE on the optional side of a left join applies after it
SELECT a FROM VALUES (1), (5) l(a) LEFT JOIN VALUES (1) r(b) ON ST_Intersects(ST_Point(a, 0), ST_Point(b, 0)) WHERE b IS NULL;
----
5

-- case: a payload keeps its types, nested geometries included
SELECT s, ST_X(s.g), m FROM (SELECT ST_Point(1, 1) AS p) l
JOIN (SELECT ST_Point(1, 1) AS q, named_struct('g', ST_Point(3, 4), 'n', 1.50) AS s, array(ST_Point(5, 6), NULL) AS m) r ON ST_Equals(p, q);
----
{POINT (3 4), 1.50} | 3.0 | [POINT (5 6), NULL]

-- case: empty geometries match nothing in a nested loop either
-- conf: sedona.join.optimizationmode=none
WITH t AS (SELECT ST_GeomFromWKT(w) AS g FROM VALUES ('POINT EMPTY'), ('POINT (1 1)') v(w)) SELECT a.g FROM t a JOIN t b ON ST_Equals(a.g, b.g);
----
POINT (1 1)

-- case: a filter on the objects applies before the search
SELECT o FROM VALUES (0) l(q) JOIN VALUES (1), (2), (3) r(o) ON ST_KNN(ST_Point(q, 0), ST_Point(o, 0), 1) WHERE o > 1;
----
2

-- case: barrier applies after the search
SELECT o FROM VALUES (0) l(q) JOIN VALUES (1), (2), (3) r(o) ON ST_KNN(ST_Point(q, 0), ST_Point(o, 0), 2)
WHERE barrier('o > 1 AND (name = "x" OR name != null)', 'o', o, 'name', 'y');
----
2

-- case: an equality filters the neighbours afterwards, in every mode
-- conf: sedona.join.optimizationmode=none
SELECT o FROM VALUES (0, 1) l(q, k) JOIN VALUES (1, 2), (2, 1), (3, 1) r(o, k) ON l.k = r.k AND ST_KNN(ST_Point(q, 0), ST_Point(o, 0), 2);
----
2

-- case: ST_KNN outside a join
SELECT ST_KNN(ST_Point(0, 0), ST_Point(x, 0), 1) FROM VALUES (1) t(x);
----
error: ST_KNN can only be a join condition

-- case: ST_KNN under OR
SELECT 1 FROM VALUES (0) l(q) JOIN VALUES (1) r(o) ON q = o OR ST_KNN(ST_Point(q, 0), ST_Point(o, 0), 1);
----
error: ST_KNN can only be a join condition

-- case: k cannot be a column
SELECT 1 FROM VALUES (0) l(q) JOIN VALUES (1) r(o) ON ST_KNN(ST_Point(q, 0), ST_Point(o, 0), o);
----
error: k must be a constant
