"""Errors and warnings, as a line or two on standard error."""

import re
import sys
from contextlib import suppress
from typing import Any

from coconino import errors
from coconino.display.tables import printable
from coconino.errors import without_url_secrets

# What Spark puts after the cause: a UDF's code, the text or plan of the query, or a stack.
_SPARK_DETAILS = re.compile(
    r"(?<!\s)\s++SQLSTATE: 38000|(?<!\n)\n++(?:== SQL|JVM stacktrace|Driver stacktrace)|;\n|\n\tat "
)
_PYTHON_FRAMES = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)+")
_CLASS_NAME = re.compile(r"^(An error occurred while calling \S+\n: )?(coconino|org\.apache\.spark)\.[\w.]+: ")


def _from_spark(error: BaseException) -> str:
    if (ours := errors.decode(text := str(error))) is not None:
        return str(ours)
    root = text.rpartition("\nCaused by: ")[2]
    cause = _SPARK_DETAILS.split(_PYTHON_FRAMES.split(root)[-1])[0].strip()
    return errors.without_settings(_CLASS_NAME.sub("", cause))


def explanation(error: BaseException) -> str | None:
    """The message for a user's error. None for a fault of ours, whose traceback is worth seeing, or a closed pipe."""
    if type(error).__module__.startswith(("pyspark.", "py4j.")):
        return _from_spark(error)
    if isinstance(error, BrokenPipeError):
        return None
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, UnicodeEncodeError):
        return f"{error}. Use a UTF-8 locale."
    if isinstance(error, MemoryError):
        return "Out of memory."
    return str(error) if isinstance(error, (errors.CoconinoError, OSError)) else None


def tell(message: str) -> None:
    """Print to standard error. A message may quote data, so its control characters are escaped."""
    print(*map(printable, without_url_secrets(message).split("\n")), sep="\n", file=sys.stderr)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(f"Warning: {message}")


def report(error: Exception) -> None:
    """Print a user's error, with the locations noted on it. Any other is raised again."""
    if (message := explanation(error)) is None:
        raise error
    with suppress(OSError):  # which may be this very error
        sys.stdout.flush()
    tell(": ".join(["Error", *reversed(getattr(error, "__notes__", [])), message]))
