"""Random tables sent through each format and back, with GeoPandas as the judge of the file.

For a long run: python tests/support/round_trips.py FIRST_SEED COUNT
"""

import base64
import datetime
import json
import random
import struct
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import geopandas
import numpy as np
import pandas
import pyarrow as pa
import pyproj
import shapely

from coconino import SedonaContext

FORMATS = ("parquet", "gpkg", "fgb", "shp", "geojson", "csv", "json")
ZONES = ("UTC", "America/Denver", "Asia/Kathmandu", "Australia/Lord_Howe")
CODES = ("EPSG:4326", "EPSG:4269", "EPSG:3857", "EPSG:2263", "EPSG:31467", "EPSG:7415", "ESRI:102003", "ESRI:54009")
LETTERS = "aZ09 é東😀'\",;=\\\n"
EPOCH = datetime.datetime(1970, 1, 1)


def random_crs(rng):
    origin = f"+lat_0={rng.randint(-60, 60)} +lon_0={rng.uniform(-170, 170):.4f}"
    projection = f"+proj={rng.choice(['laea', 'tmerc', 'aeqd'])} {origin} +units={rng.choice(['m', 'us-ft'])}"
    shift = ",".join(str(rng.randint(-400, 400)) for _ in range(3))
    return rng.choice(
        [
            None,
            rng.choice(CODES),
            rng.choice(CODES),
            f"{projection} +datum={rng.choice(['WGS84', 'NAD83'])}",
            f"{projection} +ellps=intl +towgs84={shift}",
            f"+proj=utm +zone={rng.randint(10, 19)} +datum={rng.choice(['WGS84', 'NAD83'])} +units=us-ft",
            f"EPSG:{rng.randint(26910, 26919)}+5703",
        ]
    )


def _text(rng, extension):
    text = "".join(rng.choices(LETTERS, k=rng.choice([1, 5, 60])))
    return f"x{text}x" if extension == "shp" else text  # it refuses spaces at the ends


def _time(rng, extension):
    """Half of them are within a day of a change of Denver's clocks."""
    near = datetime.datetime(2021, *rng.choice([(3, 14), (11, 7)])) + datetime.timedelta(0, rng.randrange(86400))
    second = rng.choice([near, EPOCH + datetime.timedelta(0, rng.randint(-(2**31), 2**32))])
    step = 1000 if extension in ("gpkg", "fgb", "geojson") else 1  # GDAL has no finer times
    return second.replace(microsecond=rng.choice([0, rng.randrange(0, 10**6, step)]))


def _double(rng):
    return rng.choice([rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30), round(rng.uniform(0, 99), 2), 3.0])


def _single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


# For each column: its SQL type, its Arrow type, and how to draw a value.
COLUMNS = {
    "flag": ("boolean", pa.bool_(), lambda rng, _: rng.random() < 0.5),
    "tiny": ("tinyint", pa.int8(), lambda rng, _: rng.randint(-128, 127)),
    "small": ("smallint", pa.int16(), lambda rng, _: rng.randint(-(2**15), 2**15 - 1)),
    "whole": ("int", pa.int32(), lambda rng, _: rng.randint(-(2**31), 2**31 - 1)),
    "big": ("bigint", pa.int64(), lambda rng, _: rng.randint(-(2**53), 2**53)),  # pandas has doubles beside NULLs
    "single": ("float", pa.float32(), lambda rng, _: _single(_double(rng))),
    "number": ("double", pa.float64(), lambda rng, _: _double(rng)),
    "price": ("decimal(12,3)", pa.decimal128(12, 3), lambda rng, _: Decimal(rng.randint(-(10**11), 10**11)) / 1000),
    "words": ("string", pa.string(), _text),
    "bytes": ("binary", pa.binary(), lambda rng, _: rng.randbytes(rng.randint(1, 9))),
    "day": ("date", pa.date32(), lambda rng, extension: _time(rng, extension).date()),
    "instant": ("timestamp", pa.timestamp("us", "UTC"), lambda *given: _time(*given).replace(tzinfo=datetime.UTC)),
    "clock": ("timestamp_ntz", pa.timestamp("us"), _time),
    "list": (
        "array<bigint>",
        pa.list_(pa.int64()),
        lambda rng, _: [rng.randint(0, 9) for _ in range(rng.randint(1, 3))],
    ),
    "record": ("struct<a:bigint>", pa.struct({"a": pa.int64()}), lambda rng, _: {"a": rng.randint(0, 9)}),
}


def _shapes(rng, extension, count, has_z):
    def point():
        return (rng.uniform(-80, 80), rng.uniform(-80, 80), rng.uniform(0, 900))[: 2 + has_z]

    def polygon():
        shell = shapely.Polygon([point() for _ in range(3)])
        return shapely.Polygon(shell.exterior, [shapely.affinity.scale(shell, 0.5, 0.5, origin="centroid").exterior])

    make = rng.choice([lambda: shapely.Point(point()), lambda: shapely.LineString([point(), point()]), polygon])
    return [None if row and extension != "fgb" and rng.random() < 0.2 else make() for row in range(count)]


