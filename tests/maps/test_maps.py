"""Pictures are checked by their pixels, and pages by what they hold. test_map_pages.py opens pages in a browser."""

import json
import math
import re

import numpy as np
import pydeck
import pyproj
import pytest
import shapely
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

from coconino import SedonaKepler, SedonaPyDeck
from coconino.errors import AnalysisException, ConfigurationError, ExecutionError

WHITE, GREY, RED = (255, 255, 255), (196, 196, 196), (255, 0, 0)
LOW, MIDDLE, HIGH = (colormaps["viridis"](share, bytes=True)[:3] for share in (0.0, 0.5, 1.0))
UTM = pyproj.Transformer.from_crs(4326, 32632, always_xy=True)


def frame(session, *rows, names="v", srid=0):
    """Each row is WKT and then SQL for its other columns."""
    values = ", ".join(f"({', '.join(['NULL' if wkt is None else repr(wkt), *map(str, rest)])})" for wkt, *rest in rows)
    return session.sql(f"SELECT {names}, ST_GeomFromWKT(wkt, {srid}) AS geom FROM VALUES {values} t(wkt, {names})")


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure((4, 3), dpi=150)).figure.add_subplot()


def colours_at(ax, *places):
    ax.figure.canvas.draw()
    image = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    return np.array([image[int(y), int(x), :3] for x, y in ax.transData.transform(places)], int)


def near(*colours):
    return pytest.approx(np.array(colours, int), abs=2)


def texts(ax):
    return {each.get_text() for each in ax.figure.findobj(Text)}


def content(deck):
    return json.loads(re.search(r'id="content">(.*?)</script>', deck.page())[1])


@pytest.mark.connect
def test_each_kind_of_shape_is_drawn_in_its_rows_colour(sedona, ax):
    df = frame(
        sedona,
        (None, -50),
        ("POLYGON ((0 0, 6 0, 6 6, 0 6, 0 0), (2 2, 4 2, 4 4, 2 4, 2 2))", 0),  # both rings wind alike
        ("POINT EMPTY", 99),
        ("GEOMETRYCOLLECTION (POINT EMPTY, GEOMETRYCOLLECTION (MULTIPOINT ((8 1), (8 3)), LINESTRING (7 5, 9 5)))", 5),
        ("MULTIPOLYGON Z (((10 0 1, 12 0 1, 12 2 1, 10 0 1)), ((10 4 1, 12 4 1, 12 6 1, 10 4 1)))", 10),
        ("POINT (1 1)", "NULL"),
    )
    assert df.plot("V", ax=ax, linewidth=2, markersize=80) is ax
    places = (5, 5), (3, 3), (8, 1), (8, 3), (8, 5), (11.5, 0.6), (11.5, 4.6), (1, 1)
    assert colours_at(ax, *places) == near(LOW, WHITE, MIDDLE, MIDDLE, MIDDLE, HIGH, HIGH, GREY)
    assert {"v", "no value"} <= texts(ax)


def test_a_legend_gives_each_categorys_colour_and_keeps_its_text(embedded, tmp_path):
    labels = [r"$\frac{$", "_hidden", "from $1 to $2"]
    rows = [(shapely.box(i, 0, i + 1, 1), label) for i, label in enumerate(labels)]
    ax = embedded.createDataFrame(rows, ["geom", "$_^$"]).plot("$_^$", title="$^^$", path=tmp_path / "map.png")
    assert imread(tmp_path / "map.png").shape[1] > 1000
    FigureCanvasAgg(ax.figure)
    (legend,) = ax.artists
    assert [each.get_text() for each in (legend.get_title(), *legend.get_texts())] == ["$_^$", *labels]
    swatches = [np.array(each.get_facecolor()[:3]) * 255 for each in legend.legend_handles]
    assert colours_at(ax, (0.5, 0.5), (1.5, 0.5), (2.5, 0.5)) == near(*swatches)
    assert len(set(map(tuple, swatches))) == 3


