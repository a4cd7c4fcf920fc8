"""Objects in S3, or in a store that speaks its protocol. The settings have the names that Hadoop gives them."""

import fnmatch
import functools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import fs

from coconino.config.options import Options
from coconino.errors import AnalysisException, CoconinoError, ExecutionError
from coconino.storage.partitions import partition_of
from coconino.storage.paths import alternatives, is_hidden
from coconino.storage.remote import RemoteFile
from coconino.storage.settings import S3_PREFIX

T = TypeVar("T")
_CREDENTIALS = {"access_key": "access.key", "secret_key": "secret.key", "session_token": "session.token"}
_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_CONNECT_SECONDS, _REQUEST_SECONDS = 10.0, 30.0
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Bucket:
    name: str
    arguments: tuple[tuple[str, Any], ...] = field(repr=False)  # of S3FileSystem

    def attempt(self, work: Callable[[Any], T], url: str, kind: type[CoconinoError]) -> T:
        """`work(file_system)`. A server's error may quote the keys that it was sent."""
        try:
            return work(_file_system(self))
        except (OSError, ValueError, pa.ArrowException) as error:
            cause = str(error)
        given = [value for name, value in self.arguments if name in _CREDENTIALS]
        for secret in filter(None, (*given, *map(os.environ.get, _SECRET_VARIABLES))):
            cause = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", cause)
        if "ACCESS_DENIED" in cause:
            cause = f"{cause.rstrip('.')}. Check the credentials, or for a public bucket set the option anonymous."
        raise kind(f"Cannot read {url}: {cause}")


@functools.lru_cache(16)
def _file_system(bucket: Bucket) -> Any:
    arguments = dict(bucket.arguments)
    if "region" not in arguments:
        arguments["region"] = "us-east-1" if "endpoint_override" in arguments else fs.resolve_s3_region(bucket.name)
    return fs.S3FileSystem(**arguments, connect_timeout=_CONNECT_SECONDS, request_timeout=_REQUEST_SECONDS)


