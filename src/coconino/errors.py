"""The exceptions and warnings that Coconino raises."""

import re
import sys
import warnings
from contextvars import ContextVar

_URL = re.compile(r"(?<=\w)://[^\s'\"`]+")


def without_credentials(text: str) -> str:
    """A URL without its user and password, or the values in its query, where a token may be."""
    # Each pattern also matches where it has nothing to hide, so that no text is scanned twice.
    text = re.sub(r"//(.*@)?(.*)", lambda url: f"//***@{url[2]}" if url[1] else url[0], text)
    return re.sub(r"([?&][^=&]*+)(=[^&]*)?", lambda pair: f"{pair[1]}=***" if pair[2] else pair[0], text)


def without_url_secrets(text: str) -> str:
    """Spark Connect's URLs have their token after a semicolon."""
    return _URL.sub(lambda url: re.sub(r"(?i)(;token=)[^;]+", r"\1***", without_credentials(url[0])), text)


class CoconinoError(Exception):
    """Base of every error that Coconino raises. The session stays usable after one."""

    def __init__(self, *parts: object) -> None:
        """A message may quote the user's SQL, and with it a signed URL."""
        super().__init__(*(without_url_secrets(part) if isinstance(part, str) else part for part in parts))


class ConfigurationError(CoconinoError, ValueError):
    """A setting has a value that is not allowed, or is not set."""


class AnalysisException(CoconinoError):
    """The query is wrong whatever the data: an unknown name, a wrong type, a missing file."""


class ParseException(AnalysisException):
    """The text is not valid SQL."""


class ExecutionError(CoconinoError):
    """The query failed while it ran."""


class GeometryError(ExecutionError):
    """A spatial function was given a value that it cannot work on."""


class TooManyMatches(ExecutionError):
    """A broadcast join found more matches for one batch of rows than the memory limit allows."""


class CoconinoWarning(UserWarning):
    """Something works, but probably not as the user meant."""


WAITING_THREAD: ContextVar[int] = ContextVar("waiting", default=0)  # the user's, if this one works for it


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in Coconino the cause was found."""
    frame = sys._current_frames().get(WAITING_THREAD.get()) or sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("coconino.", "contextlib")):
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "")
    seen = frame.f_globals.setdefault("__warningregistry__", {})
    warnings.warn_explicit(message, CoconinoWarning, frame.f_code.co_filename, frame.f_lineno, module, seen)


OUT_OF_MEMORY = "Out of memory: the system refused to give more. Lower spark.driver.memory, or ask for fewer rows."
_ENCODED = re.compile(r"coconino-error:(\w+):((?:[0-9a-f]{2})*);")


def encode(error: BaseException) -> str:
    """Text that carries `error` through an engine, which may wrap, quote or reflow messages."""
    if isinstance(error, MemoryError):
        error = ExecutionError(OUT_OF_MEMORY)
    elif not isinstance(error, CoconinoError):
        error = ExecutionError(f"{type(error).__name__}: {error}")
    return f"coconino-error:{type(error).__name__}:{str(error).encode(errors='replace').hex()};"


def decode(text: str) -> CoconinoError | None:
    """The error that `encode` put somewhere in `text`, if there is one."""
    found = _ENCODED.search(text)
    if found is None:
        return None
    classes = {each.__name__: each for each in (ConfigurationError, AnalysisException, GeometryError, TooManyMatches)}
    return classes.get(found[1], ExecutionError)(bytes.fromhex(found[2]).decode(errors="replace"))


SETTINGS_MARK = "coconino-settings:"  # starts the argument in which the planner hands settings to a function


def without_settings(text: str) -> str:
    """SQL or a message as the user knows it. Settings may hold a password."""
    return re.sub(rf"(?i)coconino_(?=st_)|(, )?'?{SETTINGS_MARK}[0-9a-f]*'?", "", text)


def shorten(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