def test_polygons_with_no_colour_stay_unfilled_at_any_alpha(embedded, ax):
    frame(embedded, ("POLYGON ((0 0, 4 0, 4 4, 0 0))", 1)).plot(
        ax=ax, color="none", alpha=0.5, edgecolor="red", linewidth=3
    )
    assert colours_at(ax, (3, 1), (4, 2)) == near(WHITE, RED)


def test_a_legend_says_when_colours_repeat(embedded, ax):
    embedded.sql("SELECT id, ST_Point(id, 0) FROM range(30)").plot("id", categorical=True, ax=ax)
    assert {"17", "and 12 more, in the same colours"} <= texts(ax)


@pytest.mark.parametrize(
    ("wkt", "srid", "aspect"),
    [
        ("LINESTRING (10 59, 12 61)", 4326, 2),
        ("LINESTRING (10 -59, 12 -61)", 0, 2),
        ("LINESTRING (10 59, 12 61)", 3857, 1),
        ("LINESTRING (10 59, 12 61)", 987654, 1),
        ("LINESTRING (1000 59, 1200 61)", 0, 1),
    ],
)
def test_a_degree_of_longitude_is_drawn_as_short_as_it_is(embedded, ax, wkt, srid, aspect):
    assert frame(embedded, (wkt, 1), srid=srid).plot(ax=ax).get_aspect() == pytest.approx(aspect)


@pytest.mark.parametrize("srid", [0, 4326])
def test_a_later_layer_is_moved_to_the_first_ones_crs_and_lies_on_top(embedded, ax, srid):
    x, y = UTM.transform(10, 50)
    frame(embedded, ("POINT (10 50)", 1), srid=srid).plot(ax=ax, crs=32632, color="blue", markersize=900)
    frame(embedded, (shapely.box(x - 5, y - 5, x + 5, y + 5).wkt, 1), srid=32632).plot(ax=ax, color="lime")
    assert colours_at(ax, (x, y)) == near((0, 255, 0))
    frame(embedded, ("POINT (10 50)", 1), srid=srid).plot(ax=ax, color="red")
    assert colours_at(ax, (x, y)) == near(RED)


def test_a_first_layer_with_no_srid_is_taken_for_longitudes_and_latitudes(embedded, ax):
    frame(embedded, ("POLYGON ((9 49, 11 49, 11 51, 9 51, 9 49))", 1)).plot(ax=ax)
    frame(embedded, (shapely.Point(UTM.transform(10, 50)).wkt, 1), srid=32632).plot(ax=ax, color="red")
    assert colours_at(ax, (10, 50)) == near(RED)


def test_very_many_points_keep_their_places_and_colours_at_any_zoom(embedded, ax):
    df = embedded.sql("SELECT ST_Point(id % 300 / 30, floor(id / 300) / 30) AS geom, id FROM range(90000)")
    df.where("id % 300 < 150 OR id < 45000").selectExpr("geom", "int(id >= 45000) AS top").plot("top", ax=ax, alpha=1)
    assert colours_at(ax, (2, 2), (8, 2), (2, 8), (8, 8)) == near(LOW, LOW, HIGH, WHITE)
    ax.set(xlim=(3, 12), ylim=(3, 12))
    assert colours_at(ax, (4, 4), (4, 6), (6, 6)) == near(LOW, HIGH, WHITE)


def test_a_geography_follows_its_great_circle_over_the_date_line(sedona):
    deck = sedona.sql("SELECT ST_GeogFromWKT('LINESTRING (-122 37, 140 35)')").explore()
    pieces = shapely.from_geojson(json.dumps(deck.layers[0].data[0]["geometry"]))
    middle = shapely.Point(pyproj.Geod(a=1, b=1).npts(-122, 37, 140, 35, 1)[0])
    assert len(pieces.geoms) == 2 and pieces.distance(middle) < 0.01 and pieces.length < 110


