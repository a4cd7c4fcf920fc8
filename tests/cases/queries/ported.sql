-- Answers were computed with Shapely and pyproj, or model-labelled from Sedona's rules.

-- case: coordinates are longitude first even though EPSG:4326 is formally latitude first, and lower-case codes are accepted
SELECT ST_X(g), ST_Y(g) FROM (SELECT ST_Transform(ST_Point(144.96, -37.81), 'epsg:4326', 'epsg:3857') AS g) AS t;
----
16136873.385392938 | -4552619.846112671

-- case: skipping the datum shift of a national grid silently moves points by more than a hundred metres
-- tolerance: 2e-07
SELECT ST_X(g), ST_Y(g) FROM (SELECT ST_Transform(ST_Point(2683100, 1247900), 'EPSG:2056', 'EPSG:4326') AS g) AS t;
----
8.53899573002387 | 47.37669527541447

-- case: local grids arrive as PROJ strings or as the ESRI WKT in a .prj file, with no EPSG code
-- tolerance: 1e-07
SELECT ST_X(a), ST_Y(a), ST_X(b), ST_Y(b) FROM (SELECT ST_Transform(ST_Point(47.5, -18.9), 'EPSG:4326', '+proj=laea +lat_0=-20 +lon_0=47 +x_0=0 +y_0=0 +datum=WGS84 +units=m +no_defs') AS a, ST_Transform(ST_Point(47.5, -18.9), 'EPSG:4326', 'PROJCS["Site_Grid",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",50000.0],PARAMETER["False_Northing",3000000.0],PARAMETER["Central_Meridian",47.25],PARAMETER["Scale_Factor",1.0],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]') AS b) AS t;
----
52678.853955999024 | 121689.13079813341 | 76338.75324043963 | 909382.4152036931

-- case: sedona Spark lets a plain WKT literal filter a column that has an SRID, so ported queries must not hit a CRS mismatch error
SELECT id FROM (VALUES (1, 8.5, 47.4), (2, 12.5, 41.9)) AS t(id, lon, lat) WHERE ST_Within(ST_SetSRID(ST_Point(lon, lat), 4326), ST_GeomFromText('POLYGON ((6 45, 11 45, 11 48, 6 48, 6 45))'));
----
1

-- case: distance to nothing is undefined, and zero would pass every proximity filter
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('point', 'POINT EMPTY'), ('polygon', 'POLYGON EMPTY'), ('real', 'POINT (6 8)')) AS t(id, wkt))
SELECT id, ST_Distance(g, ST_Point(0, 0)), ST_HausdorffDistance(g, ST_Point(0, 0)) FROM s;
----
point | NULL | NULL
polygon | NULL | NULL
real | 10.0 | 10.0

-- case: spatial aggregates skip NULLs and give NULL for a group with nothing else
WITH s AS (SELECT k, ST_GeomFromText(wkt) AS g FROM (VALUES ('mixed', 'POLYGON ((2 2, 5 2, 5 5, 2 5, 2 2))'), ('mixed', NULL), ('mixed', 'POLYGON ((4 4, 7 4, 7 6, 4 6, 4 4))'), ('void', NULL), ('void', NULL)) AS t(k, wkt))
SELECT k, ST_Area(ST_Union_Aggr(g)), ST_Area(ST_Envelope_Aggr(g)), ST_Area(ST_Intersection_Aggr(g)) FROM s GROUP BY k;
----
mixed | 14.0 | 20.0 | 1.0
void | NULL | NULL | NULL

-- case: broken WKT is an error in Sedona and must not silently become NULL or a shortened shape
SELECT ST_NPoints(ST_GeomFromText(wkt)) FROM (VALUES ('LINESTRING (0 0, 1 1)'), ('LINESTRING (0 0, 1 1, 2')) AS t(wkt);
----
error: not valid WKT

-- case: sedona counts parts and holes from 0 but vertices from 1, unlike PostGIS and SedonaDB, so a wrong base silently picks the wrong piece
SELECT ST_X(ST_GeometryN(m, 0)), ST_X(ST_GeometryN(m, 1)), ST_GeometryN(m, 3) IS NULL, ST_X(ST_PointN(l, 1)), ST_X(ST_PointN(l, -1)), ST_Length(ST_InteriorRingN(p, 1)) FROM (SELECT ST_GeomFromText('MULTIPOINT ((10 0), (20 0), (30 0))') AS m, ST_GeomFromText('LINESTRING (1 0, 2 0, 3 0)') AS l, ST_GeomFromText('POLYGON ((0 0, 20 0, 20 20, 0 20, 0 0), (1 1, 1 2, 2 2, 2 1, 1 1), (5 5, 5 8, 8 8, 8 5, 5 5))') AS p) AS t;
----
10.0 | 20.0 | true | 1.0 | 3.0 | 12.0