def _plain(value, name, extension):
    """A value that was read, in the type of its column. Formats without that type have text or a wider number."""
    if value is None or (np.ndim(value) == 0 and pandas.isna(value)):
        return None
    if name in ("list", "record"):
        value = json.loads(value) if isinstance(value, str) else value
        return list(value) if name == "list" else value
    if name == "bytes" and isinstance(value, str):
        return bytes.fromhex(value) if extension == "csv" else base64.b64decode(value)
    if name in ("day", "instant", "clock"):
        time = value if type(value) is datetime.datetime else pandas.Timestamp(value).to_pydatetime()
        time = time.astimezone(datetime.UTC) if time.tzinfo else time
        return time.date() if name == "day" and time.time() == datetime.time() else time
    if name == "flag" and isinstance(value, str):
        return {"true": True, "false": False}[value.lower()]
    if name == "price":
        return Decimal(str(value))
    if name == "single":
        return _single(float(value))
    return float(value) if isinstance(value, str) and name != "words" else value


def _check_values(read, wanted, extension, reader):
    for name, values in wanted.items():
        found = [_plain(each, name, extension) for each in read[name]]
        assert found == values, f"{reader} reads {name} as {found}, not {values}"


def _check_shapes(read, wanted, extension, reader):
    found, wanted = (np.array(list(each), object) for each in (read, wanted))
    if extension in ("shp", "geojson"):  # each has its own direction for rings
        found, wanted = shapely.orient_polygons(found), shapely.orient_polygons(wanted)
    assert list(shapely.to_wkb(found)) == list(shapely.to_wkb(wanted)), f"{reader} reads other geometries"


def _check_crs(found, wanted, reader):
    """It is the same system if it has as many axes, and puts a point in the same place on the globe."""
    assert (found is None) == (wanted is None), f"{reader} reads the CRS {found}, not {wanted}"
    if wanted is not None:
        wanted = pyproj.CRS(wanted)
        places = [pyproj.Transformer.from_crs(each, 4326, always_xy=True).transform(50, 40) for each in (found, wanted)]
        assert np.allclose(*places, 0, 1e-9), f"{reader} reads a CRS that moves a point: {places}"
        assert len(found.axis_info) == len(wanted.axis_info), f"{reader} reads a CRS with other axes"
        assert found.to_epsg(100) in (None, wanted.to_epsg(100)), f"{reader} reads a false code"


def _by_geopandas(path, extension):
    if extension == "parquet":
        return geopandas.read_parquet(path)
    if extension not in ("csv", "json"):
        return geopandas.read_file(path, datetime_as_string=True)
    if extension == "csv":
        frame = pandas.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    else:
        frame = pandas.DataFrame(map(json.loads, path.read_text().split("\n")[:-1]), dtype=object)
    return geopandas.GeoDataFrame(frame, geometry=geopandas.GeoSeries.from_wkt(frame.geometry))


def round_trip(session, folder, seed):
    """Check one table, and give the number of its values."""
    rng, extension = random.Random(seed), FORMATS[seed % len(FORMATS)]
    crs, count = random_crs(rng), rng.randint(1, 12)
    if extension == "geojson":
        crs = "EPSG:4326"
    names = [name for name in COLUMNS if (name, extension) != ("bytes", "shp")]
    wanted = {
        name: [None if row and rng.random() < 0.2 else COLUMNS[name][2](rng, extension) for row in range(count)]
        for name in names
    }
    shapes = _shapes(rng, extension, count, has_z=rng.random() < 0.3)
    table = pa.table(geopandas.GeoDataFrame(geometry=shapes, crs=crs).to_arrow(index=False))
    for name in names:
        table = table.append_column(name, pa.array(wanted[name], COLUMNS[name][1]))
    path, (first, second) = Path(folder, f"{seed}.{extension}"), rng.sample(ZONES, 2)
    options = {"escapeFormulas": False} if extension == "csv" else {}

    session.conf.set("spark.sql.session.timeZone", first)
    session.createDataFrame(table).write.save(str(path), singleFile=True, **options)
    crs = None if extension in ("csv", "json") else crs
    judged = _by_geopandas(path, extension)
    _check_values(judged, wanted, extension, "GeoPandas")
    _check_shapes(judged.geometry, shapes, extension, "GeoPandas")
    # GDAL gives GeoJSON with heights a third axis.
    _check_crs(judged.crs.to_2d() if extension == "geojson" else judged.crs, crs, "GeoPandas")

    session.conf.set("spark.sql.session.timeZone", second)
    if extension in ("csv", "json"):
        as_text = ("bytes", "list", "record") if extension == "csv" else ("bytes",)
        schema = ", ".join(f"{name} {'string' if name in as_text else COLUMNS[name][0]}" for name in names)
        options |= {"header": True, "multiLine": True} if extension == "csv" else {}
        back = session.read.load(str(path), schema=f"geometry string, {schema}", **options)
        back = back.selectExpr("ST_GeomFromWKT(geometry) AS geometry", *names)
    else:
        back = session.read.load(str(path), **({} if extension == "parquet" else {"flatten": True}))
    if extension == "parquet":
        assert back.dtypes == [("geometry", "geometry"), *((name, COLUMNS[name][0]) for name in names)]
    ours = pa.table(back)
    _check_values(ours.to_pydict(), wanted, extension, "Coconino")
    shaped = geopandas.GeoDataFrame.from_arrow(ours.select(["geometry"]))
    _check_shapes(shaped.geometry, shapes, extension, "Coconino")
    _check_crs(shaped.crs, crs, "Coconino")
    return count * (len(names) + 1)


def main(first, count):
    session, totals = SedonaContext.create(SedonaContext.builder().getOrCreate()), Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                totals.update(values=round_trip(session, folder, seed), passed=1)
            except Exception as error:
                totals.update(failed=1)
                print(seed, FORMATS[seed % len(FORMATS)], f"{type(error).__name__}: {error}"[:600])
    print(dict(totals))
    return totals["failed"]


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
