"""Cells: Bing tiles, H3, S2 and the neighbours of geohashes."""

import math
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.codecs.decimals import ZERO
from coconino.geometry.wkb import (
    COUNT_BYTES,
    POLYGON,
    PREFIX_BYTES,
    XY_BYTES,
    write_count,
    write_header,
    write_xy,
)
from coconino.native.call import Call, Span, emit, error_code, fail
from coconino.native.linking import kernel
from coconino.native.memory import octets
from coconino.spatial.covering import check_level, check_size, descend, distinct_by_row, map_members, points_and_shapes
from coconino.spatial.declaration import st_function
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import by_row
from coconino.spatial.signatures import Doubles, Geometries, Geometry, GeometryLists, Integers, Text, TextLists
from coconino.spatial.values import objects, via_arrow

_MAX_ZOOM = 23
_MAX_LATITUDE = 85.05112878
_OFF_THE_MAP = f"tiles reach to longitude 180 and latitude {_MAX_LATITUDE}. Put the longitude first, and clip to those."

OFF_THE_MAP = error_code(_OFF_THE_MAP)
BAD_ZOOM = error_code(f"the zoom level must be between 1 and {_MAX_ZOOM}.")
BAD_TILE = error_code("a tile's x and y must be at least 0, and less than 2 to the power of the zoom level.")
BAD_QUADKEY = error_code(f"a quadkey is 1 to {_MAX_ZOOM} of the digits 0 to 3. Make one with ST_BingTileAt.")


@kernel
def _side(call: Call, zoom: int) -> int:
    if not 1 <= zoom <= _MAX_ZOOM:
        fail(call, BAD_ZOOM)
    return 1 << zoom


@kernel
def _west(x: Any, zoom: int) -> Any:
    """The longitude of a column's west edge. Python also calls this on an array of columns."""
    return x * 360 / (1 << zoom) - 180


@kernel
def _north(y: int, zoom: int) -> float:
    return 90 - 360 * math.atan(math.exp((y / (1 << zoom) - 0.5) * 2 * math.pi)) / math.pi


@kernel
def _quadkey(call: Call, x: int, y: int, zoom: int) -> Span:
    if min(x, y) < 0 or max(x, y) >= _side(call, zoom):
        fail(call, BAD_TILE)
    text = emit(call, zoom)
    for i in range(zoom):
        octets(text.address)[zoom - 1 - i] = ZERO + ((x >> i) & 1) + 2 * ((y >> i) & 1)
    return text


@kernel
def _tile(call: Call, quadkey: Span) -> tuple[int, int, int]:
    x = y = 0
    if not 1 <= quadkey.length <= _MAX_ZOOM:
        fail(call, BAD_QUADKEY)
    for i in range(quadkey.length):
        digit = octets(quadkey.address)[i] - ZERO
        if not 0 <= digit <= 3:
            fail(call, BAD_QUADKEY)
        x, y = 2 * x + (digit & 1), 2 * y + (digit >> 1)
    return x, y, quadkey.length


@st_function("ST_BingTile")
def tile(call: Call, tile_x: int, tile_y: int, zoom_level: int) -> Text:
    """The quadkey of a tile. Columns count from the west and rows from the north, from 0. The zoom is from 1 to 23.

    sql> SELECT ST_BingTile(3, 5, 3)
    213
    """
    return _quadkey(call, tile_x, tile_y, zoom_level)


@st_function("ST_BingTileAt")
def tile_at(call: Call, longitude: float, latitude: float, zoom_level: int) -> Text:
    """The quadkey of the tile that holds a place. One on an edge goes east or south. The map ends at latitude 85.05.

    sql> SELECT ST_BingTileAt(10, -20, 3)
    300
    """
    side = _side(call, zoom_level)
    if not (abs(longitude) <= 180 and abs(latitude) <= _MAX_LATITUDE):
        fail(call, OFF_THE_MAP)
    x = int((longitude + 180) / 360 * side)
    y = int((0.5 - math.atanh(math.sin(math.radians(latitude))) / (2 * math.pi)) * side)
    # Rounding must not put a place outside its tile's polygon.
    x -= longitude < _west(x, zoom_level)
    y += int(latitude <= _north(y + 1, zoom_level)) - int(latitude > _north(y, zoom_level))
    return _quadkey(call, min(x, side - 1), min(max(y, 0), side - 1), zoom_level)


@st_function("ST_BingTileX")
def tile_column(call: Call, quad_key: Text) -> int:
    """The tile's column, counted from 0 in the west.

    sql> SELECT ST_BingTileX('213')
    3
    """
    return _tile(call, quad_key)[0]


@st_function("ST_BingTileY")
def tile_row(call: Call, quad_key: Text) -> int:
    """The tile's row, counted from 0 in the north.

    sql> SELECT ST_BingTileY('213')
    5
    """
    return _tile(call, quad_key)[1]


@st_function("ST_BingTileZoomLevel")
def tile_zoom(call: Call, quad_key: Text) -> int:
    """The tile's zoom level, which is the length of its quadkey.

    sql> SELECT ST_BingTileZoomLevel('213')
    3
    """
    return _tile(call, quad_key)[2]


