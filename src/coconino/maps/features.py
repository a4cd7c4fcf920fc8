"""The rows of a map, collected from either engine, and their coordinate system."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from coconino.config.settings import SedonaConf
from coconino.crs.options import Options
from coconino.errors import AnalysisException, ExecutionError
from coconino.geometry.wkb import HAS_SRID, POINT
from coconino.maps.arcs import flattened
from coconino.native.arrow import from_numpy, to_numpy
from coconino.planner.settings import crs_options
from coconino.spatial.kernel_calls import kernel_of
from coconino.spatial.parts import single_parts
from coconino.spatial.topics.transformation import TRANSFORM_WITH_SETTINGS
from coconino.spatial.values import from_arrow, to_arrow
from coconino.types import GeometryType, StringType

LON_LAT = 4326
_DRAWABLE = re.compile(r"(geometry|geography)(\(.*\))?")  # Spark's own types have an SRID in brackets
_OPAQUE = re.compile(r"binary|box[23]d")
_POINT_RECORDS = {
    POINT: np.dtype([("order", "u1"), ("word", "<u4"), ("xy", "<f8", 2)]),
    POINT | HAS_SRID: np.dtype([("order", "u1"), ("word", "<u4"), ("srid", "<i4"), ("xy", "<f8", 2)]),
}


@dataclass(frozen=True)
class Features:
    geometries: pa.Array  # as they are stored, with none that is NULL or empty
    attributes: pa.Table
    options: Options

    def plain_points(self) -> np.ndarray | None:
        """The coordinates as records, if all values are 2D points. It spares making a Shapely object of each."""
        if count := len(self.geometries):
            _, offsets, data = self.geometries.buffers()
            starts = np.frombuffer(offsets, np.int64, count + 1, 8 * self.geometries.offset)
            for word, record in _POINT_RECORDS.items():
                if (np.diff(starts) == record.itemsize).all():
                    records = np.frombuffer(data, record, count, starts[0])
                    return records["xy"] if (records["word"] == word).all() else None
        return None

    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each point, line and polygon that is not empty, in order, and the row that it is part of."""
        return single_parts(from_arrow(self.geometries, GeometryType()))

    def srids(self) -> np.ndarray:
        return to_numpy(kernel_of("ST_SRID")(self.geometries), np.int32) if len(self.geometries) else np.zeros(0, int)

    def moved_to(self, crs: str, assumed: int = 0) -> "Features":
        """Values with no SRID are taken for longitudes and latitudes or, if they cannot be, as in the `assumed` one."""
        sources = self.srids().astype(np.int64)
        unlabelled = replace(self, geometries=self.geometries.take(from_numpy(np.flatnonzero(sources == 0))))
        xy = unlabelled.plain_points()
        xy = shapely.get_coordinates(unlabelled.parts()[0]) if xy is None else xy
        if (outside := off_the_globe(xy)).any() and not assumed:
            x, y = xy[outside.argmax()]
            raise ExecutionError(
                f"The point ({x:.10g} {y:.10g}) has no SRID and is not a longitude and a latitude, so it cannot be "
                "placed. Name its coordinate system with ST_SetSRID, or swap its axes with ST_FlipCoordinates."
            )
        sources[sources == 0] = assumed if outside.any() else LON_LAT
        if all(f"EPSG:{each}" == crs for each in np.unique(sources)):
            return self
        labelled = kernel_of("ST_SetSRID")(self.geometries, sources)
        blank, target, settings = (to_arrow([each], StringType()) for each in ("", crs, self.options.to_text()))
        lenient = np.ones(1, np.uint8)  # a world map reaches beyond the area of any local datum
        moved = kernel_of(TRANSFORM_WITH_SETTINGS)(labelled, blank, target, lenient, settings)
        return replace(self, geometries=moved)


def off_the_globe(xy: np.ndarray) -> np.ndarray:
    """Longitudes may run on past the date line, and files often overshoot a pole by a rounding error."""
    return (np.abs(xy) > (360.001, 90.001)).any(axis=1)


