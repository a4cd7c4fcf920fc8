"""ST_Transform against pyproj, with grid files, and with a real server of definitions on loopback."""

import base64
import contextlib
import secrets
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely

from coconino.crs import provider
from coconino.crs.options import Provider
from coconino.crs.provider import provided
from coconino.errors import AnalysisException, ExecutionError, GeometryError
from coconino.functions import ST_Transform, lit
from coconino.storage import http

BASE, TEMPLATE, FORMAT = (f"spark.sedona.crs.url.{name}" for name in ("base", "pathTemplate", "format"))


def site_grid(easting):
    """A CRS in which the point (9, 0) has this X."""
    return f"+proj=tmerc +lon_0=9 +x_0={easting} +datum=WGS84 +units=m"


def as_json(easting):
    return pyproj.CRS(site_grid(easting)).to_json()


def easting(session, crs="ACME:1"):
    return session.sql(f"SELECT round(ST_X(ST_Transform(ST_Point(9, 0), 'EPSG:4326', '{crs}')))").collect()[0][0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.removeprefix(self.server.prefix)
        self.server.requests.append(path)
        self.server.logins.append(self.headers["Authorization"])
        reply = self.server.replies.get(path, 404)
        with contextlib.suppress(OSError):  # the client may have given up
            if callable(reply):
                reply(self)
            elif isinstance(reply, int):
                self.answer(reply)
            else:
                self.answer(200, reply)

    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def redirect(location):
    return lambda handler: handler.answer(302, Location=location)


def hang(handler):
    handler.server.closing.wait(10)


def drip(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not handler.server.closing.wait(0.01):
        handler.wfile.write(b" ")


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with a reply for each path. Its URL is new to the process, even if its port is not."""
    monkeypatch.setattr(http, "RETRY_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with contextlib.ExitStack() as stack:

        def start(replies):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.replies, server.requests, server.logins, server.closing = replies, [], [], threading.Event()
            server.prefix = f"/{secrets.token_hex(4)}"
            server.url = f"http://127.0.0.1:{server.server_port}{server.prefix}"
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            stack.callback(server.closing.set)
            return server

        yield start


def test_every_vertex_moves_as_pyproj_moves_it(embedded, make_view):
    centres = shapely.points(np.random.default_rng(5).uniform((6, 46), (10, 47.5), (3000, 2)))
    rings = shapely.difference(shapely.buffer(centres[:50], 0.1), shapely.buffer(centres[:50], 0.05))
    mixed = [shapely.GeometryCollection([ring, shapely.Point(), ring.boundary, ring.centroid]) for ring in rings]
    shapes = np.concatenate([centres, rings, mixed, [None, shapely.segmentize(rings[0], 4e-5)]])
    make_view(embedded, "shapes", id=range(len(shapes)), g=shapes)
    rows = embedded.sql("SELECT ST_Transform(g, 'EPSG:4326', 'EPSG:2056') FROM shapes ORDER BY id").collect()
    move = pyproj.Transformer.from_crs(4326, 2056, always_xy=True).transform
    assert [row[0] for row in rows] == list(shapely.transform(shapes, move, interleaved=False))


def test_rows_of_one_batch_take_different_routes(embedded, make_view):
    rng = np.random.default_rng(6)
    sources, targets = rng.choice([4326, 4258], 300), rng.choice([4326, 3857, 32632, 32633], 300)
    xyz = rng.uniform((9, 46, 0), (15, 48, 900), (300, 3))
    points = shapely.set_srid(np.where(np.arange(300) % 2, shapely.points(xyz), shapely.points(xyz[:, :2])), sources)
    make_view(embedded, "shapes", id=range(300), crs=[f"EPSG:{each}" for each in targets], g=points)
    found = [row[0] for row in embedded.sql("SELECT ST_Transform(g, crs) FROM shapes ORDER BY id").collect()]
    assert shapely.get_srid(found).tolist() == targets.tolist()
    for source, target in set(zip(sources.tolist(), targets.tolist())):
        move = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
        for row in np.flatnonzero((sources == source) & (targets == target)):
            assert found[row].coords[0] == move(*points[row].coords[0])


def test_the_engines_threads_keep_their_transformers(embedded, tmp_path, monkeypatch):
    """pyproj keeps them, and PROJ's context, in thread-local storage, which a foreign thread would lose each batch."""

    made, make = [], pyproj.transformer.TransformerFromCRS.__call__
    monkeypatch.setattr(
        pyproj.transformer.TransformerFromCRS, "__call__", lambda self: made.append(threading.get_ident()) or make(self)
    )
    pq.write_table(pa.table({"y": np.linspace(0, 60, 200_000)}), tmp_path / "y.parquet", row_group_size=10_000)
    moved = "ST_Transform(ST_Point(15, y), 'EPSG:4326', 'EPSG:32633')"
    assert embedded.sql(f"SELECT round(avg(ST_X({moved}))) FROM parquet.`{tmp_path}/y.parquet`").collect()[0][0] == 5e5
    assert len(made) <= 2 * len(set(made))


def write_grid(path):
    """An NTv2 grid over 0 to 2 degrees east and north, which moves everything 36 seconds north."""

    def records(**values):
        packed = {int: lambda n: struct.pack("<i4x", n), float: struct.Struct("<d").pack, bytes: lambda b: b.ljust(8)}
        return b"".join(key.encode().ljust(8) + packed[type(value)](value) for key, value in values.items())

    head = records(NUM_OREC=11, NUM_SREC=11, NUM_FILE=1, GS_TYPE=b"SECONDS", VERSION=b"", SYSTEM_F=b"", SYSTEM_T=b"")
    head += records(MAJOR_F=6378137.0, MINOR_F=6356752.3, MAJOR_T=6378137.0, MINOR_T=6356752.3)
    head += records(SUB_NAME=b"ALL", PARENT=b"NONE", CREATED=b"", UPDATED=b"", S_LAT=0.0, N_LAT=7200.0)
    head += records(E_LONG=-7200.0, W_LONG=0.0, LAT_INC=3600.0, LONG_INC=3600.0, GS_COUNT=9)
    path.write_bytes(head + struct.pack("<4f", 36, 0, 0, 0) * 9 + records(END=0))


def test_a_grid_file_shifts_the_datum_and_must_exist_unless_optional(embedded, tmp_path):
    def latitude(grid, y=1):
        source = f"+proj=longlat +ellps=GRS80 +nadgrids={grid}"
        return embedded.sql(f"SELECT ST_Y(ST_Transform(ST_Point(1, {y}), '{source}', 'EPSG:4326'))").collect()[0][0]

    write_grid(tmp_path / "shift.gsb")
    assert latitude(tmp_path / "shift.gsb") == pytest.approx(1.01)
    assert latitude(f"@{tmp_path}/absent.gsb") == pytest.approx(1)
    for arguments in ([tmp_path / "absent.gsb"], [tmp_path / "shift.gsb", 40]):
        with pytest.raises(GeometryError, match="grid file"):
            latitude(*arguments)


def test_the_provider_is_asked_wherever_the_function_runs(sedona, serve):
    server = serve({"/epsg/990001.json": as_json(1000)})
    sedona.conf.set(BASE, server.url)
    moved = "ST_Transform(ST_SetSRID(ST_Point(9, id), 4326), 'EPSG:990001')"
    rows = sedona.sql(f"SELECT round(ST_X({moved})), ST_SRID({moved}) FROM range(3)").collect()
    assert [tuple(row) for row in rows] == [(1000, 990001)] * 3
    assert set(server.requests) == {"/epsg/990001.json"}


@pytest.mark.parametrize("format", ["projjson", "proj", "wkt1", "WKT2"])
def test_each_format_is_read_with_one_request(embedded, serve, format):
    crs = pyproj.CRS(site_grid(1000))
    texts = {"projjson": crs.to_json(), "proj": site_grid(1000), "wkt1": crs.to_wkt("WKT1_GDAL"), "WKT2": crs.to_wkt()}
    server = serve({"/ACME/acme-1": texts[format] + "\n"})
    for key, value in {BASE: server.url + "/", TEMPLATE: "/{AUTHORITY}/{authority}-{code}", FORMAT: format}.items():
        embedded.conf.set(key, value)
    assert [easting(embedded, code) for code in ("ACME:1", "acme:1", "ACME:1")] == [1000] * 3
    assert server.requests == ["/ACME/acme-1"]


def test_changed_and_cleared_settings_take_effect(embedded, serve):
    for x in (1000, 2000):
        embedded.conf.set(BASE, serve({"/epsg/32632.json": as_json(x)}).url)
        assert easting(embedded, "EPSG:32632") == x
    for mode, x in (("all", 500000), ("none", 2000)):
        embedded.conf.set("spark.sedona.crs.geotools", mode)
        assert easting(embedded, "EPSG:32632") == x
    embedded.conf.set(BASE, "")
    assert easting(embedded, "EPSG:32632") == 500000


def test_a_404_is_remembered_and_falls_back(embedded, serve):
    embedded.conf.set(BASE, (server := serve({})).url)
    for _ in range(2):
        assert easting(embedded, "EPSG:32632") == 500000
        with pytest.raises(GeometryError, match="neither on the provider's server nor in PROJ's database"):
            easting(embedded, "ACME:a/../b?c#d e")
    assert server.requests == ["/epsg/32632.json", "/acme/a%2F..%2Fb%3Fc%23d%20e.json"]


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (500, "status 500, in the last of 3 attempts", 3),
        (429, "status 429", 3),
        (403, "status 403", 1),
        (hang, "timed out", 3),
        (drip, "timed out", 3),
        (lambda handler: handler.answer(200, "{", **{"Content-Length": 99}), "connection failed", 3),
        ("<html>Sign in</html>", "not a CRS in the format projjson", 1),
        ("[1]", "not a CRS in the format projjson", 1),
        (site_grid(1000), "not a CRS in the format projjson", 1),
        (lambda handler: handler.answer(200, " " * provider.MAX_BYTES + as_json(1)), "larger than", 1),
        (redirect("32632.json"), "more than 5 times", 6),
    ],
)
def test_any_other_failure_is_an_error_and_is_not_remembered(embedded, serve, monkeypatch, reply, cause, requests):
    embedded.conf.set(BASE, (server := serve({"/epsg/32632.json": reply})).url)
    with monkeypatch.context() as patch, pytest.raises(ExecutionError, match=cause) as caught:
        patch.setattr(http, "READ_SECONDS", 0.2 if reply in (hang, drip) else 30)
        easting(embedded, "EPSG:32632")
    assert str(caught.value).startswith(f"ST_Transform: EPSG:32632 could not be read from {server.url}/epsg/32632.json")
    assert len(server.requests) == requests
    server.replies["/epsg/32632.json"] = as_json(1000)
    assert easting(embedded, "EPSG:32632") == 1000


