"""Sedona's generator of random geometries, after Katiyar et al., "SpiderWeb" (2020)."""

import math
import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from coconino import types
from coconino.config.options import Options
from coconino.errors import AnalysisException
from coconino.formats.base import Format, Request
from coconino.formats.scan import Scan
from coconino.native.arrow import from_numpy
from coconino.spatial.values import to_arrow

# Each number's default, least and greatest value.
_ANY = (-math.inf, math.inf)
_NUMBERS = {
    **dict.fromkeys(("maxWidth", "maxHeight", "maxSize"), (0.01, 0, math.inf)),
    **dict.fromkeys(("percentage", "dither"), (0.5, 0, 1)),
    "buffer": (0.5, 0, math.inf),
    "probability": (0.2, 0, 1),
    "splitRange": (0.5, 0, 0.5),
    **dict.fromkeys(("translateX", "translateY", "skewX", "skewY"), (0, *_ANY)),
    **dict.fromkeys(("scaleX", "scaleY"), (1, *_ANY)),
}
_DISTRIBUTIONS = ("uniform", "gaussian", "diagonal", "bit", "sierpinski", "parcel")
_BATCH_VERTICES = 1 << 18
_CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])


class Spider(Format):
    name = "spider"
    needs_path = False
    read_options = (
        *("n", "numPartitions", "seed", "distribution", "geometryType", "minSegment", "maxSegment", "digits"),
        *_NUMBERS,
    )

    def scan(self, request: Request) -> Scan:
        if request.paths or request.schema is not None:
            raise AnalysisException("spider makes its own rows, so it takes neither a path nor a schema.")
        return _RandomGeometries(request.options)


class _RandomGeometries(Scan):
    def __init__(self, options: Options) -> None:
        self.schema = types.StructType().add("id", types.LongType()).add("geometry", types.GeometryType())
        self._count = options.integer("n", 100, 0)
        self._seed = options.integer("seed", secrets.randbits(63)) % (1 << 64)
        self._distribution = options.choice("distribution", _DISTRIBUTIONS, "uniform")
        is_parcels = self._distribution == "parcel"
        self._geometry_type = options.choice(
            "geometryType", ("point", "box", "polygon"), "box" if is_parcels else "point"
        )
        if is_parcels and self._geometry_type != "box":
            raise options.wrong("geometryType", "box for parcels")
        self._numbers = {name: options.number(name, *limits) for name, limits in _NUMBERS.items()}
        self._digits = options.integer("digits", 10, 1, 52)
        fewest = options.integer("minSegment", 3, 3, 1 << 16)
        self._sides = fewest, options.integer("maxSegment", fewest, fewest, 1 << 16)
        vertices = {"point": 1, "box": 5, "polygon": self._sides[1] + 1}[self._geometry_type]
        self._batch_rows = _BATCH_VERTICES // vertices
        parts = options.integer("numPartitions", min(1 + self._count // self._batch_rows, 1 << 16), 1, 1 << 16)
        self.splits = range(4 ** ((parts.bit_length() - 1) // 2) if is_parcels else parts)
        self.rows = self._count
        self.is_measured = True
        self.widths = {"id": 8, "geometry": 9 + 16 * vertices}

    def batches(self, split: Any, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        first, last = (self._count * each // len(self.splits) for each in (split, split + 1))
        random = np.random.default_rng([self._seed, split])
        step = max(1, last - first) if self._distribution == "parcel" else self._batch_rows
        for start in range(first, last, step):
            ids = np.arange(start, min(start + step, last))
            arrays = [
                from_numpy(ids)
                if name == "id"
                else to_arrow(self._shapes(random, len(ids), split), types.GeometryType())
                for name in columns
            ]
            yield self.conformed(arrays, columns, len(ids))

    def _points(self, random: np.random.Generator, count: int) -> np.ndarray:
        given, shape = self._numbers, (count, 2)
        if self._distribution == "gaussian":
            return random.normal(0.5, 0.1, shape)
        if self._distribution == "diagonal":
            away = random.normal(0, given["buffer"] / 5, count) * (random.random(count) >= given["percentage"])
            return random.random((count, 1)) + np.outer(away / math.sqrt(2), [1, -1])
        if self._distribution == "bit":
            bits = ((random.random(shape) < given["probability"]) / 2.0 ** (at + 1) for at in range(self._digits))
            return sum(bits, np.zeros(shape))
        if self._distribution == "sierpinski":  # the chaos game, played afresh for each point
            moves = (_CORNERS[random.integers(3, size=count)] / 2.0 ** (at + 1) for at in range(24))
            return sum(moves, np.zeros(shape))
        return random.random(shape)

    def _parcels(self, random: np.random.Generator, count: int, split: int) -> tuple[np.ndarray, np.ndarray]:
        """Centres and sizes. A tile's boxes are cut across their longer side until there are enough."""
        side = math.isqrt(len(self.splits))
        margin = self._numbers["splitRange"]
        lows = np.array([divmod(split, side)]) / side
        sizes = np.full((1, 2), 1 / side)
        while cuts := min(len(lows), count - len(lows)):
            along = np.eye(2)[sizes[:cuts].argmax(axis=1)]
            taken = sizes[:cuts] * along * random.uniform(margin, 1 - margin, (cuts, 1))
            lows = np.concatenate([lows, lows[:cuts] + taken])
            sizes = np.concatenate([np.where(along, taken, sizes[:cuts]), sizes[cuts:], sizes[:cuts] - taken])
        return lows + sizes / 2, sizes * (1 - random.uniform(0, self._numbers["dither"], (count, 2)))

    def _moved(self, xy: np.ndarray) -> np.ndarray:
        given = self._numbers
        matrix = np.array([[given["scaleX"], given["skewY"]], [given["skewX"], given["scaleY"]]])
        return xy @ matrix + [given["translateX"], given["translateY"]]

    def _shapes(self, random: np.random.Generator, count: int, split: int) -> np.ndarray:
        given = self._numbers
        if self._distribution == "parcel":
            centres, sizes = self._parcels(random, count, split)
        else:
            centres = self._points(random, count)
            sizes = random.random((count, 2)) * [given["maxWidth"], given["maxHeight"]]
        if self._geometry_type == "point":
            return shapely.points(self._moved(centres))
        if self._geometry_type == "box":
            corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
            return shapely.polygons(self._moved(centres[:, None] + sizes[:, None] * corners))
        sides = random.integers(self._sides[0], self._sides[1] + 1, count)
        owners = np.repeat(np.arange(count), sides)
        # A vertex keeps to the first half of its own sector, so the ring goes round the centre and is simple.
        sectors = np.arange(len(owners)) - np.repeat(np.cumsum(sides) - sides, sides)
        angles = (
            2 * math.pi * ((sectors + random.random(len(owners)) / 2) / sides[owners] + random.random(count)[owners])
        )
        reach = (1 - random.random(len(owners))) * given["maxSize"] / 2
        xy = centres[owners] + reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        return shapely.polygons(shapely.linearrings(self._moved(xy), indices=owners))
