"""An interactive map: a pydeck Deck whose page holds all that it needs, and in which data is never code."""

import html
import importlib.resources
import json
import math
import string
import webbrowser
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pydeck
import shapely
from matplotlib.colors import to_hex
from pydeck.bindings.json_tools import default_serialize
from pydeck.io.html import iframe_with_srcdoc, in_jupyter

from coconino.display.tables import cell_text
from coconino.errors import AnalysisException, ExecutionError, shorten
from coconino.maps.colours import Legend
from coconino.maps.features import LON_LAT, Features, off_the_globe
from coconino.maps.figures import number_text
from coconino.maps.saving import save

_BASEMAPS = ("light", "dark", "road", "light_no_labels", "dark_no_labels")
_GOOGLE_SCRIPT = '<script src="https://maps.googleapis.com/maps/api/js?key={}"></script>'
_MOST_VERTICES = 10_000_000  # a browser's strings end at about 500 MB
_LAST_LATITUDE = 85.05  # of Web Mercator
_DIGITS = 7  # about a centimetre


def lon_lat_parts(features: Features) -> tuple[np.ndarray, np.ndarray]:
    """`Features.parts` in longitude and latitude, which a page takes."""
    parts, rows = features.moved_to(f"EPSG:{LON_LAT}").parts()
    xy = shapely.get_coordinates(parts)
    if len(xy) > _MOST_VERTICES:
        raise ExecutionError(
            f"These shapes have {len(xy):,} vertices, and an interactive map takes {_MOST_VERTICES:,}. "
            "Thin them with ST_SimplifyPreserveTopology, or draw a picture."
        )
    if not np.isfinite(xy).all():
        raise ExecutionError("A shape has a coordinate that is NaN or infinite. Leave it out with ST_IsValid.")
    if (outside := off_the_globe(xy)).any():
        x, y = xy[outside.argmax()]
        raise ExecutionError(
            f"The point ({x:.10g} {y:.10g}) is not a longitude and a latitude, as its SRID says. "
            "Give the right one with ST_SetSRID, or swap its axes with ST_FlipCoordinates."
        )
    return shapely.set_coordinates(shapely.force_2d(parts), xy.round(_DIGITS)), rows


