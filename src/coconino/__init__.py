"""Apache Sedona's spatial SQL in pure Python. Coconino is independent of the Apache Sedona project."""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coconino.exports import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The engine takes a second to import, which `coconino --help` should not wait for."""
    if name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__all__" or not name.startswith("_"):
        exports = importlib.import_module("coconino.exports")
        globals().update({each: getattr(exports, each) for each in (*exports.__all__, "__all__")})
    if name not in globals():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return __getattr__("__all__")
