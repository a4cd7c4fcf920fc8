"""How requests reach a store or a web server, judged by what a small server on loopback sees."""

import hashlib
import io
import logging
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coconino.errors import CoconinoError
from coconino.storage import http

DENIED = 403, {}, b"<Error><Code>AccessDenied</Code></Error>"


def parquet(values, **options):
    pq.write_table(pa.table({"a": values}), stream := io.BytesIO(), **options)
    return stream.getvalue()


class Handler(BaseHTTPRequestHandler):
    """Ranges of `server.objects`, and S3's listing of them. `server.intercept` may answer first."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.key, self.query = unquote(url.path)[1:], dict(parse_qsl(url.query))
        self.server.requests.append(self.headers)
        self.server.clients.add(self.client_address)
        answer = self.server.intercept(self) or (self.listing() if "list-type" in self.query else self.content())
        status, headers, body = answer
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def listing(self):
        keys = [key for key in self.server.objects if key.startswith(f"b/{self.query.get('prefix', '')}")]
        rows = "".join(f"<Contents><Key>{key[2:]}</Key><Size>1</Size></Contents>" for key in keys)
        return 200, {}, f"<ListBucketResult><KeyCount>{len(keys)}</KeyCount>{rows}</ListBucketResult>".encode()

    def content(self):
        if (data := self.server.objects.get(self.key)) is None:
            return 404, {}, b""
        tag = {"ETag": hashlib.sha256(data).hexdigest()}
        if "Range" not in self.headers:
            return 200, tag, data
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        return 206, {**tag, "Content-Range": f"bytes {first}-{last}/{len(data)}"}, data[first : last + 1]


@pytest.fixture
def serve(monkeypatch):
    for name in [each for each in os.environ if each.startswith("AWS_") or each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    servers = []

    def start(objects, intercept=lambda request: None):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.objects, server.intercept, server.requests, server.clients = objects, intercept, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def from_s3(session, server, path):
    options = {"fs.s3a.endpoint": server.url, "fs.s3a.access.key": "dummy", "fs.s3a.secret.key": "dummy2"}
    return session.read.options(**options).parquet(f"s3://b/{path}")


def test_connections_are_used_again_through_a_redirect(embedded, serve):
    def moved(request):
        return (302, {"Location": "/a"}, b"moved") if request.key == "latest" else None

    server = serve({"a": parquet(range(100_000), row_group_size=2000)}, moved)
    assert embedded.read.parquet(f"{server.url}/latest").selectExpr("sum(a)").first()[0] == sum(range(100_000))
    assert len(server.requests) > 50 and len(server.clients) <= 16


def test_retry_after_is_obeyed_and_a_signed_url_is_not_logged(serve, monkeypatch, caplog):
    replies = [(302, {"Location": "/a?sig=hush"}, b""), (429, {"Retry-After": "7"}, b"")]
    server, waits = serve({"a": b"rows"}, lambda request: replies and replies.pop(0)), []
    monkeypatch.setattr(http.time, "sleep", waits.append)
    with caplog.at_level(logging.INFO):
        assert http.get(f"{server.url}/a?sig=hush", lambda reply: reply.read()) == b"rows"
    assert waits == [7] and "hush" not in caplog.text


def test_both_clients_go_through_the_environments_proxy(embedded, serve, monkeypatch):
    origin, proxy = serve({"b/a": parquet([1])}), serve({"b/a": parquet([2])})
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:pw@"))
    assert embedded.read.parquet(f"{origin.url}/b/a").collect() == [(2,)]
    assert proxy.requests[0]["Proxy-Authorization"] == "Basic bWU6cHc="
    assert from_s3(embedded, origin, "a").collect() == [(2,)]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert embedded.read.parquet(f"{origin.url}/b/a").collect() == [(1,)]


def test_an_empty_object_that_marks_a_folder_is_no_file(embedded, serve):
    server = serve({"b/d": b"", "b/d/e": b"", "b/d/e/a": parquet([1])})
    assert from_s3(embedded, server, "d/").collect() == [(1,)]


def test_a_policy_for_one_prefix_is_enough_and_a_denied_file_is_never_left_out(embedded, serve):
    def policy(request):
        key = f"b/{request.query.get('prefix', '')}" if "list-type" in request.query else request.key
        return DENIED if not key.startswith("b/team/") or request.key.endswith("private") else None

    server = serve({"b/team/a": parquet([1]), "b/other/a": parquet([2])}, policy)
    for path in ("team", "team/", "team/*"):
        assert from_s3(embedded, server, path).collect() == [(1,)]
    for path in ("{team,other}", "team/{a,private}"):
        with pytest.raises(CoconinoError, match="ACCESS_DENIED"):
            from_s3(embedded, server, path)


@pytest.mark.parametrize("first_new_range", range(2, 6))
def test_rows_of_two_versions_of_an_object_are_never_mixed(embedded, serve, first_new_range):
    layout = {"row_group_size": 50_000, "compression": "none", "use_dictionary": False, "write_statistics": False}
    old, new = (parquet(range(first, first + 200_000), **layout) for first in (0, 10**6))
    ranges = []

    def replace(request):
        if "Range" in request.headers:
            ranges.append(request.key)
        if len(ranges) == first_new_range:
            request.server.objects["b/a"] = new

    with pytest.raises(CoconinoError, match="it has changed"):
        from_s3(embedded, serve({"b/a": old}, replace), "a").selectExpr("min(a + 0)", "max(a + 0)").first()
