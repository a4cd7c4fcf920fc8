"""Parquet on an S3 server and on a web server, both on loopback."""

import base64
import datetime
import http.server
import ipaddress
import logging
import re
import ssl
import threading
import traceback
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from parquet_files import epsg, read, scans, write_geo
from pyarrow import fs
from shapely import Point

from coconino.config.options import Options
from coconino.errors import CoconinoError, ExecutionError
from coconino.storage.listing import list_files

KEY, SECRET = "AKIAHUSHKEY", "hush/secret+1"
ROWS = 40_000
WINDOW = "ST_Intersects(geom, ST_PolygonFromEnvelope(10.5, -1, 12.5, 1))"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name, x in (("k=a b/1.parquet", 11), ("k=c/2.parquet", 20), ("k=c/_hidden/3.parquet", 12)):
        write_geo(folder / "small" / name, [Point(x, 0)], columns={"id": [x]}, boxes="footer")
    write_geo(folder / "other.parquet", [Point(12, 0)], columns={"id": [12]}, crs=epsg(3857))
    columns = {"id": np.arange(ROWS), "noise": np.random.default_rng(0).random(ROWS)}
    write_geo(folder / "big.parquet", shapely.points(range(ROWS), 0), columns=columns, boxes="float64", group_rows=4000)
    return folder


@pytest.fixture(scope="module")
def s3(files):
    """The endpoint of a server that has the files in `bucket`. No SDK may look for a host or keys of its own."""
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch:
        server.start()
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        variables = {"EC2_METADATA_DISABLED": "true", "REGION": "us-east-1", "ENDPOINT_URL": endpoint}
        variables |= {"ENDPOINT_URL_S3": endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
        patch.setenv("no_proxy", "127.0.0.1")
        for name, value in variables.items():
            patch.setenv(f"AWS_{name}", value)
        store = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=endpoint,
            allow_bucket_creation=True,
        )
        store.create_dir("bucket")

        def put(key, path, **metadata):
            with store.open_output_stream(f"bucket/{key}", metadata=metadata or None) as stream:
                stream.write(path.read_bytes())

        for path in files.rglob("*.parquet"):
            put(path.relative_to(files).as_posix(), path)
        settings = {"endpoint": endpoint, "endpoint.region": "us-east-1", "access.key": KEY, "secret.key": SECRET}
        yield SimpleNamespace(put=put, options={f"fs.s3a.{name}": value for name, value in settings.items()})
        server.stop()


def certificate(path):
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=loopback"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed, pem = builder.add_extension(address, False).sign(key, hashes.SHA256()), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


@pytest.fixture
def serve(files, tmp_path, monkeypatch):
    """Starts a web server. It wants the password and the signature that its `url` has."""
    monkeypatch.setattr("coconino.storage.http.RETRY_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(is_secure=False, has_ranges=True):
        state = SimpleNamespace(sent=[], failures=0, version="1", moved_to=None, logins=[])

        class Handler(http.server.BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_GET(self):
                path, _, query = self.path.partition("?")
                state.logins.append(login := self.headers["Authorization"])
                if state.failures:
                    state.failures -= 1
                    return self.send_error(503, self.path)
                if state.moved_to:
                    return self.reply(302, b"", {"Location": state.moved_to})
                if (login, query) != (f"Basic {base64.b64encode(b'me:hush@1').decode()}", "sig=hush%2F2"):
                    return self.send_error(403, self.path)
                if not (file := files / path[1:]).is_file():
                    return self.send_error(404, self.path)
                data = file.read_bytes()
                if not has_ranges:
                    return self.reply(200, data, {})
                first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
                self.reply(206, data[first : last + 1], {"Content-Range": f"bytes {first}-{last}/{len(data)}"})

            def reply(self, status, body, headers):
                state.sent.append(len(body))
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body), "ETag": state.version}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if is_secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem := certificate(tmp_path / "server.pem"))
            server.socket, state.certificate = context.wrap_socket(server.socket, server_side=True), str(pem)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http{'s' * is_secure}://me:hush%401@127.0.0.1:{server.server_port}/{{}}?sig=hush%2F2".format
        return state

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def refusal(action, message):
    """Checks the error, and that nothing in or behind it has a secret."""
    with pytest.raises(CoconinoError, match=message) as caught:
        action()
    error = caught.value
    while error is not None:
        assert "hush" not in f"{error!r} {traceback.format_exception_only(error)}".lower()
        error = error.__cause__ or error.__context__
    return caught.value


