"""The `spark.sedona.crs.*` settings as one value, which travels in a query as a constant argument."""

import functools
import json
from dataclasses import dataclass, field

from coconino.errors import SETTINGS_MARK


@dataclass(frozen=True)
class Provider:
    """A server of CRS definitions."""

    base: str = field(repr=False)  # it may hold a password
    template: str
    format: str


@dataclass(frozen=True)
class Options:
    """The settings that change how a CRS is looked up and which axis comes first."""

    is_legacy: bool = False  # `spark.sedona.crs.geotools` is `all`
    provider: Provider | None = None

    def to_text(self) -> str:
        """The options as hexadecimal digits, which no engine quotes or escapes, so that errors can strip them."""
        provider = self.provider and [self.provider.base, self.provider.template, self.provider.format]
        return SETTINGS_MARK + json.dumps([self.is_legacy, provider]).encode().hex()


DEFAULT_OPTIONS = Options()


@functools.lru_cache(64)
def options_from_text(text: str) -> Options:
    is_legacy, provider = json.loads(bytes.fromhex(text.removeprefix(SETTINGS_MARK)))
    return Options(is_legacy, provider and Provider(*provider))