def test_a_redirect_is_followed_only_on_the_same_server(embedded, serve):
    other = serve({"/moved": as_json(2000)})
    replies = {"/acme/1.json": redirect("../moved"), "/moved": as_json(1000)}
    embedded.conf.set(BASE, serve({**replies, "/acme/2.json": redirect(f"{other.url}/moved")}).url)
    assert easting(embedded) == 1000
    with pytest.raises(ExecutionError, match="another scheme, host or port"):
        easting(embedded, "ACME:2")
    assert other.requests == []


def test_threads_share_one_request(serve):
    server = serve({"/1": lambda handler: handler.server.closing.wait(0.1) or handler.answer(200, site_grid(1000))})
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: provided(Provider(server.url, "/{code}", "proj"), "ACME", "1"), range(4)))
    assert answers == [pyproj.CRS(site_grid(1000))] * 4
    assert server.requests == ["/1"]


def test_credentials_are_sent_and_never_shown(embedded, serve, capsys):
    server = serve({"/1?key=sesame": as_json(1000), "/2?key=sesame": 401})
    embedded.conf.set(BASE, server.url.replace("//", "//ann:sesame%21@"))
    embedded.conf.set(TEMPLATE, "/{code}?key=sesame")
    assert easting(embedded) == 1000
    assert server.logins == [f"Basic {base64.b64encode(b'ann:sesame!').decode()}"]
    moved = "ST_Transform(ST_Point(9, a.id), 'EPSG:4326', 'ACME:1')"
    embedded.sql(f"SELECT {moved} FROM range(2) a JOIN range(2) b ON ST_Equals({moved}, ST_Point(b.id, 0))").explain()
    shown = [capsys.readouterr().out]
    for arguments in ("ST_Point(9, 0), 'WGS84', 'ACME:2'", "ST_Point(9, 99), 'WGS84', 'ACME:1'", "1, 'ACME:1'"):
        with pytest.raises((ExecutionError, AnalysisException), match=r"^ST_Transform") as caught:
            embedded.sql(f"SELECT ST_Transform({arguments})").collect()
        shown.append(str(caught.value))
    for text in shown:
        assert "ST_Transform" in text
        assert not any(secret in text for secret in ("sesame", b"sesame".hex(), "ann:", "coconino"))


def test_the_column_function_is_strict_in_the_legacy_mode_unless_told(embedded):
    embedded.conf.set("spark.sedona.crs.geotools", "all")
    points, systems = embedded.sql("SELECT ST_Point(1, 2) AS g"), (lit("+proj=longlat +ellps=bessel"), lit("EPSG:4326"))
    assert points.select(ST_Transform("g", *systems, disable_error=True)).collect()[0][0] == shapely.Point(1, 2)
    with pytest.raises(GeometryError, match="no datum shift"):
        points.select(ST_Transform("g", *systems)).collect()
