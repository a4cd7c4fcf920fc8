"""A new format is one class, and a plain GDAL format is a few lines."""

import datetime
import subprocess
import sys

import geopandas
import pytest
import shapely

from coconino.errors import AnalysisException, CoconinoError, ExecutionError
from coconino.formats import base, registry
from coconino.formats.ogr.gdal_format import GdalFormat

SHAPES = [shapely.Point(500_000, 4_000_000), None, shapely.Point(500_100.5, 4_000_200.25)]
PLACES = {"label": ["Flagstaff", "Añil", None], "rank": [1, 2, 3], "height": [2106.5, -1.0, 0.25]}
ROWS = list(zip(SHAPES, *PLACES.values()))


@pytest.fixture(autouse=True)
def gml():
    registry.all_formats()
    before = dict(base.DECLARED)

    class Gml(GdalFormat):
        name = "gml"
        extensions = (".gml",)
        driver = title = "GML"
        companion_extensions = (".xsd", ".gfs")
        open_options = {"EXPOSE_GML_ID": "NO", "WRITE_GFS": "NO"}  # noqa: RUF012

    yield
    base.DECLARED.clear()
    base.DECLARED.update(before)


def places(session, srid=32612):
    frame = session.createDataFrame(ROWS, "geometry geometry, label string, rank bigint, height double")
    return frame.selectExpr(f"ST_SetSRID(geometry, {srid}) AS geometry", *PLACES)


@pytest.mark.parametrize("name", ["a.gml", "odd;name?.gml"])
def test_it_reads_what_geopandas_wrote(embedded, tmp_path, name):
    geopandas.GeoDataFrame(PLACES, geometry=SHAPES, crs=32612).to_file(tmp_path / "a.gml")
    for each in list(tmp_path.iterdir()):
        each.rename(each.with_stem(name.removesuffix(".gml")))
    frame = embedded.read.load(tmp_path / name)
    assert frame.dtypes == [("geometry", "geometry"), ("label", "string"), ("rank", "bigint"), ("height", "double")]
    assert frame.collect() == ROWS
    assert frame.selectExpr("ST_SRID(geometry)").first()[0] == 32612
    assert embedded.sql(f"SELECT sum(rank) FROM gml.`{tmp_path}`").first()[0] == 6


def test_geopandas_reads_what_it_wrote(embedded, tmp_path):
    places(embedded).write.save(tmp_path / "a.gml", singleFile=True)
    found = geopandas.read_file(tmp_path / "a.gml")
    assert found.crs.to_epsg() == 32612 and list(found.geometry) == SHAPES
    assert found[list(PLACES)].equals(geopandas.GeoDataFrame(PLACES)[list(PLACES)])


def test_dates_times_and_longitudes_come_back(embedded, tmp_path):
    values = (
        "ST_SetSRID(ST_Point(-111, 35), 4326) AS g, DATE '1969-07-20' AS d, TIMESTAMP_NTZ '2020-01-02 03:04:05' AS t"
    )
    embedded.sql(f"SELECT {values}").write.save(tmp_path / "a.gml", singleFile=True)
    expected = (shapely.Point(-111, 35), datetime.date(1969, 7, 20), datetime.datetime(2020, 1, 2, 3, 4, 5))
    assert embedded.read.load(tmp_path / "a.gml").collect() == [expected]
    assert geopandas.read_file(tmp_path / "a.gml").geometry[0] == expected[0]


def test_it_has_the_modes_of_a_write(embedded, tmp_path):
    (tmp_path / "a.gfs").write_text("would be stale")
    with pytest.raises(AnalysisException, match=r"a\.gfs already exists"):
        places(embedded).write.save(tmp_path / "a.gml", singleFile=True)
    places(embedded).write.save(tmp_path / "a.gml", mode="overwrite", singleFile=True)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.gml", "a.xsd"]
    for _ in range(2):
        places(embedded).write.save(tmp_path / "parts", "gml", "append", "rank")
    assert embedded.read.load(tmp_path / "parts", "gml").where("rank = 3").count() == 2
    with pytest.raises(AnalysisException, match="do not fit the dataset"):
        places(embedded, 32611).write.save(tmp_path / "parts", "gml", "append", "rank")


def test_it_has_the_modes_for_bad_records(embedded, tmp_path):
    times = [datetime.datetime(2020, month, 28, 12) for month in (1, 2, 3)]
    path = tmp_path / "a.gml"
    geopandas.GeoDataFrame({"seen": times}, geometry=SHAPES[:1] * 3, crs=32612).to_file(path)
    path.write_text(path.read_text().replace("2020-02-28", "2020-02-31"))
    with pytest.raises(ExecutionError, match=r"in feature 1, '2020-02-31.* is not a valid date"):
        embedded.read.load(path).collect()
    assert [row.seen for row in embedded.read.load(path, mode="PERMISSIVE").collect()] == [times[0], None, times[2]]
    assert [row.seen for row in embedded.read.load(path, mode="DROPMALFORMED").collect()] == times[::2]


def test_reading_leaves_nothing_beside_a_file_without_its_schema(embedded, tmp_path):
    geopandas.GeoDataFrame(PLACES, geometry=SHAPES, crs=32612).to_file(tmp_path / "a.gml")
    (tmp_path / "a.xsd").unlink()
    assert embedded.read.load(tmp_path / "a.gml").select("geometry", *PLACES).collect() == ROWS
    assert [each.name for each in tmp_path.iterdir()] == ["a.gml"]


def test_one_of_several_layers_must_be_named(embedded, tmp_path):
    class Spatialite(GdalFormat):
        name = "sqlite"
        extensions = (".sqlite",)
        driver = title = "SQLite"

    path = tmp_path / "a.sqlite"
    for layer, count in (("one", 1), ("three", 3)):
        frame = geopandas.GeoDataFrame(PLACES, geometry=SHAPES, crs=32612)[:count]
        frame.to_file(path, layer=layer, driver="SQLite", mode="a" if path.exists() else "w")
    with pytest.raises(AnalysisException, match=r"tableName\. It has one, three"):
        embedded.read.load(path)
    assert embedded.read.load(path, tableName="THREE").collect() == ROWS


@pytest.mark.filterwarnings("ignore:driver GeoJSON does not support")
@pytest.mark.parametrize("text", ['{"type": "FeatureCollection", "features": []}', "", "<a>"])
def test_a_file_of_another_format_is_refused(embedded, tmp_path, text):
    (tmp_path / "a.gml").write_text(text)
    with pytest.raises(CoconinoError, match=r"Cannot read .*a\.gml"):
        embedded.read.load(tmp_path / "a.gml")


def test_a_name_is_declared_once():
    with pytest.raises(TypeError, match="both named gml"):
        type("Again", (GdalFormat,), {"name": "gml"})


def test_finding_a_format_loads_no_reader():
    script = (
        "import sys; from coconino.formats.registry import all_formats; before = set(sys.modules); all_formats();"
        "print(*{'pyogrio', 'pyarrow.parquet', 'pyarrow.compute', 'pyspark'} & (set(sys.modules) - before))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
