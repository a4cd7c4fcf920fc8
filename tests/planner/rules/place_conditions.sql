-- The tables are in ../test_rules.py.

-- case: a spatial term of WHERE becomes the condition of a cross join
SELECT h.id, z.id FROM homes h, zones z WHERE ST_Contains(z.g, h.g);
----
SELECT h.id, z.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g);

-- case: in an inner join, a term on one input filters that input, from ON or from WHERE
SELECT h.id, z.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g) AND z.risk > 1 WHERE h.floors > 1;
----
SELECT h.id, z.id
FROM (SELECT * FROM homes WHERE floors > 1) h JOIN (SELECT * FROM zones WHERE risk > 1) z ON ST_Contains(z.g, h.g);

-- case: in a left join, WHERE filters the left input and ON the right
SELECT h.id, z.id FROM homes h LEFT JOIN zones z ON ST_Contains(z.g, h.g) AND z.risk > 1 WHERE h.floors > 1;
----
SELECT h.id, z.id
FROM (SELECT * FROM homes WHERE floors > 1) h LEFT JOIN (SELECT * FROM zones WHERE risk > 1) z ON ST_Contains(z.g, h.g);

-- case: in a left join, ON may not drop a left row, nor WHERE a right one before it is joined
SELECT h.id, z.id FROM homes h LEFT JOIN zones z ON ST_Contains(z.g, h.g) AND h.floors > 1 WHERE z.risk IS NULL;
----
unchanged

-- case: in a right join, WHERE filters the right input and ON the left
SELECT h.id, z.id FROM homes h RIGHT JOIN zones z ON ST_Contains(z.g, h.g) AND h.floors > 1 WHERE z.risk > 1;
----
SELECT h.id, z.id
FROM (SELECT * FROM homes WHERE floors > 1) h RIGHT JOIN (SELECT * FROM zones WHERE risk > 1) z ON ST_Contains(z.g, h.g);

-- case: nothing moves in a full join
SELECT h.id, z.id FROM homes h FULL JOIN zones z ON ST_Contains(z.g, h.g) AND z.risk > 1 WHERE h.floors IS NULL;
----
unchanged

-- case: a semi join's term on its left input filters it
SELECT h.id FROM homes h LEFT SEMI JOIN zones z ON ST_Contains(z.g, h.g) AND h.floors > 1;
----
SELECT h.id FROM (SELECT * FROM homes WHERE floors > 1) h LEFT SEMI JOIN zones z ON ST_Contains(z.g, h.g);

-- case: an anti join keeps the left rows that fail such a term
SELECT h.id FROM homes h LEFT ANTI JOIN zones z ON ST_Contains(z.g, h.g) AND h.floors > 1;
----
unchanged

-- case: three inputs become two joins of two
SELECT h.id, s.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g) JOIN shops s ON ST_Contains(z.g, s.g);
----
SELECT home, s.id
FROM (SELECT h.id AS home, floors, h.g, z.id, risk, z.g AS area FROM homes h JOIN zones z ON ST_Contains(z.g, h.g))
JOIN shops s ON ST_Contains(area, s.g);

-- case: inputs are joined in an order that needs no cross product
SELECT h.id, s.id FROM homes h, shops s, zones z WHERE ST_Contains(z.g, h.g) AND ST_Contains(z.g, s.g);
----
SELECT home, s.id
FROM (SELECT h.id AS home, floors, h.g, z.id, risk, z.g AS area FROM homes h JOIN zones z ON ST_Contains(z.g, h.g))
JOIN shops s ON ST_Contains(area, s.g);

-- case: a filter sinks through a computed column to the input that it reads
SELECT * FROM (SELECT h.floors * 3 AS height, z.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g)) WHERE height > 4;
----
SELECT h.floors * 3, z.id FROM (SELECT * FROM homes WHERE floors * 3 > 4) h JOIN zones z ON ST_Contains(z.g, h.g);

-- case: a filter stays above a window
SELECT * FROM (SELECT h.id, count(*) OVER () AS pairs FROM homes h JOIN zones z ON ST_Contains(z.g, h.g)) WHERE id > 2;
----
unchanged

-- case: a filter stays above a LIMIT
SELECT * FROM (SELECT h.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g) ORDER BY h.id LIMIT 3) WHERE id > 1;
----
unchanged

-- case: a nondeterministic UDF is called for each pair
SELECT h.id, z.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g) WHERE chance() < h.floors;
----
unchanged

-- case: a filter above a KNN join picks its queries
SELECT * FROM (SELECT h.id AS home, s.id AS shop FROM homes h JOIN shops s ON ST_KNN(h.g, s.g, 1)) WHERE home < 3;
----
SELECT h.id, s.id FROM (SELECT * FROM homes WHERE id < 3) h JOIN shops s ON ST_KNN(h.g, s.g, 1);

-- case: a filter above a KNN join must not change which objects are the nearest
SELECT * FROM (SELECT h.id AS home, s.id AS shop FROM homes h JOIN shops s ON ST_KNN(h.g, s.g, 1)) WHERE shop > 1;
----
unchanged

-- case: a join with nothing spatial is left to the engine
SELECT h.id, z.id FROM homes h, zones z WHERE h.floors = z.risk AND z.risk > 1;
----
unchanged
