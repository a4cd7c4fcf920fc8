"""Sedona's helpers for maps."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import shapely

from coconino.display.tables import cell_text
from coconino.errors import AnalysisException
from coconino.maps.extra import require
from coconino.maps.methods import PAGE_ROWS

if TYPE_CHECKING:
    from coconino.maps.page import Map

_TEAL = "[85, 183, 177, 255]"
_POSITION, _SHADE = "coordinate_array_sedona", "coconino_shade"
_HEAT = [[255, 255, 178], [254, 217, 118], [254, 178, 76], [253, 141, 60], [240, 59, 32], [189, 0, 38]]


def _json_value(value: Any) -> Any:
    if isinstance(value, (float, Decimal)):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_json_value, value))
    return value if value is None or isinstance(value, (int, str)) else cell_text(value)


class _Data:
    """A record for each shape, with its row's columns, which the layer's expressions name."""

    def __init__(self, df: Any, as_points: bool, first: str | None = None) -> None:
        require("matplotlib", "pydeck")
        from coconino.maps import features, page

        found = features.collect(df, None, [first] if first else [], SedonaPyDeck.max_rows, and_the_rest=True)
        self.attributes = found.attributes
        self.parts, self.rows = page.lon_lat_parts(found)
        if as_points:
            key = _POSITION
            shapes = shapely.get_coordinates(shapely.point_on_surface(self.parts)).tolist()
        else:
            key = "geometry"
            shapes, self.rows = page.as_geojson(self.parts, self.rows)
        self.records = [{key: shape} for shape in shapes]
        for name, column in zip(self.attributes.column_names, self.attributes.columns):
            for record, value in zip(self.records, column.take(self.rows).to_pylist()):
                record.setdefault(name, _json_value(value))

    def on_map(
        self, layer_type: str, view: Any, style: Any, provider: str | None, keys: Any, **properties: Any
    ) -> "Map":
        import pydeck

        from coconino.maps.page import Map

        if style == "satellite" and provider != "google_maps":  # CARTO has no such map
            provider = "mapbox"
        deck = Map(map_style=style or "dark", map_provider=provider or "carto", api_keys=keys)
        layer = pydeck.Layer(layer_type, self.records, pickable=layer_type != "HeatmapLayer", **properties)
        deck.add(layer, self.parts, self.attributes, self.rows)
        if view is not None:
            deck.initial_view_state = view
        elif properties.get("extruded"):
            deck.initial_view_state.pitch = 45
        return deck


def _shapes(fill_color: Any, elevation: Any, stroked: bool) -> dict[str, Any]:
    """The properties of a layer of polygons.

    deck.gl draws no outline around an extruded polygon, so flat ones are not extruded.
    """
    return {
        "get_fill_color": fill_color,
        "get_elevation": elevation,
        "extruded": elevation != 0,
        "stroked": stroked,
        "auto_highlight": True,
        "line_width_min_pixels": 1,
        "point_radius_min_pixels": 3,
    }


class SedonaPyDeck:
    """Each method returns a pydeck Deck. A colour is a list of RGB or RGBA, or an expression over the columns."""

    max_rows = PAGE_ROWS

    @staticmethod
    def create_geometry_map(
        df: Any,
        fill_color: Any = _TEAL,
        line_color: Any = _TEAL,
        elevation_col: Any = 0,
        initial_view_state: Any = None,
        map_style: Any = None,
        map_provider: str | None = None,
        api_keys: dict[str, str] | None = None,
        stroked: bool = True,
    ) -> "Map":
        looks = _shapes(fill_color, elevation_col, stroked) | {"get_line_color": line_color, "get_line_width": 3}
        data = _Data(df, as_points=False)
        return data.on_map("GeoJsonLayer", initial_view_state, map_style, map_provider, api_keys, opacity=0.4, **looks)

    @staticmethod
    def create_choropleth_map(
        df: Any,
        fill_color: Any = None,
        plot_col: str | None = None,
        initial_view_state: Any = None,
        map_style: Any = None,
        map_provider: str | None = None,
        elevation_col: Any = 0,
        api_keys: dict[str, str] | None = None,
        stroked: bool = True,
    ) -> "Map":
        """Unless there is a `fill_color`, a shape is the more opaque the greater its `plot_col`."""
        if fill_color is None and plot_col is None:
            raise AnalysisException("create_choropleth_map needs a plot_col or a fill_color.")
        data = _Data(df, as_points=False, first=plot_col if fill_color is None else None)
        if fill_color is None:
            from coconino.maps.colours import is_numeric

            if not is_numeric(data.attributes[0].type):
                raise TypeError(f"The plot_col {plot_col} must hold numbers. Cast it, or read it with inferSchema.")
            values = np.array([_json_value(each) for each in data.attributes[0].take(data.rows).to_pylist()], float)
            low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
            for record, share in zip(data.records, np.nan_to_num((values - low) / (high - low or 1))):
                record[_SHADE] = round(15 + 240 * share)
            fill_color = f"[85, 183, 177, {_SHADE}]"
        looks = _shapes(fill_color, elevation_col, stroked) | {"get_line_color": [128, 128, 128], "wireframe": True}
        return data.on_map("GeoJsonLayer", initial_view_state, map_style, map_provider, api_keys, **looks)

    @staticmethod
    def create_scatterplot_map(
        df: Any,
        fill_color: Any = "[255, 140, 0]",
        radius_col: Any = 1,
        radius_min_pixels: float = 1,
        radius_max_pixels: float = 10,
        radius_scale: float = 1,
        initial_view_state: Any = None,
        map_style: Any = None,
        map_provider: str | None = None,
        api_keys: dict[str, str] | None = None,
    ) -> "Map":
        return _Data(df, as_points=True).on_map(
            "ScatterplotLayer",
            initial_view_state,
            map_style,
            map_provider,
            api_keys,
            get_position=_POSITION,
            get_fill_color=fill_color,
            get_radius=radius_col,
            radius_min_pixels=radius_min_pixels,
            radius_max_pixels=radius_max_pixels,
            radius_scale=radius_scale,
            opacity=0.8,
        )

    @staticmethod
    def create_heatmap(
        df: Any,
        color_range: list[list[int]] | None = None,
        weight: Any = 1,
        aggregation: str = "SUM",
        initial_view_state: Any = None,
        map_style: Any = None,
        map_provider: str | None = None,
        api_keys: dict[str, str] | None = None,
    ) -> "Map":
        if aggregation.upper() not in ("SUM", "MEAN"):
            raise AnalysisException(f"A heatmap's aggregation is SUM or MEAN, not {aggregation}.")
        return _Data(df, as_points=True).on_map(
            "HeatmapLayer",
            initial_view_state,
            map_style,
            map_provider,
            api_keys,
            get_position=_POSITION,
            get_weight=weight,
            aggregation=f"'{aggregation.upper()}'",
            color_range=color_range or _HEAT,
            opacity=0.8,
        )


class SedonaKepler:
    """A script that imports this still starts, and learns what to use where it first draws."""

    @staticmethod
    def create_map(*arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(
            "Coconino has no Kepler maps. Use df.explore() in place of SedonaKepler.create_map(df), "
            "and df.explore(m=the_map) in place of SedonaKepler.add_df(the_map, df)."
        )

    add_df = create_map
