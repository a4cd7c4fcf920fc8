-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL
SELECT ST_AsText(NULL),
  ST_AsEWKT(NULL),
  ST_AsBinary(NULL),
  ST_AsEWKB(NULL),
  ST_AsHEXEWKB(NULL),
  ST_AsGeoJSON(NULL),
  ST_AsGML(NULL),
  ST_AsKML(NULL),
  ST_GeoHash(NULL, 5);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty line
SELECT ST_AsText(g),
  ST_AsEWKT(g),
  ST_AsHEXEWKB(g),
  ST_AsGeoJSON(g),
  hex(ST_AsBinary(g)),
  hex(ST_AsEWKB(g)),
  ST_GeoHash(g, 5),
  regexp_replace(ST_AsKML(g), '[^!-~]', ''),
  regexp_replace(ST_AsGML(g), '[^!-~]', '')
FROM (SELECT ST_GeomFromWKT('LINESTRING EMPTY') AS g) AS t;
----
LINESTRING EMPTY | LINESTRING EMPTY | 010200000000000000 | {"type":"LineString","coordinates":[]} | 010200000000000000 | 010200000000000000 | NULL | <LineString><coordinates></coordinates></LineString> | <gml:LineString><gml:coordinates></gml:coordinates></gml:LineString>

-- case: wrappers, number formats and members
SELECT ST_AsGeoJSON(ST_Point(1, 2), 'Feature'),
  ST_AsGeoJSON(ST_Point(1, 2), 'FEATURECOLLECTION'),
  ST_AsGeoJSON(ST_PointZM(-15000000, 10.0001, 1e-7, 4)) = '{"type":"Point","coordinates":[-1.5E7,10.0001,1.0E-7,4.0]}',
  ST_AsHEXEWKB(ST_GeomFromWKT('POINT (1 2)', 4326), 'ndr'),
  regexp_replace(ST_AsGML(m), '[^!-~]', ''),
  regexp_replace(ST_AsKML(m), '[^!-~]', ''),
  ST_GeometryType(ST_Point(0, 0))
FROM (SELECT ST_GeomFromWKT('MULTIPOINT Z (1 2 3)') AS m) AS t;
----
{"type":"Feature","geometry":{"type":"Point","coordinates":[1.0,2.0]},"properties":{}} | {"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[1.0,2.0]},"properties":{}}]} | true | 0101000020E6100000000000000000F03F0000000000000040 | <gml:MultiPoint><gml:pointMember><gml:Point><gml:coordinates>1.0,2.0,3.0</gml:coordinates></gml:Point></gml:pointMember></gml:MultiPoint> | <MultiGeometry><Point><coordinates>1.0,2.0,3.0</coordinates></Point></MultiGeometry> | ST_Point

-- case: GeoJSON has no M without Z
SELECT ST_AsGeoJSON(ST_MakePointM(1, 2, 3));
----
error: cannot hold M without Z

-- case: GeoJSON has no empty point
SELECT ST_AsGeoJSON(ST_GeomFromWKT('POINT EMPTY'));
----
error: cannot hold an empty point

-- case: an unknown wrapper
SELECT ST_AsGeoJSON(ST_Point(1, 2), 'x');
----
error: the type must be one of

-- case: an unknown byte order
SELECT ST_AsHEXEWKB(ST_Point(1, 2), 'x');
----
error: must be NDR
