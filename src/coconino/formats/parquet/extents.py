"""Where a row group's geometries are, as far as its file's footer tells."""

import math
from typing import Any

import numpy as np

from coconino.formats.parquet.files import Footer
from coconino.formats.parquet.geo_footer import BOX_SIDES, GeoColumn

_ANYWHERE = (-math.inf, math.inf)
_POLYGONAL_CODES = (3, 6, 7)  # a collection may hold polygons
Range = tuple[float, float]


def _range(chunk: object) -> Range | None:
    """The least and greatest of a column of floats."""
    statistics = chunk.statistics  # type: ignore[attr-defined]
    if statistics is None or not statistics.has_min_max or statistics.physical_type not in ("FLOAT", "DOUBLE"):
        return None
    return (statistics.min, statistics.max) if statistics.min <= statistics.max else None


def _unwrapped(low: float | None, high: float | None) -> Range:
    """A box that crosses the antimeridian has its sides swapped. In the plane, its geometries may span the middle."""
    return (low, high) if low is not None and high is not None and low <= high else _ANYWHERE


def _side_leaves(footer: Footer, name: str, column: GeoColumn) -> list[int] | None:
    """The stored columns that hold xmin, ymin, xmax and ymax."""
    if column.encoding.upper() != "WKB":
        axes = {path.rpartition(".")[2]: path for path in footer.leaves if path.startswith(f"{name}.")}
        paths = [axes.get(side[0]) for side in BOX_SIDES]
    else:
        paths = [".".join((column.covering or {}).get(side, ())) for side in BOX_SIDES]
    return [footer.leaves[path] for path in paths if path] if all(path in footer.leaves for path in paths) else None


def _spanned(lows: Range | None, highs: Range | None) -> Range:
    if lows is None or highs is None or lows[0] > highs[0] or lows[1] > highs[1]:  # some row's sides are swapped
        return _ANYWHERE
    return lows[0], highs[1]


def _may_wrap(wests: Range | None, easts: Range | None) -> bool:
    """Whether some row's box may cross the antimeridian, with its west side to the right of its east side.

    The least and greatest of each side cannot show such a box among others, only that there is room for one.
    """
    if wests is None or easts is None or max(map(abs, (*wests, *easts))) > 360:  # not degrees
        return False
    return wests[1] > 0 > easts[0] or wests[1] - easts[0] > 180


def _lacks_boxes(group: Any, geometry: int, side: int) -> bool:
    """Whether some geometry has no box, as when a tool that does not know of coverings has added rows."""
    shapes, boxes = (group.column(leaf).statistics for leaf in (geometry, side))
    is_counted = shapes is not None and boxes is not None and shapes.has_null_count and boxes.has_null_count
    return is_counted and boxes.null_count > shapes.null_count


def _covered(group: Any, sides: list[int], may_wrap: bool) -> tuple[Range, Range] | None:
    """The ranges of X and Y by the statistics of the columns that hold the sides, if they have any."""
    if not any(ranges := [_range(group.column(leaf)) for leaf in sides]):
        return None
    return _ANYWHERE if may_wrap and _may_wrap(*ranges[::2]) else _spanned(*ranges[::2]), _spanned(*ranges[1::2])


def group_boxes(footer: Footer, name: str) -> np.ndarray:
    """xmin, ymin, xmax and ymax for each row group, which are infinite where they are not known.

    Statistics win over the `geo` key's box, which stays as it was when a tool that does not know it adds rows.
    """
    boxes = np.tile([-math.inf, -math.inf, math.inf, math.inf], (max(1, footer.metadata.num_row_groups), 1))
    if (column := footer.geometries.get(name)) is None or column.edges != "planar":
        return boxes
    whole, wraps = (_ANYWHERE, _ANYWHERE), False
    if column.bbox and len(column.bbox) in (4, 6, 8):
        lows = column.bbox[: len(column.bbox) // 2]
        highs = column.bbox[len(column.bbox) // 2 :]
        whole = (_unwrapped(lows[0], highs[0]), _unwrapped(lows[1], highs[1]))
        wraps = lows[0] > highs[0]
    sides = _side_leaves(footer, name, column)
    # Boxes that our writer computed are complete, and planar.
    paths = (column.covering or {}).values() if column.encoding.upper() == "WKB" else ()
    is_foreign = any(path[:1] and path[0] not in footer.notes.computed for path in paths)
    has_only_points = bool(column.geometry_types) and all(each.startswith("Point") for each in column.geometry_types)
    may_wrap = is_foreign and not has_only_points and whole[0][1] - whole[0][0] > 180
    for number, box in enumerate(boxes[: footer.metadata.num_row_groups]):
        group, (x, y) = footer.metadata.row_group(number), whole
        stated = group.column(footer.leaves[name]).geo_statistics if name in footer.typed else None
        if stated is not None and stated.xmin is not None:
            x, y = _unwrapped(stated.xmin, stated.xmax), _unwrapped(stated.ymin, stated.ymax)
        elif sides and is_foreign and _lacks_boxes(group, footer.leaves[name], sides[0]):
            x, y = _ANYWHERE, _ANYWHERE
        elif sides and (covered := _covered(group, sides, may_wrap)):
            x = _ANYWHERE if wraps and column.covering else covered[0]
            y = covered[1]
        box[:] = x[0], y[0], x[1], y[1]
    # Writers round boxes to single precision, and not all of them outwards.
    outwards = np.array([-1, -1, 1, 1])
    with np.errstate(invalid="ignore"):
        boxes += outwards * (np.abs(boxes) * 2.0**-22 + 1e-37)
    if may_wrap and whole[0] != _ANYWHERE and (boxes[:, 0].min() > whole[0][0] or boxes[:, 2].max() < whole[0][1]):
        boxes[:, ::2] = _ANYWHERE  # the file reaches beyond all its groups, so some box wraps
    return np.where(np.isfinite(boxes), boxes, outwards * math.inf)


def may_have_polygons(footer: Footer, name: str) -> bool:
    column = footer.geometries.get(name)
    if column is None:
        return True
    if column.geometry_types or column.encoding.upper() != "WKB":
        geometry_types = " ".join(column.geometry_types or [column.encoding]).lower()
        return "polygon" in geometry_types or "collection" in geometry_types
    groups = map(footer.metadata.row_group, range(footer.metadata.num_row_groups))
    stated = (group.column(footer.leaves[name]).geo_statistics for group in groups)
    codes = ((each and each.geospatial_types) or _POLYGONAL_CODES for each in stated)
    return any(code % 1000 in _POLYGONAL_CODES for listed in codes for code in listed)
