"""Query boxes, outside which a search can find nothing, and which of a file's boxes they meet.

Boxes are rows of xmin, ymin, xmax and ymax, and include their edges. The answer errs only towards "they meet": a side
that is NaN counts as infinite, and very many query boxes are first merged on a uniform grid.
"""

import numpy as np

_OUTWARDS = np.array([-1.0, -1.0, 1.0, 1.0])
_MOST_COMPARISONS = 1 << 22
_GRID = 64
_ANGLE_SLACK = 1e-7  # radians: the haversine formula loses half its digits at the antipode


def _merged(query_boxes: np.ndarray) -> np.ndarray:
    """One box around all those that start in the same cell of a grid."""
    corners = np.clip(query_boxes[:, :2], -1e300, 1e300)
    low, high = corners.min(axis=0), corners.max(axis=0)
    across, up = ((corners - low) / np.maximum(high - low, 1e-300) * (_GRID - 1)).astype(np.int64).T
    cells = across * _GRID + up
    merged = np.full((4, _GRID * _GRID), -np.inf)
    for side in range(4):
        np.maximum.at(merged[side], cells, query_boxes[:, side] * _OUTWARDS[side])
    return (merged.T * _OUTWARDS)[np.bincount(cells, minlength=_GRID * _GRID) > 0]


def _overlapping(boxes: np.ndarray, query_boxes: np.ndarray) -> np.ndarray:
    """For each of `boxes`, whether it meets any query box."""
    query_boxes = np.where(np.isnan(query_boxes), _OUTWARDS * np.inf, query_boxes)
    if len(query_boxes) * len(boxes) > _MOST_COMPARISONS and len(query_boxes) > _GRID * _GRID:
        query_boxes = _merged(query_boxes)
    met = np.zeros(len(boxes), bool)
    step = max(1, _MOST_COMPARISONS // max(1, len(boxes)))
    xmin, ymin, xmax, ymax = boxes.T[:, :, None]
    for start in range(0, len(query_boxes), step):
        west, south, east, north = query_boxes[start : start + step].T
        met |= ((xmin <= east) & (west <= xmax) & (ymin <= north) & (south <= ymax)).any(axis=1)
    return met


def _caps(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Boxes around all that is within some radians of each point, for longitudes from -360 to 360."""
    lon, lat = (points[:, 0] + 180) % 360 - 180, points[:, 1]
    angles = angles + _ANGLE_SLACK
    up = np.degrees(angles)
    across = np.degrees(np.arcsin(np.sin(angles) / np.cos(np.radians(lat))))
    across[~(np.abs(lat) + up < 90)] = np.inf  # it reaches a pole
    up[np.abs(lat) > 90] = np.inf
    caps = np.column_stack([lon - across, lat - up, lon + across, lat + up])
    return np.concatenate([caps + (turn, 0, turn, 0) for turn in (-360, 0, 360)])


def within_reach(boxes: np.ndarray, targets: np.ndarray, radii: np.ndarray | float, on_sphere: bool) -> np.ndarray:
    """Which boxes come within its radius of some target. On the sphere, targets are points and radii are radians."""
    reach = np.broadcast_to(np.maximum(radii, 0.0), len(targets))
    with np.errstate(invalid="ignore", over="ignore"):
        if not on_sphere:
            return _overlapping(boxes, targets + _OUTWARDS * (reach[:, None] * (1 + 1e-9)))
        is_off_the_map = (np.abs(boxes) > (360, 90, 360, 90)).any(axis=1)
        return is_off_the_map | _overlapping(boxes, _caps(targets, reach))
