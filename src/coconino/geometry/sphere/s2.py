"""The S2 grid: a cube's six faces, each quartered 30 times over and numbered along a Hilbert curve.

A cell is (x, y) at a level, with the faces side by side: its face is `x >> level`. Arguments are arrays.
"""

import numpy as np

MAX_LEVEL = 30

# For each face, its normal and the directions of u and v.
_X, _Y, _Z = np.eye(3)
_FRAMES = np.array([[_X, _Y, _Z], [_Y, -_X, _Z], [_Z, -_X, -_Y], [-_X, -_Z, -_Y], [-_Y, -_Z, _X], [-_Z, _Y, _X]])
# By the curve's orientation, the quadrant (2i + j) at each of its four steps; and how each step turns the curve.
_QUADRANTS = np.array([[0, 1, 3, 2], [0, 2, 3, 1], [3, 2, 0, 1], [3, 1, 0, 2]])
_STEPS, _TURNS = np.argsort(_QUADRANTS), np.array([1, 0, 0, 3])


def cells_at(lon: np.ndarray, lat: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of the cell that holds each point, by S2's quadratic projection."""
    lon, lat = np.radians(lon), np.radians(lat)
    xyz = np.column_stack([np.cos(lon) * np.cos(lat), np.sin(lon) * np.cos(lat), np.sin(lat)])
    axis = 2 - np.abs(xyz[:, ::-1]).argmax(1)  # of equals, S2 takes the last
    face = axis + 3 * (xyz[np.arange(len(xyz)), axis] < 0)
    local = np.einsum("nij,nj->in", _FRAMES[face], xyz)
    uv = local[1:] / local[0]
    half = np.sqrt(1 + 3 * np.abs(uv)) / 2
    i, j = (np.where(uv >= 0, half, 1 - half) * (1 << level)).astype(np.int64).clip(0, (1 << level) - 1)
    return (face << level) + i, j


def to_ids(x: np.ndarray, y: np.ndarray, level: int) -> np.ndarray:
    """The 64-bit ids of cells. Those on faces 4 and 5 are negative."""
    ids = x >> level
    orientation = ids & 1
    for bit in reversed(range(level)):
        step = _STEPS[orientation, 2 * (x >> bit & 1) + (y >> bit & 1)]
        ids = 4 * ids + step
        orientation = orientation ^ _TURNS[step]
    return (2 * ids + 1) << 2 * (MAX_LEVEL - level)


def levels_of(ids: np.ndarray) -> np.ndarray:
    """The level of each id, or -1 for a number that is no cell's id."""
    zeros = np.bitwise_count(((ids & -ids) - 1).view(np.uint64)).astype(np.int64)
    return np.where((zeros % 2 == 0) & (zeros <= 60) & (ids >> 61 & 7 < 6), MAX_LEVEL - zeros // 2, -1)


def from_ids(ids: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
    x, y = ids >> 61 & 7, np.zeros_like(ids)
    orientation = x & 1
    for depth in range(level):
        step = ids >> 59 - 2 * depth & 3
        quadrant = _QUADRANTS[orientation, step]
        x = 2 * x + (quadrant >> 1)
        y = 2 * y + (quadrant & 1)
        orientation = orientation ^ _TURNS[step]
    return x, y


def _positions(x: np.ndarray, y: np.ndarray, level: int, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    st = (np.column_stack([x & (1 << level) - 1, y])[:, None] + offsets) / (1 << level)
    uv = np.where(st >= 0.5, 4 * st * st - 1, 1 - 4 * (1 - st) ** 2) / 3
    frames = _FRAMES[x >> level]
    px, py, pz = np.moveaxis(frames[:, :1] + uv @ frames[:, 1:], -1, 0)
    return np.degrees(np.arctan2(py, px)), np.degrees(np.arctan2(pz, np.hypot(px, py)))


_AROUND = np.array([[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5], [0.5, 0.5]])


def outlines(x: np.ndarray, y: np.ndarray, level: int) -> np.ndarray:
    """Longitude and latitude of each corner and then the middle of the edge after it, anticlockwise.

    From level 1, cells meet the date line only at their edges and the poles only at corners. Such a corner has
    the longitude of the cell's centre.
    """
    lon, lat = _positions(x, y, level, _AROUND)
    centre = lon[:, 8:]
    lon = np.where(np.abs(lat) == 90, centre, np.where(np.abs(lon) == 180, np.copysign(180, centre), lon))
    return np.stack([lon[:, :8], lat[:, :8]], axis=-1)
