"""A session's settings, and the parameter values that follow from them."""

import difflib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from coconino.config.parameters import BY_KEY, PARAMETERS, SPARK_SETTINGS, Parameter
from coconino.config.spark_semantics import require_followed
from coconino.errors import ConfigurationError, warn, without_credentials

T = TypeVar("T")
_REQUIRED: Any = object()


def as_text(key: str, value: object) -> str:
    if value is None:
        raise ConfigurationError(f"{key} cannot be None. Use conf.unset to remove a setting.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def check(key: str, text: str) -> None:
    """Refuse a bad value, and warn of a key that looks like one of Sedona's but is not."""
    if values := BY_KEY[key].values if key in BY_KEY else SPARK_SETTINGS.get(key):
        values.parse(key, text)
    elif key.lower().startswith(("sedona.", "spark.sedona.")):
        known = {name.lower(): name for name in BY_KEY}
        nearest = known[difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)[0]]
        warn(f"{key} is not a parameter and has no effect. The nearest is {nearest}.")


def spark_defaults() -> dict[str, str]:
    """The `spark.` keys of `spark-defaults.conf` in `SPARK_CONF_DIR`. Spark itself ignores the others."""
    folder = os.environ.get("SPARK_CONF_DIR")
    if not folder or not (path := Path(folder, "spark-defaults.conf")).is_file():
        return {}
    # Java's properties format: a backslash continues a line or escapes a character.
    text = re.sub(r"(?m)^\s*[#!].*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
    entries = re.findall(r"(?m)^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?(.*)", re.sub(r"\\\n[ \t]*", "", text))
    return {key: re.sub(r"\\(.)", r"\1", value.strip()) for key, value in entries}


class _Entry(NamedTuple):
    text: str
    origin: str


class RuntimeConfig:
    """The embedded session's `conf`, with the methods of PySpark's."""

    def __init__(self, defaults: Mapping[str, str], apply: Callable[[str, str | None], None]) -> None:
        """`apply` is told of each change before it is stored, and may refuse it."""
        self._defaults, self._apply = defaults, apply
        self._entries: dict[str, _Entry] = {}
        self._initial: dict[str, _Entry] = {}

    def set(self, key: str, value: object) -> None:
        self.put(key, as_text(key, value), "conf.set")

    def put(self, key: str, text: str, origin: str) -> None:
        check(key, text)
        self._store(key, _Entry(text, origin))

    def start_with(self, settings: Mapping[str, str], origin: str) -> None:
        """Set checked values, to which RESET goes back."""
        for key, text in settings.items():
            self._store(key, _Entry(text, origin))
            self._initial[key] = self._entries[key]

    def unset(self, key: str) -> None:
        self._store(key, None)

    def reset(self, key: str | None) -> None:
        """Go back to the value that the session started with, for one key or for all."""
        for name in [key] if key else {*self._entries, *self._initial}:
            self._store(name, self._initial.get(name))

    def _store(self, key: str, entry: _Entry | None) -> None:
        if entry:
            require_followed(key, entry.text)
        self._apply(key, entry.text if entry else None)
        if entry:
            self._entries[key] = entry
        else:
            self._entries.pop(key, None)

    def snapshot(self) -> "RuntimeConfig":
        copy = RuntimeConfig(dict(self._defaults), lambda key, text: None)
        copy._entries = dict(self._entries)
        return copy

    def get(self, key: str, default: str | None = _REQUIRED) -> str | None:
        """The value set under `key`; else `default`; else, for a parameter, the value in force."""
        if key in self._entries:
            return self._entries[key].text
        if default is not _REQUIRED:
            return default
        if key in BY_KEY:
            return SedonaConf(self).lookup(BY_KEY[key])[0]
        if key in self._defaults:
            return self._defaults[key]
        raise ConfigurationError(f"{key} is not set.")

    @property
    def getAll(self) -> dict[str, str]:
        return {key: text for key, (text, _) in list(self._entries.items())}

    def origin(self, key: str) -> str:
        return self._entries[key].origin if key in self._entries else "default"


class Conf(Protocol):
    """Our `RuntimeConfig`, or PySpark's."""

    def get(self, key: str, default: Any = ...) -> str | None: ...


class SedonaConf:
    """The parameters in force in a session. Printing it shows each value and where it came from."""

    def __init__(self, conf: Conf) -> None:
        self._conf = conf

    def __getitem__(self, parameter: Parameter[T]) -> T:
        text, key = self.lookup(parameter)
        return parameter.values.parse(key or parameter.key, text)

    def lookup(self, parameter: Parameter) -> tuple[str, str | None]:
        """A parameter's text, and the key that supplied it unless it is the default."""
        for key in parameter.keys:
            if (text := self._conf.get(key, None)) is not None:
                return text, key
        if parameter.follows and (text := self._conf.get(parameter.follows)) is not None:
            return text, parameter.follows
        return parameter.default, None

    def _source(self, parameter: Parameter, key: str | None) -> str:
        if key is None:
            return "default"
        origin = self._conf.origin(key) if isinstance(self._conf, RuntimeConfig) else "Spark conf"
        return origin if key == parameter.key else f"{origin}, as {key}"

    def __repr__(self) -> str:
        lines = ["Sedona Configuration:"]
        for parameter in PARAMETERS:
            text, key = self.lookup(parameter)
            lines.append(f"{parameter.key}: {without_credentials(text) or '(empty)'} ({self._source(parameter, key)})")
        return "\n".join(lines)
