-- Expected values are from pyproj, or model-labelled.

-- case: longitude comes first, and a code may be in lower case
SELECT ST_Transform(ST_Point(144.96, -37.81), 'epsg:4326', 'epsg:3857')
----
POINT (16136873.385392938 -4552619.846112671)

-- case: a national grid gets its datum shift
-- tolerance: 2e-7
SELECT ST_Transform(ST_Point(2683100, 1247900), 'EPSG:2056', 'EPSG:4326')
----
POINT (8.53899573002387 47.37669527541447)

-- case: a PROJ string and the WKT of a .prj file need no code
-- tolerance: 1e-7
SELECT ST_AsText(ST_Transform(ST_Point(47.5, -18.9), 'EPSG:4326', '+proj=laea +lat_0=-20 +lon_0=47 +x_0=0 +y_0=0 +datum=WGS84 +units=m +no_defs')),
  ST_Transform(ST_Point(47.5, -18.9), 'EPSG:4326', 'PROJCS["Site_Grid",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",50000.0],PARAMETER["False_Northing",3000000.0],PARAMETER["Central_Meridian",47.25],PARAMETER["Scale_Factor",1.0],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]')
----
POINT (52678.853955999024 121689.13079813341) | POINT (76338.75324043963 909382.4152036931)

-- case: with no SRID and no source, nothing is guessed
SELECT ST_X(ST_Transform(ST_Point(11.5, 48.1), 'EPSG:3857'))
----
error: ST_Transform: the geometry has no SRID

-- case: a literal without an SRID filters a column that has one
SELECT id FROM (VALUES (1, 8.5, 47.4), (2, 12.5, 41.9)) AS t(id, lon, lat)
WHERE ST_Within(ST_SetSRID(ST_Point(lon, lat), 4326), ST_GeomFromText('POLYGON ((6 45, 11 45, 11 48, 6 48, 6 45))'))
----
1

-- case: NULL stays NULL, and empty stays empty
SELECT ST_Transform(NULL, 'EPSG:3857'), ST_Transform(ST_Point(1, 2), NULL, 'EPSG:3857'),
  ST_AsEWKT(ST_Transform(ST_GeomFromWKT('POINT EMPTY', 4326), 'EPSG:3857')),
  ST_Transform(ST_GeomFromWKT('POLYGON EMPTY', 4326), '', 'EPSG:3857')
----
NULL | NULL | SRID=3857;POINT EMPTY | POLYGON EMPTY

-- case: Z and M are kept, and heights are converted where the systems have them
SELECT ST_Transform(ST_GeomFromWKT('POINT ZM (180 0 3 4)', 4326), 'EPSG:3857'),
  ST_Transform(ST_GeomFromWKT('POINT M (180 0 4)', 4326), 'EPSG:3857'),
  ST_Transform(ST_GeomFromWKT('POINT Z (0 0 10)', 4979), 'EPSG:4978')
----
POINT ZM(20037508.342789244 0 3 4) | POINT M(20037508.342789244 0 4) | POINT Z(6378147 0 0)

-- case: the source overrides the SRID, equal codes only label, and an equivalent definition gives its code
SELECT ST_Transform(ST_SetSRID(ST_Point(180, 0), 2056), 'EPSG:4326', 'EPSG:3857'),
  ST_AsEWKT(ST_Transform(ST_Point(1, 2), 'EPSG:990000', 'epsg:990000')),
  ST_SRID(ST_Transform(ST_Point(9, 48), 'WGS84', '+proj=utm +zone=32 +datum=WGS84'))
----
POINT (20037508.342789244 0) | SRID=990000;POINT (1 2) | 32632

-- case: the SRID and the target vary by row
SELECT id, round(ST_X(ST_Transform(ST_SetSRID(ST_Point(x, 0), srid), target)))
FROM VALUES (1, 500000, 32632, 'EPSG:4326'), (2, 9, 4326, 'EPSG:32632'), (3, 500000, 32631, 'EPSG:4326'),
  (4, 7, 4326, 'EPSG:4326'), (5, 7, 4326, NULL), (6, 500000, 32632, 'EPSG:4326') t(id, x, srid, target)
----
1 | 9.0
2 | 500000.0
3 | 3.0
4 | 7.0
5 | NULL
6 | 9.0

-- case: a point off the map is an error, not infinity
SELECT ST_Transform(ST_GeomFromWKT('LINESTRING (0 0, 37 122)'), 'EPSG:4326', 'EPSG:3857')
----
error: ST_Transform: the point (37 122) cannot be transformed

-- case: an unknown code is an error
SELECT ST_Transform(ST_Point(1, 2), 'EPSG:4326', 'EPSG:990000')
----
error: the CRS EPSG:990000 is not in PROJ's database

-- case: a word is not taken for part of some CRS's name
SELECT ST_Transform(ST_Point(1, 2), 'EPSG:4326', 'foo')
----
error: 'foo' is not a CRS

-- case: a geocentric result would lose its third axis
SELECT ST_Transform(ST_Point(1, 2), 'EPSG:4326', 'EPSG:4978')
----
error: a geocentric CRS needs a Z

-- case: a datum that is not known needs no shift
SELECT ST_Transform(ST_Point(1, 2), '+proj=longlat +ellps=bessel', 'EPSG:4326', false)
----
POINT (1 2)

-- case: the legacy mode refuses to go without a datum shift
-- conf: spark.sedona.crs.geotools=all
SELECT ST_Transform(ST_Point(1, 2), '+proj=longlat +ellps=bessel', 'EPSG:4326', false)
----
error: ST_Transform: no datum shift is known

-- case: the legacy mode takes an unknown datum unless told, and strict transformations work where there is a shift
-- conf: spark.sedona.crs.geotools=ALL
-- tolerance: 2e-7
SELECT ST_Transform(ST_Point(1, 2), '+proj=longlat +ellps=bessel', 'EPSG:4326'),
  ST_Transform(ST_Point(2683100, 1247900), 'EPSG:2056', 'EPSG:4326', false)
----
POINT (1 2) | POINT (8.53899573002387 47.37669527541447)

-- case: a CRS is shown and set on an empty geometry too, and NULL stays NULL
SELECT ST_CRS(ST_SetCRS(ST_GeomFromWKT('POINT EMPTY'), 'ESRI:54009')), ST_CRS(ST_GeomFromWKT('POINT EMPTY', 2056)),
  ST_SRID(ST_SetCRS(ST_GeomFromWKT('POINT EMPTY'), 'OGC:CRS84')), ST_CRS(NULL), ST_SetCRS(NULL, 'EPSG:4326')
----
ESRI:54009 | EPSG:2056 | 4326 | NULL | NULL

-- case: a CRS that is not known cannot be set
SELECT ST_SetCRS(ST_Point(1, 2), 'EPSG:990000')
----
error: ST_SetCRS: the CRS EPSG:990000 is not in PROJ's database