def test_a_query_with_no_rows_gives_an_empty_map(embedded, ax):
    df = frame(embedded, ("POINT (1 2)", 1)).where("v = 2")
    assert "No shapes to draw" in texts(df.plot("v", ax=ax))
    assert content(df.explore("v"))["constants"] == {"data0": []}
    assert SedonaPyDeck.create_choropleth_map(df, plot_col="v").layers[0].data == []
    assert SedonaPyDeck.create_heatmap(df).layers[0].data == []


@pytest.mark.connect
def test_a_page_holds_each_row_in_longitude_and_latitude_with_its_attributes_as_text(sedona):
    x, y = UTM.transform(10, 50)
    df = sedona.sql(f"""
        SELECT ST_GeomFromEWKT(wkt) AS geom, id, 'twin' AS id, named_struct('a', 1.50) AS s,
            TIMESTAMP '2024-01-02 03:04:05' AS `a.b`, INTERVAL 1 DAY AS span
        FROM VALUES ('SRID=32632;POINT ({x} {y})', 9007199254740993), ('POINT Z (1 2 3)', NULL) t(wkt, id)
    """)
    page = content(df.explore("s.a"))
    assert [each["geometry"]["coordinates"] for each in page["constants"]["data0"]] == [[10, 50], [1, 2]]
    assert next(iter(page["tooltips"].values())) == [
        ["s.a", ["1.50"] * 2],
        ["id", ["9007199254740993", "NULL"]],
        ["id", ["twin"] * 2],
        ["a.b", ["2024-01-02 03:04:05"] * 2],
        ["span", ["1 day, 0:00:00"] * 2],
    ]


def test_a_page_holds_only_the_chosen_columns_and_no_key_from_the_environment(embedded, monkeypatch):
    for name in ("MAPBOX_API_KEY", "GOOGLE_MAPS_API_KEY", "CARTO_API_KEY"):
        monkeypatch.setenv(name, "private-key")
    df = frame(embedded, ("POINT (1 2)", "'for everyone'", "'private-value'"), names="a, b")
    page = df.explore(tooltip="a").page()
    assert "for everyone" in page and "private-key" not in page and "private-value" not in page


def test_a_notebook_gets_the_page_in_a_frame(embedded):
    deck = frame(embedded, ("POINT (1 2)", "'\"><b>'")).explore()
    assert re.fullmatch(r'<iframe style="[^"]*" srcdoc="&lt;!DOCTYPE[^"<]*"></iframe>', deck._repr_html_())
    assert repr(deck) == "Map(GeoJsonLayer)"


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda df: df.explore(max_rows=1), ExecutionError, "more than 1 rows"),
        (lambda df: df.plot(max_rows=1), ExecutionError, "more than 1 rows"),
        (lambda df: df.explore(), ExecutionError, r"\(500000 4000000\) has no SRID"),
        (lambda df: df.select("v").plot(), AnalysisException, "needs a geometry column"),
        (lambda df: df.plot("w"), AnalysisException, "no column w. The columns are: v, geom"),
        (lambda df: df.plot(geometry="v"), AnalysisException, "v holds int"),
        (lambda df: df.plot("geom"), AnalysisException, "geometry='geom'"),
        (lambda df: df.plot("v", cmap="virdis"), AnalysisException, "no cmap 'virdis'"),
        (lambda df: df.plot(color="v"), AnalysisException, "'v' is not a color"),
        (lambda df: df.plot(path="map.txt"), AnalysisException, "End its name with .png"),
        (lambda df: df.limit(1).explore(path="."), AnalysisException, "which is a folder"),
        (lambda df: df.explore(basemap="moon"), AnalysisException, "no basemap 'moon'"),
        (lambda df: df.plot_cells(), AnalysisException, "no partitioned spatial join"),
        (lambda df: df.selectExpr("ST_Point(-1.797e308, 0)").plot(path="map.png"), ExecutionError, "mark for no data"),
        (lambda df: df.selectExpr("ST_SetSRID(geom, 4326)").explore(), ExecutionError, "as its SRID says"),
        (SedonaKepler.create_map, NotImplementedError, r"df.explore\(\)"),
    ],
)
def test_errors_name_their_cause(embedded, draw, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        draw(frame(embedded, ("POINT (1 2)", 1), ("POINT (500000 4000000)", 2)))


def test_a_missing_library_names_the_extra(embedded, monkeypatch):
    df = frame(embedded, ("POINT (1 2)", 1))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ConfigurationError, match=r"coconino\[maps\]"):
        df.plot()