@pytest.mark.connect
def test_s3_with_sedonas_settings(sedona, s3):
    for name, value in s3.options.items():
        sedona.conf.set(f"spark.hadoop.{name}", value)
    frame = read(sedona, "s3a://bucket/small/", "t")
    assert sorted((row.id, row.k, row.geom) for row in frame.collect()) == [
        (11, "a b", Point(11, 0)),
        (20, "c", Point(20, 0)),
    ]
    assert scans(sedona, f"SELECT id FROM t WHERE {WINDOW}") == ["1 of 2 files, 1 of 2 row groups"]
    assert sedona.sql("SELECT id FROM parquet.`s3://bucket/other.parquet`").collect() == [(12,)]
    assert sedona.read.parquet("s3a://bucket/other.parquet").dtypes == [("id", "bigint"), ("geom", "binary")]
    assert "hush" not in f"{frame!r} {sedona.sql('EXPLAIN SELECT * FROM t').collect()}".lower()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("small/*/?.parquet", [11, 20]),
        ("sm*", [11, 20]),
        ("**/2.parquet", [20]),
        ("{other.parquet,small/k=c}", [12, 20]),
    ],
)
def test_s3_globs_with_the_environments_credentials(embedded, s3, path, expected):
    assert sorted(row.id for row in read(embedded, f"s3://bucket/{path}").collect()) == expected


@pytest.fixture(scope="module")
def tree(s3, files, tmp_path_factory):
    """The same names in a local folder and in the bucket."""
    folder = tmp_path_factory.mktemp("tree")
    names = ["a.p", "_SUCCESS", ".b.p", "k=1/c.p", "k=1/d.q", "k=2/j=x/e.p", "k=2/_temporary/f.p", "old [1]/g.p"]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("data")
        s3.put(f"tree/{name}", folder / name)
    return folder


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("", {}, "a.p c.p:1 d.q:1 e.p:2:x g.p"),
        ("", {"recursiveFileLookup": "false"}, "a.p c.p:1 d.q:1 e.p:2:x"),
        ("", {"recursiveFileLookup": "true", "pathGlobFilter": "{c,e}.*"}, "c.p e.p"),
        ("**", {}, "a.p c.p:1 d.q:1 e.p:2:x g.p"),
        ("**/*.p", {}, "a.p c.p e.p g.p"),
        ("*.p", {}, "a.p"),
        ("k=?", {}, "c.p d.q e.p:x"),
        ("k=[2-9]", {"basePath": ""}, "e.p:2:x"),
        ("*/c.p", {}, "c.p"),
        ("{a.p,k=1/d.q,none}", {}, "a.p d.q"),
        ("old [1]", {}, "g.p"),
        ("old [1]/*", {}, "g.p"),
        ("k=2/_temporary", {}, "f.p"),
    ],
)
def test_a_disk_and_a_bucket_are_listed_alike(tree, s3, path, options, expected):
    for root in (str(tree), "s3://bucket/tree"):
        given = {name: root if name == "basePath" else value for name, value in options.items()}
        found = list_files([f"{root}/{path}"], Options(s3.options, given), remote=True)
        assert sorted(":".join([file.name, *file.partition.values()]) for file in found) == expected.split()