@st_function("ST_BingTilePolygon")
def tile_polygon(call: Call, quad_key: Text) -> Geometry:
    """The tile's rectangle in longitude and latitude, anticlockwise from its north-west corner, with SRID 0.

    sql> SELECT ST_BingTilePolygon('1')
    POLYGON ((0 85.0511287798066, 0 0, 180 0, 180 85.0511287798066, 0 85.0511287798066))
    """
    x, y, zoom = _tile(call, quad_key)
    west = _west(x, zoom)
    east = _west(x + 1, zoom)
    north = _north(y, zoom)
    south = _north(y + 1, zoom)
    room = emit(call, PREFIX_BYTES + COUNT_BYTES + 5 * XY_BYTES)
    end = write_xy(write_count(write_count(write_header(room.address, POLYGON, 0), 1), 5), west, north)
    write_xy(write_xy(write_xy(write_xy(end, west, south), east, south), east, north), west, north)
    return room


@st_function("ST_BingTileToGeom")
def tile_polygons(quad_keys: TextLists) -> GeometryLists:
    """ST_BingTilePolygon of each member.

    sql> SELECT ST_X(ST_Centroid(element_at(ST_BingTileToGeom(array('0', '1')), 2)))
    90.0
    """
    return map_members(quad_keys, lambda keys: via_arrow(kernel_of(tile_polygon), keys))


@st_function("ST_BingTilesAround")
def tiles_around(longitude: Doubles, latitude: Doubles, zoom_level: Integers) -> TextLists:
    """The quadkeys of the 3 by 3 tiles around a place, column by column. There are fewer at the edges of the map.

    sql> SELECT ST_BingTilesAround(-170, 80, 2)
    [00, 02, 01, 03]
    """
    middle = via_arrow(kernel_of(tile_at), longitude, latitude, zoom_level)
    steps = np.mgrid[-1:2, -1:2].reshape(2, 9)
    x, y = (via_arrow(kernel_of(axis), middle)[:, None] + step for axis, step in zip((tile_column, tile_row), steps))
    on_map = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < 1 << zoom_level[:, None])
    rows = np.nonzero(on_map)[0]
    return objects(by_row(via_arrow(kernel_of(tile), x[on_map], y[on_map], zoom_level[rows]), rows, len(middle)))


def _row_top(call: Call, y: int, zoom: int) -> float:
    """As `_north`, but the outer rows reach to the stated limit, which is rounded up."""
    if y == 0:
        return _MAX_LATITUDE
    return -_MAX_LATITUDE if y == 1 << zoom else _north(y, zoom)


def _bounds(x: np.ndarray, y: np.ndarray, zoom: int) -> np.ndarray:
    south = via_arrow(kernel_of(_row_top), y + 1, [zoom])
    north = via_arrow(kernel_of(_row_top), y, [zoom])
    return np.column_stack([_west(x, zoom), south, _west(x + 1, zoom), north])


def _meets(shapes: np.ndarray, x: np.ndarray, y: np.ndarray, zoom: int) -> np.ndarray:
    """Whether a shape needs a tile: it enters it, or is a line along an edge that belongs to it."""
    boxes = shapely.box(*_bounds(x, y, zoom).T)
    needed = shapely.intersects(shapes, boxes)
    partly = np.flatnonzero(needed & ~shapely.contains(shapes, boxes))
    touching = partly[shapely.touches(shapes[partly], boxes[partly])]
    needed[touching], last = False, (1 << zoom) - 1
    for i in touching[shapely.get_dimensions(shapes[touching]) == 1]:
        edges = shapely.get_segments(boxes[i].exterior)[[x[i] == last, True, True, y[i] == last]]  # from the east one
        needed[i] = shapely.length(shapely.intersection(shapes[i], edges)).any()
    return needed


@st_function("ST_BingTileCellIDs", on_globe=True)
def covering_tiles(geometry: Geometries, zoom_level: int) -> TextLists:
    """The quadkeys, in order, of the tiles that it takes to cover a geometry. Tiles that it only touches are left out.

    sql> SELECT ST_BingTileCellIDs(ST_MakeEnvelope(-10, 0, 10, 10), 2)
    [03, 12]
    """
    check_level(zoom_level, 1, _MAX_ZOOM)
    if (np.abs(shapely.bounds(geometry)) > [180, _MAX_LATITUDE] * 2).any():
        raise GeometryError(_OFF_THE_MAP)
    xy, rows, shapes, owners = points_and_shapes(geometry)
    check_size(shapes, owners, (360 / 2**zoom_level) ** 2, 510 / 2**zoom_level)
    which, x, y = descend(shapes, 1, zoom_level, _bounds, _meets)
    keys = np.concatenate(
        [via_arrow(kernel_of(tile_at), *xy.T.copy(), [zoom_level]), via_arrow(kernel_of(tile), x, y, [zoom_level])]
    )
    return distinct_by_row(keys.astype(str), np.concatenate([rows, owners[which]]), len(geometry))
