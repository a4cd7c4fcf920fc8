-- Answers are model-labelled from Sedona's rules and the definitions of the grids.

-- case: NULL gives NULL for Bing tiles
SELECT ST_BingTile(NULL, 1, 1), ST_BingTileAt(0, NULL, 1), ST_BingTilesAround(0, 0, NULL), ST_BingTileZoomLevel(NULL),
  ST_BingTileX(NULL), ST_BingTileY(NULL), ST_BingTilePolygon(NULL), ST_BingTileCellIDs(NULL, 1), ST_BingTileToGeom(NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: NULL gives NULL for H3, S2 and geohashes
SELECT ST_H3CellIDs(NULL, 1, true), ST_H3CellDistance(NULL, 1), ST_H3KRing(NULL, 1, true), ST_H3ToGeom(NULL), ST_S2CellIDs(NULL, 1),
  ST_S2ToGeom(NULL), ST_GeoHashNeighbors(NULL), ST_GeoHashNeighbor('s', NULL);
----
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty geometry has no cells, and no cells have no polygons
WITH t AS (SELECT ST_GeomFromWKT('POINT EMPTY') AS e)
SELECT ST_H3ToGeom(ST_H3CellIDs(e, 5, true)), ST_S2ToGeom(ST_S2CellIDs(e, 5)), ST_BingTileToGeom(ST_BingTileCellIDs(e, 5)) FROM t;
----
[] | [] | []

-- case: the ordinates and the first cell of an empty geometry are NULL, and so is what is made of them
WITH t AS (SELECT ST_X(e) AS x, array_min(ST_H3CellIDs(e, 5, true)) AS cell, array_min(ST_BingTileCellIDs(e, 5)) AS tile
  FROM (SELECT ST_GeomFromWKT('POINT EMPTY') AS e))
SELECT ST_BingTileAt(x, x, 1), ST_BingTilesAround(x, x, 1), ST_BingTile(ST_BingTileX(tile), ST_BingTileY(tile), ST_BingTileZoomLevel(tile)),
  ST_BingTilePolygon(tile), ST_H3KRing(cell, 1, true), ST_H3CellDistance(cell, cell) FROM t;
----
NULL | NULL | NULL | NULL | NULL | NULL

-- case: an empty quadkey
SELECT ST_BingTilePolygon('');
----
error: a quadkey is 1 to 23

-- case: an empty geohash has no neighbours
SELECT ST_GeoHashNeighbors('');
----
error: must be 1 to 12

-- case: an empty direction
SELECT ST_GeoHashNeighbor('s', '');
----
error: the direction must be one of

-- case: NULL members stay NULL
SELECT element_at(ST_BingTileToGeom(array('0', NULL)), 2), element_at(ST_H3ToGeom(array(617700169958293503, NULL)), 2),
  element_at(ST_S2ToGeom(array(1152921504606846976, NULL)), 2);
----
NULL | NULL | NULL

-- case: geohashes wrap at the date line and the poles
SELECT ST_GeoHashNeighbor('z', 'e'), ST_GeoHashNeighbor('Z', 'n'), ST_GeoHashNeighbor('000000000000', 'sw');
----
b | p | zzzzzzzzzzzz

-- case: tiles on edges and at the ends of the map
SELECT ST_BingTileAt(0, 0, 1), ST_BingTileAt(180, -85.05112878, 2), ST_BingTileAt(-180, 85.05112878, 2),
  ST_BingTileCellIDs(ST_BingTilePolygon('12031'), 5), ST_BingTileCellIDs(ST_GeomFromWKT('LINESTRING (0 10, 0 20)'), 1),
  ST_BingTileCellIDs(ST_GeomFromWKT('LINESTRING (-9 10, 0 10)'), 1), ST_BingTileCellIDs(ST_GeomFromWKT('LINESTRING (180 9, 180 -9)'), 1),
  size(ST_BingTileCellIDs(ST_MakeEnvelope(-180, -85, 180, 85), 3)), size(ST_BingTilesAround(1, 1, 5));
----
3 | 33 | 00 | [12031] | [1] | [0] | [1, 3] | 64 | 9

-- case: a tile beyond the map
SELECT ST_BingTile(4, 0, 2);
----
error: less than 2 to the power of the zoom level

-- case: the world has every cell, and S2's last faces have negative ids
WITH t AS (SELECT ST_MakeEnvelope(-180, -90, 180, 90) AS world)
SELECT size(ST_H3CellIDs(world, 1, false)), size(ST_H3CellIDs(world, 0, true)), size(ST_S2CellIDs(world, 0)), size(ST_S2CellIDs(world, 3)),
  ST_S2CellIDs(ST_Point(0, -90), 0), round(ST_Area(ST_Union(ST_S2ToGeom(ST_S2CellIDs(world, 0)))), 3),
  round(ST_Area(ST_Union(ST_H3ToGeom(ST_H3CellIDs(world, 0, true)))), 3) FROM t;
----
842 | 122 | 6 | 384 | [-5764607523034234880] | 64800.0 | 64800.0

-- case: too many cells are refused at once
SELECT ST_S2CellIDs(ST_MakeEnvelope(0, 0, 10, 10), 30);
----
error: Use a coarser level

-- case: a number that is no cell
SELECT ST_H3KRing(5, 1, false);
----
error: 5 is not an H3 cell

-- case: cells of different resolutions have no distance
SELECT ST_H3CellDistance(617700169958293503, array_min(ST_H3CellIDs(ST_Point(0, 0), 3, false)));
----
error: different resolutions

-- case: a leaf cell on each face of S2, with answers from the s2rst library
SELECT ST_S2CellIDs(ST_GeomFromWKT('MULTIPOINT (10 20, 100 -5, -111.65 65.2, 170 3, -80 30, 33 -70)'), 30);
----
[-8583243492579008701, -5683462343091697801, 1261844451520563901, 3437792319096427227, 5920631514691245687, 7311502118642071651]