def test_s3_anonymously(embedded, s3, files):
    s3.put("public.parquet", files / "other.parquet", ACL="public-read")
    s3.put("private.parquet", files / "other.parquet", ACL="private")
    provider = {
        "fs.s3a.bucket.bucket.aws.credentials.provider": "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
    }
    for options in ({"anonymous": True}, provider):
        assert read(embedded, "s3://bucket/public.parquet", **s3.options, **options).collect()[0].id == 12
        refusal(lambda: read(embedded, "s3://bucket/private.parquet", **s3.options, **options), "ACCESS_DENIED")  # noqa: B023


def test_s3_errors_keep_secrets(embedded, s3, files):
    refusal(lambda: read(embedded, "s3://bucket/none", **s3.options), "does not exist.*s3://bucket/none")
    refusal(lambda: read(embedded, f"s3://{KEY}:{SECRET}@bucket/big.parquet"), "no password")
    refusal(lambda: read(embedded, "s3://bucket/big.parquet?s3_secret=hush"), "no password or query")
    refusal(lambda: read(embedded, "s3://bucket/big.parquet", **{"fs.s3a.secret.key": SECRET}), "Set both")
    s3.put("changing.parquet", files / "other.parquet")
    frame = read(embedded, "s3://bucket/changing.parquet", **s3.options)
    s3.put("changing.parquet", files / "big.parquet")
    refusal(frame.collect, "changing.parquet: it has changed")


def test_only_the_wanted_columns_and_row_groups_are_fetched(embedded, serve, files, monkeypatch):
    server, size = serve(is_secure=True), (files / "big.parquet").stat().st_size
    refusal(lambda: read(embedded, server.url("big.parquet")), "connection failed.*certificate")
    monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
    read(embedded, server.url("big.parquet"), "t")
    for query, answer, requests, share in (
        ("SELECT max(id) FROM t WHERE id % 2 = 0", [(ROWS - 2,)], 10, 1 / 5),
        (f"SELECT id FROM t WHERE {WINDOW}", [(11,), (12,)], 2, 1 / 20),
    ):
        server.sent.clear()
        assert embedded.sql(query).collect() == answer
        assert len(server.sent) <= requests and sum(server.sent) < share * size
    assert "hush" not in embedded.sql(f"EXPLAIN SELECT * FROM geoparquet.`{server.url('big.parquet')}`").collect()[0][0]


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.every(spark=2)
def test_web_files_that_differ(sedona, serve, has_ranges):
    server = serve(has_ranges=has_ranges)
    server.failures = 2
    read(sedona, server.url("{big,other}.parquet"), "t")
    rows = sedona.sql(f"SELECT id, ST_SRID(geom) FROM t WHERE {WINDOW}").collect()
    assert sorted(rows) == [(11, 4326), (12, 3857), (12, 4326)]


def test_web_errors_keep_secrets(embedded, serve):
    server, other = serve(), serve()
    url = server.url("big.parquet")
    refusal(lambda: read(embedded, server.url("none.parquet")), r"http://127.0.0.1:\d+/none.parquet: .* status 404")
    refusal(lambda: read(embedded, url.replace("%401", "")), "status 403")
    refusal(lambda: read(embedded, url.replace("%401", "/1")), "not a valid URL")
    refusal(lambda: read(embedded, server.url("*.parquet")), "lists no files")
    for source in ("parquet.`{}` WHERE idd", "parquet.`{}` WHERE (", "parqet.`{}`", "parquet.`{}", "a b `{}`"):
        refusal(lambda: embedded.sql(f"SELECT * FROM {source.format(url)}"), None)  # noqa: B023
    frame = read(embedded, url)
    server.failures = 99
    assert isinstance(refusal(frame.collect, "big.parquet: .* status 503"), ExecutionError)
    server.failures, server.version = 0, "2"
    refusal(frame.collect, "has changed")
    server.moved_to = other.url("big.parquet").replace("me:hush%401@", "")
    refusal(frame.collect, "status 403")
    assert set(other.logins) == {None}


def test_writing_to_object_storage_is_refused(embedded, s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refusal(lambda: embedded.range(1).write.parquet("s3://bucket/new"), "s3://")
    assert not list(tmp_path.iterdir())