def _with_column(df: Any, name: str) -> tuple[Any, int]:
    """The position of a column. A member of a struct becomes a new last column."""
    for names, wanted in ((df.columns, name), ([each.lower() for each in df.columns], name.lower())):
        if names.count(wanted) == 1:
            return df, names.index(wanted)
    if "." not in name and name.lower() not in names:
        raise AnalysisException(f"There is no column {name}. The columns are: {', '.join(df.columns)}.")
    return df.select("*", df[name].alias(name)), len(df.columns)


def _geometry_position(df: Any, name: str | None) -> tuple[Any, int]:
    if name is not None:
        df, position = _with_column(df, name)
        if not _DRAWABLE.fullmatch(type_name := df.dtypes[position][1]):
            raise AnalysisException(f"The column {name} holds {type_name}, so it cannot be drawn as a geometry.")
        return df, position
    for position, (_, type_name) in enumerate(df.dtypes):
        if _DRAWABLE.fullmatch(type_name):
            return df, position
    raise AnalysisException(
        f"A map needs a geometry column, and there is none among: {', '.join(df.columns)}. "
        "Make one with a function such as ST_Point or ST_GeomFromWKT."
    )


def has_geometry(df: Any) -> bool:
    return any(_DRAWABLE.fullmatch(type_name) for _, type_name in df.dtypes)


def _selected(position: int, type_name: str) -> str:
    """SQL for a column, in a form that both engines give to Arrow alike."""
    if type_name.startswith("geography"):
        return f"ST_GeogToGeometry(c{position})"
    if type_name.startswith("geometry("):
        return f"ST_AsEWKB(c{position})"
    # Spark gives instants in UTC, whatever the session's time zone.
    return f"CAST(c{position} AS STRING)" if type_name == "timestamp" else f"c{position}"


def collect(df: Any, geometry: str | None, names: Sequence[str], max_rows: int, and_the_rest: bool = False) -> Features:
    """The rows that have a shape. Their attributes are the named columns, in order, and then perhaps the rest."""
    width, positions = len(df.columns), []
    df, drawn = _geometry_position(df, geometry)
    for name in names:
        df, position = _with_column(df, name)
        positions.append(position)
        if _DRAWABLE.fullmatch(df.dtypes[position][1]):
            raise AnalysisException(f"The column {name} holds geometries. To draw it, pass geometry={name!r}.")
    columns = df.dtypes
    if and_the_rest:
        positions += [
            position
            for position, (_, type_name) in enumerate(columns[:width])
            if position not in positions and not (_DRAWABLE.fullmatch(type_name) or _OPAQUE.fullmatch(type_name))
        ]
    # By position, because a join's columns may share a name, and a name may hold any character.
    values = [f"{_selected(position, columns[position][1])} AS v{i}" for i, position in enumerate([drawn, *positions])]
    rows = df.toDF(*map("c{}".format, range(len(columns)))).selectExpr(*values)
    table = rows.limit(min(max_rows + 1, 2**31 - 1)).toArrow()
    if len(table) > max_rows:
        raise ExecutionError(
            f"There are more than {max_rows:,} rows to draw. Filter or aggregate them, take a sample, or raise "
            "max_rows. A picture takes many more rows than an interactive map."
        )
    geometries = table[0].cast(pa.large_binary()).combine_chunks()
    if len(table) and (empty := kernel_of("ST_IsEmpty")(geometries)).false_count < len(table):
        table, geometries = table.filter(pc.invert(empty)), geometries.filter(pc.invert(empty))  # NULLs go too
    if columns[drawn][1].startswith("geography"):
        geometries = flattened(geometries)
    attributes = table.remove_column(0).rename_columns([columns[position][0] for position in positions])
    options = crs_options(SedonaConf(df.sparkSession.conf))
    return Features(geometries, attributes, options)
