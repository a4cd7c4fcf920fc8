-- The tables are in ../test_rules.py. `monotonically_increasing_id()` stands for the planner's row id.

-- case: EXISTS is a semi join
SELECT id FROM homes h WHERE EXISTS (SELECT 1 FROM zones z WHERE ST_Contains(z.g, h.g));
----
SELECT id FROM (SELECT h.* FROM homes h LEFT SEMI JOIN zones z ON ST_Contains(z.g, h.g));

-- case: NOT EXISTS is an anti join
SELECT id FROM homes h WHERE NOT EXISTS (SELECT 1 FROM zones z WHERE ST_Contains(z.g, h.g));
----
SELECT id FROM (SELECT h.* FROM homes h LEFT ANTI JOIN zones z ON ST_Contains(z.g, h.g));

-- case: only the correlated terms become the condition
SELECT id FROM homes h
WHERE floors > 1 AND EXISTS (SELECT 1 FROM zones z WHERE z.risk > 1 AND ST_Contains(z.g, h.g) AND z.id <> h.id);
----
SELECT id FROM (
  SELECT h.* FROM (SELECT * FROM homes WHERE floors > 1) h
  LEFT SEMI JOIN (SELECT * FROM zones WHERE risk > 1) z ON ST_Contains(z.g, h.g) AND z.id <> h.id);

-- case: an aggregate is a left join grouped by the outer row, in which padding does not count
SELECT id, (SELECT count(*) FROM zones z WHERE ST_Contains(z.g, h.g)) FROM homes h;
----
SELECT id, zones FROM (
  SELECT first(h.id) AS id, first(floors), first(h.g), count(*) FILTER (WHERE matched) AS zones
  FROM (SELECT *, monotonically_increasing_id() AS n FROM homes) h
  LEFT JOIN (SELECT *, true AS matched FROM zones) z ON ST_Contains(z.g, h.g)
  GROUP BY n);

-- case: EXISTS under OR counts the matches
SELECT id FROM homes h WHERE floors = 5 OR EXISTS (SELECT 1 FROM zones z WHERE ST_Contains(z.g, h.g));
----
SELECT id FROM (
  SELECT first(h.id) AS id, first(floors) AS floors, first(h.g), count(*) FILTER (WHERE matched) > 0 AS found
  FROM (SELECT *, monotonically_increasing_id() AS n FROM homes) h
  LEFT JOIN (SELECT *, true AS matched FROM zones) z ON ST_Contains(z.g, h.g)
  GROUP BY n)
WHERE floors = 5 OR found;

-- case: a correlation that is not spatial is left to the engine
SELECT id FROM homes h WHERE EXISTS (SELECT 1 FROM zones z WHERE z.risk = h.floors);
----
unchanged

-- case: a subquery that is not correlated
SELECT id FROM homes WHERE EXISTS (SELECT 1 FROM zones z WHERE ST_Contains(z.g, ST_Point(1, 1)));
----
unchanged

-- case: EXISTS of an aggregate holds although no row matches
SELECT id FROM homes h WHERE EXISTS (SELECT count(*) FROM zones z WHERE ST_Contains(z.g, h.g));
----
unchanged

-- case: HAVING needs the groups of each outer row
SELECT id FROM homes h
WHERE EXISTS (SELECT 1 FROM zones z WHERE ST_Contains(z.g, h.g) GROUP BY z.risk > 0 HAVING count(*) > 1);
----
unchanged

-- case: a value that is not an aggregate
SELECT id, (SELECT z.id FROM zones z WHERE z.risk = 1 AND ST_Contains(z.g, h.g)) FROM homes h;
----
unchanged
