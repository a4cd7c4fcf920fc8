-- How names resolve. Answers are model-labelled from Spark's rules.

-- case: USING puts its keys first, once, and a full join merges them
SELECT * FROM VALUES ('a', 1), ('b', 2) l(x, k) FULL JOIN VALUES (2, 'c'), (3, 'd') r(k, y) USING (k);
----
1 | a | NULL
2 | b | c
3 | NULL | d

-- case: a qualified star and a qualified key reach behind USING
SELECT r.*, l.k FROM VALUES ('a', 1) l(x, k) LEFT JOIN VALUES (2, 'c') r(k, y) USING (k);
----
NULL | NULL | 1

-- case: a natural join matches the shared names
SELECT * FROM VALUES (1, 'a'), (2, 'b') l(k, x) NATURAL JOIN VALUES (2, 'c') r(K, y);
----
2 | b | c

-- case: a star over a join may repeat names, also through a subquery
SELECT * FROM (SELECT * FROM VALUES (1) a(x), VALUES (2) b(x));
----
1 | 2

-- case: a repeated name cannot be used
SELECT x FROM VALUES (1) a(x), VALUES (2) b(x);
----
error: ambiguous

-- case: a later expression may use an earlier alias, but a column comes first
SELECT x + 1 AS x, x * 10 AS y, y + 1 FROM VALUES (1) t(x);
----
2 | 10 | 11

-- case: ORDER BY prefers an alias, and can use a column that is not selected
SELECT -x AS x FROM VALUES (1, 0), (2, 0), (3, 1) t(x, y) ORDER BY y DESC, x;
----
-3
-2
-1

-- case: GROUP BY takes positions and aliases, and HAVING takes aliases
SELECT x % 2 AS odd, 7 AS seven, sum(x) AS x FROM VALUES (1), (2), (3) t(x) GROUP BY odd, 2 HAVING x > 2 AND sum(x) < 9;
----
1 | 7 | 4

-- case: GROUP BY ALL and ROLLUP
SELECT k, count(*) FROM (SELECT k, max(x) FROM VALUES ('a', 1), ('a', 2), ('b', 3) t(k, x) GROUP BY ALL) GROUP BY ROLLUP (k);
----
a | 1
b | 1
NULL | 2

-- case: a CTE sees earlier ones, can rename columns, and can be used twice
WITH a(n) AS (SELECT 1 UNION ALL SELECT 2), b AS (SELECT n * 10 AS m FROM a) SELECT x.n, b.m FROM a x, b WHERE m > 10;
----
1 | 20
2 | 20

-- case: a random CTE has the same rows in each of its uses
WITH r AS (SELECT id, rand() AS x FROM range(50)) SELECT count(*) FROM r a JOIN r b ON a.id = b.id AND a.x = b.x;
----
50

-- case: ORDER BY and LIMIT apply to a whole union
SELECT 3 AS x UNION ALL (SELECT id FROM range(9) ORDER BY id DESC LIMIT 2) UNION SELECT 3 ORDER BY x LIMIT 2;
----
3
7

-- case: struct fields, lambdas and star EXCEPT
SELECT * EXCEPT (s), t.s.b, transform(array(1, 2), v -> v + x) FROM (SELECT x, struct(x, 'y' AS b) AS s FROM VALUES (5) v(x)) t;
----
5 | y | [6, 7]

-- case: generators in a lateral view and in the select list
SELECT m, explode(array(m, -m)) FROM VALUES (array(1, 2)) t(a) LATERAL VIEW explode(a) e AS m;
----
1 | 1
1 | -1
2 | 2
2 | -2

-- case: correlated and lateral subqueries see the outer row
SELECT x, (SELECT max(y) FROM VALUES (1), (5) u(y) WHERE y <= x), z FROM VALUES (2), (6) t(x), LATERAL (SELECT x * 2 AS z);
----
2 | 1 | 4
6 | 5 | 12

-- case: joins in brackets
SELECT a.x, c.x FROM VALUES (1), (2) a(x) LEFT JOIN (VALUES (1), (2) b(x) JOIN VALUES (2) c(x) ON b.x = c.x) ON a.x = b.x;
----
1 | NULL
2 | 2

-- case: a bad cast is an error, not NULL
SELECT CAST(x AS INT) FROM VALUES ('one') t(x);
----
error: one

-- case: a scalar function takes no DISTINCT
SELECT ST_GeomFromWKT(DISTINCT 'POINT (1 2)');
----
error: ST_GeomFromWKT is not an aggregate

-- case: a parameter that is spelled like a call
SELECT :ST_Dimension(NULL);
----
error: The parameter :ST_Dimension has no value

-- case: a sign after an exponent starts another term
SELECT ST_X(ST_Point(1e3-0.5, 0)), 1e2+1e1-1E0, 2e-1+1;
----
999.5 | 109.0 | 1.2

-- case: an exponent needs digits
SELECT ST_Point(1, 1e);
----
error: There is no column 1e

-- case: a number has one point
SELECT ST_Point(1,. 0.5);
----
error: This is not a number

-- case: a join needs a FROM
SELECT ST_Point(1, 2) p JOIN (SELECT 1 AS g) z ON z.g = 1;
----
error: needs a FROM
