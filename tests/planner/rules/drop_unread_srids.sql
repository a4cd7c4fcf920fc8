-- The tables are in ../test_rules.py. A value named `from_file` stands for the call of ST_SetSRID that a reader makes.

-- case: a coordinate does not depend on the SRID
SELECT ST_X(from_file) FROM (SELECT ST_SetSRID(g, 3857) AS from_file FROM homes);
----
SELECT ST_X(g) FROM (SELECT g FROM homes);

-- case: nor does a predicate, if the other geometry has none
SELECT id FROM (SELECT id, ST_SetSRID(g, 3857) AS from_file FROM homes) WHERE ST_DWithin(from_file, ST_Point(1, 1), 3);
----
SELECT id FROM (SELECT id, g FROM homes) WHERE ST_DWithin(g, ST_Point(1, 1), 3);

-- case: two files in one system
SELECT h.id, z.id FROM (SELECT id, ST_SetSRID(g, 3857) AS from_file FROM homes) h
JOIN (SELECT id, ST_SetSRID(g, 3857) AS from_file FROM zones) z ON ST_Contains(z.from_file, h.from_file);
----
SELECT h.id, z.id FROM (SELECT id, g FROM homes) h JOIN (SELECT id, g FROM zones) z ON ST_Contains(z.g, h.g);

-- case: a geometry whose SRID is not known may be in another system
SELECT h.id, z.id FROM (SELECT id, ST_SetSRID(g, 3857) AS from_file FROM homes) h
JOIN zones z ON ST_Contains(z.g, h.from_file);
----
unchanged

-- case: the SRID is asked for
SELECT ST_X(from_file), ST_SRID(from_file) FROM (SELECT ST_SetSRID(g, 3857) AS from_file FROM homes);
----
unchanged

-- case: the geometry is in the result
SELECT id, from_file AS g FROM (SELECT id, ST_SetSRID(g, 3857) AS from_file FROM homes) WHERE ST_X(from_file) > 1;
----
unchanged

-- case: DISTINCT compares SRIDs too
SELECT ST_X(from_file) FROM (SELECT DISTINCT from_file FROM (SELECT ST_SetSRID(g, 3857) AS from_file FROM homes));
----
unchanged

-- case: the user's own call stays
SELECT ST_X(own) FROM (SELECT ST_SetSRID(g, 3857) AS own FROM homes);
----
unchanged