def bucket_named(name: str, options: Options) -> Bucket:
    """What the options leave out, the AWS SDK looks for in its environment variables and files."""

    def key(setting: str) -> str:
        own = f"{S3_PREFIX}bucket.{name}.{setting}"
        return own if own in options else S3_PREFIX + setting

    def text(setting: str, *variables: str) -> str | None:
        return next(filter(None, (options.get(key(setting), "").strip(), *map(os.environ.get, variables))), None)

    arguments: dict[str, Any] = {argument: text(setting) for argument, setting in _CREDENTIALS.items()}
    providers = [each.strip() for each in (text("aws.credentials.provider") or "").split(",")]
    has_keys = arguments["access_key"] or os.environ.get("AWS_ACCESS_KEY_ID")
    # Hadoop tries a list of providers in turn.
    anonymous = any("Anonymous" in each for each in (providers[:1] if has_keys else providers))
    if options.flag("anonymous", anonymous):
        arguments = {"anonymous": True}
    elif bool(arguments["access_key"]) != bool(arguments["secret_key"]):
        raise AnalysisException(f"Set both {S3_PREFIX}access.key and {S3_PREFIX}secret.key, or neither.")
    # AWS's own general endpoint stands for whichever region has the bucket.
    endpoint = text("endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    if endpoint and (host := endpoint.split("://")[-1].rstrip("/")) != "s3.amazonaws.com":
        if "@" in host:
            raise AnalysisException(f"An endpoint takes no password. Set {S3_PREFIX}access.key and secret.key.")
        is_secure = (
            not endpoint.startswith("http:") if "://" in endpoint else options.flag(key("connection.ssl.enabled"), True)
        )
        arguments |= {"endpoint_override": host, "scheme": "https" if is_secure else "http"}
        arguments["force_virtual_addressing"] = not options.flag(key("path.style.access"), True)
    arguments["region"] = text("endpoint.region", "AWS_REGION", "AWS_DEFAULT_REGION")
    arguments["tls_ca_file_path"] = os.environ.get("AWS_CA_BUNDLE")
    return Bucket(name, tuple((argument, value) for argument, value in arguments.items() if value))


class S3Object(RemoteFile):
    def __init__(self, bucket: Bucket, key: str, partition: dict[str, str | None]) -> None:
        super().__init__(f"s3://{key}", partition)
        self._bucket, self._key = bucket, key

    @functools.cached_property
    def version(self) -> tuple[int, bytes | None]:
        return self._open(AnalysisException)[1]

    @property
    def size(self) -> int:
        return self.version[0]

    def _open(self, error_type: type[CoconinoError]) -> tuple[Any, tuple[int, bytes | None]]:
        file = self._bucket.attempt(lambda store: store.open_input_file(self._key), self.path, error_type)
        return file, (file.size(), file.metadata().get("ETag"))

    def _fetch(self, start: int, length: int) -> bytes:
        file, version = self._open(ExecutionError)
        if version != self.version:
            raise ExecutionError(f"Cannot read {self.path}: it has changed since it was opened. Read it again.")
        return self._bucket.attempt(lambda _: file.read_at(length, start), self.path, ExecutionError)

    def sibling(self, name: str) -> "S3Object | None":
        key = f"{self._key.rpartition('/')[0]}/{name}"
        exists = self._bucket.attempt(lambda store: store.get_file_info(key).is_file, self.path, AnalysisException)
        return S3Object(self._bucket, key, self.partition) if exists else None

    def sibling_names(self) -> None:
        return None


def _match_length(pattern: Sequence[str], names: Sequence[str]) -> int | None:
    """How many of a key's leading names a glob matches. The others are within a folder that it matches."""
    if not pattern:
        return 0
    steps = [(0, 1), (1, 0)] if pattern[0] == "**" else [(1, 1)]  # `**` matches no name, or one and then more
    for taken, used in steps:
        is_step = not taken or (names and fnmatch.fnmatchcase(names[0], pattern[0]))
        if is_step and (rest := _match_length(pattern[used:], names[taken:])) is not None:
            return taken + rest
    return None


def _matches(store: Any, path: str) -> dict[str, str]:
    """Each object that a key, prefix or glob stands for, and the part of its path that was matched."""
    parts = path.split("/")
    fixed = next((place for place, name in enumerate(parts) if place and _WILDCARD.search(name)), len(parts))
    if len(parts) > 1 and store.get_file_info(path).is_file:
        return {path: path}
    found = {}
    for entry in store.get_file_info(fs.FileSelector("/".join(parts[:fixed]), allow_not_found=True, recursive=True)):
        names = entry.path.split("/")
        is_data = entry.is_file and not any(map(is_hidden, names[fixed:])) and not entry.path.endswith("_$folder$")
        if is_data and (length := _match_length(parts[fixed:], names[fixed:])) is not None:
            found[entry.path] = "/".join(names[: fixed + length])
    return found


def list_objects(url: str, options: Options) -> list[S3Object]:
    """As `paths.list_files` lists local files."""
    path = url.partition("://")[2].rstrip("/")
    if not re.fullmatch(r"[\w.-]+", name := path.partition("/")[0]) or re.search(r"\?[\w-]+=", path):
        raise AnalysisException(
            f"An S3 path is s3://bucket/key, with no password or query. Set {S3_PREFIX}access.key and secret.key."
        )
    bucket, found = bucket_named(name, options), dict[str, str]()
    for pattern in alternatives(path):
        found |= bucket.attempt(functools.partial(_matches, path=pattern), url, AnalysisException)
    descends, is_flat = options.flag("recursiveFileLookup", True), options.flag("recursiveFileLookup")
    patterns, base = alternatives(options.get("pathGlobFilter", "*")), options.get("basePath", "").split("://")[-1]
    objects = []
    for key, match in sorted(found.items()):
        folder, _, file = key.rpartition("/")
        if base and not key.startswith(f"{base.rstrip('/')}/"):
            raise AnalysisException(f"The option basePath must be a folder above s3://{key}.")
        is_near = descends or all("=" in each for each in folder[len(match) :].split("/") if each)
        if is_near and any(fnmatch.fnmatchcase(file, each) for each in patterns):
            objects.append(S3Object(bucket, key, partition_of("" if is_flat else folder[len(base or match) :])))
    if not objects:
        raise AnalysisException(f"The path does not exist, or has no data files: {url}")
    return objects
