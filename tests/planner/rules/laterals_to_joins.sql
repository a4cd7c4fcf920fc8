-- The tables are in ../test_rules.py. `monotonically_increasing_id()` stands for the planner's row id.

-- case: a lateral filter is a join
SELECT h.id, zone FROM homes h, LATERAL (SELECT z.id AS zone FROM zones z WHERE z.risk > 1 AND ST_Contains(z.g, h.g));
----
SELECT id, zone FROM (SELECT id, floors, g, zone FROM (
  SELECT h.*, z.id AS zone, risk, z.g AS area, matched
  FROM (SELECT *, monotonically_increasing_id() AS n FROM homes) h
  JOIN (SELECT *, true AS matched FROM zones WHERE risk > 1) z ON ST_Contains(z.g, h.g)));

-- case: ORDER BY and LIMIT rank the pairs of each outer row, which WHERE has filtered first
SELECT h.id, shop
FROM homes h, LATERAL (
  SELECT s.id AS shop FROM shops s WHERE ST_DWithin(h.g, s.g, 5) ORDER BY ST_Distance(h.g, s.g) LIMIT 2 OFFSET 1)
WHERE h.id < 4;
----
SELECT id, shop FROM (
  SELECT id, floors, g, shop FROM (
    SELECT id, floors, g, shop, row_number() OVER (PARTITION BY n ORDER BY distance) AS rank FROM (
      SELECT id, floors, g, shop, n, CASE WHEN matched THEN ST_Distance(g, site) END AS distance FROM (
        SELECT h.*, s.id AS shop, open, s.g AS site, matched
        FROM (SELECT *, monotonically_increasing_id() AS n FROM (SELECT * FROM homes WHERE id < 4)) h
        JOIN (SELECT *, true AS matched FROM shops) s ON ST_DWithin(h.g, s.g, 5))))
  WHERE rank > 1 AND rank <= 3);

-- case: in a left join, the padding row has NULL even for a value that never is
SELECT h.id, level
FROM homes h LEFT JOIN LATERAL (SELECT coalesce(z.risk, 0) AS level FROM zones z WHERE ST_Contains(z.g, h.g)) ON true;
----
SELECT id, level FROM (SELECT id, floors, g, level FROM (
  SELECT *, CASE WHEN matched THEN coalesce(risk, 0) END AS level FROM (
    SELECT h.*, z.id AS zone, risk, z.g AS area, matched
    FROM (SELECT *, monotonically_increasing_id() AS n FROM homes) h
    LEFT JOIN (SELECT *, true AS matched FROM zones) z ON ST_Contains(z.g, h.g))));

-- case: a value with LIMIT 1 is a left join
SELECT id, (SELECT s.id + 10 FROM shops s WHERE ST_DWithin(h.g, s.g, 5) ORDER BY ST_Distance(h.g, s.g) LIMIT 1)
FROM homes h;
----
SELECT id, code FROM (
  SELECT id, floors, g, code FROM (
    SELECT id, floors, g, code, row_number() OVER (PARTITION BY n ORDER BY distance) AS rank FROM (
      SELECT id, floors, g, code, n, CASE WHEN matched THEN ST_Distance(g, site) END AS distance FROM (
        SELECT *, CASE WHEN matched THEN shop + 10 END AS code FROM (
          SELECT h.*, s.id AS shop, open, s.g AS site, matched
          FROM (SELECT *, monotonically_increasing_id() AS n FROM homes) h
          LEFT JOIN (SELECT *, true AS matched FROM shops) s ON ST_DWithin(h.g, s.g, 5)))))
  WHERE rank > 0 AND rank <= 1);

-- case: in a left join, OFFSET can leave an outer row without a row although some matched
SELECT h.id, shop FROM homes h LEFT JOIN LATERAL (
  SELECT s.id AS shop FROM shops s WHERE ST_DWithin(h.g, s.g, 2) ORDER BY s.id LIMIT 1 OFFSET 1) ON true;
----
unchanged

-- case: an aggregate gives a row although nothing matches
SELECT h.id, zones FROM homes h, LATERAL (SELECT count(*) AS zones FROM zones z WHERE ST_Contains(z.g, h.g));
----
unchanged

-- case: DISTINCT works on the rows of each outer row
SELECT h.id, risky FROM homes h, LATERAL (SELECT DISTINCT z.risk > 0 AS risky FROM zones z WHERE ST_Contains(z.g, h.g));
----
unchanged

-- case: a subquery with nothing spatial is left to the engine
SELECT h.id, zone FROM homes h, LATERAL (SELECT z.id AS zone FROM zones z WHERE z.risk = h.floors ORDER BY z.id LIMIT 1);
----
unchanged

-- case: a subquery that is not correlated
SELECT id, (SELECT s.id FROM shops s ORDER BY ST_Distance(s.g, ST_Point(0, 0)) LIMIT 1) FROM homes;
----
unchanged
