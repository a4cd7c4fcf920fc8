-- The tables are in ../test_rules.py.

-- case: a scan keeps what the select list and WHERE read
SELECT id FROM homes WHERE floors > 1;
----
SELECT id FROM (SELECT id, floors FROM homes) WHERE floors > 1;

-- case: each input of a join keeps what the condition reads
SELECT h.id FROM homes h JOIN zones z ON ST_Contains(z.g, h.g);
----
SELECT h.id FROM (SELECT id, g FROM homes) h JOIN (SELECT g FROM zones) z ON ST_Contains(z.g, h.g);

-- case: a value that nothing reads goes, and so does what it was made from
SELECT next FROM (SELECT id + 1 AS next, ST_X(g) AS x FROM homes);
----
SELECT id + 1 FROM (SELECT id FROM homes);

-- case: a subquery in an expression is pruned too
SELECT id, floors, g FROM homes WHERE floors = (SELECT max(risk) FROM zones);
----
SELECT id, floors, g FROM homes WHERE floors = (SELECT max(risk) FROM (SELECT risk FROM zones));

-- case: a key of ORDER BY stays
SELECT id FROM homes ORDER BY floors DESC LIMIT 2;
----
SELECT id FROM (SELECT id, floors FROM homes) ORDER BY floors DESC LIMIT 2;

-- case: one aggregate stays, so that there is still one row
SELECT 7 FROM (SELECT max(id), min(floors) FROM homes);
----
SELECT 7 FROM (SELECT max(id) FROM (SELECT id FROM homes));

-- case: a generator stays, since it makes rows
SELECT id FROM (SELECT id, ST_X(g), explode(array(floors, 0)) FROM homes);
----
SELECT id FROM (SELECT id, explode(array(floors, 0)) FROM (SELECT id, floors FROM homes));

-- case: UNION ALL loses the same column in both branches
SELECT id + 1 FROM (SELECT id, floors FROM homes UNION ALL SELECT id, risk FROM zones);
----
SELECT id + 1 FROM (SELECT id FROM homes UNION ALL SELECT id FROM zones);

-- case: UNION compares whole rows, so its branches keep their columns
SELECT id + 1 FROM (SELECT id, floors FROM homes UNION SELECT id, risk FROM zones);
----
SELECT id + 1 FROM (SELECT id FROM (SELECT id, floors FROM homes UNION SELECT id, risk FROM zones));

-- case: EXCEPT compares whole rows, so its branches keep their columns
SELECT id + 1 FROM (SELECT id, floors FROM homes EXCEPT SELECT id, risk FROM zones);
----
SELECT id + 1 FROM (SELECT id FROM (SELECT id, floors FROM homes EXCEPT SELECT id, risk FROM zones));

-- case: DISTINCT compares whole rows
SELECT floors + 1 FROM (SELECT DISTINCT id, floors FROM (SELECT id, floors FROM homes));
----
unchanged