-- case: overlay output is often a collection
SELECT ST_Equals(a, b), ST_Equals(a, l), ST_Intersects(a, l), ST_Crosses(l, a) FROM (SELECT ST_GeomFromText('GEOMETRYCOLLECTION (POINT (9 9), LINESTRING (0 2, 4 2))') AS a, ST_GeomFromText('GEOMETRYCOLLECTION (LINESTRING (4 2, 0 2), POINT (9 9))') AS b, ST_GeomFromText('LINESTRING (2 0, 2 4)') AS l) AS t;
----
true | false | true | true

-- case: downstream code compares WKT strings, so Sedona's spacing, number format and SRID prefix matter
SELECT ST_AsText(ST_Point(3.0, -4.25)), ST_AsText(ST_GeomFromText('multipoint(1 2,3 4)')), ST_AsEWKT(ST_SetSRID(ST_GeomFromText('LINESTRING(0 0,1.5 2)'), 4326)), ST_GeometryType(ST_Point(0, 0));
----
POINT (3 -4.25) | MULTIPOINT ((1 2), (3 4)) | SRID=4326;LINESTRING (0 0, 1.5 2) | ST_Point

-- case: CSV exports carry hex EWKB, GeoJSON and three-number WKT with no Z tag, and all three must load
SELECT ST_X(w), ST_Y(w), ST_Area(j), ST_Z(z) FROM (SELECT ST_GeomFromWKB('0101000020346C00000000000090461A410000000088A71141') AS w, ST_GeomFromGeoJSON('{"type": "Polygon", "coordinates": [[[0, 0], [8, 0], [8, 3], [0, 0]]]}') AS j, ST_GeomFromText('POINT (7 8 125.5)') AS z) AS t;
----
430500.0 | 289250.0 | 12.0 | 125.5

-- case: in Spark, double quotes make strings, backticks make names, names ignore case, and bare VALUES columns are col1 and col2
SELECT `site name`, st_x(GEOM) FROM (SELECT col1 AS `Site Name`, ST_GEOMFROMTEXT(col2) AS geom FROM VALUES ("mill", "POINT (2 3)"), ("weir", "POINT (5 7)")) WHERE `SITE NAME` != "weir";
----
mill | 2.0

-- case: coordinates come as CSV strings, decimals, floats and integers, and ST_Point must take them all
SELECT ST_X(ST_Point(lon, lat)), ST_Y(ST_Point(CAST(lon AS DECIMAL(24, 20)), CAST(lat AS DECIMAL(24, 20)))), ST_X(ST_Point(CAST(1.5 AS FLOAT), 2L)), ST_Y(ST_Point(1, 2.25D)) FROM VALUES ('-71.125', '42.375') AS t(lon, lat);
----
-71.125 | 42.375 | 1.5 | 2.25

-- case: the search window is often one geometry picked by a subquery
WITH p AS (SELECT id, ST_Point(x, y) AS g FROM (VALUES (1, 1, 1), (2, 2, 1), (3, 3, 3), (4, 12, 1), (5, 50, 50)) AS t(id, x, y)),
z AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('A', 'POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))'), ('B', 'POLYGON ((10 0, 15 0, 15 5, 10 5, 10 0))')) AS t(id, wkt))
SELECT id FROM p WHERE ST_Intersects(g, (SELECT g FROM z WHERE id = 'A'));
----
1
2
3

-- case: spark sorts NULL first when ascending and indexes arrays from 0, where DuckDB does the opposite on both
WITH s AS (SELECT id, ST_GeomFromText(wkt) AS g FROM (VALUES ('small', 'POLYGON ((0 0, 1 0, 1 2, 0 2, 0 0))'), ('missing', NULL), ('large', 'POLYGON ((0 0, 5 0, 5 5, 0 5, 0 0))')) AS t(id, wkt))
SELECT id, ROW_NUMBER() OVER (ORDER BY ST_Area(g)), ROW_NUMBER() OVER (ORDER BY ST_Area(g) DESC), ST_X(ST_DumpPoints(g)[1]) FROM s;
----
missing | 1 | 3 | NULL
small | 2 | 2 | 1.0
large | 3 | 1 | 5.0
