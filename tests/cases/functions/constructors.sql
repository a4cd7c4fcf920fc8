-- Answers are model-labelled from Sedona's rules.

-- case: NULL gives NULL (1)
SELECT ST_Point(NULL, 1),
  ST_PointZ(1, 2, NULL),
  ST_PointM(1, 2, NULL),
  ST_PointZM(1, 2, 3, NULL),
  ST_MakePoint(NULL, 2, 3),
  ST_MakePointM(1, 2, NULL),
  ST_MakeEnvelope(NULL, 0, 1, 1),
  ST_PolygonFromEnvelope(NULL, 0, 1, 1),
  ST_GeomFromWKT(NULL),
  ST_GeomFromEWKT(NULL),
  ST_GeomFromWKB(NULL),
  ST_PointFromWKB(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (2)
SELECT ST_LineFromWKB(NULL),
  ST_GeomFromGeoJSON(NULL),
  ST_GeomFromGML(NULL),
  ST_GeomFromKML(NULL),
  ST_LineFromText(NULL),
  ST_MPointFromText(NULL),
  ST_MLineFromText(NULL),
  ST_MPolyFromText(NULL),
  ST_GeomCollFromText(NULL),
  ST_GeomFromMySQL(NULL),
  ST_GeomFromGeoHash(NULL),
  ST_PointFromGeoHash(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (3)
SELECT ST_PointFromText(NULL, ','),
  ST_LineStringFromText(NULL, ','),
  ST_PolygonFromText(NULL, ','),
  try_ST_GeomFromWKT(NULL),
  try_ST_GeomFromEWKT(NULL),
  try_ST_GeomFromWKB(NULL),
  try_ST_PointFromWKB(NULL),
  try_ST_LineFromWKB(NULL),
  try_ST_GeomFromGeoJSON(NULL),
  try_ST_GeomFromGML(NULL),
  try_ST_GeomFromKML(NULL),
  try_ST_LineFromText(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL (4)
SELECT try_ST_MPointFromText(NULL),
  try_ST_MLineFromText(NULL),
  try_ST_MPolyFromText(NULL),
  try_ST_GeomCollFromText(NULL),
  try_ST_GeomFromMySQL(NULL),
  try_ST_GeomFromGeoHash(NULL),
  try_ST_PointFromGeoHash(NULL),
  try_ST_PointFromText(NULL, ','),
  try_ST_LineStringFromText(NULL, ','),
  try_ST_PolygonFromText(NULL, ',');
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty point has no ordinate to build on
SELECT ST_Point(x, 1),
  ST_PointZ(1, 2, x),
  ST_PointM(1, 2, x),
  ST_PointZM(1, 2, 3, x),
  ST_MakePoint(x, 2, 3),
  ST_MakePointM(1, 2, x),
  ST_MakeEnvelope(x, 0, 1, 1),
  ST_PolygonFromEnvelope(x, 0, 1, 1)
FROM (SELECT ST_X(ST_GeomFromWKT('POINT EMPTY')) AS x) AS t;
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: try_ forms give NULL for empty text (1)
SELECT try_ST_GeomFromWKT(''),
  try_ST_GeomFromEWKT(''),
  try_ST_GeomFromWKB(''),
  try_ST_PointFromWKB(''),
  try_ST_LineFromWKB(''),
  try_ST_GeomFromGeoJSON(''),
  try_ST_GeomFromGML(''),
  try_ST_GeomFromKML(''),
  try_ST_LineFromText(''),
  try_ST_MPointFromText(''),
  try_ST_MLineFromText(''),
  try_ST_MPolyFromText('');
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: try_ forms give NULL for empty text (2)
SELECT try_ST_GeomCollFromText(''),
  try_ST_PointFromText('', ','),
  try_ST_LineStringFromText('', ','),
  try_ST_PolygonFromText('', ','),
  try_ST_GeomFromMySQL(X''),
  try_ST_GeomFromGeoHash('', -1),
  try_ST_PointFromGeoHash('');
----
NULL | NULL | NULL | NULL | NULL | NULL | POINT (0 0)

-- case: empty geometries in each format (1)
SELECT ST_GeomFromEWKT('POINT EMPTY'),
  ST_LineFromText('LINESTRING EMPTY'),
  ST_MPointFromText('MULTIPOINT EMPTY'),
  ST_MLineFromText('MULTILINESTRING EMPTY'),
  ST_MPolyFromText('MULTIPOLYGON EMPTY'),
  ST_GeomCollFromText('GEOMETRYCOLLECTION EMPTY'),
  ST_GeomFromWKB(ST_AsBinary(ST_GeomFromWKT('POLYGON EMPTY'))),
  ST_PointFromWKB(ST_AsBinary(ST_GeomFromWKT('POINT EMPTY'))),
  ST_LineFromWKB(ST_AsBinary(ST_GeomFromWKT('LINESTRING EMPTY'))),
  ST_GeomFromGeoJSON(ST_AsGeoJSON(ST_GeomFromWKT('LINESTRING EMPTY'))),
  ST_GeomFromGML(ST_AsGML(ST_GeomFromWKT('POLYGON EMPTY'))),
  ST_GeomFromKML(ST_AsKML(ST_GeomFromWKT('POINT EMPTY')));
----
POINT EMPTY | LINESTRING EMPTY | MULTIPOINT EMPTY | MULTILINESTRING EMPTY | MULTIPOLYGON EMPTY | GEOMETRYCOLLECTION EMPTY | POLYGON EMPTY | POINT EMPTY | LINESTRING EMPTY | LINESTRING EMPTY | POLYGON EMPTY | POINT EMPTY

-- case: empty geometries in each format (2)
SELECT ST_PointFromText('POINT EMPTY', 'wkt'),
  ST_LineStringFromText('LINESTRING EMPTY', 'wkt'),
  ST_PolygonFromText('POLYGON EMPTY', 'wkt'),
  ST_GeomFromMySQL(X'00000000010200000000000000'),
  ST_GeomFromGeoHash(''),
  ST_PointFromGeoHash('');
----
POINT EMPTY | LINESTRING EMPTY | POLYGON EMPTY | LINESTRING EMPTY | POLYGON ((-180 -90, -180 90, 180 90, 180 -90, -180 -90)) | POINT (0 0)

-- case: encodings found in exports
SELECT ST_X(w),
  ST_Y(w),
  ST_Area(ST_GeomFromGeoJSON('{"type": "Polygon", "coordinates": [[[0, 0], [8, 0], [8, 3], [0, 0]]]}')),
  ST_Z(ST_GeomFromText('POINT (7 8 125.5)')),
  ST_SRID(ST_PointFromWKB('0101000020346C00000000000090461A410000000088A71141')),
  ST_SRID(ST_PointFromWKB('0101000020346C00000000000090461A410000000088A71141', 0)),
  ST_LinestringFromWKB('0101000020346C00000000000090461A410000000088A71141'),
  ST_PointFromText('0101000020346C00000000000090461A410000000088A71141', 'WKB'),
  ST_PointFromText('1?2?name', '?'),
  ST_MPointFromText('multipoint (1 2)'),
  ST_SRID(ST_MPointFromText('MULTIPOINT (1 2)', 4326)),
  ST_LineFromText('MULTILINESTRING ((0 0, 1 1))')
FROM (SELECT ST_GeomFromWKB('0101000020346C00000000000090461A410000000088A71141') AS w) AS t;
----
430500.0 | 289250.0 | 12.0 | 125.5 | 27700 | 0 | NULL | POINT (430500 289250) | POINT (1 2) | NULL | 4326 | NULL

-- case: geohashes
SELECT ST_PointFromGeoHash('S0', NULL),
  ST_PointFromGeoHash('s0', 99),
  ST_PointFromGeoHash('sa'),
  ST_GeomFromGeoHash('sé'),
  ST_GeomFromGeoHash('s0', -1),
  ST_GeoHash(ST_Point(0, 0), 3),
  ST_GeoHash(ST_Point(180, 90), 99),
  length(ST_GeoHash(ST_Point(0, 0), -1)),
  ST_GeoHash(ST_MakeEnvelope(170, 0, 181, 1), 3);
----
POINT (5.625 2.8125) | POINT (5.625 2.8125) | NULL | NULL | NULL | s00 | zzzzzzzzzzzzzzzzzzzz | 0 | NULL

-- case: GeoJSON features and extra ordinates
SELECT ST_GeomFromGeoJSON('{"type": "Feature", "properties": {"a": 1}, "geometry": {"type": "Point", "coordinates": [1, 2, 3, 4]}}'),
  ST_GeomFromGeoJSON('{"type": "Feature", "geometry": null}'),
  ST_GeomFromGeoJSON('{"type": "LineString", "coordinates": [[1, 2], [3, 4, 5]]}'),
  try_ST_GeomFromGeoJSON('[1]'),
  try_ST_GeomFromGeoJSON('{"type": ["Point"]}'),
  try_ST_GeomFromGeoJSON('{"type": "Point", "coordinates": ["1", "2"]}'),
  try_ST_GeomFromGeoJSON('{"type": "Point", "coordinates": [1]}'),
  try_ST_GeomFromGeoJSON('{"type": "Polygon", "coordinates": [[1, 2]]}'),
  try_ST_GeomFromGeoJSON('{"type": "Polygon", "coordinates": [{}]}'),
  try_ST_GeomFromGeoJSON('{"type": "LineString", "coordinates": [[1, 2]]}'),
  try_ST_GeomFromGeoJSON(repeat('[', 100000));
----
POINT ZM(1 2 3 4) | NULL | LINESTRING Z(1 2 NaN, 3 4 5) | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: GML and KML
SELECT ST_AsEWKT(ST_GeomFromGML('<gml:Point srsName="EPSG:4269"><gml:coord><gml:X>1</gml:X><gml:Y>2</gml:Y></gml:coord></gml:Point>')),
  ST_SRID(ST_GeomFromGML('<Point srsName="urn:ogc:def:crs:OGC:1.3:CRS84"><pos>1 2</pos></Point>')),
  ST_GeomFromGML('<LineString srsDimension="3"><posList>1 2 3 4 5 6</posList></LineString>'),
  ST_GeomFromGML('<LineString><coordinates cs=" " ts="/" decimal=",">1,5 2/3 4</coordinates></LineString>'),
  ST_GeomFromGML('<Box><coordinates>0,1 2,3</coordinates></Box>'),
  ST_GeomFromKML('<LineString><tessellate>1</tessellate><coordinates> 1, 2  3,4 </coordinates></LineString>'),
  ST_GeomFromKML('<MultiGeometry><Point><coordinates>1,2</coordinates></Point><Point><coordinates>3,4</coordinates></Point></MultiGeometry>'),
  try_ST_GeomFromKML(concat(repeat('<MultiGeometry>', 5000), repeat('</MultiGeometry>', 5000))),
  try_ST_GeomFromKML('<Point><coordinates>1,2 3,4</coordinates></Point>'),
  try_ST_GeomFromKML('<Point><coordinates>&x;</coordinates></Point>');
----
SRID=4269;POINT (1 2) | 0 | LINESTRING Z(1 2 3, 4 5 6) | LINESTRING (1.5 2, 3 4) | POLYGON ((0 1, 0 3, 2 3, 2 1, 0 1)) | LINESTRING (1 2, 3 4) | MULTIPOINT ((1 2), (3 4)) | NULL | NULL | NULL

-- case: each row has its own dimensions, and a bad row spoils no other
SELECT ST_MakePoint(1, 2, z, m), try_ST_PointFromText(list, ',')
FROM VALUES (3, 4, '1,2'), (NULL, NULL, '1,x'), (5, NULL, '3,4') AS t(z, m, list);
----
POINT ZM(1 2 3 4) | POINT (1 2)
POINT (1 2) | NULL
POINT Z(1 2 5) | POINT (3 4)

-- case: GML entities are not expanded
SELECT ST_GeomFromGML('<!DOCTYPE Point [<!ENTITY x "1,2">]><Point><coordinates>&x;</coordinates></Point>');
----
error: the XML has a DOCTYPE

-- case: KML entities are not expanded
SELECT ST_GeomFromKML('<!DOCTYPE Point [<!ENTITY x "1,2">]><Point><coordinates>&x;</coordinates></Point>');
----
error: the XML has a DOCTYPE

-- case: a FeatureCollection
SELECT ST_GeomFromGeoJSON('{"type": "FeatureCollection", "features": []}');
----
error: Explode its features

-- case: a space is no delimiter
SELECT ST_PointFromText('1 2', ' ');
----
error: the delimiter must be one of

-- case: a listed ring must be closed
SELECT ST_PolygonFromText('0,0,1,0,1,1', ',');
----
error: is not closed

-- case: a NaN bound
SELECT ST_MakeEnvelope(CAST('NaN' AS DOUBLE), 0, 1, 1);
----
error: a bound is NaN