def as_geojson(parts: np.ndarray, rows: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """One geometry for each row that has any parts, and those rows."""
    rows, firsts, owners, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    shapes = parts[firsts]
    if (shared := counts[owners] > 1).any():
        shapely.geometrycollections(parts[shared], indices=owners[shared], out=shapes)
    return json.loads(f"[{','.join(shapely.to_geojson(shapes))}]"), rows


def _tooltips(attributes: pa.Table, rows: np.ndarray) -> list[tuple[str, list[str]]]:
    """The text of each column's tooltips. Numbers go as text too, since JavaScript would round a long id."""
    flat = attributes.flatten()
    named: list[tuple[str, list[str]]] = []
    for name, column in zip(flat.column_names, flat.columns):
        texts = [shorten(cell_text(each)) for each in column.take(rows).to_pylist(maps_as_pydicts="lossy")]
        if (name, texts) not in named:  # a struct's member is there twice if the map is coloured by it
            named.append((name, texts))
    return named


def _legend(legend: Legend) -> dict[str, Any]:
    entries = [(label, None if colour is None else to_hex(colour)) for label, colour in legend.entries]
    ramp = legend.ramp and {
        "colours": list(map(to_hex, legend.ramp.colours(np.linspace(0, 1, 16)))),
        "ends": [number_text(float(f"{end:.7g}")) for end in (legend.ramp.scale.vmin, legend.ramp.scale.vmax)],
    }
    return {"title": legend.title, "entries": entries, "ramp": ramp}


def _view_of(bounds: np.ndarray) -> dict[str, float]:
    """The view that shows the bounds in a notebook's cell. The page fits them again to its own window."""
    west, south, east, north = bounds.tolist()
    bottom, top = (math.asinh(math.tan(math.radians(each))) for each in (south, north))
    share = max((east - west) / 360 / 800, (top - bottom) / math.tau / 440, 2**-15 / 512)
    latitude = math.degrees(math.atan(math.sinh((bottom + top) / 2)))
    return {"longitude": (west + east) / 2, "latitude": latitude, "zoom": -math.log2(512 * share)}


class Map(pydeck.Deck):
    __slots__ = ("_bounds", "_legends", "_tooltips")  # pydeck would send other attributes to deck.gl

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"initial_view_state": pydeck.ViewState(longitude=0, latitude=0, zoom=0)} | settings)
        self._bounds: np.ndarray | None = None
        self._legends: list[dict[str, Any]] = []
        self._tooltips: dict[str, Any] = {}

    @classmethod
    def over(cls, basemap: str | None) -> "Map":
        if basemap is not None and basemap not in _BASEMAPS and "://" not in basemap:
            raise AnalysisException(
                f"There is no basemap {basemap!r}. Use {', '.join(_BASEMAPS)}, the URL of a style, or None."
            )
        return cls(map_provider=basemap and "carto", map_style=basemap)

    def add(self, layer: pydeck.Layer, parts: np.ndarray, attributes: pa.Table, rows: np.ndarray) -> None:
        """`rows` gives the attributes' row for each item of the layer's data. The view widens to hold `parts`."""
        self.layers.append(layer)
        self._tooltips[layer.id] = _tooltips(attributes, rows)
        if len(parts):
            corners = shapely.total_bounds(parts).reshape(2, 2).clip((-360, -_LAST_LATITUDE), (360, _LAST_LATITUDE))
            corners = corners if self._bounds is None else np.vstack([corners, self._bounds.reshape(2, 2)])
            self._bounds = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
            self.initial_view_state = pydeck.ViewState(**_view_of(self._bounds))  # type: ignore[misc]

    def add_coloured(self, features: Features, rgba: np.ndarray, legend: Legend | None) -> None:
        parts, owners = lon_lat_parts(features)
        shapes, rows = as_geojson(parts, owners)
        colours = (rgba[rows] * 255).round().astype(int).tolist()
        layer = pydeck.Layer(
            "GeoJsonLayer",
            [{"geometry": shape, "c": colour} for shape, colour in zip(shapes, colours)],
            get_fill_color="[c[0], c[1], c[2], c[3] * 0.8]",
            get_line_color="[c[0] * 0.7, c[1] * 0.7, c[2] * 0.7]",
            line_width_units="'pixels'",
            get_line_width=2 if (shapely.get_dimensions(parts) == 1).any() and len(parts) < 5000 else 0.8,
            point_radius_units="'pixels'",
            get_point_radius=float(np.clip(140 / math.sqrt(len(parts) + 1), 1.5, 6)),
            pickable=True,
            auto_highlight=True,
            highlight_color=[255, 255, 255, 90],
        )
        self.add(layer, parts, features.attributes, rows)
        if legend:
            self._legends.append(_legend(legend))

    def _content(self) -> dict[str, Any]:
        """The deck as JSON.

        deck.gl takes text that starts with @@ for code, except in constants, so the layers' data goes there.
        """
        settings, constants = default_serialize(self), {}
        settings.pop("cartoKey", None)  # pydeck takes keys from the environment, and a page gets passed around
        settings["layers"] = list(map(default_serialize, self.layers))
        for number, layer in enumerate(settings["layers"]):
            if isinstance(layer.get("data"), (list, dict)):
                constants[f"data{number}"], layer["data"] = layer["data"], f"@@#data{number}"
        view = getattr(self.initial_view_state, "__dict__", {})
        is_fitted = self._bounds is not None and _view_of(self._bounds).items() <= view.items()
        return {
            "settings": settings,
            "constants": constants,
            "tooltips": self._tooltips,
            "legends": self._legends,
            "bounds": self._bounds.reshape(2, 2).tolist() if self._bounds is not None and is_fitted else None,
            "mapboxApiKey": self.mapbox_key if self.map_provider == "mapbox" else None,
            "googleMapsKey": self.google_maps_key if self.map_provider == "google_maps" else None,
        }

    def page(self) -> str:
        """The whole HTML page. Only its basemap comes from the network."""
        content = json.dumps(self._content(), default=default_serialize, separators=(",", ":"))
        template = importlib.resources.files(__package__).joinpath("page.html").read_text("utf-8")
        library = importlib.resources.files("pydeck").joinpath("nbextension/static/index.js").read_text("utf-8")
        is_google = self.map_provider == "google_maps"
        basemap_script = _GOOGLE_SCRIPT.format(quote(self.google_maps_key or "")) if is_google else ""
        return string.Template(template).substitute(
            library=library, basemap_script=basemap_script, content=content.replace("<", "\\u003c")
        )

    def save(self, path: str | PathLike[str]) -> None:
        save(path, self.page().encode())

    def to_html(
        self,
        filename: str | PathLike[str] | None = None,
        open_browser: bool = False,
        notebook_display: bool | None = None,
        iframe_width: str | int = "100%",
        iframe_height: int = 500,
        as_string: bool = False,
        offline: bool = True,
    ) -> Any:
        """As pydeck's, with this map's own page, which is always `offline`."""
        if filename is not None:
            self.save(filename)
            if open_browser:
                webbrowser.open(Path(filename).expanduser().resolve().as_uri())
        elif as_string:
            return self.page()
        is_shown = in_jupyter() if notebook_display is None else notebook_display
        return iframe_with_srcdoc(self.page(), iframe_width, iframe_height) if is_shown else None

    def _repr_html_(self) -> str:
        return f'<iframe style="width: 100%; height: 500px; border: 0" srcdoc="{html.escape(self.page())}"></iframe>'

    def __repr__(self) -> str:
        return f"Map({', '.join(layer.type for layer in self.layers)})"
