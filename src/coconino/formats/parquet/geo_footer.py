"""What a Parquet footer says of geometry columns: GeoParquet's `geo` key, and Parquet's own spatial types."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from coconino.crs.srids import srid_of

GEO_KEY = b"geo"
BOX_SIDES = ("xmin", "ymin", "xmax", "ymax")
DEFAULT_CRS = "OGC:CRS84"  # what both specifications mean when `crs` is left out
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)  # what JSON of another shape raises


class GeoColumn(NamedTuple):
    """One entry of `columns` in GeoParquet's metadata."""

    encoding: str = "WKB"  # or a GeoArrow encoding, such as "point"
    geometry_types: tuple[str, ...] = ()  # none if they are not known
    crs: Any = DEFAULT_CRS  # PROJJSON, or None if it is not known
    bbox: tuple[float, ...] | None = None  # the lows, then the highs, of two or more axes
    covering: Mapping[str, list[str]] | None = None  # from "xmin" and so on to the path of a struct's field
    edges: str = "planar"

    @property
    def srid(self) -> int:
        return srid_of(self.crs)

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> "GeoColumn":
        geometry_types = (
            given.get("geometry_types") or given.get("geometry_type") or ()
        )  # the latter before version 1.0
        covering = (given.get("covering") or {}).get("bbox")
        return cls(
            str(given.get("encoding", "WKB")),
            (geometry_types,) if isinstance(geometry_types, str) else tuple(map(str, geometry_types)),
            given.get("crs", DEFAULT_CRS),
            tuple(map(float, given["bbox"])) if given.get("bbox") and None not in given["bbox"] else None,
            covering and {side: list(map(str, path)) for side, path in covering.items()},
            given.get("edges") or "planar",
        )

    def to_json(self) -> dict[str, Any]:
        """The entry as JSON, without the members that have their defaults."""
        members: dict[str, Any] = {**self._asdict(), "covering": {"bbox": self.covering} if self.covering else None}
        required = ("encoding", "geometry_types")
        defaults = self._field_defaults
        return {name: value for name, value in members.items() if name in required or value != defaults[name]}


class GeoFooter(NamedTuple):
    """The value of GeoParquet's `geo` key."""

    version: str | None
    primary_column: str | None
    columns: Mapping[str, GeoColumn]

    @classmethod
    def parse(cls, text: bytes) -> "GeoFooter":
        """Raises ValueError if it is not GeoParquet's metadata."""
        try:
            given = json.loads(text)
            columns = {name: GeoColumn.from_json(each) for name, each in given["columns"].items()}
            version, primary = given.get("version") or given.get("schema_version"), given.get("primary_column")
            return cls(version and str(version), primary and str(primary), columns)
        except DAMAGE as error:
            raise ValueError(f"its geo metadata is damaged ({type(error).__name__}: {error})") from None

    def to_bytes(self) -> bytes:
        columns = {name: column.to_json() for name, column in self.columns.items()}
        return json.dumps({**self._asdict(), "columns": columns}, allow_nan=False).encode()


def typed_column(logical_type: Any, metadata: Mapping[bytes, bytes]) -> GeoColumn:
    """A column of Parquet's type GEOMETRY or GEOGRAPHY. `metadata` holds the footer's keys."""
    crs = json.loads(logical_type.to_json()).get("crs") or DEFAULT_CRS
    if crs.startswith("projjson:"):
        crs = metadata.get(crs.removeprefix("projjson:").encode(), b"").decode()
    elif crs.startswith("srid:"):
        crs = crs.replace("srid:", "EPSG:")
    with suppress(ValueError):  # it need not be PROJJSON
        crs = json.loads(crs)
    return GeoColumn(crs=crs, edges="planar" if logical_type.type == "GEOMETRY" else "spherical")