def test_sedonas_helpers_give_decks_whose_expressions_name_columns(embedded):
    df = frame(embedded, ("MULTIPOINT ((1 2), (3 4))", 10, "'a'"), ("POINT (5 6)", 5, "'b'"), names="v, name")
    view = pydeck.ViewState(longitude=1, latitude=2, zoom=3)
    scatter = SedonaPyDeck.create_scatterplot_map(df, radius_col="v * 2", initial_view_state=view)
    assert isinstance(scatter, pydeck.Deck) and content(scatter)["bounds"] is None
    (layer,) = json.loads(scatter.to_json())["layers"]
    assert layer["getRadius"] == "@@=v * 2"
    assert [(*each["coordinate_array_sedona"], each["v"]) for each in layer["data"]] == [
        (1, 2, 10),
        (3, 4, 10),
        (5, 6, 5),
    ]
    shaded = SedonaPyDeck.create_choropleth_map(df, plot_col="v", elevation_col="v")
    assert [each["coconino_shade"] for each in shaded.layers[0].data] == [255, 135]
    assert shaded.initial_view_state.pitch == 45
    with pytest.raises(TypeError, match="must hold numbers"):
        SedonaPyDeck.create_choropleth_map(df, plot_col="name")


def test_the_cells_of_a_join_tile_its_rows_and_show_their_load(sedona, ax, request):
    sedona.conf.set("sedona.join.autoBroadcastJoinThreshold", "-1")
    sedona.conf.set("sedona.join.numpartition", "4")
    points = "(SELECT ST_Point(id % 20, floor(id / 20)) AS g FROM range(400))"
    sedona.sql(f"SELECT 1 FROM {points} a JOIN {points} b ON ST_Intersects(a.g, b.g)").plot_cells(ax=ax)
    cells = [shapely.Polygon(path.vertices) for path in ax.collections[0].get_paths()]
    assert len(cells) == 4 and math.isclose(sum(shapely.area(cells)), shapely.union_all(cells).area)
    grid = shapely.points(np.mgrid[:20, :20].reshape(2, -1).T)
    assert [shapely.intersects(cell, grid).sum() for cell in cells] == [100] * 4
    assert ax.get_title("left") == "4 cells; the fullest has 1.0 times the mean load"
    if request.config.getoption("engine") == "embedded":
        assert ax.child_axes[0].get_xlim() == (0, 200)


@pytest.mark.spark
@pytest.mark.connect
def test_pysparks_own_charts_keep_working(sedona, monkeypatch):
    class Backend:
        plot_pyspark = staticmethod(lambda data, kind, **options: kind)

    monkeypatch.setattr("pyspark.sql.plot.PySparkPlotAccessor._backends", {"plotly": Backend})
    df = frame(sedona, ("POINT (1 2)", 1))
    charts = df.plot.bar("v", "v"), df.plot(kind="box"), df.plot("hist"), df.plot(x="v", y="v"), df.select("v").plot()
    assert charts == ("bar", "box", "hist", "line", "line")


@pytest.mark.spark
def test_sparks_own_geometry_type_is_drawn(sedona):
    from coconino.spark import to_spark_geometry

    deck = frame(sedona, ("POINT (1 2)", 1), srid=4326).select(to_spark_geometry("geom", 4326)).explore()
    assert deck.layers[0].data[0]["geometry"]["coordinates"] == [1, 2]
