"""Objects in S3, or in a store that speaks its protocol. The settings have the names that Hadoop gives them."""

import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import fs

from coconino.config.options import Options
from coconino.errors import AnalysisException, CoconinoError, ExecutionError
from coconino.storage.http import CONNECT_SECONDS, READ_SECONDS, proxy_for
from coconino.storage.partitions import Partition
from coconino.storage.remote import RemoteFile
from coconino.storage.settings import S3_PREFIX
from coconino.storage.trees import FileTree

T = TypeVar("T")
_CREDENTIALS = {"access_key": "access.key", "secret_key": "secret.key", "session_token": "session.token"}
_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_AWS_HOST = "s3.amazonaws.com"
_ATTEMPTS = 6  # the SDK backs off between them, so that a few seconds of throttling do not end a query


@dataclass(frozen=True)
class Bucket:
    """A bucket's name and how to reach it. Unlike a client, it can be pickled for Spark's executors."""

    name: str
    arguments: tuple[tuple[str, Any], ...] = field(repr=False)  # of S3FileSystem

    def attempt(self, work: Callable[[Any], T], url: str, error_type: type[CoconinoError]) -> T:
        """Call `work` with the bucket's client. Errors lose any keys, which a server may quote in its reply."""
        try:
            return work(_file_system(self))
        except (OSError, ValueError, pa.ArrowException) as error:
            cause = str(error)
        given = [value for name, value in self.arguments if name in _CREDENTIALS]
        for secret in filter(None, (*given, *map(os.environ.get, _SECRET_VARIABLES))):
            cause = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", cause)
        if "ACCESS_DENIED" in cause:
            cause = f"{cause.rstrip('.')}. Check the credentials, or for a public bucket set the option anonymous."
        raise error_type(f"Cannot read {url}: {cause}")


@functools.lru_cache(16)
def _file_system(bucket: Bucket) -> Any:
    arguments = dict(bucket.arguments)
    if "region" not in arguments:
        arguments["region"] = "us-east-1" if "endpoint_override" in arguments else fs.resolve_s3_region(bucket.name)
    return fs.S3FileSystem(
        **arguments,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=READ_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=_ATTEMPTS),
        proxy_options=proxy_for(arguments.get("scheme", "https"), arguments.get("endpoint_override", _AWS_HOST)),
    )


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
    if endpoint and (host := endpoint.split("://")[-1].rstrip("/")) != _AWS_HOST:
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
    """An object, whose version is its size and its ETag."""

    def __init__(self, bucket: Bucket, key: str, partition: Partition) -> None:
        super().__init__(f"s3://{key}", partition)
        self._bucket, self._key = bucket, key
        self._opened: Any = None  # kept, because opening is a request

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_opened": None}

    @functools.cached_property
    def version(self) -> tuple[int, bytes | None]:
        self._opened, version = self._open(AnalysisException)
        return version

    @property
    def size(self) -> int:
        return self.version[0]

    def _open(self, error_type: type[CoconinoError]) -> tuple[Any, tuple[int, bytes | None]]:
        file = self._bucket.attempt(lambda store: store.open_input_file(self._key), self.path, error_type)
        return file, (file.size(), file.metadata().get("ETag"))

    def _fetch(self, start: int, length: int) -> bytes:
        """Read a range.

        Arrow cannot ask for a range of one version. So the version is checked after the bytes have come.
        """
        expected = self.version
        file = self._opened or self._open(ExecutionError)[0]
        try:
            return self._bucket.attempt(lambda _: file.read_at(length, start), self.path, ExecutionError)
        finally:
            self._opened, version = self._open(ExecutionError)
            if version != expected:
                raise ExecutionError(f"Cannot read {self.path}: it has changed since it was opened. Read it again.")

    def sibling(self, name: str) -> "S3Object | None":
        key = f"{self._key.rpartition('/')[0]}/{name}"
        exists = self._bucket.attempt(lambda store: store.get_file_info(key).is_file, self.path, AnalysisException)
        return S3Object(self._bucket, key, self.partition) if exists else None

    def sibling_names(self) -> None:
        return None


class BucketTree(FileTree):
    """The folders that a bucket's keys imply. The first look into a folder lists all that is below it."""

    def __init__(self, url: str, options: Options) -> None:
        path = self.path_of(url)
        if not re.fullmatch(r"[\w.-]+", name := path.partition("/")[0]) or re.search(r"\?[\w-]+=", path):
            raise AnalysisException(
                f"An S3 path is s3://bucket/key, with no password or query. Set {S3_PREFIX}access.key and secret.key."
            )
        self._url, self._bucket = url, bucket_named(name, options)
        self._folders: dict[str, dict[str, bool]] = {}
        self._listed: list[str] = []  # the folders whose whole trees are in `_folders`
        self._is_file = {name: False}  # for the keys outside those trees that have been asked about

    def path_of(self, given: str) -> str:
        return given.split("://", 1)[-1].rstrip("/")

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._is_listed(folder):
            return self._folders.get(folder, {}).get(name) is False
        if path not in self._is_file:
            self._is_file[path] = self._ask_if_file(path)
        return self._is_file[path]

    def is_folder(self, path: str) -> bool:
        return bool(self.entries(path))

    def entries(self, folder: str) -> dict[str, bool]:
        if not self._is_listed(folder):
            selector = fs.FileSelector(folder, allow_not_found=True, recursive=True)
            for info in self._bucket.attempt(lambda store: store.get_file_info(selector), self._url, AnalysisException):
                if info.is_file and not info.path.endswith("_$folder$"):
                    self._add(info.path, folder)
            self._listed.append(folder)
        return self._folders.get(folder, {})

    def file(self, path: str, partition: Partition) -> S3Object:
        return S3Object(self._bucket, path, partition)

    def _is_listed(self, folder: str) -> bool:
        return any(folder == each or folder.startswith(f"{each}/") for each in self._listed)

    def _add(self, key: str, root: str) -> None:
        """Enter an object, and the folders from `root` down to it. A folder wins over an object of its name."""
        folder, _, name = key.rpartition("/")
        self._folders.setdefault(folder, {}).setdefault(name, False)
        while len(folder) > len(root):
            folder, _, name = folder.rpartition("/")
            self._folders.setdefault(folder, {})[name] = True

    def _ask_if_file(self, key: str) -> bool:
        try:
            info = self._bucket.attempt(lambda store: store.get_file_info(key), self._url, AnalysisException)
        except AnalysisException as error:
            if "ACCESS_DENIED" in str(error) and self.entries(key):  # a policy for `team/*` denies the key `team`
                return False
            raise
        # Some programs mark a folder with an empty object of the same name.
        return info.is_file and (info.size > 0 or not self.entries(key))
