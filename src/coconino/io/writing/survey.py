"""What a geometry column holds, learnt from its batches as they are written."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.catalog.values import present
from coconino.crs.options import Provider
from coconino.errors import ExecutionError, GeometryError
from coconino.geometry.export import BOUNDS, ISO_WKB
from coconino.geometry.wkb import DIMENSIONS, HAS_SRID, KIND, TYPE_NAMES
from coconino.native.arrow import run


@dataclass
class Findings:
    """What the driver needs to know of a finished file."""

    srids: dict[str, set[int]] = field(default_factory=dict)  # by column
    warnings: set[str] = field(default_factory=set)


def distinct(numbers: np.ndarray) -> set[int]:
    """There is mostly one, which needs no sort."""
    return set((numbers[:1] if (numbers == numbers[:1]).all() else np.unique(numbers)).tolist())


def only_srid(name: str, srids: Iterable[int]) -> int:
    """0 if there is none."""
    if len(found := sorted(srids)) > 1:
        raise ExecutionError(
            f"The column {name} mixes the SRIDs {found[0]} and {found[1]}, but it can have only one CRS. "
            "Bring the values into one with ST_Transform, or label them with ST_SetSRID."
        )
    return found[0] if found else 0


def crs_of(name: str, srid: int, provider: Provider | None) -> Any:
    from coconino.crs.definitions import definition  # it imports pyproj

    try:
        return definition(f"EPSG:{srid}", provider)
    except GeometryError as error:
        raise ExecutionError(f"There is no CRS for {name}, whose SRID is {srid}: {error}") from None


def bounds_of(values: pa.Array) -> np.ndarray:
    """A row of xmin, ymin, xmax and ymax for each geometry. They are NaN if it is NULL or empty."""
    count = len(values) - values.null_count
    bounds = np.frombuffer(run(BOUNDS, values).buffers()[2], np.float64, 4 * count) if count else np.empty(0)
    if not values.null_count:
        return bounds.reshape(-1, 4)
    spread = np.full((len(values), 4), np.nan)
    spread[present(values)] = bounds.reshape(-1, 4)
    return spread


class Survey:
    def __init__(self, name: str) -> None:
        self.name = name
        self.words: set[int] = set()  # each a kind, with its flags for Z and M
        self.srids: set[int] = set()

    @property
    def kinds(self) -> list[str]:
        return [TYPE_NAMES[kind - 1] for kind in sorted({word & KIND for word in self.words})]

    @property
    def dimensions(self) -> set[int]:
        return {word & DIMENSIONS for word in self.words}

    def note(self, values: pa.Array) -> None:
        if values.null_count == len(values):
            return
        _, offsets, data = (values := values.cast(pa.large_binary())).buffers()
        starts = np.frombuffer(offsets, np.int64, len(values), 8 * values.offset)[present(values)]
        numbers = np.ndarray(max(data.size - 3, 0), "<u4", data, strides=1)  # the one that starts at each byte
        words = numbers[starts + 1]
        self.words |= {word & ~HAS_SRID for word in distinct(words)}
        self.srids |= distinct(np.where(words & HAS_SRID, numbers[starts + 5], 0))

    def as_iso(self, values: pa.Array) -> pa.Array:
        """Take note of a batch, and give its ISO WKB."""
        iso = values.cast(pa.large_binary()) if values.null_count == len(values) else run(ISO_WKB, values)
        self.note(values)
        return iso
