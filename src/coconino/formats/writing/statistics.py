"""What a geometry column holds, learnt from its batches as they are written."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from coconino.crs import srids as systems
from coconino.crs.options import Provider
from coconino.errors import ExecutionError, GeometryError
from coconino.formats.nested import FieldPath, converted_at, path_text
from coconino.geometry.codecs.export import Export, export_rows
from coconino.geometry.wkb import DIMENSIONS, TYPE_MASK, TYPE_NAMES
from coconino.native.arrow import arrow_call, pointer_to
from coconino.native.call import failure
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.topics.internal import EXACT_TEXT
from coconino.spatial.values import bitmap, present
from coconino.types import GeometryType


@dataclass
class Findings:
    """What the driver needs to know of a finished file."""

    srids: dict[str, set[int]] = field(default_factory=dict)  # by column


def only_srid(name: str, srids: Iterable[int]) -> int:
    """0 if there is none."""
    if len(found := sorted(srids)) > 1:
        first, second = (
            f"{srid} ({systems.crs_name(srid)})" if systems.is_derived(srid) else srid for srid in found[:2]
        )
        raise ExecutionError(
            f"The column {name} mixes the SRIDs {first} and {second}, but it can have only one CRS. "
            "Bring the values into one with ST_Transform, or label them with ST_SetSRID."
        )
    return found[0] if found else 0


def crs_of(name: str, srid: int, provider: Provider | None) -> Any:
    """The `pyproj.CRS` of a column, or None for the SRID 0."""
    try:
        return systems.crs_of(srid, provider)
    except GeometryError as error:
        raise ExecutionError(f"There is no CRS for {name}, whose SRID is {srid}: {error}") from None


class GeometryStatistics:
    """The SRIDs and geometry types that a column has shown so far, noted as its values are converted.

    Several threads may add to it at once, so its sets are copied before a loop over them.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.words: set[int] = set()  # each a geometry type, with its flags for Z and M
        self.srids: set[int] = set()  # the least and the greatest of each batch

    @property
    def geometry_types(self) -> list[str]:
        return [TYPE_NAMES[type_code - 1] for type_code in sorted({word & TYPE_MASK for word in self.words.copy()})]

    @property
    def dimensions(self) -> set[int]:
        return {word & DIMENSIONS for word in self.words.copy()}

    def note(self, values: pa.Array) -> None:
        self._export(values, Export())

    def as_iso(self, values: pa.Array, bounds: np.ndarray | None = None) -> pa.Array:
        """Take note of a batch, and give its ISO WKB.

        The four rows of `bounds` get each value's xmin, ymin, xmax and ymax, which are NaN if it is NULL or empty.
        """
        wkb = pa.allocate_buffer(values.nbytes + 1)
        offsets = np.zeros(len(values) + 1, np.int64)
        self._export(values, Export(wkb.address, pointer_to(offsets), 0 if bounds is None else pointer_to(bounds)))
        validity = bitmap(present(values)) if values.null_count else None
        return pa.Array.from_buffers(pa.large_binary(), len(values), [validity, pa.py_buffer(offsets), wkb])

    def as_wkt(self, values: pa.Array) -> pa.Array:
        """Take note of a batch, and give its text."""
        self.note(values)
        return kernel_of(EXACT_TEXT)(values) if len(values) else pa.nulls(0, pa.large_string())

    def _export(self, values: pa.Array, export: Export) -> None:
        if values.null_count == len(values) and not (export.bounds and len(values)):
            return
        export.least_srid, export.greatest_srid = 1 << 31, -1 << 31
        with arrow_call((GeometryType(),), [values], len(values)) as call:
            if export_rows(ctypes.addressof(call), ctypes.addressof(export)):
                raise failure(call)
        self.words |= {bit % 8 | bit // 8 << 30 for bit in range(32) if export.types >> bit & 1}
        self.srids |= {export.least_srid, export.greatest_srid} if export.types else set()


class TextGeometries:
    """Converts the geometries at some field paths to WKT."""

    def __init__(self, field_paths: Iterable[FieldPath]) -> None:
        self._statistics_by_column = {
            field_path: GeometryStatistics(path_text(field_path)) for field_path in field_paths
        }

    def converted(self, name: str, values: pa.Array) -> pa.Array:
        """A column, which may have none of them."""
        for field_path, statistics in self._statistics_by_column.items():
            values = converted_at(values, field_path[1:], statistics.as_wkt) if field_path[0] == name else values
        return values

    @property
    def findings(self) -> Findings:
        return Findings({statistics.name: statistics.srids for statistics in self._statistics_by_column.values()})
