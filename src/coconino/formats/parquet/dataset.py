"""Parquet files as one table."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from coconino import types
from coconino.errors import AnalysisException, GeometryError, without_url_secrets
from coconino.formats import geoarrow
from coconino.formats.bad_records import LENIENT, mode_of
from coconino.formats.base import Request
from coconino.formats.file_scan import check_declared
from coconino.formats.nested import path_text
from coconino.formats.parquet.extents import group_boxes, may_have_polygons
from coconino.formats.parquet.files import BYTES, Footer, read_footers
from coconino.formats.parquet.geo_footer import GeoColumn
from coconino.formats.parquet.schemas import merged_schema, restored_partitions
from coconino.formats.parquet.sizes import footer_statistics, spread
from coconino.storage.partitions import partition_columns


def _check_geometries(footer: Footer) -> None:
    if footer.geo is None and not footer.typed and not footer.spatial:
        raise AnalysisException(
            f"{footer.name} is not GeoParquet: its footer has no geo metadata. "
            "Read it as parquet, and its geometries with ST_GeomFromWKB."
        )
    for name, column in footer.geometries.items():
        data_type = footer.fields[name]
        encoding = column.encoding.lower()
        if encoding not in ("wkb", *geoarrow.ENCODINGS):
            raise AnalysisException(f"The column {name} of {footer.name} has the unknown encoding {column.encoding}.")
        is_wkb = str(getattr(data_type, "storage_type", data_type)) in BYTES
        if not (is_wkb if encoding == "wkb" else geoarrow.is_encoded(data_type, encoding)):
            raise AnalysisException(
                f"The column {name} of {footer.name} is said to be encoded as {column.encoding}, but is {data_type}."
            )


class Dataset:
    """The Parquet files of one read, with their merged schema. It implements the planner's `RowGroups`."""

    def __init__(self, request: Request, is_geoparquet: bool) -> None:
        self.footers = read_footers(request)
        self._declared = request.schema
        if self._declared is not None:
            check_declared(self._declared)
        self._merges = request.options.flag("mergeSchema", True)
        self.label = os.path.basename(without_url_secrets(request.paths[0]).partition("?")[0].rstrip("/")) or "parquet"
        self.file_count = len(self.footers)
        # One footer of each shape. Most tables have one shape, and then only that footer is looked into.
        self.shapes: list[Footer] = []
        for footer in self.footers:
            if not any(footer.metadata.schema.equals(each.metadata.schema) for each in self.shapes):
                self.shapes.append(footer)
        is_flat = request.options.flag("flatten")
        self.as_geometry = is_geoparquet or (is_flat and any(each.spatial for each in self.footers))
        self.mode = mode_of(request.options)
        self._systems: list[tuple[Any, int]] = []  # each CRS that has been met, and its SRID
        for footer in self.footers:
            footer.learn_definitions()
            if self.as_geometry:
                _check_geometries(footer)
                self._check_crs(footer)
        if is_geoparquet or is_flat:
            self.partitions = restored_partitions(self.footers)
        else:  # as Spark's own reader infers them
            self.partitions = partition_columns([each.file for each in self.footers])
        self._boxes: dict[str, np.ndarray] = {}

    def srid(self, column: GeoColumn) -> int:
        """Files mostly share their CRS, and comparing two is much quicker than looking one up."""
        for crs, srid in self._systems:
            if crs == column.crs:
                return srid
        self._systems.append((column.crs, srid := column.srid))
        return srid

    def _check_crs(self, footer: Footer) -> None:
        for field_path, column in footer.spatial.items():
            try:
                self.srid(column)
            except GeometryError as error:
                raise AnalysisException(
                    f"The CRS of {path_text(field_path)} in {footer.name} cannot be read: {error} "
                    "To go without it, read the file as parquet, and its geometries with ST_GeomFromWKB."
                ) from None

    @functools.cached_property
    def schema(self) -> types.StructType:
        """The folders' columns come last, and hide those of the same name in the files."""
        hidden = {name.lower() for name in self.partitions}
        if self._declared is not None:
            fields = list(self._declared)
            known = {name.lower() for name in self._declared.names}
        else:
            footers = self.shapes if self._has_types_by_shape else self.footers
            merged = merged_schema(footers if self._merges else footers[:1], self.as_geometry)
            fields = [each for each in merged if each.name.lower() not in hidden]
            known = set()
        added = [types.StructField(name, data_type) for name, (data_type, _) in self.partitions.items()]
        return types.StructType([*fields, *(each for each in added if each.name.lower() not in known)])

    @functools.cached_property
    def hidden(self) -> list[str]:
        """The covering columns that our writer added. They are not the user's, so `*` leaves them out."""
        if not self.as_geometry or self._declared is not None:
            return []
        own = [(each, each.coverings(each.notes.added)) for each in self.footers]
        added = {name for _, names in own for name in names}
        return sorted(name for name in added if all(name in names or name not in each.fields for each, names in own))

    @functools.cached_property
    def _has_types_by_shape(self) -> bool:
        """Whether a column's type follows from how it is stored, and from geometry columns that all files share."""
        has_more = any(each.intervals or (self.as_geometry and each.nested) for each in self.footers)
        return self.common_geometries is not None and not has_more

    @functools.cached_property
    def common_geometries(self) -> dict[str, GeoColumn] | None:
        """The columns to make geometries of, if all files agree on them and hold them as WKB."""
        if not self.as_geometry:
            return {}
        stated = {
            frozenset(
                (name, each.encoding.upper(), self.srid(each), each.edges) for name, each in footer.geometries.items()
            )
            for footer in self.footers
        }
        is_common = len(stated) == 1 and all(encoding == "WKB" for _, encoding, _, _ in stated.pop())
        return self.footers[0].geometries if is_common else None

    @property
    def is_regular(self) -> bool:
        """Whether an engine's own reader can take it: the columns that files share are stored alike."""
        if self._declared is not None or not self._has_types_by_shape or (self.as_geometry and self.mode in LENIENT):
            return False
        if len(self.shapes) == 1:
            return True
        stored = {
            (name, data_type, name in each.typed) for each in self.shapes for name, data_type in each.fields.items()
        }
        return self._merges and len(stored) == len({name.lower() for name, _, _ in stored})

    @functools.cached_property
    def statistics(self) -> tuple[float, dict[str, float]]:
        """The number of rows, and the mean bytes of each column."""
        _, widths = footer_statistics([each.metadata for each in spread(self.footers)])
        return sum(each.metadata.num_rows for each in self.footers), widths

    @functools.cached_property
    def group_files(self) -> np.ndarray:
        """The file of each row group. A file with no row group counts as one, since it may have gained some."""
        return np.repeat(np.arange(self.file_count), [max(1, each.metadata.num_row_groups) for each in self.footers])

    @property
    def partition_values(self) -> dict[str, list[Any]]:
        declared = {each.name: each.dataType for each in self._declared or ()}
        return {
            name: values
            for name, (data_type, values) in self.partitions.items()
            if declared.get(name, data_type) == data_type
        }

    def boxes(self, column: str) -> np.ndarray | None:
        if not self.as_geometry or column in self.partitions or self._is_geography(column):
            return None
        if column not in self._boxes:
            self._boxes[column] = np.concatenate([group_boxes(each, column) for each in self.footers])
        has_changed = np.array([not each.is_current for each in self.footers])[self.group_files]
        return np.where(has_changed[:, None], (-np.inf, -np.inf, np.inf, np.inf), self._boxes[column])

    def srids(self, column: str) -> set[int]:
        return {self.srid(each.geometries[column]) for each in self.footers if column in each.geometries}

    def _is_geography(self, column: str) -> bool:
        declared = {each.name: each.dataType for each in self._declared or ()}.get(column)
        stated = (each.geometries[column] for each in self.footers if column in each.geometries)
        return declared == types.GeographyType() or any(each.edges != "planar" for each in stated)

    def may_have_polygons(self, column: str) -> bool:
        return any(may_have_polygons(each, column) for each in self.footers)

    def chosen(self, kept: np.ndarray | None) -> list[tuple[int, Sequence[int] | None]]:
        """The number of each file to read, and those of its row groups, or None for all."""
        if kept is None:
            return [(number, None) for number in range(self.file_count)]
        marks = np.split(kept, np.flatnonzero(np.diff(self.group_files)) + 1)
        wanted = ((number, own) for number, own in enumerate(marks) if own.any())
        return [(number, None if own.all() else np.flatnonzero(own).tolist()) for number, own in wanted]
